//! Checks whether a printed reference range could belong to a test. This helps to tell tests and specimens apart. It is
//! never used to judge a result.

use crate::tables::UsualRange;
use crate::{Conversion, Dimension, Test, Unit, is_forgotten};

/// Each span is widened by this share of its width, because no survey of laboratories is complete.
const SLACK: f64 = 0.1;
/// Bounds on that slack, as shares of the limit itself. The least covers rounding in a unit conversion; the most stays
/// short of another unit's scale.
const SLACK_MIN: f64 = 0.01;
const SLACK_MAX: f64 = 0.15;

/// A laboratory picks a unit in which the range's upper limit is of about this size.
const READABLE: std::ops::RangeInclusive<f64> = 0.02..=1000.0;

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

    /// Whether laboratories print the test in this unit, or in one that gives it figures of a readable size.
    /// Triglycerides in ng/mL would run to millions, so `Tg` in that unit is another test.
    pub(crate) fn is_customary_in(&self, printed: &str) -> bool {
        let Some(unit) = self.read_unit(printed) else { return false };
        let measured = self.entry.measures.iter().filter_map(|measure| measure.unit);
        let mut listed = measured.chain(self.entry.other_units.iter().copied());
        if listed.any(|own| own == printed || self.read_unit(own).is_some_and(|own| own.same_as(&unit))) {
            return true;
        }
        let mut limits = self.entry.usual.iter().filter(|usual| usual.high.1 > 0.0).filter_map(|usual| {
            let conversion = crate::forget::without_forgetting(|| self.conversion_to(usual, Some(printed)))?;
            Some(conversion.reversed().apply(usual.high.1))
        });
        limits.next().is_none_or(|limit| READABLE.contains(&limit))
    }

    fn conversion_to(&self, usual: &UsualRange, printed: Option<&str>) -> Option<Conversion> {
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

impl UsualRange {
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
