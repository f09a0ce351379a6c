//! Settling what a whole document leaves open: its number and date formats, its date, and whose it is.

use chartgate_core::{Caller, DateSource, Document, DocumentId, Patient, Permission, codes};
use chartgate_evidence::{Answers, DateOrder, DecimalMark};
use chartgate_store::{EntryId, Scope};
use jiff::civil::Date;
use serde::Deserialize;

use super::reading::Parsed;
use super::{Filing, Revisited};
use crate::access::require;
use crate::review::{Item, ItemState, Subject, require_version};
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
    /// Of the document that the reviewer saw. If it has changed since, nothing happens.
    pub version: Option<EntryId>,
}

/// `received`, `printed` or an ISO date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum SuppliedDate {
    Given(Date),
    Received,
    Printed,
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
        let stated = Answers { date_order: settlement.date_order, decimal_mark: settlement.decimal_mark };
        let parse_if_changed = |filing: &Stored<Filing>, answers| {
            (answers != filing.record.document.answers).then(|| self.parse_again(caller, filing, answers)).transpose()
        };
        let parsed = parse_if_changed(&filing, or(stated, filing.record.document.answers))?;
        let mut revisited = self.write(caller, |work| work.settle(caller, &filing, parsed.as_ref(), settlement))?;
        for other in others {
            if let Some(parsed) = parse_if_changed(&other, or(other.record.document.answers, stated))? {
                revisited.absorb(
                    self.write(caller, |work| work.settle(caller, &other, Some(&parsed), &Settlement::default()))?,
                );
            }
        }
        Ok(revisited)
    }

    pub(super) fn parse_again(&self, caller: &Caller, filing: &Stored<Filing>, answers: Answers) -> Result<Parsed> {
        let bytes = self.read(caller, |view, _| filing.original(view))?;
        self.parse(&bytes, &filing.read_options(), answers)
    }
}

fn or(first: Answers, second: Answers) -> Answers {
    Answers {
        date_order: first.date_order.or(second.date_order),
        decimal_mark: first.decimal_mark.or(second.decimal_mark),
    }
}

