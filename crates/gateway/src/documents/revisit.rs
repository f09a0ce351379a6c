//! Settling what a document leaves open, and checking again everything that rests on it or waits for it.

use std::collections::HashSet;

use chartgate_core::{
    Basis, Caller, Candidate, Content, DateSource, Decision, Document, DocumentId, Evidence, Fact, FactId, Finding,
    Outcome, Permission, Reading, Support, Verdict, codes,
};
use chartgate_evidence::{Answers, DateOrder, DecimalMark, Report};
use chartgate_store::Scope;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Filing;
use crate::access::require;
use crate::commit::Commit;
use crate::review::{Item, ItemState, Proposer, Subject};
use crate::storage::{Event, Record, Space, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result};

/// One answer for a whole document.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settlement {
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// For the results that have no printed collection date.
    pub date: Option<SuppliedDate>,
    /// The document is genuine and is this patient's, whoever filed it and whatever name it shows.
    pub accept: bool,
    /// Also gives the date order and the decimal mark to this patient's other reports from the same laboratory that
    /// have no answer yet.
    pub whole_laboratory: bool,
}

/// `received`, `printed` or an ISO date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum SuppliedDate {
    Given(Date),
    Received,
    Printed,
}

/// What checking again changed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Revisited {
    pub documents: usize,
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub patient: String,
    pub document: DocumentId,
    #[serde(flatten)]
    pub decision: Decision,
    pub now: Content,
    /// The fact that was read differently before.
    pub was: Option<(FactId, Content)>,
}

impl std::str::FromStr for SuppliedDate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "received" => Ok(Self::Received),
            "printed" => Ok(Self::Printed),
            _ => text.parse().map(Self::Given).map_err(|_| "the date is `received`, `printed` or like 2024-03-01"),
        }
    }
}

impl TryFrom<String> for SuppliedDate {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Revisited {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.differences.iter().filter(|difference| difference.decision.verdict == verdict).count()
    }

    fn absorb(&mut self, other: Self) {
        self.documents += other.documents;
        self.differences.extend(other.differences);
    }
}

impl Gateway {
    pub fn settle(&self, caller: &Caller, id: DocumentId, settlement: &Settlement) -> Result<Revisited> {
        require(caller, Permission::Review)?;
        let (filing, others) = self.read(caller, |view, _| {
            let filing = Filing::fetch(view, caller, id)?;
            let laboratory = filing.record.document.reading.laboratory.clone().filter(|_| settlement.whole_laboratory);
            let mut others = if laboratory.is_some() {
                Filing::within(view, Space::Documents.all(filing.scope))?
            } else {
                Vec::new()
            };
            others.retain(|other| other.id != filing.id && other.record.document.reading.laboratory == laboratory);
            Ok((filing, others))
        })?;
        let known = filing.record.document.answers;
        let stated = Answers { date_order: settlement.date_order, decimal_mark: settlement.decimal_mark };
        let report = self.read_again(caller, &filing, or(stated, known), false)?;
        let mut revisited = self.write(caller, |work| work.settle(caller, &filing, report.as_ref(), settlement))?;
        for other in others {
            if let Some(report) = self.read_again(caller, &other, or(other.record.document.answers, stated), false)? {
                revisited.absorb(
                    self.write(caller, |work| work.settle(caller, &other, Some(&report), &Settlement::default()))?,
                );
            }
        }
        Ok(revisited)
    }

