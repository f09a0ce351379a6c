//! What agents have noted on a patient. Every one of that patient's agents reads it, so a reviewer can take it away.

use axum::response::Response;
use chartgate_gateway::Note;
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, chip, empty, notice, shell};
use crate::visit::{Visit, redirect};
use crate::words;

const PAGE: usize = 50;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let here = Link::of("/notes", glance.patient.id());
    let page = visit.gateway.agents().notes(
        &visit.caller,
        visit.fields.required("patient")?,
        visit.fields.get("cursor"),
        PAGE,
    )?;
    let content = html! {
        @if visit.fields.has("forgotten") { (notice(Tone::Good, html! { span { "Agents no longer get that note." } })) }
        @if page.notes.is_empty() {
            (empty("No notes", html! { p { "What agents note on this patient will be here." } }))
        } @else {
            ul.card.rows.notes { @for note in &page.notes { (line(visit, &here, note)) } }
            p.footnote { "Agents wrote these and read them later. Nothing has checked them, and none is evidence." }
        }
        @if let Some(next) = page.next { p.more { a.button href=(here.with("cursor", next)) { "Earlier notes" } } }
    };
    shell::patient_page(visit, &glance, "/notes", "Notes", content)
}

pub fn forget(visit: &Visit<'_>) -> Result<Response> {
    let back = Link::of("/notes", visit.fields.required("patient")?).with("forgotten", 1);
    visit.gateway.agents().forget_note(&visit.caller, visit.fields.one("note")?)?;
    redirect(back)
}

fn line(visit: &Visit<'_>, here: &Link, note: &Note) -> Markup {
    html! {
        li {
            div {
                small { (note.by) " on " (words::moment(note.at)) " " (chip(Tone::Plain, "Unverified")) }
                p.note { (note.text) }
                @if let Some(undermined) = &note.undermined { p.problem { (words::sentence(&undermined.to_string())) } }
            }
            (visit.form(here.clone().with("note", note.note), "", html! {
                button aria-label={ "Forget note " (note.note) } { "Forget" }
            }))
        }
    }
}
