//! The child process that reads one file, and the protocol for calling it.
//!
//! The request, with the file and the password, goes to its standard input, and the answer comes from its standard
//! output. Its main thread is a watchdog that ends the process at a limit, which works on every operating system.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::process::run;
use crate::{Ocr, Options, ReadError, file, worker};

/// Includes the version, so that a child of another version refuses the request and does not misread it.
const ARGUMENT: &str = concat!("--chartgate-reader-child=", env!("CARGO_PKG_VERSION"));
const OUT_OF_MEMORY: i32 = 70;
const TIMED_OUT: i32 = 71;
/// A decompressor fills about 10 MB in this time.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// What a child process may use before it is stopped.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// The most resident memory, in MiB.
    pub memory_mb: u64,
    /// The time allowed for the file. Each scanned page adds the same again.
    pub seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_mb: 1024, seconds: 60 }
    }
}

/// If [`Reader::child`](crate::Reader::child) started this process, reads the file that it sends and exits. Otherwise
/// returns at once. Call it first in `main`.
pub fn serve_if_child() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        let mut input = Vec::new();
        let request = io::stdin().lock().read_to_end(&mut input).ok().and(postcard::take_from_bytes(&input).ok());
        let Some(((limits, job, options), bytes)) = request else { process::exit(1) };
        serve(limits, &job, bytes, &options, process::exit);
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    Read(Ocr),
    Render { page: u32, dpi: u32 },
}

pub(crate) fn call<T: DeserializeOwned>(
    program: &Path,
    limits: Limits,
    job: Job,
    bytes: &[u8],
    options: &Options,
) -> Result<T, ReadError> {
    file::kind(bytes)?;
    let failed = |error: &dyn std::fmt::Display| ReadError::Process(format!("{}: {error}", program.display()));
    let request = postcard::to_stdvec(&(limits, job, options)).map_err(|error| failed(&error))?;
    let output = run(Command::new(program).arg(ARGUMENT), &[&request, bytes]).map_err(|error| failed(&error))?;
    match output.status.code() {
        Some(0) => postcard::from_bytes(&output.stdout).map_err(|_| failed(&"it gave no answer"))?,
        Some(1 | 2) => Err(failed(&"it is not this version's reader")),
        _ => Err(exit_error(output.status, limits)),
    }
}

/// Why a child ended without an answer.
pub(crate) fn exit_error(status: ExitStatus, limits: Limits) -> ReadError {
    match status.code() {
        Some(OUT_OF_MEMORY) => ReadError::OutOfMemory(limits.memory_mb),
        Some(TIMED_OUT) => ReadError::TimedOut(limits.seconds),
        _ => worker::crashed(),
    }
}

/// Does the job on another thread, and calls `exit` once it has answered or has passed a limit.
pub(crate) fn serve(limits: Limits, job: &Job, bytes: &[u8], options: &Options, exit: fn(i32) -> !) -> ! {
    let (allowances, started) = (AtomicU32::new(1), Instant::now());
    let on_scan = || _ = allowances.fetch_add(1, Ordering::Relaxed);
    let work = || match job {
        Job::Read(ocr) => answer(&file::read(bytes, options, ocr, &on_scan), exit),
        Job::Render { page, dpi } => answer(&file::render(bytes, *page, *dpi, options), exit),
    };
    thread::scope(|scope| {
        if worker::builder().spawn_scoped(scope, work).is_err() {
            exit(1);
        }
        loop {
            thread::sleep(WATCH_INTERVAL);
            if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 >> 20 > limits.memory_mb) {
                exit(OUT_OF_MEMORY);
            }
            if started.elapsed().as_secs() >= limits.seconds.saturating_mul(allowances.load(Ordering::Relaxed).into()) {
                exit(TIMED_OUT);
            }
        }
    })
}

fn answer(result: &impl Serialize, exit: fn(i32) -> !) {
    let mut stdout = io::stdout().lock();
    let sent = postcard::to_stdvec(result).is_ok_and(|bytes| stdout.write_all(&bytes).and(stdout.flush()).is_ok());
    exit(i32::from(!sent))
}
