//! The part of one patient's record that a decision needs. Its size does not grow with their history.

use crate::drug_meaning::UNCHECKED_ALLERGY;
use crate::{Candidate, Content, Context, Fact, FactId, Interval, Patient, Status, Support};

/// The stored facts that [`decide`](crate::decide) compares one write with.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// The facts that the write names in `replaces` and `derived_from`, where they are this patient's.
    pub cited: Vec<Fact>,
    /// The current fact with the same source and `record`.
    pub same_record: Option<Fact>,
    /// Set when it is unclear which fact the write replaces, so that a reviewer must choose.
    pub version_doubt: Option<crate::Finding>,
    /// The latest fact that was admitted from the same row of the document.
    pub same_row: Option<Fact>,
    /// A reviewer rejected that row.
    pub row_rejected: bool,
    /// Facts of the same series and day: current ones, and superseded ones with the same value. Also those of
    /// other days that could be another issue of the same result.
    pub neighbours: Vec<Fact>,
    /// Current facts that are stored under the candidate's [`conflict_keys`](Candidate::conflict_keys) or
    /// [`duplicate_therapy_keys`](Candidate::duplicate_therapy_keys).
    pub counterparts: Vec<Fact>,
}

/// An index key for finding the drugs and allergies that could conflict with a write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExposureKey {
    /// An ingredient or class, and when it is taken.
    Drug(String, Interval),
    /// An ingredient or class that the patient is allergic to, or a category or denial of allergies.
    Allergen(String),
}

/// What every check sees.
pub(crate) struct CheckInput<'a> {
    pub candidate: &'a Candidate,
    pub patient: &'a Patient,
    pub chart: &'a Chart,
    pub context: Context<'a>,
}

impl Chart {
    pub(crate) fn cited(&self, id: FactId) -> Option<&Fact> {
        self.cited.iter().find(|fact| fact.id() == id)
    }
}

impl CheckInput<'_> {
    pub fn support(&self) -> &Support {
        &self.candidate.support
    }
}

impl Support {
    /// The keys to index it under, so that later writes can find it.
    pub fn exposures(&self) -> Vec<ExposureKey> {
        let keys = self.meaning.allergens.iter().cloned();
        match self.write.taken() {
            Some(taken) => keys.map(|key| ExposureKey::Drug(key, taken)).collect(),
            None if self.is_live_allergy() => keys.map(ExposureKey::Allergen).collect(),
            None => Vec::new(),
        }
    }

    pub(crate) fn is_live_allergy(&self) -> bool {
        matches!(self.write.content, Content::Allergy(_))
            && matches!(self.write.status(), Status::Active | Status::Provisional)
    }
}

impl Candidate {
    /// The keys to look up for drugs and allergies that could conflict with it.
    pub fn conflict_keys(&self, context: Context<'_>) -> Vec<ExposureKey> {
        let meaning = &self.support.meaning;
        let allergens = meaning.substance_keys().filter(|_| context.policy.conflicts.allergies).cloned();
        if let Some(taken) = self.support.write.taken() {
            let partners = context.policy.partners(&meaning.ingredients, context.formulary());
            let drugs = partners.into_iter().map(|found| ExposureKey::Drug(found.partner, taken));
            let unchecked = self.support.is_running() && context.policy.conflicts.allergies;
            let unchecked = unchecked.then(|| UNCHECKED_ALLERGY.to_owned());
            drugs.chain(allergens.chain(unchecked).map(ExposureKey::Allergen)).collect()
        } else if self.support.is_live_allergy() {
            let denials = meaning.contradicting_keys().map(ExposureKey::Allergen);
            allergens.map(|key| ExposureKey::Drug(key, context.now_and_later())).chain(denials).collect()
        } else {
            Vec::new()
        }
    }

    /// The keys to look up for orders that it could duplicate. The latest few orders under each key are enough.
    pub fn duplicate_therapy_keys(&self, context: Context<'_>) -> Vec<ExposureKey> {
        let support = &self.support;
        let Some(taken) = support.write.taken().filter(|_| support.is_running() && !support.meaning.local) else {
            return Vec::new();
        };
        let keys = support.meaning.ingredients.iter().flat_map(|name| context.formulary().therapy_keys(name));
        keys.map(|key| ExposureKey::Drug(key.to_owned(), taken)).collect()
    }
}

impl Context<'_> {
    pub(crate) fn now_and_later(&self) -> Interval {
        Interval { from: self.now.as_second(), to: i64::MAX }
    }
}
