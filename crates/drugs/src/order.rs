//! The ingredients of an order, from its name, its codings and its parts.

use crate::lexicon::{DILUENTS, Meaning};
use crate::{Coding, Formulary, Ingredient, Part};

/// The ingredients of an order, and how sure we are of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    /// Sorted and distinct.
    pub ingredients: Vec<Ingredient>,
    /// False if a word was not recognised, no ingredient was found, or the name and a code give different drugs. Treat
    /// such an order as unchecked, not as safe.
    pub complete: bool,
    /// False for eye drops, creams, flushes and the like.
    pub systemic: bool,
}

/// The drugs and hints found in one or more texts.
#[derive(Default)]
struct Scan {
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
        self.resolution_of(self.find(text))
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
            found.merge(part);
        }
        self.resolution_of(found)
    }

    /// If the order is for a plain fluid, adds the drugs that its directions say to mix in.
    pub fn with_additives(&self, order: Resolution, directions: &str) -> Resolution {
        if !order.complete || !order.ingredients.iter().all(|one| DILUENTS.contains(&one.name())) {
            return order;
        }
        let added = self.find(directions);
        if added.drugs.is_empty() { order } else { Resolution { systemic: true, ..self.resolution_of(added) } }
    }

    /// Reads several names for one product. It counts as understood if one name is, and that name covers the drugs of
    /// all the others.
    fn find_named(&self, name: Option<&str>, codings: &[Coding]) -> Scan {
        let mut all = name.map(|name| self.find(name)).unwrap_or_default();
        let others: Vec<_> =
            self.texts(codings).filter(|text| Some(*text) != name).map(|text| self.find(text)).collect();
        if others.is_empty() {
            return all;
        }
        let names = || others.iter().chain([&all]);
        let mut drugs: Vec<_> = names().flat_map(|one| one.drugs.iter().cloned()).collect();
        self.normalise(&mut drugs);
        let is_whole = names().any(|one| one.is_complete() && drugs.iter().all(|drug| one.drugs.contains(drug)));
        // Unknown words beside a known one stay unknown. A code for one ingredient does not account for the rest of
        // `Advil Cold`, nor does `saline` for what is mixed into it.
        let is_partial = (all.unknown && !(all.drugs.is_empty() && all.diluents.is_empty()))
            || (drugs.is_empty() && others.iter().any(|one| one.unknown && !one.diluents.is_empty()));
        others.into_iter().for_each(|other| all.merge(other));
        Scan { unknown: is_partial || !is_whole, ..all }
    }

    fn find(&self, text: &str) -> Scan {
        let mut found = Scan::default();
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

    fn resolution_of(&self, Scan { drugs, diluents, unknown, local, whole_body, flush }: Scan) -> Resolution {
        let only_flushes = flush && drugs.iter().all(|drug| self.flushes.contains(&drug.name()));
        let stays_local = local && !whole_body && !drugs.iter().any(|drug| self.absorbed.contains(&drug.name()));
        // Beside an unknown word, a diluent is probably carrying a drug that was not recognised.
        let mut ingredients = if drugs.is_empty() && !unknown { diluents } else { drugs };
        self.normalise(&mut ingredients);
        let complete = !unknown && !ingredients.is_empty();
        // A drug is exempt from interaction checks as local or as a flush only if the whole text was understood.
        Resolution { ingredients, complete, systemic: !(complete && (only_flushes || stays_local)) }
    }

    /// Sorts the ingredients, and drops duplicates, the water of a solution, and a general name if a specific one is
    /// there.
    fn normalise(&self, ingredients: &mut Vec<Ingredient>) {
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

impl Scan {
    fn is_complete(&self) -> bool {
        !(self.unknown || (self.drugs.is_empty() && self.diluents.is_empty()))
    }

    /// Adds everything from `other` except its `unknown` flag.
    fn merge(&mut self, other: Self) {
        self.drugs.extend(other.drugs);
        self.diluents.extend(other.diluents);
        self.local |= other.local;
        self.whole_body |= other.whole_body;
        self.flush |= other.flush;
    }
}
