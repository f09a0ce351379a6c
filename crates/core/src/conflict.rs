//! Two things in a record that cannot both be right, or should not both be so.

use chartgate_evidence::Finding;
use serde::{Deserialize, Serialize};

use crate::{Fact, FactId, Interval, Kind};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Conflict {
    pub finding: Finding,
    /// Sorted. Two conflicts with the same code and parties are one, however many orders are behind them.
    pub parties: Vec<Party>,
    pub during: Interval,
    /// The fact on the other side.
    pub against: Option<FactId>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Party {
    Fact(FactId),
    /// Every order with this ingredient.
    Drug(String),
    Allergy(String),
}

impl Conflict {
    pub(crate) fn new(finding: Finding, parties: impl IntoIterator<Item = Party>, against: Option<FactId>) -> Self {
        let mut parties: Vec<_> = parties.into_iter().collect();
        parties.sort_unstable();
        Self { finding, parties, during: Interval::ALWAYS, against }
    }

    /// Whether both are about one pair, at whatever time.
    pub fn is_same_pair(&self, other: &Self) -> bool {
        self.parties == other.parties && self.finding.code == other.finding.code
    }

    /// The side that a fact is on.
    pub fn party_of(&self, fact: &Fact) -> Option<Party> {
        fact.parties().into_iter().find(|party| self.parties.contains(party))
    }

    pub fn touches(&self, fact: &Fact) -> bool {
        let in_time = fact.write().kind() != Kind::Medication
            || fact.write().taken().is_none_or(|taken| taken.overlap(self.during).is_some());
        fact.parties().iter().any(|party| self.parties.contains(party) && (in_time || matches!(party, Party::Fact(_))))
    }
}

impl Fact {
    /// The names under which a conflict can involve it.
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
