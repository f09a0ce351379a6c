//! The program as a user runs it.

#![allow(clippy::unwrap_used, reason = "a helper that fails is a test that fails")]

mod custody;
mod import;
mod ingest;
mod questions;
mod results;
mod terminal;
mod upgrade;
mod workspace;
