//! Splits each line into name and fields, then corrects the split by where the other lines have their names.

use chartgate_reader::Rect;
use chartgate_terms::is_test_name;

use super::header::{Header, Role};
use crate::geometry::{Stacks, left_edge, overlap};
use crate::layout::header::field_label;
use crate::layout::parts::Parts;
use crate::layout::wrapping::is_condition;
use crate::lexicon::Sense;
use crate::methods::is_method;
use crate::names::join;
use crate::names::{NameKind, kind_of_printed};
use crate::tokens::leading_numbers;
use crate::tokens::{Token, bounds_of, text_of, wide_cells};

pub(super) fn divide<'t, 'a>(lines: &[&'t [Token<'a>]], header: Option<&Header<'a>>) -> Vec<Parts<'t, 'a>> {
    let of = |line: &&'t [Token<'a>]| if is_labelled(line) { Parts::nameless(line) } else { Parts::of(line, header) };
    let mut parts: Vec<Parts<'t, 'a>> = lines.iter().map(of).collect();
    let known: Vec<bool> = parts.iter().map(|parts| kind_of_printed(parts.name) == NameKind::Test).collect();
    drop_group_names(&mut parts, lines, &known);
    if let Some(column) = NameColumn::of(&parts, &known, header) {
        // The line under a lone `Value` label is a value, even if it is in the name column.
        let asks_value = |line: &&[Token<'a>]| field_label(line) == Some((line.len(), Role::Value));
        for at in (0..lines.len()).filter(|&at| !lines[..at].last().is_some_and(asks_value)) {
            parts[at] = column.corrected(parts[at], lines[at]);
        }
    }
    parts
}

/// `Target  < 100` starts with a label, and `Target cells  3` with a name.
fn is_labelled(line: &[Token<'_>]) -> bool {
    let Some((length, _)) = field_label(line) else { return false };
    let rest = &line[length..];
    let words = rest.iter().take_while(|token| token.is_word() && !token.starts_cell).count();
    let valued = rest.get(words).is_some_and(|next| next.follows_gap() && next.is_plain_number());
    words == 0 || !valued || rest.get(words + 1).is_some_and(Token::is_dash)
}

/// A panel's name or a code may stand in a column of its own, before a test's.
fn drop_group_names<'t, 'a>(parts: &mut [Parts<'t, 'a>], lines: &[&'t [Token<'a>]], known: &[bool]) {
    let start = |parts: &Parts<'t, 'a>| Some(left_edge(&parts.name.first()?.bounds, 0.3));
    let is_row =
        |parts: &&Parts<'t, 'a>| leading_numbers(parts.fields).next().is_some() && !is_method(text_of(parts.name));
    let rows = Stacks::of(parts.iter().filter(is_row).filter_map(start));
    let tests = Stacks::of(parts.iter().zip(known).filter(|(_, known)| **known).filter_map(|(parts, _)| start(parts)));
    for ((parts, line), known) in parts.iter_mut().zip(lines).zip(known) {
        if *known || !parts.fields.first().is_some_and(|token| token.is_word() && token.follows_gap()) {
            continue;
        }
        let rest = Parts::of(parts.fields, None);
        let Some((first, second)) = start(parts).zip(start(&rest)).filter(|_| !rest.fields.is_empty()) else {
            continue;
        };
        let in_line = rows.count_at(&second) > 0 && tests.count_at(&second) >= tests.count_at(&first);
        let (group, name) = (text_of(parts.name), text_of(rest.name));
        if in_line || (is_test_name(name) && !is_method(group) && !is_test_name(&join(group, name))) {
            *parts = Parts { lead: &line[..line.len() - parts.fields.len()], ..rest };
        }
    }
}

struct NameColumn {
    left: f32,
    /// Where fields usually start. `None` with fewer than two rows.
    right: Option<f32>,
    /// Where rows print words after their names, and the title of a column of methods.
    asides: Stacks,
    method_title: Option<Rect>,
}

