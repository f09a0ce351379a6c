//! Patients: one scope and one key for each person, found by any of their identifiers.

use std::sync::Arc;

use chartgate_core::{Caller, DocumentId, Patient, Permission, Person};
use chartgate_store::{EntryId, Scope, StoreError, Tag, View};

use serde::{Deserialize, Serialize};

use crate::access::{locate, require, require_patient, sees};
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result, tenant};

const LABEL_BYTES_MAX: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub patient: Patient,
    /// Format 1's mark that all their details came from this document. `from_documents` takes its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named_by: Option<DocumentId>,
    #[serde(default)]
    pub from_documents: crate::identity::FromDocuments,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirmations: Vec<crate::identity::Confirmation>,
    /// They have had a result whose time has an offset. Until then, no write need look for one.
    #[serde(default)]
    pub zoned: bool,
    /// They were made in format 2 or later, so none of their writes is known under format 1's names.
    #[serde(default)]
    pub after_format_1: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct PatientSummary {
    #[serde(rename = "patient")]
    pub id: String,
    #[serde(flatten)]
    pub details: Patient,
    /// Items waiting for review.
    pub waiting: u64,
}

impl Record for Profile {
    const KIND: RecordKind = RecordKind::Patient;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let scope = index.scope;
        let mut tags = vec![Space::Patients.tag(scope, 0, 0), Space::Patients.tag(Scope::SYSTEM, 0, scope.0)];
        for identifier in &self.patient.identifiers {
            tags.push(index.system().key(Space::Identifiers, &[identifier.as_bytes()])?);
            tags.extend(crate::importing::value_tag(index, identifier)?);
            tags.extend(crate::resources::id_tag(index, identifier)?);
        }
        Ok(tags)
    }
}

impl Open for Profile {}

impl Gateway {
    /// The patients whom the caller reaches, oldest first, skipping `skip` of the store's.
    pub fn patients(&self, caller: &Caller, skip: usize, limit: usize) -> Result<Vec<PatientSummary>> {
        require(caller, Permission::Audit)?;
        self.read(caller, |view, _| {
            let mut found = Vec::new();
            let mut skipped = 0;
            for entry in Space::Patients.all(Scope::SYSTEM).entries(view)? {
                let Some(profile) = Profile::at(view, entry)?.filter(|found| sees(caller, &found.record.patient))
                else {
                    continue;
                };
                let patient = summary(view, caller, profile)?;
                if !patient.details.established && patient.waiting == 0 {
                    continue;
                } else if skipped < skip {
                    skipped += 1;
                } else if found.len() < limit {
                    found.push(patient);
                } else {
                    break;
                }
            }
            Ok(found)
        })
    }

    pub fn patient(&self, caller: &Caller, patient: &str) -> Result<Option<PatientSummary>> {
        require(caller, Permission::FileEvidence)?;
        self.read(caller, |view, _| {
            let Some(scope) = locate(view, caller, patient)? else { return Ok(None) };
            let profile = profile(view, scope)?;
            summary(view, caller, profile).map(Some)
        })
    }

    /// Makes a patient, or fills in what is not yet known of one. It never overrides a known identity.
    pub fn register(&self, caller: &Caller, patient: &str, person: &Person) -> Result<()> {
        require(caller, Permission::FileEvidence)?;
        require_patient(caller, patient)?;
        person.born.iter().try_for_each(|born| crate::identity::check_birth(*born))?;
        self.write(caller, |work| {
            let scope = work.scope_for(&caller.qualify(patient), caller, true)?;
            let event = work.event("register", caller);
            match work.profile(scope)?.record.patient.contradiction(person, None) {
                Some(doubt) => Err(Error::Stale(format!("that identifier is another person's: {}", doubt.message))),
                None => work
                    .establish(scope, Some(person), &event)
                    .and_then(|()| work.revisit_known_identity(scope, caller)),
            }
        })
    }
}

/// Names and identifiers are one short line, with no space at either end to make two of one.
pub(crate) fn check_label(what: &str, label: &str) -> Result<()> {
    let fits =
        (1..=LABEL_BYTES_MAX).contains(&label.len()) && label.trim() == label && !label.contains(char::is_control);
    fits.then_some(()).ok_or_else(|| {
        Error::Invalid(format!("{what} is one line of 1 to {LABEL_BYTES_MAX} bytes, with no space at either end"))
    })
}

pub(crate) fn scope_of(view: &mut View, identifier: &str) -> Result<Option<Scope>> {
    let Some(entry) = Index::new(view, Scope::SYSTEM).find(Space::Identifiers, &[identifier.as_bytes()])? else {
        return Ok(None);
    };
    Ok(view.entry(entry)?.map(|entry| entry.scope))
}

