//! What a claim's sender is told besides the verdict.

use chartgate_reader::Rect;
use serde::Serialize;

use super::Claim;
use crate::{Finding, Row};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answer {
    /// The row that the claim points at, even where the claim gets some of it wrong.
    pub proved: Option<ProvedRow>,
    /// The stated fields that the page does not bear out, by their names in a [`Claim`].
    pub unproved: Vec<String>,
    /// The fields that were not checked.
    pub ignored: Vec<String>,
}

/// What the page says.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProvedRow {
    #[serde(flatten)]
    pub fields: Claim,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collected_time: Option<String>,
    /// The heading that it stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// Older than the report's own results.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// Which test it is, or in which specimen, is not proved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    #[serde(rename = "box")]
    pub bounds: Rect,
}

impl Answer {
    /// For a claim that was compared with no row.
    pub fn malformed(finding: &Finding, ignored: &[String]) -> Self {
        Self {
            proved: None,
            unproved: finding.field.iter().map(|field| field.to_string()).collect(),
            ignored: ignored.to_vec(),
        }
    }
}

impl ProvedRow {
    pub fn of(row: &Row) -> Self {
        Self {
            fields: Claim::from_row(row),
            collected_time: row.collected_time.map(super::clock),
            section: row.section.clone(),
            earlier: row.earlier,
            as_printed: row.as_printed,
            bounds: row.boxes.row,
        }
    }
}
