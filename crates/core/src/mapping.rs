//! Reviewers' translations of a source's own test names, codes and units.

use chartgate_terms::{Unit, by_loinc, fold};
use serde::{Deserialize, Serialize};

/// A reviewer's rule that translates one source's test name, code or unit into a known one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Mapping {
    /// A source, or the laboratory on a report's letterhead.
    pub source: String,
    /// Which field it translates.
    pub field: MappedField,
    /// The source's own text.
    pub from: String,
    /// A known test's name or LOINC code, or a known unit.
    pub to: String,
}

/// The part of a result that a [`Mapping`] translates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum MappedField {
    /// The test's name.
    Name,
    /// The test's code.
    Code,
    /// The unit, compared case-sensitively.
    Unit,
}

/// Why a [`Mapping`] cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MappingError {
    /// The target of a unit mapping is not in the vocabulary.
    #[error("the unit to map to is not a known one")]
    UnknownUnit,
    /// The target of a name or code mapping is not in the vocabulary.
    #[error("the test to map to is neither a known name nor a known LOINC code")]
    UnknownTest,
}

impl Mapping {
    /// Checks that the vocabulary knows the target.
    pub fn validate(&self) -> Result<(), MappingError> {
        match self.field {
            MappedField::Unit => Unit::parse(&self.to).map(drop).ok_or(MappingError::UnknownUnit),
            _ if by_loinc(&self.to).is_some() || chartgate_terms::is_test_name(&self.to) => Ok(()),
            _ => Err(MappingError::UnknownTest),
        }
    }

    /// Whether this mapping applies to the text `printed` in `field`.
    pub fn covers(&self, field: MappedField, printed: Option<&str>) -> bool {
        self.field == field
            && printed.is_some_and(|printed| match field {
                // `G/L` and `g/L` differ by a factor.
                MappedField::Unit => printed == self.from,
                _ => fold(printed) == fold(&self.from),
            })
    }
}
