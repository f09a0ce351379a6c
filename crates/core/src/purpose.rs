//! What a fact may be used for.

use serde::{Deserialize, Serialize};

use crate::ParseError;

/// A use that facts are read for. A fact must be better proved for some uses than for others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Purpose {
    /// Showing it to a person. Every current fact allows this.
    Display,
    /// Sending it to another system. An unconfirmed OCR reading does not allow this.
    Export,
    /// Giving it to a model. The conditions are those of `Export`.
    Context,
    /// Plotting it over time, which also needs a possible date.
    Trend,
    /// Basing a decision or action on it. It must have no open conflict, and a test or drug must be recognised.
    Care,
}

impl Purpose {
    /// Every purpose.
    pub const ALL: [Self; 5] = [Self::Display, Self::Export, Self::Context, Self::Trend, Self::Care];

    /// Its name in JSON and on the command line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Display => "display",
            Self::Export => "export",
            Self::Context => "context",
            Self::Trend => "trend",
            Self::Care => "care",
        }
    }
}

impl std::str::FromStr for Purpose {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::ALL
            .into_iter()
            .find(|purpose| purpose.as_str().eq_ignore_ascii_case(text))
            .ok_or_else(|| ParseError::Purpose { expected: Self::ALL.map(Self::as_str).join(", ") })
    }
}
