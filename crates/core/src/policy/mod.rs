//! Parses and validates the policy file. An invalid policy never becomes a `Policy`.

mod actions;
mod error;
mod peers;

use std::sync::LazyLock;

use chartgate_drugs::Formulary;
use serde::Deserialize;
use toml::Spanned;

pub use actions::{ActionRule, AllowedValues, RequiredFact};
pub use error::PolicyError;
pub use peers::{Client, ClientCredentials, ClientRole, Forwarding, Provider, TokenCheck, Url};

use crate::{Caller, Kind, Purpose, Role};

/// The commented file that a new store starts with.
const DEFAULT_TEXT: &str = include_str!("default.toml");

/// A store's validated settings. Each field is a section of the policy file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Which origins and cross-patient writes are accepted.
    pub trust: Trust,
    purposes: Purposes,
    /// Which drug and allergy conflicts are checked.
    pub conflicts: Conflicts,
    /// Rules for the review queue.
    pub review: Review,
    /// How HL7 and FHIR input is treated.
    pub feeds: Feeds,
    /// How long tokens and envelopes may last.
    pub tokens: Tokens,
    /// How long rejected writes are kept.
    pub retention: Retention,
    /// Daily storage quotas.
    pub allowance: Allowance,
    /// The identity provider whose tokens are accepted, if any.
    pub provider: Option<Provider>,
    /// The FHIR server that admitted facts are sent on to, if any.
    pub forwarding: Option<Forwarding>,
    actions: Vec<ActionRule>,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    digest: String,
}

/// The policy's `[trust]` section.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trust {
    authoritative_origins: Vec<String>,
    /// The kinds of write that a credential bound to one patient may propose for another. They wait for review.
    pub shared_kinds: Vec<Kind>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Purposes {
    authoritative: Vec<Purpose>,
    filer: Vec<Purpose>,
    reviewer: Vec<Purpose>,
    admin: Vec<Purpose>,
    curated: Vec<Purpose>,
    untrusted: Vec<Purpose>,
}

/// The policy's `[conflicts]` section.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conflicts {
    rules_off: Vec<Spanned<String>>,
    /// Whether a drug that matches a recorded allergy is a conflict.
    pub allergies: bool,
    pairs: Vec<[Spanned<String>; 2]>,
    #[serde(skip)]
    ingredient_pairs: Vec<[String; 2]>,
}

/// The policy's `[review]` section.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Whether people are barred from deciding their own writes and documents.
    pub second_person: bool,
    /// How many held writes one source, with its agents, may have waiting for one patient.
    pub queue_share: u32,
}

/// The policy's `[feeds]` section.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Feeds {
    /// Whether to record messages and resources that are marked as test or training data.
    pub test_data: bool,
}

/// The policy's `[tokens]` section.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tokens {
    /// The longest life of a token that is minted for an agent.
    pub minted_minutes: u32,
    /// The longest life of a signed envelope.
    pub envelope_minutes: u32,
}

/// The policy's `[retention]` section.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// How long a rejected write's content is kept. Its ledger entry is kept for good.
    pub rejected_days: u16,
}

/// What a credential may add to the store in a day.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    /// The limit for one source's untrusted and curated tokens, for each patient.
    pub agent_mib: u32,
    /// The limit for one source with its agents, or for a whole namespace.
    pub source_mib: u32,
}

/// An ingredient that must not be taken with another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct InteractingPair {
    pub ingredient: String,
    pub partner: String,
    pub rule: String,
}

