//! One request from a signed-in browser.

use std::str::FromStr;

use axum::response::{IntoResponse, Redirect, Response};
use chartgate_core::Caller;
use chartgate_gateway::{Gateway, PatientOverview};
use chartgate_server::{Problem, Result};
use maud::{Markup, html};

use crate::Site;
use crate::link::Link;

pub struct Visit<'a> {
    pub gateway: &'a Gateway,
    pub site: &'a Site,
    pub caller: Caller,
    pub fields: Fields,
    /// The file of an upload.
    pub body: &'a [u8],
    /// What its forms must send back.
    pub token: String,
}

/// The query and the form, together.
pub struct Fields(Vec<(String, String)>);

impl Visit<'_> {
    /// The patient whom the request names.
    pub fn patient(&self) -> Result<PatientOverview> {
        Ok(self.gateway.patients().overview(&self.caller, self.fields.required("patient")?)?)
    }

    /// The patient of something that the gateway has given this caller, under whichever identifier it uses.
    pub fn patient_of(&self, identifier: &str) -> Result<PatientOverview> {
        Ok(self.gateway.patients().overview(&self.caller, self.caller.patient.as_deref().unwrap_or(identifier))?)
    }

    /// A form that changes something.
    pub fn form(&self, action: impl Into<Link>, class: &str, content: Markup) -> Markup {
        html! {
            form method="post" action=(action.into()) class=(class) autocomplete="off" {
                input type="hidden" name="token" value=(self.token);
                (content)
            }
        }
    }
}

impl Fields {
    pub fn parse<'a>(encoded: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(encoded.into_iter().flat_map(|encoded| form_urlencoded::parse(encoded).into_owned()).collect())
    }

    /// Exactly as it was sent, even if empty.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| missing(name))
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|value| value.parse().map_err(|_| malformed(name))).transpose()
    }

    pub fn one<T: FromStr>(&self, name: &str) -> Result<T> {
        self.parsed(name)?.ok_or_else(|| missing(name))
    }

    pub fn choice<'a, T>(&self, name: &str, choices: impl IntoIterator<Item = (&'a str, T)>) -> Result<Option<T>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let chosen = choices.into_iter().find(|(word, _)| *word == value).ok_or_else(|| malformed(name))?;
        Ok(Some(chosen.1))
    }

    /// Every value under a name.
    pub fn each<T: FromStr>(&self, name: &str) -> Result<Vec<T>> {
        let values = self.0.iter().filter(|(key, value)| key == name && !value.trim().is_empty());
        values.map(|(_, value)| value.trim().parse().map_err(|_| malformed(name))).collect()
    }
}

pub fn redirect(to: Link) -> Result<Response> {
    Ok(Redirect::to(to.as_str()).into_response())
}

pub fn malformed(name: &str) -> Problem {
    Problem::invalid(format!("`{name}` cannot be read; correct it and try again"))
}

fn missing(name: &str) -> Problem {
    Problem::invalid(format!("`{name}` is missing; fill it in and try again"))
}
