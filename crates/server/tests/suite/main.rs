//! The API, as a client on loopback meets it. Every answer is also checked against the OpenAPI description.
#![cfg(test)]

mod agents;
mod bulk;
mod correcting;
mod description;
mod harness;
mod hl7;
mod limits;
mod operation;
mod postgres;
mod questions;
mod record;
mod writes;
