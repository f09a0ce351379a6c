//! Relates rows to each other: marks results that are printed twice, and the earlier results of a series.

use chartgate_terms::{Number, Unit, convert, fold};
use foldhash::{HashMap, HashMapExt, HashSet};
use jiff::civil::{Date, Time};

use super::draft::Draft;
use crate::Row;

/// Marks repeats and earlier results. `drafts` and `rows` correspond by index.
pub(crate) fn relate(rows: &mut [Row], drafts: &[Draft<'_>]) {
    let names: Vec<String> = rows.iter().map(|row| fold(&row.analyte)).collect();
    offer_short_names(rows, drafts, &names);
    mark_earlier(rows, drafts, &names);
    let mut seen = HashMap::new();
    for at in 0..rows.len() {
        let row = &rows[at];
        let key = (
            &names[at],
            row.value.clone(),
            row.comparator,
            row.unit.clone(),
            row.collected,
            row.collected_time,
            row.specimen.clone(),
            row.earlier,
        );
        let first = *seen.entry(key).or_insert(at);
        let restated = (at.saturating_sub(6)..at)
            .find(|&before| names[before] == names[at] && restates(row, &rows[before], &drafts[at]));
        // Two isolates or two timed samples can give the same value under the same name.
        let summarised = first < at
            && drafts[at].naming.parsed.is_known()
            && (rows[first].section != row.section || rows[first].page != row.page);
        rows[at].repeats = restated.or(summarised.then_some(first)).map(|first| rows[first].repeats.unwrap_or(first));
    }
}

/// A name that may have wrapped is also known by its first line, unless that is another row's name.
fn offer_short_names(rows: &mut [Row], drafts: &[Draft<'_>], names: &[String]) {
    let taken: HashSet<&String> = names.iter().collect();
    for (row, draft) in rows.iter_mut().zip(drafts) {
        row.other_names.extend(draft.naming.short_name.clone().filter(|short| !taken.contains(&fold(short))));
    }
}

/// Where each row has its own date, a test's older rows are earlier results.
fn mark_earlier(rows: &mut [Row], drafts: &[Draft<'_>], names: &[String]) {
    let dated = |at: &usize| drafts[*at].date.is_some() && !drafts[*at].reading.previous;
    let series = |row: &Row, at: usize| (&names[at], row.unit.clone(), row.specimen.clone());
    let mut latest: HashMap<_, (Option<Date>, Option<Time>)> = HashMap::new();
    for at in (0..rows.len()).filter(dated) {
        let day = latest.entry(series(&rows[at], at)).or_default();
        *day = (*day).max((rows[at].collected, rows[at].collected_time));
    }
    for at in (0..rows.len()).filter(dated) {
        let row = &mut rows[at];
        row.earlier |=
            row.collected.is_some() && latest.get(&series(row, at)).is_some_and(|(day, _)| row.collected < *day);
    }
}

/// The same result in a second unit. A count beside its percentage is a result of its own.
fn restates(row: &Row, before: &Row, draft: &Draft<'_>) -> bool {
    let test = |row: &Row| draft.test(row);
    let unit = |row: &Row| Unit::parse(row.unit.as_deref()?);
    let converts = || convert(Number::parse(&before.value)?, &unit(before)?, &unit(row)?, None);
    let same_test = || test(row).zip(test(before)).is_some_and(|(a, b)| a.key() == b.key());
    let one_row = row.boxes.analyte == before.boxes.analyte && row.page == before.page;
    let percent = |row: &Row| row.unit.as_deref() == Some("%");
    one_row
        && row.unit != before.unit
        && (row.collected, row.earlier) == (before.collected, before.earlier)
        && (same_test() || converts().is_some() || (test(row).is_none() && percent(row) == percent(before)))
}
