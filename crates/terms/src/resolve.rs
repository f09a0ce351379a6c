//! Works out which test a result is, from its name, code, unit, specimen, value and range.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::agreement::{self, Disagreement};
use crate::forget::is_forgetting;
use crate::loinc::LoincTerm;
use crate::printed::{PrintedName, ResultContext};
use crate::qualitative::says_presence;
use crate::{Name, Number, Specimen, Test, Unit, by_loinc};

const NAMES_MAX: usize = 2048;
/// How many combinations of unit, code and specimen are cached for one name.
const USES_MAX: usize = 8;
const FREE_HEMOGLOBIN: &str = "721-1";

thread_local! {
    /// Cached, because a source sends the same few hundred names over and over.
    static RESOLVED: RefCell<HashMap<String, Vec<CacheEntry>>> = RefCell::default();
}

/// What a source says of one result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stated<'a> {
    pub name: &'a str,
    pub loinc: Option<&'a str>,
    pub value: &'a str,
    pub unit: Option<&'a str>,
    pub specimen: Option<&'a str>,
    /// The ends of the reference range.
    pub range: [Option<&'a str>; 2],
}

/// The test, `Ok(None)` if it is unknown, or an error if the result contradicts its own code.
pub type Resolved = Result<Option<Test>, Disagreement>;

/// The cached answer for one name with one code, unit, specimen and form of value.
struct CacheEntry {
    texts: [Option<String>; 3],
    form: ValueForm,
    found: Match,
}

#[derive(Clone, Copy)]
struct Match {
    resolved: Resolved,
    matched_by: MatchedBy,
}

/// How a test was identified, which decides how much the reference range must confirm it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MatchedBy {
    Code,
    /// By a name in the table. A printed range must fit the test.
    Name,
    /// By a name in the table, but with no specimen and in a unit that suggests another test: `Albumin` in mg/L. There
    /// must be a range, and it must fit.
    NameInOddUnit,
    /// By an abbreviation, or by the tolerant matching in `printed`.
    LooseName,
}

/// The form of a value that has no unit, which narrows down the test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueForm {
    Presence,
    Titer,
    /// Any other word.
    Word,
    Other,
}

/// The test that a result's name, code, unit, specimen, value and range all fit.
pub fn resolve(stated: &Stated<'_>) -> Resolved {
    let Match { resolved, matched_by } = find_cached(stated);
    let fits_range = |test: &Test| {
        let [low, high] = stated.range.map(|end| end?.parse().ok());
        let is_usual = test.range_is_usual(low, high, stated.unit).unwrap_or(matched_by != MatchedBy::NameInOddUnit);
        // An impossible value suggests a wrong unit rather than another test. Keep the test, so that a check can report
        // it.
        let is_impossible =
            || Number::parse(stated.value).and_then(|value| test.is_possible(value, stated.unit)) == Some(false);
        is_usual || (matched_by != MatchedBy::LooseName && is_impossible())
    };
    Ok(resolved?.filter(|test| matched_by == MatchedBy::Code || fits_range(test)))
}

/// The test that a row's name, unit and specimen mean, if there is exactly one and every word is understood.
pub fn identify(name: &str, unit: Option<&str>, specimen: Option<&str>) -> Option<Test> {
    resolve(&Stated { name, unit, specimen, ..Stated::default() }).ok()?
}

/// As [`identify`], from the table's own names alone: for a name that may have been misread.
pub fn identify_listed(name: &str, unit: Option<&str>, specimen: Option<&str>) -> Option<Test> {
    let specimen = specimen.map_or(Some(None), |text| Specimen::parse_whole(text).map(Some))?;
    Name::parse(name).identify(unit, specimen)
}

/// The specimen of any LOINC code, a panel's too.
pub fn specimen_of_code(code: &str) -> Option<Specimen> {
    LoincTerm::of(code)?.specimen()
}

fn find_cached(stated: &Stated<'_>) -> Match {
    let form = match stated.unit {
        None if stated.value.starts_with("1:") => ValueForm::Titer,
        None if !stated.value.is_empty() && says_presence(stated.value) => ValueForm::Presence,
        None if stated.value.starts_with(char::is_alphabetic) => ValueForm::Word,
        _ => ValueForm::Other,
    };
    if is_forgetting() {
        return find(stated, form);
    }
    let texts = [stated.loinc, stated.unit, stated.specimen];
    let is_same = |known: &&CacheEntry| known.form == form && known.texts.each_ref().map(Option::as_deref) == texts;
    RESOLVED.with_borrow(|all| Some(all.get(stated.name)?.iter().find(is_same)?.found)).unwrap_or_else(|| {
        let found = find(stated, form);
        RESOLVED.with_borrow_mut(|all| {
            if all.len() >= NAMES_MAX {
                all.clear();
            }
            let uses = all.entry(stated.name.to_owned()).or_default();
            uses.truncate(USES_MAX - 1);
            uses.insert(0, CacheEntry { texts: texts.map(|text| text.map(str::to_owned)), form, found });
        });
        found
    })
}

