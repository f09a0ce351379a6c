//! Downloads.

use std::collections::BTreeSet;

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chartgate_core::Purpose;
use chartgate_formats::fhir::write_bundle;
use chartgate_formats::write_csv;
use chartgate_gateway::Withheld;
use chartgate_server::{Problem, Result};
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{result, shell};
use crate::visit::{Visit, malformed};
use crate::words;

pub fn facts(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let (patient, format) = (&glance.patient, visit.fields.required("format")?);
    let page = visit.gateway.all_facts(&visit.caller, patient.id(), Purpose::Export)?;
    let (store, notes, mut bytes) = (visit.gateway.store().id(), page.notes(), Vec::new());
    let (extension, kind, written) = match format {
        "csv" => ("csv", "text/csv; charset=utf-8", write_csv(&mut bytes, &store, patient.id(), &page.facts, &notes)),
        "fhir" => ("json", "application/fhir+json", write_bundle(&mut bytes, &store, patient, &page.facts, &notes)),
        _ => return Err(malformed("format")),
    };
    written.map_err(Problem::internal)?;
    if !page.withheld.is_empty() && !visit.fields.has("anyway") {
        let anyway = Link::of("/export", patient.id()).with("format", format).with("anyway", 1);
        return shell::patient_page(visit, &glance, "/results", "Export", warning(&page.withheld, &anyway));
    }
    Ok(download(&format!("{}-{}.{extension}", patient.id(), words::today()), kind, bytes))
}

/// Always saved and never shown, since a file can hold anything.
pub fn original(visit: &Visit<'_>) -> Result<Response> {
    let (document, bytes) = visit.gateway.documents().original(&visit.caller, visit.fields.one("id")?)?;
    Ok(download(&words::title(&document), "application/octet-stream", bytes))
}

fn warning(withheld: &[Withheld], anyway: &Link) -> Markup {
    html! {
        section.card.padded.stack {
            h2.flush { "This export leaves out " (words::count(withheld.len(), "fact")) }
            @for reason in BTreeSet::from_iter(withheld.iter().map(|one| one.reason)) {
                p { (result::withheld(withheld, reason)) }
            }
            div.buttons {
                @if let Some(first) = withheld.first() {
                    a.button.primary href=(Link::why(first.fact).with("cell", 1)) { "Check them against the page" }
                }
                a.button href=(anyway) { "Download without them" }
            }
            small { "The file names each one that it leaves out, and gives no value for it." }
        }
    }
}

fn download(name: &str, kind: &str, bytes: Vec<u8>) -> Response {
    let plain = name.replace(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter), "_");
    let encoded: String = form_urlencoded::byte_serialize(plain.as_bytes()).collect();
    let disposition = format!("attachment; filename*=UTF-8''{encoded}");
    ([(CONTENT_TYPE, kind.to_owned()), (CONTENT_DISPOSITION, disposition)], bytes).into_response()
}
