//! Coverage: a line with a known test, or with a unit or a result word beside a name, is a row, is explained, or is
//! listed as unread.

use chartgate_terms::{heading, is_test_name};
use foldhash::HashSet;

use super::role::Kept;
use super::subject::is_other_subject;
use crate::UnreadLine;
use crate::layout::{Block, Entry, Parts, Role, field_label};
use crate::names::{NameKind, kind_of_printed, mentions_band, starts_anew};
use crate::tokens::{Kind, Token, bounds_of, has_limits, printed, ranges, text_of, wide_cells, word_count};

/// For each line of a block, whether a row has its name, its value or its range.
pub(super) fn owned_lines(block: &Block<'_, '_>, kept: &Kept<'_, '_, '_>) -> Vec<bool> {
    let (mut parts, mut values) = (HashSet::default(), HashSet::default());
    for (entry, _) in kept {
        let (readings, range) = (&entry.fields.readings, &entry.fields.range);
        let names = entry.name_lines.iter().filter(|line| !may_head(entry, line)).map(|line| &line[0]);
        let units =
            readings.iter().flat_map(|reading| reading.unit.iter().chain(&reading.half).chain([&reading.value]));
        parts.extend(names.chain(entry.own.first()).chain(units).chain(range).map(Token::id));
        let starts = entry.name_lines.iter().map(|line| &line[0]);
        values.extend(readings.iter().map(|reading| &reading.value).chain(starts).map(Token::id));
        values.extend(ranges::bands(range).iter().flat_map(|band| [band.first.id(), band.last.id()]));
    }
    // A value with no name is not explained by lending its range to the row above.
    let is_nameless = |line: &[Token<'_>]| match line {
        [number, unit, ..] => is_measured(&[*number, *unit]) && !values.contains(&number.id()),
        _ => false,
    };
    block.lines.iter().map(|line| line.iter().any(|token| parts.contains(&token.id())) && !is_nameless(line)).collect()
}

