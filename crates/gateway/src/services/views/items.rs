//! Reading facts, documents and verbatim records by their ids. Versions come newest first.

use chartgate_core::{Document, DocumentId, Fact, FactId, FactView};
use chartgate_formats::fhir::{Exporter, Object, type_of};
use chartgate_reader::Format;

use super::reader::{RecordReader, Version};
use crate::access::{fetch, sees_scope};
use crate::records::{FactVersions, Filing, VerbatimKind, VerbatimRecord, view_of};
use crate::storage::{Record, Span, Stored};
use crate::{Entity, Error, Result};

/// One version of the item that shows a fact, or several facts that their source sent together.
#[derive(Clone, Debug)]
pub struct FactGroup {
    /// Its id is that of the first fact, and stays the same through corrections.
    pub version: Version<Object>,
    /// The type of resource that shows it, such as `Observation`.
    pub type_name: &'static str,
    /// The facts that this version shows.
    pub facts: Vec<FactId>,
}

/// JSON that gives no fact, as an authoritative source sent it.
#[derive(Clone, Debug)]
pub struct Verbatim {
    /// Without its attachments' data.
    pub body: Object,
    /// The filed document for each attachment that had data.
    pub files: Vec<Option<DocumentId>>,
}

/// A patient or a document, with what a source has said of it.
#[derive(Clone, Debug)]
pub struct Described<T> {
    /// What the record itself holds. It is always version 1.
    pub item: Version<T>,
    /// Newest first.
    pub descriptions: Vec<Version<Verbatim>>,
}

/// A document as it was filed.
#[derive(Clone, Debug)]
pub struct File {
    /// Such as `application/pdf`.
    pub media_type: &'static str,
    /// The whole file.
    pub bytes: Vec<u8>,
}

