//! The stored record of a merge of two patients.

use chartgate_core::Patient;
use chartgate_evidence::identity::same_name;
use chartgate_store::{EntryId, Scope, Tag, View};
use serde::{Deserialize, Serialize};

use super::patient::FromDocuments;
use crate::Result;
use crate::storage::{Index, Record, RecordKind, Space, Stored, Writable};

/// Kept in the scope of the patient who remains.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Merge {
    pub absorbed: Scope,
    /// Both patients as they were.
    pub absorbed_patient: Patient,
    pub keeper_patient: Patient,
    #[serde(default)]
    pub keeper_from_documents: FromDocuments,
    pub undone: bool,
}

impl Merge {
    /// Drops these names and birth dates from both patients as they were. True if it had any.
    pub fn forget(&mut self, words: &[String]) -> bool {
        let stays = |name: &String| !words.iter().any(|word| word == name || same_name(word, name));
        let count = |patient: &Patient| patient.names.len() + patient.born.len();
        let mut had = self.keeper_from_documents.retain_names(stays);
        for patient in [&mut self.absorbed_patient, &mut self.keeper_patient] {
            let before = count(patient);
            patient.names.retain(stays);
            patient.born.retain(|day| !words.contains(&day.to_string()));
            had |= count(patient) < before;
        }
        had
    }

    pub fn has_absorbed(&self, identifier: &str) -> bool {
        self.absorbed_patient.identifiers.iter().any(|theirs| theirs == identifier)
    }
}

impl Record for Merge {
    const KIND: RecordKind = RecordKind::Merge;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let standing = (!self.undone).then(|| Space::Merges.tag(index.scope, 0, self.absorbed.0));
        Ok(standing.into_iter().chain([Space::Merges.tag(Scope::SYSTEM, 0, 0)]).collect())
    }
}

impl Writable for Merge {}

/// Changes with each merge, and each undoing of one.
pub(crate) fn merge_versions(view: &mut View) -> Result<Vec<EntryId>> {
    Space::Merges.all(Scope::SYSTEM).entries(view)
}

pub(crate) fn every_merge(view: &mut View) -> Result<Vec<Stored<Merge>>> {
    Merge::within(view, Space::Merges.all(Scope::SYSTEM))
}

pub(crate) fn active_merges(view: &mut View) -> Result<Vec<Stored<Merge>>> {
    Ok(every_merge(view)?.into_iter().filter(|merge| !merge.record.undone).collect())
}

/// The patients who were merged into this one.
pub(crate) fn absorbed_by(view: &mut View, keeper: Scope) -> Result<Vec<Scope>> {
    Ok(Space::Merges.all(keeper).items(view)?.into_iter().map(Scope).collect())
}
