//! Checking a whole file of claims. The command line, HTTP and the library all answer with what this returns.

use serde::{Serialize, Serializer};

use super::{Answer, Checker, Submitted};
use crate::Finding;

/// What a report says to a list of claims.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckedClaims {
    /// One for each claim, in order.
    pub claims: Vec<CheckedClaim>,
    /// A note for each result that no admitted claim covers, and for each line that gave no row.
    pub omitted: Vec<Finding>,
}

/// The answer to one claim.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckedClaim {
    /// The claim's `id`, or else its place in the list, from 1.
    pub id: String,
    /// Whether every stated field is proved. In JSON it is the `verdict`: `admit` or `hold`.
    #[serde(rename = "verdict", serialize_with = "verdict")]
    #[cfg_attr(feature = "schema", schemars(with = "String", extend("enum" = ["admit", "hold"])))]
    pub admitted: bool,
    /// Why it is held, and any notes.
    pub findings: Vec<Finding>,
    /// What the page bears out of it.
    #[serde(flatten)]
    pub answer: Answer,
}

impl Checker {
    /// Judges each claim on its own. A malformed one is held.
    pub fn check_all(&self, claims: &[Submitted]) -> CheckedClaims {
        let (mut checked, mut covered) = (Vec::new(), Vec::new());
        for claim in claims {
            let outcome = self.judge(claim);
            let (admitted, answer) = (outcome.admitted(), self.answer(&outcome, &claim.ignored));
            covered.extend(outcome.row.filter(|_| admitted));
            checked.push(CheckedClaim { id: claim.id.clone(), admitted, findings: outcome.findings, answer });
        }
        CheckedClaims { claims: checked, omitted: self.omitted(covered) }
    }
}

fn verdict<S: Serializer>(admitted: &bool, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(if *admitted { "admit" } else { "hold" })
}
