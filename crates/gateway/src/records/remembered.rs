//! A reviewer's reply that applies to every report in which a laboratory prints the same words.
//!
//! It holds only a keyed digest of the laboratory and the words, so no report's text outlives its patient's erasure.

use chartgate_core::{Document, StoredReply};
use chartgate_evidence::{About, Question, Reply, Report};
use chartgate_store::{EntryId, Scope, Tag, View};
use chartgate_terms::fold;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::storage::{Digest, Index, Record, RecordKind, Space, Stored, Writable};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LaboratoryReply {
    pub digest: Digest,
    pub namespace: Option<String>,
    pub about: About,
    pub reply: Option<Reply>,
    pub by: String,
    /// It tells the versions apart.
    pub at: Timestamp,
}

impl Record for LaboratoryReply {
    const KIND: RecordKind = RecordKind::RememberedReply;

    fn tags(&self, _: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![Space::RememberedReplies.digest_tag(self.digest)])
    }
}

impl Writable for LaboratoryReply {}

impl Stored<LaboratoryReply> {
    /// For a document that follows it.
    pub fn copy(&self) -> Option<StoredReply> {
        let LaboratoryReply { reply, by, at, .. } = self.record.clone();
        Some(StoredReply { reply: reply?, by, at, remembered: Some(self.id), inherited: true })
    }
}

/// Marks a document as following one version of a remembered reply.
pub(crate) fn use_tag(id: EntryId, version: Timestamp) -> Tag {
    Space::ReplyUses.tag(Scope::SYSTEM, id, version.as_nanosecond() as u64)
}

/// Nothing for a question whose reply is for this report alone.
pub(crate) fn question_digest(
    view: &mut View,
    document: &Document,
    report: &Report,
    question: &Question,
) -> Result<Option<Digest>> {
    let Some(laboratory) = report.issuer().filter(|_| !question.one_off) else { return Ok(None) };
    let namespace = document.filed_by.namespace.as_deref().unwrap_or_default();
    let parts = ["question", namespace, &fold(laboratory), &question.key()];
    Ok(Some(view.digest(Scope::SYSTEM, &parts.map(str::as_bytes))?))
}
