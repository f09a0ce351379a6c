//! What a ledger entry says happened.

use std::borrow::Cow;

use chartgate_core::{Decision, DocumentId, FactId, Purpose, Role};
use serde::{Deserialize, Serialize};

use super::action::{AuditAction, AuditChoice};

/// What a ledger entry says happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// What kind of thing happened.
    pub action: AuditAction,
    /// The source that did it.
    pub actor: String,
    /// The actor's role.
    pub role: Role,
    /// The actor's credential. The operator has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<u64>,
    /// The digest of the policy in force.
    pub policy: String,
    /// The version of the rules.
    pub verifier: Cow<'static, str>,
    /// What was decided about a write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// The digest of the write as it was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
    /// The document that it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentId>,
    /// The SHA-256 digest of that document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document_digest: Option<String>,
    /// The version of the reader that made the document's rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader: Option<String>,
    /// The model or program that made the write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extractor: Option<String>,
    /// The review item, fact or credential that it acts on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<u64>,
    /// Why it was done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What a read was for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purpose: Option<Purpose>,
    /// The facts that a read returned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<FactId>,
    /// Which decision it was, where the action does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<AuditChoice>,
    /// What a person's decision was about, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The system's clock had been set back, so it may have happened later than its entry says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clock_behind: bool,
}

impl Event {
    pub(crate) fn new(action: AuditAction, caller: &chartgate_core::Caller, policy: &chartgate_core::Policy) -> Self {
        Self {
            action,
            actor: caller.source.clone(),
            role: caller.role,
            credential: caller.credential,
            policy: policy.digest().to_owned(),
            verifier: chartgate_core::VERIFIER.into(),
            decision: None,
            write: None,
            document: None,
            document_digest: None,
            reader: None,
            extractor: None,
            about: None,
            reason: None,
            purpose: None,
            choice: None,
            subject: None,
            clock_behind: false,
            facts: Vec::new(),
        }
    }

    pub(crate) fn on(self, document: &chartgate_core::Document) -> Self {
        Self {
            document: Some(document.id),
            document_digest: Some(document.digest.clone()),
            reader: Some(document.reading.reader.clone()),
            ..self
        }
    }

    /// A further entry that this one causes.
    pub(crate) fn then(&self, action: AuditAction) -> Self {
        Self { action, decision: None, write: None, facts: Vec::new(), choice: None, subject: None, ..self.clone() }
    }

    /// Reasons, subjects and messages can quote results and names.
    pub(crate) fn drop_words(&mut self) {
        (self.reason, self.subject) = (None, None);
        self.decision.iter_mut().flat_map(|decision| &mut decision.findings).for_each(|it| it.message.clear());
    }

    pub(crate) fn about(self, id: u64) -> Self {
        Self { about: Some(id), ..self }
    }

    pub(crate) fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub(crate) fn choosing(self, choice: AuditChoice) -> Self {
        Self { choice: Some(choice), ..self }
    }

    pub(crate) fn regarding(self, subject: impl ToString) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }
}
