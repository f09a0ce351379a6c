//! A vital sign or a result, as a letter lists it: a test, a value and perhaps a unit and a date.

use chartgate_evidence::Comparator;
use chartgate_terms::{Conversion, Flag, Name as TestName, Unit, heading, word_result};

use super::column::Column;
use super::dates;
use super::measurement::{Measurement, Test, is_blood, parse_unit};
use super::numbers::{digits, range};
use super::reading::{Name, Reading};
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::Sense;

pub const BLOOD_PRESSURE: &str = "blood-pressure";
pub const PRESSURES: [&str; 2] = ["systolic-pressure", "diastolic-pressure"];
const NAME_TOKENS_MAX: usize = 7;
const UNIT_TOKENS_MAX: usize = 8;

/// The known test that the tokens start with, and how many of them name it.
pub fn test_named(text: &Text, tokens: &[Token]) -> Option<(usize, Test)> {
    let first = tokens.first().filter(|first| first.is_word())?;
    // A number belongs to a name only as in `A1c` or `B12`.
    let is_part = |at: &usize| match &tokens[*at] {
        token if token.is_number() => token.joined && tokens[at - 1].is_word(),
        token => {
            token.is_word() && !token.is_cue() && !(token.is_function_word() && token.text.len() > 2)
                || token.is_mark(",-#()")
        }
    };
    let longest = (0..tokens.len().min(NAME_TOKENS_MAX)).take_while(is_part).count();
    let listed = (1..=longest).rev().find_map(|length| {
        let own = &tokens[..length];
        let is_closed =
            own.iter().filter(|it| it.is_mark("(")).count() == own.iter().filter(|it| it.is_mark(")")).count();
        let is_whole =
            is_closed && !own[length - 1].is_mark(",-") && (length == 1 || !own[length - 1].is(Sense::ResultWord));
        let name = Some(TestName::parse(&text.show(Some(own).filter(|_| is_whole)?))).filter(TestName::is_known)?;
        Some((length, Test { keys: name.keys().collect(), specimen: name.specimen() }))
    });
    let own = first.value(Sense::Test).map(|key| (1, Test::of_key(key)));
    listed.filter(|(length, _)| *length > 1 || own.is_none()).or(own)
}

pub fn starts_with_test(text: &Text, tokens: &[Token]) -> bool {
    test_named(text, tokens).is_some()
}

/// A heading such as `Lipid panel`, for tests in blood.
pub fn is_panel(text: &Text, tokens: &[Token]) -> bool {
    let own = tokens.split(|token| token.is_mark(":")).next().unwrap_or_default();
    let is_test = test_named(text, own).is_some_and(|(length, _)| length == own.len());
    !is_test && own.iter().all(Token::is_word) && heading(&text.show(own)).is_some_and(|panel| is_blood(panel.specimen))
}

/// Reads what the column has of a name, a value and a unit, in that order, and returns the rest.
pub fn add<'a>(reading: &mut Reading, column: Column, text: &Text, mut rest: &'a [Token]) -> &'a [Token] {
    let mut take_date = |rest: &mut &'a [Token]| {
        while let Some(first) = rest.first() {
            let is_date = matches!(first.shape, Shape::Date(_))
                || rest.get(1).is_some_and(|it| it.is_mark("/")) && rest.get(2).is_some_and(|it| it.text.len() == 4);
            match dates::date(text, rest).filter(|_| is_date && reading.start.is_none()) {
                Some((length, when)) => (reading.start, *rest) = (Some(when), &rest[length..]),
                None if first.is_mark(":=")
                    || first.value(Sense::ResultWord) == Some("") && rest.len() > 1
                    || first.value(Sense::Label) == Some("date") =>
                {
                    *rest = &rest[1..]
                }
                None => break,
            }
        }
    };
    let mut measurement = reading.measurement.take().unwrap_or_default();
    if matches!(column, Column::Name(_)) {
        take_date(&mut rest);
        if let Some((length, test)) = test_named(text, rest) {
            reading.names.push(Name { printed: text.show(&rest[..length]), tokens: rest[..length].to_vec() });
            (measurement.test, rest) = (test, &rest[length..]);
            rest = &rest[bracketed_unit(&mut measurement, text, rest)..];
            rest = &rest[bracketed_range(text, rest).filter(|length| rest.len() > *length).unwrap_or(0)..];
        }
    }
    take_date(&mut rest);
    if column != Column::Unit && measurement.values.is_empty() {
        rest = &rest[value(&mut measurement, text, rest)..];
    }
    if let Some(length) = unit_length(text, rest).filter(|_| !measurement.values.is_empty() || column == Column::Unit) {
        let unit = text.show(&rest[..length]);
        if measurement.unit.is_none() || measurement.has_unit(&unit) {
            (measurement.unit, rest) = (Some(unit), &rest[length..]);
        }
    }
    reading.measurement = Some(measurement);
    rest
}

