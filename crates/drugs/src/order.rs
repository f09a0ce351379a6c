//! The ingredients of an order, from its name, its codings and its parts.

use crate::lexicon::{DILUENTS, Meaning};
use crate::{Coding, Formulary, Ingredient, Part};

/// What an order names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    /// Sorted and distinct.
    pub ingredients: Vec<Ingredient>,
    /// False when something was not recognised, when no ingredient was, or when the name and a code give different
    /// drugs. Such an order is unchecked, never safe.
    pub complete: bool,
    /// False for eye drops, creams, flushes and the like.
    pub systemic: bool,
}

/// What one or more texts hold.
#[derive(Default)]
struct Found {
    drugs: Vec<Ingredient>,
    diluents: Vec<Ingredient>,
    unknown: bool,
    local: bool,
    whole_body: bool,
    flush: bool,
}

impl Formulary {
    /// Finds the ingredients in the text of an order. Only exact spellings count: nothing is guessed.
    pub fn resolve(&self, text: &str) -> Resolution {
        self.settle(self.find(text))
    }

    /// As [`Self::resolve`], with every ingredient that a coding or an active part adds.
    pub fn resolve_coded(&self, name: &str, codings: &[Coding], parts: &[Part]) -> Resolution {
        let mut found = match Coding::in_name(name) {
            Some(own) => self.find_named(None, &[&[own], codings].concat()),
            None => self.find_named(Some(name), codings),
        };
        for part in parts.iter().filter(|part| !part.inactive) {
            let part = self.find_named(None, &part.codings);
            found.unknown |= !part.is_complete();
            found.absorb(part);
        }
        self.settle(found)
    }

    /// Adds to an order for a plain fluid the drugs that its directions put in it.
    pub fn with_additives(&self, order: Resolution, directions: &str) -> Resolution {
        if !order.complete || !order.ingredients.iter().all(|one| DILUENTS.contains(&one.name())) {
            return order;
        }
        let added = self.find(directions);
        if added.drugs.is_empty() { order } else { Resolution { systemic: true, ..self.settle(added) } }
    }

    /// One thing under several names. It is understood if one name is, and that one has every drug of the others.
    fn find_named(&self, name: Option<&str>, codings: &[Coding]) -> Found {
        let mut all = name.map(|name| self.find(name)).unwrap_or_default();
        let others: Vec<_> =
            self.texts(codings).filter(|text| Some(*text) != name).map(|text| self.find(text)).collect();
        if others.is_empty() {
            return all;
        }
        let names = || others.iter().chain([&all]);
        let mut drugs: Vec<_> = names().flat_map(|one| one.drugs.iter().cloned()).collect();
        self.tidy(&mut drugs);
        let is_whole = names().any(|one| one.is_complete() && drugs.iter().all(|drug| one.drugs.contains(drug)));
        // A code for one ingredient does not explain the rest of `Advil Cold`, nor `saline` what is mixed into it.
        let is_partial = (all.unknown && !(all.drugs.is_empty() && all.diluents.is_empty()))
            || (drugs.is_empty() && others.iter().any(|one| one.unknown && !one.diluents.is_empty()));
        others.into_iter().for_each(|other| all.absorb(other));
        Found { unknown: is_partial || !is_whole, ..all }
    }

    fn find(&self, text: &str) -> Found {
        let mut found = Found::default();
        self.lexicon.scan(text, |meaning| match meaning {
            Meaning::Drug(drugs) => found.drugs.extend_from_slice(drugs),
            Meaning::Diluent(diluents) => found.diluents.extend_from_slice(diluents),
            Meaning::Class(_) | Meaning::Unknown => found.unknown = true,
            Meaning::Local => found.local = true,
            Meaning::Systemic => found.whole_body = true,
            Meaning::Flush => found.flush = true,
            Meaning::Without | Meaning::Filler => {}
        });
        found
    }

    fn settle(&self, Found { drugs, diluents, unknown, local, whole_body, flush }: Found) -> Resolution {
        let only_flushes = flush && drugs.iter().all(|drug| self.flushes.contains(&drug.name()));
        let stays_local = local && !whole_body && !drugs.iter().any(|drug| self.absorbed.contains(&drug.name()));
        // Beside an unknown word, a diluent is probably carrying a drug that was not recognised.
        let mut ingredients = if drugs.is_empty() && !unknown { diluents } else { drugs };
        self.tidy(&mut ingredients);
        let complete = !unknown && !ingredients.is_empty();
        // Only a text that is understood in full can excuse a drug from the interaction rules.
        Resolution { ingredients, complete, systemic: !(complete && (only_flushes || stays_local)) }
    }

    /// Sorts them. Drops repeats, water from a solution, and a general name from beside a specific one.
    fn tidy(&self, ingredients: &mut Vec<Ingredient>) {
        ingredients.sort_unstable();
        ingredients.dedup();
        if ingredients.len() > 1 {
            ingredients.retain(|one| one.name() != "water");
            // The specific name sorts straight after the general one.
            ingredients.dedup_by(|next, kept| {
                let is_implied = next.name().starts_with(kept.name()) && self.general.contains(&kept.name());
                if is_implied {
                    std::mem::swap(next, kept);
                }
                is_implied
            });
        }
    }
}

impl Found {
    fn is_complete(&self) -> bool {
        !(self.unknown || (self.drugs.is_empty() && self.diluents.is_empty()))
    }

    /// Takes everything but whether a word was unknown.
    fn absorb(&mut self, other: Self) {
        self.drugs.extend(other.drugs);
        self.diluents.extend(other.diluents);
        self.local |= other.local;
        self.whole_body |= other.whole_body;
        self.flush |= other.flush;
    }
}
