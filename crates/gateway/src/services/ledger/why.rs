//! Why a fact is in the record.

use chartgate_core::{Caller, Document, Fact, FactId, FactView, Purpose, State, Support};
use serde::Serialize;

use super::Ledger;
use super::audit::{AuditEntry, audit_entry};
use crate::access::{HiddenRecords, belongs_to_unmerged, fetch, require_purpose};
use crate::records::{Filing, Item, view_of};
use crate::storage::{Index, Record, Space, Stored};
use crate::{Entity, Error, Result};

/// Why a fact is in the record, and what has happened to it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FactHistory {
    /// The fact as it stands.
    pub fact: FactView,
    /// Everything that it rests on.
    pub supports: Vec<SupportDetails>,
    /// The entry that admitted it, then each that changed it.
    pub events: Vec<AuditEntry>,
    /// What it replaced, newest first.
    pub replaced: Vec<FactView>,
    /// What has replaced it, oldest first.
    pub replaced_by: Vec<FactView>,
    /// Its conflicts that a reviewer has decided.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decided: Vec<Item>,
}

/// One support of a fact, with where it came from.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Support"))]
pub struct SupportDetails {
    /// The write, and who vouched for it.
    #[serde(flatten)]
    pub support: Support,
    /// The document that it cites.
    pub document: Option<Document>,
    /// The digest of the policy that admitted it.
    pub policy: Option<String>,
    /// The version of the rules that admitted it.
    pub verifier: Option<String>,
}

impl Ledger<'_> {
    /// The whole history of a fact, in whichever state it is.
    pub fn why(&self, caller: &Caller, id: FactId) -> Result<FactHistory> {
        let (scope, why) = self.backend.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Display)?;
            let stored = fetch::<Fact>(view, caller, id, Entity::Fact)?;
            let mut why = explain(&mut Index::new(view, stored.scope), stored.record)?;
            for versions in [&mut why.replaced, &mut why.replaced_by] {
                for version in std::mem::take(versions) {
                    let is_hidden = belongs_to_unmerged(view, caller, stored.scope, &version.fact.written_for())?
                        || Filing::is_hidden(view, caller, version.fact.primary().document())?;
                    versions.extend((!is_hidden).then_some(version));
                }
            }
            if caller.patient.is_some() {
                let documents = why.supports.iter().filter_map(|reason| reason.document.as_ref());
                if !why.fact.fact.is_current() && documents.clone().any(|document| document.recalled) {
                    return Err(Error::NotFound(Entity::Fact));
                }
                let hidden = HiddenRecords::of(view, caller, stored.scope)?;
                why.decided.retain(|item| !hidden.covers_item(item));
                for event in why.events.iter_mut().filter_map(|line| line.event.as_mut()) {
                    if hidden.covers_event(view, event)? {
                        event.drop_words();
                    }
                }
            }
            Ok((stored.scope, why))
        })?;
        self.backend.log_facts(caller, scope, Purpose::Display, &[id])?;
        Ok(why)
    }
}

fn explain(index: &mut Index<'_>, fact: Fact) -> Result<FactHistory> {
    let mut events = Vec::new();
    for id in [fact.id()].into_iter().chain(Space::Versions.group(index.scope, fact.id()).entries(index.view)?) {
        if let Some(entry) = index.view.entry(id)? {
            events.push(audit_entry(index.view, &entry)?);
        }
    }
    let mut supports = Vec::new();
    for support in fact.supports() {
        let event = events.iter().find(|logged| logged.entry == support.entry).and_then(|logged| logged.event.as_ref());
        let filing = support.document().map(|id| Filing::get_in(index.view, index.scope, id.0)).transpose()?.flatten();
        supports.push(SupportDetails {
            support: support.clone(),
            document: filing.map(|filing| filing.record.document),
            policy: event.map(|event| event.policy.clone()),
            verifier: event.map(|event| event.verifier.to_string()),
        });
    }
    let replaced = follow(index, &fact, Fact::replaces)?;
    let replaced_by =
        follow(index, &fact, |fact| if let State::Superseded { by } = fact.state() { Some(*by) } else { None })?;
    let decided = index.decided_conflicts(&fact)?.into_iter().map(Stored::shown).collect();
    Ok(FactHistory { fact: view_of(index, fact)?, supports, events, replaced, replaced_by, decided })
}

fn follow(index: &mut Index<'_>, from: &Fact, link: fn(&Fact) -> Option<FactId>) -> Result<Vec<FactView>> {
    let (mut chain, mut next) = (Vec::new(), link(from));
    while let Some(found) = Fact::get_in(index.view, index.scope, next)? {
        next = link(&found.record);
        chain.push(view_of(index, found.record)?);
    }
    Ok(chain)
}
