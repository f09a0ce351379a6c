//! Requests for actions, and a reviewer's decision on them. Each change of state is a ledger entry.

use chartgate_core::action::{ActionRequest, CitedFact, codes};
use chartgate_core::policy::ActionRule;
use chartgate_core::{Caller, Effect, Fact, Finding, Kind, Permission, Verdict};
use chartgate_store::{EntryId, Scope, View};
use jiff::SignedDuration;
use serde::Serialize;

use super::Agents;
use super::permit_token::sign_permit;
use super::requested_action::{ALL, ActionState, RequestedAction, WAITING, quota_tag, request_tag};
use crate::access::{fetch, locate, require, sees_scope};
use crate::records::{require_live, view_of};
use crate::storage::{Event, Record, Space, Span, Stored, current_time};
use crate::txn::{WriteTxn, check_independence};
use crate::validate::{checked_reason, parse_cursor};
use crate::{Entity, Error, Result, Stale};

/// A page of requested actions.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Actions"))]
pub struct ActionsPage {
    /// Oldest first.
    pub actions: Vec<RequestedAction>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

impl Agents<'_> {
    /// The rules under which this caller may ask.
    pub fn action_rules(&self, caller: &Caller) -> Result<Vec<ActionRule>> {
        self.backend.read(caller, |_, policy| Ok(policy.actions_for(caller).cloned().collect()))
    }

    /// Asking again, while the same request waits or its permit is good, gives that one and no second permit.
    pub fn request_action(&self, caller: &Caller, patient: &str, request: &ActionRequest) -> Result<RequestedAction> {
        request.validate()?;
        let mut request = request.clone();
        request.cites.sort_unstable();
        request.cites.dedup();
        let stored = self.backend.write(caller, |txn| {
            let scope = txn.locate(caller, patient)?;
            let mut findings = action_findings(txn, scope, caller, &request)?;
            let same = Span::of(request_tag(&mut txn.index(scope), caller, &request)?);
            let pending = RequestedAction::last_within(txn.store, same, 1)?.pop();
            if let Some(pending) = pending.filter(|pending| !pending.record.has_expired(txn.now))
                && Verdict::of(&findings) != Verdict::Reject
            {
                return Ok(pending);
            }
            let most = txn.settings.policy.review.queue_share;
            if Verdict::of(&findings) == Verdict::Hold
                && Span::of(quota_tag(&mut txn.index(scope), caller)?).count(txn.store)? >= most.into()
            {
                findings.push(chartgate_core::codes::QUEUE_FULL.says(format!("{most} of its actions are waiting")));
            }
            let asked = RequestedAction {
                entry: txn.store.next_id()?,
                patient: caller.qualify(patient).into_owned(),
                request: request.clone(),
                requested_by: caller.clone(),
                at: txn.now,
                state: ActionState::Waiting,
                findings,
                reviewed_by: None,
                expires: None,
                permit: None,
                undermined: None,
            };
            let record = with_state(txn, asked);
            let id = txn.insert(scope, &record.event(txn, caller), &record, &[])?;
            Ok(Stored { id, entry: id, scope, record })
        })?;
        self.backend.read(caller, |view, _| self.shown(view, caller, stored))
    }

    /// For the source that asked, or a reviewer.
    pub fn action(&self, caller: &Caller, entry: EntryId) -> Result<RequestedAction> {
        self.backend.read(caller, |view, _| {
            let found = fetch::<RequestedAction>(view, caller, entry, Entity::Action)?;
            if !found.record.is_from(caller) && !caller.may(Permission::Review) {
                return Err(Error::NotFound(Entity::Action));
            }
            self.shown(view, caller, found)
        })
    }

