//! Identifies a result's test from its name, code, unit, specimen and panel, in the same way for every input format.
//!
//! When a specimen or panel is not understood, blood is never assumed. The result is recorded as printed, unless a code
//! or the reference range proves its test.

use chartgate_evidence::Claim;
use chartgate_terms::{Conversion, Name, Specimen, Test, Unit, heading, identify};

use crate::{Content, Context, MappedField, Mapping, Meaning, Support, Write};

/// Longer than any real panel name. It bounds text from table cells, which may hold anything.
const PANEL_CHARS_MAX: usize = 120;

impl Context<'_> {
    pub(crate) fn interpret(&self, support: &Support) -> Meaning {
        let write = &support.write;
        let mappings: Vec<_> = self.mappings.iter().filter(|mapping| support.comes_from(&mapping.source)).collect();
        let Some(claim) = write.content.lab() else { return self.interpret_words_and_codes(support) };
        let meaning = Meaning::of(&write.content, *self, &mappings);
        // For a row of a document, the verifier has already decided this from the whole page.
        let is_proved = match support.row() {
            Some(row) => !row.as_printed,
            None if write.as_printed => claim.loinc.is_some(),
            None => is_proved(claim, write.panel.as_deref(), &meaning, &mappings),
        };
        match is_proved {
            true => Meaning { recognised: meaning.recognised && !unit_contradicts_code(claim, &meaning), ..meaning },
            false => Meaning { as_printed: support.row().is_none(), ..Meaning::as_printed(claim, support.section()) },
        }
    }
}

impl Write {
    /// Applies an order, panel or heading that the result is listed under. Call it once for each.
    ///
    /// A known heading can set the specimen. An unknown one is stored as the panel, unless a code or specimen already
    /// identifies the result.
    pub fn apply_heading(&mut self, panel: &str) {
        let Content::Lab(claim) = &mut self.content else { return };
        if claim.loinc.is_some() || claim.specimen.is_some() {
            return;
        }
        match heading(panel).map(|heading| heading.specimen) {
            Some(None | Some(Specimen::Blood | Specimen::Serum | Specimen::Plasma)) => {}
            _ if Name::parse(&claim.analyte).specimen().is_some() => {}
            // A clearance is ordered on urine, and has a result in serum too.
            Some(Some(specimen)) if specimen.is_blood() || !is_usual_only_in_blood(claim, specimen) => {
                claim.specimen = Some(specimen.as_str().to_owned());
            }
            _ => self.add_panel(panel),
        }
    }

    /// Drops the result's code and records it as printed, because it is not the patient's usual test of that name.
    /// `about` says why, and is shown as its panel.
    pub fn mark_as_printed(&mut self, about: &str) {
        if let Content::Lab(claim) = &mut self.content {
            (claim.loinc, self.as_printed) = (None, true);
            self.add_panel(about);
        }
    }

    /// Appends `panel` to the result's panel without interpreting it.
    pub fn add_panel(&mut self, panel: &str) {
        let earlier = self.panel.take().map(|earlier| earlier + "; ").unwrap_or_default();
        self.panel =
            Some(earlier.chars().chain(panel.chars().take(PANEL_CHARS_MAX)).take(3 * PANEL_CHARS_MAX).collect());
    }
}

/// Whether a unit's code and its text, as FHIR and HL7 give both, are known to be different units.
pub fn units_differ(analyte: &str, one: &str, other: &str) -> bool {
    use chartgate_terms::Base::{Fraction, Mass, Moles};
    if one == other || Unit::parse(one).zip(Unit::parse(other)).is_none_or(|(one, other)| one.same_as(&other)) {
        return false;
    }
    let test = identify(analyte, Some(one), None).or_else(|| identify(analyte, Some(other), None));
    let read = |unit| test.map_or_else(|| Unit::parse(unit), |test| test.read_unit(unit));
    read(one).zip(read(other)).is_some_and(|(one, other)| match Conversion::between(&one, &other, test.as_ref()) {
        Some(conversion) => (conversion.apply(1.0) - 1.0).abs() > 1e-6,
        None => {
            let tops = [one.dimension().0, other.dimension().0];
            tops[0] != tops[1] && tops.iter().all(|top| matches!(top, Mass | Moles | Fraction))
        }
    })
}

/// Whether its code says moles and its unit mass, or the like, so that one of the two is wrong.
pub(crate) fn unit_contradicts_code(claim: &Claim, meaning: &Meaning) -> bool {
    use chartgate_terms::Base::{Mass, Moles};
    if claim.loinc.is_none() || claim.loinc != meaning.loinc {
        return false;
    }
    let (Some(test), Some(unit)) = meaning.measure(claim) else { return false };
    let tops = test.dimension().zip(test.read_unit(unit)).map(|(coded, unit)| (coded.0, unit.dimension().0));
    matches!(tops, Some((Mass, Moles) | (Moles, Mass)))
}

fn is_proved(claim: &Claim, panel: Option<&str>, meaning: &Meaning, mappings: &[&Mapping]) -> bool {
    if claim.loinc.is_some() {
        return true;
    }
    // A reviewer has said what the source means by the name, which a stated specimen can still contradict.
    if mappings.iter().any(|mapping| mapping.covers(MappedField::Name, Some(&claim.analyte))) {
        let stated = claim.specimen.as_deref().and_then(Specimen::parse);
        let mapped = meaning.measure(claim).0.and_then(|test| test.specimen());
        return stated.zip(mapped).is_none_or(|(stated, mapped)| stated.is_blood() == mapped.is_blood());
    }
    if let Some(specimen) = &claim.specimen {
        return meaning.test.is_some() || Specimen::parse_whole(specimen).is_some();
    }
    let Some(panel) = panel.filter(|_| Name::parse(&claim.analyte).specimen().is_none()) else { return true };
    let understood = heading(panel);
    let named = understood.map_or_else(|| Specimen::parse(panel), |heading| heading.specimen);
    let (test, unit) = meaning.measure(claim);
    // A name whose range does not fit has no test, and is in doubt all the same.
    let test = test.or_else(|| Name::parse(&claim.analyte).identify(unit, None));
    named.is_none_or(Specimen::is_blood)
        && (understood.is_some() || test.is_none_or(|test| has_usual_range(claim, &test, unit)))
}

fn has_usual_range(claim: &Claim, test: &Test, unit: Option<&str>) -> bool {
    let [low, high] = [&claim.ref_low, &claim.ref_high].map(|limit| limit.as_deref()?.parse().ok());
    test.range_is_usual(low, high, unit) == Some(true)
}

pub(crate) fn is_usual_only_in_blood(claim: &Claim, other: Specimen) -> bool {
    let unit = claim.unit.as_deref();
    let is_usual = |specimen: Specimen| {
        identify(&claim.analyte, unit, Some(specimen.as_str())).is_some_and(|test| has_usual_range(claim, &test, unit))
    };
    is_usual(Specimen::Serum) && !is_usual(other)
}
