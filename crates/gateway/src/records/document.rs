//! A filed document as it is stored.

use chartgate_core::{Caller, Document, DocumentId, Fact, RowKey, Support};
use chartgate_evidence::{Report, UnreadLine};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::remembered::use_tag;
use crate::storage::{Digest, Index, Record, RecordKind, Space, Span, Stored, Writable};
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
    pub open_questions: Vec<Digest>,
    /// A reviewer said that it is the patient's, whatever name it shows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vouched: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answerers: Vec<Answerer>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Answerer {
    pub topic: Topic,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Topic {
    Date,
    DateOrder,
    DecimalMark,
    Acceptance,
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
        tags.extend(self.open_questions.iter().map(|digest| Space::OpenQuestions.digest_tag(*digest)));
        tags.extend(self.document.recalled.then(|| Space::RecalledDocuments.tag(index.scope, 0, id)));
        let copies = self.document.replies.values();
        tags.extend(copies.filter_map(|copy| Some(use_tag(copy.remembered?, copy.at))));
        Ok(tags)
    }
}

impl Writable for Filing {}

impl Filing {
    /// A document as it is now, by any number that it has had.
    pub fn latest(view: &mut View, id: DocumentId) -> Result<Option<Stored<Self>>> {
        let number = Self::number(view, id)?;
        Self::get(view, number)
    }

    /// The number that a document has now. An older one leads to it.
    pub fn number(view: &mut View, mut id: DocumentId) -> Result<EntryId> {
        while let Some(next) = Self::get(view, id.0)?.and_then(|filing| filing.record.moved_to) {
            id = next;
        }
        Ok(id.0)
    }

    /// A patient's documents, oldest first.
    pub fn all(view: &mut View, scope: Scope) -> Result<Vec<Stored<Self>>> {
        Self::within(view, Space::Documents.all(scope))
    }

    /// The patient's document whose file has this digest.
    pub fn with_digest(view: &mut View, scope: Scope, digest: &str) -> Result<Option<Stored<Self>>> {
        let tag = Index::new(view, scope).key(Space::DocumentDigests, &[digest.as_bytes()])?;
        Self::tagged(view, tag)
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

/// The lines that gave no row, less those from which a reviewer has entered a result.
pub(crate) fn still_unread(view: &mut View, scope: Scope, id: DocumentId, report: &Report) -> Result<Vec<UnreadLine>> {
    let mut unread = report.unread.clone();
    if !unread.is_empty() {
        for fact in Fact::within(view, rows_entered_by_hand(scope, id))?.iter().filter(|fact| fact.record.is_current())
        {
            let own = fact.record.supports().iter().filter(|support| support.document() == Some(id));
            own.filter_map(Support::place_by_hand).for_each(|place| unread.retain(|line| !place.covers(line)));
        }
    }
    Ok(unread)
}

pub(crate) fn rows_entered_by_hand(scope: Scope, id: DocumentId) -> Span {
    Span::between(Space::Rows.tag(scope, id.0, RowKey::BY_HAND), Space::Rows.tag(scope, id.0, u64::MAX))
}
