//! Whether a fact is about a condition, test or procedure: by its code, its test, or a name that is understood in full.
//!
//! A name with a word that is in no list is never taken for certain. It is shown as something that might change the answer.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chartgate_terms::{Number, word_result};
use serde::Deserialize;

use super::wording::{Phrases, Words};
use crate::Coding;

pub(super) static SUBJECTS: LazyLock<Subjects> =
    LazyLock::new(|| toml::from_str(include_str!("subjects.toml")).expect("the tests parse the built-in subjects"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Subjects {
    wording: Wording,
    synonyms: BTreeMap<String, Phrases>,
    pub conditions: BTreeMap<String, Subject>,
    pub tests: BTreeMap<String, Subject>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wording {
    disclaimers: Phrases,
    complications: Phrases,
    causes: Phrases,
    of_diagnoses: Phrases,
    of_tests: Phrases,
    outcomes: Phrases,
    failures: Phrases,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Subject {
    pub keys: Vec<String>,
    names: Names,
    words: Phrases,
    except: Phrases,
    /// A result counts only once the vocabulary has understood its unit.
    pub has_unit: bool,
    loinc: Vec<String>,
    snomed: Vec<String>,
    cpt: Vec<String>,
    #[serde(rename = "icd-9")]
    icd_9: Vec<String>,
    #[serde(rename = "icd-10")]
    icd_10: Vec<String>,
}

/// A subject's names. Each is one or more phrases that must all occur.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
struct Names(Vec<Phrases>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    No,
    Unsure,
    Sure,
}

/// What a name says of one subject.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NameReading {
    Absent,
    /// It names the subject, and says that the patient does not have it.
    Disclaimed,
    Unsure,
    Sure,
}

/// A fact's names and codes. The first name is the displayed one.
pub(super) struct NamesAndCodes<'a> {
    names: Vec<Words>,
    codings: &'a [Coding],
}

impl Subjects {
    pub fn named<'a>(&self, name: &str, codings: &'a [Coding]) -> NamesAndCodes<'a> {
        let texts = [name].into_iter().chain(codings.iter().filter_map(|coding| coding.display.as_deref()));
        NamesAndCodes { names: texts.map(|text| Words::new(text).normalised(&self.synonyms)).collect(), codings }
    }

    pub fn is_condition(&self, subject: &Subject, named: &NamesAndCodes<'_>) -> Match {
        let found = subject.matches(named, |words| self.read_diagnosis(subject, words));
        // These chapters of ICD are for screening, family history and abnormal findings.
        let is_no_disease = |coding: &Coding| {
            coding.code_in("icd-10").is_some_and(|code| code.starts_with(['Z', 'R']))
                || coding.code_in("icd-9").is_some_and(|code| code.starts_with('V') || code.starts_with("79"))
        };
        let is_contradicted = named.codings.iter().any(is_no_disease) && !subject.has_code(named);
        if is_contradicted { found.min(Match::Unsure) } else { found }
    }

    pub fn is_test(&self, subject: &Subject, named: &NamesAndCodes<'_>) -> Match {
        subject.matches(named, |words| match subject.is_named_in(words) {
            true => self.read_other_words(subject, words, &self.wording.of_tests),
            false => NameReading::Absent,
        })
    }

    /// Whether a value shows that its test was carried out, as `Cancelled` does not.
    pub fn is_outcome(&self, value: &str) -> bool {
        let Words(words) = Words::new(value);
        Number::parse(value).is_some()
            || (!self.wording.failures.any_in(&words)
                && (word_result(value).is_some() || self.wording.outcomes.any_in(&words)))
    }

    /// In `neuropathy due to diabetes with ulcer`, only the middle must be understood word for word.
    fn read_diagnosis(&self, subject: &Subject, words: &[String]) -> NameReading {
        if !subject.is_named_in(words) {
            return NameReading::Absent;
        }
        let wording = &self.wording;
        let ends_head = |at: &usize| wording.complications.longest_prefix(&words[*at..]).is_some();
        let end =
            (0..words.len()).filter(ends_head).find(|at| subject.is_named_in(&words[..*at])).unwrap_or(words.len());
        let cause = (0..end).rev().find_map(|at| {
            let start = at + wording.causes.longest_prefix(&words[at..end])?;
            subject.is_named_in(&words[start..end]).then_some((at, start))
        });
        let (before, start) = cause.unwrap_or((0, 0));
        if wording.disclaimers.any_in(&words[..before]) || subject.except.any_in(&words[..before]) {
            return NameReading::Disclaimed;
        }
        // `Without complications` and `not stated as uncontrolled` deny nothing of it; `ruled out` may.
        let is_negation = |word: &&String| matches!(word.as_str(), "no" | "not" | "without" | "due");
        let after: Vec<_> = words[end..].iter().filter(|word| !is_negation(word)).cloned().collect();
        match self.read_other_words(subject, &words[start..end], &wording.of_diagnoses) {
            NameReading::Sure if wording.disclaimers.any_in(&after) || subject.except.any_in(&after) => {
                NameReading::Unsure
            }
            reading => reading,
        }
    }

    /// Accounts for every word of a name that has the subject in it.
    fn read_other_words(&self, subject: &Subject, words: &[String], usual: &Phrases) -> NameReading {
        if subject.except.any_in(words) {
            return NameReading::Disclaimed;
        }
        let (mut rest, mut reading) = (words, NameReading::Sure);
        while let Some(first) = rest.first() {
            let lists = subject.names.0.iter().chain([&subject.words, usual]);
            let known = lists.filter_map(|list| list.longest_prefix(rest)).max();
            if self.wording.disclaimers.longest_prefix(rest) > known {
                return NameReading::Disclaimed;
            }
            if known.is_none() && !first.starts_with(char::is_numeric) {
                reading = NameReading::Unsure;
            }
            rest = &rest[known.unwrap_or(1)..];
        }
        reading
    }
}

