//! Two records of one person made one, and parted again.
//!
//! Each patient has their own key, so nothing can simply change owner. It is stored again in the other record, under a
//! new number, and is then withdrawn from the first.

mod documents;
mod erasing;
mod facts;
mod history;

use chartgate_core::{Caller, DocumentId, FactId, Finding, Patient, Permission};
use chartgate_store::{EntryId, Scope, Tag, View};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::history::is_of_parted;
use crate::access::require;
use crate::identity::FromDocuments;
use crate::patients::check_label;
use crate::review::{Item, Subject};
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Moved {
    pub from: String,
    pub to: String,
    /// How many facts changed record. Each has a new number there.
    pub facts: usize,
    pub documents: usize,
    pub stayed: Vec<Stayed>,
}

/// A fact that the other record refused. It stays where it was.
#[derive(Clone, Debug, Serialize)]
pub struct Stayed {
    pub fact: FactId,
    pub findings: Vec<Finding>,
}

/// One person's part of a record on its way to another, with the numbers that it has been given there so far.
pub(crate) struct Removal<'a> {
    pub from: Scope,
    pub to: Scope,
    /// What was written under their identifiers goes.
    person: &'a Patient,
    caller: &'a Caller,
    pub cause: &'a Event,
    pub documents: HashMap<DocumentId, DocumentId>,
    pub facts: HashMap<FactId, FactId>,
}

impl Removal<'_> {
    pub fn is_theirs(&self, identifier: &str) -> bool {
        self.person.identifiers.iter().any(|theirs| theirs == identifier)
    }
}

/// What a removal does if the person has held writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    Refuse,
    Leave,
}

/// Kept in the scope of the patient who remains.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Merge {
    pub absorbed: Scope,
    /// Both patients as they were.
    absorbed_patient: Patient,
    keeper_patient: Patient,
    #[serde(default)]
    keeper_from_documents: FromDocuments,
    undone: bool,
}

impl Record for Merge {
    const KIND: RecordKind = RecordKind::Merge;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let standing = (!self.undone).then(|| Space::Merges.tag(index.scope, 0, self.absorbed.0));
        Ok(standing.into_iter().chain([Space::Merges.tag(Scope::SYSTEM, 0, 0)]).collect())
    }
}

impl Open for Merge {}

impl Merge {
    pub fn has_absorbed(&self, identifier: &str) -> bool {
        self.absorbed_patient.identifiers.iter().any(|theirs| theirs == identifier)
    }
}

impl Gateway {
    /// Gives the facts, documents, reports, notes, identifiers and names of `duplicate` to `keeper`.
    pub fn merge(&self, caller: &Caller, duplicate: &str, keeper: &str, reason: &str) -> Result<Moved> {
        require(caller, Permission::Review)?;
        check_label("a reason", reason)?;
        self.write(caller, |work| {
            let (from, to) = (work.locate(caller, duplicate)?, work.locate(caller, keeper)?);
            work.txn.lock(&[Scope::SYSTEM])?;
            let (absorbed, kept) =
                (work.profile(from)?.record.patient.clone(), work.profile(to)?.record.patient.clone());
            if from == to {
                return Err(Error::Stale("they are one patient already".into()));
            } else if !absorbed_by(work.txn, from)?.is_empty() {
                return Err(Error::invalid(
                    "the duplicate has absorbed another patient; merge the other way, or undo that first",
                ));
            } else if !kept.born.is_empty()
                && !absorbed.born.is_empty()
                && !absorbed.born.iter().any(|day| kept.born.contains(day))
            {
                return Err(Error::invalid(
                    "their birth dates differ; if they are one person, correct the wrong one first",
                ));
            }
            let event = Event { reason: Some(reason.to_owned()), ..work.event("merge", caller) }.regarding(format!(
                "{} into {}",
                absorbed.id(),
                kept.id()
            ));
            let theirs = work.profile(from)?.record.clone().upgraded().from_documents;
            let merge = Merge {
                absorbed: from,
                absorbed_patient: absorbed.clone(),
                keeper_patient: kept.clone(),
                keeper_from_documents: work.profile(to)?.record.clone().upgraded().from_documents,
                undone: false,
            };
            work.insert(to, &event, &merge, &[])?;
            work.change_profile(from, &event.then("patient"), |profile| profile.patient = Patient::default())?;
            work.change_profile(to, &event.then("patient"), |profile| {
                profile.from_documents.absorb(&theirs, &kept, &absorbed);
                let patient = &mut profile.patient;
                patient.identifiers.extend_from_slice(&absorbed.identifiers);
                absorbed.names.iter().for_each(|name| patient.confirm_name(name));
                patient.born = if kept.born.is_empty() { absorbed.born.clone() } else { kept.born.clone() };
                (patient.sex, patient.established) =
                    (kept.sex.or(absorbed.sex), kept.established || absorbed.established);
            })?;
            let moved = work.remove((from, to), &absorbed, caller, &event, Held::Refuse)?;
            work.revisit_known_identity(to, caller)?;
            Ok(Moved { from: absorbed.id().to_owned(), to: kept.id().to_owned(), ..moved })
        })
    }

