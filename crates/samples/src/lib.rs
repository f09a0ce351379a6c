//! Seeded synthetic laboratory reports with known rows.
//!
//! [`generate`] leaves every choice to the seed; a [`Builder`] fixes some of them. The generator shares no code or
//! vocabulary with the reader that it tests.

mod builder;
mod canvas;
mod catalogue;
mod font;
mod language;
mod notation;
mod pdf;
mod random;
mod sheet;
mod style;
mod table;
mod text;

pub use builder::{Builder, UnknownTest};
pub use jiff::civil::{Date, date};
pub use language::Language;

/// A report in a layout, language and format that the seed chooses.
pub fn generate(seed: u64) -> Sample {
    Builder::new(seed).build()
}

/// The names that [`Builder::results`] accepts.
pub fn test_names() -> impl Iterator<Item = &'static str> {
    catalogue::TESTS.iter().map(catalogue::Test::key)
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub bytes: Vec<u8>,
    /// `pdf`, `txt` or `md`.
    pub extension: &'static str,
    /// Every numeric result, once for each unit that it is printed in. Earlier results are rows only on a
    /// cumulative sheet.
    pub rows: Vec<Row>,
    pub patient: Patient,
    /// Always printed so that the day and month cannot be confused.
    pub collected: Date,
}

/// A result as printed. Numbers have a decimal point and no grouping; what is not printed is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Counted from 1.
    pub page: usize,
    pub analyte: String,
    pub comparator: String,
    pub value: String,
    pub unit: String,
    pub ref_low: String,
    pub ref_high: String,
    pub ref_text: String,
    pub flag: String,
    pub collected: Date,
    /// `cumulative`, `two-units` or `previous=VALUE`.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patient {
    pub name: String,
    pub born: Date,
    pub sex: Sex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sex {
    Female,
    Male,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pdf,
    /// Fixed-width columns.
    Text,
    Markdown,
}

impl Sample {
    /// The rows as the contents of a `NAME.rows.tsv` file.
    pub fn labels(&self) -> String {
        let mut labels = String::from(
            "page\tanalyte\tcomparator\tvalue\tunit\tref_low\tref_high\tref_text\tflag\tcollected\tnote\n",
        );
        for row in &self.rows {
            let Row { page, analyte, comparator, value, unit, ref_low, ref_high, ref_text, flag, collected, notes } =
                row;
            labels += &format!(
                "{page}\t{analyte}\t{comparator}\t{value}\t{unit}\t{ref_low}\t{ref_high}\t{ref_text}\t{flag}\t{collected}\t{}\n",
                notes.join(";")
            );
        }
        labels
    }
}
