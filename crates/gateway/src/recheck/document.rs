//! Rechecks one document's facts, held writes and undecided rows against its current reading.

use std::collections::{BTreeSet, HashSet};

use chartgate_core::{
    Basis, Caller, Candidate, CitedRow, Content, Decision, DocumentId, Evidence, Fact, Finding, Outcome, QuestionView,
    Support, Verdict, codes,
};
use chartgate_evidence::Reply;
use chartgate_store::Scope;

use super::outcome::{Difference, KeptApproval, OpenQuestion, RecheckOutcome, changed_fields};
use crate::pipeline::{
    DecisionContext, admit, close_item, close_offers_after, evaluate, hold, judge_row, judge_sent, offer_for_review,
    reader_context, withdraw_row,
};
use crate::records::{Item, ItemState, Proposer, still_unread};
use crate::storage::{AuditAction, Event, Record, Space, Span, Stored};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

/// One pass over one document.
struct Recheck<'a, 'w> {
    txn: &'a mut WriteTxn<'w>,
    scope: Scope,
    evidence: &'a Evidence,
    patient: String,
    actor: &'a Caller,
    rechecked: RecheckOutcome,
}

impl Recheck<'_, '_> {
    fn run(&mut self) -> Result<()> {
        let (scope, document) = (self.scope, self.evidence.document());
        let mut taken =
            HashSet::<u64>::from_iter(Space::RejectedRows.group(scope, document.id.0).items(self.txn.store)?);
        let mut once_recorded = HashSet::new();
        for key in BTreeSet::from_iter(Space::Rows.group(scope, document.id.0).items(self.txn.store)?) {
            if self.follow_fact(key, taken.contains(&key))? { &mut taken } else { &mut once_recorded }.insert(key);
        }
        for item in Item::within(self.txn.store, Space::OpenRows.group(scope, document.id.0))? {
            taken.extend(self.follow_item(&item)?);
        }
        for row in (0..self.evidence.report().rows.len()).filter(|_| !document.recalled) {
            let key = self.evidence.key(row).filter(|key| document.extracted || once_recorded.contains(&key.0));
            if key.is_some_and(|key| taken.insert(key.0)) {
                self.judge_new(row)?;
            }
        }
        Ok(())
    }

    /// False if the row's fact is out of the record for want of proof, so that the row is to be judged like a new one.
    fn follow_fact(&mut self, key: u64, is_rejected: bool) -> Result<bool> {
        let id = self.evidence.document().id;
        let facts = Fact::within(self.txn.store, Span::of(Space::Rows.tag(self.scope, id.0, key)))?;
        let latest = facts.into_iter().map(|found| found.record).max_by_key(|fact| (fact.is_current(), fact.id()));
        let Some(fact) = latest else { return Ok(false) };
        let on_row = fact.supports().iter().filter(|support| support.document() == Some(id));
        let on_row = on_row.filter_map(|support| Some((support, support.row().filter(|row| row.key.0 == key)?)));
        let Some((support, cited)) = on_row.min_by_key(|(support, _)| support.basis != Basis::Review) else {
            return Ok(true);
        };
        if fact.is_unproved() && !is_rejected {
            return self.restore(&fact, support, cited);
        } else if fact.is_current() {
            self.reread(&fact, support, cited)?;
        }
        Ok(true)
    }

    fn reread(&mut self, fact: &Fact, support: &Support, cited: &CitedRow) -> Result<()> {
        if cited.by_hand {
            let redated = Candidate::redated(support, self.evidence, self.txn.context());
            let difference = redated.map(|candidate| self.admit(candidate)).transpose()?.flatten();
            let (was, changed) = (Some((fact.id(), support.write.content.clone())), vec!["collected".to_owned()]);
            self.rechecked.differences.extend(difference.map(|difference| Difference { was, changed, ..difference }));
            return Ok(());
        }
        let row = self.evidence.find_cited(cited);
        let candidate = row.and_then(|row| self.candidate(support, row));
        // A reviewer's decision falls only with the reply that made its row a result.
        let lost_reply = cited.reply.is_some() && row.is_some_and(|row| self.is_in_question(row));
        let stands = support.basis == Basis::Review && !lost_reply && self.dismissal(cited).is_none();
        if stands {
            self.note_if_read_differently(fact, support, row);
        }
        if let Some(candidate) = candidate {
            let is_doubted = candidate.findings().iter().any(Finding::blocks);
            if candidate.support().reads_as(support) && !is_doubted {
                return Ok(());
            }
            let changed = changed_fields(support, candidate.support());
            // A row that has begun or ceased to repeat another has another key, and must not replace that key's fact.
            if candidate.support().shares_row(support)
                && let Some(difference) = self.admit(candidate)?
            {
                let was = Some((fact.id(), support.write.content.clone()));
                self.rechecked.differences.push(Difference { was, changed, ..difference });
                return Ok(());
            }
        }
        if stands { Ok(()) } else { self.withdraw(fact, support, cited) }
    }

