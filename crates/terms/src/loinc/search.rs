//! Searches LOINC for the term that a name, a unit and a specimen describe.

use super::{Analyte, LoincTerm};
use crate::{Base, Dimension, Specimen, Test, Unit};

/// If the unit is more than this factor away from all of LOINC's example units, another test with a similar name is
/// probably meant.
const SCALE_MAX: f64 = 1001.0;
const ABBREVIATION_SCALE_MAX: f64 = 101.0;

/// Common methods. One may be assumed if LOINC has the test by no other method.
const BROAD_METHODS: [&str; 6] = ["Automated count", "Calculated", "Coag", "Electrophoresis", "IA", "Microscopy"];

/// What is known of a result besides its name.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub unit: Option<&'a str>,
    pub specimen: Option<Specimen>,
    /// The name says `whole blood`, where `blood` alone may mean serum.
    pub whole_blood: bool,
    /// The name says `PCR`, `viral load` or the like.
    pub amplified: bool,
    /// The result is a word such as `Negative`.
    pub worded: bool,
    pub abbreviated: bool,
}

/// The tests that have this name and fit the rest. Each has a code only if nothing in the code is a guess.
pub fn search(words: &[&str], query: Query<'_>) -> Vec<Test> {
    search_among(Analyte::named(words), words, query)
}

/// As [`search`], where the analytes that the words name are already known.
pub fn search_among(analytes: impl Iterator<Item = Analyte>, words: &[&str], query: Query<'_>) -> Vec<Test> {
    let unit = match query.unit.map(Unit::parse_stated) {
        Some(None) => return Vec::new(),
        unit => unit.flatten(),
    };
    let is_ratio = words.iter().any(|word| matches!(*word, "/" | "ratio"));
    // `IgG` alone is total IgG only as a mass. In arbitrary units it is a specific antibody whose target is missing.
    let is_class = matches!(words, [word] | [word, "antibody"] | ["antibody", word] if word.starts_with("ig"));
    let fits = |term: &LoincTerm| match &unit {
        _ if term.is_panel() || !matches!(term.time, "Pt" | "24H") || term.method == "RAST class" => false,
        // LOINC calls the width of the red cells' distribution just `Erythrocyte`.
        _ if matches!(term.property, "DistWidth" | "EntMeanVol") => false,
        // A synonym with `24h` is indexed under the whole analyte, but cannot mean its blood terms.
        _ if words.contains(&"24h")
            && term.specimen().is_some_and(Specimen::is_blood)
            && !term.name().contains("24") =>
        {
            false
        }
        // In `Urine, 2 hours` the time is a collection period, not the time after a challenge.
        _ if term.specimen() == Some(Specimen::Urine) && term.is_after_challenge() && !words.contains(&"challenge") => {
            false
        }
        _ if is_class && !matches!(term.property, "MCnc" | "MRat") => false,
        None if query.worded => term.is_presence(),
        None => is_ratio && term.is_amount() && term.units().iter().any(|unit| unit.1 == Dimension::NONE),
        Some(unit) if unit.dimension() == Dimension::NONE && !is_ratio && term.property.ends_with("Rto") => false,
        Some(unit) => term.is_given_in(unit, query.abbreviated),
    };
    let terms: Vec<LoincTerm> = analytes.flat_map(Analyte::terms).filter(fits).collect();
    let mut terms = in_specimen(terms, query.specimen, unit.as_ref());
    // Prefer the plain term, since a report would have mentioned a special method or a 24-hour collection.
    prefer(&mut terms, |term| term.variant().is_empty());
    prefer(&mut terms, |term| term.time == "Pt");
    prefer(&mut terms, |term| term.method.is_empty() || term.is_amount());
    prefer(&mut terms, |term| term.is_amount() && !term.property.ends_with(".DF"));
    // A differential count is of leukocytes, though LOINC also has fractions of all cells.
    prefer(&mut terms, |term| term.head.ends_with("/Leukocytes"));

    let mut series: Vec<(Test, Vec<LoincTerm>)> = Vec::new();
    for (test, term) in terms.into_iter().filter_map(|term| Some((term.test()?, term))) {
        match series.iter_mut().find(|(known, _)| known.key() == test.key()) {
            Some((_, members)) => members.push(term),
            None => series.push((test, vec![term])),
        }
    }
    let coded = series.into_iter().map(|(test, members)| {
        let code = unguessed_term(members, query, test.is_listed()).and_then(|term| term.test()?.loinc());
        Test::measured(test.entry, query.unit).unwrap_or(Test::new(test.entry, None)).with_code(code)
    });
    coded.collect()
}

impl LoincTerm {
    fn is_after_challenge(&self) -> bool {
        self.name().ends_with("post XXX challenge")
    }

