//! Labelled laboratory reports, the claims made from their labels, and the program that judges them.

pub mod claims;
pub mod gate;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

pub struct Labelled {
    pub path: PathBuf,
    pub rows: Vec<Fields>,
}

/// A labelled row, a row that was read, or a claim. An empty field is not stated.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub page: usize,
    pub analyte: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub comparator: String,
    pub value: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub unit: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ref_low: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ref_high: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub flag: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub collected: String,
    #[serde(skip_serializing)]
    pub note: String,
}

/// Every report in `dir` that has a `NAME.rows.tsv` and a text layer, by name.
pub fn load(dir: &Path) -> Result<Vec<Labelled>> {
    let entries = fs::read_dir(dir).with_context(|| format!("cannot list {}", dir.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let mut reports = Vec::new();
    for path in paths {
        let labels = path.with_extension("rows.tsv");
        if !labels.exists() {
            continue;
        }
        let mut table = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).flexible(true).from_path(&labels)?;
        let rows: Vec<Fields> =
            table.deserialize().collect::<Result<_, _>>().with_context(|| format!("in {}", labels.display()))?;
        if !rows.iter().any(|row| row.note.contains("no-text-layer")) {
            reports.push(Labelled { path, rows });
        }
    }
    ensure!(!reports.is_empty(), "{} has no report with a NAME.rows.tsv beside it", dir.display());
    Ok(reports)
}

impl Fields {
    /// Whether `row` has every field that this claim states. No comparator states that there is none.
    pub fn is_true_of(&self, row: &Self) -> bool {
        let numbers = [(&self.value, &row.value), (&self.ref_low, &row.ref_low), (&self.ref_high, &row.ref_high)];
        let words = [
            (&self.analyte, &row.analyte),
            (&self.unit, &row.unit),
            (&self.flag, &row.flag),
            (&self.collected, &row.collected),
        ];
        (self.page, &self.comparator) == (row.page, &row.comparator)
            && numbers.iter().all(|(stated, printed)| stated.is_empty() || number(stated) == number(printed))
            && words.iter().all(|(stated, printed)| stated.is_empty() || fold(stated) == fold(printed))
    }

    pub fn is_cumulative(&self) -> bool {
        self.note.contains("cumulative")
    }
}

pub fn number(text: &str) -> Option<Decimal> {
    text.parse().ok()
}

/// Drops case, spaces and typographic variants.
pub fn fold(text: &str) -> String {
    let letters = text.nfkc().flat_map(char::to_lowercase).filter(|letter| !letter.is_whitespace());
    letters.map(|letter| if letter == 'μ' { 'u' } else { letter }).collect()
}

pub fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
