//! Names as laboratories print them: cut short, misspelt, or with a note, a unit or a code system's wording.
//!
//! Every word must still be explained. This is tried only where the table has no answer, and is much slower.

use crate::loinc::{self, Query, Subject, wording};
use crate::name::{is_abbreviation, specimen_letter};
use crate::tables::{PRINTED, WORDS};
use crate::{Name, Specimen, Test, Unit, fold, phrase};

const BYTES_MAX: usize = 200;
/// With more ways than this to finish its words, a name says too little.
const READINGS_MAX: usize = 64;

/// The rest names another test, which is made if this one calls for it.
const REFLEX_NOTES: [&str; 14] = [
    "rfx on",
    "rfx to",
    "reflex if",
    "with egfr",
    "with reflex",
    "w/ reflex",
    "w/reflex",
    "w reflex",
    "reflex to",
    "w/ rflx",
    "w/rflx",
    "w rflx",
    "rflx to",
    "w/rfx",
];

/// They name a kind of some tests, and say nothing of the others: there is no `Phenytoin total` beside `Phenytoin`.
const OPTIONAL: [&str; 4] = ["total", "random", "tumormarker", "24h"];

/// A name's words in one reading.
pub struct Printed {
    text: String,
    /// From an initial: `U-Cortisol`.
    specimen: Option<Specimen>,
}

/// What a result's other cells say.
#[derive(Clone, Copy)]
pub struct Beside<'a> {
    pub unit: Option<&'a str>,
    pub specimen: Option<Specimen>,
    pub worded: bool,
}

impl Printed {
    pub fn new(name: &str, unit: Option<&str>) -> Self {
        let mut text = if name.len() > BYTES_MAX { String::new() } else { fold(name) };
        text.truncate(REFLEX_NOTES.iter().filter_map(|note| text.find(note)).min().unwrap_or(text.len()));
        // `Calcium for PTH` says which order the result belongs to.
        if let Some(at) = text.find(" for ").filter(|&at| is_analyte(&text[at + 5..]) && is_analyte(&text[..at])) {
            text.truncate(at);
        }
        Self { text: without_unit(text, unit), specimen: None }
    }

    /// The one test that it names.
    pub fn test(&self, beside: Beside<'_>) -> Option<Test> {
        let mut tests = self.tests(beside);
        tests.pop().filter(|_| tests.is_empty())
    }

    pub fn words(&self) -> Vec<&str> {
        meanings(&phrase::tokens(&self.text))
    }

    /// The specimen that its words state.
    pub fn specimen(&self) -> Option<Specimen> {
        let mut stated = self.words().into_iter().filter_map(Specimen::marked);
        let first = stated.next()?;
        stated.try_fold(first, Specimen::narrowed)
    }

    /// The code that LOINC has under this very name, for a listed test that gives none by itself.
    pub fn code_for(&self, test: Test, beside: Beside<'_>) -> Test {
        let words = self.words();
        let found = self.query(&words, beside, false).map(|query| loinc::search(&wording::telling(&words), query));
        found.into_iter().flatten().find(|found| found.key() == test.key()).unwrap_or(test)
    }

