//! The dictionary of known phrases, and a scanner that splits a text into the longest ones.

use foldhash::HashMap;

use crate::{
    Ingredient,
    suffix::{NameTraits, Suffix, SuffixWords, has_two_strengths},
    words::Words,
};

/// Fluids that other drugs are given in.
pub(crate) const DILUENTS: [&str; 4] = ["sodium chloride", "glucose", "water", "lactated ringer's"];

/// A truncated word must have this many letters. Shorter ones are often a product's suffix, as in `Claritin-D`.
const CUT_WORD_LETTERS_MIN: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// One ingredient, or the several of a combination.
    Drug(Box<[Ingredient]>),
    /// A fluid that is the drug only when the text names nothing else.
    Diluent(Box<[Ingredient]>),
    /// An allergy class, which names no single drug.
    Class(&'static str),
    /// A form or route that acts where it is put.
    Local,
    /// A form or route that reaches the whole body.
    Systemic,
    /// A flush or lock of a line.
    Flush,
    /// The next drug is not in the product.
    Without,
    /// Units, packaging, directions: words that say nothing of the ingredients.
    Filler,
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lexicon {
    phrases: HashMap<Box<str>, Entry>,
    /// What a name means with a number from 1 to 4 after it.
    pub numbered: HashMap<&'static str, Meaning>,
    pub suffixes: SuffixWords,
}

/// One step of a scan. A drug's includes its salt and its number.
pub(crate) struct Phrase<'a> {
    pub meaning: &'a Meaning,
    /// The first word after it.
    pub next: usize,
    /// What follows the drug's name may make it another product.
    pub is_doubtful: bool,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    meaning: Option<Meaning>,
    /// Directly after a drug, the word is its salt, whatever it means elsewhere.
    is_salt: bool,
    starts_longer_phrase: bool,
    starts_filler_word: bool,
}

impl Meaning {
    /// The meaning of a name for these ingredients.
    pub fn of(ingredients: Box<[Ingredient]>) -> Self {
        let is_diluent = ingredients.iter().all(|one| DILUENTS.contains(&one.name()));
        if is_diluent { Self::Diluent(ingredients) } else { Self::Drug(ingredients) }
    }
}

impl Lexicon {
    /// Gives a phrase its meaning, unless it has one. Returns the meaning that it had.
    pub fn define(&mut self, phrase: &str, meaning: Meaning) -> Option<&Meaning> {
        let words = Words::new(phrase);
        if matches!(meaning, Meaning::Filler | Meaning::Systemic) && words.len() == 1 {
            self.allow_cut_spellings(words.as_str());
        }
        let entry = self.entry(&words);
        if entry.meaning.is_none() {
            entry.meaning = Some(meaning);
            return None;
        }
        entry.meaning.as_ref()
    }

    pub fn define_salt(&mut self, phrase: &str) {
        self.entry(&Words::new(phrase)).is_salt = true;
    }

    /// Stops the beginnings of a drug's name from passing as truncated filler. `Lisinopril-hydrochlor` may end in a
    /// salt or in a second drug.
    pub fn forbid_cut_spellings(&mut self, drug: &str) {
        for start in cut_spellings(drug) {
            if let Some(entry) = self.phrases.get_mut(start) {
                entry.starts_filler_word = false;
            }
        }
    }

    /// Visits the meaning of each phrase, skipping numbers, salts and any drug after a word such as `without`.
    pub fn scan(&self, text: &str, mut visit: impl FnMut(&Meaning)) {
        let words = Words::new(text);
        let (mut index, mut excludes) = (0, false);
        let (mut ingredients, mut is_combination) = (0, false);
        while let Some(word) = words.get(index) {
            let phrase = self.read(&words, index);
            if let Meaning::Drug(found) | Meaning::Diluent(found) = phrase.meaning {
                ingredients += found.len();
                is_combination |= matches!(phrase.meaning, Meaning::Drug(_)) && has_two_strengths(&words, phrase.next);
            }
            if !(excludes && matches!(phrase.meaning, Meaning::Drug(_)) && !word.follows_punctuation()) {
                visit(phrase.meaning);
            }
            if phrase.is_doubtful {
                visit(&Meaning::Unknown);
            }
            (index, excludes) = (phrase.next, *phrase.meaning == Meaning::Without);
        }
        // `Lisinopril 20/12.5` has a second ingredient, which it does not name.
        if is_combination && ingredients == 1 {
            visit(&Meaning::Unknown);
        }
    }

    /// The longest phrase that starts at a word.
    pub fn read(&self, words: &Words, index: usize) -> Phrase<'_> {
        let Some((entry, last)) = self.longest_phrase(words, index) else {
            let is_filler = words.get(index).is_some_and(|word| word.is_number) || self.is_cut_filler(words, index);
            let meaning = if is_filler { &Meaning::Filler } else { &Meaning::Unknown };
            return Phrase { meaning, next: index + 1, is_doubtful: false };
        };
        let meaning = entry.meaning.as_ref().unwrap_or(&Meaning::Unknown);
        let mut phrase = Phrase { meaning, next: last + 1, is_doubtful: false };
        let (Meaning::Drug(ingredients), Some(text)) = (meaning, words.phrase(index, last)) else { return phrase };
        while words.get(phrase.next).is_some_and(|word| !word.follows_punctuation())
            && let Some((_, salt_end)) = self.longest_phrase(words, phrase.next).filter(|(entry, _)| entry.is_salt)
        {
            phrase.next = salt_end + 1;
        }
        let numbered = self.numbered.get(text);
        let is_brand = ingredients.iter().all(|one| one.name() != text);
        let name = NameTraits { is_brand, has_numbered: numbered.is_some(), ingredients: ingredients.len() };
        match (self.suffixes.read(name, words, phrase.next, |word| self.numbered.contains_key(word)), numbered) {
            (Suffix::Numbered(length), Some(meaning)) => Phrase { meaning, next: phrase.next + length, ..phrase },
            (suffix, _) => Phrase { is_doubtful: suffix != Suffix::None, ..phrase },
        }
    }

    fn longest_phrase(&self, words: &Words, first: usize) -> Option<(&Entry, usize)> {
        let mut longest = None;
        for last in first..words.len() {
            let Some(entry) = self.phrases.get(words.phrase(first, last)?) else { break };
            if entry.meaning.is_some() || entry.is_salt {
                longest = Some((entry, last));
            }
            if !entry.starts_longer_phrase {
                break;
            }
        }
        longest
    }

    /// Whether the last word is truncated filler. Order systems cut names at a fixed width. A truncated word may pass
    /// as a dose form or a salt, but never as a drug.
    fn is_cut_filler(&self, words: &Words, index: usize) -> bool {
        index + 1 == words.len()
            && words.phrase(index, index).and_then(|word| self.phrases.get(word)).is_some_and(|e| e.starts_filler_word)
    }

    fn allow_cut_spellings(&mut self, word: &str) {
        for start in cut_spellings(word) {
            self.phrases.entry(start.into()).or_default().starts_filler_word = true;
        }
    }

    fn entry(&mut self, words: &Words) -> &mut Entry {
        for start in (0..words.len().saturating_sub(1)).filter_map(|last| words.phrase(0, last)) {
            self.phrases.entry(start.into()).or_default().starts_longer_phrase = true;
        }
        self.phrases.entry(words.as_str().into()).or_default()
    }
}

fn cut_spellings(word: &str) -> impl Iterator<Item = &str> {
    (CUT_WORD_LETTERS_MIN..word.len()).filter_map(|length| word.get(..length))
}
