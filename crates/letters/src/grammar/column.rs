//! The roles that a cell or a labelled field can have.

use chartgate_evidence::claim::Kind;

/// What a column holds, or what follows a label such as `Onset:`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// It says nothing of whether or how the item is so: a prescriber, a lot number, a code.
    Aside,
    Reason,
    ExpectedEnd,
    End,
    Start,
    Status,
    Reaction,
    Range,
    Unit,
    Date,
    /// Directions and comments, which the grammar must explain.
    Details,
    Value,
    OtherName,
    Cvx,
    /// How much is taken in the morning, at noon, in the evening or at night.
    Slot(usize),
    Name(Option<Kind>),
    /// The title is a test, or a date, and the cells are results.
    Test,
    Dated,
    Unknown,
}

/// Of a title's words, the one that comes first here decides: `Date started` is a start.
const COLUMNS: [(&str, Column); 25] = [
    ("cvx", Column::Cvx),
    ("aside", Column::Aside),
    ("morning", Column::Slot(0)),
    ("noon", Column::Slot(1)),
    ("evening", Column::Slot(2)),
    ("night", Column::Slot(3)),
    ("reason", Column::Reason),
    ("expected-end", Column::ExpectedEnd),
    ("end", Column::End),
    ("start", Column::Start),
    ("status", Column::Status),
    ("reaction", Column::Reaction),
    ("range", Column::Range),
    ("unit", Column::Unit),
    ("date", Column::Date),
    ("time", Column::Aside),
    ("details", Column::Details),
    ("other-name", Column::OtherName),
    ("allergy", Column::Name(Some(Kind::Allergy))),
    ("immunization", Column::Name(Some(Kind::Immunization))),
    ("medication", Column::Name(Some(Kind::Medication))),
    ("diagnosis", Column::Name(Some(Kind::Diagnosis))),
    ("treatment", Column::Name(Some(Kind::Treatment))),
    ("value", Column::Value),
    ("name", Column::Name(None)),
];

impl Column {
    /// The column that has the first of these names.
    pub fn first_of(is_named: impl Fn(&str) -> bool) -> Option<Self> {
        COLUMNS.iter().find(|(name, _)| is_named(name)).map(|(_, column)| *column)
    }
}
