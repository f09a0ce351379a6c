//! Listing, changing and applying the replies that are remembered for a laboratory.

use chartgate_core::{Caller, Document, DocumentId, Permission, StoredReply, describe_reply, question_id};
use chartgate_evidence::{About, Question, Reply};
use chartgate_store::{EntryId, Scope, View};
use jiff::Timestamp;
use serde::Serialize;

use super::Documents;
use super::reading::find_remembered;
use crate::access::{require, sees_scope};
use crate::recheck::RecheckOutcome;
use crate::records::{Filing, LaboratoryReply, use_tag};
use crate::storage::{AuditAction, Digest, Event, Record, Space, Span, Stored};
use crate::txn::WriteTxn;
use crate::validate::check_label;
use crate::{Entity, Error, Forbidden, Result};

/// A reply that applies wherever a laboratory prints the same words.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RememberedReply {
    /// Its id, which is its first ledger entry.
    pub id: EntryId,
    /// Nothing once it is forgotten. It is listed until no document follows it.
    #[serde(flatten)]
    pub reply: Option<Reply>,
    /// The reviewer who last changed it.
    pub by: String,
    /// When it was last changed.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// The tenant whose documents follow it.
    pub namespace: Option<String>,
    /// What kind of thing the question is about.
    pub about: About,
    /// The laboratory. This, `words` and `example` are absent once no document follows it.
    pub laboratory: Option<String>,
    /// The printed words that raise the question.
    pub words: Option<String>,
    /// A document that follows it.
    pub example: Option<DocumentId>,
    /// How many documents follow it.
    pub documents: u64,
    /// Documents that still follow an earlier version, because a change was cut short. Repeating it finishes it.
    pub outdated: u64,
}

impl Stored<LaboratoryReply> {
    fn listed(&self, view: &mut View, caller: &Caller) -> Result<RememberedReply> {
        let LaboratoryReply { namespace, about, reply, by, at, .. } = self.record.clone();
        let uses = Space::ReplyUses.group(Scope::SYSTEM, self.id);
        let (documents, following) = (uses.count(view)?, Span::of(use_tag(self.id, at)).count(view)?);
        let (mut laboratory, mut words, mut example) = (None, None, None);
        if let Some(filing) = Filing::last_within(view, uses, 1)?.pop()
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

impl Documents<'_> {
    /// Newest first.
    pub fn remembered_replies(&self, caller: &Caller) -> Result<Vec<RememberedReply>> {
        require_unbound(caller)?;
        self.backend.read(caller, |view, _| {
            let mut all = Vec::new();
            for stored in LaboratoryReply::within(view, Space::RememberedReplies.all(Scope::SYSTEM))? {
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
    pub fn change_remembered_reply(
        &self,
        caller: &Caller,
        id: EntryId,
        reply: Option<&Reply>,
    ) -> Result<RecheckOutcome> {
        require_unbound(caller)?;
        let reply = reply.map(normalised_reply).transpose()?;
        self.backend.write(caller, |txn| {
            txn.store.lock(&[Scope::SYSTEM])?;
            let old = LaboratoryReply::get(txn.store, id)?
                .filter(|old| may_remember(caller, old.record.namespace.as_deref()));
            change_remembered(txn, caller, &old.ok_or(Error::NotFound(Entity::RememberedReply))?, reply.as_ref())
        })?;
        self.apply_to_followers(caller, id)
    }

    /// Reads again the documents that wait for a remembered reply, or follow an earlier version of it.
    pub(super) fn apply_to_followers(&self, caller: &Caller, id: EntryId) -> Result<RecheckOutcome> {
        let documents = self.backend.read(caller, |view, _| {
            let LaboratoryReply { digest, reply, at, .. } =
                LaboratoryReply::get(view, id)?.ok_or(Error::NotFound(Entity::Reply))?.record;
            let mut found = Space::ReplyUses.group(Scope::SYSTEM, id).rows(view)?;
            found.retain(|(version, _)| *version != use_tag(id, at));
            if reply.is_some() {
                found.extend(Span::of(Space::OpenQuestions.digest_tag(digest)).rows(view)?);
            }
            let filings = Filing::at_each(view, found.into_iter().map(|(_, entry)| entry))?;
            Ok(Vec::from_iter(filings.iter().map(|filing| filing.id)))
        })?;
        let (rechecked, failures) = self.read_all_again(caller, &documents, true)?;
        Ok(RecheckOutcome { unreadable: failures.into_iter().map(|(document, _)| document).collect(), ..rechecked })
    }
}

/// A remembered reply reaches other patients' reports, so the reviewer must reach them too.
pub(super) fn may_remember(caller: &Caller, namespace: Option<&str>) -> bool {
    caller.patient.is_none() && caller.namespace.as_deref().is_none_or(|own| Some(own) == namespace)
}

/// Returns the copy for the document that it was given for.
pub(super) fn remember_reply(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    digest: Digest,
    (document, about): (&Document, About),
    reply: &Reply,
) -> Result<Option<StoredReply>> {
    if let Some(old) = find_remembered(txn, digest)? {
        change_remembered(txn, caller, &old, Some(reply))?;
    } else {
        let (namespace, by) = (document.filed_by.namespace.clone(), caller.source.clone());
        let new = LaboratoryReply { digest, namespace, about, reply: Some(reply.clone()), by, at: txn.now };
        let event = txn.event(AuditAction::Remember, caller).because(describe_reply(reply));
        txn.insert(Scope::SYSTEM, &event, &new, &[])?;
    }
    let copy = find_remembered(txn, digest)?.and_then(|stored| stored.copy());
    Ok(copy.map(|copy| StoredReply { inherited: false, ..copy }))
}

/// So that no further report follows a recalled reviewer. The recall itself withdraws what rests on their replies.
pub(crate) fn forget_replies_of(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    source: &str,
    since: Option<Timestamp>,
) -> Result<()> {
    for old in LaboratoryReply::within(txn.store, Space::RememberedReplies.all(Scope::SYSTEM))? {
        if may_remember(caller, old.record.namespace.as_deref())
            && old.record.by == source
            && since.is_none_or(|since| old.record.at >= since)
        {
            change_remembered(txn, caller, &old, None)?;
        }
    }
    Ok(())
}

fn change_remembered(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    old: &Stored<LaboratoryReply>,
    reply: Option<&Reply>,
) -> Result<()> {
    if old.record.reply.as_ref() != reply {
        let action = if reply.is_some() { AuditAction::Remember } else { AuditAction::Forget };
        let event = Event { about: Some(old.id), reason: reply.map(describe_reply), ..txn.event(action, caller) }
            .regarding(format!("remembered reply {}", old.id));
        let new =
            LaboratoryReply { reply: reply.cloned(), by: caller.source.clone(), at: txn.now, ..old.record.clone() };
        txn.update(old, &event, &new)?;
    }
    Ok(())
}

fn require_unbound(caller: &Caller) -> Result<()> {
    require(caller, Permission::Review)?;
    caller.patient.is_none().then_some(()).ok_or(Forbidden::BoundRememberedReply.into())
}

/// A blank specimen is none.
pub(super) fn normalised_reply(reply: &Reply) -> Result<Reply> {
    let Reply::Results { specimen } = reply else { return Ok(reply.clone()) };
    let specimen = specimen.as_deref().map(str::trim).filter(|specimen| !specimen.is_empty());
    specimen.map(|specimen| check_label("a specimen", specimen)).transpose()?;
    Ok(Reply::Results { specimen: specimen.map(str::to_owned) })
}
