//! The latest result of each test, by panel.

use std::collections::BTreeSet;

use axum::response::Response;
use chartgate_core::{FactView, Kind, Purpose};
use chartgate_gateway::{Series, Trend, by_panel};
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chart, chip, empty, notice, result, shell};
use crate::visit::Visit;
use crate::words;

const SPARKLINE_POINTS: usize = 8;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let (id, search, only_flagged) = (glance.patient.id(), visit.fields.get("search"), visit.fields.has("flagged"));
    let all = visit.gateway.reads().series(&visit.caller, id, Kind::Lab, Purpose::Display, SPARKLINE_POINTS)?;
    let facts = all.iter().flat_map(|series| &series.latest);
    let undated: BTreeSet<_> = facts
        .filter(|view| view.fact.content().date().is_none())
        .filter_map(|view| view.fact.primary().document())
        .collect();
    let found = Vec::from_iter(all.iter().filter(|series| search.is_none_or(|search| series.matches(search))));
    let flagged = Vec::from_iter(found.iter().copied().filter(is_flagged));
    let here = Link::of("/results", id).each("search", search);
    let filters = html! {
        div.toolbar {
            nav.switch aria-label="Which results" {
                a href=(here) aria-current=[(!only_flagged).then_some("true")] { "All " (found.len()) }
                a href=(here.clone().with("flagged", 1)) aria-current=[only_flagged.then_some("true")] {
                    "Flagged or out of range " (flagged.len())
                }
            }
            form role="search" action="/results" {
                input type="hidden" name="patient" value=(id);
                input type="search" name="search" value=[search] placeholder="Test, panel or code"
                    aria-label="Search results" data-key="/";
            }
        }
    };
    let panels = by_panel(if only_flagged { flagged } else { found }, |series| &series.latest[0]);
    let is_critical = |series: &&Series| standing(series).is_some_and(|(tone, _)| tone == Tone::Bad);
    let content = html! {
        @for series in all.iter().filter(is_critical) {
            @let view = &series.latest[0];
            (notice(Tone::Bad, html! {
                span {
                    (series.name()) " " (result::amount(view.fact.content())) " is critical: " (result::moment(view)) "."
                }
                a href=(Link::trend(id, &series.key)) { "See its trend" }
            }))
        }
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
        } @else {
            (filters)
            @if panels.is_empty() {
                (empty("No test matches", html! { a.button href=(Link::of("/results", id)) { "Show every test" } }))
            }
            @for (name, tests) in &panels { (panel(name, id, tests)) }
        }
    };
    shell::patient_page(visit, &glance, "/results", "Results", content)
}

fn is_flagged(series: &&Series) -> bool {
    standing(series).is_some()
}

fn standing(series: &Series) -> Option<(Tone, &'static str)> {
    series.latest[0].fact.content().lab().and_then(result::standing)
}

fn range(view: &FactView) -> String {
    let claim = view.fact.content().lab();
    claim.map(|claim| words::reference(&claim.ref_low, &claim.ref_high, Some(claim))).unwrap_or_default()
}

fn panel(title: &str, patient: &str, all: &[&Series]) -> Markup {
    let flagged = all.iter().copied().filter(is_flagged).count();
    html! {
        h2 { (title) @if flagged > 0 { " " (chip(Tone::Caution, format!("{flagged} flagged"))) } }
        div.card {
            table.results {
                thead {
                    tr {
                        @for header in ["Test", "Latest", "Range", "Trend", "Collected"] { th scope="col" { (header) } }
                    }
                }
                tbody {
                    @for series in all {
                        @let view = &series.latest[0];
                        @let link = Link::trend(patient, &series.key);
                        @let spark = Trend::of(series.key.clone(), series.latest.clone(),
                            None).as_ref().and_then(chart::sparkline);
                        tr {
                            th scope="row" { a href=(link) { (series.name()) } }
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
