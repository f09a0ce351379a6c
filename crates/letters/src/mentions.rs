//! Finds the places where a document names a thing.

use std::ops::Range;

use chartgate_evidence::claim::Kind;
use foldhash::HashMap;

use crate::grammar::names::expanded;
use crate::grammar::results::test_named;
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::Sense;

/// An unknown word that starts with so many letters of a drug's name may be that drug, misspelt or in a compound.
const PREFIX_LETTERS: usize = 6;
/// How many other tokens may stand between the words of a name.
const GAP_TOKENS_MAX: usize = 4;

/// The places of the tokens that have each key.
#[derive(Debug, Default)]
pub struct Mentions {
    places: HashMap<String, Vec<usize>>,
}

impl Mentions {
    pub fn of_words(text: &Text) -> Self {
        let mut mentions = Self::default();
        for (at, token) in text.tokens.iter().enumerate().filter(|(_, token)| token.shape != Shape::Mark) {
            let prefix = prefix(&token.text)
                .filter(|_| token.is_word() && token.drug.is_empty() && !token.is(Sense::Plain) && !token.is_medical());
            let adjective = adjective_key(&token.text).filter(|_| token.is(Sense::Site));
            word_keys(token)
                .into_iter()
                .chain(thing_keys(token))
                .chain(prefix)
                .chain(adjective)
                .for_each(|key| mentions.add(key, at));
        }
        mentions
    }

    /// The known tests that a number follows closely, under their keys.
    pub fn of_tests(text: &Text) -> Self {
        const VALUE_DISTANCE_MAX: usize = 12;
        let (mut mentions, mut at) = (Self::default(), 0);
        while let Some(token) = text.tokens.get(at) {
            let rest = &text.tokens[at..];
            let has_value = || rest.iter().skip(1).take(VALUE_DISTANCE_MAX).any(Token::is_number);
            let may_be_test = token.is_word()
                && (!token.is_function_word() || rest.get(1).is_some_and(|it| it.joined))
                && !token.is_any(&[Sense::And, Sense::With, Sense::Unit]);
            let test = (may_be_test && has_value()).then(|| test_named(text, rest)).flatten();
            test.iter().flat_map(|(_, test)| &test.keys).for_each(|key| mentions.add((*key).to_owned(), at));
            at += test.map_or(1, |(length, _)| length);
        }
        mentions
    }

    fn add(&mut self, key: String, at: usize) {
        let places = self.places.entry(key).or_default();
        places.extend((places.last() != Some(&at)).then_some(at));
    }

    fn get(&self, key: &str) -> &[usize] {
        self.places.get(key).map_or(&[], Vec::as_slice)
    }

    /// The tokens that have any of the keys, in order.
    pub fn any<K: AsRef<str>>(&self, keys: impl IntoIterator<Item = K>) -> Vec<Range<usize>> {
        let mut places: Vec<usize> = keys.into_iter().flat_map(|key| self.get(key.as_ref())).copied().collect();
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|at| at..at + 1).collect()
    }

    /// The short runs of tokens that have all of a name's words, in any order.
    pub fn all<'a>(&self, name: impl IntoIterator<Item = &'a Token>) -> Vec<Range<usize>> {
        let keys: Vec<String> = name.into_iter().filter(|it| it.shape != Shape::Mark).flat_map(word_keys).collect();
        let reach = keys.len() + GAP_TOKENS_MAX;
        let rarest = keys.iter().map(|key| self.get(key)).min_by_key(|places| places.len()).unwrap_or_default();
        let around = |at: &usize| {
            keys.iter().try_fold(*at..at + 1, |run, key| {
                let places = self.get(key);
                let next = places.partition_point(|place| place < at);
                let nearest =
                    places[next.saturating_sub(1)..].iter().take(2).min_by_key(|place| place.abs_diff(*at))?;
                (nearest.abs_diff(*at) <= reach).then(|| run.start.min(*nearest)..run.end.max(nearest + 1))
            })
        };
        rarest.iter().filter_map(around).collect()
    }

    /// Every place that may be about a thing of this name, even under another name or in part.
    pub fn about<'a>(&self, kind: Kind, name: impl IntoIterator<Item = &'a Token>) -> Vec<Range<usize>> {
        let name: Vec<&Token> = name.into_iter().collect();
        let with = |is_key: &dyn Fn(&Token) -> bool| Vec::from_iter(name.iter().copied().filter(|it| is_key(it)));
        let telling = match kind {
            Kind::Medication | Kind::Allergy => {
                let is_salt = |token: &Token| {
                    token.is(Sense::DrugDetail)
                        && !name.first().is_some_and(|first| std::ptr::eq(*first, token) && first.is_drug())
                };
                with(&|it| (it.is_drug() || it.is_strange() || it.is(Sense::Allergen)) && !is_salt(it))
            }
            Kind::Immunization => with(&|it| it.is(Sense::Vaccine)),
            Kind::Diagnosis => with(&|it| it.is(Sense::Condition)),
            Kind::Treatment | Kind::Lab => Vec::new(),
        };
        if telling.is_empty() {
            let own = name.iter().copied().take_while(|it| !it.is_link() && !it.is_mark(",("));
            return self
                .all(own.filter(|it| !it.is_any(&[Sense::Detail, Sense::Grade, Sense::With]) && !it.is_number()));
        }
        let keys = telling.into_iter().flat_map(|token| {
            let ingredients = token.drug.iter().filter_map(|it| prefix(it.name()));
            let prefixes = prefix(&token.text).into_iter().chain(ingredients).filter(|_| kind != Kind::Diagnosis);
            let is_phrase = token.text.contains(' ') && !token.is(Sense::Same);
            let words = if is_phrase {
                vec![token.text.clone()]
            } else {
                vec![stem(token.value(Sense::Same).unwrap_or(&token.text))]
            };
            words
                .into_iter()
                .chain(thing_keys(token))
                .chain(prefixes)
                .chain(adjective_key(&token.text).filter(|_| kind == Kind::Diagnosis))
        });
        self.any(keys)
    }
}

/// Each of a token's words, with an abbreviation written out.
fn word_keys(token: &Token) -> Vec<String> {
    match token.is(Sense::Same) {
        true => expanded(std::slice::from_ref(token)).iter().flat_map(Token::words).map(stem).collect(),
        false => token.words().map(stem).collect(),
    }
}

/// A phrase as a whole, a drug's ingredients, and a vaccine's diseases.
fn thing_keys(token: &Token) -> impl Iterator<Item = String> {
    // `Insulin` may be any insulin, but `vitamin C` is not `vitamin D`.
    let general = |name: &str| format!("@{}", name.split(' ').next().filter(|it| *it != "vitamin").unwrap_or(name));
    let diseases = token.value(Sense::Vaccine).into_iter().flat_map(|it| it.split(' ')).map(|it| format!("#{it}"));
    let phrase = token.text.contains(' ').then(|| token.text.clone());
    token.drug.iter().map(move |it| general(it.name())).chain(diseases).chain(phrase)
}

fn stem(word: &str) -> String {
    word.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(word).to_owned()
}

/// Joins `diabetic` to `diabetes`.
fn adjective_key(word: &str) -> Option<String> {
    prefix(word).map(|key| key + "~")
}

fn prefix(word: &str) -> Option<String> {
    word.get(..PREFIX_LETTERS).map(|start| format!("~{start}"))
}
