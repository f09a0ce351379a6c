//! The FHIR door on loopback, with a mock identity provider and a mock upstream server. All patients are synthetic.
#![allow(clippy::unwrap_used, reason = "a failed step fails its test")]

mod bundles;
mod forwarding;
mod harness;
mod provider;
mod resources;
mod searching;
