//! Two records of one person made one, and parted again.
//!
//! Each patient has their own key, so facts cannot simply change owner. Each is decided again in the other record,
//! which also finds the duplicates and conflicts between the two, and is then withdrawn from the first.

use chartgate_core::{Caller, Candidate, Fact, FactId, Finding, Outcome, Patient, Permission, State, Support};
use chartgate_store::{EntryId, Scope, Tag, View};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::access::require;
use crate::commit::Commit;
use crate::patients::check_label;
use crate::review::{Item, ItemState, Proposer, Subject};
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Moved {
    pub from: String,
    pub to: String,
    /// How many facts changed record. Each has a new number there.
    pub facts: usize,
    pub stayed: Vec<Stayed>,
}

/// A fact that the other record refused. It stays where it was.
#[derive(Clone, Debug, Serialize)]
pub struct Stayed {
    pub fact: FactId,
    pub findings: Vec<Finding>,
}

/// Kept in the scope of the patient who remains.
#[derive(Clone, Serialize, Deserialize)]
struct Merge {
    absorbed: Scope,
    /// Both patients as they were.
    absorbed_patient: Patient,
    keeper_patient: Patient,
    undone: bool,
}

impl Record for Merge {
    const KIND: RecordKind = RecordKind::Merge;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let tags =
            [Space::Merges.tag(index.scope, 0, self.absorbed.0), Space::Merges.tag(Scope::SYSTEM, self.absorbed.0, 0)];
        Ok(if self.undone { Vec::new() } else { tags.into() })
    }
}

impl Open for Merge {}

impl Gateway {
    /// Gives the facts, identifiers and names of `duplicate` to `keeper`.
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
            work.require_no_held_writes(from, &|_| true)?;
            let event = Event { reason: Some(reason.to_owned()), ..work.event("merge", caller) };
            let merge = Merge {
                absorbed: from,
                absorbed_patient: absorbed.clone(),
                keeper_patient: kept.clone(),
                undone: false,
            };
            work.insert(to, &event, &merge, &[])?;
            work.change_profile(from, &event.then("patient"), |profile| profile.patient = Patient::default())?;
            work.change_profile(to, &event.then("patient"), |profile| {
                let patient = &mut profile.patient;
                patient.identifiers.extend_from_slice(&absorbed.identifiers);
                absorbed.names.iter().for_each(|name| patient.confirm_name(name));
                patient.born = if kept.born.is_empty() { absorbed.born.clone() } else { kept.born.clone() };
                (patient.sex, patient.established) =
                    (kept.sex.or(absorbed.sex), kept.established || absorbed.established);
            })?;
            let moved = work.carry(from, to, &|_| true, caller, &event)?;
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
            let merge = merge.ok_or(Error::NotFound("merge of that patient"))?;
            let Merge { absorbed: to, absorbed_patient: absorbed, keeper_patient: kept, .. } = &merge.record;
            work.txn.lock(&[Scope::SYSTEM, *to])?;
            let is_theirs = |patient: &str| absorbed.identifiers.iter().any(|identifier| identifier == patient);
            work.require_no_held_writes(from, &is_theirs)?;
            let event = Event { reason: Some(reason.to_owned()), ..work.event("unmerge", caller) };
            work.update(&merge, &event, &Merge { undone: true, ..merge.record.clone() })?;
            work.change_profile(from, &event.then("patient"), |profile| {
                let patient = &mut profile.patient;
                patient.identifiers.retain(|identifier| !is_theirs(identifier));
                patient.names.retain(|name| kept.names.contains(name) || !absorbed.names.contains(name));
                if patient.born == absorbed.born {
                    patient.born.clone_from(&kept.born);
                }
                patient.sex = if patient.sex == absorbed.sex { kept.sex } else { patient.sex };
            })?;
            work.change_profile(*to, &event.then("patient"), |profile| profile.patient = absorbed.clone())?;
            let moved = work.carry(from, *to, &is_theirs, caller, &event)?;
            Ok(Moved { from: kept.id().to_owned(), to: absorbed.id().to_owned(), ..moved })
        })
    }
}

/// The patients who were merged into this one.
fn absorbed_by(view: &mut View, keeper: Scope) -> Result<Vec<Scope>> {
    Ok(Space::Merges.all(keeper).first(view, usize::MAX)?.into_iter().map(|(tag, _)| Scope(tag.item)).collect())
}

