//! A resource's dosage instructions, in words: how much, how often and for how long.

use chartgate_core::duration_seconds;

use super::model::{Concept, Dosage, Quantity, Range, Ratio, Repeat, text};
use crate::item::filled;

const DAY_SECONDS: i64 = 86_400;
/// UCUM's units of time.
const TIME_UNITS: [(&str, &str); 7] =
    [("s", "second"), ("min", "minute"), ("h", "hour"), ("d", "day"), ("wk", "week"), ("mo", "month"), ("a", "year")];
/// FHIR's codes for times of day. Any other is shown as it is.
const EVENTS: [(&str, &str); 10] = [
    ("MORN", "in the morning"),
    ("NOON", "at noon"),
    ("AFT", "in the afternoon"),
    ("EVE", "in the evening"),
    ("NIGHT", "at night"),
    ("HS", "at bedtime"),
    ("WAKE", "on waking"),
    ("C", "with meals"),
    ("AC", "before meals"),
    ("PC", "after meals"),
];

pub(super) fn dose(dosages: &[&Dosage]) -> Option<String> {
    joined(dosages.iter().filter_map(|dosage| text(&dosage.text).or_else(|| dosage.amount())), "; ")
}

/// The schedule in words. With several instructions, each step is given its own amount and length, so that they cannot
/// be mixed up.
pub(super) fn frequency(dosages: &[&Dosage]) -> Option<String> {
    let [_, _, ..] = dosages else { return dosages.first()?.schedule() };
    let step = |dosage: &&Dosage| {
        let length = dosage.timing.repeat.length().map(|length| format!("for {length}"));
        let when = joined([dosage.schedule(), length].into_iter().flatten(), " ")?;
        joined(dosage.amount().into_iter().chain([when]), " ")
    };
    joined(dosages.iter().filter_map(step), "; ")
}

/// The length of the whole course. One instruction without a length leaves it open.
pub(super) fn duration(dosages: &[&Dosage]) -> Option<String> {
    let [_, _, ..] = dosages else { return dosages.first()?.timing.repeat.length() };
    let mut steps: Vec<(Option<i64>, i64)> = Vec::new();
    for dosage in dosages {
        let repeat = &dosage.timing.repeat;
        let seconds = duration_seconds(&repeat.length()?)?;
        // Instructions with one sequence number run side by side.
        match steps.iter_mut().find(|(sequence, _)| sequence.is_some() && *sequence == dosage.sequence) {
            Some((_, longest)) => *longest = seconds.max(*longest),
            None => steps.push((dosage.sequence, seconds)),
        }
    }
    let seconds = steps.iter().fold(DAY_SECONDS - 1, |sum, (_, seconds)| sum.saturating_add(*seconds));
    Some(time(&(seconds / DAY_SECONDS).to_string(), "d"))
}

impl Dosage {
    fn amount(&self) -> Option<String> {
        let doses = || self.dose_and_rate.iter();
        let dose = doses().find_map(|dose| dose.dose_quantity.phrase());
        let ranges = || doses().map(|dose| &dose.dose_range).chain([&self.dose_range]).find_map(between);
        dose.or_else(|| self.dose_quantity.phrase()).or_else(ranges)
    }

    fn schedule(&self) -> Option<String> {
        let repeat = &self.timing.repeat;
        let rate = self.dose_and_rate.iter().find_map(|dose| {
            dose.rate_quantity.phrase().or_else(|| between(&dose.rate_range)).or_else(|| per(&dose.rate_ratio))
        });
        let rate = rate.or_else(|| self.rate_quantity.phrase()).or_else(|| per(&self.rate_ratio));
        let over = span(repeat.duration, repeat.duration_max).zip(repeat.duration_unit.as_ref());
        let events = repeat.when.iter().map(|code| {
            EVENTS.iter().find(|(known, _)| known == code).map_or(code.as_str(), |(_, words)| words).to_owned()
        });
        let code = &self.timing.code;
        let coded = code.coding.iter().find_map(|coding| text(&coding.code).filter(|_| coding.display.is_none()));
        let reason = self.as_needed_codeable_concept.name();
        let parts = [
            rate.map(|rate| format!("at {rate}")),
            over.map(|(length, unit)| format!("over {}", time(&length, unit))),
            repeat.how_often().or_else(|| text(&code.text).or(coded).or_else(|| code.name())),
            joined(repeat.day_of_week.iter().cloned(), ", ").map(|days| format!("on {days}")),
            joined(repeat.time_of_day.iter().cloned(), ", ").map(|times| format!("at {times}")),
            joined(events, ", "),
            repeat.offset.map(|minutes| format!("(offset {minutes} min)")),
            joined(self.timing.event.iter().flatten().cloned(), ", ").map(|times| format!("on {times}")),
            span(repeat.count, repeat.count_max).map(|count| format!("({} in all)", time(&count, "dose"))),
            reason
                .map(|reason| format!("as needed for {reason}"))
                .or(self.as_needed_boolean.then(|| "as needed".into())),
            per(&self.max_dose_per_period).map(|most| format!("(at most {most})")),
        ];
        // Without a timing or a text, only the instructions say how often.
        let instructions = || {
            let added = Concept::words_in(&self.additional_instruction);
            joined(text(&self.patient_instruction).into_iter().chain(added), ", ").filter(|_| self.text.is_none())
        };
        joined(parts.into_iter().flatten(), " ").or_else(instructions)
    }
}

