//! Looks up a test's name in the table of listed tests.

use crate::tables::{NAMES, TESTS, TestEntry, WORDS};
use crate::{Dimension, Specimen, Test, Unit, fold, phrase};

/// Longer text is a sentence.
const WORDS_MAX: usize = 14;
const BYTES_MAX: usize = 200;

/// The specimens that a name need not state.
const BLOOD: [&str; 3] = ["@blood", "@serum", "@plasma"];

/// A test's name, parsed once so that it can be tried with several units and specimens.
#[derive(Clone, Debug, Default)]
pub struct Name {
    tests: Vec<u16>,
    specimen: Option<Specimen>,
    /// The name says `%` (true) or `absolute` (false).
    relative: Option<bool>,
    /// The name is a single word of at most three letters.
    short: bool,
}

impl Name {
    pub fn parse(text: &str) -> Self {
        if text.len() > BYTES_MAX {
            return Self::default();
        }
        let folded = fold_name(text);
        Self::read(&folded, None)
            .or_else(|| {
                let (rest, specimen) = specimen_letter(&folded)?;
                Self::read(rest, Some(specimen)).filter(|name| !name.keys().any(|key| letter_is_subtype(specimen, key)))
            })
            .unwrap_or_default()
    }

    /// Whether it is the name of any test in the table.
    pub fn is_known(&self) -> bool {
        !self.tests.is_empty()
    }

    /// The specimen that a known name states itself, as `Urine albumin` does.
    pub fn specimen(&self) -> Option<Specimen> {
        self.specimen
    }

