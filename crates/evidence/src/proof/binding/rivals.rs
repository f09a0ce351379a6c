//! Finds anything else on a row that could be its result, its name or its unit.

use chartgate_terms::{Name, Unit};

use crate::geometry::overlap;
use crate::layout::{Block, Entry, Pairing, Reading, Role, looks_like_unit, same_unit};
use crate::lexicon::Sense;
use crate::methods::mentions_method;
use crate::rows::Draft;
use crate::tokens::{Kind, Token, bounds_of, leading_numbers, text_of, wide_cells};

pub(super) fn any<'e, 'a>(
    draft: &Draft<'a>,
    entry: &'e Entry<'_, 'a>,
    block: &'e Block<'_, 'a>,
) -> Option<&'e Token<'a>> {
    twin(&draft.reading, entry)
        .or_else(|| stray(entry))
        .or_else(|| plainer_number(&draft.reading, entry, block))
        .or_else(|| earlier_word(&draft.reading, entry))
        .or_else(|| other_row(draft, entry))
        .or_else(|| across_date(entry))
        .or_else(|| other_name(draft, entry))
        .or_else(|| nearer_unit(draft, entry, block))
}

/// Another current value that neither a unit nor a date tells apart from this one.
pub(super) fn twin<'e, 'a>(one: &Reading<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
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

/// An unexplained number that could be the result. After `name: value unit`, a bare number further along is ignored.
pub(super) fn stray<'e, 'a>(entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let is_labelled = |reading: &Reading<'a>| {
        let before = entry.own.iter().rfind(|token| token.start < reading.value.start && token.kind != Kind::Sign);
        let has_unit =
            entry.own.iter().any(|next| reading.value.touches(next) && reading.unit.is_some_and(|unit| unit.is(next)));
        before.is_some_and(|colon| colon.text() == ":") && has_unit && entry.fields.readings.len() == 1
    };
    let is_bare = |number: &Token<'a>| {
        number.starts_cell && entry.own.iter().all(|next| !(number.touches(next) && next.is_unit()))
    };
    let is_unit = |token: &Token<'a>| entry.fields.unit().is_some_and(|unit| unit.is(token));
    entry
        .fields
        .strays
        .iter()
        .filter(|token| !is_unit(token))
        .find(|number| !(is_bare(number) && entry.reading().is_some_and(is_labelled)))
}

/// A spare plain number, which is a likelier result than a bound, a word or a second value.
fn plainer_number<'e, 'a>(
    reading: &Reading<'a>,
    entry: &'e Entry<'_, 'a>,
    block: &'e Block<'_, 'a>,
) -> Option<&'e Token<'a>> {
    let is_weak = !reading.value.is_plain_number() || entry.fields.prose || is_second(reading, entry);
    // If the value is under a results title, a number beyond its range and under another title is no rival.
    let is_titled =
        reading.column.as_ref().is_some_and(|own| own.words.is_some() && own.is_over(&reading.value.bounds));
    let is_apart = |number: &Token<'a>| {
        let mut titles = block.header.iter().flat_map(|header| &header.columns);
        let is_past = reading
            .bands
            .first()
            .is_some_and(|band| reading.value.start < band.first.start && band.last.start < number.start);
        is_titled && is_past && titles.any(|title| title.role == Role::Unknown && title.is_over(&number.bounds))
    };
    spare_numbers(entry, block).find(|number| is_weak && !reading.previous && !is_apart(number))
}

/// An unused result word before this one. If there is one, this one may be the reference.
fn earlier_word<'e, 'a>(reading: &Reading<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let (fields, value) = (&entry.fields, &reading.value);
    let used = || fields.range.iter().chain(fields.readings.iter().map(|own| &own.value));
    let mut before = entry.own.iter().skip(1).filter(|word| word.follows_gap() && word.start < value.start);
    let is_spare = |word: &&Token<'_>| word.is_word_result() && !word.is_flag() && !used().any(|used| used.is(word));
    before.find(is_spare).filter(|_| value.is_word_result())
}

/// The value of a side-by-side row, if it lies between this row's name and its value, unit or range.
fn other_row<'e, 'a>(draft: &Draft<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let (reading, value) = (&draft.reading, &draft.reading.value);
    let between = |from: f32, to: &Token<'a>| {
        let to = if to.is_on_line_of(value) { to.bounds.left } else { from };
        entry.own.iter().filter(move |token| token.starts_cell && (from..to).contains(&token.bounds.left))
    };
    let before = between(bounds_of(entry.name_lines[0]).right, value);
    let is_name = |token: &Token<'a>| {
        token.is_word() && token.text().len() > 2 && !mentions_method(token.text()) && !token.means(Sense::Restated)
    };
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

