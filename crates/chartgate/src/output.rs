//! What commands print: JSON Lines for programs, and tables for people.

use std::collections::BTreeSet;
use std::io::{self, Write};

use chartgate_core::{Claim, Effect, Finding, OpenConflict, Support};
use chartgate_terms::Flag;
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

    /// For a [`results_table`].
    pub fn push_result(&mut self, verdict: &str, claim: &Claim, earlier: bool, findings: &[Finding]) {
        let [unit, flag, date] = [&claim.unit, &claim.flag, &claim.collected].map(|text| text.as_deref().unwrap_or(""));
        let page = claim.page.map_or(String::new(), |page| page.to_string());
        let date = if earlier { format!("{date} (earlier)") } else { date.to_owned() };
        self.push(&[verdict, &page, &claim.analyte, &value(claim), unit, &range(claim), flag, date.trim()], findings);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.len() == 1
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

pub fn results_table() -> Table {
    Table::new(&["Verdict", "Page", "Test", "Result", "Unit", "Range", "Flag", "Collected"])
}

/// Prints items as JSON Lines, or as a table, or says that there are none.
pub fn list<T: Serialize>(
    json: bool,
    out: &mut impl Write,
    items: &[T],
    none: &str,
    table: impl Fn(&[T]) -> Table,
) -> io::Result<()> {
    match items {
        _ if json => items.iter().try_for_each(|item| write_json_line(out, item)),
        [] => writeln!(out, "{none}"),
        _ => table(items).write(out),
    }
}

pub fn write_json_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    writeln!(out)
}

pub fn write_findings(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    findings.iter().try_for_each(|finding| writeln!(out, "    {}: {}", finding.code, printable(&finding.message)))
}

/// The fields of some claims that were not checked, each once.
pub fn write_ignored(out: &mut impl Write, fields: impl IntoIterator<Item = String>) -> io::Result<()> {
    let fields = Vec::from_iter(BTreeSet::from_iter(fields));
    if fields.is_empty() { Ok(()) } else { writeln!(out, "    Not checked: {}.", printable(&fields.join(", "))) }
}

/// What to do about each kind of finding that held something, once.
pub fn write_remedies<'a>(out: &mut impl Write, findings: impl IntoIterator<Item = &'a Finding>) -> io::Result<()> {
    let held: BTreeSet<&str> =
        findings.into_iter().filter(|finding| finding.blocks()).map(|finding| &*finding.code).collect();
    if !held.is_empty() {
        writeln!(out, "\nWhat to do next:")?;
    }
    chartgate_core::codes::catalogue()
        .filter(|code| held.contains(code.name))
        .try_for_each(|code| writeln!(out, "    {}: {}", code.name, code.remedy))
}

/// A result that is recorded as printed is named with its heading.
pub fn labelled(claim: &Claim, as_printed: bool, section: Option<&str>) -> Claim {
    let analyte =
        if as_printed { chartgate_core::label_as_printed(&claim.analyte, section) } else { claim.analyte.clone() };
    Claim { analyte, ..claim.clone() }
}

pub fn verdict(admitted: bool) -> &'static str {
    if admitted { "admit" } else { "hold" }
}

/// The value with its comparator.
pub fn value(claim: &Claim) -> String {
    [claim.comparator.map_or("", |comparator| comparator.as_str()), &claim.value].concat()
}

pub fn range(claim: &Claim) -> String {
    match (&claim.ref_low, &claim.ref_high) {
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("from {low}"),
        (None, Some(high)) => format!("up to {high}"),
        (None, None) => claim.ref_text.clone().unwrap_or_default(),
    }
}

/// The printed flag or, in brackets, what the reference shows of a result that is not normal.
pub fn flag(claim: &Claim) -> String {
    let shown = || claim.interpretation().filter(|flag| *flag != Flag::Normal).map(|flag| format!("({})", flag.code()));
    claim.flag.clone().or_else(shown).unwrap_or_default()
}

/// A fact's date as it was written, with the time that its page prints.
pub fn date(support: &Support) -> Option<String> {
    let (content, time) = (&support.write.content, support.collected_time());
    let apart = time.filter(|_| content.when().is_some_and(|when| when.time.is_none()));
    content.date().map(|date| apart.map_or_else(|| date.to_owned(), |time| format!("{date} {time}")))
}

pub fn conflict(open: &OpenConflict) -> Finding {
    let message = format!("{} (review item {})", open.message, open.entry);
    Finding { code: open.code.clone().into(), effect: Effect::Note, message, field: None }
}

pub fn no_patient(id: &str) -> String {
    format!("there is no patient {}; `chartgate patient list` shows who there is", quoted(id))
}

/// `1 fact`, `2 facts`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A variant's name, as JSON has it.
pub fn word(variant: &impl Serialize) -> String {
    serde_json::to_string(variant).unwrap_or_default().replace('"', "")
}

pub fn moment(at: jiff::Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%SZ").to_string()
}

/// Text as one word of a command that the user may paste into a shell.
pub fn quoted(text: &str) -> String {
    let plain = text.chars().all(|letter| letter.is_alphanumeric() || "-_.:/@".contains(letter));
    if plain { text.to_owned() } else { format!("'{}'", printable(text).replace('\'', r"'\''")) }
}

/// Replaces the characters that a terminal would obey, or that reverse the text around them.
pub fn printable(text: &str) -> String {
    let is_command =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(['\n', '\t'], " ").replace(is_command, "\u{fffd}")
}