    /// The series keys of every test that it can mean, whatever the unit and specimen.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.entries().map(|entry| entry.key)
    }

    /// The one test that the name means with this unit and specimen. With no specimen, blood comes first.
    pub fn identify(&self, unit: Option<&str>, specimen: Option<Specimen>) -> Option<Test> {
        let mut tests = self.candidates(unit, specimen);
        tests.pop().filter(|_| tests.is_empty())
    }

    /// Every test that it could mean: without a unit, `Neutrophils` is a count or a percentage.
    pub fn candidates(&self, unit: Option<&str>, specimen: Option<Specimen>) -> Vec<Test> {
        // A specimen in the name itself wins over one from a heading.
        let specimen = match (self.specimen, specimen) {
            (Some(own), Some(given)) => own.narrowed(given).or(Some(own)),
            (own, given) => own.or(given),
        };
        if unit.is_none() && self.needs_unit() {
            return Vec::new();
        }
        let ranked = self.entries().filter_map(|entry| Some((rank(entry, specimen)?, Test::measured(entry, unit)?)));
        let suits =
            |(_, test): &(u8, Test)| !self.is_abbreviation() || unit.is_none_or(|unit| test.is_customary_in(unit));
        let ranked: Vec<(u8, Test)> = ranked.filter(suits).collect();
        let best = ranked.iter().map(|&(rank, _)| rank).min();
        let mut tests: Vec<Test> =
            ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, test)| test).collect();
        // If no unit is given, prefer a test that has no unit to one whose unit would be missing.
        if tests.iter().any(|test| test.dimension().is_some()) {
            tests.retain(|test| test.dimension().is_some());
        }
        tests
    }

    /// Whether any test of this name, in any specimen, is given in this unit. `None` if either is unknown.
    pub fn fits(&self, unit: &str) -> Option<bool> {
        (self.is_known() && Unit::parse(unit).is_some())
            .then(|| self.entries().any(|entry| Test::measured(entry, Some(unit)).is_some()))
    }

    /// Whether it is the abbreviation of a known test, but the unit shows that another test is meant: `FER` in ng/mL.
    pub fn is_false_friend(&self, unit: &str) -> bool {
        let mut measured = self.entries().filter_map(|entry| Test::measured(entry, Some(unit))).peekable();
        self.is_abbreviation() && measured.peek().is_some() && !measured.any(|test| test.is_customary_in(unit))
    }

    fn entries(&self) -> impl Iterator<Item = &'static TestEntry> + Clone {
        let is_relative =
            |entry: &TestEntry| entry.measures.iter().any(|measure| measure.dimension == Dimension::FRACTION);
        let entries = self.tests.iter().filter_map(|&index| TESTS.get(usize::from(index)));
        entries.filter(move |entry| self.relative.is_none_or(|relative| relative == is_relative(entry)))
    }

    /// Whether it is an abbreviation that means nothing without a unit.
    pub(crate) fn needs_unit(&self) -> bool {
        self.tests.contains(&phrase::NEEDS_UNIT)
    }

    /// Whether it is short enough to stand for other tests than those that the table knows.
    pub(crate) fn is_abbreviation(&self) -> bool {
        self.short || self.needs_unit()
    }

    fn read(folded: &str, specimen: Option<Specimen>) -> Option<Self> {
        let tokens = phrase::tokens(folded);
        let name = Self::of_words(phrase::meanings(&tokens, |word| WORDS.get(word)), specimen)?;
        // Latex is a method, except where an allergy is meant.
        if tokens.contains(&"latex") && name.keys().any(|key| matches!(key, "ige" | "igg")) {
            return None;
        }
        Some(Self { short: is_abbreviation(&tokens, |word| WORDS.get(word)), ..name })
    }

    pub(crate) fn of_words(mut words: Vec<&str>, mut specimen: Option<Specimen>) -> Option<Self> {
        for named in words.iter().filter_map(|word| Specimen::marked(word)) {
            specimen = Some(specimen.map_or(Some(named), |known| known.narrowed(named))?);
        }
        let relative = match (words.contains(&"@relative"), words.contains(&"@absolute")) {
            (true, true) => return None,
            (relative, absolute) => (relative || absolute).then_some(relative),
        };
        let is_concentration = words.contains(&phrase::CONCENTRATION);
        words.retain(|word| !word.starts_with('@'));
        // Drop the slash that remains of `serum/plasma`.
        while words.pop_if(|word| *word == "/").is_some() {}
        let mut tests = (words.len() <= WORDS_MAX).then(|| tests_named(&words))?;
        // A name with `concentration` is never a mass. Otherwise an unlisted wording of MCHC would be read as MCH.
        tests.retain(|&test| !(is_concentration && TESTS.get(usize::from(test)).is_some_and(TestEntry::is_mass)));
        tests.iter().any(|&test| test != phrase::NEEDS_UNIT).then_some(Self { tests, specimen, relative, short: false })
    }
}

pub fn is_test_name(name: &str) -> bool {
    Name::parse(name).is_known()
}

/// Whether a test of this name is given in this unit. `None` if either is unknown.
pub fn unit_fits(name: &str, unit: &str) -> Option<bool> {
    Name::parse(name).fits(unit)
}

/// One spelling for names, known or not, that differ only in language, word order, punctuation or method.
pub fn neutral_name(name: &str) -> String {
    let folded = fold_name(name);
    // Cell markers such as `CD4+ CD8-` differ only in their signs and order, so they are kept as printed.
    if folded.contains('+') {
        return folded.replace(' ', "");
    }
    let mut words = phrase::translate(&phrase::tokens(&folded), |word| WORDS.get(word));
    // Keep `Blood` if it is the only word: on a urine strip it is a test.
    if words.len() > 1 {
        words.retain(|word| !BLOOD.contains(word));
    }
    phrase::key(&words)
}

/// Whether the text has a word that makes a test another test, such as `free`, `IgM`, `urine` or `2h`.
pub fn changes_test(text: &str) -> bool {
    const CHANGING: [&str; 25] = [
        "free",
        "total",
        "direct",
        "indirect",
        "ionized",
        "corrected",
        "fasting",
        "postprandial",
        "random",
        "ratio",
        "/",
        "igg",
        "igm",
        "iga",
        "ige",
        "antibody",
        "antigen",
        "activity",
        "saturation",
        "clearance",
        "index",
        "am",
        "pm",
        "peak",
        "trough",
    ];
    let is_amount = |word: &str| word.starts_with(|letter: char| letter.is_ascii_digit());
    let is_other_sample = |word: &str| word.starts_with('@') && !BLOOD.contains(&word);
    let words = neutral_name(text);
    words.split(' ').any(|word| CHANGING.contains(&word) || is_other_sample(word) || is_amount(word))
}

