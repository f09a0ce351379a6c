//! Runs wrk, and reads what a process has used.

use std::io::Write;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::served::{Process, output, pinned};

/// Linux reports CPU time in hundredths of a second.
const MICROS_PER_TICK: f64 = 10_000.0;
/// For each connection. More than it can send, so that no request is made while the clock runs.
const PREPARED_A_SECOND: u64 = 750;

#[derive(Clone, Copy)]
pub struct Load {
    pub connections: u64,
    pub lines: u64,
    seconds: u64,
}

/// Where a load goes, and which writes it is made of.
pub struct Aim<'a> {
    pub url: &'a str,
    pub target: &'static str,
    pub token: &'a str,
    pub first: u64,
    pub patients: u64,
    pub core: Option<usize>,
}

#[derive(Deserialize)]
pub struct Sent {
    pub requests: u64,
    micros: f64,
    failed: u64,
    p99_micros: f64,
    max_micros: f64,
    /// The number of the first write that was not made.
    pub next: u64,
}

pub struct Round {
    pub rate: f64,
    pub cpu_micros: f64,
    pub p99_millis: f64,
    /// A write is answered after its commit, so no commit took longer.
    pub slowest_millis: f64,
    pub peak_megabytes: f64,
}

impl Load {
    pub fn single(seconds: u64) -> Self {
        Self { connections: 64, lines: 1, seconds }
    }

    pub fn bulk(seconds: u64) -> Self {
        Self { connections: 4, lines: 1000, seconds }
    }

    pub fn send(self, aim: &Aim<'_>) -> Result<Sent> {
        let mut script = tempfile::NamedTempFile::new()?;
        script.write_all(include_bytes!("load.lua"))?;
        let mut wrk = pinned("wrk", aim.core);
        wrk.args(["-t1", &format!("-c{}", self.connections), &format!("-d{}", self.seconds), "--timeout", "30"]);
        wrk.args(["-H", &format!("Authorization: Bearer {}", aim.token), "-s"]).arg(script.path());
        let prepared = if self.lines == 1 { self.connections * self.seconds * PREPARED_A_SECOND } else { 0 };
        let numbers = [aim.first, aim.patients, self.lines, prepared];
        wrk.args([aim.url, "--", aim.target]).args(numbers.map(|number| number.to_string()));
        let sent: Sent = serde_json::from_str(output(&mut wrk)?.lines().last().unwrap_or_default())?;
        ensure!(sent.failed == 0, "{} requests to {} failed", sent.failed, aim.target);
        Ok(sent)
    }

    /// Of clients that sent at the same time. `done` counts the writes that took `cpu_micros`, answered or not.
    pub fn round(self, sent: &[&Sent], process: &Process, cpu_micros: f64, done: u64) -> Round {
        let worst_millis = |micros: fn(&Sent) -> f64| sent.iter().map(|sent| micros(sent) / 1e3).fold(0.0, f64::max);
        Round {
            rate: sent.iter().map(|sent| (sent.requests * self.lines) as f64 * 1e6 / sent.micros).sum(),
            cpu_micros: cpu_micros / done as f64,
            p99_millis: worst_millis(|sent| sent.p99_micros),
            slowest_millis: worst_millis(|sent| sent.max_micros),
            peak_megabytes: crate::process::peak_mb(process.0.id()).unwrap_or(f64::NAN),
        }
    }
}

/// User and system time so far.
pub fn cpu_micros(process: &Process) -> Result<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", process.0.id()))?;
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    after_name.split_whitespace().skip(11).take(2).map(|ticks| Ok(ticks.parse::<f64>()? * MICROS_PER_TICK)).sum()
}
