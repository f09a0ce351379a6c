//! The one path for a write: bind, load, decide, commit.

use std::borrow::Cow;
use std::sync::Arc;

use chartgate_core::{Caller, Candidate, Decision, Digested, Effect, Evidence, Permission, Write, bind, codes};
use chartgate_store::{Scope, Tag};

use crate::commit::Commit;
use crate::review::{HeldWrite, Proposer};
use crate::storage::{Event, Space, event_of};
use crate::work::Work;
use crate::{Error, Gateway, Result};

pub struct Submission {
    pub caller: Arc<Caller>,
    pub write: Write,
}

impl Gateway {
    /// Decides a batch in order and in one transaction, each write seeing the ones before it, and returns once all of
    /// it is on disk. A write that is malformed or whose credential has lapsed gets its own error and costs no other.
    pub fn submit(&self, batch: &[Submission]) -> Result<Vec<Result<Decision>>> {
        let reached = batch.iter().filter(|item| item.caller.reaches(&item.write.patient));
        let patients: Vec<Cow<'_, str>> = reached.map(|item| item.caller.qualify(&item.write.patient)).collect();
        self.transact(&patients, |work| {
            let decide = |item: &Submission| {
                own_error(work.confirm(&item.caller).and_then(|()| work.submit(&item.caller, &item.write)))
            };
            batch.iter().map(decide).collect()
        })
    }

    pub fn submit_one(&self, caller: &Caller, write: &Write) -> Result<Decision> {
        self.write(caller, |work| work.submit(caller, write))
    }
}

/// Keeps an error that came before anything was written to its own item, and lets the store's end the batch.
pub(crate) fn own_error<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(Error::Store(error)) => Err(error.into()),
        outcome => Ok(outcome),
    }
}

impl Work<'_> {
    /// Decides one write from a confirmed caller.
    pub fn submit(&mut self, caller: &Caller, write: &Write) -> Result<Decision> {
        self.submit_digested(caller, Digested::new(write.clone()), Vec::new())
    }

    /// `marks` go on the entry of its decision.
    pub fn submit_digested(&mut self, caller: &Caller, digested: Digested, mut marks: Vec<Tag>) -> Result<Decision> {
        let (mut sent, digest) = digested.into_parts();
        let write = &sent;
        write.validate()?;
        let mut event = self.event("write", caller);
        event.extractor = write.extractor.as_ref().map(|extractor| extractor.name.clone());
        let stopped = bind(write, caller, &self.settings.policy);
        if let Some(finding) = stopped.as_ref().filter(|finding| finding.effect == Effect::Reject) {
            return self.reject(caller, Some(write), Event { write: Some(digest), ..event }, vec![finding.clone()]);
        }

        let patient = caller.qualify(&write.patient);
        let scope = self.scope_for(&patient, caller, caller.may(Permission::FileEvidence) && stopped.is_none())?;
        let evidence = if stopped.is_none() { self.cited(scope, write)? } else { None };
        let answer = evidence.and_then(|evidence| crate::claims::answer(write, &evidence));
        if let Some(retry) = self.retry_key(scope, caller, write)? {
            match self.first_decision(retry)? {
                Some((first, decision))
                    if first == digest || self.former_readings(scope, write)?.iter().any(|it| it.digest() == first) =>
                {
                    return Ok(Decision { repeated: true, answer, ..decision });
                }
                Some(_) => {
                    let finding = codes::ID_REUSED.says("this id was used before, with other content").on("id");
                    return self.reject(caller, Some(write), Event { write: Some(digest), ..event }, vec![finding]);
                }
                None => marks.push(retry),
            }
        }
        event.write = Some(digest);
        if let Cow::Owned(qualified) = patient {
            sent.patient = qualified;
        }
        let commit = Commit { scope, event, marks, sender: caller, proposer: Proposer::Sender };
        match stopped {
            // It is compared with nothing, so that the answer tells nothing of the other patient's record.
            Some(finding) => {
                let write = Write { document: None, replaces: None, derived_from: Vec::new(), ..sent };
                self.hold(
                    commit,
                    HeldWrite::new(write, &Caller { patient: None, ..caller.clone() }, Proposer::Sender),
                    vec![finding],
                    false,
                )
            }
            None => self.judge_sent(commit, sent).map(|decision| Decision { answer, ..decision }),
        }
    }

    /// Judges a write that has passed the door.
    pub fn judge_sent(&mut self, mut commit: Commit<'_>, write: Write) -> Result<Decision> {
        let evidence = self.cited(commit.scope, &write)?;
        if let Some(evidence) = &evidence {
            commit.event = commit.event.on(evidence.document());
        }
        let mut candidate = Candidate::sent(write, commit.sender, evidence.as_deref(), self.settings.context(self.now));
        if let Some(evidence) = &evidence {
            self.record_row_of(&mut candidate, &commit, evidence)?;
        }
        self.judge(commit, candidate, evidence.as_deref())
    }

    /// The document that a write cites, if it is this patient's.
    pub fn cited(&mut self, scope: Scope, write: &Write) -> Result<Option<Arc<Evidence>>> {
        write.document.as_ref().and_then(|id| id.parse().ok()).map_or(Ok(None), |id| self.evidence(scope, id))
    }

    pub fn retry_key(&mut self, scope: Scope, caller: &Caller, write: &Write) -> Result<Option<Tag>> {
        let Some(id) = &write.id else { return Ok(None) };
        let document = write.document.as_deref().unwrap_or_default();
        // With the role and binding, so that a lesser credential under the same name can neither use up an id nor read its answer.
        let stranger = if caller.reaches(&write.patient) { "" } else { caller.patient.as_deref().unwrap_or("?") };
        let parts = [caller.source.as_str(), caller.role.as_str(), stranger, document, id];
        self.index(scope).key(Space::Retries, &parts.map(str::as_bytes)).map(Some)
    }

    /// The digest of the write that was decided under a tag, and its decision.
    pub fn first_decision(&mut self, tag: Tag) -> Result<Option<(String, Decision)>> {
        let Some(entry) = self.txn.tagged(tag)?.pop() else { return Ok(None) };
        let event = self.txn.entry(entry)?.as_ref().map(event_of).transpose()?.flatten();
        Ok(event.and_then(|event| event.write.zip(event.decision)))
    }
}
