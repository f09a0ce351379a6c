//! Lets the table importer read headings, dates and numbers with the report reader's vocabulary.

pub use crate::date_order::ends_in_year;
pub use crate::dates::PrintedDate;
use crate::dates::find_dates;
use crate::layout::Role;
use crate::lexicon::{Sense, Senses};
use crate::tokens::numerals::Numeral;

/// What a column holds, going by its heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    /// The test's name.
    Test,
    /// The result.
    Value,
    /// The result's unit.
    Unit,
    /// The reference range as one text.
    Range,
    /// The range's lower limit.
    Low,
    /// The range's upper limit.
    High,
    /// A flag such as `H`.
    Flag,
    /// The collection date.
    Collected,
    /// A date that is not said to be the collection's.
    Date,
    /// The specimen.
    Specimen,
    /// Known, and none of the others: a method, a code, an earlier result.
    Other,
}

/// Looks a column's heading up. Returns `None` if its words are not known.
pub fn heading(text: &str) -> Option<Heading> {
    let meaning = Senses::of(text);
    Some(match Role::of_phrase(text) {
        Role::Name => Heading::Test,
        // `Absolute` and `Current` title a result only beside other titles.
        Role::Value if meaning.is(Sense::ValueColumn) => Heading::Value,
        Role::Unit => Heading::Unit,
        Role::Range => Heading::Range,
        Role::Low => Heading::Low,
        Role::High => Heading::High,
        Role::Flag => Heading::Flag,
        Role::Collected => Heading::Collected,
        Role::Date => Heading::Date,
        Role::Specimen => Heading::Specimen,
        _ => meaning.is_known().then_some(Heading::Other)?,
    })
}

/// The date that is the whole of `text`.
pub fn date(text: &str) -> Option<PrintedDate> {
    match find_dates(text).as_slice() {
        [(span, date)] if span.len() == text.len() => Some(*date),
        _ => None,
    }
}

/// Parses all of `text` as a number twice: with a decimal dot, and with a decimal comma.
pub fn number(text: &str) -> [Option<String>; 2] {
    Numeral::scan(text, true).filter(|numeral| numeral.0 == text).map(Numeral::readings).unwrap_or_default()
}

/// Whether `text` stands in for a result, as `pending` does.
pub fn is_no_result(text: &str) -> bool {
    Senses::of(text).is(Sense::NoResult)
}
