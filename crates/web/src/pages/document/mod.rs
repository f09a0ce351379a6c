//! A document's page, with each row outlined by what became of it.

mod lines;
pub mod misfiled;
pub mod missed;

use std::collections::BTreeSet;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Response};
use chartgate_core::{DocumentId, QuestionView};
use chartgate_evidence::layout::codes::PAGE_DAMAGED;
use chartgate_gateway::{DocumentView, Entity, Error};
use chartgate_server::Result;
use maud::{Markup, html};

use super::questions::{self, Questions};
use super::{documents, replies};
use crate::link::Link;
use crate::parts::sheet::{Sheet, outline};
use crate::parts::{Tone, chip, notice, shell};
use crate::visit::Visit;
use crate::words;
use lines::{Fate, Line, lines};

/// Sharp on a dense screen at the width of a crop.
const DPI: u32 = 170;
/// Pages are listed this far on each side of the one that is shown.
const PAGER_REACH: u32 = 4;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let view = visit.gateway.documents().get(&visit.caller, visit.fields.one("id")?)?;
    let (glance, document) = (visit.patient_of(&view.patient)?, &view.document);
    let (number, chosen) = (visit.fields.parsed("page")?.unwrap_or(1), visit.fields.parsed::<u64>("row")?);
    let sheet = Sheet::of(document.id, &view.report, number).ok_or(Error::NotFound(Entity::Page))?;
    let (lines, takes_results) = (lines(&view, number), document.blocking_findings().is_empty());
    let drawn = missed::chosen_box(visit)?.filter(|_| takes_results);
    let unread: Vec<_> = view.report.unread.iter().filter(|line| line.page == number).collect();
    let add_at = |bounds| takes_results.then(|| missed::link(document.id, number, bounds));
    let outlines = html! {
        @for line in &unread {
            a href=[add_at(line.bounds)] tabindex="-1" data-swap[takes_results] { (outline(line.bounds, "unread")) }
        }
        @for line in &lines { (line.outline(document.id, chosen)) }
        @if let Some(drawn) = drawn { (outline(drawn, "cell chosen")) }
    };
    let unrecorded = lines.iter().find(|line| line.is(chosen) && matches!(line.fate, Fate::Unrecorded));
    let adder = html! {
        @if takes_results { (missed::form(visit, &view, sheet.page, drawn, unrecorded.and_then(|line| line.row))) }
    };
    let here = |path| Link::to(path).with("page", number);
    let asks = Questions::new(visit, &view, here("/document/settle"));
    let content = html! {
        header.heading.minor {
            div {
                h2 { (words::title(document)) @if document.recalled { " " (chip(Tone::Bad, "Recalled")) } }
                p.muted { (documents::particulars(document)) " · Filed by " (document.filed_by.source) }
            }
            div.buttons {
                (pager(&view, number))
                a.button href=(Link::to("/document/original").with("id", document.id)) { "Original file" }
                a.button href=(Link::misfiled(document.id)) { "Misfiled or void?" }
            }
        }
        (questions::outcome(visit)?)
        @if let Some(admitted) = visit.fields.parsed("moved")? {
            (notice(Tone::Good, html! { "Moved to this record. " (words::count(admitted, "result")) " admitted." }))
        }
        (asks.open(&glance))
        (asks.answered())
        @for asked in QuestionView::all(&view.report, Some(document)).iter().filter(|_| !document.recalled) {
            (replies::question(visit, &view, asked, &here("/document/reply")))
        }
        @for finding in view.report.findings.iter().filter(|finding| finding.is(&PAGE_DAMAGED)) {
            (notice(Tone::Caution, html! { (words::sentence(&finding.message)) }))
        }
        (scans(visit, document.id, number, &lines))
        div.document.recalled[document.recalled] {
            figure {
                figcaption.legend {
                    @if !document.recalled {
                        span.admitted { "Admitted" } span.held { "Held" } span.unread { "Not recorded" }
                    }
                    @if !sheet.page.hidden.is_empty() { span { "Hidden text was ignored" } }
                    @if takes_results { span.hint { "Draw a box to add a missed result" } }
                }
                div.paper tabindex="0" role="group" aria-label="The page"
                    data-draw=[takes_results.then(|| Link::document(document.id).with("page", number))] {
                    (sheet.whole(outlines))
                }
            }
            aside.card aria-label="Results on this page" {
                @if drawn.is_some() { (adder) }
                @if lines.is_empty() && unread.is_empty() { p.muted.padded { "No result was read on this page." } }
                ul.rows.dense {
                    @for line in &lines { (line.entry(document.id, glance.patient.id(), chosen)) }
                    @for line in &unread {
                        li {
                            div.muted {
                                @match add_at(line.bounds) {
                                    Some(link) => a.cover href=(link) data-swap { (line.text) },
                                    None => (line.text),
                                }
                            }
                            (chip(Tone::Plain, "Not read"))
                        }
                    }
                }
                @if drawn.is_none() { (adder) }
            }
        }
    };
    shell::patient_page(visit, &glance, "/documents", "Document", content)
}

pub fn image(visit: &Visit<'_>) -> Result<Response> {
    let png =
        visit.gateway.documents().page_image(&visit.caller, visit.fields.one("id")?, visit.fields.one("page")?, DPI)?;
    // Every crop of a page is this one picture, so the browser keeps it for a while, and for this session alone.
    Ok(([(CONTENT_TYPE, "image/png"), (CACHE_CONTROL, "private, max-age=900"), (VARY, "Cookie")], png).into_response())
}

/// For a form that is about a document, and whose change names no version of it.
pub fn require_seen(visit: &Visit<'_>, view: &DocumentView) -> Result<()> {
    let stale = || chartgate_gateway::Stale::Outdated("document");
    let is_seen = visit.fields.parsed("version")?.is_none_or(|seen: u64| seen == view.version);
    is_seen.then_some(()).ok_or_else(|| Error::Stale(stale()).into())
}

fn pager(view: &DocumentView, shown: u32) -> Markup {
    let numbers = view.report.pages.iter().map(|page| page.number);
    let last = numbers.clone().max().unwrap_or(1);
    html! {
        @if last > 1 {
            nav.switch aria-label="Pages" {
                @for number in numbers.filter(|number| [1, last].contains(number) || number.abs_diff(shown) <=
                    PAGER_REACH) {
                    a href=(Link::document(view.document.id).with("page", number)) data-swap
                        aria-current=[(number == shown).then_some("page")] {
                        @if number == shown { "Page " } (number)
                    }
                }
            }
        }
    }
}

/// Offers to confirm, at once, the results on this page that were read by OCR.
fn scans(visit: &Visit<'_>, document: DocumentId, page: u32, lines: &[Line<'_>]) -> Markup {
    let unconfirmed = lines.iter().filter_map(|line| match line.fate {
        Fate::Admitted(view) if view.fact.primary().is_unconfirmed_scan() => Some(view.fact.id()),
        _ => None,
    });
    let facts: BTreeSet<_> = unconfirmed.collect();
    let action = Link::to("/fact/confirm").with("document", document).with("page", page).each("id", &facts);
    html! {
        @if !facts.is_empty() {
            (visit.form(action, "question", html! {
                div {
                    h3 { "Does the list agree with the scan?" }
                    p {
                        "This page was read by OCR. "
                        "Until you confirm its results, they are in no trend, export or reminder."
                    }
                }
                button { "Yes, confirm " (words::count(facts.len(), "result")) }
            }))
        }
    }
}
