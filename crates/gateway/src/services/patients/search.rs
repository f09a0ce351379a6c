//! Looking patients up for a person who is browsing. The cost does not grow with a record or a queue.

use chartgate_core::{Caller, Patient, Permission};
use chartgate_store::{EntryId, Scope};
use chartgate_terms::fold;

use super::Patients;
use crate::access::{locate, require, sees};
use crate::records::{Profile, as_known_to, read_profile};
use crate::services::reviews::count_waiting_capped;
use crate::storage::{Record, Space};
use crate::{Entity, Error, Result};

const PROFILES_PER_SCAN: usize = 256;

/// A patient at a glance.
#[derive(Clone, Debug)]
pub struct PatientOverview {
    /// Their identifiers, names, birth date and sex.
    pub patient: Patient,
    /// Items waiting for review, up to [`WAITING_COUNTED_MAX`](crate::WAITING_COUNTED_MAX).
    pub waiting: usize,
    /// Of the patient's details, for a change to name.
    pub version: EntryId,
}

/// A page of the patients whom a search found.
#[derive(Clone, Debug, Default)]
pub struct PatientPage {
    /// Newest first.
    pub patients: Vec<PatientOverview>,
    /// Where the next page starts.
    pub next: Option<u64>,
}

impl Patients<'_> {
    /// One patient, for a reviewer.
    pub fn overview(&self, caller: &Caller, patient: &str) -> Result<PatientOverview> {
        require(caller, Permission::Review)?;
        self.backend.read(caller, |view, _| {
            let scope = locate(view, caller, patient)?.ok_or(Error::NotFound(Entity::Patient))?;
            let found = read_profile(view, scope)?;
            let waiting = count_waiting_capped(view, caller, scope)?;
            Ok(PatientOverview { patient: as_known_to(caller, found.record.patient), waiting, version: found.entry })
        })
    }

    /// Patients whose names and identifiers have every word of `search`, newest first. Names are encrypted, so a
    /// search reads profiles until its page is full.
    pub fn search(&self, caller: &Caller, search: &str, from: Option<u64>, limit: usize) -> Result<PatientPage> {
        require(caller, Permission::Review)?;
        let search = fold(search);
        let matches = |patient: &Patient| {
            let text = fold(&[patient.names.join(" "), patient.identifiers.join(" ")].join(" "));
            search.split_whitespace().all(|word| text.contains(word))
        };
        self.backend.read(caller, |view, _| {
            let (mut page, mut span) = (PatientPage::default(), Space::Patients.all(Scope::SYSTEM));
            span.to.0 = Space::Patients.tag(Scope::SYSTEM, 0, from.unwrap_or(u64::MAX));
            loop {
                let rows = span.last(view, PROFILES_PER_SCAN)?;
                let Some(last) = rows.last() else { return Ok(page) };
                span = span.before(*last);
                for (_, entry) in rows {
                    let Some(found) = Profile::at(view, entry)? else { continue };
                    let patient = as_known_to(caller, found.record.patient);
                    if !sees(caller, &patient) || !matches(&patient) {
                        continue;
                    } else if page.patients.len() == limit {
                        return Ok(PatientPage { next: Some(found.scope.0), ..page });
                    }
                    let waiting = count_waiting_capped(view, caller, found.scope)?;
                    if patient.established || waiting > 0 {
                        page.patients.push(PatientOverview { patient, waiting, version: entry });
                    }
                }
            }
        })
    }
}
