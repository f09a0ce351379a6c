//! Converts values between units.

use crate::{Base, Dimension, Number, Test, Unit};

/// `to = from × factor + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    factor: f64,
    offset: f64,
}

/// The NGSP master equation: % = 0.09148 × mmol/mol + 2.152.
const HBA1C_TO_PERCENT: Conversion = Conversion { factor: 0.09148, offset: 2.152 };
const CELSIUS_TO_FAHRENHEIT: Conversion = Conversion { factor: 1.8, offset: 32.0 };

impl Conversion {
    pub(crate) const SAME: Self = Self { factor: 1.0, offset: 0.0 };

    /// Mass, moles and equivalents convert only for a test whose molar mass or valence is known.
    pub fn between(from: &Unit, to: &Unit, test: Option<&Test>) -> Option<Self> {
        if !from.shares_basis(to) {
            return None;
        }
        let (ours, theirs) = (from.dimension(), to.dimension());
        if ours == theirs {
            return Some(Self { factor: from.scale() / to.scale(), offset: 0.0 });
        }
        if let Some(affine) = affine(from, to, test).or_else(|| affine(to, from, test).map(Self::reversed)) {
            return Some(affine);
        }
        let entry = test?.entry;
        let top = exchange(ours.0, theirs.0, entry.molar_mass, entry.valence)?;
        let per = exchange(ours.1, theirs.1, entry.per_molar_mass, None)?;
        (ours.2 == theirs.2).then_some(Self { factor: from.scale() / to.scale() * top / per, offset: 0.0 })
    }

    pub fn apply(self, value: f64) -> f64 {
        value * self.factor + self.offset
    }

    pub fn reversed(self) -> Self {
        Self { factor: 1.0 / self.factor, offset: -self.offset / self.factor }
    }

    /// The power of ten, if the conversion only moves the decimal point.
    pub fn shift(self) -> Option<i32> {
        let power = self.factor.log10();
        (self.offset == 0.0 && (power - power.round()).abs() < 1e-9).then_some(power.round() as i32)
    }
}

/// Converts a number. The result is exact if only the decimal point moves. Otherwise it keeps the input's significant
/// digits, or three if the input has fewer.
pub fn convert(number: Number, from: &Unit, to: &Unit, test: Option<&Test>) -> Option<Number> {
    let conversion = Conversion::between(from, to, test)?;
    match conversion.shift() {
        Some(power) => number.shifted(power),
        None => Number::rounded(conversion.apply(number.to_f64()), number.significant_digits().max(3)),
    }
}

impl Test {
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
}

fn affine(from: &Unit, to: &Unit, test: Option<&Test>) -> Option<Conversion> {
    match (from.dimension(), to.ucum()) {
        (Dimension(Base::Other("Cel"), ..), "[degF]") => Some(CELSIUS_TO_FAHRENHEIT),
        (Dimension(Base::Moles, Base::Moles, _), "%") if from.scale() == 1e-3 && test?.key() == "hba1c" => {
            Some(HBA1C_TO_PERCENT)
        }
        _ => None,
    }
}

/// How many of `to` one of `from` is.
fn exchange(from: Base, to: Base, molar_mass: Option<f64>, valence: Option<f64>) -> Option<f64> {
    let per_mole = |base| match base {
        Base::Moles => Some(1.0),
        Base::Mass => molar_mass,
        Base::Equivalents => valence,
        _ => None,
    };
    if from == to { Some(1.0) } else { Some(per_mole(to)? / per_mole(from)?) }
}
