//! Replying to a document's question about a block or a column.

use chartgate_core::{Caller, DocumentId, Permission, QuestionView, StoredReply, describe_reply, question_id};
use chartgate_evidence::Reply;
use chartgate_store::Scope;
use serde::Serialize;

use super::Documents;
use super::reading::{Parsed, latest_filing, parse_again, read_again};
use super::remembered::{may_remember, normalised_reply, remember_reply};
use crate::access::require;
use crate::recheck::{RecheckOutcome, recheck_document, update_filing};
use crate::records::{Filing, question_digest};
use crate::storage::{AuditAction, Stored};
use crate::txn::{WriteTxn, check_independence, require_version};
use crate::{Entity, Error, Result};

/// A reviewer's reply to one of a document's questions.
#[derive(Clone, Debug)]
pub struct QuestionReply {
    /// The question's id.
    pub question: String,
    /// What the reviewer says.
    pub reply: Reply,
    /// Also for the laboratory's other reports, where the question and the reviewer's reach allow it.
    pub remember: bool,
    /// Of the document that the reviewer saw. If it has changed since, nothing happens.
    pub version: Option<u64>,
}

/// What a reply came to.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReplyOutcome {
    /// As it is stored. It says whether it was remembered.
    pub answer: StoredReply,
    /// What it changed in the record.
    #[serde(flatten)]
    pub recheck: RecheckOutcome,
}

impl Documents<'_> {
    /// A document's questions, open or not.
    pub fn questions(&self, caller: &Caller, id: DocumentId) -> Result<Vec<QuestionView>> {
        let view = self.get(caller, id)?;
        Ok(QuestionView::all(&view.report, Some(&view.document)))
    }

    /// Gives or changes a reply. The rows that it covers follow, and if it is remembered so do other documents'.
    pub fn reply(&self, caller: &Caller, id: DocumentId, reply: &QuestionReply) -> Result<ReplyOutcome> {
        require(caller, Permission::Review)?;
        let reply = QuestionReply { reply: normalised_reply(&reply.reply)?, ..reply.clone() };
        let filing = self.backend.read(caller, |view, _| Filing::fetch(view, caller, id))?;
        let parsed = parse_again(self.backend, caller, &filing, filing.record.document.answers)?;
        let mut replied = self.backend.write(caller, |txn| record_reply(txn, caller, &filing, &parsed, &reply))?;
        if let Some(remembered) = replied.answer.remembered {
            replied.recheck.absorb(self.apply_to_followers(caller, remembered)?);
        }
        Ok(replied)
    }
}

fn record_reply(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    seen: &Stored<Filing>,
    parsed: &Parsed,
    QuestionReply { question: id, reply, remember, version }: &QuestionReply,
) -> Result<ReplyOutcome> {
    if *remember {
        txn.store.lock(&[Scope::SYSTEM])?;
    }
    let old = latest_filing(txn, caller, seen)?;
    require_version(txn.store, "document", old.entry, *version)?;
    let (document, report) = (&old.record.document, old.report(txn.store)?);
    let question = report.questions.iter().find(|question| question_id(question) == *id);
    let question = question.ok_or(Error::NotFound(Entity::Question))?;
    check_independence(txn, caller, &document.filed_by, document.accepted_by.is_none())?;

    // A report that nobody vouches for may carry any letterhead.
    let is_genuine = document.accepted_by.is_some() && !document.recalled;
    let is_shared = *remember && is_genuine && may_remember(caller, document.filed_by.namespace.as_deref());
    let copy = match question_digest(txn.store, document, &report, question)?.filter(|_| is_shared) {
        Some(digest) => remember_reply(txn, caller, digest, (document, question.about), reply)?,
        None => None,
    };
    let same = document.replies.get(id).filter(|given| given.reply == *reply && given.remembered.is_none());
    let answer = copy.or(same.cloned()).unwrap_or_else(|| StoredReply {
        reply: reply.clone(),
        by: caller.source.clone(),
        at: txn.now,
        remembered: None,
        inherited: false,
    });
    let mut filing = old.record.clone();
    filing.document.replies.insert(id.clone(), answer.clone());
    read_again(txn, &old, &mut filing, parsed)?;
    let event = txn.event(AuditAction::Reply, caller).because(format!("question {id}: {}", describe_reply(reply)));
    update_filing(txn, &old, &filing, event.regarding(question.text()))?;
    Ok(ReplyOutcome { answer, recheck: recheck_document(txn, old.scope, filing.document.id, caller)? })
}
