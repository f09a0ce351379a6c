//! One file for each command.

pub mod agents;
pub mod check;
pub mod custody;
pub mod demo;
pub mod document;
pub mod export;
pub mod facts;
pub mod import;
pub mod ingest;
pub mod ledger;
pub mod map;
pub mod merge;
pub mod mllp;
pub mod models;
pub mod outbox;
pub mod patient;
pub mod policy;
pub mod read;
pub mod recall;
pub mod reminders;
pub mod review;
pub mod serve;
pub mod sign_in;
pub mod token;
pub mod trend;
pub mod why;
