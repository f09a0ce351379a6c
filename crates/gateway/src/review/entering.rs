//! Values that enter the record on a reviewer's word.

use std::sync::Arc;

use chartgate_core::{
    Caller, Candidate, Decision, Fact, FactId, Finding, Outcome, PagePlace, Permission, Proposal, Status, Write,
};
use chartgate_store::Scope;

use super::actions::{changed_since, messages};
use super::{HeldWrite, Proposer, stated};
use crate::access::{require, require_patient};
use crate::commit::Commit;
use crate::storage::{Event, Record};
use crate::work::Work;
use crate::{Error, Gateway, Result};

/// Where the values came from.
#[derive(Clone, Copy, Default)]
pub(super) struct Vouching<'a> {
    pub held: Option<&'a HeldWrite>,
    /// On the cited document, where the reader has no row.
    pub place: Option<PagePlace>,
    pub is_typed: bool,
}

impl Gateway {
    /// Records values on a reviewer's own word, such as a row that the reader missed. One that cites a document and
    /// that the page does not bear out needs a reason, and is recorded as an override.
    pub fn enter(&self, caller: &Caller, write: &Write, reason: Option<&str>) -> Result<Decision> {
        self.enter_at(caller, write, None, reason)
    }

    /// As [`Self::enter`], for a result at a place on the cited document. Without a date it takes the document's.
    pub fn enter_at(
        &self,
        caller: &Caller,
        write: &Write,
        place: Option<PagePlace>,
        reason: Option<&str>,
    ) -> Result<Decision> {
        require(caller, Permission::Review)?;
        require_patient(caller, &write.patient)?;
        write.validate()?;
        self.write(caller, |work| {
            let write = Write { patient: caller.qualify(&write.patient).into_owned(), ..write.clone() };
            let scope = work.scope_for(&write.patient, caller, true)?;
            let event = Event { reason: stated(reason)?.map(str::to_owned), ..work.event("enter", caller) };
            let vouching = Vouching { held: None, place, is_typed: write.status() != Status::EnteredInError };
            work.vouch(scope, caller, write, vouching, event)?.map_err(|findings| Error::Invalid(messages(&findings)))
        })
    }

    /// A reviewer has compared a fact with its scan, which lifts it from `display` to every purpose that it meets.
    pub fn confirm(&self, caller: &Caller, fact: FactId) -> Result<Decision> {
        require(caller, Permission::Review)?;
        self.write(caller, |work| {
            let stored = work.fetch::<Fact>(caller, fact, "fact")?;
            if !stored.record.is_current() || !stored.record.primary().is_unconfirmed_scan() {
                return Err(Error::Stale("the fact is not waiting to be confirmed".into()));
            }
            let reason = Some("compared with the scan".into());
            let event = Event { about: Some(fact), reason, ..work.event("confirm", caller) };
            let write = Write { id: None, ..stored.record.write().clone() };
            work.vouch(stored.scope, caller, write, Vouching::default(), event)?
                .map_err(|findings| Error::Invalid(messages(&findings)))
        })
    }
}

impl Work<'_> {
    /// Admits values on a reviewer's word, or gives the findings that still stand and changes nothing.
    pub(super) fn vouch(
        &mut self,
        scope: Scope,
        reviewer: &Caller,
        write: Write,
        vouching: Vouching<'_>,
        mut event: Event,
    ) -> Result<Result<Decision, Vec<Finding>>> {
        let (id, replaces) = (write.id.clone(), write.replaces.is_some());
        event.write = Some(write.digest());
        let candidate = self.reviewed(scope, reviewer, write, vouching, &mut event)?;
        let support = candidate.support();
        if vouching.is_typed && support.is_mistyped() {
            let name = support.write.content.name();
            return Err(Error::Invalid(format!(
                "{name} is measured, and this value is neither a number nor a known word"
            )));
        }
        let is_typed_from_page = support.place_by_hand().is_some();
        event = match () {
            () if support.write.status() == Status::EnteredInError => event.choosing("withdraw-fact"),
            () if support.overridden.is_some() && !is_typed_from_page => event.choosing("override"),
            () if replaces && vouching.held.is_none() => event.choosing("correct"),
            () => event,
        }
        .regarding(&support.write.content);
        match self.decide(scope, candidate)? {
            Outcome::Admit(admitted) => {
                let commit = Commit { scope, event, marks: Vec::new(), sender: reviewer, proposer: Proposer::Sender };
                self.admit(commit, admitted, id).map(Ok)
            }
            Outcome::Refuse(refused) => Ok(Err(refused.findings)),
        }
    }

    fn reviewed(
        &mut self,
        scope: Scope,
        reviewer: &Caller,
        mut write: Write,
        Vouching { held, place, .. }: Vouching<'_>,
        event: &mut Event,
    ) -> Result<Candidate> {
        let evidence = self.cited(scope, &write)?;
        match &evidence {
            Some(evidence) => *event = event.clone().on(evidence.document()),
            None if write.document.is_some() => return Err(Error::NotFound("document")),
            None => {}
        }
        let replaced = write.replaces.map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten();
        if let Some(replaced) = replaced.as_ref().filter(|found| held.is_none() && !found.record.is_current()) {
            return Err(changed_since(self.txn, "fact", replaced.entry));
        }
        let earlier = replaced.as_ref().map(|found| found.record.primary());
        event.about = event.about.or(write.replaces);
        let (typed, earlier_values) = (write.content.lab().cloned(), earlier.and_then(|it| it.write.content.lab()));
        earlier_values.into_iter().for_each(|earlier| write.drop_outdated_flag(earlier));

        let (settings, reason) = (Arc::clone(&self.settings), event.reason.as_deref());
        let context = settings.context(self.now);
        if let Some(place) = place
            && !(typed.is_some() && evidence.as_ref().is_some_and(|evidence| place.is_on(evidence)))
        {
            return Err(Error::invalid("a place is a box on a page of the document that a result cites"));
        }
        if let Some(at) = evidence.as_deref().zip(place.or_else(|| earlier?.place_by_hand())) {
            return Ok(Candidate::entered_at(write, reviewer, reason, at, context));
        }
        let origin = held.map(|held| Proposal {
            sender: &held.sender,
            by_reader: held.proposer == Proposer::Reader,
            row: held.row.as_ref().filter(|_| held.proposer != Proposer::Sender).map(|row| row.key),
        });
        let mut candidate = Candidate::approved(write, reviewer, origin, reason, evidence.as_deref(), context);
        if let Some((typed, earlier)) = typed.as_ref().zip(earlier_values) {
            candidate.keep_cleared(typed, earlier, reason);
        }
        Ok(candidate)
    }
}
