//! The reminder rules, and how they recognise a diagnosis, a test or a procedure.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chartgate_terms::fold;
use serde::Deserialize;

use super::Mention;
use crate::{Kind, Sex, Status};

pub(super) static RULES: LazyLock<Rules> =
    LazyLock::new(|| toml::from_str(include_str!("rules.toml")).expect("the tests parse the built-in rules"));

/// A name with one of these is not about something that the patient has, or has had done.
const DISCLAIMERS: &[&str] = &[
    "no",
    "not",
    "negative",
    "family",
    "mother",
    "father",
    "risk",
    "suspected",
    "possible",
    "rule out",
    "exposure",
    "declined",
    "refused",
    "referral",
    "planned",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    pub conditions: BTreeMap<String, Condition>,
    pub rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Condition {
    words: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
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
    pub met_by: Vec<Way>,
}

/// One way to meet a rule.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Way {
    pub tests: Vec<String>,
    procedures: Vec<String>,
    /// How long it lasts; nothing for once in a life.
    pub months: Option<i16>,
    pub from_age: i16,
}

impl Condition {
    pub fn is(&self, mention: &Mention) -> bool {
        mention.kind == Kind::Diagnosis
            && affirms(&mention.name, &self.words)
            && !has_any(&mention.name, &self.except)
            && !has_any(&mention.name, &["screening"])
    }
}

impl Way {
    pub fn is(&self, mention: &Mention) -> bool {
        match mention.kind {
            Kind::Lab => self.tests.contains(&mention.series) || affirms(&mention.name, &self.procedures),
            Kind::Treatment => mention.status == Status::Completed && affirms(&mention.name, &self.procedures),
            Kind::Medication | Kind::Diagnosis | Kind::Allergy => false,
        }
    }
}

fn affirms(name: &str, phrases: &[String]) -> bool {
    has_any(name, phrases) && !has_any(name, DISCLAIMERS)
}

/// By whole words, so that `prediabetes` is not `diabetes`.
fn has_any(name: &str, phrases: &[impl AsRef<str>]) -> bool {
    if phrases.is_empty() {
        return false;
    }
    let folded = fold(name);
    let words: Vec<_> =
        folded.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let spaced = format!(" {} ", words.join(" "));
    phrases.iter().any(|phrase| spaced.contains(&format!(" {} ", phrase.as_ref())))
}
