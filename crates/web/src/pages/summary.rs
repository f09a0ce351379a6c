//! The record on a page or two, to print.

use axum::response::Response;
use chartgate_core::Kind;
use chartgate_server::Result;
use maud::html;

use super::history::{LISTS, list};
use super::reminders;
use super::results::{latest, range};
use crate::link::Link;
use crate::parts::shell::{self, Section};
use crate::parts::{Tone, notice, result, table};
use crate::visit::Visit;
use crate::words;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let (patient, id) = (&glance.patient, glance.patient.id());
    let (results, due) = (latest(visit, id, Kind::Lab, 2)?, reminders::load(visit, id)?.reminders);
    let content = html! {
        header.heading {
            div {
                h1 { (words::name(patient)) }
                p.muted { (shell::particulars(patient)) " · Summary of " (words::day(words::today())) }
            }
            div.buttons {
                a.button href=(Link::of("/results", id)) { "Back to the record" } button.primary data-print { "Print" }
            }
        }
        @if glance.waiting > 0 {
            (notice(Tone::Caution, html! {
                "Waiting for review: " (words::waiting(glance.waiting)) ". What is held is not in this summary."
            }))
        }
        h2 { "Medications" }
        div.card { (list(&latest(visit, id, Kind::Medication, 1)?)) }
        div.columns {
            @for (kind, title) in LISTS {
                section { h2 { (title) } div.card { (list(&latest(visit, id, kind, 1)?)) } }
            }
        }
        @if !results.is_empty() {
            h2 { "Latest results" }
            div.card { (table("Latest results", &["Test", "Result", "Range", "Collected", "Before that"], html! {
                @for series in &results {
                    @let view = &series.latest[0];
                    tr {
                        th scope="row" { (result::name(view)) }
                        td.tight { (result::linked_amount(view)) " " (result::marks(view)) }
                        td.muted.tight { (range(view)) }
                        td.muted.tight { (result::date(view)) }
                        td.muted.tight {
                            @if let Some(before) = series.latest.get(1) {
                                (result::linked_amount(before)) ", " (result::moment(before))
                            }
                        }
                    }
                }
            })) }
        }
        @if !due.is_empty() {
            h2 { "Reminders" }
            ul.card.rows {
                @for reminder in &due {
                    li {
                        div {
                            (reminder.title) small {
                                (reminder.guideline) @if !reminder.might_change.is_empty() {
                                    " · Something unconfirmed might change this"
                                }
                            }
                        }
                        div.standing { (reminders::standing(reminder)) }
                    }
                }
            }
        }
        p.muted.footnote {
            "This summary lists what the record holds, which may be incomplete. It is not medical advice."
        }
    };
    shell::page(visit, Section::Patients, "Summary", content)
}
