//! One column of a table, and what it holds.

use chartgate_evidence::spreadsheet::Heading;

use super::cell::Cell;

pub(super) struct Column {
    /// Without a unit in brackets.
    pub title: Cell,
    pub unit: Option<String>,
    pub role: Option<Role>,
    /// For a column of values: the title above its own, or the brackets of `Result (urine)`.
    pub group: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Report(Heading),
    Patient,
    PatientName,
    Born,
    /// Headed `name`, which is the test's unless another column has that.
    Name,
    Time,
    Comparator,
    Loinc,
    Status,
    Note,
    Panel,
    /// It says whose result this is, by a name or a number that is not the store's.
    Person,
    /// Something that a person has only one of, such as a sex. Several values suggest several people.
    PersonalDetail,
    /// It only says who ordered or performed the test, where or how.
    Harmless,
    /// A reference in words.
    RefText,
    /// An export works it out from the other columns, or a person has said to ignore it.
    Derived,
    /// A field of a write, which the title names exactly.
    Field,
    /// The title is a date, and the cells are results on that date. For `Tested`, the title is a test.
    Dated,
    Tested,
}
