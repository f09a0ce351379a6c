//! Checks that a result's name and specimen agree with its LOINC code.

use crate::loinc::{LoincTerm, wording};
use crate::printed::{PrintedName, ResultContext};
use crate::tables::TestEntry;
use crate::{Name, Specimen, Test};

/// These words are in so many test names that sharing one does not suggest the same test.
const COMMON: [&str; 15] = [
    "24h", "dna", "rna", "antibody", "antigen", "total", "free", "acid", "igg", "igm", "iga", "ige", "vitamin",
    "factor", "/",
];
/// If the name has one word of a set and the code another, such as `IgG` and `IgM`, they are different tests.
const EXCLUSIVE: [&[&str]; 5] = [
    &["igg", "igm", "iga", "ige"],
    &["free", "total"],
    &["antibody", "antigen", "dna", "rna"],
    &["peak", "trough"],
    &["hdl", "ldl", "vldl"],
];

/// The part of a result that contradicts its code.
#[derive(Clone, Copy, Debug)]
pub enum Disagreement {
    /// Its name is that of this other test.
    Name(Test),
    Specimen(Specimen),
    /// Its unit is on another scale, as DDU is to FEU.
    Unit,
}

/// The test of a result that has a code. The code wins, unless the name or specimen is understood and either
/// contradicts it (an error) or is more specific (the more specific test).
pub fn reconcile(
    text: &str,
    coded: Test,
    context: ResultContext<'_>,
    knows_specimen: bool,
) -> Result<Test, Disagreement> {
    let Some(loinc) = coded.loinc() else { return Ok(coded) };
    let term = LoincTerm::of(loinc.code);
    // The table gives a specimen to a clearance or a ratio of two fluids, but LOINC does not, so LOINC's is used.
    let specimen = term.map_or(coded.specimen(), |term| term.specimen());
    check_specimen(specimen, context.specimen)?;
    if text == loinc.name && !term.is_some_and(|term| term.is_of_any_specimen()) {
        return Ok(coded);
    }
    let name = Name::parse(text);
    let is_coded = |test: &Test| test.key() == coded.key();
    let in_coded = ResultContext { specimen: context.specimen.or(coded.specimen()), ..context };
    if name.specimen().is_none() && name.candidates(context.unit, in_coded.specimen).iter().any(is_coded) {
        return Ok(coded);
    }
    let printed = PrintedName::new(text, context.unit);
    let (named, fits_unit) = tests_named(&name, &printed, in_coded);
    let Some(&first) = named.first() else { return check_analyte(&printed, coded, term) };
    check_specimen(specimen, name.specimen().or_else(|| printed.specimen()))?;
    if named.iter().any(is_coded) {
        return Ok(coded);
    }

    let has_analyte = |test: &Test| term.is_some_and(|term| test.has_analyte_of(&term));
    let names_specimen =
        term.is_some_and(|term| term.is_of_any_specimen()) && !coded.is_listed() && has_analyte(&first);
    if named.len() == 1 && fits_unit && knows_specimen && (first.entry.is_kind_of(coded.entry) || names_specimen) {
        return Ok(first.with_code(Some(loinc)));
    }
    let is_near = |ours: &TestEntry, theirs: &TestEntry| ours.key == theirs.key || ours.is_near(theirs);
    // The serum tests for the same two substances, if the table has both.
    let serum_test = first.serum_test().zip(coded.serum_test());
    let agrees = named.iter().any(|test| is_near(test.entry, coded.entry))
        || match compare_words(&printed, &first, &coded) {
            // The table lists two tests separately only if they differ.
            _ if fits_unit && first.is_listed() && coded.is_listed() => false,
            _ if named.iter().any(has_analyte) || serum_test.is_some_and(|(ours, theirs)| is_near(ours, theirs)) => {
                true
            }
            WordOverlap::Subset => true,
            WordOverlap::Shared => serum_test.is_none(),
            WordOverlap::Disjoint => false,
        };
    if agrees { Ok(coded) } else { Err(Disagreement::Name(first)) }
}

/// Compares the analytes only. This is for a name that identifies no test by itself, such as a virus without a
/// specimen.
fn check_analyte(printed: &PrintedName, coded: Test, term: Option<LoincTerm>) -> Result<Test, Disagreement> {
    let analytes = printed.analytes();
    if term.is_none_or(|term| analytes.contains(&term.analyte)) {
        return Ok(coded);
    }
    let named = analytes.iter().flat_map(|analyte| analyte.terms()).filter(|term| !term.is_panel());
    match named.min_by_key(|term| term.tier).and_then(|term| term.test()) {
        Some(named) if matches!(compare_words(printed, &named, &coded), WordOverlap::Disjoint) => {
            Err(Disagreement::Name(named))
        }
        _ => Ok(coded),
    }
}

