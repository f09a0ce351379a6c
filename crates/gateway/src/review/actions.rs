//! What a reviewer decides. A held write never changes, so an approval covers exactly the values that were shown.

use chartgate_core::{
    Caller, Content, Decision, Effect, Fact, FactId, Finding, PagePlace, Permission, Role, Status, Verdict, Write,
    codes,
};
use chartgate_store::{EntryId, Scope, View};

use super::entering::Vouching;
use super::{HeldWrite, Item, ItemState, OpenedConflict, Proposer, Subject, sees_item};
use crate::access::require;
use crate::reads::Conflicts;
use crate::storage::{Event, Record, Stored, event_of};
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
    /// Turns a held write down, or withdraws the fact that opened a conflict.
    Reject,
    /// Withdraws this fact, on either side of a conflict. If others still conflict, they get a new item.
    Withdraw(FactId),
    /// Admits what the nearest row of the cited document says.
    TakePage,
    /// Checks these values in its place. Where the page does not bear them out, a reason makes them an override.
    Correct(Box<Write>),
}

impl Gateway {
    /// Decides one item. A `hold` verdict means that the checks still refuse it, and that nothing has changed.
    pub fn review(&self, caller: &Caller, review: &Review) -> Result<Decision> {
        self.write(caller, |work| work.review(caller, review, None))
    }

    /// Decides several in one transaction; each has its own outcome.
    pub fn review_all(&self, caller: &Caller, reviews: &[Review]) -> Result<Vec<Result<Decision>>> {
        self.write(caller, |work| reviews.iter().map(|review| own_error(work.review(caller, review, None))).collect())
    }

    /// As [`Self::review_all`], each with the version of its item that the reviewer saw. If that has changed, nothing
    /// happens to it, and the error says who changed it.
    pub fn review_as_seen(
        &self,
        caller: &Caller,
        reviews: &[(Review, Option<EntryId>)],
    ) -> Result<Vec<Result<Decision>>> {
        self.write(caller, |work| {
            reviews.iter().map(|(review, seen)| own_error(work.review(caller, review, *seen))).collect()
        })
    }
}

