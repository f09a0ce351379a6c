//! Limits on the names, texts, dates and cursors that callers send.

use chartgate_store::EntryId;
use jiff::civil::Date;

use crate::{Error, Invalid, Result};

const BIRTH_YEAR_MIN: i16 = 1850;
const LABEL_BYTES_MAX: usize = 1024;
const REASON_BYTES_MAX: usize = 4096;

/// A cursor is the entry that its page starts at.
pub(crate) fn parse_cursor(cursor: Option<&str>) -> Result<Option<EntryId>> {
    cursor.map(str::parse).transpose().map_err(|_| Error::Invalid(Invalid::Cursor { of: "list" }))
}

pub(crate) fn check_text(what: &'static str, text: &str, bytes_max: usize) -> Result<()> {
    let fits = !text.trim().is_empty() && text.len() <= bytes_max;
    fits.then_some(()).ok_or(Error::Invalid(Invalid::Text { what, bytes_max }))
}

/// The latest day that it is anywhere.
pub(crate) fn latest_today() -> Date {
    jiff::tz::Offset::constant(14).to_datetime(jiff::Timestamp::now()).date()
}

pub(crate) fn check_birth(born: Date) -> Result<()> {
    let is_possible = born.year() >= BIRTH_YEAR_MIN && born <= latest_today();
    is_possible.then_some(()).ok_or(Error::Invalid(Invalid::BirthDate { year_min: BIRTH_YEAR_MIN }))
}

/// Names and identifiers are one short line, with no space at either end to make two of one.
pub(crate) fn check_label(what: &'static str, label: &str) -> Result<()> {
    let fits =
        (1..=LABEL_BYTES_MAX).contains(&label.len()) && label.trim() == label && !label.contains(char::is_control);
    fits.then_some(()).ok_or(Error::Invalid(Invalid::Label { what, bytes_max: LABEL_BYTES_MAX }))
}

pub(crate) fn checked_reason(reason: Option<&str>) -> Result<Option<&str>> {
    if reason.is_some_and(|reason| reason.len() > REASON_BYTES_MAX) {
        return Err(Invalid::TooLong { what: "a reason", bytes_max: REASON_BYTES_MAX }.into());
    }
    Ok(reason.map(str::trim).filter(|reason| !reason.is_empty()))
}
