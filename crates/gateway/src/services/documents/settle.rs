//! A reviewer's answers about a whole document: its number and date formats, its date, and whose it is.

use chartgate_core::{Caller, DateSource, Document, DocumentId, Patient, Permission};
use chartgate_evidence::{Answers, DateOrder, DecimalMark};
use chartgate_store::EntryId;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;

use super::Documents;
use super::reading::{Parsed, latest_filing, parse_again, read_again};
use super::reinstate::reinstate_rows;
use crate::access::require;
use crate::recheck::{RecheckOutcome, find_identity_doubt, learn_identity, recheck_document, update_filing};
use crate::records::{Answerer, Filing, Topic};
use crate::storage::{AuditAction, AuditChoice, Event, Stored};
use crate::txn::{WriteTxn, check_independence, require_version};
use crate::validate::latest_today;
use crate::{Error, Invalid, Result};

/// One answer for a whole document.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Settlement {
    /// Whether its dates put the day, the month or the year first.
    pub date_order: Option<DateOrder>,
    /// Whether its numbers use a dot or a comma.
    pub decimal_mark: Option<DecimalMark>,
    /// For the results that have no printed collection date.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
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
    /// This date.
    Given(Date),
    /// The date on which the report says that the specimen was received.
    Received,
    /// The date on which the report says that it was printed.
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

impl Documents<'_> {
    /// Records a reviewer's answers about a document, and decides its rows again under them.
    pub fn settle(&self, caller: &Caller, id: DocumentId, settlement: &Settlement) -> Result<RecheckOutcome> {
        require(caller, Permission::Review)?;
        let (filing, others) = self.backend.read(caller, |view, _| {
            let filing = Filing::fetch(view, caller, id)?;
            let laboratory = filing.record.document.reading.laboratory.clone().filter(|_| settlement.whole_laboratory);
            let mut others = if laboratory.is_some() { Filing::all(view, filing.scope)? } else { Vec::new() };
            others.retain(|other| other.id != filing.id && other.record.document.reading.laboratory == laboratory);
            Ok((filing, others))
        })?;
        let stated = Answers { date_order: settlement.date_order, decimal_mark: settlement.decimal_mark };
        let parse_if_changed = |filing: &Stored<Filing>, answers| {
            (answers != filing.record.document.answers)
                .then(|| parse_again(self.backend, caller, filing, answers))
                .transpose()
        };
        let parsed = parse_if_changed(&filing, or(stated, filing.record.document.answers))?;
        let mut rechecked =
            self.backend.write(caller, |txn| settle_document(txn, caller, &filing, parsed.as_ref(), settlement))?;
        for other in others {
            if let Some(parsed) = parse_if_changed(&other, or(other.record.document.answers, stated))? {
                rechecked.absorb(self.backend.write(caller, |txn| {
                    settle_document(txn, caller, &other, Some(&parsed), &Settlement::default())
                })?);
            }
        }
        Ok(rechecked)
    }
}

impl Settlement {
    /// Names the answers in the ledger. With none, the document is only being read again.
    pub(crate) fn event(&self, event: Event, document: &Document) -> Event {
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
            (true, true) => event.choosing(AuditChoice::AcceptDocument).regarding(document.id),
            (false, true) => event.then(AuditAction::Recheck),
            (_, false) => event.choosing(AuditChoice::Answer).regarding(answers),
        }
    }
}

impl Filing {
    /// `earlier` is what the document had before this settlement, which may come from another of its laboratory's.
    fn note_answerer(&mut self, settlement: &Settlement, earlier: Answers, by: &str, at: Timestamp) {
        let now = self.document.answers;
        for (topic, is_answered) in [
            (Topic::Date, settlement.date.is_some()),
            (Topic::DateOrder, settlement.date_order.is_some() || now.date_order != earlier.date_order),
            (Topic::DecimalMark, settlement.decimal_mark.is_some() || now.decimal_mark != earlier.decimal_mark),
            (Topic::Acceptance, settlement.accept),
        ] {
            if is_answered {
                self.answerers.retain(|other| other.topic != topic);
                self.answerers.push(Answerer { topic, by: by.to_owned(), at });
            }
        }
    }
}

fn or(first: Answers, second: Answers) -> Answers {
    Answers {
        date_order: first.date_order.or(second.date_order),
        decimal_mark: first.decimal_mark.or(second.decimal_mark),
    }
}

pub(super) fn settle_document(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    seen: &Stored<Filing>,
    parsed: Option<&Parsed>,
    settlement: &Settlement,
) -> Result<RecheckOutcome> {
    let old = latest_filing(txn, caller, seen)?;
    require_version(txn.store, "document", old.entry, settlement.version)?;
    let (scope, mut filing) = (old.scope, old.record.clone());
    if let Some(parsed) = parsed {
        read_again(txn, &old, &mut filing, parsed)?;
    }
    let document = &mut filing.document;
    if let Some(date) = settlement.date {
        let (day, source) = supplied(document, date)?;
        check_collection(day, document, &txn.profile(scope)?.record.patient)?;
        document.supplied_date = Some((day, source));
    }
    if settlement.accept {
        check_independence(txn, caller, &document.filed_by, document.accepted_by.is_none())?;
        (document.accepted_by, document.identity_doubt, document.recalled) = (Some(caller.source.clone()), None, false);
        filing.vouched |= find_identity_doubt(txn, scope, document, true)?.is_some();
    }
    let event = settlement.event(txn.event(AuditAction::Settle, caller).on(document), document);
    filing.note_answerer(settlement, old.record.document.answers, &caller.source, txn.now);
    update_filing(txn, &old, &filing, event.clone())?;
    // One that differs from the patient gives them none of its details.
    if settlement.accept && (!filing.vouched || !txn.profile(scope)?.record.patient.has_identity()) {
        learn_identity(txn, scope, &filing.document, caller, &event)?;
    }
    if settlement.accept {
        reinstate_rows(txn, scope, filing.document.id, &event)?;
    }
    recheck_document(txn, scope, filing.document.id, caller)
}

fn check_collection(day: Date, document: &Document, patient: &Patient) -> Result<()> {
    let fault = if day > latest_today() {
        "is in the future"
    } else if patient.born.iter().min().map_or(day.year() < 1900, |born| day < *born) {
        "is before the patient was born"
    } else if document.reading.dates.printed.is_some_and(|printed| day > printed) {
        "is after the report was printed"
    } else {
        return Ok(());
    };
    Err(Invalid::CollectionDate { day, fault }.into())
}

fn supplied(document: &Document, date: SuppliedDate) -> Result<(Date, DateSource)> {
    let dates = document.reading.dates;
    let missing = |which| Error::Invalid(Invalid::DateNotRead { which });
    match date {
        SuppliedDate::Given(date) => Ok((date, DateSource::Person)),
        SuppliedDate::Received => Ok((dates.received.ok_or_else(|| missing("receipt"))?, DateSource::Received)),
        SuppliedDate::Printed => Ok((dates.printed.ok_or_else(|| missing("print"))?, DateSource::Printed)),
    }
}
