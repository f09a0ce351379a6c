//! What a document leaves open. One answer settles all its rows.

use axum::response::Response;
use chartgate_core::{DocumentId, Finding, Patient, Verdict};
use chartgate_evidence::identity::same_name;
use chartgate_evidence::layout::codes::{DATE_ORDER_UNSETTLED, NUMBER_AMBIGUOUS};
use chartgate_evidence::{DateOrder, DecimalMark};
use chartgate_gateway::{DocumentView, IdentityChange, Revisited, Settlement};
use chartgate_server::{Problem, Result};
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, notice};
use crate::visit::{Visit, redirect};
use crate::words;

/// The items to undo travel in an address, and proxies refuse long ones.
const UNDO_MAX: usize = 250;

/// `action` is [`settle`]'s address, with whatever leads back to the page that asks.
pub fn ask(visit: &Visit<'_>, view: &DocumentView, patient: &Patient, action: Link) -> Markup {
    let (document, report) = (&view.document, &view.report);
    let question = |title: &str, about: Markup, answers: Markup| {
        let content = html! { div { h3 { (title) } (about) } div.buttons { (answers) } };
        visit.form(action.clone().with("id", document.id), "question", content)
    };
    let findings = || report.findings.iter().chain(report.rows.iter().flat_map(|row| &row.findings));
    let detail = |finding: &Finding| html! { p { (words::sentence(&finding.message)) } };
    let laboratory = html! {
        @if let Some(name) = &document.reading.laboratory {
            label.check {
                input type="checkbox" name="laboratory" value="1"; "Also for this patient’s other reports from " (name)
            }
        }
    };
    let date_order = findings().find(|finding| finding.is(&DATE_ORDER_UNSETTLED));
    let is_undated =
        document.supplied_date.is_none() && report.rows.iter().any(|row| !row.earlier && row.collected.is_none());
    let obstacles = document.obstacles();
    html! {
        @if !obstacles.is_empty() {
            (question(
                &format!("Does this report belong to {}?", words::name(patient)),
                html! { @for finding in &obstacles { (detail(finding)) } },
                html! {
                    @if let Some(name) = unconfirmed_name(view, patient) {
                        button name="confirm" value=(name) { "Yes, and confirm the name " (name) }
                    }
                    button name="accept" value="1" { "Yes, accept this report" }
                    @if !view.items.is_empty() { button name="misfiled" value="1" { "No, reject its rows" } }
                },
            ))
        }
        @if let Some(finding) = findings().find(|finding| finding.is(&NUMBER_AMBIGUOUS)) {
            (question("Which is the decimal mark?", html! { (detail(finding)) (laboratory) }, html! {
                button name="mark" value="dot" { "The dot: 1,234.5" }
                button name="mark" value="comma" { "The comma: 1.234,5" }
            }))
        }
        @if let Some(finding) = date_order {
            (question("Day, month or year first?", html! { (detail(finding)) (laboratory) }, html! {
                button name="order" value="day" { "Day first: 31/12" }
                button name="order" value="month" { "Month first: 12/31" }
                button name="order" value="year" { "Year first: 24-12-31" }
            }))
        } @else if is_undated {
            (question("When was the sample collected?", html! {
                p { "No collection date was read, so these results are in no trend." }
            }, html! {
                input type="date" name="date" aria-label="Collection date" required;
                button { "Use this date" }
                @for (which, verb, date) in
                    [("received", "Received", report.dates.received), ("printed", "Printed", report.dates.printed)] {
                    @if let Some(date) = date {
                        button name="use" value=(which) formnovalidate { (verb) " " (words::day(date)) }
                    }
                }
            }))
        }
    }
}

pub fn settle(visit: &Visit<'_>) -> Result<Response> {
    let (gateway, caller, fields) = (visit.gateway, &visit.caller, &visit.fields);
    let id = fields.one("id")?;
    let back = back(visit, id);
    let revisited = if fields.has("misfiled") {
        let rejected = super::document::turn_down(visit, id)?;
        return redirect(if rejected.len() <= UNDO_MAX { back.each("decided", rejected) } else { back });
    } else if fields.has("confirm") {
        let patient = visit.patient_of(&gateway.document(caller, id)?.patient)?.patient;
        gateway.change_identity(
            caller,
            patient.id(),
            &IdentityChange { confirm: fields.each("confirm")?, ..IdentityChange::default() },
        )?
    } else {
        let settlement = Settlement {
            date_order: fields.choice(
                "order",
                [("day", DateOrder::DayFirst), ("month", DateOrder::MonthFirst), ("year", DateOrder::YearFirst)],
            )?,
            decimal_mark: fields.choice("mark", [("dot", DecimalMark::Dot), ("comma", DecimalMark::Comma)])?,
            date: fields.parsed(if fields.has("use") { "use" } else { "date" })?,
            accept: fields.has("accept"),
            whole_laboratory: fields.has("laboratory"),
            version: fields.parsed("version")?,
        };
        gateway.settle(caller, id, &settlement)?
    };
    redirect(with_outcome(back, &revisited))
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
pub fn with_outcome(link: Link, revisited: &Revisited) -> Link {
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

/// Nothing for a file that names several people, where confirming one name would be a guess.
fn unconfirmed_name<'a>(view: &'a DocumentView, patient: &Patient) -> Option<&'a String> {
    let [person] = &view.report.identity.people[..] else { return None };
    let is_new = |name: &&String| !patient.names.iter().any(|known| same_name(known, name));
    person.name.as_ref().filter(is_new).filter(|_| view.document.identity_doubt.is_some())
}
