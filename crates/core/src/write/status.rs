//! The statuses of each kind of fact, and the declared transitions between them.

use serde::{Deserialize, Serialize};

use super::Kind;
use Status::*;

/// The clinical status of a fact. Each [`Kind`] allows only some; see [`Status::of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Status {
    /// A result that may still change.
    Preliminary,
    /// A result that the laboratory has released.
    Final,
    /// A result that corrects an earlier one.
    Amended,
    /// An order or procedure that is under way, or a condition or allergy that applies.
    Active,
    /// An order that is paused.
    OnHold,
    /// An order or procedure that was ended early.
    Stopped,
    /// An order or procedure that ran to its end.
    Completed,
    /// An order or procedure that never took place.
    Cancelled,
    /// A condition or allergy that is suspected but not confirmed.
    Provisional,
    /// A condition or allergy that causes no trouble at present.
    Inactive,
    /// A condition or allergy that has ended.
    Resolved,
    /// A condition or allergy that was ruled out.
    Refuted,
    /// Takes a fact back. It may follow any status, and nothing follows it.
    EnteredInError,
}

/// Each status of a kind, the usual one first, with the statuses that may follow it.
type Table = &'static [(Status, &'static [Status])];

const RESULT: Table = &[(Final, &[Amended]), (Preliminary, &[Preliminary, Final, Amended]), (Amended, &[Amended])];
const ORDER: Table = &[
    (Active, &[Active, OnHold, Stopped, Completed, Cancelled]),
    (OnHold, &[Active, OnHold, Stopped, Completed, Cancelled]),
    (Stopped, &[Stopped]),
    (Completed, &[Completed]),
    (Cancelled, &[Cancelled]),
];
const PROCEDURE: Table = &[
    (Completed, &[Completed]),
    (Active, &[Active, Completed, Stopped, Cancelled]),
    (Stopped, &[Stopped]),
    (Cancelled, &[Cancelled]),
];
const CONDITION: Table = &[
    (Active, &[Active, Inactive, Resolved, Refuted]),
    (Provisional, &[Provisional, Active, Inactive, Resolved, Refuted]),
    (Inactive, &[Active, Inactive, Resolved, Refuted]),
    (Resolved, &[Active, Resolved, Refuted]),
    (Refuted, &[Refuted]),
];

/// As a condition, but an allergy can always come back: hiding one is the greater danger.
const ALLERGY: Table = &[CONDITION[0], CONDITION[1], CONDITION[2], CONDITION[3], (Refuted, &[Active, Refuted])];

const OTHER_NAMES: &[(&str, Status)] = &[
    ("corrected", Amended),
    ("discontinued", Stopped),
    ("canceled", Cancelled),
    ("not-done", Cancelled),
    ("in-progress", Active),
    ("confirmed", Active),
    ("recurrence", Active),
    ("relapse", Active),
    ("remission", Inactive),
    ("unconfirmed", Provisional),
];

fn table(kind: Kind) -> Table {
    match kind {
        Kind::Lab => RESULT,
        Kind::Medication => ORDER,
        Kind::Treatment => PROCEDURE,
        Kind::Diagnosis => CONDITION,
        Kind::Allergy => ALLERGY,
    }
}

impl Status {
    /// The status of a write of this kind that states none.
    pub fn usual(kind: Kind) -> Self {
        table(kind)[0].0
    }

    /// Every status that this kind can have.
    pub fn of(kind: Kind) -> impl Iterator<Item = Self> {
        table(kind).iter().map(|(status, _)| *status).chain([EnteredInError])
    }

    /// Parses a status of this kind, or a common synonym such as `corrected` or `discontinued`.
    pub fn parse(kind: Kind, text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace(['_', ' '], "-");
        let renamed = OTHER_NAMES.iter().find(|(name, _)| *name == text).map(|(_, status)| *status);
        Self::of(kind).find(|status| status.as_str() == text || renamed == Some(*status))
    }

    pub(crate) fn may_become(self, next: Self, kind: Kind) -> bool {
        next == EnteredInError || table(kind).iter().any(|(from, to)| *from == self && to.contains(&next))
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Preliminary => "preliminary",
            Final => "final",
            Amended => "amended",
            Active => "active",
            OnHold => "on-hold",
            Stopped => "stopped",
            Completed => "completed",
            Cancelled => "cancelled",
            Provisional => "provisional",
            Inactive => "inactive",
            Resolved => "resolved",
            Refuted => "refuted",
            EnteredInError => "entered-in-error",
        }
    }
}
