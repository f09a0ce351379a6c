//! A merge or its undoing moves only what is current. This finds whose the history that stays behind is.

use chartgate_core::{Caller, DocumentId, Fact, Patient};
use chartgate_evidence::identity::same_name;
use chartgate_store::{Scope, View};

use super::{Merge, every_merge};
use crate::Result;
use crate::access::{sees, sees_everyone};
use crate::documents::Filing;
use crate::patients::{profile, scope_of};
use crate::storage::{Record, Stored, event_of};
use crate::work::Work;

/// Whether something was written only for people who have since been parted from this record, and whom the caller does
/// not reach.
pub(crate) fn is_of_parted(view: &mut View, caller: &Caller, scope: Scope, written_for: &[&str]) -> Result<bool> {
    if sees_everyone(caller) || written_for.is_empty() {
        return Ok(false);
    }
    let own = profile(view, scope)?.record.patient.identifiers;
    if own.iter().any(|identifier| written_for.contains(&identifier.as_str())) {
        return Ok(false);
    }
    let mut parted = every_merge(view)?;
    parted.retain(|it| it.scope == scope && it.record.undone && !sees(caller, &it.record.absorbed_patient));
    Ok(written_for.iter().all(|identifier| parted.iter().any(|merge| merge.record.has_absorbed(identifier))))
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
}

impl Work<'_> {
    /// The record that has a fact's patient now, and its document's number there.
    pub fn home_of(&mut self, scope: Scope, fact: &Fact) -> Result<(Scope, Option<DocumentId>)> {
        if let Some(document) = fact.primary().document() {
            let latest = match Filing::get(self.txn, document.0)? {
                Some(filing) if filing.record.moved_to.is_some() => {
                    let number = Filing::number(self.txn, document)?;
                    Filing::get(self.txn, number)?
                }
                unmoved => unmoved,
            };
            return Ok(latest.map_or((scope, Some(document)), |it| (it.scope, Some(DocumentId(it.id)))));
        }
        let patient = &fact.write().patient;
        let has_left = !self.profile(scope)?.record.patient.identifiers.contains(patient)
            && every_merge(self.txn)?.iter().any(|merge| merge.record.has_absorbed(patient));
        Ok((if has_left { scope_of(self.txn, patient)?.unwrap_or(scope) } else { scope }, None))
    }

    /// The facts that this one was carried from.
    pub fn originals_of(&mut self, fact: &Fact) -> Result<Vec<Stored<Fact>>> {
        let mut originals = Vec::new();
        for support in fact.supports() {
            let event = self.txn.entry(support.entry)?.as_ref().map(event_of).transpose()?.flatten();
            if let Some(id) = event.filter(|event| event.action == "carry").and_then(|event| event.about) {
                originals.extend(Fact::get(self.txn, id)?);
            }
        }
        Ok(originals)
    }
}
