//! The start of every write: validation, permission, patient and retries.

use std::borrow::Cow;
use std::sync::Arc;

use chartgate_core::{
    Caller, Candidate, Decision, DigestedWrite, Effect, Evidence, Outcome, Permission, Write, bind, codes,
};
use chartgate_evidence::claim::Answer;
use chartgate_store::{Scope, Tag};

use super::admit::{admit, evaluate, judge};
use super::context::DecisionContext;
use super::hold::hold;
use super::reject::reject;
use crate::Result;
use crate::records::{HeldWrite, Proposer};
use crate::storage::{AuditAction, Event, Space, event_at};
use crate::txn::WriteTxn;

/// Decides one write from a confirmed caller.
pub(crate) fn submit_write(txn: &mut WriteTxn<'_>, caller: &Caller, write: &Write) -> Result<Decision> {
    submit_digested(txn, caller, DigestedWrite::new(write.clone()), Vec::new())
}

/// `marks` go on the entry of its decision.
pub(crate) fn submit_digested(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    digested: DigestedWrite,
    mut marks: Vec<Tag>,
) -> Result<Decision> {
    let (mut sent, digest) = digested.into_parts();
    let write = &sent;
    write.validate()?;
    let mut event = txn.event(AuditAction::Write, caller);
    event.extractor = write.extractor.as_ref().map(|extractor| extractor.name.clone());
    let binding_finding = bind(write, caller, &txn.settings.policy);
    if let Some(finding) = binding_finding.as_ref().filter(|finding| finding.effect == Effect::Reject) {
        return reject(txn, caller, Some(write), Event { write: Some(digest), ..event }, vec![finding.clone()]);
    }

    let patient = caller.qualify(&write.patient);
    let scope = txn.scope_for(&patient, caller, caller.may(Permission::FileEvidence) && binding_finding.is_none())?;
    let evidence = if binding_finding.is_none() { cited_document(txn, scope, write)? } else { None };
    let answer = evidence.and_then(|evidence| claim_answer(write, &evidence));
    if let Some(retry) = retry_key(txn, scope, caller, write)? {
        match first_decision(txn, retry)? {
            Some((first, decision))
                if first == digest || former_readings(txn, scope, write)?.iter().any(|it| it.digest() == first) =>
            {
                return Ok(Decision { repeated: true, answer, ..decision });
            }
            Some(_) => {
                let finding = codes::ID_REUSED.says("this id was used before, with other content").on("id");
                return reject(txn, caller, Some(write), Event { write: Some(digest), ..event }, vec![finding]);
            }
            None => marks.push(retry),
        }
    }
    event.write = Some(digest);
    if let Cow::Owned(qualified) = patient {
        sent.patient = qualified;
    }
    let deciding = DecisionContext { scope, event, marks, sender: caller, proposer: Proposer::Sender };
    match binding_finding {
        // It is compared with nothing, so that the answer tells nothing of the other patient's record.
        Some(finding) => {
            let write = Write { document: None, replaces: None, derived_from: Vec::new(), ..sent };
            let held = HeldWrite::new(write, &Caller { patient: None, ..caller.clone() }, Proposer::Sender);
            hold(txn, deciding, held, vec![finding], false)
        }
        None => judge_sent(txn, deciding, sent).map(|decision| Decision { answer, ..decision }),
    }
}

/// Judges a write that has passed the door.
pub(crate) fn judge_sent(txn: &mut WriteTxn<'_>, mut deciding: DecisionContext<'_>, write: Write) -> Result<Decision> {
    let evidence = cited_document(txn, deciding.scope, &write)?;
    if let Some(evidence) = &evidence {
        deciding.event = deciding.event.on(evidence.document());
    }
    let mut candidate = Candidate::sent(write, deciding.sender, evidence.as_deref(), txn.context());
    if let Some(evidence) = &evidence {
        record_row_of(txn, &mut candidate, &deciding, evidence)?;
    }
    judge(txn, deciding, candidate, evidence.as_deref())
}

/// The document that a write cites, if it is this patient's.
pub(crate) fn cited_document(txn: &mut WriteTxn<'_>, scope: Scope, write: &Write) -> Result<Option<Arc<Evidence>>> {
    write.document.as_ref().and_then(|id| id.parse().ok()).map_or(Ok(None), |id| txn.evidence(scope, id))
}

pub(crate) fn retry_key(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller, write: &Write) -> Result<Option<Tag>> {
    let Some(id) = &write.id else { return Ok(None) };
    let document = write.document.as_deref().unwrap_or_default();
    // With the role and binding, so that a lesser credential under the same name can neither use up an id nor read its answer.
    let stranger = if caller.reaches(&write.patient) { "" } else { caller.patient.as_deref().unwrap_or("?") };
    let parts = [caller.source.as_str(), caller.role.as_str(), stranger, document, id];
    txn.index(scope).key(Space::Retries, &parts.map(str::as_bytes)).map(Some)
}

/// The digest of the write that was decided under a tag, and its decision.
pub(crate) fn first_decision(txn: &mut WriteTxn<'_>, tag: Tag) -> Result<Option<(String, Decision)>> {
    let Some(entry) = txn.store.tagged(tag)?.pop() else { return Ok(None) };
    Ok(event_at(txn.store, entry)?.and_then(|event| event.write.zip(event.decision)))
}

/// Records the row of a claim that will be held for its date alone. The claim then waits for no reviewer.
fn record_row_of(
    txn: &mut WriteTxn<'_>,
    candidate: &mut Candidate,
    deciding: &DecisionContext<'_>,
    evidence: &Evidence,
) -> Result<()> {
    let Some(write) = candidate.without_date() else { return Ok(()) };
    let event = Event { write: Some(write.digest()), ..deciding.event.clone() };
    let undated = Candidate::sent(write, deciding.sender, Some(evidence), txn.context());
    if let Outcome::Admit(admitted) = evaluate(txn, deciding.scope, undated)? {
        let recorded = admit(txn, DecisionContext { event, marks: Vec::new(), ..*deciding }, admitted, None)?;
        candidate.note_row(&recorded);
    }
    Ok(())
}

/// Nothing for a write that is no result. A document that is not accepted as the patient's shows no row.
fn claim_answer(write: &Write, evidence: &Evidence) -> Option<Box<Answer>> {
    let checker = evidence.checker();
    let mut outcome = checker.check_about(write.content.lab()?, write.subject.as_deref());
    outcome.proved.take_if(|_| !evidence.document().blocking_findings().is_empty());
    Some(Box::new(checker.answer(&outcome, &write.ignored)))
}

/// The write as format 1 read it, so that a retry from before the upgrade still matches. A later patient has none.
pub(crate) fn former_readings(txn: &mut WriteTxn<'_>, scope: Scope, write: &Write) -> Result<Vec<Write>> {
    Ok(if txn.profile(scope)?.record.after_format_1 { Vec::new() } else { write.format_1_versions() })
}
