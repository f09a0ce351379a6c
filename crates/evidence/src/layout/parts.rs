//! Where a line's name ends and its fields begin.

use chartgate_terms::{Name, is_test_name};

use super::header::field_label;
use super::header::{Header, Role};
use crate::geometry::overlap;
use crate::lexicon::{Sense, Senses};
use crate::names::is_latin;
use crate::names::{NAME_WORDS_MAX, NameKind, kind_of, kind_of_printed};
use crate::names::{is_code, is_coded};
use crate::tokens::is_duration;
use crate::tokens::leading_numbers;
use crate::tokens::{Kind, Phrase, Token, bounds_of, cells, phrase, text_of, wide_cells, word_count};

/// A line of a table, split into its name and what comes before and after.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'t, 'a> {
    /// A flag, a date or a code before the name.
    pub lead: &'t [Token<'a>],
    pub name: &'t [Token<'a>],
    pub fields: &'t [Token<'a>],
}

impl<'t, 'a> Parts<'t, 'a> {
    pub fn of(line: &'t [Token<'a>], header: Option<&Header<'a>>) -> Self {
        let (lead, rest) = line.split_at(name_start(line, header));
        let cell = cells(rest).next().unwrap_or_default();
        if !is_text(cell) || header.is_some_and(|header| beyond_names(cell, header)) {
            return Self::nameless(line);
        }
        let mut end = end_in(cell, &rest[cell.len()..]);
        while let Some(next) =
            cells(&rest[end..]).next().filter(|next| next[0].starts_cell && joins(&rest[..end], next, header))
        {
            end += end_in(next, &rest[end + next.len()..]);
        }
        // `Glucose after min: 60  150` has its value under the title.
        let whole = wide_cells(rest).next().map_or(end, <[_]>::len);
        let mut results = header
            .filter(|header| !header.unspaced)
            .into_iter()
            .flat_map(|header| &header.columns)
            .filter(|column| column.role == Role::Value);
        let is_result = |next: &Token<'a>| {
            next.is_plain_number()
                && results.next().is_some_and(|column| {
                    [next, &rest[whole - 1]].map(|number| overlap(&column.bounds, &number.bounds) > -1.5 * number.em())
                        == [true, false]
                })
        };
        if whole == end + 1 && rest[end].is_whole_number() && rest.get(whole).is_some_and(is_result) {
            end = whole;
        }
        Self { lead, name: &rest[..end], fields: &rest[end..] }
    }

    pub fn nameless(fields: &'t [Token<'a>]) -> Self {
        Self { lead: &[], name: &[], fields }
    }

    /// Whether its numbers should shape the table's columns.
    pub fn could_be_row(&self) -> bool {
        let name = text_of(self.name);
        leading_numbers(self.fields).next().is_some()
            && self.fields[0].follows_gap()
            && word_count(self.fields) <= 8
            && (name.is_empty() || kind_of(name, &Name::default()) == NameKind::Unknown || is_test_name(name))
    }
}

/// How many of a cell's tokens are the name. `later` are the line's other cells.
pub(super) fn end_in(cell: &[Token<'_>], later: &[Token<'_>]) -> usize {
    let first_later = later.iter().find(|token| token.is_number() || token.is_word_result() || token.is_missing());
    let mut splits = (1..cell.len().min(2 * NAME_WORDS_MAX)).filter(|&at| starts_fields(cell, at)).peekable();
    if splits.peek().is_none() || (!later.is_empty() && is_test_name(text_of(cell)) && !ends_with_measure(cell)) {
        return cell.len();
    }
    let splits: Vec<usize> = splits.take(6).collect();
    let known = splits.iter().rev().find(|&&at| is_test_name(text_of(&cell[..at])));
    // `Lactate sample 1` has its value in the next cell; `Glucose 95 mg/dL` has its range there.
    let value_later = first_later.is_some_and(|token| {
        let ranged = later.iter().any(|other| other.start > token.start && (other.is_range() || other.is_number()));
        token.is_plain_number()
            || token.is_missing()
            || ranged
            || (!token.is_number() && !cell.iter().any(Token::is_unit))
    });
    match known.or(splits.first()) {
        Some(&at) if !value_later || (known.is_some() && ends_with_measure(cell)) => {
            at - usize::from(at > 1 && cell[at - 1].is_dash())
        }
        _ => cell.len(),
    }
}