impl Work<'_> {
    /// Erases the patients who were merged into this one: their documents and history are still under their own keys.
    pub fn erase_absorbed(&mut self, keeper: Scope) -> Result<()> {
        for scope in absorbed_by(self.txn, keeper)? {
            self.txn.erase(scope, self.now.as_microsecond())?;
        }
        Ok(())
    }

    /// The locked scope of the patient whom this one was merged into.
    pub fn keeper_of(&mut self, absorbed: Scope) -> Result<Option<Scope>> {
        let keeper =
            Merge::within(self.txn, Space::Merges.group(Scope::SYSTEM, absorbed.0))?.pop().map(|merge| merge.scope);
        self.txn.lock(keeper.as_slice())?;
        Ok(keeper)
    }

    /// Approving one later would put its fact in the record that it has left.
    fn require_no_held_writes(&mut self, scope: Scope, is_theirs: &dyn Fn(&str) -> bool) -> Result<()> {
        let waiting = Item::within(self.txn, Space::Queue.all(scope))?;
        match waiting
            .iter()
            .find(|item| matches!(item.record.subject, Subject::Write(_)) && is_theirs(&item.record.patient))
        {
            Some(item) => {
                Err(Error::Stale(format!("the patient has held writes, such as entry {}; decide those first", item.id)))
            }
            None => Ok(()),
        }
    }

    /// Moves every support that was written under one of some identifiers, oldest first.
    fn carry(
        &mut self,
        from: Scope,
        to: Scope,
        is_theirs: &dyn Fn(&str) -> bool,
        caller: &Caller,
        cause: &Event,
    ) -> Result<Moved> {
        self.cache.scopes.clear();
        let goes = |support: &Support| is_theirs(&support.write.patient);
        let (mut moved, mut numbers) = (Moved::default(), HashMap::<FactId, FactId>::default());
        for id in Span::of(Space::Log.tag(from, 1, 0)).entries(self.txn)? {
            let Some(fact) = self.fact_in(from, id)?.filter(|fact| fact.supports().iter().any(goes)) else { continue };
            // One that the other person's result superseded is current again in its own record.
            let is_live = match fact.state() {
                State::Superseded { by } => {
                    self.fact_in(from, *by)?.is_some_and(|next| !next.supports().iter().any(goes))
                }
                state => *state == State::Current,
            };
            let mut refusals = Vec::new();
            for support in fact.supports().iter().filter(|support| is_live && goes(support)) {
                let mut support = support.clone();
                support.write.replaces = None;
                support.write.derived_from =
                    support.write.derived_from.iter().filter_map(|id| numbers.get(id).copied()).collect();
                match self.decide(to, Candidate::carried(support))? {
                    Outcome::Refuse(refused) => refusals.extend(refused.findings),
                    Outcome::Admit(admitted) => {
                        let event = Event { about: Some(id), ..cause.then("carry") };
                        let commit =
                            Commit { scope: to, event, marks: Vec::new(), sender: caller, proposer: Proposer::Record };
                        numbers.extend(self.admit(commit, admitted, None)?.fact.map(|number| (id, number)));
                    }
                }
            }
            if numbers.contains_key(&id) {
                moved.facts += 1;
                self.leave(from, &fact, &goes, cause)?;
            } else if is_live {
                moved.stayed.push(Stayed { fact: id, findings: refusals });
            }
        }
        for item in Item::within(self.txn, Space::Queue.all(from))? {
            if let Subject::Conflict(opened) = &item.record.subject
                && [Some(opened.fact), opened.conflict.against].iter().flatten().any(|id| numbers.contains_key(id))
            {
                self.update(&item, &cause.then("settle"), &Item { state: ItemState::Moot, ..item.record.clone() })?;
            }
        }
        Ok(moved)
    }

    /// Takes supports off a fact, and brings back the other person's fact that it had superseded.
    fn leave(&mut self, scope: Scope, fact: &Fact, goes: &dyn Fn(&Support) -> bool, cause: &Event) -> Result<()> {
        let Some(left) = fact.without(goes, "it was moved to another patient's record") else { return Ok(()) };
        self.revise(scope, &Event { about: Some(fact.id()), ..cause.then("withdraw") }, &left, &[])?;
        let earlier = fact.replaces().map(|id| self.fact_in(scope, id)).transpose()?.flatten();
        let earlier = earlier.filter(|earlier| !earlier.supports().iter().all(goes));
        if let Some(back) = earlier.and_then(|earlier| earlier.reinstated_after(left.fact())) {
            self.revise(scope, &Event { about: Some(back.fact().id()), ..cause.then("reinstate") }, &back, &[])?;
        }
        Ok(())
    }

    fn fact_in(&mut self, scope: Scope, id: FactId) -> Result<Option<Fact>> {
        Ok(Fact::get_in(self.txn, scope, id)?.map(|found| found.record))
    }
}
