//! A line's text as typed tokens: dates, ranges, numbers, units, flags and words.

use std::ops::Range;

use chartgate_reader::{Rect, Word};

use super::numerals::Numeral;
use super::scan;
use super::strip::{BREAK, Strip};
use crate::Comparator;
use crate::dates::{PrintedDate, find_dates, time_of_day};
use crate::lexicon::{Meaning, Sense, leading};

/// A longer line is no row, and the work on a row grows faster than its length.
const LINE_BYTES_MAX: usize = 1000;

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind<'a>,
    pub strip: &'a Strip<'a>,
    pub start: usize,
    pub end: usize,
    pub bounds: Rect,
    /// It is the first of its cell, or follows a colon.
    pub opens: bool,
    pub bracketed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind<'a> {
    Word,
    Number(Option<Comparator>, Numeral<'a>),
    Range(Numeral<'a>, Numeral<'a>),
    Unit,
    /// A flag of signs or initials, such as `+`, `L**` or `↑`.
    Sign,
    /// Words that can stand for a result or beside one.
    Phrase(Phrase),
    /// A titre, a grade or a pair: `1:80`, `2+`, `120/80`.
    Graded,
    Date(PrintedDate),
    Time,
    /// Brackets and other punctuation.
    Mark,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Phrase {
    pub result: bool,
    pub flag: bool,
    /// It says that there is no result, as `Pending` does.
    pub missing: bool,
}

impl<'a> Token<'a> {
    pub fn text(&self) -> &'a str {
        &self.strip.text[self.at()]
    }

    pub fn at(&self) -> Range<usize> {
        self.start..self.end
    }

    fn word(&self) -> Option<&'a Word> {
        self.strip.words(&self.at()).next()
    }

    /// The font size.
    pub fn em(&self) -> f32 {
        self.word().map_or(10.0, |word| word.size).max(1.0)
    }

    pub fn baseline(&self) -> f32 {
        self.strip.line.baseline
    }

    /// White space or a leader stands before it, and not only a colon.
    pub fn follows_gap(&self) -> bool {
        self.start == 0 || self.strip.text[..self.start].ends_with(BREAK)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.kind, Kind::Phrase(Phrase { missing: true, .. }))
    }

    pub fn is_dash(&self) -> bool {
        self.text().chars().all(|c| matches!(c, '-' | '–' | '—'))
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    /// A word that only sentences have.
    pub fn is_prose(&self) -> bool {
        self.is_word() && self.text().len() > 1 && self.means(Sense::Prose)
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Number(..))
    }

    /// A number with no comparator.
    pub fn is_plain_number(&self) -> bool {
        matches!(self.kind, Kind::Number(None, _))
    }

    pub fn is_range(&self) -> bool {
        matches!(self.kind, Kind::Range(..))
    }

    pub fn is_unit(&self) -> bool {
        self.kind == Kind::Unit
    }

    pub fn is_word_result(&self) -> bool {
        matches!(self.kind, Kind::Graded | Kind::Phrase(Phrase { result: true, .. }))
    }

    pub fn is_flag(&self) -> bool {
        matches!(self.kind, Kind::Sign | Kind::Phrase(Phrase { flag: true, .. }))
    }

    pub fn date(&self) -> Option<PrintedDate> {
        if let Kind::Date(date) = self.kind { Some(date) } else { None }
    }

    /// A number with a comparator.
    pub fn is_bound(&self) -> bool {
        matches!(self.kind, Kind::Number(Some(_), _))
    }

    /// It can be a reference range.
    pub fn is_limit(&self) -> bool {
        self.is_range() || self.is_bound()
    }

    pub fn is_whole_number(&self) -> bool {
        matches!(self.kind, Kind::Number(None, numeral) if numeral.is_whole())
    }

    pub fn numeral(&self) -> Option<Numeral<'a>> {
        if let Kind::Number(_, numeral) = self.kind { Some(numeral) } else { None }
    }

    pub fn means(&self, sense: Sense) -> bool {
        Meaning::of(self.text()).is(sense)
    }

    /// They start at one place of one line.
    pub fn is(&self, other: &Token<'_>) -> bool {
        self.start == other.start && self.is_beside(other)
    }

    /// They are on one line.
    pub fn is_beside(&self, other: &Token<'_>) -> bool {
        std::ptr::eq(self.strip.line, other.strip.line)
    }

    /// `next` follows it after one space at most.
    pub fn touches(&self, next: &Token<'_>) -> bool {
        self.is_beside(next) && (self.end..self.end + 2).contains(&next.start)
    }

    pub fn is_bold(&self) -> bool {
        self.word().is_some_and(|word| word.bold)
    }

    /// They have one size and weight.
    pub fn looks_like(&self, other: &Token<'_>) -> bool {
        (self.em() - other.em()).abs() < 0.05 * self.em() && self.is_bold() == other.is_bold()
    }
}

