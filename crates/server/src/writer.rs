//! Group commit: writes that arrive together share one transaction and one sync.

use std::hash::BuildHasher;
use std::sync::Arc;

use axum::http::StatusCode;
use chartgate_core::Decision;
use chartgate_gateway::{Gateway, Submission};
use foldhash::fast::RandomState;
use tokio::sync::{mpsc, oneshot};

use crate::app::blocking;
use crate::metrics::Metrics;
use crate::{Problem, Result, limits};

/// A group closes at this many writes, which keeps a transaction to some tens of milliseconds.
const GROUP_WRITES_MAX: usize = 2048;

/// Transactions at once, on a database that allows it. More of them make smaller groups.
const QUEUES_MAX: usize = 4;

type Outcomes = Result<Vec<Result<Decision>>>;

pub(crate) struct Writer {
    queues: Vec<mpsc::Sender<Job>>,
    hasher: RandomState,
}

struct Job {
    batch: Vec<Submission>,
    answer: oneshot::Sender<Outcomes>,
}

impl Writer {
    pub fn start(gateway: &Arc<Gateway>, metrics: &Arc<Metrics>, cores: usize) -> Self {
        let twins = std::iter::from_fn(|| gateway.twin().map(Arc::new));
        let gateways = [Arc::clone(gateway)].into_iter().chain(twins).take(cores.clamp(2, QUEUES_MAX));
        let queues = gateways.map(|gateway| {
            let (queue, jobs) = mpsc::channel(limits::CONNECTIONS_MAX);
            tokio::spawn(commit_groups(jobs, gateway, Arc::clone(metrics)));
            queue
        });
        Self { queues: queues.collect(), hasher: RandomState::default() }
    }

    pub async fn submit(&self, batch: Vec<Submission>) -> Outcomes {
        let (answer, answered) = oneshot::channel();
        // A patient keeps to one queue, whose gateway has them cached. Batches would only wait for each other's locks.
        let queue = match batch.as_slice() {
            [only] => self.hasher.hash_one(&only.write.patient) as usize % self.queues.len(),
            _ => 0,
        };
        self.queues[queue].try_send(Job { batch, answer }).map_err(|_| Problem::busy("writes"))?;
        answered.await.map_err(|_| Problem::internal("the writer dropped a job"))?
    }
}

async fn commit_groups(mut jobs: mpsc::Receiver<Job>, gateway: Arc<Gateway>, metrics: Arc<Metrics>) {
    while let Some(first) = jobs.recv().await {
        let (mut writes, mut sizes, mut answers) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = Some(first);
        while let Some(job) = next.take() {
            sizes.push(job.batch.len());
            writes.extend(job.batch);
            answers.push(job.answer);
            if writes.len() < GROUP_WRITES_MAX {
                next = next_ready(&mut jobs).await;
            }
        }
        let (gateway, count) = (Arc::clone(&gateway), sizes.len());
        let outcomes = blocking(move || Ok(commit(&gateway, &writes, &sizes))).await;
        let outcomes = outcomes.unwrap_or_else(|problem| vec![Err(problem); count]);
        metrics.committed(outcomes.iter().flatten().flatten().flatten());
        for (answer, outcome) in answers.into_iter().zip(outcomes) {
            // A client that has gone will retry, and get the same decision.
            let _ = answer.send(outcome);
        }
    }
}

/// Lets requests that have already arrived reach the queue, and waits for no others.
async fn next_ready(jobs: &mut mpsc::Receiver<Job>) -> Option<Job> {
    for _ in 0..2 {
        if jobs.is_empty() {
            tokio::task::yield_now().await;
        }
    }
    jobs.try_recv().ok()
}

/// The outcomes of each job, whose writes lie in `writes` one job after another.
fn commit(gateway: &Gateway, mut writes: &[Submission], sizes: &[usize]) -> Vec<Outcomes> {
    match gateway.submit(writes).map_err(Problem::from) {
        Ok(outcomes) => {
            let mut outcomes = outcomes.into_iter().map(|outcome| outcome.map_err(Problem::from));
            sizes.iter().map(|size| Ok(outcomes.by_ref().take(*size).collect())).collect()
        }
        Err(problem) if sizes.len() == 1 || problem.status == StatusCode::SERVICE_UNAVAILABLE => {
            vec![Err(problem); sizes.len()]
        }
        // One patient's damaged record must not fail the others in the group.
        Err(_) => sizes
            .iter()
            .flat_map(|size| commit(gateway, writes.split_off(..*size).unwrap_or_default(), &[*size]))
            .collect(),
    }
}
