//! What each credential has read. Whatever it writes later rests on all of that, whether or not it says so.
//!
//! The first read of each fact or document leaves one tag on its ledger entry, so reading again adds nothing.

use std::collections::BTreeSet;

use chartgate_core::{Caller, DocumentId, Fact, FactId, Permission, State};
use chartgate_store::{EntryId, Scope, View};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::access::{require, sees_scope};
use crate::documents::Filing;
use crate::storage::{Event, Record, Space, Span, event_of};
use crate::work::Work;
use crate::{Error, Gateway, Result};

/// What a credential had read of one patient when it made an entry.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Lineage {
    pub facts: Vec<FactId>,
    pub documents: Vec<DocumentId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<Undermined>,
}

/// The part of a lineage that has fallen since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undermined {
    pub withdrawn: Vec<FactId>,
    pub superseded: Vec<FactId>,
    pub recalled: Vec<DocumentId>,
}

/// Looks up lineages in one scope, reading each credential's tags and each premise once. That grows with what was
/// read, so it is done on a snapshot and never holds up a write.
pub(super) struct Tracer {
    scope: Scope,
    fallen_reads: HashMap<Option<u64>, Vec<(EntryId, EntryId)>>,
    standings: HashMap<EntryId, Standing>,
}

#[derive(Clone, Copy)]
enum Standing {
    Fact,
    Superseded,
    Withdrawn,
    Document,
    Recalled,
}

impl Gateway {
    /// For the entry of a note, an action or a proposed write, or of a reviewer's approval of one.
    pub fn lineage(&self, caller: &Caller, entry: EntryId) -> Result<Lineage> {
        require(caller, Permission::Audit)?;
        self.read(caller, |view, _| {
            let (scope, event) = event_at(view, entry)?;
            if !sees_scope(view, caller, scope)? {
                return Err(Error::NotFound("entry"));
            }
            let (entry, event) = match event.about.filter(|_| matches!(&*event.action, "approve" | "correct")) {
                Some(proposal) => (proposal, event_at(view, proposal)?.1),
                None => (entry, event),
            };
            let mut tracer = Tracer::new(scope);
            let undermined = tracer.undermined(view, event.credential, entry, &[])?;
            let mut lineage = Lineage { undermined, ..Lineage::default() };
            for id in read_before(view, scope, event.credential, entry)? {
                match tracer.standing(view, id)? {
                    Some(Standing::Document | Standing::Recalled) => lineage.documents.push(DocumentId(id)),
                    _ => lineage.facts.push(id),
                }
            }
            Ok(lineage)
        })
    }
}

impl Work<'_> {
    /// Logs a read of some facts and documents. A caller with authority answers for its own words, so it has no lineage.
    pub fn log_reading(&mut self, scope: Scope, reader: &Caller, event: &Event, read: BTreeSet<EntryId>) -> Result<()> {
        self.txn.lock(&[scope])?;
        let mut marks = Vec::new();
        if let Some(credential) = reader.credential.filter(|_| !reader.has_authority()) {
            let tag = |id: &EntryId| Space::Reads.tag(scope, credential, *id);
            if let Some((first, last)) = read.first().zip(read.last()) {
                let known = Span::between(tag(first), tag(last)).first(self.txn, usize::MAX)?;
                marks.extend(read.difference(&known.iter().map(|(tag, _)| tag.item).collect()).map(tag));
            }
            if reader.may(Permission::Administer) && !has_read_a_patient(self.txn, credential)? {
                marks.push(Space::AdminReaders.tag(Scope::SYSTEM, 0, credential));
            }
        }
        self.log(scope, event, &marks).map(drop)
    }
}

impl Tracer {
    pub fn new(scope: Scope) -> Self {
        Self { scope, fallen_reads: HashMap::default(), standings: HashMap::default() }
    }

