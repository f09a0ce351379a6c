//! Tolerant matching of test names as laboratories print them: truncated, misspelt, or with a note or a unit attached.
//!
//! Every word must still be accounted for. This is much slower than the table, so it is tried only when that has no
//! answer.

mod allergen;
mod notes;
mod spelling;
mod words;

use self::words::{is_analyte, meaning, meanings};
use crate::forget::without_forgetting;
use crate::loinc::{self, Analyte, Query, wording};
use crate::name::{fold_name, is_abbreviation, specimen_letter};

use crate::{Base, Dimension, Name, Specimen, Test, Unit, phrase};

const BYTES_MAX: usize = 200;
/// Each bracket doubles the number of readings to try.
const BRACKETS_MAX: usize = 4;

/// Words that distinguish some tests and add nothing to others. `Phenytoin total` is just `Phenytoin`.
const OPTIONAL: [&str; 6] = ["total", "random", "tumormarker", "24h", "timed", "isoenzyme"];
/// Like `OPTIONAL`, but never dropped if some test has the word in its name, even a test that does not fit the unit.
const QUALIFIERS: [&str; 7] = ["trough", "confirm", "sensitive", "fasting", "activity", "excretion", "ena"];
const ISOENZYMES: [&str; 9] = ["total", "mm", "mb", "bb", "bone", "liver", "intestinal", "pancreatic", "salivary"];

/// A printed name, folded and without its notes.
pub struct PrintedName {
    text: String,
    /// From an initial: `U-Cortisol`.
    specimen: Option<Specimen>,
}

/// What is known of a result besides its name.
#[derive(Clone, Copy)]
pub struct ResultContext<'a> {
    pub unit: Option<&'a str>,
    pub specimen: Option<Specimen>,
    pub worded: bool,
}

impl PrintedName {
    pub fn new(name: &str, unit: Option<&str>) -> Self {
        let text = if name.len() > BYTES_MAX { String::new() } else { fold_name(name) };
        Self { text: notes::without_notes(text, unit), specimen: None }
    }

    /// The one test that it names.
    pub fn test(&self, context: ResultContext<'_>) -> Option<Test> {
        let mut tests = self.tests(context);
        tests.pop().filter(|_| tests.is_empty())
    }

