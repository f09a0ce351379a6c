//! The token type, and helpers for slices of tokens.

use std::ops::Range;

use chartgate_reader::{Rect, Word};

use super::flat_line::{BREAK, FlatLine};
use super::numerals::Numeral;
use crate::Comparator;
use crate::dates::PrintedDate;
use crate::lexicon::{Sense, Senses, leading};

/// Text below this fraction of another's font size counts as smaller, as a method is beside its test.
pub(crate) const SMALLER: f32 = 0.95;

/// A token's line, and its start in it.
pub(crate) type TokenId = (usize, usize);

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind<'a>,
    pub flat: &'a FlatLine<'a>,
    pub start: usize,
    pub end: usize,
    pub bounds: Rect,
    /// It starts its cell, or follows a colon.
    pub starts_cell: bool,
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
        &self.flat.text[self.at()]
    }

    pub fn at(&self) -> Range<usize> {
        self.start..self.end
    }

    fn word(&self) -> Option<&'a Word> {
        self.flat.words(&self.at()).next()
    }

    /// The font size.
    pub fn em(&self) -> f32 {
        self.word().map_or(10.0, |word| word.size).max(1.0)
    }

    pub fn baseline(&self) -> f32 {
        self.flat.line.baseline
    }

    /// Whether a wide gap or a leader comes before it. A colon alone does not count.
    pub fn follows_gap(&self) -> bool {
        self.start == 0 || self.flat.text[..self.start].ends_with(BREAK)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.kind, Kind::Phrase(Phrase { missing: true, .. }))
    }

    pub fn is_dash(&self) -> bool {
        self.text().chars().all(|c| matches!(c, '-' | '–' | '—'))
    }

    /// `+` or `+++`: a flag beside a number, and otherwise a grade.
    pub fn is_pluses(&self) -> bool {
        self.kind == Kind::Sign && self.text().bytes().all(|byte| byte == b'+')
    }

    /// Pluses, or the `±` of a trace.
    pub fn is_grade(&self) -> bool {
        self.is_pluses() || matches!(self.text(), "±" | "+-" | "+/-" | "-/+")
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

    /// A whole number, or one of two significant digits: `126`, `6.5`, `2.20`.
    pub fn is_round(&self) -> bool {
        let significant = self.text().trim_matches(|c| !matches!(c, '1'..='9'));
        self.is_whole_number() || significant.bytes().filter(u8::is_ascii_digit).count() <= 2
    }

    pub fn numeral(&self) -> Option<Numeral<'a>> {
        if let Kind::Number(_, numeral) = self.kind { Some(numeral) } else { None }
    }

    pub fn means(&self, sense: Sense) -> bool {
        Senses::of(self.text()).is(sense)
    }

    /// Whether both start at the same position of the same line.
    pub fn is(&self, other: &Token<'_>) -> bool {
        self.start == other.start && self.is_on_line_of(other)
    }

    /// A key that is equal exactly for tokens with the same start on the same line.
    pub fn id(&self) -> TokenId {
        (std::ptr::from_ref(self.flat).addr(), self.start)
    }

    /// Whether both are on the same line.
    pub fn is_on_line_of(&self, other: &Token<'_>) -> bool {
        std::ptr::eq(self.flat.line, other.flat.line)
    }

    /// `next` follows it after one space at most.
    pub fn touches(&self, next: &Token<'_>) -> bool {
        self.is_on_line_of(next) && (self.end..self.end + 2).contains(&next.start)
    }

    pub fn is_bold(&self) -> bool {
        self.word().is_some_and(|word| word.bold)
    }

    /// Whether both have the same font size and weight.
    pub fn has_font_of(&self, other: &Token<'_>) -> bool {
        (self.em() - other.em()).abs() < 0.05 * self.em() && self.is_bold() == other.is_bold()
    }
}

/// The text from the first token to the last, which share a line.
pub(crate) fn text_of<'a>(tokens: &[Token<'a>]) -> &'a str {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => &first.flat.text[first.start..last.end],
        _ => "",
    }
}

/// One token from the first of some to the last.
pub(crate) fn spanning<'a>(tokens: &[Token<'a>], kind: Kind<'a>) -> Token<'a> {
    Token { kind, end: tokens[tokens.len() - 1].end, bounds: bounds_of(tokens), ..tokens[0] }
}

/// The page's own words for some tokens, footnote marks and leaders included.
pub(crate) fn printed(tokens: &[Token<'_>]) -> String {
    let bounds = bounds_of(tokens);
    tokens.first().map(|first| first.flat.printed(bounds.left, bounds.right)).unwrap_or_default()
}

pub(crate) fn word_count(tokens: &[Token<'_>]) -> usize {
    tokens.iter().filter(|token| token.is_word()).count()
}

pub(crate) fn has_limits(tokens: &[Token<'_>]) -> bool {
    tokens.iter().any(Token::is_limit)
}

pub(crate) fn bounds_of(tokens: &[Token<'_>]) -> Rect {
    tokens.iter().map(|token| token.bounds).reduce(|all, bounds| all.union(&bounds)).unwrap_or_default()
}

pub(crate) fn cells<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> + Clone {
    tokens.chunk_by(|_, next| !next.starts_cell)
}

/// Splits tokens into cells at wide gaps only. [`cells`] also splits after a colon.
pub(crate) fn wide_cells<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> + Clone {
    tokens.chunk_by(|_, next| !next.follows_gap())
}

/// The longest phrase with one of `senses` at the start of a cell, and how many tokens it takes.
pub(crate) fn phrase(tokens: &[Token<'_>], senses: &[Sense]) -> Option<(usize, Senses)> {
    let own = tokens.iter().enumerate().take_while(|(at, token)| *at == 0 || !token.starts_cell);
    leading(own.map(|(_, token)| token.text()), senses)
}

/// The first number of each cell, where only signs stand before it.
pub(crate) fn leading_numbers<'t, 'a>(fields: &'t [Token<'a>]) -> impl Iterator<Item = &'t Token<'a>> {
    cells(fields).filter_map(|cell| {
        let is_sign = |token: &&Token<'_>| token.is_flag() || token.kind == Kind::Mark;
        cell.iter().find(|token| !is_sign(token)).filter(|token| token.is_number())
    })
}

/// Whether it is a unit of time, such as `min` or `hours`. Those appear in names (`Glucose 2 hours`) but not in
/// results.
pub(crate) fn is_duration(token: &Token<'_>) -> bool {
    Senses::of(token.text()).is_any(&[Sense::Hours, Sense::Period])
}
