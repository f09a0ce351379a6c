//! The log: JSON Lines with no patient data. A thread of its own writes it, so a slow reader never stalls a request.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

const FLUSH_EVERY: Duration = Duration::from_millis(100);
const FLUSH_WAIT: Duration = Duration::from_secs(1);
/// Lines beyond this are dropped and counted.
const PENDING_BYTES_MAX: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    /// A line for every request.
    Requests,
    /// Only starts, stops and failures of the server's own.
    Errors,
}

pub struct Log {
    level: LogLevel,
    pending: Arc<Mutex<Pending>>,
    flushes: mpsc::Sender<mpsc::Sender<()>>,
}

#[derive(Default)]
struct Pending {
    lines: Vec<u8>,
    dropped: u64,
}

#[derive(Serialize)]
pub(crate) struct RequestLine<'a> {
    pub request: &'a str,
    pub method: &'static str,
    /// The template, such as `/v1/facts/{fact}`.
    pub route: &'a str,
    pub status: u16,
    pub micros: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<&'a str>,
}

#[derive(Serialize)]
struct Line<T> {
    time: Timestamp,
    level: &'static str,
    #[serde(flatten)]
    fields: T,
}

impl Log {
    pub fn new(level: LogLevel, mut sink: impl Write + Send + 'static) -> Self {
        let (flushes, asked) = mpsc::channel::<mpsc::Sender<()>>();
        let pending = Arc::<Mutex<Pending>>::default();
        let shared = Arc::clone(&pending);
        std::thread::spawn(move || {
            let mut lines = Vec::new();
            loop {
                let request = asked.recv_timeout(FLUSH_EVERY);
                std::mem::swap(&mut lines, &mut lock(&shared).lines);
                // There is nowhere to report that the log cannot be written.
                let _ = sink.write_all(&lines).and_then(|()| sink.flush());
                lines.clear();
                if matches!(request, Err(RecvTimeoutError::Disconnected)) {
                    return;
                }
            }
        });
        Self { level, pending, flushes }
    }

    /// The message must carry no patient data.
    pub fn info(&self, message: &str) {
        self.push("info", serde_json::json!({ "message": message }));
    }

    /// The message must carry no patient data.
    pub fn error(&self, message: &str) {
        self.push("error", serde_json::json!({ "message": message }));
    }

    pub(crate) fn request(&self, line: &RequestLine<'_>) {
        if line.status >= 500 {
            self.push("error", line);
        } else if self.level == LogLevel::Requests {
            self.push("info", line);
        }
    }

    pub(crate) fn dropped(&self) -> u64 {
        lock(&self.pending).dropped
    }

    /// Waits, briefly, until the lines so far are written: the thread drops the sender when it has done so.
    pub(crate) fn flush(&self) {
        let (sender, written) = mpsc::channel();
        if self.flushes.send(sender).is_ok() {
            let _ = written.recv_timeout(FLUSH_WAIT);
        }
    }

    fn push(&self, level: &'static str, fields: impl Serialize) {
        let line = Line { time: Timestamp::now(), level, fields };
        let mut pending = lock(&self.pending);
        if pending.lines.len() < PENDING_BYTES_MAX && serde_json::to_writer(&mut pending.lines, &line).is_ok() {
            pending.lines.push(b'\n');
        } else {
            pending.dropped += 1;
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
