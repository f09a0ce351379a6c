//! The reminder rules.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Mention;
use crate::{Kind, Sex};

pub(super) static RULES: LazyLock<Rules> =
    LazyLock::new(|| toml::from_str(include_str!("rules.toml")).expect("the tests parse the built-in rules"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    pub rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub id: String,
    pub title: String,
    pub guideline: String,
    pub advice: String,
    pub assumes: Option<String>,
    pub ages: Option<(i16, i16)>,
    pub sex: Option<Sex>,
    pub needs: Option<String>,
    pub unless: Option<String>,
    pub met_by: Vec<Criterion>,
}

/// One way to meet a rule.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Criterion {
    pub tests: Vec<String>,
    /// How long a test counts for. `None` means for life.
    pub months: Option<i16>,
    pub from_age: i16,
}

impl Criterion {
    pub fn is(&self, mention: &Mention) -> bool {
        mention.kind != Kind::Diagnosis && self.tests.iter().any(|test| test == mention.subject)
    }
}
