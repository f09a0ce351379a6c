//! Lets a reviewer name the test or specimen of a result when the page does not prove it.

use chartgate_terms::{Specimen, by_loinc};

use crate::{Candidate, Content, Evidence};

/// The specimen and code that a reviewer entered, which the page can neither confirm nor contradict.
pub(crate) struct ReviewerTest {
    specimen: Option<String>,
    loinc: Option<String>,
}

impl Candidate {
    /// Removes the reviewer's specimen and code from a result that is recorded as printed, so that only its other
    /// fields are compared with the row.
    pub(crate) fn take_reviewer_test(&mut self, evidence: &Evidence, own_row: Option<usize>) -> Option<ReviewerTest> {
        let Content::Lab(claim) = &mut self.support.write.content else { return None };
        let row = own_row.or_else(|| evidence.row_as_printed(claim)).filter(|row| evidence.is_as_printed(*row))?;
        let is_printed = evidence.claim(row)?.specimen.is_some();
        Some(ReviewerTest { specimen: claim.specimen.take_if(|_| !is_printed), loinc: claim.loinc.take() })
    }

    /// Puts the reviewer's specimen and code back. If the vocabulary knows either, the result is no longer "as
    /// printed".
    pub(crate) fn restore_reviewer_test(&mut self, named: Option<ReviewerTest>) {
        let (Some(named), Content::Lab(claim)) = (named, &mut self.support.write.content) else { return };
        let is_known = named.specimen.as_deref().and_then(Specimen::parse).is_some()
            || named.loinc.as_deref().and_then(by_loinc).is_some();
        (claim.specimen, claim.loinc) = (named.specimen.or(claim.specimen.take()), named.loinc);
        if let Some(row) = self.support.page.as_mut().and_then(|page| page.row.as_mut()) {
            row.as_printed &= !is_known;
        }
    }
}
