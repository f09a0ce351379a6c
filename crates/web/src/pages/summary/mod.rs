//! The record on two or three pages, for a doctor: in the workspace, or as a file of its own.

mod entries;
mod results;

use std::collections::{BTreeMap, BTreeSet};

use axum::response::Response;
use chartgate_core::reminders::ReminderState;
use chartgate_core::{Caller, Kind};
use chartgate_gateway::{ABRIDGED_RESULTS, Gateway, SUMMARY_RESULTS_MAX, Summary, SummaryQuery};
use chartgate_server::Result;
use jiff::ToSpan;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::reminders;
use crate::link::Link;
use crate::parts::shell::{self, Section};
use crate::parts::{Tone, notice};
use crate::visit::Visit;
use crate::{assets, words};

const PERIODS: [(i16, &str); 3] = [(1, "1 year"), (2, "2 years"), (5, "5 years")];

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let (id, fields) = (visit.fields.required("patient")?, &visit.fields);
    let query =
        SummaryQuery { from: fields.parsed("from")?, to: fields.parsed("to")?, every_result: fields.has("every") };
    let (sheet, is_abridged) = sheet(visit.gateway, &visit.caller, id, &query)?;
    let here = Link::of("/summary", id);
    let periods = PERIODS.map(|(years, name)| (Some(words::today().saturating_sub(years.years())), name));
    let content = html! {
        div.toolbar {
            nav.switch aria-label="Period" {
                @for (from, name) in periods.into_iter().chain([(None, "All")]) {
                    a href=(here.clone().each("from", from))
                        aria-current=[((query.from, query.to) == (from, None)).then_some("true")] { (name) }
                }
            }
            form.buttons action="/summary" {
                input type="hidden" name="patient" value=(id);
                input type="date" name="from" value=[query.from] aria-label="From"; "to"
                input type="date" name="to" value=[query.to] aria-label="To";
                button { "Show" }
            }
            div.buttons {
                a.button href=(Link::of("/results", id)) { "Back to the record" } button.primary data-print { "Print" }
            }
        }
        @if is_abridged {
            div.screen { (notice(Tone::Caution, html! {
                span { "This period has over " (SUMMARY_RESULTS_MAX) " results, so the summary is abridged." }
                a href=(here.each("from", query.from).each("to", query.to).with("every", 1)) { "Read every result" }
            })) }
        }
        (sheet)
    };
    shell::page(visit, Section::Patients, "Summary", content)
}

/// A patient's summary as one HTML file, which loads nothing.
pub fn summary_file(
    gateway: &Gateway,
    caller: &Caller,
    patient: &str,
    query: &SummaryQuery,
) -> chartgate_gateway::Result<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Summary · chartgate" }
                style { @for (_, rules) in assets::styles() { (PreEscaped(rules)) } }
            }
            body { main { (sheet(gateway, caller, patient, query)?.0) } }
        }
    };
    Ok(page.into_string() + "\n")
}

/// It has no links, so that it is the same in both places. Also gives whether it is abridged.
fn sheet(
    gateway: &Gateway,
    caller: &Caller,
    id: &str,
    query: &SummaryQuery,
) -> chartgate_gateway::Result<(Markup, bool)> {
    let (glance, summary) = (gateway.patients().overview(caller, id)?, gateway.reads().summary(caller, id, query)?);
    let due = gateway.reads().reminders(caller, id, words::today(), 0)?.reminders;
    let due = Vec::from_iter(due.iter().filter(|it| matches!(it.state, ReminderState::Due | ReminderState::NoRecord)));
    let sheet = html! {
        article.summary {
            header {
                div {
                    h1 { (words::name(&glance.patient)) }
                    p { (shell::particulars(&glance.patient)) }
                    p.muted { "Summary of " (words::day(words::today())) }
                }
            }
            div {
                (gaps(&summary, glance.waiting))
                (entries::conflicts(&summary))
                div.lists {
                    (entries::active(&summary, Kind::Diagnosis, "Active problems"))
                    (entries::active(&summary, Kind::Medication, "Current medications"))
                    (entries::active(&summary, Kind::Allergy, "Allergies"))
                }
                (entries::past(&summary, query))
                (results::show(&summary, query))
                @if !due.is_empty() {
                    h2 { "Preventive care" }
                    p.run {
                        @for reminder in due { span { (reminder.title) ": " (reminders::in_words(reminder)) } " " }
                    }
                }
                p.muted.footnote {
                    "This summary is of what the record holds, which may be incomplete. It is not medical advice."
                }
            }
        }
    };
    Ok((sheet, summary.abridged))
}

/// What the record has, or may have, and the summary does not.
fn gaps(summary: &Summary, waiting: usize) -> Markup {
    let mut withheld = BTreeMap::<_, (usize, BTreeSet<_>)>::new();
    for one in &summary.withheld {
        let (count, names) = withheld.entry(one.reason).or_default();
        *count += 1;
        names.insert(one.name.as_str());
    }
    html! {
        @if waiting > 0 || !withheld.is_empty() || summary.abridged {
            (notice(Tone::Caution, html! {
                span {
                    strong { "Not in this summary. " }
                    @if waiting > 0 {
                        (words::waiting(waiting))
                        (if waiting == 1 { " item that waits" } else { " items that wait" }) " for review. "
                    }
                    @for (reason, (count, names)) in withheld {
                        (words::count(count, "fact")) (if count == 1 { ", because " } else { ", each because " })
                        (reason) ": " (words::some_of(names)) ". "
                    }
                    @if summary.abridged { "All but the latest " (ABRIDGED_RESULTS) " results of each test." }
                }
            }))
        }
    }
}