    /// True if the row proves the fact again, which then returns under a new number, with whoever vouched for it.
    fn restore(&mut self, fact: &Fact, support: &Support, cited: &CitedRow) -> Result<bool> {
        let row = self.evidence.find_cited(cited).filter(|_| self.evidence.document().blocking_findings().is_empty());
        let candidate = row.and_then(|row| self.candidate(support, row));
        let Some(candidate) = candidate.filter(|it| it.support().shares_row(support)) else { return Ok(false) };
        let Some(difference) = self.admit(candidate)? else { return Ok(false) };
        self.rechecked.differences.push(difference);
        close_offers_after(self.txn, self.scope, fact, &self.event()).map(|()| true)
    }

    /// Takes the row's support from a fact. Unless a person has said that it is no result, a reviewer looks at it.
    fn withdraw(&mut self, fact: &Fact, support: &Support, cited: &CitedRow) -> Result<()> {
        let (scope, event, dismissal) = (self.scope, self.event(), self.dismissal(cited));
        let unproved = codes::NO_LONGER_PROVED.says(format!("the row no longer proves fact {}", fact.id()));
        let finding = dismissal.clone().unwrap_or(unproved);
        let (entry, withdrawn) = withdraw_row(self.txn, scope, fact, support, &finding.message, &event)?;
        let row = self.evidence.find_cited(cited);
        let waiting = match row {
            Some(row) => judge_row(self.txn, scope, &self.patient, self.evidence, row, self.actor)?,
            None if withdrawn && dismissal.is_none() => {
                Some(offer_for_review(self.txn, scope, fact, vec![finding.clone()], &event)?)
            }
            None => None,
        };
        let mut decision =
            waiting.unwrap_or(Decision { verdict: Verdict::Reject, ..Decision::held(entry, Vec::new()) });
        if !decision.findings.contains(&finding) && decision.verdict != Verdict::Admit {
            decision.findings.insert(0, finding);
        }
        let was = support.write.content.clone();
        let difference = self.difference(decision, self.content(row).unwrap_or_else(|| was.clone()));
        self.rechecked.differences.push(Difference { was: Some((fact.id(), was)), withdrawn, ..difference });
        Ok(())
    }

    /// Returns the key of the row that it answers for.
    fn follow_item(&mut self, item: &Stored<Item>) -> Result<Option<u64>> {
        let Some(held) = item.record.held() else { return Ok(None) };
        let cited = held.row.as_ref().filter(|_| held.proposer != Proposer::Sender);
        let row = cited.and_then(|cited| self.evidence.find_cited(cited));
        let is_unproved = item.record.findings.iter().any(|finding| finding.is(&codes::NO_LONGER_PROVED));
        let gone = cited.filter(|_| row.is_none()).and_then(|cited| match held.proposer {
            Proposer::Reader => {
                self.dismissal(cited).or(Some(codes::NO_LONGER_PROVED.says("the row is no longer read")))
            }
            _ => self.dismissal(cited).filter(|_| is_unproved),
        });
        let decision = match gone {
            Some(finding) => close_item(self.txn, item, finding, &self.event())?,
            None if held.proposer == Proposer::Record => self.redate_offer(item)?,
            None => judge_again(self.txn, item, Some(self.evidence), self.actor)?,
        };
        if let Some(decision) = decision.filter(|decision| decision.verdict == Verdict::Admit || !decision.repeated) {
            let now = self.content(row).unwrap_or_else(|| held.write.content.clone());
            self.rechecked.differences.push(self.difference(decision, now));
        }
        Ok(cited.map(|cited| cited.key.0))
    }

    /// A held write never changes, so one that had its document's date is offered anew when that does.
    fn redate_offer(&mut self, item: &Stored<Item>) -> Result<Option<Decision>> {
        let Some(mut held) = item.record.held().cloned() else { return Ok(None) };
        let is_outdated = held.take_date(self.evidence);
        let why = codes::NO_LONGER_PROVED.says("its document has another date now");
        if !is_outdated || close_item(self.txn, item, why, &self.event())?.is_none() {
            return Ok(None);
        }
        let (sender, event) = (held.sender.clone(), self.event().then(AuditAction::Offer));
        let deciding = DecisionContext::new(self.scope, event, &sender, held.proposer);
        hold(self.txn, deciding, held, item.record.findings.clone(), false).map(Some)
    }

    fn judge_new(&mut self, row: usize) -> Result<()> {
        let Some(candidate) = Candidate::read(&self.patient, self.evidence, row, self.txn.context()) else {
            return Ok(());
        };
        // A result that a report prints twice has one support, so its second row always looks new.
        if matches!(evaluate(self.txn, self.scope, candidate)?, Outcome::Admit(admitted) if admitted.changes_nothing())
        {
            return Ok(());
        }
        let decision = judge_row(self.txn, self.scope, &self.patient, self.evidence, row, self.actor)?;
        let decision = decision.filter(|decision| decision.verdict == Verdict::Admit || !decision.repeated);
        if let Some((decision, now)) = decision.zip(self.content(Some(row))) {
            self.rechecked.differences.push(self.difference(decision, now));
        }
        Ok(())
    }

