//! Tables of results as people save them, and facts as CSV.

mod captions;
mod cell;
mod column;
mod export;
mod groups;
mod header;
mod header_search;
mod labels;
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
use self::cell::HEADER_ROWS_MAX;
use self::header_search::HeaderSearch;
use self::people::People;
use self::results::{RowContext, Table};
use self::survey::Survey;
use crate::input::{Input, NOT_UTF8, Opened};
use crate::options::Emit;
use crate::{Item, Options, Place};

const NO_HEADER: &str = "it is not FHIR, HL7 or JSON Lines, and no header row was found: \
    a table needs columns for the test and its value, or tests one way and dates the other";

/// Reads a table in two passes, because the whole table is needed to settle how its dates and numbers are written.
pub(crate) fn read(input: &Input, opened: Opened, options: &Options, emit: &mut Emit<'_>) -> io::Result<()> {
    let mut people = People::new(options);
    let Survey { evidence, sheets, padded, mut footers } =
        Survey::of(input.open(options.encoding, false)?, &mut people);
    let mut captions = Captions::default();
    let (mut sheet, mut has_table) = (HeaderSearch::default(), false);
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
                let notation = evidence.notation(options.answers, row.by_commas);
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
                let items = table.items(&row.cells, &mut RowContext { captions: &mut captions, people: &mut people });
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
