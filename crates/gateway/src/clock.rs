//! The time of entries and expiries, which does not go back when the system's clock does.

use std::time::UNIX_EPOCH;

use chartgate_core::Caller;
use chartgate_store::{Now, Scope, View};
use jiff::Timestamp;

use crate::storage::{FETCHED_TOGETHER, event_of};
use crate::{Gateway, Result};

pub(crate) fn now(view: &View) -> Timestamp {
    timestamp(view.now())
}

pub(crate) fn timestamp(now: Now) -> Timestamp {
    now.time.try_into().unwrap_or(Timestamp::MAX)
}

/// Once true, it stays so: also after a restart, since the next checkpoint records the time.
pub(crate) fn has_expired(view: &View, expires: Option<Timestamp>, now: Timestamp) -> bool {
    expires
        .filter(|expires| now >= *expires)
        .inspect(|expires| view.rely_on_time(UNIX_EPOCH + expires.as_duration().unsigned_abs()))
        .is_some()
}

impl Gateway {
    pub(crate) fn now(&self) -> Timestamp {
        timestamp(self.store.now())
    }

    pub(crate) fn record_time(&self) -> Result<()> {
        let operator = Caller::operator();
        self.store.record_time(|| {
            self.write(&operator, |work| work.log(Scope::SYSTEM, &work.event("expire", &operator), &[]).map(drop))
        })
    }

    /// The earliest time that an entry can carry if it was truly made after `since`. It is earlier only if the clock
    /// was behind just then.
    pub(crate) fn earliest_time_after(&self, since: Timestamp) -> Result<Timestamp> {
        self.store.read(|view| {
            let (mut earliest, mut before) = (since, 0);
            loop {
                let page = view.entries(before, FETCHED_TOGETHER, true)?;
                let Some(last) = page.last() else { return Ok(earliest) };
                before = last.id;
                for entry in page.iter().filter(|entry| entry.at_micros < since.as_microsecond()) {
                    match event_of(entry)? {
                        Some(event) if !event.clock_behind => return Ok(earliest),
                        Some(_) => {
                            earliest = earliest.min(Timestamp::from_microsecond(entry.at_micros).unwrap_or(since))
                        }
                        None => {}
                    }
                }
            }
        })
    }
}
