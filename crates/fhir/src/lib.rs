//! The FHIR door, and the clinic's other servers: its identity provider, and the FHIR server that facts go on to.
//!
//! It turns requests into a gateway's interactions, and answers into resources. The gateway decides everything.

mod api;
mod bundle;
mod capability;
mod forwarding;
mod outcome;
mod peer;
mod provider;
mod reply;
mod request;
mod unserved;

pub use api::router;
pub use forwarding::Forwarder;
pub use peer::Secret;
pub use provider::Provider;
