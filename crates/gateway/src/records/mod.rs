//! The stored types that more than one service needs, with their index tags and lookups.
//!
//! Nothing here writes or checks permissions, and it uses only `storage`. A type that one service alone needs is in
//! that service. Field names are part of the stored format.

mod conflicts;
mod credential;
mod document;
mod fact_versions;
mod item;
mod merge;
mod parties;
mod patient;
mod recall;
mod remembered;
mod settings;
mod short_id;
mod tenant;
mod transfer;
mod verbatim;

pub(crate) use conflicts::{COMPARED_MAX, Conflicts, view_of};
pub(crate) use credential::{Credential, holder_of, is_live, live_credentials_of, require_live, revocation_tag};
pub(crate) use document::{Answerer, Filing, Topic, rows_entered_by_hand, still_unread};
pub(crate) use fact_versions::{FactVersions, Rendered, as_withdrawn};
pub use item::{HeldIdentity, HeldWrite, Item, ItemState, OpenedConflict, Priority, Proposer, Subject};
pub(crate) use item::{HoldOutcome, MINUTE_BITS, OUTCOME_BITS};
pub(crate) use merge::{Merge, absorbed_by, active_merges, every_merge, merge_versions};
pub(crate) use patient::{Profile, has_name, read_profile, scope_by_value, scope_of};
pub use recall::Recall;
pub(crate) use recall::{RecallOrder, is_recalled_since};
pub(crate) use remembered::{LaboratoryReply, question_digest, use_tag};
pub(crate) use settings::{ActiveSettings, Setting};
pub(crate) use short_id::{identifier_for, short_id};
pub(crate) use tenant::{as_known_to, has_identifier, is_inside_fence, last_identifiers};
pub(crate) use transfer::Transfer;
pub use verbatim::VerbatimKind;
pub(crate) use verbatim::VerbatimRecord;
