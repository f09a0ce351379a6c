//! `chartgate serve`: puts the server together, and runs it until a signal comes.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use chartgate_fhir::{Forwarder, Provider};
use chartgate_server::{App, Log, LogLevel, Options, Server, Tls, Transport, limits};
use tokio::runtime;

use crate::store::Globals;

pub const USUAL_ADDRESS: &str = "127.0.0.1:8417";

#[derive(clap::Args)]
pub struct Serve {
    /// HOST:PORT, or a port on loopback; port 0 takes a free one
    #[arg(long, env = "CHARTGATE_LISTEN", value_name = "ADDRESS", default_value = USUAL_ADDRESS, value_parser = address)]
    listen: SocketAddr,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, env = "CHARTGATE_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, env = "CHARTGATE_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Allow plain HTTP beyond loopback, because a proxy in front ends TLS
    #[arg(long, env = "CHARTGATE_BEHIND_TLS_PROXY", conflicts_with = "tls_cert")]
    behind_tls_proxy: bool,
    /// How long a client may stall
    #[arg(long, value_name = "SECONDS", default_value_t = limits::CLIENT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    client_timeout: u64,
    /// Log only failures, and not every request
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    pages: super::sign_in::Pages,
    #[command(flatten)]
    mllp: super::mllp::MllpOptions,
    #[command(flatten)]
    secrets: super::outbox::Secrets,
    #[command(flatten)]
    model: super::models::ModelChoice,
}

impl Serve {
    pub fn run(self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let transport = self.transport()?;
        // Before the store is opened, which may make one.
        transport.check(self.listen)?;
        let model = self.model.model()?;
        globals.install_loinc()?;
        let gateway = Arc::new(globals.open_or_create()?);
        let provider = Provider::new(Arc::clone(&gateway), self.secrets.provider()?);
        let forwarder = Forwarder::new(Arc::clone(&gateway), self.secrets.upstream()?);
        let _log = Log::install(if self.quiet { LogLevel::Errors } else { LogLevel::Requests });
        let options = Options {
            model: model.map(|model| Arc::new(model) as _),
            client_timeout: Duration::from_secs(self.client_timeout),
            identity_provider: Some(Box::new(provider.clone())),
        };
        let runtime = runtime::Builder::new_multi_thread().enable_all().build()?;
        // Entered and not yet running: these steps use the store, and PostgreSQL's client may not block a running one.
        let entered = runtime.enter();
        let app = App::new(Arc::clone(&gateway), options);
        let secure = transport.is_secure();
        let server = Server::bind(app.clone(), self.listen, transport)?;
        let server = self.pages.attach(server, secure, &gateway, globals)?;
        let server = server.merge(chartgate_agents::mcp::router());
        let server = self.mllp.attach(server, &app)?;
        let server = server.merge(chartgate_fhir::router(provider, secure)).task(forwarder.run(app.clone()));
        stop_on_signal(app)?;
        if globals.json {
            writeln!(out, "{}", serde_json::json!({ "url": server.url() }))?;
        } else {
            writeln!(out, "Serving on {}; stop it with Ctrl-C.", server.url())?;
        }
        out.flush()?;
        drop(entered);
        runtime.block_on(server.run());
        // What is still running had its time, and no one has been told that it is done.
        runtime.shutdown_timeout(Duration::from_secs(1));
        Ok(true)
    }

    fn transport(&self) -> Result<Transport> {
        Ok(match self.tls_cert.as_deref().zip(self.tls_key.as_deref()) {
            Some((certificates, key)) => Transport::Tls(Tls::load(certificates, key)?),
            None if self.behind_tls_proxy => Transport::BehindProxy,
            None => Transport::Plain,
        })
    }
}

pub fn address(text: &str) -> Result<SocketAddr> {
    match text.trim_start_matches(':').parse::<u16>() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        // IPv4 first: it is what `localhost` means to most clients.
        Err(_) => text.to_socket_addrs().ok().and_then(Iterator::min).context("give HOST:PORT, such as 127.0.0.1:8417"),
    }
}

/// The handlers are in place when it returns.
pub fn stop_on_signal(app: App) -> io::Result<()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let signals = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_shutdown()?);
    let (mut interrupt, mut terminate) = signals;
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => app.stop(),
            _ = terminate.recv() => app.stop(),
        }
    });
    Ok(())
}
