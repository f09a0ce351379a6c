//! Models and agents. A [`Model`] proposes claims about a document, and [`mcp`] gives an agent tools on one patient.
//!
//! Both only carry words to a gateway, which decides everything. What a model says is untrusted, and is never logged.

mod endpoint;
mod extraction;
pub mod mcp;
mod model;

pub use chartgate_server::{Extracted, Proposal, Unfinished};
pub use endpoint::BadUrl;
pub use extraction::Extraction;
pub use model::{Model, ModelError, ModelOptions, Prompt};
