//! Medications on a timeline, with diagnoses, treatments and allergies.

use std::collections::BTreeMap;

use axum::response::Response;
use chartgate_core::{Content, FactView, Kind, Status, When, Write};
use chartgate_gateway::Series;
use chartgate_server::Result;
use jiff::civil::Date;
use maud::{Markup, html};

use super::results::latest;
use crate::link::Link;
use crate::parts::chart::{Scale, date_ticks, day_number, percent};
use crate::parts::{Tone, editor, notice, result, shell};
use crate::visit::{Visit, malformed, redirect};
use crate::words;

const ORDERS_PER_DRUG_MAX: usize = 24;
pub const LISTS: [(Kind, &str); 3] =
    [(Kind::Allergy, "Allergies"), (Kind::Diagnosis, "Diagnoses"), (Kind::Treatment, "Treatments")];

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let id = glance.patient.id();
    let drugs = latest(visit, id, Kind::Medication, ORDERS_PER_DRUG_MAX)?;
    let open = drugs.iter().flat_map(|series| &series.latest).flat_map(|view| &view.conflicts);
    let conflicts: BTreeMap<_, _> = open.map(|conflict| (conflict.entry, &conflict.message)).collect();
    let content = html! {
        @for (entry, message) in conflicts {
            (notice(Tone::Bad, html! {
                span { (words::sentence(message)) } a href=(Link::item(entry)) { "See both sides" }
            }))
        }
        h2 { "Medications" }
        section.card {
            @if drugs.is_empty() { (none()) } @else { (timeline(&drugs)) }
            (adder(visit, id, Kind::Medication))
        }
        div.columns {
            @for (kind, title) in LISTS {
                section { h2 { (title) } div.card { (list(&latest(visit, id, kind, 1)?)) (adder(visit, id, kind)) } }
            }
        }
    };
    shell::patient_page(visit, &glance, "/history", "History", content)
}

pub fn add(visit: &Visit<'_>) -> Result<Response> {
    let patient = visit.patient()?.patient;
    let kind = Kind::parse(visit.fields.required("kind")?).ok_or_else(|| malformed("kind"))?;
    let write = editor::typed(&Write::new(patient.id(), editor::blank(kind)), &visit.fields)?;
    visit.gateway.enter(&visit.caller, &write, None)?;
    redirect(Link::of("/history", patient.id()))
}

/// The latest fact of each series.
pub fn list(all: &[Series]) -> Markup {
    html! {
        @if all.is_empty() { (none()) } @else {
            ul.rows { @for series in all { li { (line(&series.latest[0])) (result::marks(&series.latest[0])) } } }
        }
    }
}

fn none() -> Markup {
    html! { p.muted.padded { "None recorded." } }
}

fn line(view: &FactView) -> Markup {
    let content = view.fact.content();
    let dates = match content {
        Content::Medication(order) => {
            match [&order.start, &order.end].map(|date| date.as_deref().map(words::written_date)) {
                [Some(start), Some(end)] => format!("{start} to {end}"),
                [Some(start), None] => format!("from {start}"),
                [None, Some(end)] => format!("until {end}"),
                [None, None] => "no dates".into(),
            }
        }
        _ => content.date().map(words::written_date).unwrap_or_default(),
    };
    let details: Vec<_> = [content.detail(), dates].into_iter().filter(|text| !text.is_empty()).collect();
    html! { div { a.name href=(Link::why(view.fact.id())) { (content.name()) } small { (details.join(" · ")) } } }
}

fn adder(visit: &Visit<'_>, patient: &str, kind: Kind) -> Markup {
    let fields =
        html! { (editor::inputs(&Write::new(patient, editor::blank(kind)), None)) button.primary { "Record it" } };
    html! {
        details.drawer {
            summary { "Add " (if kind == Kind::Allergy { "an " } else { "a " }) (kind.as_str()) }
            (visit.form(Link::of("/history", patient).with("kind", kind.as_str()), "stack", fields))
        }
    }
}

/// The days that an order is known to cover, up to today if it is still running.
fn course(view: &FactView, today: Date) -> Option<(Date, Date)> {
    let (write, Content::Medication(order)) = (view.fact.write(), view.fact.content()) else { return None };
    let start = write.taken().and(write.content.when())?.date;
    let running = matches!(write.status(), Status::Active | Status::OnHold).then_some(today);
    let end = order.end.as_deref().and_then(When::parse).map(|end| end.date).or(running).unwrap_or(start);
    Some((start, end.max(start)))
}

fn timeline(drugs: &[Series]) -> Markup {
    let today = words::today();
    let courses = drugs.iter().flat_map(|series| &series.latest).filter_map(|view| course(view, today));
    let span = courses.reduce(|(first, last), (start, end)| (first.min(start), last.max(end)));
    let (first, last) = span.unwrap_or((today, today));
    let across = Scale::around([first, last].into_iter().map(day_number), 0.02, 30.0);
    let ticks = date_ticks(first, last, across);
    html! {
        ul.rows.timeline {
            li aria-hidden="true" {
                div {}
                svg height="16" {
                    @for (share, label) in &ticks { text x=(percent(*share)) y="12" text-anchor="middle" { (label) } }
                }
            }
            @for series in drugs {
                li {
                    div { (line(&series.latest[0])) (result::marks(&series.latest[0])) }
                    svg height="28" {
                        @for (share, _) in &ticks {
                            line.grid x1=(percent(*share)) x2=(percent(*share)) y1="0" y2="28" {}
                        }
                        @for (view, (start, end)) in
                            series.latest.iter().filter_map(|view| Some(view).zip(course(view, today))) {
                            @let [from, to] = [start, end].map(|date| across.share(day_number(date)));
                            @let label = format!("{}, {} to {}", view.fact.content(), words::day(start),
                                words::day(end));
                            a href=(Link::why(view.fact.id())) aria-label=(label) {
                                title { (label) }
                                rect.course.ended[end < today].conflict[!view.conflicts.is_empty()]
                                    x=(percent(from)) width=(percent((to - from).max(0.008))) y="8" height="12"
                                        rx="4" {}
                            }
                        }
                    }
                }
            }
        }
    }
}
