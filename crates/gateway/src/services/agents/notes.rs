//! Agents' memory. A note belongs to one patient, is never a fact, and always comes back as unverified.

use std::collections::BTreeSet;

use chartgate_core::{Caller, Permission, Purpose};
use chartgate_store::{EntryId, Scope, Tag};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Agents;
use super::lineage::{StaleInputs, Tracer, read_before, stale_inputs};
use crate::access::{locate, require, require_purpose};
use crate::storage::{AuditAction, Event, FETCHED_TOGETHER, Index, Record, RecordKind, Space, Span, Writable};
use crate::txn::WriteTxn;
use crate::validate::{check_text, parse_cursor};
use crate::{Entity, Forbidden, Invalid, Result};

const NOTE_BYTES_MAX: usize = 16 * 1024;
/// For one source, with the agents that it mints, and one patient.
const NOTES_MAX: u64 = 10_000;

/// What an agent wrote down about a patient. Nothing has checked it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Note {
    /// Its id, which is its ledger entry.
    pub note: EntryId,
    /// Always false.
    verified: bool,
    /// What it says.
    pub text: String,
    /// The source that kept it.
    pub by: String,
    /// When it was kept.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// What its author had read that no longer stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<StaleInputs>,
}

/// A page of one patient's notes.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Notes"))]
pub struct NotesPage {
    /// Newest first.
    pub notes: Vec<Note>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredNote {
    pub text: String,
    pub author: Caller,
    pub at: Timestamp,
    pub forgotten: bool,
    /// What had fallen of its lineage before a merge moved it.
    pub undermined: Option<StaleInputs>,
}

impl Record for StoredNote {
    const KIND: RecordKind = RecordKind::Note;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let tags = [Space::Notes.tag(index.scope, 0, id), share(index, &self.author)?];
        Ok(if self.forgotten { Vec::new() } else { tags.into() })
    }
}

impl Writable for StoredNote {}

impl Agents<'_> {
    /// Keeps a note. The caller must be bound to the patient.
    pub fn keep_note(&self, caller: &Caller, patient: &str, text: &str) -> Result<Note> {
        require(caller, Permission::Write)?;
        if caller.patient.is_none() {
            return Err(Forbidden::UnboundNote.into());
        }
        check_text("a note", text, NOTE_BYTES_MAX)?;
        let (scope, id, kept) = self.backend.write(caller, |txn| {
            let scope = txn.locate(caller, patient)?;
            if Span::of(share(&mut txn.index(scope), caller)?).count(txn.store)? >= NOTES_MAX {
                return Err(Invalid::TooManyNotes { max: NOTES_MAX }.into());
            }
            let (text, author) = (text.to_owned(), caller.clone());
            let kept = StoredNote { text, author, at: txn.now, forgotten: false, undermined: None };
            let id = txn.insert(scope, &txn.event(AuditAction::Note, caller), &kept, &[])?;
            Ok((scope, id, kept))
        })?;
        self.backend.read(caller, |view, _| Ok(kept.shown(id, stale_inputs(view, scope, caller, id)?)))
    }

    /// Newest first. The reader takes on the lineage of each note that it is given.
    pub fn notes(&self, caller: &Caller, patient: &str, cursor: Option<&str>, limit: usize) -> Result<NotesPage> {
        let newest = parse_cursor(cursor)?.unwrap_or(EntryId::MAX);
        let found = self.backend.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Context)?;
            let Some(scope) = locate(view, caller, patient)? else { return Ok(None) };
            let span = Span::between(Space::Notes.tag(scope, 0, 0), Space::Notes.tag(scope, 0, newest));
            let rows = span.last(view, limit.saturating_add(1))?;
            let mut page = NotesPage { notes: Vec::new(), next: rows.get(limit).map(|(tag, _)| tag.item.to_string()) };
            let (mut tracer, mut authors, mut inherited) = (Tracer::new(scope), BTreeSet::new(), BTreeSet::new());
            for kept in StoredNote::at_each(view, rows.iter().take(limit).map(|(_, entry)| *entry))? {
                let author = kept.record.author.credential;
                // An author's newest note rests on all that the older ones do.
                if authors.insert(author) {
                    inherited.extend(read_before(view, scope, author, kept.id)?);
                }
                page.notes.push(kept.record.shown(kept.id, tracer.undermined(view, author, kept.id, &[])?));
            }
            Ok(Some((scope, page, inherited)))
        })?;
        let Some((scope, page, inherited)) = found else { return Ok(NotesPage::default()) };
        self.backend.write(caller, |txn| {
            let event = Event { purpose: Some(Purpose::Context), ..txn.event(AuditAction::ReadNotes, caller) };
            txn.log_reading(scope, caller, &event, inherited.clone())
        })?;
        Ok(page)
    }

    /// For the source that kept it, or a reviewer. It is no longer returned; the ledger has it until erasure.
    pub fn forget_note(&self, caller: &Caller, note: EntryId) -> Result<()> {
        self.backend.write(caller, |txn| {
            let kept = txn.fetch::<StoredNote>(caller, note, Entity::Note)?;
            if kept.record.author.sponsor() != caller.sponsor() && !caller.may(Permission::Review) {
                return Err(Forbidden::OthersNote.into());
            }
            let subject = format!("note {note}, by {}", kept.record.author.source);
            let event = txn.event(AuditAction::Forget, caller).about(note).regarding(subject);
            txn.update(&kept, &event, &kept.record.emptied()).map(drop)
        })
    }
}

impl StoredNote {
    /// Its next version, once it is forgotten or has moved.
    pub fn emptied(&self) -> Self {
        Self { text: String::new(), forgotten: true, ..self.clone() }
    }

    fn shown(self, note: EntryId, undermined: Option<StaleInputs>) -> Note {
        let undermined = undermined.or(self.undermined);
        Note { note, verified: false, text: self.text, by: self.author.source, at: self.at, undermined }
    }
}

/// The notes, forgotten ones too, whose authors had read any of these facts and documents, and so may quote them.
pub(crate) fn notes_resting_on(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    premises: &BTreeSet<EntryId>,
) -> Result<BTreeSet<EntryId>> {
    let mut notes = BTreeSet::new();
    for entries in Space::Log.all(scope).entries(txn.store)?.chunks(FETCHED_TOGETHER) {
        for note in StoredNote::at_each(txn.store, entries.iter().copied())? {
            let read = read_before(txn.store, scope, note.record.author.credential, note.id)?;
            notes.extend(read.iter().any(|id| premises.contains(id)).then_some(note.id));
        }
    }
    Ok(notes)
}

fn share(index: &mut Index<'_>, author: &Caller) -> Result<Tag> {
    index.key(Space::NoteShares, &[author.sponsor().as_bytes()])
}
