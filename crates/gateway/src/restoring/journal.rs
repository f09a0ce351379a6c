//! The store-wide journal of what must outlive restores. It names patients and documents only by keyed hashes.

use chartgate_core::Caller;
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::documents::Filing;
use crate::patients::profile;
use crate::storage::{Index, Open, Record, RecordKind, Space};
use crate::work::Work;

pub(crate) type Digest = [u64; 2];

/// `at` tells two erasures of the same thing apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Lasting {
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

impl Record for Lasting {
    const KIND: RecordKind = RecordKind::Lasting;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        let client = if let Self::Revoked { client, .. } = self { *client } else { None };
        let client = client.map(|client| tag(Space::ProviderCallers, client));
        Ok(client.into_iter().chain([Space::Lasting.tag(Scope::SYSTEM, 0, id)]).collect())
    }
}

impl Open for Lasting {}

impl Lasting {
    pub fn removes(&self, keys: DocumentKeys) -> bool {
        matches!(self, Self::DocumentErased { document, .. } if keys.matches(*document))
    }

    /// Oldest first.
    pub fn all(view: &mut View) -> Result<Vec<Self>> {
        Ok(Self::within(view, Space::Lasting.all(Scope::SYSTEM))?.into_iter().map(|found| found.record).collect())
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

impl Work<'_> {
    /// `moved_to` is the patient who has it now, if anyone does.
    pub fn note_erased_document(&mut self, caller: &Caller, filing: &Filing, moved_to: Option<&str>) -> Result<()> {
        let moved_to = moved_to.map(|patient| digest_of(self.txn, patient)).transpose()?;
        let erased = Lasting::DocumentErased { document: DocumentKeys::of(self.txn, filing)?, moved_to, at: self.now };
        self.insert(Scope::SYSTEM, &self.event("erase", caller), &erased, &[]).map(drop)
    }
}

/// As the index has it.
pub(crate) fn digest_of(view: &mut View, identifier: &str) -> Result<Digest> {
    Index::new(view, Scope::SYSTEM).hash(identifier)
}

pub(super) fn tag(space: Space, [group, item]: Digest) -> Tag {
    space.tag(Scope::SYSTEM, group, item)
}

/// The patient who has an identifier with this digest, and that identifier.
pub(super) fn patient_with(view: &mut View, digest: Digest) -> Result<Option<(Scope, String)>> {
    let Some(entry) = view.tagged(tag(Space::Identifiers, digest))?.pop() else { return Ok(None) };
    let Some(scope) = view.entry(entry)?.map(|entry| entry.scope) else { return Ok(None) };
    for identifier in profile(view, scope)?.record.patient.identifiers {
        if digest_of(view, &identifier)? == digest {
            return Ok(Some((scope, identifier)));
        }
    }
    Ok(None)
}
