//! A claim about a report, and its comparison with the report's rows.

use serde::{Deserialize, Serialize};

use crate::Comparator;

/// What someone says that a report holds. `None` is unstated; no comparator means that there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub analyte: String,
    /// A number with the digits that it was given, or words.
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparator: Option<Comparator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ref_low: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ref_high: Option<String>,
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
