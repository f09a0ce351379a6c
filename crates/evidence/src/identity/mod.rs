//! Finds the patient that a report names.

mod compare;
mod fields;
mod page;
mod person;
mod values;
mod words;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use self::compare::{IdentityMatch, compare, same_name, years};
use self::compare::{abbreviates, parts};
use self::fields::Fields;
use self::page::{Mention, NameEvidence};
pub use self::person::{Person, Sex};
use self::values::DateContext;
use crate::DateOrder;
use crate::lines::Line;

/// Whom a report names as its patient.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Identity {
    /// Each distinct person named as the patient. More than one holds the document.
    pub people: Vec<Person>,
}

impl Identity {
    /// The sex of the report's only patient, unless they are a child on the date `on`.
    pub(crate) fn adult_sex(&self, on: Option<Date>) -> Option<Sex> {
        let [person] = &self.people[..] else { return None };
        let born_lately = on.zip(person.born.first()).is_some_and(|(on, born)| on.year() - born.year() < ADULT.into());
        person.sex.filter(|_| !born_lately && person.age_years.is_none_or(|age| age >= ADULT))
    }
}

/// The age from which ranges by sex apply.
const ADULT: u8 = 18;
/// Ages this far apart are different people. Smaller gaps are allowed, because one person's reports may span years.
const GENERATION: u8 = 13;
/// Bounds the list that a reviewer sees. Two people are already enough to hold a document.
const PEOPLE_MAX: usize = 50;

/// Finds the patients that the pages' lines name. `on` is the report's date, which settles a birth year of two digits.
pub(crate) fn read(pages: &[Vec<Line>], order: Option<DateOrder>, on: Option<Date>) -> Identity {
    let mut people: Vec<Mention> = Vec::new();
    let mut nameless: Vec<Person> = Vec::new();
    for lines in pages {
        let (fields, context) = (Fields::of(lines), DateContext { order, on });
        for mention in page::mentions(&fields, context) {
            // A signature or a salutation on a later page names no second patient.
            let in_passing = mention.person.born.is_empty()
                && (mention.evidence == NameEvidence::Title
                    || mention.evidence < NameEvidence::PatientLabel && 2 * mention.line > lines.len().max(20))
                && people.iter().any(|known| known.evidence > NameEvidence::Title);
            if let Some(known) = people.iter_mut().find(|known| is_repeat(known, &mention)) {
                if mention.all_parts.len() > known.all_parts.len() {
                    (known.person.name, known.all_parts) = (mention.person.name.clone(), mention.all_parts);
                }
                known.person.fill(mention.person);
            } else if !in_passing && people.len() < PEOPLE_MAX {
                people.push(mention);
            }
        }
        if people.is_empty() {
            page::sexes_and_ages(&fields, context).for_each(|details| add_nameless(&mut nameless, details));
        }
    }
    if people.is_empty() {
        return Identity { people: nameless };
    }
    Identity { people: people.into_iter().map(|mention| mention.person).collect() }
}

/// Whether `text` ends in a label of the birth date.
pub(crate) fn labels_birth(text: &str) -> bool {
    let tokens = words::tokens(text);
    (0..tokens.len()).any(|at| {
        words::leading(&tokens[at..], &[words::Sense::Born]).is_some_and(|(length, _)| at + length == tokens.len())
    })
}

/// Whether the text starts with a label of a letterhead's field, such as the patient's name or the doctor's.
pub(crate) fn starts_with_label(text: &str) -> bool {
    use words::Sense::{Age, Born, Client, Doctor, Field, Given, Name, Party, Patient, Sex, Surname};
    let senses = [Patient, Name, Client, Surname, Given, Born, Age, Sex, Party, Field, Doctor];
    words::leading(&words::tokens(text), &senses).is_some()
}

/// Whether the text is a label of the patient's own name, birth date, age or sex.
pub(crate) fn labels_patient(text: &str) -> bool {
    use words::Sense::{Age, Born, Patient, Sex, Surname};
    let tokens = words::tokens(text);
    words::leading(&tokens, &[Patient, Surname, Born, Age, Sex]).is_some_and(|(length, _)| length == tokens.len())
}

/// Without a name or a birth date, only the sex and age can tell two people apart.
fn add_nameless(people: &mut Vec<Person>, details: Person) {
    let is_same = |known: &&mut Person| {
        known.sex.zip(details.sex).is_none_or(|(one, other)| one == other)
            && known.age_years.zip(details.age_years).is_none_or(|(one, other)| one.abs_diff(other) < GENERATION)
    };
    if let Some(known) = people.iter_mut().find(is_same) {
        known.fill(details);
    } else if people.len() < PEOPLE_MAX {
        people.push(details);
    }
}

/// Whether two mentions are one person. A running header may shorten the name, but two headers with the same labels and
/// birth dates must agree exactly, since they could be twins.
fn is_repeat(a: &Mention, b: &Mention) -> bool {
    let (first, second) = (&a.person, &b.person);
    let names_agree = first.name.as_deref().zip(second.name.as_deref()).is_none_or(|(one, other)| {
        let alike = a.labels == b.labels && !first.born.is_empty() && !second.born.is_empty();
        same_name(one, other)
            || !alike && (abbreviates(&parts(one), &b.all_parts) || abbreviates(&parts(other), &a.all_parts))
    });
    let ages_agree = first.age_years.zip(second.age_years).is_none_or(|(one, other)| one.abs_diff(other) < GENERATION);
    names_agree && ages_agree && first.born_agrees(second)
}
