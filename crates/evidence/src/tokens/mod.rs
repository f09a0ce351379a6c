//! Splits a line into typed tokens: dates, ranges, numbers, units, flags and words.

mod callouts;
mod flat_line;
pub mod numerals;
pub mod ranges;
pub mod scan;
mod token;

use std::ops::Range;

use jiff::ToSpan;

use self::flat_line::BREAK;
pub(crate) use self::flat_line::{FlatLine, is_unclosed};
pub(crate) use self::token::*;
use crate::dates::{PrintedDate, find_dates, time_of_day};

/// Longer lines are skipped. None is a row, and the work grows faster than the length.
const LINE_BYTES_MAX: usize = 1000;

pub(crate) fn tokens<'a>(flat: &'a FlatLine<'a>) -> Vec<Token<'a>> {
    let text = if flat.text.len() > LINE_BYTES_MAX { "" } else { flat.text.as_str() };
    let mut dates = dates(text).peekable();
    let mut tokens: Vec<Token<'a>> = Vec::new();
    let (mut start, mut starts_cell, mut depth, mut numbered) = (0, true, 0_u32, false);
    while let Some(first) = text[start..].chars().next() {
        if first.is_whitespace() {
            (starts_cell, depth) = if first == BREAK { (true, 0) } else { (starts_cell, depth) };
            start += first.len_utf8();
            continue;
        }
        while dates.next_if(|(at, _)| at.start < start).is_some() {}
        let limit = dates.peek().map_or(text.len(), |(at, _)| at.start);
        let (length, kind) = match dates.peek() {
            Some((at, date)) if at.start == start => (at.len(), Kind::Date(*date)),
            _ => scan::next(&text[start..limit], starts_cell, numbered),
        };
        let end = start + length;
        // `1.01)` may be 1.0 with a footnote.
        let unopened = text[end..].starts_with(')') && !text[..start].contains(['(', '[']);
        let kind = if unopened && matches!(kind, Kind::Number(..) | Kind::Range(..)) { Kind::Word } else { kind };
        let closes = kind == Kind::Mark && matches!(first, ')' | ']');
        let bracketed = depth > 0;
        tokens.push(Token { kind, flat, start, end, bounds: flat.bounds(&(start..end)), starts_cell, bracketed });
        depth = (depth + u32::from(kind == Kind::Mark && matches!(first, '(' | '['))).saturating_sub(closes.into());
        numbered |= matches!(kind, Kind::Number(..));
        // `A : G ratio` is one name, and `Glucose: 95` is two cells.
        let colon = kind == Kind::Mark && matches!(first, ':' | '=') && depth == 0;
        let value_follows = text[end..].trim_start().starts_with(|c: char| !c.is_alphabetic());
        starts_cell = colon && (starts_cell || value_follows || !text[..start].ends_with(' ') || start > 4);
        start = end;
    }
    tokens
}

/// The dates in each cell, with their places in the line. A date's time may be the next cell.
fn dates(text: &str) -> impl Iterator<Item = (Range<usize>, PrintedDate)> {
    let mut next = 0;
    text.split(BREAK).flat_map(move |cell| {
        let start = next;
        next += cell.len() + 1;
        let beside = text.get(next..).and_then(|rest| rest.split(BREAK).next()).filter(|beside| beside.len() <= 11);
        find_dates(cell).into_iter().map(move |(at, date)| {
            let time = date.time.or_else(|| time_of_day(beside.filter(|_| at.end == cell.len())?));
            // The half of the day may be the next cell too.
            let is_late = at.end == cell.len()
                && beside.is_some_and(|half| half.replace(['.', ' '], "").eq_ignore_ascii_case("pm"));
            let time = time.map(|time| if is_late && time.hour() < 12 { time + 12.hours() } else { time });
            (start + at.start..start + at.end, date.at(time))
        })
    })
}
