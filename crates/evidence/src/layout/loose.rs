//! A last resort for lines that gave no row: proposes name and value pairs, which only a claim can confirm.

use foldhash::HashSet;

use super::entries::{Block, Entry, Pairing};
use super::fields::{Fields, Table};
use super::header::Role;
use super::parts::end_in;
use crate::names::{NameKind, kind_of_printed, split_unit};
use crate::tokens::{Token, TokenId, text_of, wide_cells};

/// Proposes each name with the one value that follows it. `kept` lists the values that are already rows.
///
/// The name must be a known test with its unit and a range or colon. Or it must end in a unit and have its value's
/// font, as on a title bar.
pub(crate) fn add(block: &mut Block<'_, '_>, kept: &HashSet<TokenId>) {
    let columns = block.header.iter().flat_map(|header| &header.columns);
    let titles: Vec<_> = columns.filter(|column| column.role == Role::Value && column.words.is_some()).collect();
    for (at, line) in block.lines.iter().enumerate().filter(|(_, line)| line.iter().any(Token::is_unit)) {
        let mut start = 0;
        for cell in wide_cells(line) {
            let from = start;
            start += cell.len();
            let is_bar = cell.len() > 1 && cell[0].is_bold() && split_unit(text_of(cell)).is_some();
            let name = if is_bar { cell } else { &cell[..end_in(cell, &[])] };
            if !is_bar && !is_test(name) {
                continue;
            }
            let later = wide_cells(&line[start..]).take(if is_bar { 1 } else { usize::MAX });
            let own = &line[from..start + later.take_while(|cell| !is_test(cell)).map(<[_]>::len).sum::<usize>()];
            let mut fields = Fields::of(&own[name.len()..], Table::default());
            fields.finish(None);
            let mut entry = Entry::new(at, own, name, fields, Pairing::Loose);
            entry.name.truncate(entry.name.trim_end_matches(':').len());
            entry.read_name();
            let range_first = entry.range_first();
            let [reading] = &mut entry.fields.readings[..] else { continue };
            let fits = reading.unit.is_some_and(|unit| entry.parsed.fits(unit.text()) == Some(true));
            let is_labelled = own.iter().any(|colon| colon.text() == ":" && colon.touches(&reading.value))
                && from > 0
                && reading.unit.is_some_and(|unit| unit.text().contains('/'));
            let is_whole = if is_bar {
                reading.value.has_font_of(&cell[0])
            } else {
                fits && (range_first == Some(false) || is_labelled)
            };
            // A claim can confirm which name a value belongs to, but not that its column holds results.
            reading.column =
                titles.iter().find(|title| title.is_over(&reading.value.bounds)).map(|title| (*title).clone());
            let is_placed = titles.is_empty() || is_labelled || reading.column.is_some();
            if is_whole && is_placed && reading.value.is_plain_number() && !kept.contains(&reading.value.id()) {
                block.entries.insert(block.entries.partition_point(|other| other.line <= at), entry);
            }
        }
    }
}

fn is_test(name: &[Token<'_>]) -> bool {
    name[0].is_word() && kind_of_printed(name) == NameKind::Test
}
