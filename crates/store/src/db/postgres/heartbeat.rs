//! Tells a process that was stopped from a thread that was only busy: in the first, no thread runs.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const BEAT: Duration = Duration::from_millis(100);
/// Below the idle time after which the server ends a write.
const GAP_MAX: Duration = Duration::from_millis(400);

struct Heartbeat {
    last_beat: Instant,
    last_resumed: Option<Instant>,
}

static HEARTBEAT: LazyLock<Mutex<Heartbeat>> = LazyLock::new(|| {
    // Without the thread, every silence counts as a stop, which keeps nobody else waiting.
    let _ = std::thread::Builder::new().spawn(beat);
    Mutex::new(Heartbeat { last_beat: Instant::now(), last_resumed: None })
});

pub(super) fn start() {
    LazyLock::force(&HEARTBEAT);
}

pub(super) fn was_stopped_since(moment: Instant) -> bool {
    let heartbeat = HEARTBEAT.lock();
    heartbeat.last_beat.elapsed() > GAP_MAX || heartbeat.last_resumed > Some(moment)
}

fn beat() {
    loop {
        std::thread::sleep(BEAT);
        let (mut heartbeat, now) = (HEARTBEAT.lock(), Instant::now());
        if now - heartbeat.last_beat > GAP_MAX {
            heartbeat.last_resumed = Some(now);
        }
        heartbeat.last_beat = now;
    }
}
