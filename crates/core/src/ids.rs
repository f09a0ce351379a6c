//! The ids of facts and documents. Each is the number of the ledger entry that created it.

use serde::{Deserialize, Serialize};

use crate::ParseError;

/// The ledger entry that admitted the fact.
pub type FactId = u64;

/// The ledger entry that filed the document, written `doc-17`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct DocumentId(pub u64);

impl std::fmt::Display for DocumentId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "doc-{}", self.0)
    }
}

impl std::str::FromStr for DocumentId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_prefix("doc-").unwrap_or(text).parse().map(Self).map_err(|_| ParseError::DocumentId)
    }
}

impl From<DocumentId> for String {
    fn from(id: DocumentId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for DocumentId {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
