//! Finds the gap between two tables that are printed side by side.

use chartgate_terms::{Name, is_test_name};

use super::header::Header;
use crate::geometry::{Stack, Stacks, left_edge, middle};
use crate::layout::parts;
use crate::lexicon::{Sense, Senses};
use crate::methods::mentions_method;
use crate::names::without_unit;
use crate::tokens::{Token, bounds_of, cells, phrase, text_of, wide_cells};

/// The white strip between two tables.
pub(super) struct Gutter {
    x: f32,
    pub top: f32,
    pub bottom: f32,
    /// A header or a row of cards shows that there are two tables.
    certain: bool,
}

impl Gutter {
    /// The index of the first token that belongs to the next table. If the gutter is uncertain, a name without a value
    /// keeps a distant one.
    pub fn cut(&self, line: &[Token<'_>]) -> Option<usize> {
        let at = line.iter().position(|token| token.starts_cell && token.bounds.left >= self.x)?;
        let is_figure = |token: &Token<'_>| token.starts_cell && (token.is_number() || token.is_word_result());
        let awaits_value = at > 0 && !line[0].is_limit() && !line[..at].iter().any(is_figure) && !line[at].is_word();
        (self.certain || !awaits_value || line[at].bounds.left < self.x + 4.0 * line[at].em()).then_some(at)
    }
}

/// The second table starts at its first title, or at its names where the title is centred over them.
pub(super) fn gutter_between(left: &Header<'_>, right: &Header<'_>, lines: &[Vec<Token<'_>>]) -> Gutter {
    let (from, after) = left.columns.last().map_or((0.0, 0.0), |column| (column.bounds.left, column.bounds.right));
    let title = right.columns[0].bounds;
    let starts = lines.iter().flat_map(|line| cells(line)).filter(|cell| {
        (from..title.left).contains(&cell[0].bounds.left) && cell[0].is_word() && Name::parse(text_of(cell)).is_known()
    });
    let x = starts.map(|cell| cell[0].bounds.left).fold(title.left, f32::min);
    Gutter {
        x: (x - title.height()).max((after + x) / 2.0).min(x - 0.5),
        top: f32::MIN,
        bottom: f32::MAX,
        certain: true,
    }
}

/// Finds gutters without a header, where lines start a second test at the same x position.
pub(super) fn gutters(lines: &[Vec<Token<'_>>]) -> Vec<Gutter> {
    if let Some(gutters) = between_centred_cards(lines) {
        return gutters;
    }
    let cards = lines.windows(2).filter_map(|pair| second_card(&pair[0], &pair[1]));
    // Count a card twice: it spans several lines, so one is enough evidence.
    let cards = cards.flat_map(|start| [start; 2]);
    let starts: Vec<&Token<'_>> = lines.iter().flat_map(|line| second_starts(line)).chain(cards).collect();
    let stacks = Stacks::of(starts.iter().map(|token| left_edge(&token.bounds, token.em())));
    let em = starts.first().map_or(10.0, |token| token.em());
    let gutter = |stack: &Stack| {
        // One line with two tests says nothing about the lines around it.
        let reach = if stack.count > 1 { em } else { 0.0 };
        Gutter {
            x: stack.bounds.left,
            top: stack.bounds.top - 2.0 * reach,
            bottom: stack.bounds.bottom + 8.0 * reach,
            certain: false,
        }
    };
    stacks.all().iter().take(PANES_MAX).map(gutter).collect()
}

const PANES_MAX: usize = 8;

/// Finds gutters between centred cards, which share no left edge: test names side by side, each with a number centred
/// below.
fn between_centred_cards(lines: &[Vec<Token<'_>>]) -> Option<Vec<Gutter>> {
    let middles = |line: &[Token<'_>]| wide_cells(line).map(|cell| middle(&bounds_of(cell))).collect::<Vec<_>>();
    let keeps_to = |line: &[Token<'_>], places: &[f32]| {
        middles(line).iter().zip(places).all(|(own, place)| (own - place).abs() < 0.2 * line[0].em())
    };
    let first = lines.windows(2).position(|pair| {
        wide_cells(&pair[1]).all(|cell| cell[0].is_number())
            && (2..=PANES_MAX).contains(&wide_cells(&pair[0]).count())
            && wide_cells(&pair[0]).count() == wide_cells(&pair[1]).count()
            && keeps_to(&pair[1], &middles(&pair[0]))
            && wide_cells(&pair[0]).any(|cell| is_test_name(text_of(cell)))
    })?;
    let places = middles(&lines[first]);
    let last = lines[first..].iter().rfind(|line| wide_cells(line).count() > 1 && keeps_to(line, &places))?;
    let (top, bottom) = (lines[first][0].baseline(), last[0].baseline() + 3.0 * last[0].em());
    Some(places.windows(2).map(|pair| Gutter { x: pair[0].midpoint(pair[1]), top, bottom, certain: true }).collect())
}

/// The name of a second card on this line. It shows by a label that is printed twice below, as far apart as the names.
fn second_card<'t, 'a>(names: &'t [Token<'a>], below: &[Token<'a>]) -> Option<&'t Token<'a>> {
    let mut labels = cells(below).filter(|cell| Senses::of(text_of(cell)).is(Sense::RangeColumn));
    let (first, second) = labels.next().zip(labels.next()).filter(|(a, b)| text_of(a) == text_of(b))?;
    let left = names[0].bounds.left + second[0].bounds.left - first[0].bounds.left;
    let is_name = |token: &&Token<'a>| token.follows_gap() && (token.bounds.left - left).abs() < 0.5 * token.em();
    names.iter().find(is_name).filter(|name| name.is_word() && names[0].is_word())
}

fn second_starts<'t, 'a>(line: &'t [Token<'a>]) -> Vec<&'t Token<'a>> {
    let cells: Vec<&[Token<'a>]> = cells(line).collect();
    if cells.len() < 2 {
        return Vec::new();
    }
    let is_value = |token: &Token<'_>| token.is_number() || token.is_word_result();
    let labelled = |cell: &[Token<'_>]| phrase(cell, &[Sense::RangeColumn, Sense::ValueColumn]).is_some();
    let first_label = labelled(cells[0]).then(|| cells[0][0].text());
    let mut valued = false;
    let mut starts = Vec::new();
    for (at, cell) in cells.iter().enumerate() {
        let value_follows = cell.iter().chain(cells[at + 1..].iter().take(2).copied().flatten()).any(is_value);
        let name = || without_unit(text_of(&cell[..parts::end_in(cell, &[])]));
        let named = || cell[0].is_word() && (is_test_name(name()) || starts_full_row(&cells[at..]));
        // One letter is a test's symbol only where a unit follows.
        let is_initial = text_of(cell).len() == 1 && !cells[at + 1..].iter().copied().flatten().any(Token::is_unit);
        let other_label = !labelled(cell) || first_label == Some(cell[0].text());
        if valued && other_label && (labelled(cell) || (value_follows && !is_initial && named())) {
            starts.push(&cell[0]);
            valued = false;
        }
        // The `moderate` of `Risk: moderate` is no value.
        let is_own =
            |token: &Token<'_>| token.is_number() || token.is_range() || (token.starts_cell && is_value(token));
        valued |= cell.iter().any(is_own) && (at > 0 || cell.len() > 1);
    }
    starts
}

/// A name that no vocabulary has still starts a row if a value, a unit and a range follow it.
fn starts_full_row(cells: &[&[Token<'_>]]) -> bool {
    let (name, mut fields) = (text_of(cells[0]), cells[1..].iter().copied().flatten());
    let is_name = name.starts_with(char::is_uppercase) && !Senses::of(name).is_known() && !mentions_method(name);
    is_name
        && cells[0][0].follows_gap()
        && fields.next().is_some_and(Token::is_plain_number)
        && fields.clone().take(3).any(Token::is_unit)
        && fields.take(4).any(Token::is_limit)
}
