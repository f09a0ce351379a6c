//! The one path into a patient's record: load, decide, commit.
//!
//! The command line, HTTP, FHIR, MCP and the web pages all open a [`Gateway`] and call one of its services, such as
//! [`Writes`], [`Documents`] or [`Reviews`]. A call takes the `Caller` that a credential gave, and checks that
//! credential again inside its own transaction. A call that writes returns only when the disk has synced.
//!
//! # Layers
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Its job |
//! |---|---|
//! | `error`, `validate` | Errors, and limits on callers' input |
//! | `storage` | Events and versioned records in the store's log, and the index's key spaces |
//! | `records` | The stored types that several services share, and lookups of them on a snapshot |
//! | `access` | What a caller may do and see |
//! | `txn` | Read and write transactions: credentials, tenants, locks, caches and allowances |
//! | `pipeline` | One write from start to end: load, decide, then admit, hold or reject. Also withdrawals |
//! | `recheck` | Bringing facts up to date when a document's reading or a patient's identity changes |
//! | `services` | The public calls, one folder for each service |
//!
//! To follow a write, start at `services/writes/mod.rs`, then read `pipeline/submit.rs`.

#![deny(missing_docs)]

mod access;
mod error;
mod pipeline;
mod recheck;
mod records;
mod services;
mod storage;
mod txn;
mod validate;

use std::path::Path;

use chartgate_core::{Caller, Decision, Purpose, Write};
use chartgate_reader::Reader;
use chartgate_store::Store;

pub use chartgate_store::{Config, StoreError, Verification, needs_passphrase};
pub use error::{Entity, Error, Forbidden, Invalid, Result, Stale};
pub use pipeline::Rejected;
pub use recheck::{Difference, KeptApproval, OpenQuestion, RecheckOutcome};
pub use records::{HeldIdentity, HeldWrite, Item, ItemState, OpenedConflict, Priority, Proposer, Recall, Subject};
pub use services::agents::{
    ActionState, ActionsPage, Agents, Lineage, Note, NotesPage, Redeemed, Redemption, Reference, ReferenceSearch,
    RequestedAction, StaleInputs, WriteStatus,
};
pub use services::credentials::{
    CredentialInfo, Credentials, Grant, Issued, ProviderClaims, SESSION_LIFETIME, SIGN_IN_LIFETIME, TOKEN_PREFIX,
    random_secret,
};
pub use services::documents::{
    Checked, DocumentView, Documents, Filed, FilingOptions, Prepared, QuestionReply, RememberedReply, ReplyOutcome,
    RowDecision, RowOutcome, Settlement, SuppliedDate, Upload,
};
pub use services::ledger::{AuditEntry, FactHistory, Ledger, SupportDetails};
pub use services::outbox::{
    Delivery, LEASE, Outbox, OutboxBatch, OutboxPatient, OutboxResource, OutboxStatus, Parked, SentResource,
};
pub use services::patients::{
    IdentityChange, MergeOutcome, PatientOverview, PatientPage, PatientSummary, Patients, UnmovedFact,
};
pub use services::reads::{
    ABRIDGED_RESULTS, FINISHED_ORDERS_MAX, FactQuery, FactsPage, HELD_COMPARED_MAX, Point, Reads, Reminders,
    SUMMARY_RESULTS_MAX, Series, Summary, SummaryQuery, TestSummary, Trend, Withheld, by_panel,
};
pub use services::removals::{MovedDocument, RecallCounts, RecallEffect, RecallOutcome, RecalledFact, Removals};
pub use services::reviews::{
    Action, HOLDS_COUNTED_MAX, ItemView, QueuePage, Review, Reviews, SourceStatistics, WAITING_COUNTED_MAX,
};
pub use services::settings::Settings;
pub use services::store_admin::StoreAdmin;
pub use services::views;
pub use services::writes::{Envelope, Import, Imported, Skipped, Submission, Writes};
pub use storage::{AuditAction, AuditChoice, Event};

use crate::txn::Backend;

/// An open store. Share one between threads; other processes may use the same store at the same time.
///
/// Its work is divided among services, such as [`Self::reads`]. The commonest calls have shortcuts here.
pub struct Gateway {
    backend: Backend,
}

/// Opening.
impl Gateway {
    /// Opens a store, making it and its key if there is none. `reader` is where documents are parsed.
    pub fn open(config: &Config, reader: Reader) -> Result<Self> {
        let gateway = Self::new(Store::open(config)?, reader);
        gateway.store().finish_upgrade()?;
        Ok(gateway)
    }

