//! A fact that loses its support leaves the record, and goes before a reviewer.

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
        self.revise(scope, &Event { about: Some(fact.id()), ..cause.then("withdraw") }, &revision, &[])?;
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
        let mut earlier = fact.replaces();
        while let Some(found) = earlier.map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten() {
            earlier = found.record.replaces();
            if matches!(found.record.state(), State::Superseded { .. }) && !found.record.supports().iter().all(fallen) {
                return self.offer(scope, &found.record, vec![restore_finding(fact)], cause).map(Some);
            }
        }
        Ok(None)
    }

    /// Puts a fact that is no longer current before a reviewer, whose approval admits it afresh.
    pub fn offer(&mut self, scope: Scope, fact: &Fact, findings: Vec<Finding>, cause: &Event) -> Result<Decision> {
        let mut held = offered(fact);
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
