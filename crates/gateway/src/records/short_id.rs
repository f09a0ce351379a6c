//! A patient's short id: their identifier if that fits in a URL's path, and otherwise a digest of it.

use chartgate_core::Caller;
pub(crate) use chartgate_formats::fhir::patient_id as short_id;
use chartgate_store::{Scope, View};

use super::patient::Profile;
use crate::Result;
use crate::storage::{Index, Record, Space};

/// The identifier that a short id stands for, as far as the caller may know. An unknown id stands for itself.
pub(crate) fn identifier_for(view: &mut View, caller: &Caller, id: &str) -> Result<String> {
    let identifiers = match &caller.patient {
        Some(bound) => vec![caller.qualify(bound).into_owned()],
        None => {
            let entry = Index::new(view, Scope::SYSTEM).find(Space::PatientIds, &[id.as_bytes()])?;
            Profile::at_each(view, entry)?.pop().map(|found| found.record.patient.identifiers).unwrap_or_default()
        }
    };
    let is_it = |identifier: &String| short_id(identifier) == id && caller.qualify(identifier) == identifier.as_str();
    Ok(identifiers.into_iter().find(is_it).unwrap_or_else(|| id.to_owned()))
}