impl Subject {
    fn is_named_in(&self, words: &[String]) -> bool {
        self.names.0.iter().any(|name| name.0.iter().all(|phrase| phrase.is_in(words)))
    }

    fn has_code(&self, named: &NamesAndCodes<'_>) -> bool {
        let undotted = |code: &str| code.replace('.', "").to_ascii_uppercase();
        named.codings.iter().any(|coding| {
            let is =
                |system, codes: &[String]| coding.code_in(system).is_some_and(|it| codes.iter().any(|code| code == it));
            let is_under = |system, codes: &[String]| {
                coding
                    .code_in(system)
                    .is_some_and(|it| codes.iter().any(|code| undotted(it).starts_with(&undotted(code))))
            };
            is("loinc", &self.loinc)
                || is("snomed", &self.snomed)
                || is("cpt", &self.cpt)
                || is_under("icd-9", &self.icd_9)
                || is_under("icd-10", &self.icd_10)
        })
    }

    /// A matching code is certain unless a name contradicts it. Without a code, every name that mentions the subject
    /// must be fully understood.
    fn matches(&self, named: &NamesAndCodes<'_>, read: impl Fn(&[String]) -> NameReading) -> Match {
        let readings: Vec<_> = named.names.iter().map(|name| read(&name.0)).collect();
        let has = |reading| readings.contains(&reading);
        match (self.has_code(named), has(NameReading::Disclaimed)) {
            (true, false) => Match::Sure,
            (true, true) => Match::Unsure,
            (false, true) if has(NameReading::Sure) => Match::Unsure,
            (false, true) => Match::No,
            (false, false) if has(NameReading::Unsure) => Match::Unsure,
            (false, false) if has(NameReading::Sure) => Match::Sure,
            (false, false) => Match::No,
        }
    }
}

impl From<String> for Names {
    fn from(list: String) -> Self {
        Self(list.split(',').map(|name| Phrases::from(name.replace('+', ","))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_phrase_is_hidden_by_a_synonym() {
        let wording = &SUBJECTS.wording;
        let subjects = SUBJECTS.conditions.values().chain(SUBJECTS.tests.values());
        let lists = subjects.flat_map(|subject| subject.names.0.iter().chain([&subject.words, &subject.except]));
        for phrase in lists.chain([&wording.disclaimers, &wording.of_diagnoses, &wording.of_tests]).flat_map(|it| &it.0)
        {
            assert_eq!(phrase.normalised(&SUBJECTS.synonyms), *phrase);
        }
    }
}
