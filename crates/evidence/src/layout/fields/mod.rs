//! Reads what follows a name: its values, each with its unit, range, flag and date.

mod cells;
mod sharing;
mod values;
mod words;

use chartgate_terms::Unit;

use super::columns::Columns;
use super::header::{Column, Header, Role};
use crate::layout::header::field_label;
use crate::names::join;
use crate::tokens::ranges::{self, Band};
use crate::tokens::{Kind, Token, wide_cells};

/// One value on a row.
#[derive(Clone)]
pub(crate) struct Reading<'a> {
    pub value: Token<'a>,
    /// The other line of a value that wrapped.
    pub half: Option<Token<'a>>,
    pub column: Option<Column<'a>>,
    /// It is set apart as an earlier result, by its column or its date.
    pub previous: bool,
    pub unit: Option<Token<'a>>,
    pub flag: Option<Token<'a>>,
    pub date: Option<Token<'a>>,
    pub bands: Vec<Band<'a>>,
    /// The title of another column that it could be in.
    pub rival: Option<String>,
    /// The row has several result columns, and it is under none of them.
    pub contested: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Fields<'a> {
    pub readings: Vec<Reading<'a>>,
    pub range: Vec<Token<'a>>,
    /// From `Min` and `Max` columns.
    pub limits: [Option<Token<'a>>; 2],
    /// The row's date, and whether its column calls it the collection date.
    pub date: Option<(Token<'a>, bool)>,
    /// The words for its specimen, understood or not.
    pub specimen: Option<&'a str>,
    /// Cells of words between the name and the value, such as a method or a specimen.
    pub asides: Vec<Token<'a>>,
    /// Unexplained numbers, any of which could be the result.
    pub strays: Vec<Token<'a>>,
    /// The row says that it has no result.
    pub missing: bool,
    /// A sentence runs on from the value.
    pub prose: bool,
    /// The rest of a unit that wrapped.
    pub unit_half: Option<Token<'a>>,
    /// Units and flags that no value has yet.
    units: Vec<Token<'a>>,
    flags: Vec<Token<'a>>,
    /// The first word of the range's cell, which is a flag unless it labels one of several bands.
    range_flag: Option<Token<'a>>,
    /// A date for the earlier result that comes next.
    previous_date: Option<Token<'a>>,
}

/// What is known of the table that a line is in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Table<'t, 'a> {
    pub header: Option<&'t Header<'a>>,
    /// `None` if the lines are not aligned with the header's columns.
    pub columns: Option<&'t Columns<'t, 'a>>,
}

/// A position in a line, with what its column or label says about it.
#[derive(Clone, Copy)]
struct Cursor<'t, 'a> {
    /// The cell's tokens from here on.
    tokens: &'t [Token<'a>],
    /// The cells after it.
    later: &'t [Token<'a>],
    role: Option<Role>,
    column: Option<&'t Column<'a>>,
    rival: Option<&'t Column<'a>>,
    header: Option<&'t Header<'a>>,
    /// It is on the row's main line. Other lines can only add earlier results.
    own_line: bool,
    /// A value stands before it in its cell.
    after_value: bool,
}

