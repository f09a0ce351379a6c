//! What every handler and background task shares.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use chartgate_core::{Caller, Decision};
use chartgate_gateway::{Error, Gateway, Submission};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::limiter::{FairLimiter, Limiter};
use crate::metrics::Metrics;
use crate::writer::Writer;
use crate::{Extract, Problem, Result, limits};

/// Cheap to clone.
#[derive(Clone)]
pub struct App(pub(crate) Arc<Shared>);

pub struct Options {
    pub identity_provider: Option<Box<dyn IdentityProvider>>,
    pub model: Option<Arc<dyn Extract>>,
    pub client_timeout: Duration,
}

/// Vouches for tokens that the store did not issue.
pub trait IdentityProvider: Send + Sync {
    /// It may block. A token that it does not accept is [`Error::Unauthenticated`].
    fn authenticate(&self, token: &str) -> Result<Arc<Caller>>;
}

pub(crate) struct Shared {
    gateway: Arc<Gateway>,
    writer: Writer,
    calls: Limiter,
    readings: Limiter,
    pub uploads: FairLimiter,
    pub extractions: Limiter,
    pub bulk_requests: FairLimiter,
    pub body_budget: Arc<Semaphore>,
    pub metrics: Arc<Metrics>,
    pub options: Options,
    pub stop: CancellationToken,
    /// Where browsers reach the pages, if they are served.
    pub pages_origin: OnceLock<String>,
}

impl App {
    /// Call it inside a Tokio runtime, on which it starts the writer.
    pub fn new(gateway: Arc<Gateway>, options: Options) -> Self {
        let metrics = Arc::new(Metrics::default());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self(Arc::new(Shared {
            writer: Writer::start(&gateway, &metrics, cores),
            calls: Limiter::new(limits::CALLS_MAX, limits::TURN_WAIT, "requests"),
            readings: Limiter::new(cores.max(2), limits::READING_WAIT, "readings"),
            extractions: Limiter::new(limits::EXTRACTIONS_MAX, limits::READING_WAIT, "extractions"),
            uploads: FairLimiter::new(limits::UPLOADS_MAX, limits::TURN_WAIT, "uploads"),
            bulk_requests: FairLimiter::new(limits::BULK_REQUESTS_MAX, limits::TURN_WAIT, "bulk requests"),
            body_budget: Arc::new(Semaphore::new(limits::BODY_BUDGET_BYTES)),
            stop: CancellationToken::new(),
            pages_origin: OnceLock::new(),
            gateway,
            metrics,
            options,
        }))
    }

    /// Nearly all of its methods block, so reach them through [`Self::call`].
    pub fn gateway(&self) -> &Arc<Gateway> {
        &self.0.gateway
    }

    /// Runs a blocking job off the runtime's threads.
    pub async fn call<T, E>(&self, job: impl FnOnce(&Gateway) -> Result<T, E> + Send + 'static) -> Result<T>
    where
        T: Send + 'static,
        E: Into<Problem>,
    {
        self.run(&self.0.calls, job).await
    }

    /// As [`Self::call`], under a limit of its own, for jobs that read or draw a document and may take seconds.
    pub async fn call_slow<T, E>(&self, job: impl FnOnce(&Gateway) -> Result<T, E> + Send + 'static) -> Result<T>
    where
        T: Send + 'static,
        E: Into<Problem>,
    {
        self.run(&self.0.readings, job).await
    }

    /// Decides writes in order, in one commit with whatever else is waiting, and returns once they are on disk.
    pub async fn submit(&self, batch: Vec<Submission>) -> Result<Vec<Result<Decision>>> {
        self.0.writer.submit(batch).await
    }

    /// Asks the store, and then the identity provider, whose token this is.
    pub async fn authenticate(&self, token: &str) -> Result<Arc<Caller>> {
        let (app, token) = (self.clone(), token.to_owned());
        self.call(move |gateway| match (gateway.credentials().authenticate(&token), &app.0.options.identity_provider) {
            (Err(Error::Unauthenticated), Some(provider)) => provider.authenticate(&token),
            (outcome, _) => Ok(outcome?),
        })
        .await
    }

    /// Begins a graceful shutdown.
    pub fn stop(&self) {
        self.0.stop.cancel();
    }

    /// Completes once shutdown has begun.
    pub async fn stopping(&self) {
        self.0.stop.cancelled().await;
    }

    pub(crate) async fn run<T, E>(
        &self,
        limiter: &Limiter,
        job: impl FnOnce(&Gateway) -> Result<T, E> + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        E: Into<Problem>,
    {
        let (permit, gateway) = (limiter.acquire().await?, Arc::clone(&self.0.gateway));
        blocking(move || {
            // The job keeps its permit even if its client has gone.
            let _permit = permit;
            job(&gateway).map_err(Into::into)
        })
        .await
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { identity_provider: None, model: None, client_timeout: limits::CLIENT_TIMEOUT }
    }
}

pub(crate) async fn blocking<T: Send + 'static>(job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    // A panic's message could quote a patient's data.
    tokio::task::spawn_blocking(job).await.map_err(|_| Problem::internal("a job panicked"))?
}
