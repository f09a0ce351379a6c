//! Who sent a request, and how they want it answered.

use crate::resources::Access;

pub(crate) struct Session {
    pub access: Access,
    /// The address of `/fhir`, as the client reached it.
    pub base: String,
    pub preference: Preference,
    /// A transaction is to be refused if any of its entries cannot be stored.
    pub is_strict: bool,
}

/// What the answer to a write is to hold.
#[derive(Clone, Copy)]
pub(crate) enum Preference {
    Minimal,
    Representation,
    Outcome,
}

impl Preference {
    pub fn of(prefer: &str) -> Self {
        match prefer {
            _ if prefer.contains("return=minimal") => Self::Minimal,
            _ if prefer.contains("return=operationoutcome") => Self::Outcome,
            _ => Self::Representation,
        }
    }
}
