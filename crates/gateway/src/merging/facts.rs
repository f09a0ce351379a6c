//! Moving facts. Each is decided again in the other record, which finds the duplicates and conflicts between the two.

use chartgate_core::{Candidate, Fact, FactId, Finding, Outcome, State, Support};
use chartgate_store::Scope;

use super::{Removal, Stayed};
use crate::Result;
use crate::commit::Commit;
use crate::review::Proposer;
use crate::storage::{Event, FETCHED_TOGETHER, Record, Space, Span, expect_records};
use crate::work::Work;

impl Removal<'_> {
    /// What stands on a page goes with its document.
    fn takes(&self, support: &Support) -> bool {
        support.document().map_or_else(|| self.is_theirs(&support.write.patient), |id| self.documents.contains_key(&id))
    }

    /// The support with the numbers and the name that it has in the other record.
    fn renumbered(&self, support: &Support) -> Support {
        let Support { write, page, .. } = support;
        let (mut write, mut page) = (write.clone(), page.clone());
        write.replaces = None;
        write.derived_from = write.derived_from.iter().filter_map(|id| self.facts.get(id).copied()).collect();
        if let Some(page) = &mut page {
            page.document = self.documents.get(&page.document).copied().unwrap_or(page.document);
            write.document = Some(page.document.to_string());
        }
        if !self.is_theirs(&write.patient) {
            self.person.id().clone_into(&mut write.patient);
        }
        Support { write, page, ..support.clone() }
    }
}

impl Work<'_> {
    /// Oldest first. It returns the facts that the other record refused.
    pub(super) fn carry_facts(&mut self, removal: &mut Removal<'_>) -> Result<Vec<Stayed>> {
        let (from, mut stayed, mut derived) = (removal.from, Vec::new(), Vec::new());
        for ids in Span::of(Space::Log.tag(from, 1, 0)).entries(self.txn)?.chunks(FETCHED_TOGETHER) {
            expect_records(self.txn, from, ids)?;
            for &id in ids {
                let Some(fact) = self.fact_in(from, id)? else { continue };
                if !self.is_to_go(removal, &fact)? {
                    continue;
                } else if fact.supports().iter().any(|support| !support.write.derived_from.is_empty()) {
                    derived.push(fact);
                } else {
                    stayed.extend(self.carry_fact(removal, &fact)?.map(|findings| Stayed { fact: id, findings }));
                }
            }
        }
        // Last, since a premise's present version may be younger than they are.
        for fact in derived {
            stayed.extend(self.carry_fact(removal, &fact)?.map(|findings| Stayed { fact: fact.id(), findings }));
        }
        Ok(stayed)
    }

    fn is_to_go(&mut self, removal: &Removal<'_>, fact: &Fact) -> Result<bool> {
        let is_theirs = |fact: &Fact| fact.supports().iter().any(|support| removal.takes(support));
        Ok(match fact.state() {
            _ if !is_theirs(fact) => false,
            // One that the other person's result superseded is current again in its own record.
            State::Superseded { by } => self.fact_in(removal.from, *by)?.is_some_and(|next| !is_theirs(&next)),
            state => *state == State::Current,
        })
    }

    /// The findings against it, if the other record takes none of its supports.
    fn carry_fact(&mut self, removal: &mut Removal<'_>, fact: &Fact) -> Result<Option<Vec<Finding>>> {
        let (mut number, mut refusals) = (None, Vec::new());
        for support in fact.supports().iter().filter(|support| removal.takes(support)) {
            let mut support = support.clone();
            for premise in &mut support.write.derived_from {
                while let Some(State::Superseded { by }) =
                    self.fact_in(removal.from, *premise)?.as_ref().map(Fact::state)
                {
                    *premise = *by;
                }
            }
            match self.decide(removal.to, Candidate::carried(removal.renumbered(&support)))? {
                Outcome::Refuse(refused) => refusals.extend(refused.findings),
                Outcome::Admit(admitted) => {
                    let event = Event { about: Some(fact.id()), ..removal.cause.then("carry") };
                    let (scope, sender) = (removal.to, removal.caller);
                    let commit = Commit { scope, event, marks: Vec::new(), sender, proposer: Proposer::Record };
                    number = self.admit(commit, admitted, None)?.fact;
                }
            }
        }
        let Some(number) = number else { return Ok(Some(refusals)) };
        removal.facts.insert(fact.id(), number);
        self.leave(removal, fact).map(|()| None)
    }

    /// Takes supports off a fact, and brings back the other person's fact that it had superseded.
    fn leave(&mut self, removal: &Removal<'_>, fact: &Fact) -> Result<()> {
        let (scope, cause, goes) = (removal.from, removal.cause, |support: &Support| removal.takes(support));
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
