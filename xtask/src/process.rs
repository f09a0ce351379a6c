//! What a process has cost, as Linux and GNU time report it.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

/// The most memory that a running process has held, in megabytes.
pub fn peak_mb(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    megabytes(status.split_once("VmHWM:")?.1.split_whitespace().next()?)
}

/// Runs a command to its end, and gives the most memory that it or a child held. Status 1 only means that something was held.
pub fn run_for_peak_mb(command: &Command) -> Result<f64> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => timed.env(name, value),
            None => timed.env_remove(name),
        };
    }
    let output = timed.output().context("cannot run GNU time")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    anyhow::ensure!(
        matches!(output.status.code(), Some(0 | 1)),
        "{:?} failed: {complaint}",
        command.get_args().collect::<Vec<&OsStr>>()
    );
    complaint.lines().last().and_then(megabytes).context("GNU time gave no figure")
}

fn megabytes(kibibytes: &str) -> Option<f64> {
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
