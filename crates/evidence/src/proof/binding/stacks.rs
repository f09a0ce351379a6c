//! Detects cards that may be paired the wrong way round, where each name is really the caption of the number above it.

use foldhash::HashSet;

use crate::geometry::overlap;
use crate::layout::{Block, Entry};
use crate::names::{NameKind, kind_of_printed};
use crate::tokens::{Kind, Token, TokenId, bounds_of, wide_cells};

/// How many lines of other cards may lie between two lines of one.
const LINES_MAX: usize = 4;

/// The values on a page whose name may belong to another number.
///
/// A spare number above a name, or a spare name below a number, puts that pair in doubt. The doubt then spreads along
/// the stack.
pub fn unpaired<'a>(lines: &[Vec<Token<'a>>], blocks: &[Block<'_, 'a>]) -> HashSet<TokenId> {
    let entries = || blocks.iter().flat_map(|block| &block.entries);
    let mut stacked: Vec<Card<'_, 'a>> = entries().filter_map(|entry| Card::of(entry, lines)).collect();
    stacked.sort_by_key(|card| card.value.line);
    let parts = |entry: &Entry<'_, 'a>| {
        [entry.name_lines[0][0].id()].into_iter().chain(entry.reading().map(|own| own.value.id()))
    };
    let mut used: HashSet<TokenId> = entries().take_while(|_| !stacked.is_empty()).flat_map(parts).collect();
    let mut unpaired = HashSet::default();
    for card in stacked.iter().chain(stacked.iter().rev()) {
        if used.contains(&card.number.id()) && (card.has_spare_number(&used) || card.has_spare_name(&used)) {
            for token in card.name.tokens.iter().chain(card.value.tokens) {
                used.remove(&token.id());
            }
            unpaired.insert(card.number.id());
        }
    }
    unpaired
}

pub fn is_among(entry: &Entry<'_, '_>, unpaired: &HashSet<TokenId>) -> bool {
    entry.reading().is_some_and(|reading| unpaired.contains(&reading.value.id()))
}

/// A name over a number that no label or column ties to it.
struct Card<'t, 'a> {
    name: Cell<'t, 'a>,
    value: Cell<'t, 'a>,
    number: Token<'a>,
}

impl<'t, 'a> Card<'t, 'a> {
    fn of(entry: &Entry<'_, 'a>, lines: &'t [Vec<Token<'a>>]) -> Option<Self> {
        let reading = entry.reading()?;
        let (name, number) = (entry.name_lines[0][0], reading.value);
        if reading.column.is_some() || number.baseline() - name.baseline() < 0.9 * name.em() {
            return None;
        }
        let (name, value) = (Cell::of(&name, lines)?, Cell::of(&number, lines)?);
        (number.is_number() && !value.tokens[0].is_word()).then_some(Self { name, value, number })
    }

    fn has_spare_number(&self, used: &HashSet<TokenId>) -> bool {
        let Some(edge) = self.name.next(false).filter(|above| self.is_as_near(above, &self.name)) else { return false };
        let run = || std::iter::successors(Some(edge), |cell| cell.next(false).filter(|_| cell.is_detail())).take(3);
        let has_unit = run().any(|cell| cell.tokens.iter().any(Token::is_unit));
        let is_like = |token: &Token<'_>| token.is_plain_number() && token.has_font_of(&self.number);
        has_unit && run().any(|cell| is_like(&cell.tokens[0]) && !cell.is_in(used))
    }

    fn has_spare_name(&self, used: &HashSet<TokenId>) -> bool {
        let details = std::iter::successors(Some(self.value), |cell| cell.next(true).filter(Cell::is_detail));
        let foot = details.take(3).last().unwrap_or(self.value);
        let Some(below) = foot.next(true).filter(|below| self.is_as_near(&foot, below)) else { return false };
        // A heading has a result under it, and a test that was not done says so.
        let is_explained = below.next(true).is_some_and(|next| next.is_in(used) || next.tokens[0].is_missing());
        !below.is_in(used)
            && !is_explained
            && below.tokens[0].has_font_of(&self.name.tokens[0])
            && kind_of_printed(below.tokens) == NameKind::Test
    }

    /// Two cells are not clearly farther apart than the card's own.
    fn is_as_near(&self, upper: &Cell<'_, '_>, lower: &Cell<'_, '_>) -> bool {
        let space = |a: &Cell<'_, '_>, b: &Cell<'_, '_>| bounds_of(b.tokens).top - bounds_of(a.tokens).bottom;
        space(upper, lower) < space(&self.name, &self.value) + 0.7 * self.name.tokens[0].em()
    }
}

#[derive(Clone, Copy)]
struct Cell<'t, 'a> {
    lines: &'t [Vec<Token<'a>>],
    line: usize,
    tokens: &'t [Token<'a>],
}

impl<'t, 'a> Cell<'t, 'a> {
    fn of(token: &Token<'a>, lines: &'t [Vec<Token<'a>>]) -> Option<Self> {
        let from = lines.partition_point(|line| line[0].baseline() < token.baseline() - token.em());
        let mut near = (from..lines.len()).take(2 * LINES_MAX).flat_map(|line| Self::all(lines, line));
        near.find(|cell| cell.tokens.iter().any(|own| own.is(token)))
    }

    fn all(lines: &'t [Vec<Token<'a>>], line: usize) -> impl Iterator<Item = Self> {
        lines.get(line).into_iter().flat_map(|line| wide_cells(line)).map(move |tokens| Self { lines, line, tokens })
    }

    /// The nearest cell straight under or over it.
    fn next(&self, down: bool) -> Option<Self> {
        let lines = (1..=LINES_MAX).map(|step| if down { self.line + step } else { self.line.wrapping_sub(step) });
        let mut cells = lines.flat_map(|line| Self::all(self.lines, line));
        cells.find(|cell| overlap(&bounds_of(cell.tokens), &bounds_of(self.tokens)) > 0.0)
    }

    /// Only a unit or a flag.
    fn is_detail(&self) -> bool {
        self.tokens.iter().all(|token| token.is_unit() || token.is_flag() || token.kind == Kind::Mark)
    }

    fn is_in(&self, used: &HashSet<TokenId>) -> bool {
        self.tokens.iter().any(|token| used.contains(&token.id()))
    }
}
