//! The program as a user runs it.

#![allow(clippy::unwrap_used, reason = "a helper that fails is a test that fails")]

mod correcting;
mod custody;
mod doors;
mod import;
mod ingest;
mod questions;
mod reimport;
mod results;
mod tenants;
mod terminal;
mod upgrade;
mod workspace;