fn find(stated: &Stated<'_>, form: ValueForm) -> Match {
    let specimen = stated.specimen.map(Specimen::parse_whole);
    let context =
        ResultContext { unit: stated.unit, specimen: specimen.flatten(), worded: form == ValueForm::Presence };
    let certain = |resolved| Match { resolved, matched_by: MatchedBy::Code };
    // A panel's code does not say which of the panel's results this is, so it is ignored.
    let Some(code) = stated.loinc.filter(|code| !LoincTerm::of(code).is_some_and(|term| term.is_panel())) else {
        return if specimen == Some(None) { certain(Ok(None)) } else { of_name(stated.name, context, form) };
    };
    // Do not fall back on the name: an unknown code may be for a variant that the name does not show.
    let Some(coded) = by_loinc(code) else { return certain(Ok(None)) };
    let test = agreement::reconcile(stated.name, coded, context, specimen != Some(None));
    certain(test.and_then(|test| with_d_dimer_scale(test, stated.unit).map(Some).ok_or(Disagreement::Unit)))
}

fn of_name(text: &str, context: ResultContext<'_>, form: ValueForm) -> Match {
    // A LOINC long name is as good as its code. It is tried first only if the text looks like one, and otherwise last.
    let in_full =
        || of_whole_name(text, context).map(|test| Match { resolved: Ok(Some(test)), matched_by: MatchedBy::Code });
    if let Some(found) = (text.contains([']', '/']) || text.contains("--")).then(in_full).flatten() {
        return found;
    }
    let name = Name::parse(text);
    let printed = || PrintedName::new(text, context.unit);
    let mut is_loose = name.is_abbreviation();
    let test = match name.candidates(context.unit, context.specimen)[..] {
        [test] if test.loinc().is_none() && test.dimension().is_some() => Some(printed().code_for(test, context)),
        [test] => Some(test),
        [] => {
            if let Some(found) = in_full() {
                return found;
            }
            is_loose = true;
            let titer = || printed().test(ResultContext { unit: Some("titer"), ..context });
            if form == ValueForm::Titer { titer() } else { printed().test(context) }
        }
        _ => None,
    };
    let test = test.filter(|test| match form {
        // `Negative` cannot be the result of a blood glucose or a clotting time.
        ValueForm::Presence => {
            test.entry.can_be_absent() || (test.dimension().is_some() && test.entry.usual.is_empty())
        }
        // `AST  Sensitive` is an antibiotic susceptibility test, not the enzyme.
        ValueForm::Word => !name.is_abbreviation() || test.dimension().is_some(),
        _ => true,
    });
    let states_specimen = || context.specimen.or(name.specimen()).or_else(|| printed().specimen()).is_some();
    let is_odd = |test: &Test| context.unit.is_some_and(|unit| !test.is_customary_in(unit)) && !states_specimen();
    // A tiny amount of hemoglobin in serum or plasma is free hemoglobin, which is another test.
    let is_free_hemoglobin = |test: &Test| {
        test.key() == "hemoglobin"
            && context.unit.is_some_and(|unit| !test.is_customary_in(unit))
            && matches!(
                name.specimen().or_else(|| printed().specimen()).or(context.specimen),
                Some(Specimen::Serum | Specimen::Plasma)
            )
    };
    let (test, matched_by) = match test {
        Some(test) if is_free_hemoglobin(&test) => {
            (by_loinc(FREE_HEMOGLOBIN).filter(|free| free.dimension() == test.dimension()), MatchedBy::LooseName)
        }
        Some(test) if is_odd(&test) => ((!is_loose).then_some(test), MatchedBy::NameInOddUnit),
        _ => (test, if is_loose { MatchedBy::LooseName } else { MatchedBy::Name }),
    };
    Match { resolved: Ok(test.and_then(|test| with_d_dimer_scale(test, context.unit))), matched_by }
}

fn of_whole_name(text: &str, context: ResultContext<'_>) -> Option<Test> {
    let coded = LoincTerm::named(text)?.test()?;
    let fits = |unit| coded.read_unit(unit).or_else(|| Unit::parse_stated(unit)).is_some_and(|unit| coded.is_in(&unit));
    let test = agreement::reconcile(text, coded, context, true).ok()?;
    with_d_dimer_scale(test, context.unit).filter(|_| context.unit.is_none_or(fits))
}

/// Applies the scale, FEU or DDU, that a D-dimer's unit states. `None` if its name or code states the other.
fn with_d_dimer_scale(test: Test, unit: Option<&str>) -> Option<Test> {
    const IN_FEU: &str = "48065-7";
    const IN_DDU: &str = "48066-5";
    if !test.key().starts_with("d-dimer") {
        return Some(test);
    }
    let is_feu = test.loinc().is_some_and(|loinc| loinc.name.contains("FEU"));
    match (unit.and_then(|unit| test.read_unit(unit)?.basis()), test.key()) {
        (Some("FEU"), "d-dimer-ddu") => None,
        (Some("DDU"), _) if is_feu => None,
        (Some("DDU"), "d-dimer") => by_loinc(IN_DDU),
        (Some("FEU"), _) if test.loinc().is_none() => by_loinc(IN_FEU),
        _ => Some(test),
    }
}
