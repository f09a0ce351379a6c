//! One file for each command.

pub mod agents;
pub mod check;
pub mod custody;
pub mod demo;
pub mod document;
pub mod facts;
pub mod ingest;
pub mod ledger;
pub mod map;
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
pub mod export;
pub mod import;
pub mod merge;
pub mod mllp;
