//! Decides whether a caller may take an action, such as ordering a refill. It is denied unless a policy rule allows it.

pub mod codes;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::policy::{ActionRule, AllowedValues, RequiredFact};
use crate::{Caller, Fact, FactId, FactView, Finding, Kind, Malformed, Policy, Purpose, Status};

const ARGUMENTS_MAX: usize = 32;
const CITES_MAX: usize = 64;
const REQUEST_BYTES_MAX: usize = 64 * 1024;
const DAY_SECONDS: i64 = 86_400;

/// A request to take one of the policy's actions for a patient.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ActionRequest {
    /// The name of an [`ActionRule`].
    pub action: String,
    /// Exactly the arguments that the rule lists.
    #[serde(default)]
    pub arguments: Arguments,
    /// The facts that justify the action.
    #[serde(default)]
    pub cites: Vec<FactId>,
}

/// An action's arguments, by name.
pub type Arguments = BTreeMap<String, Argument>;

/// One argument of an action. Fractions are not allowed, because languages that read a permit could round them
/// differently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "an argument is a string or a whole number")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Argument {
    /// A whole number.
    Whole(i64),
    /// A line of text, or one of the rule's choices.
    Text(String),
}

/// The current state of a fact that an action request cites.
pub struct CitedFact {
    /// The fact, with its open conflicts and purposes.
    pub view: FactView,
    /// For a result, the newest and oldest results of the same test, whatever their purposes. Undated results sort as
    /// oldest.
    pub series_ends: Vec<Fact>,
}

impl ActionRequest {
    /// Checks the request's size limits.
    pub fn validate(&self) -> Result<(), Malformed> {
        let bytes = serde_json::to_vec(self).map_or(usize::MAX, |json| json.len());
        if self.arguments.len() > ARGUMENTS_MAX || self.cites.len() > CITES_MAX || bytes > REQUEST_BYTES_MAX {
            return Err(Malformed(format!(
                "an action has at most {ARGUMENTS_MAX} arguments, {CITES_MAX} cited facts and {REQUEST_BYTES_MAX} bytes"
            )));
        }
        Ok(())
    }

    /// Returns every reason to refuse or hold the action. `premises` are the cited facts that were found in the record.
    pub fn check(&self, caller: &Caller, policy: &Policy, premises: &[CitedFact], now: Timestamp) -> Vec<Finding> {
        let Some(rule) = self.rule(caller, policy) else {
            let allowed: Vec<_> = policy.actions_for(caller).map(|rule| rule.name.as_ref()).collect();
            return vec![codes::NOT_ALLOWED.says(format!("this credential's actions are {allowed:?}")).on("action")];
        };
        let mut findings = self.argument_faults(rule);
        for id in &self.cites {
            let fault = match premises.iter().find(|premise| premise.view.fact.id() == *id) {
                Some(premise) => premise.fault(),
                None => Some(crate::codes::FACT_UNKNOWN.says(format!("this patient has no fact {id}"))),
            };
            findings.extend(fault.map(|finding| finding.on("cites")));
        }
        for need in &rule.cites {
            if !premises.iter().any(|premise| meets(&premise.view.fact, need, now)) {
                findings.push(codes::UNSUPPORTED.says(format!("it must cite {need}")).on("cites"));
            }
        }
        findings.extend(rule.reviewer.then(|| codes::NEEDS_REVIEWER.says("a reviewer decides this action")));
        findings
    }

    /// The rule for this action, if the policy lets `caller` ask for it.
    pub fn rule<'p>(&self, caller: &Caller, policy: &'p Policy) -> Option<&'p ActionRule> {
        policy.actions_for(caller).find(|rule| *rule.name.as_ref() == self.action)
    }

    fn argument_faults(&self, rule: &ActionRule) -> Vec<Finding> {
        let wrong = (rule.arguments.iter())
            .filter(|(name, allowed)| !self.arguments.get(*name).is_some_and(|argument| argument.is(allowed)))
            .map(|(name, allowed)| format!("`{name}` must be {allowed}"));
        let unknown = (self.arguments.keys())
            .filter(|name| !rule.arguments.contains_key(*name))
            .map(|name| format!("the action has no argument `{name}`"));
        wrong.chain(unknown).map(|fault| codes::ARGUMENT.says(fault).on("arguments")).collect()
    }
}

impl Argument {
    fn is(&self, allowed: &AllowedValues) -> bool {
        match (self, allowed) {
            (Self::Whole(number), AllowedValues::Between([least, most])) => (least..=most).contains(&number),
            (Self::Text(text), AllowedValues::OneOf(choices)) => choices.contains(text),
            (Self::Text(text), AllowedValues::Text(length)) => {
                text.chars().count() <= usize::from(*length) && !text.contains(char::is_control)
            }
            _ => false,
        }
    }
}

impl CitedFact {
    fn fault(&self) -> Option<Finding> {
        let (fact, id) = (&self.view.fact, self.view.fact.id());
        if !self.view.purposes.contains(&Purpose::Care) {
            let state = match () {
                () if !fact.is_current() => "is no longer current",
                () if !self.view.conflicts.is_empty() => "has an open conflict",
                () => "is not admitted for care",
            };
            return Some(codes::FACT_UNFIT.says(format!("fact {id} {state}")));
        }
        let cited = fact.primary().when()?;
        let is_later = |other: &Fact| other.primary().when().is_none_or(|when| when.earliest() > cited.latest());
        let outdated = self.series_ends.iter().any(is_later);
        outdated.then(|| codes::FACT_OUTDATED.says(format!("fact {id} is not known to be its test's latest result")))
    }
}

fn meets(fact: &Fact, need: &RequiredFact, now: Timestamp) -> bool {
    let (write, now) = (fact.write(), now.as_second());
    let in_force = match write.kind() {
        Kind::Lab => true,
        Kind::Medication => {
            write.status() == Status::Active && write.taken().is_some_and(|span| (span.from..=span.to).contains(&now))
        }
        kind => write.status() == Status::usual(kind),
    };
    let recent = |days: u16| {
        // A bare year or month counts from its first day, since the fact may be that old.
        let day_ends = |when: crate::When| when.latest().min(when.earliest() + DAY_SECONDS);
        write.content.when().is_some_and(|when| now - day_ends(when) <= i64::from(days) * DAY_SECONDS)
    };
    write.kind() == need.kind
        && in_force
        && (need.name.is_none() || need.series.contains(&fact.meaning().series))
        && need.within_days.is_none_or(recent)
}
