//! What became of a write, for the source that sent it.

use chartgate_core::{Caller, Decision, FactId, Finding, Verdict};
use chartgate_store::EntryId;
use serde::Serialize;

use super::Agents;
use super::lineage::{StaleInputs, scope_and_event, stale_inputs};
use crate::access::sees_scope;
use crate::records::{Item, ItemState};
use crate::storage::{AuditAction, Record, event_at};
use crate::{Entity, Error, Result};

/// What has become of a write.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WriteStatus {
    /// The ledger entry of its first decision.
    pub entry: EntryId,
    /// Its latest verdict.
    pub verdict: Verdict,
    /// It is in a reviewer's queue.
    pub waiting: bool,
    /// The reviewer put other values in its place.
    pub corrected: bool,
    /// The reasons for that verdict.
    pub findings: Vec<Finding>,
    /// The fact that it led to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fact: Option<FactId>,
    /// What its author had read that no longer stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<StaleInputs>,
}

impl Agents<'_> {
    /// `entry` is that of the write's first decision.
    pub fn write_status(&self, caller: &Caller, entry: EntryId) -> Result<WriteStatus> {
        self.backend.read(caller, |view, _| {
            let (scope, event) = scope_and_event(view, entry)?;
            let same_source = (&event.actor, event.role) == (&caller.source, caller.role);
            // A rejected write lies in no patient's scope, so only the credential that sent it is told of it.
            let own = event.credential == caller.credential || sees_scope(view, caller, scope)?;
            if !(same_source && own && event.action == AuditAction::Write) {
                return Err(Error::NotFound(Entity::Entry));
            }
            let (mut latest, mut waiting, mut corrected) = (entry, false, false);
            while let Some(item) = Item::get_in(view, scope, latest)? {
                match item.record.state {
                    ItemState::Rechecked { entry } if entry > latest => latest = entry,
                    ItemState::Decided { entry, corrected: changed, .. } if entry > latest => {
                        (latest, corrected) = (entry, changed);
                    }
                    _ => {
                        waiting = item.record.is_open();
                        break;
                    }
                }
            }
            let decision = event_at(view, latest)?.and_then(|event| event.decision);
            let Decision { verdict, findings, fact, .. } = decision.ok_or(Error::NotFound(Entity::Entry))?;
            let author = Caller { credential: event.credential, ..caller.clone() };
            let undermined = stale_inputs(view, scope, &author, entry)?;
            Ok(WriteStatus { entry, verdict, waiting, corrected, findings, fact, undermined })
        })
    }
}
