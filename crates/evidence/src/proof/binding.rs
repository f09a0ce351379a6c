//! Binding: this name, value, unit and date are the only pairing in their row. `stacks` proves the same for cards.

use chartgate_terms::{Name, Unit};

use super::role::Kept;
use crate::Finding;
use crate::geometry::{Stacks, overlap};
use crate::layout::codes::{COLUMN_UNCLEAR, VALUE_AMBIGUOUS};
use crate::layout::{Block, Entry, Reading, Role, Tie, looks_like_unit, same_unit};
use crate::methods::mentions_method;
use crate::rows::Draft;
use crate::tokens::{Kind, Token, bounds_of, leading_numbers, text_of, wide_cells};

/// Where a block's rows have several numbers that nothing tells apart. A row with only one there is no clearer.
pub(super) fn contested(block: &Block<'_, '_>, kept: &Kept<'_, '_, '_>) -> Stacks {
    let rivals = |entry: &Entry<'_, '_>| {
        let reading = entry.reading().filter(|reading| reading.column_date().is_none())?;
        let rival = twin(reading, entry).or(stray(entry)).filter(|rival| rival.follows_gap())?;
        Some(entry.fields.strays.iter().chain([&reading.value, rival]).map(|token| token.bounds).collect::<Vec<_>>())
    };
    let rows: Vec<_> = kept.iter().filter_map(|(entry, _)| rivals(entry)).collect();
    // With no titles, values in several columns before one column of units are of several times.
    let untitled = || {
        kept.iter()
            .filter_map(|(entry, _)| entry.reading())
            .filter(|own| own.column.is_none() && own.value.follows_gap())
    };
    let units = Stacks::of(untitled().filter_map(|own| own.unit).filter(Token::follows_gap).map(|unit| unit.bounds));
    let tabled = || untitled().filter(|own| own.unit.is_some_and(|unit| units.count_at(&unit.bounds) > 2));
    let values = Stacks::of(tabled().map(|own| own.value.bounds));
    let has_several = block.entries.iter().any(|entry| {
        entry.fields.strays.iter().any(Token::follows_gap)
            && (entry.fields.unit().is_some() || !entry.fields.range.is_empty())
    });
    match values.all().len() {
        2.. if has_several => values,
        _ => Stacks::of(rows.iter().filter(|_| rows.len() > 1 && rows.len() * 3 >= kept.len()).flatten().copied()),
    }
}

/// The other numbers, names and columns that could be this result's.
pub(super) fn doubts<'a>(
    draft: &Draft<'a>,
    entry: &Entry<'_, 'a>,
    block: &Block<'_, 'a>,
    contested: &Stacks,
) -> Vec<Finding> {
    let reading = &draft.reading;
    let value = reading.value.text();
    // A limit or a word is the result only where the row has no plain number to spare.
    let is_second =
        entry.reading().is_some_and(|first| !first.value.is(&reading.value)) && reading.column_date().is_none();
    let doubted = !reading.value.is_plain_number() || entry.fields.prose || is_second;
    let spare = spare_numbers(entry, block).find(|_| doubted && !reading.previous);
    let is_before =
        |word: &&Token<'_>| word.follows_gap() && word.start > entry.own[0].start && word.start < reading.value.start;
    let is_spare = |word: &&Token<'_>| {
        word.is_word_result()
            && !word.is_flag()
            && !entry
                .fields
                .range
                .iter()
                .chain(entry.fields.readings.iter().map(|own| &own.value))
                .any(|used| used.is(word))
    };
    let spare =
        spare.or_else(|| entry.own.iter().filter(is_before).find(is_spare).filter(|_| reading.value.is_word_result()));
    let other = twin(reading, entry)
        .or(stray(entry))
        .or(spare)
        .or_else(|| other_row(draft, entry))
        .or_else(|| across_date(entry))
        .or_else(|| other_name(draft, entry))
        .or_else(|| nearer_unit(draft, entry, block));
    let ambiguous = other.map(|other| {
        VALUE_AMBIGUOUS.says(format!("the row has {value} and {}, and nothing shows which is the result", other.text()))
    });
    let rival = reading.column.as_ref().zip(reading.rival.as_ref());
    let rival = rival.map(|(own, rival)| format!("{value} could be under \"{}\" or under \"{rival}\"", own.printed()));
    let is_contested = reading.contested || (other.is_none() && contested.count_at(&reading.value.bounds) > 0);
    let untitled = is_contested.then(|| format!("{value} is in one of several untitled columns of numbers"));
    rival.or(untitled).map(|message| COLUMN_UNCLEAR.says(message)).into_iter().chain(ambiguous).collect()
}