    /// Runs today's reader over the stored documents. With `apply`, what is now proved is admitted and what no longer
    /// is goes to the queue; without, nothing changes. A document that cannot be read gets its own error.
    pub fn recheck(
        &self,
        caller: &Caller,
        patient: Option<&str>,
        apply: bool,
    ) -> Result<(Revisited, Vec<(DocumentId, Error)>)> {
        require(caller, if patient.is_some() { Permission::Review } else { Permission::Administer })?;
        let entries = match patient {
            Some(patient) => self.read(caller, |view, _| {
                let scope = crate::access::locate(view, caller, patient)?.ok_or(Error::NotFound("patient"))?;
                Space::Documents.all(scope).first(view, usize::MAX)
            })?,
            None => self
                .for_each_patient(caller, true, |work, scope| Space::Documents.all(scope).first(work.txn, usize::MAX))?
                .concat(),
        };
        let (mut revisited, mut failures) = (Revisited::default(), Vec::new());
        for (tag, _) in entries {
            let Some(filing) = self.read(caller, |view, _| Filing::get(view, tag.item))? else { continue };
            match self.read_again(caller, &filing, filing.record.document.answers, true) {
                Ok(report) => {
                    let settle =
                        |work: &mut Work<'_>| work.settle(caller, &filing, report.as_ref(), &Settlement::default());
                    revisited.absorb(self.write_if(apply, caller, settle)?);
                }
                Err(error @ Error::Unreadable(_)) => failures.push((filing.record.document.id, error)),
                Err(error) => return Err(error),
            }
        }
        Ok((revisited, failures))
    }

    /// Nothing, where the answers are those that it was last read with.
    fn read_again(
        &self,
        caller: &Caller,
        filing: &Stored<Filing>,
        answers: Answers,
        anyway: bool,
    ) -> Result<Option<(Answers, Report)>> {
        if answers == filing.record.document.answers && !anyway {
            return Ok(None);
        }
        let bytes = self.read(caller, |view, _| filing.original(view))?;
        Ok(Some((answers, chartgate_evidence::read(&self.reader.read(&bytes, &filing.read_options())?, &answers))))
    }
}

fn or(first: Answers, second: Answers) -> Answers {
    Answers {
        date_order: first.date_order.or(second.date_order),
        decimal_mark: first.decimal_mark.or(second.decimal_mark),
    }
}

