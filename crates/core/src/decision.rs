//! The gate's answer to one write.

use chartgate_evidence::claim::Answer;
use chartgate_evidence::{Effect, Finding};
use serde::{Deserialize, Serialize};

use crate::{FactId, Purpose};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Verdict {
    Admit,
    Hold,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Decision {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// Its ledger entry, which is also the review item of a held write.
    pub entry: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fact: Option<FactId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purposes: Option<Vec<Purpose>>,
    /// For a claim about a document. It follows from the document, so the ledger does not keep it.
    #[serde(flatten, skip_deserializing)]
    pub answer: Option<Box<Answer>>,
    /// The record already had this, so no fact was made. Not serialised: a retry's answer equals the first.
    #[serde(skip)]
    pub repeated: bool,
}

impl Decision {
    /// The hold of the review item in `entry`.
    pub fn held(entry: u64, findings: Vec<Finding>) -> Self {
        Self {
            id: None,
            verdict: Verdict::Hold,
            findings,
            entry,
            fact: None,
            purposes: None,
            answer: None,
            repeated: false,
        }
    }
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.effect).max() {
            None | Some(Effect::Note) => Self::Admit,
            Some(Effect::Hold) => Self::Hold,
            Some(Effect::Reject) => Self::Reject,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admit => "admit",
            Self::Hold => "hold",
            Self::Reject => "reject",
        }
    }
}
