//! Why a fact is in the record, and what a reviewer can still do about it.

use axum::response::Response;
use chartgate_core::{Basis, FactView, Kind, State, Status, Write, describe_reply};
use chartgate_gateway::{FactHistory, SupportDetails};
use chartgate_server::Result;
use maud::{Markup, html};

use super::review;
use crate::link::Link;
use crate::parts::sheet::Sheet;
use crate::parts::{Tone, chip, editor, notice, result, shell};
use crate::visit::{Visit, redirect};
use crate::words;

/// Each crop reads its document, and a result can be reprinted in any number of later reports.
const CROPS_MAX: usize = 3;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let why = visit.gateway.ledger().why(&visit.caller, visit.fields.one("id")?)?;
    let (view, fact) = (&why.fact, &why.fact.fact);
    if visit.fields.has("cell") {
        return redirect(Link::source(fact));
    }
    let glance = visit.patient_of(&fact.write().patient)?;
    let is_result = fact.write().kind() == Kind::Lab;
    let content = html! {
        header.heading.minor {
            div {
                h2 { (result::name(view)) " " (result::amount(fact.content())) " " (result::marks(view)) }
                p.muted {
                    (words::kind(fact.write().kind())) " · " (result::moment(view)) " · Fact " (fact.id())
                }
            }
            @if is_result && fact.is_current() {
                a.button href=(Link::trend(glance.patient.id(), &fact.meaning().series)) {
                    "See the trend"
                }
            }
        }
        (standing(visit, view))
        (undoer(visit, &why))
        div.document {
            div {
                @for (index, reason) in why.supports.iter().enumerate() { (support(visit, reason, index < CROPS_MAX)?) }
                @if !why.decided.is_empty() {
                    section.card { h3.padded { "Decided conflicts" } (review::decisions(visit, &why.decided)?) }
                }
                @if fact.is_current() { (corrector(visit, view)) }
            }
            (history(&why))
        }
    };
    shell::patient_page(visit, &glance, if is_result { "/results" } else { "/history" }, "Why it is here", content)
}

/// A fact is never overwritten: it is superseded, or taken back.
pub fn correct(visit: &Visit<'_>) -> Result<Response> {
    let fact = visit.gateway.ledger().why(&visit.caller, visit.fields.one("id")?)?.fact.fact;
    let patient = visit.patient_of(&fact.write().patient)?.patient;
    let same = Write {
        replaces: Some(fact.id()),
        episode: fact.write().episode.clone(),
        panel: fact.write().panel.clone(),
        as_printed: fact.write().as_printed,
        ..Write::new(patient.id(), fact.content().clone())
    };
    let write = if visit.fields.has("withdraw") {
        Write { status: Some(Status::EnteredInError), ..same }
    } else {
        editor::typed(&Write { document: fact.primary().document().map(String::from), ..same }, &visit.fields)?
    };
    let decision =
        visit.gateway.reviews().enter(&visit.caller, &write, None, Some(visit.fields.required("reason")?))?;
    redirect(Link::why(decision.fact.unwrap_or(fact.id())))
}

pub fn confirm(visit: &Visit<'_>) -> Result<Response> {
    let mut last = visit.fields.one("id")?;
    for id in visit.fields.each("id")? {
        last = visit.gateway.reviews().confirm(&visit.caller, id)?.fact.unwrap_or(id);
    }
    let document = visit.fields.parsed("document")?.map(Link::document);
    redirect(document.map_or(Link::why(last), |link| link.each("page", visit.fields.get("page"))))
}

pub fn undo(visit: &Visit<'_>) -> Result<Response> {
    let id = visit.fields.one("id")?;
    visit.gateway.reviews().undo_fact(&visit.caller, id, visit.fields.parsed("version")?)?;
    // An undone correction leads to the value that is back.
    let fact = visit.gateway.ledger().why(&visit.caller, id)?.fact.fact;
    redirect(Link::why(fact.replaces().filter(|_| !fact.is_current()).unwrap_or(id)))
}

/// For what a reviewer last did to it outside the queue.
fn undoer(visit: &Visit<'_>, why: &FactHistory) -> Markup {
    let last = why.events.last().and_then(|logged| Some(logged).zip(logged.event.as_ref()));
    let Some((logged, event)) = last.filter(|(_, event)| event.can_be_undone_on_fact()) else { return html! {} };
    let action = Link::to("/fact/undo").with("id", why.fact.fact.id()).with("version", logged.entry);
    let content = html! {
        span { (event.title()) " by " (event.actor) " on " (words::moment(logged.at)) "." } button { "Undo" }
    };
    visit.form(action, "notice plain", content)
}