impl Work<'_> {
    fn settle(
        &mut self,
        caller: &Caller,
        seen: &Stored<Filing>,
        reading: Option<&(Answers, Report)>,
        settlement: &Settlement,
    ) -> Result<Revisited> {
        let old = self.fetch::<Filing>(caller, seen.id, "document")?;
        if old.record.document.answers != seen.record.document.answers {
            return Err(Error::Stale("someone else has just settled this document; look at it again".into()));
        }
        let (scope, mut filing) = (old.scope, old.record.clone());
        let document = &mut filing.document;
        if let Some((answers, report)) = reading {
            (document.answers, document.reading) = (*answers, Reading::of(report, chartgate_evidence::VERSION));
            filing.report = self.put_report(scope, report)?;
            if document.identity_doubt.is_some() || document.reading.identity != old.record.document.reading.identity {
                document.identity_doubt = self.identity_doubt(scope, document, false)?;
            }
        }
        if let Some(date) = settlement.date {
            document.supplied_date = Some(supplied(document, date)?);
        }
        if settlement.accept {
            self.check_independence(caller, &document.filed_by, document.accepted_by.is_none())?;
            (document.accepted_by, document.identity_doubt, document.recalled) =
                (Some(caller.source.clone()), None, false);
        }
        let event = self.event("settle", caller).on(document);
        self.update(&old, &event, &filing)?;
        if settlement.accept && !self.profile(scope)?.record.patient.has_identity() {
            self.learn_identity(scope, &filing.document, &event)?;
        }
        self.revisit(scope, filing.document.id, caller)
    }

    /// After a change to the patient's identity, checks again every document and write that identity held.
    pub fn revisit_identity(&mut self, scope: Scope, caller: &Caller) -> Result<Revisited> {
        let mut revisited = Revisited::default();
        for old in Filing::within(self.txn, Space::Documents.all(scope))? {
            let mut filing = old.record.clone();
            if filing.document.identity_doubt.is_none() {
                continue;
            }
            filing.document.identity_doubt = self.identity_doubt(scope, &filing.document, false)?;
            if filing.document.identity_doubt != old.record.document.identity_doubt {
                let event = self.event("settle", caller).on(&filing.document);
                self.update(&old, &event, &filing)?;
                self.learn_identity(scope, &filing.document, &event)?;
                revisited.absorb(self.revisit(scope, filing.document.id, caller)?);
            }
        }
        for item in Item::within(self.txn, Space::Queue.all(scope))? {
            if let Subject::Identity(held) = &item.record.subject {
                if self.profile(scope)?.record.patient.mismatch(&held.names).is_none() {
                    let settled = Item { state: ItemState::Moot, ..item.record.clone() };
                    self.update(&item, &self.event("settle", caller), &settled)?;
                }
            } else if item.record.held().is_some_and(|held| held.document.is_none())
                && item.record.findings.iter().any(|finding| finding.is(&codes::IDENTITY_MISMATCH))
            {
                self.judge_again(&item, None, caller)?;
            }
        }
        Ok(revisited)
    }

    /// Brings a document's facts, held writes and undecided rows in line with how it reads now.
    pub(super) fn revisit(&mut self, scope: Scope, id: DocumentId, actor: &Caller) -> Result<Revisited> {
        let evidence = self.evidence(scope, id)?.ok_or(Error::NotFound("document"))?;
        let patient = self.profile(scope)?.record.patient.id().to_owned();
        let mut differences = Vec::new();
        let mut note = |decision: Option<Decision>, now: Option<Content>, was| {
            let changed = decision.filter(|decision| decision.verdict == Verdict::Admit || !decision.repeated).zip(now);
            differences.extend(changed.map(|(decision, now)| Difference {
                patient: patient.clone(),
                document: id,
                decision,
                now,
                was,
            }));
        };
        let row_content = |row: Option<usize>| row.and_then(|row| evidence.claim(row)).map(Content::Lab);

        let mut taken = HashSet::new();
        for (tag, entry) in Space::Rows.group(scope, id.0).first(self.txn, usize::MAX)? {
            taken.insert(tag.item);
            let latest = Fact::at(self.txn, entry)?.map(|found| Fact::get(self.txn, found.id)).transpose()?.flatten();
            let Some(fact) = latest.map(|found| found.record).filter(Fact::is_current) else { continue };
            let on_row = |support: &&Support| {
                support.document() == Some(id) && support.row().is_some_and(|row| row.key.0 == tag.item)
            };
            let Some(support) = fact.supports().iter().find(on_row) else { continue };
            let decision = self.reread(scope, &fact, support, &evidence, actor)?;
            let now = row_content(support.row().and_then(|row| evidence.find(row.key)));
            note(
                decision,
                now.or_else(|| Some(support.write.content.clone())),
                Some((fact.id(), support.write.content.clone())),
            );
        }
        for item in Item::within(self.txn, Space::OpenRows.group(scope, id.0))? {
            let Some(held) = item.record.held() else { continue };
            let row = held.row.as_ref().filter(|_| held.proposer != Proposer::Sender);
            taken.extend(row.map(|row| row.key.0));
            let now =
                row_content(row.and_then(|row| evidence.find(row.key))).or_else(|| Some(held.write.content.clone()));
            note(self.judge_again(&item, Some(&evidence), actor)?, now, None);
        }
        taken.extend(
            Space::RejectedRows.group(scope, id.0).first(self.txn, usize::MAX)?.into_iter().map(|(tag, _)| tag.item),
        );
        for row in (0..evidence.report().rows.len()).filter(|_| evidence.document().extracted) {
            if evidence.key(row).is_some_and(|key| taken.insert(key.0)) {
                note(self.judge_row(scope, &patient, &evidence, row, actor)?, row_content(Some(row)), None);
            }
        }
        Ok(Revisited { documents: 1, differences })
    }

    /// Nothing, where the row still says what the fact does.
    fn reread(
        &mut self,
        scope: Scope,
        fact: &Fact,
        support: &Support,
        evidence: &Evidence,
        actor: &Caller,
    ) -> Result<Option<Decision>> {
        let (Some(stored), Some(cited)) = (support.write.content.lab(), support.row()) else { return Ok(None) };
        // The support may stand on a row that repeats the keyed one in another unit.
        let own = evidence.find(chartgate_core::RowKey::at(cited.page, cited.boxes.value));
        let candidate = own.and_then(|row| Candidate::reread(support, evidence, row, self.settings.context(self.now)));
        let fresh = candidate.as_ref().and_then(|candidate| candidate.support().write.content.lab());
        let doubted = candidate.as_ref().is_none_or(|candidate| candidate.findings().iter().any(Finding::blocks));
        let only_dated = fresh.is_some_and(|fresh| {
            *fresh == chartgate_core::Claim { collected: fresh.collected.clone(), ..stored.clone() }
        });
        // A reviewer's values stand whatever the reader makes of the row, but they gain its date.
        if (fresh == Some(stored) && !doubted)
            || (support.basis == Basis::Review && (!only_dated || fresh == Some(stored)))
        {
            return Ok(None);
        }
        let mut findings = Vec::new();
        if let Some(candidate) = candidate {
            let commit = self.reader_commit(scope, evidence, &candidate, actor);
            match self.decide(scope, candidate)? {
                Outcome::Admit(admitted) => return self.admit(commit, admitted, None).map(Some),
                Outcome::Refuse(refused) => findings = refused.findings,
            }
        }
        if support.basis == Basis::Review {
            return Ok(None);
        }
        findings.insert(0, codes::NO_LONGER_PROVED.says(format!("the row no longer proves fact {}", fact.id())));
        let event = self.event("recheck", actor).on(evidence.document());
        let fallen = |other: &Support| other.basis == Basis::Document && other.document() == support.document();
        Ok(self.withdraw(scope, fact, &fallen, findings, &event)?.into_iter().next())
    }

    /// Decides a waiting write afresh, and closes its item unless the answer is the same.
    fn judge_again(
        &mut self,
        item: &Stored<Item>,
        evidence: Option<&Evidence>,
        actor: &Caller,
    ) -> Result<Option<Decision>> {
        let still_open = Item::get(self.txn, item.id)?.is_some_and(|latest| latest.record.is_open());
        let Some(held) = item.record.held().filter(|_| still_open) else { return Ok(None) };
        let event = Event { about: Some(item.id), write: Some(held.write.digest()), ..self.event("recheck", actor) };
        let decision = match (held.proposer, evidence) {
            (Proposer::Sender, _) => {
                let commit = Commit {
                    scope: item.scope,
                    event: event.clone(),
                    marks: Vec::new(),
                    sender: &held.sender,
                    proposer: Proposer::Sender,
                };
                Some(self.judge_sent(commit, held.write.clone())?)
            }
            (Proposer::Reader, Some(evidence)) => {
                let row = held
                    .row
                    .as_ref()
                    .and_then(|row| evidence.find(chartgate_core::RowKey::at(row.page, row.boxes.value)));
                row.map(|row| self.judge_row(item.scope, &held.write.patient, evidence, row, actor))
                    .transpose()?
                    .flatten()
            }
            (Proposer::Reader | Proposer::Record, _) => return Ok(None),
        };
        if decision.as_ref().is_none_or(|decision| decision.entry != item.id && decision.verdict != Verdict::Reject)
            && let Some(latest) = Item::get(self.txn, item.id)?
        {
            let state =
                decision.as_ref().map_or(ItemState::Moot, |decision| ItemState::Rechecked { entry: decision.entry });
            self.update(&latest, &event.then("settle"), &Item { state, ..latest.record.clone() })?;
        }
        Ok(decision)
    }
}

fn supplied(document: &Document, date: SuppliedDate) -> Result<(Date, DateSource)> {
    let dates = document.reading.dates;
    let missing =
        |which: &str| Error::Invalid(format!("no {which} date was read from the document; give the date itself"));
    match date {
        SuppliedDate::Given(date) => Ok((date, DateSource::Person)),
        SuppliedDate::Received => Ok((dates.received.ok_or_else(|| missing("receipt"))?, DateSource::Received)),
        SuppliedDate::Printed => Ok((dates.printed.ok_or_else(|| missing("print"))?, DateSource::Printed)),
    }
}
