//! Uploads. The script sends one file at a time, and shows the line that comes back.

use axum::response::{Html, IntoResponse, Response};
use chartgate_core::codes::NO_RESULTS;
use chartgate_core::{Patient, describe_reply};
use chartgate_gateway::RowOutcome::{Admitted, Known, Refused, Settled};
use chartgate_gateway::{Documents, Error, Filed, FilingOptions, Prepared, Upload};
use chartgate_reader::ReadError;
use chartgate_server::{Json, Result};
use maud::{Markup, html};

use super::replies;
use crate::link::Link;
use crate::parts::{Tone, chip};
use crate::visit::{Visit, malformed};
use crate::words;

pub fn file(visit: &Visit<'_>) -> Result<Response> {
    let patient = visit.patient()?.patient;
    let name = visit.fields.required("name")?;
    Documents::check_may_file(&visit.caller, patient.id())?;
    let line = match prepare(visit) {
        Ok(prepared) => {
            let options = FilingOptions { adopt_identity: !visit.fields.has("several"), ..FilingOptions::default() };
            filed(name, &visit.gateway.file(&visit.caller, patient.id(), &prepared, options)?)
        }
        Err(Error::Unreadable(error @ (ReadError::PasswordNeeded | ReadError::WrongPassword))) => html! {
            li data-failed="1" {
                div { (name) small { (words::sentence(&error.to_string())) } }
                form.inline data-password {
                    input type="password" aria-label="Password" placeholder="Password" required; button { "Open" }
                }
            }
        },
        Err(error) => return Err(error.into()),
    };
    Ok(Html(line.into_string()).into_response())
}

/// Reads one file of a batch and stores nothing, to learn whether the batch names several people before a patient
/// takes an identity from it. `seen` is what the answer for the file before gave.
pub fn survey(visit: &Visit<'_>) -> Result<Response> {
    let seen = visit.fields.get("seen").map(serde_json::from_str).transpose().map_err(|_| malformed("seen"))?;
    let mut seen: Patient = seen.unwrap_or_default();
    let prepared = prepare(visit)?;
    let several =
        seen.learn_and_find_other_person(&prepared.report().identity.people, prepared.report().dates.collected);
    Ok(Json(serde_json::json!({ "seen": seen, "several": several })).into_response())
}

fn prepare(visit: &Visit<'_>) -> chartgate_gateway::Result<Prepared> {
    let (name, password) =
        (visit.fields.get("name").map(str::to_owned), visit.fields.raw("password").map(str::to_owned));
    visit.gateway.prepare(Upload { bytes: visit.body.to_vec(), name, password, ..Upload::default() })
}

fn filed(name: &str, filed: &Filed) -> Markup {
    let rows = |outcome| filed.decisions.iter().filter(move |row| row.outcome() == outcome);
    let [admitted, known, decided, held] = [Admitted, Known, Settled, Refused].map(|outcome| rows(outcome).count());
    let undated = rows(Admitted).chain(rows(Known)).filter(|row| row.row.collected.is_none()).count();
    let missed = filed.unread.len();
    let questions = filed.questions.iter().filter(|asked| asked.open).count();
    html! {
        li data-admitted=(admitted) data-held=(held) data-missed=(missed) data-questions=(questions) {
            div {
                a.cover href=(Link::document(filed.document)) { (name) }
                @if filed.repeated { small { "This file was already here." } }
                @for asked in &filed.questions {
                    small {
                        @match &asked.answer {
                            None => (asked.text),
                            Some(given) => {
                                (replies::subject(asked.about, &asked.words)) ": " (describe_reply(&given.reply))
                                ", as " (given.by) " said"
                            }
                        }
                    }
                }
                @for finding in &filed.findings {
                    small {
                        (words::sentence(&finding.message))
                        @if finding.is(&NO_RESULTS) { " Open it to add results by hand." }
                    }
                }
            }
            span.chips {
                @if questions > 0 { (chip(Tone::Caution, words::count(questions, "question"))) }
                @for (number, tone, what) in [
                    (admitted, Tone::Good, "admitted"),
                    (known, Tone::Plain, "already known"),
                    (decided, Tone::Plain, "already decided"),
                    (held, Tone::Caution, "held"),
                    (undated, Tone::Caution, "without a date"),
                    (missed, Tone::Plain, "missed"),
                ] {
                    @if number > 0 { (chip(tone, format!("{number} {what}"))) }
                }
            }
        }
    }
}
