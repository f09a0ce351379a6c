//! Finds a table's header, and what it says that each column holds.

mod column;
mod grades;
mod role;
mod settle;
mod stacking;
mod titles;
mod untitled;

use std::ops::Range;

use chartgate_terms::is_test_name;

pub(crate) use self::column::Column;
pub(crate) use self::role::{Role, field_label};
use self::stacking::{continues, date_from_above, stacked};
pub(crate) use self::titles::titles;
use crate::geometry::overlap;
use crate::lexicon::{self, Sense, Senses, leading};
use crate::tokens::{Token, bounds_of, cells, wide_cells, word_count};

const TITLE_LINES_MAX: usize = 5;
const BODY_LINES_SEARCHED: usize = 12;

#[derive(Clone)]
pub(crate) struct Header<'a> {
    /// From left to right.
    pub columns: Vec<Column<'a>>,
    /// Its titles are separated by single spaces, so their positions do not show where the columns are.
    pub unspaced: bool,
}

impl<'a> Header<'a> {
    /// Finds a header that includes line `at`, and returns the lines that it covers. It looks no higher than line
    /// `floor`.
    pub fn find(lines: &[Vec<Token<'a>>], at: usize, floor: usize) -> Option<(Range<usize>, Self)> {
        let seed = titles(&lines[at])?;
        let measured = matches!(&seed[..], [name, unit, ..] if name.role == Role::Name && unit.is_only_unit());
        if !measured && !seed.iter().any(|column| column.role.implies_results()) {
            return None;
        }
        if seed.len() == 1 && lines.get(at + 1).is_some_and(|next| is_heading_over(&lines[at], next)) {
            return None;
        }
        if lines[..at].last().is_some_and(|above| are_tiles(above, &lines[at])) {
            return None;
        }
        let joins = |line: usize, beside: usize| continues(&lines[line], &lines[beside], &seed);
        let above = (floor..at).rev().take(TITLE_LINES_MAX).take_while(|&line| joins(line, line + 1)).count();
        let below = (at + 1..lines.len()).take(TITLE_LINES_MAX).take_while(|&line| joins(line, line - 1)).count();
        let taken = at - above..at + below + 1;
        let body = &lines[taken.end..lines.len().min(taken.end + BODY_LINES_SEARCHED)];

        let mut columns = stacked(lines[taken.clone()].iter().filter_map(|line| titles(line)));
        if !is_mostly_known(&columns) {
            return None;
        }
        date_from_above(&mut columns, &lines[taken.start.saturating_sub(TITLE_LINES_MAX)..taken.start]);
        let margin = body.iter().map(|line| line[0].bounds.left).reduce(f32::min);
        let at_margin = margin.is_some_and(|margin| columns[0].bounds.left < margin + 3.0 * lines[at][0].em());
        settle::roles(&mut columns, at_margin);
        let header = Self { columns, unspaced: cells(&lines[at]).count() == 1 && seed.len() > 1 };
        let has_body = body.len() < BODY_LINES_SEARCHED / 2 || body.iter().any(|line| could_be_row(line));
        (has_body && header.is_plausible(at_margin)).then_some((taken, header))
    }

    pub fn has(&self, role: Role) -> bool {
        self.columns.iter().any(|column| column.role == role)
    }

    /// Its titles and their places, without the dates and numbers that change from one report to the next.
    pub fn form(&self) -> String {
        let worded =
            self.columns.iter().filter(|column| !matches!(column.role, Role::Unknown) && column.date.is_none());
        let title =
            |column: &Column<'a>| format!("{}@{:.0}", column.title.replace(char::is_numeric, ""), column.bounds.left);
        worded.map(title).collect::<Vec<_>>().join("|")
    }

    /// Whether its results stand to the left of the names.
    pub fn has_values_first(&self) -> bool {
        let place = |role| self.columns.iter().position(|column| column.role == role);
        !self.unspaced && place(Role::Value).zip(place(Role::Name)).is_some_and(|(value, name)| value < name)
    }

    /// One header for each table that stands beside another.
    pub fn panes(&self) -> Vec<Self> {
        let first = self.columns[0].role;
        let mut panes: Vec<Self> = Vec::new();
        for (at, column) in self.columns.iter().enumerate() {
            let restarts = column.role == first
                && matches!(first, Role::Name | Role::Code)
                && self.columns[at..].iter().any(|later| later.role == Role::Value);
            match panes.last_mut() {
                Some(pane) if !(restarts && pane.has(Role::Value)) => pane.columns.push(column.clone()),
                _ => panes.push(Self { columns: vec![column.clone()], unspaced: self.unspaced }),
            }
        }
        panes
    }

    /// Whether it heads results. `Level | Range | Comment` heads a table of bands, and a letterhead's labels and dates
    /// head nothing.
    fn is_plausible(&self, at_margin: bool) -> bool {
        let (columns, first) = (&self.columns, &self.columns[0]);
        let series = columns.windows(2).any(|pair| pair.iter().all(Column::is_dated_value));
        let titled = columns.iter().any(Column::is_titled_value);
        let described = [Role::Range, Role::Unit, Role::Flag, Role::Previous, Role::Low].map(|role| self.has(role));
        let is_other =
            |column: &Column<'_>| column.role == Role::OtherDate || Senses::of(&column.title).is(Sense::OtherDate);
        let letterhead = columns.windows(2).any(|pair| is_other(&pair[0]) && pair[1].is_dated_value());
        let is_exact = |column: &Column<'_>| {
            column.role != Role::Unknown && (column.date.is_some() || Senses::of(&column.title).is_known())
        };
        let starts_well = match first.role {
            Role::Value | Role::Range | Role::Previous | Role::Unit => !at_margin || self.has(Role::Name),
            Role::Unknown if columns.iter().all(|column| column.date.is_none()) && is_test_name(&first.title) => titled,
            _ => self.has(Role::Value) || leading(lexicon::words(&first.title), &[Sense::Band, Sense::Notes]).is_none(),
        };
        let measured = columns.iter().any(|column| column.role == Role::Value && column.unit.is_some());
        let listed = first.role == Role::Name && (columns.len() == 2 || measured);
        let is_table = series || titled || described.contains(&true) || listed;
        // Cards that stand side by side each have the label.
        let labels = columns.iter().all(|column| column.role == Role::Range && column.title == first.title);
        let fields = first.role != Role::Name
            && columns.iter().map(|column| column.title.matches(" :").count()).sum::<usize>() > 1;
        starts_well && !fields && is_table && !letterhead && !labels && columns.iter().any(is_exact)
    }
}

