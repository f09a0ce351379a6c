//! The time used for entries and expiries. It never goes back, even when the system's clock does.

use std::time::UNIX_EPOCH;

use chartgate_store::{Now, View};
use jiff::Timestamp;

pub(crate) fn current_time(view: &View) -> Timestamp {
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
