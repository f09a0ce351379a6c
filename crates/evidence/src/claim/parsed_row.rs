//! Parses a row's cells once, for all the claims that are compared with it.

use chartgate_terms::{Flag, Name, Number, Specimen, Test, Unit, fold, neutral_name};

use super::range::Limits;
use crate::Row;
use crate::lexicon::words;
use crate::methods::without_method;

#[derive(Debug)]
pub struct ParsedRow {
    pub value: Option<Number>,
    pub unit: Option<Unit>,
    /// The row's own range, then its bands; or, if the reader left the range out, what its text plainly says.
    pub ranges: Vec<(Option<Number>, Option<Number>)>,
    pub flag: Option<Flag>,
    /// One test; several if the row has no unit to tell them apart; none if it is not in the vocabulary,
    /// or is recorded as printed.
    pub tests: Vec<Test>,
    /// The printed unit, if it was used to choose `tests`.
    pub test_unit: Option<String>,
    pub specimen: Option<Specimen>,
    /// The specimen, unless it comes from the row's own name. A claim for `Creatinine` must not match `Urine
    /// creatinine`.
    pub heading_specimen: Option<Specimen>,
    /// The first of the rows that repeat one result.
    pub original: usize,
    /// The printed name without `absolute`, `%` or a specimen.
    stem: String,
}

impl ParsedRow {
    pub fn new(index: usize, row: &Row) -> Self {
        let name = if row.as_printed { Name::default() } else { known_name(row) };
        let given = row.specimen.as_deref().and_then(Specimen::parse);
        let mut test_unit = row.unit.as_deref();
        let mut tests = name.candidates(test_unit, given);
        if tests.is_empty() && test_unit.take_if(|unit| Unit::parse(unit).is_none()).is_some() {
            tests = name.candidates(None, given);
        }
        let read_unit = |unit| tests.first().map_or_else(|| Unit::parse(unit), |test| test.read_unit(unit));
        let limit = |text: &Option<String>| Number::parse(text.as_deref()?);
        let bands = row.bands.iter().map(|(low, high)| (limit(low), limit(high)));
        let unit = row.unit.as_deref().and_then(read_unit);
        let mut ranges: Vec<_> = [(limit(&row.ref_low), limit(&row.ref_high))].into_iter().chain(bands).collect();
        if ranges == [(None, None)] && row.normal_band.is_none() {
            let fits = |limits: &Limits| {
                limits.unit.as_ref().is_none_or(|own| unit.as_ref().is_some_and(|unit| unit.same_as(own)))
            };
            ranges.extend(
                row.ref_text.as_deref().and_then(Limits::parse).filter(fits).and_then(|limits| limits.certain()),
            );
        }
        Self {
            value: Number::parse(&row.value),
            unit,
            ranges,
            flag: row.flag.as_deref().and_then(Flag::parse),
            test_unit: test_unit.map(str::to_owned),
            specimen: name.specimen().or(given),
            heading_specimen: given.filter(|_| name.specimen().is_none_or(Specimen::is_blood)),
            original: row.repeats.unwrap_or(index),
            stem: words(&row.analyte).filter(|word| !neutral_name(word).starts_with('@')).map(fold).collect(),
            tests,
        }
    }

    pub fn test(&self) -> Option<&Test> {
        self.tests.first().filter(|_| self.tests.len() == 1)
    }

    /// Whether the other row repeats this result, or has the same name with another kind of unit or another specimen.
    pub fn is_twin(&self, other: &Self) -> bool {
        let specimen = |parsed_row: &Self| parsed_row.specimen.unwrap_or(Specimen::Blood);
        let measures_otherwise = self.unit.as_ref().map(Unit::dimension) != other.unit.as_ref().map(Unit::dimension)
            || !specimen(self).agrees_with(specimen(other));
        self.original == other.original || (self.stem == other.stem && measures_otherwise)
    }
}

/// The row's name, or else the name under its heading (`Bilirubin`, `direct`), or else a translation beside it,
/// or else the name without its method.
fn known_name(row: &Row) -> Name {
    let headed = row.section.iter().map(|section| format!("{section} {}", row.analyte));
    // A laboratory's short code is too loose to name a test: `CA` may stand beside corrected calcium.
    let translations = row.other_names.iter().filter(|name| name.len() > 5 && name.contains(char::is_lowercase));
    let short = std::iter::once_with(|| without_method(&row.analyte).map(str::to_owned)).flatten();
    let mut names = [row.analyte.clone()].into_iter().chain(headed).chain(translations.cloned()).chain(short);
    names.find_map(|name| Some(Name::parse(&name)).filter(Name::is_known)).unwrap_or_default()
}
