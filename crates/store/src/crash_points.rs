//! Places between changes to files and databases, at which a test can end the process.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The exit status of a process that [`die_at_step`] ended.
pub const DIED: i32 = 77;

static STEPS_LEFT: AtomicU64 = AtomicU64::new(0);

/// Ends this process, running no destructor, when stores have made so many more changes to files and databases.
pub fn die_at_step(count: u64) {
    STEPS_LEFT.store(count, Relaxed);
}

pub(crate) fn crash_point() {
    if STEPS_LEFT.load(Relaxed) > 0 && STEPS_LEFT.fetch_sub(1, Relaxed) == 1 {
        std::process::exit(DIED);
    }
}
