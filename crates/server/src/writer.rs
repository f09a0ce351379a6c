//! Group commit: writes that arrive together share one transaction and one sync.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use chartgate_core::Decision;
use chartgate_gateway::{Gateway, Submission};
use foldhash::fast::RandomState;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::metrics::Metrics;
use crate::{Problem, Result, limits};

/// A group closes at this many writes, which keeps a transaction to some tens of milliseconds.
const GROUP_WRITES_MAX: usize = 2048;

/// A transaction on a remote database costs as much as twenty writes. So where more than a few clients were just
/// answered, a group waits this long for them to come back.
const LINGER: Duration = Duration::from_millis(1);
const FEW_JOBS: usize = 4;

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

/// The writes of several jobs, one job after another.
#[derive(Default)]
struct Group {
    writes: Vec<Submission>,
    sizes: Vec<usize>,
}

impl Writer {
    pub fn start(gateway: &Arc<Gateway>, metrics: &Arc<Metrics>, cores: usize) -> Self {
        let twins = std::iter::from_fn(|| gateway.twin().map(Arc::new));
        let gateways = Vec::from_iter([Arc::clone(gateway)].into_iter().chain(twins).take(cores.clamp(2, QUEUES_MAX)));
        let count = gateways.len();
        let queues = gateways.into_iter().map(|gateway| {
            let (queue, jobs) = mpsc::channel(limits::CONNECTIONS_MAX);
            tokio::spawn(commit_groups(jobs, count, gateway, Arc::clone(metrics)));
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
        answered.await.map_err(|_| Problem::internal("the writer panicked"))?
    }
}

async fn commit_groups(mut jobs: mpsc::Receiver<Job>, queues: usize, gateway: Arc<Gateway>, metrics: Arc<Metrics>) {
    let (groups, mut committed) = start_committer(gateway);
    let mut expected = 0;
    while let Some(first) = jobs.recv().await {
        let deadline = Instant::now() + LINGER;
        let (mut group, mut answers) = (Group::default(), Vec::new());
        let mut next = Some(first);
        while let Some(job) = next.take() {
            group.sizes.push(job.batch.len());
            group.writes.extend(job.batch);
            answers.push(job.answer);
            if group.writes.len() < GROUP_WRITES_MAX {
                next = match answers.len() < expected {
                    true => timeout_at(deadline, jobs.recv()).await.ok().flatten(),
                    false => next_ready(&mut jobs).await,
                };
            }
        }
        let outcomes = if groups.send(group).is_ok() { committed.recv().await.unwrap_or_default() } else { Vec::new() };
        expected = if queues > 1 && answers.len() > FEW_JOBS { jobs.len() + answers.len() / queues } else { 0 };
        metrics.committed(outcomes.iter().flatten().flatten().flatten());
        // From the runtime, since waking each client from the other thread would cost a system call.
        for (answer, outcome) in answers.into_iter().zip(outcomes) {
            // A client that has gone will retry, and get the same decision.
            let _ = answer.send(outcome);
        }
    }
}

/// Always the same thread, so that the allocator keeps one heap for it. A group that panics gets no outcomes.
fn start_committer(gateway: Arc<Gateway>) -> (std::sync::mpsc::Sender<Group>, mpsc::UnboundedReceiver<Vec<Outcomes>>) {
    let (groups, waiting) = std::sync::mpsc::channel();
    let (done, committed) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        waiting.into_iter().try_for_each(|Group { writes, sizes }| {
            done.send(catch_unwind(AssertUnwindSafe(|| commit(&gateway, &writes, &sizes))).unwrap_or_default())
        })
    });
    (groups, committed)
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

/// The outcomes of each job.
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
