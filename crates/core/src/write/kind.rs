//! The kinds of write.

use serde::{Deserialize, Serialize};

/// Which variant of [`Content`](crate::Content) a write has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Kind {
    /// A laboratory result or vital sign.
    Lab,
    /// A medication order.
    Medication,
    /// A diagnosis or problem.
    Diagnosis,
    /// A procedure.
    Treatment,
    /// An allergy, or a statement that there is none.
    Allergy,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 5] = [Self::Lab, Self::Medication, Self::Diagnosis, Self::Treatment, Self::Allergy];

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lab => "lab",
            Self::Medication => "medication",
            Self::Diagnosis => "diagnosis",
            Self::Treatment => "treatment",
            Self::Allergy => "allergy",
        }
    }

    /// Parses a kind's name, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(text))
    }
}
