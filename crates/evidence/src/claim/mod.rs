//! A claim about a report, and its comparison with the report's rows.

mod aliases;
mod amount;
mod answer;
mod checker;
mod code;
pub mod codes;
mod compare;
mod explain;
mod fields;
mod interpretation;
mod names;
mod parse;
mod parsed_claim;
mod parsed_row;
mod quote;
mod range;
mod statement;
mod subject;
mod submitted;

use chartgate_terms::Number;
use serde::{Deserialize, Serialize};

pub use answer::{Answer, ProvedRow};
pub use checker::{Checker, Outcome};
pub use parse::{ClaimsError, parse_claims};
pub use statement::{Kind, Statement};
pub use subject::check as check_subject;
pub use submitted::{Submitted, scalar};

use crate::{Comparator, Row};

/// A statement that a report has a certain result, usually made by a model.
///
/// A field that is `None` is not stated, and is not checked. The exception is `comparator`: `None` there claims that
/// none is printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Claim {
    /// The test's name: as printed, a known synonym, or a LOINC code.
    pub analyte: String,
    /// A number with the digits that it was given, or words.
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "number"])))]
    pub value: String,
    /// The `<` or `>` before the value. It may also be written inside `value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparator: Option<Comparator>,
    /// The printed unit, or another one if `value` is converted to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The lower limit of the reference range.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "number", "null"])))]
    pub ref_low: Option<String>,
    /// The upper limit of the reference range.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "number", "null"])))]
    pub ref_high: Option<String>,
    /// The reference as one text, such as `Non Reactive`. A row has it only where the limits do not say it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ref_text: Option<String>,
    /// A flag such as `H`, `low` or `abnormal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// An ISO date or date-time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collected: Option<String>,
    /// The test's LOINC code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loinc: Option<String>,
    /// What was tested, such as `urine`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specimen: Option<String>,
    /// The page number, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// Words copied from the result's row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

impl Claim {
    /// The claim that states exactly what the row says. It has no LOINC code and no time of day.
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
