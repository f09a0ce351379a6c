//! What is left of a fact once a document that it rested on is erased.

use crate::{
    Allergy, Claim, Content, Diagnosis, DocumentId, Fact, Kind, Meaning, Medication, Revision, State, Support,
    Treatment, Write,
};

const ERASED: &str = "Erased";

impl Fact {
    /// Whether any of its supports comes from `document`.
    pub fn cites(&self, document: DocumentId) -> bool {
        self.supports.iter().any(|support| support.document() == Some(document))
    }

    /// Removes the supports that cite `document`. If none is left, the fact is withdrawn and blanked. It keeps its id,
    /// so that systems which received it can be told to drop it.
    pub fn after_erasing(&self, document: DocumentId) -> Revision {
        let is_erased = |support: &Support| support.document() == Some(document);
        self.after_erasing_supports(is_erased, &self.write().patient, &format!("{document} was erased"))
    }

    /// As [`Self::after_erasing`], for the supports that `is_erased` selects. `patient` is the fact's patient.
    pub fn after_erasing_supports(
        &self,
        is_erased: impl Fn(&Support) -> bool,
        patient: &str,
        reason: &str,
    ) -> Revision {
        let mut next = self.clone();
        next.supports.retain(|support| !is_erased(support));
        if next.supports.is_empty() {
            let own = self.primary();
            let write = Write::new(patient, blank(own.write.kind()));
            next.supports.push(Support {
                write,
                meaning: Meaning::default(),
                page: None,
                overridden: None,
                ..own.clone()
            });
            next.state = State::withdrawn(reason.to_owned(), None);
        }
        Revision(next)
    }
}

fn blank(kind: Kind) -> Content {
    let name = ERASED.to_owned();
    match kind {
        Kind::Lab => Content::Lab(Claim { analyte: name, value: ERASED.to_lowercase(), ..Claim::default() }),
        Kind::Medication => Content::Medication(Medication { drug: name, ..Medication::default() }),
        Kind::Diagnosis => Content::Diagnosis(Diagnosis { condition: name, ..Diagnosis::default() }),
        Kind::Treatment => Content::Treatment(Treatment { procedure: name, ..Treatment::default() }),
        Kind::Allergy => Content::Allergy(Allergy { substance: name, ..Allergy::default() }),
    }
}
