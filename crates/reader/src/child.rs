//! The process that reads one file: how it is asked, and how it limits itself.
//!
//! The request, with the file and the password, goes to its standard input, and the answer comes from its
//! standard output. Its main thread only watches, and ends the process at a limit, which works on every system.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Ocr, Options, ReadError, file};

/// Names the version, so that a child of another one refuses instead of misreading.
const ARGUMENT: &str = concat!("--chartgate-reader-child=", env!("CARGO_PKG_VERSION"));
const OUT_OF_MEMORY: i32 = 70;
const TIMED_OUT: i32 = 71;
/// A decompressor fills about 10 MB in this time.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub memory_mb: u64,
    /// For the file, and as much again for each scanned page.
    pub seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_mb: 1024, seconds: 60 }
    }
}

/// Answers a [`Reader::child`](crate::Reader::child) and exits, if this process was started by one.
pub fn serve_if_child() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        let mut input = Vec::new();
        let served = io::stdin().lock().read_to_end(&mut input).map_err(Into::into).and_then(|_| serve(input));
        process::exit(served.unwrap_or(1));
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    Read(Ocr),
    Render { page: u32, dpi: u32 },
}

/// Where the child comes from.
#[derive(Clone, Debug)]
pub(crate) enum Start {
    Program(PathBuf),
    /// With what the parent does while it waits.
    #[cfg(unix)]
    Fork(fn()),
}

pub(crate) fn ask<T: DeserializeOwned>(
    start: &Start,
    limits: Limits,
    job: Job,
    bytes: &[u8],
    options: &Options,
) -> Result<T, ReadError> {
    file::kind(bytes)?;
    let failed = |error: &dyn std::fmt::Display| match start {
        Start::Program(program) => ReadError::Process(format!("{}: {error}", program.display())),
        #[cfg(unix)]
        Start::Fork(_) => ReadError::Process(error.to_string()),
    };
    let request = postcard::to_stdvec(&(limits, job, options)).map_err(|error| failed(&error))?;
    let output = match start {
        Start::Program(program) => run(Command::new(program).arg(ARGUMENT), &[&request, bytes]),
        #[cfg(unix)]
        Start::Fork(meanwhile) => crate::fork::run(|| serve([&request, bytes].concat()).unwrap_or(1), *meanwhile),
    };
    let output = output.map_err(|error| failed(&error))?;
    match output.status.code() {
        Some(0) => postcard::from_bytes(&output.stdout).map_err(|_| failed(&"it gave no answer"))?,
        Some(OUT_OF_MEMORY) => Err(ReadError::OutOfMemory(limits.memory_mb)),
        Some(TIMED_OUT) => Err(ReadError::TimedOut(limits.seconds)),
        Some(1 | 2) => Err(failed(&"it is not this version's reader")),
        _ => Err(file::crashed()),
    }
}

/// Runs a program that reads all of its input before it answers. What it says about errors may quote the file.
pub(crate) fn run(command: &mut Command, input: &[&[u8]]) -> io::Result<process::Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program that stops reading has failed, and its status says why.
        let _ = input.iter().try_for_each(|part| stdin.write_all(part));
    }
    child.wait_with_output()
}

/// Returns the exit status at a limit. The thread that answers ends the process itself.
fn serve(input: Vec<u8>) -> Result<i32, Box<dyn std::error::Error>> {
    static ALLOWANCES: AtomicU32 = AtomicU32::new(1);
    let ((limits, job, options), bytes): ((Limits, Job, Options), _) = postcard::take_from_bytes(&input)?;
    let (start, started) = (input.len() - bytes.len(), Instant::now());
    file::worker().spawn(move || {
        let (bytes, on_scan) = (&input[start..], || _ = ALLOWANCES.fetch_add(1, Ordering::Relaxed));
        match job {
            Job::Read(ocr) => answer(&file::read(bytes, &options, &ocr, &on_scan)),
            Job::Render { page, dpi } => answer(&file::render(bytes, page, dpi, &options)),
        }
    })?;
    loop {
        thread::sleep(WATCH_INTERVAL);
        if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 >> 20 > limits.memory_mb) {
            return Ok(OUT_OF_MEMORY);
        }
        if started.elapsed().as_secs() >= limits.seconds.saturating_mul(ALLOWANCES.load(Ordering::Relaxed).into()) {
            return Ok(TIMED_OUT);
        }
    }
}

fn answer(result: &impl Serialize) -> ! {
    let mut stdout = io::stdout().lock();
    let sent = postcard::to_stdvec(result).is_ok_and(|bytes| stdout.write_all(&bytes).and(stdout.flush()).is_ok());
    process::exit(i32::from(!sent))
}