/// Whether a line that was joined to a name may be a heading instead. It may if the whole is not a known test, and
/// the row's own words could stand without it.
fn may_head(entry: &Entry<'_, '_>, line: &[Token<'_>]) -> bool {
    let mut others = entry.name_lines.iter().filter(|other| !other[0].is(&line[0]));
    let (words, is_above) = (text_of(line), line[0].baseline() < entry.own[0].baseline());
    let stands_alone = |own: &str| is_test_name(own) || starts_anew(words, own) || is_other_subject(words);
    !entry.is_known()
        && words.starts_with(char::is_uppercase)
        && (is_above || entry.name_unclear)
        && others.any(|own| own[0].is_on_line_of(&entry.own[0]) && (!is_above || stands_alone(text_of(own))))
}

/// Whether line `at`, which gave no row, looks like a result, and is not a band, a label, a comment or a sentence.
pub(super) fn is_unexplained(block: &Block<'_, '_>, at: usize, in_notes: bool) -> bool {
    let line = block.lines[at];
    let Parts { lead, name, fields } = Parts::of(line, None);
    let is_spaced = wide_cells(line).count() > 1;
    let has_number = line.iter().any(|token| token.is_plain_number() && !token.bracketed);
    let has_measure = line.windows(2).any(is_measured);
    let in_results = has_value_under_title(block, at);
    let is_sentence = |cell: &[Token<'_>]| word_count(cell) > 8 || cell.iter().filter(|it| it.is_prose()).count() > 1;
    let is_band = || {
        let starts_with_limits = line[0].is_number() && ranges::bands(line).iter().any(|band| band.has(&line[0]));
        starts_with_limits || (!has_number && has_limits(line) && mentions_band(text_of(line)))
    };
    let is_heading = || !is_spaced && has_number && heading(text_of(line)).is_some();
    if line.iter().any(|token| token.is_missing() || token.text() == "©")
        || (wide_cells(line).any(is_sentence) && !in_results)
        || is_heading()
        || is_band()
    {
        return false;
    }
    match kind_of_printed(name) {
        NameKind::Test if in_notes => is_spaced && in_results && has_number,
        NameKind::Test => {
            let is_garbled = fields.first().is_some_and(|first| first.text().starts_with(['#', '?', '\u{fffd}']))
                && fields.iter().any(Token::is_unit);
            let label_below = block.lines.get(at + 1).and_then(|below| field_label(below)).map(|(_, role)| role);
            let awaits_value = fields.is_empty() && matches!(label_below, Some(Role::Range | Role::Value));
            let is_address = !is_spaced && word_count(fields) > 1 && !fields.iter().any(Token::is_unit);
            let has_figure =
                (fields.iter().any(Token::is_plain_number) && !is_address) || has_figure_under_title(block, fields);
            let has_words = starts_with_words(fields)
                || (fields.is_empty()
                    && lead.iter().any(|it| it.is_word_result() || it.is_plain_number() && !it.is_whole_number()));
            has_figure || has_words || is_garbled || in_results || awaits_value
        }
        // Not even a comment has a value under the title of results, with a unit and a range.
        _ if in_results
            && fields.first().is_some_and(Token::is_plain_number)
            && has_limits(line)
            && line.iter().any(Token::is_unit)
            && field_label(line).is_none() =>
        {
            true
        }
        _ if in_notes || field_label(line).is_some() => false,
        // The name may stand after the value, or on another line.
        _ if has_number && wide_cells(line).any(is_test) => true,
        _ if is_spaced && matches!(wide_cells(line).next(), Some(cell @ [_, _]) if is_measured(cell)) => true,
        _ if name.is_empty() => line.len() < 8 && has_measure,
        NameKind::Unknown => {
            let has_unit = line.iter().any(Token::is_unit);
            let has_figure = has_unit && (in_results || has_figure_under_title(block, fields));
            is_spaced && (has_measure || (block.header.is_some() && (has_figure || starts_with_words(fields))))
        }

        NameKind::Label => {
            fields.first().is_some_and(|first| first.follows_gap() && first.is_plain_number()) && has_limits(fields)
        }
        _ => false,
    }
}

/// A number and a concentration's unit.
fn is_measured(pair: &[Token<'_>]) -> bool {
    pair[0].is_plain_number() && pair[1].is_unit() && pair[1].text().contains(['/', '%'])
}

fn is_test(cell: &[Token<'_>]) -> bool {
    cell[0].is_word() && is_test_name(text_of(cell))
}

/// `Negative`, `(++)`, or a dash before a reference in words.
fn starts_with_words(fields: &[Token<'_>]) -> bool {
    let mut tokens = fields.iter().filter(|token| token.is_grade() || token.kind != Kind::Mark);
    tokens.next().is_some_and(|first| {
        first.is_word_result() || first.is_grade() || (first.is_dash() && tokens.any(Token::is_word_result))
    })
}

/// A value was proposed for the line, under a title of results.
fn has_value_under_title(block: &Block<'_, '_>, at: usize) -> bool {
    let mut readings = block.entries.iter().filter(|entry| entry.line == at).filter_map(Entry::reading);
    readings.any(|own| {
        own.column.as_ref().is_some_and(|title| title.role == Role::Value && title.is_over(&own.value.bounds))
    })
}

/// Digits stand under a title of results, in whatever notation.
fn has_figure_under_title(block: &Block<'_, '_>, fields: &[Token<'_>]) -> bool {
    let mut titles = block.header.iter().flat_map(|header| &header.columns).filter(|title| title.role == Role::Value);
    let figure = fields.first().filter(|first| {
        first.follows_gap() && !first.is_limit() && first.date().is_none() && first.text().contains(char::is_numeric)
    });
    figure.is_some_and(|figure| titles.any(|title| title.is_over(&figure.bounds)))
}

pub(super) fn unread(page: u32, line: &[Token<'_>]) -> UnreadLine {
    UnreadLine { page, text: printed(line), bounds: bounds_of(line) }
}
