//! Reads the ingredients, salts and brands from the files of an RxNorm release.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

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

/// The names loaded from an RxNorm release. The built-in table is not copied in, so a saved release benefits from later
/// updates to that table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Release {
    pub ingredients: BTreeMap<u32, String>,
    /// Brands and salts, with the RxCUIs of their ingredients.
    pub other_names: Vec<(String, Vec<u32>)>,
}

impl Release {
    pub fn read(folder: &Path) -> Result<Self, RxNormError> {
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
        // Drop a combination if one of its ingredients is missing, or the rest would pass for the whole product.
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
