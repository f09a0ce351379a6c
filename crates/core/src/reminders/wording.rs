//! Names as lists of words, so that they are compared whole word by whole word.

use std::collections::BTreeMap;

use chartgate_terms::fold;
use serde::Deserialize;

/// Folded words and numbers. `HIV-1/2 Ab` is `hiv`, `1`, `2`, `ab`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Words(pub Vec<String>);

/// Phrases between commas.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub(super) struct Phrases(pub Vec<Words>);

impl Words {
    pub fn new(text: &str) -> Self {
        let (mut words, mut last) = (Vec::<String>::new(), None);
        for letter in fold(text).chars() {
            let kind = letter.is_alphanumeric().then(|| letter.is_numeric());
            match words.last_mut() {
                _ if kind.is_none() => {}
                Some(word) if kind == last => word.push(letter),
                _ => words.push(letter.into()),
            }
            last = kind;
        }
        Self(words)
    }

    /// With each synonym replaced by its key.
    pub fn normalised(&self, synonyms: &BTreeMap<String, Phrases>) -> Self {
        let (mut words, mut rest) = (Vec::new(), &self.0[..]);
        while let Some(first) = rest.first() {
            let found = synonyms.iter().filter_map(|(key, phrases)| Some((phrases.longest_prefix(rest)?, key))).max();
            let (length, word) = found.unwrap_or((1, first));
            words.push(word.clone());
            rest = &rest[length..];
        }
        Self(words)
    }

    pub fn is_in(&self, words: &[String]) -> bool {
        words.windows(self.0.len()).any(|window| window == self.0)
    }
}

impl Phrases {
    /// The length of the longest one that `words` start with.
    pub fn longest_prefix(&self, words: &[String]) -> Option<usize> {
        self.0.iter().filter(|phrase| words.starts_with(&phrase.0)).map(|phrase| phrase.0.len()).max()
    }

    pub fn any_in(&self, words: &[String]) -> bool {
        self.0.iter().any(|phrase| phrase.is_in(words))
    }
}

impl From<String> for Phrases {
    fn from(list: String) -> Self {
        Self(list.split(',').map(Words::new).filter(|phrase| !phrase.0.is_empty()).collect())
    }
}