    /// The analytes that LOINC has under exactly these words, in whatever unit and specimen.
    pub fn analytes(&self) -> Vec<Analyte> {
        let is_clear = !is_abbreviation(&phrase::tokens(&self.text), meaning);
        Analyte::named(&wording::significant(&self.words())).filter(|_| is_clear).collect()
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

    /// Adds a code to a listed test that has no default one, if LOINC has a term with exactly this name.
    pub fn code_for(&self, test: Test, context: ResultContext<'_>) -> Test {
        let mut words = self.words();
        words.retain(|word| *word != "total");
        let found = self.query(&words, context, false).map(|query| loinc::search(&wording::significant(&words), query));
        found.into_iter().flatten().find(|found| found.key() == test.key()).unwrap_or(test)
    }

    fn tests(&self, context: ResultContext<'_>) -> Vec<Test> {
        let tokens = phrase::tokens(&self.text);
        // Abbreviations are not respelt: written out, they would escape the rule that their unit must fit.
        let respelt = |other: Vec<&str>| {
            if other == tokens || is_abbreviation(&tokens, meaning) {
                Vec::new()
            } else {
                self.of_tokens(&other, context)
            }
        };
        let ways: [&dyn Fn() -> Vec<Test>; 7] = [
            &|| self.of_tokens(&tokens, context),
            &|| respelt(spelling::canonical_words(&tokens)),
            &|| respelt(spelling::joined(&tokens)),
            &|| self.as_ratio(context),
            &|| self.without_initial().map(|rest| rest.tests(context)).unwrap_or_default(),
            &|| self.without_bracket(context).into_iter().collect(),
            &|| self.completed(&tokens, context),
        ];
        ways.iter().map(|way| way()).find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    fn of_tokens(&self, tokens: &[&str], context: ResultContext<'_>) -> Vec<Test> {
        let mut words = meanings(tokens);
        let abbreviated = is_abbreviation(tokens, meaning);
        let Some(query) = self.query(&words, context, abbreviated) else { return Vec::new() };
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
    fn as_ratio(&self, context: ResultContext<'_>) -> Vec<Test> {
        let words = self.words();
        let significant: Vec<&str> = wording::significant(&words).into_iter().filter(|word| *word != "ratio").collect();
        let sides: Vec<&[&str]> = significant.split(|word| *word == "/").collect();
        let (&[top, per], Some(query)) = (&sides[..], self.query(&words, context, false)) else { return Vec::new() };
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
    fn query<'a>(&self, words: &[&str], context: ResultContext<'a>, abbreviated: bool) -> Option<Query<'a>> {
        let mut own = self.specimen;
        for stated in words.iter().filter_map(|word| Specimen::marked(word)) {
            own = Some(own.map_or(Some(stated), |own| own.narrowed(stated))?);
        }
        let specimen =
            own.zip(context.specimen).and_then(|(own, given)| own.narrowed(given)).or(own).or(context.specimen);
        let whole_blood = words.contains(&"@whole");
        let amplified = words.contains(&"@nucleic");
        Some(Query { unit: context.unit, specimen, whole_blood, amplified, worded: context.worded, abbreviated })
    }

    /// Takes off the initial of `S-Lamotrigine` or `Lamotrigine, S`, unless it can be a kind, as in `B lymphocytes`.
    fn without_initial(&self) -> Option<Self> {
        let last = self.text.rsplit_once(',').map(|(rest, letter)| format!("{rest}({})", letter.trim()));
        // Among other words only `U` is safe: `Protein, S, free`.
        let inner = self.text.split_once(", u,").map(|(before, after)| format!("{before},{after}(u)"));
        let (rest, specimen) =
            [Some(&self.text), last.as_ref(), inner.as_ref()].into_iter().find_map(|text| specimen_letter(text?))?;
        let is_clear = self.specimen.is_none() && !rest.starts_with(['(', '[']);
        let is_kind = Name::parse(rest).keys().any(|key| crate::name::letter_is_subtype(specimen, key));
        (is_clear && !is_kind).then(|| Self { text: rest.to_owned(), specimen: Some(specimen) })
    }

    /// Tries the name without its bracket. That is safe if the bracket holds the name's initials, or another name of
    /// the same test.
    fn without_bracket(&self, context: ResultContext<'_>) -> Option<Test> {
        let (before, rest) =
            self.text.split_once(['(', '[']).filter(|_| self.text.matches(['(', '[']).count() <= BRACKETS_MAX)?;
        let (inside, after) = rest.split_once([')', ']'])?;
        let part = |text: String| Self { text, specimen: self.specimen };
        let outside = part(format!("{before} {after}"));
        let test = outside.test(context)?;
        let in_its_specimen = ResultContext { specimen: outside.specimen().or(context.specimen), ..context };
        let is_same = |text: String| part(text).test(in_its_specimen).is_some_and(|other| other.key() == test.key());
        // Urine creatinine is measured to normalise another result, which the bracket names.
        let is_scale = test.key() == "urine-creatinine" && is_analyte(inside) && !inside.contains(['/', ':']);
        (spelling::are_initials(inside, before)
            || is_same(inside.to_owned())
            || is_same(format!("{inside} {after}"))
            || is_scale)
            .then_some(test)
    }

    /// Tries every way to complete or correct the unknown words. There is an answer only if exactly one of them names a
    /// test.
    fn completed(&self, tokens: &[&str], context: ResultContext<'_>) -> Vec<Test> {
        let readings = spelling::readings(tokens);
        // A competing reading counts even if the unit does not fit it, since the unit may be the mistake.
        let mut named: Vec<_> = readings.iter().filter(|reading| names_analyte(&meanings(reading))).collect();
        named.dedup_by_key(|reading| wording::key(&wording::significant(&meanings(reading))));
        match named[..] {
            [only] => self.of_tokens(only, context),
            _ => Vec::new(),
        }
    }
}

/// The tests that these words name. If there are none, drops optional words, as few as possible.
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
        // `24h` can be dropped from a concentration or a rate, but not from a bare volume.
        "24h" => {
            matches!(query.specimen, Some(Specimen::Urine | Specimen::Stool))
                && query.unit.is_some_and(|unit| unit.contains('/'))
                || matches!(dimension(), Some(Dimension(_, Base::Time, _)))
        }
        // A concentration in a timed urine is like any other. An amount is not, as it depends on the period.
        "timed" => {
            query.specimen == Some(Specimen::Urine) && matches!(dimension(), Some(Dimension(_, Base::Volume, _)))
        }
        // Only if another word says which isoenzyme, or `total`.
        "isoenzyme" => words.iter().any(|word| ISOENZYMES.contains(word)),
        // `Free and total` is two tests, and `Total IgG antibody` is unclear.
        "total" => !words.iter().any(|word| matches!(*word, "free" | "direct")) && !words[..at].ends_with(&["/"]),
        "activity" => matches!(dimension(), Some(Dimension(Base::Activity, ..))),
        // A concentration is the same by any method, but a qualitative confirmation may contradict its screen.
        "confirm" => matches!(dimension(), Some(Dimension(Base::Mass, Base::Volume, _))),
        "excretion" => matches!(dimension(), Some(Dimension(_, Base::Time, _))),
        // Only from a concentration. For a clotting time it means sensitive to lupus anticoagulant.
        "sensitive" => matches!(dimension(), Some(Dimension(_, Base::Volume, _))),
        word => OPTIONAL.contains(&word) || QUALIFIERS.contains(&word),
    }
}

