//! The model that the operator named, as uploads see it. A request can ask for it, and can never name another.

use std::sync::Arc;

use chartgate_core::{Caller, Content, Decision, DocumentId, Finding};
use chartgate_evidence::Report;
use chartgate_gateway::Gateway;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Result;

pub trait Extract: Send + Sync {
    /// It blocks for as long as the model takes.
    fn extract(&self, gateway: &Gateway, job: &ExtractionJob) -> Result<Extracted>;
}

/// A document that has just been filed.
pub struct ExtractionJob {
    pub caller: Arc<Caller>,
    pub patient: String,
    pub document: DocumentId,
    pub report: Report,
    pub kind: ExtractionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtractionKind {
    /// Laboratory results.
    Results,
    /// Medications, allergies and diagnoses in prose.
    Statements,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Extraction")]
pub struct Extracted {
    pub proposals: Vec<Proposal>,
    /// The rows that no claim was about.
    pub omitted: Vec<Finding>,
    /// Sending the file again asks only for these.
    pub unfinished: Vec<Unfinished>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(extend("required" = ["verdict", "findings"]))]
pub struct Proposal {
    #[serde(flatten)]
    pub content: Option<Content>,
    #[serde(flatten, serialize_with = "decision_or_hold")]
    #[schemars(with = "Decision")]
    pub decision: Result<Decision, Finding>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Unfinished {
    pub packet: String,
    pub reason: String,
}

/// A malformed item never reached the gate, so it has no entry.
fn decision_or_hold<S: serde::Serializer>(outcome: &Result<Decision, Finding>, out: S) -> Result<S::Ok, S::Error> {
    match outcome {
        Ok(decision) => decision.serialize(out),
        Err(finding) => serde_json::json!({ "verdict": "hold", "findings": [finding] }).serialize(out),
    }
}
