//! What an item's words, dates and heading say together of whether it is so now.

use chartgate_evidence::claim::Kind;

use super::contents::Contents;
use crate::entries::Entry;
use crate::grammar::{Status, When};
use crate::headings::Moment;
use crate::outline::Form;
use crate::tokens::Shape;

/// `None` if they do not say, or disagree.
pub fn status(contents: &Contents, entry: &Entry) -> Option<Status> {
    let today = contents.date.as_ref();
    let (reading, section) = (&entry.reading, entry.section);
    let stated = reading.status.or(section.status.and_then(|status| status.for_kind(entry.kind)));
    let is_ahead = |when: &Option<When>| when.as_ref().zip(today).is_some_and(|(when, today)| today.is_before(when));
    let has_ended = reading.end.as_ref().zip(today).is_some_and(|(end, today)| end.is_before(today));
    let may_be_ahead = today.is_none()
        && reading
            .start
            .as_ref()
            .zip(contents.first_date.as_ref())
            .is_some_and(|(start, first)| is_soon_after(start, first));
    let ends_ahead = lies_ahead(contents, entry, reading.end.as_ref());
    let is_current = matches!(section.moment, Some(Moment::Current | Moment::Discharge));
    match (entry.kind, stated) {
        _ if starts_ahead(contents, entry) || may_be_ahead => None,
        (_, Some(Status::Active)) if has_ended || reading.end.is_some() && entry.kind != Kind::Medication => None,
        (_, Some(Status::Stopped | Status::Resolved)) if ends_ahead => None,
        (_, Some(_)) => stated,
        (Kind::Medication, None) if has_ended => (!reading.end_is_expected).then_some(Status::Stopped),
        (Kind::Medication, None) => {
            // A course may be over by now.
            let may_be_over = reading.end.is_some() && !is_ahead(&reading.end)
                || reading.regimen.has_duration && reading.start.is_some();
            (!may_be_over && (is_current || section.moment.is_none())).then_some(Status::Active)
        }
        (Kind::Diagnosis | Kind::Allergy, None) if reading.end.is_some() => (!ends_ahead).then_some(Status::Resolved),
        (Kind::Diagnosis, None) => {
            (section.moment == Some(Moment::Current) && !reading.is_history).then_some(Status::Active)
        }
        (Kind::Allergy, None) => Some(Status::Active),
        (Kind::Immunization, None) => reading.start.is_some().then_some(Status::Completed),
        (Kind::Treatment | Kind::Lab, None) => Some(Status::Completed),
    }
}

/// Whether its start, its onset or the day on which it was done may be still to come.
pub fn starts_ahead(contents: &Contents, entry: &Entry) -> bool {
    lies_ahead(contents, entry, entry.reading.start.as_ref())
}

/// Whether one of the entry's dates may be after the document's own or, if it has none, after today.
fn lies_ahead(contents: &Contents, entry: &Entry, when: Option<&When>) -> bool {
    let Some(when) = when else { return false };
    // A result has been measured whatever its date, and shifted dates need not agree with each other.
    if entry.kind == Kind::Lab && contents.date.is_none() && contents.shifted_date.is_some() {
        return false;
    }
    let today = contents.date.as_ref().or(contents.shifted_date.as_ref()).unwrap_or(&contents.today);
    if !when.0.is_empty() {
        return today.is_before(when);
    }
    // The order of day and month is open, so every reading counts.
    let titles = if let Form::Row { titles, .. } = &contents.parts[entry.part].form { &titles[..] } else { &[] };
    let around = titles.iter().flat_map(|(_, title)| contents.tokens(title)).chain(contents.heading(entry.part));
    contents.tokens(&entry.tokens).iter().chain(around).any(|token| {
        let Shape::Date(date) = token.shape else { return false };
        let readings = date.readings(contents.text.date_order);
        readings.len() > 1 && readings.iter().any(|day| today.is_before(&When(day.to_string())))
    })
}

/// A date that is much earlier than an item's is a birth date, and not the document's.
fn is_soon_after(when: &When, other: &When) -> bool {
    let year = |when: &When| when.0.get(..4).and_then(|year| year.parse::<i32>().ok());
    other.is_before(when) && year(when).zip(year(other)).is_some_and(|(later, earlier)| later - earlier <= 1)
}
