//! A stream of lines in, one answer for each out, in order and in bounded memory.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::http::StatusCode;
use axum::response::Response;
use chartgate_core::{Caller, Decision};
use chartgate_gateway::Submission;
use futures_util::{FutureExt, StreamExt};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::spool::{self, Spool};
use crate::body::{interrupted, parse_write, typed, without_bom};
use crate::{App, Problem, Result, limits};

pub(super) const NDJSON: &str = "application/x-ndjson";

/// A batch is one commit, and closes at either of these.
const BATCH_LINES: usize = 1024;
const BATCH_BYTES: usize = 256 << 10;
/// A sender who pauses for this long has the lines so far decided.
const PAUSE: Duration = Duration::from_millis(5);
/// Some proxies stop sending once an answer begins, so it waits for the body's end, or for a silence this long.
const SILENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(super) enum Format {
    Writes,
    Envelopes,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(super) enum LineOutcome {
    Decided(Decision),
    Failed(LineError),
}

/// The answer to a line that got no decision.
#[derive(Serialize, JsonSchema)]
pub(super) struct LineError {
    /// Counted from 1.
    line: usize,
    #[schemars(extend("const" = "error"))]
    verdict: &'static str,
    /// What it would have got on its own.
    status: u16,
    error: Cow<'static, str>,
}

/// Lines with their numbers, counted from 1. Blank lines are counted and get no answer.
type Batch = Vec<(usize, Result<Bytes>)>;

struct Lines {
    chunks: BodyDataStream,
    unread: Bytes,
    /// The start of a line that runs on into the next chunk, cut off just past the limit.
    partial: Vec<u8>,
    number: usize,
    ended: bool,
}

pub(super) async fn answer(app: &App, caller: Arc<Caller>, format: Format, body: Body) -> Result<Response> {
    let (spool, answers) = spool::open(app.0.bulk_requests.acquire(&caller).await?);
    let (begin, begun) = oneshot::channel();
    let (sender, batches) = mpsc::channel(1);
    let lines =
        Lines { chunks: body.into_data_stream(), unread: Bytes::new(), partial: Vec::new(), number: 0, ended: false };
    let deciding = decide_all(app.clone(), caller, format, batches, spool, begin);
    let reading = tokio::spawn(lines.send_to(sender));
    tokio::spawn(deciding.map(move |()| reading.abort()));
    begun.await.map_err(|_| Problem::internal("a bulk request's task ended early"))??;
    Ok(typed(NDJSON, answers))
}

async fn decide_all(
    app: App,
    caller: Arc<Caller>,
    format: Format,
    mut batches: mpsc::Receiver<Batch>,
    mut spool: Spool,
    begin: oneshot::Sender<Result<()>>,
) {
    let mut begin = Some(begin);
    let mut tell = |outcome| begin.take().map(|begin| begin.send(outcome));
    let mut any_answered = false;
    loop {
        let batch = match timeout(SILENCE, batches.recv()).await {
            Ok(Some(batch)) => batch,
            Ok(None) => break,
            Err(_) => {
                any_answered.then(|| tell(Ok(())));
                continue;
            }
        };
        let outcomes = match decide(&app, &caller, format, &batch).await {
            Ok(outcomes) => outcomes,
            Err(problem) if !any_answered => return drop(tell(Err(problem))),
            Err(problem) => {
                problem.cause().inspect(|cause| tracing::error!("{cause}"));
                vec![Err(problem); batch.len()]
            }
        };
        any_answered = true;
        let token_expired =
            outcomes.iter().any(|outcome| outcome.as_ref().is_err_and(|p| p.status == StatusCode::UNAUTHORIZED));
        let mut text = Vec::with_capacity(batch.len() * 160);
        for ((line, _), outcome) in batch.iter().zip(outcomes) {
            // It cannot fail to encode.
            let _ = serde_json::to_writer(&mut text, &LineOutcome::new(*line, outcome));
            text.push(b'\n');
        }
        if !spool.push(text).await || token_expired {
            break;
        }
    }
    tell(Ok(()));
}

/// One outcome for each line of the batch.
async fn decide(app: &App, caller: &Arc<Caller>, format: Format, batch: &Batch) -> Result<Vec<Result<Decision>>> {
    let lines = batch.iter().map(|(_, line)| line.as_deref().map_err(Problem::clone));
    let (faults, decided) = match format {
        Format::Writes => {
            let submission = |line| Ok(Submission { caller: Arc::clone(caller), write: parse_write(line)? });
            let (faults, writes) = separate(lines.map(|line| submission(line?)));
            (faults, app.submit(writes).await?)
        }
        Format::Envelopes => {
            let (faults, envelopes) = separate(lines.map(|line| Ok(String::from_utf8_lossy(line?).into_owned())));
            let relay = Arc::clone(caller);
            let deliver = app.call(move |gateway| {
                gateway.writes().submit_envelopes(&relay, &Vec::from_iter(envelopes.iter().map(String::as_str)))
            });
            let decided: Vec<_> = deliver.await?.into_iter().map(|outcome| Ok(outcome?)).collect();
            app.0.metrics.committed(decided.iter().flatten());
            (faults, decided)
        }
    };
    let mut decided = decided.into_iter();
    Ok(faults.into_iter().filter_map(|fault| fault.map(Err).or_else(|| decided.next())).collect())
}

/// The error of each item, if it has one, and the items that have none.
fn separate<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> (Vec<Option<Problem>>, Vec<T>) {
    let mut valid = Vec::with_capacity(items.len());
    (items.map(|item| item.map(|item| valid.push(item)).err()).collect(), valid)
}

impl LineOutcome {
    pub fn new(line: usize, outcome: Result<Decision>) -> Self {
        match outcome {
            Ok(decision) => Self::Decided(decision),
            Err(Problem { status, detail, .. }) => {
                Self::Failed(LineError { line, verdict: "error", status: status.as_u16(), error: detail })
            }
        }
    }
}

impl Lines {
    async fn send_to(mut self, batches: mpsc::Sender<Batch>) {
        while !self.ended {
            let batch = self.batch().await;
            if !batch.is_empty() && batches.send(batch).await.is_err() {
                return;
            }
        }
    }

    async fn batch(&mut self) -> Batch {
        let (mut batch, mut bytes) = (Batch::new(), 0);
        while batch.len() < BATCH_LINES && bytes < BATCH_BYTES && !self.ended {
            if let Some(end) = memchr::memchr(b'\n', &self.unread) {
                let rest = self.unread.split_to(end + 1);
                bytes += self.partial.len() + end;
                batch.extend(self.finish_line(rest.slice(..end)));
                continue;
            }
            let rest = std::mem::take(&mut self.unread);
            self.keep(&rest);
            let next =
                if batch.is_empty() { Ok(self.chunks.next().await) } else { timeout(PAUSE, self.chunks.next()).await };
            match next {
                Ok(Some(Ok(chunk))) => self.unread = chunk,
                Ok(Some(Err(error))) => {
                    batch.push((self.number + 1, Err(interrupted(error))));
                    self.ended = true;
                }
                Ok(None) => {
                    batch.extend(self.finish_line(Bytes::new()));
                    self.ended = true;
                }
                Err(_) => break,
            }
        }
        batch
    }

    fn keep(&mut self, part: &[u8]) {
        let room = (limits::JSON_BYTES_MAX + 1).saturating_sub(self.partial.len());
        self.partial.extend_from_slice(part.get(..room).unwrap_or(part));
    }

    fn finish_line(&mut self, mut line: Bytes) -> Option<(usize, Result<Bytes>)> {
        if !self.partial.is_empty() {
            self.keep(&line);
            line = std::mem::take(&mut self.partial).into();
        }
        self.number += 1;
        if line.len() > limits::JSON_BYTES_MAX {
            let detail =
                format!("the line is longer than {} bytes; put one write on each line", limits::JSON_BYTES_MAX);
            return Some((self.number, Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail))));
        }
        let text = without_bom(&line).trim_ascii();
        (!text.is_empty()).then(|| (self.number, Ok(line.slice_ref(text))))
    }
}
