//! Results whose test or specimen the page does not prove, and how a reviewer says which they are.

use chartgate_terms::{Specimen, by_loinc};

use crate::{Candidate, Content, Evidence};

/// A name that nobody takes for the usual test: `Glucose (under "Drain output")`.
pub fn label_as_printed(name: &str, section: Option<&str>) -> String {
    section.map_or_else(|| format!("{name} (as printed)"), |section| format!("{name} (under \"{section}\")"))
}

/// What a reviewer stated that the page cannot bear out or deny.
pub(crate) struct TestNamed {
    specimen: Option<String>,
    loinc: Option<String>,
}

impl Candidate {
    /// Sets the specimen and code aside, so that the other values are compared with a row that is recorded as printed.
    pub(crate) fn take_test_named(&mut self, evidence: &Evidence, own_row: Option<usize>) -> Option<TestNamed> {
        let Content::Lab(claim) = &mut self.support.write.content else { return None };
        let row = own_row.or_else(|| evidence.row_as_printed(claim)).filter(|row| evidence.is_as_printed(*row))?;
        let is_printed = evidence.claim(row)?.specimen.is_some();
        Some(TestNamed { specimen: claim.specimen.take_if(|_| !is_printed), loinc: claim.loinc.take() })
    }

    /// Puts them back. A specimen or a code that the vocabulary knows makes it an ordinary result.
    pub(crate) fn name_test(&mut self, named: Option<TestNamed>) {
        let (Some(named), Content::Lab(claim)) = (named, &mut self.support.write.content) else { return };
        let is_known = named.specimen.as_deref().and_then(Specimen::parse).is_some()
            || named.loinc.as_deref().and_then(by_loinc).is_some();
        (claim.specimen, claim.loinc) = (named.specimen.or(claim.specimen.take()), named.loinc);
        if let Some(row) = self.support.page.as_mut().and_then(|page| page.row.as_mut()) {
            row.as_printed &= !is_known;
        }
    }
}
