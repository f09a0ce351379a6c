//! The audit trail.

use chartgate_core::{Caller, Permission, Purpose};
use chartgate_store::{Entry, EntryId, Scope, View};
use jiff::Timestamp;
use serde::Serialize;

use super::Ledger;
use crate::Result;
use crate::access::{HiddenRecords, locate, require};
use crate::records::read_profile;
use crate::storage::{AuditAction, Event, Space, Span, event_of};

/// One entry of the ledger.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Entry"))]
pub struct AuditEntry {
    /// Its id.
    pub entry: EntryId,
    /// When it was made.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// Whose record it is in, if anyone's.
    pub patient: Option<String>,
    /// Nothing once it is erased or has expired.
    #[serde(flatten)]
    pub event: Option<Event>,
}

impl Ledger<'_> {
    /// Ledger entries below `before`, newest first: one patient's, a tenant's patients', or the whole store's.
    pub fn audit(
        &self,
        caller: &Caller,
        patient: Option<&str>,
        before: Option<EntryId>,
        limit: usize,
    ) -> Result<Vec<AuditEntry>> {
        require(caller, Permission::Audit)?;
        self.backend.read(caller, |view, policy| {
            let entries = match patient.or(caller.patient.as_deref()) {
                Some(patient) => {
                    let Some(scope) = locate(view, caller, patient)? else { return Ok(Vec::new()) };
                    let (mut ids, before) = (Vec::new(), before.unwrap_or(EntryId::MAX));
                    for tag in [0, 1].map(|group| Space::Log.tag(scope, group, 0)) {
                        ids.extend(Span::of(tag).before((tag, before)).last_entries(view, limit)?);
                    }
                    ids.sort_unstable_by(|a, b| b.cmp(a));
                    ids.into_iter().take(limit).filter_map(|id| view.entry(id).transpose()).collect::<Result<_, _>>()?
                }
                None if caller.is_unconfined() => view.entries(before.unwrap_or(0), limit, true)?,
                None => patients_entries(view, before.unwrap_or(0), limit)?,
            };
            let mut log = entries.iter().map(|entry| audit_entry(view, entry)).collect::<Result<Vec<_>>>()?;
            let Some(newest) = entries.first() else { return Ok(log) };
            let hidden = HiddenRecords::of(view, caller, newest.scope)?;
            for event in log.iter_mut().filter_map(|line| line.event.as_mut()) {
                let names_someone = caller.patient.is_some() && event.action == AuditAction::Identity;
                if !policy.grants(caller.role, Purpose::Display) || names_someone || hidden.covers_event(view, event)? {
                    event.drop_words();
                }
            }
            Ok(log)
        })
    }
}

/// The store's own entries speak of every tenant, so they are left out.
fn patients_entries(view: &mut View, mut before: EntryId, limit: usize) -> Result<Vec<Entry>> {
    let mut found = Vec::new();
    while found.len() < limit {
        let page = view.entries(before, limit, true)?;
        let Some(last) = page.last() else { break };
        before = last.id;
        found.extend(page.into_iter().filter(|entry| entry.scope != Scope::SYSTEM && entry.body.is_some()));
    }
    found.truncate(limit);
    Ok(found)
}

pub(super) fn audit_entry(view: &mut View, entry: &Entry) -> Result<AuditEntry> {
    let event = event_of(entry)?;
    let named = entry.scope != Scope::SYSTEM && event.is_some();
    let patient = if named { Some(read_profile(view, entry.scope)?.record.patient.id().to_owned()) } else { None };
    let at = Timestamp::from_microsecond(entry.at_micros).unwrap_or_default();
    Ok(AuditEntry { entry: entry.id, at, patient, event })
}
