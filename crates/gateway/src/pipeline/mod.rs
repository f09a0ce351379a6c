//! The one path by which a fact enters or leaves the record. It runs inside a caller's `WriteTxn`.
//!
//! `submit` checks the sender and recognises retries. `chart` loads what the decision needs, and `admit` asks
//! `chartgate_core` for the verdict. The write is then recorded by `admit`, `hold` or `reject`. Later changes to a fact
//! go through `revise`, which keeps `conflicts` up to date.
//!
//! It uses `txn` and the layers below that, and no service.

mod admit;
mod chart;
mod conflicts;
mod context;
mod hold;
mod reject;
mod revise;
mod rows;
mod submit;
mod withdraw;

pub(crate) use admit::{admit, establish_patient, evaluate};
pub(crate) use chart::load_version;
pub(crate) use conflicts::{current_fact, find_open_conflict, open_conflict, refresh_conflict, remaining_conflict};
pub(crate) use context::DecisionContext;
pub(crate) use hold::{close_item, hold};
pub use reject::Rejected;
pub(crate) use reject::reject;
pub(crate) use revise::revise;
pub(crate) use rows::{judge_row, reader_context};
pub(crate) use submit::{
    cited_document, first_decision, former_readings, judge_sent, retry_key, submit_digested, submit_write,
};
pub(crate) use withdraw::{
    as_held_write, close_offers_after, offer_for_review, withdraw_derived, withdraw_row, withdraw_supports,
};
