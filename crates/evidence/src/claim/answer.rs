//! The details that are returned with a claim's verdict, so that its sender can correct it.

use chartgate_reader::Rect;
use serde::Serialize;

use super::Claim;
use crate::{Finding, Row};

/// What the page says about a claim, besides the verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answer {
    /// The row that the claim points at, even where the claim gets some of it wrong.
    pub proved: Option<ProvedRow>,
    /// The names of the stated [`Claim`] fields that the page does not confirm.
    pub unproved: Vec<String>,
    /// The fields that were not checked.
    pub ignored: Vec<String>,
}

/// A row as the page prints it, returned to a claim's sender.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProvedRow {
    /// The row's fields, as a claim that would be admitted.
    #[serde(flatten)]
    pub fields: Claim,
    /// The printed time of collection, such as `08:15`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collected_time: Option<String>,
    /// The heading above the row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// It is an earlier result, and not one of the report's own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// Its test or specimen is not proved; see [`Row::as_printed`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    /// The box around the row.
    #[serde(rename = "box")]
    pub bounds: Rect,
}

impl Answer {
    /// The answer for a claim that could not be compared with any row.
    pub fn malformed(finding: &Finding, ignored: &[String]) -> Self {
        Self {
            proved: None,
            unproved: finding.field.iter().map(|field| field.to_string()).collect(),
            ignored: ignored.to_vec(),
        }
    }
}

impl ProvedRow {
    /// Copies what a claim's sender may see of a row.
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
