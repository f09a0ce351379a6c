//! Names as laboratories print them: cut short, misspelt, or with a note, a unit or a code system's wording.
//!
//! Every word must still be explained. This is tried only where the table has no answer, and is much slower.

mod allergen;
mod notes;
mod spelling;

use crate::forget::remembering;
use crate::loinc::{self, Query, Subject, wording};
use crate::name::{fold_name, is_abbreviation, specimen_letter};
use crate::tables::{PRINTED, WORDS};
use crate::{Base, Dimension, Name, Specimen, Test, Unit, phrase};

const BYTES_MAX: usize = 200;
/// Each one doubles the readings to try.
const BRACKETS_MAX: usize = 4;

/// They name a kind of some tests, and say nothing of the others: there is no `Phenytoin total` beside `Phenytoin`.
const OPTIONAL: [&str; 6] = ["total", "random", "tumormarker", "24h", "timed", "isoenzyme"];
/// The same, but they are kept wherever a test has them in its name, even one that does not fit the unit.
const QUALIFIERS: [&str; 7] = ["trough", "confirm", "sensitive", "fasting", "activity", "excretion", "ena"];
const ISOENZYMES: [&str; 9] = ["total", "mm", "mb", "bb", "bone", "liver", "intestinal", "pancreatic", "salivary"];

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
        let text = if name.len() > BYTES_MAX { String::new() } else { fold_name(name) };
        Self { text: notes::without_notes(text, unit), specimen: None }
    }

    /// The one test that it names.
    pub fn test(&self, beside: Beside<'_>) -> Option<Test> {
        let mut tests = self.tests(beside);
        tests.pop().filter(|_| tests.is_empty())
    }

    /// The analytes that LOINC has under exactly these words, in whatever unit and specimen.
    pub fn subjects(&self) -> Vec<Subject> {
        let is_clear = !is_abbreviation(&phrase::tokens(&self.text), meaning);
        Subject::named(&wording::telling(&self.words())).filter(|_| is_clear).collect()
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
        let mut words = self.words();
        words.retain(|word| *word != "total");
        let found = self.query(&words, beside, false).map(|query| loinc::search(&wording::telling(&words), query));
        found.into_iter().flatten().find(|found| found.key() == test.key()).unwrap_or(test)
    }

    fn tests(&self, beside: Beside<'_>) -> Vec<Test> {
        let tokens = phrase::tokens(&self.text);
        // An abbreviation in full would no longer be held to its unit.
        let respelt = |other: Vec<&str>| {
            if other == tokens || is_abbreviation(&tokens, meaning) {
                Vec::new()
            } else {
                self.of_tokens(&other, beside)
            }
        };
        let ways: [&dyn Fn() -> Vec<Test>; 7] = [
            &|| self.of_tokens(&tokens, beside),
            &|| respelt(spelling::in_full(&tokens)),
            &|| respelt(spelling::joined(&tokens)),
            &|| self.of_sides(beside),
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
        // The amount beside a drug screen may be the result or the cutoff.
        if query.unit.is_some()
            && query.specimen == Some(Specimen::Urine)
            && tokens.iter().any(|token| matches!(*token, "screen" | "screening" | "scrn"))
            && is_name(&[&words[..], &["cutoff"]].concat())
        {
            return Vec::new();
        }
        if tokens.contains(&"latex") && words.iter().any(|word| matches!(*word, "@allergen" | "ige" | "igg")) {
            words.push("latex");
        }
        if words.contains(&"@allergen") || words.contains(&"ige") {
            let Some(specific) = allergen::specific_antibody(&words, query.unit) else { return Vec::new() };
            words = specific;
        }
        let mut tests = with_fewest_left_out(&words, query);
        tests.retain(|test| !abbreviated || query.unit.is_none_or(|unit| test.is_customary_in(unit)));
        tests
    }

    /// A ratio of two listed tests, each under any of its names: `TC/HDL-C`, `BUN : Sr. Creatinine`.
    fn of_sides(&self, beside: Beside<'_>) -> Vec<Test> {
        let words = self.words();
        let telling: Vec<&str> = wording::telling(&words).into_iter().filter(|word| *word != "ratio").collect();
        let sides: Vec<&[&str]> = telling.split(|word| *word == "/").collect();
        let (&[top, per], Some(query)) = (&sides[..], self.query(&words, beside, false)) else { return Vec::new() };
        // `P/Cr` is of protein more often than of phosphate.
        let keys = |side: &[&str]| {
            let name = Name::of_words(side.to_vec(), None).filter(|_| !matches!(side, [word] if word.len() < 2));
            name.map(|name| name.keys().collect::<Vec<_>>()).unwrap_or_default()
        };
        let pairs = keys(top).into_iter().flat_map(|top| keys(per).into_iter().map(move |per| (top, per)));
        let ratios = pairs.filter(|(top, per)| top != per).map(|(top, per)| format!("{top} / {per}"));
        distinct(ratios.flat_map(|ratio| named(&meanings(&phrase::tokens(&ratio)), query)))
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
        let amplified = words.contains(&"@nucleic");
        Some(Query { unit: beside.unit, specimen, whole_blood, amplified, worded: beside.worded, abbreviated })
    }

    /// Takes off the initial of `S-Lamotrigine` or `Lamotrigine, S`, unless it can be a kind, as in `B lymphocytes`.
    fn without_initial(&self) -> Option<Self> {
        let last = self.text.rsplit_once(',').map(|(rest, letter)| format!("{rest}({})", letter.trim()));
        // Among other words only `U` is safe: `Protein, S, free`.
        let inner = self.text.split_once(", u,").map(|(before, after)| format!("{before},{after}(u)"));
        let (rest, specimen) =
            [Some(&self.text), last.as_ref(), inner.as_ref()].into_iter().find_map(|text| specimen_letter(text?))?;
        let is_clear = self.specimen.is_none() && !rest.starts_with(['(', '[']);
        let is_kind = Name::parse(rest).keys().any(|key| crate::name::letter_is_kind(specimen, key));
        (is_clear && !is_kind).then(|| Self { text: rest.to_owned(), specimen: Some(specimen) })
    }

    /// A bracket adds nothing if it holds the name's initials, or another name of the same test.
    fn without_bracket(&self, beside: Beside<'_>) -> Option<Test> {
        let (before, rest) =
            self.text.split_once(['(', '[']).filter(|_| self.text.matches(['(', '[']).count() <= BRACKETS_MAX)?;
        let (inside, after) = rest.split_once([')', ']'])?;
        let part = |text: String| Self { text, specimen: self.specimen };
        let outside = part(format!("{before} {after}"));
        let test = outside.test(beside)?;
        let in_its_specimen = Beside { specimen: outside.specimen().or(beside.specimen), ..beside };
        let is_same = |text: String| part(text).test(in_its_specimen).is_some_and(|other| other.key() == test.key());
        // Urine creatinine is measured to scale another result, which the bracket names.
        let is_scale = test.key() == "urine-creatinine" && is_analyte(inside) && !inside.contains(['/', ':']);
        (spelling::are_initials(inside, before)
            || is_same(inside.to_owned())
            || is_same(format!("{inside} {after}"))
            || is_scale)
            .then_some(test)
    }

    /// The tests of every way to finish or mend its unknown words. One alone is an answer.
    fn completed(&self, tokens: &[&str], beside: Beside<'_>) -> Vec<Test> {
        let readings = spelling::readings(tokens);
        // A rival counts even if its unit does not fit: the unit may be what is wrong.
        let mut named: Vec<_> = readings.iter().filter(|reading| names_analyte(&meanings(reading))).collect();
        named.dedup_by_key(|reading| wording::key(&wording::telling(&meanings(reading))));
        match named[..] {
            [only] => self.of_tokens(only, beside),
            _ => Vec::new(),
        }
    }
}

