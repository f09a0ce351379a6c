//! Reads results that are drawn as gauges or cards, where a number stands alone near its name.

use chartgate_reader::Rect;
use chartgate_terms::is_test_name;
use foldhash::HashSet;

use super::entries::{Block, Entry, Pairing};
use super::fields::{Fields, Table};
use crate::geometry::{middle, overlap};
use crate::lexicon::{Sense, mentioned};
use crate::names::{NameKind, kind_of_printed};
use crate::tokens::{Kind, SMALLER, Token, TokenId, spanning, text_of, wide_cells};

/// Adds card entries to a page's blocks, replacing other entries on their lines. `proved` lists the values that are
/// already rows.
pub(crate) fn add<'t, 'a>(lines: &'t [Vec<Token<'a>>], blocks: &mut Vec<Block<'t, 'a>>, proved: &HashSet<TokenId>) {
    let entries = blocks.iter().flat_map(|block| &block.entries).filter_map(|entry| Some((entry, entry.reading()?)));
    let rows: Vec<_> = entries.filter(|(_, reading)| proved.contains(&reading.value.id())).collect();
    // If the page has a table, a lone number is a cell that the table rejected, and not a card.
    if rows.iter().any(|(entry, own)| own.column.is_some() || entry.name_lines[0][0].is_on_line_of(&own.value)) {
        return;
    }
    let used = rows.iter().flat_map(|(entry, reading)| [entry.name_lines[0][0], reading.value]);
    let used: HashSet<usize> = used.map(|token| token.id().0).collect();
    let spare = lines.iter().filter(|line| !used.contains(&line[0].id().0));
    for mut card in read(&spare.flat_map(|line| wide_cells(line)).collect::<Vec<_>>()) {
        let holds = |line: &&[Token<'a>]| line.iter().any(|token| token.is(&card.own[0]));
        if !blocks.iter().any(|block| block.lines.iter().any(holds)) {
            blocks.push(Block {
                header: None,
                carried: false,
                before_header: false,
                lines: vec![card.own],
                entries: Vec::new(),
            });
        }
        let mut places = blocks.iter_mut().filter_map(|block| Some((block.lines.iter().position(holds)?, block)));
        let Some((at, block)) = places.next() else { continue };
        (card.line, card.top) = (at, at);
        block.entries.retain(|entry| entry.pairing == Pairing::Card || entry.line != at);
        block.entries.insert(block.entries.partition_point(|entry| entry.line <= at), card);
    }
}

/// Pairs lone numbers with names to their left, right or above. One direction must pair more numbers than any other.
fn read<'t, 'a>(cells: &[&'t [Token<'a>]]) -> Vec<Entry<'t, 'a>> {
    let alone =
        |cell: &&&[Token<'a>]| cell[0].is_number() && cell[1..].iter().all(|token| token.is_unit() || token.is_flag());
    let (mut values, bounds): (Vec<&'t [Token<'a>]>, Vec<_>) =
        cells.iter().filter(alone).partition(|cell| cell[0].is_plain_number());
    let units: Vec<Token<'a>> =
        cells.iter().filter(|cell| cell.len() == 1 && cell[0].is_unit()).map(|cell| cell[0]).collect();
    if values.is_empty() || values.len() > CARDS_MAX || cells.len() > 40 * CARDS_MAX {
        return Vec::new();
    }
    let results: Vec<_> = bounds.into_iter().filter(|bound| is_set_as_result(bound, &values, cells)).collect();
    values.extend(results);
    values.sort_by(|a, b| a[0].baseline().total_cmp(&b[0].baseline()));
    let captions: Vec<Token<'a>> =
        cells.iter().filter(|cell| disowns(cell)).map(|cell| spanning(cell, Kind::Word)).collect();
    values.retain(|cell| !captions.iter().any(|caption| is_under(&spanning(cell, Kind::Word), caption)));
    let unit_under = |token: &Token<'a>| units.iter().find(|unit| is_under(unit, token)).copied();
    let names: Vec<(Token<'a>, &'t [Token<'a>])> = (cells.iter().filter(|cell| cell[0].is_word() && cell.len() <= 8))
        .map(|cell| (spanning(cell, Kind::Word), *cell))
        .filter(|(token, name)| match kind_of_printed(name) {
            NameKind::Test => true,
            verdict => verdict == NameKind::Unknown && unit_under(token).is_some(),
        })
        .collect();
    let unknown = cells.iter().filter(|cell| cell[0].is_word() && kind_of_printed(cell) == NameKind::Unknown);
    let unknown: Vec<Token<'a>> = unknown.map(|cell| spanning(cell, Kind::Word)).collect();
    let arrangements =
        [Side::Left, Side::Right, Side::Above].map(|side| pairs(&values, &names, &unknown, side, &unit_under));
    let most = arrangements.iter().map(Vec::len).max().unwrap_or(0);
    let mut best = arrangements.iter().filter(|pairs| pairs.len() == most);
    let (Some(pairs), true) = (best.next(), most >= 2) else { return Vec::new() };
    if best.any(|other| other != pairs) {
        return Vec::new();
    }
    let card = |&(value, name): &(usize, usize)| {
        let (cell, (token, name)) = (values[value], &names[name]);
        let mut fields = Fields::of(cell, Table::default());
        fields.finish(None);
        let reading = fields.readings.first_mut()?;
        reading.unit = reading.unit.or_else(|| unit_under(&cell[0])).or_else(|| unit_under(token));
        let mut entry = Entry::new(0, cell, name, fields, Pairing::Card);
        entry.read_name();
        Some(entry)
    };
    pairs.iter().filter_map(card).collect()
}

/// More lone numbers than this on a page are a table or a chart.
const CARDS_MAX: usize = 60;

/// Whether a bound such as `<9 kIU/L` is a result and not a limit, because it is in the font that the page uses only
/// for results.
fn is_set_as_result(bound: &[Token<'_>], values: &[&[Token<'_>]], cells: &[&[Token<'_>]]) -> bool {
    let is_alike = |cell: &&[Token<'_>]| cell[0].has_font_of(&bound[0]);
    bound.iter().any(Token::is_unit)
        && values.iter().any(is_alike)
        && cells.iter().copied().filter(is_alike).all(|cell| !cell[0].is_range())
        && cells.iter().any(|cell| cell[0].is_word() && cell[0].em() < SMALLER * bound[0].em())
}

/// Whether the cell is a caption such as `Previous`, `Goal` or `Average member`, so that the number under it is not the
/// result.
fn disowns(cell: &[Token<'_>]) -> bool {
    let senses = [Sense::PreviousColumn, Sense::RangeColumn, Sense::Band];
    cell.len() <= 3
        && cell.iter().all(Token::is_word)
        && mentioned(text_of(cell), &senses).is_some()
        && !is_test_name(text_of(cell))
}

/// Where the name is, seen from its number.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
    Above,
}

/// Pairs each number with its nearest name on that side. A name that is nearest to two numbers is given to neither.
fn pairs<'a>(
    values: &[&[Token<'a>]],
    names: &[(Token<'a>, &[Token<'a>])],
    unknown: &[Token<'a>],
    side: Side,
    unit_under: &impl Fn(&Token<'a>) -> Option<Token<'a>>,
) -> Vec<(usize, usize)> {
    let nearest = |cell: &[Token<'a>]| {
        let has_unit = cell.iter().any(Token::is_unit) || unit_under(&cell[0]).is_some();
        let with_unit = names
            .iter()
            .enumerate()
            .filter(|(_, (name, _))| !name.is_on_line_of(&cell[0]) && (has_unit || unit_under(name).is_some()));
        let distances = with_unit.filter_map(|(at, (name, _))| Some((distance(&cell[0].bounds, name, side)?, at)));
        let (_, at) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let (chosen, value) = (&names[at].0, &spanning(cell, cell[0].kind));
        let foot = unit_under(value).unwrap_or(*value).baseline();
        let drop = |name: &Token<'_>| (value.baseline() - name.baseline()).max(name.baseline() - foot);
        // Give up if another name, in the same column as the chosen name or the number, is vertically closer.
        let is_rival = |other: &Token<'_>| {
            let over = |token: &Token<'_>| overlap(&other.bounds, &token.bounds) > 0.0;
            (over(chosen) && drop(other) < drop(chosen))
                || (over(value) && !over(chosen) && drop(other) <= drop(chosen))
        };
        // Unknown words in the same font may be a test's name too.
        let alike = unknown.iter().filter(|other| other.has_font_of(chosen) && !other.is_on_line_of(&cell[0]));
        (!names.iter().map(|(other, _)| other).chain(alike).any(is_rival)).then_some(at)
    };
    let chosen: Vec<(usize, usize)> =
        values.iter().enumerate().filter_map(|(at, cell)| Some((at, nearest(cell)?))).collect();
    chosen.iter().filter(|(_, name)| chosen.iter().filter(|(_, other)| other == name).count() == 1).copied().collect()
}

fn distance(value: &Rect, name: &Token<'_>, side: Side) -> Option<f32> {
    let em = name.em();
    let drop = (value.top + value.bottom - name.bounds.top - name.bounds.bottom) / 2.0;
    let gap = -overlap(value, &name.bounds);
    let level = drop.abs() < 4.0 * em && gap > 0.0 && gap < 40.0 * em;
    match side {
        Side::Left => (level && name.bounds.right < value.left).then_some(gap + 3.0 * drop.abs()),
        Side::Right => (level && value.right < name.bounds.left).then_some(gap + 3.0 * drop.abs()),
        Side::Above => (drop > 0.0 && drop < 6.0 * em && gap < em).then_some(drop),
    }
}

fn is_under(unit: &Token<'_>, token: &Token<'_>) -> bool {
    let em = token.em();
    let in_line = (unit.bounds.left - token.bounds.left).abs() < 0.5 * em
        || (middle(&unit.bounds) - middle(&token.bounds)).abs() < 0.5 * em;
    in_line && (0.5 * em..2.0 * em).contains(&(unit.baseline() - token.baseline()))
}
