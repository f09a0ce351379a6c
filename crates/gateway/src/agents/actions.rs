//! Requests for actions, and a reviewer's decision on them. Each change of state is a ledger entry.

use chartgate_core::action::{ActionRequest, Premise, codes};
use chartgate_core::policy::ActionRule;
use chartgate_core::{Caller, Effect, Fact, Finding, Kind, Permission, Verdict};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::lineage::Tracer;
use super::{Undermined, entry_at, permits};
use crate::access::{fetch, locate, require, sees_scope};
use crate::reads::view_of;
use crate::review::stated;
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Span, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result, credentials};

const ALL: u64 = 0;
const WAITING: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestedAction {
    pub entry: EntryId,
    pub patient: String,
    #[serde(flatten)]
    pub request: ActionRequest,
    pub requested_by: Caller,
    pub at: Timestamp,
    pub state: ActionState,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewed_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
    /// Never stored, and shown only to the source that asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permit: Option<String>,
    /// Never stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<Undermined>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActionState {
    Denied,
    Waiting,
    Permitted,
    /// How a permitted action is shown once its time has run out. It is stored only by a restore.
    Expired,
    Redeemed,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ActionsPage {
    pub actions: Vec<RequestedAction>,
    pub next: Option<String>,
}

impl Record for RequestedAction {
    const KIND: RecordKind = RecordKind::Action;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let mut tags = vec![Space::Actions.tag(index.scope, ALL, id)];
        if self.state == ActionState::Waiting {
            tags.extend([Space::Actions.tag(Scope::SYSTEM, WAITING, id), share(index, &self.requested_by)?]);
        }
        if matches!(self.state, ActionState::Waiting | ActionState::Permitted) {
            tags.push(key(index, &self.requested_by, &self.request)?);
        }
        Ok(tags)
    }
}

impl Open for RequestedAction {}

impl Gateway {
    /// The rules under which this caller may ask.
    pub fn action_rules(&self, caller: &Caller) -> Result<Vec<ActionRule>> {
        self.read(caller, |_, policy| Ok(policy.actions_for(caller).cloned().collect()))
    }

    /// Asking again, while the same request waits or its permit is good, gives that one and no second permit.
    pub fn request_action(&self, caller: &Caller, patient: &str, request: &ActionRequest) -> Result<RequestedAction> {
        request.validate()?;
        let mut request = request.clone();
        request.cites.sort_unstable();
        request.cites.dedup();
        let stored = self.write(caller, |work| {
            let scope = work.locate(caller, patient)?;
            let mut findings = work.obstacles(scope, caller, &request)?;
            let same = Span::of(key(&mut work.index(scope), caller, &request)?).last(work.txn, 1)?;
            let pending = RequestedAction::at_each(work.txn, same.into_iter().map(|(_, entry)| entry))?.pop();
            if let Some(pending) = pending.filter(|pending| !pending.record.has_expired(work.now))
                && Verdict::of(&findings) != Verdict::Reject
            {
                return Ok(pending);
            }
            let most = work.settings.policy.review.queue_share;
            if Verdict::of(&findings) == Verdict::Hold
                && Span::of(share(&mut work.index(scope), caller)?).count(work.txn)? >= most.into()
            {
                findings.push(chartgate_core::codes::QUEUE_FULL.says(format!("{most} of its actions are waiting")));
            }
            let asked = RequestedAction {
                entry: work.txn.next_id()?,
                patient: caller.qualify(patient).into_owned(),
                request: request.clone(),
                requested_by: caller.clone(),
                at: work.now,
                state: ActionState::Waiting,
                findings,
                reviewed_by: None,
                expires: None,
                permit: None,
                undermined: None,
            };
            let record = work.settled(asked);
            let id = work.insert(scope, &record.event(work, caller), &record, &[])?;
            Ok(Stored { id, entry: id, scope, record })
        })?;
        self.read(caller, |view, _| self.shown(view, caller, stored))
    }

