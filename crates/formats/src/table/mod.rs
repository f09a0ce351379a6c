//! Tables of results as people save them, and facts as CSV.

mod export;
mod header;
mod notation;
mod results;
mod rows;

use std::io;

use chartgate_evidence::spreadsheet::Heading;

pub use export::write_csv;

use self::header::{Header, Role};
use self::notation::Proofs;
use self::results::Table;
use self::rows::{HEADER_ROWS_MAX, Row};
use crate::input::{Input, NOT_UTF8, Opened};
use crate::read::Emit;
use crate::{Item, Options, Place};

const NO_HEADER: &str = "it is not FHIR, HL7 or JSON Lines, and no header row was found: \
    a table needs columns for the test and its value, or tests one way and dates the other";

/// Reads the table twice: the whole of it settles how each date and number is read.
pub(crate) fn read(input: &Input, opened: Opened, options: &Options, emit: &mut Emit<'_>) -> io::Result<()> {
    let proofs = survey(input.open(options.encoding, false)?);
    let (mut sheet, mut has_table) = (Sheet::default(), false);
    let (mut unread, mut has_rows) = (Vec::new(), false);
    let mut table = None;
    rows::each(opened, &mut |row| {
        if sheet.ends_before(&row) {
            unread.extend(std::mem::take(&mut sheet).without_header());
            table = None;
        }
        let header = sheet.header(&row);
        has_rows |= header.is_none() && table.is_some();
        match (header, &mut table) {
            (Some(header), _) => {
                let notation = proofs.notation(options.answers, row.by_commas);
                has_table = true;
                table = Some(Table::new(header, notation, options.patient.as_deref()));
                if row.is_garbled { Err(io::Error::new(io::ErrorKind::InvalidData, NOT_UTF8)) } else { Ok(()) }
            }
            (None, Some(_)) if row.is_garbled => emit(row.place, None, Item::error(NOT_UTF8)),
            (None, Some(table)) => {
                table.items(&row.cells).into_iter().try_for_each(|item| emit(row.place.clone(), None, item))
            }
            (None, None) => Ok(()),
        }
    })?;
    if !has_table {
        return emit(Place::File, None, Item::error(if sheet.is_garbled { NOT_UTF8 } else { NO_HEADER }));
    }
    if !has_rows {
        return emit(Place::File, None, Item::skip("the table has a header and no rows"));
    }
    unread.extend(sheet.without_header());
    unread.into_iter().try_for_each(|place| emit(place, None, Item::skip("the sheet has no table of results")))
}

fn survey(opened: Opened) -> Proofs {
    let (mut proofs, mut sheet, mut header) = (Proofs::default(), Sheet::default(), None);
    let mut look = |row: Row| {
        if sheet.ends_before(&row) {
            (sheet, header) = Default::default();
        }
        if let Some(found) = sheet.header(&row) {
            found.cells(Role::Dated, &row.cells).for_each(|(_, cell)| proofs.see_date(cell));
            header = Some(found);
        } else if let Some(header) = &header {
            for (column, cell) in header.columns.iter().zip(&row.cells) {
                match column.role {
                    Some(Role::Born | Role::Report(Heading::Collected | Heading::Date)) => proofs.see_date(cell),
                    Some(Role::Dated | Role::Tested) => proofs.see_numbers(cell),
                    Some(Role::Report(Heading::Value | Heading::Range | Heading::Low | Heading::High)) => {
                        proofs.see_numbers(cell)
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    };
    // The second reading meets the same fault, and reports it.
    rows::each(opened, &mut look).ok();
    proofs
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
