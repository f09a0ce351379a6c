//! A test in the table.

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

    /// Every test in the table, once for each of its codes, or once if it has none.
    pub fn all() -> impl Iterator<Item = Self> {
        TESTS.iter().flat_map(|entry| {
            let uncoded = Self::coded(entry).next().is_none();
            Self::coded(entry).chain(uncoded.then_some(Self { entry, measure: entry.measures.first(), loinc: None }))
        })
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

/// The test that a code in the built-in table stands for.
pub fn by_loinc(code: &str) -> Option<Test> {
    let entry = TESTS.get(usize::from(CODES.get(code)?))?;
    Test::coded(entry).find(|test| test.loinc.is_some_and(|loinc| loinc.code == code))
}

impl Entry {
    pub(crate) fn specimen(&self) -> Option<Specimen> {
        Specimen::marked(self.specimen)
    }

    pub(crate) fn is_mass(&self) -> bool {
        self.measure(Dimension(Base::Mass, Base::One, Base::One)).is_some()
    }

    /// Equivalents are the same property as moles.
    fn measure(&self, mut dimension: Dimension) -> Option<&'static Measure> {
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
            (_, "g/l") if printed.starts_with('g') => "G/L",
            (_, "cumm") => "/cumm",
            (_, "hpf" | "p.c." | "/c" | "/field") => "/hpf",
            (_, "lpf") => "/lpf",
            (_, "seg" | "seg." | "sg" | "sn") => "s",
            (_, "indice" | "índice" | "ai" | "isr") => "index",
            ("erythrocytes", _) => &lower.replace("mil/", "mill/"),
            _ => &lower.replace("mil/", "thou/"),
        };
        Unit::parse(reading).filter(fits).or(unit)
    }
}
