//! What a title means, by itself and beside the others.

use chartgate_terms::is_test_name;

use super::Column;
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};
use crate::tokens::numerals::is_ordinal;
use crate::tokens::{Kind, Token, phrase, text_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Name,
    Code,
    Value,
    /// `In range` or `Out of range`, until the other titles show whether results stand under it.
    Split,
    Previous,
    Unit,
    Range,
    Low,
    High,
    Flag,
    Collected,
    Date,
    /// The date of receipt or of the report.
    OtherDate,
    Specimen,
    Other,
    Unknown,
}

/// A phrase with several senses takes the first.
const ROLES: [(Sense, Role); 19] = [
    (Sense::PreviousColumn, Role::Previous),
    (Sense::SplitValueColumn, Role::Split),
    (Sense::RangeColumn, Role::Range),
    (Sense::ValueColumn, Role::Value),
    (Sense::PartColumn, Role::Value),
    (Sense::NameColumn, Role::Name),
    (Sense::UnitColumn, Role::Unit),
    (Sense::FlagColumn, Role::Flag),
    (Sense::SpecimenColumn, Role::Specimen),
    (Sense::Collected, Role::Collected),
    (Sense::Received, Role::OtherDate),
    (Sense::Printed, Role::OtherDate),
    (Sense::OtherDate, Role::OtherDate),
    (Sense::DateColumn, Role::Date),
    (Sense::CodeColumn, Role::Code),
    (Sense::MethodColumn, Role::Other),
    (Sense::OtherColumn, Role::Other),
    (Sense::LowColumn, Role::Low),
    (Sense::HighColumn, Role::High),
];

const TITLE_WORDS_MAX: usize = 7;

impl Role {
    pub fn holds_results(self) -> bool {
        matches!(self, Self::Value | Self::Previous)
    }

    /// Only a table of results has such a column.
    pub fn is_weighty(self) -> bool {
        self.holds_results() || matches!(self, Self::Range | Self::Split | Self::Unit)
    }

    pub fn senses() -> [Sense; ROLES.len()] {
        ROLES.map(|(sense, _)| sense)
    }

    /// The role of a title that is one known phrase.
    pub fn of_phrase(title: &str) -> Self {
        Self::of_meaning(Meaning::of(title))
    }

    /// The role of any title: as a whole, or else by its weightiest phrase.
    pub fn of_title(title: &str, dated: bool) -> Self {
        let words: Vec<&str> = lexicon::words(title).collect();
        match Self::of_phrase(title) {
            Self::Unknown | Self::Date | Self::Collected | Self::Specimen | Self::Low if dated && words.len() <= 1 => {
                Self::Value
            }
            // A mark on a scale of percentiles.
            Self::Unknown if is_ordinal(title) => Self::Other,
            Self::Unknown if words.len() <= TITLE_WORDS_MAX => {
                let roles = phrases(&words);
                if roles.is_empty() || is_test_name(title) {
                    Self::Unknown
                } else {
                    weightiest(&roles, words.len(), dated)
                }
            }
            whole => whole,
        }
    }

    fn of_meaning(meaning: Meaning) -> Self {
        ROLES.iter().find(|(sense, _)| meaning.is(*sense)).map_or(Self::Unknown, |(_, role)| *role)
    }
}