pub(crate) fn profile(view: &mut View, scope: Scope) -> Result<Stored<Profile>> {
    let latest = view.tagged(Space::Patients.tag(scope, 0, 0))?.pop();
    Profile::at_each(view, latest)?.pop().ok_or(Error::Store(StoreError::Erased(scope)))
}

fn summary(view: &mut View, caller: &Caller, profile: Stored<Profile>) -> Result<PatientSummary> {
    let details = tenant::as_known_to(caller, profile.record.patient);
    Ok(PatientSummary {
        id: details.id().to_owned(),
        details,
        waiting: crate::review::count_waiting(view, caller, profile.scope, usize::MAX)?,
    })
}

impl Work<'_> {
    /// The locked scope of a qualified identifier, made if there is none.
    pub fn scope_for(&mut self, identifier: &str, caller: &Caller, established: bool) -> Result<Scope> {
        if self.txn.fence_name().is_some_and(|namespace| !tenant::has_identifier(namespace, identifier)) {
            return Err(Error::NotFound("patient"));
        } else if let Some(scope) = self.scope_or_absence(identifier)? {
            return Ok(scope);
        }
        check_label("a patient's identifier", identifier)?;
        let scope = self.txn.create_scope()?;
        let patient = Patient { identifiers: vec![identifier.to_owned()], established, ..Patient::default() };
        self.insert(
            scope,
            &self.event("patient", caller),
            &Profile { patient, after_format_1: true, ..Profile::default() },
            &[],
        )?;
        self.learned.scopes.insert(identifier.to_owned(), scope);
        Ok(scope)
    }

    /// As [`Self::known_scope`], and where there is none, no other writer can make one until this one ends.
    pub fn scope_or_absence(&mut self, identifier: &str) -> Result<Option<Scope>> {
        self.known_scope(identifier)?.map_or_else(|| self.settled_scope(identifier), |scope| Ok(Some(scope)))
    }

    /// The locked scope of a qualified identifier.
    pub fn known_scope(&mut self, identifier: &str) -> Result<Option<Scope>> {
        let cached = self.learned.scope(identifier).or_else(|| self.cache.known().scope(identifier));
        let Some(scope) = cached.map_or_else(|| scope_of(self.txn, identifier), |scope| Ok(Some(scope)))? else {
            return Ok(None);
        };
        // They may have been merged since.
        if !self.profile(scope)?.record.patient.identifiers.iter().any(|own| own == identifier) {
            return self.settled_scope(identifier);
        }
        self.learned.scopes.extend(cached.is_none().then(|| (identifier.to_owned(), scope)));
        Ok(Some(scope))
    }

    /// The same under the system's lock, which making and merging patients need too.
    fn settled_scope(&mut self, identifier: &str) -> Result<Option<Scope>> {
        self.txn.lock(&[Scope::SYSTEM])?;
        let Some(scope) = scope_of(self.txn, identifier)? else { return Ok(None) };
        self.txn.lock(&[scope])?;
        self.learned.scopes.insert(identifier.to_owned(), scope);
        Ok(Some(scope))
    }

    /// Locks the patient, and gives their profile as it stands.
    pub fn profile(&mut self, scope: Scope) -> Result<Arc<Stored<Profile>>> {
        if !self.txn.admits(scope)? {
            return Err(Error::NotFound("patient"));
        }
        let stamp = self.txn.stamp(scope)?;
        if let Some(profile) = self.cache.profile(scope, stamp) {
            return Ok(profile);
        }
        Ok(self.cache.keep_profile(stamp, profile(self.txn, scope)?))
    }

    pub fn change_profile(&mut self, scope: Scope, event: &Event, change: impl FnOnce(&mut Profile)) -> Result<()> {
        let old = self.profile(scope)?;
        let before = old.record.clone().upgraded();
        let mut new = before.clone();
        change(&mut new);
        if new != before {
            self.update(&old, event, &new)?;
        }
        Ok(())
    }

    /// Notes that a trusted source knows the patient, and takes what it says of them that is not yet known.
    pub fn establish(&mut self, scope: Scope, person: Option<&Person>, event: &Event) -> Result<()> {
        let profile = self.profile(scope)?;
        let (patient, is_vouched) = (&profile.record.patient, !profile.record.rests_on_documents());
        if patient.established && person.is_none_or(|person| is_vouched && patient.knows(person)) {
            return Ok(());
        }
        self.change_profile(scope, &event.then("patient"), |profile| {
            profile.patient.established = true;
            if let Some(person) = person {
                profile.patient.learn(person);
                profile.vouch_for(person);
            }
        })
    }
}
