//! One column of a header.

use std::ops::Range;

use chartgate_reader::Rect;

use super::role::Role;
use crate::geometry::overlap;
use crate::lexicon::{self, Sense, Senses, leading, mentioned};
use crate::tokens::Token;

#[derive(Clone)]
pub(crate) struct Column<'a> {
    pub role: Role,
    pub bounds: Rect,
    /// Without its date and its unit.
    pub title: String,
    /// The cell that it was read from, or the lowest of several.
    pub words: Option<Token<'a>>,
    pub date: Option<Token<'a>>,
    pub unit: Option<Token<'a>>,
    /// A time, or one line of a date that wrapped.
    pub(super) fragment: Option<Token<'a>>,
}

impl Column<'_> {
    /// A column of results that has no title.
    pub fn of_values(bounds: Rect) -> Self {
        Self { role: Role::Value, bounds, title: String::new(), words: None, date: None, unit: None, fragment: None }
    }

    pub fn is_over(&self, bounds: &Rect) -> bool {
        overlap(&self.bounds, bounds) > 0.0
    }

    /// Its title with its date, for a message.
    pub fn printed(&self) -> String {
        format!("{} {}", self.title, self.date.as_ref().map_or("", Token::text)).trim().to_owned()
    }

    pub(super) fn is_wordless(&self) -> bool {
        lexicon::words(&self.title).next().is_none()
    }

    pub(super) fn is_only_unit(&self) -> bool {
        self.unit.is_some() && self.is_wordless()
    }

    pub(super) fn is_dated_value(&self) -> bool {
        self.role == Role::Value && self.date.is_some()
    }

    pub(super) fn is_titled_value(&self) -> bool {
        let senses = [Sense::ValueColumn, Sense::PartColumn, Sense::SplitValueColumn];
        self.role == Role::Value && mentioned(&self.title, &senses).is_some()
    }

    pub fn is_grade(&self) -> bool {
        let words = || lexicon::words(&self.title);
        self.date.is_none()
            && words().count() <= 2
            && leading(words(), &[Sense::Band, Sense::NormalBand]).is_some()
            && !words().any(|word| Senses::of(word).is(Sense::RangeColumn))
    }
}

/// The first run of adjacent grade columns after the names, if it has several and one means "normal". Otherwise empty.
pub(super) fn grade_run(columns: &[Column<'_>]) -> Range<usize> {
    let start = columns.iter().position(Column::is_grade).unwrap_or(0);
    let run = start..start + columns[start..].iter().take_while(|column| column.is_grade()).count();
    let named = columns[..start].iter().any(|column| column.role == Role::Name);
    let has_normal = columns[run.clone()].iter().any(|column| Senses::of(&column.title).is(Sense::NormalBand));
    if named && has_normal && run.len() > 1 { run } else { 0..0 }
}
