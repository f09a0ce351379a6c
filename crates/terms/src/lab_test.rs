//! A laboratory test, either listed in the table or made from a LOINC term.

use crate::tables::{CODES, Loinc, Measure, TESTS, TestEntry};
use crate::{Base, Dimension, Specimen, Unit};

/// A test, and the property that it was measured as, where the unit or code shows that.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub(crate) entry: &'static TestEntry,
    measure: Option<&'static Measure>,
    loinc: Option<Loinc>,
}

impl Test {
    /// Identifies the series that its results belong to. ALT and SGPT share a key, as do mg/dL and mmol/L. A percentage
    /// and a count do not, nor do blood and urine.
    pub fn key(&self) -> &'static str {
        self.entry.key
    }

    /// In English.
    pub fn name(&self) -> &'static str {
        self.entry.name
    }

    /// `None` where the unit does not show the property, or no code has been confirmed.
    pub fn loinc(&self) -> Option<Loinc> {
        self.loinc
    }

    /// `None` for a vital sign. Serum and plasma count as blood.
    pub fn specimen(&self) -> Option<Specimen> {
        self.entry.specimen()
    }

    /// The usual unit, as it is printed.
    pub fn unit(&self) -> Option<&'static str> {
        self.entry.measures.first()?.unit
    }

    /// What this use of the test measures, where that is known.
    pub fn dimension(&self) -> Option<Dimension> {
        self.measure.map(|measure| measure.dimension)
    }

    /// Whether this unit shows the property that the test was measured or coded as.
    pub fn is_in(&self, unit: &Unit) -> bool {
        self.entry.measure(unit.dimension()).is_some_and(|measure| Some(measure.dimension) == self.dimension())
    }

    /// In grams per mole.
    pub fn molar_mass(&self) -> Option<f64> {
        self.entry.molar_mass
    }

    /// The least and greatest values that a living person could have, in the usual unit. They are generous.
    pub fn limits(&self) -> Option<(f64, f64)> {
        self.entry.limits
    }

    /// Reads a unit printed beside this test: `G/L` is grams for albumin and 10⁹ for platelets.
    pub fn read_unit(&self, printed: &str) -> Option<Unit> {
        self.entry.read_unit(printed)
    }

    /// Whether it is in the table, and not known only from LOINC.
    pub fn is_listed(&self) -> bool {
        self.entry.is_listed
    }

    /// Whether laboratories report one under the other's name, as with glucose and fasting glucose.
    pub fn is_near(&self, other: &Self) -> bool {
        self.entry.is_near(other.entry)
    }

    /// Every test in the table, once for each of its codes, or once if it has none.
    pub fn all() -> impl Iterator<Item = Self> {
        TESTS.iter().flat_map(|entry| {
            let uncoded = Self::coded(entry).next().is_none();
            Self::coded(entry).chain(uncoded.then_some(Self { entry, measure: entry.measures.first(), loinc: None }))
        })
    }

    pub(crate) fn new(entry: &'static TestEntry, measure: Option<&'static Measure>) -> Self {
        Self { entry, measure, loinc: None }
    }

    pub(crate) fn with_code(self, loinc: Option<Loinc>) -> Self {
        Self { loinc, ..self }
    }

    /// The test that has this code in the table.
    pub(crate) fn listed(code: &str) -> Option<Self> {
        let entry = TESTS.get(usize::from(CODES.get(code)?))?;
        Self::coded(entry).find(|test| test.loinc.is_some_and(|loinc| loinc.code == code))
    }

    /// The test, if it can be given in this unit.
    pub(crate) fn measured(entry: &'static TestEntry, unit: Option<&str>) -> Option<Self> {
        let measure = match unit {
            None => entry.measure(Dimension::NONE),
            Some(unit) => Some(entry.measure(entry.read_unit(unit)?.dimension())?),
        };
        Some(Self {
            entry,
            measure,
            loinc: measure.filter(|measure| measure.gives_code).and_then(|measure| measure.codes.first().copied()),
        })
    }

    fn coded(entry: &'static TestEntry) -> impl Iterator<Item = Self> {
        entry.measures.iter().flat_map(move |measure| {
            measure.codes.iter().map(move |&loinc| Self { entry, measure: Some(measure), loinc: Some(loinc) })
        })
    }
}

impl TestEntry {
    pub(crate) fn specimen(&self) -> Option<Specimen> {
        Specimen::marked(self.specimen)
    }

    pub(crate) fn is_mass(&self) -> bool {
        self.measure(Dimension(Base::Mass, Base::One, Base::One)).is_some()
    }

    /// Whether a healthy person may have none, so that `Negative` is a result.
    pub(crate) fn can_be_absent(&self) -> bool {
        let is_amount = |measure: &Measure| !matches!(measure.dimension.0, Base::Time | Base::Pressure | Base::Length);
        let is_enzyme = self.measures.iter().any(|measure| measure.unit == Some("U/L"));
        !is_enzyme && self.usual.iter().all(|usual| usual.low.0 == 0.0) && self.measures.iter().all(is_amount)
    }

    pub(crate) fn is_kind_of(&self, other: &Self) -> bool {
        self.kind_of.contains(&other.key)
    }

    /// Whether laboratories report one under the other's name.
    pub(crate) fn is_near(&self, other: &Self) -> bool {
        let one_way = |one: &Self, other: &Self| one.is_kind_of(other) || one.near.contains(&other.key);
        one_way(self, other) || one_way(other, self)
    }

    /// The measure with this dimension. Equivalents count as moles if the valence is known.
    pub(crate) fn measure(&self, mut dimension: Dimension) -> Option<&'static Measure> {
        if dimension.0 == Base::Equivalents && self.valence.is_some() {
            dimension.0 = Base::Moles;
        }
        self.measures.iter().find(|measure| measure.dimension == dimension)
    }

    fn read_unit(&self, printed: &str) -> Option<Unit> {
        let fits = |unit: &Unit| self.measure(unit.dimension()).is_some();
        let unit = Unit::parse(printed);
        if unit.as_ref().is_some_and(fits) {
            return unit;
        }
        // Try the readings that make sense for this test: reports often lose a unit's case, or the slash of a count.
        // `mil` is a thousand in Portuguese and a million in English.
        let lower = printed.to_lowercase().replace("./", "/");
        let reading = match (self.key, lower.as_str()) {
            ("esr", "mm") => "mm/h",
            ("mchc", "%") => "g/dL",
            ("hematocrit", "ratio") => "L/L",
            (_, "g/l") if printed.starts_with('g') => "G/L",
            (_, "cumm") => "/cumm",
            (_, "hpf" | "p.c." | "/c" | "/field") => "/hpf",
            (_, "lpf") => "/lpf",
            (_, "seg" | "seg." | "sg" | "sn") => "s",
            ("erythrocytes", _) => &lower.replace("mil/", "mill/"),
            _ => &lower.replace("mil/", "thou/"),
        };
        Unit::parse(reading).or_else(|| Unit::parse_stated(printed)).filter(fits).or(unit)
    }
}
