//! Showing documents. Every look at one is logged.

use chartgate_core::{Caller, Document, DocumentId, Fact, FactView, Permission, Purpose};
use chartgate_evidence::{PageText, Report};
use chartgate_store::{EntryId, View};

use super::Documents;
use crate::access::{locate, require_purpose};
use crate::records::{Filing, Item, read_profile, rows_entered_by_hand, still_unread, view_of};
use crate::storage::{Index, Record, Space, Stored};
use crate::{Forbidden, Result};

/// A document with what became of its rows.
#[derive(Clone, Debug)]
pub struct DocumentView {
    /// The identifier of the patient who has it.
    pub patient: String,
    /// Who filed it, and what has been said of it.
    pub document: Document,
    /// Its rows and text.
    pub report: Report,
    /// In any state.
    pub facts: Vec<FactView>,
    /// Open ones, for a reviewer only.
    pub items: Vec<Item>,
    /// For an answer to name.
    pub version: EntryId,
}

impl Documents<'_> {
    /// Newest first. A caller without `display` gets only those that are accepted as the patient's.
    pub fn list(&self, caller: &Caller, patient: &str, limit: usize) -> Result<Vec<Document>> {
        self.backend.read(caller, |view, policy| {
            let sees_all = policy.grants(caller.role, Purpose::Display);
            require_purpose(caller, policy, if sees_all { Purpose::Display } else { Purpose::Context })?;
            let Some(scope) = locate(view, caller, patient)? else { return Ok(Vec::new()) };
            let scanned = if sees_all { limit } else { usize::MAX };
            let mut documents = Vec::new();
            for filing in Filing::last_within(view, Space::Documents.all(scope), scanned)? {
                let mut document = filing.record.document.clone();
                if document.reading.unread > 0 && !rows_entered_by_hand(scope, document.id).first(view, 1)?.is_empty() {
                    let report = filing.report(view)?;
                    document.reading.unread = still_unread(view, scope, document.id, &report)?.len();
                }
                let is_hidden = document.recalled && caller.patient.is_some();
                documents
                    .extend((!is_hidden && (sees_all || document.blocking_findings().is_empty())).then_some(document));
            }
            documents.truncate(limit);
            Ok(documents)
        })
    }

    /// A document, with its rows and the facts and review items that they led to.
    pub fn get(&self, caller: &Caller, id: DocumentId) -> Result<DocumentView> {
        self.look_at(caller, id, Purpose::Display, |view, filing| {
            let mut entries = Space::Rows.group(filing.scope, filing.id).entries(view)?;
            entries.dedup();
            let mut facts = Vec::new();
            for fact in Fact::at_each(view, entries)? {
                facts.push(view_of(&mut Index::new(view, filing.scope), fact.record)?);
            }
            let open = Item::within(view, Space::OpenRows.group(filing.scope, filing.id))?;
            let (mut document, mut report) = (filing.record.document.clone(), filing.report(view)?);
            report.unread = still_unread(view, filing.scope, document.id, &report)?;
            document.reading.unread = report.unread.len();
            Ok(DocumentView {
                patient: read_profile(view, filing.scope)?.record.patient.id().to_owned(),
                document,
                report,
                version: filing.entry,
                facts,
                items: open.into_iter().map(Stored::shown).filter(|_| caller.may(Permission::Review)).collect(),
            })
        })
    }

    /// The visible text, which is all of a document that a model may see, and only once it is accepted as the patient's.
    pub fn text(&self, caller: &Caller, id: DocumentId) -> Result<Vec<PageText>> {
        self.look_at(caller, id, Purpose::Context, |view, filing| {
            let document = &filing.record.document;
            if document.identity_doubt.is_some()
                || document.recalled
                || (document.accepted_by.is_none() && document.filed_by.source != caller.source)
            {
                return Err(Forbidden::DocumentNotAccepted.into());
            }
            Ok(filing.report(view)?.pages.into_iter().map(|page| PageText { hidden: Vec::new(), ..page }).collect())
        })
    }

    /// The file as it was filed.
    pub fn original(&self, caller: &Caller, id: DocumentId) -> Result<(Document, Vec<u8>)> {
        self.look_at(caller, id, Purpose::Display, |view, filing| {
            Ok((filing.record.document.clone(), filing.original(view)?))
        })
    }

    /// A page as a PNG, on which boxes lie at `dpi / 72` pixels to the point.
    pub fn page_image(&self, caller: &Caller, id: DocumentId, page: u32, dpi: u32) -> Result<Vec<u8>> {
        let (bytes, options) = self.look_at(caller, id, Purpose::Display, |view, filing| {
            Ok((filing.original(view)?, filing.read_options()))
        })?;
        Ok(self.backend.reader.render(&bytes, page, dpi, &options)?)
    }

    fn look_at<T>(
        &self,
        caller: &Caller,
        id: DocumentId,
        purpose: Purpose,
        look: impl FnOnce(&mut View, &Stored<Filing>) -> Result<T>,
    ) -> Result<T> {
        let (seen, filing) = self.backend.read(caller, |view, policy| {
            require_purpose(caller, policy, purpose)?;
            let filing = Filing::fetch(view, caller, id)?;
            Ok((look(view, &filing)?, filing))
        })?;
        self.backend.write(caller, |txn| {
            txn.log_read(filing.scope, caller, &txn.read_event(caller, purpose).on(&filing.record.document))
        })?;
        Ok(seen)
    }

    /// What [`Self::list`] lists of one document.
    pub fn details(&self, caller: &Caller, id: DocumentId) -> Result<Document> {
        self.backend.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Display)?;
            Ok(Filing::fetch(view, caller, id)?.record.document)
        })
    }
}
