//! The policy's `[[actions]]`: who may ask for an action, with which arguments, and which facts they must cite.

use std::collections::BTreeMap;

use chartgate_drugs::Formulary;
use chartgate_terms::{Name, by_loinc, fold};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::PolicyError;
use crate::{Kind, Role};

const PERMIT_SECONDS: u32 = 900;

/// One `[[actions]]` table of the policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ActionRule {
    /// The name that requests use.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub name: Spanned<String>,
    /// A description for models.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// The roles that may ask for it.
    #[serde(skip_serializing)]
    pub roles: Vec<Role>,
    /// Empty for any source. An application's name covers the agents that it mints.
    #[serde(default, skip_serializing)]
    pub sources: Vec<String>,
    /// Each must be met by a cited fact.
    pub cites: Vec<RequiredFact>,
    /// All are required, and no others are allowed.
    #[serde(default)]
    pub arguments: BTreeMap<String, AllowedValues>,
    /// Whether a reviewer must decide each request.
    #[serde(default)]
    pub reviewer: bool,
    /// How long a permit for it stays valid.
    #[serde(default = "permit_seconds")]
    pub permit_seconds: u32,
}

/// A fact that a request for an action must cite.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RequiredFact {
    /// The kind of fact.
    pub kind: Kind,
    /// The test, drug or condition. Without one, any fact of the kind will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub name: Option<Spanned<String>>,
    /// The most days old that it may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within_days: Option<u16>,
    /// The series that the name stands for.
    #[serde(skip)]
    pub(crate) series: Vec<String>,
}

/// The values that one argument of an action may take.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum AllowedValues {
    /// One of these strings.
    OneOf(Vec<String>),
    /// A whole number, both ends included.
    Between([i64; 2]),
    /// One line of at most so many characters.
    Text(u16),
}

/// Validates the rules and resolves the tests and drugs that they name. Errors point into `text`, which the rules were
/// parsed from.
pub(super) fn resolve<'a>(
    rules: &[ActionRule],
    text: &str,
    formulary: impl Fn() -> &'a Formulary,
) -> Result<Vec<ActionRule>, PolicyError> {
    let mut resolved: Vec<ActionRule> = Vec::new();
    for mut rule in rules.iter().cloned() {
        if let Some(fault) = rule.fault(&resolved) {
            return Err(PolicyError::at(text, rule.name.span(), &fault));
        }
        for need in &mut rule.cites {
            let Some(name) = &need.name else { continue };
            need.series = series(need.kind, name.as_ref(), &formulary);
            if need.series.is_empty() {
                return Err(PolicyError::at(text, name.span(), "this is not the name of a known test or drug"));
            }
        }
        resolved.push(rule);
    }
    Ok(resolved)
}

impl ActionRule {
    fn fault(&self, earlier: &[Self]) -> Option<String> {
        let allows_nothing = |allowed: &AllowedValues| match allowed {
            AllowedValues::OneOf(choices) => choices.is_empty(),
            AllowedValues::Between([least, most]) => least > most,
            AllowedValues::Text(length) => *length == 0,
        };
        if let Some((name, _)) = self.arguments.iter().find(|(_, allowed)| allows_nothing(allowed)) {
            return Some(format!("this action's argument `{name}` allows no value"));
        }
        let faults = [
            (self.name.as_ref().trim().is_empty(), "an action needs a name"),
            (earlier.iter().any(|rule| rule.name == self.name), "an earlier action has this name"),
            (self.roles.is_empty(), "this action's `roles` names nobody"),
            (self.cites.is_empty(), "this action's `cites` is empty; an action rests on at least one fact"),
            (self.permit_seconds == 0, "this action's `permit_seconds` must be at least 1"),
        ];
        faults.into_iter().find_map(|(found, fault)| found.then(|| fault.to_owned()))
    }
}

impl std::fmt::Display for RequiredFact {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = if matches!(self.kind, Kind::Lab | Kind::Treatment) { "a" } else { "an active" };
        write!(out, "{state} {} fact", self.kind.as_str())?;
        self.name.iter().try_for_each(|name| write!(out, " for {}", name.as_ref()))?;
        self.within_days.iter().try_for_each(|days| write!(out, " from the last {days} days"))
    }
}

impl std::fmt::Display for AllowedValues {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::OneOf(choices) => write!(out, "one of {choices:?}"),
            Self::Between([least, most]) => write!(out, "a whole number from {least} to {most}"),
            Self::Text(length) => write!(out, "one line of at most {length} characters"),
        }
    }
}

fn series<'a>(kind: Kind, name: &str, formulary: impl Fn() -> &'a Formulary) -> Vec<String> {
    match kind {
        Kind::Lab => {
            let tests = Name::parse(name).candidates(None, None).into_iter().chain(by_loinc(name));
            tests.map(|test| test.key().to_owned()).collect()
        }
        Kind::Medication => {
            let drug = formulary().resolve(name);
            let ingredients: Vec<_> = drug.ingredients.iter().map(|ingredient| ingredient.name()).collect();
            Vec::from_iter(drug.complete.then(|| ingredients.join(" + ")))
        }
        Kind::Diagnosis | Kind::Treatment | Kind::Allergy => vec![fold(name)],
    }
}

fn permit_seconds() -> u32 {
    PERMIT_SECONDS
}