    fn is_given_in(&self, unit: &Unit, abbreviated: bool) -> bool {
        let most = if abbreviated { ABBREVIATION_SCALE_MAX } else { SCALE_MAX };
        // A fluid is measured on the same analyzer as serum, whatever LOINC's example.
        let in_serum = self.analyte.serum_test().filter(|_| self.specimen().is_some_and(Specimen::is_fluid));
        let in_serum =
            in_serum.into_iter().flat_map(|serum_test| serum_test.measures).filter_map(|measure| measure.unit);
        let examples = self
            .example_units()
            .chain(in_serum)
            .filter_map(Unit::parse)
            .filter(|own| own.dimension() == unit.dimension());
        let near = examples.map(|own| (1.0 / most..most).contains(&(own.scale() / unit.scale()))).max();
        let is_per_creatinine = self.property.ends_with("Rto") || self.property == "Ratio";
        matches!(self.scale, "Qn" | "SemiQn" | "OrdQn")
            && self.units().iter().any(|own| own.1 == unit.dimension() && (own.1 != Dimension::NONE || self.is_amount()))
            && (unit.basis() != Some("creat") || is_per_creatinine)
            // Cell counts in fluids range from none to millions, so any scale is accepted.
            && (near.unwrap_or(!abbreviated) || self.property == "NCnc")
    }
}

fn in_specimen(mut terms: Vec<LoincTerm>, stated: Option<Specimen>, unit: Option<&Unit>) -> Vec<LoincTerm> {
    let best = |specimen| terms.iter().filter(|term| term.specimen() == Some(specimen)).map(|term| term.tier).min();
    let is_excreted = |unit: &Unit| {
        matches!(unit.dimension(), Dimension(Base::Mass | Base::Moles | Base::Equivalents, Base::Time, Base::One))
            || unit.basis() == Some("creat")
    };
    let standing = |term: &LoincTerm| {
        let is_example = |unit: &Unit| term.example_units().filter_map(Unit::parse).any(|own| own.same_as(unit));
        (term.tier, !unit.is_some_and(is_example))
    };
    // If no specimen is stated, assume one only if the test is clearly most often run on it.
    let is_usual = |specimen| {
        let rivals = terms.iter().filter(|term| term.specimen().is_some_and(|other| !other.agrees_with(specimen)));
        let ours = terms.iter().filter(|term| term.specimen() == Some(specimen)).map(standing).min();
        ours.is_some_and(|ours| rivals.map(standing).all(|rival| ours < rival))
    };
    let wanted = match stated {
        Some(stated) if best(stated).is_some() => Some(stated),
        Some(stated) => stated.is_blood().then_some(Specimen::Blood),
        None if unit.is_some_and(is_excreted) => is_usual(Specimen::Urine).then_some(Specimen::Urine),
        // Casts and crystals are only counted in urine.
        None if terms.iter().all(|term| term.property == "Naric" && term.specimen() == Some(Specimen::Urine))
            && terms
                .iter()
                .all(|term| ["casts", "crystals"].iter().any(|kind| term.head.to_lowercase().contains(kind))) =>
        {
            Some(Specimen::Urine)
        }
        None => is_usual(Specimen::Blood).then_some(Specimen::Blood),
    };
    terms.retain(|term| wanted.is_some() && term.specimen() == wanted);
    terms
}

/// The term of a series that can be assigned without guessing. It must not imply a method, or choose between serum and
/// whole blood where both are likely.
fn unguessed_term(mut terms: Vec<LoincTerm>, query: Query<'_>, is_listed: bool) -> Option<LoincTerm> {
    // A listed test needs a clearer lead: the table gives no code to tests, such as trace metals, that are run on both.
    let lead = if is_listed { 2 } else { 1 };
    let is_whole = |term: &LoincTerm| term.system == "Bld";
    let best = |whole| terms.iter().filter(|term| is_whole(term) == whole).map(|term| term.tier).min();
    let whole = match (query.specimen, best(true), best(false)) {
        (Some(Specimen::Serum | Specimen::Plasma), ..) => false,
        _ if query.whole_blood => true,
        (_, Some(whole), Some(other)) if whole.abs_diff(other) < lead && whole.max(other) < 5 => return None,
        (_, Some(whole), other) => other.is_none_or(|other| whole < other),
        (_, None, _) => false,
    };
    terms.retain(|term| is_whole(term) == whole || term.system.ends_with("/Bld"));
    let is_only_way = terms.windows(2).all(|pair| pair[0].method == pair[1].method);
    terms.retain(|term| match term.method {
        "" | "Coag" => true,
        "Probe.amp.tar" => query.amplified,
        method => is_only_way && BROAD_METHODS.iter().any(|broad| method.starts_with(broad)),
    });
    // A bare number does not show whether a ratio is of masses or of moles.
    if ["MRto", "SRto"].iter().all(|property| terms.iter().any(|term| term.property == *property)) {
        return None;
    }
    terms.into_iter().min_by_key(|term| (term.method == "Coag", term.tier))
}

fn prefer(terms: &mut Vec<LoincTerm>, is_better: impl Fn(&LoincTerm) -> bool) {
    if terms.iter().any(&is_better) {
        terms.retain(is_better);
    }
}
