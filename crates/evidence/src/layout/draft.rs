//! A result as it was found, before the document's number format and dates are applied.

use chartgate_reader::Rect;
use chartgate_terms::{Name, Specimen};

use super::fields::Reading;
use super::tokens::Token;
use super::wrapping::split_unit;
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
    /// The rest of a unit that wrapped.
    pub unit_half: Option<Token<'a>>,
    /// What looks like a unit on the row, where the value was given none.
    pub spare_unit: Option<Token<'a>>,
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
    /// A draft with nothing but its name and value.
    pub fn of(page: u32, naming: Naming<'a>, reading: Reading<'a>) -> Self {
        Self {
            page,
            specimen: naming.parsed.specimen(),
            naming,
            range: Vec::new(),
            date: None,
            series: Vec::new(),
            section: None,
            text: String::new(),
            bounds: reading.value.bounds,
            findings: Vec::new(),
            vouched: false,
            unit_half: None,
            spare_unit: None,
            reading,
        }
    }
}

impl<'a> Naming<'a> {
    /// `name` may end in its unit.
    pub fn new(name: &str, parsed: Name, lines: Vec<Token<'a>>) -> Self {
        let (analyte, unit) = split_unit(name).unzip();
        Self {
            analyte: analyte.unwrap_or(name).to_owned(),
            parsed,
            other_names: unit.map(|_| name.to_owned()).into_iter().collect(),
            short_name: None,
            unit: unit.map(str::to_owned),
            lines,
        }
    }
}