/// Takes away a date that nothing names, where its line has another number or date that it could go with.
pub(super) fn check_date(draft: &mut Draft<'_>, entry: &Entry<'_, '_>, block: &Block<'_, '_>) {
    let Some((date, false)) = draft.date else { return };
    let is_shared = match block.lines.iter().find(|line| line[0].is_beside(&date)) {
        Some(line) if !date.is_beside(&entry.own[0]) => {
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

/// It ends the row's one range, after the value.
fn is_limit(entry: &Entry<'_, '_>, number: &Token<'_>) -> bool {
    entry.reading().is_some_and(|own| matches!(&own.bands[..], [only] if only.has(number)))
}

/// A header with several dates is a cumulative sheet's only if some row has a value under more than one.
pub(super) fn is_series(kept: &Kept<'_, '_, '_>) -> bool {
    kept.iter().any(|(entry, _)| entry.fields.readings.iter().filter(|own| own.column_date().is_some()).count() > 1)
}

/// Why the date over a value may not be its own. `values` are where the block's rows have theirs.
pub(super) fn unproved_date(draft: &Draft<'_>, values: &Stacks, has_series: bool) -> Option<Finding> {
    let (column, value) = (draft.reading.column.as_ref()?, &draft.reading.value);
    let date = column.date.filter(|_| draft.series.len() > 1 || draft.reading.previous)?;
    let stack = values.position(&value.bounds).map_or(value.bounds, |at| values.all()[at].bounds);
    let is_under = overlap(&column.bounds, &stack) > -2.5 * value.em();
    // Where no row has two dated values, the dates may be one test's history.
    let is_series = has_series || draft.series.len() < 2 || draft.naming.parsed.is_known();
    let message = format!("nothing shows that {} is the date of {}", date.text(), draft.naming.analyte);
    (!is_under || !is_series).then(|| COLUMN_UNCLEAR.says(message))
}

/// The plain numbers after a row's name that are no value or limit, and are in no column known to hold others.
fn spare_numbers<'e, 'a>(entry: &'e Entry<'_, 'a>, block: &'e Block<'_, 'a>) -> impl Iterator<Item = &'e Token<'a>> {
    let name = bounds_of(entry.name_lines[0]);
    let is_used = |number: &Token<'a>| {
        let columns = block.header.iter().flat_map(|header| &header.columns);
        let mut others = columns.filter(|column| matches!(column.role, Role::Code | Role::Other | Role::Previous));
        let is_limit = |reading: &Reading<'a>| reading.bands.iter().any(|band| band.has(number));
        entry.fields.readings.iter().any(|reading| reading.value.is(number) || is_limit(reading))
            || others.any(|column| column.is_over(&number.bounds))
    };
    let is_spare =
        move |number: &&Token<'a>| number.is_plain_number() && number.bounds.left > name.right && !is_used(number);
    leading_numbers(entry.own).filter(is_spare)
}

/// The value of a row beside this one, if its value, unit or range lies beyond that.
fn other_row<'e, 'a>(draft: &Draft<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let (reading, value) = (&draft.reading, &draft.reading.value);
    let between = |from: f32, to: &Token<'a>| {
        let to = if to.is_beside(value) { to.bounds.left } else { from };
        entry.own.iter().filter(move |token| token.opens && (from..to).contains(&token.bounds.left))
    };
    let before = between(bounds_of(entry.name_lines[0]).right, value);
    let is_name = |token: &Token<'a>| token.is_word() && token.text().len() > 2 && !mentions_method(token.text());
    let first = before.clone().find(|token| token.is_plain_number());
    let named = first.filter(|first| {
        before
            .clone()
            .next_back()
            .is_some_and(|last| last.start > first.start && is_name(last) && !last.text().contains('/'))
    });
    let parts = reading.unit.iter().chain(reading.bands.first().map(|band| &band.first));
    let past_range = |part| {
        between(value.bounds.right, part).skip_while(|token| !token.is_range()).find(|token| token.is_plain_number())
    };
    named
        .or_else(|| parts.clone().find_map(past_range))
        .filter(|_| !reading.previous && reading.column_date().is_none())
}

/// A number that could be the result. After `name: value unit`, a bare one further along could not.
fn stray<'e, 'a>(entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let is_labelled = |reading: &Reading<'a>| {
        let before = entry.own.iter().rfind(|token| token.start < reading.value.start && token.kind != Kind::Sign);
        let has_unit =
            entry.own.iter().any(|next| reading.value.touches(next) && reading.unit.is_some_and(|unit| unit.is(next)));
        before.is_some_and(|colon| colon.text() == ":") && has_unit && entry.fields.readings.len() == 1
    };
    let is_bare =
        |number: &Token<'a>| number.opens && entry.own.iter().all(|next| !(number.touches(next) && next.is_unit()));
    let is_unit = |token: &Token<'a>| entry.fields.unit().is_some_and(|unit| unit.is(token));
    entry
        .fields
        .strays
        .iter()
        .filter(|token| !is_unit(token))
        .find(|number| !(is_bare(number) && entry.reading().is_some_and(is_labelled)))
}

