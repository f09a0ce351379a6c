//! A row of a table and its cells, whatever file they came from.

use std::io;

use unicode_normalization::UnicodeNormalization;

use crate::Place;

pub(super) struct Row {
    pub place: Place,
    pub cells: Vec<Cell>,
    /// Its separator is a comma, which no spreadsheet uses together with a decimal comma.
    pub by_commas: bool,
    pub is_garbled: bool,
    pub remarks: Remarks,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub text: String,
    pub cell_type: CellType,
    pub mark: Option<Mark>,
}

/// What a workbook shows of a cell besides its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Struck,
    Hidden,
    /// It is a lower part of a merged cell, and has that cell's text.
    Merged,
    /// Its number format shows something else than the number.
    Masked,
}

/// How a workbook stores a cell. Typed numbers and dates are unambiguous.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum CellType {
    #[default]
    Text,
    Number,
    /// The text is the number as it is shown, a hundred times what is stored.
    Percentage,
    /// A number with a dot for its decimal mark, among the words that its format adds.
    Formatted,
    Date,
}

/// How many rows are searched for the header.
pub(super) const HEADER_ROWS_MAX: usize = 50;

pub(super) const COLUMNS_MAX: usize = 16_384;

impl Cell {
    pub fn text(text: &str) -> Self {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        // An apostrophe keeps a spreadsheet from taking text for a formula.
        let text =
            text.strip_prefix('\'').filter(|rest| rest.starts_with(super::export::FORMULA_STARTS)).unwrap_or(text);
        let text = if text.contains('\'') { super::export::unguarded(text) } else { text.to_owned() };
        Self { text: if text.is_ascii() { text } else { text.nfc().collect() }, ..Self::default() }
    }
}

pub(super) fn invalid(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

/// The comments on one row. A sheet's first row also carries those that belong to no row.
#[derive(Default)]
pub(super) struct Remarks {
    /// Each part of a page's header or footer.
    pub margins: Vec<Cell>,
    /// Comments on empty rows.
    pub loose: Vec<String>,
    pub comments: Vec<String>,
}
