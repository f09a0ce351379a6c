//! The record as FHIR resources, over the gateway's [`views`](chartgate_gateway::views).
//!
//! A clinical resource is a view of facts, whichever door they came through, and is never stored a second time. What
//! gives no fact (a patient's details, a report's header, a panel) is stored verbatim beside them.

mod attachments;
mod model;
mod order;
mod read;
mod refusal;
mod scopes;
mod search;
mod search_candidates;
mod transaction;
mod write_clinical;
mod write_verbatim;
mod writer;

use chartgate_gateway::Gateway;

pub(crate) use model::{Answer, Draft, Interaction, Page, Resource, Written};
pub(crate) use refusal::{Cause, Refusal, Unadmitted};
pub(crate) use scopes::{Access, Scopes};

/// Carries out all of the interactions or none, and answers them in order.
pub(crate) fn interact(gateway: &Gateway, access: &Access, all: &[Interaction]) -> Result<Vec<Answer>, Refusal> {
    for (at, interaction) in all.iter().enumerate() {
        access.scopes.require_for(interaction).map_err(|error| Cause::from(error).at(at))?;
    }
    match all {
        [only] if only.draft().is_none() => Ok(vec![read_alone(gateway, access, only).map_err(|cause| cause.at(0))?]),
        _ => transaction::run(gateway, access, all),
    }
}

fn read_alone(gateway: &Gateway, access: &Access, interaction: &Interaction) -> Result<Answer, Cause> {
    let store = &gateway.store().id();
    gateway.views().read(&access.caller, |record| {
        let answer = read::ResourceReader { record, store }.answer(interaction)?;
        let disclosures = answer.disclosures();
        Ok((answer, disclosures))
    })
}
