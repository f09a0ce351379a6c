//! Moving a misfiled document to the patient whom it is about.

use std::collections::BTreeMap;

use chartgate_core::{Basis, Caller, DocumentId, Fact, Finding, Permission, Support, Write, codes};
use chartgate_store::{EntryId, Scope};
use serde::Serialize;

use super::Removals;
use super::erase_document::{erase_filing, filing_to_remove, require_may_remove};
use super::journal::note_erased_document;
use crate::access::{locate, require, require_patient};
use crate::pipeline::{DecisionContext, hold};
use crate::recheck::{RecheckOutcome, find_identity_doubt, learn_identity, recheck_document};
use crate::records::{Filing, HeldWrite, Item, Proposer, RecallOrder};
use crate::services::documents::{
    copy_files, copy_withdrawn_marks, is_misfiling, mark_rows, was_recalled_with, withdrawn_marks, withdrawn_row_marks,
};
use crate::storage::{AuditAction, AuditChoice, Event, Record, Space, Stored};
use crate::txn::WriteTxn;
use crate::{Invalid, Result};

/// What moving a document came to.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MovedDocument {
    /// Its number in the other record.
    pub document: DocumentId,
    /// The patient who has it now.
    pub patient: String,
    /// Why nothing in it can be admitted there for now, such as a name that is not theirs either.
    pub findings: Vec<Finding>,
    /// What became of its rows there.
    #[serde(flatten)]
    pub recheck: RecheckOutcome,
}

impl Removals<'_> {
    /// Files a document for another patient, with its answers, and erases it from the first. It is compared with their
    /// identity like any report, and they are made if they are new. `seen` is the version that the reviewer saw.
    pub fn move_document(
        &self,
        caller: &Caller,
        id: DocumentId,
        patient: &str,
        seen: Option<EntryId>,
    ) -> Result<MovedDocument> {
        require(caller, Permission::Review)?;
        require_may_remove(caller)?;
        require_patient(caller, patient)?;
        let moved = self.backend.write(caller, |txn| {
            let old = filing_to_remove(txn, caller, id, seen)?;
            let to = match locate(txn.store, caller, patient)? {
                Some(scope) => scope,
                None => txn.scope_for(&caller.qualify(patient), caller, true)?,
            };
            if to == old.scope {
                return Err(Invalid::MoveToSamePatient.into());
            }
            let moved = file_copy(txn, caller, &old, to)?;
            note_erased_document(txn, caller, &old.record, Some(&moved.patient))?;
            erase_filing(txn, caller, &old, AuditChoice::MoveDocument).map(|()| moved)
        })?;
        self.backend.forget_cache();
        Ok(moved)
    }
}

pub(crate) fn file_copy(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    old: &Stored<Filing>,
    to: Scope,
) -> Result<MovedDocument> {
    let patient = txn.profile(to)?.record.patient.id().to_owned();
    let document = match Filing::with_digest(txn.store, to, &old.record.document.digest)? {
        Some(known) => known.record.document,
        None => {
            let mut filing =
                Filing { patient: patient.clone(), moved_from: None, vouched: false, ..copy_files(txn, old, to)? };
            let document = &mut filing.document;
            // Being misfiled says nothing against it. Its filer's recall does.
            document.recalled =
                RecallOrder::over(txn.store, old.scope)?.iter().any(|recall| recall.has_covered_document(document));
            document.identity_doubt = find_identity_doubt(txn, to, document, true)?;
            document.id = DocumentId(txn.store.next_id()?);
            let event = txn.event(AuditAction::File, caller).on(document);
            txn.insert(to, &event, &filing, &[])?;
            copy_withdrawn_marks(txn, to, filing.document.id, &event)?;
            learn_identity(txn, to, &filing.document, caller, &event)?;
            carry_decisions(txn, old, (to, &filing), &event)?;
            filing.document
        }
    };
    let recheck = recheck_document(txn, to, document.id, caller)?;
    Ok(MovedDocument { document: document.id, patient, findings: document.blocking_findings(), recheck })
}

/// A row that a reviewer withdrew, overrode or rejected on its merits stays out. What the reader would not find
/// again, a reviewer's own values among it, waits for a reviewer of the other record.
fn carry_decisions(
    txn: &mut WriteTxn<'_>,
    old: &Stored<Filing>,
    (to, new): (Scope, &Filing),
    event: &Event,
) -> Result<()> {
    let (from, id) = (old.record.document.id, new.document.id);
    let mut marks = withdrawn_row_marks(txn, (old.scope, from), (to, id))?;
    for (tag, entry) in Space::RejectedRows.group(old.scope, from.0).rows(txn.store)? {
        // One that is only marked, since a merge, is judged afresh unless a reviewer withdrew it.
        if Item::at(txn.store, entry)?.is_some_and(|item| !item.record.findings.iter().any(is_misfiling)) {
            marks.push(Space::RejectedRows.tag(to, id.0, tag.item));
        }
    }
    let (mut latest, mut offers) = (BTreeMap::<(u64, u64), (Fact, Support)>::new(), Vec::new());
    let mut facts = Fact::within(txn.store, Space::Rows.group(old.scope, from.0))?;
    facts.sort_by_key(|fact| (fact.record.is_current(), fact.id));
    for Stored { record: fact, .. } in facts {
        let own = fact.supports().iter().filter(|support| support.document() == Some(from));
        if let Some(support) = own.min_by_key(|support| support.basis != Basis::Review) {
            let key = support.row().map_or((0, fact.id()), |row| (row.key.0, 0));
            latest.insert(key, (fact.clone(), support.clone()));
        }
    }
    for ((row, _), (fact, support)) in latest {
        let stands = fact.is_current() || was_recalled_with(&fact, from);
        if row != 0 && stands && support.overridden.is_some() {
            marks.extend(withdrawn_marks(to, id, row));
        }
        if stands && (row == 0 || support.overridden.is_some() || !new.document.extracted) {
            let finding =
                codes::RECALLED.says(format!("{} recorded it while its document was misfiled", support.source));
            offers.push((support.row().cloned(), support.write, vec![finding]));
        }
    }
    // What an earlier move brought here, and nobody has decided yet, is no fact of this record.
    for Stored { record: item, .. } in Item::within(txn.store, Space::OpenRows.group(old.scope, from.0))? {
        if let Some(held) = item.held().filter(|held| held.proposer == Proposer::Record && held.against.is_empty()) {
            let findings = item.findings.iter().filter(|finding| finding.is(&codes::RECALLED)).cloned().collect();
            offers.push((held.row.clone(), held.write.clone(), findings));
        }
    }
    mark_rows(txn, to, marks, event)?;
    for (row, write, findings) in offers {
        let (patient, document) = (new.patient.clone(), Some(id.to_string()));
        let write = Write { patient, document, id: None, replaces: None, derived_from: Vec::new(), ..write };
        let (sender, proposer) = (&new.document.filed_by, Proposer::Record);
        let held = HeldWrite { document: Some(id), row, about_row: true, ..HeldWrite::new(write, sender, proposer) };
        hold(txn, DecisionContext::new(to, event.then(AuditAction::Offer), sender, proposer), held, findings, false)?;
    }
    Ok(())
}
