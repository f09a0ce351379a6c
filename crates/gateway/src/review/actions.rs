//! What a reviewer decides. A held write never changes, so an approval covers exactly the values that were shown.

use std::sync::Arc;

use chartgate_core::{
    Caller, Candidate, Content, Decision, Evidence, Fact, FactId, Finding, Outcome, Permission, Role, Verdict, Write,
    codes,
};
use chartgate_store::{EntryId, Scope};

use super::{HeldWrite, Item, ItemState, OpenedConflict, Proposer, Subject};
use crate::access::{require, require_patient};
use crate::commit::Commit;
use crate::reads::Conflicts;
use crate::storage::{Event, Record, Stored};
use crate::work::Work;
use crate::writes::own_error;
use crate::{Error, Gateway, Result};

const REASON_BYTES_MAX: usize = 4096;

#[derive(Clone, Debug)]
pub struct Review {
    pub entry: EntryId,
    pub action: Action,
    /// Needed for anything that goes against the page.
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Admits a held write as it is, accepts a conflict and keeps both sides, or confirms a held name.
    Approve,
    /// Turns a held write down, or closes a conflict by withdrawing the fact that opened it.
    Reject,
    /// Admits what the nearest row of the cited document says.
    TakePage,
    /// Checks these values in its place. Where the page does not bear them out, a reason makes them an override.
    Correct(Box<Write>),
}

impl Gateway {
    /// Decides one item. A `hold` verdict means that the checks still refuse it, and that nothing has changed.
    pub fn review(&self, caller: &Caller, review: &Review) -> Result<Decision> {
        self.write(caller, |work| work.review(caller, review))
    }

    /// Decides several in one transaction; each has its own outcome.
    pub fn review_all(&self, caller: &Caller, reviews: &[Review]) -> Result<Vec<Result<Decision>>> {
        self.write(caller, |work| reviews.iter().map(|review| own_error(work.review(caller, review))).collect())
    }

    /// Takes back the decision on an item and puts it in the queue again. Both stay in the ledger.
    pub fn undo(&self, caller: &Caller, entry: EntryId) -> Result<()> {
        require(caller, Permission::Review)?;
        self.write(caller, |work| {
            let item = work.fetch::<Item>(caller, entry, "review item")?;
            let ItemState::Decided { verdict, entry: decided, fact, .. } = item.record.state else {
                return Err(Error::Stale("no reviewer's decision stands on this item".into()));
            };
            let event = Event { about: Some(entry), ..work.event("undo", caller) };
            let fact =
                fact.map(|id| Fact::get_in(work.txn, item.scope, id)).transpose()?.flatten().map(|found| found.record);
            match (&item.record.subject, fact) {
                (Subject::Write(_), Some(fact)) if fact.is_current() => {
                    work.take_back(item.scope, &fact, decided, &event)?
                }
                (Subject::Write(_), Some(_)) => {
                    return Err(Error::Stale("its fact has changed since, so the decision stands".into()));
                }
                (Subject::Conflict(_), _) if verdict == Verdict::Reject => {
                    return Err(Error::Stale("its fact was withdrawn; enter it again if it is true".into()));
                }
                (Subject::Identity(_), _) if verdict == Verdict::Admit => {
                    return Err(Error::Stale("its name was confirmed; forget that in the patient's details".into()));
                }
                _ => {}
            }
            work.update(&item, &event, &Item { state: ItemState::Open, ..item.record.clone() }).map(drop)
        })
    }

    /// Records values on a reviewer's own word, such as a row that the reader missed. One that cites a document and
    /// that the page does not bear out needs a reason, and is recorded as an override.
    pub fn enter(&self, caller: &Caller, write: &Write, reason: Option<&str>) -> Result<Decision> {
        require(caller, Permission::Review)?;
        require_patient(caller, &write.patient)?;
        write.validate()?;
        self.write(caller, |work| {
            let write = Write { patient: caller.qualify(&write.patient).into_owned(), ..write.clone() };
            let scope = work.scope_for(&write.patient, caller, true)?;
            let event = Event { reason: stated(reason)?.map(str::to_owned), ..work.event("enter", caller) };
            work.vouch(scope, caller, write, None, event)?.map_err(|findings| Error::Invalid(messages(&findings)))
        })
    }

    /// A reviewer has compared a fact with its scan, which lifts it from `display` to every purpose that it meets.
    pub fn confirm(&self, caller: &Caller, fact: FactId) -> Result<Decision> {
        require(caller, Permission::Review)?;
        self.write(caller, |work| {
            let stored = work.fetch::<Fact>(caller, fact, "fact")?;
            if !stored.record.is_current() || !stored.record.primary().is_unconfirmed_scan() {
                return Err(Error::Stale("the fact is not waiting to be confirmed".into()));
            }
            let event = Event {
                about: Some(fact),
                reason: Some("compared with the scan".into()),
                ..work.event("confirm", caller)
            };
            let write = Write { id: None, ..stored.record.write().clone() };
            work.vouch(stored.scope, caller, write, None, event)?
                .map_err(|findings| Error::Invalid(messages(&findings)))
        })
    }
}