/// The tests that the name can mean, first in the code's specimen and then in any, and whether the unit fits them.
fn tests_named(name: &Name, printed: &PrintedName, in_coded: ResultContext<'_>) -> (Vec<Test>, bool) {
    for context in [in_coded, ResultContext { specimen: None, ..in_coded }] {
        let mut named = name.candidates(context.unit, context.specimen);
        named.extend(named.is_empty().then(|| printed.test(context)).flatten());
        if !named.is_empty() {
            let fits_unit = named.iter().any(|test| test.dimension().is_some());
            return (named, fits_unit);
        }
    }
    // An abbreviation that does not fit the unit probably stands for a test that we do not know.
    (if name.is_abbreviation() { Vec::new() } else { name.candidates(None, None) }, false)
}

/// Fails if the specimens conflict. Swabs, tissues and fluids are named so loosely that they never conflict with one
/// another.
fn check_specimen(coded: Option<Specimen>, stated: Option<Specimen>) -> Result<(), Disagreement> {
    let is_plain = |specimen: Specimen| {
        specimen.is_blood() || matches!(specimen, Specimen::Urine | Specimen::Stool | Specimen::CerebrospinalFluid)
    };
    match coded.zip(stated) {
        // Cord gases are reported with the codes for arterial and venous blood.
        Some((coded, Specimen::CordBlood)) if coded.is_blood() => Ok(()),
        Some((coded, stated)) if !coded.agrees_with(stated) && (is_plain(coded) || is_plain(stated)) => {
            Err(Disagreement::Specimen(stated))
        }
        _ => Ok(()),
    }
}

/// How the words of a result's name overlap with those of its code's name.
enum WordOverlap {
    /// The code's name has all of them: `Calcium` for `Calcium.ionized adjusted to pH 7.4`.
    Subset,
    Shared,
    Disjoint,
}

fn compare_words(printed: &PrintedName, named: &Test, coded: &Test) -> WordOverlap {
    let names = |test: &Test| {
        let analyte = test.loinc().and_then(|loinc| LoincTerm::of(loinc.code)).map(|term| term.analyte_name());
        // LOINC's long name is left out, because it adds a specimen and a method that unrelated tests may share.
        let own = if test.is_listed() { test.name() } else { "" };
        [PrintedName::new(own, None), PrintedName::new(&analyte.unwrap_or_default(), None)]
    };
    let (ours, theirs) = (names(named), names(coded));
    let stated = wording::significant(&printed.words());
    let theirs: Vec<&str> = theirs.iter().flat_map(|name| wording::significant(&name.words())).collect();
    let mut ours = ours.iter().flat_map(|name| wording::significant(&name.words())).chain(stated.iter().copied());
    let excludes = |set: &&[&str]| {
        let has = |words: &[&str]| set.iter().any(|word| words.contains(word));
        has(&stated) && has(&theirs) && !set.iter().any(|word| stated.contains(word) && theirs.contains(word))
    };
    // Influenza A is not influenza B, however many words they share.
    let has_own_mark = |one: &[&str], other: &[&str]| {
        let is_mark =
            |word: &&&str| word.bytes().all(|byte| byte.is_ascii_digit()) || matches!(word.as_bytes(), [b'a'..=b'z']);
        one.iter().filter(is_mark).any(|word| !other.contains(word))
    };
    let is_other_type = has_own_mark(&stated, &theirs) && has_own_mark(&theirs, &stated);
    let shares_rare_word = ours.any(|word| !COMMON.contains(&word) && theirs.contains(&word));
    if stated.iter().all(|word| theirs.contains(word)) {
        WordOverlap::Subset
    } else if shares_rare_word && !EXCLUSIVE.iter().any(excludes) && !is_other_type {
        WordOverlap::Shared
    } else {
        WordOverlap::Disjoint
    }
}

impl Test {
    fn serum_test(&self) -> Option<&'static TestEntry> {
        let of_code = || LoincTerm::of(self.loinc()?.code)?.analyte.serum_test();
        of_code().or(Some(self.entry).filter(|entry| entry.is_listed))
    }

    fn has_analyte_of(&self, term: &LoincTerm) -> bool {
        let listed = self.entry.measures.iter().flat_map(|measure| measure.codes).copied();
        listed.chain(self.loinc()).filter_map(|loinc| LoincTerm::of(loinc.code)).any(|own| own.analyte == term.analyte)
    }
}