fn standing(visit: &Visit<'_>, view: &FactView) -> Markup {
    html! {
        @match view.fact.state() {
            State::Superseded { by } => (notice(Tone::Caution, html! {
                span { "This fact was superseded." } a href=(Link::why(*by)) { "See what replaced it" }
            })),
            State::Withdrawn { reason, .. } => (notice(Tone::Bad, html! { "This fact was withdrawn: " (reason) })),
            State::Current if view.fact.primary().is_unconfirmed_scan() => {
                (visit.form(Link::to("/fact/confirm").with("id", view.fact.id()), "question", html! {
                    div {
                        h3 { "Does the scan say this?" }
                        p { "It was read by OCR. Until you confirm it, it is in no trend, export or reminder." }
                    }
                    button.primary { "Yes, confirm it" }
                }))
            }
            State::Current if view.fact.primary().is_as_printed() => (notice(Tone::Plain, html! {
                "The page does not prove which test this is, so it has no code and is not used for care. "
                "If you know its specimen or LOINC code, correct it below."
            })),
            State::Current => {}
        }
        @if let Some(why) = view.fact.primary().unchecked().filter(|_| view.fact.is_current()) {
            (notice(Tone::Caution, html! { (words::sentence(&why.message)) }))
        }
        @for conflict in &view.conflicts {
            (notice(Tone::Bad, html! {
                span { (words::sentence(&conflict.message)) } a href=(Link::item(conflict.entry)) { "See both sides" }
            }))
        }
    }
}

fn support(visit: &Visit<'_>, reason: &SupportDetails, with_crop: bool) -> Result<Markup> {
    let support = &reason.support;
    let mut crop = None;
    if let (Some(id), Some(row), Some(link), true) = (support.document(), support.row(), Link::cell(support), with_crop)
    {
        let report = visit.gateway.documents().get(&visit.caller, id)?.report;
        crop =
            Sheet::of(id, &report, row.page).map(|sheet| sheet.crop(row.boxes.row, Some(row.boxes.value), 30.0, &link));
    }
    Ok(html! {
        section.card.padded.stack {
            h3 {
                @match support.basis {
                    Basis::Source => { "Sent by " (support.source) ", an authoritative source" }
                    Basis::Document => "Found on the page",
                    Basis::Review => {
                        (if support.proposed_by.is_some() { "Approved by " } else { "Entered by " }) (support.source)
                    }
                }
            }
            @if let Some(crop) = crop { (crop) }
            dl {
                dt { "Says" } dd { (support.write.content) }
                @if let Some(reference) = support.write.content.lab().and_then(|claim| claim.ref_text.as_ref()) {
                    dt { "Reference" } dd { (reference) }
                }
                @if let Some(document) = &reason.document {
                    dt { "Document" }
                    dd {
                        a href=(Link::cell(support).unwrap_or(Link::document(document.id))) { (words::title(document)) }
                        ", filed by " (document.filed_by.source)
                    }
                }
                @if let Some(given) = support.row().and_then(|row| row.reply.as_ref()) {
                    dt { "Reply" }
                    dd { (describe_reply(&given.reply)) ", by " (given.by) " on " (words::moment(given.at)) }
                }
                @if let Some(why) = &support.overridden {
                    dt { (if support.place_by_hand().is_some() { "Reason" } else { "Override" }) } dd { (why) }
                }
                @if let Some(proposer) = &support.proposed_by { dt { "Proposed by" } dd { (proposer) } }
                @if let Some(extractor) = support.extractor() { dt { "Extracted by" } dd { (extractor.name) } }
                dt { "Recorded" } dd { (words::moment(support.at)) ", ledger entry " (support.entry) }
                @if let Some((policy, rules)) = reason.policy.as_ref().zip(reason.verifier.as_ref()) {
                    dt { "Under" }
                    dd { "rules " (rules) ", policy " code title=(policy) { (policy.get(..12).unwrap_or(policy)) } }
                }
            }
        }
    })
}

fn corrector(visit: &Visit<'_>, view: &FactView) -> Markup {
    html! {
        div.card {
            details.drawer {
                summary { "Correct or withdraw it" }
                (visit.form(Link::why(view.fact.id()), "stack", html! {
                    (editor::inputs(view.fact.write(), Some("value")))
                    (editor::reason("Kept in the ledger", true))
                    div.buttons {
                        button.primary { "Save the correction" }
                        button.danger name="withdraw" value="1" { "Withdraw it" }
                    }
                }))
            }
        }
    }
}

fn history(why: &FactHistory) -> Markup {
    html! {
        aside.card aria-label="Its history" {
            @if !why.fact.purposes.is_empty() {
                h3.padded { "Admitted for" }
                p.chips.padded {
                    @for purpose in &why.fact.purposes { (chip(Tone::Good, words::label(purpose.as_str()))) }
                }
            }
            h3.padded { "In the ledger" }
            ul.rows.dense {
                @for (logged, event) in why.events.iter().filter_map(|logged| Some(logged).zip(logged.event.as_ref())) {
                    li {
                        div {
                            (event.title()) " · " (event.actor) small { (words::moment(logged.at)) }
                            @if let Some(subject) = &event.subject { small { (subject) } }
                            @if let Some(reason) = &event.reason { small { (reason) } }
                        }
                    }
                }
                @for (what, versions) in [("Replaces ", &why.replaced), ("Replaced by ", &why.replaced_by)] {
                    @for other in versions {
                        li { div { (what) a href=(Link::why(other.fact.id())) { (other.fact.content()) } } }
                    }
                }
            }
        }
    }
}
