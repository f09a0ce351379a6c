//! What can be asked of the FHIR server, and what it answers, apart from HTTP.

use chartgate_core::{DocumentId, FactId, Finding};
use chartgate_formats::fhir::{Object, Search, Served};
use chartgate_gateway::views::{Disclosure, PatientKey, Version};
use jiff::Timestamp;
use serde_json::Value;

#[derive(Debug)]
pub(crate) enum Interaction {
    Read { of: &'static Served, id: String, version: Option<usize> },
    History { of: &'static Served, id: String },
    Search(Search),
    Create { draft: Draft, unless: Option<Search> },
    Update { draft: Draft, id: String, if_version: Option<usize> },
}

/// A resource as it was sent.
#[derive(Debug)]
pub(crate) struct Draft {
    pub of: &'static Served,
    pub body: Object,
    /// The targets of its references.
    pub references: Vec<String>,
    /// What the other entries of its transaction call it.
    pub full_url: Option<String>,
}

#[derive(Debug)]
pub(crate) enum Answer {
    Read(Resource),
    /// Newest first.
    History(Vec<Resource>),
    Page(Page),
    Written(Written),
}

/// The resource that a create or an update led to.
#[derive(Debug)]
pub(crate) struct Written {
    pub resource: Resource,
    pub created: bool,
    pub findings: Vec<Finding>,
}

/// One version of a resource.
#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub kind: &'static str,
    pub id: String,
    pub version: usize,
    pub updated: Timestamp,
    /// `None` if the caller may not read it.
    pub body: Option<Object>,
    pub(super) patient: PatientKey,
    /// The ledger entry that it is named after.
    pub(super) number: u64,
    pub(super) facts: Vec<FactId>,
    /// The document behind each of its attachments.
    pub(super) files: Vec<Option<DocumentId>>,
}

#[derive(Debug, Default)]
pub(crate) struct Page {
    pub matches: Vec<Resource>,
    pub included: Vec<Resource>,
    /// On the first page, if all the matches were counted.
    pub total: Option<usize>,
    /// The cursor of the next page.
    pub next: Option<String>,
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
    /// What it shows of the record, for the audit trail.
    pub(super) fn disclosures(&self) -> Vec<Disclosure> {
        let resources = match self {
            Self::Read(resource) | Self::Written(Written { resource, .. }) => vec![resource],
            Self::History(versions) => versions.iter().collect(),
            Self::Page(page) => page.matches.iter().chain(&page.included).collect(),
        };
        let disclosure = |resource: &Resource| Disclosure {
            patient: resource.patient,
            document: (resource.kind == "DocumentReference").then_some(DocumentId(resource.number)),
            facts: resource.facts.clone(),
        };
        resources.into_iter().filter(|resource| resource.body.is_some()).map(disclosure).collect()
    }
}

impl Resource {
    /// `body` makes its body from the version's content, if the caller may see that.
    pub(super) fn new<T>(kind: &'static str, version: Version<T>, body: impl FnOnce(T) -> Object) -> Self {
        let Version { patient, id, number, at, content } = version;
        let (body, facts, files) = (content.map(body), Vec::new(), Vec::new());
        Self { kind, id: id.to_string(), version: number, updated: at, body, patient, number: id, facts, files }
    }

    pub(super) fn json(&self) -> Value {
        serde_json::to_value(&self.body).unwrap_or_default()
    }

    /// As in `Observation/7`.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.kind, self.id)
    }

    /// Writes its id, version and time into its body.
    pub(super) fn stamped(mut self) -> Self {
        self.body = self.body.map(|body| {
            let meta = body.get::<Object>("meta").unwrap_or_default();
            let meta = meta.with("versionId", self.version.to_string()).with("lastUpdated", self.updated);
            body.with("id", &self.id).with("meta", meta)
        });
        self
    }
}
