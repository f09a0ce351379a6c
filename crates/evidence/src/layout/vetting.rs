//! Which entries are results. Letterheads, comments and tables of bands have names with numbers too.

use chartgate_terms::Name;

use super::entries::{Entry, Tie};
use super::geometry::{Stacks, left_edge, overlap};
use super::header::Role;
use super::names::{Verdict, mentions_band};
use super::tokens::{Kind, bounds_of};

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
    /// Two of a known name, a unit and a range: it would be taken for a result anywhere in a table.
    fn is_strong(&self) -> bool {
        let Some(reading) = self.entry.fields.readings.first() else { return false };
        let signs = [self.verdict == Verdict::Test, reading.unit.is_some(), !reading.bands.is_empty()];
        matches!(self.verdict, Verdict::Test | Verdict::Unknown)
            && !self.entry.fields.prose
            && reading.value.is_number()
            && (reading.value.is_plain_number() || !reading.bands.is_empty())
            && signs.iter().filter(|sign| **sign).count() >= 2
    }
}

/// Where a region's strong entries put their names, values and ranges.
pub(super) struct Body {
    names: Stacks,
    values: Stacks,
    ranges: Stacks,
    strong: usize,
    /// The lines of the first and the last of them.
    span: (usize, usize),
    /// The header is on this page, so the table starts at once.
    headed: bool,
}

impl Body {
    pub fn of(candidates: &[Candidate<'_, '_>], headed: bool) -> Self {
        let strong: Vec<&Entry<'_, '_>> =
            candidates.iter().filter(|one| one.is_strong()).map(|one| &one.entry).collect();
        let readings = || strong.iter().flat_map(|entry| &entry.fields.readings);
        Self {
            names: Stacks::of(
                strong.iter().map(|entry| left_edge(&bounds_of(entry.name_lines[0]), 1.2 * entry.own[0].em())),
            ),
            values: Stacks::of(readings().map(|reading| reading.value.bounds)),
            ranges: Stacks::of(readings().flat_map(|reading| &reading.bands).map(|band| band.first.bounds)),
            strong: strong.len(),
            span: (strong.first().map_or(0, |entry| entry.line), strong.last().map_or(0, |entry| entry.line)),
            headed,
        }
    }

    pub fn standing(&self, candidate: &Candidate<'_, '_>, in_notes: bool) -> Standing {
        let Candidate { entry, verdict, .. } = candidate;
        let Some(reading) = entry.fields.current().or(entry.fields.readings.first()) else { return Standing::Other };
        let (known, strong, value) = (*verdict == Verdict::Test, candidate.is_strong(), &reading.value);
        let ranged = !reading.bands.is_empty();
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
                    && (value_in_line || under_title)
                    && (name_in_line || self.strong <= own || (value_in_line && inside))
                    && (self.headed || known || strong || near)
            }
            None => value_in_line && name_in_line && (spaced || strong) && (near || known),
        };
        // Lines of running text and labelled lists have no columns to keep to.
        let unaligned = self.values.all().iter().all(|stack| stack.count < 3)
            || !spaced && self.values.all().len() > 1 && column.is_none() && name_in_line;
        let bounded = value.is_number() && !value.is_plain_number();
        let full = reading.unit.is_some() && ranged;

        if !matches!(verdict, Verdict::Test | Verdict::Unknown)
            && !(in_table && full && !bounded && !in_notes && *verdict != Verdict::Prose)
        {
            return if in_table && full { Standing::Unread } else { Standing::Other };
        }
        if entry.fields.prose && !(in_table && (column.is_some() || ranged)) {
            return Standing::Other;
        }
        if bounded && !ranged {
            let among_ranges = column.is_none() && self.ranges.count_at(&value.bounds) > 0 && !value_in_line;
            let goal = in_notes && !(in_table && known && column.is_some() && inside)
                || (!known && mentions_band(&entry.name));
            if among_ranges || goal {
                return Standing::Other;
            }
            if !in_table
                && entry.tie != Tie::Labelled
                && !(known && reading.unit.is_some() && (unaligned || entry.tie != Tie::Beside))
            {
                return Standing::Unread;
            }
        }
        let worded = !value.is_number();
        match entry.tie {
            _ if worded && in_notes && !(in_table && known) => Standing::Other,
            Tie::Labelled if known || full || (!in_notes && (worded || strong || ranged || reading.unit.is_some())) => {
                Standing::Result
            }
            Tie::Labelled => Standing::Unconfirmed,
            _ if value.kind == Kind::Word => {
                if in_table && (self.headed || inside) {
                    if known || !entry.fields.range.is_empty() { Standing::Result } else { Standing::Unconfirmed }
                } else {
                    Standing::Other
                }
            }
            _ if in_table && column.is_some() && (!in_notes || strong || value_in_line && name_in_line) => {
                Standing::Result
            }
            _ if in_table
                && (strong && (ranged || !in_notes || inside)
                    || !in_notes && (known || inside || reading.unit.is_some() || ranged)) =>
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
            Tie::Under if known && strong => Standing::Result,
            _ if known && unaligned && name_in_line && near => Standing::Result,
            _ if in_table
                || full
                || (known && (spaced || unaligned || entry.tie == Tie::Under))
                || (unaligned && name_in_line && inside) =>
            {
                Standing::Unconfirmed
            }
            _ if strong || known || (spaced && reading.unit.is_some()) => Standing::Unread,
            _ => Standing::Other,
        }
    }
}