/// The tests of these words, or else of what remains when the fewest that may say nothing are left out.
fn with_fewest_left_out(words: &[&str], query: Query<'_>) -> Vec<Test> {
    const SPARE_MAX: usize = 4;
    let spare: Vec<usize> = (0..words.len()).filter(|&at| may_be_left_out(words, at, query)).take(SPARE_MAX).collect();
    let without = |choice: u32| {
        let left_out = |at: &usize| spare.iter().position(|own| own == at).is_some_and(|bit| choice >> bit & 1 == 1);
        let (gone, kept): (Vec<usize>, Vec<usize>) = (0..words.len()).partition(left_out);
        let kept: Vec<&str> = kept.into_iter().map(|at| words[at]).collect();
        let tells = |&at: &usize| QUALIFIERS.contains(&words[at]) && is_name(&[&kept[..], &[words[at]]].concat());
        if gone.iter().any(tells) {
            Vec::new()
        } else if kept.contains(&"@nucleic") && !kept.iter().any(|word| matches!(*word, "dna" | "rna")) {
            ["dna", "rna"].iter().flat_map(|acid| named(&[&kept[..], &[acid]].concat(), query)).collect()
        } else {
            named(&kept, query)
        }
    };
    let mut levels = (0..=spare.len()).map(|count| {
        let choices = (0..1_u32 << spare.len()).filter(|choice| choice.count_ones() as usize == count);
        distinct(choices.flat_map(without))
    });
    levels.find(|tests| !tests.is_empty()).unwrap_or_default()
}

