//! The settings and the time that a decision is made with.

use chartgate_drugs::Formulary;
use jiff::Timestamp;

use crate::{Mapping, Policy};

/// Everything that a decision depends on besides the write and the patient's state.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The policy in force.
    pub policy: &'a Policy,
    /// A drug table loaded from an RxNorm release, to use in place of the built-in one.
    pub release: Option<&'a Formulary>,
    /// Every source's mappings.
    pub mappings: &'a [Mapping],
    /// Identifies this store, so that its own exports are recognised when they come back.
    pub store_id: &'a str,
    /// The time of the decision.
    pub now: Timestamp,
}

impl<'a> Context<'a> {
    /// The drug table. The built-in one is loaded on first use, so that laboratory results never wait for it.
    pub fn formulary(&self) -> &'a Formulary {
        self.release.unwrap_or_else(|| Formulary::built_in())
    }
}
