//! A request for each interaction in the capability statement.

#![allow(clippy::panic, reason = "what the walk does not know fails it")]

use serde_json::{Value, json};

use super::north::Names;
use super::site::{Case, Client};

/// Gives the north one resource of each type, whose id becomes the name `{TYPE}`.
pub fn cases(lab: &Client<'_>, names: &mut Names) -> Vec<Case> {
    let statement = lab.send(&case("GET", "metadata", Value::Null), names).json();
    let (rest, mut cases) = (&statement["rest"][0], vec![case("GET", "metadata", Value::Null)]);
    names.0.extend([("Patient", "fhir"), ("Provenance", "fact")].map(|(kind, id)| (kind.into(), names.0[id].clone())));
    for served in rest["resource"].as_array().unwrap() {
        let kind = served["type"].as_str().unwrap();
        if !names.0.contains_key(kind) {
            let made = lab.send(&case("POST", kind, resource(kind, "Boreal")), names).json();
            names.0.insert(kind.into(), made["id"].as_str().unwrap_or_else(|| panic!("{made}")).into());
        }
        let own = format!("{kind}/{{{kind}}}");
        for code in codes(served) {
            cases.extend(match code {
                "read" => vec![case("GET", &own, Value::Null)],
                "vread" => vec![case("GET", &format!("{own}/_history/1"), Value::Null)],
                "history-instance" => vec![case("GET", &format!("{own}/_history"), Value::Null)],
                "search-type" => searches(kind),
                "create" => vec![case("POST", kind, resource(kind, "Plain"))],
                "update" => {
                    let mut same = resource(kind, "Boreal");
                    same["id"] = json!(format!("{{{kind}}}"));
                    vec![case("PUT", &own, same)]
                }
                _ => panic!("the FHIR interaction {code} is not walked"),
            });
        }
    }
    for code in codes(rest) {
        assert!(matches!(code, "batch" | "transaction"), "the FHIR interaction {code} is not walked");
        let entry = json!([{ "request": { "method": "GET", "url": "Observation/{fact}" } }]);
        cases.push(case("POST", "", json!({ "resourceType": "Bundle", "type": code, "entry": entry })));
    }
    assert!(rest["operation"].is_null(), "FHIR operations are not walked");
    cases
}

fn codes(holder: &Value) -> impl Iterator<Item = &str> {
    holder["interaction"].as_array().unwrap().iter().map(|interaction| interaction["code"].as_str().unwrap())
}

/// By everything that can say whose resources are meant.
fn searches(kind: &str) -> Vec<Case> {
    let others: &[&str] = match kind {
        "Patient" => &["identifier=north|{local}", "identifier={local}"],
        "Provenance" => &["patient={fhir}", "target=Observation/{fact}"],
        _ => &["patient={fhir}", "patient={local}"],
    };
    let mut cases = Vec::from_iter(others.iter().map(|query| case("GET", &format!("{kind}?{query}"), Value::Null)));
    cases.push(case("POST", &format!("{kind}/_search?_id={{{kind}}}"), Value::Null));
    cases
}

fn case(method: &str, path: &str, body: Value) -> Case {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    Case::parse(&format!("authoritative {method} /fhir/{path} {body}"))
}

fn resource(kind: &str, text: &str) -> Value {
    let (concept, patient) = (json!({ "text": format!("{text} {kind}") }), json!({ "reference": "Patient/{fhir}" }));
    let mut resource = match kind {
        "Patient" => return json!({ "resourceType": kind }),
        "Observation" => json!({ "status": "final", "code": concept, "valueString": "Present" }),
        "DiagnosticReport" => json!({ "status": "final", "code": concept }),
        "Condition" | "AllergyIntolerance" => json!({ "code": concept }),
        "Procedure" => json!({ "status": "completed", "code": concept }),
        "Immunization" => json!({ "status": "completed", "vaccineCode": concept, "occurrenceDateTime": "2024-03-01" }),
        "MedicationRequest" => json!({ "status": "active", "intent": "order", "medicationCodeableConcept": concept }),
        "MedicationStatement" => json!({ "status": "active", "medicationCodeableConcept": concept }),
        "MedicationAdministration" => {
            json!({ "status": "completed", "medicationCodeableConcept": concept, "effectiveDateTime": "2024-03-01" })
        }
        "DocumentReference" => {
            json!({ "status": "current", "content": [{ "attachment": { "data": "QSBsZXR0ZXIu" } }] })
        }
        _ => panic!("the FHIR type {kind} is not walked"),
    };
    resource["resourceType"] = json!(kind);
    resource[if matches!(kind, "AllergyIntolerance" | "Immunization") { "patient" } else { "subject" }] = patient;
    resource
}