    fn tests(&self, beside: Beside<'_>) -> Vec<Test> {
        let tokens = phrase::tokens(&self.text);
        let ways: [&dyn Fn() -> Vec<Test>; 4] = [
            &|| self.of_tokens(&tokens, beside),
            &|| self.without_initial().map(|rest| rest.tests(beside)).unwrap_or_default(),
            &|| self.without_bracket(beside).into_iter().collect(),
            &|| self.completed(&tokens, beside),
        ];
        ways.iter().map(|way| way()).find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    fn of_tokens(&self, tokens: &[&str], beside: Beside<'_>) -> Vec<Test> {
        let mut words = meanings(tokens);
        let abbreviated = is_abbreviation(tokens, meaning);
        let Some(query) = self.query(&words, beside, abbreviated) else { return Vec::new() };
        let is_collected = matches!(query.specimen, Some(Specimen::Urine | Specimen::Stool));
        if tokens.contains(&"latex") && words.iter().any(|word| matches!(*word, "@allergen" | "ige" | "igg")) {
            words.push("latex");
        }
        if words.contains(&"@allergen") || words.contains(&"ige") {
            let Some(specific) = specific_antibody(&words, query.unit) else { return Vec::new() };
            words = specific;
        }
        loop {
            let mut tests = named(&words, query);
            if words.contains(&"@nucleic") && !words.iter().any(|word| matches!(*word, "dna" | "rna" | "load")) {
                tests = ["dna", "rna"].iter().flat_map(|acid| named(&[&words[..], &[acid]].concat(), query)).collect();
            }
            if !tests.is_empty() {
                tests.retain(|test| !abbreviated || query.unit.is_none_or(|unit| test.is_customary_in(unit)));
                return tests;
            }
            let is_optional = |word: &&str| match *word {
                // A volume is nothing without its time.
                "24h" => is_collected && query.unit.is_some_and(|unit| unit.contains('/')),
                // `Free and total` is two tests, and `Total IgG antibody` is unclear.
                "total" => !words.iter().any(|word| matches!(*word, "free" | "direct" | "/")),
                word => OPTIONAL.contains(&word),
            };
            let Some(at) = words.iter().position(is_optional) else { return Vec::new() };
            words.remove(at);
        }
    }

    /// `None` if the name states two specimens.
    fn query<'a>(&self, words: &[&str], beside: Beside<'a>, abbreviated: bool) -> Option<Query<'a>> {
        let mut own = self.specimen;
        for stated in words.iter().filter_map(|word| Specimen::marked(word)) {
            own = Some(own.map_or(Some(stated), |own| own.narrowed(stated))?);
        }
        let specimen =
            own.zip(beside.specimen).and_then(|(own, given)| own.narrowed(given)).or(own).or(beside.specimen);
        let whole_blood = words.contains(&"@whole");
        Some(Query { unit: beside.unit, specimen, whole_blood, worded: beside.worded, abbreviated })
    }

    /// Takes off the initial of `S-Lamotrigine` or `Lamotrigine, S`, unless it can be a kind, as in `B lymphocytes`.
    fn without_initial(&self) -> Option<Self> {
        let last = self.text.rsplit_once(',').map(|(rest, letter)| format!("{rest}({})", letter.trim()));
        let (rest, specimen) = specimen_letter(&self.text).or_else(|| specimen_letter(last.as_deref()?))?;
        let is_clear = self.specimen.is_none() && !rest.starts_with(['(', '[']);
        let is_kind = Name::parse(rest).keys().any(|key| crate::name::letter_is_kind(specimen, key));
        (is_clear && !is_kind).then(|| Self { text: rest.to_owned(), specimen: Some(specimen) })
    }

    /// A bracket adds nothing if it holds the name's initials, or another name of the same test.
    fn without_bracket(&self, beside: Beside<'_>) -> Option<Test> {
        let (before, rest) = self.text.split_once(['(', '['])?;
        let (inside, after) = rest.split_once([')', ']'])?;
        let part = |text: String| Self { text, specimen: self.specimen };
        let outside = part(format!("{before} {after}"));
        let test = outside.test(beside)?;
        let in_its_specimen = Beside { specimen: outside.specimen().or(beside.specimen), ..beside };
        let is_same = |text: String| part(text).test(in_its_specimen).is_some_and(|other| other.key() == test.key());
        // Urine creatinine is measured to scale another result, which the bracket names.
        let is_scale = test.key() == "urine-creatinine" && is_analyte(inside) && !inside.contains(['/', ':']);
        (are_initials(inside, before) || is_same(inside.to_owned()) || is_same(format!("{inside} {after}")) || is_scale)
            .then_some(test)
    }

    /// The tests of every way to finish or mend its unknown words. One alone is an answer.
    fn completed(&self, tokens: &[&str], beside: Beside<'_>) -> Vec<Test> {
        let telling = tokens.iter().filter(|token| meaning(token).is_none_or(|word| !word.starts_with('@'))).count();
        let mut readings = vec![tokens.to_vec()];
        for (at, token) in tokens.iter().enumerate() {
            let whole = whole_words(token, telling);
            if readings.len() * whole.len() > READINGS_MAX {
                return Vec::new();
            } else if !whole.is_empty() {
                let with = |reading: &Vec<_>, word| [&reading[..at], &[word], &reading[at + 1..]].concat();
                readings = readings.iter().flat_map(|reading| whole.iter().map(|&word| with(reading, word))).collect();
            }
        }
        readings.retain(|reading| reading != tokens);
        // A rival counts even if its unit does not fit: the unit may be what is wrong.
        let mut named: Vec<_> = readings.iter().filter(|reading| names_analyte(&meanings(reading))).collect();
        named.dedup_by_key(|reading| wording::key(&wording::telling(&meanings(reading))));
        match named[..] {
            [only] => self.of_tokens(only, beside),
            _ => Vec::new(),
        }
    }
}

