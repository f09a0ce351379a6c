//! The store-wide settings, as they are stored and as they are used.

use std::sync::Arc;

use chartgate_core::{Context, Mapping, Policy};
use chartgate_drugs::Formulary;
use chartgate_store::{EntryId, Scope, Tag};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::storage::{Index, Record, RecordKind, Space, Writable};

pub(crate) struct ActiveSettings {
    /// The store's generation, and the entries that it was built from.
    pub version: (u64, Vec<EntryId>),
    pub store_id: String,
    pub policy: Arc<Policy>,
    pub mappings: Vec<Mapping>,
    pub drugs: Option<Arc<Formulary>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Setting {
    Policy(String),
    Mappings(Vec<Mapping>),
    /// The digest of a blob.
    Drugs([u8; 32]),
}

impl Setting {
    /// Each kind of setting has one tag, which is on its latest version.
    pub fn tag(&self) -> Tag {
        let group = match self {
            Self::Policy(_) => 1,
            Self::Mappings(_) => 2,
            Self::Drugs(_) => 3,
        };
        Space::Settings.tag(Scope::SYSTEM, group, 0)
    }
}

impl Record for Setting {
    const KIND: RecordKind = RecordKind::Setting;

    fn tags(&self, _: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![self.tag()])
    }
}

impl Writable for Setting {}

impl ActiveSettings {
    pub(crate) fn context(&self, now: Timestamp) -> Context<'_> {
        Context {
            policy: &self.policy,
            release: self.drugs.as_deref(),
            mappings: &self.mappings,
            store_id: &self.store_id,
            now,
        }
    }
}
