//! The capability statement, made from the table that searches are parsed with.

use chartgate_formats::fhir::{CLINICAL_TYPES, Object, SERVED, Served};
use serde_json::json;

const TRANSACTIONS: &str = "The entries of types that can be created here are all or nothing. An entry that creates or \
    updates any other type is answered with 405 and is not stored; with `Prefer: handling=strict` it refuses the \
    transaction.";

pub(crate) fn statement(base: &str) -> Object {
    let rest = json!({
        "mode": "server",
        "security": { "description": "Send a bearer token from this gateway or from the clinic's identity provider." },
        "resource": SERVED.iter().map(resource).collect::<Vec<_>>(),
        "interaction": [{ "code": "batch" }, { "code": "transaction", "documentation": TRANSACTIONS }],
    });
    Object::default()
        .with("resourceType", "CapabilityStatement")
        .with("status", "active")
        .with("date", jiff::Timestamp::now())
        .with("kind", "instance")
        .with("software", json!({ "name": "chartgate", "version": env!("CARGO_PKG_VERSION") }))
        .with("implementation", json!({ "description": "The one door into a patient's record", "url": base }))
        .with("fhirVersion", "4.0.1")
        .list("format", ["json"])
        .list("rest", [rest])
}

fn resource(served: &Served) -> Object {
    let (is_writable, is_patient) = (served.name != "Provenance", served.name == "Patient");
    let interactions: &[&str] = match is_writable {
        true => &["read", "vread", "history-instance", "search-type", "create", "update"],
        false => &["read", "search-type"],
    };
    let own = served.parameters.iter().map(|parameter| json!({ "name": parameter.name, "type": parameter.kind }));
    let patient = (!is_patient).then(|| json!({ "name": "patient", "type": "reference" }));
    let searches = if is_patient { "A search names the patient." } else { "A search is within one patient's record." };
    Object::default()
        .with("type", served.name)
        .with("documentation", searches)
        .with("interaction", Vec::from_iter(interactions.iter().map(|code| json!({ "code": code }))))
        .with("versioning", is_writable.then_some("versioned-update"))
        .with("readHistory", is_writable)
        .with("updateCreate", is_patient)
        .with("conditionalCreate", is_writable)
        .list("searchRevInclude", CLINICAL_TYPES.contains(&served.name).then_some("Provenance:target"))
        .list("searchParam", [json!({ "name": "_id", "type": "token" })].into_iter().chain(patient).chain(own))
}
