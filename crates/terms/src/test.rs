//! A test, from the table or from a LOINC term.

use crate::loinc::{self, Packed};
use crate::tables::{CODES, Entry, Loinc, Measure, TESTS};
use crate::{Base, Conversion, Dimension, Number, Specimen, Unit};

/// A test, and the property that it was measured as, where the unit or code shows that.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub(crate) entry: &'static Entry,
    measure: Option<&'static Measure>,
    loinc: Option<Loinc>,
}

impl Test {
    /// Names a series: the same for ALT and SGPT and for mg/dL and mmol/L, but not for % and a count, or blood and urine.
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

    /// Whether the value is within [`Self::limits`]. `None` without limits, or a unit that converts.
    pub fn is_possible(&self, value: Number, unit: Option<&str>) -> Option<bool> {
        let (low, high) = self.limits()?;
        let usual = match self.unit() {
            None => value.to_f64(),
            Some(usual) => {
                Conversion::between(&self.read_unit(unit?)?, &Unit::parse(usual)?, Some(self))?.apply(value.to_f64())
            }
        };
        Some((low..=high).contains(&usual))
    }

    /// Reads a unit printed beside this test: `G/L` is grams for albumin and 10⁹ for platelets.
    pub fn read_unit(&self, printed: &str) -> Option<Unit> {
        self.entry.read_unit(printed)
    }

    /// Whether it is in the table, and not known only from LOINC.
    pub fn is_listed(&self) -> bool {
        self.entry.is_listed
    }

    /// Whether a result of either may come under the other's name, as glucose and fasting glucose do.
    pub fn is_near(&self, other: &Self) -> bool {
        self.entry.is_near(other.entry)
    }

    /// Whether a value in this unit can be compared with the test's others.
    pub fn converts(&self, unit: Option<&str>) -> bool {
        let mut measures = self.entry.measures.iter();
        let Some(unit) = unit else {
            return self.unit().is_none() || (!self.is_listed() && measures.any(|measure| measure.unit.is_none()));
        };
        let Some(unit) = self.read_unit(unit) else { return false };
        let usual = self.unit().and_then(|usual| self.read_unit(usual));
        match usual {
            // LOINC has no usual unit, only examples.
            _ if !self.is_listed() => self.entry.measure(unit.dimension()).is_some(),
            None => unit.dimension() == Dimension::NONE,
            Some(usual) => Conversion::between(&unit, &usual, Some(self)).is_some(),
        }
    }

    /// Every test in the table, once for each of its codes, or once if it has none.
    pub fn all() -> impl Iterator<Item = Self> {
        TESTS.iter().flat_map(|entry| {
            let uncoded = Self::coded(entry).next().is_none();
            Self::coded(entry).chain(uncoded.then_some(Self { entry, measure: entry.measures.first(), loinc: None }))
        })
    }

    pub(crate) fn new(entry: &'static Entry, measure: Option<&'static Measure>) -> Self {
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
    pub(crate) fn measured(entry: &'static Entry, unit: Option<&str>) -> Option<Self> {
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

    fn coded(entry: &'static Entry) -> impl Iterator<Item = Self> {
        entry.measures.iter().flat_map(move |measure| {
            measure.codes.iter().map(move |&loinc| Self { entry, measure: Some(measure), loinc: Some(loinc) })
        })
    }
}

/// The test that a code stands for. `None` for a panel's code, and for one that is not built in.
pub fn by_loinc(code: &str) -> Option<Test> {
    Test::listed(code).or_else(|| Packed::of(code)?.test())
}

/// The test that has this series key, with no code and no property.
pub fn by_key(key: &str) -> Option<Test> {
    let listed = || TESTS.iter().find(|entry| entry.key == key).map(|entry| Test::new(entry, None));
    loinc::by_key(key).or_else(listed)
}

impl Entry {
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

    /// Whether a result of either may come under the other's name.
    pub(crate) fn is_near(&self, other: &Self) -> bool {
        let one_way = |one: &Self, other: &Self| one.is_kind_of(other) || one.near.contains(&other.key);
        one_way(self, other) || one_way(other, self)
    }

    /// Equivalents are the same property as moles.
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
        // Case is often lost, and a count's slash too. `mil` is a thousand in Portuguese and a million in English.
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
