//! A patient's identity, and its comparison with the identity on a report or message.

use std::collections::BTreeMap;

use chartgate_evidence::identity::{IdentityMatch, compare, same_name, years};
use chartgate_evidence::{Finding, Person, Sex};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::codes;
use crate::identifiers::IdentifierType;

const YEAR_SECONDS: f64 = 365.25 * 86_400.0;
/// How far two ages of one person may differ, since one may be rounded down and the other to the nearest year.
const AGE_ERROR_YEARS: f64 = 1.5;

/// What the record knows about who a patient is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Patient {
    /// Their identifiers. The first is the one that the patient was created with.
    pub identifiers: Vec<String>,
    /// The type of each identifier whose source stated one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub identifier_types: BTreeMap<String, IdentifierType>,
    /// Their place in a multiple birth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub birth_order: Option<u8>,
    /// Every confirmed name.
    pub names: Vec<String>,
    /// The birth date, or both its readings while the day/month order is unsettled.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<chartgate_evidence::schema::Date>"))]
    pub born: Vec<Date>,
    /// The first sex that a source or report gave.
    pub sex: Option<Sex>,
    /// The first age that a report gave. It is used until a birth date is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<Age>,
    /// False while only a credential or a held write names them.
    pub established: bool,
}

/// An age on a given day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Age {
    /// The age as printed.
    pub years: u8,
    /// The date of the report that printed it.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::Date"))]
    pub on: Date,
}

impl Patient {
    /// Their first identifier.
    pub fn id(&self) -> &str {
        self.identifiers.first().map_or("", String::as_str)
    }

    /// Whether a name or birth date is known, so that reports can be compared with it.
    pub fn has_identity(&self) -> bool {
        !self.names.is_empty() || !self.born.is_empty()
    }

    /// Returns a finding if a report that names `people`, and is dated `on`, may not be this patient's.
    ///
    /// Messages quote only the report, because the sender may not be allowed to read the patient's own details.
    pub fn doubt(&self, people: &[Person], on: Option<Date>) -> Option<Finding> {
        let differences: Vec<_> = people.iter().filter_map(|person| self.report_difference(person, on)).collect();
        match (people, differences.into_iter().next()) {
            ([], _) => self.has_identity().then(unreadable),
            ([_], difference) => difference,
            // Several spellings that were each confirmed are one person.
            (_, None) if !self.names.is_empty() => None,
            _ => {
                let names: Vec<_> = people.iter().map(|person| person.name.as_deref().unwrap_or("no name")).collect();
                Some(codes::IDENTITY_SEVERAL.says(format!("it names several people: {}", names.join("; "))))
            }
        }
    }

    /// Returns a finding if every one of a source's `names` for the person contradicts this patient.
    pub fn mismatch(&self, names: &[Person]) -> Option<Finding> {
        let mismatches: Option<Vec<_>> = names.iter().map(|person| self.contradiction(person, None)).collect();
        mismatches?.into_iter().next()
    }

    /// Returns a finding if the source's name, birth date or age contradicts this patient. Missing details are fine,
    /// since the source's identifier already names the patient.
    pub fn contradiction(&self, person: &Person, on: Option<Date>) -> Option<Finding> {
        self.difference(person, on).filter(|finding| finding.is(&codes::IDENTITY_MISMATCH))
    }

    /// Fills in missing details from `person`, who is known to be this patient.
    pub fn learn(&mut self, person: &Person) {
        if self.names.is_empty() {
            self.names.extend(person.name.clone());
        }
        if self.born.is_empty() {
            self.born.clone_from(&person.born);
        } else if self.born.iter().any(|date| person.born.contains(date)) {
            self.born.retain(|date| person.born.contains(date));
        }
        self.sex = self.sex.or(person.sex);
    }

    /// As [`learn`](Self::learn), from a report that is dated `on`.
    pub fn learn_from_report(&mut self, person: &Person, on: Option<Date>) {
        self.learn(person);
        let printed = person.age_years.zip(on).map(|(years, on)| Age { years, on });
        self.age = self.age.or(printed).filter(|_| self.born.is_empty());
    }

