//! The pages, through a real server on a loopback port.

mod binding;
mod escaping;
mod filing;
mod guards;
mod questions;
mod record;
mod review;
mod sessions;
mod support;
