//! A conflict between facts, such as two results for one specimen, or a drug and an allergy to it.

use chartgate_evidence::Finding;
use serde::{Deserialize, Serialize};

use crate::{Fact, FactId, Interval, Kind};

/// Facts that cannot all be right, or should not all apply at once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Conflict {
    /// Its code and description.
    pub finding: Finding,
    /// What is in conflict, sorted. Conflicts with the same code and parties count as one, however many orders they
    /// involve.
    pub parties: Vec<Party>,
    /// When it applies, such as the time in which two orders overlap.
    pub during: Interval,
    /// The fact on the other side.
    pub against: Option<FactId>,
}

/// One side of a conflict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Party {
    /// A single fact.
    Fact(FactId),
    /// Every order with this ingredient.
    Drug(String),
    /// Every allergy in this series.
    Allergy(String),
}

impl Conflict {
    pub(crate) fn new(finding: Finding, parties: impl IntoIterator<Item = Party>, against: Option<FactId>) -> Self {
        let mut parties: Vec<_> = parties.into_iter().collect();
        parties.sort_unstable();
        Self { finding, parties, during: Interval::ALWAYS, against }
    }

    /// Whether the two have the same code and parties, ignoring their periods.
    pub fn is_same_pair(&self, other: &Self) -> bool {
        self.parties == other.parties && self.finding.code == other.finding.code
    }

    /// Which of this conflict's parties `fact` belongs to, if any.
    pub fn party_of(&self, fact: &Fact) -> Option<Party> {
        fact.parties().into_iter().find(|party| self.parties.contains(party))
    }

    /// Whether the fact is a party to it. An order must also overlap its period.
    pub fn touches(&self, fact: &Fact) -> bool {
        let in_time = fact.write().kind() != Kind::Medication
            || fact.write().taken().is_none_or(|taken| taken.overlap(self.during).is_some());
        fact.parties().iter().any(|party| self.parties.contains(party) && (in_time || matches!(party, Party::Fact(_))))
    }
}

impl Fact {
    /// Every party that this fact could be in a conflict.
    pub fn parties(&self) -> Vec<Party> {
        let meaning = self.meaning();
        let mut parties = vec![Party::Fact(self.id())];
        if self.write().taken().is_some() {
            parties.extend(meaning.ingredients.iter().cloned().map(Party::Drug));
            parties.extend(meaning.ingredients.is_empty().then(|| Party::Drug(meaning.series.clone())));
        } else if self.primary().is_live_allergy() {
            parties.push(Party::Allergy(meaning.series.clone()));
        }
        parties
    }
}
