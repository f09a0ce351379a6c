//! What a document leaves open. One answer settles all its rows, and can be changed.

use axum::response::Response;
use chartgate_core::{DocumentId, Finding, Patient, Verdict};
use chartgate_evidence::identity::same_name;
use chartgate_evidence::layout::codes::{DATE_ORDER_UNSETTLED, NUMBER_AMBIGUOUS};
use chartgate_evidence::{DateOrder, DecimalMark};
use chartgate_gateway::{DocumentView, IdentityChange, PatientOverview, RecheckOutcome, Settlement};
use chartgate_server::{Problem, Result};
use maud::{Markup, html};

use super::document::misfiled;
use crate::link::Link;
use crate::parts::{Tone, notice};
use crate::visit::{Visit, redirect};
use crate::words;

/// Each answer with its value in a form, and its words.
const MARKS: [(DecimalMark, &str, &str); 2] =
    [(DecimalMark::Dot, "dot", "The dot: 1,234.5"), (DecimalMark::Comma, "comma", "The comma: 1.234,5")];
const ORDERS: [(DateOrder, &str, &str); 3] = [
    (DateOrder::DayFirst, "day", "Day first: 31/12"),
    (DateOrder::MonthFirst, "month", "Month first: 12/31"),
    (DateOrder::YearFirst, "year", "Year first: 24-12-31"),
];

pub struct Questions<'a> {
    visit: &'a Visit<'a>,
    view: &'a DocumentView,
    action: Link,
}

impl<'a> Questions<'a> {
    /// `action` is [`settle`]'s address, with whatever leads back to the page that asks.
    pub fn new(visit: &'a Visit<'a>, view: &'a DocumentView, action: Link) -> Self {
        Self { visit, view, action: action.with("id", view.document.id).with("version", view.version) }
    }

    /// Nothing else is asked of a report that may not be the patient's.
    pub fn open(&self, patient: &PatientOverview) -> Markup {
        let (document, report) = (&self.view.document, &self.view.report);
        let mut findings = report.findings.iter().chain(report.rows.iter().flat_map(|row| &row.findings));
        let mark = findings.clone().find(|finding| finding.is(&NUMBER_AMBIGUOUS));
        let order = findings.find(|finding| finding.is(&DATE_ORDER_UNSETTLED));
        let is_undated =
            document.supplied_date.is_none() && report.rows.iter().any(|row| !row.earlier && row.collected.is_none());
        html! {
            @if document.recalled { (self.recalled(&patient.patient)) }
            @else if !document.blocking_findings().is_empty() { (self.whose(patient)) }
            @else {
                @if let Some(finding) = mark { (self.mark(detail(finding))) }
                @if let Some(finding) = order { (self.order(detail(finding))) }
                @else if is_undated {
                    (self.date(html! { p { "No collection date was read, so these results are in no trend." } }))
                }
            }
        }
    }

    pub fn answered(&self) -> Markup {
        let document = &self.view.document;
        let follows = || html! { p { "Its results change with the answer, those that were reviewed too." } };
        let mark = MARKS.into_iter().find(|(mark, ..)| Some(*mark) == document.answers.decimal_mark);
        let order = ORDERS.into_iter().find(|(order, ..)| Some(*order) == document.answers.date_order);
        let answers = [
            mark.map(|(_, name, _)| (format!("The decimal mark is the {name}"), self.mark(follows()))),
            order.map(|(_, name, _)| (format!("The {name} comes first in a date"), self.order(follows()))),
            document
                .supplied_date
                .map(|(date, _)| (format!("Collected on {}", words::day(date)), self.date(follows()))),
        ];
        html! {
            @for (answer, form) in answers.into_iter().flatten().filter(|_| !document.recalled) {
                details.card.drawer.answered { summary { (answer) ": change this answer" } (form) }
            }
        }
    }

    fn form(&self, class: &str, title: &str, about: Markup, answers: Markup) -> Markup {
        self.visit.form(self.action.clone(), class, html! { div { h3 { (title) } (about) } div.buttons { (answers) } })
    }

    fn whose(&self, patient: &PatientOverview) -> Markup {
        let about = html! {
            @for finding in &self.view.document.blocking_findings() { (detail(finding)) }
            input type="hidden" name="identity" value=(patient.version);
        };
        let answers = html! {
            @if let Some(name) = unconfirmed_name(self.view, &patient.patient) {
                button name="confirm" value=(name) { "Yes, and confirm the name " (name) }
            }
            button name="accept" value="1" { "Yes, accept this report" }
            a.button href=(Link::misfiled(self.view.document.id)) { "No, it is someone else’s" }
        };
        self.form("question", &format!("Does this report belong to {}?", words::name(&patient.patient)), about, answers)
    }

    fn recalled(&self, patient: &Patient) -> Markup {
        let about = html! {
            p {
                "Nothing in the record rests on it. A result that another report also gives stays in the record."
                @if let Some(named) = misfiled::named(self.view) { " " (named) "." }
            }
        };
        let answers = html! {
            a.button href=(Link::misfiled(self.view.document.id)) { "Move or erase it" }
            button name="accept" value="1" { "Restore it, as a report of " (words::name(patient)) }
        };
        self.form("question bad", "This document was recalled", about, answers)
    }

