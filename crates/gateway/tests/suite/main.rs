//! The gateway through its public calls, on SQLite, or on PostgreSQL when `CHARTGATE_TEST_DATABASE` is set.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a helper that fails is a test that fails")]

mod actions;
mod allowance;
mod clinic;
mod conflicts;
mod corrections;
mod credentials;
mod custody;
mod custody_orders;
mod deciding_conflicts;
mod documents;
mod drugs;
mod feed;
mod fhir_files;
mod forgetting;
mod identity;
mod importing;
mod memory;
mod merging;
mod messages;
mod misfiling;
mod noninterference;
mod questions;
mod recall;
mod recall_steps;
mod reissues;
mod review;
mod stateful;
mod tables;
mod tenants;
mod trust;
mod views;
