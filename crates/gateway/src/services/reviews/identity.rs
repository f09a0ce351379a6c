//! A reviewer's answer to whether a source's description is of the patient whose identifier it has.

use chartgate_core::{Basis, Caller, Decision, Support, Verdict};
use chartgate_store::{EntryId, Scope};

use super::common::{Action, log_verdict};
use crate::pipeline::{current_fact, withdraw_supports};
use crate::recheck::{hold_reports_naming, recheck_if_identified};
use crate::records::{HeldIdentity, Item, Profile, RecallOrder, has_name};
use crate::storage::{AuditAction, AuditChoice, Event, Record, Space, Span, Stored};
use crate::txn::{WriteTxn, check_independence};
use crate::{Invalid, Result};

/// Approval confirms its names. It never changes a birth date, so another one leaves it held.
pub(super) fn review_identity(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    held: &HeldIdentity,
    reviewer: &Caller,
    action: &Action,
    event: Event,
) -> Result<Decision> {
    check_independence(txn, reviewer, &held.sender, true)?;
    let verdict = match action {
        Action::Reject => Verdict::Reject,
        Action::Approve => {
            let mut patient = txn.profile(item.scope)?.record.patient.clone();
            held.names.iter().filter_map(|person| person.name.as_ref()).for_each(|name| patient.confirm_name(name));
            if let Some(finding) = patient.mismatch(&held.names) {
                return Ok(Decision::held(item.id, vec![finding]));
            }
            let now = txn.now;
            txn.change_profile(item.scope, &event.then(AuditAction::Identity), |profile| {
                let names = held.names.iter().filter_map(|person| person.name.as_ref());
                names.for_each(|name| profile.confirm_name(name, &reviewer.source, now));
                held.names.iter().for_each(|person| profile.vouch_for(person));
            })?;
            Verdict::Admit
        }
        Action::TakePage | Action::Correct(_) | Action::Withdraw(_) => return Err(Invalid::CorrectsIdentity.into()),
    };
    let event =
        event.choosing(if verdict == Verdict::Admit { AuditChoice::SamePerson } else { AuditChoice::SomeoneElse });
    log_verdict(txn, item.scope, event, verdict, None, Vec::new())
}

/// Forgets the names that the decision in `entry` confirmed. What has come under them since waits for a reviewer.
pub(super) fn unconfirm(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    held: &HeldIdentity,
    entry: EntryId,
    caller: &Caller,
    cause: &Event,
) -> Result<()> {
    // The decision follows the version of the profile that it made.
    let profile = txn.profile(scope)?.id;
    let versions = Space::Versions.tag(scope, profile, 0);
    let before = Span::of(versions).before((versions, entry)).last(txn.store, 2)?.get(1).map_or(profile, |row| row.1);
    let known = Profile::at(txn.store, before)?.map(|found| found.record.patient.names).unwrap_or_default();
    let names = held.names.iter().filter_map(|person| person.name.clone());
    let names: Vec<_> = names.filter(|name| !has_name(&known, name)).collect();
    take_back_names(txn, scope, &names, entry, caller, cause)
}

/// Forgets the names that a recalled reviewer had confirmed.
pub(crate) fn unconfirm_recalled(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    recall: &RecallOrder,
    caller: &Caller,
    cause: &Event,
) -> Result<()> {
    let confirmations = txn.profile(scope)?.record.confirmations.clone().into_iter();
    let names = Vec::from_iter(confirmations.filter(|it| recall.has_covered_decision(&it.by, it.at)).map(|it| it.name));
    if names.is_empty() { Ok(()) } else { take_back_names(txn, scope, &names, 0, caller, cause) }
}

/// Of the sources' writes, only those after `entry` can have come under these names.
fn take_back_names(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    names: &[String],
    entry: EntryId,
    caller: &Caller,
    cause: &Event,
) -> Result<()> {
    txn.change_profile(scope, &cause.then(AuditAction::Identity), |profile| profile.forget_names(names))?;
    hold_reports_naming(txn, scope, names, caller)?;
    recheck_if_identified(txn, scope, caller)?;

    let (patient, admitted) = (txn.profile(scope)?.record.patient.clone(), Space::Log.tag(scope, 1, 0));
    let mismatch = |support: &Support| patient.contradiction(support.write.subject.as_deref()?, None);
    for id in Span::of(admitted).after((admitted, entry)).entries(txn.store)? {
        let Some(fact) = current_fact(txn, scope, id)? else { continue };
        let findings = Vec::from_iter(fact.supports().iter().find_map(mismatch));
        let falls = |support: &Support| support.basis == Basis::Source && mismatch(support).is_some();
        withdraw_supports(txn, scope, &fact, &falls, findings, cause)?;
    }
    Ok(())
}
