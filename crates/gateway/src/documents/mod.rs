//! Preserved documents: filing them, checking claims against them, settling them and showing them.

mod answerers;
mod erasing;
mod filing;
mod moving;
mod questions;
mod reading;
mod recheck;
mod remembered;
mod returning;
mod revisit;
mod revisited;
mod settle;
mod struck;
mod viewing;
mod withdrawing;

use std::sync::Arc;

use chartgate_core::{Caller, Document, DocumentId, Evidence};
use chartgate_evidence::Report;
use chartgate_store::{EntryId, Scope, Tag, View};
use serde::{Deserialize, Serialize};

pub use filing::{Checked, Filed, FilingOptions, Prepared, RowDecision, Upload};
pub use moving::MovedDocument;
pub use questions::{QuestionReply, Replied};
pub use remembered::RememberedReply;
pub use revisited::{Difference, KeptApproval, OpenQuestion, Revisited};
pub use settle::{Settlement, SuppliedDate};
pub use viewing::DocumentView;

use crate::access::fetch;
use crate::storage::{Index, Open, Record, RecordKind, Space, Stored};
use crate::work::Work;
use crate::{Error, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Filing {
    pub document: Document,
    /// The digests of two blobs: the file, and its rows as JSON.
    pub original: [u8; 32],
    pub report: [u8; 32],
    /// Kept so that the file can be read and shown again.
    pub password: Option<String>,
    /// The identifier that it was filed under.
    #[serde(default)]
    pub patient: String,
    /// Its numbers in the records that a merge, or the undoing of one, has moved it to and from.
    pub moved_to: Option<DocumentId>,
    pub moved_from: Option<DocumentId>,
    /// The digests of its open questions that a reply for the whole laboratory would answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_questions: Vec<[u64; 2]>,
    /// A reviewer said that it is the patient's, whatever name it shows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vouched: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answerers: Vec<answerers::Answerer>,
}

impl Record for Filing {
    const KIND: RecordKind = RecordKind::Document;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        if self.moved_to.is_some() {
            return Ok(Vec::new());
        }
        let mut tags = vec![
            Space::Documents.tag(index.scope, 0, id),
            index.key(Space::DocumentDigests, &[self.document.digest.as_bytes()])?,
        ];
        tags.extend(self.open_questions.iter().map(|digest| remembered::tag(Space::OpenQuestions, *digest)));
        tags.extend(self.document.recalled.then(|| Space::RecalledDocuments.tag(index.scope, 0, id)));
        let copies = self.document.replies.values();
        tags.extend(copies.filter_map(|copy| Some(remembered::use_tag(copy.remembered?, copy.at))));
        Ok(tags)
    }
}

impl Open for Filing {}

impl Filing {
    /// The number that a document has now. An older one leads to it.
    pub fn number(view: &mut View, mut id: DocumentId) -> Result<EntryId> {
        while let Some(next) = Self::get(view, id.0)?.and_then(|filing| filing.record.moved_to) {
            id = next;
        }
        Ok(id.0)
    }

    /// A document by any number that it has had, if the caller reaches the patient who has it now.
    pub fn fetch(view: &mut View, caller: &Caller, id: DocumentId) -> Result<Stored<Self>> {
        let number = Self::number(view, id)?;
        if Self::is_hidden(view, caller, Some(DocumentId(number)))? {
            return Err(Error::NotFound("document"));
        }
        fetch(view, caller, number, "document")
    }

    /// A recalled document may be a stranger's, so a credential that is bound to the patient sees nothing of it.
    pub fn is_hidden(view: &mut View, caller: &Caller, id: Option<DocumentId>) -> Result<bool> {
        let filing = id.filter(|_| caller.patient.is_some()).map(|id| Self::get(view, id.0)).transpose()?.flatten();
        Ok(filing.is_some_and(|filing| filing.record.document.recalled))
    }
}

impl Stored<Filing> {
    pub fn original(&self, view: &mut View) -> Result<Vec<u8>> {
        view.blob(self.scope, &self.record.original)?.ok_or_else(|| Error::undecodable(self.record.document.id))
    }

    pub fn report(&self, view: &mut View) -> Result<Report> {
        let bytes = view.blob(self.scope, &self.record.report)?.unwrap_or_default();
        serde_json::from_slice(&bytes)
            .map_err(|_| Error::undecodable(format!("the rows of {}", self.record.document.id)))
    }

    pub fn read_options(&self) -> chartgate_reader::Options {
        chartgate_reader::Options { password: self.record.password.clone() }
    }
}

impl Work<'_> {
    /// A document of this patient's, ready for claims.
    pub fn evidence(&mut self, scope: Scope, id: DocumentId) -> Result<Option<Arc<Evidence>>> {
        self.txn.lock(&[scope])?;
        let Some(version) = self.txn.tagged(Space::Documents.tag(scope, 0, id.0))?.pop() else { return Ok(None) };
        if let Some(evidence) = self.learned.evidence(version).or_else(|| self.cache.known().evidence(version)) {
            return Ok(Some(evidence));
        }
        let Some(filing) = Filing::at(self.txn, version)? else { return Ok(None) };
        let report = filing.report(self.txn)?;
        let evidence = Arc::new(Evidence::new(filing.record.document, report));
        self.learned.evidence = Some((version, Arc::clone(&evidence)));
        Ok(Some(evidence))
    }

    pub fn put_report(&mut self, scope: Scope, report: &Report) -> Result<[u8; 32]> {
        let json =
            serde_json::to_vec(report).map_err(|_| Error::invalid("the document's rows could not be encoded"))?;
        Ok(self.txn.put_blob(scope, &json)?)
    }
}