impl<'a> Fields<'a> {
    pub fn of(line: &[Token<'a>], table: Table<'_, 'a>) -> Self {
        let mut fields = Self::default();
        fields.add_line(line, table, true);
        fields
    }

    /// Takes in a line, or the part of one before the name.
    pub fn add_line(&mut self, line: &[Token<'a>], table: Table<'_, 'a>, own_line: bool) {
        let (mut label, mut later) = (None, line);
        let defines_grades = table.header.is_some_and(|header| header.defines_grades(line));
        for cell in wide_cells(line) {
            later = &later[cell.len()..];
            let labelled = field_label(cell).filter(|(_, role)| table.columns.is_none() || *role == Role::Range);
            let tokens = &cell[labelled.map_or(0, |(length, _)| length)..];
            label = labelled.map(|(_, role)| role).or(label);
            if !tokens.is_empty() {
                let (column, rival) = table.columns.map(|columns| columns.of_cell(tokens)).unzip();
                let role_of =
                    |column: &Column<'a>| if defines_grades && column.is_grade() { Role::Range } else { column.role };
                let (role, rival) = (label.take().or(column.map(role_of)), rival.flatten());
                self.add_cell(Cursor {
                    tokens,
                    later,
                    role,
                    column,
                    rival,
                    header: table.header,
                    own_line,
                    after_value: false,
                });
            }
        }
    }

    pub fn current(&self) -> Option<&Reading<'a>> {
        self.readings.iter().find(|reading| !reading.previous)
    }

    /// The first value's unit, wherever on the line it stands.
    pub fn unit(&self) -> Option<Token<'a>> {
        let in_range = || self.range.iter().find(|token| token.is_unit()).copied();
        self.readings.first()?.unit.or(self.units.first().copied()).or_else(in_range)
    }
}

impl<'a> Reading<'a> {
    pub fn printed(&self) -> String {
        let text = whole(&self.value, self.half);
        if text.starts_with("+ ") { text.replace(' ', "") } else { text }
    }

    pub fn column_date(&self) -> Option<Token<'a>> {
        self.column.as_ref()?.date
    }

    /// Under every reading of its digits, it lies outside its own range.
    pub fn is_out_of_range(&self) -> bool {
        let Some((value, band)) = self.value.numeral().zip(ranges::own(&self.bands)) else { return false };
        band.low.is_some_and(|low| !low.can_precede(value)) || band.high.is_some_and(|high| !value.can_precede(high))
    }

    /// Its unit is printed straight after it.
    pub fn touches_unit(&self) -> bool {
        self.unit.is_some_and(|unit| self.value.touches(&unit))
    }
}

impl<'t, 'a> Cursor<'t, 'a> {
    fn token(&self) -> &'t Token<'a> {
        &self.tokens[0]
    }

    /// The rest of the cell.
    fn rest(&self) -> &'t [Token<'a>] {
        &self.tokens[1..]
    }

    /// The rest of the line, without its punctuation.
    fn following(&self) -> impl Iterator<Item = &'t Token<'a>> + Clone + use<'t, 'a> {
        self.rest().iter().chain(self.later).filter(|token| token.kind != Kind::Mark)
    }

    fn in_results(&self) -> bool {
        self.role.is_some_and(Role::holds_results)
    }

    /// No column says that it holds something else.
    fn may_hold_results(&self) -> bool {
        self.role.is_none_or(Role::holds_results)
    }

    fn is_dated(&self) -> bool {
        self.column.is_some_and(|column| column.date.is_some())
    }
}

/// A cell's text, with the `half` of it that is on another line.
pub(crate) fn whole(token: &Token<'_>, half: Option<Token<'_>>) -> String {
    // A word that was divided at the end of its line loses its hyphen.
    let join =
        |upper: &str, lower: &str| match upper.strip_suffix('-').filter(|start| start.ends_with(char::is_lowercase)) {
            Some(start) if lower.starts_with(char::is_lowercase) => format!("{start}{lower}"),
            _ => join(upper, lower),
        };
    let text = match half {
        Some(half) if half.baseline() < token.baseline() => join(half.text(), token.text()),
        Some(half) => join(token.text(), half.text()),
        None => token.text().to_owned(),
    };
    text.replace('\t', " ")
}

/// A unit, or a short word with a slash that is not `N/A` or a date.
pub(crate) fn looks_like_unit(token: &Token<'_>) -> bool {
    let text = token.text();
    let lettered = text.contains(char::is_lowercase) || text.ends_with("/L");
    token.is_unit() || (token.is_word() && text.len() <= 20 && text.contains('/') && lettered)
}

pub(crate) fn same_unit(a: &Token<'_>, b: &Token<'_>) -> bool {
    a.text().eq_ignore_ascii_case(b.text())
        || Unit::parse(a.text()).zip(Unit::parse(b.text())).is_some_and(|(a, b)| a.same_as(&b))
}
