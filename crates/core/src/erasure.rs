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
        let mut next = self.clone();
        next.supports.retain(|support| support.document() != Some(document));
        if next.supports.is_empty() {
            let own = self.primary();
            let write = Write::new(&own.write.patient, blank(own.write.kind()));
            next.supports.push(Support {
                write,
                meaning: Meaning::default(),
                page: None,
                overridden: None,
                ..own.clone()
            });
            next.state = State::Withdrawn { reason: format!("{document} was erased"), by: None, unproved: false };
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
