//! Tells a process that was stopped from a thread that was only busy: in the first, no thread runs.

use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::cache::lock;

const BEAT: Duration = Duration::from_millis(100);
/// Below the silence after which the server ends a write.
const GAP_MAX: Duration = Duration::from_millis(400);

struct Pulse {
    last_beat: Instant,
    last_waking: Option<Instant>,
}

static PULSE: LazyLock<Mutex<Pulse>> = LazyLock::new(|| {
    // Without the thread, every silence counts as a stop, which keeps nobody else waiting.
    let _ = std::thread::Builder::new().spawn(beat);
    Mutex::new(Pulse { last_beat: Instant::now(), last_waking: None })
});

pub(super) fn start() {
    LazyLock::force(&PULSE);
}

pub(super) fn was_stopped_since(moment: Instant) -> bool {
    let pulse = lock(&PULSE);
    pulse.last_beat.elapsed() > GAP_MAX || pulse.last_waking > Some(moment)
}

fn beat() {
    loop {
        std::thread::sleep(BEAT);
        let (mut pulse, now) = (lock(&PULSE), Instant::now());
        if now - pulse.last_beat > GAP_MAX {
            pulse.last_waking = Some(now);
        }
        pulse.last_beat = now;
    }
}
