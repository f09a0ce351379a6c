//! Why a fact is there, and what the ledger says happened.

use chartgate_core::{Caller, Document, Fact, FactId, FactView, Permission, Purpose, State, Support};
use chartgate_store::{Entry, EntryId, Scope, View};
use jiff::Timestamp;
use serde::Serialize;

use crate::access::{fetch, locate, require, require_purpose, sees_everyone};
use crate::documents::Filing;
use crate::hiding::Hidden;
use crate::merging::is_of_parted;
use crate::patients::profile;
use crate::reads::view_of;
use crate::review::Item;
use crate::storage::{Event, Index, Record, Space, Span, Stored, event_of};
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Why {
    pub fact: FactView,
    pub supports: Vec<Reason>,
    /// The entry that admitted it, then each that changed it.
    pub events: Vec<Logged>,
    /// What it replaced, newest first.
    pub replaced: Vec<FactView>,
    /// What has replaced it, oldest first.
    pub replaced_by: Vec<FactView>,
    /// Its conflicts that a reviewer has decided.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decided: Vec<Item>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reason {
    #[serde(flatten)]
    pub support: Support,
    pub document: Option<Document>,
    /// The digest of the policy, and the version of the rules, that admitted it.
    pub policy: Option<String>,
    pub verifier: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Logged {
    pub entry: EntryId,
    pub at: Timestamp,
    pub patient: Option<String>,
    /// Nothing once it is erased or has expired.
    #[serde(flatten)]
    pub event: Option<Event>,
}

impl Gateway {
    /// The whole history of a fact, in whichever state it is.
    pub fn why(&self, caller: &Caller, id: FactId) -> Result<Why> {
        let (scope, why) = self.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Display)?;
            let stored = fetch::<Fact>(view, caller, id, "fact")?;
            let mut why = explain(&mut Index::new(view, stored.scope), stored.record)?;
            for versions in [&mut why.replaced, &mut why.replaced_by] {
                for version in std::mem::take(versions) {
                    let is_anothers = is_of_parted(view, caller, stored.scope, &version.fact.written_for())?;
                    versions.extend((!is_anothers).then_some(version));
                }
            }
            if caller.patient.is_some() {
                let documents = why.supports.iter().filter_map(|reason| reason.document.as_ref());
                if !why.fact.fact.is_current() && documents.clone().any(|document| document.recalled) {
                    return Err(Error::NotFound("fact"));
                }
                let hidden = Hidden::of(view, caller, stored.scope)?;
                why.decided.retain(|item| !hidden.covers_item(item));
                for event in why.events.iter_mut().filter_map(|line| line.event.as_mut()) {
                    if hidden.covers_event(view, event)? {
                        event.drop_words();
                    }
                }
                for versions in [&mut why.replaced, &mut why.replaced_by] {
                    for version in std::mem::take(versions) {
                        let is_hidden = Filing::is_hidden(view, caller, version.fact.primary().document())?;
                        versions.extend((!is_hidden).then_some(version));
                    }
                }
            }
            Ok((stored.scope, why))
        })?;
        self.write(caller, |work| {
            let event = Event { purpose: Some(Purpose::Display), facts: vec![id], ..work.event("read", caller) };
            work.log_read(scope, caller, &event)
        })?;
        Ok(why)
    }

    /// Ledger entries below `before`, newest first: one patient's, a tenant's patients', or the whole store's.
    pub fn audit(
        &self,
        caller: &Caller,
        patient: Option<&str>,
        before: Option<EntryId>,
        limit: usize,
    ) -> Result<Vec<Logged>> {
        require(caller, Permission::Audit)?;
        self.read(caller, |view, policy| {
            let entries = match patient.or(caller.patient.as_deref()) {
                Some(patient) => {
                    let Some(scope) = locate(view, caller, patient)? else { return Ok(Vec::new()) };
                    let mut ids = Vec::new();
                    for tag in [0, 1].map(|group| Space::Log.tag(scope, group, 0)) {
                        let rows = Span::of(tag).before((tag, before.unwrap_or(EntryId::MAX))).last(view, limit)?;
                        ids.extend(rows.into_iter().map(|(_, entry)| entry));
                    }
                    ids.sort_unstable_by(|a, b| b.cmp(a));
                    ids.into_iter().take(limit).filter_map(|id| view.entry(id).transpose()).collect::<Result<_, _>>()?
                }
                None if sees_everyone(caller) => view.entries(before.unwrap_or(0), limit, true)?,
                None => patients_entries(view, before.unwrap_or(0), limit)?,
            };
            let mut log = entries.iter().map(|entry| logged(view, entry)).collect::<Result<Vec<_>>>()?;
            let hidden =
                entries.first().map(|entry| Hidden::of(view, caller, entry.scope)).transpose()?.unwrap_or_default();
            for event in log.iter_mut().filter_map(|line| line.event.as_mut()) {
                let names_someone = caller.patient.is_some() && event.action == "identity";
                if !policy.grants(caller.role, Purpose::Display) || names_someone || hidden.covers_event(view, event)? {
                    event.drop_words();
                }
            }
            Ok(log)
        })
    }
}

/// The store's own entries speak of every tenant, so they are left out.
fn patients_entries(view: &mut View, mut before: EntryId, limit: usize) -> Result<Vec<Entry>> {
    let mut found = Vec::new();
    while found.len() < limit {
        let page = view.entries(before, limit, true)?;
        let Some(last) = page.last() else { break };
        before = last.id;
        found.extend(page.into_iter().filter(|entry| entry.scope != Scope::SYSTEM && entry.body.is_some()));
    }
    found.truncate(limit);
    Ok(found)
}

fn explain(index: &mut Index<'_>, fact: Fact) -> Result<Why> {
    let mut events = Vec::new();
    for id in [fact.id()].into_iter().chain(Space::Versions.group(index.scope, fact.id()).entries(index.view)?) {
        if let Some(entry) = index.view.entry(id)? {
            events.push(logged(index.view, &entry)?);
        }
    }
    let mut supports = Vec::new();
    for support in fact.supports() {
        let event = events.iter().find(|logged| logged.entry == support.entry).and_then(|logged| logged.event.as_ref());
        let filing = support.document().map(|id| Filing::get_in(index.view, index.scope, id.0)).transpose()?.flatten();
        supports.push(Reason {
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
    Ok(Why { fact: view_of(index, fact)?, supports, events, replaced, replaced_by, decided })
}

fn follow(index: &mut Index<'_>, from: &Fact, link: fn(&Fact) -> Option<FactId>) -> Result<Vec<FactView>> {
    let (mut chain, mut next) = (Vec::new(), link(from));
    while let Some(found) = next.map(|id| Fact::get_in(index.view, index.scope, id)).transpose()?.flatten() {
        next = link(&found.record);
        chain.push(view_of(index, found.record)?);
    }
    Ok(chain)
}

fn logged(view: &mut View, entry: &Entry) -> Result<Logged> {
    let event = event_of(entry)?;
    let named = entry.scope != Scope::SYSTEM && event.is_some();
    let patient = if named { Some(profile(view, entry.scope)?.record.patient.id().to_owned()) } else { None };
    Ok(Logged { entry: entry.id, at: Timestamp::from_microsecond(entry.at_micros).unwrap_or_default(), patient, event })
}
