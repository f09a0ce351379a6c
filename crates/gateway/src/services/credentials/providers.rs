//! Callers whose token comes from the clinic's identity provider.
//!
//! Each gets a stored credential on first sight, so that revocation, recall and the audit trail treat it as any other.

use std::sync::Arc;

use chartgate_core::{Caller, Role};
use chartgate_store::{Scope, Tag, View};
use jiff::Timestamp;

use super::Credentials;
use super::tokens::{Grant, add_credential};
use crate::records::{Credential, identifier_for, is_recalled_since, require_live};
use crate::storage::{Index, Record, Space};
use crate::{Error, Forbidden, Result};

/// What the provider says of a token that it has vouched for.
#[derive(Clone, Debug)]
pub struct ProviderClaims {
    /// The client that the token was issued to.
    pub client: String,
    /// The FHIR id of the patient in context.
    pub patient: Option<String>,
    /// When the token runs out.
    pub expires: Timestamp,
}

impl Credentials<'_> {
    /// The policy gives the client its role. One that it does not list is untrusted.
    pub fn authenticate_provider(&self, vouched: &ProviderClaims) -> Result<Arc<Caller>> {
        let (caller, mark, known) = self.backend.store.read(|view| {
            let settings = self.backend.settings(view)?;
            let provider = settings.policy.provider.as_ref().ok_or(Error::Unauthenticated)?;
            let mut grant = match provider.clients.get(&vouched.client) {
                Some(client) => {
                    Grant { namespace: client.namespace.clone(), ..Grant::new(&client.source, client.role.into()) }
                }
                None => Grant::new(format!("client:{}", vouched.client), Role::Untrusted),
            };
            let unbound = Caller { namespace: grant.namespace.clone(), ..Caller::new(&grant.source, grant.role) };
            grant.patient = vouched.patient.as_deref().map(|id| identifier_for(view, &unbound, id)).transpose()?;
            if grant.role.needs_patient() && grant.patient.is_none() {
                return Err(Error::Forbidden(Forbidden::NoPatientInContext));
            }
            let caller = grant.caller(Timestamp::now())?;
            let described = serde_json::to_vec(&caller).unwrap_or_default();
            let mark = Index::new(view, Scope::SYSTEM).key(Space::ProviderCallers, &[&described])?;
            let known = credential(view, mark, &caller)?;
            Ok((caller, mark, known))
        })?;
        let caller = match known {
            Some(known) => known,
            None => self.backend.write(&caller, |txn| {
                txn.store.lock(&[Scope::SYSTEM])?;
                let known = credential(txn.store, mark, &caller)?;
                known.map_or_else(|| add_credential(txn, &caller, caller.clone(), None, &[mark]), Ok)
            })?,
        };
        // The provider's times are by the system's clock, which the store's may be ahead of.
        let (lifetime, now) = (vouched.expires.duration_since(Timestamp::now()), self.backend.now());
        let is_shifted = self.backend.store.now().is_clock_behind;
        let expires = now.checked_add(lifetime).ok().filter(|_| is_shifted).unwrap_or(vouched.expires);
        let caller = Caller { expires: Some(expires), ..caller };
        self.backend.store.read(|view| require_live(view, &caller, now))?;
        Ok(Arc::new(caller))
    }
}

/// The provider goes on issuing tokens to a recalled source, so its name stays refused.
fn credential(view: &mut View, mark: Tag, caller: &Caller) -> Result<Option<Caller>> {
    if is_recalled_since(view, caller.namespace.as_slice(), &caller.source, 0, Timestamp::MAX)? {
        return Err(Error::Unauthenticated);
    }
    let Some(entry) = view.tagged(mark)?.pop() else { return Ok(None) };
    // Any other entry is a revocation that a restore has kept without its credential.
    Credential::at(view, entry)?.map(|found| Some(found.record.caller)).ok_or(Error::Unauthenticated)
}
