//! Showing documents. Every look at one is logged.

use chartgate_core::{Caller, Document, DocumentId, Fact, FactView, Permission, Purpose};
use chartgate_evidence::{PageText, Report};
use chartgate_store::View;

use super::Filing;
use crate::access::{locate, require_purpose};
use crate::reads::view_of;
use crate::review::Item;
use crate::storage::{Event, Index, Record, Space, Stored};
use crate::{Error, Gateway, Result};

/// A document with what became of its rows.
#[derive(Clone, Debug)]
pub struct DocumentView {
    pub patient: String,
    pub document: Document,
    pub report: Report,
    /// In any state.
    pub facts: Vec<FactView>,
    /// Open ones, for a reviewer only.
    pub items: Vec<Item>,
}

impl Gateway {
    /// Newest first. A caller without `display` gets only those that are accepted as the patient's.
    pub fn documents(&self, caller: &Caller, patient: &str, limit: usize) -> Result<Vec<Document>> {
        self.read(caller, |view, policy| {
            let sees_all = policy.grants(caller.role, Purpose::Display);
            require_purpose(caller, policy, if sees_all { Purpose::Display } else { Purpose::Context })?;
            let Some(scope) = locate(view, caller, patient)? else { return Ok(Vec::new()) };
            let rows = Space::Documents.all(scope).last(view, if sees_all { limit } else { usize::MAX })?;
            let documents = Filing::at_each(view, rows.into_iter().map(|(_, entry)| entry))?
                .into_iter()
                .map(|found| found.record.document);
            Ok(documents.filter(|document| sees_all || document.obstacles().is_empty()).take(limit).collect())
        })
    }

    pub fn document(&self, caller: &Caller, id: DocumentId) -> Result<DocumentView> {
        self.look_at(caller, id, Purpose::Display, |view, filing| {
            let mut entries = Space::Rows.group(filing.scope, filing.id).entries(view)?;
            entries.dedup();
            let mut facts = Vec::new();
            for fact in Fact::at_each(view, entries)? {
                facts.push(view_of(&mut Index::new(view, filing.scope), fact.record)?);
            }
            let open = Item::within(view, Space::OpenRows.group(filing.scope, filing.id))?;
            Ok(DocumentView {
                patient: crate::patients::profile(view, filing.scope)?.record.patient.id().to_owned(),
                document: filing.record.document.clone(),
                report: filing.report(view)?,
                facts,
                items: open.into_iter().map(|item| item.record).filter(|_| caller.may(Permission::Review)).collect(),
            })
        })
    }

    /// The visible text, which is all of a document that a model may see, and only once it is accepted as the patient's.
    pub fn document_text(&self, caller: &Caller, id: DocumentId) -> Result<Vec<PageText>> {
        self.look_at(caller, id, Purpose::Context, |view, filing| {
            let document = &filing.record.document;
            if document.identity_doubt.is_some()
                || document.recalled
                || (document.accepted_by.is_none() && document.filed_by.source != caller.source)
            {
                return Err(Error::forbidden(
                    "the document is not accepted as this patient's, so its text is withheld",
                ));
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
        Ok(self.reader.render(&bytes, page, dpi, &options)?)
    }

    fn look_at<T>(
        &self,
        caller: &Caller,
        id: DocumentId,
        purpose: Purpose,
        look: impl FnOnce(&mut View, &Stored<Filing>) -> Result<T>,
    ) -> Result<T> {
        let (seen, filing) = self.read(caller, |view, policy| {
            require_purpose(caller, policy, purpose)?;
            let filing = Filing::fetch(view, caller, id)?;
            Ok((look(view, &filing)?, filing))
        })?;
        self.write(caller, |work| {
            let event = Event { purpose: Some(purpose), ..work.event("read", caller).on(&filing.record.document) };
            work.log_read(filing.scope, caller, &event)
        })?;
        Ok(seen)
    }
}
