//! Why an operation could not be done. A held or rejected write is a decision, not an error.

use chartgate_core::{Malformed, PolicyError};
use chartgate_reader::ReadError;
use chartgate_store::StoreError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the credential is unknown, expired or revoked")]
    Unauthenticated,
    #[error("{0}")]
    Forbidden(String),
    /// Also for what exists but is another patient's.
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("{0}")]
    Invalid(String),
    /// Someone else got there first.
    #[error("{0}")]
    Stale(String),
    #[error(
        "this source has added as much to the store today as {limit} allows; \
         it may go on in {} minutes, or once an admin allows more",
        renewed_in.as_secs().div_ceil(60)
    )]
    OverAllowance { limit: String, renewed_in: std::time::Duration },
    #[error(transparent)]
    Policy(#[from] PolicyError),
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Self::Forbidden(message.into())
    }

    /// Stored JSON that does not parse. The parser's message could quote it, so it is left out.
    pub(crate) fn undecodable(what: impl std::fmt::Display) -> Self {
        Self::Store(StoreError::Damaged(format!("{what} cannot be decoded")))
    }
}

impl From<Malformed> for Error {
    fn from(malformed: Malformed) -> Self {
        Self::Invalid(malformed.0)
    }
}
