//! Listening, background upkeep and graceful shutdown.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use chartgate_gateway::Gateway;
use futures_util::future::BoxFuture;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::app::blocking;
use crate::dispatch::Dispatcher;
use crate::listen::{ACCEPT_PAUSE, listen};
use crate::{App, StartError, Tls, api, connection, limits};

const CHECKPOINT_EVERY: Duration = Duration::from_secs(3);
const EXPIRE_EVERY: Duration = Duration::from_secs(3600);

pub struct Server {
    app: App,
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<Tls>,
    router: Router<App>,
    tasks: Vec<BoxFuture<'static, ()>>,
}

#[derive(Clone)]
pub enum Transport {
    /// Allowed on loopback only.
    Plain,
    /// Plain HTTP on any address, because a proxy in front ends TLS.
    BehindProxy,
    Tls(Tls),
}

impl Transport {
    pub fn check(&self, address: SocketAddr) -> Result<(), StartError> {
        match self {
            Self::Plain if !address.ip().to_canonical().is_loopback() => Err(StartError::PlainBeyondLoopback(address)),
            _ => Ok(()),
        }
    }

    /// Whether clients see HTTPS.
    pub fn is_secure(&self) -> bool {
        !matches!(self, Self::Plain)
    }
}

impl Server {
    /// Call it inside a Tokio runtime. Connections queue until [`Self::run`].
    pub fn bind(app: App, address: SocketAddr, transport: Transport) -> Result<Self, StartError> {
        transport.check(address)?;
        let (listener, address) = listen(address).map_err(|error| StartError::Listen(address, error))?;
        let tls = if let Transport::Tls(tls) = transport { Some(tls) } else { None };
        Ok(Self { app, listener, address, tls, router: api::router(), tasks: Vec::new() })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// Serves these routes too. Each must authenticate its own callers.
    pub fn merge(self, router: Router<App>) -> Self {
        Self { router: self.router.merge(router), ..self }
    }

    /// Serves the pages too. Sign-in links start with `origin`.
    pub fn with_pages(self, pages: Router<App>, origin: impl ToString) -> Self {
        self.app.0.pages_origin.get_or_init(|| origin.to_string());
        self.merge(pages)
    }

    /// Runs a task beside the routes. It should end soon after [`App::stopping`], and shutdown waits for that.
    pub fn task(mut self, task: impl Future<Output = ()> + Send + 'static) -> Self {
        self.tasks.push(Box::pin(task));
        self
    }

    /// Serves until [`App::stop`], then lets requests under way finish and signs a last checkpoint.
    pub async fn run(self) {
        let Self { app, listener, address, tls, router, tasks } = self;
        let mut running: JoinSet<()> = tasks.into_iter().collect();
        running.spawn(every(CHECKPOINT_EVERY, app.clone(), checkpoint));
        running.spawn(every(EXPIRE_EVERY, app.clone(), expire_rejected));
        running.spawn(every(EXPIRE_EVERY, app.clone(), finish_recalls));
        tracing::info!("listening on {address}");
        let dispatcher = Arc::new(Dispatcher::new(app.clone(), router));
        app.0.stop.run_until_cancelled(accept(listener, tls, dispatcher, &mut running)).await;
        let finish = async {
            while running.join_next().await.is_some() {}
            checkpoint(app.clone()).await;
        };
        match timeout(limits::SHUTDOWN_GRACE, finish).await {
            Ok(()) => tracing::info!("stopped"),
            Err(_) => tracing::error!("stopped before every request had finished"),
        }
    }
}

async fn accept(listener: TcpListener, tls: Option<Tls>, dispatcher: Arc<Dispatcher>, running: &mut JoinSet<()>) {
    let permits = Arc::new(Semaphore::new(limits::CONNECTIONS_MAX));
    while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
        while running.try_join_next().is_some() {}
        match listener.accept().await {
            Ok((stream, _)) => {
                let (tls, dispatcher) = (tls.clone(), Arc::clone(&dispatcher));
                running.spawn(async move {
                    dispatcher.app.0.metrics.connections.inc();
                    connection::serve(stream, tls, &dispatcher).await;
                    dispatcher.app.0.metrics.connections.dec();
                    drop(permit);
                });
            }
            Err(error) => {
                tracing::error!("cannot accept a connection: {error}");
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

async fn every<F: Future>(period: Duration, app: App, job: fn(App) -> F) {
    loop {
        job(app.clone()).await;
        if timeout(period, app.stopping()).await.is_ok() {
            return;
        }
    }
}

async fn checkpoint(app: App) {
    if upkeep(&app, "sign a checkpoint", |gateway| gateway.ledger().checkpoint()).await {
        app.0.metrics.checkpointed_at.set(jiff::Timestamp::now().as_second());
    }
}

async fn expire_rejected(app: App) {
    upkeep(&app, "expire rejected writes", |gateway| gateway.writes().expire_rejected()).await;
}

async fn finish_recalls(app: App) {
    upkeep(&app, "finish a recall that was cut short", |gateway| gateway.removals().finish_recalls()).await;
}

/// Whether the job was done. It needs no permit, so that load cannot starve it.
async fn upkeep<T: Send + 'static>(app: &App, what: &str, job: fn(&Gateway) -> chartgate_gateway::Result<T>) -> bool {
    let gateway = Arc::clone(app.gateway());
    let outcome = blocking(move || Ok(job(&gateway)?)).await;
    if let Err(problem) = &outcome {
        tracing::error!("cannot {what}: {}", problem.cause().unwrap_or(&problem.detail));
    }
    outcome.is_ok()
}
