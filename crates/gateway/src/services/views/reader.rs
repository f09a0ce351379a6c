//! What a reader is, and the rules for what its caller may see.

use chartgate_core::{Caller, Policy, Purpose};
use chartgate_store::{Scope, View};
use jiff::Timestamp;

use crate::access::{require_purpose, sees_scope};
use crate::storage::{Index, Stored};
use crate::{Entity, Error, Result};

/// Reads the record for one caller: for `export` if the policy grants that to their role, and otherwise for `context`.
pub struct RecordReader<'a> {
    pub(super) view: &'a mut View,
    pub(super) caller: &'a Caller,
    pub(super) policy: &'a Policy,
}

/// One patient's record, whichever of their identifiers found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PatientKey(pub(super) Scope);

/// One version of an item.
#[derive(Clone, Debug)]
pub struct Version<T> {
    /// Whose item it is.
    pub patient: PatientKey,
    /// The ledger entry of the item's first version.
    pub id: u64,
    /// From 1.
    pub number: usize,
    /// When this version was stored.
    pub at: Timestamp,
    /// `None` if the caller may not see it.
    pub content: Option<T>,
}

impl PatientKey {
    /// A number that puts patients in a lasting order.
    pub fn number(self) -> u64 {
        self.0.0
    }
}

impl<'a> RecordReader<'a> {
    /// Whom it reads for.
    pub fn caller(&self) -> &'a Caller {
        self.caller
    }

    /// The policy in force.
    pub fn policy(&self) -> &'a Policy {
        self.policy
    }

    /// Fails if the policy grants the caller neither purpose. A caller may be allowed to write and not to read.
    pub fn require_reading(&self) -> Result<()> {
        require_purpose(self.caller, self.policy, self.purpose())
    }

    /// Whether the caller may see what no check has passed: earlier versions, files and verbatim records.
    pub fn sees_unchecked(&self) -> bool {
        self.policy.grants(self.caller.role, Purpose::Display)
    }

    pub(super) fn purpose(&self) -> Purpose {
        purpose_of(self.caller, self.policy)
    }

    pub(super) fn may_read(&self) -> bool {
        self.policy.grants(self.caller.role, self.purpose())
    }

    /// A key may have been found for another caller, so it is checked wherever it is used.
    pub(super) fn scope(&mut self, patient: PatientKey) -> Result<Scope> {
        sees_scope(self.view, self.caller, patient.0)?.then_some(patient.0).ok_or(Error::NotFound(Entity::Resource))
    }

    pub(super) fn index(&mut self, scope: Scope) -> Index<'_> {
        Index::new(self.view, scope)
    }

    pub(super) fn version<R, T>(&mut self, of: &Stored<R>, number: usize, content: Option<T>) -> Result<Version<T>> {
        Ok(Version { patient: PatientKey(of.scope), id: of.id, number, at: of.stored_at(self.view)?, content })
    }
}

pub(super) fn purpose_of(caller: &Caller, policy: &Policy) -> Purpose {
    if policy.grants(caller.role, Purpose::Export) { Purpose::Export } else { Purpose::Context }
}
