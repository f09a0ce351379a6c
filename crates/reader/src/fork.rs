//! Reads in a forked child. Starting a large program again would take as long as reading a short report.

#![expect(unsafe_code, reason = "the standard library has no fork")]

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use crate::child::{self, Job};
use crate::{Document, Limits, Ocr, Options, ReadError, file};

/// Reads in a forked child with the default [`Limits`], and passes the document to `then`.
///
/// The parent runs `meanwhile` while the child reads, and `then` while the child exits.
///
/// # Safety
///
/// No other thread may be running, and nothing may be waiting in standard output's buffer.
pub unsafe fn read_forked<T>(
    bytes: &[u8],
    options: &Options,
    meanwhile: impl FnOnce(),
    then: impl FnOnce(Document) -> T,
) -> Result<T, ReadError> {
    let failed = |error: io::Error| ReadError::Process(error.to_string());
    file::kind(bytes)?;
    let limits = Limits::default();
    let serve = || child::serve(limits, &Job::Read(Ocr::default()), bytes, options, end);
    // SAFETY: the caller's promise.
    let (copy, mut printed) = unsafe { start(serve) }.map_err(failed)?;
    meanwhile();
    let mut answer = Vec::with_capacity(1 << 16);
    printed.read_to_end(&mut answer).map_err(failed)?;
    let result = postcard::from_bytes(&answer).map(|read: Result<Document, ReadError>| read.map(then));
    let status = wait(copy).map_err(failed)?;
    result.unwrap_or_else(|_| Err(child::exit_error(status, limits)))
}

/// Runs `work` in a forked child. Returns its process id, and a pipe from its standard output.
///
/// # Safety
///
/// No other thread may be running, so that the child inherits no held lock.
unsafe fn start(work: impl FnOnce()) -> io::Result<(libc::pid_t, PipeReader)> {
    let ((printed, printer), nowhere) = (io::pipe()?, File::create("/dev/null")?);
    // SAFETY: the caller's promise.
    let copy = checked(unsafe { libc::fork() })?;
    if copy == 0 {
        // SAFETY: both descriptors are open, and the copy's standard streams are its own.
        let redirected = unsafe { libc::dup2(printer.as_raw_fd(), 1) == 1 && libc::dup2(nowhere.as_raw_fd(), 2) == 2 };
        drop((printed, printer));
        if redirected {
            work();
        }
        end(1);
    }
    Ok((copy, printed))
}

/// Closes standard output before exiting. Otherwise the parent would wait while the system frees the child's memory.
fn end(status: i32) -> ! {
    // SAFETY: the process ends here, so nothing uses the descriptor again.
    unsafe {
        libc::close(1);
        libc::_exit(status)
    }
}

fn wait(copy: libc::pid_t) -> io::Result<ExitStatus> {
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    checked(unsafe { libc::waitpid(copy, &raw mut status, 0) })?;
    Ok(ExitStatus::from_raw(status))
}

fn checked(result: libc::pid_t) -> io::Result<libc::pid_t> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
