//! Who a patient is: what each report's name and birth date are compared with.

use axum::response::Response;
use chartgate_core::{Sex, Verdict};
use chartgate_gateway::IdentityChange;
use chartgate_server::Result;
use maud::html;

use super::questions;
use crate::link::Link;
use crate::parts::shell;
use crate::visit::{Visit, redirect};

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let glance = visit.patient()?;
    let patient = &glance.patient;
    let here = || Link::of("/identity", patient.id()).with("version", glance.version);
    let born = if let [only] = patient.born[..] { Some(only) } else { None };
    let content = html! {
        (questions::outcome(visit)?)
        p.muted.lead {
            "A report is admitted only if the name, date of birth and sex on it agree with these. "
            "After a change, every report that they held is checked again."
        }
        div.columns {
            section {
                h2 { "Confirmed names" }
                div.card {
                    @if patient.names.is_empty() { p.muted.padded { "None yet. The first report gives one." } } @else {
                        ul.rows {
                            @for name in &patient.names {
                                li {
                                    div { (name) }
                                    (visit.form(here(), "", html! {
                                        button.quiet name="forget" value=(name) { "Forget" }
                                    }))
                                }
                            }
                        }
                    }
                    (visit.form(here(), "inline footer", html! {
                        label { "Another name or spelling" input name="confirm" required; } button { "Confirm" }
                    }))
                }
            }
            section {
                h2 { "Date of birth" }
                div.card {
                    (visit.form(here(), "inline padded", html! {
                        label { "Born" input type="date" name="born" value=[born] required; } button { "Save" }
                    }))
                }
            }
            section {
                h2 { "Sex" }
                div.card {
                    (visit.form(here(), "inline padded", html! {
                        label {
                            "As reports give it"
                            select name="sex" required {
                                @if patient.sex.is_none() { option value="" { "Not known" } }
                                @for sex in [Sex::Female, Sex::Male] {
                                    option value=(sex.as_str()) selected[patient.sex == Some(sex)] {
                                        (crate::words::label(sex.as_str()))
                                    }
                                }
                            }
                        }
                        button { "Save" }
                    }))
                }
            }
            section {
                h2 { "Identifiers" }
                ul.card.rows { @for identifier in &patient.identifiers { li { code { (identifier) } } } }
            }
        }
    };
    shell::patient_page(visit, &glance, "/identity", "Identity", content)
}

pub fn change(visit: &Visit<'_>) -> Result<Response> {
    let (fields, patient) = (&visit.fields, visit.fields.required("patient")?);
    let change = IdentityChange {
        confirm: fields.each("confirm")?,
        forget: fields.each("forget")?,
        born: fields.parsed("born")?,
        version: fields.parsed("version")?,
        sex: fields.choice("sex", [("female", Sex::Female), ("male", Sex::Male)])?,
    };
    let revisited = visit.gateway.patients().change_identity(&visit.caller, patient, &change)?;
    redirect(Link::of("/identity", patient).with("settled", revisited.count(Verdict::Admit)))
}
