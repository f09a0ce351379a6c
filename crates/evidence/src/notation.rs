//! The ways in which a document writes its numbers and dates.

use serde::{Deserialize, Serialize};

/// How a document writes dates and numbers, as told by a person when the document itself is ambiguous.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answers {
    /// The order of day, month and year in dates such as `03/04/24`.
    pub date_order: Option<DateOrder>,
    /// The decimal mark in numbers such as `1,250`.
    pub decimal_mark: Option<DecimalMark>,
}

/// The order of a date's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum DateOrder {
    /// Day, month, year, as in `14/03/24`.
    DayFirst,
    /// Month, day, year, as in `03/14/24`.
    MonthFirst,
    /// Year, month, day, as in `24-03-14`.
    YearFirst,
}

/// The character before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum DecimalMark {
    /// As in `5.1`.
    Dot,
    /// As in `5,1`.
    Comma,
}

/// The sign before a value that is only a bound, as in `<0.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Comparator {
    /// `<`
    #[serde(rename = "<")]
    Below,
    /// `<=`
    #[serde(rename = "<=")]
    AtMost,
    /// `>`
    #[serde(rename = ">")]
    Above,
    /// `>=`
    #[serde(rename = ">=")]
    AtLeast,
}

impl Comparator {
    /// Takes a leading comparator off `text`.
    pub fn split(text: &str) -> (Option<Self>, &str) {
        use Comparator::{Above, AtLeast, AtMost, Below};
        [("<=", AtMost), ("≤", AtMost), (">=", AtLeast), ("≥", AtLeast), ("<", Below), (">", Above)]
            .into_iter()
            .find_map(|(sign, comparator)| Some((Some(comparator), text.strip_prefix(sign)?.trim_start())))
            .unwrap_or((None, text))
    }

    /// Its sign in ASCII.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Below => "<",
            Self::AtMost => "<=",
            Self::Above => ">",
            Self::AtLeast => ">=",
        }
    }
}
