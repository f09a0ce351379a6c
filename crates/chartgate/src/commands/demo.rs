//! `chartgate demo`: the pages over a throwaway store of synthetic patients.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use chartgate_core::Caller;
use chartgate_gateway::{Config, Gateway};
use chartgate_server::{App, Log, LogLevel, Options, Server, Transport};
use chartgate_web::Site;

use super::{serve, sign_in};
use crate::{output, store};

#[derive(clap::Args)]
pub struct Demo {
    /// A port, or HOST:PORT, on loopback [default: a free port]
    #[arg(long, value_name = "ADDRESS", default_value = "0", hide_default_value = true, value_parser = serve::address)]
    listen: SocketAddr,
}

impl Demo {
    pub fn run(&self, json: bool, out: &mut impl Write) -> Result<bool> {
        let folder = tempfile::Builder::new().prefix("chartgate-demo-").tempdir()?;
        let config =
            Config { data_dir: folder.path().join("data"), database: None, key_file: Some(folder.path().join("key")) };
        let gateway = Arc::new(Gateway::open(&config, store::reader()?)?);
        let _log = Log::install(LogLevel::Errors);
        tokio::runtime::Runtime::new()?.block_on(async {
            let app = App::new(Arc::clone(&gateway), Options::default());
            let server = Server::bind(app.clone(), self.listen, Transport::Plain)?;
            // Before the store is filled, so that an early Ctrl-C removes it too.
            serve::stop_on_signal(app)?;
            chartgate_web::demo::fill(&gateway, jiff::ZonedDateTime::now().date())?;
            let link = sign_in::link(&gateway, &Caller::operator(), &sign_in::own_origin(&server)?)?;
            if json {
                output::write_json_line(out, &serde_json::json!({ "url": server.url(), "link": link }))?;
            } else {
                writeln!(
                    out,
                    "Every patient here is synthetic, and the store is deleted when you press Ctrl-C. Open:\n{link}"
                )?;
            }
            out.flush()?;
            server.merge(chartgate_web::router(Site::default())).run().await;
            Ok(true)
        })
    }
}
