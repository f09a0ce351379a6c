//! A requested action, as it is stored and shown.

use chartgate_core::action::ActionRequest;
use chartgate_core::{Caller, Finding};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lineage::{StaleInputs, Tracer};
use crate::Result;
use crate::storage::{AuditAction, Event, Index, Record, RecordKind, Space, Writable};
use crate::txn::WriteTxn;

pub(super) const ALL: u64 = 0;
pub(super) const WAITING: u64 = 1;

/// An action that an agent has asked to take.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Action"))]
pub struct RequestedAction {
    /// Its id, which is the ledger entry of the request.
    pub entry: EntryId,
    /// The patient whom it is for.
    pub patient: String,
    /// What was asked for.
    #[serde(flatten)]
    pub request: ActionRequest,
    /// Who asked.
    pub requested_by: Caller,
    /// When they asked.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// What has become of it.
    pub state: ActionState,
    /// Why it waits, or was denied.
    pub findings: Vec<Finding>,
    /// The reviewer who decided it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewed_by: Option<String>,
    /// When its permit runs out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::DateTime>"))]
    pub expires: Option<Timestamp>,
    /// Never stored, and shown only to the source that asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permit: Option<String>,
    /// Never stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<StaleInputs>,
}

/// What has become of a requested action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ActionState {
    /// The policy or a reviewer refused it.
    Denied,
    /// It waits for a reviewer.
    Waiting,
    /// It has a permit, which is not used yet.
    Permitted,
    /// How a permitted action is shown once its time has run out. It is stored only by a restore.
    Expired,
    /// Its permit has been used.
    Redeemed,
}

impl Record for RequestedAction {
    const KIND: RecordKind = RecordKind::Action;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let mut tags = vec![Space::Actions.tag(index.scope, ALL, id)];
        if self.state == ActionState::Waiting {
            tags.extend([Space::Actions.tag(Scope::SYSTEM, WAITING, id), quota_tag(index, &self.requested_by)?]);
        }
        if matches!(self.state, ActionState::Waiting | ActionState::Permitted) {
            tags.push(request_tag(index, &self.requested_by, &self.request)?);
        }
        Ok(tags)
    }
}

impl Writable for RequestedAction {}

impl RequestedAction {
    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.state == ActionState::Permitted && self.expires.is_none_or(|expires| now >= expires)
    }

    pub(super) fn fallen(&self, view: &mut View, scope: Scope) -> Result<Option<StaleInputs>> {
        Tracer::new(scope).undermined(view, self.requested_by.credential, self.entry, &self.request.cites)
    }

    /// The entry for reaching its present state.
    pub(super) fn event(&self, txn: &WriteTxn<'_>, caller: &Caller) -> Event {
        let name = match self.state {
            ActionState::Denied => AuditAction::DenyAction,
            ActionState::Expired => AuditAction::EndPermit,
            ActionState::Waiting => AuditAction::HoldAction,
            ActionState::Permitted => AuditAction::PermitAction,
            ActionState::Redeemed => AuditAction::RedeemPermit,
        };
        let reason = Some(self.request.action.clone());
        Event { about: Some(self.entry), facts: self.request.cites.clone(), reason, ..txn.event(name, caller) }
            .regarding(&self.request.action)
    }

    /// The same source under a later token, or the application that minted it.
    pub(super) fn is_from(&self, caller: &Caller) -> bool {
        let asker = &self.requested_by;
        (&asker.source, asker.role) == (&caller.source, caller.role)
            || asker.minted_by.as_ref().is_some_and(|minter| Some(minter.credential) == caller.credential)
    }
}

pub(super) fn request_tag(index: &mut Index<'_>, asker: &Caller, request: &ActionRequest) -> Result<Tag> {
    let what = serde_json::to_vec(&(&asker.source, asker.role, request)).unwrap_or_default();
    index.key(Space::PendingActions, &[&what])
}

pub(super) fn quota_tag(index: &mut Index<'_>, asker: &Caller) -> Result<Tag> {
    index.key(Space::ActionShares, &[asker.sponsor().as_bytes()])
}
