//! The HTTP server. It turns requests into calls on a gateway, which decides everything, and bounds what they may cost.
//!
//! A [`Server`] serves the API. Other crates give it more routers and background tasks, which share its [`App`].

mod api;
mod app;
mod auth;
mod body;
mod connection;
mod dispatch;
mod extract;
mod limiter;
pub mod limits;
mod listen;
mod log;
mod metrics;
mod mllp;
mod problem;
mod schedule;
mod server;
mod timeouts;
mod tls;
mod writer;

pub use app::{App, IdentityProvider, Options};
pub use auth::{Bearer, sign_in_link, token as bearer_token};
pub use body::{Buffered, Json, media_type};
pub use extract::{Extract, Extracted, ExtractionJob, ExtractionKind, Proposal, Unfinished};
pub use listen::StartError;
pub use log::{Log, LogLevel};
pub use mllp::Mllp;
pub use problem::{Problem, Result};
pub use server::{Server, Transport};
pub use tls::Tls;
