//! One person's data on its way from one record to another, in a merge or an unmerge.

use chartgate_core::{Caller, DocumentId, FactId, Patient};
use chartgate_store::Scope;
use foldhash::HashMap;

use crate::storage::Event;

/// One person's part of a record on its way to another, with the numbers that it has been given there so far.
pub(crate) struct Transfer<'a> {
    pub from: Scope,
    pub to: Scope,
    /// What was written under their identifiers goes.
    pub person: &'a Patient,
    pub caller: &'a Caller,
    pub cause: &'a Event,
    pub documents: HashMap<DocumentId, DocumentId>,
    pub facts: HashMap<FactId, FactId>,
}

impl Transfer<'_> {
    pub fn is_theirs(&self, identifier: &str) -> bool {
        self.person.identifiers.iter().any(|theirs| theirs == identifier)
    }
}