    fn mark(&self, about: Markup) -> Markup {
        let answers = html! { @for (_, name, words) in MARKS { button name="mark" value=(name) { (words) } } };
        self.form("question", "Which is the decimal mark?", html! { (about) (self.laboratory()) }, answers)
    }

    fn order(&self, about: Markup) -> Markup {
        let answers = html! { @for (_, name, words) in ORDERS { button name="order" value=(name) { (words) } } };
        self.form("question", "Day, month or year first?", html! { (about) (self.laboratory()) }, answers)
    }

    fn date(&self, about: Markup) -> Markup {
        let (given, dates) = (self.view.document.supplied_date.map(|(date, _)| date), self.view.report.dates);
        let printed = [("received", "Received", dates.received), ("printed", "Printed", dates.printed)];
        let answers = html! {
            input type="date" name="date" value=[given] aria-label="Collection date" required;
            button { "Use this date" }
            @for (which, verb, date) in printed {
                @if let Some(date) = date {
                    button name="use" value=(which) formnovalidate { (verb) " " (words::day(date)) }
                }
            }
        };
        self.form("question", "When was the sample collected?", about, answers)
    }

    fn laboratory(&self) -> Markup {
        html! {
            @if let Some(name) = &self.view.document.reading.laboratory {
                label.check {
                    input type="checkbox" name="laboratory" value="1";
                    "Also for this patient’s other reports from " (name)
                }
            }
        }
    }
}

fn detail(finding: &Finding) -> Markup {
    html! { p { (words::sentence(&finding.message)) } }
}

pub fn settle(visit: &Visit<'_>) -> Result<Response> {
    let (gateway, caller, fields) = (visit.gateway, &visit.caller, &visit.fields);
    let id = fields.one("id")?;
    let revisited = if fields.has("confirm") {
        let view = gateway.documents().get(caller, id)?;
        super::document::require_seen(visit, &view)?;
        let (confirm, version) = (fields.each("confirm")?, fields.parsed("identity")?);
        let change = IdentityChange { confirm, version, ..IdentityChange::default() };
        gateway.patients().change_identity(caller, visit.patient_of(&view.patient)?.patient.id(), &change)?
    } else {
        let settlement = Settlement {
            date_order: fields.choice("order", ORDERS.map(|(order, name, _)| (name, order)))?,
            decimal_mark: fields.choice("mark", MARKS.map(|(mark, name, _)| (name, mark)))?,
            date: fields.parsed(if fields.has("use") { "use" } else { "date" })?,
            accept: fields.has("accept"),
            whole_laboratory: fields.has("laboratory"),
            version: fields.parsed("version")?,
        };
        gateway.documents().settle(caller, id, &settlement)?
    };
    redirect(with_outcome(back(visit, id), &revisited))
}

/// The page that asked.
pub fn back(visit: &Visit<'_>, id: DocumentId) -> Link {
    if visit.fields.has("review") {
        Link::to("/review").each("patient", visit.fields.get("patient"))
    } else {
        Link::document(id).each("page", visit.fields.get("page"))
    }
}

/// For [`outcome`].
pub fn with_outcome(link: Link, revisited: &RecheckOutcome) -> Link {
    let counts = [
        ("withdrawn", revisited.withdrawn()),
        ("held", revisited.count(Verdict::Hold)),
        ("others", revisited.documents.saturating_sub(1)),
        ("unreadable", revisited.unreadable.len()),
    ];
    let link = link.with("settled", revisited.count(Verdict::Admit));
    counts.into_iter().fold(link, |link, (name, count)| link.each(name, (count > 0).then_some(count)))
}

/// What the last answer did.
pub fn outcome(visit: &Visit<'_>) -> Result<Markup> {
    let count = |name, noun| Ok::<_, Problem>(visit.fields.parsed(name)?.map(|number| words::count(number, noun)));
    let Some(admitted) = visit.fields.parsed("settled")? else { return Ok(html! {}) };
    let (withdrawn, held) = (count("withdrawn", "result")?, count("held", "row")?);
    let (others, unreadable) = (count("others", "other report")?, count("unreadable", "report")?);
    let tone = if withdrawn.is_some() || held.is_some() || unreadable.is_some() { Tone::Caution } else { Tone::Good };
    Ok(notice(
        tone,
        html! {
            "Saved. "
            @match admitted {
                0 => "It admitted no further result.",
                _ => { (words::count(admitted, "result")) " admitted or brought up to date." }
            }
            @if let Some(withdrawn) = withdrawn { " " (withdrawn) " withdrawn." }
            @if let Some(held) = held { " " (held) " held." }
            @if let Some(others) = others { " It also reached " (others) "." }
            @if let Some(unreadable) = unreadable { " " (unreadable) " could not be read; save it again." }
        },
    ))
}

/// Nothing for a file that names several people, where confirming one name would be a guess, or that differs in more
/// than the name.
fn unconfirmed_name<'a>(view: &'a DocumentView, patient: &Patient) -> Option<&'a String> {
    let [person] = &view.report.identity.people[..] else { return None };
    let is_new = |name: &&String| !patient.names.iter().any(|known| same_name(known, name));
    let name = person.name.as_ref().filter(is_new).filter(|_| view.document.identity_doubt.is_some())?;
    let mut confirmed = patient.clone();
    confirmed.confirm_name(name);
    confirmed.mismatch(&view.report.identity.people).is_none().then_some(name)
}
