//! What the grammar makes of an item.

use chartgate_evidence::claim::Kind;

use super::measurement::Measurement;
use super::regimen::Regimen;
use crate::tokens::Token;
use crate::vocabulary::Sense;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Active,
    Stopped,
    OnHold,
    Resolved,
    Completed,
    NotDone,
}

const STATUSES: [(&str, Status); 6] = [
    ("active", Status::Active),
    ("stopped", Status::Stopped),
    ("on-hold", Status::OnHold),
    ("resolved", Status::Resolved),
    ("completed", Status::Completed),
    ("not-done", Status::NotDone),
];

impl Status {
    pub fn parse(name: &str) -> Option<Self> {
        STATUSES.iter().find(|(own, _)| *own == name).map(|(_, status)| *status)
    }

    pub fn as_str(self) -> &'static str {
        STATUSES.iter().find(|(_, own)| *own == self).map_or("", |(name, _)| name)
    }

    /// Whether the word says that a thing is anything but active.
    pub fn ends(token: &Token) -> bool {
        Self::of(token).is_some_and(|status| status != Self::Active)
    }

    pub fn of(token: &Token) -> Option<Self> {
        Self::parse(token.value(Sense::Status)?)
    }

    /// The kind's own word for it: a completed course is a stopped medication. `None` if it makes no sense there.
    pub fn for_kind(self, kind: Kind) -> Option<Self> {
        match (kind, self) {
            (Kind::Medication, Self::Active | Self::OnHold) => Some(self),
            (Kind::Medication, Self::Stopped | Self::Completed) => Some(Self::Stopped),
            (Kind::Diagnosis | Kind::Allergy, Self::Active | Self::Resolved) => Some(self),
            (Kind::Immunization | Kind::Treatment | Kind::Lab, Self::Completed) => Some(self),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Name {
    pub printed: String,
    pub tokens: Vec<Token>,
}

/// What some words say of one thing.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Its name, then others for the same thing, such as a brand.
    pub names: Vec<Name>,
    pub regimen: Regimen,
    pub status: Option<Status>,
    /// The start, the onset, or the day on which it was given, done or measured.
    pub start: Option<When>,
    /// The further days on which a vaccine was given.
    pub repeats: Vec<When>,
    pub cvx: Option<u16>,
    pub end: Option<When>,
    pub end_is_expected: bool,
    /// It is introduced by `history of` or the like.
    pub is_history: bool,
    pub reaction: Name,
    pub measurement: Option<Measurement>,
    /// The words that the grammar does not explain, as printed.
    pub unexplained: Vec<String>,
}

/// `2019`, `2019-06`, `2019-06-30` or `2019-06-30T08:15`. It is empty if the order of day and month is unsettled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct When(pub String);

impl When {
    /// Whether it lies within the other, which may be less exact.
    pub fn is_within(&self, other: &Self) -> bool {
        !other.0.is_empty() && self.0.starts_with(&other.0)
    }

    pub fn is_before(&self, other: &Self) -> bool {
        !self.0.is_empty() && self.0 < other.0 && !other.0.starts_with(&self.0)
    }

    pub fn differs(&self, other: &Self) -> bool {
        self.is_before(other) || other.is_before(self)
    }
}

impl Reading {
    pub fn set_status(&mut self, kind: Kind, status: Status, printed: &str) {
        match status.for_kind(kind).filter(|status| self.status.is_none_or(|own| own == *status)) {
            Some(status) => self.status = Some(status),
            None => self.unexplained.push(printed.to_owned()),
        }
    }

    pub fn name_tokens(&self) -> impl Iterator<Item = &Token> {
        self.names.iter().flat_map(|name| &name.tokens)
    }
}
