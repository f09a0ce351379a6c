//! Adds the names of an official RxNorm release to the built-in table.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Formulary, Ingredient, lexicon::Meaning, words::Words};

const CONCEPTS: &str = "RXNCONSO.RRF";
const RELATIONS: &str = "RXNREL.RRF";

#[derive(Debug, thiserror::Error)]
pub enum RxNormError {
    #[error("cannot read {}: {source}; name the folder of an unzipped RxNorm release, or its rrf folder", .path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("line {line} of {} is not an RxNorm row; unzip the release again", .path.display())]
    Malformed { path: PathBuf, line: usize },
    #[error("{} names no RxNorm ingredient; use a full or prescribable release", .path.display())]
    Empty { path: PathBuf },
}

/// What is kept of a release. It holds nothing of the built-in table, so a saved copy gains that table's updates.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Release {
    pub ingredients: BTreeMap<u32, String>,
    /// Brands and salts, with the RxCUIs of their ingredients.
    other_names: Vec<(String, Vec<u32>)>,
}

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

impl Release {
    fn read(folder: &Path) -> Result<Self, RxNormError> {
        let nested = folder.join("rrf");
        let folder = if nested.is_dir() { &nested } else { folder };
        let mut ingredients = BTreeMap::new();
        let mut others: BTreeMap<u32, (String, Vec<u32>)> = BTreeMap::new();
        read_rows(&folder.join(CONCEPTS), |[rxcui, .., source, term_type, _, name, _, suppress, _]: [&str; 18]| {
            match (source, suppress, term_type) {
                ("RXNORM", "N", "IN") => drop(ingredients.insert(rxcui.parse().ok()?, name.to_owned())),
                ("RXNORM", "N", "BN" | "PIN") => drop(others.insert(rxcui.parse().ok()?, (name.into(), Vec::new()))),
                _ => {}
            }
            Some(())
        })?;
        if ingredients.is_empty() {
            return Err(RxNormError::Empty { path: folder.join(CONCEPTS) });
        }
        // A row reads from right to left: the second concept is a trade name, or a form, of the first.
        read_rows(&folder.join(RELATIONS), |[first, _, level, _, second, _, _, relation, ..]: [&str; 16]| {
            if level == "CUI"
                && matches!(relation, "tradename_of" | "form_of")
                && let Some((_, rxcuis)) = others.get_mut(&second.parse().ok()?)
            {
                rxcuis.push(first.parse().ok()?);
            }
            Some(())
        })?;
        // Half of a combination would pass for all of it.
        let is_whole = |rxcuis: &[u32]| rxcuis.iter().all(|rxcui| ingredients.contains_key(rxcui));
        let other_names = others.into_values().filter(|(_, rxcuis)| is_whole(rxcuis)).collect();
        Ok(Self { ingredients, other_names })
    }
}

/// Visits each line of `N` fields, each ended by `|`. The visitor returns `None` for a malformed one.
fn read_rows<const N: usize>(path: &Path, mut visit: impl FnMut([&str; N]) -> Option<()>) -> Result<(), RxNormError> {
    let unreadable = |source| RxNormError::Unreadable { path: path.into(), source };
    for (index, line) in BufReader::new(File::open(path).map_err(unreadable)?).lines().enumerate() {
        let line = line.map_err(unreadable)?;
        let line = line.trim_start_matches('\u{feff}').trim_end();
        if !line.is_empty() {
            let fields = line.strip_suffix('|').and_then(|row| row.split('|').collect::<Vec<_>>().try_into().ok());
            fields.and_then(&mut visit).ok_or_else(|| RxNormError::Malformed { path: path.into(), line: index + 1 })?;
        }
    }
    Ok(())
}
