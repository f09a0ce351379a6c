//! A fact that loses its support leaves the record, and goes before a reviewer.

use std::collections::BTreeSet;

use chartgate_core::{Basis, Caller, CitedRow, Decision, Fact, Finding, Role, State, Support, Write, codes};
use chartgate_store::Scope;

use crate::Result;
use crate::commit::Commit;
use crate::review::{HeldWrite, Proposer};
use crate::storage::{Event, Record};
use crate::work::Work;

impl Work<'_> {
    /// Drops some of a fact's supports. If it was current and has none left, it goes to the review queue, and so does
    /// what it had superseded; those holds are returned.
    pub fn withdraw(
        &mut self,
        scope: Scope,
        fact: &Fact,
        fallen: &dyn Fn(&Support) -> bool,
        findings: Vec<Finding>,
        cause: &Event,
    ) -> Result<Vec<Decision>> {
        let reason = findings.first().map_or("", |finding| finding.message.as_str());
        let Some(revision) = fact.without(fallen, reason) else { return Ok(Vec::new()) };
        let event = Event { about: Some(fact.id()), ..cause.then("withdraw") };
        let event = if revision.fact().is_current() { event.choosing("lose-support") } else { event };
        self.revise(scope, &event, &revision, &[])?;
        if !fact.is_current() || revision.fact().is_current() {
            return Ok(Vec::new());
        }
        let hold = self.offer(scope, fact, findings, cause)?;
        Ok([hold].into_iter().chain(self.offer_replaced(scope, fact, &|_| false, cause)?).collect())
    }

    /// Puts what a withdrawn fact had superseded before a reviewer, passing over versions that have wholly `fallen`.
    pub fn offer_replaced(
        &mut self,
        scope: Scope,
        fact: &Fact,
        fallen: &dyn Fn(&Support) -> bool,
        cause: &Event,
    ) -> Result<Option<Decision>> {
        // What it superseded before a merge is behind the fact that it was carried from.
        let (mut later, mut seen) = (vec![(scope, fact.clone())], BTreeSet::from([fact.id()]));
        while let Some((place, version)) = later.pop() {
            let originals = self.originals_of(&version)?.into_iter().filter(|it| seen.insert(it.id));
            later.extend(originals.map(|it| (it.scope, it.record)));
            let earlier = version.replaces().map(|id| Fact::get_in(self.txn, place, id)).transpose()?.flatten();
            let Some(earlier) = earlier.map(|it| it.record).filter(|it| seen.insert(it.id())) else { continue };
            if matches!(earlier.state(), State::Superseded { .. })
                && !earlier.supports().iter().all(fallen)
                && (place == scope || self.home_of(place, &earlier)?.0 == scope)
            {
                return self.offer(place, &earlier, vec![restore_finding(fact)], cause).map(Some);
            }
            later.push((place, earlier));
        }
        Ok(None)
    }

    /// Puts a fact that is no longer current before a reviewer of its patient's present record.
    pub fn offer(&mut self, scope: Scope, fact: &Fact, findings: Vec<Finding>, cause: &Event) -> Result<Decision> {
        let mut held = offered(fact);
        let (left, (scope, document)) = (scope, self.home_of(scope, fact)?);
        if scope != left {
            self.txn.lock(&[scope])?;
            (held.against, held.write.derived_from) = (Vec::new(), Vec::new());
        }
        if document != held.document {
            (held.document, held.write.document) = (document, document.map(|id| id.to_string()));
        }
        // An answer may have changed its document's date since it left the record.
        if let Some(document) = held.document.filter(|_| !fact.is_current())
            && let Some(evidence) = self.evidence(scope, document)?
        {
            held.take_date(&evidence);
        }
        let sender = held.sender.clone();
        let event = Event { about: Some(fact.id()), ..cause.then("offer") };
        self.hold(
            Commit { scope, event, marks: Vec::new(), sender: &sender, proposer: Proposer::Record },
            held,
            findings,
            false,
        )
    }
}

pub(crate) fn restore_finding(withdrawn: &Fact) -> Finding {
    codes::RESTORE.says(format!("fact {} had superseded it, and was withdrawn", withdrawn.id()))
}

pub(super) fn offered(fact: &Fact) -> HeldWrite {
    let support = fact.primary();
    let sender = Caller::new(&support.source, if support.by_model { Role::Untrusted } else { Role::Authoritative });
    HeldWrite {
        document: support.document(),
        row: support
            .row()
            .map(|row| CitedRow { follows_date: row.follows_date || support.basis == Basis::Document, ..row.clone() }),
        about_row: true,
        against: vec![fact.id()],
        ..HeldWrite::new(Write { replaces: None, ..support.write.clone() }, &sender, Proposer::Record)
    }
}
