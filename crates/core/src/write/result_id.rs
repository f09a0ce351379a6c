//! The details by which a message identifies a result.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The details that identify a result from a message, besides its specimen, its time and its
/// [`RecordName`](crate::RecordName).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ResultId {
    /// The parent result, such as the organism that a susceptibility was tested on.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub parent: String,
    /// The source's number for the result itself. Some give each version a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// The source's numbers for the specimen and the parent order, by the name of their field.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<String, String>,
    /// The order's other number, which a later message may use instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_order: Option<String>,
    /// The test's other code, which a later message may use instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_test: Option<String>,
    /// `(position, total)` among the results in its message that are otherwise identical. Positions start at 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub among: Option<(usize, usize)>,
    /// Its order is marked as corrected, though its own status is final.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub corrects: bool,
}
