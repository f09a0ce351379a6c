//! What two reviewers decide and undo, each from a page that may be out of date.

use chartgate_core::{Caller, FactId, Kind, Status, Verdict, Write};
use chartgate_gateway::{Action, Error, Item, Proposer, Result, Review};

use super::Run;
use super::model::{Kept, State, Support};
use super::said::Said;

/// A decision that has not been undone.
#[derive(Clone)]
pub struct Decided {
    /// Its line in the story, from 1.
    step: usize,
    record: usize,
    on: Target,
    /// The version that it left.
    version: Option<u64>,
    subject: Option<usize>,
    effect: Effect,
}

#[derive(Clone, Copy)]
enum Target {
    Item(u64),
    Fact(FactId),
}

/// On the model's entries.
#[derive(Clone)]
enum Effect {
    Entered(usize, Support),
    Withdrew(usize),
    Kept(u64),
    None,
}

impl Run<'_> {
    /// Corrects or withdraws a fact from its page.
    pub fn amend(&mut self) -> Option<()> {
        let (at, entry, view) = self.any_entry(|entry| entry.said.kind != Kind::Diagnosis)?;
        let (reviewer, fact) = (self.reviewers[self.rng.usize(..2)].clone(), &view.fact);
        let paper = fact.primary().document().map(|document| self.paper_of(document));
        let home = paper.map_or(self.home_of(&fact.write().patient), |paper| self.model.papers[paper].home);
        let same = Write { replaces: Some(fact.id()), ..Write::new(self.patient(home), fact.content().clone()) };
        let (write, effect) = if self.rng.bool() {
            self.tell(home, format!("withdraw {:?} by {}", entry.said, reviewer.source));
            self.model.end(at, State::Withdrawn { by: reviewer.source.clone() });
            (Write { status: Some(Status::EnteredInError), ..same }, Effect::Withdrew(at))
        } else {
            let detail =
                Said::new(entry.said.kind, &entry.said.name, self.next_serial(), None).detail.replace("1.2", "");
            let field = match entry.said.kind {
                Kind::Lab => "value",
                Kind::Medication => "dose",
                _ => "reaction",
            };
            self.tell(home, format!("correct {:?} to {detail} by {}", entry.said, reviewer.source));
            let same =
                Write { document: fact.primary().document().map(String::from), status: fact.write().status, ..same };
            let (write, support) =
                (same.with_fields(&[(field, &detail)]).unwrap(), Support::new(&reviewer.source, paper, home));
            (write, Effect::Entered(self.model.replace(at, &Said { detail, ..entry.said }, support.clone()), support))
        };
        let decision = self.gateway.reviews().enter(&reviewer, &write, None, Some("checked")).unwrap();
        self.remember(entry.record, Target::Fact(decision.fact.unwrap()), Some(entry.subject), effect)
    }

    pub fn review(&mut self) -> Option<()> {
        let who = self.rng.usize(..2);
        if self.tabs[who].is_empty() || self.rng.u8(..4) > 0 {
            self.tabs[who] = self.queues.concat();
        }
        let (item, reviewer) = (self.pick(self.tabs[who].clone())?, self.reviewers[who].clone());
        let is_latest =
            |queue: &Vec<Item>| queue.iter().any(|now| (now.entry, now.version) == (item.entry, item.version));
        let Some(record) = self.queues.iter().position(is_latest) else {
            self.tell(self.home_of(&item.patient), format!("stale {}", item.describe()));
            let outcome = self.decide(&reviewer, &item, Action::Approve);
            assert!(matches!(outcome, Err(Error::Stale(_) | Error::NotFound(_))), "{outcome:?}");
            return Some(());
        };
        let (subject, effect) = match item.conflict() {
            Some(_) => self.decide_conflict(&reviewer, &item, record),
            None => self.decide_held(&reviewer, &item, record),
        };
        self.remember(record, Target::Item(item.entry), subject, effect)
    }

    fn decide(&self, reviewer: &Caller, item: &Item, action: Action) -> Result<Verdict> {
        let review = Review { entry: item.entry, action, reason: Some("checked".into()) };
        let decision = self.gateway.reviews().decide_all(reviewer, &[(review, item.version)])?.remove(0)?;
        assert_ne!(decision.verdict, Verdict::Hold, "{decision:?}");
        Ok(decision.verdict)
    }

    fn decide_conflict(&mut self, reviewer: &Caller, item: &Item, record: usize) -> (Option<usize>, Effect) {
        let shown = self.gateway.reviews().item(reviewer, item.entry).unwrap().facts;
        let is_shown = |said: &Said| shown.iter().any(|view| Said::of(view.fact.content()) == *said);
        if self.rng.bool() {
            self.tell(record, format!("keep {} by {}", item.describe(), reviewer.source));
            self.decide(reviewer, item, Action::Approve).unwrap();
            let seen =
                self.model.clashes(record).into_iter().filter(|(pair, _)| pair.iter().all(|it| is_shown(&it.said)));
            let kept = Vec::from_iter(seen.map(|(pair, years)| Kept {
                item: item.entry,
                by: reviewer.source.clone(),
                subjects: pair.map(|entry| entry.subject),
                years,
            }));
            self.model.kept.extend(kept);
            return (None, Effect::Kept(item.entry));
        }
        let (at, entry, view) = self.any_entry(|entry| entry.record == record && is_shown(&entry.said)).unwrap();
        self.tell(record, format!("resolve {} by {}, withdrawing {:?}", item.describe(), reviewer.source, entry.said));
        let is_opener = item.conflict().is_some_and(|opened| opened.fact == view.fact.id());
        self.decide(reviewer, item, if is_opener { Action::Reject } else { Action::Withdraw(view.fact.id()) }).unwrap();
        self.model.end(at, State::Withdrawn { by: reviewer.source.clone() });
        (Some(entry.subject), Effect::Withdrew(at))
    }

    /// Reviewers approve nothing of a stranger's, and no second version of a thing.
    fn decide_held(&mut self, reviewer: &Caller, item: &Item, record: usize) -> (Option<usize>, Effect) {
        let held = item.held().unwrap();
        let (mut said, paper) = (Said::of(&held.write.content), held.document.map(|document| self.paper_of(document)));
        let row =
            paper.and_then(|at| self.model.papers[at].rows.iter().find(|row| row.said.name == said.name)).cloned();
        let earlier = self.model.entries.iter().find(|entry| entry.said == said).map(|entry| entry.subject);
        let subject = row.as_ref().map(|row| row.subject).or(earlier).unwrap_or_else(|| self.next_serial());
        let is_sound = paper.is_none_or(|at| self.model.papers[at].stands())
            && said.kind != Kind::Diagnosis
            && self.model.current(record).all(|(_, entry)| entry.subject != subject);
        let approves = is_sound && self.rng.u8(..3) > 0;
        let home = paper.map_or(self.home_of(&held.write.patient), |paper| self.model.papers[paper].home);
        self.tell(record, format!("{} {said:?} by {}", if approves { "approve" } else { "reject" }, reviewer.source));
        self.decide(reviewer, item, if approves { Action::Approve } else { Action::Reject }).unwrap();
        if !approves {
            return (Some(subject), Effect::None);
        }
        said.from = row.map_or(said.from, |row| row.said.from);
        let support = Support::new(&reviewer.source, paper, home);
        (Some(subject), Effect::Entered(self.model.add(&said, subject, support.clone()), support))
    }

    fn remember(&mut self, record: usize, on: Target, subject: Option<usize>, effect: Effect) -> Option<()> {
        let version = match on {
            Target::Item(item) => self.gateway.reviews().item(&self.operator, item).unwrap().item.version,
            Target::Fact(fact) => {
                self.gateway.ledger().why(&self.operator, fact).unwrap().events.last().map(|it| it.entry)
            }
        };
        self.model.decided.extend(subject);
        self.decisions.push(Decided { step: self.story.len(), record, on, version, subject, effect });
        Some(())
    }

    /// The last step can always be undone. An earlier one may be refused, and then nothing changes.
    pub fn undo(&mut self) -> Option<()> {
        let last = self.decisions.len().checked_sub(1)?;
        let at = if self.rng.bool() { last } else { self.rng.usize(..=last) };
        let Decided { step, record, on, version, subject, effect } = self.decisions.remove(at);
        let (reviewer, is_last) = (&self.reviewers[self.rng.usize(..2)], step == self.story.len());
        let outcome = match on {
            Target::Item(item) => self.gateway.reviews().undo(reviewer, item, version),
            Target::Fact(fact) => self.gateway.reviews().undo_fact(reviewer, fact, version),
        };
        let operation = if outcome.is_ok() { "undo" } else { "refused-undo" };
        self.tell(record, format!("{operation} of \"{}\" {outcome:?}", self.story[step - 1]));
        match outcome {
            Err(Error::Stale(_) | Error::NotFound(_)) if !is_last => return Some(()),
            outcome => outcome.unwrap(),
        }
        let model = &mut self.model;
        model.decided.iter().position(|it| Some(*it) == subject).map(|at| model.decided.remove(at));
        match effect {
            Effect::Entered(at, support) => {
                model.entries[at].supports.retain(|other| *other != support);
                if model.entries[at].supports.is_empty() {
                    model.end(at, State::Gone);
                    let earlier = model.entries[at].replaces.filter(|it| model.entries[*it].state == State::Replaced);
                    earlier.into_iter().for_each(|earlier| model.entries[earlier].state = State::Current);
                }
                // A row that only this approval had admitted is as if it were new.
                let is_new = model.entries.iter().all(|it| Some(it.subject) != subject || it.supports.is_empty());
                if let Some(paper) = support.paper.filter(|_| is_new) {
                    model.papers[paper]
                        .rows
                        .iter_mut()
                        .for_each(|row| row.was_admitted &= Some(row.subject) != subject);
                }
            }
            Effect::Withdrew(at) => {
                let entry = &mut model.entries[at];
                entry.supports.retain(|support| support.stands);
                assert!(
                    matches!(entry.state, State::Withdrawn { .. }) && !entry.supports.is_empty(),
                    "it cannot return"
                );
                entry.state = State::Current;
            }
            Effect::Kept(item) => model.kept.retain(|kept| kept.item != item),
            Effect::None => {}
        }
        if let Target::Item(item) = on {
            let item = self.gateway.reviews().item(&self.operator, item).unwrap().item;
            let document = item.held().filter(|held| held.proposer == Proposer::Reader).and_then(|held| held.document);
            document.and_then(|document| self.read(self.paper_of(document)));
        }
        Some(())
    }
}
