//! The evidence crate, tested from outside.

mod claims;
mod identity;
mod layouts;
mod prose;
mod reading;