    /// Undoes the merge that absorbed `duplicate`. What was written under their identifiers since goes with them.
    pub fn unmerge(&self, caller: &Caller, duplicate: &str, reason: &str) -> Result<Moved> {
        require(caller, Permission::Review)?;
        check_label("a reason", reason)?;
        self.write(caller, |work| {
            let from = work.locate(caller, duplicate)?;
            let named = caller.qualify(duplicate);
            let is_named = |identifier: &String| *identifier == named || identifier.rsplit('|').next() == Some(&named);
            let merges = Merge::within(work.txn, Space::Merges.all(from))?;
            let merge = merges.into_iter().find(|merge| merge.record.absorbed_patient.identifiers.iter().any(is_named));
            work.undo_merge(&merge.ok_or(Error::NotFound("merge of that patient"))?, caller, reason)
        })
    }
}

/// Changes with each merge, and each undoing of one.
pub(crate) fn all_merges(view: &mut View) -> Result<Vec<EntryId>> {
    Space::Merges.all(Scope::SYSTEM).entries(view)
}

fn every_merge(view: &mut View) -> Result<Vec<Stored<Merge>>> {
    Merge::within(view, Space::Merges.all(Scope::SYSTEM))
}

pub(crate) fn standing_merges(view: &mut View) -> Result<Vec<Stored<Merge>>> {
    Ok(every_merge(view)?.into_iter().filter(|merge| !merge.record.undone).collect())
}

/// The patients who were merged into this one.
pub(crate) fn absorbed_by(view: &mut View, keeper: Scope) -> Result<Vec<Scope>> {
    Ok(Space::Merges.all(keeper).first(view, usize::MAX)?.into_iter().map(|(tag, _)| Scope(tag.item)).collect())
}

impl Work<'_> {
    pub fn undo_merge(&mut self, merge: &Stored<Merge>, caller: &Caller, reason: &str) -> Result<Moved> {
        self.part(merge, caller, reason, Held::Refuse)
    }

    /// One of the two is erased next, so no held write can end up in the wrong record.
    pub fn undo_merge_for_erasure(&mut self, merge: &Stored<Merge>, caller: &Caller) -> Result<()> {
        self.part(merge, caller, "a restore", Held::Leave).map(drop)
    }

    fn part(&mut self, merge: &Stored<Merge>, caller: &Caller, reason: &str, held: Held) -> Result<Moved> {
        let (from, Merge { absorbed: to, absorbed_patient: absorbed, keeper_patient: kept, .. }) =
            (merge.scope, &merge.record);
        self.txn.lock(&[Scope::SYSTEM, *to])?;
        let event = Event { reason: Some(reason.to_owned()), ..self.event("unmerge", caller) }.regarding(format!(
            "{} from {}",
            absorbed.id(),
            kept.id()
        ));
        self.update(merge, &event, &Merge { undone: true, ..merge.record.clone() })?;
        self.change_profile(from, &event.then("patient"), |profile| {
            let patient = &mut profile.patient;
            patient.identifiers.retain(|identifier| !merge.record.has_absorbed(identifier));
            patient.identifier_types.retain(|identifier, _| !merge.record.has_absorbed(identifier));
            patient.names.retain(|name| kept.names.contains(name) || !absorbed.names.contains(name));
            let (own, before) = (&mut profile.from_documents, &merge.record.keeper_from_documents);
            own.names.extend(before.names.iter().cloned());
            if patient.born == absorbed.born {
                (patient.born, own.born) = (kept.born.clone(), before.born);
            }
            if patient.sex == absorbed.sex {
                (patient.sex, own.sex) = (kept.sex, before.sex);
            }
        })?;
        self.change_profile(*to, &event.then("patient"), |profile| profile.patient = absorbed.clone())?;
        let moved = self.remove((from, *to), absorbed, caller, &event, held)?;
        // Documents have come and gone since the merge.
        for scope in [from, *to] {
            self.rebuild_identity(scope, caller, &event)?;
        }
        Ok(Moved { from: kept.id().to_owned(), to: absorbed.id().to_owned(), ..moved })
    }

    /// Moves everything of one person's from a record to another.
    fn remove(
        &mut self,
        (from, to): (Scope, Scope),
        person: &Patient,
        caller: &Caller,
        cause: &Event,
        held: Held,
    ) -> Result<Moved> {
        let (documents, facts) = Default::default();
        let mut removal = Removal { from, to, person, caller, cause, documents, facts };
        let notes = self.pack_notes(&removal)?;
        self.carry_documents(&mut removal)?;
        if held == Held::Refuse {
            self.require_nothing_held(&removal)?;
        }
        let stayed = self.carry_facts(&mut removal)?;
        self.carry_retired_rows(&removal)?;
        self.carry_kept(&removal)?;
        self.unpack_notes(&removal, notes)?;
        Ok(Moved { facts: removal.facts.len(), documents: removal.documents.len(), stayed, ..Moved::default() })
    }

    /// Approving one later would change the record that its patient has left.
    fn require_nothing_held(&mut self, removal: &Removal<'_>) -> Result<()> {
        let is_in_the_way = |item: &Item| {
            let cites_theirs =
                item.held().and_then(|held| held.document).is_some_and(|id| removal.documents.contains_key(&id));
            !matches!(item.subject, Subject::Conflict(_)) && (cites_theirs || removal.is_theirs(&item.patient))
        };
        match Item::within(self.txn, Space::Queue.all(removal.from))?.iter().find(|item| is_in_the_way(&item.record)) {
            Some(item) => {
                Err(Error::Stale(format!("the patient has held writes, such as entry {}; decide those first", item.id)))
            }
            None => Ok(()),
        }
    }
}
