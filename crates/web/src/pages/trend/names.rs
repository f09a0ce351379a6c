//! The results that a trend lacks because they have another name, and joining that name to the test.

use axum::response::Response;
use chartgate_core::{Kind, MappedField, Mapping, Purpose};
use chartgate_gateway::{Series, Trend};
use chartgate_server::Result;
use chartgate_terms::Test;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::{Tone, notice, result};
use crate::visit::{Visit, redirect};

const REACH: &str = "A join also applies to that source’s other patients and later reports. You can part it again.";

pub struct Names<'a> {
    visit: &'a Visit<'a>,
    patient: &'a str,
    own: Option<Series>,
    others: Vec<Series>,
}

pub fn join(visit: &Visit<'_>) -> Result<Response> {
    let (patient, fields) = (visit.fields.required("patient")?, &visit.fields);
    let joined = visit.gateway.settings().join_series(
        &visit.caller,
        patient,
        fields.required("series")?,
        fields.required("to")?,
    )?;
    redirect(Link::trend(patient, &joined).with("joined", 1))
}

pub fn part(visit: &Visit<'_>) -> Result<Response> {
    let (patient, fields) = (visit.fields.required("patient")?, &visit.fields);
    let [source, from] = ["source", "from"].map(|name| fields.raw(name).unwrap_or_default().to_owned());
    let mapping = Mapping { source, field: MappedField::Name, from, to: String::new() };
    visit.gateway.settings().unmap(&visit.caller, &mapping)?;
    // The test is gone from the record if it had only this name.
    let test = fields.required("test")?;
    let is_left = !visit.gateway.reads().trends(&visit.caller, patient, test, None, 1)?.is_empty();
    redirect(Link::trend(patient, if is_left { test } else { &mapping.from }))
}

impl<'a> Names<'a> {
    pub fn load(visit: &'a Visit<'a>, patient: &'a str, trend: &Trend) -> Result<Self> {
        let mut others = visit.gateway.reads().series(&visit.caller, patient, Kind::Lab, Purpose::Display, 1)?;
        let own = others.iter().position(|series| series.key == trend.series).map(|at| others.swap_remove(at));
        others.sort_by_cached_key(Series::name);
        Ok(Self { visit, patient, own, others })
    }

    /// `shown` are the series that are drawn with the trend's own.
    pub fn similar(&self, shown: &[String]) -> Markup {
        let Some(own) = &self.own else { return html! {} };
        let similar = Vec::from_iter(self.others.iter().filter(|other| own.resembles(other)));
        let can_join = |other: &&Series| self.join_target(own, other).or(self.join_target(other, own)).is_some();
        let with = |keys: Vec<&String>| Link::trend(self.patient, &own.key).each("with", keys);
        html! {
            @if self.visit.fields.has("joined") {
                (notice(Tone::Good, html! { "Joined. Its results are in this trend." }))
            }
            @if !similar.is_empty() {
                section.card.similar {
                    h3.padded { "Results under similar names" }
                    ul.rows.dense {
                        @for other in &similar {
                            @let (view, is_shown) = (&other.latest[0], shown.contains(&other.key));
                            li {
                                div {
                                    a.name href=(Link::trend(self.patient, &other.key)) { (other.name()) }
                                    small {
                                        (if is_shown { "Drawn with it" } else { "Not in this trend" }) " · "
                                        @match (own.is_comparable(other), other.test()) {
                                            (false, _) => "Its unit does not convert",
                                            (true, Some(_)) => "A test of its own",
                                            (true, None) => "Not recognised",
                                        }
                                        " · Latest " (result::amount(view.fact.content())) ", " (result::moment(view))
                                    }
                                }
                                div.buttons {
                                    @if is_shown {
                                        a.button href=(with(shown.iter().filter(|key| **key != other.key).collect())) {
                                            "Show apart"
                                        }
                                    } @else if own.is_comparable(other) {
                                        a.button href=(with(shown.iter().chain([&other.key]).collect())) {
                                            "Show together"
                                        }
                                    }
                                    (self.join_button(other, own)) (self.join_button(own, other))
                                }
                            }
                        }
                    }
                    @if similar.iter().any(can_join) { small.footer { (REACH) } }
                }
            }
        }
    }

    /// The names that have been joined to the test, and a way to join any other.
    pub fn editor(&self, trend: &Trend) -> Result<Markup> {
        let Some(own) = self.own.as_ref().filter(|_| self.may_join()) else { return Ok(html! {}) };
        let mut joined = self.visit.gateway.settings().mappings(&self.visit.caller)?;
        joined.retain(|mapping| trend.follows(mapping));
        let comparable = self.others.iter().filter(|other| own.is_comparable(other));
        let (known, unknown): (Vec<_>, Vec<_>) = comparable.partition(|other| other.test().is_some());
        let joiner = |title: &str, action: Link, field: Markup| {
            let fields = html! { div.inline { (field) button { "Join" } } small { (REACH) } };
            html! { details.drawer { summary { (title) } (self.visit.form(action, "stack", fields)) } }
        };
        let joiner = match target(own) {
            Some(_) if unknown.is_empty() => None,
            Some(to) => Some(joiner(
                "Join another name to this test",
                self.action().with("to", to),
                html! {
                    label {
                        "Name"
                        select name="series" { @for other in unknown { option value=(other.key) { (other.name()) } } }
                    }
                },
            )),
            None => Some(joiner(
                "Say which test this is",
                self.action().with("series", &own.key),
                html! {
                    label { "Its usual name, or its LOINC code" input name="to" list="tests" required; }
                    datalist #tests { @for to in known.into_iter().filter_map(target) { option value=(to) {} } }
                },
            )),
        };
        Ok(html! {
            @if joiner.is_some() || !joined.is_empty() {
                section.card aria-label="Names" {
                    @if !joined.is_empty() {
                        ul.rows.dense {
                            @for mapping in &joined {
                                @let action = Link::of("/trend/part", self.patient).with("test", &own.key)
                                    .with("source", &mapping.source).with("from", &mapping.from);
                                li {
                                    div { "“" (mapping.from) "” from " (mapping.source) " is joined to this test" }
                                    (self.visit.form(action, "", html! { button.quiet { "Part it" } }))
                                }
                            }
                        }
                    }
                    @if let Some(joiner) = joiner { (joiner) }
                }
            }
        })
    }

    fn join_button(&self, unknown: &Series, known: &Series) -> Markup {
        let to = self.join_target(unknown, known);
        html! {
            @if let Some(to) = to {
                (self.visit.form(self.action().with("series", &unknown.key).with("to", to), "", html! {
                    button.primary { "Join to " (known.name()) }
                }))
            }
        }
    }

    fn join_target(&self, unknown: &Series, known: &Series) -> Option<&'static str> {
        target(known).filter(|_| self.may_join() && unknown.test().is_none() && unknown.is_comparable(known))
    }

    fn action(&self) -> Link {
        Link::of("/trend/join", self.patient)
    }

    /// A mapping applies to every patient.
    fn may_join(&self) -> bool {
        self.visit.caller.patient.is_none() && self.visit.caller.namespace.is_none()
    }
}

/// A name fits any of the test's units. Only a test outside the table goes by its code.
fn target(series: &Series) -> Option<&'static str> {
    let test = series.test()?;
    Some(test).filter(Test::is_listed).map(|test| test.name()).or(test.loinc().map(|loinc| loinc.code))
}
