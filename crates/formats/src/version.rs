//! Which of two versions of a record is the later, since files and messages do not always come in order.

use std::sync::LazyLock;

use chartgate_core::{When, Write};
use memchr::memmem::Finder;
use serde::Deserialize;

/// The version number and time in a write's `original`.
#[derive(Deserialize)]
pub struct Version {
    #[serde(default)]
    meta: Meta,
    /// When an HL7 correction was made.
    reported: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    version_id: Option<String>,
    last_updated: Option<String>,
}

impl Version {
    pub fn of(write: &Write) -> Option<Self> {
        serde_json::from_str(write.original.as_ref().filter(|_| Self::may_be_in(write))?.get()).ok()
    }

    /// A quick check, without parsing, of whether the write may have a version.
    pub fn may_be_in(write: &Write) -> bool {
        write.original.as_ref().is_some_and(|json| Self::may_be_in_json(json.get()))
    }

    pub(crate) fn may_be_in_json(json: &str) -> bool {
        static KEYS: LazyLock<[Finder<'static>; 3]> =
            LazyLock::new(|| ["\"lastUpdated\"", "\"versionId\"", "\"reported\""].map(Finder::new));
        KEYS.iter().any(|key| key.find(json.as_bytes()).is_some())
    }

    /// Whether this is certainly the older version. False if either says too little to tell.
    pub fn is_before(&self, other: &Self) -> bool {
        let number = |version: &Self| version.meta.version_id.as_ref()?.parse::<u64>().ok();
        match self.time().zip(other.time()).filter(|(ours, theirs)| ours.earliest() != theirs.earliest()) {
            Some((ours, theirs)) => ours.latest() < theirs.earliest(),
            None => number(self).zip(number(other)).is_some_and(|(ours, theirs)| ours < theirs),
        }
    }

    fn time(&self) -> Option<When> {
        When::parse(self.meta.last_updated.as_ref().or(self.reported.as_ref())?)
    }
}
