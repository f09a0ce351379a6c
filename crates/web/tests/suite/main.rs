//! The pages, through a real server on a loopback port.

mod binding;
mod escaping;
mod filing;
mod guards;
mod misfiling;
mod questions;
mod reading;
mod record;
mod review;
mod sessions;
mod stale;
mod summary;
mod support;
