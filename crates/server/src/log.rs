//! Writes `tracing` events as JSON Lines. No event may carry patient data.

use std::fmt::Debug;
use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::{Dispatch, Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

const FLUSH_EVERY: Duration = Duration::from_millis(100);
const FLUSH_WAIT: Duration = Duration::from_secs(1);
/// Lines beyond this are dropped and counted, so that a slow reader of the log never stalls a request.
const PENDING_BYTES_MAX: usize = 4 << 20;

/// The target of the one event that each request gives.
pub(crate) const REQUESTS: &str = "chartgate_server::requests";
pub(crate) static LINES_DROPPED: LazyLock<Counter> = LazyLock::new(Counter::default);

/// How much is logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    /// A line for every request.
    Requests,
    /// Only starts, stops and failures of the server's own.
    Errors,
}

/// A subscriber, and the thread that writes its lines in batches. Dropping it writes the last of them.
#[must_use]
pub struct Log {
    subscriber: Dispatch,
    flushes: mpsc::Sender<mpsc::Sender<()>>,
}

impl Log {
    /// Logs the whole process to standard error, unless it has a subscriber already.
    pub fn install(level: LogLevel) -> Self {
        let log = Self::new(level, io::stderr());
        let _ = tracing::dispatcher::set_global_default(log.subscriber());
        log
    }

    /// Logs nothing until [`Self::subscriber`] is made a thread's or the process's default.
    pub fn new(level: LogLevel, mut sink: impl Write + Send + 'static) -> Self {
        let (flushes, flush_requests) = mpsc::channel::<mpsc::Sender<()>>();
        let pending = Arc::<Mutex<Vec<u8>>>::default();
        // Only our own crates: libraries put request bodies and SQL parameters in their events.
        let targets = Targets::new()
            .with_target("chartgate", Level::INFO)
            .with_target(REQUESTS, if level == LogLevel::Requests { Level::INFO } else { Level::ERROR });
        let subscriber = tracing_subscriber::registry().with(JsonLines(Arc::clone(&pending))).with(targets).into();
        std::thread::spawn(move || {
            let mut lines = Vec::new();
            loop {
                let request = flush_requests.recv_timeout(FLUSH_EVERY);
                std::mem::swap(&mut lines, &mut pending.lock());
                // There is nowhere to report that the log cannot be written.
                let _ = sink.write_all(&lines).and_then(|()| sink.flush());
                lines.clear();
                if matches!(request, Err(RecvTimeoutError::Disconnected)) {
                    return;
                }
            }
        });
        Self { subscriber, flushes }
    }

    /// What `tracing` sends events to.
    pub fn subscriber(&self) -> Dispatch {
        self.subscriber.clone()
    }

    /// Waits up to a second until the lines so far are written.
    pub fn flush(&self) {
        // The thread drops the sender once it has written them.
        let (sender, written) = mpsc::channel();
        if self.flushes.send(sender).is_ok() {
            let _ = written.recv_timeout(FLUSH_WAIT);
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.flush();
    }
}

struct JsonLines(Arc<Mutex<Vec<u8>>>);

impl<S: Subscriber> Layer<S> for JsonLines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line(Vec::with_capacity(256));
        line.add("time", Timestamp::now());
        line.add("level", event.metadata().level().as_str().to_ascii_lowercase());
        event.record(&mut line);
        line.0.extend(b"}\n");
        let mut pending = self.0.lock();
        if pending.len() < PENDING_BYTES_MAX {
            pending.extend(&line.0);
        } else {
            LINES_DROPPED.inc();
        }
    }
}

/// A JSON object that lacks its closing brace.
struct Line(Vec<u8>);

impl Line {
    fn add(&mut self, name: &str, value: impl Serialize) {
        self.0.push(if self.0.is_empty() { b'{' } else { b',' });
        // Neither can fail to encode.
        let _ = serde_json::to_writer(&mut self.0, name);
        self.0.push(b':');
        let _ = serde_json::to_writer(&mut self.0, &value);
    }
}

impl Visit for Line {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field.name(), value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field.name(), value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(field.name(), format_args!("{value:?}"));
    }
}
