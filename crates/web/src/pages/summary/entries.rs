//! A summary's problems, medications, allergies and treatments.

use std::collections::BTreeMap;

use chartgate_core::{Content, FactView, Kind, Status, When};
use chartgate_gateway::{Series, Summary, SummaryQuery};
use maud::{Markup, html};

use crate::parts::{Tone, notice, result};
use crate::words;

/// Names of one kind that are in the past. The rest are counted.
const PAST_NAMES_MAX: usize = 15;

pub fn conflicts(summary: &Summary) -> Markup {
    let results = summary.panels.iter().flat_map(|(_, tests)| tests).flat_map(|test| &test.trend().points);
    let others = summary.entries.values().flatten().flat_map(|series| &series.latest);
    let open = others.chain(results.map(|point| &point.printed)).flat_map(|view| &view.conflicts);
    let messages = BTreeMap::from_iter(open.map(|conflict| (conflict.entry, words::sentence(&conflict.message))));
    html! {
        @if !messages.is_empty() {
            (notice(Tone::Bad, html! {
                span { strong { "Open conflicts. " } @for message in messages.values() { (message) " " } }
            }))
        }
    }
}

pub fn active(summary: &Summary, kind: Kind, title: &str) -> Markup {
    let all = summary.entries.get(&kind).into_iter().flatten();
    let active = Vec::from_iter(all.flat_map(|series| series.active_and_past().0));
    html! {
        section {
            h2 { (title) }
            @if active.is_empty() { p.muted { "None recorded." } }
            ul {
                @for view in active {
                    li {
                        b { (view.fact.content().name()) } " "
                        span.muted { (words::particulars(view.fact.content())) } " " (result::plain_marks(view))
                    }
                }
            }
        }
    }
}

/// For each kind, a line of the names that are not listed as active, newest first.
pub fn past(summary: &Summary, query: &SummaryQuery) -> Markup {
    let lines = summary.entries.iter().map(|(kind, all)| {
        let mut names =
            Vec::from_iter(all.iter().map(|series| past_entries(series, query)).filter(|it| !it.is_empty()));
        names.sort_by_key(|entries| {
            let content = entries[0].fact.content();
            std::cmp::Reverse(end(content).or(content.date()))
        });
        (*kind, names)
    });
    let lines = Vec::from_iter(lines.filter(|(_, names)| !names.is_empty()));
    html! {
        @if !lines.is_empty() { h2 { "Past history" } }
        @for (kind, names) in lines {
            p.run {
                b { (words::kinds(kind)) } " "
                @for entries in names.iter().take(PAST_NAMES_MAX) { span { (in_brief(entries)) } " " }
                @if names.len() > PAST_NAMES_MAX { span { "and " (names.len() - PAST_NAMES_MAX) " older" } }
            }
        }
    }
}

/// A finished course belongs to a period. A past problem or operation matters whenever it was.
fn past_entries<'a>(series: &'a Series, query: &SummaryQuery) -> Vec<&'a FactView> {
    let (active, mut past) = series.active_and_past();
    let moment = |date: jiff::civil::Date| When::parse(&date.to_string());
    let (from, to) = (query.from.and_then(moment), query.to.and_then(moment));
    past.retain(|view| {
        view.fact.write().taken().is_none_or(|taken| {
            from.is_none_or(|from| from.earliest() <= taken.to) && to.is_none_or(|to| taken.from <= to.latest())
        })
    });
    // A treatment that goes on has no list of its own.
    let is_listed =
        |view: &&FactView| [Kind::Diagnosis, Kind::Medication, Kind::Allergy].contains(&view.fact.write().kind());
    active.into_iter().filter(|view| !is_listed(view)).chain(past).collect()
}

fn end(content: &Content) -> Option<&str> {
    if let Content::Medication(order) = content { order.end.as_deref() } else { None }
}

fn in_brief(entries: &[&FactView]) -> Markup {
    let (latest, content) = (entries[0], entries[0].fact.content());
    let until = end(content).map(|end| format!("until {}", words::written_month(end)));
    let month = until.or(content.date().map(words::written_month));
    let status = Some(latest.status()).filter(|status| *status != Status::Completed);
    let status = status.map(|status| if latest.ended { "ended".into() } else { status.as_str().replace('-', " ") });
    let more = (entries.len() > 1).then(|| format!("{} earlier", entries.len() - 1));
    let notes = Vec::from_iter([month, status, more].into_iter().flatten()).join(", ");
    html! { (content.name()) @if !notes.is_empty() { " " span.muted { "(" (notes) ")" } } }
}
