//! Each tool's arguments. Models read the doc comments here: a type's describes its tool, and a field's its argument.
//!
//! An unknown argument is refused, since a filter that is ignored would mislead.

use std::collections::BTreeMap;

use chartgate_core::action::ActionRequest;
use chartgate_core::{DocumentId, Kind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

/// The patient's current facts, oldest first. A fact with `conflicts` is disputed. Read `complete` and `notice` before
/// concluding that something is missing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListFacts {
    pub kind: Option<Kind>,
    /// The `next` of the page before
    pub cursor: Option<String>,
}

/// The patient's documents, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListDocuments {
    /// How many to pass over
    pub skip: Option<usize>,
}

/// The visible text of one page of a document.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadDocument {
    /// Such as doc-17
    pub document: DocumentId,
    /// From 1; the default is 1
    pub page: Option<usize>,
}

/// Propose a fact. A lab result is admitted if it names a `document` that has a row agreeing with every field stated.
/// Anything else is held for a reviewer, who is helped by a `document` and an exact `quote`. `findings` and `remedies`
/// say what would fix a refusal. For a lab result, `proved` is the page's own row, `unproved` the fields that it does
/// not bear out, and `ignored` those that were not checked.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ProposeWrite(#[schemars(with = "OfferedFields")] pub Box<RawValue>);

// The fields of a write that are offered to models, as one flat object, which every host can pass on.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used; `Write` parses the arguments")]
struct OfferedFields {
    kind: Kind,
    /// The document that bears it out
    document: Option<String>,
    /// Its exact words, which must occur only once
    quote: Option<String>,
    /// Needed for a lab: the test
    analyte: Option<String>,
    /// Needed for a lab: as printed, such as 5.10 or <0.5
    value: Option<String>,
    unit: Option<String>,
    /// An ISO date; leave it out for a report's current result
    collected: Option<String>,
    page: Option<u32>,
    /// Needed for a medication
    drug: Option<String>,
    dose: Option<String>,
    route: Option<String>,
    frequency: Option<String>,
    /// Such as 7 days
    duration: Option<String>,
    /// An ISO date
    start: Option<String>,
    /// An ISO date
    end: Option<String>,
    /// Needed for a diagnosis
    condition: Option<String>,
    /// An ISO date
    onset: Option<String>,
    /// Needed for a treatment
    procedure: Option<String>,
    /// An ISO date
    performed: Option<String>,
    /// Needed for an allergy
    substance: Option<String>,
    reaction: Option<String>,
    /// Such as active, stopped or resolved
    status: Option<String>,
    /// A fact that this corrects
    replaces: Option<u64>,
    /// Facts that this was worked out from
    derived_from: Option<Vec<u64>>,
    /// Makes a retry safe
    id: Option<String>,
}

/// What has become of a write that you proposed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WriteStatus {
    /// From propose_write
    pub entry: u64,
}

/// Notes that agents have kept on this patient, newest first. They are unverified.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListNotes {
    /// The `next` of the page before
    pub cursor: Option<String>,
}

/// Keep a note on this patient for later. It never becomes a fact, and cannot be cited.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct KeepNote {
    pub text: String,
}

/// Drop a note of your own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ForgetNote {
    pub note: u64,
}

/// Search the general reference texts. They are about no patient, and are never evidence.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchReference {
    /// A few words
    pub query: String,
}

/// The actions that you may request, with their arguments and the facts that each must cite.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListActions {}

/// Ask for a permit to take an action. This does not take it: pass the permit to whatever does. The `state` is
/// permitted, waiting (for a reviewer) or denied.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RequestAction(#[schemars(with = "OfferedRequest")] pub ActionRequest);

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct OfferedRequest {
    /// A name from list_actions
    action: String,
    #[schemars(extend("additionalProperties" = {"type": ["string", "integer"]}))]
    arguments: Option<BTreeMap<String, String>>,
    /// The facts that it rests on
    cites: Vec<u64>,
}

/// The state of an action that you requested, with its permit while it has one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ActionStatus {
    /// From request_action
    pub entry: u64,
}
