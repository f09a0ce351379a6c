//! Lookups for people who browse the store. Their cost does not grow with a record or a queue.

use std::collections::BTreeMap;

use chartgate_core::{Caller, Content, Document, DocumentId, Fact, Patient, Permission, Purpose};
use chartgate_store::{EntryId, Scope, View};
use chartgate_terms::fold;

use crate::access::{locate, require, require_purpose, sees, sees_everyone, sees_scope};
use crate::documents::Filing;
use crate::patients::{Profile, profile};
use crate::review::{Item, count_waiting, sees_item};
use crate::storage::{Event, Record, Space};
use crate::{Error, Gateway, Result, tenant};

/// Waiting items are counted up to this.
pub const WAITING_COUNTED_MAX: usize = 300;
const PROFILES_PER_SCAN: usize = 256;

/// A patient at a glance.
#[derive(Clone, Debug)]
pub struct Glance {
    pub patient: Patient,
    /// At most [`WAITING_COUNTED_MAX`].
    pub waiting: usize,
    /// Of the patient's details, for a change to name.
    pub version: EntryId,
}

#[derive(Clone, Debug, Default)]
pub struct Roster {
    pub patients: Vec<Glance>,
    /// Where the next page starts.
    pub next: Option<u64>,
}

impl Gateway {
    pub fn glance(&self, caller: &Caller, patient: &str) -> Result<Glance> {
        require(caller, Permission::Review)?;
        self.read(caller, |view, _| {
            let scope = locate(view, caller, patient)?.ok_or(Error::NotFound("patient"))?;
            let found = profile(view, scope)?;
            Ok(Glance {
                patient: tenant::as_known_to(caller, found.record.patient),
                version: found.entry,
                waiting: waiting(view, caller, scope)?,
            })
        })
    }

    /// How many items wait for the caller, up to [`WAITING_COUNTED_MAX`].
    pub fn waiting(&self, caller: &Caller) -> Result<usize> {
        if let Some(patient) = &caller.patient {
            return self.glance(caller, patient).map(|glance| glance.waiting);
        } else if !sees_everyone(caller) {
            return Ok(self.queue(caller, None, None, WAITING_COUNTED_MAX)?.items.len());
        }
        require(caller, Permission::Review)?;
        self.read(caller, |view, _| waiting(view, caller, Scope::SYSTEM))
    }

    /// Patients whose names and identifiers have every word of `search`, newest first. Names are encrypted, so a
    /// search reads profiles until its page is full.
    pub fn roster(&self, caller: &Caller, search: &str, from: Option<u64>, limit: usize) -> Result<Roster> {
        require(caller, Permission::Review)?;
        let search = fold(search);
        let matches = |patient: &Patient| {
            let text = fold(&[patient.names.join(" "), patient.identifiers.join(" ")].join(" "));
            search.split_whitespace().all(|word| text.contains(word))
        };
        self.read(caller, |view, _| {
            let (mut roster, mut span) = (Roster::default(), Space::Patients.all(Scope::SYSTEM));
            span.to.0 = Space::Patients.tag(Scope::SYSTEM, 0, from.unwrap_or(u64::MAX));
            loop {
                let rows = span.last(view, PROFILES_PER_SCAN)?;
                let Some(last) = rows.last() else { return Ok(roster) };
                span = span.before(*last);
                for (_, entry) in rows {
                    let Some(found) = Profile::at(view, entry)? else { continue };
                    let patient = tenant::as_known_to(caller, found.record.patient);
                    if !sees(caller, &patient) || !matches(&patient) {
                        continue;
                    } else if roster.patients.len() == limit {
                        return Ok(Roster { next: Some(found.scope.0), ..roster });
                    }
                    let waiting = waiting(view, caller, found.scope)?;
                    roster.patients.extend((patient.established || waiting > 0).then_some(Glance {
                        patient,
                        waiting,
                        version: entry,
                    }));
                }
            }
        })
    }

    /// What [`Self::documents`] lists of one document.
    pub fn document_details(&self, caller: &Caller, id: DocumentId) -> Result<Document> {
        self.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Display)?;
            Ok(Filing::fetch(view, caller, id)?.record.document)
        })
    }

    /// What each of these facts or held writes says. Others' and unknown ones are left out.
    pub fn contents(&self, caller: &Caller, ids: &[EntryId]) -> Result<BTreeMap<EntryId, Content>> {
        require(caller, Permission::Review)?;
        let (mut contents, mut reads) = (BTreeMap::new(), BTreeMap::<Scope, Vec<_>>::new());
        self.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Display)?;
            for &id in ids {
                if let Some(fact) = Fact::at(view, id)? {
                    if sees_scope(view, caller, fact.scope)?
                        && !Filing::is_hidden(view, caller, fact.record.primary().document())?
                    {
                        contents.insert(id, fact.record.content().clone());
                        reads.entry(fact.scope).or_default().push(fact.id);
                    }
                } else if let Some(item) = Item::at(view, id)?
                    && sees_item(view, caller, &item)?
                {
                    contents.extend(item.record.held().map(|held| (id, held.write.content.clone())));
                }
            }
            Ok(())
        })?;
        self.write(caller, |work| {
            work.txn.lock(&reads.keys().copied().collect::<Vec<_>>())?;
            reads.iter().try_for_each(|(scope, facts)| {
                let event =
                    Event { purpose: Some(Purpose::Display), facts: facts.clone(), ..work.event("read", caller) };
                work.log_read(*scope, caller, &event)
            })
        })?;
        Ok(contents)
    }
}

fn waiting(view: &mut View, caller: &Caller, scope: Scope) -> Result<usize> {
    Ok(count_waiting(view, caller, scope, WAITING_COUNTED_MAX)? as usize)
}
