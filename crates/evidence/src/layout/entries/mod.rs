//! Gathers a region's lines into entries, each a name with everything that is printed for it.

mod entry;
mod extend;
mod naming;
mod region_lines;
mod wrapped_values;

pub(crate) use self::entry::{Entry, Pairing};
use self::region_lines::RegionLines;
use super::fields::Table;
use super::header::Header;
use super::parts::Parts;
use crate::lines::Rules;
use crate::tokens::Token;

/// Lines that were read together, and the entries proposed for them.
pub(crate) struct Block<'t, 'a> {
    pub header: Option<Header<'a>>,
    /// The header is on an earlier page.
    pub carried: bool,
    /// A header follows on its page.
    pub before_header: bool,
    pub lines: Vec<&'t [Token<'a>]>,
    /// In the order of their lines.
    pub entries: Vec<Entry<'t, 'a>>,
}

/// Builds a region's entries.
///
/// A line that one pass uses is not available to later passes, so the surest passes go first.
pub(crate) fn entries<'t, 'a>(
    lines: &[&'t [Token<'a>]],
    parts: &[Parts<'t, 'a>],
    table: Table<'_, 'a>,
    rules: &Rules,
) -> Vec<Entry<'t, 'a>> {
    let (mut sheet, valued) = RegionLines::new(lines, parts, table, rules);
    let mut entries: Vec<Entry<'t, 'a>> = Vec::new();
    for (at, fields) in valued {
        if let Some(entry) = sheet.entry(at, fields, entries.last()) {
            sheet.taken[at] = true;
            entries.push(entry);
        }
    }
    for entry in entries.iter_mut().filter(|entry| entry.pairing == Pairing::Beside) {
        sheet.complete_name(entry);
    }
    for (at, entry) in entries.iter_mut().enumerate() {
        sheet.extend_up(entry, at == 0);
    }
    for entry in &mut entries {
        sheet.extend_down(entry);
        // A block's heading also starts a section.
        sheet.taken[entry.top] &= entry.pairing != Pairing::Labelled;
    }
    for at in 1..entries.len() {
        if let [.., before, entry] = &mut entries[..=at] {
            entry.inherit_name(before);
        }
    }
    entries
}
