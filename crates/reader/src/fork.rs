//! A child that is a copy of this process. Loading a large program again takes as long as reading a short report.

#![expect(unsafe_code, reason = "the standard library has no fork")]

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitStatus, Output};

/// Runs `work` in a copy of this process, which exits with the status that it returns, and collects what it prints.
pub(crate) fn run(work: impl FnOnce() -> i32, meanwhile: fn()) -> io::Result<Output> {
    let ((mut answer, printer), nowhere) = (io::pipe()?, File::create("/dev/null")?);
    // SAFETY: whoever makes a forking reader has promised that no other thread runs, so the copy holds no lock.
    let child = checked(unsafe { libc::fork() })?;
    if child == 0 {
        // SAFETY: both descriptors are open, and the copy's standard streams are its own.
        let redirected = unsafe { libc::dup2(printer.as_raw_fd(), 1) == 1 && libc::dup2(nowhere.as_raw_fd(), 2) == 2 };
        process::exit(if redirected { work() } else { 1 });
    }
    drop(printer);
    meanwhile();
    let (mut stdout, mut status) = (Vec::new(), 0);
    answer.read_to_end(&mut stdout)?;
    // SAFETY: the pointer is to a live integer.
    checked(unsafe { libc::waitpid(child, &raw mut status, 0) })?;
    Ok(Output { status: ExitStatus::from_raw(status), stdout, stderr: Vec::new() })
}

fn checked(result: libc::pid_t) -> io::Result<libc::pid_t> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