impl Work<'_> {
    pub(super) fn settle(
        &mut self,
        caller: &Caller,
        seen: &Stored<Filing>,
        parsed: Option<&Parsed>,
        settlement: &Settlement,
    ) -> Result<Revisited> {
        let old = self.latest_filing(caller, seen)?;
        require_version(self.txn, "document", old.entry, settlement.version)?;
        let (scope, mut filing) = (old.scope, old.record.clone());
        if let Some(parsed) = parsed {
            self.read_again(&old, &mut filing, parsed)?;
        }
        let document = &mut filing.document;
        if let Some(date) = settlement.date {
            let (day, source) = supplied(document, date)?;
            check_collection(day, document, &self.profile(scope)?.record.patient)?;
            document.supplied_date = Some((day, source));
        }
        if settlement.accept {
            self.check_independence(caller, &document.filed_by, document.accepted_by.is_none())?;
            (document.accepted_by, document.identity_doubt, document.recalled) =
                (Some(caller.source.clone()), None, false);
            filing.vouched |= self.identity_doubt(scope, document, true)?.is_some();
        }
        let event = settlement.event(self.event("settle", caller).on(document), document);
        filing.note_answerer(settlement, old.record.document.answers, &caller.source, self.now);
        self.update_filing(&old, &filing, event.clone())?;
        // One that differs from the patient gives them none of its details.
        if settlement.accept && (!filing.vouched || !self.profile(scope)?.record.patient.has_identity()) {
            self.learn_identity(scope, &filing.document, caller, &event)?;
        }
        if settlement.accept {
            self.return_rows(scope, filing.document.id, &event)?;
        }
        self.revisit(scope, filing.document.id, caller)
    }

    /// The filing, locked, if it still has the answers that `seen` was parsed with.
    pub(super) fn latest_filing(&mut self, caller: &Caller, seen: &Stored<Filing>) -> Result<Stored<Filing>> {
        let latest = self.fetch::<Filing>(caller, seen.id, "document")?;
        if latest.record.document.answers != seen.record.document.answers || latest.record.moved_to.is_some() {
            return Err(Error::Stale("someone else has just settled this document; look at it again".into()));
        }
        Ok(latest)
    }

    /// Writes nothing if nothing has changed.
    pub fn update_filing(&mut self, old: &Stored<Filing>, filing: &Filing, event: Event) -> Result<()> {
        if serde_json::to_vec(filing).ok() != serde_json::to_vec(&old.record).ok() {
            self.update(old, &event.on(&filing.document), filing)?;
        }
        Ok(())
    }

    /// Gives `filing` a new reading, and compares whom that names with the patient.
    pub(super) fn read_again(&mut self, old: &Stored<Filing>, filing: &mut Filing, parsed: &Parsed) -> Result<()> {
        let earlier = old.report(self.txn)?;
        self.take_reading(old.scope, filing, parsed, Some(&earlier))?;
        let (document, before) = (&mut filing.document, &old.record.document.reading);
        let reads_differently = document.reading.identity != before.identity;
        if document.identity_doubt.is_some() {
            document.identity_doubt = self.identity_doubt(old.scope, document, false)?;
        } else if (reads_differently || document.reading.reader != before.reader) && !self.was_ever_doubted(old)? {
            // A report that names nobody was taken while the patient had no name, and nothing says that was wrong.
            let doubt = self.identity_doubt(old.scope, document, false)?;
            document.identity_doubt = doubt.filter(|doubt| !doubt.is(&codes::IDENTITY_UNREADABLE));
        }
        Ok(())
    }

    /// If so and it no longer is, a person has said whose it is.
    fn was_ever_doubted(&mut self, filing: &Stored<Filing>) -> Result<bool> {
        let later = Space::Versions.group(filing.scope, filing.id).entries(self.txn)?;
        let versions = Filing::at_each(self.txn, [filing.id].into_iter().chain(later))?;
        Ok(versions.iter().any(|version| version.record.document.identity_doubt.is_some()))
    }

    /// After a change to the patient's identity, checks again every document and write that identity held.
    pub fn revisit_identity(&mut self, scope: Scope, caller: &Caller) -> Result<Revisited> {
        let mut revisited = Revisited::default();
        for (listed, _) in Space::Documents.all(scope).first(self.txn, usize::MAX)? {
            let Some(old) = Filing::get(self.txn, listed.item)? else { continue };
            let mut filing = old.record.clone();
            if filing.document.identity_doubt.is_none() || filing.document.recalled {
                continue;
            }
            filing.document.identity_doubt = self.identity_doubt(scope, &filing.document, false)?;
            if filing.document.identity_doubt != old.record.document.identity_doubt {
                let event = self.event("settle", caller).on(&filing.document);
                self.update(&old, &event, &filing)?;
                self.learn_identity(scope, &filing.document, caller, &event)?;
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
}

impl Settlement {
    /// Names the answers in the ledger. With none, the document is only being read again.
    fn event(&self, event: Event, document: &Document) -> Event {
        let order = self.date_order.map(|order| match order {
            DateOrder::DayFirst => "the day comes first",
            DateOrder::MonthFirst => "the month comes first",
            DateOrder::YearFirst => "the year comes first",
        });
        let mark = self.decimal_mark.map(|mark| match mark {
            DecimalMark::Dot => "the decimal mark is the dot",
            DecimalMark::Comma => "the decimal mark is the comma",
        });
        let date = self.date.and(document.supplied_date).map(|(day, _)| format!("collected on {day}"));
        let answers = Vec::from_iter(order.into_iter().chain(mark).chain(date.as_deref())).join("; ");
        match (self.accept, answers.is_empty()) {
            (true, true) => event.choosing("accept-document").regarding(document.id),
            (false, true) => event.then("recheck"),
            (_, false) => event.choosing("answer").regarding(answers),
        }
    }
}

fn check_collection(day: Date, document: &Document, patient: &Patient) -> Result<()> {
    let fault = if day > crate::identity::latest_today() {
        "is in the future"
    } else if patient.born.iter().min().map_or(day.year() < 1900, |born| day < *born) {
        "is before the patient was born"
    } else if document.reading.dates.printed.is_some_and(|printed| day > printed) {
        "is after the report was printed"
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("{day} {fault}, so it cannot be the collection date")))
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
