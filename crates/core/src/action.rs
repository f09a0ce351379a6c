//! Whether an action may be taken. It is denied unless a rule of the policy allows all of it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::policy::{ActionRule, Allowed, Need};
use crate::{Caller, Fact, FactId, FactView, Finding, Kind, Malformed, Policy, Purpose, Status};

pub mod codes {
    chartgate_evidence::codes! {
        NOT_ALLOWED = "action-not-allowed", Reject,
            "No rule of the policy lets this credential ask for the action, or the credential was revoked.",
            "Ask for one of the listed actions, or have an admin add a rule.";
        ARGUMENT = "action-argument", Reject,
            "An argument of the action is missing, unknown, or outside what its rule allows.",
            "Give exactly the rule's arguments.";
        UNSUPPORTED = "action-unsupported", Reject,
            "No cited fact is the one that the action's rule needs.",
            "Cite such a fact in `cites`; if the record has none, the action cannot be taken.";
        FACT_UNFIT = "action-fact-unfit", Reject,
            "A cited fact is withdrawn, superseded, in an open conflict, or otherwise not admitted for care.",
            "Cite a current fact whose purposes include `care`, or wait for a reviewer to settle this one.";
        FACT_OUTDATED = "action-fact-outdated", Reject,
            "The test of a cited result has a later result, or an undated one.",
            "Cite the latest result. An undated one needs a reviewer to settle its date.";
        NEEDS_REVIEWER = "action-needs-reviewer", Hold,
            "The action's rule asks for a reviewer.",
            "Wait, then look at the action's status for its permit.";
        PERMIT_DIFFERS = "permit-differs", Reject,
            "The permit is for another patient, another action or other arguments.",
            "Redeem it for exactly what was asked, or ask again.";
        PERMIT_EXPIRED = "permit-expired", Reject,
            "The permit's time has run out.",
            "Ask for the action again.";
        PERMIT_SPENT = "permit-spent", Reject,
            "The permit was redeemed before.",
            "Do not take the action a second time.";
    }
}

const ARGUMENTS_MAX: usize = 32;
const CITES_MAX: usize = 64;
const REQUEST_BYTES_MAX: usize = 64 * 1024;
const DAY_SECONDS: i64 = 86_400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ActionRequest {
    pub action: String,
    /// Strings and whole numbers.
    #[serde(default)]
    pub arguments: Arguments,
    /// The facts that it rests on.
    #[serde(default)]
    pub cites: Vec<FactId>,
}

pub type Arguments = BTreeMap<String, Argument>;

/// There are no fractions, so that two arguments are equal or not in every language that reads a permit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "an argument is a string or a whole number")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Argument {
    Whole(i64),
    Text(String),
}

/// A cited fact as it stands now.
pub struct Premise {
    pub view: FactView,
    /// For a result, the newest and the oldest of its test, for any purpose. Undated ones count as oldest.
    pub series_ends: Vec<Fact>,
}

impl ActionRequest {
    pub fn validate(&self) -> Result<(), Malformed> {
        let bytes = serde_json::to_vec(self).map_or(usize::MAX, |json| json.len());
        if self.arguments.len() > ARGUMENTS_MAX || self.cites.len() > CITES_MAX || bytes > REQUEST_BYTES_MAX {
            return Err(Malformed(format!(
                "an action has at most {ARGUMENTS_MAX} arguments, {CITES_MAX} cited facts and {REQUEST_BYTES_MAX} bytes"
            )));
        }
        Ok(())
    }

    /// Everything that stands in its way. `premises` are the cited facts that the patient has.
    pub fn check(&self, caller: &Caller, policy: &Policy, premises: &[Premise], now: Timestamp) -> Vec<Finding> {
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
    fn is(&self, allowed: &Allowed) -> bool {
        match (self, allowed) {
            (Self::Whole(number), Allowed::Between([least, most])) => (least..=most).contains(&number),
            (Self::Text(text), Allowed::OneOf(choices)) => choices.contains(text),
            (Self::Text(text), Allowed::Text(length)) => {
                text.chars().count() <= usize::from(*length) && !text.contains(char::is_control)
            }
            _ => false,
        }
    }
}

impl Premise {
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

fn meets(fact: &Fact, need: &Need, now: Timestamp) -> bool {
    let (write, now) = (fact.write(), now.as_second());
    let in_force = match write.kind() {
        Kind::Lab => true,
        Kind::Medication => {
            write.status() == Status::Active && write.taken().is_some_and(|span| (span.from..=span.to).contains(&now))
        }
        kind => write.status() == Status::usual(kind),
    };
    let recent = |days: u16| {
        // From the start of a bare year or month, which may be that long ago.
        let day_ends = |when: crate::When| when.latest().min(when.earliest() + DAY_SECONDS);
        write.content.when().is_some_and(|when| now - day_ends(when) <= i64::from(days) * DAY_SECONDS)
    };
    write.kind() == need.kind
        && in_force
        && (need.name.is_none() || need.series.contains(&fact.meaning().series))
        && need.within_days.is_none_or(recent)
}
