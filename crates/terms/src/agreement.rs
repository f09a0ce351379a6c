//! Whether a result's name and specimen can be those of its code.

use crate::loinc::{Packed, wording};
use crate::printed::{Beside, Printed};
use crate::tables::Entry;
use crate::{Name, Specimen, Test};

/// They are in the names of too many tests to show that two names are of one.
const COMMON: [&str; 15] = [
    "24h", "dna", "rna", "antibody", "antigen", "total", "free", "acid", "igg", "igm", "iga", "ige", "vitamin",
    "factor", "/",
];
/// A name and a code that have different words of one of these sets are of different tests.
const EXCLUSIVE: [&[&str]; 5] = [
    &["igg", "igm", "iga", "ige"],
    &["free", "total"],
    &["antibody", "antigen", "dna", "rna"],
    &["peak", "trough"],
    &["hdl", "ldl", "vldl"],
];

/// What a result says against its own code.
#[derive(Clone, Copy, Debug)]
pub enum Disagreement {
    /// Its name is that of this other test.
    Name(Test),
    Specimen(Specimen),
    /// Its unit is on another scale, as DDU is to FEU.
    Unit,
}

/// The test of a coded result. The code stands unless the rest is understood, and says something else or says more.
pub fn reconcile(text: &str, coded: Test, beside: Beside<'_>, knows_specimen: bool) -> Result<Test, Disagreement> {
    let Some(loinc) = coded.loinc() else { return Ok(coded) };
    let term = Packed::of(loinc.code);
    // A clearance or a ratio of two fluids has a listed specimen, but LOINC gives it none.
    let specimen = term.map_or(coded.specimen(), |term| term.specimen());
    check_specimen(specimen, beside.specimen)?;
    if text == loinc.name && !term.is_some_and(|term| term.is_of_any_specimen()) {
        return Ok(coded);
    }
    let name = Name::parse(text);
    let is_coded = |test: &Test| test.key() == coded.key();
    let in_coded = Beside { specimen: beside.specimen.or(coded.specimen()), ..beside };
    if name.specimen().is_none() && name.candidates(beside.unit, in_coded.specimen).iter().any(is_coded) {
        return Ok(coded);
    }
    let printed = Printed::new(text, beside.unit);
    let (named, fits_unit) = tests_named(&name, &printed, in_coded);
    let Some(&first) = named.first() else { return check_analyte(&printed, coded, term) };
    check_specimen(specimen, name.specimen().or_else(|| printed.specimen()))?;
    if named.iter().any(is_coded) {
        return Ok(coded);
    }

    let has_analyte = |test: &Test| term.is_some_and(|term| test.has_subject_of(&term));
    let names_specimen =
        term.is_some_and(|term| term.is_of_any_specimen()) && !coded.is_listed() && has_analyte(&first);
    if named.len() == 1 && fits_unit && knows_specimen && (first.entry.is_kind_of(coded.entry) || names_specimen) {
        return Ok(first.with_code(Some(loinc)));
    }
    let is_near = |ours: &Entry, theirs: &Entry| ours.key == theirs.key || ours.is_near(theirs);
    // The listed tests of the same substances, where there are any.
    let kin = first.kin().zip(coded.kin());
    let agrees = named.iter().any(|test| is_near(test.entry, coded.entry))
        || match compare_words(&printed, &first, &coded) {
            // Two listed tests are different by design.
            _ if fits_unit && first.is_listed() && coded.is_listed() => false,
            _ if named.iter().any(has_analyte) || kin.is_some_and(|(ours, theirs)| is_near(ours, theirs)) => true,
            Words::Part => true,
            Words::Shared => kin.is_none(),
            Words::Apart => false,
        };
    if agrees { Ok(coded) } else { Err(Disagreement::Name(first)) }
}

