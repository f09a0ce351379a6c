//! Preventive-care reminders.

use axum::response::Response;
use chartgate_core::Kind;
use chartgate_core::reminders::{Mention, Reminder, ReminderState};
use chartgate_gateway::Reminders;
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chip, empty, notice, shell};
use crate::visit::Visit;
use crate::words;

const HELD_COMPARED_MAX: usize = 100;
const DOUBTS_SHOWN_MAX: usize = 3;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let id = glance.patient.id();
    let found = load(visit, id)?;
    let content = html! {
        @if !found.age_known {
            (notice(Tone::Caution, html! {
                span { "Most rules depend on age, and the date of birth is not known." }
                a href=(Link::of("/identity", id)) { "Add it" }
            }))
        }
        @if found.more_held {
            (notice(Tone::Caution, html! {
                span {
                    "Only the first " (HELD_COMPARED_MAX)
                    " items in the queue were compared. The others might change these answers."
                }
                a href=(Link::of("/review", id)) { "Review them" }
            }))
        }
        @if found.reminders.is_empty() {
            (empty("No rule applies", html! {
                p { "Rules go by age, sex and " a href=(Link::of("/history", id)) { "recorded diagnoses" } "." }
            }))
        } @else {
            ul.card.rows.reminders { @for reminder in &found.reminders { li { (entry(reminder)) } } }
        }
        p.muted.footnote {
            "Reminders use only facts admitted for care. They restate general guidelines, know nothing that is "
            "not in this record, and are not medical advice."
        }
    };
    shell::patient_page(visit, &glance, "/reminders", "Reminders", content)
}

fn load(visit: &Visit<'_>, patient: &str) -> Result<Reminders> {
    Ok(visit.gateway.reads().reminders(&visit.caller, patient, words::today(), HELD_COMPARED_MAX)?)
}

/// `due since 1 Jul 2025`.
pub fn in_words(reminder: &Reminder) -> String {
    let (_, text, lead) = wording(reminder.state);
    text.to_lowercase() + &reminder.due.map(|due| format!(" {lead} {}", words::day(due))).unwrap_or_default()
}

fn wording(standing: ReminderState) -> (Tone, &'static str, &'static str) {
    match standing {
        ReminderState::Due => (Tone::Caution, "Due", "since"),
        ReminderState::NoRecord => (Tone::Plain, "None on record", ""),
        ReminderState::MightApply => (Tone::Plain, "Might apply", "due"),
        ReminderState::UpToDate => (Tone::Good, "Up to date", "until"),
    }
}

fn standing(reminder: &Reminder) -> Markup {
    let (tone, text, lead) = wording(reminder.state);
    html! { (chip(tone, text)) @if let Some(due) = reminder.due { small { (lead) " " (words::day(due)) } } }
}

fn entry(reminder: &Reminder) -> Markup {
    html! {
        div {
            h2 { (reminder.title) }
            p { (reminder.advice) @if let Some(assumes) = reminder.assumes { " For people with " (assumes) "." } }
            small {
                (reminder.guideline)
                @for (index, used) in reminder.used.iter().enumerate() {
                    (if index == 0 { " · Based on " } else { "; " }) (mention(used))
                }
            }
            @for doubt in reminder.might_change.iter().take(DOUBTS_SHOWN_MAX) {
                p.doubt { (mention(doubt)) " might change this: " (doubt.withheld.unwrap_or_default()) "." }
            }
            @if reminder.might_change.len() > DOUBTS_SHOWN_MAX {
                p.doubt { "So might " (reminder.might_change.len() - DOUBTS_SHOWN_MAX) " more." }
            }
        }
        div.standing { (standing(reminder)) }
    }
}

fn mention(mention: &Mention) -> Markup {
    let link = match mention.kind {
        _ if mention.held => Link::item(mention.entry),
        Kind::Lab => Link::why(mention.entry).with("cell", 1),
        _ => Link::why(mention.entry),
    };
    html! { a href=(link) { (mention.name) @if let Some(date) = mention.date { ", " (words::day(date)) } } }
}