    /// For the source that asked, or a reviewer.
    pub fn action(&self, caller: &Caller, entry: EntryId) -> Result<RequestedAction> {
        self.read(caller, |view, _| {
            let found = fetch::<RequestedAction>(view, caller, entry, "action")?;
            if !found.record.is_from(caller) && !caller.may(Permission::Review) {
                return Err(Error::NotFound("action"));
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
        let oldest = entry_at(cursor)?.unwrap_or(0);
        self.read(caller, |view, _| {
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
        let reason = stated(reason)?;
        self.write(caller, |work| {
            let old = work.fetch::<RequestedAction>(caller, entry, "action")?;
            work.check_independence(caller, &old.record.requested_by, true)?;
            if old.record.state != ActionState::Waiting {
                return Err(Error::Stale(format!("action {entry} is not waiting for a reviewer")));
            }
            let mut record = RequestedAction { reviewed_by: Some(caller.source.clone()), ..old.record.clone() };
            record.findings = match approve {
                true => work.obstacles_now(old.scope, &record)?,
                false => {
                    vec![chartgate_core::codes::REJECTED_BY_REVIEWER.says(reason.unwrap_or("no reason was given"))]
                }
            };
            let record = work.settled(record);
            let event = Event { reason: reason.map(str::to_owned), ..record.event(work, caller) };
            work.update(&old, &event, &record)
        })?;
        self.action(caller, entry)
    }

    fn shown(&self, view: &mut View, caller: &Caller, found: Stored<RequestedAction>) -> Result<RequestedAction> {
        let mut action = found.record;
        action.undermined = action.fallen(view, found.scope)?;
        if action.has_expired(crate::clock::now(view)) {
            action.state = ActionState::Expired;
        } else if action.state == ActionState::Permitted && action.is_from(caller) {
            action.permit = Some(permits::sign(view, &self.id(), &action)?);
        }
        Ok(action)
    }
}

impl RequestedAction {
    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.state == ActionState::Permitted && self.expires.is_none_or(|expires| now >= expires)
    }

    pub(super) fn fallen(&self, view: &mut View, scope: Scope) -> Result<Option<Undermined>> {
        Tracer::new(scope).undermined(view, self.requested_by.credential, self.entry, &self.request.cites)
    }

    /// The entry for reaching its present state.
    pub(super) fn event(&self, work: &Work<'_>, caller: &Caller) -> Event {
        let name = match self.state {
            ActionState::Denied => "deny-action",
            ActionState::Expired => "end-permit",
            ActionState::Waiting => "hold-action",
            ActionState::Permitted => "permit-action",
            ActionState::Redeemed => "redeem-permit",
        };
        let reason = Some(self.request.action.clone());
        Event { about: Some(self.entry), facts: self.request.cites.clone(), reason, ..work.event(name, caller) }
            .regarding(&self.request.action)
    }

    /// The same source under a later token, or the application that minted it.
    fn is_from(&self, caller: &Caller) -> bool {
        let asker = &self.requested_by;
        (&asker.source, asker.role) == (&caller.source, caller.role)
            || asker.minted_by.as_ref().is_some_and(|minter| Some(minter.credential) == caller.credential)
    }
}

impl Work<'_> {
    pub(crate) fn end_permits(&mut self, scope: Scope, caller: &Caller) -> Result<()> {
        for old in RequestedAction::within(self.txn, Space::PendingActions.all(scope))? {
            if old.record.state == ActionState::Permitted && !old.record.has_expired(self.now) {
                let ended = RequestedAction { state: ActionState::Expired, ..old.record.clone() };
                self.update(&old, &ended.event(self, caller), &ended)?;
            }
        }
        Ok(())
    }

    /// What stands against an earlier request, under today's facts, policy and credentials.
    pub(super) fn obstacles_now(&mut self, scope: Scope, action: &RequestedAction) -> Result<Vec<Finding>> {
        let mut findings = self.obstacles(scope, &action.requested_by, &action.request)?;
        findings.retain(|finding| finding.effect == Effect::Reject || action.reviewed_by.is_none());
        // An agent's token may well run out while a reviewer thinks; only its revocation counts.
        match credentials::confirm(self.txn, &Caller { expires: None, ..action.requested_by.clone() }, self.now) {
            Err(Error::Unauthenticated) => findings.push(codes::NOT_ALLOWED.says("the credential was revoked")),
            outcome => outcome?,
        }
        Ok(findings)
    }

    fn obstacles(&mut self, scope: Scope, asker: &Caller, request: &ActionRequest) -> Result<Vec<Finding>> {
        let mut premises = Vec::new();
        for id in &request.cites {
            let Some(fact) = Fact::get_in(self.txn, scope, *id)?.map(|found| found.record) else { continue };
            let mut ends = Vec::new();
            if fact.write().kind() == Kind::Lab {
                let series = self.index(scope).series(Kind::Lab, &fact.meaning().series)?;
                ends = [series.first(self.txn, 1)?, series.last(self.txn, 1)?].concat();
            }
            let ends = Fact::at_each(self.txn, ends.into_iter().map(|(_, entry)| entry))?;
            premises.push(Premise {
                view: view_of(&mut self.index(scope), fact)?,
                series_ends: ends.into_iter().map(|found| found.record).collect(),
            });
        }
        Ok(request.check(asker, &self.settings.policy, &premises, self.now))
    }

    /// Gives it the state that its findings call for.
    fn settled(&self, action: RequestedAction) -> RequestedAction {
        let rule = action.request.rule(&action.requested_by, &self.settings.policy);
        let expires =
            rule.and_then(|rule| self.now.checked_add(SignedDuration::from_secs(rule.permit_seconds.into())).ok());
        match (Verdict::of(&action.findings), expires) {
            (Verdict::Admit, Some(_)) => RequestedAction { state: ActionState::Permitted, expires, ..action },
            (Verdict::Hold, _) => RequestedAction { state: ActionState::Waiting, ..action },
            _ => RequestedAction { state: ActionState::Denied, ..action },
        }
    }
}

fn key(index: &mut Index<'_>, asker: &Caller, request: &ActionRequest) -> Result<Tag> {
    let what = serde_json::to_vec(&(&asker.source, asker.role, request)).unwrap_or_default();
    index.key(Space::PendingActions, &[&what])
}

fn share(index: &mut Index<'_>, asker: &Caller) -> Result<Tag> {
    index.key(Space::ActionShares, &[asker.sponsor().as_bytes()])
}