/// The unit after a test's name in a title or a label, as in `Weight (kg)`.
fn bracketed_unit(measurement: &mut Measurement, text: &Text, rest: &[Token]) -> usize {
    let open = usize::from(rest.first().is_some_and(|first| first.is_mark("(")));
    let Some(length) =
        unit_length(text, &rest[open..]).filter(|_| rest.first().is_some_and(|it| !it.is_number() && !it.is_link()))
    else {
        return 0;
    };
    measurement.unit = Some(text.show(&rest[open..open + length]));
    open + length + usize::from(rest.get(open + length).is_some_and(|next| next.is_mark(")")))
}

/// Takes `<5`, `-2.1`, `120/80` or `negative`.
pub fn value(measurement: &mut Measurement, text: &Text, rest: &[Token]) -> usize {
    let signs = rest.iter().take(2).take_while(|token| token.is_mark("<>≤≥=")).count();
    measurement.comparator = Comparator::split(&text.show(&rest[..signs])).0;
    let number = |token: &Token| digits(text, token);
    let (length, values) = match &rest[signs..] {
        [high, slash, low, ..] if slash.is_mark("/") && low.is_number() => {
            (3, number(high).zip(number(low)).map(<[String; 2]>::from).map(Vec::from))
        }
        [minus, digits, ..] if minus.is_mark("-") && digits.joined && !minus.joined && digits.is_number() => {
            (2, number(digits).map(|it| vec![format!("-{it}")]))
        }
        [first, ..] if first.is_number() => (1, number(first).map(|it| vec![it])),
        [first, ..] if first.is_word() => (
            1,
            word_result(&first.text)
                .or(first.value(Sense::ResultWord).filter(|it| !it.is_empty()))
                .map(|it| vec![it.to_owned()]),
        ),
        _ => (0, None),
    };
    measurement.values = values.unwrap_or_default();
    // `RR` is a blood pressure in German, and a respiratory rate in English.
    if measurement.values.len() == 2 && measurement.test.keys == ["respiratory-rate"] {
        measurement.test = Test::of_key(BLOOD_PRESSURE);
    }
    if measurement.values.is_empty() { 0 } else { signs + length }
}

pub fn unit_length(text: &Text, rest: &[Token]) -> Option<usize> {
    let is_part = |token: &&Token| !token.is_mark(",;:()") && !matches!(token.shape, Shape::Date(_));
    let longest = rest.iter().take(UNIT_TOKENS_MAX).take_while(is_part).count();
    (1..=longest).rev().find(|length| {
        let is_whole = rest.get(*length).is_none_or(|next| !next.joined || next.is_mark(",;:()"));
        let is_listed = *length == 1
            && rest[0].is(Sense::ResultUnit)
            && !(rest[0].is_link() && rest.get(1).is_some_and(|it| it.shape != Shape::Mark));
        is_whole && (is_listed || Unit::parse(&text.show(&rest[..*length])).is_some())
    })
}

/// Takes a flag, a bracketed range or a harmless word from after a result.
pub fn step(reading: &Reading, text: &Text, rest: &[Token]) -> Option<usize> {
    let first = rest.first()?;
    if let Some(length) = reading.measurement.as_ref().and_then(|own| second_unit(own, text, rest)) {
        return Some(length);
    }
    match rest {
        [open, flag, close, ..] if open.is_mark("*") && close.is_mark("*") && Flag::parse(&flag.text).is_some() => {
            return Some(3);
        }
        [region, slash, city, ..] if region.is(Sense::TimeZone) && slash.is_mark("/") && city.joined => return Some(3),
        _ => {}
    }
    // `Range: 0 - 99 = High` is about the range.
    if first.is_mark("=-") && rest.get(1).is_some_and(Token::is_word) {
        return Some(1);
    }
    let is_flag = first.is_word() && Flag::parse(&text.show(&rest[..1])).is_some();
    bracketed_range(text, rest).or((is_flag || first.is(Sense::ResultWord)).then_some(1))
}

/// A reference range such as `(135-145)` or `[3.5-5.0 mmol/L]`.
fn bracketed_range(text: &Text, rest: &[Token]) -> Option<usize> {
    rest.first().filter(|open| open.is_mark("(["))?;
    let (length, _) = range(text, &rest[1..]).filter(|(_, [low, high])| low < high)?;
    let unit = unit_length(text, rest.get(1 + length..)?.split(|it| it.is_mark("]")).next()?).unwrap_or(0);
    rest.get(1 + length + unit).filter(|close| close.is_mark(")]")).map(|_| length + unit + 2)
}

/// The same value in another unit, as in `82 kg (180.8 lb)`.
fn second_unit(own: &Measurement, text: &Text, rest: &[Token]) -> Option<usize> {
    const ROUNDING_MAX: f64 = 0.01;
    let other: f64 = digits(text, rest.first()?)?.parse().ok()?;
    let length = unit_length(text, &rest[1..])?;
    let conversion =
        Conversion::between(&parse_unit(own.unit.as_ref()?)?, &parse_unit(&text.show(&rest[1..=length]))?, None)?;
    let converted = conversion.apply(own.values.first()?.parse().ok()?);
    ((converted - other).abs() <= ROUNDING_MAX * other).then_some(1 + length)
}
