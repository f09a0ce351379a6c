//! Messages and resources that finalise, void or cancel results without sending them again.

use chartgate_core::{Caller, Chart, Fact, RecordName, Status, Verdict, Write};
use chartgate_formats::{Update, UpdateKind, Version};
use chartgate_store::Scope;

use super::{Import, Imported, REPEATED, addressee};
use crate::Result;
use crate::pipeline::{load_version, submit_write};
use crate::storage::{AuditAction, Record, Space};
use crate::txn::WriteTxn;

const NOTHING: &str = "it has no value, and the record has no earlier result for it to change";

/// Makes an ordinary write for each result that the update is about. The answer is one that needs attention, if any does.
pub(super) fn update_results(
    txn: &mut WriteTxn<'_>,
    import: &Import,
    update: &Update,
    message: Option<&str>,
) -> Result<Imported> {
    let patient = addressee(txn, import, &update.write.patient)?;
    let sender = import.sender(patient);
    let own_reason = if let UpdateKind::Replace { otherwise, .. } = &update.kind { Some(&**otherwise) } else { None };
    let skipped = |reason| Imported::skipped(own_reason.unwrap_or(reason));
    if !sender.has_authority() || !sender.reaches(patient) {
        return Ok(skipped("only a trusted source of this patient's changes a result's status"));
    }
    let Some(scope) = txn.known_scope(&sender.qualify(patient))? else { return Ok(skipped(NOTHING)) };
    // Sent again, it must not touch a result that came after it.
    let parts = ["update", &sender.source, message.unwrap_or_default(), update.write.id.as_deref().unwrap_or_default()];
    let mark = txn.index(scope).key(Space::Retries, &parts.map(str::as_bytes))?;
    if !txn.store.tagged(mark)?.is_empty() {
        return Ok(skipped(REPEATED));
    }
    let (facts, doubt) = match &update.kind {
        UpdateKind::Replace { kept, .. } => (facts_lost(txn, scope, &sender, &update.write, kept)?, None),
        _ => results_named(txn, scope, &sender, update)?,
    };
    let mut decisions = Vec::new();
    for fact in facts {
        let is_final = fact.write().status() != Status::Preliminary && own_reason.is_none();
        let status = if update.kind == UpdateKind::Finalise { Status::Final } else { Status::EnteredInError };
        if is_final && status == Status::Final {
            continue;
        }
        let mut unclear = update.write.unclear.clone();
        unclear.extend(doubt.clone());
        unclear.extend(is_final.then(|| "the result is final, and the message says that there is none".into()));
        let own = fact.supports().iter().rev().find(|support| support.comes_from(&sender.source));
        let earlier = own.map_or(fact.write(), |support| &support.write).clone();
        let (patient, subject) = (patient.to_owned(), update.write.subject.clone());
        let write =
            Write { id: None, patient, subject, status: Some(status), replaces: Some(fact.id()), unclear, ..earlier };
        decisions.push(submit_write(txn, &sender, &write)?);
    }
    txn.log(scope, &txn.event(AuditAction::Update, &sender), &[mark])?;
    let answer = decisions.into_iter().max_by_key(|decision| decision.verdict != Verdict::Admit);
    Ok(answer.map_or_else(|| skipped(NOTHING), |decision| Imported::decided(patient, decision)))
}

/// The facts of a resource's earlier versions that are not among the `kept` records of this one.
fn facts_lost(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    sender: &Caller,
    write: &Write,
    kept: &[String],
) -> Result<Vec<Fact>> {
    let Some(resource) = &write.record else { return Ok(Vec::new()) };
    let mut index = txn.index(scope);
    let [own, parts] = [index.record_key(&sender.source, resource)?, index.components(&sender.source, resource)?];
    let mut entries = [txn.store.tagged(own)?, txn.store.tagged(parts)?].concat();
    // Format 1 kept no list of a resource's components.
    if entries.is_empty() && write.unclear.is_empty() && !kept.is_empty() && !txn.profile(scope)?.record.after_format_1
    {
        entries = Space::SourceRecords.all(scope).entries(txn.store)?;
    }
    let is_own =
        |record: &String| record.strip_prefix(resource).is_some_and(|part| part.is_empty() || part.starts_with('#'));
    let version = Version::of(write);
    let is_lost = |theirs: &Write| {
        theirs.record.as_ref().is_some_and(|record| is_own(record) && !kept.contains(record))
            && !version.as_ref().zip(Version::of(theirs)).is_some_and(|(ours, theirs)| ours.is_before(&theirs))
    };
    let mut facts: Vec<Fact> = Fact::at_each(txn.store, entries)?.into_iter().map(|found| found.record).collect();
    facts.retain(|fact| fact.supports().iter().any(|it| it.comes_from(&sender.source) && is_lost(&it.write)));
    Ok(facts)
}

/// The facts that an update is about, and why it may not be.
fn results_named(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    sender: &Caller,
    update: &Update,
) -> Result<(Vec<Fact>, Option<String>)> {
    let write: &Write = &update.write;
    let Some(name) = RecordName::of(write) else { return Ok(Default::default()) };
    if update.kind != UpdateKind::CancelOrder {
        let mut chart = Chart::default();
        // Without a value it could only be taken for a correction.
        let sought = Write { status: Some(Status::EnteredInError), ..write.clone() };
        load_version(&mut txn.index(scope), &sender.source, &sought, &mut chart)?;
        let doubt = chart.version_doubt.map(|finding| finding.message);
        if chart.same_record.is_some() || doubt.is_none() {
            return Ok((chart.same_record.into_iter().collect(), doubt));
        }
    }
    let group = txn.index(scope).order_result(&sender.source, name)?.group;
    let mut entries = Space::OrderResults.group(scope, group).entries(txn.store)?;
    if entries.is_empty() && !txn.profile(scope)?.record.after_format_1 {
        entries = Space::SourceRecords.all(scope).entries(txn.store)?;
    }
    entries.sort_unstable();
    entries.dedup();
    let is_named = |theirs: &Write| {
        RecordName::of(theirs).is_some_and(|it| {
            let other_order = theirs.result_id.as_ref().and_then(|id| id.other_order.as_deref());
            (it.order == name.order || other_order == Some(name.order))
                && (name.service.is_empty() || it.service == name.service)
                && (name.test.is_empty() || it.test == name.test)
        }) && !write.is_other_part(theirs)
    };
    let mut facts: Vec<Fact> = Fact::at_each(txn.store, entries)?.into_iter().map(|found| found.record).collect();
    facts.retain(|fact| fact.supports().iter().any(|it| it.comes_from(&sender.source) && is_named(&it.write)));
    let (sure, others): (Vec<_>, Vec<_>) = facts.into_iter().partition(|fact| write.may_share_specimen(fact.write()));
    let doubt = Some("the message does not say which of its order's results it is about".to_owned());
    Ok(match (&update.kind, sure.is_empty()) {
        (UpdateKind::CancelOrder, false) => (sure, None),
        (_, false) => (sure, doubt),
        (_, true) => (others, doubt),
    })
}
