//! Agents' memory. A note belongs to one patient, is never a fact, and always comes back as unverified.

use std::collections::BTreeSet;

use chartgate_core::{Caller, DocumentId, Permission, Purpose};
use chartgate_store::{EntryId, Scope, Tag};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lineage::{Tracer, read_before};
use super::{Undermined, check_text, entry_at};
use crate::access::{locate, require, require_purpose};
use crate::merging::Removal;
use crate::storage::{Event, FETCHED_TOGETHER, Index, Open, Record, RecordKind, Space, Span, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result};

const NOTE_BYTES_MAX: usize = 16 * 1024;
/// For one source, with the agents that it mints, and one patient.
const NOTES_MAX: u64 = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub note: EntryId,
    /// Always false.
    verified: bool,
    pub text: String,
    pub by: String,
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<Undermined>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct NotesPage {
    pub notes: Vec<Note>,
    pub next: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    text: String,
    author: Caller,
    at: Timestamp,
    forgotten: bool,
    /// What had fallen of its lineage before a merge moved it.
    undermined: Option<Undermined>,
}

/// The notes that a merge is moving, each with what its author had read by then and not by their note before.
pub(crate) struct PackedNotes(Vec<(Stored<Kept>, Vec<EntryId>)>);

impl Record for Kept {
    const KIND: RecordKind = RecordKind::Note;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let tags = [Space::Notes.tag(index.scope, 0, id), share(index, &self.author)?];
        Ok(if self.forgotten { Vec::new() } else { tags.into() })
    }
}

impl Open for Kept {}

impl Gateway {
    pub fn keep_note(&self, caller: &Caller, patient: &str, text: &str) -> Result<Note> {
        require(caller, Permission::Write)?;
        if caller.patient.is_none() {
            return Err(Error::forbidden(
                "a note needs a credential that is bound to one patient, so that it carries nothing of another",
            ));
        }
        check_text("a note", text, NOTE_BYTES_MAX)?;
        let (scope, id, kept) = self.write(caller, |work| {
            let scope = work.locate(caller, patient)?;
            if Span::of(share(&mut work.index(scope), caller)?).count(work.txn)? >= NOTES_MAX {
                return Err(Error::Invalid(format!("this source has {NOTES_MAX} notes here; forget some first")));
            }
            let kept = Kept {
                text: text.to_owned(),
                author: caller.clone(),
                at: work.now,
                forgotten: false,
                undermined: None,
            };
            let id = work.insert(scope, &work.event("note", caller), &kept, &[])?;
            Ok((scope, id, kept))
        })?;
        self.read(caller, |view, _| Ok(kept.shown(id, super::undermined(view, scope, caller, id)?)))
    }

    /// Newest first. The reader takes on the lineage of each note that it is given.
    pub fn notes(&self, caller: &Caller, patient: &str, cursor: Option<&str>, limit: usize) -> Result<NotesPage> {
        let newest = entry_at(cursor)?.unwrap_or(EntryId::MAX);
        let found = self.read(caller, |view, policy| {
            require_purpose(caller, policy, Purpose::Context)?;
            let Some(scope) = locate(view, caller, patient)? else { return Ok(None) };
            let span = Span::between(Space::Notes.tag(scope, 0, 0), Space::Notes.tag(scope, 0, newest));
            let rows = span.last(view, limit.saturating_add(1))?;
            let mut page = NotesPage { notes: Vec::new(), next: rows.get(limit).map(|(tag, _)| tag.item.to_string()) };
            let (mut tracer, mut authors, mut inherited) = (Tracer::new(scope), BTreeSet::new(), BTreeSet::new());
            for kept in Kept::at_each(view, rows.iter().take(limit).map(|(_, entry)| *entry))? {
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
        self.write(caller, |work| {
            let event = Event { purpose: Some(Purpose::Context), ..work.event("read-notes", caller) };
            work.log_reading(scope, caller, &event, inherited.clone())
        })?;
        Ok(page)
    }

    /// For the source that kept it, or a reviewer. It is no longer returned; the ledger has it until erasure.
    pub fn forget_note(&self, caller: &Caller, note: EntryId) -> Result<()> {
        self.write(caller, |work| {
            let kept = work.fetch::<Kept>(caller, note, "note")?;
            if kept.record.author.sponsor() != caller.sponsor() && !caller.may(Permission::Review) {
                return Err(Error::forbidden("only the source that kept a note, or a reviewer, forgets it"));
            }
            let event = Event { about: Some(note), ..work.event("forget", caller) }
                .regarding(format!("note {note}, by {}", kept.record.author.source));
            work.update(&kept, &event, &Kept { text: String::new(), forgotten: true, ..kept.record.clone() }).map(drop)
        })
    }
}

impl Work<'_> {
    /// The notes, forgotten ones too, whose authors had read any of these facts and documents, and so may quote them.
    pub fn notes_resting_on(&mut self, scope: Scope, premises: &BTreeSet<EntryId>) -> Result<BTreeSet<EntryId>> {
        let mut notes = BTreeSet::new();
        for entries in Space::Log.all(scope).entries(self.txn)?.chunks(FETCHED_TOGETHER) {
            for note in Kept::at_each(self.txn, entries.iter().copied())? {
                let read = read_before(self.txn, scope, note.record.author.credential, note.id)?;
                notes.extend(read.iter().any(|id| premises.contains(id)).then_some(note.id));
            }
        }
        Ok(notes)
    }

    /// Takes a person's notes out of a record, before the facts that they rest on are withdrawn from it.
    pub fn pack_notes(&mut self, removal: &Removal<'_>) -> Result<PackedNotes> {
        let (scope, mut packed) = (removal.from, Vec::new());
        let (mut tracer, mut listed) = (Tracer::new(scope), BTreeSet::new());
        for mut note in Kept::within(self.txn, Space::Notes.all(scope))? {
            let author = note.record.author.clone();
            if author.patient.as_ref().is_some_and(|patient| removal.is_theirs(&author.qualify(patient))) {
                let gone = Kept { text: String::new(), forgotten: true, ..note.record.clone() };
                self.update(&note, &removal.cause.then("withdraw"), &gone)?;
                let fallen = tracer.undermined(self.txn, author.credential, note.id, &[])?;
                note.record.undermined = fallen.or(note.record.undermined);
                let mut read = read_before(self.txn, scope, author.credential, note.id)?;
                read.retain(|id| listed.insert((author.credential, *id)));
                packed.push((note, read));
            }
        }
        Ok(PackedNotes(packed))
    }

    /// Keeps them in the other record, resting on the same facts and documents under their new numbers.
    pub fn unpack_notes(&mut self, removal: &Removal<'_>, notes: PackedNotes) -> Result<()> {
        let event = removal.cause.then("carry");
        for (note, read) in notes.0 {
            let moved = |id| removal.facts.get(id).copied().or(removal.documents.get(&DocumentId(*id)).map(|id| id.0));
            let read: BTreeSet<_> = read.iter().filter_map(moved).collect();
            if !read.is_empty() {
                self.log_reading(removal.to, &note.record.author, &event, read)?;
            }
            self.insert(removal.to, &event, &note.record, &[])?;
        }
        Ok(())
    }
}

impl Kept {
    fn shown(self, note: EntryId, undermined: Option<Undermined>) -> Note {
        Note {
            note,
            verified: false,
            text: self.text,
            by: self.author.source,
            at: self.at,
            undermined: undermined.or(self.undermined),
        }
    }
}

fn share(index: &mut Index<'_>, author: &Caller) -> Result<Tag> {
    index.key(Space::NoteShares, &[author.sponsor().as_bytes()])
}
