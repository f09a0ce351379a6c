//! Deciding claims about a filed document.

use chartgate_core::{Caller, Content, DocumentId, Extractor, Write};
use chartgate_evidence::claim::Submitted;

use super::Documents;
use super::filing::Checked;
use crate::error::per_item;
use crate::pipeline::submit_write;
use crate::{Entity, Error, Invalid, Result};

impl Documents<'_> {
    /// Decides a model's claims about a filed document, in one transaction. A malformed one gets its own error.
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
            let claim = one.claim.clone().map_err(|finding| Invalid::Malformed(finding.message))?;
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
            let decide = |one| per_item(write_of(one).and_then(|write| submit_write(txn, caller, &write)));
            let decisions = claims.iter().map(decide).collect::<Result<_>>()?;
            let covered = claims.iter().filter_map(|one| evidence.checker().judge(one).recorded_row());
            Ok(Checked { decisions, omitted: evidence.checker().omitted(covered) })
        })
    }
}
