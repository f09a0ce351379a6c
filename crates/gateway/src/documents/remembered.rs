//! Replies that are remembered for a laboratory and the words that it prints.
//!
//! The record holds only a keyed digest of both, so that erasing a patient leaves none of their report's text behind.
//! Lists take the words from a document that uses the reply.

use chartgate_core::{Caller, Document, DocumentId, GivenReply, Permission, describe_reply, question_id};
use chartgate_evidence::{About, Question, Reply, Report};
use chartgate_store::{EntryId, Scope, Tag, View};
use chartgate_terms::fold;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::questions::checked;
use super::{Filing, Revisited};
use crate::access::{require, sees_scope};
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Span, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug, Serialize)]
pub struct RememberedReply {
    pub id: EntryId,
    /// Nothing once it is forgotten. It is listed until no document follows it.
    #[serde(flatten)]
    pub reply: Option<Reply>,
    pub by: String,
    pub at: Timestamp,
    pub namespace: Option<String>,
    pub about: About,
    /// These three are absent once no document uses it.
    pub laboratory: Option<String>,
    pub words: Option<String>,
    pub example: Option<DocumentId>,
    pub documents: u64,
    /// Documents that still follow an earlier version, because a change was cut short. Repeating it finishes it.
    pub outdated: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Remembered {
    digest: QuestionDigest,
    namespace: Option<String>,
    about: About,
    reply: Option<Reply>,
    by: String,
    /// It tells the versions apart.
    at: Timestamp,
}

pub(super) type QuestionDigest = [u64; 2];

impl Record for Remembered {
    const KIND: RecordKind = RecordKind::RememberedReply;

    fn tags(&self, _: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![tag(Space::RememberedReplies, self.digest)])
    }
}

impl Open for Remembered {}

pub(super) fn tag(space: Space, [group, item]: QuestionDigest) -> Tag {
    space.tag(Scope::SYSTEM, group, item)
}

/// Marks a document as following one version of a remembered reply.
pub(super) fn use_tag(id: EntryId, version: Timestamp) -> Tag {
    Space::ReplyUses.tag(Scope::SYSTEM, id, version.as_nanosecond() as u64)
}

/// Nothing for a question whose reply is for this report alone.
pub(super) fn question_digest(
    view: &mut View,
    document: &Document,
    report: &Report,
    question: &Question,
) -> Result<Option<QuestionDigest>> {
    let Some(laboratory) = report.issuer().filter(|_| !question.one_off) else { return Ok(None) };
    let namespace = document.filed_by.namespace.as_deref().unwrap_or_default();
    let parts = ["question", namespace, &fold(laboratory), &question.key()];
    Ok(Some(view.digest(Scope::SYSTEM, &parts.map(str::as_bytes))?))
}

/// A remembered reply reaches other patients' reports, so the reviewer must reach them too.
pub(super) fn may_remember(caller: &Caller, namespace: Option<&str>) -> bool {
    caller.patient.is_none() && caller.namespace.as_deref().is_none_or(|own| Some(own) == namespace)
}

impl Stored<Remembered> {
    /// For a document that follows it.
    pub fn copy(&self) -> Option<GivenReply> {
        let Remembered { reply, by, at, .. } = self.record.clone();
        Some(GivenReply { reply: reply?, by, at, remembered: Some(self.id), inherited: true })
    }

    fn listed(&self, view: &mut View, caller: &Caller) -> Result<RememberedReply> {
        let Remembered { namespace, about, reply, by, at, .. } = self.record.clone();
        let uses = Space::ReplyUses.group(Scope::SYSTEM, self.id);
        let (documents, following) = (uses.count(view)?, Span::of(use_tag(self.id, at)).count(view)?);
        let newest = uses.last(view, 1)?.into_iter().map(|(_, entry)| entry);
        let (mut laboratory, mut words, mut example) = (None, None, None);
        if let Some(filing) = Filing::at_each(view, newest)?.pop()
            && sees_scope(view, caller, filing.scope)?
        {
            let (document, report) = (&filing.record.document, filing.report(view)?);
            let is_it = |question: &Question| {
                document.replies.get(&question_id(question)).is_some_and(|given| given.remembered == Some(self.id))
            };
            words = report.questions.into_iter().find(is_it).map(|question| question.words);
            (laboratory, example) = (report.laboratory, Some(document.id));
        }
        let (id, outdated) = (self.id, documents.saturating_sub(following));
        Ok(RememberedReply { id, reply, by, at, namespace, about, laboratory, words, example, documents, outdated })
    }
}

impl Gateway {
    /// Newest first.
    pub fn remembered_replies(&self, caller: &Caller) -> Result<Vec<RememberedReply>> {
        require_unbound(caller)?;
        self.read(caller, |view, _| {
            let mut all = Vec::new();
            for stored in Remembered::within(view, Space::RememberedReplies.all(Scope::SYSTEM))? {
                if may_remember(caller, stored.record.namespace.as_deref()) {
                    all.push(stored.listed(view, caller)?);
                }
            }
            all.retain(|listed| listed.reply.is_some() || listed.outdated > 0);
            all.sort_by_key(|listed| std::cmp::Reverse(listed.at));
            Ok(all)
        })
    }

