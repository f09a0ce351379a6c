//! Names, birth dates, ages and sexes as headers print them.

use jiff::civil::Date;

use super::compare::years;
use super::fields::LABELS;
use super::person::{Person, sex};
use super::words::{Sense, Token, leading, tokens};
use crate::DateOrder;
use crate::dates::{PrintedDate, find_dates};

const NAME_WORDS_MAX: usize = 8;
const AGE_MAX: u32 = 120;

/// What is known about the report's dates, for reading a birth date.
#[derive(Clone, Copy)]
pub(super) struct DateContext {
    pub order: Option<DateOrder>,
    pub on: Option<Date>,
}

pub(super) struct Name<'a> {
    pub text: &'a str,
    /// What follows it in its field.
    pub rest: &'a str,
    pub words: usize,
    pub titled: bool,
    pub doctor: bool,
    /// It has no word of a heading, an address or a sentence.
    pub plain: bool,
    /// It is also capitalised.
    pub likely: bool,
}

/// The name that `text` starts with, after any record number.
pub(super) fn name(text: &str) -> Option<Name<'_>> {
    let number = text.split_inclusive(' ').take_while(|word| is_code(word) || !word.contains(char::is_alphanumeric));
    let text = &text[number.map(str::len).sum()..];
    let mut end = text.find(['(', '[', '|', '*', '°', ';', '•', '·', '#', '<']).unwrap_or(text.len());
    let mut at = 0;
    for word in text[..end].split_inclusive([' ', ',', '/']) {
        let after_break = text[..at].trim_end().ends_with([',', '/']);
        let is_sex = || sex(word).is_some() && (after_break && text[..at].trim().contains(' ') || word.ends_with('/'));
        if is_code(word) || matches!(word.trim(), "-" | "–" | "—") || at > 0 && is_sex() {
            end = at;
            break;
        }
        at += word.len();
    }
    let (name, rest) = (text[..end].trim_end_matches([' ', ',', '/', '_', ':']), &text[end..]);
    let tokens = tokens(name);
    let is_title = |token: &Token| token.is(&[Sense::Title, Sense::Doctor]);
    let words = tokens.iter().filter(|token| !is_title(token) && token.number().is_none()).count();
    let capitals = tokens.iter().filter(|token| !name[token.span.clone()].starts_with(char::is_lowercase)).count();
    let foreign = |token: &Token| {
        token.folded.len() > 2 && (token.is(&[Sense::NotName]) || token.is(LABELS) && !name.contains([',', '-']))
    };
    let plain = !tokens.iter().any(foreign);
    let says_none = tokens.iter().all(|token| token.is(&[Sense::NotName]) || token.folded.len() == 1);
    ((1..=NAME_WORDS_MAX).contains(&words) && !says_none && !name.contains(['@', ':', '=', '%'])).then(|| Name {
        text: name,
        rest,
        words,
        titled: leading(&tokens, &[Sense::Title]).is_some() || tokens[0].is(&[Sense::TitleFirst]) && words > 2,
        doctor: tokens.iter().any(|token| token.is(&[Sense::Doctor]) || token.folded == "docteur"),
        plain,
        likely: plain && 2 * capitals >= tokens.len() && capitals >= words.min(2),
    })
}

/// Whether `text` starts with a number or a sex, as it does after `Sex` but not after the `Sex` of `Sex hormones`.
pub(super) fn opens_with_detail(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit()) || sex(text).is_some()
}

fn is_code(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit()) || word.bytes().filter(u8::is_ascii_digit).count() > 2
}

/// Reads a birth date, an age and a sex from the value of `label`, or from the text after a name.
pub(super) fn details(text: &str, label: Option<Sense>, context: DateContext) -> Person {
    let dates = find_dates(text);
    let tokens: Vec<Token> = tokens(text);
    let in_date = |token: &Token| dates.iter().any(|(span, _)| span.contains(&token.span.start));
    let age_years = (0..tokens.len()).filter(|at| !in_date(&tokens[*at])).take(4).find_map(|at| {
        let is_first_number = tokens[..at].iter().all(|token| token.number().is_none() || in_date(token));
        age(text, &tokens[at..], label == Some(Sense::Age)).filter(|_| is_first_number)
    });
    let born = dates.first().map(|(span, date)| {
        let readings = birth_readings(date, age_years, context);
        let marked =
            text[..span.start].trim_end().ends_with(['*', '°']) || matches!(label, Some(Sense::Born | Sense::Age));
        // A bare date beside a name may be the day of the visit.
        let long_ago = |born: &Date| context.on.is_some_and(|on| years(*born, on) >= 2);
        readings.into_iter().filter(|born| marked || long_ago(born)).collect()
    });
    let alone =
        |token: &&Token| token.folded.len() > 1 || !text[token.span.end..].starts_with(|c: char| c.is_ascii_digit());
    let sex = tokens.iter().filter(|token| !in_date(token)).take(4).filter(alone).find_map(|token| sex(&token.folded));
    Person { name: None, born: born.unwrap_or_default(), age_years, sex }
}

/// Parses an age. It needs a unit such as `years` unless it is `labelled`. A range such as `18-65 years` is no age.
fn age(text: &str, tokens: &[Token], labelled: bool) -> Option<u8> {
    let number = tokens[0].number()?;
    let (before, after) = (&text[..tokens[0].span.start], &text[tokens[0].span.end..]);
    if before.contains(['<', '>', '≤', '≥'])
        || after.trim_start().starts_with(['-', '–']) && tokens.get(1)?.number().is_some()
    {
        return None;
    }
    let years = match tokens.get(1) {
        Some(unit) if unit.is(&[Sense::Years]) => number,
        Some(unit) if unit.is(&[Sense::Infant]) => {
            let in_months = unit.folded.starts_with(['m', 'l']);
            if in_months { number / 12 } else { 0 }
        }
        _ if labelled => number,
        _ => return None,
    };
    u8::try_from(years).ok().filter(|_| years <= AGE_MAX)
}

/// A year of two digits is in the latest century that the report's date and the printed age allow.
fn birth_readings(printed: &PrintedDate, age: Option<u8>, context: DateContext) -> Vec<Date> {
    let is_day_first = printed.dotted && context.order != Some(DateOrder::YearFirst);
    let order = if is_day_first { Some(DateOrder::DayFirst) } else { context.order };
    let mut readings = printed.readings(order);
    if printed.short_year {
        let centuries =
            |date: Date| [2000, 1900].map(|century| date.with().year(century + date.year() % 100).build().ok());
        let fits = |born: &Date| {
            context.on.is_none_or(|on| *born <= on && age.is_none_or(|age| years(*born, on) + 50 > age.into()))
        };
        let wanted = if context.on.is_some() { 1 } else { 2 };
        readings = readings
            .into_iter()
            .flat_map(|date| centuries(date).into_iter().flatten().filter(fits).take(wanted))
            .collect();
    }
    readings
}
