//! What speaks for and against an entry being a result, measured against the rows around it.

use chartgate_reader::Rect;

use super::asides::Anchor;
use super::candidates::Candidate;
use crate::layout::entries::Entry;
use crate::layout::fields::Reading;
use crate::layout::geometry::{Stacks, left_edge, overlap};
use crate::layout::regions::Region;
use crate::layout::tokens::{Token, bounds_of};
use crate::layout::verdict::Verdict;
use crate::layout::wrapping::split_unit;

/// Where a region's strong entries put their names, values and ranges.
pub(super) struct Body {
    names: Stacks,
    values: Stacks,
    ranges: Stacks,
    strong: usize,
    /// The lines of the first and the last of them.
    span: Option<(usize, usize)>,
    /// How many of them print the range after the value, and how many before.
    pub ranges_after: usize,
    pub ranges_before: usize,
    /// The header is on this page, so the table starts at once.
    pub headed: bool,
    /// A header follows on this page, and nothing here has a range.
    pub letterhead: bool,
}

/// What came before an entry.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    /// It is under a comment's heading or among bands.
    pub in_notes: bool,
    /// The line before it is a result.
    pub after_result: bool,
    /// The report has already given this test.
    pub reported: bool,
    /// A line next to it has nothing but a limit, as the lines of a table of grades do.
    pub beside_grade: bool,
    /// A line of ranges, or their label, has come since the last result, or is next to it.
    pub among_ranges: bool,
    /// A line of grades' titles has come since the last result.
    pub under_grades: bool,
    /// The table's last result, and its last of this test.
    pub anchor: Option<Anchor<'a>>,
    pub namesake: Option<Anchor<'a>>,
}

pub(super) struct Signs<'s, 't, 'a> {
    pub body: &'s Body,
    pub candidate: &'s Candidate<'t, 'a>,
    pub reading: &'s Reading<'a>,
    pub setting: Setting<'a>,
    pub known: bool,
    pub strong: bool,
    pub ranged: bool,
    pub has_unit: bool,
    /// The header gives its value a column of results.
    pub titled: bool,
    /// More than a space stands between its name and its value.
    pub spaced: bool,
    pub name_in_line: bool,
    pub value_in_line: bool,
    /// It lies between the first and the last strong entry, or within a few lines of them.
    pub inside: bool,
    pub near: bool,
}

impl Body {
    /// `above` is the same table's body on the page before.
    pub fn of(candidates: &[Candidate<'_, '_>], region: &Region<'_, '_>, above: Option<&Self>) -> Self {
        let strong: Vec<&Candidate<'_, '_>> = candidates.iter().filter(|one| is_strong(one)).collect();
        let stacks = |own: &mut dyn Iterator<Item = Rect>, of: fn(&Self) -> &Stacks| {
            let carried = above.into_iter().flat_map(|above| of(above).all()).filter(|stack| stack.count > 1);
            Stacks::of(own.chain(carried.flat_map(|stack| [stack.bounds; 2])))
        };
        let start = |entry: &Entry<'_, '_>| left_edge(&bounds_of(entry.name_lines[0]), 1.2 * entry.own[0].em());
        let readings = || strong.iter().flat_map(|one| &one.entry.fields.readings);
        let ranges = &mut readings().flat_map(|reading| &reading.bands).map(|band| band.first.bounds);
        // A bare limit does not lengthen a table: it may be the first of a list of goals.
        let is_firm = |reading: &Reading<'_>| reading.value.is_plain_number() || !reading.bands.is_empty();
        let last = strong.iter().rfind(|one| one.entry.fields.readings.iter().any(is_firm));
        let with_range = |first| strong.iter().filter(|one| one.range_first() == Some(first)).count();
        Self {
            names: stacks(&mut strong.iter().map(|one| start(&one.entry)), |body| &body.names),
            values: stacks(&mut readings().map(|reading| reading.value.bounds), |body| &body.values),
            ranges: stacks(ranges, |body| &body.ranges),
            strong: strong.len(),
            span: strong.first().map(|first| (first.entry.line, last.map_or(0, |last| last.entry.line))),
            ranges_after: with_range(false),
            ranges_before: with_range(true),
            headed: region.header.is_some() && !region.carried,
            letterhead: region.before_header && with_range(false) + with_range(true) == 0,
        }
    }

