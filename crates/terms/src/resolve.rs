//! Which test a result is, from all that its source says.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::agreement::{self, Disagreement};
use crate::forget::is_forgetting;
use crate::loinc::Packed;
use crate::printed::{Beside, Printed};
use crate::qualitative::says_presence;
use crate::{Name, Number, Specimen, Test, Unit, by_loinc};

const NAMES_MAX: usize = 2048;
/// One name comes with a few units, codes and specimens.
const USES_MAX: usize = 8;
const FREE_HEMOGLOBIN: &str = "721-1";

thread_local! {
    /// A source sends the same few hundred names over and over.
    static RESOLVED: RefCell<HashMap<String, Vec<Use>>> = RefCell::default();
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

/// `Ok(None)` where it is not known.
pub type Resolved = Result<Option<Test>, Disagreement>;

/// One name with one code, unit, specimen and form of value.
struct Use {
    texts: [Option<String>; 3],
    form: Form,
    found: Found,
}

#[derive(Clone, Copy)]
struct Found {
    resolved: Resolved,
    footing: Footing,
}

/// What a test rests on, and so what else must bear it out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Footing {
    Code,
    /// A name in the table. A printed range must fit.
    Name,
    /// The same, with no specimen and in a unit that suggests another test: `Albumin` in mg/L. A range must prove it.
    NameInOddUnit,
    /// An abbreviation, or the wide reading of a name.
    LooseName,
}

/// What a value without a unit shows of its test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Presence,
    Titer,
    /// A word that is not understood as a presence.
    Word,
    Other,
}

/// The test that a result's name, code, unit, specimen, value and range all fit.
pub fn resolve(stated: &Stated<'_>) -> Resolved {
    let Found { resolved, footing } = remembered(stated);
    let is_borne_out = |test: &Test| {
        let [low, high] = stated.range.map(|end| end?.parse().ok());
        let is_usual = test.range_is_usual(low, high, stated.unit).unwrap_or(footing != Footing::NameInOddUnit);
        // A value that nobody could have is more likely in the wrong unit, and only its test can say so.
        let is_impossible =
            || Number::parse(stated.value).and_then(|value| test.is_possible(value, stated.unit)) == Some(false);
        is_usual || (footing != Footing::LooseName && is_impossible())
    };
    Ok(resolved?.filter(|test| footing == Footing::Code || is_borne_out(test)))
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
    Packed::of(code)?.specimen()
}

fn remembered(stated: &Stated<'_>) -> Found {
    let form = match stated.unit {
        None if stated.value.starts_with("1:") => Form::Titer,
        None if !stated.value.is_empty() && says_presence(stated.value) => Form::Presence,
        None if stated.value.starts_with(char::is_alphabetic) => Form::Word,
        _ => Form::Other,
    };
    if is_forgetting() {
        return find(stated, form);
    }
    let texts = [stated.loinc, stated.unit, stated.specimen];
    let is_same = |known: &&Use| known.form == form && known.texts.each_ref().map(Option::as_deref) == texts;
    RESOLVED.with_borrow(|all| Some(all.get(stated.name)?.iter().find(is_same)?.found)).unwrap_or_else(|| {
        let found = find(stated, form);
        RESOLVED.with_borrow_mut(|all| {
            if all.len() >= NAMES_MAX {
                all.clear();
            }
            let uses = all.entry(stated.name.to_owned()).or_default();
            uses.truncate(USES_MAX - 1);
            uses.insert(0, Use { texts: texts.map(|text| text.map(str::to_owned)), form, found });
        });
        found
    })
}

