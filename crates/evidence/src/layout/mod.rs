//! Divides a page into blocks, and proposes the entries in each. Nothing here decides what is a result.
//!
//! Lines are divided into `regions`, each under its `header`. `columns` and `fields` work out which token is a value,
//! unit or range, and `entries` joins wrapped lines. `table`, `sideways` and `cards` are the three ways to read a
//! block.

mod cards;
pub mod codes;
mod columns;
mod entries;
mod fields;
mod gutters;
mod header;
mod histories;
mod labels;
mod legends;
mod loose;
mod name_column;
mod parts;
mod regions;
mod sideways;
mod table;
mod wrapping;

use chartgate_reader::Page;
use foldhash::HashSet;

pub(crate) use self::cards::add as add_cards;
pub(crate) use self::entries::{Block, Entry, Pairing};
pub(crate) use self::fields::{Reading, looks_like_unit, same_unit, whole};
pub(crate) use self::header::{Column, Header, Role, field_label};
pub(crate) use self::labels::{heads_earlier, labelled_specimen};
pub(crate) use self::loose::add as add_loose;
pub(crate) use self::parts::Parts;
use crate::lines::Rules;
use crate::tokens::Token;

/// A page's blocks in reading order. `header` comes in as the previous page's last header, and is set to this page's.
pub(crate) fn blocks<'t, 'a>(
    page: &Page,
    lines: &'t [Vec<Token<'a>>],
    header: &mut Option<Header<'a>>,
) -> Vec<Block<'t, 'a>> {
    let rules = Rules::of(page);
    let mut blocks = Vec::new();
    let (mut from, mut at) = (0, 0);
    while at <= lines.len() {
        let sheet = (at < lines.len()).then(|| sideways::read(lines, at, from, &rules).map(|(at, it)| (at, Some(it))));
        let Some((taken, sheet)) = sheet.unwrap_or(Some((at..at + 1, None))) else {
            at += 1;
            continue;
        };
        let regions = regions::regions(&lines[from..taken.start], header);
        blocks.extend(regions.into_iter().map(|region| table::read(region, &rules)).chain(sheet));
        (from, at) = (taken.end, taken.end);
    }
    blocks
}

/// A page's lines without the small tables of earlier results or limits that are inset among its results.
pub(crate) fn without_insets<'a>(lines: &[Vec<Token<'a>>]) -> Vec<Vec<Token<'a>>> {
    let inset = |at| histories::history(lines, at).or_else(|| legends::legend(lines, at));
    let found: HashSet<usize> = (1..lines.len()).filter_map(inset).flatten().collect();
    lines.iter().enumerate().filter(|(at, _)| !found.contains(at)).map(|(_, line)| line.clone()).collect()
}