/// It has a number and a unit of concentration outside brackets, which no name has.
fn ends_with_measure(cell: &[Token<'_>]) -> bool {
    cell.windows(2).any(|pair| {
        pair[0].is_number() && !pair[0].bracketed && pair[1].is_unit() && pair[1].text().contains(['/', '%'])
    })
}

/// Whether the fields could start at this token of a cell that starts with a name.
fn starts_fields(cell: &[Token<'_>], at: usize) -> bool {
    let token = &cell[at];
    let next = cell[at + 1..].iter().find(|next| next.kind != Kind::Mark);
    let glued = cell[at - 1].end == token.start;
    let number_later = || cell[at + 1..].iter().any(|later| later.is_number() && !later.bracketed);
    match token.kind {
        _ if token.bracketed || glued => false,
        Kind::Number(None, numeral) if numeral.is_whole() && is_test_name(text_of(&cell[..=at])) => false,
        // `Glucose 120 min 140 mg/dL`, `Vitamin D 25 OH 30 ng/mL`, `Omega 3 5.2 %`.
        Kind::Number(comparator, numeral) => next.is_none_or(|next| match next.kind {
            Kind::Word => is_range_label(next) || next.text().contains('/') || next.bracketed || !number_later(),
            Kind::Unit => {
                next.text().contains(['/', '%']) || !matches!(next.text(), "min" | "g" | "mg") || !number_later()
            }
            Kind::Number(None, _) => {
                comparator.is_some() || !numeral.is_whole() || numeral.0.len() > 2 || is_test_name(text_of(&cell[..at]))
            }
            _ => true,
        }),
        Kind::Sign => {
            next.is_some_and(Token::is_number)
                && is_test_name(text_of(&cell[..at]))
                && (token.is_dash() || !is_test_name(text_of(&cell[..=at])))
        }
        Kind::Unit | Kind::Range(..) => {
            next.is_none_or(|next| !next.is_word())
                && cell[at..].iter().any(|token| token.is_range())
                && is_test_name(text_of(&cell[..at]))
        }
        Kind::Graded | Kind::Phrase(Phrase { result: true, .. } | Phrase { missing: true, .. }) => {
            next.is_none_or(|next| !next.is_word() && !next.is_plain_number()) && is_test_name(text_of(&cell[..at]))
        }
        _ => false,
    }
}

fn is_range_label(token: &Token<'_>) -> bool {
    Senses::of(token.text()).is_any(&[Sense::RangeColumn, Sense::From, Sense::PreviousColumn])
        || token.text().len() == 1
}

/// Whether the next cell continues the name, after a wide space or a colon: `Ratio: LDL/HDL`.
fn joins(name: &[Token<'_>], next: &[Token<'_>], header: Option<&Header<'_>>) -> bool {
    let (last, first) = (&name[name.len() - 1], &next[0]);
    if name.len() > NAME_WORDS_MAX || !is_text(next) || !first.is_word() && first.text() != "(" {
        return false;
    }
    if !first.follows_gap() {
        let is_part = next[next.len() - 1].means(Sense::Generic) && !next.iter().any(Token::is_word_result);
        let whole = &first.flat.text[name[0].start..next[end_in(next, &[]) - 1].end];
        return is_test_name(whole) || (is_part && kind_of_printed(name) != NameKind::Label);
    }
    let titled = header.is_some_and(|header| {
        header.columns.iter().any(|column| column.role != Role::Name && overlap(&column.bounds, &first.bounds) > 0.0)
    });
    first.bounds.left - last.bounds.right < 1.1 * first.em() && last.text() != ":" && !titled && is_latin(text_of(next))
}

/// Whether a cell is words, though it may start as a number or a unit does: `25 OH vitamin D`, `% CD4`.
fn is_text(cell: &[Token<'_>]) -> bool {
    let mut tokens = cell.iter().filter(|token| token.kind != Kind::Mark);
    let Some(first) = tokens.next() else { return false };
    let second = tokens.next();
    match first.kind {
        Kind::Word => !is_code(text_of(cell)),
        Kind::Date(_) | Kind::Time => false,
        Kind::Unit if second.is_none() && first.text().contains('/') => false,
        // `Titre` and `Index` are names as well as units.
        Kind::Unit if first.start == 0 && first.means(Sense::Generic) => true,
        // A fraction and one word are a value and its unit.
        Kind::Number(_, numeral) if cell.len() == 2 && !numeral.is_whole() && !is_test_name(text_of(cell)) => {
            first.start == 0 && !cell[1].is_unit() && is_test_name(cell[1].text())
        }
        Kind::Number(..) | Kind::Range(..) | Kind::Graded => {
            second.is_some_and(|second| (second.is_word() && !second.text().contains('/')) || is_duration(second))
        }
        _ => second.is_some_and(Token::is_word) || is_test_name(text_of(&cell[..end_in(cell, &[])])),
    }
}

/// It starts under a title to the right of the names.
fn beyond_names(cell: &[Token<'_>], header: &Header<'_>) -> bool {
    let names = header.columns.iter().position(|column| column.role == Role::Name);
    let later = &header.columns
        [names.map_or(usize::from(matches!(header.columns[0].role, Role::Date | Role::Collected)), |at| at + 1)..];
    let first = later.iter().find(|column| !matches!(column.role, Role::Unknown | Role::Code | Role::Name));
    !header.unspaced && first.is_some_and(|column| cell[0].bounds.left > column.bounds.left - cell[0].em())
}

/// Passes over the marks, dates and codes that stand before a name.
fn name_start(line: &[Token<'_>], header: Option<&Header<'_>>) -> usize {
    let spaced = header.filter(|header| !header.unspaced);
    let names =
        spaced.and_then(|header| Some((header, header.columns.iter().position(|column| column.role == Role::Name)?)));
    // A message's `OBX|1|NM|2345-7^Glucose^LN`.
    if let Some(coded) = cells(line).position(|cell| is_coded(text_of(cell))) {
        return cells(line).take(coded).map(<[_]>::len).sum();
    }
    if let Some((length, _)) = phrase(line, &[Sense::NameColumn])
        .filter(|(length, _)| line.get(*length).is_some_and(|colon| colon.text() == ":"))
    {
        let mut rest = cells(&line[length + 1..]);
        let is_test = rest.next().is_some_and(|name| is_test_name(text_of(name)));
        if is_test || rest.any(|cell| field_label(cell).is_some_and(|(_, role)| role == Role::Value)) {
            return length + 1;
        }
    }
    let mut start = 0;
    let mut cells = cells(line).peekable();
    while let Some(cell) = cells.next() {
        let Some(next) = cells.peek() else { break };
        let bounds = bounds_of(cell);
        let before_names = names.is_some_and(|(header, at)| {
            let title = header.columns[at].bounds;
            let under_earlier =
                header.columns[..at].iter().any(|column| overlap(&column.bounds, &bounds) > -cell[0].em());
            under_earlier && bounds.right < title.left && next[0].bounds.left < title.right + cell[0].em()
        });
        let wordless = !is_text(cell) || is_code(text_of(cell));
        // `112 mcg/dL` before `Reference value` is a card's result, and no code.
        let is_result = cell[0].is_number() && field_label(next).is_some_and(|(_, role)| role == Role::Range);
        if is_result || !before_names && !(wordless && (is_text(next) || cell[0].date().is_some())) {
            break;
        }
        start += cell.len();
    }
    let is_marker = |pair: &[Token<'_>]| {
        let numbered = pair[0].is_plain_number() && matches!(pair[1].text(), "." | ")");
        let lettered = pair[0].text().contains(char::is_alphabetic);
        let bullet =
            matches!(pair[0].kind, Kind::Sign | Kind::Mark) && !lettered && !matches!(pair[0].text(), "(" | "[" | "#");
        !pair[1].starts_cell && (bullet || numbered || matches!(pair[0].kind, Kind::Date(_) | Kind::Time))
    };
    start + line[start..].windows(2).take_while(|pair| is_marker(pair)).count()
}
