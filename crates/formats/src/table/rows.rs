//! The rows of a delimited text or of a workbook's sheets.

use std::io::{self, BufRead, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use unicode_normalization::UnicodeNormalization;

use super::header::Header;
use crate::Place;
use crate::input::{Format, Opened, PIECE_BYTES_MAX, too_large, whole};

pub(super) struct Row {
    pub place: Place,
    pub cells: Vec<Cell>,
    /// Its separator is a comma, which no spreadsheet uses together with a decimal comma.
    pub by_commas: bool,
    pub is_garbled: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub text: String,
    pub stored: Stored,
}

/// How a workbook holds a cell. Its numbers and dates need no reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stored {
    #[default]
    Text,
    Number,
    /// The text is the number as it is shown, a hundred times what is stored.
    Percentage,
    Date,
}

/// Rows above the header are looked at for this long.
pub(super) const HEADER_ROWS_MAX: usize = 50;
const COLUMNS_MAX: usize = 16_384;

/// Hands on every row that is not empty.
pub(super) fn each(opened: Opened, each: &mut dyn FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let mut filled = |row: Row| if row.cells.iter().all(|cell| cell.text.is_empty()) { Ok(()) } else { each(row) };
    match opened.format {
        Format::Workbook => workbook(whole(opened.reader, PIECE_BYTES_MAX, "save it as CSV")?, &mut filled),
        _ => delimited(opened.reader, &mut filled),
    }
}

impl Cell {
    fn text(text: &str) -> Self {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        // An apostrophe keeps a spreadsheet from taking text for a formula.
        let text =
            text.strip_prefix('\'').filter(|rest| rest.starts_with(super::export::FORMULA_STARTS)).unwrap_or(text);
        Self { text: if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }, stored: Stored::Text }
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
                each(Row { place: Place::Line(start), cells, by_commas: separator == b',', is_garbled })?;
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

fn workbook(bytes: Vec<u8>, each: &mut dyn FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let unreadable =
        |_| invalid("it is not a readable .xlsx workbook; unpack an archive, or save the table as CSV".into());
    check_unpacked_size(&bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = book.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    for sheet in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let mut reader = book.worksheet_cells_reader(&sheet).map_err(unreadable)?;
        let mut finish = |row: u32, cells| {
            let place = Place::Row { sheet: sheet.clone(), row: u64::from(row) + 1 };
            each(Row { place, cells, by_commas: false, is_garbled: false })
        };
        let (mut current, mut cells) = (0, Vec::new());
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            if row != current {
                finish(std::mem::replace(&mut current, row), std::mem::take(&mut cells))?;
            }
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            let cell = stored(cell.get_value(), format.map_or("", |format| &format.format_code));
            let column = (column as usize).min(COLUMNS_MAX);
            if !cell.text.is_empty() {
                cells.resize(cells.len().max(column + 1), Cell::default());
                cells[column] = cell;
            }
        }
        finish(current, cells)?;
    }
    Ok(())
}

/// Sheets are streamed, and the other parts are held in memory. An archive's own account of its sizes may be false.
fn check_unpacked_size(bytes: &[u8]) -> io::Result<()> {
    const SHEETS_BYTES_MAX: usize = 1 << 30;
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let mut left = [PIECE_BYTES_MAX as u64, SHEETS_BYTES_MAX as u64];
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else { continue };
        let is_sheet = part.name().is_ok_and(|name| name.starts_with("xl/worksheets/"));
        let (left, limit) = if is_sheet { (&mut left[1], SHEETS_BYTES_MAX) } else { (&mut left[0], PIECE_BYTES_MAX) };
        let size = io::copy(&mut part.take(*left + 1), &mut RowMeter(0))?;
        *left = left.checked_sub(size).ok_or_else(|| too_large("unpacked, it", limit, "save it as CSV"))?;
    }
    Ok(())
}

/// Counts the bytes since a sheet's last row ended, since a row is held whole.
struct RowMeter(usize);

impl io::Write for RowMeter {
    fn write(&mut self, xml: &[u8]) -> io::Result<usize> {
        self.0 = memchr::memmem::rfind(xml, b"row>").map_or(self.0 + xml.len(), |end| xml.len() - end);
        if self.0 > PIECE_BYTES_MAX {
            return Err(too_large("unpacked, one piece of it", PIECE_BYTES_MAX, "save it as CSV"));
        }
        Ok(xml.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn stored(value: &DataRef<'_>, format: &str) -> Cell {
    /// What a spreadsheet keeps of a number; further digits are the noise of binary fractions.
    const DIGITS: usize = 15;
    let number = |value: f64, stored| {
        let rounded: f64 = format!("{value:.*e}", DIGITS - 1).parse().unwrap_or(value);
        Cell { text: rounded.to_string(), stored }
    };
    // A sign in quotes or after a backslash is only printed.
    let scales = format.split('"').step_by(2).any(|code| code.replace("\\%", "").contains('%'));
    match value {
        DataRef::Int(value) => stored(&DataRef::Float(*value as f64), format),
        DataRef::Float(value) if scales => number(value * 100.0, Stored::Percentage),
        DataRef::Float(value) => number(*value, Stored::Number),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let (date, time) = (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            let text = match moment.as_f64() {
                days if days < 1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date}T{time}"),
            };
            Cell { text, stored: Stored::Date }
        }
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::text(text),
        DataRef::SharedString(text) => Cell::text(text),
        DataRef::Bool(value) => Cell::text(&value.to_string()),
        DataRef::Error(error) => Cell::text(&error.to_string()),
        DataRef::Empty => Cell::default(),
    }
}

fn invalid(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}