/// The listed tests of this name, or else LOINC's.
fn named(words: &[&str], query: Query<'_>) -> Vec<Test> {
    let significant = wording::significant(words);
    let marks = words.iter().filter(|word| matches!(**word, "@relative" | "@absolute" | phrase::CONCENTRATION));
    let listed = |words: Vec<&str>| Name::of_words(words, query.specimen).map(|name| name.candidates(query.unit, None));
    let plain = words.iter().copied().filter(|word| Specimen::marked(word).is_none()).collect();
    let listed =
        listed(plain).or_else(|| listed(significant.iter().chain(marks).copied().collect())).unwrap_or_default();
    let is_fraction = query.unit.and_then(Unit::parse).is_some_and(|unit| unit.dimension() == Dimension::FRACTION);
    let is_other_form = words.contains(if is_fraction { &"@absolute" } else { &"@relative" });
    match listed[..] {
        [] if is_other_form => Vec::new(),
        [] => Some(loinc::search(&significant, query))
            .filter(|tests| !tests.is_empty())
            .unwrap_or_else(|| in_other_specimen(&significant, query)),
        [test] if test.loinc().is_none() => {
            vec![loinc::search(&significant, query).into_iter().find(|found| found.key() == test.key()).unwrap_or(test)]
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
    loinc::search_among(codes.filter_map(|loinc| Some(loinc::LoincTerm::of(loinc.code)?.analyte)), words, query)
}

/// Whether it is a name, with or without its optional words.
fn names_analyte(words: &[&str]) -> bool {
    let is_kept = |word: &&str| !OPTIONAL.contains(word) && !QUALIFIERS.contains(word);
    is_name(words) || is_name(&Vec::from_iter(words.iter().copied().filter(is_kept)))
}

/// Whether the table or LOINC has the name, in any unit and specimen.
fn is_name(words: &[&str]) -> bool {
    let words = wording::significant(words);
    // Use the full vocabulary: if a competing reading were forgotten, the remaining one would look certain.
    without_forgetting(|| Analyte::named(&words).next().is_some() || Name::of_words(words, None).is_some())
}
