//! The rows of a workbook's sheets, as a person sees them.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::cell::{COLUMNS_MAX, Cell, CellType, Mark, Row, invalid};
use super::markup::{self, Markup};
use super::number_format::{shown, shown_text};
use crate::Place;
use crate::input::{PIECE_BYTES_MAX, too_large};

pub(super) fn each(bytes: Vec<u8>, each: &mut dyn FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let unreadable =
        || invalid("it is not a readable .xlsx workbook; unpack an archive, or save the table as CSV".into());
    let mut markups =
        if check_unpacked_size(&bytes)? { markup::read(&bytes).ok_or_else(unreadable)? } else { Default::default() };
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(|_| unreadable())?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    for (sheet, is_shown) in sheets.map(|it| (it.name.clone(), it.visible == SheetVisible::Visible)).collect::<Vec<_>>()
    {
        let mut markup: Markup = markups.remove(&sheet).unwrap_or_default();
        let mut reader = book.worksheet_cells_reader(&sheet).map_err(|_| unreadable())?;
        let mut finish = |row: u32, mut cells: Vec<Cell>, markup: &mut Markup| {
            markup.apply(row, &mut cells);
            let place = Place::Row { sheet: sheet.clone(), row: u64::from(row) + 1 };
            let remarks = if cells.is_empty() { Default::default() } else { markup.remarks(row) };
            each(Row { place, cells, by_commas: false, is_garbled: false, remarks })
        };
        if !is_shown {
            // One row, so that the sheet is reported.
            finish(0, vec![Cell { mark: Some(Mark::Hidden), ..Cell::text("hidden") }], &mut Markup::default())?;
            continue;
        }
        let (mut current, mut cells) = (0, Vec::new());
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(|_| unreadable())? {
            let (row, column) = cell.get_position();
            if row != current {
                finish(std::mem::replace(&mut current, row), std::mem::take(&mut cells), &mut markup)?;
            }
            let style = reader.styles().get(style);
            let format = style.and_then(|style| style.number_format.as_ref());
            let mut cell = cell_type(cell.get_value(), format.map_or("", |format| &format.format_code));
            if style.and_then(|style| style.font.as_ref()).is_some_and(|font| font.strikethrough) {
                cell.mark = Some(Mark::Struck);
            }
            let column = (column as usize).min(COLUMNS_MAX);
            if !cell.text.is_empty() {
                cells.resize(cells.len().max(column + 1), Cell::default());
                cells[column] = cell;
            }
        }
        finish(current, cells, &mut markup)?;
    }
    Ok(())
}

/// Checks the workbook's real unpacked size, since an archive may lie about it. Sheets are streamed, so they have a
/// higher limit than other parts.
///
/// Returns whether any part has markup that changes what a cell shows.
fn check_unpacked_size(bytes: &[u8]) -> io::Result<bool> {
    const SHEETS_BYTES_MAX: usize = 1 << 30;
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(false) };
    let mut meter = RowMeter::default();
    let mut left = [PIECE_BYTES_MAX as u64, SHEETS_BYTES_MAX as u64];
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else { continue };
        let is_sheet = part.name().is_ok_and(|name| name.starts_with("xl/worksheets/"));
        let (left, limit) = if is_sheet { (&mut left[1], SHEETS_BYTES_MAX) } else { (&mut left[0], PIECE_BYTES_MAX) };
        meter.row_bytes = 0;
        let size = io::copy(&mut part.take(*left + 1), &mut meter)?;
        *left = left.checked_sub(size).ok_or_else(|| too_large("unpacked, it", limit, "save it as CSV"))?;
    }
    Ok(meter.has_markup)
}

/// Counts the bytes since a sheet's last row ended, since a row is held whole.
#[derive(Default)]
struct RowMeter {
    row_bytes: usize,
    has_markup: bool,
    /// The end of the last piece, in case a word is cut.
    window: Vec<u8>,
}

impl io::Write for RowMeter {
    fn write(&mut self, xml: &[u8]) -> io::Result<usize> {
        self.row_bytes = memchr::memmem::rfind(xml, b"row>").map_or(self.row_bytes + xml.len(), |end| xml.len() - end);
        if self.row_bytes > PIECE_BYTES_MAX {
            return Err(too_large("unpacked, one piece of it", PIECE_BYTES_MAX, "save it as CSV"));
        }
        if !self.has_markup {
            self.window.drain(..self.window.len().saturating_sub(16));
            self.window.extend_from_slice(xml);
            self.has_markup =
                markup::SIGNS.iter().any(|sign| memchr::memmem::find(&self.window, sign.as_bytes()).is_some());
        }
        Ok(xml.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cell_type(value: &DataRef<'_>, format: &str) -> Cell {
    /// What a spreadsheet keeps of a number; further digits are the noise of binary fractions.
    const DIGITS: usize = 15;
    let number = |value: f64, cell_type| {
        let rounded: f64 = format!("{value:.*e}", DIGITS - 1).parse().unwrap_or(value);
        Cell { text: rounded.to_string(), cell_type, mark: None }
    };
    // A sign in quotes or after a backslash is only printed.
    let scales = format.split('"').step_by(2).any(|code| code.replace("\\%", "").contains('%'));
    match value {
        DataRef::Int(value) => cell_type(&DataRef::Float(*value as f64), format),
        DataRef::Float(value) if scales => shown(number(value * 100.0, CellType::Percentage), format),
        DataRef::Float(value) => shown(number(*value, CellType::Number), format),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let (date, time) = (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            let text = match moment.as_f64() {
                days if days < 1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date}T{time}"),
            };
            Cell { text, cell_type: CellType::Date, mark: None }
        }
        DataRef::DateTimeIso(text) => Cell { cell_type: CellType::Date, ..Cell::text(text) },
        DataRef::String(text) | DataRef::DurationIso(text) => shown_text(text, format),
        DataRef::SharedString(text) => shown_text(text, format),
        DataRef::Bool(value) => Cell::text(&value.to_string()),
        DataRef::Error(error) => Cell::text(&error.to_string()),
        DataRef::Empty => Cell::default(),
    }
}
