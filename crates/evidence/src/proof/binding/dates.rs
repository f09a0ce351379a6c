//! Whether a date on a row, or over its column, is this value's.

use super::rivals::spare_numbers;
use crate::Finding;
use crate::geometry::{Stacks, overlap};
use crate::layout::codes::COLUMN_UNCLEAR;
use crate::layout::{Block, Entry};
use crate::proof::role::Kept;
use crate::rows::Draft;
use crate::tokens::{Kind, Token};

/// Drops an unlabelled date if its line has another number or date that it could belong with.
pub fn drop_if_shared(draft: &mut Draft<'_>, entry: &Entry<'_, '_>, block: &Block<'_, '_>) {
    let Some((date, false)) = draft.date else { return };
    let is_shared = match block.lines.iter().find(|line| line[0].is_on_line_of(&date)) {
        Some(line) if !date.is_on_line_of(&entry.own[0]) => {
            line.iter().any(|token| token.is_plain_number() || (token.date().is_some() && !token.is(&date)))
        }
        _ => {
            let before = entry.own.iter().rfind(|token| token.start < date.start && token.kind != Kind::Mark);
            before.is_some_and(|other| other.is_number() && !other.is(&draft.reading.value) && !is_limit(entry, other))
                || spare_numbers(entry, block).next().is_some()
                || entry.fields.readings.iter().any(|other| other.previous && other.date.is_none())
        }
    };
    draft.date.take_if(|_| is_shared);
}

/// Whether the number is part of the row's only range.
fn is_limit(entry: &Entry<'_, '_>, number: &Token<'_>) -> bool {
    entry.reading().is_some_and(|own| matches!(&own.bands[..], [only] if only.has(number)))
}

/// A header with several dates is a cumulative sheet's only if some row has a value under more than one.
pub fn is_series(kept: &Kept<'_, '_, '_>) -> bool {
    kept.iter().any(|(entry, _)| entry.fields.readings.iter().filter(|own| own.column_date().is_some()).count() > 1)
}

/// A finding if the date over a value may not be its own. `values` gives the positions of the block's values.
pub fn unproved(draft: &Draft<'_>, values: &Stacks, has_series: bool) -> Option<Finding> {
    let (column, value) = (draft.reading.column.as_ref()?, &draft.reading.value);
    let date = column.date.filter(|_| draft.series.len() > 1 || draft.reading.previous)?;
    let stack = values.position(&value.bounds).map_or(value.bounds, |at| values.all()[at].bounds);
    let is_under = overlap(&column.bounds, &stack) > -2.5 * value.em() || column.is_over(&value.bounds);
    // Where no row has two dated values, the dates may be one test's history.
    let is_series = has_series || draft.series.len() < 2 || draft.naming.parsed.is_known();
    let message = format!("nothing shows that {} is the date of {}", date.text(), draft.naming.analyte);
    (!is_under || !is_series).then(|| COLUMN_UNCLEAR.says(message))
}
