//! Undoing a source, a document or an extractor that went bad.
//!
//! What to change is worked out on a snapshot, and that alone is a preview. It is then done in short transactions, none
//! of which changes anything if it is repeated.

mod apply;
mod orders;
mod plan;
mod withdrawal;

use chartgate_core::{Basis, Caller, Content, Document, DocumentId, FactId, Permission, Purpose, Role, Support};
use chartgate_store::Scope;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use orders::Ordered;
pub(crate) use withdrawal::restore_finding;

use self::plan::Sweep;
use crate::access::{fetch, require};
use crate::documents::Filing;
use crate::review::{Item, Proposer, Subject};
use crate::storage::{Event, FETCHED_TOGETHER, Record};
use crate::work::Work;
use crate::{Gateway, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recall {
    Source {
        name: String,
        since: Option<Timestamp>,
    },
    Document(DocumentId),
    /// A model's or a program's name, or a version of the built-in reader.
    Extractor(String),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Recalled {
    pub credentials: usize,
    pub documents: Vec<DocumentId>,
    /// Empty for a caller who may not read facts.
    pub facts: Vec<RecalledFact>,
    pub counts: RecallCounts,
}

/// How many facts had each [`RecallEffect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RecallCounts {
    pub withdrawn: usize,
    pub derived: usize,
    pub stays: usize,
    pub offered: usize,
    /// The source's own held writes, which nobody can approve any more.
    pub closed: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct RecalledFact {
    pub patient: String,
    pub fact: FactId,
    pub effect: RecallEffect,
    #[serde(flatten)]
    pub content: Content,
    #[serde(skip)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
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

impl Recall {
    fn covers(&self, support: &Support) -> bool {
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

    fn covers_document(&self, document: &Document) -> bool {
        match self {
            Self::Source { name, since } => {
                document.filed_by.source == *name && since.is_none_or(|since| document.filed_at >= since)
            }
            Self::Document(id) => document.id == *id,
            Self::Extractor(_) => false,
        }
    }

    /// A recalled document closes its own rows, and what the record itself offers is marked already.
    fn covers_item(&self, item: &Item) -> bool {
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

impl Gateway {
    /// It reaches no further than the caller's namespace. With `commit` false, it only tells what would happen. If it
    /// is cut short, running it again finishes it.
    pub fn recall(&self, caller: &Caller, recall: &Recall, commit: bool) -> Result<Recalled> {
        let mut recalled = if let Recall::Document(id) = recall {
            require(caller, if caller.role == Role::Admin { Permission::Manage } else { Permission::Review })?;
            self.recall_document(caller, *id, commit)?
        } else {
            require(caller, Permission::Manage)?;
            let mut recall = recall.clone();
            if let Recall::Source { since: Some(since), .. } = &mut recall {
                *since = self.earliest_time_after(*since)?;
            }
            self.order_recall(caller, &recall, commit)?
        };
        if !self.policy()?.grants(caller.role, Purpose::Display) {
            recalled.facts.clear();
        }
        let shown = recalled.facts.chunk_by(|a, b| a.scope == b.scope).flat_map(|facts| facts.chunks(FETCHED_TOGETHER));
        let log = |work: &mut Work<'_>, shown: &&[RecalledFact]| {
            let facts = shown.iter().map(|one| one.fact).collect();
            let event = Event { purpose: Some(Purpose::Display), facts, ..work.event("read", caller) };
            work.log_read(shown[0].scope, caller, &event)
        };
        self.in_steps(&sweeper(caller), true, &Vec::from_iter(shown), |_, _| Ok(()), log)?;
        Ok(recalled)
    }

    fn recall_document(&self, caller: &Caller, id: DocumentId, commit: bool) -> Result<Recalled> {
        let copies = self.read(caller, |view, _| {
            let number = Filing::number(view, id)?;
            let filing = fetch::<Filing>(view, caller, number, "document")?;
            // A fact that could not move with the document still cites it under its earlier number.
            let earlier = filing.record.moved_from.map(|id| Filing::get(view, id.0)).transpose()?.flatten();
            Ok(Vec::from_iter([filing].into_iter().chain(earlier).map(|copy| (copy.scope, DocumentId(copy.id)))))
        })?;
        let mut recalled = Recalled::default();
        for (scope, id) in copies {
            self.sweep(caller, Sweep { recall: &Recall::Document(id), until: None }, &[scope], commit, &mut recalled)?;
        }
        recalled.documents.truncate(1);
        Ok(recalled)
    }
}

/// The caller, for work that goes on even if the recall has just revoked their own credential.
fn sweeper(caller: &Caller) -> Caller {
    Caller { credential: None, expires: None, ..caller.clone() }
}
