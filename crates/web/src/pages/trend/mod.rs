//! One test over time: a chart, and a table of the same.

pub mod names;

use std::collections::BTreeSet;

use axum::response::Response;
use chartgate_gateway::{Entity, Error, Point, Trend};
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chart, empty, notice, result, shell, table};
use crate::visit::Visit;
use crate::words;
use names::Names;

const POINTS: usize = 30;
const POINTS_MAX: usize = 5000;
const OVERLAYS_MAX: usize = 12;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let (id, test) = (glance.patient.id(), visit.fields.required("test")?);
    let limit = visit.fields.parsed("points")?.unwrap_or(POINTS).clamp(1, POINTS_MAX);
    let mut trends = visit.gateway.reads().trends(&visit.caller, id, test, visit.fields.get("unit"), limit)?;
    trends.sort_by_key(|trend| trend.series != test);
    let mut trend = trends.into_iter().next().ok_or(Error::NotFound(Entity::Custom("test in this record")))?;
    let mut with = visit.fields.each::<String>("with")?;
    with.retain(|key| *key != trend.series);
    with.truncate(OVERLAYS_MAX);
    for key in BTreeSet::from_iter(&with) {
        let others = visit.gateway.reads().trends(&visit.caller, id, key, trend.unit.as_deref(), limit)?;
        others.into_iter().filter(|other| other.series == *key).for_each(|other| trend.overlay(other));
    }
    let (trend, here) = (&trend, Link::trend(id, test).each("with", &with));
    let (units, names) = (units(trend), Names::load(visit, id, trend)?);
    let content = html! {
        header.heading.minor {
            h2 { (trend.name) @if let Some(unit) = &trend.unit { " " span.muted { (unit) } } }
            @if units.len() > 1 {
                nav.switch aria-label="Unit" {
                    @for unit in units {
                        a href=(here.clone().with("unit", unit).with("points", limit))
                            aria-current=[(trend.unit.as_deref() == Some(unit)).then_some("true")] {
                            (unit)
                        }
                    }
                }
            }
        }
        (left_out(trend))
        (names.similar(&with))
        @if trend.points.is_empty() {
            (empty("Nothing to draw yet", html! {
                p { "A trend needs a collection date, and a scan must be confirmed first." }
                a.button href=(Link::of("/results", id)) { "Back to the results" }
            }))
        } @else {
            @if let Some(chart) = chart::trend(trend) { figure.card { (chart) (legend(trend)) } }
            div.card { (table("Results", &["Collected", "Result", "Range", "As recorded", "Source"], html! {
                @for point in trend.points.iter().rev() { (row(point, trend.unit.as_deref())) }
            })) }
        }
        (names.editor(trend)?)
        @if trend.truncated {
            p.more {
                "Only the latest " (limit) " results are shown. "
                @if limit < POINTS_MAX {
                    a.button href=(here.each("unit", &trend.unit).with("points", limit * 10)) { "Show older results" }
                }
            }
        }
    };
    shell::patient_page(visit, &glance, "/results", "Trend", content)
}

/// Whatever the test has and the chart does not.
fn left_out(trend: &Trend) -> Markup {
    let unconverted = Vec::from_iter(trend.unconverted().filter_map(|point| point.printed.fact.content().lab()));
    let units = BTreeSet::from_iter(unconverted.iter().map(|claim| claim.unit.as_deref().unwrap_or("no unit")));
    let undrawn = trend.points.iter().filter(|point| point.value.is_none()).count();
    let worded = if undrawn < trend.points.len() { undrawn - unconverted.len() } else { 0 };
    html! {
        @for reason in BTreeSet::from_iter(trend.withheld.iter().map(|one| one.reason)) {
            (notice(Tone::Caution, html! { span { (result::withheld(&trend.withheld, reason)) } }))
        }
        @if !unconverted.is_empty() {
            (notice(Tone::Caution, html! {
                "In the table and not in the chart: " (words::count(unconverted.len(), "result"))
                " in a unit that does not convert (" (words::some_of(units)) ")."
            }))
        }
        @if worded > 0 {
            (notice(Tone::Plain, html! {
                "In the table and not in the chart: " (words::count(worded, "result")) " in words."
            }))
        }
    }
}

/// Those that were printed, and the vocabulary's usual one.
fn units(trend: &Trend) -> BTreeSet<&str> {
    let facts = trend.points.iter().map(|point| &point.printed.fact);
    let measures = facts.filter_map(|fact| Some(fact.meaning().measure(fact.content().lab()?)));
    measures.flat_map(|(test, printed)| [printed, printed.and(test).and_then(|test| test.unit())]).flatten().collect()
}

fn legend(trend: &Trend) -> Markup {
    let claims = || trend.points.iter().filter_map(|point| point.printed.fact.content().lab());
    html! {
        figcaption.legend {
            @if trend.points.iter().any(|point| point.ref_low.is_some() || point.ref_high.is_some()) {
                span.range { "Printed range" }
            }
            @if claims().any(|claim| result::standing(claim).is_some()) { span.outside { "Flagged or out of range" } }
            @if claims().any(|claim| claim.comparator.is_some()) {
                span { "▽ Below this limit" } span { "△ Above this limit" }
            }
        }
    }
}

fn row(point: &Point, unit: Option<&str>) -> Markup {
    let (view, support) = (&point.printed, point.printed.fact.primary());
    let laboratory = support.page.as_ref().and_then(|page| page.laboratory.as_ref());
    html! {
        tr {
            td.tight { (result::date(view)) }
            td.tight {
                a.amount href=(Link::source(&view.fact)) { (result::converted(point, unit)) }
                " " (result::marks(view))
            }
            td.muted.tight { (words::reference(&point.ref_low, &point.ref_high, view.fact.content().lab())) }
            td.muted.tight { (view.fact.content()) }
            td.tight { a.muted href=(Link::why(view.fact.id())) { (laboratory.unwrap_or(&support.source)) } }
        }
    }
}
