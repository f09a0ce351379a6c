//! One test over time: a chart, and a table of the same.

use std::collections::BTreeSet;

use axum::response::Response;
use chartgate_gateway::{Error, Point, Trend};
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chart, empty, notice, result, shell, table};
use crate::visit::Visit;
use crate::words;

const POINTS: usize = 30;
const POINTS_MAX: usize = 5000;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let (id, test) = (glance.patient.id(), visit.fields.required("test")?);
    let limit = visit.fields.parsed("points")?.unwrap_or(POINTS).clamp(1, POINTS_MAX);
    let mut trends = visit.gateway.trends(&visit.caller, id, test, visit.fields.get("unit"), limit)?;
    trends.sort_by_key(|trend| trend.series != test);
    let trend = trends.first().ok_or(Error::NotFound("test in this record"))?;
    let here = Link::of("/trend", id).with("test", test);
    let units = units(trend);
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
        @if trend.points.is_empty() {
            (empty("Nothing to draw yet", html! {
                p {
                    "A trend needs a collection date, and a scan must be confirmed first. "
                    "Open the result to see which it lacks."
                }
                a.button href=(Link::of("/results", id)) { "Back to the results" }
            }))
        } @else {
            @if trend.left_out > 0 {
                (notice(Tone::Caution, html! {
                    "Left out for want of a date, or as an unconfirmed scan: " (words::count(trend.left_out, "result"))
                    "."
                }))
            }
            @if let Some(chart) = chart::trend(trend) { figure.card { (chart) (legend(trend)) } }
            div.card { (table("Results", &["Collected", "Result", "Range", "As printed", "Source"], html! {
                @for point in trend.points.iter().rev() { (row(point, trend.unit.as_deref())) }
            })) }
        }
        @if trend.truncated && limit < POINTS_MAX {
            p.more {
                a.button href=(here.each("unit", &trend.unit).with("points", limit * 10)) { "Show older results" }
            }
        }
    };
    shell::patient_page(visit, &glance, "/results", "Trend", content)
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
    let comparator = view.fact.content().lab().and_then(|claim| claim.comparator);
    let laboratory = support.page.as_ref().and_then(|page| page.laboratory.as_ref());
    html! {
        tr {
            td.tight { (result::date(view)) }
            td.tight {
                @match &point.value {
                    Some(value) => a.amount href=(Link::source(&view.fact)) {
                        b { (words::sign(comparator)) (value) } " " (result::unit(unit.unwrap_or_default()))
                    },
                    None => (result::linked_amount(view)),
                }
                " " (result::marks(view))
            }
            td.muted.tight { (words::reference(&point.ref_low, &point.ref_high, view.fact.content().lab())) }
            td.muted.tight { (view.fact.content()) }
            td.tight { a.muted href=(Link::why(view.fact.id())) { (laboratory.unwrap_or(&support.source)) } }
        }
    }
}
