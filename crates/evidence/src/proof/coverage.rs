//! Coverage: a line with a known test, or with a unit or a result word beside a name, is a row, is explained, or is
//! listed as unread.

use chartgate_terms::{heading, is_test_name};
use foldhash::HashSet;

use super::role::Kept;
use crate::UnreadLine;
use crate::layout::{Block, Entry, Parts, Role, field_label};
use crate::names::{NameKind, kind_of_printed, mentions_band};
use crate::tokens::{Token, bounds_of, has_limits, printed, ranges, text_of, wide_cells, word_count};

/// For each line of a block, whether a row has its name, its value or its range.
pub(super) fn owned_lines(block: &Block<'_, '_>, kept: &Kept<'_, '_, '_>) -> Vec<bool> {
    let (mut parts, mut values) = (HashSet::default(), HashSet::default());
    for (entry, _) in kept {
        let (readings, range) = (&entry.fields.readings, &entry.fields.range);
        let names = entry.name_lines.iter().filter(|line| !may_head(entry, line)).map(|line| &line[0]);
        let units = readings.iter().flat_map(|reading| reading.unit.iter().chain(&reading.half));
        parts.extend(names.chain(entry.own.first()).chain(units).chain(range).map(Token::id));
        let starts = entry.name_lines.iter().map(|line| &line[0]);
        values.extend(readings.iter().map(|reading| &reading.value).chain(starts).map(Token::id));
        values.extend(ranges::bands(range).iter().flat_map(|band| [band.first.id(), band.last.id()]));
    }
    // A value with no name is not explained by lending its range to the row above.
    let is_nameless = |line: &[Token<'_>]| match line {
        [number, unit, ..] => number.is_plain_number() && unit.is_unit() && !values.contains(&number.id()),
        _ => false,
    };
    block.lines.iter().map(|line| line.iter().any(|token| parts.contains(&token.id())) && !is_nameless(line)).collect()
}

/// A line that was joined to a test's name, and made it one that is not known, may be a heading instead.
fn may_head(entry: &Entry<'_, '_>, line: &[Token<'_>]) -> bool {
    let mut others = entry.name_lines.iter().filter(|other| !other[0].is(&line[0]));
    let is_above = line[0].baseline() < entry.own[0].baseline();
    !entry.is_known()
        && line[0].text().starts_with(char::is_uppercase)
        && (is_above || entry.name_unclear)
        && others.any(|other| other[0].is_beside(&entry.own[0]) && (!is_above || is_test_name(text_of(other))))
}

/// Whether line `at`, which gave no row, looks like a result, and is not a band, a label, a comment or a sentence.
pub(super) fn is_unexplained(block: &Block<'_, '_>, at: usize, in_notes: bool) -> bool {
    let line = block.lines[at];
    let Parts { name, fields, .. } = Parts::of(line, None);
    let kind = kind_of_printed(name);
    let is_spaced = wide_cells(line).count() > 1;
    let is_sentence =
        wide_cells(line).any(|cell| word_count(cell) > 8 || cell.iter().filter(|token| token.is_prose()).count() > 1);
    let has_number = line.iter().any(|token| token.is_plain_number() && !token.bracketed);
    let is_measured =
        |pair: &[Token<'_>]| pair[0].is_plain_number() && pair[1].is_unit() && pair[1].text().contains(['/', '%']);
    let in_results =
        block.entries.iter().filter(|entry| entry.line == at).filter_map(|entry| entry.reading()).any(|own| {
            own.column.as_ref().is_some_and(|column| column.role == Role::Value && column.is_over(&own.value.bounds))
        });
    let has_words = fields.first().is_some_and(|first| first.is_word_result() || first.is_pluses());
    let label_below = block.lines.get(at + 1).and_then(|below| field_label(below)).map(|(_, role)| role);
    match kind {
        _ if line.iter().any(Token::is_missing) || (is_sentence && !in_results) => false,
        _ if !is_spaced && has_number && heading(text_of(line)).is_some() => false,
        _ if !has_number && has_limits(line) && mentions_band(text_of(line)) => false,
        NameKind::Test if in_notes => is_spaced && in_results && has_number,
        NameKind::Test => {
            let has_bound = fields.first().is_some_and(Token::is_bound) && in_results;
            let is_garbled = fields.first().is_some_and(|first| first.text().starts_with(['#', '?', '\u{fffd}']))
                && fields.iter().any(Token::is_unit);
            let awaits_value = fields.is_empty() && matches!(label_below, Some(Role::Range | Role::Value));
            fields.iter().any(Token::is_plain_number)
                || has_words
                || has_bound
                || is_garbled
                || in_results
                || awaits_value
        }
        _ if in_notes || field_label(line).is_some() => false,
        // The name may stand after the value, or on another line.
        _ if has_number && wide_cells(line).any(|cell| cell[0].is_word() && is_test_name(text_of(cell))) => true,
        _ if name.is_empty() => line.len() < 8 && line.windows(2).any(is_measured),
        NameKind::Unknown => {
            is_spaced
                && (line.windows(2).any(is_measured)
                    || (has_words || in_results && line.iter().any(Token::is_unit)) && block.header.is_some())
        }
        _ => in_results && line.windows(2).any(is_measured) && line.iter().any(Token::is_range),
    }
}

pub(super) fn unread(page: u32, line: &[Token<'_>]) -> UnreadLine {
    UnreadLine { page, text: printed(line), bounds: bounds_of(line) }
}
