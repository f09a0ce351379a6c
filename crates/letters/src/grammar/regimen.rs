//! How much of a drug is taken, by which route, and how often.

use std::collections::BTreeSet;

use super::numbers::{number, range, same, series};
use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

const DAY: [f64; 2] = [24.0; 2];
/// A bare number up to this counts tablets. A greater one is a strength.
const COUNT_MAX: f64 = 10.0;

#[derive(Clone, Debug, Default)]
pub struct Regimen {
    pub amounts: Vec<Amount>,
    pub forms: BTreeSet<&'static str>,
    pub routes: BTreeSet<&'static str>,
    pub frequency: Frequency,
    /// The words of a duration, a limit or a reason.
    notes: BTreeSet<String>,
    pub has_duration: bool,
    /// An amount follows a time of day, so another time of day would have a dose of its own.
    has_second_amount: bool,
    /// It gives two frequencies.
    pub conflicts: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Amount {
    /// Several for a combination, such as `10/20 mg`, and for a range.
    pub values: Vec<f64>,
    is_range: bool,
    /// A base unit such as `mg`, a form that is counted, or nothing.
    unit: &'static str,
    is_count: bool,
    per: Option<(f64, &'static str)>,
    pub printed: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frequency {
    /// So many times in so many hours, each as a range.
    rate: Option<([f64; 2], [f64; 2])>,
    /// The amounts of `1-0-1`, for the morning, noon, evening and night.
    schedule: Vec<f64>,
    times_of_day: BTreeSet<&'static str>,
    meals: BTreeSet<&'static str>,
    pub as_needed: bool,
    pub printed: Vec<String>,
}

impl Regimen {
    /// Takes one phrase from the start of `rest`, and returns its length.
    pub fn step(&mut self, text: &Text, rest: &[Token]) -> Option<usize> {
        let first = rest.first()?;
        self.has_duration |= duration(text, rest).is_some();
        if let Some(length) = limit(text, rest).or_else(|| duration(text, rest)) {
            self.add_note(&rest[1..length]);
            return Some(length);
        }
        let timing = [Self::schedule, Self::interval, Self::times, Self::timing_word]
            .iter()
            .find_map(|read| read(self, text, rest));
        if let Some(length) = timing {
            self.frequency.printed.push(text.show(&rest[..length]));
            return Some(length);
        }
        self.amount(text, rest).or_else(|| {
            self.forms.extend(first.value(Sense::Form));
            self.routes.extend(first.value(Sense::Route));
            first.is_any(&[Sense::Form, Sense::Route, Sense::Direction]).then_some(1)
        })
    }

    pub fn add_note(&mut self, tokens: &[Token]) {
        self.notes.extend(tokens.iter().map(|token| token.text.trim_end_matches('s').to_owned()));
    }

    /// `1-0-1` or `7,5-0-0 mg`.
    fn schedule(&mut self, text: &Text, rest: &[Token]) -> Option<usize> {
        let (length, mut values) =
            series(text, rest, |token| token.is_mark("-")).filter(|it| matches!(it.1.len(), 3 | 4))?;
        let unit = rest.get(length).and_then(unit);
        values.resize(4, 0.0);
        let taken: Vec<f64> = values.iter().copied().filter(|value| *value > 0.0).collect();
        let (first, (name, size, is_count)) = (*taken.first()?, unit.unwrap_or(("", 1.0, false)));
        let length = length + usize::from(unit.is_some());
        if taken.iter().all(|value| *value == first) && (unit.is_some() || first <= COUNT_MAX) {
            let printed = if unit.is_some() {
                format!("{first} {}", text.show(&rest[length - 1..length]))
            } else {
                String::new()
            };
            self.amounts.push(Amount {
                values: vec![first * size],
                unit: name,
                is_count,
                printed,
                ..Amount::default()
            });
        }
        self.set_rate([taken.len() as f64; 2], DAY);
        self.conflicts |= !self.frequency.schedule.is_empty();
        self.frequency.schedule = values;
        Some(length)
    }

    /// `every 6 to 8 hours`, `q4h`, `8 hourly` or `per day`.
    fn interval(&mut self, text: &Text, rest: &[Token]) -> Option<usize> {
        let lead = usize::from(rest[0].is_any(&[Sense::Every, Sense::Per]) || rest[0].is_mark("/"));
        let (length, count) = range(text, &rest[lead..]).filter(|_| !rest[0].is_mark("/")).unwrap_or((0, [1.0; 2]));
        let dash = usize::from(length > 0 && rest.get(lead + length)?.is_mark("-"));
        let word = rest.get(lead + length + dash)?;
        let hours = match lead {
            0 => word.value(Sense::Frequency).filter(|rate| *rate == "1/1" && length > 0).map(|_| 1.0)?,
            _ if length == 0 && word.is(Sense::TimeOfDay) && rest[0].is(Sense::Every) => {
                return self.timing_word(text, &rest[1..]).map(|_| 2);
            }
            _ => word.value(Sense::Period)?.parse().ok()?,
        };
        self.set_rate([1.0; 2], count.map(|count| count * hours));
        Some(lead + length + dash + 1)
    }

    /// `three times a day`, `twice daily`, `2x/Tag`, or the German `3 x 1`.
    fn times(&mut self, text: &Text, rest: &[Token]) -> Option<usize> {
        let (length, count) = match rest[0].value(Sense::Times).and_then(|count| count.parse().ok()) {
            Some(count) => (1, [count; 2]),
            None => {
                let (length, count) = range(text, rest)?;
                let dash = usize::from(rest.get(length)?.is_mark("-"));
                rest.get(length + dash)?.value(Sense::Times).filter(|own| own.is_empty())?;
                (length + dash + 1, count)
            }
        };
        let mut period = Self::default();
        let after = &rest[length..];
        let more = after.first().and_then(|_| period.interval(text, after).or_else(|| period.timing_word(text, after)));
        match (more, period.frequency.rate) {
            (Some(more), Some(([1.0, 1.0], hours))) => {
                self.set_rate(count, hours);
                self.frequency.times_of_day.extend(period.frequency.times_of_day);
                Some(length + more)
            }
            // In English, `2 x 500 mg` may be two tablets at once.
            _ if length > 1 && number(text, after).is_some() && (text.decimal_comma || text.is_claim) => {
                self.set_rate(count, DAY);
                Some(length)
            }
            _ => None,
        }
    }

    fn timing_word(&mut self, _: &Text, rest: &[Token]) -> Option<usize> {
        let word = rest
            .first()
            .filter(|word| word.is_any(&[Sense::Frequency, Sense::TimeOfDay, Sense::Meal, Sense::AsNeeded]))?;
        if let Some((count, hours)) = word.value(Sense::Frequency).and_then(|rate| rate.split_once('/')) {
            self.set_rate([count.parse().ok()?; 2], [hours.parse().ok()?; 2]);
        }
        self.conflicts |= self.has_second_amount && word.is(Sense::TimeOfDay);
        self.frequency.times_of_day.extend(word.value(Sense::TimeOfDay));
        self.frequency.meals.extend(word.value(Sense::Meal));
        self.frequency.as_needed |= word.is(Sense::AsNeeded);
        Some(1)
    }

    fn set_rate(&mut self, times: [f64; 2], hours: [f64; 2]) {
        self.conflicts |= self.frequency.rate.replace((times, hours)).is_some_and(|old| old != (times, hours));
    }

    /// `500 mg`, `10/20 mg`, `8-12 units`, `5 mg/5 mL`, `2 tablets` or a bare number.
    fn amount(&mut self, text: &Text, rest: &[Token]) -> Option<usize> {
        let (mut length, values, is_range) = match range(text, rest) {
            Some((length, [low, high])) if low != high => (length, vec![low, high], true),
            _ => series(text, rest, |token| token.is_mark("/+")).map(|(length, values)| (length, values, false))?,
        };
        // `1 every 12 hours` counts tablets; `7 days` and `2 times` count nothing that is taken.
        if rest.get(length).is_some_and(|next| next.is(Sense::Period) || next.value(Sense::Times) == Some("")) {
            return None;
        }
        length += usize::from(
            rest.get(length).is_some_and(|it| it.is_mark("-")) && rest.get(length + 1).and_then(unit).is_some(),
        );
        let own = rest.get(length).and_then(unit);
        let (name, size, is_count) = own.unwrap_or(("", 1.0, false));
        let mut amount = Amount {
            values: values.iter().map(|value| value * size).collect(),
            is_range,
            unit: name,
            is_count,
            ..Amount::default()
        };
        self.forms.extend(is_count.then_some(name));
        length += usize::from(own.is_some());
        while own.is_some()
            && amount.per.is_none()
            && let Some(mark) = rest.get(length).filter(|mark| mark.is_mark("/-+") || mark.is(Sense::Per))
        {
            let (digits, value) = number(text, &rest[length + 1..]).unwrap_or((0, 1.0));
            // `25 mcg/h` is the strength of a patch.
            let hour = |it: &Token| {
                (mark.is_mark("/") && digits == 0 && it.value(Sense::Period) == Some("1"))
                    .then_some(("hour", 1.0, false))
            };
            match rest.get(length + 1 + digits).and_then(|it| unit(it).or_else(|| hour(it))) {
                Some((other, size, _))
                    if other == name && digits > 0 && !is_range && (mark.joined || !mark.is_mark("-")) =>
                {
                    amount.values.push(value * size)
                }
                Some((other, size, _)) if !mark.is_mark("-+") => amount.per = Some((value * size, other)),
                _ => break,
            }
            length += digits + 2;
        }
        self.has_second_amount |= !self.frequency.times_of_day.is_empty();
        self.amounts.push(Amount { printed: text.show(&rest[..length]), ..amount });
        Some(length)
    }

    /// Whether its amounts can be one dose. Two masses can, if one is the other times the number of tablets.
    pub fn is_coherent(&self) -> bool {
        let is_count = |amount: &Amount| {
            amount.is_count || amount.unit.is_empty() && amount.values.iter().all(|it| *it <= COUNT_MAX)
        };
        let (counts, strengths): (Vec<&Amount>, Vec<&Amount>) = self.amounts.iter().partition(|it| is_count(it));
        let count = counts.first().map_or(1.0, |count| count.values[0]);
        let is_multiple = |one: &Amount, other: &Amount| {
            one.unit == other.unit
                && one.values.len() == other.values.len()
                && one.values.iter().zip(&other.values).all(|(a, b)| same(a * count, *b))
        };
        let fit = |one: &Amount, other: &Amount| {
            let is_other_measure =
                one.per != other.per || one.unit != other.unit && !one.unit.is_empty() && !other.unit.is_empty();
            is_other_measure || one.equals(other) || is_multiple(one, other) || is_multiple(other, one)
        };
        let takes_two =
            |one: &Amount| self.amounts.iter().any(|other| one.is_count && other.is_count && one.unit != other.unit);
        !self.conflicts
            && !self.amounts.iter().any(|it| takes_two(it) || it.values.iter().all(|value| *value == 0.0))
            && counts.iter().all(|other| other.values == counts[0].values)
            && strengths.iter().all(|one| strengths.iter().all(|other| fit(one, other)))
    }

    pub fn has_dose_of(&self, other: &Self) -> bool {
        let is_counted = |own: &Amount, theirs: &Amount| {
            own.unit.is_empty() && theirs.is_count && self.forms.contains(theirs.unit) && own.values == theirs.values
        };
        // The amount of `1-0-1` is compared as part of the frequency.
        other
            .amounts
            .iter()
            .filter(|theirs| !theirs.printed.is_empty())
            .all(|theirs| self.amounts.iter().any(|own| own.equals(theirs) || is_counted(own, theirs)))
    }

    /// Whether both give a strength, and share none.
    pub fn has_other_strength_than(&self, other: &Self) -> bool {
        let strengths = |regimen: &Self| {
            Vec::from_iter(regimen.amounts.iter().filter(|it| !it.is_count && !it.unit.is_empty()).cloned())
        };
        let (own, theirs) = (strengths(self), strengths(other));
        !own.is_empty() && !theirs.is_empty() && !own.iter().any(|own| theirs.iter().any(|it| it.equals(own)))
    }

    /// Whether it says all that the other does.
    pub fn bears_out(&self, other: &Self) -> bool {
        self.has_dose_of(other)
            && other.notes.is_subset(&self.notes)
            && other.forms.is_subset(&self.forms)
            && (other.routes.is_empty() || other.routes == self.routes)
            && (other.frequency.printed.is_empty() || self.frequency.bears_out(&other.frequency))
    }

    /// Whether it has each of the other's amounts, which may lack a unit.
    pub fn has_numbers_of(&self, other: &Self) -> bool {
        let is_same = |own: &Amount, theirs: &Amount| {
            own.equals(theirs) || (own.unit.is_empty() || theirs.unit.is_empty()) && own.values == theirs.values
        };
        other.amounts.iter().all(|theirs| self.amounts.iter().any(|own| is_same(own, theirs)))
    }

    /// Whether both give a strength, a route or a frequency, and not the same one.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let (own, theirs) = (&self.frequency, &other.frequency);
        let has_frequencies = !own.printed.is_empty() && !theirs.printed.is_empty();
        let is_same_need =
            own.as_needed == theirs.as_needed && (own.implied_rate().is_none() || theirs.implied_rate().is_none());
        let has_amounts = !self.amounts.is_empty() && !other.amounts.is_empty();
        if has_amounts && !self.has_numbers_of(other) && !other.has_numbers_of(self) {
            Some("dose")
        } else if has_frequencies && !is_same_need && !own.bears_out(theirs) && !theirs.bears_out(own)
            || theirs.as_needed && !own.as_needed
        {
            Some("frequency")
        } else {
            (!self.routes.is_empty() && !other.routes.is_empty() && self.routes != other.routes).then_some("route")
        }
    }

    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty() && self.routes.is_empty() && self.forms.is_empty() && self.frequency.printed.is_empty()
    }

    /// Makes the last two amounts the strengths of one combination.
    pub fn combine_last(&mut self) {
        if let [.., one, other] = &mut self.amounts[..]
            && one.unit == other.unit
            && !one.is_count
        {
            one.values.append(&mut other.values);
            one.printed = format!("{}/{}", one.printed, other.printed);
            self.amounts.pop();
        }
    }
}

impl Amount {
    fn equals(&self, other: &Self) -> bool {
        (self.unit, self.is_range, self.per, self.values.len())
            == (other.unit, other.is_range, other.per, other.values.len())
            && self.values.iter().zip(&other.values).all(|(one, other)| same(*one, *other))
    }
}

impl Frequency {
    /// A claim may leave out the time of day or the meal, but neither how often nor `as needed`.
    pub fn bears_out(&self, claimed: &Self) -> bool {
        self.as_needed == claimed.as_needed
            && self.implied_rate() == claimed.implied_rate()
            && (claimed.times().is_empty()
                || claimed.times() == self.times()
                || self.times().is_empty() && claimed.is_even())
            && (claimed.schedule.is_empty()
                || claimed.schedule == self.schedule
                || self.schedule.is_empty() && claimed.schedule.iter().all(|it| *it == 0.0 || *it == 1.0))
            && claimed.meals.is_subset(&self.meals)
            && (self.implied_rate().is_some() || claimed.meals == self.meals)
    }

