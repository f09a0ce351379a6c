//! Dates and times at the precision that the source gave, from a bare year to a time with an offset.

use std::cell::RefCell;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const DAY_SECONDS: i64 = 86_400;

/// An ISO year, month, date or date-time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct When {
    /// As written; the first day of a bare year or month.
    pub date: Date,
    /// The time of day as written, if there is one.
    pub time: Option<Time>,
    last_day: Date,
    offset: Offset,
}

impl When {
    /// Parses `2024`, `2024-03`, `2024-03-15` or an ISO date-time with or without an offset.
    pub fn parse(text: &str) -> Option<Self> {
        // Cache the last result, because one decision parses the same date about a dozen times.
        thread_local!(static LATEST: RefCell<(String, Option<When>)> = RefCell::default());
        LATEST.with_borrow_mut(|(latest, when)| {
            if latest != text {
                text.clone_into(latest);
                *when = Self::read(text);
            }
            *when
        })
    }

    fn read(text: &str) -> Option<Self> {
        let span = |date: Date, last_day| Self { date, time: None, last_day, offset: Offset::UTC };
        match text.len() {
            4 => format!("{text}-01-01").parse().ok().map(|date: Date| span(date, date.last_of_year())),
            7 => format!("{text}-01").parse().ok().map(|date: Date| span(date, date.last_of_month())),
            _ => {
                let pieces = Pieces::parse(text).ok()?;
                let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
                Some(Self { time: pieces.time(), offset, ..span(pieces.date(), pieces.date()) })
            }
        }
    }

    /// The day, unless only a year or a month is known.
    pub fn day(&self) -> Option<Date> {
        (self.date == self.last_day).then_some(self.date)
    }

    /// The first moment that it can mean, in Unix seconds. A time with no offset counts as UTC.
    pub fn earliest(&self) -> i64 {
        let clock = self.time.map_or(0, |time| time.duration_since(Time::midnight()).as_secs());
        days(self.date) * DAY_SECONDS + clock - i64::from(self.offset.seconds())
    }

    /// The last moment that it can mean.
    pub fn latest(&self) -> i64 {
        if self.time.is_some() { self.earliest() } else { (days(self.last_day) + 1) * DAY_SECONDS - 1 }
    }

    /// The same moment on UTC's clock, if it has a time.
    pub fn in_utc(&self) -> Option<Self> {
        let clock = Offset::UTC.to_datetime(self.offset.to_timestamp(self.date.to_datetime(self.time?)).ok()?);
        Some(Self { date: clock.date(), time: Some(clock.time()), last_day: clock.date(), offset: Offset::UTC })
    }

    /// Whether it is a time on another clock than UTC's.
    pub fn is_zoned(&self) -> bool {
        self.offset != Offset::UTC
    }

    /// The minute of the day, as written.
    pub fn minute(&self) -> Option<u16> {
        self.time.map(|time| u16::from(time.hour().unsigned_abs()) * 60 + u16::from(time.minute().unsigned_abs()))
    }
}

/// Days since 1970-01-01.
pub fn days(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs() / DAY_SECONDS
}

/// Unix seconds, both ends included. An unknown end reaches as far as it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Interval {
    /// The first second, or `i64::MIN` if it is unknown.
    pub from: i64,
    /// The last second, or `i64::MAX` if it is unknown.
    pub to: i64,
}

impl Interval {
    /// All of time.
    pub const ALWAYS: Self = Self { from: i64::MIN, to: i64::MAX };

    /// The period that both cover, if any.
    pub fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self { from: self.from.max(other.from), to: self.to.min(other.to) };
        (shared.from <= shared.to).then_some(shared)
    }

    /// Whether `other` lies wholly within this period.
    pub fn contains(self, other: Self) -> bool {
        self.from <= other.from && other.to <= self.to
    }

    /// The shortest period that covers both.
    pub fn hull(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_covers_what_its_precision_leaves_open() {
        let length = |text| When::parse(text).map(|when| when.latest() - when.earliest() + 1);
        assert_eq!(length("2024"), Some(366 * DAY_SECONDS));
        assert_eq!(length("2024-02"), Some(29 * DAY_SECONDS));
        assert_eq!(length("2024-02-03"), Some(DAY_SECONDS));
        assert_eq!(length("2024-02-03 08:30"), Some(1));
        assert_eq!(length("03/02/2024"), None);
        assert_eq!(length("2024-02-30"), None);
    }

    #[test]
    fn an_offset_moves_the_moment_but_not_the_day() {
        let sydney = When::parse("2024-02-03T01:00:00+11:00").unwrap();
        assert_eq!(sydney.earliest(), When::parse("2024-02-02T14:00:00Z").unwrap().earliest());
        assert_eq!(sydney.day(), Some(Date::constant(2024, 2, 3)));
    }
}
