//! What is left of a fact once a document that it rested on is erased.

use crate::{
    Allergy, Claim, Content, Diagnosis, DocumentId, Fact, Kind, Meaning, Medication, Revision, State, Support,
    Treatment, Write,
};

const ERASED: &str = "Erased";

impl Fact {
    pub fn cites(&self, document: DocumentId) -> bool {
        self.supports.iter().any(|support| support.document() == Some(document))
    }

    /// Without its supports on that document. With none left it is withdrawn and says nothing, but keeps its number,
    /// so that whoever was given the fact can be told to drop it.
    pub fn after_erasing(&self, document: DocumentId) -> Revision {
        let goes = |support: &Support| support.document() == Some(document);
        self.after_erasing_supports(goes, &self.write().patient, &format!("{document} was erased"))
    }

    /// The same for any of its supports. `patient` is the one whose record it is in.
    pub fn after_erasing_supports(&self, goes: impl Fn(&Support) -> bool, patient: &str, reason: &str) -> Revision {
        let mut next = self.clone();
        next.supports.retain(|support| !goes(support));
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