fn find(stated: &Stated<'_>, form: Form) -> Found {
    let specimen = stated.specimen.map(Specimen::parse_whole);
    let beside = Beside { unit: stated.unit, specimen: specimen.flatten(), worded: form == Form::Presence };
    let certain = |resolved| Found { resolved, footing: Footing::Code };
    // A panel's code says nothing of which of its results this is.
    let Some(code) = stated.loinc.filter(|code| !Packed::of(code).is_some_and(|term| term.is_panel())) else {
        return if specimen == Some(None) { certain(Ok(None)) } else { of_name(stated.name, beside, form) };
    };
    // An unknown code may be a variant that the name does not show, so the name does not stand in.
    let Some(coded) = by_loinc(code) else { return certain(Ok(None)) };
    let test = agreement::reconcile(stated.name, coded, beside, specimen != Some(None));
    certain(test.and_then(|test| on_basis(test, stated.unit).map(Some).ok_or(Disagreement::Unit)))
}

fn of_name(text: &str, beside: Beside<'_>, form: Form) -> Found {
    // LOINC's own name says all that its code does. Such names are looked for first only where they are likely.
    let in_full = || of_whole_name(text, beside).map(|test| Found { resolved: Ok(Some(test)), footing: Footing::Code });
    if let Some(found) = (text.contains([']', '/']) || text.contains("--")).then(in_full).flatten() {
        return found;
    }
    let name = Name::parse(text);
    let printed = || Printed::new(text, beside.unit);
    let mut is_loose = name.is_abbreviation();
    let test = match name.candidates(beside.unit, beside.specimen)[..] {
        [test] if test.loinc().is_none() && test.dimension().is_some() => Some(printed().code_for(test, beside)),
        [test] => Some(test),
        [] => {
            if let Some(found) = in_full() {
                return found;
            }
            is_loose = true;
            let titer = || printed().test(Beside { unit: Some("titer"), ..beside });
            if form == Form::Titer { titer() } else { printed().test(beside) }
        }
        _ => None,
    };
    let test = test.filter(|test| match form {
        // Nobody's blood is negative for glucose, or for a clotting time.
        Form::Presence => test.entry.can_be_absent() || (test.dimension().is_some() && test.entry.usual.is_empty()),
        // `AST  Sensitive` is of an antibiotic.
        Form::Word => !name.is_abbreviation() || test.dimension().is_some(),
        _ => true,
    });
    let states_specimen = || beside.specimen.or(name.specimen()).or_else(|| printed().specimen()).is_some();
    let is_odd = |test: &Test| beside.unit.is_some_and(|unit| !test.is_customary_in(unit)) && !states_specimen();
    // A trace of hemoglobin in plasma is what the cells have lost.
    let is_free_hemoglobin = |test: &Test| {
        test.key() == "hemoglobin"
            && beside.unit.is_some_and(|unit| !test.is_customary_in(unit))
            && matches!(
                name.specimen().or_else(|| printed().specimen()).or(beside.specimen),
                Some(Specimen::Serum | Specimen::Plasma)
            )
    };
    let (test, footing) = match test {
        Some(test) if is_free_hemoglobin(&test) => {
            (by_loinc(FREE_HEMOGLOBIN).filter(|free| free.dimension() == test.dimension()), Footing::LooseName)
        }
        Some(test) if is_odd(&test) => ((!is_loose).then_some(test), Footing::NameInOddUnit),
        _ => (test, if is_loose { Footing::LooseName } else { Footing::Name }),
    };
    Found { resolved: Ok(test.and_then(|test| on_basis(test, beside.unit))), footing }
}

fn of_whole_name(text: &str, beside: Beside<'_>) -> Option<Test> {
    let coded = Packed::named(text)?.test()?;
    let fits = |unit| coded.read_unit(unit).or_else(|| Unit::parse_stated(unit)).is_some_and(|unit| coded.is_in(&unit));
    let test = agreement::reconcile(text, coded, beside, true).ok()?;
    on_basis(test, beside.unit).filter(|_| beside.unit.is_none_or(fits))
}

/// A D-dimer's unit can say which of its two scales it is on. `None` if its name or code says the other.
fn on_basis(test: Test, unit: Option<&str>) -> Option<Test> {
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