    /// Changes a remembered reply, or with `None` forgets it. Every document that follows it is read again.
    pub fn change_remembered_reply(&self, caller: &Caller, id: EntryId, reply: Option<&Reply>) -> Result<Revisited> {
        require_unbound(caller)?;
        let reply = reply.map(checked).transpose()?;
        self.write(caller, |work| {
            work.txn.lock(&[Scope::SYSTEM])?;
            let old =
                Remembered::get(work.txn, id)?.filter(|old| may_remember(caller, old.record.namespace.as_deref()));
            work.change_remembered(caller, &old.ok_or(Error::NotFound("remembered reply"))?, reply.as_ref())
        })?;
        self.spread_reply(caller, id)
    }

    /// Reads again the documents that wait for a remembered reply, or follow an earlier version of it.
    pub(super) fn spread_reply(&self, caller: &Caller, id: EntryId) -> Result<Revisited> {
        let documents = self.read(caller, |view, _| {
            let Remembered { digest, reply, at, .. } =
                Remembered::get(view, id)?.ok_or(Error::NotFound("reply"))?.record;
            let mut found = Space::ReplyUses.group(Scope::SYSTEM, id).first(view, usize::MAX)?;
            found.retain(|(version, _)| *version != use_tag(id, at));
            if reply.is_some() {
                found.extend(Span::of(tag(Space::OpenQuestions, digest)).first(view, usize::MAX)?);
            }
            let filings = Filing::at_each(view, found.into_iter().map(|(_, entry)| entry))?;
            Ok(Vec::from_iter(filings.iter().map(|filing| filing.id)))
        })?;
        let (revisited, failures) = self.read_all_again(caller, &documents, true)?;
        Ok(Revisited { unreadable: failures.into_iter().map(|(document, _)| document).collect(), ..revisited })
    }
}

impl Work<'_> {
    /// It takes the system's lock, so that a report cannot be filed under a reply while another writer changes it.
    pub(super) fn remembered(&mut self, digest: QuestionDigest) -> Result<Option<Stored<Remembered>>> {
        self.txn.lock(&[Scope::SYSTEM])?;
        Ok(Remembered::within(self.txn, Span::of(tag(Space::RememberedReplies, digest)))?.pop())
    }

    /// Returns the copy for the document that it was given for.
    pub(super) fn remember(
        &mut self,
        caller: &Caller,
        digest: QuestionDigest,
        (document, about): (&Document, About),
        reply: &Reply,
    ) -> Result<Option<GivenReply>> {
        if let Some(old) = self.remembered(digest)? {
            self.change_remembered(caller, &old, Some(reply))?;
        } else {
            let (namespace, by) = (document.filed_by.namespace.clone(), caller.source.clone());
            let new = Remembered { digest, namespace, about, reply: Some(reply.clone()), by, at: self.now };
            let event = Event { reason: Some(describe_reply(reply)), ..self.event("remember", caller) };
            self.insert(Scope::SYSTEM, &event, &new, &[])?;
        }
        let copy = self.remembered(digest)?.and_then(|stored| stored.copy());
        Ok(copy.map(|copy| GivenReply { inherited: false, ..copy }))
    }

    /// So that no further report follows a recalled reviewer. The recall itself withdraws what rests on their replies.
    pub fn forget_replies_of(&mut self, caller: &Caller, source: &str, since: Option<Timestamp>) -> Result<()> {
        for old in Remembered::within(self.txn, Space::RememberedReplies.all(Scope::SYSTEM))? {
            if may_remember(caller, old.record.namespace.as_deref())
                && old.record.by == source
                && since.is_none_or(|since| old.record.at >= since)
            {
                self.change_remembered(caller, &old, None)?;
            }
        }
        Ok(())
    }

    fn change_remembered(&mut self, caller: &Caller, old: &Stored<Remembered>, reply: Option<&Reply>) -> Result<()> {
        if old.record.reply.as_ref() != reply {
            let action = if reply.is_some() { "remember" } else { "forget" };
            let event = Event { about: Some(old.id), reason: reply.map(describe_reply), ..self.event(action, caller) }
                .regarding(format!("remembered reply {}", old.id));
            let new =
                Remembered { reply: reply.cloned(), by: caller.source.clone(), at: self.now, ..old.record.clone() };
            self.update(old, &event, &new)?;
        }
        Ok(())
    }
}

fn require_unbound(caller: &Caller) -> Result<()> {
    require(caller, Permission::Review)?;
    let refusal = || Error::forbidden("remembered replies apply to many patients, so they need an unbound reviewer");
    caller.patient.is_none().then_some(()).ok_or_else(refusal)
}
