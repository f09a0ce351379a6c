//! A result as it was found, before the document's number format and dates are applied.

use chartgate_reader::Rect;
use chartgate_terms::{Name, Specimen};

use super::fields::Reading;
use super::tokens::Token;
use crate::Finding;

pub(super) struct Draft<'a> {
    pub page: u32,
    pub naming: Naming<'a>,
    pub reading: Reading<'a>,
    /// Everything in the row's range cells.
    pub range: Vec<Token<'a>>,
    /// The row's date, and whether its column calls it the collection date.
    pub date: Option<(Token<'a>, bool)>,
    /// The dates of all the columns, on a cumulative sheet.
    pub series: Vec<Token<'a>>,
    pub section: Option<String>,
    pub specimen: Option<Specimen>,
    pub text: String,
    pub bounds: Rect,
    pub findings: Vec<Finding>,
    pub vouched: bool,
}

#[derive(Clone)]
pub(super) struct Naming<'a> {
    pub analyte: String,
    pub parsed: Name,
    pub other_names: Vec<String>,
    /// Offered as another name unless it is some other row's.
    pub short_name: Option<String>,
    /// The unit in the name's brackets.
    pub unit: Option<String>,
    /// One token for each of its lines.
    pub lines: Vec<Token<'a>>,
}

impl<'a> Draft<'a> {
    /// A draft with nothing but its value.
    pub fn of(reading: Reading<'a>) -> Self {
        Self {
            page: 0,
            naming: Naming::plain(reading.value, Name::default()),
            range: Vec::new(),
            date: None,
            series: Vec::new(),
            section: None,
            specimen: None,
            text: String::new(),
            bounds: reading.value.bounds,
            findings: Vec::new(),
            vouched: false,
            reading,
        }
    }
}

impl<'a> Naming<'a> {
    pub fn plain(name: Token<'a>, parsed: Name) -> Self {
        let (analyte, unit) = super::wrapping::split_unit(name.text())
            .map_or((name.text(), None), |(name, unit)| (name, Some(unit.to_owned())));
        Self { analyte: analyte.to_owned(), parsed, other_names: Vec::new(), short_name: None, unit, lines: vec![name] }
    }
}