impl Work<'_> {
    fn review(&mut self, reviewer: &Caller, review: &Review) -> Result<Decision> {
        require(reviewer, Permission::Review)?;
        let item = self.item_to_review(reviewer, review.entry)?;
        if !matches!(item.record.state, ItemState::Open | ItemState::Moot) {
            return Err(Error::Stale(format!("item {} has already been decided", item.id)));
        }
        let name = match review.action {
            Action::Approve => "approve",
            Action::Reject => "reject",
            Action::TakePage | Action::Correct(_) => "correct",
        };
        let reason = stated(review.reason.as_deref())?.map(str::to_owned);
        let event = Event { about: Some(item.id), reason, ..self.event(name, reviewer) };
        let decision = match &item.record.subject {
            Subject::Write(held) => self.review_write(&item, held, reviewer, &review.action, event.clone())?,
            Subject::Identity(held) => self.review_identity(&item, held, reviewer, &review.action, event.clone())?,
            Subject::Conflict(opened) => self.close_conflict(item.scope, opened, &review.action, event.clone())?,
        };
        if decision.verdict != Verdict::Hold {
            let fact = decision.fact.map(|id| Fact::get(self.txn, id)).transpose()?.flatten();
            let mut supports = fact.iter().flat_map(|fact| fact.record.supports());
            let state = ItemState::Decided {
                overridden: supports.any(|support| support.entry == decision.entry && support.overridden.is_some()),
                verdict: decision.verdict,
                corrected: name == "correct",
                by: reviewer.source.clone(),
                at: self.now,
                reason: event.reason.clone(),
                entry: decision.entry,
                fact: decision.fact,
            };
            self.update(&item, &event.then("settle"), &Item { state, ..item.record.clone() })?;
        }
        if decision.verdict == Verdict::Admit && matches!(item.record.subject, Subject::Identity(_)) {
            self.revisit_identity(item.scope, reviewer)?;
        }
        Ok(decision)
    }

    /// The entry of a write that was admitted with a conflict stands for that conflict.
    fn item_to_review(&mut self, reviewer: &Caller, entry: EntryId) -> Result<Stored<Item>> {
        let entry = match self.fetch::<Fact>(reviewer, entry, "review item") {
            Ok(fact) => {
                Conflicts::touching(&mut self.index(fact.scope), &fact.record)?.first().map_or(entry, |open| open.entry)
            }
            Err(Error::NotFound(_)) => entry,
            Err(error) => return Err(error),
        };
        self.fetch(reviewer, entry, "review item")
    }

    fn review_write(
        &mut self,
        item: &Stored<Item>,
        held: &HeldWrite,
        reviewer: &Caller,
        action: &Action,
        event: Event,
    ) -> Result<Decision> {
        self.check_independence(reviewer, &held.sender, held.proposer == Proposer::Sender)?;
        let sent = &held.write;
        let write = match action {
            Action::Reject => {
                let finding = codes::REJECTED_BY_REVIEWER
                    .says(event.reason.clone().unwrap_or_else(|| "no reason was given".into()));
                return self.log_verdict(item.scope, event, Verdict::Reject, sent.id.clone(), vec![finding]);
            }
            Action::Approve => sent.clone(),
            Action::TakePage => {
                let claim = held
                    .page_says
                    .clone()
                    .ok_or_else(|| Error::invalid("no row of a document comes near this write"))?;
                Write { content: Content::Lab(claim), replaces: None, ..sent.clone() }
            }
            Action::Correct(write) => {
                write.validate()?;
                if write.patient != sent.patient && reviewer.qualify(&write.patient) != sent.patient {
                    return Err(Error::invalid("a correction cannot move a write to another patient"));
                }
                let (content, status, replaces) = (write.content.clone(), write.status, write.replaces);
                Write { content, status, replaces, episode: write.episode.clone(), original: None, ..sent.clone() }
            }
        };
        let still_held = |findings| Decision { id: sent.id.clone(), ..Decision::held(item.id, findings) };
        match self.vouch(item.scope, reviewer, write, Some(held), event)? {
            Err(findings)
                if matches!(action, Action::Approve)
                    && findings.iter().any(|finding| finding.is(&codes::NEEDS_REASON)) =>
            {
                Err(Error::Invalid(messages(&findings)))
            }
            outcome => Ok(outcome.unwrap_or_else(still_held)),
        }
    }

    /// A model's credential never reviews, and nor does the credential that minted it.
    pub fn check_independence(&self, reviewer: &Caller, sender: &Caller, own_words: bool) -> Result<()> {
        let same = sender.sponsor() == reviewer.source;
        if same && own_words && reviewer.role != Role::Operator {
            Err(Error::forbidden("nobody reviews their own write, or that of an agent whose token they minted"))
        } else if same && self.settings.policy.review.second_person {
            Err(Error::forbidden("the policy asks for a second person to decide what you sent or filed"))
        } else {
            Ok(())
        }
    }

    /// Admits values on a reviewer's word, or gives the findings that still stand and changes nothing.
    fn vouch(
        &mut self,
        scope: Scope,
        reviewer: &Caller,
        write: Write,
        held: Option<&HeldWrite>,
        mut event: Event,
    ) -> Result<Result<Decision, Vec<Finding>>> {
        let evidence: Option<Arc<Evidence>> = self.cited(scope, &write)?;
        event.write = Some(write.digest());
        match &evidence {
            Some(evidence) => event = event.on(evidence.document()),
            None if write.document.is_some() => return Err(Error::NotFound("document")),
            None => {}
        }
        let id = write.id.clone();
        let origin = held.map(|held| chartgate_core::Proposal {
            sender: &held.sender,
            by_reader: held.proposer == Proposer::Reader,
            row: held.row.as_ref().filter(|_| held.proposer != Proposer::Sender).map(|row| row.key),
        });
        let candidate = Candidate::approved(
            write,
            reviewer,
            origin,
            event.reason.as_deref(),
            evidence.as_deref(),
            self.settings.context(self.now),
        );
        match self.decide(scope, candidate)? {
            Outcome::Admit(admitted) => {
                let commit = Commit { scope, event, marks: Vec::new(), sender: reviewer, proposer: Proposer::Sender };
                self.admit(commit, admitted, id).map(Ok)
            }
            Outcome::Refuse(refused) => Ok(Err(refused.findings)),
        }
    }

    fn close_conflict(
        &mut self,
        scope: Scope,
        opened: &OpenedConflict,
        action: &Action,
        event: Event,
    ) -> Result<Decision> {
        let verdict = match action {
            Action::Approve => Verdict::Admit,
            Action::Reject => {
                let reason =
                    event.reason.as_deref().ok_or_else(|| Error::invalid("withdrawing a fact needs a reason"))?;
                let fact = Fact::get_in(self.txn, scope, opened.fact)?.filter(|fact| fact.record.is_current());
                if let Some(revision) = fact.and_then(|fact| fact.record.without(|_| true, reason)) {
                    self.revise(scope, &event.then("withdraw"), &revision, &[])?;
                }
                Verdict::Reject
            }
            Action::TakePage | Action::Correct(_) => {
                return Err(Error::invalid("a conflict is approved or rejected, not corrected"));
            }
        };
        self.log_verdict(scope, event, verdict, None, Vec::new())
    }

    pub(super) fn log_verdict(
        &mut self,
        scope: Scope,
        event: Event,
        verdict: Verdict,
        id: Option<String>,
        findings: Vec<Finding>,
    ) -> Result<Decision> {
        let decision = Decision {
            id,
            verdict,
            findings,
            entry: self.txn.next_id()?,
            fact: None,
            purposes: None,
            answer: None,
            repeated: false,
        };
        self.log(scope, &Event { decision: Some(decision.clone()), ..event }, &[])?;
        Ok(decision)
    }

    /// Removes the support that one entry gave a fact, and brings back what the fact had superseded if it falls.
    fn take_back(&mut self, scope: Scope, fact: &Fact, entry: EntryId, event: &Event) -> Result<()> {
        let Some(revision) = fact.without(|support| support.entry == entry, "a reviewer undid its approval") else {
            return Ok(());
        };
        self.revise(scope, event, &revision, &[])?;
        let earlier = fact.replaces().map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten();
        if let Some(reinstated) = earlier.and_then(|earlier| earlier.record.reinstated_after(revision.fact())) {
            self.revise(scope, event, &reinstated, &[])?;
        }
        Ok(())
    }
}

pub(crate) fn stated(reason: Option<&str>) -> Result<Option<&str>> {
    if reason.is_some_and(|reason| reason.len() > REASON_BYTES_MAX) {
        return Err(Error::Invalid(format!("a reason has at most {REASON_BYTES_MAX} bytes")));
    }
    Ok(reason.map(str::trim).filter(|reason| !reason.is_empty()))
}

fn messages(findings: &[Finding]) -> String {
    findings
        .iter()
        .filter(|finding| finding.blocks())
        .map(|finding| finding.message.as_str())
        .collect::<Vec<_>>()
        .join("; ")
}
