//! The languages that reports are printed in, and their stock phrases.

use std::sync::LazyLock;

/// A report's language. The order is that of the columns in the data files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    German,
    French,
    Dutch,
    Spanish,
    Italian,
    Portuguese,
    Romanian,
    Polish,
}

impl Language {
    pub const ALL: [Self; 9] = [
        Self::English,
        Self::German,
        Self::French,
        Self::Dutch,
        Self::Spanish,
        Self::Italian,
        Self::Portuguese,
        Self::Romanian,
        Self::Polish,
    ];
}

/// One laboratory's choice of words: the same phrase always comes out the same way.
#[derive(Clone, Copy)]
pub(crate) struct Wording {
    pub language: Language,
    /// Zero picks the first spelling of everything.
    pub variant: usize,
}

impl Wording {
    pub fn phrase(self, key: &str) -> &'static str {
        static PHRASES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| records(include_str!("../data/phrases.tsv")));
        PHRASES.iter().find(|record| record[0] == key).map_or("", |record| self.choose(&record[1..]))
    }

    /// Picks from one cell per language, each holding spellings separated by `|`.
    pub fn choose(self, translations: &[&'static str]) -> &'static str {
        let cell = translations[self.language as usize];
        let spellings: Vec<_> = cell.split('|').collect();
        // Mixing in the length keeps the choices for different phrases independent.
        spellings[(self.variant / cell.len().max(1)) % spellings.len()]
    }
}

/// The fields of each line of a built-in table, without its header.
pub(crate) fn records(table: &'static str) -> Vec<Vec<&'static str>> {
    table.lines().skip(1).map(|line| line.split('\t').collect()).collect()
}
