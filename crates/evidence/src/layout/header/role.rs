//! What a column holds, going by its own title.

use chartgate_terms::is_test_name;

use crate::lexicon::{self, Sense, Senses, leading};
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

    /// Whether only a table of results would have such a column.
    pub fn implies_results(self) -> bool {
        self.holds_results() || matches!(self, Self::Range | Self::Split | Self::Unit)
    }

    pub fn senses() -> [Sense; ROLES.len()] {
        ROLES.map(|(sense, _)| sense)
    }

    /// The role of a title that is one known phrase.
    pub fn of_phrase(title: &str) -> Self {
        Self::of_meaning(Senses::of(title))
    }

    /// The role of any title: that of the whole phrase, or else of its most decisive part.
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
                    most_decisive(&roles, words.len(), dated)
                }
            }
            whole => whole,
        }
    }

    fn of_meaning(meaning: Senses) -> Self {
        ROLES.iter().find(|(sense, _)| meaning.is(*sense)).map_or(Self::Unknown, |(_, role)| *role)
    }
}

/// The roles of the known phrases in a title. Empty if they cover less than half of it, unless it ends in `result`.
fn phrases(words: &[&str]) -> Vec<Role> {
    let mut roles = Vec::new();
    let (mut at, mut covered) = (0, 0);
    while at < words.len() {
        let found = leading(words[at..].iter().copied(), &Role::senses());
        let length = found.map_or(1, |(length, _)| length);
        let linking = length == 1 && Senses::of(words[at]).is(Sense::Link);
        roles.extend(found.filter(|_| !linking).map(|(_, meaning)| Role::of_meaning(meaning)));
        covered += if found.is_some() || linking { length } else { 0 };
        at += length;
    }
    let ends_in_result = words.len() <= 3 && words.last().is_some_and(|last| Senses::of(last).is(Sense::ValueColumn));
    if covered * 2 >= words.len() || ends_in_result { roles } else { Vec::new() }
}

fn most_decisive(roles: &[Role], words: usize, dated: bool) -> Role {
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
        next.starts_cell
            || role == Role::Range
            || !(next.is_word() || next.is_number() && next.text().starts_with(char::is_alphabetic))
    });
    (ends && !is_test_name(text_of(&line[..length]))).then_some((length, role))
}
