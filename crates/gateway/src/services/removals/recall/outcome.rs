//! What a recall changed, or would change.

use chartgate_core::{Content, DocumentId, FactId};
use chartgate_store::Scope;
use serde::Serialize;

/// What a recall changed, or would change.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecallOutcome {
    /// How many credentials it revokes.
    pub credentials: usize,
    /// The documents that it marks as recalled.
    pub documents: Vec<DocumentId>,
    /// Empty for a caller who may not read facts.
    pub facts: Vec<RecalledFact>,
    /// How many facts and held writes it reaches.
    pub counts: RecallCounts,
}

/// How many facts had each [`RecallEffect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecallCounts {
    /// Facts that rested on nothing else.
    pub withdrawn: usize,
    /// Facts that were worked out from those.
    pub derived: usize,
    /// Facts that have other support.
    pub stays: usize,
    /// Facts that the source had taken back.
    pub offered: usize,
    /// The source's own held writes, which nobody can approve any more.
    pub closed: usize,
}

/// A fact that a recall reaches.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecalledFact {
    /// Whose it is.
    pub patient: String,
    /// Its id.
    pub fact: FactId,
    /// What the recall does to it.
    pub effect: RecallEffect,
    /// What it says.
    #[serde(flatten)]
    pub content: Content,
    #[serde(skip)]
    pub(crate) scope: Scope,
}

/// What a recall does to a fact.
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
