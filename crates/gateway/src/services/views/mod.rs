//! The record as versioned items, for a door that has its own model of it, as the FHIR server has.
//!
//! [`Views::read`] lends a [`RecordReader`], and [`Views::write`] a [`RecordWriter`]. Both act for one
//! caller. What lies outside the caller's tenant or patient is not found, and an item that the caller's purposes do not
//! cover comes without its content. Writes are decided like any other. The job says which items it hands on, and that
//! is logged before the job's result is returned.
//!
//! It uses the `documents` and `writes` services.

mod items;
mod patients;
mod reader;
mod search;
mod writer;

use std::collections::BTreeMap;

use chartgate_core::{Caller, DocumentId, FactId};
use chartgate_store::StoreError;

pub use items::{Described, FactGroup, File, Verbatim};
pub use reader::{PatientKey, RecordReader, Version};
pub use search::{Candidate, Item, Selection};
pub use writer::{RecordWriter, StoredVerbatim};

pub use crate::records::VerbatimKind;
use crate::storage::Event;
use crate::txn::{Backend, NO_PATIENTS, WriteTxn};
use crate::{Error, Result};

/// Reading and writing the record as versioned items.
#[derive(Clone, Copy)]
pub struct Views<'g> {
    pub(crate) backend: &'g Backend,
}

/// An item that a job hands on to its caller, for the audit trail.
#[derive(Clone, Debug)]
pub struct Disclosure {
    /// Whose item it is.
    pub patient: PatientKey,
    /// The document that it is, if it is one.
    pub document: Option<DocumentId>,
    /// The facts that it shows.
    pub facts: Vec<FactId>,
}

impl Views<'_> {
    /// Runs `job` on a snapshot, which keeps no writer waiting, and then logs what it discloses.
    pub fn read<T, E: From<Error>>(
        &self,
        caller: &Caller,
        job: impl FnOnce(RecordReader<'_>) -> Result<(T, Vec<Disclosure>), E>,
    ) -> Result<T, E> {
        let (result, disclosures) = self.backend.read(caller, |view, policy| {
            let reader = RecordReader { view, caller, policy };
            reader.require_reading().map(|()| job(reader))
        })??;
        self.backend.write(caller, |txn| log(txn, caller, &disclosures))?;
        Ok(result)
    }

    /// Runs `job` in one transaction. If it fails, nothing that it did is kept. It is run again if it loses a race.
    pub fn write<T, E: From<Error> + From<StoreError>>(
        &self,
        caller: &Caller,
        mut job: impl FnMut(RecordWriter<'_, '_>) -> Result<(T, Vec<Disclosure>), E>,
    ) -> Result<T, E> {
        self.backend.transact(NO_PATIENTS, |txn| {
            txn.confirm(caller)?;
            let (result, disclosures) = job(RecordWriter { txn, caller })?;
            log(txn, caller, &disclosures)?;
            Ok(result)
        })
    }
}

/// Logs one read for each patient, and one for each document.
fn log(txn: &mut WriteTxn<'_>, caller: &Caller, disclosures: &[Disclosure]) -> Result<()> {
    let mut events = BTreeMap::new();
    let purpose = reader::purpose_of(caller, &txn.settings.policy);
    for Disclosure { patient, document, facts } in disclosures {
        let event = || Event { document: *document, ..txn.read_event(caller, purpose) };
        events.entry((patient.0, *document)).or_insert_with(event).facts.extend(facts);
    }
    events.into_iter().try_for_each(|((scope, _), event)| txn.log_read(scope, caller, &event))
}
