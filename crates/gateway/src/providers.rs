//! Callers whose token comes from the clinic's identity provider.
//!
//! Each gets a stored credential on first sight, so that revocation, recall and the audit trail treat it as any other.

use std::sync::Arc;

use chartgate_core::{Caller, Role};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;

use crate::credentials::{Credential, confirm};
use crate::resources::patient_named;
use crate::storage::{Index, Record, Space};
use crate::{Access, Error, Gateway, Grant, Result, Scopes};

/// What the provider says of a token that it has vouched for.
#[derive(Clone, Debug)]
pub struct Vouched {
    pub client: String,
    pub scope: String,
    /// The FHIR id of the patient in context.
    pub patient: Option<String>,
    pub expires: Timestamp,
}

impl Gateway {
    /// The policy gives the client its role. One that it does not list is untrusted.
    pub fn accept(&self, vouched: &Vouched) -> Result<Access> {
        let (caller, mark, known) = self.store.read(|view| {
            let settings = self.settings(view)?;
            let provider = settings.policy.provider.as_ref().ok_or(Error::Unauthenticated)?;
            let mut grant = match provider.clients.get(&vouched.client) {
                Some(client) => {
                    Grant { namespace: client.namespace.clone(), ..Grant::new(&client.source, client.role.into()) }
                }
                None => Grant::new(format!("client:{}", vouched.client), Role::Untrusted),
            };
            let unbound = Caller { namespace: grant.namespace.clone(), ..Caller::new(&grant.source, grant.role) };
            grant.patient = vouched.patient.as_deref().map(|id| patient_named(view, &unbound, id)).transpose()?;
            if grant.role.needs_patient() && grant.patient.is_none() {
                return Err(Error::forbidden("this client is not trusted, so its token needs a patient in context"));
            }
            let caller = grant.caller(Timestamp::now())?;
            let described = serde_json::to_vec(&caller).unwrap_or_default();
            let mark = Index::new(view, Scope::SYSTEM).key(Space::ProviderCallers, &[&described])?;
            let known = credential(view, mark, &caller)?;
            Ok((caller, mark, known))
        })?;
        let caller = match known {
            Some(known) => known,
            None => self.write(&caller, |work| {
                work.txn.lock(&[Scope::SYSTEM])?;
                let known = credential(work.txn, mark, &caller)?;
                known.map_or_else(|| work.add_credential(&caller, caller.clone(), None, &[mark]), Ok)
            })?,
        };
        // The provider's times are by the system's clock, which the store's may be ahead of.
        let (lifetime, now) = (vouched.expires.duration_since(Timestamp::now()), self.now());
        let is_shifted = self.store.now().is_clock_behind;
        let expires = now.checked_add(lifetime).ok().filter(|_| is_shifted).unwrap_or(vouched.expires);
        let caller = Caller { expires: Some(expires), ..caller };
        self.store.read(|view| confirm(view, &caller, now))?;
        Ok(Access { scopes: Scopes::parse(&vouched.scope, caller.patient.is_some()), caller: Arc::new(caller) })
    }
}

/// The mark on the entry that recalls what a source has sent since a time, in one namespace or in the whole store.
pub(crate) fn recall_mark(
    view: &mut View,
    namespace: Option<&str>,
    source: &str,
    since: Option<Timestamp>,
) -> Result<Tag> {
    let names = Vec::from_iter(namespace.into_iter().chain([source]).map(str::as_bytes));
    let item = since.map_or(0, |since| since.as_second().max(0).unsigned_abs());
    Ok(Tag { item, ..Index::new(view, Scope::SYSTEM).key(Space::RecalledSources, &names)? })
}

/// Whether a later recall, of the whole store or of one of these namespaces, covers what a source sent in this entry at
/// this time.
pub(crate) fn is_recalled_since(
    view: &mut View,
    namespaces: &[String],
    source: &str,
    entry: EntryId,
    at: Timestamp,
) -> Result<bool> {
    for namespace in namespaces.iter().map(|namespace| Some(namespace.as_str())).chain([None]) {
        let sent = recall_mark(view, namespace, source, Some(at))?;
        let recalls = Space::RecalledSources.group(Scope::SYSTEM, sent.group).first(view, usize::MAX)?;
        if recalls.iter().any(|(mark, recall)| mark.item <= sent.item && entry < *recall) {
            return Ok(true);
        }
    }
    Ok(false)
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
