//! A person as a report describes them.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::words::{Sense, leading, tokens};

/// A person as a report or message describes them. Any detail may be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Person {
    /// Their full name, as written.
    pub name: Option<String>,
    /// Every reading of the printed birth date: two where the day/month order is unsettled.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<crate::schema::Date>"))]
    pub born: Vec<Date>,
    /// Their age in years, as written.
    pub age_years: Option<u8>,
    /// Their sex.
    pub sex: Option<Sex>,
}

impl Person {
    pub(super) fn born_agrees(&self, other: &Self) -> bool {
        self.born.is_empty() || other.born.is_empty() || self.born.iter().any(|born| other.born.contains(born))
    }

    /// Takes the details that it lacks, and keeps the readings of the birth date that both allow.
    pub(super) fn fill(&mut self, other: Self) {
        if self.born.is_empty() {
            self.born = other.born;
        } else if other.born.iter().any(|born| self.born.contains(born)) {
            self.born.retain(|born| other.born.contains(born));
        }
        self.age_years = self.age_years.or(other.age_years);
        self.sex = self.sex.or(other.sex);
    }
}

/// A patient's sex, as reports print it and reference ranges use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Sex {
    /// `F`, `female` and their translations.
    Female,
    /// `M`, `male` and their translations.
    Male,
}

impl Sex {
    /// Reads `F`, `male`, `weiblich` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        sex(text)
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Female => "female",
            Self::Male => "male",
        }
    }
}

pub(super) fn sex(word: &str) -> Option<Sex> {
    match leading(&tokens(word), &[Sense::Female, Sense::Male])?.1 {
        Sense::Female => Some(Sex::Female),
        _ => Some(Sex::Male),
    }
}
