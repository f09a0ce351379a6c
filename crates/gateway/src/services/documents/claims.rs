//! Deciding claims about a filed document.

use chartgate_core::{Caller, Content, Decision, DocumentId, Extractor, Finding, Write};
use chartgate_evidence::claim::Submitted;
use chartgate_evidence::claim::codes::CLAIM_MALFORMED;

use super::Documents;
use crate::pipeline::submit_write;
use crate::{Entity, Error, Result};

/// What became of a list of claims.
#[derive(Debug)]
pub struct Checked {
    /// One for each claim, in order, with the claim's `id`. A malformed claim gets a finding, and no ledger entry.
    pub decisions: Vec<Result<Decision, Finding>>,
    /// The rows that no claim was about.
    pub omitted: Vec<Finding>,
}

impl Documents<'_> {
    /// Decides a model's claims about a filed document, in one transaction. A malformed one costs no other.
    pub fn decide_claims(
        &self,
        caller: &Caller,
        patient: &str,
        document: DocumentId,
        claims: &[Submitted],
        extractor: Option<&Extractor>,
    ) -> Result<Checked> {
        let unnamed = || Extractor { name: "unnamed".into(), ..Extractor::default() };
        let write_of = |one: &Submitted| {
            let claim = one.claim.clone()?;
            Ok(Write {
                document: Some(document.to_string()),
                extractor: Some(Box::new(extractor.cloned().unwrap_or_else(unnamed))),
                subject: one.subject.clone().map(Box::new),
                ignored: one.ignored.clone(),
                ..Write::new(patient, Content::Lab(claim))
            })
        };
        self.backend.write(caller, |txn| {
            let scope = txn.locate(caller, patient)?;
            let evidence = txn.evidence(scope, document)?.ok_or(Error::NotFound(Entity::Document))?;
            let decide = |one| match write_of(one).map(|write| submit_write(txn, caller, &write)) {
                Err(malformed) => Ok(Err(malformed)),
                Ok(Err(Error::Invalid(fault))) => Ok(Err(CLAIM_MALFORMED.says(fault.to_string()))),
                Ok(decision) => Ok(Ok(Decision { id: Some(one.id.clone()).filter(|id| !id.is_empty()), ..decision? })),
            };
            let decisions = claims.iter().map(decide).collect::<Result<_>>()?;
            let covered = claims.iter().filter_map(|one| evidence.checker().judge(one).recorded_row());
            Ok(Checked { decisions, omitted: evidence.checker().omitted(covered) })
        })
    }
}
