//! Whether a printed reference range belongs to a test. It tells tests and specimens apart, and never judges a result.

use crate::tables::Usual;
use crate::{Conversion, Dimension, Test, Unit, is_forgotten};

/// No survey of laboratories is complete, so each span reaches further by this share of its width.
const SLACK: f64 = 0.1;
/// As shares of the figure itself: enough for the rounding of a converted bound, and too little to reach another scale.
const SLACK_MIN: f64 = 0.01;
const SLACK_MAX: f64 = 0.15;

impl Test {
    /// Whether some laboratory could print this range for the test in its usual specimen, for any sex, age or method.
    /// Without a unit, the test's customary ones are tried. `None` without data, a bound, or a unit that converts.
    pub fn range_is_usual(&self, low: Option<f64>, high: Option<f64>, unit: Option<&str>) -> Option<bool> {
        // `0 - 200` is a way to print `< 200`.
        let low = low.filter(|&low| low != 0.0);
        if low.or(high).is_none() || low.iter().chain(&high).any(|bound| !bound.is_finite()) || is_forgotten(self.key())
        {
            return None;
        }
        let fits_in = |unit: Option<&str>| {
            let fits = self.entry.usual.iter().map(|usual| {
                let conversion = self.conversion_to(usual, unit)?;
                let [low, high] = [low, high].map(|bound| bound.map(|bound| conversion.apply(bound)));
                Some(usual.holds(low, high))
            });
            fits.max().flatten()
        };
        if unit.is_some() {
            return fits_in(unit);
        }
        let measured = self.entry.measures.iter().map(|measure| measure.unit);
        measured.chain(self.entry.other_units.iter().copied().map(Some)).map(fits_in).max().flatten()
    }

    fn conversion_to(&self, usual: &Usual, printed: Option<&str>) -> Option<Conversion> {
        match (printed, usual.unit) {
            (None, None) => Some(Conversion::SAME),
            (None, Some(_)) => None,
            (Some(printed), None) => {
                (self.read_unit(printed)?.dimension() == Dimension::NONE).then_some(Conversion::SAME)
            }
            (Some(printed), Some(unit)) => {
                Conversion::between(&self.read_unit(printed)?, &Unit::parse(unit)?, Some(self))
            }
        }
    }
}

impl Usual {
    fn holds(&self, low: Option<f64>, high: Option<f64>) -> bool {
        let within = |bound: f64, (least, most): (f64, f64)| {
            let slack = |end: f64| ((most - least) * SLACK).max(end.abs() * SLACK_MIN).min(end.abs() * SLACK_MAX);
            (least - slack(least)..=most + slack(most)).contains(&bound)
        };
        low.is_none_or(|low| within(low, self.low))
            && high.is_none_or(|high| within(high, self.high))
            && low.zip(high).is_none_or(|(low, high)| low <= high)
    }
}
