//! What commands print: JSON Lines for programs, and tables for people.

use std::collections::BTreeSet;
use std::io::{self, Write};

use chartgate_evidence::{Claim, Finding};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

/// A longer cell runs over, and does not widen its column.
const COLUMN_WIDTH_MAX: usize = 44;

/// Aligned columns, with each line's findings under it.
pub struct Table {
    lines: Vec<(Vec<String>, Vec<Finding>)>,
}

impl Table {
    pub fn new(headers: &[&str]) -> Self {
        Self { lines: vec![(headers.iter().map(|&header| header.to_owned()).collect(), Vec::new())] }
    }

    pub fn push(&mut self, cells: &[&str], findings: &[Finding]) {
        self.lines.push((cells.iter().map(|cell| printable(cell)).collect(), findings.to_vec()));
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut widths = Vec::new();
        for (cells, _) in &self.lines {
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = cell.width().min(COLUMN_WIDTH_MAX).max(*width);
            }
        }
        for (cells, findings) in &self.lines {
            let pad =
                |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + 2);
            writeln!(out, "{}", cells.iter().zip(&widths).map(pad).collect::<String>().trim_end())?;
            write_findings(out, findings)?;
        }
        Ok(())
    }
}

pub fn write_json_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    writeln!(out)
}

pub fn write_findings(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    findings.iter().try_for_each(|finding| writeln!(out, "    {}: {}", finding.code, printable(&finding.message)))
}

/// What to do about each kind of finding that held something, once.
pub fn write_remedies<'a>(out: &mut impl Write, findings: impl IntoIterator<Item = &'a Finding>) -> io::Result<()> {
    let held: BTreeSet<&str> =
        findings.into_iter().filter(|finding| finding.blocks()).map(|finding| &*finding.code).collect();
    if !held.is_empty() {
        writeln!(out, "\nWhat to do next:")?;
    }
    let known = CODES.into_iter().flatten().filter(|code| held.contains(code.name));
    known.into_iter().try_for_each(|code| writeln!(out, "    {}: {}", code.name, code.remedy))
}

const CODES: [&[chartgate_evidence::Code]; 1] = [chartgate_evidence::claim::codes::ALL];

pub fn verdict(admitted: bool) -> &'static str {
    if admitted { "admit" } else { "hold" }
}

/// The value with its comparator.
pub fn value(claim: &Claim) -> String {
    [claim.comparator.map_or("", |comparator| comparator.as_str()), &claim.value].concat()
}

/// Replaces the characters that a terminal would obey, or that reverse the text around them.
pub fn printable(text: &str) -> String {
    let is_command =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(['\n', '\t'], " ").replace(is_command, "\u{fffd}")
}