impl Work<'_> {
    fn review(&mut self, reviewer: &Caller, review: &Review, seen: Option<EntryId>) -> Result<Decision> {
        require(reviewer, Permission::Review)?;
        let item = self.item_to_review(reviewer, review.entry)?;
        require_version(self.txn, "item", item.entry, seen)?;
        match &item.record.state {
            ItemState::Open => {}
            ItemState::Moot if item.record.conflict().is_none() => {}
            ItemState::Decided { by, .. } => {
                return Err(Error::Stale(format!("item {} has already been decided, by {by}", item.id)));
            }
            _ => return Err(Error::Stale(format!("item {} no longer needs a decision", item.id))),
        }
        let name = match review.action {
            Action::Approve => "approve",
            Action::Reject | Action::Withdraw(_) => "reject",
            Action::TakePage | Action::Correct(_) => "correct",
        };
        let reason = stated(review.reason.as_deref())?.map(str::to_owned);
        let document = item.record.held().and_then(|held| held.document);
        let event = Event { about: Some(item.id), reason, document, ..self.event(name, reviewer) }
            .regarding(item.record.describe());
        let decision = match &item.record.subject {
            Subject::Write(held) => self.review_write(&item, held, reviewer, &review.action, event.clone())?,
            Subject::Identity(held) => self.review_identity(&item, held, reviewer, &review.action, event.clone())?,
            Subject::Conflict(opened) => return self.review_conflict(&item, opened, &review.action, event),
        };
        if decision.verdict != Verdict::Hold {
            self.mark_decided(&item, &decision, decision.fact, &event)?;
        }
        if decision.verdict == Verdict::Admit && matches!(item.record.subject, Subject::Identity(_)) {
            self.revisit_identity(item.scope, reviewer)?;
        }
        Ok(decision)
    }

    fn mark_decided(
        &mut self,
        item: &Stored<Item>,
        decision: &Decision,
        fact: Option<FactId>,
        event: &Event,
    ) -> Result<()> {
        let admitted = decision.fact.map(|id| Fact::get(self.txn, id)).transpose()?.flatten();
        let mut supports = admitted.iter().flat_map(|fact| fact.record.supports());
        let state = ItemState::Decided {
            overridden: supports.any(|support| support.entry == decision.entry && support.overridden.is_some()),
            verdict: decision.verdict,
            corrected: event.action == "correct",
            by: event.actor.clone(),
            at: self.now,
            reason: event.reason.clone(),
            entry: decision.entry,
            fact,
        };
        self.update(item, &event.then("settle"), &Item { state, ..item.record.clone() }).map(drop)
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
        let item = self.fetch(reviewer, entry, "review item")?;
        sees_item(self.txn, reviewer, &item)?.then_some(item).ok_or(Error::NotFound("review item"))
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
        self.require_unmoved(item)?;
        let sent = &held.write;
        let write = match action {
            Action::Reject => {
                let finding = codes::REJECTED_BY_REVIEWER
                    .says(event.reason.clone().unwrap_or_else(|| "no reason was given".into()));
                return self.log_verdict(item.scope, event, Verdict::Reject, sent.id.clone(), vec![finding]);
            }
            Action::Withdraw(_) => return Err(Error::invalid("only a side of a conflict is withdrawn here")),
            // Nothing in a final result says that it replaces another, so the approval does.
            Action::Approve
                if sent.status() == Status::Final
                    && item.record.findings.iter().any(|it| it.is(&codes::MAY_CORRECT_DATE)) =>
            {
                Write { replaces: held.against.last().copied(), ..sent.clone() }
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
                let mut write =
                    Write { content, status, replaces, episode: write.episode.clone(), original: None, ..sent.clone() };
                sent.content.lab().into_iter().for_each(|earlier| write.drop_outdated_flag(earlier));
                write
            }
        };
        let still_held = |findings| Decision { id: sent.id.clone(), ..Decision::held(item.id, findings) };
        let place =
            held.row.as_ref().filter(|row| row.by_hand).map(|row| PagePlace { page: row.page, bounds: row.boxes.row });
        let vouching = Vouching { held: Some(held), place, is_typed: matches!(action, Action::Correct(_)) };
        match self.vouch(item.scope, reviewer, write, vouching, event)? {
            Err(findings)
                if matches!(action, Action::Approve)
                    && findings.iter().any(|finding| finding.is(&codes::NEEDS_REASON)) =>
            {
                Err(Error::Invalid(messages(&findings)))
            }
            outcome => Ok(outcome.unwrap_or_else(still_held)),
        }
    }

    /// A held write that is in no queue stays behind in a merge, in a record that is no longer its patient's.
    pub(super) fn require_unmoved(&mut self, item: &Stored<Item>) -> Result<()> {
        let is_here = match item.record.held() {
            Some(HeldWrite { document: Some(id), .. }) => self.evidence(item.scope, *id)?.is_some(),
            Some(_) => self.profile(item.scope)?.record.patient.identifiers.contains(&item.record.patient),
            None => true,
        };
        is_here.then_some(()).ok_or_else(|| Error::Stale("its patient has been merged or parted since".into()))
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

    fn review_conflict(
        &mut self,
        item: &Stored<Item>,
        opened: &OpenedConflict,
        action: &Action,
        event: Event,
    ) -> Result<Decision> {
        let scope = item.scope;
        let id = match action {
            Action::Approve => {
                let event = event.choosing(if opened.conflict.against.is_some() { "keep-both" } else { "keep" });
                let decision = self.log_verdict(scope, event.clone(), Verdict::Admit, None, Vec::new())?;
                return self.mark_decided(item, &decision, None, &event).map(|()| decision);
            }
            Action::Reject => opened.fact,
            Action::Withdraw(fact) => *fact,
            Action::TakePage | Action::Correct(_) => {
                return Err(Error::invalid("a conflict is approved or rejected, not corrected"));
            }
        };
        let reason = event.reason.clone().ok_or_else(|| Error::invalid("withdrawing a fact needs a reason"))?;
        let fact = Fact::get_in(self.txn, scope, id)?.filter(|fact| opened.conflict.touches(&fact.record));
        let fact = fact.ok_or_else(|| Error::Invalid(format!("fact {id} is on neither side of this conflict")))?;
        if !fact.record.is_current() {
            return Err(changed_since(self.txn, "fact", fact.entry));
        }
        let subject = format!("{} ({})", fact.record.content(), item.record.describe());
        let event = event.choosing("withdraw-fact").regarding(subject);
        let mut decision = self.log_verdict(scope, event.clone(), Verdict::Reject, None, Vec::new())?;
        self.mark_decided(item, &decision, Some(id), &event)?;
        let withdrawal = Event { about: Some(id), ..event.then("withdraw") };
        self.revise(scope, &withdrawal, &fact.record.withdrawn_by(&event.actor, &reason), &[])?;
        self.withdraw_derived(scope, id, &event)?;
        if let Some(left) = self.remaining(scope, opened)?
            && let Some(other) = self.current_fact(scope, left.fact)?
        {
            let finding = left.conflict.finding.clone();
            let next = self.open_conflict(scope, left.conflict, &other, &event)?;
            let message = format!("other entries still conflict, as item {next}: {}", finding.message);
            decision.findings.push(Finding { message, effect: Effect::Note, ..finding });
        }
        Ok(decision)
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
}

/// Fails, and says who changed it, unless the reviewer saw the latest version or named none.
pub(crate) fn require_version(view: &mut View, what: &str, latest: EntryId, seen: Option<EntryId>) -> Result<()> {
    if seen.is_none_or(|seen| seen == latest) { Ok(()) } else { Err(changed_since(view, what, latest)) }
}

pub(super) fn changed_since(view: &mut View, what: &str, version: EntryId) -> Error {
    let event = view.entry(version).map_err(Error::from).and_then(|entry| entry.as_ref().map(event_of).transpose());
    event.map_or_else(
        |error| error,
        |event| {
            let who = event.flatten().map_or_else(|| "someone".to_owned(), |event| event.actor);
            Error::Stale(format!(
                "this {what} was changed by {who} after you saw it, so nothing was done; look at it again"
            ))
        },
    )
}

pub(crate) fn stated(reason: Option<&str>) -> Result<Option<&str>> {
    if reason.is_some_and(|reason| reason.len() > REASON_BYTES_MAX) {
        return Err(Error::Invalid(format!("a reason has at most {REASON_BYTES_MAX} bytes")));
    }
    Ok(reason.map(str::trim).filter(|reason| !reason.is_empty()))
}

pub(super) fn messages(findings: &[Finding]) -> String {
    findings
        .iter()
        .filter(|finding| finding.blocks())
        .map(|finding| finding.message.as_str())
        .collect::<Vec<_>>()
        .join("; ")
}
