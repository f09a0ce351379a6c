//! A patient's profile, and finding patients by identifier. Each patient has one scope and one key in the store.

use chartgate_core::{Document, DocumentId, Patient, Person};
use chartgate_evidence::identity::same_name;
use chartgate_formats::fhir::patient_id;
use chartgate_store::{EntryId, Scope, StoreError, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::storage::{Index, Record, RecordKind, Space, Stored, Writable};
use crate::{Error, Invalid, Result};

/// The details that no source and no person has vouched for apart from a document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FromDocuments {
    pub names: Vec<String>,
    /// Those of them that a reviewer confirmed for a held report's sake, which support them even while it is held.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirmed: Vec<String>,
    pub born: bool,
    pub sex: bool,
}

/// A name that the patient has only on one reviewer's word, which falls if they are recalled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confirmation {
    pub name: String,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub patient: Patient,
    /// Format 1's mark that all their details came from this document. `from_documents` takes its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named_by: Option<DocumentId>,
    #[serde(default)]
    pub from_documents: FromDocuments,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirmations: Vec<Confirmation>,
    /// They have had a result whose time has an offset. Until then, no write need look for one.
    #[serde(default)]
    pub zoned: bool,
    /// They were made in format 2 or later, so none of their writes is known under format 1's names.
    #[serde(default)]
    pub after_format_1: bool,
}

impl Profile {
    pub fn upgraded(mut self) -> Self {
        if self.named_by.take().is_some() {
            self.from_documents =
                FromDocuments { names: self.patient.names.clone(), confirmed: Vec::new(), born: true, sex: true };
        }
        self
    }

    pub fn rests_on_documents(&self) -> bool {
        let own = &self.from_documents;
        self.named_by.is_some() || !own.names.is_empty() || own.born || own.sex
    }

    /// A source or a person says the same, so those details no longer depend on a document.
    pub fn vouch_for(&mut self, person: &Person) {
        let own = &mut self.from_documents;
        own.names.retain(|name| person.name.as_ref().is_none_or(|theirs| !same_name(name, theirs)));
        own.born &= !person.born.iter().any(|day| self.patient.born.contains(day));
        own.sex &= person.sex.is_none() || person.sex != self.patient.sex;
    }

    pub fn confirm_name(&mut self, name: &str, by: &str, at: Timestamp) {
        if !has_name(&self.patient.names, name) {
            self.patient.confirm_name(name);
            self.confirmations.push(Confirmation { name: name.to_owned(), by: by.to_owned(), at });
        }
    }

    pub fn forget_names(&mut self, names: &[String]) {
        self.confirmations.retain(|confirmed| !has_name(names, &confirmed.name));
        self.patient.names.retain(|name| !has_name(names, name));
        self.from_documents.names.retain(|name| !has_name(names, name));
        self.from_documents.confirmed.retain(|name| !has_name(names, name));
    }

    pub(crate) fn learn_from(&mut self, person: &Person, document: &Document) {
        let before = self.patient.clone();
        self.patient.learn_from_report(person, document.reading.date());
        let own = &mut self.from_documents;
        own.names.extend(self.patient.names.iter().filter(|name| !before.names.contains(name)).cloned());
        own.born |= before.born.is_empty() && !self.patient.born.is_empty();
        own.sex |= before.sex != self.patient.sex;
    }
}

impl FromDocuments {
    /// True if it had any name that does not stay.
    pub fn retain_names(&mut self, stays: impl Fn(&String) -> bool) -> bool {
        let had = !self.names.iter().chain(&self.confirmed).all(&stays);
        self.names.retain(&stays);
        self.confirmed.retain(&stays);
        had
    }

    /// For a merge, in which the `keeper` takes only the details that it lacks, and whatever vouches for either's.
    pub fn absorb(&mut self, other: &Self, keeper: &Patient, absorbed: &Patient) {
        self.names.retain(|name| has_name(&other.names, name) || !has_name(&absorbed.names, name));
        self.names.extend(other.names.iter().filter(|name| !has_name(&keeper.names, name)).cloned());
        self.born =
            if keeper.born.is_empty() { other.born } else { self.born && (other.born || absorbed.born.is_empty()) };
        self.sex = if keeper.sex.is_none() { other.sex } else { self.sex && (other.sex || absorbed.sex != keeper.sex) };
    }
}

impl Record for Profile {
    const KIND: RecordKind = RecordKind::Patient;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let scope = index.scope;
        let mut tags = vec![Space::Patients.tag(scope, 0, 0), Space::Patients.tag(Scope::SYSTEM, 0, scope.0)];
        for identifier in &self.patient.identifiers {
            tags.push(index.system().key(Space::Identifiers, &[identifier.as_bytes()])?);
            // `AUTHORITY|VALUE` is also found by its value alone.
            if let Some((_, value)) = identifier.rsplit_once('|') {
                tags.push(index.system().key(Space::IdentifierValues, &[value.as_bytes()])?);
            }
            // One that cannot be a FHIR id is also found by the id that stands for it.
            if let Some(id) = Some(patient_id(identifier)).filter(|id| id != identifier) {
                tags.push(index.system().key(Space::PatientIds, &[id.as_bytes()])?);
            }
        }
        Ok(tags)
    }
}

impl Writable for Profile {}

pub(crate) fn has_name(names: &[String], name: &str) -> bool {
    names.iter().any(|known| same_name(known, name))
}

/// The one patient who has this value under any authority. It is for looking people up, and never links them.
pub(crate) fn scope_by_value(view: &mut View, value: &str) -> Result<Option<Scope>> {
    let tag = Index::new(view, Scope::SYSTEM).key(Space::IdentifierValues, &[value.as_bytes()])?;
    let mut scopes = Vec::new();
    for entry in view.tagged(tag)? {
        scopes.extend(view.entry(entry)?.map(|entry| entry.scope));
    }
    if scopes.len() > 1 {
        return Err(Invalid::AmbiguousIdentifier.into());
    }
    Ok(scopes.pop())
}

pub(crate) fn scope_of(view: &mut View, identifier: &str) -> Result<Option<Scope>> {
    let Some(entry) = Index::new(view, Scope::SYSTEM).find(Space::Identifiers, &[identifier.as_bytes()])? else {
        return Ok(None);
    };
    Ok(view.entry(entry)?.map(|entry| entry.scope))
}

pub(crate) fn read_profile(view: &mut View, scope: Scope) -> Result<Stored<Profile>> {
    Profile::tagged(view, Space::Patients.tag(scope, 0, 0))?.ok_or(Error::Store(StoreError::Erased(scope)))
}
