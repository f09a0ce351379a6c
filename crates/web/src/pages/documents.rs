//! A patient's documents, and the place to drop more.

use axum::response::Response;
use chartgate_core::Document;
use chartgate_evidence::layout::codes::DATE_ORDER_UNSETTLED;
use chartgate_reader::FILE_BYTES_MAX;
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chip, notice, shell};
use crate::visit::Visit;
use crate::words;

const PAGE: usize = 50;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let id = glance.patient.id();
    let limit = visit.fields.parsed("limit")?.unwrap_or(PAGE);
    let documents = visit.gateway.documents().list(&visit.caller, id, limit.saturating_add(1))?;
    let picker = html! {
        input type="hidden" name="patient" value=(id);
        label.drop {
            input type="file" multiple data-bytes-max=(FILE_BYTES_MAX) data-unnamed[!glance.patient.has_identity()];
            strong { "Drop laboratory reports here, or " span.link { "choose files" } }
            small { "PDF, text, PNG or JPEG, as many as you like. Each is kept exactly as it is." }
        }
    };
    let outcomes = [("erased", "The document is erased."), ("recalled", "The document is recalled.")];
    let content = html! {
        @if let Some(outcome) = visit.fields.choice("done", outcomes)? { (notice(Tone::Good, html! { (outcome) })) }
        (visit.form("/upload", "upload", picker))
        noscript { p { "Uploading needs JavaScript. Without it, use " code { "chartgate ingest" } "." } }
        section #uploads hidden {
            header.heading.minor {
                h2 aria-live="polite" {}
                progress aria-label="Reports read" {}
                a.button.primary hidden href=(Link::of("/results", id)) { "See the results" }
                a.button.primary hidden href=(Link::of("/review", id)) { "Review what is held" }
            }
            ul.card.rows {}
        }
        div #filed {
            @if !documents.is_empty() {
                h2 { "Filed" }
                ul.card.rows { @for document in documents.iter().take(limit) { li { (line(document)) } } }
            }
            @if documents.len() > limit {
                p.more {
                    a.button href=(Link::of("/documents", id).with("limit", limit.saturating_mul(4))) {
                        "Show older documents"
                    }
                }
            }
        }
    };
    shell::patient_page(visit, &glance, "/documents", "Documents", content)
}

/// Its laboratory, date and size, in one line.
pub fn particulars(document: &Document) -> String {
    let reading = &document.reading;
    let date = reading.dates.collected.or(document.supplied_date.map(|(date, _)| date)).map(words::day);
    let sizes = [words::count(reading.pages, "page"), words::count(reading.rows, "result")];
    let unexplained = [(reading.unread, "unread line"), (reading.open_questions, "open question")];
    let unexplained =
        unexplained.into_iter().filter(|(number, _)| *number > 0).map(|(it, noun)| words::count(it, noun));
    date.into_iter().chain(reading.laboratory.clone()).chain(sizes).chain(unexplained).collect::<Vec<_>>().join(" · ")
}

fn line(document: &Document) -> Markup {
    let reading = &document.reading;
    html! {
        div {
            a.cover href=(Link::document(document.id)) { (words::title(document)) } small { (particulars(document)) }
        }
        span.chips {
            @if document.recalled { (chip(Tone::Bad, "Recalled")) } @else {
                @if document.identity_doubt.is_some() { (chip(Tone::Bad, "Whose is it?")) }
                @if document.accepted_by.is_none() { (chip(Tone::Caution, "Not accepted")) }
                @if document.supplied_date.is_none() &&
                    reading.findings.iter().any(|finding| finding.is(&DATE_ORDER_UNSETTLED)) {
                    (chip(Tone::Caution, "Date unclear"))
                }
                @if reading.open_questions > 0 {
                    (chip(Tone::Caution, words::count(reading.open_questions, "question")))
                }
                @if reading.unread > 0 {
                    (chip(Tone::Plain, format!("{} unread", words::count(reading.unread, "line"))))
                }
            }
        }
    }
}
