//! Classifies an entry's position, relative to the rows around it.

use chartgate_reader::Rect;

use crate::geometry::{Stacks, left_edge, overlap};
use crate::layout::{Block, Entry, Pairing, Reading};
use crate::names::{NameKind, split_unit};
use crate::tokens::{Token, bounds_of, is_duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Under a column's title, or after a label such as `Result:`.
    Titled,
    /// In the columns of other rows, with no title.
    Aligned,
    /// In a list of lines that are not aligned in columns.
    Listed,
    /// Outside the columns that the block has.
    Outside,
}

impl Place {
    pub fn is_in_table(self) -> bool {
        matches!(self, Self::Titled | Self::Aligned)
    }
}

/// Where a block's anchor rows (see [`is_anchor`]) have their names, values and ranges.
#[derive(Default)]
pub struct Grid {
    names: Stacks,
    pub values: Stacks,
    ranges: Stacks,
    anchor: usize,
    /// The lines of the first and last anchor rows.
    span: Option<(usize, usize)>,
    /// The header is on this page, so the table starts at once.
    headed: bool,
    has_known: bool,
    /// It stands at the top of a page, above a header.
    pub at_top: bool,
    /// How many anchor rows print the range after the value. The next field counts those that print it before.
    pub ranges_after: usize,
    pub ranges_before: usize,
}

impl Grid {
    /// `above` is the previous block's grid, which carries over when a table continues on a new page.
    pub fn of(block: &Block<'_, '_>, above: &Self) -> Self {
        let anchor: Vec<&Entry<'_, '_>> = block.entries.iter().filter(|entry| is_anchor(entry)).collect();
        let stacks = |own: &mut dyn Iterator<Item = Rect>, above: &Stacks| {
            let carried = above.all().iter().filter(|stack| block.carried && stack.count > 1);
            Stacks::of(own.chain(carried.flat_map(|stack| [stack.bounds; 2])))
        };
        let start = |entry: &&Entry<'_, '_>| left_edge(&bounds_of(entry.name_lines[0]), 1.2 * entry.own[0].em());
        let readings = || anchor.iter().flat_map(|entry| &entry.fields.readings);
        let ranges = &mut readings().flat_map(|reading| &reading.bands).map(|band| band.first.bounds);
        // A bare limit does not lengthen a table: it may be the first of a list of goals.
        let is_measured = |reading: &Reading<'_>| reading.value.is_plain_number() || !reading.bands.is_empty();
        let last = anchor.iter().rfind(|entry| entry.fields.readings.iter().any(is_measured));
        let with_range = |first| anchor.iter().filter(|entry| entry.range_first() == Some(first)).count();
        Self {
            names: stacks(&mut anchor.iter().map(start), &above.names),
            values: stacks(&mut readings().map(|reading| reading.value.bounds), &above.values),
            ranges: stacks(ranges, &above.ranges),
            anchor: anchor.len(),
            span: anchor.first().map(|first| (first.line, last.map_or(0, |last| last.line))),
            headed: block.header.is_some() && !block.carried,
            at_top: block.carried && block.before_header,
            has_known: anchor.iter().any(|entry| entry.is_known()),
            ranges_after: with_range(false),
            ranges_before: with_range(true),
        }
    }

    pub fn place(&self, entry: &Entry<'_, '_>, reading: &Reading<'_>) -> Place {
        let (anchor, value, near) = (is_anchor(entry), &reading.value, self.is_within(entry, 2, 3));
        let (spaced, name_in_line) = (is_spaced(entry, value), self.has_name_in_line(entry));
        let value_in_line = self.values.count_at(&value.bounds) > usize::from(anchor);
        let is_under = |title: &Rect| {
            let under = overlap(title, &value.bounds) > -1.5 * value.em();
            let value_placed = value_in_line || under || (anchor && self.headed && self.anchor <= 2);
            let name_placed = name_in_line || self.anchor <= usize::from(anchor) || (value_in_line && near);
            spaced && value_placed && name_placed && (self.headed || entry.is_known() || anchor || near)
        };
        let column = reading.column.as_ref().filter(|column| column.role.holds_results());
        let described = near || entry.is_known() || reading.unit.is_some();
        let stacks = self.values.all();
        let is_list = stacks.iter().all(|stack| stack.count < 3) || (!spaced && name_in_line && stacks.len() > 1);
        match column {
            _ if matches!(entry.pairing, Pairing::Labelled | Pairing::Sideways) => Place::Titled,
            _ if entry.pairing == Pairing::Card => Place::Listed,
            Some(column) if is_under(&column.bounds) => Place::Titled,
            None if value_in_line && name_in_line && (spaced || anchor) && described => Place::Aligned,
            None if spaced && !value_in_line && self.ranges.count_at(&value.bounds) > 0 => Place::Outside,
            _ if is_list => Place::Listed,
            _ => Place::Outside,
        }
    }

    pub fn has_name_in_line(&self, entry: &Entry<'_, '_>) -> bool {
        self.names.count_at(&left_edge(&bounds_of(entry.name_lines[0]), 0.5)) > usize::from(is_anchor(entry))
    }

    /// Whether the entry lies among the anchor rows, or at most `before` lines above or `after` lines below them.
    pub fn is_within(&self, entry: &Entry<'_, '_>, before: usize, after: usize) -> bool {
        self.span.is_some_and(|(first, last)| (first.saturating_sub(before)..=last + after).contains(&entry.line))
    }

    /// It has a known test or a range, as a table of scores does not.
    pub fn has_tests(&self) -> bool {
        self.has_known || self.has_ranges()
    }

    pub fn has_ranges(&self) -> bool {
        self.ranges_after + self.ranges_before > 0
    }
}

/// More than a space stands between its name and its value.
pub(super) fn is_spaced(entry: &Entry<'_, '_>, value: &Token<'_>) -> bool {
    let name = bounds_of(entry.name_lines[0]);
    let is_gap =
        |token: &Token<'_>| token.follows_gap() && token.start <= value.start && token.bounds.left >= name.right;
    entry.name_lines.iter().all(|line| !line[0].is_on_line_of(value)) || entry.own.iter().any(is_gap)
}

/// Its value is a number of hours or days.
pub(super) fn is_period(entry: &Entry<'_, '_>, value: &Token<'_>) -> bool {
    entry.own.iter().find(|token| token.start > value.start).is_some_and(is_duration)
}

/// Whether the entry is clear enough to show where the columns are. It needs two of: a known name, a unit, a range and
/// a result column.
fn is_anchor(entry: &Entry<'_, '_>) -> bool {
    let Some(reading) = entry.fields.readings.first().filter(|reading| reading.value.is_number()) else { return false };
    let titled = reading.column.is_some() && reading.value.starts_cell;
    let (unit, ranged) = (reading.unit.is_some() || split_unit(&entry.name).is_some(), !reading.bands.is_empty());
    let count = [entry.is_known(), unit, ranged, titled].into_iter().filter(|sign| *sign).count();
    let measured = !is_period(entry, &reading.value) && (reading.value.is_plain_number() || (titled && unit));
    entry.pairing != Pairing::Loose
        && matches!(entry.kind, NameKind::Test | NameKind::Unknown)
        && !entry.fields.prose
        && (ranged || measured)
        && count >= 2
}
