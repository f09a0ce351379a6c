//! Which entries are results. Letterheads, comments and tables of bands have names with numbers too.

use chartgate_terms::Name;

use super::entries::{Entry, Tie};
use super::geometry::{Stacks, left_edge, overlap};
use super::header::Role;
use super::names::{Verdict, is_duration, is_method, mentions_band, starts_with_test};
use super::regions::Region;
use super::tokens::{Kind, bounds_of};
use super::wrapping::split_unit;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Standing {
    Result,
    /// It reads as a result, but the reader alone does not vouch for it.
    Unconfirmed,
    /// It looks like one, but not enough to support a claim.
    Unread,
    Other,
}

/// An entry, with what its name says.
pub(super) struct Candidate<'t, 'a> {
    pub entry: Entry<'t, 'a>,
    pub name: Name,
    pub verdict: Verdict,
}

impl Candidate<'_, '_> {
    /// Two of a known name, a unit, a range and a column of results: it would be taken for a result anywhere in a table.
    fn is_strong(&self) -> bool {
        let Some(reading) = self.entry.fields.readings.first() else { return false };
        let titled = reading.column.is_some() && reading.value.opens;
        let unit = reading.unit.is_some() || split_unit(&self.entry.name).is_some();
        let signs = [self.verdict == Verdict::Test, unit, !reading.bands.is_empty(), titled];
        matches!(self.verdict, Verdict::Test | Verdict::Unknown)
            && !self.entry.fields.prose
            && reading.value.is_number()
            && (reading.value.is_plain_number() || !reading.bands.is_empty() || (titled && unit))
            && signs.iter().filter(|sign| **sign).count() >= 2
    }
}

/// Whether most rows with a plain number print their range before it.
pub(super) fn ranges_lead(candidates: &[Candidate<'_, '_>]) -> bool {
    let plain = candidates
        .iter()
        .map(|one| &one.entry)
        .filter(|entry| entry.fields.current().is_some_and(|reading| reading.value.is_plain_number()));
    plain.filter_map(range_first).map(|first| if first { 1 } else { -1 }).sum::<i32>() > 0
}

/// Whether the row prints its range before its value; nothing if it has no range on that line.
fn range_first(entry: &Entry<'_, '_>) -> Option<bool> {
    let reading = entry.fields.current()?;
    let band = reading.bands.first().filter(|band| std::ptr::eq(band.first.strip, reading.value.strip))?;
    Some(band.first.start < reading.value.start)
}

/// Where a region's strong entries put their names, values and ranges.
pub(super) struct Body {
    names: Stacks,
    values: Stacks,
    ranges: Stacks,
    strong: usize,
    /// How many of them print the range after the value, and how many before.
    orders: [usize; 2],
    /// The lines of the first and the last of them.
    span: (usize, usize),
    /// The header is on this page, so the table starts at once.
    headed: bool,
    before_header: bool,
}

impl Body {
    /// `above` is the same table's body on the page before.
    pub fn of(candidates: &[Candidate<'_, '_>], region: &Region<'_, '_>, above: Option<&Self>) -> Self {
        let carried = |stacks: fn(&Self) -> &Stacks| {
            above
                .into_iter()
                .flat_map(move |above| stacks(above).all())
                .filter(|stack| stack.count > 1)
                .flat_map(|stack| [stack.bounds; 2])
        };
        let strong: Vec<&Entry<'_, '_>> =
            candidates.iter().filter(|one| one.is_strong()).map(|one| &one.entry).collect();
        let is_firm = |entry: &Entry<'_, '_>| {
            entry.fields.readings.iter().any(|reading| reading.value.is_plain_number() || !reading.bands.is_empty())
        };
        let orders = [false, true].map(|first| strong.iter().filter(|entry| range_first(entry) == Some(first)).count());
        let readings = || strong.iter().flat_map(|entry| &entry.fields.readings);
        Self {
            names: Stacks::of(
                strong
                    .iter()
                    .map(|entry| left_edge(&bounds_of(entry.name_lines[0]), 1.2 * entry.own[0].em()))
                    .chain(carried(|body| &body.names)),
            ),
            values: Stacks::of(readings().map(|reading| reading.value.bounds).chain(carried(|body| &body.values))),
            ranges: Stacks::of(
                readings()
                    .flat_map(|reading| &reading.bands)
                    .map(|band| band.first.bounds)
                    .chain(carried(|body| &body.ranges)),
            ),
            strong: strong.len(),
            orders,
            span: (
                strong.first().map_or(0, |entry| entry.line),
                strong.iter().rfind(|entry| is_firm(entry)).map_or(0, |entry| entry.line),
            ),
            headed: region.header.is_some() && !region.carried,
            before_header: region.before_header && orders == [0, 0],
        }
    }

