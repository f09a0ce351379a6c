//! Deciding a candidate write, and recording it if it is admitted.

use std::sync::Arc;

use chartgate_core::{
    Admitted, Candidate, Change, Decision, Effects, Evidence, Outcome, Party, Person, Purpose, Revision, Verdict,
    codes, decide,
};
use chartgate_store::Scope;

use super::chart::load_chart;
use super::conflicts::{is_accepted, open_conflict};
use super::context::DecisionContext;
use super::hold::hold;
use super::reject::reject;
use super::revise::{revise, store_change};
use super::withdraw::withdraw_derived;
use crate::Result;
use crate::records::{Conflicts, HeldWrite, Item, ItemState, Proposer};
use crate::storage::{AuditAction, Event, Record, Space, Span};
use crate::txn::WriteTxn;

pub(super) fn judge(
    txn: &mut WriteTxn<'_>,
    deciding: DecisionContext<'_>,
    candidate: Candidate,
    evidence: Option<&Evidence>,
) -> Result<Decision> {
    let id = candidate.support().write.id.clone();
    let refused = match evaluate(txn, deciding.scope, candidate)? {
        Outcome::Admit(admitted) => return admit(txn, deciding, admitted, id),
        Outcome::Refuse(refused) => *refused,
    };
    if Verdict::of(&refused.findings) == Verdict::Reject {
        return reject(txn, deciding.sender, Some(&refused.write), deciding.event, refused.findings);
    }
    let held = HeldWrite {
        document: evidence.map(|evidence| evidence.document().id),
        page_says: evidence.zip(refused.row).and_then(|(evidence, row)| evidence.claim(row)),
        row: evidence.and_then(|evidence| evidence.cite(refused.row).row),
        about_row: refused.cited_row.is_some(),
        against: refused.against,
        ..HeldWrite::new(refused.write, deciding.sender, deciding.proposer)
    };
    hold(txn, deciding, held, refused.findings, refused.needs_no_review)
}

/// The outcome must be committed next, if at all: it names the next entry.
pub(crate) fn evaluate(txn: &mut WriteTxn<'_>, scope: Scope, candidate: Candidate) -> Result<Outcome> {
    let (profile, settings) = (txn.profile(scope)?, Arc::clone(&txn.settings));
    let context = settings.context(txn.now);
    let chart = load_chart(&mut txn.index(scope), &candidate, profile.record.zoned, context)?;
    Ok(decide(candidate, &profile.record.patient, &chart, context, txn.store.next_id()?))
}

/// The only way in which a fact enters the record.
pub(crate) fn admit(
    txn: &mut WriteTxn<'_>,
    deciding: DecisionContext<'_>,
    admitted: Admitted,
    id: Option<String>,
) -> Result<Decision> {
    let DecisionContext { scope, mut event, marks, proposer, .. } = deciding;
    let is_reread = proposer == Proposer::Reader && marks.is_empty() && admitted.changes_nothing();
    let Effects { findings, change, superseded, mut conflicts } = admitted.into_effects();
    let fact = change.fact();
    let mut purposes = fact.purposes();
    let is_new = matches!(change, Change::Add(_));
    // A conflict names the write's entry, which is not the fact's number if it only adds a support.
    let own = Party::Fact(txn.store.next_id()?);
    for party in conflicts.iter_mut().flat_map(|conflict| &mut conflict.parties).filter(|party| **party == own) {
        *party = Party::Fact(fact.id());
    }
    let (earlier, mut open) = (superseded.first().map(Revision::fact), Vec::new());
    for conflict in conflicts {
        if !is_accepted(txn, scope, &conflict, fact, earlier)? {
            open.push(conflict);
        }
    }
    // A new result, or a new version of anything, can be party only to a conflict that it opens itself.
    let may_be_party = !is_new || (fact.parties().len() > 1 && earlier.is_none());
    if !open.is_empty() || (may_be_party && !Conflicts::touching(&mut txn.index(scope), fact)?.is_empty()) {
        purposes.retain(|purpose| *purpose != Purpose::Care);
    }
    // A report that is filed again gets its first entries, as a retry does.
    let own_row = fact.supports().iter().find(|support| support.document() == event.document);
    let first_entry = own_row.filter(|_| is_reread).map(|support| support.entry);
    let decision = Decision {
        id,
        verdict: Verdict::Admit,
        repeated: findings.iter().any(|finding| finding.is(&codes::DUPLICATE)),
        findings,
        entry: first_entry.map_or_else(|| txn.store.next_id(), Ok)?,
        fact: Some(fact.id()),
        purposes: Some(purposes),
        answer: None,
    };
    event.decision = Some(decision.clone());
    if first_entry.is_none() {
        store_change(txn, scope, &event, &change, &marks)?;
    }
    for conflict in open {
        open_conflict(txn, scope, conflict, fact, &event)?;
    }
    for revision in &superseded {
        revise(txn, scope, &event.then(AuditAction::Supersede).about(fact.id()), revision)?;
        if !revision.fact().is_current() && fact.primary().corrects(revision.fact().primary()) {
            withdraw_derived(txn, scope, revision.fact().id(), &event)?;
        }
    }
    if !fact.is_current() {
        withdraw_derived(txn, scope, fact.id(), &event)?;
    }
    let support = fact.supports().iter().find(|support| support.entry == decision.entry).unwrap_or(fact.primary());
    let subject = support.write.subject.as_deref().filter(|_| !support.by_model && support.proposed_by.is_none());
    establish_patient(txn, scope, subject, &event)?;
    if fact.primary().is_zoned_result() && !txn.profile(scope)?.record.zoned {
        txn.change_profile(scope, &event.then(AuditAction::Patient), |profile| profile.zoned = true)?;
    }
    if let Some((document, row)) = support.document().zip(support.row()) {
        for item in Item::within(txn.store, Span::of(Space::OpenRows.tag(scope, document.0, row.key.0)))? {
            if Some(item.id) != event.about {
                txn.set_state(&item, &event.then(AuditAction::Settle), ItemState::Moot)?;
            }
        }
    }
    Ok(decision)
}

/// Notes that a trusted source knows the patient, and takes what it says of them that is not yet known.
pub(crate) fn establish_patient(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    person: Option<&Person>,
    event: &Event,
) -> Result<()> {
    let profile = txn.profile(scope)?;
    let (patient, is_vouched) = (&profile.record.patient, !profile.record.rests_on_documents());
    if patient.established && person.is_none_or(|person| is_vouched && patient.knows(person)) {
        return Ok(());
    }
    txn.change_profile(scope, &event.then(AuditAction::Patient), |profile| {
        profile.patient.established = true;
        if let Some(person) = person {
            profile.patient.learn(person);
            profile.vouch_for(person);
        }
    })
}
