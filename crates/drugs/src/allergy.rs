//! Reads an entry of an allergy list, from its name, its codings and the substances of its reactions.

use crate::{Category, Coding, Formulary, Ingredient, Part, allergen::Substance, allergy_text::AllergyText};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AllergyReading {
    /// The ingredients that the patient is allergic to.
    pub ingredients: Vec<Ingredient>,
    /// Sorted. A drug conflicts with the allergy exactly when one of these is among its
    /// [`Formulary::allergen_keys`]. Foods and the like have keys that no drug has.
    pub keys: Vec<String>,
    /// The kinds of allergen that the patient is allergic to.
    pub categories: Vec<Category>,
    /// What it denies, as `NKDA` does. Empty if it also names an allergen.
    pub denied_categories: Vec<Category>,
    /// The keys of the substances that the patient is said to tolerate. Empty if the entry also names an allergen.
    pub denied_keys: Vec<String>,
    /// False when it may name an allergen that was not recognised.
    pub complete: bool,
}

impl AllergyReading {
    /// Whether the entry only denies an allergy, as `NKDA` and `No penicillin allergy` do.
    pub fn is_denial(&self) -> bool {
        !(self.denied_categories.is_empty() && self.denied_keys.is_empty())
    }
}

impl Formulary {
    /// Reads an allergy entry. If its words and a code disagree on whether there is an allergy, the allergy wins.
    pub fn read_allergy(&self, name: &str, codings: &[Coding], parts: &[Part]) -> AllergyReading {
        let mut said = match Coding::in_name(name) {
            Some(own) => self.read_names(None, &[&[own], codings].concat()),
            None => self.read_names(Some(name), codings),
        };
        for part in parts {
            let part = self.read_names(None, &part.codings);
            said.unknown |= !part.is_complete();
            said.merge(part);
        }
        let mut reading = AllergyReading { complete: said.is_complete(), ..AllergyReading::default() };
        for substance in &said.allergens {
            let category = if let Substance::Other(_, category) = substance { *category } else { Category::Drugs };
            reading.categories.push(category);
            reading.keys.extend(self.keys_of(substance, true));
            if let Substance::Ingredient(ingredient) = substance {
                reading.ingredients.push(ingredient.clone());
            }
        }
        if said.allergens.is_empty() {
            reading.denied_keys = said.denied.iter().flat_map(|substance| self.keys_of(substance, false)).collect();
            reading.denied_categories = said.denied_categories;
        }
        if !reading.is_denial() {
            reading.categories.extend(said.categories);
        }
        sort_and_dedup(&mut reading.ingredients);
        [&mut reading.keys, &mut reading.denied_keys].into_iter().for_each(sort_and_dedup);
        [&mut reading.categories, &mut reading.denied_categories].into_iter().for_each(sort_and_dedup);
        reading
    }

    /// Reads several names for one allergen. If one of them gives a substance, it excuses a name that gives none.
    fn read_names(&self, name: Option<&str>, codings: &[Coding]) -> AllergyText {
        let mut all = name.map(|name| self.read_allergy_text(name)).unwrap_or_default();
        let others: Vec<_> =
            self.texts(codings).filter(|text| Some(*text) != name).map(|text| self.read_allergy_text(text)).collect();
        if name.is_none() {
            all.unknown = !others.iter().any(AllergyText::is_complete);
        } else if all.allergens.is_empty() && others.iter().any(|one| one.is_complete() && !one.allergens.is_empty()) {
            all.unknown = false;
        }
        others.into_iter().for_each(|other| all.merge(other));
        // An unknown drug code stays unknown unless some text names a drug. `NKDA` or `Peanut` does not account for it.
        let has_drug = all.allergens.iter().chain(&all.denied).any(|it| !matches!(it, Substance::Other(..)));
        let is_unread = |coding: &Coding| coding.is_of_drug() && self.texts(std::slice::from_ref(coding)).count() == 0;
        all.unknown |= !has_drug && codings.iter().any(is_unread);
        all
    }

    /// A substance's allergen keys. With `cross`, this includes the classes that cross-react with it. A general name
    /// such as `Penicillin` always includes its class.
    fn keys_of(&self, substance: &Substance, cross: bool) -> Vec<String> {
        let name = match substance {
            Substance::Class(name) | Substance::Other(name, _) => return vec![(*name).to_owned()],
            Substance::Ingredient(ingredient) => ingredient.name(),
        };
        let is_general = self.general.contains(&name);
        let classes = self.memberships(name).filter(|membership| membership.cross_reacts && (cross || is_general));
        let kinds = self
            .ingredients
            .keys()
            .copied()
            .filter(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with(' ')));
        let mut keys = vec![name];
        keys.extend(self.same_substance(name));
        keys.extend(classes.map(|membership| membership.class));
        keys.extend(is_general.then_some(kinds).into_iter().flatten());
        keys.into_iter().map(String::from).collect()
    }
}

fn sort_and_dedup<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}
