//! Replying to a document's question about a block or a column.

use chartgate_core::{Asked, Caller, DocumentId, GivenReply, Permission, describe_reply, question_id};
use chartgate_evidence::Reply;
use chartgate_store::Scope;
use serde::Serialize;

use super::reading::Parsed;
use super::remembered::{may_remember, question_digest};
use super::{Filing, Revisited};
use crate::access::require;
use crate::patients::check_label;
use crate::storage::{Event, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug)]
pub struct QuestionReply {
    /// The question's id.
    pub question: String,
    pub reply: Reply,
    /// Also for the laboratory's other reports, where the question and the reviewer's reach allow it.
    pub remember: bool,
    /// Of the document that the reviewer saw. If it has changed since, nothing happens.
    pub version: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Replied {
    /// As it is stored. It says whether it was remembered.
    pub answer: GivenReply,
    #[serde(flatten)]
    pub revisited: Revisited,
}

impl Gateway {
    /// A document's questions, open or not.
    pub fn questions(&self, caller: &Caller, id: DocumentId) -> Result<Vec<Asked>> {
        let view = self.document(caller, id)?;
        Ok(Asked::all(&view.report, Some(&view.document)))
    }

    /// Gives or changes a reply. The rows that it covers follow, and if it is remembered so do other documents'.
    pub fn reply(&self, caller: &Caller, id: DocumentId, reply: &QuestionReply) -> Result<Replied> {
        require(caller, Permission::Review)?;
        let reply = QuestionReply { reply: checked(&reply.reply)?, ..reply.clone() };
        let filing = self.read(caller, |view, _| Filing::fetch(view, caller, id))?;
        let parsed = self.parse_again(caller, &filing, filing.record.document.answers)?;
        let mut replied = self.write(caller, |work| work.reply(caller, &filing, &parsed, &reply))?;
        if let Some(remembered) = replied.answer.remembered {
            replied.revisited.absorb(self.spread_reply(caller, remembered)?);
        }
        Ok(replied)
    }
}

impl Work<'_> {
    fn reply(
        &mut self,
        caller: &Caller,
        seen: &Stored<Filing>,
        parsed: &Parsed,
        QuestionReply { question: id, reply, remember, version }: &QuestionReply,
    ) -> Result<Replied> {
        if *remember {
            self.txn.lock(&[Scope::SYSTEM])?;
        }
        let old = self.latest_filing(caller, seen)?;
        crate::review::require_version(self.txn, "document", old.entry, *version)?;
        let (document, report) = (&old.record.document, old.report(self.txn)?);
        let question = report.questions.iter().find(|question| question_id(question) == *id);
        let question = question.ok_or(Error::NotFound("question"))?;
        self.check_independence(caller, &document.filed_by, document.accepted_by.is_none())?;

        // A report that nobody vouches for may carry any letterhead.
        let is_genuine = document.accepted_by.is_some() && !document.recalled;
        let is_shared = *remember && is_genuine && may_remember(caller, document.filed_by.namespace.as_deref());
        let copy = match question_digest(self.txn, document, &report, question)?.filter(|_| is_shared) {
            Some(digest) => self.remember(caller, digest, (document, question.about), reply)?,
            None => None,
        };
        let same = document.replies.get(id).filter(|given| given.reply == *reply && given.remembered.is_none());
        let answer = copy.or(same.cloned()).unwrap_or_else(|| GivenReply {
            reply: reply.clone(),
            by: caller.source.clone(),
            at: self.now,
            remembered: None,
            inherited: false,
        });
        let mut filing = old.record.clone();
        filing.document.replies.insert(id.clone(), answer.clone());
        self.read_again(&old, &mut filing, parsed)?;
        let reason = Some(format!("question {id}: {}", describe_reply(reply)));
        self.update_filing(&old, &filing, Event { reason, ..self.event("reply", caller) }.regarding(question.text()))?;
        Ok(Replied { answer, revisited: self.revisit(old.scope, filing.document.id, caller)? })
    }
}

/// A blank specimen is none.
pub(super) fn checked(reply: &Reply) -> Result<Reply> {
    let Reply::Results { specimen } = reply else { return Ok(reply.clone()) };
    let specimen = specimen.as_deref().map(str::trim).filter(|specimen| !specimen.is_empty());
    specimen.map(|specimen| check_label("a specimen", specimen)).transpose()?;
    Ok(Reply::Results { specimen: specimen.map(str::to_owned) })
}