/// The text from the first token to the last, which share a line.
pub(super) fn text_of<'a>(tokens: &[Token<'a>]) -> &'a str {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => &first.strip.text[first.start..last.end],
        _ => "",
    }
}

/// One token from the first of some to the last.
pub(super) fn spanning<'a>(tokens: &[Token<'a>], kind: Kind<'a>) -> Token<'a> {
    Token { kind, end: tokens[tokens.len() - 1].end, bounds: bounds_of(tokens), ..tokens[0] }
}

/// The page's own words for some tokens, footnote marks and leaders included.
pub(super) fn printed(tokens: &[Token<'_>]) -> String {
    let bounds = bounds_of(tokens);
    tokens.first().map(|first| first.strip.printed(bounds.left, bounds.right)).unwrap_or_default()
}

pub(super) fn word_count(tokens: &[Token<'_>]) -> usize {
    tokens.iter().filter(|token| token.is_word()).count()
}

pub(super) fn has_limits(tokens: &[Token<'_>]) -> bool {
    tokens.iter().any(Token::is_limit)
}

pub(super) fn bounds_of(tokens: &[Token<'_>]) -> Rect {
    tokens.iter().map(|token| token.bounds).reduce(|all, bounds| all.union(&bounds)).unwrap_or_default()
}

pub(super) fn cells<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> + Clone {
    tokens.chunk_by(|_, next| !next.opens)
}

/// Cells that a colon does not divide.
pub(super) fn wide_cells<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> + Clone {
    tokens.chunk_by(|_, next| !next.follows_gap())
}

/// The longest phrase with one of `senses` at the start of a cell, and how many tokens it takes.
pub(super) fn phrase(tokens: &[Token<'_>], senses: &[Sense]) -> Option<(usize, Meaning)> {
    let own = tokens.iter().enumerate().take_while(|(at, token)| *at == 0 || !token.opens);
    leading(own.map(|(_, token)| token.text()), senses)
}

pub(super) fn tokens<'a>(strip: &'a Strip<'a>) -> Vec<Token<'a>> {
    let text = if strip.text.len() > LINE_BYTES_MAX { "" } else { strip.text.as_str() };
    let mut dates = dates(text).peekable();
    let mut tokens: Vec<Token<'a>> = Vec::new();
    let (mut start, mut opens, mut depth, mut numbered) = (0, true, 0_u32, false);
    while let Some(first) = text[start..].chars().next() {
        if first.is_whitespace() {
            (opens, depth) = if first == BREAK { (true, 0) } else { (opens, depth) };
            start += first.len_utf8();
            continue;
        }
        while dates.next_if(|(at, _)| at.start < start).is_some() {}
        let limit = dates.peek().map_or(text.len(), |(at, _)| at.start);
        let (length, kind) = match dates.peek() {
            Some((at, date)) if at.start == start => (at.len(), Kind::Date(*date)),
            _ => scan::next(&text[start..limit], opens, numbered),
        };
        let end = start + length;
        // `1.01)` may be 1.0 with a footnote.
        let unopened = text[end..].starts_with(')') && !text[..start].contains(['(', '[']);
        let kind = if unopened && matches!(kind, Kind::Number(..) | Kind::Range(..)) { Kind::Word } else { kind };
        let closes = kind == Kind::Mark && matches!(first, ')' | ']');
        let bracketed = depth > 0;
        tokens.push(Token { kind, strip, start, end, bounds: strip.bounds(&(start..end)), opens, bracketed });
        depth = (depth + u32::from(kind == Kind::Mark && matches!(first, '(' | '['))).saturating_sub(closes.into());
        numbered |= matches!(kind, Kind::Number(..));
        // `A : G ratio` is one name, and `Glucose: 95` is two cells.
        let colon = kind == Kind::Mark && matches!(first, ':' | '=') && depth == 0;
        let value_follows = text[end..].trim_start().starts_with(|c: char| !c.is_alphabetic());
        opens = colon && (opens || value_follows || !text[..start].ends_with(' ') || start > 4);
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
            (start + at.start..start + at.end, date.at(time))
        })
    })
}
