//! Moving a misfiled document to the patient whom it is about.

use std::collections::BTreeMap;

use chartgate_core::{Basis, Caller, DocumentId, Fact, Finding, Permission, Support, Write, codes};
use chartgate_store::{EntryId, Scope};
use serde::Serialize;

use super::erasing::require_custody;
use super::returning::{fell_with, is_misfiling};
use super::{Filing, Revisited, struck};
use crate::access::{locate, require, require_patient};
use crate::commit::Commit;
use crate::recall::Ordered;
use crate::review::{HeldWrite, Item, Proposer};
use crate::storage::{Event, Record, Space, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result};

#[derive(Clone, Debug, Serialize)]
pub struct MovedDocument {
    /// Its number in the other record.
    pub document: DocumentId,
    pub patient: String,
    /// Why nothing in it can be admitted there for now, such as a name that is not theirs either.
    pub findings: Vec<Finding>,
    #[serde(flatten)]
    pub revisited: Revisited,
}

impl Gateway {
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
        require_custody(caller)?;
        require_patient(caller, patient)?;
        let moved = self.write(caller, |work| {
            let old = work.filing_to_remove(caller, id, seen)?;
            let to = match locate(work.txn, caller, patient)? {
                Some(scope) => scope,
                None => work.scope_for(&caller.qualify(patient), caller, true)?,
            };
            if to == old.scope {
                return Err(Error::invalid("the document is already this patient's"));
            }
            let moved = work.file_copy(caller, &old, to)?;
            work.note_erased_document(caller, &old.record, Some(&moved.patient))?;
            work.erase_document(caller, &old, "move-document").map(|()| moved)
        })?;
        self.forget_cache();
        Ok(moved)
    }
}

impl Work<'_> {
    pub(crate) fn file_copy(&mut self, caller: &Caller, old: &Stored<Filing>, to: Scope) -> Result<MovedDocument> {
        let patient = self.profile(to)?.record.patient.id().to_owned();
        let known = self.index(to).find(Space::DocumentDigests, &[old.record.document.digest.as_bytes()])?;
        let document = match Filing::at_each(self.txn, known)?.pop() {
            Some(known) => known.record.document,
            None => {
                let (bytes, report) = (old.original(self.txn)?, old.report(self.txn)?);
                let (original, report) = (self.txn.put_blob(to, &bytes)?, self.put_report(to, &report)?);
                let (patient, moved_from, vouched) = (patient.clone(), None, false);
                let mut filing = Filing { original, report, patient, moved_from, vouched, ..old.record.clone() };
                let document = &mut filing.document;
                // Being misfiled says nothing against it. Its filer's recall does.
                document.recalled =
                    Ordered::over(self.txn, old.scope)?.iter().any(|recall| recall.has_covered_document(document));
                document.identity_doubt = self.identity_doubt(to, document, true)?;
                document.id = DocumentId(self.txn.next_id()?);
                let event = self.event("file", caller).on(document);
                self.insert(to, &event, &filing, &[])?;
                self.strike_copy(to, filing.document.id, &event)?;
                self.learn_identity(to, &filing.document, caller, &event)?;
                self.carry_decisions(old, (to, &filing), &event)?;
                filing.document
            }
        };
        let revisited = self.revisit(to, document.id, caller)?;
        Ok(MovedDocument { document: document.id, patient, findings: document.obstacles(), revisited })
    }

    /// A row that a reviewer withdrew, overrode or rejected on its merits stays out. What the reader would not find
    /// again, a reviewer's own values among it, waits for a reviewer of the other record.
    fn carry_decisions(&mut self, old: &Stored<Filing>, (to, new): (Scope, &Filing), event: &Event) -> Result<()> {
        let (from, id) = (old.record.document.id, new.document.id);
        let mut marks = self.struck_rows((old.scope, from), (to, id))?;
        for (tag, entry) in Space::RejectedRows.group(old.scope, from.0).first(self.txn, usize::MAX)? {
            // One that is only marked, since a merge, is judged afresh unless it is struck.
            if Item::at(self.txn, entry)?.is_some_and(|item| !item.record.findings.iter().any(is_misfiling)) {
                marks.push(Space::RejectedRows.tag(to, id.0, tag.item));
            }
        }
        let (mut latest, mut offers) = (BTreeMap::<(u64, u64), (Fact, Support)>::new(), Vec::new());
        let mut facts = Fact::within(self.txn, Space::Rows.group(old.scope, from.0))?;
        facts.sort_by_key(|fact| (fact.record.is_current(), fact.id));
        for Stored { record: fact, .. } in facts {
            let own = fact.supports().iter().filter(|support| support.document() == Some(from));
            if let Some(support) = own.min_by_key(|support| support.basis != Basis::Review) {
                let key = support.row().map_or((0, fact.id()), |row| (row.key.0, 0));
                latest.insert(key, (fact.clone(), support.clone()));
            }
        }
        for ((row, _), (fact, support)) in latest {
            let stands = fact.is_current() || fell_with(&fact, from);
            if row != 0 && stands && support.overridden.is_some() {
                marks.extend(struck::marks(to, id, row));
            }
            if stands && (row == 0 || support.overridden.is_some() || !new.document.extracted) {
                let finding =
                    codes::RECALLED.says(format!("{} recorded it while its document was misfiled", support.source));
                offers.push((support.row().cloned(), support.write, vec![finding]));
            }
        }
        // What an earlier move brought here, and nobody has decided yet, is no fact of this record.
        for Stored { record: item, .. } in Item::within(self.txn, Space::OpenRows.group(old.scope, from.0))? {
            if let Some(held) = item.held().filter(|held| held.proposer == Proposer::Record && held.against.is_empty())
            {
                let findings = item.findings.iter().filter(|finding| finding.is(&codes::RECALLED)).cloned().collect();
                offers.push((held.row.clone(), held.write.clone(), findings));
            }
        }
        self.mark_rows(to, marks, event)?;
        for (row, write, findings) in offers {
            let (patient, document) = (new.patient.clone(), Some(id.to_string()));
            let write = Write { patient, document, id: None, replaces: None, derived_from: Vec::new(), ..write };
            let (sender, proposer) = (&new.document.filed_by, Proposer::Record);
            let held =
                HeldWrite { document: Some(id), row, about_row: true, ..HeldWrite::new(write, sender, proposer) };
            let commit = Commit { scope: to, event: event.then("offer"), marks: Vec::new(), sender, proposer };
            self.hold(commit, held, findings, false)?;
        }
        Ok(())
    }
}
