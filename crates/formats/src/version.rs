//! Which of two versions of a record is the later, since files and messages do not always come in order.

use chartgate_core::{When, Write};
use serde::Deserialize;

/// What a write's `original` says of its own age.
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
        let json = write.original.as_ref()?.get();
        let may_say = ["\"lastUpdated\"", "\"versionId\"", "\"reported\""].iter().any(|key| json.contains(key));
        serde_json::from_str(Some(json).filter(|_| may_say)?).ok()
    }

    /// False unless both say enough to be sure.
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