impl RecordReader<'_> {
    /// Up to `limit` versions of the item that shows a fact. If that item has another id, only its latest version.
    pub fn fact_group(&mut self, id: FactId, exporter: Exporter<'_>, limit: usize) -> Result<Vec<FactGroup>> {
        let scope = fetch::<Fact>(self.view, self.caller, id, Entity::Resource)?.scope;
        let history = FactVersions::of(&mut self.index(scope), id)?;
        let latest = self.latest_group(&history, exporter)?;
        let count = if latest.version.id == id { history.versions.len() } else { 0 };
        let earlier = (1..count).rev().map(|number| Ok(self.group(&history, number, exporter)?.1));
        std::iter::once(Ok(latest)).chain(earlier).take(limit).collect()
    }

    /// One fact as it stands. Its version number counts every change to it, such as a further source.
    pub fn fact(&mut self, id: FactId) -> Result<Version<Fact>> {
        let stored = fetch::<Fact>(self.view, self.caller, id, Entity::Resource)?;
        let number = 1 + Span::later_versions(stored.scope, id).count(self.view)? as usize;
        let view = view_of(&mut self.index(stored.scope), stored.record.clone())?;
        let is_visible = self.may_see(&stored.record, std::slice::from_ref(&view))?;
        self.version(&stored, number, is_visible.then_some(view.fact))
    }

    /// A document, with up to `limit` versions of its description. One that a merge has moved is not found.
    pub fn document(&mut self, id: DocumentId, limit: usize) -> Result<Described<Document>> {
        match fetch::<Filing>(self.view, self.caller, id.0, Entity::Resource)? {
            filing if filing.record.moved_to.is_none() => self.described_document(&filing, limit),
            _ => Err(Error::NotFound(Entity::Resource)),
        }
    }

    /// A document's file, if it is still there and the caller may see it.
    pub fn file(&mut self, id: DocumentId) -> Result<Option<File>> {
        let Some(filing) = Filing::get(self.view, id.0)? else { return Ok(None) };
        let is_visible = self.sees_unchecked()
            && sees_scope(self.view, self.caller, filing.scope)?
            && !Filing::is_hidden(self.view, self.caller, Some(id))?;
        let bytes = is_visible.then(|| filing.original(self.view)).transpose()?;
        Ok(bytes.map(|bytes| File { media_type: media_type(filing.record.document.format, &bytes), bytes }))
    }

    /// Up to `limit` versions of a report or a panel.
    pub fn verbatim(&mut self, kind: VerbatimKind, id: u64, limit: usize) -> Result<Vec<Version<Verbatim>>> {
        match fetch::<VerbatimRecord>(self.view, self.caller, id, Entity::Resource)? {
            stored if stored.record.kind == kind && !stored.record.is_moved => self.verbatim_versions(&stored, limit),
            _ => Err(Error::NotFound(Entity::Resource)),
        }
    }

    /// The item that a history's latest version is part of.
    pub(super) fn latest_group(&mut self, history: &FactVersions, exporter: Exporter<'_>) -> Result<FactGroup> {
        let (id, group) = self.group(history, history.versions.len(), exporter)?;
        if id == history.root {
            return Ok(group);
        }
        let first = FactVersions::of(&mut self.index(history.latest().scope), id)?;
        Ok(self.group(&first, first.versions.len(), exporter)?.1)
    }

    pub(super) fn described_document(&mut self, filing: &Stored<Filing>, limit: usize) -> Result<Described<Document>> {
        let document = &filing.record.document;
        let is_visible = self.may_read()
            && (self.sees_unchecked() || document.blocking_findings().is_empty())
            && !Filing::is_hidden(self.view, self.caller, Some(document.id))?;
        self.described(filing, is_visible.then(|| document.clone()), limit)
    }

    /// A description is hidden wherever what it describes is.
    pub(super) fn described<R, T>(&mut self, of: &Stored<R>, content: Option<T>, limit: usize) -> Result<Described<T>> {
        let description = VerbatimRecord::describing(self.view, of.scope, of.id)?;
        let mut descriptions = description.map_or(Ok(Vec::new()), |it| self.verbatim_versions(&it, limit))?;
        if content.is_none() {
            descriptions.iter_mut().for_each(|version| version.content = None);
        }
        Ok(Described { item: self.version(of, 1, content)?, descriptions })
    }

    pub(super) fn verbatim_versions(
        &mut self,
        latest: &Stored<VerbatimRecord>,
        limit: usize,
    ) -> Result<Vec<Version<Verbatim>>> {
        let later = Span::later_versions(latest.scope, latest.id).last_entries(self.view, limit)?;
        let entries = later.into_iter().chain([latest.id]).take(limit);
        let mut versions = Vec::new();
        for stored in VerbatimRecord::at_each(self.view, entries)? {
            let VerbatimRecord { kind, source, body, files, version, .. } = &stored.record;
            // A patient's description lists identifiers that a confined caller may not know.
            let may_know =
                *kind != VerbatimKind::Patient || self.caller.is_unconfined() || *source == self.caller.source;
            let is_visible = self.sees_unchecked() && may_know && !stored.is_recalled(self.view)?;
            let content = is_visible.then(|| Verbatim { body: body.clone(), files: files.clone() });
            versions.push(self.version(&stored, *version, content)?);
        }
        Ok(versions)
    }

    /// One version of a history, and the id of the item that it was part of then.
    fn group(&mut self, history: &FactVersions, number: usize, exporter: Exporter<'_>) -> Result<(FactId, FactGroup)> {
        let stored = history.versions.get(number - 1).ok_or(Error::NotFound(Entity::Resource))?;
        let rendered = history.render(&mut self.index(stored.scope), exporter, stored)?;
        let content = self.may_see(&stored.record, &rendered.facts)?.then_some(rendered.body);
        let version = Version { id: history.root, ..self.version(stored, number, content)? };
        let facts = rendered.facts.iter().map(|view| view.fact.id()).collect();
        Ok((rendered.id, FactGroup { version, type_name: type_of(&stored.record), facts }))
    }

    /// Whether the caller may see a fact's item, which shows all of `shown`.
    fn may_see(&mut self, fact: &Fact, shown: &[FactView]) -> Result<bool> {
        let is_for_purpose = match fact.is_current() {
            true => shown.iter().all(|view| view.purposes.contains(&self.purpose())),
            false => self.sees_unchecked(),
        };
        Ok(is_for_purpose && self.may_read() && !Filing::is_hidden(self.view, self.caller, fact.primary().document())?)
    }
}

fn media_type(format: Format, bytes: &[u8]) -> &'static str {
    match format {
        Format::Pdf => "application/pdf",
        Format::Text => "text/plain",
        Format::Image if bytes.starts_with(b"\x89PNG") => "image/png",
        Format::Image => "image/jpeg",
    }
}
