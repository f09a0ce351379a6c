//! Group commit: writes that arrive together share one transaction and one sync.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use chartgate_core::Decision;
use chartgate_gateway::{Gateway, Submission};
use foldhash::fast::RandomState;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::metrics::Metrics;
use crate::schedule::Schedule;
use crate::{Problem, Result, limits};

/// Transactions at once, on a database that allows it.
const COMMITTERS: usize = 4;
/// How long a small group waits for clients that were just answered.
const LINGER: Duration = Duration::from_millis(1);

type Outcomes = Result<Vec<Result<Decision>>>;

pub(crate) struct Writer {
    messages: mpsc::UnboundedSender<Message>,
    places: Semaphore,
    hasher: RandomState,
}

enum Message {
    /// With a hash of each write's patient.
    Arrived(Job, Vec<u64>),
    Committed(Group, Vec<Outcomes>),
    /// The committers have senders too, so the channel never closes by itself.
    Closed,
}

struct Job {
    batch: Vec<Submission>,
    answer: oneshot::Sender<Outcomes>,
}

struct Group {
    committer: usize,
    /// As the schedule gave them.
    patients: Vec<u64>,
    /// One job's after another's.
    writes: Vec<Submission>,
    sizes: Vec<usize>,
    answers: Vec<oneshot::Sender<Outcomes>>,
}

impl Writer {
    pub fn start(gateway: &Arc<Gateway>, metrics: &Arc<Metrics>, cores: usize) -> Self {
        let (messages, inbox) = mpsc::unbounded_channel();
        let count = if gateway.store().is_serial() { 1 } else { COMMITTERS };
        let committers = (0..count).map(|_| start_committer(Arc::clone(gateway), messages.clone())).collect();
        // One group for each core. More would be smaller, and a transaction costs as much as several writes.
        let schedule = Schedule::new(cores.clamp(2, COMMITTERS));
        tokio::spawn(form_groups(inbox, schedule, committers, Arc::clone(metrics)));
        Self { messages, places: Semaphore::new(limits::CONNECTIONS_MAX), hasher: RandomState::default() }
    }

    pub async fn submit(&self, batch: Vec<Submission>) -> Outcomes {
        let _place = self.places.try_acquire().map_err(|_| Problem::busy("writes"))?;
        let (answer, answered) = oneshot::channel();
        let patients =
            batch.iter().map(|item| self.hasher.hash_one(item.caller.qualify(&item.write.patient))).collect();
        let _ = self.messages.send(Message::Arrived(Job { batch, answer }, patients));
        answered.await.map_err(|_| Problem::internal("the writer panicked"))?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Closed);
    }
}

async fn form_groups(
    mut inbox: mpsc::UnboundedReceiver<Message>,
    mut schedule: Schedule<Job>,
    committers: Vec<std::sync::mpsc::Sender<Group>>,
    metrics: Arc<Metrics>,
) {
    let (mut idle, mut deadline) = (Vec::from_iter(0..committers.len()), None);
    loop {
        // `None` means: start the next group.
        let message = match idle.is_empty() || schedule.is_empty() {
            true => inbox.recv().await,
            false if schedule.is_full() => None,
            false if committers.len() == 1 => next_ready(&mut inbox).await,
            false if schedule.is_ripe() => None,
            false => timeout_at(*deadline.get_or_insert(Instant::now() + LINGER), inbox.recv()).await.ok().flatten(),
        };
        match message {
            Some(Message::Arrived(job, patients)) => schedule.add(job, patients),
            Some(Message::Committed(group, outcomes)) => {
                idle.push(group.committer);
                schedule.finish(group.answers.len(), &group.patients);
                metrics.committed(outcomes.iter().flatten().flatten().flatten());
                // From the runtime, since waking each client from the other thread would cost a system call.
                for (answer, outcome) in group.answers.into_iter().zip(outcomes) {
                    // A client that has gone will retry, and get the same decision.
                    let _ = answer.send(outcome);
                }
            }
            Some(Message::Closed) => return,
            None => {
                let Some(committer) = idle.pop() else { return };
                let _ = committers[committer].send(Group::of(committer, schedule.take()));
                deadline = None;
            }
        }
    }
}

impl Group {
    fn of(committer: usize, (jobs, patients): (Vec<Job>, Vec<u64>)) -> Self {
        let sizes = Vec::from_iter(jobs.iter().map(|job| job.batch.len()));
        let (mut writes, mut answers) = (Vec::with_capacity(patients.len()), Vec::with_capacity(jobs.len()));
        for Job { batch, answer } in jobs {
            writes.extend(batch);
            answers.push(answer);
        }
        Self { committer, patients, writes, sizes, answers }
    }
}

/// A thread that lasts, so that the allocator keeps one heap for it. A group that panics gets no outcomes.
fn start_committer(gateway: Arc<Gateway>, done: mpsc::UnboundedSender<Message>) -> std::sync::mpsc::Sender<Group> {
    let (groups, waiting) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        waiting.into_iter().try_for_each(|group: Group| {
            let outcomes = catch_unwind(AssertUnwindSafe(|| commit(&gateway, &group.writes, &group.sizes)));
            done.send(Message::Committed(group, outcomes.unwrap_or_default())).ok()
        })
    });
    groups
}

/// Lets requests that have already arrived reach the queue, and waits for no others.
async fn next_ready(inbox: &mut mpsc::UnboundedReceiver<Message>) -> Option<Message> {
    for _ in 0..2 {
        if inbox.is_empty() {
            tokio::task::yield_now().await;
        }
    }
    inbox.try_recv().ok()
}

/// The outcomes of each job.
fn commit(gateway: &Gateway, mut writes: &[Submission], sizes: &[usize]) -> Vec<Outcomes> {
    match gateway.writes().submit(writes).map_err(Problem::from) {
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
