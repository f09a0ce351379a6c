//! A report's words, before they are laid out in any file format.

use crate::Row;
use crate::style::Align;

pub(crate) struct Sheet {
    pub laboratory: &'static str,
    pub address: &'static str,
    pub title: &'static str,
    /// Labels and values of the patient block; the first is the patient's name.
    pub fields: Vec<(&'static str, String)>,
    pub columns: Vec<Column>,
    pub sections: Vec<Section>,
    pub section_per_page: bool,
    pub footnote: Option<&'static str>,
}

pub(crate) struct Column {
    pub title: Cell,
    pub align: Align,
}

pub(crate) struct Section {
    pub title: &'static str,
    pub lines: Vec<Line>,
}

/// One line of the table, which is never split over pages.
#[derive(Default)]
pub(crate) struct Line {
    /// One for each column, though a line may end early.
    pub cells: Vec<Cell>,
    /// Small print under the line.
    pub remarks: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub lines: Vec<String>,
    pub bold: bool,
    /// Refers to the sheet's footnote.
    pub marked: bool,
}

impl Sheet {
    /// The width of each column's widest text.
    pub fn widths<W: PartialOrd + Default>(&self, measure: impl Fn(&str) -> W) -> Vec<W> {
        let lines = || self.sections.iter().flat_map(|section| &section.lines);
        let widest = |(at, column): (usize, &Column)| {
            let cells = lines().filter_map(|line| line.cells.get(at)).chain([&column.title]);
            let widths = cells.flat_map(|cell| &cell.lines).map(|text| measure(text));
            widths.fold(W::default(), |most, width| if width > most { width } else { most })
        };
        self.columns.iter().enumerate().map(widest).collect()
    }

    pub fn titles(&self) -> Vec<Cell> {
        self.columns.iter().map(|column| column.title.clone()).collect()
    }
}

impl Line {
    pub fn rows_on(&self, page: usize) -> impl Iterator<Item = Row> {
        self.rows.iter().map(move |row| Row { page, ..row.clone() })
    }
}

impl Cell {
    pub fn new(text: impl Into<String>) -> Self {
        Self { lines: vec![text.into()], ..Self::default() }
    }

    /// Breaks at spaces so that lines stay within `width` characters where they can.
    pub fn wrapped(text: &str, width: usize) -> Self {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(' ') {
            match lines.last_mut() {
                Some(line) if line.chars().count() + word.chars().count() < width => *line += &format!(" {word}"),
                _ => lines.push(word.into()),
            }
        }
        Self { lines, ..Self::default() }
    }
}

/// The number of text lines in the tallest cell.
pub(crate) fn depth(cells: &[Cell]) -> usize {
    cells.iter().map(|cell| cell.lines.len()).max().unwrap_or(1)
}

/// Fills in a phrase such as `Page # of #`.
pub(crate) fn page_label(phrase: &str, page: usize, pages: usize) -> String {
    phrase.replacen('#', &page.to_string(), 1).replacen('#', &pages.to_string(), 1)
}