    /// True only if [`learn`](Self::learn) would change nothing.
    pub fn knows(&self, person: &Person) -> bool {
        let has_birth = person.born.is_empty() || self.born.len() == 1;
        has_birth && (person.name.is_none() || !self.names.is_empty()) && (person.sex.is_none() || self.sex.is_some())
    }

    /// Learns from the people on one report of a batch, and returns whether any differs from those on earlier reports.
    pub fn learn_and_find_other_person(&mut self, people: &[Person], on: Option<Date>) -> bool {
        people.iter().any(|person| {
            let doubt = self.report_difference(person, on);
            self.learn_from_report(person, on);
            doubt.is_some_and(|doubt| person.name.is_some() || doubt.is(&codes::IDENTITY_MISMATCH))
        })
    }

    /// Adds a name that a person confirmed, unless an equivalent one is known.
    pub fn confirm_name(&mut self, name: &str) {
        if !self.names.iter().any(|known| known == name || same_name(known, name)) {
            self.names.push(name.to_owned());
        }
    }

    /// Compares sex and age too. They can tell two people apart, but never prove that they are the same.
    fn report_difference(&self, person: &Person, on: Option<Date>) -> Option<Finding> {
        let difference = self.difference(person, on);
        if difference.as_ref().is_some_and(|finding| finding.is(&codes::IDENTITY_MISMATCH)) {
            return difference;
        }
        let name = person.name.as_deref().unwrap_or("someone");
        let differs = |what: String| Some(codes::IDENTITY_MISMATCH.says(format!("it is for {name}, {what}")));
        if let Some(sex) = person.sex.filter(|sex| self.sex.is_some_and(|own| own != *sex)) {
            return differs(format!("{}, which is not this patient's recorded sex", sex.as_str()));
        }
        if self.born.is_empty() && self.age.is_some_and(|age| !age.fits(person, on)) {
            return differs("whose age does not fit this patient's other reports".into());
        }
        let is_anonymous = person.name.is_none() && person.born.is_empty();
        difference.or_else(|| (is_anonymous && self.has_identity()).then(unreadable))
    }

    fn difference(&self, person: &Person, on: Option<Date>) -> Option<Finding> {
        if !self.has_identity() {
            return None;
        }
        let readings = self.born.iter().copied().map(Some).chain(self.born.is_empty().then_some(None));
        let matches: Vec<_> = readings.map(|born| compare(person, &self.names, born, on)).collect();
        let name = person.name.as_deref().unwrap_or("someone");
        let differs = |what: String| Some(codes::IDENTITY_MISMATCH.says(what));
        match matches.iter().find(|found| **found == IdentityMatch::Agrees).or(matches.first())? {
            IdentityMatch::Agrees => None,
            IdentityMatch::Unreadable => Some(unreadable()),
            IdentityMatch::NameDiffers => {
                differs(format!("it names {name}, which is not a confirmed name of this patient"))
            }
            IdentityMatch::BirthDiffers => {
                let born: Vec<_> = person.born.iter().map(Date::to_string).collect();
                differs(format!("it is for {name}, born {}, which is not this patient's birth date", born.join(" or ")))
            }
            IdentityMatch::AgeDiffers => {
                differs(format!("it is for {name}, aged {}, which does not fit this patient", person.age_years?))
            }
        }
    }
}

impl Age {
    /// Laboratories round ages, and work them out on the day of collection or of printing.
    fn fits(self, person: &Person, on: Option<Date>) -> bool {
        if !person.born.is_empty() {
            return person.born.iter().any(|born| years(*born, self.on).abs_diff(self.years.into()) <= 1);
        }
        person.age_years.zip(on).is_none_or(|(age, on)| {
            let passed = on.duration_since(self.on).as_secs_f64() / YEAR_SECONDS;
            (f64::from(age) - f64::from(self.years) - passed).abs() <= AGE_ERROR_YEARS
        })
    }
}

fn unreadable() -> Finding {
    codes::IDENTITY_UNREADABLE.says("no patient's name could be read from it")
}
