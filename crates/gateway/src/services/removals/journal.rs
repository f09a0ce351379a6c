//! The store-wide journal of erasures, recalls and revocations, which a restore must not undo.
//!
//! It names patients and documents only by keyed hashes.

use chartgate_core::Caller;
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::records::{Filing, read_profile};
use crate::storage::{AuditAction, Digest, Index, Record, RecordKind, Space, Writable};
use crate::txn::WriteTxn;

/// `at` tells two erasures of the same thing apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum JournalEntry {
    PatientErased {
        identifiers: Vec<Digest>,
        at: Timestamp,
    },
    DocumentErased {
        document: DocumentKeys,
        moved_to: Option<Digest>,
        at: Timestamp,
    },
    DocumentRecalled(DocumentKeys),
    /// `client` finds the credential of an identity provider's client, which would otherwise be made anew.
    Revoked {
        credential: EntryId,
        issued: i64,
        client: Option<Digest>,
    },
}

/// Numbers change with merges and restores, and these do not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct DocumentKeys {
    /// Of the file and the moment of filing, which a move keeps.
    filing: Digest,
    /// Of the file and its patient, which filing it anew keeps.
    content: Digest,
}

impl Record for JournalEntry {
    const KIND: RecordKind = RecordKind::Journal;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        let client = if let Self::Revoked { client, .. } = self { *client } else { None };
        let client = client.map(|client| Space::ProviderCallers.digest_tag(client));
        Ok(client.into_iter().chain([Space::Journal.tag(Scope::SYSTEM, 0, id)]).collect())
    }
}

impl Writable for JournalEntry {}

impl JournalEntry {
    pub fn removes(&self, keys: DocumentKeys) -> bool {
        matches!(self, Self::DocumentErased { document, .. } if keys.matches(*document))
    }

    /// Oldest first.
    pub fn all(view: &mut View) -> Result<Vec<Self>> {
        Ok(Self::within(view, Space::Journal.all(Scope::SYSTEM))?.into_iter().map(|found| found.record).collect())
    }
}

impl DocumentKeys {
    pub fn of(view: &mut View, Filing { document, patient, .. }: &Filing) -> Result<Self> {
        let mut with = |other: &str| view.digest(Scope::SYSTEM, &[document.digest.as_bytes(), other.as_bytes()]);
        let filing = with(&document.filed_at.to_string())?;
        Ok(Self { filing, content: if patient.is_empty() { filing } else { with(patient)? } })
    }

    pub fn matches(self, other: Self) -> bool {
        self.filing == other.filing || self.content == other.content
    }
}

/// `moved_to` is the patient who has it now, if anyone does.
pub(super) fn note_erased_document(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    filing: &Filing,
    moved_to: Option<&str>,
) -> Result<()> {
    let moved_to = moved_to.map(|patient| digest_of(txn.store, patient)).transpose()?;
    let erased = JournalEntry::DocumentErased { document: DocumentKeys::of(txn.store, filing)?, moved_to, at: txn.now };
    txn.insert(Scope::SYSTEM, &txn.event(AuditAction::Erase, caller), &erased, &[]).map(drop)
}

/// As the index has it.
pub(super) fn digest_of(view: &mut View, identifier: &str) -> Result<Digest> {
    Index::new(view, Scope::SYSTEM).hash(identifier)
}

/// The patient who has an identifier with this digest, and that identifier.
pub(crate) fn patient_with(view: &mut View, digest: Digest) -> Result<Option<(Scope, String)>> {
    let Some(entry) = view.tagged(Space::Identifiers.digest_tag(digest))?.pop() else { return Ok(None) };
    let Some(scope) = view.entry(entry)?.map(|entry| entry.scope) else { return Ok(None) };
    for identifier in read_profile(view, scope)?.record.patient.identifiers {
        if digest_of(view, &identifier)? == digest {
            return Ok(Some((scope, identifier)));
        }
    }
    Ok(None)
}
