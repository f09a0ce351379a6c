//! The gateway through its public calls, on SQLite, or on PostgreSQL when `CHARTGATE_TEST_DATABASE` is set.

#![allow(clippy::unwrap_used, reason = "a helper that fails is a test that fails")]

mod actions;
mod clinic;
mod conflicts;
mod credentials;
mod documents;
mod importing;
mod memory;
mod merging;
mod noninterference;
mod questions;
mod recall;
mod reissues;
mod review;
mod trust;
