//! A transaction's entries of types that are not stored here, such as the Encounter and Practitioner around its results.

use std::collections::HashMap;

use axum::http::StatusCode;
use chartgate_formats::fhir::{Entry, Object, SERVED, unstamped};

use crate::outcome::Failure;
use crate::request::Step;
use crate::resources::Interaction;

/// Every order that refers to a Medication gets a copy of it.
const MEDICATION_BYTES_MAX: usize = 16 << 10;

pub(crate) struct Unserved {
    kind: String,
    /// For a Medication: what references call it, and itself.
    medication: Option<(Vec<String>, Object)>,
}

impl Unserved {
    /// Nothing for an entry that fails for another reason than its type, which must refuse the transaction.
    pub fn of(json: &str) -> Option<Self> {
        let entry = Entry::parse(json).ok()?;
        let (request, text) = (entry.request?, entry.resource?.get());
        let resource: Object = serde_json::from_str(text).ok()?;
        let kind: String = resource.get("resourceType")?;
        let is_stored = kind != "Provenance" && SERVED.iter().any(|served| served.name.eq_ignore_ascii_case(&kind));
        let is_its_url = request.url.split('?').next()?.split('/').any(|segment| segment == kind);
        if is_stored || kind == "Bundle" || !is_its_url || !matches!(request.method.as_str(), "POST" | "PUT") {
            return None;
        }
        let names = entry.full_url.into_iter().chain([resource.reference()]).collect();
        let medication = (kind == "Medication" && text.len() <= MEDICATION_BYTES_MAX).then_some((names, resource));
        Some(Self { kind, medication })
    }

    pub fn failure(&self) -> Failure {
        let detail =
            format!("not stored: this server keeps no {} that is sent to it; the other entries stand", self.kind);
        Failure::new(StatusCode::METHOD_NOT_ALLOWED, detail)
    }
}

/// Puts each Medication inside the orders that refer to it, since it names their drug.
pub(crate) fn contain_medications<'a>(steps: &mut [Step], entries: impl Iterator<Item = &'a Unserved>) {
    const ID: &str = "bundled-medication";
    let mut medications = HashMap::new();
    for (names, medication) in entries.filter_map(|entry| entry.medication.as_ref()) {
        for name in names {
            // A name that two of them have resolves to neither.
            medications.entry(name.as_str()).and_modify(|known| *known = None).or_insert(Some(medication));
        }
    }
    for (_, interaction) in steps.iter_mut().flatten() {
        let (Interaction::Create { draft, .. } | Interaction::Update { draft, .. }) = interaction else { continue };
        let Some(reference) = draft.body.get::<Object>("medicationReference") else { continue };
        let target = reference.get::<String>("reference").unwrap_or_default();
        if let Some(&Some(medication)) = medications.get(target.as_str()) {
            let mut contained = draft.body.get::<Vec<Object>>("contained").unwrap_or_default();
            contained.push(unstamped(medication.clone(), None).with("id", ID));
            let body = std::mem::take(&mut draft.body).with("contained", contained);
            draft.body = body.with("medicationReference", reference.with("reference", format!("#{ID}")));
        }
    }
}
