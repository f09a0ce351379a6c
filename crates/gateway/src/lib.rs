//! The one path into a patient's record: load, decide, commit.
//!
//! Every door (the command line, HTTP, FHIR, MCP, the pages) calls a [`Gateway`] with the `Caller` that its credential
//! gave. Each call checks that credential again inside its own transaction. All of them block until the disk has synced.

mod access;
mod agents;
mod allowance;
mod audit;
mod browsing;
mod cache;
mod chart;
mod claims;
mod clock;
mod commit;
mod credentials;
mod custody;
mod documents;
mod envelopes;
mod erase;
mod error;
mod hiding;
mod identity;
mod importing;
mod joining;
mod merging;
mod outbox;
mod patients;
mod prefetch;
mod proofs;
mod providers;
mod reads;
mod recall;
mod rejected;
mod reminders;
mod resources;
mod restoring;
mod review;
mod sessions;
mod settings;
mod steps;
mod storage;
mod tenant;
mod upgrade;
mod work;
mod writes;

use std::sync::{Arc, Mutex, RwLock};

use chartgate_core::Caller;
use chartgate_reader::Reader;
use chartgate_store::Store;
use foldhash::HashMap;

pub use agents::{
    ActionState, ActionsPage, Lineage, Note, NotesPage, Redeemed, Redemption, Reference, ReferenceSearch,
    RequestedAction, Undermined, WriteStatus,
};
pub use audit::{Logged, Reason, Why};
pub use browsing::{Glance, Roster, WAITING_COUNTED_MAX};
pub use chartgate_store::{Config, StoreError, Verification, needs_passphrase};
pub use credentials::{CredentialInfo, Grant, Issued, TOKEN_PREFIX, random_secret};
pub use documents::{
    Checked, Difference, DocumentView, Filed, FilingOptions, KeptApproval, MovedDocument, OpenQuestion, Prepared,
    QuestionReply, RememberedReply, Replied, Revisited, RowDecision, Settlement, SuppliedDate, Upload,
};
pub use envelopes::Envelope;
pub use error::{Error, Result};
pub use identity::IdentityChange;
pub use importing::{Import, Imported, Skipped};
pub use merging::{Moved, Stayed};
pub use outbox::{Consignment, Delivery, LEASE, OutboxStatus, Parcel, Parked, SentResource, Waiting};
pub use patients::PatientSummary;
pub use providers::Vouched;
pub use reads::{ABRIDGED_RESULTS, SUMMARY_RESULTS_MAX, Summary, SummaryQuery, TestSummary};
pub use reads::{FINISHED_ORDERS_MAX, FactQuery, FactsPage, Point, Series, Trend, Withheld, by_panel};
pub use recall::{Recall, RecallCounts, RecallEffect, Recalled, RecalledFact};
pub use rejected::Rejected;
pub use reminders::{HELD_COMPARED_MAX, Reminders};
pub use resources::{Access, Answer, Cause, Draft, Interaction, Page, Refusal, Resource, Scopes, Unadmitted};
pub use review::{
    Action, HeldIdentity, HeldWrite, Item, ItemState, ItemView, OpenedConflict, Priority, Proposer, QueuePage, Review,
    Subject,
};
pub use review::{HOLDS_COUNTED_MAX, SourceStatistics};
pub use sessions::{SESSION_LIFETIME, SIGN_IN_LIFETIME};
pub use storage::Event;
pub use writes::Submission;

/// Share one between threads. Other processes may use the same store at the same time.
pub struct Gateway {
    store: Store,
    reader: Reader,
    cache: Mutex<Arc<cache::Cache>>,
    settings: Mutex<Option<Arc<settings::Settings>>>,
    tokens: RwLock<HashMap<[u8; 32], Arc<Caller>>>,
    usage: allowance::Usage,
}

impl Gateway {
    /// Opens a store, making it and its key if there is none. `reader` is where documents are parsed.
    pub fn open(config: &Config, reader: Reader) -> Result<Self> {
        Self::over(Store::open(config)?, reader).upgraded()
    }

    /// Opens a store that is there already, and makes none.
    pub fn open_existing(config: &Config, reader: Reader) -> Result<Self> {
        Self::over(Store::open_existing(config)?, reader).upgraded()
    }

    /// Whether the database takes one writer at a time, whichever patients they write to.
    pub fn is_serial(&self) -> bool {
        self.store.is_serial()
    }

    /// Whether opening it made the store.
    pub fn created(&self) -> bool {
        self.store.created()
    }

    pub fn key_path(&self) -> &std::path::Path {
        self.store.key_path()
    }

    /// The audience of its envelopes, and the mark on its exports.
    pub fn id(&self) -> String {
        self.store.id()
    }

    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Fails while the database is away, its disk is full, or writes fail or are stuck.
    pub fn ready(&self) -> Result<()> {
        Ok(self.store.check_health()?)
    }

    fn over(store: Store, reader: Reader) -> Self {
        let (cache, settings, tokens, usage) = Default::default();
        Self { store, reader, cache, settings, tokens, usage }
    }
}