    /// What has fallen of all that a credential had read before `entry`, and of the facts that the entry cites.
    pub fn undermined(
        &mut self,
        view: &mut View,
        credential: Option<u64>,
        entry: EntryId,
        cited: &[FactId],
    ) -> Result<Option<Undermined>> {
        if !self.fallen_reads.contains_key(&credential) {
            let mut fallen = Vec::new();
            for (id, read) in reads(view, self.scope, credential)? {
                if !matches!(self.standing(view, id)?, Some(Standing::Fact | Standing::Document)) {
                    fallen.push((id, read));
                }
            }
            self.fallen_reads.insert(credential, fallen);
        }
        let earlier = self.fallen_reads.get(&credential).into_iter().flatten().filter(|(_, read)| *read < entry);
        let mut fallen = Undermined::default();
        for id in BTreeSet::from_iter(earlier.map(|(id, _)| *id).chain(cited.iter().copied())) {
            match self.standing(view, id)? {
                Some(Standing::Superseded) => fallen.superseded.push(id),
                Some(Standing::Withdrawn) => fallen.withdrawn.push(id),
                Some(Standing::Recalled) => fallen.recalled.push(DocumentId(id)),
                Some(Standing::Fact | Standing::Document) | None => {}
            }
        }
        Ok((fallen != Undermined::default()).then_some(fallen))
    }

    fn standing(&mut self, view: &mut View, id: EntryId) -> Result<Option<Standing>> {
        if let Some(known) = self.standings.get(&id) {
            return Ok(Some(*known));
        }
        let standing = match Fact::get_in(view, self.scope, id)? {
            Some(fact) => Some(match fact.record.state() {
                State::Current => Standing::Fact,
                State::Superseded { .. } => Standing::Superseded,
                State::Withdrawn { .. } => Standing::Withdrawn,
            }),
            // It was a document, and is erased.
            None if view.entry(id)?.is_some_and(|entry| entry.body.is_none()) => Some(Standing::Recalled),
            None => Filing::get_in(view, self.scope, id)?
                .map(|filing| if filing.record.document.recalled { Standing::Recalled } else { Standing::Document }),
        };
        self.standings.extend(standing.map(|standing| (id, standing)));
        Ok(standing)
    }
}

impl std::fmt::Display for Undermined {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fallen = (self.withdrawn.iter().map(|id| format!("fact {id} was withdrawn")))
            .chain(self.superseded.iter().map(|id| format!("fact {id} was superseded")))
            .chain(self.recalled.iter().map(|id| format!("{id} was recalled")));
        write!(out, "of what its author had read, {}", Vec::from_iter(fallen).join(", "))
    }
}

pub(crate) fn undermined(view: &mut View, scope: Scope, author: &Caller, entry: EntryId) -> Result<Option<Undermined>> {
    Tracer::new(scope).undermined(view, author.credential, entry, &[])
}

pub(super) fn read_before(
    view: &mut View,
    scope: Scope,
    credential: Option<u64>,
    entry: EntryId,
) -> Result<Vec<EntryId>> {
    Ok(reads(view, scope, credential)?.into_iter().filter(|(_, read)| *read < entry).map(|(id, _)| id).collect())
}

/// Known for admins only, who alone write what all patients share.
pub(super) fn has_read_a_patient(view: &mut View, credential: u64) -> Result<bool> {
    Ok(!view.tagged(Space::AdminReaders.tag(Scope::SYSTEM, 0, credential))?.is_empty())
}

pub(super) fn event_at(view: &mut View, entry: EntryId) -> Result<(Scope, Event)> {
    let found = view.entry(entry)?.ok_or(Error::NotFound("entry"))?;
    Ok((found.scope, event_of(&found)?.ok_or(Error::NotFound("entry"))?))
}

/// Each fact and document that a credential has read, with the entry of its first read.
fn reads(view: &mut View, scope: Scope, credential: Option<u64>) -> Result<Vec<(EntryId, EntryId)>> {
    let tags = credential.map(|id| Space::Reads.group(scope, id).first(view, usize::MAX)).transpose()?;
    Ok(tags.into_iter().flatten().map(|(tag, read)| (tag.item, read)).collect())
}
