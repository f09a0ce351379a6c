//! Claims about a filed document: deciding them, and telling their sender what the page bears out.

use chartgate_core::{Caller, Candidate, Content, DocumentId, Evidence, Extractor, Outcome, Write};
use chartgate_evidence::claim::{Answer, Submitted};

use crate::commit::Commit;
use crate::storage::Event;
use crate::work::Work;
use crate::writes::own_error;
use crate::{Checked, Error, Gateway, Result};

impl Gateway {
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
            let claim = one.claim.clone().map_err(|finding| Error::Invalid(finding.message))?;
            Ok(Write {
                document: Some(document.to_string()),
                extractor: Some(Box::new(extractor.cloned().unwrap_or_else(unnamed))),
                subject: one.subject.clone().map(Box::new),
                ignored: one.ignored.clone(),
                ..Write::new(patient, Content::Lab(claim))
            })
        };
        self.write(caller, |work| {
            let scope = work.locate(caller, patient)?;
            let evidence = work.evidence(scope, document)?.ok_or(Error::NotFound("document"))?;
            let decide = |one| own_error(write_of(one).and_then(|write| work.submit(caller, &write)));
            let decisions = claims.iter().map(decide).collect::<Result<_>>()?;
            let covered = claims.iter().filter_map(|one| evidence.checker().judge(one).recorded_row());
            Ok(Checked { decisions, omitted: evidence.checker().omitted(covered) })
        })
    }
}

impl Work<'_> {
    /// Records the row of a claim that will be held for its date alone. The claim then waits for no reviewer.
    pub fn record_row_of(&mut self, candidate: &mut Candidate, commit: &Commit<'_>, evidence: &Evidence) -> Result<()> {
        let Some(write) = candidate.without_date() else { return Ok(()) };
        let event = Event { write: Some(write.digest()), ..commit.event.clone() };
        let undated = Candidate::sent(write, commit.sender, Some(evidence), self.settings.context(self.now));
        if let Outcome::Admit(admitted) = self.decide(commit.scope, undated)? {
            let recorded = self.admit(Commit { event, marks: Vec::new(), ..*commit }, admitted, None)?;
            candidate.note_row(&recorded);
        }
        Ok(())
    }
}

/// Nothing for a write that is no result. A document that is not accepted as the patient's shows no row.
pub(crate) fn answer(write: &Write, evidence: &Evidence) -> Option<Box<Answer>> {
    let checker = evidence.checker();
    let mut outcome = checker.check_about(write.content.lab()?, write.subject.as_deref());
    outcome.proved.take_if(|_| !evidence.document().obstacles().is_empty());
    Some(Box::new(checker.answer(&outcome, &write.ignored)))
}
