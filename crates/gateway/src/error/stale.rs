//! The causes of [`Error::Stale`](super::Error::Stale).

use chartgate_core::Finding;
use chartgate_store::EntryId;

/// The record is no longer in the state that the request assumes.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Stale {
    #[error("this {what} was changed by {by} after you saw it, so nothing was done; look at it again")]
    Changed { what: &'static str, by: String },
    #[error("this {0} was changed after you saw it, so nothing was done; look at it again")]
    Outdated(&'static str),
    #[error("someone else has just settled this document; look at it again")]
    DocumentSettled,
    #[error("item {item} has already been decided, by {by}")]
    AlreadyDecided { item: EntryId, by: String },
    #[error("item {0} no longer needs a decision")]
    ItemClosed(EntryId),
    #[error("action {0} is not waiting for a reviewer")]
    ActionNotWaiting(EntryId),
    #[error("the fact is not waiting to be confirmed")]
    NotAwaitingConfirmation,
    #[error("no result has that name now: someone has joined or changed it; look again")]
    SeriesChanged,

    // Patients
    #[error("that identifier is another person's: {}", .0.message)]
    IdentifierTaken(Box<Finding>),
    #[error("they are one patient already")]
    AlreadyMerged,
    #[error("the patient has held writes, such as entry {0}; decide those first")]
    HeldWrites(EntryId),
    #[error("its patient has been merged or parted since")]
    PatientMerged,

    // Undoing
    #[error("no reviewer's decision stands on this item")]
    NoDecision,
    #[error("the last change to this fact was not a reviewer's own entry")]
    NotReviewersChange,
    #[error("its fact was withdrawn; enter it again if it is true")]
    FactWithdrawn,
    #[error("what it rested on has been recalled, moved or changed since")]
    SupportGone,
    #[error("the record has gained this fact again, or another version of it")]
    FactRecordedAgain,
}
