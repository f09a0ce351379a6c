//! The questions that the gate asks about a drug.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

use crate::{
    lexicon::{Lexicon, Meaning},
    rxnorm::Release,
    tables,
};

/// Drug names, allergy classes and interaction rules.
#[derive(Clone, Debug, Default)]
pub struct Formulary {
    pub(crate) lexicon: Lexicon,
    pub(crate) ingredients: HashMap<&'static str, Ingredient>,
    pub(crate) interactions: HashMap<&'static str, Vec<Interaction>>,
    pub(crate) rules: Vec<&'static str>,
    pub(crate) classes: HashMap<&'static str, Vec<Membership>>,
    /// Ingredients that are put on the skin in order to reach the whole body.
    pub(crate) absorbed: Vec<&'static str>,
    /// Ingredients that lines are flushed or locked with.
    pub(crate) flushes: Vec<&'static str>,
    /// Ingredients that stand for any salt or kind of themselves.
    pub(crate) general: Vec<&'static str>,
    pub(crate) release: Release,
}

/// What the text of an order names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    /// Sorted and distinct.
    pub ingredients: Vec<Ingredient>,
    /// False when some word was not recognised, or no ingredient was. Such an order is unchecked, never safe.
    pub complete: bool,
    /// False for eye drops, creams, flushes and the like.
    pub systemic: bool,
}

/// An active ingredient, without its salt. Cheap to clone, and ordered by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ingredient {
    name: Arc<str>,
    rxcui: Option<u32>,
}

/// One side of a pair of ingredients that should not be taken together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interaction {
    /// The name of the other ingredient.
    pub partner: &'static str,
    /// A stable id, such as `onc-4`.
    pub rule: &'static str,
    pub description: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Membership {
    pub class: &'static str,
    /// Whether an allergy to one member counts against the others.
    pub cross_reacts: bool,
}

impl Formulary {
    /// The table of common drugs that ships with the program.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Formulary> = LazyLock::new(|| tables::load().formulary);
        &BUILT_IN
    }

    /// Finds the ingredients in the text of an order. Only exact spellings count: nothing is guessed.
    pub fn resolve(&self, text: &str) -> Resolution {
        let (mut drugs, mut diluents) = (Vec::new(), Vec::new());
        let (mut unknown, mut local, mut whole_body, mut flush) = (false, false, false, false);
        self.lexicon.scan(text, |meaning| match meaning {
            Meaning::Drug(found) => drugs.extend_from_slice(found),
            Meaning::Diluent(found) => diluents.extend_from_slice(found),
            Meaning::Class(_) | Meaning::Unknown => unknown = true,
            Meaning::Local => local = true,
            Meaning::Systemic => whole_body = true,
            Meaning::Flush => flush = true,
            Meaning::Without | Meaning::Filler => {}
        });
        let only_flushes = flush && drugs.iter().all(|drug| self.flushes.contains(&drug.name()));
        let stays_local = local && !whole_body && !drugs.iter().any(|drug| self.absorbed.contains(&drug.name()));
        // Beside an unknown word, a diluent is probably carrying a drug that was not recognised.
        let mut ingredients = if drugs.is_empty() && !unknown { diluents } else { drugs };
        ingredients.sort_unstable();
        ingredients.dedup();
        self.drop_implied(&mut ingredients);
        let complete = !unknown && !ingredients.is_empty();
        // Only a text that is understood in full can excuse a drug from the interaction rules.
        Resolution { ingredients, complete, systemic: !(complete && (only_flushes || stays_local)) }
    }

    /// The ingredients that conflict with this one. Each of them lists this one too.
    pub fn interactions(&self, ingredient: &str) -> &[Interaction] {
        self.interactions.get(ingredient).map_or(&[], Vec::as_slice)
    }

    /// The ids of all interaction rules.
    pub fn rules(&self) -> &[&'static str] {
        &self.rules
    }

    /// The keys of a recorded allergy, sorted and distinct; none for foods and unknown substances.
    ///
    /// A drug conflicts with the allergy exactly when one of these is among its [`Self::allergen_keys`].
    pub fn allergens(&self, substance: &str) -> Vec<String> {
        let mut keys = Vec::new();
        self.lexicon.scan(substance, |meaning| match meaning {
            Meaning::Drug(drugs) => {
                for drug in drugs {
                    let related = self.memberships(drug.name()).filter(|membership| membership.cross_reacts);
                    keys.extend(related.map(|membership| membership.class).chain([drug.name()]).map(String::from));
                }
            }
            Meaning::Class(class) => keys.push(String::from(*class)),
            _ => {}
        });
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// An ingredient's own name, then its allergy classes.
    pub fn allergen_keys(&self, ingredient: &str) -> Vec<String> {
        let classes = self.memberships(ingredient).map(|membership| membership.class);
        [ingredient].into_iter().chain(classes).map(String::from).collect()
    }

    /// The ingredients of the built-in table, in no particular order.
    pub fn ingredients(&self) -> impl Iterator<Item = &Ingredient> {
        self.ingredients.values()
    }

    /// Drops water from a solution, and a general name from beside a specific one, which sorts straight after it.
    fn drop_implied(&self, sorted: &mut Vec<Ingredient>) {
        if sorted.len() > 1 {
            sorted.retain(|one| one.name() != "water");
            sorted.dedup_by(|next, kept| {
                let is_implied = next.name().starts_with(kept.name()) && self.general.contains(&kept.name());
                if is_implied {
                    std::mem::swap(next, kept);
                }
                is_implied
            });
        }
    }

    fn memberships(&self, ingredient: &str) -> impl Iterator<Item = &Membership> {
        self.classes.get(ingredient).into_iter().flatten()
    }
}

impl Ingredient {
    pub(crate) fn new(name: &str, rxcui: Option<u32>) -> Self {
        Self { name: name.into(), rxcui }
    }

    /// A stable lower-case name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The RxNorm concept, where the table has one.
    pub fn rxcui(&self) -> Option<u32> {
        self.rxcui
    }
}
