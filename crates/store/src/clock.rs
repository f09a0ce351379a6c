//! The store's time: the system's, except that it does not go back.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use chartgate_ledger::Leaf;
use parking_lot::Mutex;

use crate::db::Session;

/// Gateways' clocks differ by less than this.
const SKEW_MAX: Duration = Duration::from_secs(1);
/// An entry that is further ahead was made under a wrong clock, unless the clock is now before the store was made.
const LEAD_MAX: Duration = Duration::from_secs(366 * 24 * 3600);

/// The store's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    /// Never earlier than a time that was given out before.
    pub time: SystemTime,
    /// The system's clock was set back, so the true time may be later than `time`.
    pub is_clock_behind: bool,
}

pub(crate) struct Clock(Mutex<State>);

struct State {
    first_entry: SystemTime,
    /// The latest time that was given out or found in the log, and when.
    latest: (SystemTime, Instant),
    /// The log shows that this time has passed.
    recorded: SystemTime,
    relied_on: SystemTime,
}

impl Clock {
    /// A damaged log gives no time, and is left for `verify` to report.
    pub fn from_log(session: &mut dyn Session) -> Self {
        let mut latest_of = |sql| {
            let leaves = session.rows(sql, &[], |row| Ok(Leaf::decode(row.bytes(0)?)));
            let micros = leaves.unwrap_or_default().into_iter().flatten().map(|leaf| leaf.at_micros).max();
            UNIX_EPOCH + Duration::from_micros(micros.unwrap_or(0).max(0).unsigned_abs())
        };
        let first = latest_of("SELECT leaf FROM entries ORDER BY id LIMIT 1");
        Self::new(first, latest_of("SELECT leaf FROM entries ORDER BY id DESC LIMIT 16"))
    }

    fn new(first_entry: SystemTime, recorded: SystemTime) -> Self {
        Self(Mutex::new(State { first_entry, latest: (recorded, Instant::now()), recorded, relied_on: UNIX_EPOCH }))
    }

    pub fn now(&self) -> Now {
        self.at(SystemTime::now)
    }

    pub fn rely_on(&self, passed: SystemTime) {
        let mut state = self.0.lock();
        state.relied_on = state.relied_on.max(passed);
    }

    pub fn record<E>(&self, append_entry: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        let (now, state) = (self.now().time, self.0.lock());
        let is_due = state.relied_on > state.recorded;
        drop(state);
        if is_due {
            append_entry()?;
            self.0.lock().recorded = now;
        }
        Ok(())
    }

    fn at(&self, system: impl FnOnce() -> SystemTime) -> Now {
        let mut state = self.0.lock();
        // Running a little slow lets the system's clock catch up, in case it is the one that is right.
        let own = state.latest.0 + state.latest.1.elapsed() / 8 * 7;
        let system = system();
        match own.duration_since(system) {
            Ok(lead) if lead <= LEAD_MAX || system < state.first_entry => {
                Now { time: own, is_clock_behind: lead > SKEW_MAX }
            }
            _ => {
                state.latest = (system, Instant::now());
                state.recorded = state.recorded.min(system);
                Now { time: system, is_clock_behind: false }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(number: u64) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(number * 24 * 3600)
    }

    #[test]
    fn it_follows_the_system_forward_and_never_back() {
        let clock = Clock::new(day(1000), day(1010));
        for (system, expected) in [(1009, 1010), (1020, 1020), (1015, 1020), (1, 1020), (1021, 1021)] {
            let now = clock.at(|| day(system));
            assert!((day(expected)..day(expected + 1)).contains(&now.time), "day {system}");
            assert_eq!(now.is_clock_behind, system < expected);
        }
    }

    #[test]
    fn an_entry_dated_years_ahead_does_not_hold_the_time_there() {
        assert_eq!(Clock::new(day(1000), day(5000)).at(|| day(1020)).time, day(1020));
    }
}
