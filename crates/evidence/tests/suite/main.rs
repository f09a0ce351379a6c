//! The evidence crate, tested from outside.

mod claims;
mod identity;
mod layouts;
mod notation;
mod prose;
mod reading;