    /// How many times a day it is taken, if that is one number.
    pub fn times_per_day(&self) -> Option<f64> {
        let ([times, most], [hours, longest]) = self.implied_rate()?;
        (times == most && hours == longest).then(|| times * DAY[0] / hours)
    }

    /// `1-0-1`, `1-1-1` and `1-1-1-1` are how twice, three and four times a day are written.
    fn is_even(&self) -> bool {
        [[1.0, 0.0, 1.0, 0.0], [1.0, 1.0, 1.0, 0.0], [1.0; 4]].iter().any(|even| self.schedule == even)
    }

    fn implied_rate(&self) -> Option<([f64; 2], [f64; 2])> {
        let times = self.times_of_day.len() as f64;
        match self.rate {
            // `Morning and evening, daily` is twice a day.
            None | Some(([1.0, 1.0], DAY)) if times > 0.0 => Some(([times; 2], DAY)),
            rate => rate,
        }
    }

    fn times(&self) -> BTreeSet<&'static str> {
        let scheduled = ["morning", "noon", "evening", "night"]
            .into_iter()
            .zip(&self.schedule)
            .filter(|(_, amount)| **amount > 0.0);
        scheduled.map(|(time, _)| time).chain(self.times_of_day.iter().copied()).collect()
    }
}

/// A unit's base and its size in that base, and whether it is a form that is counted.
fn unit(token: &Token) -> Option<(&'static str, f64, bool)> {
    let measured = token.value(Sense::Unit).and_then(|unit| unit.split_once(' '));
    match measured {
        Some((base, size)) => Some((base, size.parse().ok()?, false)),
        None => token.value(Sense::Form).filter(|form| !form.is_empty()).map(|form| (form, 1.0, true)),
    }
}

