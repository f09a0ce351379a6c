//! Detects a suffix that may turn a drug's name into another product: `Tylenol 3`, `Diovan 160/12.5`, `Panadol Night`.

use crate::words::Words;

/// Numbered products run from 1 to 4. A larger bare number is taken for a strength.
const NUMBERS: [&str; 4] = ["1", "2", "3", "4"];
const NUMBER_SIGNS: [&str; 4] = ["#", "no", "nr", "number"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Suffix {
    /// The name stands for what it usually does.
    None,
    /// One of the name's numbered products. It takes up this many words.
    Numbered(usize),
    /// It may be another product, with other ingredients.
    Doubtful,
}

/// What is known of the name before the suffix.
#[derive(Clone, Copy)]
pub(crate) struct NameTraits {
    /// It is not its ingredient's own name.
    pub is_brand: bool,
    pub has_numbered: bool,
    pub ingredients: usize,
}

/// The words that explain a number before them, and those that name a variant.
#[derive(Clone, Debug, Default)]
pub(crate) struct SuffixWords {
    pub measures: Vec<&'static str>,
    pub counted: Vec<&'static str>,
    pub variants: Vec<&'static str>,
}

impl SuffixWords {
    /// Reads the words from `at`, which is just past the name. A number further on may be a later name's.
    pub fn read(&self, name: NameTraits, words: &Words, at: usize, takes_number: impl Fn(&str) -> bool) -> Suffix {
        let Some(first) = words.text(at) else { return Suffix::None };
        let is_signed = |at| words.text(at).is_some_and(|sign| NUMBER_SIGNS.contains(&sign)) && is_digit(words, at + 1);
        if is_signed(at) {
            let is_known = name.has_numbered && words.text(at + 1).is_some_and(|number| NUMBERS.contains(&number));
            return if is_known { Suffix::Numbered(2) } else { Suffix::Doubtful };
        }
        let suffix = match NUMBERS.contains(&first) && (name.is_brand || name.has_numbered) {
            true => self.bare_number(name, words, at),
            false => Suffix::None,
        };
        let is_stray = |later| is_signed(later) && !words.text(later - 1).is_some_and(&takes_number);
        let is_doubtful = (name.is_brand && self.variants.contains(&first))
            || (name.has_numbered && (at + 1..words.len()).any(is_stray))
            || (name.is_brand && name.ingredients == 1 && has_two_strengths(words, at));
        if suffix == Suffix::None && is_doubtful { Suffix::Doubtful } else { suffix }
    }

    fn bare_number(&self, name: NameTraits, words: &Words, at: usize) -> Suffix {
        let (number, next) = (words.text(at).unwrap_or_default(), words.text(at + 1).unwrap_or_default());
        let goes_on = match (words.get(at + 1), next) {
            (_, "to" | "or") => is_digit(words, at + 2),
            (Some(word), _) if word.mark == Some('-') => is_digit(words, at + 1),
            (word, _) => word.is_some_and(|word| word.is_number && word.mark == Some('/')),
        };
        if goes_on || self.measures.contains(&next) || words.get(at).is_some_and(|word| word.is_percent) {
            return Suffix::None;
        }
        match (self.counted.contains(&next), name.has_numbered, number) {
            (true, false, _) | (true, true, "1" | "2") => Suffix::None,
            // `Tylenol 3 tablets` is either three tablets or the product Tylenol 3.
            (true, true, _) if next.ends_with('s') => Suffix::Doubtful,
            // In `acetaminophen 1`, the number may be a dose in grams.
            (false, true, "1") if !name.is_brand => Suffix::Doubtful,
            (_, true, _) => Suffix::Numbered(1),
            (false, false, _) => Suffix::Doubtful,
        }
    }
}

fn is_digit(words: &Words, at: usize) -> bool {
    matches!(words.text(at).map(str::as_bytes), Some([b'1'..=b'9']))
}

/// `160/12.5 mg`, but neither `1/2 tablet` nor `250/5 mL`.
pub(crate) fn has_two_strengths(words: &Words, at: usize) -> bool {
    words.get(at).is_some_and(|word| word.is_number && !is_digit(words, at))
        && words.get(at + 1).is_some_and(|word| word.is_number && word.mark == Some('/'))
        && !matches!(words.text(at + 2), Some("ml" | "cc"))
}
