//! The rows of a delimited text or of a workbook's sheets.

use std::io::{self, BufRead};

use super::cell::{COLUMNS_MAX, Cell, HEADER_ROWS_MAX, Remarks, Row, invalid};
use super::header::Header;
use crate::Place;
use crate::input::{Format, Opened, PIECE_BYTES_MAX, too_large, whole};

/// Hands on every row that is not empty.
pub(super) fn each(opened: Opened, each: &mut dyn FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let mut filled = |row: Row| if row.cells.iter().all(|cell| cell.text.is_empty()) { Ok(()) } else { each(row) };
    match opened.format {
        Format::Workbook => {
            super::workbook::each(whole(opened.reader, PIECE_BYTES_MAX, "save it as CSV")?, &mut filled)
        }
        _ => delimited(opened.reader, &mut filled),
    }
}

fn delimited(mut reader: impl BufRead, each: &mut dyn FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let head = reader.fill_buf()?;
    let understood = |separator: &u8| {
        let mut best = 0;
        let mut rows = 0..HEADER_ROWS_MAX;
        let mut look = |row: Row| {
            best = best.max(Header::parse(&row.cells).map_or(0, |header| header.understood()));
            rows.next().map(drop).ok_or(io::ErrorKind::Interrupted.into())
        };
        records(head, *separator, &mut look).ok();
        best
    };
    let separator = b"|\t;,".iter().copied().max_by_key(understood).unwrap_or(b',');
    records(reader, separator, each)
}

fn records(reader: impl BufRead, separator: u8, each: &mut dyn FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let mut lines = crate::input::Lines::new(reader);
    let mut parser = csv_core::ReaderBuilder::new().delimiter(separator).build();
    let (mut fields, mut ends) = (Vec::new(), vec![0; COLUMNS_MAX]);
    let (mut first_line, mut length, mut count) = (None, 0, 0);
    // The parser is fed line by line, so that a row's number is right whatever ends the lines.
    while let Some((number, line)) = lines.next()? {
        let start = *first_line.get_or_insert(number);
        if length + line.len() > PIECE_BYTES_MAX {
            return Err(too_large(&format!("the row at line {start}"), PIECE_BYTES_MAX, "close its quotation mark"));
        }
        fields.resize(length + line.len() + 2, 0);
        for input in [line, b"\n"].into_iter().filter(|input| !input.is_empty()) {
            let (result, _, written, ended) = parser.read_record(input, &mut fields[length..], &mut ends[count..]);
            (length, count) = (length + written, count + ended);
            if result == csv_core::ReadRecordResult::OutputEndsFull {
                return Err(invalid(format!("line {start} has more than {COLUMNS_MAX} columns")));
            }
            if result == csv_core::ReadRecordResult::Record {
                let starts = std::iter::once(0).chain(ends[..count].iter().copied());
                let texts: Vec<_> =
                    starts.zip(&ends[..count]).map(|(from, to)| str::from_utf8(&fields[from..*to])).collect();
                let cells = texts.iter().map(|text| Cell::text(unquoted(text.unwrap_or("\u{fffd}")))).collect();
                let is_garbled = texts.iter().any(Result::is_err);
                each(Row {
                    place: Place::Line(start),
                    cells,
                    by_commas: separator == b',',
                    is_garbled,
                    remarks: Remarks::default(),
                })?;
                (length, count) = (0, 0);
            }
        }
        first_line = first_line.filter(|_| length + count > 0);
    }
    first_line.map_or(Ok(()), |line| Err(invalid(format!("a quotation mark on line {line} is never closed"))))
}

/// After `, ` a field's quotation marks are left in it.
fn unquoted(field: &str) -> &str {
    field.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
}