    pub fn standing(&self, candidate: &Candidate<'_, '_>, in_notes: bool, after_result: bool) -> Standing {
        let Candidate { entry, verdict, .. } = candidate;
        let Some(reading) = entry.fields.current().or(entry.fields.readings.first()) else { return Standing::Other };
        let (known, strong, value) = (*verdict == Verdict::Test, candidate.is_strong(), &reading.value);
        let ranged = reading.bands.iter().any(|band| !in_notes || known || std::ptr::eq(band.first.strip, value.strip));
        let own = usize::from(strong);
        let name = bounds_of(entry.name_lines[0]);
        let name_in_line = self.names.count_at(&left_edge(&name, 0.5)) > own;
        let value_in_line = self.values.count_at(&value.bounds) > own;
        let column = reading.column.as_ref().filter(|column| column.role.holds_results());
        let under_title = column.is_some_and(|column| overlap(&column.bounds, &value.bounds) > -1.5 * value.em());
        let spaced = entry.name_lines.iter().all(|line| !std::ptr::eq(line[0].strip, value.strip))
            || entry
                .own
                .iter()
                .any(|token| token.follows_gap() && token.start <= value.start && token.bounds.left >= name.right);
        let inside = self.strong > 0 && (self.span.0..=self.span.1).contains(&entry.line);
        let near = self.strong > 0 && (self.span.0.saturating_sub(2)..=self.span.1 + 3).contains(&entry.line);
        let in_table = match column {
            Some(_) => {
                spaced
                    && (value_in_line || under_title || (strong && self.headed && self.strong <= 2))
                    && (name_in_line || self.strong <= own || (value_in_line && near))
                    && (self.headed || known || strong || near)
            }
            None => value_in_line && name_in_line && (spaced || strong) && (near || known || reading.unit.is_some()),
        };
        // Lines of running text and labelled lists have no columns to keep to.
        let unaligned = self.values.all().iter().all(|stack| stack.count < 3)
            || !spaced && self.values.all().len() > 1 && column.is_none() && name_in_line;
        let bounded = value.is_number() && !value.is_plain_number();
        let full = reading.unit.is_some() && ranged;

        if !known
            && entry.own.iter().filter(|token| token.is_word() && token.start > value.start).count() > 8
            && !ranged
        {
            return Standing::Other;
        }
        if !entry.name.contains(char::is_alphabetic) || is_method(&entry.name) {
            return if in_table { Standing::Unread } else { Standing::Other };
        }
        if !matches!(verdict, Verdict::Test | Verdict::Unknown)
            && !(in_table && full && !bounded && !in_notes && *verdict != Verdict::Prose)
        {
            return if in_table && full { Standing::Unread } else { Standing::Other };
        }
        if entry.fields.prose
            && !(in_table && (column.is_some() || ranged))
            && !(full && known && !bounded && !in_notes)
        {
            return Standing::Other;
        }
        // Where ranges follow results, a number after the range is an earlier result beside an empty cell.
        if column.is_none() && range_first(entry) == Some(true) && self.orders[0] >= self.orders[1].max(1) {
            return Standing::Unread;
        }
        if bounded && in_notes && !known && !(in_table && full) {
            return Standing::Other;
        }
        if bounded && !ranged {
            let among_ranges = column.is_none() && self.ranges.count_at(&value.bounds) > 0 && !value_in_line;
            let goal = in_notes && !(in_table && known && column.is_some() && inside)
                || (!known && mentions_band(&entry.name));
            if among_ranges || goal {
                return Standing::Other;
            }
            // After a table whose rows have ranges, a bare limit is a goal unless it runs straight on in the same columns.
            let ranged_table = self.orders.iter().sum::<usize>() >= 2;
            if (ranged_table || (!known && reading.unit.is_none()))
                && !inside
                && entry.tie == Tie::Beside
                && !(in_table && value_in_line && after_result)
            {
                return if in_table && value_in_line { Standing::Unconfirmed } else { Standing::Unread };
            }
            if !in_table
                && entry.tie != Tie::Labelled
                && !(known && reading.unit.is_some() && (unaligned || entry.tie != Tie::Beside))
            {
                return Standing::Unread;
            }
        }
        if !known && !ranged && entry.own.iter().find(|token| token.start > value.start).is_some_and(is_duration) {
            return Standing::Other;
        }
        // Above the page's first header there is a letterhead, with the patient's age and weight.
        if self.before_header && column.is_none() && !ranged {
            return if known && reading.unit.is_some_and(|unit| unit.text().contains(['/', '%'])) {
                Standing::Unconfirmed
            } else {
                Standing::Other
            };
        }
        if value.is_range() && !known && !ranged && reading.unit.is_none() {
            return Standing::Other;
        }
        let worded = !value.is_number();
        match entry.tie {
            _ if worded && in_notes && !(in_table && known) => Standing::Other,
            Tie::Labelled if known || full || (!in_notes && (worded || strong || ranged || reading.unit.is_some())) => {
                Standing::Result
            }
            Tie::Labelled => Standing::Unconfirmed,
            _ if value.kind == Kind::Word && in_notes => Standing::Other,
            _ if value.kind == Kind::Word && (ranged || reading.unit.is_some()) => Standing::Unread,
            _ if value.kind == Kind::Word => {
                if in_table && (self.headed || inside) {
                    if candidate.name.identify(None, None).is_some_and(|test| test.unit().is_none()) {
                        Standing::Result
                    } else {
                        Standing::Unconfirmed
                    }
                } else {
                    Standing::Other
                }
            }
            _ if in_table && column.is_some() && (!in_notes || strong || value_in_line && name_in_line) => {
                Standing::Result
            }
            _ if in_table
                && (strong && (ranged || !in_notes || inside || known)
                    || near && reading.unit.is_some() && !bounded && !mentions_band(&entry.name)
                    || !in_notes
                        && (known || inside || (after_result && !bounded) || reading.unit.is_some() || ranged)) =>
            {
                Standing::Result
            }
            _ if in_notes && !(full && known) => {
                if strong && known {
                    Standing::Unread
                } else {
                    Standing::Other
                }
            }
            _ if known && full
                || (strong || known && worded && name_in_line || bounded && known)
                    && (unaligned || spaced && column.is_some_and(|column| column.role == Role::Value))
                    && (known || name_in_line) =>
            {
                Standing::Result
            }
            Tie::Under if (known && strong) || (full && !in_notes) => Standing::Result,
            Tie::Under if self.headed && near && name_in_line => Standing::Unconfirmed,
            _ if (known
                || (inside
                    && reading.unit.is_some()
                    && starts_with_test(entry.name_lines[0])
                    && !mentions_band(&entry.name)))
                && unaligned
                && name_in_line
                && near =>
            {
                Standing::Result
            }
            _ if in_table
                || full
                || (known && (spaced || unaligned || entry.tie == Tie::Under))
                || (unaligned && name_in_line && inside) =>
            {
                Standing::Unconfirmed
            }
            _ if known || (spaced && reading.unit.is_some_and(|unit| unit.text().contains('/'))) => Standing::Unread,
            _ => Standing::Other,
        }
    }
}
