//! The model that the operator named, as uploads see it. A request can ask for it, and can never name another.

use std::sync::Arc;

use chartgate_core::{Caller, DocumentId};
use chartgate_evidence::Report;
use chartgate_gateway::Gateway;
use serde_json::Value;

use crate::Result;

pub trait Extract: Send + Sync {
    /// It blocks for as long as the model takes, and gives an `Extraction` of the API's description.
    fn extract(&self, gateway: &Gateway, job: &ExtractionJob) -> Result<Value>;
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
