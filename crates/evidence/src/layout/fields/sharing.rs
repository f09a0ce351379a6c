//! Distributes a row's units, ranges and flags among its values, once all its lines are read.

use super::{Fields, Reading, same_unit};
use crate::DecimalMark;
use crate::geometry::overlap;
use crate::layout::header::{Header, Role};
use crate::tokens::ranges::{self, Band, Label};
use crate::tokens::{Kind, Token};

impl<'a> Fields<'a> {
    pub fn finish(&mut self, header: Option<&Header<'a>>) {
        self.range.sort_by(|a, b| a.baseline().total_cmp(&b.baseline()));
        self.settle_range_flag();
        let mut bands = ranges::bands(&self.range);
        if bands.is_empty() {
            self.take_strays_as_limits(header);
        }
        bands.extend(self.band_from_limits());
        // A table with no other units may give one over its ranges.
        let mut titles = header.into_iter().flat_map(|header| &header.columns);
        let is_unitless = self.unit().is_none()
            && !bands.is_empty()
            && titles.clone().filter(|title| title.unit.is_some() || title.role == Role::Unit).count() == 1;
        self.units.extend(titles.find(|title| is_unitless && title.role == Role::Range).and_then(|title| title.unit));
        self.share_units(&bands);
        self.share_bands(bands);
        // Try dashes and `<` last: a dash may just fill an empty cell, and `<` may just mark a new result.
        self.flags.sort_by_key(|flag| (flag.kind == Kind::Mark, flag.is_dash()));
        for flag in std::mem::take(&mut self.flags) {
            let current = self.readings.iter_mut().filter(|reading| !reading.previous);
            let gap = |reading: &&mut Reading<'a>| -overlap(&reading.value.bounds, &flag.bounds);
            if let Some(nearest) = current.min_by(|a, b| gap(a).total_cmp(&gap(b))) {
                nearest.flag.get_or_insert(flag);
            }
        }
    }

    /// A unit in the name outranks one on another line.
    pub fn drop_stray_units(&mut self) {
        let value = self.readings.first().map(|reading| reading.value);
        self.units.retain(|unit| value.is_some_and(|value| value.is_on_line_of(unit)));
    }

    /// Uses unknown words as the unit, because they line up with other rows' units.
    pub fn adopt_unit(&mut self, unit: Token<'a>) {
        self.flags.retain(|flag| !flag.is(&unit));
        self.readings.iter_mut().for_each(|reading| _ = reading.flag.take_if(|flag| flag.is(&unit)));
        self.units.push(unit);
    }

    /// In a table whose ranges stand before its results, `< 5  < 0.6` is a range and then a result.
    pub fn put_range_first(&mut self) {
        if let ([reading], [limit]) = (&mut self.readings[..], &mut self.range[..])
            && limit.is_number()
            && reading.value.is_bound()
            && reading.value.start < limit.start
        {
            std::mem::swap(&mut reading.value, limit);
            reading.bands = ranges::bands(&self.range);
        }
    }

    /// Decides whether a word in the range cell is a flag. In `Low 0 - 39` over `Normal 40 - 60` it only labels a band.
    fn settle_range_flag(&mut self) {
        let Some(flag) = self.range_flag.take() else { return };
        if ranges::bands(&self.range).iter().all(|band| band.first.is_on_line_of(&flag)) {
            self.range.retain(|token| !token.is(&flag));
            self.flags.push(flag);
        }
    }

    /// Two rising numbers after the unit are a minimum and a maximum.
    fn take_strays_as_limits(&mut self, header: Option<&Header<'a>>) {
        let [low, high] = self.strays[..] else { return };
        let after_unit = self.unit().is_some_and(|unit| unit.start < low.start);
        let rising = low.numeral().zip(high.numeral()).is_some_and(|(low, high)| low.can_precede(high));
        let is_measured = |number: Token<'a>| self.units.iter().any(|unit| number.touches(unit));
        if rising && !is_measured(low) && (after_unit || header.is_some_and(|header| header.has(Role::Low))) {
            self.limits = [Some(low), Some(high)];
            self.strays.clear();
        }
    }