/// Decides the roles that depend on the other columns. `at_margin` says that the names are under the first.
pub(super) fn settle(columns: &mut [Column<'_>], at_margin: bool) {
    let has = |role| columns.iter().any(|column| column.role == role);
    let (valued, named, limits) = (has(Role::Value), has(Role::Name), has(Role::Low) && has(Role::High));
    let ranged = has(Role::Range) || limits;
    let mut split = columns.iter().filter(|column| column.role == Role::Split).map(|column| &column.title);
    let trio = columns
        .windows(3)
        .position(|three| three.iter().map(|column| column.role).eq([Role::Low, Role::Split, Role::High]));
    let paired = !valued && (trio.is_some() || split.next().zip(split.next()).is_some_and(|(a, b)| a != b));
    let undated = columns.iter().any(|column| column.date.is_none() && column.is_titled_value());
    let is_exact = |column: &Column<'_>| Meaning::of(&column.title).is(Sense::ValueColumn);
    let exact = columns.iter().any(is_exact);
    let first_result = columns.iter().position(|column| column.role.holds_results() || column.role == Role::Split);
    let names = columns[..first_result.unwrap_or(0)].iter().rposition(|column| column.role == Role::Name);
    let before_dates = columns[0].date.is_none() && columns.get(1).is_some_and(|next| next.date.is_some());
    for (at, column) in columns.iter_mut().enumerate() {
        let over_names = at == 0 && at_margin && !named;
        column.role = match column.role {
            // Whatever heads the names, a section or a specimen, says nothing about them.
            role if over_names && (before_dates || matches!(role, Role::Specimen | Role::Other)) => Role::Unknown,
            // Beside a column called `Result`, one that has only a date holds earlier results.
            Role::Value if undated && column.date.is_some() && column.is_wordless() => Role::Previous,
            // Beside `Result`, a `Stored result` may be anything.
            Role::Value if exact && column.date.is_none() && column.unit.is_none() && is_qualified(&column.title) => {
                Role::Other
            }
            Role::Split if paired => Role::Value,
            Role::Low | Role::High if paired && trio.is_some_and(|low| (low..low + 3).contains(&at)) => Role::Value,
            Role::Split if !valued => Role::Unknown,
            Role::Split if !ranged && Meaning::of(&column.title).is(Sense::NormalBand) => Role::Range,
            Role::Split => Role::Flag,
            // Of lone limits, only one such as `Lower reference limit` is the range's.
            Role::Low | Role::High
                if !limits && (ranged || mentioned(&column.title, &[Sense::RangeColumn]).is_none()) =>
            {
                Role::Other
            }
            Role::Name if names.is_some_and(|name| at < name) => Role::Code,
            // `%` and `/mm3` alone head the two halves of a differential count.
            Role::Unknown if (at > 0 || !at_margin) && column.is_only_unit() => Role::Value,
            role => role,
        };
    }
}

/// It starts with a word that the lexicon does not have.
fn is_qualified(title: &str) -> bool {
    lexicon::words(title).next().is_some() && leading(lexicon::words(title), &Role::senses()).is_none()
}

/// The roles of the phrases in a title; none if they are less than half of it, unless it ends in `result`.
fn phrases(words: &[&str]) -> Vec<Role> {
    let mut roles = Vec::new();
    let (mut at, mut covered) = (0, 0);
    while at < words.len() {
        let found = leading(words[at..].iter().copied(), &Role::senses());
        let length = found.map_or(1, |(length, _)| length);
        let linking = length == 1 && Meaning::of(words[at]).is(Sense::Link);
        roles.extend(found.filter(|_| !linking).map(|(_, meaning)| Role::of_meaning(meaning)));
        covered += if found.is_some() || linking { length } else { 0 };
        at += length;
    }
    let ends_in_result = words.len() <= 3 && words.last().is_some_and(|last| Meaning::of(last).is(Sense::ValueColumn));
    if covered * 2 >= words.len() || ends_in_result { roles } else { Vec::new() }
}

fn weightiest(roles: &[Role], words: usize, dated: bool) -> Role {
    let has = |role| roles.contains(&role);
    match roles {
        [Role::Date, ..] if has(Role::Previous) => Role::Date,
        [Role::Previous, Role::Date] if words == 2 => Role::Date,
        _ if has(Role::Previous) => Role::Previous,
        _ if has(Role::Low) && has(Role::High) => Role::Range,
        _ if has(Role::Range) => [Role::Low, Role::High].into_iter().find(|limit| has(*limit)).unwrap_or(Role::Range),
        _ if has(Role::Collected) && !dated => Role::Collected,
        _ if has(Role::OtherDate) && !has(Role::Value) => Role::OtherDate,
        _ if has(Role::Split) => Role::Split,
        [Role::Name | Role::Collected, ..] if has(Role::Value) => Role::Value,
        _ => roles[0],
    }
}

/// The label that starts a line, such as `Result:` or `Normal range`, and the tokens that it takes.
pub(crate) fn field_label(line: &[Token<'_>]) -> Option<(usize, Role)> {
    let senses = [Sense::PreviousColumn, Sense::RangeColumn, Sense::ValueColumn, Sense::UnitColumn, Sense::FlagColumn];
    let skipped = line.iter().take_while(|token| token.kind == Kind::Mark).count();
    let (length, meaning) = phrase(&line[skipped..], &senses)?;
    let length = skipped
        + length
        + line[skipped + length..].iter().take_while(|token| matches!(token.text(), ":" | "=")).count();
    let roles = [Role::Previous, Role::Range, Role::Value, Role::Unit, Role::Flag];
    let role = roles[senses.iter().position(|sense| meaning.is(*sense))?];
    let ends = line.get(length).is_none_or(|next| {
        next.opens
            || role == Role::Range
            || !(next.is_word() || next.is_number() && next.text().starts_with(char::is_alphabetic))
    });
    (ends && !is_test_name(text_of(&line[..length]))).then_some((length, role))
}
