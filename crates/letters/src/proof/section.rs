//! The proof that an item's heading is understood, and is over things that are so.

use chartgate_evidence::Finding;
use chartgate_evidence::claim::Kind;
use chartgate_evidence::prose::codes::QUOTE_OTHER_PERSON;

use super::contents::Contents;
use crate::codes::SECTION_UNPROVED;
use crate::entries::Entry;
use crate::grammar::Status;
use crate::headings::{Moment, Topic};

pub fn check(contents: &Contents, entry: &Entry, status: Option<Status>) -> Option<Finding> {
    let section = entry.section;
    let heading = contents.text.show(contents.heading(entry.part));
    let stated = section.status.map(|status| status.for_kind(entry.kind));
    let why = match section.topic {
        Some(Topic::Family) => return Some(QUOTE_OTHER_PERSON.says(format!("It stands under \"{heading}\"."))),
        _ if section.kind() != Some(entry.kind) => "is not known to head such a list",
        _ if section.is_plan => "may head what is only planned",
        _ if stated == Some(None) => "does not say that it is so",
        _ if stated
            .flatten()
            .is_some_and(|it| it != Status::Active && entry.reading.status.is_some_and(|own| own != it)) =>
        {
            "gives it another status"
        }
        _ if entry.kind == Kind::Medication
            && section.moment == Some(Moment::Past)
            && status != Some(Status::Stopped) =>
        {
            "may head drugs that are no longer taken"
        }
        _ if is_superseded(contents, entry) && status != Some(Status::Stopped) => {
            "is not the list on discharge, which the document has too"
        }
        _ => return None,
    };
    Some(SECTION_UNPROVED.says(match heading.is_empty() {
        true => "It stands under no heading.".to_owned(),
        false => format!("It stands under \"{heading}\", which {why}."),
    }))
}

/// The list on discharge replaces every other list of drugs, and the diagnoses on admission.
pub fn is_superseded(contents: &Contents, entry: &Entry) -> bool {
    contents.final_lists.contains(&entry.kind)
        && match entry.kind {
            Kind::Medication => entry.section.moment != Some(Moment::Discharge) && entry.section.status.is_none(),
            Kind::Diagnosis => entry.section.moment == Some(Moment::Admission),
            _ => false,
        }
}
