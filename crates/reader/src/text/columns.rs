//! Cells that tabs or bars separate, moved into aligned columns.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::markup::{Letter, letters, width};

/// One line, with every position in character cells.
#[derive(Default)]
pub(super) struct Line {
    pub cells: Vec<(usize, Vec<Letter>)>,
    pub bars: Vec<usize>,
    pub dashes: Vec<Range<usize>>,
}

const BARS: [char; 4] = ['|', '│', '┃', '║'];
/// A space, a bar and a space lie between two cells.
const GUTTER: usize = 3;

/// Tables of one kind share their column widths, so that a heading between two does not shift them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Tabs,
    Bars { columns: usize },
}

enum Source {
    Placed(Line),
    Cells(Table, Vec<Vec<Letter>>),
    Divider(Table),
}

pub(super) fn align(lines: &[&str]) -> Vec<Line> {
    let tab_stop = tab_stop(lines);
    let mut sources = Vec::with_capacity(lines.len());
    let in_table = |line: &str| line.contains(BARS) || is_divider(line);
    for block in lines.chunk_by(|a, b| in_table(a) && in_table(b)) {
        let (table, framed) = (bar_table(block), is_framed(block));
        sources.extend(block.iter().map(|line| match (table, tab_stop) {
            (Some(table), _) if is_divider(line) => Source::Divider(table),
            (Some(table), _) => Source::Cells(table, bar_cells(line, framed).into_iter().map(cell).collect()),
            (None, None) if line.contains('\t') => Source::Cells(Table::Tabs, line.split('\t').map(cell).collect()),
            (None, _) => Source::Placed(in_place(&expand_tabs(line, tab_stop.unwrap_or(8)))),
        }));
    }
    let edges = edges(&sources);
    let place = |source| match source {
        Source::Placed(line) => line,
        Source::Divider(table) => {
            let right = edges.get(&table).and_then(|edges| edges.last()).copied().unwrap_or(0);
            Line { dashes: std::iter::once(0..right + 1).collect(), ..Line::default() }
        }
        Source::Cells(table, cells) => {
            let edges = edges.get(&table).map_or(&[][..], Vec::as_slice);
            let indent = if table == Table::Tabs { 0 } else { 2 };
            Line {
                bars: edges.iter().take(cells.len() + 1).filter_map(|edge| (edge + indent).checked_sub(2)).collect(),
                cells: edges.iter().map(|edge| edge + indent).zip(cells).collect(),
                dashes: Vec::new(),
            }
        }
    };
    sources.into_iter().map(place).collect()
}

fn cell(text: &str) -> Vec<Letter> {
    letters(text.trim())
}

/// Where each column of each table starts, and where the last one ends.
fn edges(sources: &[Source]) -> HashMap<Table, Vec<usize>> {
    let mut tables: HashMap<Table, Vec<usize>> = HashMap::new();
    for source in sources {
        if let Source::Cells(table, cells) = source {
            let widths = tables.entry(*table).or_default();
            widths.resize(widths.len().max(cells.len() + 1), 0);
            for (widest, cell) in widths.iter_mut().skip(1).zip(cells) {
                *widest = (*widest).max(width(cell) + GUTTER);
            }
        }
    }
    for widths in tables.values_mut() {
        for index in 1..widths.len() {
            widths[index] += widths[index - 1];
        }
    }
    tables
}

/// The table that a block of lines forms, if its bars frame the lines, stand over a divider or repeat. A bar in a drawn
/// gauge does none of these.
fn bar_table(block: &[&str]) -> Option<Table> {
    let rows: Vec<&str> = block.iter().copied().filter(|line| !is_divider(line)).collect();
    let framed = is_framed(block);
    let counts: Vec<usize> = rows.iter().map(|line| bar_cells(line, framed).len()).collect();
    let columns = *counts.iter().max()?;

    let divided = block.iter().any(|line| is_divider(line) && line.contains(BARS));
    let spaced_out = rows.iter().any(|line| bar_cells(line, framed).iter().any(|cell| cell.trim().contains("  ")));
    let repeated = rows.len() > 1 && !spaced_out;
    (rows.iter().all(|line| line.contains(BARS)) && (framed || divided || repeated)).then_some(Table::Bars { columns })
}

fn is_framed(block: &[&str]) -> bool {
    block.iter().filter(|line| !is_divider(line)).all(|line| line.trim_start().starts_with(BARS))
}

/// In a table with no frame, a bar at either end of a line stands beside an empty cell.
fn bar_cells(line: &str, framed: bool) -> Vec<&str> {
    let mut line = line.trim();
    if framed {
        line = line.strip_prefix(BARS).unwrap_or(line);
        line = line.strip_suffix(BARS).unwrap_or(line);
    }
    let mut escaped = false;
    line.split(|c| !std::mem::replace(&mut escaped, c == '\\') && BARS.contains(&c)).collect()
}

fn is_stroke(character: char) -> bool {
    matches!(character, '-' | '=' | '_' | '\u{2500}'..='\u{257f}') && !BARS.contains(&character)
}

fn is_divider(line: &str) -> bool {
    line.chars().all(|c| is_stroke(c) || BARS.contains(&c) || matches!(c, ':' | '+' | ' ' | '\t'))
        && line.chars().filter(|c| is_stroke(*c)).count() >= 3
}

/// A fixed-width line. A bar that stands alone is a rule, not a word.
fn in_place(line: &str) -> Line {
    let mut letters = letters(line);
    let (divider, mut placed, mut column) = (is_divider(line), Line::default(), 0);
    for run in letters.chunk_by_mut(|a, b| a.is_space() == b.is_space()) {
        let span = column..column + width(run);
        column = span.end;
        match run {
            [first, ..] if divider && !first.is_space() => placed.dashes.push(span),
            [bar] if BARS.contains(&bar.character) => {
                bar.character = ' ';
                placed.bars.push(span.start);
            }
            _ => {}
        }
    }
    if !divider {
        placed.cells.push((0, letters));
    }
    placed
}

/// The tab width that lines the text up, if it was typed with runs of tabs. `None` if each tab simply ends a cell.
fn tab_stop(lines: &[&str]) -> Option<usize> {
    let tabbed: Vec<&str> = lines.iter().copied().filter(|line| line.contains('\t')).collect();
    if !tabbed.iter().any(|line| line.trim().contains("\t\t")) {
        return None;
    }
    // The layout whose cells start in the fewest places is the one that was meant. A tie goes to plain cells.
    let places = |stop: Option<usize>| {
        let mut starts = BTreeSet::new();
        for line in &tabbed {
            let mut at = 0;
            for cell in line.split('\t') {
                if !cell.trim().is_empty() {
                    starts.insert(at);
                }
                at = stop.map_or(at + 1, |stop| next_stop(at + cell.width(), stop));
            }
        }
        starts.len()
    };
    [None, Some(8), Some(4)].into_iter().min_by_key(|stop| places(*stop)).flatten()
}

fn next_stop(column: usize, stop: usize) -> usize {
    (column / stop + 1) * stop
}

/// Every column is doubled, so that a tab never shrinks to a single space.
fn expand_tabs(line: &str, stop: usize) -> String {
    let (mut expanded, mut column) = (String::with_capacity(line.len()), 0);
    let mut cells = line.split('\t').peekable();
    while let Some(cell) = cells.next() {
        expanded.push_str(cell);
        if cells.peek().is_some() {
            let next = next_stop(column + cell.width(), stop);
            expanded.extend(std::iter::repeat_n(' ', 2 * (next - column) - cell.width()));
            column = next;
        }
    }
    expanded
}
