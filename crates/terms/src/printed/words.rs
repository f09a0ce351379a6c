//! Translates the words of a printed name, with a wider dictionary than the table uses.

use crate::loinc::{Analyte, wording};
use crate::tables::{PRINTED, WORDS};
use crate::{Name, phrase};

pub fn meaning(word: &str) -> Option<&'static str> {
    PRINTED.get(word).or_else(|| WORDS.get(word))
}

pub fn meanings<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let all = phrase::meanings(tokens, |word| -> Option<&'a str> { meaning(word) });
    // The slash of `LC-MS/MS` or `men/women` is not a ratio's, and `males or children` is not two tests.
    let is_mark = |at: Option<usize>| at.and_then(|at| all.get(at)).is_some_and(|word| word.starts_with('@'));
    let kept = all.iter().enumerate().filter(|&(at, &word)| {
        !matches!(word, "/" | "or" | "and") || !is_mark(at.checked_sub(1)) || !is_mark(Some(at + 1))
    });
    let is_ratio = all.contains(&"ratio");
    kept.map(|(_, &word)| if is_ratio && word == "to" { "/" } else { word }).collect()
}

/// Whether it names something that is measured. LOINC also has terms for `Donor` and `Comment`.
pub fn is_analyte(text: &str) -> bool {
    let words = wording::significant(&meanings(&phrase::tokens(text)));
    Analyte::named(&words).flat_map(Analyte::terms).any(|term| term.is_amount())
        || Name::of_words(words, None).is_some()
}
