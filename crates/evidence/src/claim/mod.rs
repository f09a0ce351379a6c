//! A claim about a report, and its comparison with the report's rows.

mod aliases;
mod amount;
mod answer;
mod batch;
mod checker;
mod code;
pub mod codes;
mod compare;
mod explain;
mod fields;
mod interpretation;
mod meaning;
mod names;
mod parse;
mod quote;
mod range;
mod stated;
mod subject;

use chartgate_terms::Number;
use serde::{Deserialize, Serialize};

pub use answer::{Answer, ProvedRow};
pub use batch::{CheckedClaim, CheckedClaims};
pub use checker::{Checker, Outcome};
pub use parse::{ClaimsError, Submitted, parse_claims, scalar};

use crate::{Comparator, Row};

/// What someone says that a report holds. `None` is unstated; no comparator means that there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Claim {
    pub analyte: String,
    /// A number with the digits that it was given, or words.
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "number"])))]
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparator: Option<Comparator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "number", "null"])))]
    pub ref_low: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "number", "null"])))]
    pub ref_high: Option<String>,
    /// The reference as one text, such as `Non Reactive`. A row has it only where the limits do not say it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ref_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// An ISO date or date-time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loinc: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specimen: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

impl Claim {
    /// What the page says. The code is left to the vocabulary, and the time of day stays on the row.
    pub fn from_row(row: &Row) -> Self {
        let has_limits = (row.ref_low.is_some() || row.ref_high.is_some()) && Number::parse(&row.value).is_some();
        Self {
            analyte: row.analyte.clone(),
            value: row.value.clone(),
            comparator: row.comparator,
            unit: row.unit.clone(),
            ref_low: row.ref_low.clone(),
            ref_high: row.ref_high.clone(),
            ref_text: row.ref_text.clone().filter(|_| !has_limits),
            flag: row.flag.clone(),
            collected: row.collected.map(|date| date.to_string()),
            loinc: None,
            specimen: row.specimen.clone(),
            page: Some(row.page),
            quote: None,
        }
    }
}

/// A time of collection as it is shown: `08:15`.
pub fn clock(time: jiff::civil::Time) -> String {
    time.strftime("%H:%M").to_string()
}
