//! The record as FHIR resources.
//!
//! A clinical resource is a view of facts, whichever door they came through, and is never stored a second time. What
//! gives no fact (a patient's details, a report's header, a panel) is kept beside them as its source sent it.

mod clinical;
mod keeping;
mod kept;
mod leads;
mod lines;
mod removal;
mod scopes;
mod search;
mod shelf;
mod transaction;

use std::sync::Arc;

use chartgate_core::{Caller, Decision, FactId, Finding};
use chartgate_formats::fhir::{Object, Search, Served};
use chartgate_store::{Scope, StoreError};
use jiff::Timestamp;

pub(crate) use lines::{Line, Shown};
pub use scopes::Scopes;
pub(crate) use shelf::patient_named;

use self::shelf::Shelf;
use crate::{Error, Gateway};

/// A caller, and what its token's SMART scopes leave of its role.
#[derive(Clone, Debug)]
pub struct Access {
    pub caller: Arc<Caller>,
    pub scopes: Scopes,
}

#[derive(Debug)]
pub enum Interaction {
    Read { of: &'static Served, id: String, version: Option<usize> },
    History { of: &'static Served, id: String },
    Search(Search),
    Create { draft: Draft, unless: Option<Search> },
    Update { draft: Draft, id: String, if_version: Option<usize> },
}

/// A resource as it was sent.
#[derive(Debug)]
pub struct Draft {
    pub of: &'static Served,
    pub body: Object,
    /// The targets of its references.
    pub references: Vec<String>,
    /// What the other entries of its transaction call it.
    pub full_url: Option<String>,
}

#[derive(Debug)]
pub enum Answer {
    Read(Resource),
    /// Newest first.
    History(Vec<Resource>),
    Page(Page),
    Stored {
        resource: Resource,
        created: bool,
        findings: Vec<Finding>,
    },
}

/// One version of a resource.
#[derive(Clone, Debug)]
pub struct Resource {
    pub kind: &'static str,
    pub id: String,
    pub version: usize,
    pub updated: Timestamp,
    /// Nothing, in the answer to a write, for a caller who may not read it.
    pub body: Option<Object>,
    scope: Scope,
    /// The ledger entry that it is named after.
    number: u64,
    facts: Vec<FactId>,
}

#[derive(Debug, Default)]
pub struct Page {
    pub matches: Vec<Resource>,
    pub included: Vec<Resource>,
    /// On the first page, if all the matches were counted.
    pub total: Option<usize>,
    /// The cursor of the next page.
    pub next: Option<String>,
}

/// Why nothing was done.
#[derive(Debug)]
pub struct Refusal {
    /// The interaction that it is about, where one is to blame.
    pub at: Option<usize>,
    pub cause: Cause,
}

#[derive(Debug)]
pub enum Cause {
    Failed(Error),
    Malformed(String),
    /// An `If-Match`, a conditional create or a conditional reference.
    Precondition(String),
    NotAllowed(String),
    Unadmitted(Vec<Unadmitted>),
}

/// A write that the gate held or rejected.
#[derive(Debug)]
pub struct Unadmitted {
    pub at: usize,
    pub decision: Decision,
    /// False where it fails only beside the rest of its transaction, so that the decision's entry does not exist.
    pub is_recorded: bool,
    sent: Sent,
}

#[derive(Debug)]
enum Sent {
    Write(Box<chartgate_core::Write>),
    Patient(chartgate_formats::Patient),
}

type Outcome<T> = Result<T, Cause>;

impl Gateway {
    /// Carries out all of the interactions or none, and answers them in order.
    pub fn interact(&self, access: &Access, interactions: &[Interaction]) -> Result<Vec<Answer>, Refusal> {
        for (at, interaction) in interactions.iter().enumerate() {
            access.scopes.require_for(interaction).map_err(|error| Cause::from(error).at(at))?;
        }
        match interactions {
            [only] if only.draft().is_none() => Ok(vec![self.look_up(access, only).map_err(|cause| cause.at(0))?]),
            _ => self.transact_resources(access, interactions),
        }
    }

    /// Reads on a snapshot, so that a long search keeps no writer waiting.
    fn look_up(&self, access: &Access, interaction: &Interaction) -> Outcome<Answer> {
        let store = self.backend.store.id();
        let answer = self.backend.read(&access.caller, |view, policy| {
            Ok(Shelf { view, access, policy, store: &store }.answer(interaction))
        })??;
        self.backend.write(&access.caller, |work| work.log_shown(&access.caller, answer.resources()))?;
        Ok(answer)
    }
}

impl Interaction {
    pub fn draft(&self) -> Option<&Draft> {
        match self {
            Self::Create { draft, .. } | Self::Update { draft, .. } => Some(draft),
            Self::Read { .. } | Self::History { .. } | Self::Search(_) => None,
        }
    }
}

impl Answer {
    fn resources(&self) -> Vec<&Resource> {
        match self {
            Self::Read(resource) | Self::Stored { resource, .. } => vec![resource],
            Self::History(versions) => versions.iter().collect(),
            Self::Page(page) => page.matches.iter().chain(&page.included).collect(),
        }
    }
}

impl Resource {
    /// As in `Observation/7`.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.kind, self.id)
    }

    /// Writes its id, version and time into its body.
    fn stamped(mut self) -> Self {
        self.body = self.body.map(|body| {
            let meta = body.get::<Object>("meta").unwrap_or_default();
            let meta = meta.with("versionId", self.version.to_string()).with("lastUpdated", self.updated);
            body.with("id", &self.id).with("meta", meta)
        });
        self
    }
}

impl Cause {
    fn at(self, at: usize) -> Refusal {
        Refusal { at: Some(at), cause: self }
    }
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<StoreError> for Cause {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { at: None, cause: error.into() }
    }
}