    /// What the support would be under the row's present reading.
    fn candidate(&self, support: &Support, row: usize) -> Option<Candidate> {
        let context = self.txn.context();
        match support.basis {
            Basis::Review if self.is_in_question(row) => None,
            Basis::Review => Candidate::reviewed_and_reread(support, self.evidence, row, context),
            _ => Candidate::reread(support, self.evidence, row, context),
        }
    }

    /// Nothing, and no change, if the checks refuse it.
    fn admit(&mut self, candidate: Candidate) -> Result<Option<Difference>> {
        let deciding = reader_context(self.txn, self.scope, self.evidence, &candidate, self.actor);
        let now = candidate.support().write.content.clone();
        let Outcome::Admit(admitted) = evaluate(self.txn, self.scope, candidate)? else { return Ok(None) };
        let decision = admit(self.txn, deciding, admitted, None)?;
        Ok(Some(self.difference(decision, now)))
    }

    /// An approval took the reader's word for the row, so the reviewer should know if that word has changed.
    fn note_if_read_differently(&mut self, fact: &Fact, support: &Support, row: Option<usize>) {
        let (approved, now) = (support.write.content.clone(), self.content(row));
        let is_newly_asked = row.is_some_and(|row| self.is_in_question(row)) && !support.is_as_printed();
        let differs = now.as_ref().is_none_or(|now| now.detail() != approved.detail());
        if support.overridden.is_none() && (differs || is_newly_asked) {
            let (patient, document) = (self.patient.clone(), self.evidence.document().id);
            self.rechecked.kept.push(KeptApproval { patient, document, fact: fact.id(), approved, now });
        }
    }

    /// Says who, if the row is gone because a person said that it is no result.
    fn dismissal(&self, cited: &CitedRow) -> Option<Finding> {
        let given = self.evidence.document().reply_at(cited.page, &cited.boxes.value)?;
        let says = || codes::NOT_RESULTS.says(format!("{} said that these are not the patient's results", given.by));
        (given.reply == Reply::NotResults && self.evidence.find_cited(cited).is_none()).then(says)
    }

    fn is_in_question(&self, row: usize) -> bool {
        self.evidence.report().rows.get(row).is_some_and(|row| row.question.is_some())
    }

    fn content(&self, row: Option<usize>) -> Option<Content> {
        self.evidence.claim(row?).map(Content::Lab)
    }

    fn difference(&self, decision: Decision, now: Content) -> Difference {
        let (patient, document) = (self.patient.clone(), self.evidence.document().id);
        Difference { patient, document, decision, now, was: None, withdrawn: false, changed: Vec::new() }
    }

    fn event(&self) -> Event {
        self.txn.event(AuditAction::Recheck, self.actor).on(self.evidence.document())
    }
}

pub(crate) fn recheck_document(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    id: DocumentId,
    actor: &Caller,
) -> Result<RecheckOutcome> {
    let evidence = &*txn.evidence(scope, id)?.ok_or(Error::NotFound(Entity::Document))?;
    let patient = txn.profile(scope)?.record.patient.id().to_owned();
    let open = QuestionView::all(evidence.report(), Some(evidence.document())).into_iter().filter(|asked| asked.open);
    let questions = open.map(|question| OpenQuestion { document: id, question }).collect();
    let unread = still_unread(txn.store, scope, id, evidence.report())?.len();
    let unread = if evidence.document().extracted { unread } else { 0 };
    let rechecked = RecheckOutcome { documents: 1, unread, questions, ..RecheckOutcome::default() };
    let mut pass = Recheck { txn, scope, evidence, patient, actor, rechecked };
    pass.run()?;
    Ok(pass.rechecked)
}

/// Decides a waiting write afresh, and closes its item unless the answer is the same.
pub(super) fn judge_again(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    evidence: Option<&Evidence>,
    actor: &Caller,
) -> Result<Option<Decision>> {
    let still_open = Item::get(txn.store, item.id)?.is_some_and(|latest| latest.record.is_open());
    let Some(held) = item.record.held().filter(|_| still_open) else { return Ok(None) };
    let event =
        Event { about: Some(item.id), write: Some(held.write.digest()), ..txn.event(AuditAction::Recheck, actor) };
    let decision = match (held.proposer, evidence) {
        (Proposer::Sender, _) => {
            let deciding = DecisionContext::new(item.scope, event.clone(), &held.sender, Proposer::Sender);
            Some(judge_sent(txn, deciding, held.write.clone())?)
        }
        (Proposer::Reader, Some(evidence)) => {
            let row = held.row.as_ref().and_then(|row| evidence.find_cited(row));
            row.map(|row| judge_row(txn, item.scope, &held.write.patient, evidence, row, actor)).transpose()?.flatten()
        }
        (Proposer::Reader | Proposer::Record, _) => return Ok(None),
    };
    if decision.as_ref().is_none_or(|decision| decision.entry != item.id && decision.verdict != Verdict::Reject)
        && let Some(latest) = Item::get(txn.store, item.id)?
    {
        let state =
            decision.as_ref().map_or(ItemState::Moot, |decision| ItemState::Rechecked { entry: decision.entry });
        txn.set_state(&latest, &event.then(AuditAction::Settle), state)?;
    }
    Ok(decision)
}
