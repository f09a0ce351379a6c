//! Adds the names of an official RxNorm release to the built-in table.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Formulary, Ingredient,
    lexicon::Meaning,
    release::{Release, RxNormError},
    words::Words,
};

impl Formulary {
    /// The built-in table with every ingredient, salt and brand of the release in `folder`.
    ///
    /// A name in the built-in table keeps its meaning. The result can be saved and loaded with serde.
    pub fn with_rxnorm(folder: &Path) -> Result<Self, RxNormError> {
        Release::read(folder).map(Self::with_release)
    }

    /// How many ingredients the loaded release has; 0 for the built-in table alone.
    pub fn rxnorm_ingredient_count(&self) -> usize {
        self.release.ingredients.len()
    }

    fn with_release(release: Release) -> Self {
        let built_in = Self::built_in();
        let coded: BTreeMap<_, _> = built_in.ingredients().filter_map(|one| Some((one.rxcui()?, one))).collect();
        // Rules and classes go by built-in names, so those win over RxNorm's spelling.
        let ours = |rxcui: u32, name: &str| match (coded.get(&rxcui), built_in.resolve(name)) {
            (Some(&ingredient), _) => vec![ingredient.clone()],
            (None, known) if known.complete => known.ingredients,
            (None, _) => vec![Ingredient::new(&name.to_lowercase(), Some(rxcui))],
        };
        let concepts: BTreeMap<_, _> =
            release.ingredients.iter().map(|(&rxcui, name)| (rxcui, (name, ours(rxcui, name)))).collect();

        // A name that folds to the same words as another product's is ambiguous, and stays unknown.
        let mut other_names: BTreeMap<String, Option<Vec<Ingredient>>> = BTreeMap::new();
        for (name, rxcuis) in &release.other_names {
            let mut found: Vec<_> = rxcuis.iter().filter_map(|id| concepts.get(id)).flat_map(|c| c.1.clone()).collect();
            found.sort_unstable();
            found.dedup();
            let meaning = other_names.entry(Words::new(name).as_str().into()).or_insert_with(|| Some(found.clone()));
            meaning.take_if(|earlier| *earlier != found);
        }

        let mut formulary = built_in.clone();
        let ingredients = concepts.values().flat_map(|(_, found)| found).chain(built_in.ingredients());
        formulary.relate_by_prefix(&ingredients.map(Ingredient::name).collect());
        let other_names = other_names.iter().filter_map(|(name, found)| Some((name, found.clone()?)));
        for (name, ingredients) in concepts.into_values().chain(other_names) {
            // A bare number is a quantity, even where it is also a brand.
            if !ingredients.is_empty() && name.chars().any(char::is_alphabetic) {
                formulary.lexicon.define(name, Meaning::of(ingredients.into()));
            }
        }
        formulary.release = release;
        formulary
    }
}

impl Serialize for Formulary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.release.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Formulary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Release::deserialize(deserializer).map(Self::with_release)
    }
}
