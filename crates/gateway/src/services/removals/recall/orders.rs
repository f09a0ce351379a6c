//! Recalls of a source or an extractor. Each is kept, so that it can be finished later and a restore can repeat it.

use chartgate_core::Caller;
use chartgate_store::{EntryId, Scope, Tag};
use jiff::Timestamp;

use super::outcome::RecallOutcome;
use super::plan::Sweep;
use crate::Result;
use crate::records::{Recall, RecallOrder, live_credentials_of, merge_versions};
use crate::services::credentials::revoke_credential;
use crate::services::documents::forget_replies_of;
use crate::services::removals::Removals;
use crate::storage::{AuditAction, Record, Space, Span, Stored};
use crate::txn::WriteTxn;

impl Removals<'_> {
    /// Goes on with the recalls that were cut short, and says how many there were. What came after each is left alone.
    pub fn finish_recalls(&self) -> Result<usize> {
        let unfinished = self.backend.store.read(|view| RecallOrder::within(view, Span::of(unfinished_mark())))?;
        for stored in &unfinished {
            let (ordered, caller) = (&stored.record, stored.record.confined(&Caller::operator()));
            self.finish_recall(&caller, ordered, stored.entry, Some(ordered.at))?;
        }
        Ok(unfinished.len())
    }

    pub(super) fn order_recall(&self, caller: &Caller, recall: &Recall, commit: bool) -> Result<RecallOutcome> {
        if commit {
            return self.begin_recall(caller, recall, None);
        }
        let mut recalled = RecallOutcome::default();
        if let Recall::Source { name, .. } = recall {
            recalled.credentials = self.backend.read(caller, |view, _| live_credentials_of(view, name))?.len();
        }
        self.sweep(caller, Sweep { recall, until: None }, &self.backend.patient_scopes(caller)?, false, &mut recalled)?;
        Ok(recalled)
    }

    /// Repeats a recall that this store lacks.
    pub(crate) fn repeat_recall(&self, caller: &Caller, ordered: &RecallOrder) -> Result<()> {
        self.begin_recall(&ordered.confined(caller), &ordered.recall, Some(ordered.at)).map(drop)
    }

    fn begin_recall(&self, caller: &Caller, recall: &Recall, first_made: Option<Timestamp>) -> Result<RecallOutcome> {
        let source = if let Recall::Source { name, since } = recall { Some((name, *since)) } else { None };
        let (ordered, entry) = self.backend.write(caller, |txn| {
            txn.store.lock(&[Scope::SYSTEM])?;
            let (at, namespace) = (first_made.unwrap_or(txn.now), caller.namespace.clone());
            let ordered = RecallOrder { recall: recall.clone(), at, namespace };
            let marks = Vec::from_iter(ordered.mark(txn.store)?.into_iter().chain([unfinished_mark()]));
            let event = txn.event(AuditAction::Recall, caller).because(recall.describe());
            let entry = txn.insert(Scope::SYSTEM, &event, &ordered, &marks)?;
            source.map(|(name, since)| forget_replies_of(txn, caller, name, since)).transpose()?;
            Ok((ordered, entry))
        })?;
        self.finish_recall(&without_credential(caller), &ordered, entry, None)
    }

    fn finish_recall(
        &self,
        caller: &Caller,
        ordered: &RecallOrder,
        entry: EntryId,
        until: Option<Timestamp>,
    ) -> Result<RecallOutcome> {
        let mut recalled = RecallOutcome::default();
        // First, so that the source adds nothing behind the sweep.
        if let Recall::Source { name, .. } = &ordered.recall {
            recalled.credentials = self.revoke_source(caller, name, until)?;
        }
        let mark = self.backend.store.read(|view| ordered.mark(view))?;
        loop {
            let merges = self.backend.store.read(merge_versions)?;
            // Taking each patient's lock waits for the writes that were confirmed before the revocation.
            let scopes = self.backend.for_each_patient(caller, |txn, scope| {
                mark.filter(|_| until.is_none())
                    .map(|mark| repeat_mark(txn, scope, caller, mark, entry))
                    .transpose()?;
                Ok(scope)
            })?;
            self.sweep(caller, Sweep { recall: &ordered.recall, until }, &scopes, true, &mut recalled)?;
            // A merge can carry facts from ahead of the sweep to behind it.
            if self.backend.store.read(merge_versions)? == merges {
                break;
            }
        }
        if mark.is_some() {
            self.drop_decisions(caller, ordered)?;
        }
        let finished = [(unfinished_mark(), entry)];
        self.backend
            .write(caller, |txn| txn.untag(Scope::SYSTEM, &txn.event(AuditAction::FinishRecall, caller), &finished))?;
        Ok(recalled)
    }

    /// Revokes a source's live credentials, or those issued by a time, and says how many there were.
    fn revoke_source(&self, caller: &Caller, source: &str, by: Option<Timestamp>) -> Result<usize> {
        let mut live = self.backend.read(caller, |view, _| live_credentials_of(view, source))?;
        live.retain(|stored| by.is_none_or(|by| stored.record.issued <= by));
        let revoke = |txn: &mut WriteTxn<'_>, stored: &Stored<_>| revoke_credential(txn, caller, stored.id);
        Ok(self.backend.in_steps(caller, &live, |_, _| Ok(()), revoke)?.len())
    }
}

/// A recall's mark hides the entries below it. On PostgreSQL, a patient's earlier entries can have higher ids.
fn repeat_mark(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller, mark: Tag, entry: EntryId) -> Result<()> {
    if Span::of(Space::Log.tag(scope, 0, 0)).last(txn.store, 1)?.iter().any(|(_, last)| *last > entry) {
        txn.log(scope, &txn.event(AuditAction::Recall, caller), &[mark])?;
    }
    Ok(())
}

fn unfinished_mark() -> Tag {
    Space::UnfinishedRecalls.tag(Scope::SYSTEM, 0, 0)
}

/// The caller, for work that goes on even if the recall has just revoked their own credential.
pub(super) fn without_credential(caller: &Caller) -> Caller {
    Caller { credential: None, expires: None, ..caller.clone() }
}