    fn band_from_limits(&mut self) -> Option<Band<'a>> {
        let [low, high] = self.limits;
        let (first, last) = (low.or(high)?, high.or(low)?);
        self.range.extend(low.into_iter().chain(high));
        // A lone `> 60` may be printed in either column.
        let bound = ranges::bands(&[first]).pop().filter(|_| low.is_none() || high.is_none());
        let [low, high] = self.limits.map(|limit| limit?.numeral());
        bound.or(Some(Band { low, high, unit: None, label: Label::None, first, last }))
    }

    fn share_units(&mut self, bands: &[Band<'a>]) {
        let mut free = std::mem::take(&mut self.units);
        free.extend(bands.iter().filter_map(|band| band.unit));
        free.extend(self.range.iter().filter(|token| token.is_unit() && bands.iter().all(|band| band.unit.is_none())));
        // The row's own units come before the header's, where there are enough of them.
        let enough =
            free.len() >= self.readings.iter().filter(|reading| !reading.previous && reading.unit.is_none()).count();
        let mut free = free.into_iter();
        // On a cumulative sheet, one value's unit is that of all.
        let mut shared = self.readings.iter().filter(|reading| !reading.previous).find_map(|reading| reading.unit);
        for reading in self.readings.iter_mut().filter(|reading| !reading.previous) {
            let of_series = shared.filter(|_| reading.column_date().is_some());
            reading.unit =
                reading.unit.or(reading.column_unit().filter(|_| !enough)).or(of_series).or_else(|| free.next());
            shared = shared.or(reading.unit);
        }
        let shared = shared.or_else(|| free.next());
        let current: Vec<Reading<'a>> = self.readings.iter().filter(|reading| !reading.previous).cloned().collect();
        let differ =
            |one: &Reading<'a>, other: &Reading<'a>| one.unit.zip(other.unit).is_some_and(|(a, b)| !same_unit(&a, &b));
        self.readings.retain_mut(|reading| {
            reading.unit = reading.unit.or(reading.column_unit());
            match &current[..] {
                _ if !reading.previous || reading.unit.is_some() => {}
                // Beside a percentage and a count, an earlier result takes the unit of the one that is much closer to
                // it in size.
                [one, other] if differ(one, other) => match reading.apart(one) - reading.apart(other) {
                    ..-0.5 => reading.unit = one.unit,
                    0.5.. => reading.unit = other.unit,
                    _ => return false,
                },
                _ => reading.unit = shared,
            }
            true
        });
    }

    /// A range goes to the values in its unit. With two units and no sign of which, order or size decides.
    fn share_bands(&mut self, bands: Vec<Band<'a>>) {
        let Some(first) = self.readings.first().cloned() else { return };
        let has_other_unit =
            |reading: &&Reading<'a>| reading.unit.zip(first.unit).is_some_and(|(a, b)| !same_unit(&a, &b));
        let second = self.readings.iter().filter(|reading| !reading.previous).find(has_other_unit).cloned();
        let one_each = bands.len() == 2;
        for (at, band) in bands.into_iter().enumerate() {
            let nearer = |one: &Reading<'a>, other: &Reading<'a>| one.distance(&band) + 0.3 < other.distance(&band);
            let unit = match &second {
                _ if band.unit.is_some() => band.unit,
                None => first.unit,
                Some(second) if one_each => [first.unit, second.unit][at],
                Some(second) if nearer(second, &first) => second.unit,
                Some(second) if nearer(&first, second) => first.unit,
                Some(second) if second.value.bracketed || band.first.start < second.value.start => first.unit,
                Some(_) => continue,
            };
            let fits =
                |reading: &&mut Reading<'a>| reading.unit.zip(unit).is_none_or(|(own, unit)| same_unit(&own, &unit));
            self.readings.iter_mut().filter(fits).for_each(|reading| reading.bands.push(band.clone()));
        }
    }
}

impl<'a> Reading<'a> {
    fn column_unit(&self) -> Option<Token<'a>> {
        self.column.as_ref()?.unit
    }

    /// How many powers of ten lie between two values. It is `f64::MAX` if either is not an unambiguous number.
    fn apart(&self, other: &Self) -> f64 {
        let size = |reading: &Self| reading.value.numeral()?.settled(None)?.parse::<f64>().ok();
        size(self).zip(size(other)).map_or(f64::MAX, |(a, b)| (a / b).log10().abs())
    }

    /// How far the value is from a range, under the decimal mark that brings them nearest.
    fn distance(&self, band: &Band<'a>) -> f64 {
        let under = |mark| Some(band.distance(self.value.numeral()?.with(mark)?.parse().ok()?, mark));
        [DecimalMark::Dot, DecimalMark::Comma].into_iter().filter_map(under).fold(f64::MAX, f64::min)
    }
}