/// Like [`fold`], but keeps one distinction that depends on an accent: Spanish `rubéola` is rubella, while English
/// `rubeola` is measles.
pub(crate) fn fold_name(text: &str) -> String {
    let folded = fold(text);
    let is_rubella = !text.is_ascii() && folded.contains("rubeola") && !text.to_lowercase().contains("rubeola");
    if is_rubella { folded.replace("rubeola", "rubella") } else { folded }
}

/// Whether the name, apart from filler and specimens, is one word of at most three letters.
pub(crate) fn is_abbreviation(tokens: &[&str], meaning: impl Fn(&str) -> Option<&'static str>) -> bool {
    let mut significant = tokens.iter().filter(|token| meaning(token).is_none_or(|word| !word.starts_with('@')));
    significant.next().is_some_and(|word| word.len() <= 3 && word.is_ascii()) && significant.next().is_none()
}

/// Looks the words up whole, or as several names of one test in a row: `Packed cell volume (PCV)`, `GOT/AST`.
fn tests_named(words: &[&str]) -> Vec<u16> {
    let listed = |words: &[&str]| NAMES.get(&phrase::key(words)).unwrap_or_default();
    let whole = listed(words);
    if !whole.is_empty() {
        return whole.to_vec();
    }
    let shared = (1..words.len()).rev().find_map(|at| {
        let (first, rest) = words.split_at(at);
        let first = Some(listed(first)).filter(|tests| !tests.is_empty() && first.last() != Some(&"/"))?;
        let mut shared = tests_named(rest.strip_prefix(&["/"]).unwrap_or(rest));
        shared.retain(|test| first.contains(test));
        Some(shared)
    });
    shared.unwrap_or_default()
}

/// Takes the specimen's initial off `S-Sodium`, `S. Creatinine` or `Calcium (U)`.
pub(crate) fn specimen_letter(folded: &str) -> Option<(&str, Specimen)> {
    let specimen = |letters: &str| match letters {
        "s" | "sr" | "se" => Some(Specimen::Serum),
        "p" => Some(Specimen::Plasma),
        "b" => Some(Specimen::Blood),
        "u" | "ur" => Some(Specimen::Urine),
        _ => None,
    };
    // `SG` is also a specific gravity.
    if let Some(rest) = folded.strip_prefix("sg-") {
        return Some((rest, Specimen::Blood));
    }
    let before = folded.split_once(['-', '.', ' ']).and_then(|(letters, rest)| Some((rest, specimen(letters)?)));
    before.or_else(|| {
        let (rest, letters) = folded.strip_suffix(')')?.rsplit_once('(')?;
        Some((rest, specimen(letters)?))
    })
}

/// Whether the letter could name a subtype of this test instead of a specimen: B lymphocytes, β-hCG, P-amylase.
pub(crate) fn letter_is_subtype(initial: Specimen, key: &str) -> bool {
    matches!(
        (initial, key),
        (Specimen::Blood, "lymphocytes" | "lymphocytes-percent" | "hcg") | (Specimen::Plasma, "amylase")
    )
}

/// How well a test's specimen suits the one given: lower is better.
fn rank(entry: &TestEntry, given: Option<Specimen>) -> Option<u8> {
    match (entry.specimen(), given) {
        (own, given) if own == given => Some(0),
        (Some(Specimen::Blood), None) if !entry.needs_specimen => Some(0),
        (Some(Specimen::Blood) | None, Some(given)) if given.is_blood() => Some(1),
        (_, None) if entry.specimen_implied => Some(2),
        _ => None,
    }
}
