//! The list of patients.

use axum::response::Response;
use chartgate_core::Person;
use chartgate_server::{Problem, Result};
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::empty;
use crate::parts::shell::{self, Section};
use crate::visit::{Visit, redirect};
use crate::words;

const PAGE: usize = 50;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    if let Some(own) = &visit.caller.patient {
        return redirect(Link::of("/results", own));
    }
    let (search, from) = (visit.fields.get("search"), visit.fields.parsed("from")?);
    let roster = visit.gateway.patients().search(&visit.caller, search.unwrap_or_default(), from, PAGE)?;
    if roster.patients.is_empty() && search.is_none() && from.is_none() {
        let content = html! {
            section.card.welcome {
                h1 { "Start a record" }
                p.muted {
                    "Add a patient, then drop in their laboratory reports. What a page proves is recorded at once, "
                    "and anything doubtful waits for you."
                }
                (new_patient(visit))
            }
        };
        return shell::page(visit, Section::Patients, "Patients", content);
    }
    let content = html! {
        header.heading {
            h1 { "Patients" }
            div.buttons {
                form role="search" action="/" {
                    input type="search" name="search" value=[search] placeholder="Name or identifier"
                        aria-label="Search patients" data-key="/";
                }
                details.menu { summary.button.primary { "Add a patient" } div.padded { (new_patient(visit)) } }
            }
        }
        @if roster.patients.is_empty() {
            (empty("No patient matches", html! { p { "Try part of a name, or " a href="/" { "list everyone" } "." } }))
        } @else {
            ul.card.rows {
                @for glance in &roster.patients {
                    @let (patient, name) = (&glance.patient, words::name(&glance.patient));
                    li {
                        span.initials aria-hidden="true" {
                            @for word in name.split_whitespace().take(2) {
                                @if let Some(letter) = word.chars().next() { (letter) }
                            }
                        }
                        div {
                            a.cover href=(Link::of("/results", patient.id())) { (name) }
                            small { (shell::particulars(patient)) }
                        }
                        @if glance.waiting > 0 {
                            a.chip.caution href=(Link::of("/review", patient.id())) {
                                (words::waiting(glance.waiting)) " to review"
                            }
                        }
                    }
                }
            }
        }
        @if let Some(next) = roster.next {
            p.more { a.button href=(Link::to("/").each("search", search).with("from", next)) { "More patients" } }
        }
    };
    shell::page(visit, Section::Patients, "Patients", content)
}

pub fn add(visit: &Visit<'_>) -> Result<Response> {
    let id = visit.fields.required("identifier")?;
    if visit.gateway.patients().get(&visit.caller, id)?.is_some_and(|known| known.details.established) {
        return Err(Problem::invalid("a patient already has this identifier; search for them, or choose another"));
    }
    let name = visit.fields.get("name").map(str::to_owned);
    visit.gateway.patients().register(
        &visit.caller,
        id,
        &Person { name, born: visit.fields.each("born")?, ..Person::default() },
    )?;
    redirect(Link::of("/documents", id))
}

fn new_patient(visit: &Visit<'_>) -> Markup {
    let fields = html! {
        label {
            "Identifier" input name="identifier" required maxlength="200"
            placeholder="A record number, or a short name";
        }
        label { "Full name (optional)" input name="name" maxlength="200"; }
        label { "Date of birth (optional)" input type="date" name="born"; }
        small { "Left empty, the name and date of birth are taken from the first report." }
        button.primary { "Add patient" }
    };
    visit.form("/patients", "stack", fields)
}