impl Repeat {
    fn how_often(&self) -> Option<String> {
        let times = span(self.frequency, self.frequency_max).map(|times| match times.as_str() {
            "1" => "once".to_owned(),
            "2" => "twice".to_owned(),
            _ => format!("{times} times"),
        });
        let Some(period) = span(self.period, self.period_max) else { return times };
        let unit = self.period_unit.as_deref().unwrap_or("(no unit)");
        Some(match (times.as_deref().unwrap_or("once"), period.as_str()) {
            (times, "1") if unit == "h" => format!("{times} an hour"),
            (times, "1") => format!("{times} a {}", unit_name(unit)),
            ("once", _) => format!("every {}", time(&period, unit)),
            (times, _) => format!("{times} every {}", time(&period, unit)),
        })
    }

    /// The length in words. A minimum is worded "at least", so that it never ends an order.
    fn length(&self) -> Option<String> {
        let (low, high) = (&self.bounds_range.low, &self.bounds_range.high);
        match (self.bounds_duration.comparator.as_deref(), lasting(&self.bounds_duration), lasting(low), lasting(high))
        {
            (Some(sign), Some(length), ..) => Some(format!("{sign}{length}")),
            (None, Some(length), ..) => Some(length),
            (_, None, Some(_), Some(most)) if time_unit(low) == time_unit(high) => {
                Some(format!("{} to {most}", low.number()?))
            }
            (_, None, _, Some(most)) => Some(most),
            (_, None, least, None) => Some(format!("at least {}", least?)),
        }
    }
}

fn time_unit(quantity: &Quantity) -> Option<String> {
    let code = text(&quantity.code).filter(|code| TIME_UNITS.iter().any(|(known, _)| known == code));
    code.or_else(|| text(&quantity.unit)).or_else(|| text(&quantity.code))
}

fn lasting(quantity: &Quantity) -> Option<String> {
    let number = quantity.number()?;
    Some(time_unit(quantity).map_or(number.clone(), |unit| time(number.strip_suffix(".0").unwrap_or(&number), &unit)))
}

fn unit_name(unit: &str) -> &str {
    TIME_UNITS.iter().find(|(code, _)| *code == unit).map_or(unit, |(_, name)| name)
}

/// `1 day`, `3 days`. A unit that is not known stays as it is.
fn time(number: &str, unit: &str) -> String {
    let name = unit_name(unit);
    let is_plural = number != "1" && (name != unit || unit == "dose");
    format!("{number} {name}{}", if is_plural { "s" } else { "" })
}

fn span(least: Option<f64>, most: Option<f64>) -> Option<String> {
    match (least, most.filter(|most| Some(*most) != least)) {
        (Some(least), Some(most)) => Some(format!("{least} to {most}")),
        (None, Some(most)) => Some(format!("up to {most}")),
        (least, None) => Some(least?.to_string()),
    }
}

fn between(range: &Range) -> Option<String> {
    match (range.low.phrase(), range.high.phrase()) {
        (Some(low), Some(high)) => Some(format!("{low} to {high}")),
        (None, Some(high)) => Some(format!("up to {high}")),
        (low, None) => Some(format!("at least {}", low?)),
    }
}

fn per(ratio: &Ratio) -> Option<String> {
    Some(format!("{} per {}", ratio.numerator.phrase()?, ratio.denominator.phrase()?))
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    filled(&parts.collect::<Vec<_>>().join(separator))
}
