//! Downloads.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chartgate_core::Purpose;
use chartgate_server::{Problem, Result};

use crate::visit::{Visit, malformed};
use crate::words;

pub fn facts(visit: &Visit<'_>) -> Result<Response> {
    let patient = visit.patient()?.patient;
    let facts = visit.gateway.all_facts(&visit.caller, patient.id(), Purpose::Export)?.facts;
    let (store, mut bytes) = (visit.gateway.id(), Vec::new());
    let (extension, kind, written) = match visit.fields.required("format")? {
        "csv" => {
            ("csv", "text/csv; charset=utf-8", chartgate_formats::write_csv(&mut bytes, &store, patient.id(), &facts))
        }
        "fhir" => (
            "json",
            "application/fhir+json",
            chartgate_formats::fhir::write_bundle(&mut bytes, &store, &patient, &facts),
        ),
        _ => return Err(malformed("format")),
    };
    written.map_err(Problem::internal)?;
    Ok(download(&format!("{}-{}.{extension}", patient.id(), words::today()), kind, bytes))
}

/// Always saved and never shown, since a file can hold anything.
pub fn original(visit: &Visit<'_>) -> Result<Response> {
    let (document, bytes) = visit.gateway.original(&visit.caller, visit.fields.one("id")?)?;
    Ok(download(&words::title(&document), "application/octet-stream", bytes))
}

fn download(name: &str, kind: &str, bytes: Vec<u8>) -> Response {
    let plain = name.replace(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter), "_");
    let encoded: String = form_urlencoded::byte_serialize(plain.as_bytes()).collect();
    let disposition = format!("attachment; filename*=UTF-8''{encoded}");
    ([(CONTENT_TYPE, kind.to_owned()), (CONTENT_DISPOSITION, disposition)], bytes).into_response()
}
