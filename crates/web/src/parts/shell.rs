//! What surrounds a page's content.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use chartgate_core::reminders::age;
use chartgate_core::{Patient, Sex};
use chartgate_gateway::PatientOverview;
use chartgate_server::{Problem, Result};
use maud::{DOCTYPE, Markup, html};

use super::prose;
use crate::link::Link;
use crate::visit::Visit;
use crate::{assets, words};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Patients,
    Review,
    Actions,
    Audit,
}

/// A patient's pages, by path.
const TABS: [(&str, &str); 6] = [
    ("/results", "Results"),
    ("/history", "History"),
    ("/reminders", "Reminders"),
    ("/documents", "Documents"),
    ("/notes", "Notes"),
    ("/identity", "Identity"),
];

/// Titles name no patient, since browsers keep them in their history.
pub fn page(visit: &Visit<'_>, section: Section, title: &str, content: Markup) -> Result<Response> {
    let waiting = visit.gateway.reviews().waiting_count(&visit.caller)?;
    let has_actions = !visit.gateway.agents().actions(&visit.caller, None, None, 1)?.actions.is_empty();
    let current = |own| (section == own).then_some("page");
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        header.bar {
            a.brand href="/" aria-label="chartgate" { (logo()) }
            nav aria-label="Sections" {
                a href="/" aria-current=[current(Section::Patients)] {
                    @if visit.caller.patient.is_some() { "Record" } @else { "Patients" }
                }
                a href="/review" aria-current=[current(Section::Review)] {
                    "Review" @if waiting > 0 { " " span.count { (words::waiting(waiting)) } }
                }
                @if has_actions || section == Section::Actions {
                    a href="/actions" aria-current=[current(Section::Actions)] { "Actions" }
                }
                a href="/audit" aria-current=[current(Section::Audit)] { "Audit" }
            }
            (visit.form("/sign-out", "account", html! { span { (visit.caller.source) } button.quiet { "Sign out" } }))
        }
        main #content tabindex="-1" { (content) }
    };
    Ok(document(title, body))
}

/// One of a patient's pages, under the tab with this path.
pub fn patient_page(
    visit: &Visit<'_>,
    glance: &PatientOverview,
    tab: &str,
    title: &str,
    content: Markup,
) -> Result<Response> {
    let (patient, id) = (&glance.patient, glance.patient.id());
    let content = html! {
        header.heading {
            div { h1 { (words::name(patient)) } p.muted { (particulars(patient)) } }
            div.buttons {
                @if glance.waiting > 0 {
                    a.button href=(Link::of("/review", id)) {
                        "Review " span.count { (words::waiting(glance.waiting)) }
                    }
                }
                details.menu {
                    summary.button { "Export" }
                    div {
                        a href=(Link::of("/export", id).with("format", "csv")) { "CSV" small { "For a spreadsheet" } }
                        a href=(Link::of("/export", id).with("format", "fhir")) {
                            "FHIR" small { "For another system" }
                        }
                        a href=(Link::of("/summary", id)) { "Summary" small { "To print" } }
                    }
                }
                @if tab != "/documents" { a.button.primary href=(Link::of("/documents", id)) { "Add reports" } }
            }
        }
        nav.tabs aria-label="Record" {
            @for (path, name) in TABS {
                a href=(Link::of(path, id)) aria-current=[(path == tab).then_some("page")] { (name) }
            }
        }
        (content)
    };
    page(visit, Section::Patients, title, content)
}

pub fn particulars(patient: &Patient) -> String {
    let born = patient
        .born
        .first()
        .map(|born| format!("Born {} ({})", words::born(&patient.born), age(*born, words::today())));
    let sex = patient.sex.map(|sex| if sex == Sex::Female { "Female" } else { "Male" }.to_owned());
    born.into_iter().chain(sex).chain([format!("ID {}", patient.id())]).collect::<Vec<_>>().join(" · ")
}

/// A page that needs no session.
pub fn alone(title: &str, content: Markup) -> Response {
    document(title, html! { main.alone #content { p.brand { (logo()) } section.card { h1 { (title) } (content) } } })
}

pub fn signed_out(title: &str) -> Response {
    alone(
        title,
        html! {
            p { "Get a fresh link on the machine that holds the store, and open it here:" }
            pre { "chartgate sign-in" }
            p.muted { "If someone else runs this server, ask them for a link." }
        },
    )
}

/// The scripts show `data-problem` beside the form that was sent.
pub fn failure(problem: Problem) -> Response {
    let title = match problem.status {
        StatusCode::UNAUTHORIZED => return problem.apply_to(signed_out("Sign in")),
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN | StatusCode::MISDIRECTED_REQUEST => "Not allowed",
        _ => "That did not work",
    };
    let content = html! {
        p data-problem { (prose(&words::sentence(&problem.detail))) }
        p.muted { "Go back, or " a href="/" { "start again from the first page" } "." }
    };
    problem.apply_to(alone(title, content))
}

fn logo() -> Markup {
    html! { img src=(assets::address("icon.svg")) alt="" width="22" height="22"; span { "chartgate" } }
}

fn document(title: &str, body: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · chartgate" }
                link rel="icon" href=(assets::address("icon.svg"));
                @for (name, _) in assets::styles() { link rel="stylesheet" href=(assets::address(name)); }
                script type="module" src=(assets::address("main.js")) {}
            }
            body { (body) }
        }
    };
    Html(page.into_string()).into_response()
}