fn distinct(tests: impl Iterator<Item = Test>) -> Vec<Test> {
    let mut tests: Vec<Test> = tests.collect();
    tests.sort_by_key(|test| test.key());
    tests.dedup_by_key(|test| test.key());
    tests
}

fn may_be_left_out(words: &[&str], at: usize, query: Query<'_>) -> bool {
    let dimension = || query.unit.and_then(Unit::parse).map(|unit| unit.dimension());
    match words[at] {
        // A volume is nothing without its time.
        "24h" => {
            matches!(query.specimen, Some(Specimen::Urine | Specimen::Stool))
                && query.unit.is_some_and(|unit| unit.contains('/'))
                || matches!(dimension(), Some(Dimension(_, Base::Time, _)))
        }
        // A timed urine's concentration is that of any other, while its amount is not a day's.
        "timed" => {
            query.specimen == Some(Specimen::Urine) && matches!(dimension(), Some(Dimension(_, Base::Volume, _)))
        }
        // It must say which one, or that it is their sum.
        "isoenzyme" => words.iter().any(|word| ISOENZYMES.contains(word)),
        // `Free and total` is two tests, and `Total IgG antibody` is unclear.
        "total" => !words.iter().any(|word| matches!(*word, "free" | "direct")) && !words[..at].ends_with(&["/"]),
        "activity" => matches!(dimension(), Some(Dimension(Base::Activity, ..))),
        // An amount is the same by any method, while a confirmation may well deny a screen.
        "confirm" => matches!(dimension(), Some(Dimension(Base::Mass, Base::Volume, _))),
        "excretion" => matches!(dimension(), Some(Dimension(_, Base::Time, _))),
        // A sensitive clotting time is one that is sensitive to lupus anticoagulant.
        "sensitive" => matches!(dimension(), Some(Dimension(_, Base::Volume, _))),
        word => OPTIONAL.contains(&word) || QUALIFIERS.contains(&word),
    }
}

/// The listed tests of this name, or else LOINC's.
fn named(words: &[&str], query: Query<'_>) -> Vec<Test> {
    let telling = wording::telling(words);
    let marks = words.iter().filter(|word| matches!(**word, "@relative" | "@absolute" | phrase::CONCENTRATION));
    let listed = |words: Vec<&str>| Name::of_words(words, query.specimen).map(|name| name.candidates(query.unit, None));
    let plain = words.iter().copied().filter(|word| Specimen::marked(word).is_none()).collect();
    let listed = listed(plain).or_else(|| listed(telling.iter().chain(marks).copied().collect())).unwrap_or_default();
    let is_fraction = query.unit.and_then(Unit::parse).is_some_and(|unit| unit.dimension() == Dimension::FRACTION);
    let is_other_form = words.contains(if is_fraction { &"@absolute" } else { &"@relative" });
    match listed[..] {
        [] if is_other_form => Vec::new(),
        [] => Some(loinc::search(&telling, query))
            .filter(|tests| !tests.is_empty())
            .unwrap_or_else(|| in_other_specimen(&telling, query)),
        [test] if test.loinc().is_none() => {
            vec![loinc::search(&telling, query).into_iter().find(|found| found.key() == test.key()).unwrap_or(test)]
        }
        _ => listed,
    }
}

/// A listed blood test keeps its names in another specimen, however LOINC words it: `CEA, pleural fluid`.
fn in_other_specimen(words: &[&str], query: Query<'_>) -> Vec<Test> {
    let is_other = query.specimen.is_some_and(|specimen| !specimen.is_blood());
    let Some(name) = Name::of_words(words.to_vec(), None).filter(|name| is_other && !name.needs_unit()) else {
        return Vec::new();
    };
    let codes = name.candidates(query.unit, Some(Specimen::Blood)).into_iter().filter_map(|test| test.loinc());
    loinc::search_among(codes.filter_map(|loinc| Some(loinc::Packed::of(loinc.code)?.subject)), words, query)
}

fn meaning(word: &str) -> Option<&'static str> {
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
fn is_analyte(text: &str) -> bool {
    let words = wording::telling(&meanings(&phrase::tokens(text)));
    Subject::named(&words).flat_map(Subject::terms).any(|term| term.is_amount())
        || Name::of_words(words, None).is_some()
}

/// Whether it is a name, with or without its optional words.
fn names_analyte(words: &[&str]) -> bool {
    let is_kept = |word: &&str| !OPTIONAL.contains(word) && !QUALIFIERS.contains(word);
    is_name(words) || is_name(&Vec::from_iter(words.iter().copied().filter(is_kept)))
}

/// Whether the table or LOINC has the name, in any unit and specimen.
fn is_name(words: &[&str]) -> bool {
    let words = wording::telling(words);
    // Were a rival reading forgotten, the other would seem certain.
    remembering(|| Subject::named(&words).next().is_some() || Name::of_words(words, None).is_some())
}
