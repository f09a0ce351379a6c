//! Dates, to the day, the month or the year, and what an item's dates are the dates of.

use chartgate_evidence::claim::Kind;
use chartgate_evidence::find_dates;

use super::column::Column;
use super::reading::{Reading, Status, When};
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::Sense;

/// The date that the tokens start with, and how many of them it has.
pub fn date(text: &Text, tokens: &[Token]) -> Option<(usize, When)> {
    let year = |token: &Token| token.text.parse::<u16>().ok().filter(|year| (1900..2100).contains(year));
    let month = |token: &Token| token.text.parse::<u8>().ok().filter(|month| (1..=12).contains(month));
    let in_month = |length: usize, year: u16, month: u8| Some((length, When(format!("{year}-{month:02}"))));
    let (length, when) = match tokens {
        [Token { shape: Shape::Date(date), .. }, ..] => {
            let time =
                date.time.filter(|it| (it.hour(), it.minute()) != (0, 0)).map(|it| it.strftime("T%H:%M").to_string());
            let day = date.settled(text.date_order).map(|day| day.to_string() + &time.unwrap_or_default());
            return Some((1, When(day.unwrap_or_default())));
        }
        [one, mark, other, ..] if mark.is_mark("/-") && mark.joined && other.joined && other.is_number() => {
            match (year(one), year(other)) {
                (Some(year), None) => in_month(3, year, month(other)?),
                (None, Some(year)) => in_month(3, year, month(one)?),
                (Some(year), Some(_)) => Some((1, When(year.to_string()))),
                // Where the month comes first, `4/23` may be a day. A year with two digits is taken as PrintedDate takes it.
                (None, None) if text.decimal_comma && mark.is_mark("/") && other.text.len() == 2 => {
                    in_month(3, other.text.parse::<u16>().ok().filter(|year| *year < 70)? + 2000, month(one)?)
                }
                (None, None) => None,
            }
        }
        [name, rest @ ..] if name.is_word() => {
            let skipped = usize::from(rest.first()?.is_mark(",/-"));
            let year = year(rest.get(skipped)?).filter(|_| name.text.len() > 2)?;
            let first_day = find_dates(&format!("1 {} {year}", name.text)).first()?.1.settled(None)?;
            in_month(2 + skipped, year, first_day.month().unsigned_abs())
        }
        [only, ..] => Some((1, When(year(only)?.to_string()))),
        [] => None,
    }?;
    // `2000 IU` is a dose.
    tokens
        .get(length)
        .is_none_or(|next| !next.is_any(&[Sense::Unit, Sense::Form]) && !next.is_mark("/"))
        .then_some((length, when))
}

/// Takes a date or a period, with its label, from the start of `rest`.
pub fn step(reading: &mut Reading, kind: Kind, column: Column, text: &Text, rest: &[Token]) -> Option<usize> {
    let label = rest.first()?.value(Sense::Label);
    let is_filler = |token: &&Token| token.is_mark(":") || token.value(Sense::Label) == Some("date");
    let skipped = if label.is_some() { 1 + rest[1..].iter().take(3).take_while(is_filler).count() } else { 0 };
    let (length, when) = date(text, &rest[skipped..])?;
    let column = match label {
        Some("ended") => Column::End,
        Some("date") | None => column,
        Some(label) => Column::first_of(|name| name == label)?,
    };
    let is_dated = matches!(column, Column::Start | Column::End | Column::ExpectedEnd | Column::Date | Column::Aside);
    // A bare 2000 may be a dose or a result.
    if when.0.len() == 4 && label.is_none() && !is_dated && matches!(kind, Kind::Medication | Kind::Lab) {
        return None;
    }
    let printed = text.show(&rest[..skipped + length]);
    if let Some(status) = Status::of(&rest[0]).filter(|_| label == Some("ended")) {
        reading.set_status(kind, status, &printed);
    }
    let after = &rest[skipped + length..];
    let until = after.first().filter(|it| it.is_mark("-") || it.is(Sense::To)).and_then(|_| date(text, &after[1..]));
    let slot = match column {
        Column::Aside => return Some(skipped + length),
        Column::End | Column::ExpectedEnd => &mut reading.end,
        // Nothing says what happened to the medication on that day.
        _ if kind == Kind::Medication && column != Column::Start && until.is_none() => {
            return (is_dated && label.is_none()).then_some(length);
        }
        _ => &mut reading.start,
    };
    if kind == Kind::Immunization && slot.is_some() && !matches!(column, Column::End | Column::ExpectedEnd) {
        reading.repeats.push(when);
        return Some(skipped + length);
    }
    let is_second = slot.replace(when.clone()).is_some_and(|old| old != when);
    reading.unexplained.extend(is_second.then_some(printed));
    reading.end_is_expected |= column == Column::ExpectedEnd;
    let Some((more, end)) = until.filter(|_| reading.end.is_none()) else { return Some(skipped + length) };
    reading.end = Some(end);
    Some(skipped + length + 1 + more)
}
