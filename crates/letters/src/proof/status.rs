//! What an item's words, dates and heading say together of whether it is so now.

use chartgate_evidence::claim::Kind;

use super::contents::Contents;
use crate::entries::Entry;
use crate::grammar::{Status, When};
use crate::headings::Moment;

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
    let is_current = matches!(section.moment, Some(Moment::Current | Moment::Discharge));
    match (entry.kind, stated) {
        _ if is_ahead(&reading.start) || may_be_ahead => None,
        (_, Some(Status::Active)) if has_ended || reading.end.is_some() && entry.kind != Kind::Medication => None,
        (_, Some(Status::Stopped | Status::Resolved)) if is_ahead(&reading.end) => None,
        (_, Some(_)) => stated,
        (Kind::Medication, None) if has_ended => (!reading.end_is_expected).then_some(Status::Stopped),
        (Kind::Medication, None) => {
            // A course may be over by now.
            let may_be_over = reading.end.is_some() && !is_ahead(&reading.end)
                || reading.regimen.has_duration && reading.start.is_some();
            (!may_be_over && (is_current || section.moment.is_none())).then_some(Status::Active)
        }
        (Kind::Diagnosis | Kind::Allergy, None) if reading.end.is_some() => {
            (!is_ahead(&reading.end)).then_some(Status::Resolved)
        }
        (Kind::Diagnosis, None) => {
            (section.moment == Some(Moment::Current) && !reading.is_history).then_some(Status::Active)
        }
        (Kind::Allergy, None) => Some(Status::Active),
        (Kind::Immunization, None) => reading.start.is_some().then_some(Status::Completed),
        (Kind::Treatment | Kind::Lab, None) => Some(Status::Completed),
    }
}

/// A date that is much earlier than an item's is a birth date, and not the document's.
fn is_soon_after(when: &When, other: &When) -> bool {
    let year = |when: &When| when.0.get(..4).and_then(|year| year.parse::<i32>().ok());
    other.is_before(when) && year(when).zip(year(other)).is_some_and(|(later, earlier)| later - earlier <= 1)
}
