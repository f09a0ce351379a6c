//! The FHIR door, and the clinic's other servers: its identity provider, and the FHIR server that facts go on to.
//!
//! `request` turns HTTP into interactions, `resources` carries them out, and `reply` turns the answers into HTTP. The
//! gateway decides what is admitted, and what each caller may see.

mod api;
mod bundle;
mod capability;
mod forwarding;
mod outcome;
mod peer;
mod provider;
mod reply;
mod request;
mod resources;
mod session;
mod unserved;

pub use api::router;
pub use forwarding::Forwarder;
pub use peer::Secret;
pub use provider::Provider;
