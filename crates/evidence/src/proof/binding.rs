//! Binding: this name and this value are the only pairing in their row. `stacks` proves the same for cards.

use crate::Finding;
use crate::layout::codes::{COLUMN_UNCLEAR, VALUE_AMBIGUOUS};
use crate::layout::{Entry, Reading, same_unit};
use crate::rows::Draft;

/// The other numbers and columns that could be this result's.
pub(super) fn doubts(draft: &Draft<'_>, entry: &Entry<'_, '_>) -> Vec<Finding> {
    let (reading, fields) = (&draft.reading, &entry.fields);
    let value = reading.value.text();
    let rival = reading.column.as_ref().zip(reading.rival.as_ref());
    let rival = rival.map(|(own, rival)| format!("{value} could be under \"{}\" or under \"{rival}\"", own.printed()));
    let contested = reading.contested.then(|| format!("{value} is in one of several untitled columns of numbers"));
    let twin = fields.readings.iter().find(|other| is_twin(reading, other)).map(|twin| twin.value.text());
    // In `6.1  <5.7`, the second is more likely the range, whatever the titles say.
    let passed = fields.passed.as_ref().filter(|_| reading.value.is_bound() && reading.bands.is_empty());
    let ambiguous = twin.or(fields.strays.first().or(passed).map(|other| other.text())).map(|other| {
        VALUE_AMBIGUOUS.says(format!("the row has {value} and {other}, and nothing shows which is the result"))
    });
    rival.or(contested).map(|message| COLUMN_UNCLEAR.says(message)).into_iter().chain(ambiguous).collect()
}

/// Two current values that neither a unit nor a date tells apart.
fn is_twin(one: &Reading<'_>, other: &Reading<'_>) -> bool {
    let column = |reading: &Reading<'_>| reading.column.as_ref().map(|column| column.bounds);
    let same_units = match (one.unit, other.unit) {
        (Some(a), Some(b)) => same_unit(&a, &b),
        (None, None) => true,
        // The row's one unit may be that of either number under a title.
        _ => column(one).is_some() && column(one) == column(other) && !one.touches_unit() && !other.touches_unit(),
    };
    let undated = one.column_date().is_none() && other.column_date().is_none();
    let both_current = !one.previous && !other.previous && one.value.start != other.value.start;
    both_current && same_units && (undated || column(one) == column(other))
}
