//! Lists, registers, corrects and merges patients.
//!
//! It uses `reviews` to count waiting items, and `documents` and `agents` to move their records in a merge.

mod identity;
mod merge;
mod search;

use chartgate_core::{Caller, Patient, Permission, Person};
use chartgate_store::{Scope, View};
use serde::Serialize;

pub use identity::IdentityChange;
pub use merge::{MergeOutcome, UnmovedFact};
pub(crate) use merge::{OnHeldWrites, undo_merge};
pub use search::{PatientOverview, PatientPage};

use crate::access::{locate, require, require_patient, sees};
use crate::pipeline::establish_patient;
use crate::recheck::recheck_if_identified;
use crate::records::{Profile, as_known_to, read_profile};
use crate::services::reviews::count_waiting;
use crate::storage::{AuditAction, Record, Space, Stored};
use crate::txn::Backend;
use crate::validate::check_birth;
use crate::{Result, Stale};

/// Finding and registering patients, correcting their identity, and merging them.
#[derive(Clone, Copy)]
pub struct Patients<'g> {
    pub(crate) backend: &'g Backend,
}

/// A patient, as lists show them.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Patient"))]
pub struct PatientSummary {
    /// Their first identifier.
    #[serde(rename = "patient")]
    pub id: String,
    /// Their identifiers, names, birth date and sex.
    #[serde(flatten)]
    pub details: Patient,
    /// Items waiting for review.
    pub waiting: u64,
}

impl Patients<'_> {
    /// The patients whom the caller reaches, oldest first, skipping `skip` of the store's.
    pub fn list(&self, caller: &Caller, skip: usize, limit: usize) -> Result<Vec<PatientSummary>> {
        require(caller, Permission::Audit)?;
        self.backend.read(caller, |view, _| {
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

    /// One patient, or nothing if there is none with this identifier.
    pub fn get(&self, caller: &Caller, patient: &str) -> Result<Option<PatientSummary>> {
        require(caller, Permission::FileEvidence)?;
        self.backend.read(caller, |view, _| {
            let Some(scope) = locate(view, caller, patient)? else { return Ok(None) };
            let profile = read_profile(view, scope)?;
            summary(view, caller, profile).map(Some)
        })
    }

    /// Makes a patient, or fills in what is not yet known of one. It never overrides a known identity.
    pub fn register(&self, caller: &Caller, patient: &str, person: &Person) -> Result<()> {
        require(caller, Permission::FileEvidence)?;
        require_patient(caller, patient)?;
        person.born.iter().try_for_each(|born| check_birth(*born))?;
        self.backend.write(caller, |txn| {
            let scope = txn.scope_for(&caller.qualify(patient), caller, true)?;
            let event = txn.event(AuditAction::Register, caller);
            match txn.profile(scope)?.record.patient.contradiction(person, None) {
                Some(doubt) => Err(Stale::IdentifierTaken(Box::new(doubt)).into()),
                None => establish_patient(txn, scope, Some(person), &event)
                    .and_then(|()| recheck_if_identified(txn, scope, caller)),
            }
        })
    }
}

fn summary(view: &mut View, caller: &Caller, profile: Stored<Profile>) -> Result<PatientSummary> {
    let details = as_known_to(caller, profile.record.patient);
    let waiting = count_waiting(view, caller, profile.scope, usize::MAX)?;
    Ok(PatientSummary { id: details.id().to_owned(), details, waiting })
}
