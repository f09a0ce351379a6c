//! The curated store: reference text that an admin writes and every patient's agents may search. It is never evidence.

use std::collections::BTreeSet;

use chartgate_core::{Caller, Permission, Purpose};
use chartgate_store::{EntryId, Scope, Tag, View};
use chartgate_terms::fold;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Agents;
use crate::access::{require, require_purpose};
use crate::storage::{AuditAction, Index, Record, RecordKind, Space, Writable};
use crate::txn::has_read_a_patient;
use crate::validate::{check_label, check_text};
use crate::{Entity, Forbidden, Invalid, Result};

const TEXT_BYTES_MAX: usize = 16 * 1024;
/// A search reads them all.
const TEXTS_MAX: u64 = 1000;
const QUERY_BYTES_MAX: usize = 1024;

/// A text that an admin has added for agents to consult.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reference {
    /// Its id, which is its ledger entry.
    pub reference: EntryId,
    /// Its title.
    pub title: String,
    /// What it says.
    pub text: String,
    /// The admin who added it.
    pub by: String,
    /// When it was added.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    removed: bool,
}

/// The reference texts that a search found.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "References"))]
pub struct ReferenceSearch {
    /// Best first.
    pub references: Vec<Reference>,
    /// How many matched, which may be more than were returned.
    pub matched: usize,
}

impl Record for Reference {
    const KIND: RecordKind = RecordKind::Reference;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(Vec::from_iter((!self.removed).then(|| Space::References.tag(Scope::SYSTEM, 0, id))))
    }
}

impl Writable for Reference {}

impl Agents<'_> {
    /// Adds a text that every patient's agents may search. A credential that has read a patient's record may not.
    pub fn add_reference(&self, caller: &Caller, title: &str, text: &str) -> Result<Reference> {
        require(caller, Permission::Administer)?;
        check_label("a title", title)?;
        check_text("a reference text", text, TEXT_BYTES_MAX)?;
        self.backend.write(caller, |txn| {
            txn.store.lock(&[Scope::SYSTEM])?;
            if caller.credential.map_or(Ok(false), |id| has_read_a_patient(txn.store, id))? {
                return Err(Forbidden::HasReadPatient.into());
            } else if Space::References.all(Scope::SYSTEM).count(txn.store)? >= TEXTS_MAX {
                return Err(Invalid::TooManyReferences { max: TEXTS_MAX }.into());
            }
            let reference = Reference {
                reference: txn.store.next_id()?,
                title: title.to_owned(),
                text: text.to_owned(),
                by: caller.source.clone(),
                at: txn.now,
                removed: false,
            };
            txn.insert(Scope::SYSTEM, &txn.event(AuditAction::Curate, caller), &reference, &[])?;
            Ok(reference)
        })
    }

    /// Takes a text out of searches.
    pub fn remove_reference(&self, caller: &Caller, id: EntryId) -> Result<()> {
        require(caller, Permission::Administer)?;
        self.backend.write(caller, |txn| {
            let old = txn.fetch::<Reference>(caller, id, Entity::ReferenceText)?;
            let event = txn.event(AuditAction::Uncurate, caller).about(id);
            txn.update(&old, &event, &Reference { text: String::new(), removed: true, ..old.record.clone() }).map(drop)
        })
    }

    /// The texts that share most of the query's rarer words, best first; with no words, all of them, oldest first.
    /// The query is kept nowhere, since it may speak of a patient.
    pub fn search_references(&self, caller: &Caller, query: &str, limit: usize) -> Result<ReferenceSearch> {
        if query.len() > QUERY_BYTES_MAX {
            return Err(Invalid::TooLong { what: "a query", bytes_max: QUERY_BYTES_MAX }.into());
        }
        let all = self.backend.read(caller, |view: &mut View, policy| {
            require(caller, Permission::Administer).or_else(|_| require_purpose(caller, policy, Purpose::Context))?;
            Reference::within(view, Space::References.all(Scope::SYSTEM))
        })?;
        let mut references = ranked(all.into_iter().map(|stored| stored.record).collect(), &words(query));
        let matched = references.len();
        references.truncate(limit);
        Ok(ReferenceSearch { references, matched })
    }
}

fn ranked(texts: Vec<Reference>, wanted: &BTreeSet<String>) -> Vec<Reference> {
    if wanted.is_empty() {
        return texts;
    }
    let shared: Vec<_> = texts.iter().map(|text| &words(&format!("{} {}", text.title, text.text)) & wanted).collect();
    let mut scores = vec![0.0; texts.len()];
    for word in wanted {
        let holders = shared.iter().filter(|words| words.contains(word)).count();
        for (score, _) in scores.iter_mut().zip(&shared).filter(|(_, words)| words.contains(word)) {
            *score += (texts.len() as f64 / holders as f64).ln_1p();
        }
    }
    let mut scored: Vec<_> = scores.into_iter().zip(texts).filter(|(score, _)| *score > 0.0).collect();
    scored.sort_by(|(first, _), (second, _)| second.total_cmp(first));
    scored.into_iter().map(|(_, text)| text).collect()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(fold).collect()
}