/// The listed tests of this name, or else LOINC's.
fn named(words: &[&str], query: Query<'_>) -> Vec<Test> {
    let telling = wording::telling(words);
    let marks = words.iter().filter(|word| matches!(**word, "@relative" | "@absolute" | phrase::CONCENTRATION));
    let listed = |words: Vec<&str>| Name::of_words(words, query.specimen).map(|name| name.candidates(query.unit, None));
    let plain = words.iter().copied().filter(|word| Specimen::marked(word).is_none()).collect();
    let listed = listed(plain).or_else(|| listed(telling.iter().chain(marks).copied().collect())).unwrap_or_default();
    let is_fraction =
        query.unit.and_then(Unit::parse).is_some_and(|unit| unit.dimension() == crate::Dimension::FRACTION);
    let is_other_form = words.contains(if is_fraction { &"@absolute" } else { &"@relative" });
    match listed[..] {
        [] if is_other_form => Vec::new(),
        [] => loinc::search(&telling, query),
        [test] if test.loinc().is_none() => {
            vec![loinc::search(&telling, query).into_iter().find(|found| found.key() == test.key()).unwrap_or(test)]
        }
        _ => listed,
    }
}

/// `Allergen, Food, Peanut` in kU/L and `F013-IgE Peanut` are both `Peanut IgE`. `None` if the allergen is lost.
fn specific_antibody<'a>(words: &[&'a str], unit: Option<&str>) -> Option<Vec<&'a str>> {
    let is_catalogued = |word: &str| {
        let number = word.strip_prefix(['c', 'd', 'e', 'f', 'g', 'i', 'k', 'm', 'w']).unwrap_or_default();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_specific = words.iter().any(|word| *word == "@allergen" || is_catalogued(word));
    let mut words: Vec<&str> = words.iter().copied().filter(|word| !is_catalogued(word)).collect();
    let is_of_ige =
        unit.and_then(Unit::parse).zip(Unit::parse("kU/L")).is_some_and(|(unit, usual)| unit.same_as(&usual));
    if is_of_ige && !words.iter().any(|word| word.starts_with("ig") && word.len() <= 4) {
        words.push("ige");
    }
    let names_allergen =
        wording::telling(&words).iter().any(|word| !matches!(*word, "ige" | "igg" | "antibody" | "total"));
    (names_allergen || !is_specific).then_some(words)
}

fn meaning(word: &str) -> Option<&'static str> {
    PRINTED.get(word).or_else(|| WORDS.get(word))
}

pub fn meanings<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let all = phrase::meanings(tokens, |word| -> Option<&'a str> { meaning(word) });
    // The slash of `LC-MS/MS` or `men/women` is not a ratio's.
    let is_mark = |at: Option<usize>| at.and_then(|at| all.get(at)).is_some_and(|word| word.starts_with('@'));
    let kept = all
        .iter()
        .enumerate()
        .filter(|&(at, &word)| word != "/" || !is_mark(at.checked_sub(1)) || !is_mark(Some(at + 1)));
    kept.map(|(_, &word)| word).collect()
}

