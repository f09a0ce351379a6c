//! Why interactions were not carried out.

use chartgate_core::{Decision, Write};
use chartgate_formats::Patient;
use chartgate_gateway::{Entity, Error, StoreError};

pub(super) type Result<T, E = Cause> = std::result::Result<T, E>;

pub(super) const NOT_FOUND: Error = Error::NotFound(Entity::Resource);

#[derive(Debug)]
pub(crate) struct Refusal {
    /// The index of the interaction that is to blame, if one is.
    pub at: Option<usize>,
    pub cause: Cause,
}

#[derive(Debug)]
pub(crate) enum Cause {
    Failed(Error),
    Malformed(String),
    /// An `If-Match`, a conditional create or a conditional reference.
    Precondition(String),
    NotAllowed(String),
    Unadmitted(Vec<Unadmitted>),
}

/// A write that the gateway held or rejected.
#[derive(Debug)]
pub(crate) struct Unadmitted {
    /// The index of its interaction.
    pub at: usize,
    pub decision: Decision,
    /// False if it fails only together with the rest of its transaction. The decision's entry then does not exist.
    pub is_recorded: bool,
    pub(super) sent: Sent,
}

#[derive(Debug)]
pub(super) enum Sent {
    Write(Box<Write>),
    Patient(Patient),
}

impl Cause {
    pub(super) fn at(self, at: usize) -> Refusal {
        Refusal { at: Some(at), cause: self }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::Failed(Error::invalid(message))
    }
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { at: None, cause: error.into() }
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

/// Turns "not found" into `None`.
pub(super) fn optional<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::NotFound(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}