/// For a name that gives no test by itself, as a virus's does without its specimen.
fn check_analyte(printed: &Printed, coded: Test, term: Option<Packed>) -> Result<Test, Disagreement> {
    let subjects = printed.subjects();
    if term.is_none_or(|term| subjects.contains(&term.subject)) {
        return Ok(coded);
    }
    let named = subjects.iter().flat_map(|subject| subject.terms()).filter(|term| !term.is_panel());
    match named.min_by_key(|term| term.tier).and_then(|term| term.test()) {
        Some(named) if matches!(compare_words(printed, &named, &coded), Words::Apart) => Err(Disagreement::Name(named)),
        _ => Ok(coded),
    }
}

/// What the name means in the code's specimen, or else alone, and whether the unit bears that out.
fn tests_named(name: &Name, printed: &Printed, in_coded: Beside<'_>) -> (Vec<Test>, bool) {
    for beside in [in_coded, Beside { specimen: None, ..in_coded }] {
        let mut named = name.candidates(beside.unit, beside.specimen);
        named.extend(named.is_empty().then(|| printed.test(beside)).flatten());
        if !named.is_empty() {
            let fits_unit = named.iter().any(|test| test.dimension().is_some());
            return (named, fits_unit);
        }
    }
    // An abbreviation that does not fit the unit is of some test that we do not know.
    (if name.is_abbreviation() { Vec::new() } else { name.candidates(None, None) }, false)
}

/// Swabs, tissues and fluids are named too loosely to be held against one another.
fn check_specimen(coded: Option<Specimen>, stated: Option<Specimen>) -> Result<(), Disagreement> {
    let is_plain = |specimen: Specimen| {
        specimen.is_blood() || matches!(specimen, Specimen::Urine | Specimen::Stool | Specimen::CerebrospinalFluid)
    };
    match coded.zip(stated) {
        // Cord gases come under the codes for arterial and venous blood.
        Some((coded, Specimen::CordBlood)) if coded.is_blood() => Ok(()),
        Some((coded, stated)) if !coded.agrees_with(stated) && (is_plain(coded) || is_plain(stated)) => {
            Err(Disagreement::Specimen(stated))
        }
        _ => Ok(()),
    }
}

/// How a name's words stand to those of its code.
enum Words {
    /// The code's name has them all, and more: `Calcium` for `Calcium.ionized adjusted to pH 7.4`.
    Part,
    Shared,
    Apart,
}

fn compare_words(printed: &Printed, named: &Test, coded: &Test) -> Words {
    let names = |test: &Test| {
        let analyte = test.loinc().and_then(|loinc| Packed::of(loinc.code)).map(|term| term.analyte());
        // A term's whole name would add its specimen and method, which any two tests may share.
        let own = if test.is_listed() { test.name() } else { "" };
        [Printed::new(own, None), Printed::new(&analyte.unwrap_or_default(), None)]
    };
    let (ours, theirs) = (names(named), names(coded));
    let stated = wording::telling(&printed.words());
    let theirs: Vec<&str> = theirs.iter().flat_map(|name| wording::telling(&name.words())).collect();
    let mut ours = ours.iter().flat_map(|name| wording::telling(&name.words())).chain(stated.iter().copied());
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
    if stated.iter().all(|word| theirs.contains(word)) {
        Words::Part
    } else if ours.any(|word| !COMMON.contains(&word) && theirs.contains(&word))
        && !EXCLUSIVE.iter().any(excludes)
        && !is_other_type
    {
        Words::Shared
    } else {
        Words::Apart
    }
}

impl Test {
    fn kin(&self) -> Option<&'static Entry> {
        let of_code = || Packed::of(self.loinc()?.code)?.subject.kin();
        of_code().or(Some(self.entry).filter(|entry| entry.is_listed))
    }

    fn has_subject_of(&self, term: &Packed) -> bool {
        let listed = self.entry.measures.iter().flat_map(|measure| measure.codes).copied();
        listed.chain(self.loinc()).filter_map(|loinc| Packed::of(loinc.code)).any(|own| own.subject == term.subject)
    }
}