    /// Oldest first: all of one patient's, or with no patient, those that wait for this reviewer.
    pub fn actions(
        &self,
        caller: &Caller,
        patient: Option<&str>,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<ActionsPage> {
        require(caller, Permission::Review)?;
        let oldest = parse_cursor(cursor)?.unwrap_or(0);
        self.backend.read(caller, |view, _| {
            let (scope, group) = match patient.map(|patient| locate(view, caller, patient)).transpose()? {
                Some(Some(scope)) => (scope, ALL),
                Some(None) => return Ok(ActionsPage::default()),
                None => (Scope::SYSTEM, WAITING),
            };
            let span =
                Span::between(Space::Actions.tag(scope, group, oldest), Space::Actions.tag(scope, group, u64::MAX));
            let mut page = ActionsPage::default();
            for entry in span.entries(view)? {
                let Some(found) = RequestedAction::at(view, entry)? else { continue };
                if !sees_scope(view, caller, found.scope)? {
                    continue;
                } else if page.actions.len() == limit {
                    page.next = Some(found.id.to_string());
                    break;
                }
                page.actions.push(self.shown(view, caller, found)?);
            }
            Ok(page)
        })
    }

    /// An approval waives no other part of the rule: it is checked again, and may still deny the action.
    pub fn review_action(
        &self,
        caller: &Caller,
        entry: EntryId,
        approve: bool,
        reason: Option<&str>,
    ) -> Result<RequestedAction> {
        require(caller, Permission::Review)?;
        let reason = checked_reason(reason)?;
        self.backend.write(caller, |txn| {
            let old = txn.fetch::<RequestedAction>(caller, entry, Entity::Action)?;
            check_independence(txn, caller, &old.record.requested_by, true)?;
            if old.record.state != ActionState::Waiting {
                return Err(Stale::ActionNotWaiting(entry).into());
            }
            let mut record = RequestedAction { reviewed_by: Some(caller.source.clone()), ..old.record.clone() };
            record.findings = match approve {
                true => action_findings_now(txn, old.scope, &record)?,
                false => {
                    vec![chartgate_core::codes::REJECTED_BY_REVIEWER.says(reason.unwrap_or("no reason was given"))]
                }
            };
            let record = with_state(txn, record);
            let event = Event { reason: reason.map(str::to_owned), ..record.event(txn, caller) };
            txn.update(&old, &event, &record)
        })?;
        self.action(caller, entry)
    }

    fn shown(&self, view: &mut View, caller: &Caller, found: Stored<RequestedAction>) -> Result<RequestedAction> {
        let mut action = found.record;
        action.undermined = action.fallen(view, found.scope)?;
        if action.has_expired(current_time(view)) {
            action.state = ActionState::Expired;
        } else if action.state == ActionState::Permitted && action.is_from(caller) {
            action.permit = Some(sign_permit(view, &self.backend.store.id(), &action)?);
        }
        Ok(action)
    }
}

pub(crate) fn end_permits(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller) -> Result<()> {
    for old in RequestedAction::within(txn.store, Space::PendingActions.all(scope))? {
        if old.record.state == ActionState::Permitted && !old.record.has_expired(txn.now) {
            let ended = RequestedAction { state: ActionState::Expired, ..old.record.clone() };
            txn.update(&old, &ended.event(txn, caller), &ended)?;
        }
    }
    Ok(())
}

/// What stands against an earlier request, under today's facts, policy and credentials.
pub(super) fn action_findings_now(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    action: &RequestedAction,
) -> Result<Vec<Finding>> {
    let mut findings = action_findings(txn, scope, &action.requested_by, &action.request)?;
    findings.retain(|finding| finding.effect == Effect::Reject || action.reviewed_by.is_none());
    // An agent's token may well run out while a reviewer thinks; only its revocation counts.
    match require_live(txn.store, &Caller { expires: None, ..action.requested_by.clone() }, txn.now) {
        Err(Error::Unauthenticated) => findings.push(codes::NOT_ALLOWED.says("the credential was revoked")),
        outcome => outcome?,
    }
    Ok(findings)
}

fn action_findings(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    asker: &Caller,
    request: &ActionRequest,
) -> Result<Vec<Finding>> {
    let mut premises = Vec::new();
    for id in &request.cites {
        let Some(fact) = Fact::get_in(txn.store, scope, *id)?.map(|found| found.record) else { continue };
        let mut ends = Vec::new();
        if fact.write().kind() == Kind::Lab {
            let series = txn.index(scope).series(Kind::Lab, &fact.meaning().series)?;
            ends = Fact::first_within(txn.store, series, 1)?;
            ends.extend(Fact::last_within(txn.store, series, 1)?);
        }
        premises.push(CitedFact {
            view: view_of(&mut txn.index(scope), fact)?,
            series_ends: ends.into_iter().map(|found| found.record).collect(),
        });
    }
    Ok(request.check(asker, &txn.settings.policy, &premises, txn.now))
}

/// Gives it the state that its findings call for.
fn with_state(txn: &WriteTxn<'_>, action: RequestedAction) -> RequestedAction {
    let rule = action.request.rule(&action.requested_by, &txn.settings.policy);
    let expires = rule.and_then(|rule| txn.now.checked_add(SignedDuration::from_secs(rule.permit_seconds.into())).ok());
    match (Verdict::of(&action.findings), expires) {
        (Verdict::Admit, Some(_)) => RequestedAction { state: ActionState::Permitted, expires, ..action },
        (Verdict::Hold, _) => RequestedAction { state: ActionState::Waiting, ..action },
        _ => RequestedAction { state: ActionState::Denied, ..action },
    }
}
