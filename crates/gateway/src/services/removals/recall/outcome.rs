//! What a recall changed, or would change.

use chartgate_core::{Content, DocumentId, FactId};
use chartgate_store::Scope;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecallOutcome {
    pub credentials: usize,
    pub documents: Vec<DocumentId>,
    /// Empty for a caller who may not read facts.
    pub facts: Vec<RecalledFact>,
    pub counts: RecallCounts,
}

/// How many facts had each [`RecallEffect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecallCounts {
    pub withdrawn: usize,
    pub derived: usize,
    pub stays: usize,
    pub offered: usize,
    /// The source's own held writes, which nobody can approve any more.
    pub closed: usize,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecalledFact {
    pub patient: String,
    pub fact: FactId,
    pub effect: RecallEffect,
    #[serde(flatten)]
    pub content: Content,
    #[serde(skip)]
    pub(crate) scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum RecallEffect {
    /// It rested on nothing else, and now waits for a reviewer.
    Withdrawn,
    /// It was worked out from a withdrawn fact.
    Derived,
    /// It has other support.
    Stays,
    /// The recalled source had taken it back; a reviewer decides whether it returns.
    Offered,
}
