//! A stored credential, and whether it is still valid.

use chartgate_core::Caller;
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::tenant::is_inside_fence;
use crate::storage::{Index, Record, RecordKind, Space, Span, Stored, Writable, current_time, has_expired};
use crate::{Error, Result};

/// It never changes. One that is bound to a patient lies in their scope, and is erased with them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Credential {
    pub caller: Caller,
    pub issued: Timestamp,
    pub public_key: Option<[u8; 32]>,
}

impl Record for Credential {
    const KIND: RecordKind = RecordKind::Credential;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![Space::Credentials.tag(Scope::SYSTEM, 0, id)])
    }

    fn is_inside(&self, view: &View) -> bool {
        is_inside_fence(view, self.caller.namespace.as_deref())
    }
}

impl Writable for Credential {}

pub(crate) fn live_credentials_of(view: &mut View, source: &str) -> Result<Vec<Stored<Credential>>> {
    let mut live = Vec::new();
    for stored in Credential::within(view, Space::Credentials.all(Scope::SYSTEM))? {
        if stored.record.caller.source == source && is_live(view, &stored.record.caller, current_time(view))? {
            live.push(stored);
        }
    }
    Ok(live)
}

pub(crate) fn require_live(view: &mut View, caller: &Caller, now: Timestamp) -> Result<()> {
    is_live(view, caller, now)?.then_some(()).ok_or(Error::Unauthenticated)
}

pub(crate) fn revocation_tag(credential: u64) -> Tag {
    Space::Revocations.tag(Scope::SYSTEM, 0, credential)
}

pub(crate) fn is_live(view: &mut View, caller: &Caller, now: Timestamp) -> Result<bool> {
    for id in caller.credential.into_iter().chain(caller.minted_by.as_ref().map(|minter| minter.credential)) {
        let exists = Span::of(Space::Credentials.tag(Scope::SYSTEM, 0, id)).count(view)? > 0;
        if !exists || !view.tagged(revocation_tag(id))?.is_empty() {
            return Ok(false);
        }
    }
    Ok(!has_expired(view, caller.expires, now))
}

/// The live credential behind a secret of one kind.
pub(crate) fn holder_of(view: &mut View, space: Space, secret: &str) -> Result<Caller> {
    let entry = Index::new(view, Scope::SYSTEM).find(space, &[secret.as_bytes()])?;
    let caller = Credential::at_each(view, entry)?.pop().ok_or(Error::Unauthenticated)?.record.caller;
    require_live(view, &caller, current_time(view))?;
    Ok(caller)
}