    /// Opens a store, and fails if there is none.
    pub fn open_existing(config: &Config, reader: Reader) -> Result<Self> {
        let gateway = Self::new(Store::open_existing(config)?, reader);
        gateway.store().finish_upgrade()?;
        Ok(gateway)
    }

    /// Opens a store only to back it up or verify it, which works on a full disk and in a read-only folder too.
    pub fn open_to_read(config: &Config, reader: Reader) -> Result<Self> {
        Ok(Self::new(Store::open_to_read(config)?, reader))
    }

    /// Restores the backup at `path`, and opens it.
    ///
    /// Restoring over a store keeps that store's erasures, revocations and recalls. Any restore ends open permits.
    pub fn restore(config: &Config, path: &Path, passphrase: Option<&str>, reader: Reader) -> Result<Self> {
        let store = Store::restore(config, path, passphrase, |replaced, backup| {
            Self::new(backup, reader.clone()).store().repeat_removals(replaced)
        })?;
        Ok(Self::new(store, reader))
    }

    fn new(store: Store, reader: Reader) -> Self {
        Self { backend: Backend::new(store, reader) }
    }
}

/// The services. Each is only a reference to the gateway, so it costs nothing to make.
impl Gateway {
    /// Tokens, signing keys and browser sessions.
    pub fn credentials(&self) -> Credentials<'_> {
        Credentials { backend: &self.backend }
    }

    /// Submitting writes: singly, in batches, in signed envelopes or from files.
    pub fn writes(&self) -> Writes<'_> {
        Writes { backend: &self.backend }
    }

    /// Filing documents, checking claims against them, answering their questions and showing them.
    pub fn documents(&self) -> Documents<'_> {
        Documents { backend: &self.backend }
    }

    /// Reading a patient's facts, trends, summary and reminders.
    pub fn reads(&self) -> Reads<'_> {
        Reads { backend: &self.backend }
    }

    /// The record as versioned items, for a door with its own model of it, such as FHIR.
    pub fn views(&self) -> views::Views<'_> {
        views::Views { backend: &self.backend }
    }

    /// The review queue, and what a reviewer decides, enters and undoes.
    pub fn reviews(&self) -> Reviews<'_> {
        Reviews { backend: &self.backend }
    }

    /// Finding and registering patients, correcting their identity, and merging them.
    pub fn patients(&self) -> Patients<'_> {
        Patients { backend: &self.backend }
    }

    /// Agents' notes, reference texts, requested actions and permits.
    pub fn agents(&self) -> Agents<'_> {
        Agents { backend: &self.backend }
    }

    /// The policy, the drug table and the mappings of names.
    pub fn settings(&self) -> Settings<'_> {
        Settings { backend: &self.backend }
    }

    /// What is yet to be forwarded to the upstream FHIR server.
    pub fn outbox(&self) -> Outbox<'_> {
        Outbox { backend: &self.backend }
    }

    /// Recalling, erasing and moving what is already recorded.
    pub fn removals(&self) -> Removals<'_> {
        Removals { backend: &self.backend }
    }

    /// The audit trail, and the proofs that it has not been altered.
    pub fn ledger(&self) -> Ledger<'_> {
        Ledger { backend: &self.backend }
    }

    /// Health, backups, key rotation and moving to another database.
    pub fn store(&self) -> StoreAdmin<'_> {
        StoreAdmin { backend: &self.backend }
    }
}

/// Shortcuts.
impl Gateway {
    /// Issues a bearer token. See [`Credentials::issue`].
    pub fn issue(&self, caller: &Caller, grant: &Grant) -> Result<Issued> {
        self.credentials().issue(caller, grant)
    }

    /// Decides one write. See [`Writes::submit_one`].
    pub fn submit_one(&self, caller: &Caller, write: &Write) -> Result<Decision> {
        self.writes().submit_one(caller, write)
    }

    /// Reads a file, and stores nothing. See [`Documents::prepare`].
    pub fn prepare(&self, upload: Upload) -> Result<Prepared> {
        self.documents().prepare(upload)
    }

    /// Preserves a document and decides its rows. See [`Documents::file`].
    pub fn file(&self, caller: &Caller, patient: &str, prepared: &Prepared, options: FilingOptions) -> Result<Filed> {
        self.documents().file(caller, patient, prepared, options)
    }

    /// All of a patient's current facts that are admitted for `purpose`. See [`Reads::all_facts`].
    pub fn all_facts(&self, caller: &Caller, patient: &str, purpose: Purpose) -> Result<FactsPage> {
        self.reads().all_facts(caller, patient, purpose)
    }
}
