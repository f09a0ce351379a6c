//! What each credential has read. Whatever it writes later rests on all of that, whether or not it says so.
//!
//! The first read of each fact or document leaves one tag on its ledger entry, so reading again adds nothing.

use std::collections::BTreeSet;

use chartgate_core::{Caller, DocumentId, Fact, FactId, Permission, State};
use chartgate_store::{EntryId, Scope, View};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Agents;
use crate::access::{require, sees_scope};
use crate::records::Filing;
use crate::storage::{AuditAction, Event, Record, Space, event_of};
use crate::{Entity, Error, Result};

/// What a credential had read of one patient when it made an entry.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lineage {
    /// The facts that it had read.
    pub facts: Vec<FactId>,
    /// The documents that it had read.
    pub documents: Vec<DocumentId>,
    /// Those that no longer stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<StaleInputs>,
}

/// The part of a lineage that has fallen since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StaleInputs {
    /// Facts that have left the record.
    pub withdrawn: Vec<FactId>,
    /// Facts that have a newer version.
    pub superseded: Vec<FactId>,
    /// Documents that were recalled or erased.
    pub recalled: Vec<DocumentId>,
}

/// Looks up lineages in one scope, reading each credential's tags and each premise once. That grows with what was
/// read, so it is done on a snapshot and never holds up a write.
pub(crate) struct Tracer {
    scope: Scope,
    fallen_reads: HashMap<Option<u64>, Vec<(EntryId, EntryId)>>,
    states: HashMap<EntryId, InputState>,
}

#[derive(Clone, Copy)]
enum InputState {
    Fact,
    Superseded,
    Withdrawn,
    Document,
    Recalled,
}

impl Agents<'_> {
    /// For the entry of a note, an action or a proposed write, or of a reviewer's approval of one.
    pub fn lineage(&self, caller: &Caller, entry: EntryId) -> Result<Lineage> {
        require(caller, Permission::Audit)?;
        self.backend.read(caller, |view, _| {
            let (scope, event) = scope_and_event(view, entry)?;
            if !sees_scope(view, caller, scope)? {
                return Err(Error::NotFound(Entity::Entry));
            }
            let (entry, event) =
                match event.about.filter(|_| matches!(event.action, AuditAction::Approve | AuditAction::Correct)) {
                    Some(proposal) => (proposal, scope_and_event(view, proposal)?.1),
                    None => (entry, event),
                };
            let mut tracer = Tracer::new(scope);
            let undermined = tracer.undermined(view, event.credential, entry, &[])?;
            let mut lineage = Lineage { undermined, ..Lineage::default() };
            for id in read_before(view, scope, event.credential, entry)? {
                match tracer.state_of(view, id)? {
                    Some(InputState::Document | InputState::Recalled) => lineage.documents.push(DocumentId(id)),
                    _ => lineage.facts.push(id),
                }
            }
            Ok(lineage)
        })
    }
}

impl Tracer {
    pub fn new(scope: Scope) -> Self {
        Self { scope, fallen_reads: HashMap::default(), states: HashMap::default() }
    }

    /// What has fallen of all that a credential had read before `entry`, and of the facts that the entry cites.
    pub fn undermined(
        &mut self,
        view: &mut View,
        credential: Option<u64>,
        entry: EntryId,
        cited: &[FactId],
    ) -> Result<Option<StaleInputs>> {
        if !self.fallen_reads.contains_key(&credential) {
            let mut fallen = Vec::new();
            for (id, read) in reads(view, self.scope, credential)? {
                if !matches!(self.state_of(view, id)?, Some(InputState::Fact | InputState::Document)) {
                    fallen.push((id, read));
                }
            }
            self.fallen_reads.insert(credential, fallen);
        }
        let earlier = self.fallen_reads.get(&credential).into_iter().flatten().filter(|(_, read)| *read < entry);
        let mut fallen = StaleInputs::default();
        for id in BTreeSet::from_iter(earlier.map(|(id, _)| *id).chain(cited.iter().copied())) {
            match self.state_of(view, id)? {
                Some(InputState::Superseded) => fallen.superseded.push(id),
                Some(InputState::Withdrawn) => fallen.withdrawn.push(id),
                Some(InputState::Recalled) => fallen.recalled.push(DocumentId(id)),
                Some(InputState::Fact | InputState::Document) | None => {}
            }
        }
        Ok((fallen != StaleInputs::default()).then_some(fallen))
    }

    fn state_of(&mut self, view: &mut View, id: EntryId) -> Result<Option<InputState>> {
        if let Some(known) = self.states.get(&id) {
            return Ok(Some(*known));
        }
        let state = match Fact::get_in(view, self.scope, id)? {
            Some(fact) => Some(match fact.record.state() {
                State::Current => InputState::Fact,
                State::Superseded { .. } => InputState::Superseded,
                State::Withdrawn { .. } => InputState::Withdrawn,
            }),
            // It was a document, and is erased.
            None if view.entry(id)?.is_some_and(|entry| entry.body.is_none()) => Some(InputState::Recalled),
            None => Filing::get_in(view, self.scope, id)?.map(|filing| {
                if filing.record.document.recalled { InputState::Recalled } else { InputState::Document }
            }),
        };
        self.states.extend(state.map(|state| (id, state)));
        Ok(state)
    }
}

impl std::fmt::Display for StaleInputs {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fallen = (self.withdrawn.iter().map(|id| format!("fact {id} was withdrawn")))
            .chain(self.superseded.iter().map(|id| format!("fact {id} was superseded")))
            .chain(self.recalled.iter().map(|id| format!("{id} was recalled")));
        write!(out, "of what its author had read, {}", Vec::from_iter(fallen).join(", "))
    }
}

pub(crate) fn stale_inputs(
    view: &mut View,
    scope: Scope,
    author: &Caller,
    entry: EntryId,
) -> Result<Option<StaleInputs>> {
    Tracer::new(scope).undermined(view, author.credential, entry, &[])
}

pub(crate) fn read_before(
    view: &mut View,
    scope: Scope,
    credential: Option<u64>,
    entry: EntryId,
) -> Result<Vec<EntryId>> {
    Ok(reads(view, scope, credential)?.into_iter().filter(|(_, read)| *read < entry).map(|(id, _)| id).collect())
}

pub(super) fn scope_and_event(view: &mut View, entry: EntryId) -> Result<(Scope, Event)> {
    let found = view.entry(entry)?.ok_or(Error::NotFound(Entity::Entry))?;
    Ok((found.scope, event_of(&found)?.ok_or(Error::NotFound(Entity::Entry))?))
}

/// Each fact and document that a credential has read, with the entry of its first read.
fn reads(view: &mut View, scope: Scope, credential: Option<u64>) -> Result<Vec<(EntryId, EntryId)>> {
    let tags = credential.map(|id| Space::Reads.group(scope, id).rows(view)).transpose()?;
    Ok(tags.into_iter().flatten().map(|(tag, read)| (tag.item, read)).collect())
}
