//! JSON that gives no fact, such as a report's header, stored as its source sent it. Nothing can check it.

use chartgate_core::DocumentId;
use chartgate_formats::fhir::Object;
use chartgate_store::{EntryId, Scope, Tag, View};
use serde::{Deserialize, Serialize};

use super::recall::is_recalled_since;
use super::tenant::namespaces_of;
use crate::Result;
use crate::storage::{Index, Record, RecordKind, Space, Span, Stored, Writable};

/// What a verbatim record is about. The serialized names are part of the stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum VerbatimKind {
    /// A source's description of a patient.
    Patient,
    /// A source's description of a filed document.
    #[serde(rename = "DocumentReference")]
    Document,
    /// The header of a report, which lists results and may have files.
    #[default]
    #[serde(rename = "DiagnosticReport")]
    Report,
    /// A result that has no value, such as the heading of a panel.
    #[serde(rename = "Observation")]
    Panel,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct VerbatimRecord {
    pub kind: VerbatimKind,
    /// The patient's profile or the document that it describes. Reports and panels stand alone.
    pub describes: Option<EntryId>,
    /// For one that stands alone, the identifier that it was sent under.
    pub patient: String,
    pub version: usize,
    pub source: String,
    /// Without its attachments' data.
    pub body: Object,
    /// The file of each attachment that had data.
    pub files: Vec<Option<DocumentId>>,
    /// Its id before any merge moved it, which the results that it contains are named after.
    pub first_id: Option<EntryId>,
    /// A merge has moved it to another patient's record.
    pub is_moved: bool,
}

impl Record for VerbatimRecord {
    const KIND: RecordKind = RecordKind::Verbatim;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(match self.describes {
            _ if self.is_moved => Vec::new(),
            Some(described) => vec![Space::Descriptions.tag(index.scope, 0, described)],
            None => vec![Space::Reports.tag(index.scope, self.kind.index_group(), id), self.content_tag(index)?],
        })
    }
}

impl Writable for VerbatimRecord {}

impl VerbatimKind {
    pub(crate) fn index_group(self) -> u64 {
        u64::from(self == Self::Panel)
    }
}

impl VerbatimRecord {
    /// The description of a patient's profile or of a document.
    pub fn describing(view: &mut View, scope: Scope, described: EntryId) -> Result<Option<Stored<Self>>> {
        Ok(Self::within(view, Span::of(Space::Descriptions.tag(scope, 0, described)))?.pop())
    }

    pub fn content_tag(&self, index: &mut Index<'_>) -> Result<Tag> {
        index.key(Space::ReportContents, &[&self.content()])
    }

    pub fn content(&self) -> Vec<u8> {
        // Through a `Value`, so that spacing and the order of members make no new version.
        serde_json::json!([self.source, self.body, self.files]).to_string().into_bytes()
    }
}

impl Stored<VerbatimRecord> {
    /// Whether a later recall of its source covers this version.
    pub fn is_recalled(&self, view: &mut View) -> Result<bool> {
        let (namespaces, at) = (namespaces_of(view, self.scope)?, self.stored_at(view)?);
        is_recalled_since(view, &namespaces, &self.record.source, self.entry, at)
    }
}
