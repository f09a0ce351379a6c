//! Why an operation could not be done. A held or rejected write is a decision, not an error.

mod forbidden;
mod invalid;
mod stale;

use std::time::Duration;

use chartgate_core::{Malformed, PolicyError};
use chartgate_reader::ReadError;
use chartgate_store::StoreError;

pub use forbidden::Forbidden;
pub use invalid::Invalid;
pub use stale::Stale;

/// The result of a call to the gateway.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Match on a variant for the kind of failure, and on what it holds for the exact cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The credential is not valid.
    #[error("the credential is unknown, expired or revoked")]
    Unauthenticated,
    /// The credential is valid, and does not allow this.
    #[error(transparent)]
    Forbidden(#[from] Forbidden),
    /// It does not exist, or it belongs to a patient whom the caller may not see.
    #[error("there is no such {0}")]
    NotFound(Entity),
    /// The request has to be changed.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The record has changed, usually because someone else got there first.
    #[error(transparent)]
    Stale(#[from] Stale),
    /// The source has used up its daily allowance of storage.
    #[error(
        "this source has added as much to the store today as {limit} allows; \
         it may go on in {} minutes, or once an admin allows more",
        renewed_in.as_secs().div_ceil(60)
    )]
    OverAllowance {
        /// Which limit was reached, in words.
        limit: String,
        /// How long until the source may write again.
        renewed_in: Duration,
    },
    /// A policy does not parse, or contradicts itself.
    #[error(transparent)]
    Policy(#[from] PolicyError),
    /// A file cannot be read as a document.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    /// The database, its disk or its key failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The kind of thing that was not found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Entity {
    #[error("patient")]
    Patient,
    #[error("document")]
    Document,
    #[error("fact")]
    Fact,
    #[error("entry")]
    Entry,
    #[error("review item")]
    ReviewItem,
    #[error("question")]
    Question,
    #[error("reply")]
    Reply,
    #[error("remembered reply")]
    RememberedReply,
    #[error("credential")]
    Credential,
    #[error("mapping")]
    Mapping,
    #[error("merge of that patient")]
    Merge,
    #[error("note")]
    Note,
    #[error("reference text")]
    ReferenceText,
    #[error("action")]
    Action,
    #[error("permit")]
    Permit,
    #[error("resource")]
    Resource,
    #[error("page")]
    Page,
    /// Named by code built on the gateway.
    #[error("{0}")]
    Custom(&'static str),
}

impl Error {
    /// What to do about it. The error's own message gives the cause, and often more exact advice.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Unauthenticated => "ask an admin for a new credential",
            Self::Forbidden(Forbidden::OwnWrite | Forbidden::NeedsSecondPerson) => "have another reviewer decide it",
            Self::Forbidden(Forbidden::Purpose { .. }) => "read for another purpose, or grant this one in the policy",
            Self::Forbidden(Forbidden::DocumentNotAccepted) => "have a reviewer accept the document first",
            Self::Forbidden(_) => "use a credential whose role, patient and namespace allow this",
            Self::NotFound(_) => "check the identifier, and that the credential reaches its patient",
            Self::Invalid(Invalid::Cursor { .. }) => "start again from the first page",
            Self::Invalid(_) => "correct the request, and send it again",
            Self::Stale(_) => "look at the record as it is now, and decide again",
            Self::OverAllowance { .. } => "wait, or ask an admin to raise the allowance in the policy",
            Self::Policy(_) => "correct the policy, and load it again",
            Self::Unreadable(_) => "send another copy of the document, or enter its results by hand",
            Self::Store(StoreError::Unconfirmed(_)) => "it may have been stored; send the same request again",
            Self::Store(error) if error.is_temporary() => "try again shortly",
            Self::Store(_) => "ask the store's operator to look into it",
        }
    }

    /// For code built on the gateway that finds a request invalid under its own rules.
    pub fn invalid(message: impl Into<String>) -> Self {
        Invalid::Custom(message.into()).into()
    }

    /// For code built on the gateway that refuses a caller under its own rules.
    pub fn forbidden(message: impl Into<String>) -> Self {
        Forbidden::Custom(message.into()).into()
    }

    /// For stored JSON that does not parse. The parser's message could quote patient data, so it is left out.
    pub(crate) fn undecodable(what: impl std::fmt::Display) -> Self {
        Self::Store(StoreError::Damaged(format!("{what} cannot be decoded")))
    }
}

impl From<Malformed> for Error {
    fn from(malformed: Malformed) -> Self {
        Invalid::Malformed(malformed.0).into()
    }
}

/// For one item of a batch: the inner error fails that item alone, and the outer one, from the store, fails them all.
pub(crate) fn per_item<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(Error::Store(error)) => Err(error.into()),
        outcome => Ok(outcome),
    }
}
