//! Medications on a timeline, with diagnoses, treatments and allergies. Every entry that applies now has a line.

use std::collections::BTreeMap;

use axum::response::Response;
use chartgate_core::{Content, FactView, Kind, Purpose, When, Write};
use chartgate_gateway::{FINISHED_ORDERS_MAX, Series};
use chartgate_server::Result;
use jiff::civil::Date;
use maud::{Markup, html};

use super::review;
use crate::link::Link;
use crate::parts::chart::{Scale, date_ticks, day_number, percent};
use crate::parts::{Tone, editor, notice, result, shell};
use crate::visit::{Visit, malformed, redirect};
use crate::words;

const DECISIONS_MAX: usize = 20;

/// One active entry, or all the past entries of one name, newest first. Never empty.
type Line<'a> = Vec<&'a FactView>;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let id = glance.patient.id();
    let load = |kind| visit.gateway.reads().entries(&visit.caller, id, kind, Purpose::Display);
    let kinds = Kind::ALL.into_iter().filter(|kind| ![Kind::Lab, Kind::Medication].contains(kind));
    let mut lists = kinds.map(|kind| Ok((kind, load(kind)?))).collect::<Result<Vec<_>>>()?;
    lists.sort_by_key(|(kind, _)| *kind != Kind::Allergy);
    let drugs = load(Kind::Medication)?;
    let all = drugs.iter().chain(lists.iter().flat_map(|(_, list)| list)).flat_map(|series| &series.latest);
    let conflicts = BTreeMap::from_iter(all.flat_map(|view| &view.conflicts).map(|open| (open.entry, &open.message)));
    let decided = visit.gateway.reviews().decided_conflicts(&visit.caller, id, DECISIONS_MAX)?;
    let content = html! {
        @for (entry, message) in conflicts {
            (notice(Tone::Bad, html! {
                span { (words::sentence(message)) } a href=(Link::item(entry)) { "Review it" }
            }))
        }
        h2 { "Medications" }
        section.card {
            @if drugs.is_empty() { (none()) } @else { (timeline(&drugs)) }
            @if drugs.iter().any(|series| series.latest.len() >= FINISHED_ORDERS_MAX) {
                small.footer {
                    "Of finished orders, only each drug’s latest " (FINISHED_ORDERS_MAX) " are here. An export has all."
                }
            }
            (adder(visit, id, Kind::Medication))
        }
        div.columns {
            @for (kind, all) in &lists {
                section {
                    h2 { (words::kinds(*kind)) }
                    div.card {
                        @if all.is_empty() { (none()) } @else {
                            ul.rows { @for line in lines(all) { li { (describe(&line)) } } }
                        }
                        (adder(visit, id, *kind))
                    }
                }
            }
        }
        @if !decided.is_empty() { h2 { "Decided conflicts" } div.card { (review::decisions(visit, &decided)?) } }
    };
    shell::patient_page(visit, &glance, "/history", "History", content)
}

pub fn add(visit: &Visit<'_>) -> Result<Response> {
    let patient = visit.patient()?.patient;
    let kind = Kind::parse(visit.fields.required("kind")?).ok_or_else(|| malformed("kind"))?;
    let write = editor::typed(&Write::new(patient.id(), editor::blank(kind)), &visit.fields)?;
    visit.gateway.reviews().enter(&visit.caller, &write, None, None)?;
    redirect(Link::of("/history", patient.id()))
}

/// What applies now comes first.
fn lines(all: &[Series]) -> Vec<Line<'_>> {
    let (active, past): (Vec<_>, Vec<_>) = all.iter().map(Series::active_and_past).unzip();
    let active = active.into_iter().flatten().map(|view| vec![view]);
    active.chain(past.into_iter().filter(|line| !line.is_empty())).collect()
}

fn none() -> Markup {
    html! { p.muted.padded { "None recorded." } }
}

fn describe(line: &Line<'_>) -> Markup {
    let (latest, earlier) = (line[0], &line[1..]);
    html! {
        div {
            a.name href=(Link::why(latest.fact.id())) { (latest.fact.content().name()) } " " (result::marks(latest))
            small { (words::particulars(latest.fact.content())) }
            @if !earlier.is_empty() {
                details.earlier {
                    summary { (earlier.len()) " earlier" }
                    @for view in earlier {
                        small {
                            a href=(Link::why(view.fact.id())) { (view.fact.content().name()) } " "
                            (words::particulars(view.fact.content())) " " (result::marks(view))
                        }
                    }
                }
            }
        }
    }
}

fn adder(visit: &Visit<'_>, patient: &str, kind: Kind) -> Markup {
    let fields =
        html! { (editor::inputs(&Write::new(patient, editor::blank(kind)), None)) button.primary { "Record it" } };
    html! {
        details.drawer {
            summary { "Add " (if kind.as_str().starts_with(['a', 'i']) { "an " } else { "a " }) (kind.as_str()) }
            (visit.form(Link::of("/history", patient).with("kind", kind.as_str()), "stack", fields))
        }
    }
}

/// The days that an order is known to cover, up to today if it is still running.
fn course(view: &FactView, today: Date) -> Option<(Date, Date)> {
    let (write, Content::Medication(order)) = (view.fact.write(), view.fact.content()) else { return None };
    let (taken, start) = (write.taken()?, write.content.when()?.date);
    let stated = order.end.as_deref().and_then(When::parse).map(|end| end.date);
    let worked_out = jiff::Timestamp::from_second(taken.to).map(|end| jiff::tz::Offset::UTC.to_datetime(end).date());
    Some((start, stated.or(worked_out.ok()).unwrap_or(today).max(start)))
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
            @for line in lines(drugs) {
                li {
                    (describe(&line))
                    svg height="28" {
                        @for (share, _) in &ticks {
                            line.grid x1=(percent(*share)) x2=(percent(*share)) y1="0" y2="28" {}
                        }
                        @for (view, (start, end)) in line.iter().filter_map(|it| Some(it).zip(course(it, today))) {
                            @let [from, to] = [start, end].map(|date| across.share(day_number(date)));
                            @let label = format!("{}, {} to {}", view.fact.content(), words::day(start),
                                words::day(end));
                            a href=(Link::why(view.fact.id())) aria-label=(label) {
                                title { (label) }
                                rect.course.ended[!view.is_active()].conflict[!view.conflicts.is_empty()]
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
