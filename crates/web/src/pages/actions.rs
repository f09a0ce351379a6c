//! Actions that agents have asked for, and that the policy leaves to a reviewer.

use axum::response::Response;
use chartgate_core::action::Argument;
use chartgate_gateway::{ActionState, RequestedAction};
use chartgate_server::Result;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::shell::{self, Section};
use crate::parts::{Tone, editor, empty, notice};
use crate::visit::{Visit, redirect};
use crate::words;

const PAGE: usize = 20;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let page = visit.gateway.agents().actions(&visit.caller, None, visit.fields.get("cursor"), PAGE)?;
    let decided =
        visit.fields.parsed("decided")?.map(|entry| visit.gateway.agents().action(&visit.caller, entry)).transpose()?;
    let content = html! {
        header.heading { div { h1 { "Actions" } p.muted { "An agent may do none of these without a permit." } } }
        @if let Some(action) = decided { (outcome(&action)) }
        @if page.actions.is_empty() {
            (empty("No action is waiting", html! { a.button href="/review" { "Go to the review queue" } }))
        }
        @for action in &page.actions { (card(visit, action)?) }
        @if let Some(next) = page.next {
            p.more { a.button href=(Link::to("/actions").with("cursor", next)) { "Later actions" } }
        }
    };
    shell::page(visit, Section::Actions, "Actions", content)
}

pub fn decide(visit: &Visit<'_>) -> Result<Response> {
    let (entry, fields) = (visit.fields.one("entry")?, &visit.fields);
    visit.gateway.agents().review_action(&visit.caller, entry, fields.one("permit")?, fields.get("reason"))?;
    redirect(Link::to("/actions").with("decided", entry))
}

/// An approval is checked against the rule again, and may still end in a denial.
fn outcome(action: &RequestedAction) -> Markup {
    let name = &action.request.action;
    html! {
        @match action.state {
            ActionState::Waiting => {}
            ActionState::Denied => (notice(Tone::Caution, html! {
                span {
                    "Denied " code { (name) }
                    ". " @for finding in &action.findings { (words::sentence(&finding.message)) " " }
                }
            })),
            _ => (notice(Tone::Good, html! { span { "Permitted " code { (name) } "." } })),
        }
    }
}

fn card(visit: &Visit<'_>, action: &RequestedAction) -> Result<Markup> {
    let patient = visit.patient_of(&action.patient)?.patient;
    let cited = visit.gateway.reviews().contents(&visit.caller, &action.request.cites)?;
    Ok(html! {
        section.card {
            div.evidence {
                div {
                    h2.flush { (action.request.action) }
                    small {
                        a href=(Link::of("/results", patient.id())) { (words::name(&patient)) }
                        " · asked by " (action.requested_by.source) " on " (words::moment(action.at))
                    }
                }
                @if let Some(undermined) = &action.undermined {
                    p.problem { (words::sentence(&undermined.to_string())) }
                }
                dl {
                    @for (name, argument) in &action.request.arguments {
                        dt { (name) }
                        dd { @match argument { Argument::Whole(number) => (number), Argument::Text(text) => (text) } }
                    }
                    @for (fact, content) in cited {
                        dt { "Cites" }
                        dd { a href=(Link::why(fact).with("cell", 1)) { (content) } ", " (words::date_of(&content)) }
                    }
                }
            }
            (visit.form(Link::to("/actions").with("entry", action.entry), "verdicts", html! {
                button hidden disabled {}
                div.buttons {
                    button.primary name="permit" value="true" { "Permit" } button name="permit" value="false" { "Deny" }
                }
                (editor::reason("Optional", false))
            }))
        }
    })
}
