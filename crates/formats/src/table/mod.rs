//! Tables of results as people save them, and facts as CSV.

mod captions;
mod export;
mod groups;
mod header;
mod markup;
mod notation;
mod number_format;
mod other_columns;
mod people;
mod remarks;
mod results;
mod rows;
mod survey;
mod workbook;

use std::io;

pub use export::write_csv;

use self::captions::{Captions, Position};
use self::header::Header;
use self::people::People;
use self::results::{Around, Table};
use self::rows::{Cell, HEADER_ROWS_MAX, Row};
use self::survey::Survey;
use crate::input::{Input, NOT_UTF8, Opened};
use crate::read::Emit;
use crate::{Item, Options, Place};

const NO_HEADER: &str = "it is not FHIR, HL7 or JSON Lines, and no header row was found: \
    a table needs columns for the test and its value, or tests one way and dates the other";

/// Reads the table twice: the whole of it settles how each date and number is read.
pub(crate) fn read(input: &Input, opened: Opened, options: &Options, emit: &mut Emit<'_>) -> io::Result<()> {
    let mut people = People::new(options);
    let Survey { proofs, sheets, padded, mut footers } = Survey::of(input.open(options.encoding, false)?, &mut people);
    let mut captions = Captions::default();
    let (mut sheet, mut has_table) = (Sheet::default(), false);
    let (mut unread, mut has_rows) = (Vec::new(), false);
    // The row above a header is read only once the header is known, since it may group the columns.
    let (mut table, mut above) = (None, Vec::new());
    rows::each(opened, &mut |row| {
        if sheet.ends_before(&row) {
            unread.extend(std::mem::take(&mut sheet).without_header());
            (table, captions, above) = Default::default();
        }
        if let Some(name) = sheet.name_before(&row) {
            captions.start_sheet(name, &row.remarks.margins, sheets > 1, &mut people);
        }
        for (_, footer) in footers.extract_if(.., |(start, _)| *start == row.place) {
            captions.read(&footer, Position::AboveHeader, &mut people);
        }
        let mut header = sheet.header(&row);
        let before = std::mem::take(&mut above);
        if !header.as_mut().is_some_and(|header| groups::take(header, &before, &mut people)) {
            captions.read(&before, Position::AboveHeader, &mut people);
        }
        captions.take_comments(&row, header.is_none() && table.is_some(), &mut people);
        has_rows |= header.is_none() && table.is_some();
        match (header, &mut table) {
            (Some(header), _) => {
                let notation = proofs.notation(options.answers, row.by_commas);
                has_table = true;
                captions.start_table();
                table = Some(Table::new(
                    header.without(&options.ignored_columns),
                    notation,
                    options.patient.as_deref(),
                    &padded,
                ));
                if row.is_garbled { Err(io::Error::new(io::ErrorKind::InvalidData, NOT_UTF8)) } else { Ok(()) }
            }
            (None, Some(_)) if row.is_garbled => emit(row.place, None, Item::error(NOT_UTF8)),
            (None, Some(table)) => {
                let items = table.items(&row.cells, &mut Around { captions: &mut captions, people: &mut people });
                items.into_iter().try_for_each(|item| emit(row.place.clone(), None, item))
            }
            (None, None) => {
                if sheet.rows <= HEADER_ROWS_MAX {
                    above = row.cells;
                }
                Ok(())
            }
        }
    })?;
    if !has_table {
        return emit(Place::File, None, Item::error(if sheet.is_garbled { NOT_UTF8 } else { NO_HEADER }));
    }
    if !has_rows {
        return emit(Place::File, None, Item::skip("the table has a header and no rows"));
    }
    unread.extend(sheet.without_header());
    unread
        .into_iter()
        .try_for_each(|place| emit(place, None, Item::skip("the sheet is hidden, or has no table of results")))
}

/// The search for one sheet's header.
#[derive(Default)]
struct Sheet {
    start: Option<Place>,
    rows: usize,
    has_header: bool,
    is_garbled: bool,
}

impl Sheet {
    fn ends_before(&self, row: &Row) -> bool {
        matches!((&self.start, &row.place), (Some(Place::Row { sheet, .. }), Place::Row { sheet: next, .. }) if sheet != next)
    }

    /// The sheet's name, if this is its first row.
    fn name_before(&self, row: &Row) -> Option<Cell> {
        let Place::Row { sheet, .. } = &row.place else { return None };
        self.start.is_none().then(|| Cell::text(sheet))
    }

    /// The header, if this row is one. A later table under its own header may follow the first.
    fn header(&mut self, row: &Row) -> Option<Header> {
        self.start.get_or_insert_with(|| row.place.clone());
        self.rows += 1;
        self.is_garbled |= row.is_garbled;
        let has_numbers = || row.cells.iter().any(|cell| notation::is_numeric(&cell.text) && !notation::is_date(cell));
        let may_be_one = if self.has_header { !has_numbers() } else { self.rows <= HEADER_ROWS_MAX };
        let header =
            may_be_one.then(|| Header::parse(&row.cells))?.filter(|header| !self.has_header || header.is_plain())?;
        self.has_header = true;
        Some(header)
    }

    fn without_header(self) -> Option<Place> {
        self.start.filter(|_| !self.has_header)
    }
}
