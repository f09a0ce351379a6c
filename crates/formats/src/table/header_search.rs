//! Looks for each sheet's header as its rows go by.

use super::cell::{Cell, HEADER_ROWS_MAX, Row};
use super::header::Header;
use super::notation;
use crate::Place;

/// The search for one sheet's header.
#[derive(Default)]
pub(super) struct HeaderSearch {
    pub start: Option<Place>,
    pub rows: usize,
    has_header: bool,
    pub is_garbled: bool,
}

impl HeaderSearch {
    pub fn ends_before(&self, row: &Row) -> bool {
        matches!((&self.start, &row.place), (Some(Place::Row { sheet, .. }), Place::Row { sheet: next, .. }) if sheet != next)
    }

    /// The sheet's name, if this is its first row.
    pub fn name_before(&self, row: &Row) -> Option<Cell> {
        let Place::Row { sheet, .. } = &row.place else { return None };
        self.start.is_none().then(|| Cell::text(sheet))
    }

    /// The header, if this row is one. A later table under its own header may follow the first.
    pub fn header(&mut self, row: &Row) -> Option<Header> {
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

    pub fn without_header(self) -> Option<Place> {
        self.start.filter(|_| !self.has_header)
    }
}
