//! The ledger's entries, newest first, with filters.

use axum::response::Response;
use chartgate_core::{Content, Verdict};
use chartgate_gateway::{AuditAction, AuditChoice, AuditEntry, Event};
use chartgate_server::Result;
use chartgate_terms::fold;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chip, empty, table};
use crate::visit::Visit;
use crate::words;

const PAGE: usize = 50;
/// Entries are encrypted, so a filter has to read them. It reads this many, then offers to go on.
const ENTRIES_SEARCHED_MAX: usize = 5000;
const ENTRIES_PER_READ: usize = 100;

type Filter = (&'static str, &'static str, fn(&Event) -> bool);

const FILTERS: [Filter; 7] = [
    ("decisions", "All decisions", Event::is_decision),
    ("admitted", "Admitted", |event| verdict(event) == Some(Verdict::Admit)),
    ("held", "Held", |event| verdict(event) == Some(Verdict::Hold)),
    ("rejected", "Rejected", |event| verdict(event) == Some(Verdict::Reject)),
    ("reviews", "By reviewers", Event::is_reviewers_decision),
    ("reads", "Reads", |event| event.action == AuditAction::Read),
    ("everything", "Everything", |_| true),
];

pub fn decisions(visit: &Visit<'_>) -> Result<Response> {
    let fields = &visit.fields;
    let (shown, _, keeps) = fields.choice("show", FILTERS.map(|filter| (filter.0, filter)))?.unwrap_or(FILTERS[0]);
    let (patient, actor) = (fields.get("patient"), fields.get("actor"));
    let wanted_actor = fold(actor.unwrap_or_default());
    let (lines, older) = search(visit, |event| keeps(event) && fold(&event.actor).contains(&wanted_actor))?;
    let contents =
        visit.gateway.reviews().contents(&visit.caller, &lines.iter().filter_map(subject).collect::<Vec<_>>())?;
    let content = html! {
        form.inline.filters action="/audit" {
            label {
                "Show" select name="show" {
                    @for (name, label, _) in FILTERS { option value=(name) selected[name == shown] { (label) } }
                }
            }
            @if visit.caller.patient.is_none() {
                label { "Patient’s identifier" input name="patient" value=[patient]; }
            }
            label { "Source or reviewer" input name="actor" value=[actor]; }
            button { "Filter" }
        }
        @if lines.is_empty() {
            (empty("No entry matches", html! {
                p { "Widen the filter" @if older.is_some() { ", or search the older entries" } "." }
            }))
        } @else {
            div.card.log { (table("Entries", &["When", "What", "About", "Patient", "By", "Entry"], html! {
                @for line in &lines { (row(line, subject(line).and_then(|id| contents.get(&id)))) }
            })) }
        }
        @if let Some(before) = older {
            p.more {
                a.button href=(Link::to("/audit").with("show", shown).each("patient", patient).each("actor",
                    actor).with("before", before)) {
                    "Older entries"
                }
            }
        }
    };
    super::page(visit, "/audit", content)
}

fn tone(event: &Event) -> Tone {
    match (event.choice, verdict(event)) {
        (Some(AuditChoice::WithdrawFact), _) | (_, Some(Verdict::Reject)) => Tone::Bad,
        (Some(AuditChoice::Override), _) | (_, Some(Verdict::Hold)) => Tone::Caution,
        (_, Some(Verdict::Admit)) => Tone::Good,
        (_, None) => Tone::Plain,
    }
}

/// A page of matching entries, and the entry to go on from if there may be more.
fn search(visit: &Visit<'_>, matches: impl Fn(&Event) -> bool) -> Result<(Vec<AuditEntry>, Option<u64>)> {
    let (mut lines, mut before) = (Vec::new(), visit.fields.parsed("before")?);
    for _ in 0..ENTRIES_SEARCHED_MAX / ENTRIES_PER_READ {
        let entries =
            visit.gateway.ledger().audit(&visit.caller, visit.fields.get("patient"), before, ENTRIES_PER_READ)?;
        let is_last = entries.len() < ENTRIES_PER_READ;
        for line in entries {
            before = Some(line.entry);
            if line.event.as_ref().is_some_and(&matches) {
                lines.push(line);
            }
            if lines.len() == PAGE {
                return Ok((lines, before));
            }
        }
        if is_last {
            return Ok((lines, None));
        }
    }
    Ok((lines, before))
}

fn verdict(event: &Event) -> Option<Verdict> {
    event.decision.as_ref().map(|decision| decision.verdict)
}

/// The fact or the review item that an entry is about.
fn subject(line: &AuditEntry) -> Option<u64> {
    let event = line.event.as_ref()?;
    let held =
        event.decision.as_ref().filter(|decision| decision.verdict == Verdict::Hold).map(|decision| decision.entry);
    event.decision.as_ref().and_then(|decision| decision.fact).or(held).or(event.about)
}

fn row(line: &AuditEntry, content: Option<&Content>) -> Markup {
    let Some(event) = &line.event else { return html! {} };
    let link = match (event.decision.as_ref().and_then(|decision| decision.fact), event.choice) {
        (Some(fact), _) => Some(Link::why(fact)),
        (None, Some(AuditChoice::UndoFact)) => event.about.map(Link::why),
        (None, Some(AuditChoice::MoveDocument | AuditChoice::EraseDocument)) => None,
        (None, _) if event.decision.is_some() || event.action == AuditAction::Undo => subject(line).map(Link::item),
        (None, _) => event.document.map(Link::document),
    };
    let about = event.subject.clone().or(content.map(Content::to_string)).or(event.document.map(String::from));
    let findings = event.decision.iter().flat_map(|decision| &decision.findings).filter(|finding| finding.blocks());
    html! {
        tr {
            td.muted.tight { (words::moment(line.at)) }
            td.tight { (chip(tone(event), words::capitalised(&event.title()))) }
            td.broad {
                @match (about, link) {
                    (Some(about), Some(link)) => a.name href=(link) { (about) },
                    (Some(about), None) => (about),
                    (None, _) => @if let Some(purpose) = event.purpose {
                        (words::count(event.facts.len(), "fact")) " for " (purpose.as_str())
                    },
                }
                @match &event.reason {
                    Some(reason) => small { (reason) },
                    None => @for finding in findings { small { (words::sentence(&finding.message)) } },
                }
            }
            td.tight {
                @if let Some(patient) = &line.patient { a.muted href=(Link::of("/results", patient)) { (patient) } }
            }
            td.tight { (event.actor) }
            td.muted { (line.entry) }
        }
    }
}
