//! What a recall covers, and the stored order to carry it out.

use chartgate_core::{Basis, Caller, Document, DocumentId, StoredReply, Support};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::item::{Item, Proposer, Subject};
use super::tenant::namespaces_of;
use crate::Result;
use crate::storage::{Index, Record, RecordKind, Space, Writable};

/// What to take out of the record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recall {
    /// What a source sent, filed or decided.
    Source {
        /// The source's name.
        name: String,
        /// Only from this time on.
        since: Option<Timestamp>,
    },
    /// One document.
    Document(DocumentId),
    /// A model's or a program's name, or a version of the built-in reader.
    Extractor(String),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RecallOrder {
    pub recall: Recall,
    /// When it was first made, by which a backup knows that it has it.
    pub at: Timestamp,
    /// The one tenant that it reaches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

impl Recall {
    pub(crate) fn covers(&self, support: &Support) -> bool {
        match self {
            Self::Source { name, since } => support.rests_on(name) && since.is_none_or(|since| support.at >= since),
            Self::Document(id) => support.document() == Some(*id),
            Self::Extractor(name) => {
                let read_by = support.page.as_ref().is_some_and(|page| page.reader == *name);
                support.basis == Basis::Document
                    && (read_by || support.extractor().is_some_and(|extractor| extractor.name == *name))
            }
        }
    }

    pub(crate) fn covers_document(&self, document: &Document) -> bool {
        match self {
            Self::Source { name, since } => {
                document.filed_by.source == *name && since.is_none_or(|since| document.filed_at >= since)
            }
            Self::Document(id) => document.id == *id,
            Self::Extractor(_) => false,
        }
    }

    /// A recalled document closes its own rows, and what the record itself offers is marked already.
    pub(crate) fn covers_item(&self, item: &Item) -> bool {
        let (sender, extractor) = match &item.subject {
            Subject::Write(held) if held.proposer == Proposer::Sender => (&held.sender, held.write.extractor.as_ref()),
            Subject::Identity(held) => (&held.sender, None),
            Subject::Write(_) | Subject::Conflict(_) => return false,
        };
        match self {
            Self::Source { name, since } => {
                (sender.source == *name || sender.sponsor() == name) && since.is_none_or(|since| item.at >= since)
            }
            Self::Document(_) => false,
            Self::Extractor(name) => extractor.is_some_and(|extractor| extractor.name == *name),
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Source { name, .. } => format!("the source {name} was recalled"),
            Self::Document(id) => format!("{id} was recalled"),
            Self::Extractor(name) => format!("the extractor {name} was recalled"),
        }
    }
}

impl Record for RecallOrder {
    const KIND: RecordKind = RecordKind::Recall;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![Space::Recalls.tag(Scope::SYSTEM, 0, id)])
    }
}

impl Writable for RecallOrder {}

impl RecallOrder {
    pub fn has_covered(&self, support: &Support) -> bool {
        support.at <= self.at && self.recall.covers(support)
    }

    pub fn has_covered_document(&self, document: &Document) -> bool {
        document.filed_at <= self.at && self.recall.covers_document(document)
    }

    pub fn has_covered_reply(&self, given: &StoredReply) -> bool {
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
            let namespaces = namespaces_of(view, scope)?;
            all.retain(|ordered| ordered.namespace.as_ref().is_none_or(|namespace| namespaces.contains(namespace)));
        }
        Ok(all)
    }

    /// What hides the source's kept resources, and refuses its tokens from an identity provider.
    pub(crate) fn mark(&self, view: &mut View) -> Result<Option<Tag>> {
        let Recall::Source { name, since } = &self.recall else { return Ok(None) };
        recall_mark(view, self.namespace.as_deref(), name, *since).map(Some)
    }

    pub(crate) fn confined(&self, caller: &Caller) -> Caller {
        Caller { namespace: self.namespace.clone(), ..caller.clone() }
    }
}

/// The mark on the entry that recalls what a source has sent since a time, in one namespace or in the whole store.
fn recall_mark(view: &mut View, namespace: Option<&str>, source: &str, since: Option<Timestamp>) -> Result<Tag> {
    let names = Vec::from_iter(namespace.into_iter().chain([source]).map(str::as_bytes));
    let item = since.map_or(0, |since| since.as_second().max(0).unsigned_abs());
    Ok(Tag { item, ..Index::new(view, Scope::SYSTEM).key(Space::RecalledSources, &names)? })
}

/// Whether a later recall, of the whole store or of one of these namespaces, covers what a source sent in this entry at
/// this time.
pub(crate) fn is_recalled_since(
    view: &mut View,
    namespaces: &[String],
    source: &str,
    entry: EntryId,
    at: Timestamp,
) -> Result<bool> {
    for namespace in namespaces.iter().map(|namespace| Some(namespace.as_str())).chain([None]) {
        let sent = recall_mark(view, namespace, source, Some(at))?;
        let recalls = Space::RecalledSources.group(Scope::SYSTEM, sent.group).rows(view)?;
        if recalls.iter().any(|(mark, recall)| mark.item <= sent.item && entry < *recall) {
            return Ok(true);
        }
    }
    Ok(false)
}