/// Whether it names something that is measured. LOINC also has terms for `Donor` and `Comment`.
fn is_analyte(text: &str) -> bool {
    let words = wording::telling(&meanings(&phrase::tokens(text)));
    Subject::named(&words).flat_map(Subject::terms).any(|term| term.is_amount())
        || Name::of_words(words, None).is_some()
}

/// Whether the table or LOINC has the name, in any unit and specimen.
fn names_analyte(words: &[&str]) -> bool {
    let telling = wording::telling(words);
    let bare: Vec<&str> = telling.iter().copied().filter(|word| !OPTIONAL.contains(word)).collect();
    // Were a rival reading forgotten, the other would seem certain.
    crate::forget::remembering(|| {
        [telling, bare]
            .into_iter()
            .any(|words| Subject::named(&words).next().is_some() || Name::of_words(words, None).is_some())
    })
}

/// The words that an unknown one can stand for, in a name of so many telling words.
fn whole_words(token: &str, telling: usize) -> Vec<&'static str> {
    let is_word = || {
        crate::forget::remembering(|| meaning(token)).is_some() || loinc::words_starting(token).next() == Some(token)
    };
    let letters_min = if telling > 1 { 4 } else { 6 };
    if token.len() < letters_min || !token.bytes().all(|byte| byte.is_ascii_lowercase()) || is_word() {
        return Vec::new();
    }
    let mut whole: Vec<&str> = loinc::words_starting(token).take(READINGS_MAX + 1).collect();
    // Drugs differ by one letter, so a slip is mended only where other words bear the name out.
    if telling > 2 && token.len() > 5 {
        whole
            .extend(loinc::words_starting(&token[..3]).filter(|word| !word.starts_with(token) && is_slip(token, word)));
    }
    whole
}

/// Whether one letter is wrong, lost or added.
fn is_slip(printed: &str, word: &str) -> bool {
    let alike = |(a, b): &(u8, u8)| a == b;
    let before = printed.bytes().zip(word.bytes()).take_while(alike).count();
    let after = printed.bytes().rev().zip(word.bytes().rev()).take_while(alike).count();
    printed.len().abs_diff(word.len()) <= 1 && before + after + 1 >= printed.len().max(word.len())
}

/// Whether `short` starts as `long` does and takes its other letters from it in order, as `VMA` does from
/// `vanillylmandelic acid`. A word that has a meaning of its own, such as `free`, is never initials.
fn are_initials(short: &str, long: &str) -> bool {
    let is_word = crate::forget::remembering(|| meaning(short).is_some())
        || (short.len() > 3 && loinc::words_starting(short).next() == Some(short));
    let mut letters = long.trim_start().chars();
    (3..=5).contains(&short.len())
        && !is_word
        && short.chars().next() == letters.clone().next()
        && short.chars().all(|letter| letters.any(|own| own == letter))
}

/// Takes the result's own unit out of its name: `HCV RNA (IU/mL)`, `RBC/HPF`.
fn without_unit(mut text: String, unit: Option<&str>) -> String {
    let Some(printed) = unit else { return text };
    let Some(unit) = Unit::parse(printed) else {
        // Only at the end, since `IV` and `U` are also words.
        return text.strip_suffix(&format!(" {}", fold(printed))).map(str::to_owned).unwrap_or(text);
    };
    let is_unit = |part: &&str| part.contains('/') && Unit::parse(part).is_some_and(|own| own.same_as(&unit));
    let words = || text.split([' ', ',', '(', ')', '[', ']']);
    let found = words().filter_map(|word| word.get(word.find('/')?..)).chain(words()).find(is_unit);
    if let Some(found) = found.map(str::to_owned) {
        text = text.replacen(&found, " ", 1);
    }
    text
}
