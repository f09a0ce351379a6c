//! Kills the program when it, with its children, passes a cap on memory or a deadline.
//!
//! A limit on address space would not do: the allocator reserves far more than it uses.

use std::process::{Child, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use crate::process::peak_mb;

const INTERVAL: Duration = Duration::from_millis(2);

pub struct Watch(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    process: Option<Child>,
    cap_mb: f64,
    peak_mb: f64,
    deadline: Option<Instant>,
    breach: Option<String>,
}

impl Watch {
    pub fn new(cap_mb: f64) -> Self {
        let state = Arc::new(Mutex::new(State { cap_mb, ..State::default() }));
        let watched = Arc::downgrade(&state);
        thread::spawn(move || {
            while watched.upgrade().map(|state| lock(&state).look()).is_some() {
                thread::sleep(INTERVAL);
            }
        });
        Self(state)
    }

    pub fn adopt(&self, process: Child) {
        lock(&self.0).process = Some(process);
    }

    pub fn allow(&self, time: Duration) {
        lock(&self.0).deadline = Some(Instant::now() + time);
    }

    pub fn wait(&self) -> Result<ExitStatus> {
        loop {
            if let Some(status) = lock(&self.0).process.as_mut().context("nothing is running")?.try_wait()? {
                return Ok(status);
            }
            thread::sleep(INTERVAL);
        }
    }

    /// The most memory that was seen, unless the program had to be killed.
    pub fn finish(&self) -> Result<f64> {
        let mut state = lock(&self.0);
        state.look();
        state.deadline = None;
        state.breach.take().map_or(Ok(state.peak_mb), |breach| Err(anyhow!(breach)))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        lock(&self.0).kill();
    }
}

impl State {
    fn look(&mut self) {
        let Some(process) = &self.process else { return };
        self.peak_mb = self.peak_mb.max(family_mb(process.id()));
        if self.peak_mb > self.cap_mb {
            self.breach = Some(format!("it took more than {} MB", self.cap_mb));
        } else if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            self.breach = Some("it ran past its deadline".into());
        }
        if self.breach.is_some() {
            self.kill();
        }
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            // It may have ended already.
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}

/// The sum of the peaks of a process and its living descendants.
fn family_mb(process: u32) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children"))).collect();
    let own = || peak_mb(process).unwrap_or_default();
    let (before, children, after) =
        (own(), Vec::from_iter(children.split_whitespace().flat_map(str::parse).map(family_mb)), own());
    // Until it starts its own program, a spawned child shares its parent's memory and reports that.
    after + children.into_iter().filter(|child| !(before..=after).contains(child)).sum::<f64>()
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
