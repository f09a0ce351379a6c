//! The evidence crate, tested from outside.

mod answers;
mod claims;
mod dates;
mod identity;
mod layouts;
mod notation;
mod prose;
mod reading;