impl NameColumn {
    fn of(parts: &[Parts<'_, '_>], known: &[bool], header: Option<&Header<'_>>) -> Option<Self> {
        let start = |parts: &Parts<'_, '_>| Some(parts.name.first()?.bounds.left);
        let rows: Vec<_> = parts.iter().filter(|parts| parts.fields.len() > 1 && parts.could_be_row()).collect();
        let tests = parts.iter().zip(known).filter(|(_, known)| **known).filter_map(|(parts, _)| start(parts));
        let left = median(tests).or_else(|| median(rows.iter().copied().filter_map(start)))?;
        let first_fields = rows.iter().filter_map(|row| row.fields.iter().find(|token| token.bounds.left > left));
        let right = median(first_fields.map(|token| token.bounds.left)).filter(|_| rows.len() > 1);

        let is_inside = |name: &Token<'_>| name.bounds.left < left + 3.0 * name.em();
        let inside = parts.iter().filter(|parts| parts.name.first().is_some_and(is_inside));
        let second_cells = inside.filter_map(|parts| wide_cells(parts.fields).next());
        let asides = Stacks::of(second_cells.filter(|cell| cell[0].is_word() && cell[0].follows_gap()).map(bounds_of));
        let mut later = header.into_iter().flat_map(|header| &header.columns[1..]);
        let method_title = later.find(|column| column.role == Role::Other).map(|column| column.bounds);
        Some(Self { left, right, asides, method_title })
    }

    fn corrected<'t, 'a>(&self, parts: Parts<'t, 'a>, line: &'t [Token<'a>]) -> Parts<'t, 'a> {
        let in_column = (-0.6..2.6).contains(&((line[0].bounds.left - self.left) / line[0].em()));
        if in_column && is_condition(line) {
            return Parts { lead: &[], name: line, fields: &[] };
        }
        if parts.name.is_empty() {
            return self.with_code_and_tail(line);
        }
        if self.is_aside(parts.name) {
            return Parts { name: &[], fields: &line[parts.lead.len()..], ..parts };
        }
        // A number inside the column is part of the name, as in `Omega 3 Index`.
        let is_measure = |token: &Token<'_>| !token.bracketed && (token.text().contains('/') || token.is_range());
        let rest = wide_cells(parts.fields).next().filter(|rest| !rest[0].starts_cell && self.holds(rest));
        let more = rest.filter(|rest| !rest.iter().any(is_measure)).map_or(0, <[_]>::len);
        let (name, fields) = line[parts.lead.len()..].split_at(parts.name.len() + more);
        Parts { name, fields, ..parts }
    }

    /// The first words on a line that lies between two lines of a name may be its method.
    fn is_aside(&self, words: &[Token<'_>]) -> bool {
        let (bounds, text) = (bounds_of(words), text_of(words));
        let titled = self.method_title.is_some_and(|title| overlap(&title, &bounds) > 0.0);
        bounds.left > self.left + 4.0 * words[0].em()
            && (titled || self.asides.count_at(&bounds) > 0 || is_method(text))
            && !is_test_name(text)
    }

    /// A number before the column is a code, and the last line of a name may look like a field: `(mg/dL)`, `18`.
    fn with_code_and_tail<'t, 'a>(&self, line: &'t [Token<'a>]) -> Parts<'t, 'a> {
        let em = line[0].em();
        let codes = wide_cells(line).take_while(|cell| cell.len() == 1 && cell[0].bounds.right < self.left).count();
        let (lead, rest) = line.split_at(codes);
        let is_field = |token: &Token<'_>| token.is_number() || token.is_range() || token.date().is_some();
        let is_tail = |cell: &[Token<'a>]| match cell {
            _ if (cell[0].bounds.left - self.left).abs() > 0.5 * em || field_label(cell).is_some() => false,
            [open, unit, _] if open.text() == "(" && unit.is_unit() => true,
            [flag] if flag.is_flag() && flag.means(Sense::SplitValueColumn) && flag.text().contains(' ') => false,
            [unit] if unit.is_unit() && unit.text().contains('/') => false,
            [number] if number.is_whole_number() => self.holds(cell),
            _ => self.holds(cell) && !cell.iter().any(is_field),
        };
        match wide_cells(rest).next() {
            Some(cell) if is_tail(cell) => Parts { lead, name: cell, fields: &rest[cell.len()..] },
            Some(cell) if cell[0].bounds.left <= self.left + em => Parts::nameless(line),
            _ => Parts { lead, ..Parts::nameless(rest) },
        }
    }

    fn holds(&self, cell: &[Token<'_>]) -> bool {
        self.right.is_some_and(|right| bounds_of(cell).right < right - 0.3 * cell[0].em())
    }
}

fn median(places: impl Iterator<Item = f32>) -> Option<f32> {
    let mut places: Vec<f32> = places.collect();
    places.sort_by(f32::total_cmp);
    places.get(places.len() / 2).copied()
}