/// `for 14 days` or `x 5 days`.
fn duration(text: &Text, rest: &[Token]) -> Option<usize> {
    rest.first().filter(|first| first.is(Sense::For) || first.value(Sense::Times) == Some(""))?;
    let (length, _) = range(text, &rest[1..])?;
    rest.get(1 + length).filter(|period| period.is(Sense::Period)).map(|_| length + 2)
}

/// `no more than 6 tablets in 24 hours`, which limits a dose and is none.
fn limit(text: &Text, rest: &[Token]) -> Option<usize> {
    rest.first().filter(|first| first.is(Sense::AtMost))?;
    let mut limit = Regimen::default();
    let mut length = 1 + usize::from(rest.get(1)?.is_mark(":"));
    length += limit.amount(text, &rest[length..])?;
    let lead = rest.get(length).filter(|it| it.is_mark("/") || it.is_any(&[Sense::Per, Sense::Direction]));
    let hours = lead.map(|_| number(text, &rest[length + 1..]).map_or(0, |(digits, _)| digits));
    let period = hours
        .filter(|digits| rest.get(length + 1 + digits).is_some_and(|it| it.is(Sense::Period)))
        .map(|digits| digits + 2);
    let daily = rest.get(length).filter(|it| it.is(Sense::Frequency)).map(|_| 1);
    Some(length + period.or(daily)?)
}