/// Whether the line is a section heading such as `Out of range`, directly over the real header.
fn is_heading_over(line: &[Token<'_>], next: &[Token<'_>]) -> bool {
    (next[0].bounds.left - line[0].bounds.left).abs() < 3.0 * next[0].em()
        && titles(next).is_some_and(|below| below.len() > 2 && below[0].role == Role::Name)
}

/// A summary's tiles have a count over each caption: `13` over `In range`, `5` over `Out of range`.
fn are_tiles(counts: &[Token<'_>], captions: &[Token<'_>]) -> bool {
    let is_over = |(count, caption): (&Token<'_>, &[Token<'_>])| {
        count.is_whole_number() && overlap(&count.bounds, &bounds_of(caption)) > 0.0
    };
    counts.len() > 1
        && counts.len() == wide_cells(captions).count()
        && counts.iter().zip(wide_cells(captions)).all(is_over)
}

fn is_mostly_known(columns: &[Column<'_>]) -> bool {
    let is_known = |column: &&Column<'_>| column.role != Role::Unknown || column.is_only_unit();
    let grades = columns[column::grade_run(columns)].iter().filter(|column| !is_known(column)).count();
    let known = columns.iter().filter(is_known).count() + grades;
    let two_columns = matches!(columns, [_, result] if Senses::of(&result.title).is(Sense::ValueColumn));
    two_columns || known >= 4 || (known >= 2 && known * 2 >= columns.len())
}

fn could_be_row(line: &[Token<'_>]) -> bool {
    let is_result = |token: &Token<'_>| token.is_number() || token.is_word_result() || token.is_missing();
    let in_cell = cells(line).skip(1).any(|cell| cell.iter().take(2).any(is_result));
    let measured = line.iter().any(Token::is_number) && line.iter().any(Token::is_unit);
    (in_cell || measured) && word_count(line) <= 4 + 3 * wide_cells(line).count()
}
