//! Resources that are not facts. Nothing can check them, so only an authoritative source's own words are kept.

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::DocumentId;
use chartgate_formats::fhir::{Exporter, Object};
use chartgate_reader::Format;
use chartgate_store::{EntryId, Scope, Tag};
use serde::{Deserialize, Serialize};

use super::Resource;
use super::shelf::{NO_SUCH, Shelf};
use crate::records::{Filing, is_recalled_since, namespaces_of};
use crate::storage::{Index, Record, RecordKind, Space, Span, Stored, Writable};
use crate::{Error, Result};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Kept {
    pub kind: String,
    /// The entry of the patient's profile or the document that it describes; nothing for one that stands alone.
    pub describes: Option<EntryId>,
    /// The identifier that one which stands alone was sent under.
    pub patient: String,
    pub version: usize,
    pub source: String,
    /// Without its attachments' data.
    pub body: Object,
    /// The file of each attachment that had data.
    pub files: Vec<Option<DocumentId>>,
    /// Its id before any merge moved it, which the results that it contains are named after.
    pub first_id: Option<EntryId>,
    /// It is in another patient's record now.
    pub is_moved: bool,
}

impl Record for Kept {
    const KIND: RecordKind = RecordKind::Resource;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(match self.describes {
            _ if self.is_moved => Vec::new(),
            Some(described) => vec![Space::Descriptions.tag(index.scope, 0, described)],
            None => vec![Space::Reports.tag(index.scope, group_of(&self.kind), id), self.content_tag(index)?],
        })
    }
}

impl Writable for Kept {}

/// A patient's kept resources of a type that stands alone.
pub(super) fn kept_span(scope: Scope, kind: &str) -> Span {
    Space::Reports.group(scope, group_of(kind))
}

impl Kept {
    pub fn stands_as(&self, kind: &str) -> bool {
        self.kind == kind && !self.is_moved
    }

    pub fn content_tag(&self, index: &mut Index<'_>) -> Result<Tag> {
        index.key(Space::ReportContents, &[&self.content()])
    }

    pub fn content(&self) -> Vec<u8> {
        // Through a `Value`, so that spacing and the order of members make no new version.
        serde_json::json!([self.source, self.body, self.files]).to_string().into_bytes()
    }
}

impl Shelf<'_> {
    pub fn as_sent(&mut self, kind: &'static str, kept: &Stored<Kept>, limit: usize) -> Result<Vec<Resource>> {
        Ok(self.kept_versions(kind, kept, limit)?.into_iter().map(Resource::stamped).collect())
    }

    /// The versions of a source's description of a record. `built` stands in where there is none to show.
    pub fn kept_beside<R>(
        &mut self,
        kind: &'static str,
        described: &Stored<R>,
        built: Object,
        limit: usize,
    ) -> Result<Vec<Resource>> {
        let mut versions = match self.description(described.scope, described.id)? {
            Some(kept) => self.kept_versions(kind, &kept, limit)?,
            None => vec![self.resource(kind, described, 1, None)?],
        };
        if let Some(latest) = versions.first_mut() {
            latest.body.get_or_insert(built);
        }
        Ok(versions)
    }

    /// Puts the data back into a resource's attachments.
    pub fn with_files(&mut self, mut resource: Resource) -> Result<Resource> {
        let files = match resource.kind {
            _ if !self.sees_unchecked() => return Ok(resource),
            "DocumentReference" => vec![Some(DocumentId(resource.number))],
            "DiagnosticReport" => Kept::get(self.view, resource.number)?.ok_or(NO_SUCH)?.record.files,
            _ => return Ok(resource),
        };
        let mut contents = Vec::new();
        for file in files {
            let filing = file.map(|id| Filing::get(self.view, id.0)).transpose()?.flatten();
            let read = |filing: Stored<Filing>| Ok((filing.record.document.format, filing.original(self.view)?));
            contents.push(filing.map(read).transpose().map_err(|error: Error| error)?);
        }
        let mut contents = contents.into_iter();
        let mut fill = |attachment: Object| match contents.next().flatten() {
            Some((format, bytes)) => {
                let stated = attachment.get::<String>("contentType");
                let attachment =
                    attachment.with("contentType", stated.as_deref().unwrap_or(media_type(format, &bytes)));
                attachment.with("data", BASE64_STANDARD.encode(bytes))
            }
            None => attachment,
        };
        resource.body = resource.body.map(|body| with_attachments(body, &mut fill));
        Ok(resource)
    }

    pub fn description(&mut self, scope: Scope, described: EntryId) -> Result<Option<Stored<Kept>>> {
        Ok(Kept::within(self.view, Span::of(Space::Descriptions.tag(scope, 0, described)))?.pop())
    }

    fn kept_versions(&mut self, kind: &'static str, kept: &Stored<Kept>, limit: usize) -> Result<Vec<Resource>> {
        let later = Span::of(Space::Versions.tag(kept.scope, kept.id, 0)).last(self.view, limit)?;
        let entries = later.into_iter().map(|(_, entry)| entry).chain([kept.id]).take(limit);
        let (patient, caller) = (self.name(kept.scope)?, &self.access.caller);
        // A Patient lists identifiers that a bound credential may not know.
        let is_unbound = caller.is_unconfined();
        let namespaces = namespaces_of(self.view, kept.scope)?;
        let mut versions = Vec::new();
        for stored in Kept::at_each(self.view, entries)? {
            let Kept { source, body, version, .. } = &stored.record;
            let may_see = self.sees_unchecked() && (kind != "Patient" || is_unbound || *source == caller.source);
            let exporter = Exporter { store: self.store, patient: &patient };
            let mut resource = self.resource(kind, &stored, *version, may_see.then(|| exporter.kept(body.clone())))?;
            if is_recalled_since(self.view, &namespaces, source, stored.entry, resource.updated)? {
                resource.body = None;
            }
            versions.push(resource);
        }
        Ok(versions)
    }
}

/// Passes each attachment of a DocumentReference or a DiagnosticReport through `change`.
pub(super) fn with_attachments(body: Object, change: &mut impl FnMut(Object) -> Object) -> Object {
    if let Some(contents) = body.get::<Vec<Object>>("content") {
        let changed = contents.into_iter().map(|content| {
            let attachment = change(content.get("attachment").unwrap_or_default());
            content.with("attachment", attachment)
        });
        return body.list("content", changed);
    }
    match body.get::<Vec<Object>>("presentedForm") {
        Some(forms) => body.list("presentedForm", forms.into_iter().map(change)),
        None => body,
    }
}

fn group_of(kind: &str) -> u64 {
    u64::from(kind == "Observation")
}

fn media_type(format: Format, bytes: &[u8]) -> &'static str {
    match format {
        Format::Pdf => "application/pdf",
        Format::Text => "text/plain",
        Format::Image if bytes.starts_with(b"\x89PNG") => "image/png",
        Format::Image => "image/jpeg",
    }
}
