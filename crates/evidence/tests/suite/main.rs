//! The evidence crate, tested from outside.

mod claims;
mod layouts;
