//! The HTTP door. It turns requests into calls on a gateway, which decides everything, and bounds what they may cost.
//!
//! A [`Server`] serves the API. Other crates give it more routers and background tasks, which share its [`App`].

mod api;
mod app;
mod auth;
mod body;
mod connection;
mod extract;
mod lane;
pub mod limits;
mod log;
mod metrics;
mod mllp;
mod observe;
mod patience;
mod problem;
mod schedule;
mod server;
mod tls;
mod writer;

pub use app::{App, Options};
pub use auth::{Bearer, IdentityProvider, sign_in_link, token as bearer_token};
pub use body::{Buffered, Json, media_type};
pub use extract::{Extract, Job, Sought};
pub use log::{Log, LogLevel};
pub use mllp::Mllp;
pub use problem::{Problem, Result};
pub use server::{Server, StartError, Transport};
pub use tls::Tls;