    pub fn has_ranges(&self) -> bool {
        self.ranges_after + self.ranges_before > 0
    }

    /// Nothing for an entry that has no value.
    pub fn signs<'s, 't, 'a>(
        &'s self,
        candidate: &'s Candidate<'t, 'a>,
        setting: Setting<'a>,
    ) -> Option<Signs<'s, 't, 'a>> {
        let entry = &candidate.entry;
        let reading = entry.fields.current().or(entry.fields.readings.first())?;
        let (known, strong, value) = (candidate.verdict == Verdict::Test, is_strong(candidate), &reading.value);
        let name = bounds_of(entry.name_lines[0]);
        let is_gap =
            |token: &Token<'_>| token.follows_gap() && token.start <= value.start && token.bounds.left >= name.right;
        let within = |before, after| {
            self.span.is_some_and(|(first, last)| (first.saturating_sub(before)..=last + after).contains(&entry.line))
        };
        Some(Signs {
            body: self,
            candidate,
            reading,
            setting,
            known,
            strong,
            // Among bands, the range on the next line is the next band's.
            ranged: reading.bands.iter().any(|band| !setting.in_notes || known || band.first.is_beside(value)),
            has_unit: reading.unit.is_some(),
            titled: reading.column.as_ref().is_some_and(|column| column.role.holds_results()),
            spaced: entry.name_lines.iter().all(|line| !line[0].is_beside(value)) || entry.own.iter().any(is_gap),
            name_in_line: self.names.count_at(&left_edge(&name, 0.5)) > usize::from(strong),
            value_in_line: self.values.count_at(&value.bounds) > usize::from(strong),
            inside: within(0, 0),
            near: within(2, 3),
        })
    }
}

impl Signs<'_, '_, '_> {
    /// It has a unit and a range.
    pub fn is_full(&self) -> bool {
        self.has_unit && self.ranged
    }

    /// Its name and value stand where the table's do.
    pub fn is_in_table(&self) -> bool {
        let Self { body, known, strong, spaced, name_in_line, value_in_line, near, .. } = *self;
        let Some(column) = self.reading.column.as_ref().filter(|_| self.titled) else {
            return value_in_line && name_in_line && (spaced || strong) && (near || known || self.has_unit);
        };
        let value = &self.reading.value;
        let under_title = overlap(&column.bounds, &value.bounds) > -1.5 * value.em();
        let value_placed = value_in_line || under_title || (strong && body.headed && body.strong <= 2);
        let name_placed = name_in_line || body.strong <= usize::from(strong) || (value_in_line && near);
        spaced && value_placed && name_placed && (body.headed || known || strong || near)
    }

    /// Lines of running text and labelled lists have no columns to keep to.
    pub fn is_in_list(&self) -> bool {
        let stacks = self.body.values.all();
        stacks.iter().all(|stack| stack.count < 3)
            || (!self.spaced && !self.titled && self.name_in_line && stacks.len() > 1)
    }

    /// Its value stands where other rows have their ranges.
    pub fn is_among_ranges(&self) -> bool {
        !self.titled && !self.value_in_line && self.body.ranges.count_at(&self.reading.value.bounds) > 0
    }
}

/// Two of a known name, a unit, a range and a column of results: it would be taken for a result in any table.
fn is_strong(candidate: &Candidate<'_, '_>) -> bool {
    let Candidate { entry, verdict, .. } = candidate;
    let Some(reading) = entry.fields.readings.first().filter(|reading| reading.value.is_number()) else { return false };
    let titled = reading.column.is_some() && reading.value.opens;
    let (unit, ranged) = (reading.unit.is_some() || split_unit(&entry.name).is_some(), !reading.bands.is_empty());
    let count = [*verdict == Verdict::Test, unit, ranged, titled].into_iter().filter(|sign| *sign).count();
    let firm = ranged || (!candidate.lasts() && (reading.value.is_plain_number() || (titled && unit)));
    matches!(verdict, Verdict::Test | Verdict::Unknown) && !entry.fields.prose && firm && count >= 2
}
