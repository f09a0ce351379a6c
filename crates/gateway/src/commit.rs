//! Turns an outcome into ledger entries: a fact, a review item or a rejection.

use std::sync::Arc;

use chartgate_core::{
    Admitted, Caller, Candidate, Change, Decision, Effects, Evidence, Finding, Outcome, Party, Permission, Purpose,
    Revision, Verdict, codes, decide,
};
use chartgate_store::{Scope, Tag};

use crate::reads::Conflicts;
use crate::review::{HeldWrite, Item, ItemState, Proposer, Subject};
use crate::storage::{Event, Record, Space, Span};
use crate::work::Work;
use crate::{Result, chart};

/// Where a decision goes, and on whose behalf.
pub(crate) struct Commit<'a> {
    pub scope: Scope,
    pub event: Event,
    pub marks: Vec<Tag>,
    pub sender: &'a Caller,
    pub proposer: Proposer,
}

impl Work<'_> {
    pub fn judge(&mut self, commit: Commit<'_>, candidate: Candidate, evidence: Option<&Evidence>) -> Result<Decision> {
        let id = candidate.support().write.id.clone();
        let refused = match self.decide(commit.scope, candidate)? {
            Outcome::Admit(admitted) => return self.admit(commit, admitted, id),
            Outcome::Refuse(refused) => *refused,
        };
        if Verdict::of(&refused.findings) == Verdict::Reject {
            return self.reject(commit.sender, Some(&refused.write), commit.event, refused.findings);
        }
        let held = HeldWrite {
            document: evidence.map(|evidence| evidence.document().id),
            page_says: evidence.zip(refused.row).and_then(|(evidence, row)| evidence.claim(row)),
            row: evidence.and_then(|evidence| evidence.cite(refused.row).row),
            about_row: refused.cited_row.is_some(),
            against: refused.against,
            ..HeldWrite::new(refused.write, commit.sender, commit.proposer)
        };
        self.hold(commit, held, refused.findings, refused.moot)
    }

    /// The outcome must be committed next, if at all: it names the next entry.
    pub fn decide(&mut self, scope: Scope, candidate: Candidate) -> Result<Outcome> {
        let (profile, settings) = (self.profile(scope)?, Arc::clone(&self.settings));
        let context = settings.context(self.now);
        let chart = chart::load(&mut self.index(scope), &candidate, profile.record.zoned, context)?;
        Ok(decide(candidate, &profile.record.patient, &chart, context, self.txn.next_id()?))
    }

    /// The only way in which a fact enters the record.
    pub fn admit(&mut self, commit: Commit<'_>, admitted: Admitted, id: Option<String>) -> Result<Decision> {
        let Commit { scope, mut event, marks, proposer, .. } = commit;
        let is_reread = proposer == Proposer::Reader && marks.is_empty() && admitted.changes_nothing();
        let Effects { findings, change, superseded, mut conflicts } = admitted.into_effects();
        let fact = change.fact();
        let mut purposes = fact.purposes();
        let is_new = matches!(change, Change::Add(_));
        // A conflict names the write's entry, which is not the fact's number if it only adds a support.
        let own = Party::Fact(self.txn.next_id()?);
        for party in conflicts.iter_mut().flat_map(|conflict| &mut conflict.parties).filter(|party| **party == own) {
            *party = Party::Fact(fact.id());
        }
        let (earlier, mut open) = (superseded.first().map(Revision::fact), Vec::new());
        for conflict in conflicts {
            if !self.is_accepted(scope, &conflict, fact, earlier)? {
                open.push(conflict);
            }
        }
        // A new result, or a new version of anything, can be party only to a conflict that it opens itself.
        let may_be_party = !is_new || (fact.parties().len() > 1 && earlier.is_none());
        if !open.is_empty() || (may_be_party && !Conflicts::touching(&mut self.index(scope), fact)?.is_empty()) {
            purposes.retain(|purpose| *purpose != Purpose::Care);
        }
        // A report that is filed again gets its first entries, as a retry does.
        let own_row = fact.supports().iter().find(|support| support.document() == event.document);
        let first_entry = own_row.filter(|_| is_reread).map(|support| support.entry);
        let decision = Decision {
            id,
            verdict: Verdict::Admit,
            repeated: findings.iter().any(|finding| finding.is(&codes::DUPLICATE)),
            findings,
            entry: first_entry.map_or_else(|| self.txn.next_id(), Ok)?,
            fact: Some(fact.id()),
            purposes: Some(purposes),
            answer: None,
        };
        event.decision = Some(decision.clone());
        if first_entry.is_none() {
            self.put_change(scope, &event, &change, &marks)?;
        }
        for conflict in open {
            self.open_conflict(scope, conflict, fact, &event)?;
        }
        for revision in &superseded {
            self.revise(scope, &Event { about: Some(fact.id()), ..event.then("supersede") }, revision, &[])?;
            if !revision.fact().is_current() && fact.primary().corrects(revision.fact().primary()) {
                self.withdraw_derived(scope, revision.fact().id(), &event)?;
            }
        }
        if !fact.is_current() {
            self.withdraw_derived(scope, fact.id(), &event)?;
        }
        let support = fact.supports().iter().find(|support| support.entry == decision.entry).unwrap_or(fact.primary());
        self.establish(
            scope,
            support.write.subject.as_deref().filter(|_| !support.by_model && support.proposed_by.is_none()),
            &event,
        )?;
        if fact.primary().is_zoned_result() && !self.profile(scope)?.record.zoned {
            self.change_profile(scope, &event.then("patient"), |profile| profile.zoned = true)?;
        }
        if let Some((document, row)) = support.document().zip(support.row()) {
            for item in Item::within(self.txn, Span::of(Space::OpenRows.tag(scope, document.0, row.key.0)))? {
                if Some(item.id) != event.about {
                    self.update(&item, &event.then("settle"), &Item { state: ItemState::Moot, ..item.record.clone() })?;
                }
            }
        }
        Ok(decision)
    }

    pub fn hold(
        &mut self,
        commit: Commit<'_>,
        held: HeldWrite,
        findings: Vec<Finding>,
        moot: bool,
    ) -> Result<Decision> {
        let Commit { scope, mut event, marks, sender, proposer } = commit;
        let id = held.write.id.clone();
        let held = Box::new(held);
        let same = held.key(&findings, &mut self.index(scope))?;
        let decision = |entry, findings, repeated| Decision {
            id: id.clone(),
            verdict: Verdict::Hold,
            findings,
            entry,
            fact: None,
            purposes: None,
            answer: None,
            repeated,
        };
        // One that left the queue when its row was admitted does not answer for the row falling again.
        if let Some(waiting) = Item::within(self.txn, Span::of(same))?.pop().filter(|it| moot || it.record.is_open()) {
            if !marks.is_empty() {
                event.decision = Some(decision(waiting.id, findings.clone(), true));
                self.log(scope, &event, &marks)?;
            }
            return Ok(decision(waiting.id, findings, true));
        }
        if let Some(document) = held.document.filter(|_| moot && proposer == Proposer::Reader && marks.is_empty()) {
            // A person has settled this row, and reading it again leaves nothing to record.
            return Ok(decision(document.0, findings, true));
        }
        let limited = match proposer {
            Proposer::Sender => !sender.has_authority(),
            Proposer::Reader => !sender.may(Permission::FileEvidence),
            Proposer::Record => false,
        };
        if limited && !moot {
            let share = self.settings.policy.review.queue_share;
            let mine = self.index(scope).key(Space::QueueShares, &[sender.sponsor().as_bytes()])?;
            if Span::of(mine).count(self.txn)? >= share.into() {
                let finding = codes::QUEUE_FULL
                    .says(format!("{share} of this source's writes are already waiting for this patient"));
                return self.reject(sender, Some(&held.write), event, vec![finding]);
            }
        }
        let entry = self.txn.next_id()?;
        let state = if moot { ItemState::Moot } else { ItemState::Open };
        let item =
            Item::new(entry, held.write.patient.clone(), self.now, findings.clone(), Subject::Write(held), state);
        event.decision = Some(decision(entry, findings.clone(), false));
        self.insert(scope, &event, &item, &marks)?;
        Ok(decision(entry, findings, false))
    }
}