impl Policy {
    /// The default policy, which a new store starts with.
    pub fn built_in() -> &'static Self {
        static POLICY: LazyLock<Policy> =
            LazyLock::new(|| Policy::parse(DEFAULT_TEXT, Formulary::built_in).expect("the built-in policy is tested"));
        &POLICY
    }

    /// Parses a policy. `formulary` is called only if the text names an interaction rule or a drug, since it is slow to
    /// load.
    pub fn parse<'a>(text: &str, formulary: impl Fn() -> &'a Formulary) -> Result<Self, PolicyError> {
        let fault = |error: toml::de::Error| PolicyError::at(text, error.span().unwrap_or(0..0), error.message());
        // Read twice: alone, so that errors point into the user's text, then laid over the defaults.
        let stated: Self = toml::from_str(text).map_err(fault)?;
        let mut settings: toml::Table = DEFAULT_TEXT.parse().map_err(fault)?;
        for (name, section) in text.parse::<toml::Table>().map_err(fault)? {
            match (settings.get_mut(&name), section) {
                (Some(toml::Value::Table(defaults)), toml::Value::Table(section)) => defaults.extend(section),
                (_, section) => drop(settings.insert(name, section)),
            }
        }
        let mut policy: Self = toml::from_str(&settings.to_string()).map_err(fault)?;

        for rule in &stated.conflicts.rules_off {
            if !formulary().rules().contains(&rule.as_ref().as_str()) {
                let message = format!("there is no such rule; the rules are {}", formulary().rules().join(", "));
                return Err(PolicyError::at(text, rule.span(), &message));
            }
        }
        let ingredient = |drug: &Spanned<String>| match formulary().resolve(drug.as_ref()).ingredients.as_slice() {
            [only] => Ok(only.name().to_owned()),
            _ => Err(PolicyError::at(text, drug.span(), "this is not the name of one known ingredient")),
        };
        for [first, second] in &stated.conflicts.pairs {
            policy.conflicts.ingredient_pairs.push([ingredient(first)?, ingredient(second)?]);
        }
        policy.actions = actions::resolve(&stated.actions, text, &formulary)?;
        policy.digest = crate::sha256_hex(text.as_bytes());
        policy.text = text.to_owned();
        Ok(policy)
    }

    /// The text that it was parsed from, comments included.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// SHA-256 of the text, in hex.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// Whether `role` may read facts for `purpose`.
    pub fn grants(&self, role: Role, purpose: Purpose) -> bool {
        let granted = match role {
            Role::Authoritative => &self.purposes.authoritative,
            Role::Filer => &self.purposes.filer,
            Role::Reviewer => &self.purposes.reviewer,
            Role::Admin => &self.purposes.admin,
            Role::Curated => &self.purposes.curated,
            Role::Untrusted => &self.purposes.untrusted,
            Role::Operator => return true,
        };
        granted.contains(&purpose)
    }

    /// The actions that a caller may ask for.
    pub fn actions_for(&self, caller: &Caller) -> impl Iterator<Item = &ActionRule> + use<'_> {
        let names = |source: &String| source == &caller.source || source == caller.sponsor();
        let allows = |rule: &&ActionRule| {
            rule.roles.contains(&caller.role) && (rule.sources.is_empty() || rule.sources.iter().any(names))
        };
        Vec::from_iter(self.actions.iter().filter(allows)).into_iter()
    }

    pub(crate) fn origin_claims_authority(&self, origin: &str) -> bool {
        self.trust.authoritative_origins.iter().any(|known| known.eq_ignore_ascii_case(origin))
    }

    /// What must not be taken together with any of `ingredients`.
    pub(crate) fn partners(&self, ingredients: &[String], formulary: &Formulary) -> Vec<InteractingPair> {
        let mut partners = Vec::new();
        for ingredient in ingredients {
            let mut add = |partner: &str, rule: String| {
                partners.push(InteractingPair { ingredient: ingredient.clone(), partner: partner.to_owned(), rule });
            };
            for interaction in formulary.interactions(ingredient) {
                if self.conflicts.rules_off.iter().all(|off| off.as_ref() != interaction.rule) {
                    add(interaction.partner, interaction.description.to_owned());
                }
            }
            for [first, second] in &self.conflicts.ingredient_pairs {
                if first == ingredient || second == ingredient {
                    add(if first == ingredient { second } else { first }, "a pair in the policy".to_owned());
                }
            }
        }
        partners
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Policy, PolicyError> {
        Policy::parse(text, Formulary::built_in)
    }

    #[test]
    fn a_setting_that_is_left_out_keeps_its_default() {
        let policy = parse("[review]\nsecond_person = true\n").unwrap();
        assert!(policy.review.second_person && policy.conflicts.allergies);
        assert_eq!(policy.review.queue_share, Policy::built_in().review.queue_share);
        assert!(policy.grants(Role::Untrusted, Purpose::Context) && !policy.grants(Role::Untrusted, Purpose::Care));
        assert_ne!(policy.digest(), Policy::built_in().digest());
    }

    #[test]
    fn errors_name_their_line() {
        for (text, line) in [
            ("[review]\n\nsecond_persn = true", 3),
            ("[purposes]\nuntrusted = [\n\"everything\"]", 3),
            ("# note\n[conflicts]\npairs = [\n  [\"warfarin\", \"nothing-known\"],\n]", 4),
            ("[conflicts]\nrules_off = [\"onc-999\"]", 2),
            ("[tokens]\nminted_minutes = -1", 2),
            ("\n[trust", 2),
        ] {
            assert_eq!(parse(text).unwrap_err().line, line, "{text}");
        }
    }

    #[test]
    fn the_commented_action_is_valid_and_its_mistakes_name_their_line() {
        let example = DEFAULT_TEXT.split_once("# [[actions]]").unwrap().1.replace("\n# ", "\n");
        let example = format!("[[actions]]{example}");
        assert_eq!(parse(&example).unwrap().actions.len(), 1);
        assert!(Policy::built_in().actions.is_empty());
        for (right, wrong, line) in [
            ("\"untrusted\"", "\"anyone\"", 5),
            ("name = \"HbA1c\"", "name = \"Nothing known\"", 7),
            ("one_of", "any_of", 8),
            ("[4, 26]", "[26, 4]", 2),
            ("reviewer =", "reviewr =", 10),
            ("permit_seconds = 900", &example, 12),
        ] {
            assert_eq!(parse(&example.replace(right, wrong)).unwrap_err().line, line, "{wrong}");
        }
    }

    #[test]
    fn a_pair_in_the_policy_works_by_ingredient_in_both_directions() {
        let policy = parse("[conflicts]\npairs = [[\"Lasix\", \"metformin\"]]").unwrap();
        let partners = |name: &str| policy.partners(&[name.to_owned()], Formulary::built_in());
        assert!(partners("metformin").iter().any(|found| found.partner == "furosemide"));
        assert!(partners("furosemide").iter().any(|found| found.partner == "metformin"));
    }
}
