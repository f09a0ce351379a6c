//! The gate's answer to one write.

use chartgate_evidence::claim::Answer;
use chartgate_evidence::{Effect, Finding};
use serde::{Deserialize, Serialize};

use crate::{FactId, Purpose};

/// What happens to a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Verdict {
    /// It is in the record.
    Admit,
    /// It is kept out of the record until a reviewer decides.
    Hold,
    /// It is refused, and does not go to review.
    Reject,
}

/// The verdict on one write, with its reasons.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Decision {
    /// The write's `id`, if it had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Whether it was admitted, held or rejected.
    pub verdict: Verdict,
    /// The reasons and notes. An admitted write can have notes too.
    pub findings: Vec<Finding>,
    /// Its ledger entry, which is also the review item of a held write.
    pub entry: u64,
    /// The fact that an admitted write created, repeated or changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fact: Option<FactId>,
    /// What that fact may be used for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purposes: Option<Vec<Purpose>>,
    /// What the page says, for a claim about a document. It can be derived from the document, so it is not stored.
    #[serde(flatten, skip_deserializing)]
    pub answer: Option<Box<Answer>>,
    /// The record already had this fact. It is not serialised, because a retry must get the same answer as the first
    /// request.
    #[serde(skip)]
    pub repeated: bool,
}

impl Decision {
    /// The decision for a write that waits as review item `entry`.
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
    /// The verdict that the gravest finding calls for. With no findings, it is `Admit`.
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.effect).max() {
            None | Some(Effect::Note) => Self::Admit,
            Some(Effect::Hold) => Self::Hold,
            Some(Effect::Reject) => Self::Reject,
        }
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admit => "admit",
            Self::Hold => "hold",
            Self::Reject => "reject",
        }
    }
}
