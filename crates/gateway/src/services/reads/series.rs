//! One test, drug or condition: how it is named, found and grouped.

use chartgate_core::{FactView, Support};
use chartgate_terms::{Conversion, Name, PanelPlace, Test, Unit, fold};

/// Words that begin alike for this long are taken for forms of one word.
const STEM_LETTERS: usize = 4;

/// One test, drug, condition, procedure or substance.
#[derive(Clone, Debug)]
pub struct Series {
    /// What its facts have in common, by which a trend can be asked for.
    pub key: String,
    /// Its latest facts, newest first; undated ones come last. Never empty.
    pub latest: Vec<FactView>,
}

impl Series {
    /// The vocabulary's name, or the printed one.
    pub fn name(&self) -> String {
        display_name(self.newest())
    }

    /// The vocabulary's test, if it is a recognised one.
    pub fn test(&self) -> Option<Test> {
        measure(self.newest()).0
    }

    /// The entries that apply now, and the rest. An entry that repeats another in every field is given once.
    pub fn active_and_past(&self) -> (Vec<&FactView>, Vec<&FactView>) {
        let mut seen = std::collections::BTreeSet::new();
        let is_new = |view: &&FactView| {
            seen.insert((serde_json::to_string(view.fact.content()).ok(), view.status().as_str(), view.conflicts.len()))
        };
        self.latest.iter().filter(is_new).partition(|view| view.is_active())
    }

    /// Whether `search` is a name of its test, or every word of it is part of a name, the panel or the code.
    pub fn matches(&self, search: &str) -> bool {
        let (test, code) = (self.test(), self.newest().meaning.loinc.as_deref());
        let printed = self.latest.iter().map(|view| view.fact.content().name());
        let own = self.name();
        let text = fold(&Vec::from_iter(printed.chain([&own, PanelPlace::of(test).panel]).chain(code)).join(" "));
        fold(search).split_whitespace().all(|word| text.contains(word)) || test.is_some_and(|it| names(search, &it))
    }

    /// Whether a person could take the two for one test. It only prompts a question, so it errs towards yes.
    pub fn resembles(&self, other: &Self) -> bool {
        if let Some((own, theirs)) = self.test().zip(other.test()) {
            return self.key != other.key && (own.key() == theirs.key() || own.is_near(&theirs));
        }
        let printed = |series: &Self| fold(series.newest().write.content.name());
        let one_way = |one: &Self, other: &Self| {
            let own = printed(one);
            let is_named = |test: Test| words(&own).chain([own.as_str()]).any(|word| names(word, &test));
            let theirs = format!("{} {}", printed(other), fold(&other.name()));
            other.test().is_some_and(is_named)
                || words(&own).next().is_some_and(|first| words(&theirs).any(|word| stem(word) == stem(first)))
        };
        self.key != other.key
            && (printed(self) == printed(other)
                || (self.is_comparable(other) && (one_way(self, other) || one_way(other, self))))
    }

    /// Whether one chart could hold both.
    pub fn is_comparable(&self, other: &Self) -> bool {
        let (test, [own, theirs]) = (self.test().or(other.test()), [self, other].map(Self::unit));
        let read = |unit: Option<&str>| test.map_or_else(|| Unit::parse(unit?), |test| test.read_unit(unit?));
        own == theirs
            || read(own).zip(read(theirs)).is_some_and(|(a, b)| Conversion::between(&a, &b, test.as_ref()).is_some())
    }

    /// Its test's usual one, if the newest result's is not understood.
    fn unit(&self) -> Option<&str> {
        let (test, printed) = measure(self.newest());
        test.filter(|_| !self.newest().meaning.recognised).and_then(|test| test.unit()).or(printed)
    }

    fn newest(&self) -> &Support {
        self.latest[0].fact.primary()
    }
}

/// Tests under their panels, both in the order of a report.
pub fn by_panel<T>(mut tests: Vec<T>, result: impl Fn(&T) -> &FactView) -> Vec<(&'static str, Vec<T>)> {
    let place = |test: &T| PanelPlace::of(measure(result(test).fact.primary()).0);
    tests.sort_by_cached_key(|test| (place(test), fold(&display_name(result(test).fact.primary()))));
    let mut panels: Vec<(_, Vec<T>)> = Vec::new();
    for test in tests {
        let panel = place(&test).panel;
        match panels.last_mut().filter(|(last, _)| *last == panel) {
            Some((_, members)) => members.push(test),
            None => panels.push((panel, vec![test])),
        }
    }
    panels
}

pub(super) fn display_name(support: &Support) -> String {
    support.meaning.test.clone().unwrap_or_else(|| support.label())
}

pub(super) fn measure(support: &Support) -> (Option<Test>, Option<&str>) {
    support.write.content.lab().map_or((None, None), |claim| support.meaning.measure(claim))
}

fn names(text: &str, test: &Test) -> bool {
    Name::parse(text).keys().any(|key| key == test.key())
}

/// Shorter ones are mostly a specimen's letter or a generation.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.chars().count() > 2)
}

fn stem(word: &str) -> String {
    word.chars().take(STEM_LETTERS).collect()
}
