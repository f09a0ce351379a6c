//! Recalls of a source or an extractor. Each is kept, so that it can be finished later and a restore can repeat it.

use chartgate_core::{Caller, Document, GivenReply, Support};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::plan::Sweep;
use super::{Recall, Recalled, sweeper};
use crate::credentials::live_credentials_of;

use crate::merging::all_merges;
use crate::providers::recall_mark;
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Gateway, Result, tenant};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ordered {
    recall: Recall,
    /// When it was first made, by which a backup knows that it has it.
    at: Timestamp,
    /// The one tenant that it reaches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
}

impl Record for Ordered {
    const KIND: RecordKind = RecordKind::Recall;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![Space::Recalls.tag(Scope::SYSTEM, 0, id)])
    }
}

impl Open for Ordered {}

impl Ordered {
    pub fn has_covered(&self, support: &Support) -> bool {
        support.at <= self.at && self.recall.covers(support)
    }

    pub fn has_covered_document(&self, document: &Document) -> bool {
        document.filed_at <= self.at && self.recall.covers_document(document)
    }

    pub fn has_covered_reply(&self, given: &GivenReply) -> bool {
        self.has_covered_decision(&given.by, given.at)
    }

    pub fn has_covered_decision(&self, by: &str, at: Timestamp) -> bool {
        matches!(&self.recall, Recall::Source { name, since }
            if name == by && at <= self.at && since.is_none_or(|since| at >= since))
    }

    /// Oldest first.
    pub fn all(view: &mut View) -> Result<Vec<Self>> {
        Ok(Self::within(view, Space::Recalls.all(Scope::SYSTEM))?.into_iter().map(|found| found.record).collect())
    }

    /// Those that reach this patient.
    pub fn over(view: &mut View, scope: Scope) -> Result<Vec<Self>> {
        let mut all = Self::all(view)?;
        if all.iter().any(|ordered| ordered.namespace.is_some()) {
            let namespaces = tenant::namespaces_of(view, scope)?;
            all.retain(|ordered| ordered.namespace.as_ref().is_none_or(|namespace| namespaces.contains(namespace)));
        }
        Ok(all)
    }

    /// What hides the source's kept resources, and refuses its tokens from an identity provider.
    fn mark(&self, view: &mut View) -> Result<Option<Tag>> {
        let Recall::Source { name, since } = &self.recall else { return Ok(None) };
        recall_mark(view, self.namespace.as_deref(), name, *since).map(Some)
    }

    fn confined(&self, caller: &Caller) -> Caller {
        Caller { namespace: self.namespace.clone(), ..caller.clone() }
    }
}

impl Gateway {
    /// Goes on with the recalls that were cut short, and says how many there were. What came after each is left alone.
    pub fn finish_recalls(&self) -> Result<usize> {
        let unfinished = self.store.read(|view| Ordered::within(view, Span::of(unfinished_mark())))?;
        for stored in &unfinished {
            let (ordered, caller) = (&stored.record, stored.record.confined(&Caller::operator()));
            self.finish_recall(&caller, ordered, stored.entry, Some(ordered.at))?;
        }
        Ok(unfinished.len())
    }

    pub(super) fn order_recall(&self, caller: &Caller, recall: &Recall, commit: bool) -> Result<Recalled> {
        if commit {
            return self.begin_recall(caller, recall, None);
        }
        let mut recalled = Recalled::default();
        if let Recall::Source { name, .. } = recall {
            recalled.credentials = self.read(caller, |view, _| live_credentials_of(view, name))?.len();
        }
        self.sweep(caller, Sweep { recall, until: None }, &self.patient_scopes(caller)?, false, &mut recalled)?;
        Ok(recalled)
    }

    /// Repeats a recall that this store lacks.
    pub(crate) fn repeat_recall(&self, caller: &Caller, ordered: &Ordered) -> Result<()> {
        self.begin_recall(&ordered.confined(caller), &ordered.recall, Some(ordered.at)).map(drop)
    }

    fn begin_recall(&self, caller: &Caller, recall: &Recall, first_made: Option<Timestamp>) -> Result<Recalled> {
        let source = if let Recall::Source { name, since } = recall { Some((name, *since)) } else { None };
        let (ordered, entry) = self.write(caller, |work| {
            work.txn.lock(&[Scope::SYSTEM])?;
            let (at, namespace) = (first_made.unwrap_or(work.now), caller.namespace.clone());
            let ordered = Ordered { recall: recall.clone(), at, namespace };
            let marks = Vec::from_iter(ordered.mark(work.txn)?.into_iter().chain([unfinished_mark()]));
            let event = Event { reason: Some(recall.describe()), ..work.event("recall", caller) };
            let entry = work.insert(Scope::SYSTEM, &event, &ordered, &marks)?;
            source.map(|(name, since)| work.forget_replies_of(caller, name, since)).transpose()?;
            Ok((ordered, entry))
        })?;
        self.finish_recall(&sweeper(caller), &ordered, entry, None)
    }

    fn finish_recall(
        &self,
        caller: &Caller,
        ordered: &Ordered,
        entry: EntryId,
        until: Option<Timestamp>,
    ) -> Result<Recalled> {
        let mut recalled = Recalled::default();
        // First, so that the source adds nothing behind the sweep.
        if let Recall::Source { name, .. } = &ordered.recall {
            recalled.credentials = self.revoke_source(caller, name, until)?;
        }
        let mark = self.store.read(|view| ordered.mark(view))?;
        loop {
            let merges = self.store.read(all_merges)?;
            // Taking each patient's lock waits for the writes that were confirmed before the revocation.
            let scopes = self.for_each_patient(caller, true, |work, scope| {
                mark.filter(|_| until.is_none())
                    .map(|mark| work.repeat_mark(scope, caller, mark, entry))
                    .transpose()?;
                Ok(scope)
            })?;
            self.sweep(caller, Sweep { recall: &ordered.recall, until }, &scopes, true, &mut recalled)?;
            // A merge can carry facts from ahead of the sweep to behind it.
            if self.store.read(all_merges)? == merges {
                break;
            }
        }
        if mark.is_some() {
            self.drop_decisions(caller, ordered)?;
        }
        let finished = [(unfinished_mark(), entry)];
        self.write(caller, |work| work.untag(Scope::SYSTEM, &work.event("finish-recall", caller), &finished))?;
        Ok(recalled)
    }
}

impl Work<'_> {
    /// A recall's mark hides the entries below it. On PostgreSQL, a patient's earlier entries can have higher ids.
    fn repeat_mark(&mut self, scope: Scope, caller: &Caller, mark: Tag, entry: EntryId) -> Result<()> {
        if Span::of(Space::Log.tag(scope, 0, 0)).last(self.txn, 1)?.iter().any(|(_, last)| *last > entry) {
            self.log(scope, &self.event("recall", caller), &[mark])?;
        }
        Ok(())
    }
}

fn unfinished_mark() -> Tag {
    Space::UnfinishedRecalls.tag(Scope::SYSTEM, 0, 0)
}
