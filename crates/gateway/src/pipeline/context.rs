//! What recording a decision needs besides the write.

use chartgate_core::Caller;
use chartgate_store::{Scope, Tag};

use crate::records::Proposer;
use crate::storage::Event;

/// Where a decision goes, and on whose behalf.
pub(crate) struct DecisionContext<'a> {
    pub scope: Scope,
    pub event: Event,
    pub marks: Vec<Tag>,
    pub sender: &'a Caller,
    pub proposer: Proposer,
}

impl<'a> DecisionContext<'a> {
    /// With no marks.
    pub fn new(scope: Scope, event: Event, sender: &'a Caller, proposer: Proposer) -> Self {
        Self { scope, event, marks: Vec::new(), sender, proposer }
    }
}
