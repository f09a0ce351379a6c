//! The public calls, one folder for each service.
//!
//! Every service may use the layers below `services`. Its own module comment names the other services that it uses.

pub(crate) mod agents;
pub(crate) mod credentials;
pub(crate) mod documents;
pub(crate) mod ledger;
pub(crate) mod outbox;
pub(crate) mod patients;
pub(crate) mod reads;
pub(crate) mod removals;
pub(crate) mod reviews;
pub(crate) mod settings;
pub(crate) mod store_admin;
pub mod views;
pub(crate) mod writes;