/// Another test's name, or a name with its own unit, on the value's line and before it.
fn other_name<'e, 'a>(draft: &Draft<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let is_other = |cell: &&[Token<'a>]| {
        let is_own = entry.name.contains(text_of(cell))
            || draft
                .naming
                .lines
                .iter()
                .any(|name| name.is_beside(&cell[0]) && name.end > cell[0].start && entry.tie != Tie::Follows);
        let is_another = || {
            let other = Name::parse(text_of(cell));
            entry.is_known() && other.is_known() && !other.keys().any(|key| entry.parsed.keys().any(|own| own == key))
        };
        !is_own
            && cell[0].is_word()
            && cell[0].start < draft.reading.value.start
            && !cell.iter().any(Token::is_number)
            && (text_of(cell).len() > 4 && is_another()
                || entry.tie == Tie::Beside
                    && cell.len() > 1
                    && looks_like_unit(&cell[cell.len() - 1])
                    && entry.name_lines[0].last().is_some_and(looks_like_unit))
    };
    // A line with a code of its own goes on with no other row.
    let words = wide_cells(entry.own)
        .take_while(|cell| cell[0].is_word() || cell[0].is_unit())
        .filter(|cell| cell[0].is_word());
    let code = words.clone().nth(1).filter(|_| entry.tie == Tie::Follows).map(|cell| &cell[0]);
    wide_cells(entry.own).find(is_other).map(|cell| &cell[0]).or(code)
}

/// A unit straight after the value that is not the one it was given, or the dash and the number that make it a limit.
fn nearer_unit<'e, 'a>(draft: &Draft<'a>, entry: &Entry<'_, 'a>, block: &'e Block<'_, 'a>) -> Option<&'e Token<'a>> {
    let (value, unit) = (&draft.reading.value, draft.reading.unit?);
    let around = block.lines[entry.line.saturating_sub(1)..].iter().take(3);
    let level =
        around.filter(|line| (line[0].baseline() - value.baseline()).abs() < 0.6 * value.em()).flat_map(|line| *line);
    let after = level.filter(|token| token.bounds.left >= value.bounds.right - 0.5 && token.kind != Kind::Mark);
    let next = after.clone().min_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left))?;
    let is_second = entry.reading().is_some_and(|first| !first.value.is(value))
        && draft.reading.column_date().is_none()
        && !draft.reading.previous;
    let opens_range =
        is_second && next.is_dash() && after.clone().any(|high| next.touches(high) && high.is_plain_number());
    let is_other = looks_like_unit(next)
        && !same_unit(next, &unit)
        && overlap(&next.bounds, &unit.bounds) <= 0.0
        && draft.reading.column.as_ref().is_none_or(|column| column.unit.is_none());
    (is_other || opens_range).then_some(next)
}

/// A date between two numbers may go with either, unless a title says which of them is the earlier result.
fn across_date<'e, 'a>(entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let [first, second, ..] = &entry.fields.readings[..] else { return None };
    let date =
        second.date.filter(|date| second.column.is_none() && date.is_beside(&first.value) && date.follows_gap())?;
    let is_next = entry.own.iter().find(|token| token.start > first.value.start).is_some_and(|next| next.is(&date));
    (is_next && date.start < second.value.start).then_some(&second.value)
}

/// Another current value that neither a unit nor a date tells apart from this one.
fn twin<'e, 'a>(one: &Reading<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let column = |reading: &Reading<'_>| reading.column.as_ref().map(|column| column.bounds);
    let is_twin = |other: &&Reading<'a>| {
        let unit = |reading: &Reading<'a>| {
            reading.unit.filter(|unit| unit.text().contains(['/', '%']) || Unit::parse(unit.text()).is_some())
        };
        let same_units = match (unit(one), unit(other)) {
            // A result keeps its comparator, or its lack of one, in every unit.
            _ if one.value.is_bound() != other.value.is_bound() && column(one) == column(other) => true,
            (Some(a), Some(b)) => same_unit(&a, &b),
            (None, _) => true,
            // The row's one unit may be that of either number.
            _ => other.value.is_bound() || column(one).is_some() && column(one) == column(other) && !one.touches_unit(),
        };
        let undated =
            one.column_date().and_then(|date| date.date()) == other.column_date().and_then(|date| date.date());
        let both_current = !one.previous && !other.previous && one.value.start != other.value.start;
        both_current && same_units && (undated || column(one) == column(other))
    };
    entry.fields.readings.iter().find(is_twin).map(|twin| &twin.value)
}