/// A date between two numbers may go with either, unless a title says which of them is the earlier result.
fn across_date<'e, 'a>(entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let [first, second, ..] = &entry.fields.readings[..] else { return None };
    let date =
        second.date.filter(|date| second.column.is_none() && date.is_on_line_of(&first.value) && date.follows_gap())?;
    let is_next = entry.own.iter().find(|token| token.start > first.value.start).is_some_and(|next| next.is(&date));
    (is_next && date.start < second.value.start).then_some(&second.value)
}

/// Another test's name, or a name with its own unit, on the value's line and before it.
fn other_name<'e, 'a>(draft: &Draft<'a>, entry: &'e Entry<'_, 'a>) -> Option<&'e Token<'a>> {
    let is_other = |cell: &&[Token<'a>]| {
        let is_own = entry.name.contains(text_of(cell))
            || draft.naming.lines.iter().any(|name| {
                name.is_on_line_of(&cell[0]) && name.end > cell[0].start && entry.pairing != Pairing::Follows
            });
        let is_another = || {
            let other = Name::parse(text_of(cell));
            entry.is_known() && other.is_known() && !other.keys().any(|key| entry.parsed.keys().any(|own| own == key))
        };
        let is_words_before_value =
            cell[0].is_word() && cell[0].start < draft.reading.value.start && !cell.iter().any(Token::is_number);
        let both_end_in_units = || {
            entry.pairing == Pairing::Beside
                && cell.len() > 1
                && looks_like_unit(&cell[cell.len() - 1])
                && entry.name_lines[0].last().is_some_and(looks_like_unit)
        };
        !is_own && is_words_before_value && (text_of(cell).len() > 4 && is_another() || both_end_in_units())
    };
    // A line that has its own code does not continue the row above.
    let is_worded = |first: &&Token<'a>| first.is_word() || (first.is_unit() && !first.text().contains(['/', '%']));
    let mut words = wide_cells(entry.own).map(|cell| &cell[0]).take_while(is_worded);
    let code = words.nth(1).filter(|_| entry.pairing == Pairing::Follows);
    let is_numbered = |first: &&Token<'a>| {
        first.is_number() && !first.is(&draft.reading.value) && entry.own[1].is_word() && !entry.own[1].starts_cell
    };
    let code = code.or_else(|| {
        entry.own.first().filter(|first| {
            entry.pairing == Pairing::Follows
                && entry.own.len() > 2
                && is_numbered(first)
                && !entry.name.contains(first.text())
        })
    });
    wide_cells(entry.own).find(is_other).map(|cell| &cell[0]).or(code)
}

/// A different unit directly after the value, or a dash and a number that make the value a lower limit.
fn nearer_unit<'e, 'a>(draft: &Draft<'a>, entry: &Entry<'_, 'a>, block: &'e Block<'_, 'a>) -> Option<&'e Token<'a>> {
    let (value, unit) = (&draft.reading.value, draft.reading.unit?);
    let around = block.lines[entry.line.saturating_sub(1)..].iter().take(3);
    let level =
        around.filter(|line| (line[0].baseline() - value.baseline()).abs() < 0.6 * value.em()).flat_map(|line| *line);
    let after = level.filter(|token| token.bounds.left >= value.bounds.right - 0.5 && token.kind != Kind::Mark);
    let next = after.clone().min_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left))?;
    let is_second = is_second(&draft.reading, entry) && !draft.reading.previous;
    let opens_range =
        is_second && next.is_dash() && after.clone().any(|high| next.touches(high) && high.is_plain_number());
    let is_other = looks_like_unit(next)
        && !same_unit(next, &unit)
        && overlap(&next.bounds, &unit.bounds) <= 0.0
        && draft.reading.column.as_ref().is_none_or(|column| column.unit.is_none());
    (is_other || opens_range).then_some(next)
}

/// The plain numbers after a row's name that are not a value or a limit, and not in a column of codes, earlier results
/// or other known content.
pub(super) fn spare_numbers<'e, 'a>(
    entry: &'e Entry<'_, 'a>,
    block: &'e Block<'_, 'a>,
) -> impl Iterator<Item = &'e Token<'a>> {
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

/// Whether it is a second value on the row, with no column date to explain it.
fn is_second(reading: &Reading<'_>, entry: &Entry<'_, '_>) -> bool {
    entry.reading().is_some_and(|first| !first.value.is(&reading.value)) && reading.column_date().is_none()
}
