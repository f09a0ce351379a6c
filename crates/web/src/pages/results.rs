//! The latest result of each test.

use std::collections::BTreeSet;

use axum::response::Response;
use chartgate_core::{FactView, Kind, Purpose};
use chartgate_gateway::{Series, Trend};
use chartgate_server::Result;
use chartgate_terms::fold;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chart, empty, notice, result, shell};
use crate::visit::Visit;
use crate::words;

const SPARKLINE_POINTS: usize = 8;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let id = glance.patient.id();
    let all = latest(visit, id, Kind::Lab, SPARKLINE_POINTS)?;
    let facts = all.iter().flat_map(|series| &series.latest);
    let undated: BTreeSet<_> = facts
        .filter(|view| view.fact.content().date().is_none())
        .filter_map(|view| view.fact.primary().document())
        .collect();
    let is_outside = |series: &&Series| series.latest[0].fact.content().lab().and_then(result::standing).is_some();
    let (outside, others): (Vec<_>, Vec<_>) = all.iter().partition(is_outside);
    let content = html! {
        @if let Some(document) = undated.first() {
            (notice(Tone::Caution, html! {
                span {
                    "Results from " (words::count(undated.len(), "report")) " have no date, so they are in no trend."
                }
                a href=(Link::document(*document)) { "Settle the date" }
            }))
        }
        @if all.is_empty() {
            (empty("No results yet", html! {
                @if glance.waiting > 0 {
                    p { "Nothing has been admitted, and some items wait for you." }
                    a.button.primary href=(Link::of("/review", id)) { "Review them" }
                } @else {
                    p { "Add laboratory reports, and each test appears here with its trend." }
                    a.button.primary href=(Link::of("/documents", id)) { "Add reports" }
                }
            }))
        }
        (section("Flagged or out of range", id, &outside))
        (section(if outside.is_empty() { "Latest results" } else { "Other results" }, id, &others))
    };
    shell::patient_page(visit, &glance, "/results", "Results", content)
}

/// Each series of a kind, by name.
pub fn latest(visit: &Visit<'_>, patient: &str, kind: Kind, depth: usize) -> Result<Vec<Series>> {
    let mut all = visit.gateway.series(&visit.caller, patient, kind, Purpose::Display, depth)?;
    all.sort_by_cached_key(|series| fold(&result::name(&series.latest[0])));
    Ok(all)
}

pub fn range(view: &FactView) -> String {
    view.fact
        .content()
        .lab()
        .map(|claim| words::reference(&claim.ref_low, &claim.ref_high, Some(claim)))
        .unwrap_or_default()
}

fn section(title: &str, patient: &str, all: &[&Series]) -> Markup {
    html! {
        @if !all.is_empty() {
            h2 { (title) " " span.muted { (all.len()) } }
            div.card {
                table.results {
                    thead {
                        tr {
                            @for header in ["Test", "Latest", "Range", "Trend", "Collected"] {
                                th scope="col" { (header) }
                            }
                        }
                    }
                    tbody {
                        @for series in all {
                            @let view = &series.latest[0];
                            @let link = Link::of("/trend", patient).with("test", &series.key);
                            @let spark = Trend::of(series.key.clone(), series.latest.clone(),
                                None).as_ref().and_then(chart::sparkline);
                            tr {
                                th scope="row" { a href=(link) { (result::name(view)) } }
                                td { (result::linked_amount(view)) " " (result::marks(view)) }
                                td.muted { (range(view)) }
                                td {
                                    @if let Some(spark) = spark {
                                        a href=(link) tabindex="-1" aria-hidden="true" { (spark) }
                                    }
                                }
                                td.muted { (result::date(view)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
