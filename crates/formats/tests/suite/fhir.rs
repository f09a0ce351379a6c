use chartgate_formats::Options;
use serde_json::{Value, json};

use crate::{read, read_with, shown, writes};

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn observation(more: Value) -> Value {
    let base = json!({"resourceType": "Observation", "id": "o1", "status": "final", "code": {"text": "Test"},
        "subject": {"reference": "Patient/p1"}});
    merged(base, more)
}

fn about(reference: &str) -> Value {
    observation(json!({"subject": {"reference": reference}, "valueInteger": 1}))
}

fn patient(id: &str, family: &str) -> Value {
    json!({"resourceType": "Patient", "id": id, "name": [{"family": family, "given": ["Ana"]}],
        "birthDate": "1984-06-21", "identifier": [{"system": "urn:mrn", "value": family}]})
}

fn bundle(entries: &[(&str, Value)]) -> String {
    let entries: Vec<_> = entries.iter().map(|(url, resource)| json!({"fullUrl": url, "resource": resource})).collect();
    format!("{:#}", json!({"resourceType": "Bundle", "entry": entries}))
}

pub fn sample() -> String {
    let pressure = observation(json!({"effectiveDateTime": "2024-03-14T08:30:00+01:00", "component": [
        {"code": {"text": "Systolic"}, "valueQuantity": {"value": 120, "unit": "mmHg"}},
        {"code": {"text": "Diastolic"}, "dataAbsentReason": {"text": "not asked"}}]}));
    let order = json!({"resourceType": "MedicationRequest", "status": "active", "intent": "order",
        "subject": {"reference": "urn:uuid:a"}, "medicationReference": {"reference": "urn:uuid:m"},
        "authoredOn": "2024-03-01", "dosageInstruction": [{"text": "5 mg", "route": {"text": "oral"}}]});
    let note = json!({"resourceType": "DocumentReference", "status": "current", "subject": {"reference": "urn:uuid:a"},
        "content": [{"attachment": {"data": "SGVsbG8="}}]});
    bundle(&[
        ("urn:uuid:o", pressure),
        ("urn:uuid:r", order),
        ("urn:uuid:d", note),
        ("urn:uuid:e", json!({"resourceType": "Encounter"})),
        ("urn:uuid:m", json!({"resourceType": "Medication", "code": {"text": "Warfarin"}})),
        ("urn:uuid:a", patient("p1", "Example")),
    ])
}

#[test]
fn a_bundle_is_resolved_in_any_order_and_fully_accounted_for() {
    let expected = [
        "skip: a Medication only names the drug of the orders that refer to it",
        "patient p1 urn:mrn|Example",
        "p1: Systolic 120 mmHg 2024-03-14T08:30:00+01:00 final",
        "skip: it has no value",
        "p1: Warfarin 5 mg oral 2024-03-01 active",
        "document of p1: Hello",
        "skip: Encounter is not a result, medication, diagnosis, treatment or allergy",
    ];
    assert_eq!(shown(&read(sample())), expected);
    let one_line = serde_json::from_str::<Value>(&sample()).unwrap().to_string();
    assert_eq!(shown(&read(format!("{one_line}\n{}\n", about("Patient/p2"))))[..7], expected);
}

#[test]
fn value_types() {
    for (value, expected) in [
        (r#""valueQuantity":{"value":5.10,"comparator":"<","unit":"g/L"}"#, "<5.10 g/L"),
        (r#""valueQuantity":{"value":1.50e3}"#, "1500"),
        (r#""valueQuantity":{"value":1e-245}"#, "1e-245"),
        (r#""valueCodeableConcept":{"coding":[{"code":"1","display":"Negative"}]}"#, "Negative"),
        (r#""valueString":"> 60""#, ">60"),
        (r#""valueBoolean":false"#, "false"),
        (r#""valueRange":{"low":{"value":1},"high":{"value":5,"unit":"/HPF"}}"#, "1-5 /HPF"),
        (r#""valueRatio":{"numerator":{"value":1},"denominator":{"value":128}}"#, "1:128"),
        (r#""valueDateTime":"2016-12-30""#, "2016-12-30"),
        (r#""valueInteger":7,"referenceRange":[{"low":{"value":1.0},"high":{"value":6}}]"#, "7 [1.0..6]"),
        (r#""valueInteger":7,"referenceRange":[{"low":{"value":1}},{"low":{"value":3}}]"#, "7"),
    ] {
        let json = observation(json!({})).to_string().replacen('{', &format!("{{{value},"), 1);
        assert_eq!(shown(&read(json)), [format!("p1: Test {expected} final")]);
    }
}

#[test]
fn a_negation_never_becomes_its_opposite() {
    let status = |code| json!({"coding": [{"code": code}]});
    for (kind, more, expected) in [
        ("Procedure", json!({"status": "not-done"}), "not p1: X cancelled"),
        ("Immunization", json!({"status": "not-done"}), "not p1: X cancelled"),
        ("MedicationRequest", json!({"status": "active", "doNotPerform": true}), "not p1: X cancelled"),
        ("MedicationStatement", json!({"status": "not-taken"}), "not p1: X cancelled"),
        ("MedicationRequest", json!({"status": "draft"}), "skip: the medication is only proposed or intended"),
        (
            "Condition",
            json!({"clinicalStatus": status("active"), "verificationStatus": status("refuted")}),
            "p1: X refuted",
        ),
        ("Condition", json!({"verificationStatus": status("differential")}), "p1: X provisional"),
        ("AllergyIntolerance", json!({"verificationStatus": status("entered-in-error")}), "not p1: X entered-in-error"),
        (
            "AllergyIntolerance",
            json!({"code": {"coding": [{"system": "http://snomed.info/sct", "code": "409137002"}]}}),
            "p1: No known drug allergy",
        ),
        ("Observation", json!({"status": "cancelled"}), "not p1: X withdrawn entered-in-error"),
        ("Procedure", json!({"status": "bogus"}), "error at entry 1: its status is not one of FHIR R4's"),
        (
            "Condition",
            json!({"modifierExtension": [{}]}),
            "skip: it has a modifier extension, which may reverse its meaning",
        ),
    ] {
        let base = json!({"resourceType": kind, "subject": {"reference": "Patient/p1"}, "code": {"text": "X"},
            "medicationCodeableConcept": {"text": "X"}, "vaccineCode": {"text": "X"}});
        assert_eq!(shown(&read(merged(base, more).to_string())), [expected]);
    }
}

#[test]
fn references_reach_a_patient_in_a_later_file() {
    let references = ["Patient/p1", "Patient/p1/_history/2", "Patient?identifier=urn:mrn%7CExample"];
    let results = references.map(|reference| about(reference).to_string()).join("\n");
    let found = read_with(&[results.as_bytes(), patient("p1", "Example").to_string().as_bytes()], &Options::default());
    assert_eq!(writes(&found).len(), 3);
    for write in writes(&found) {
        assert_eq!((&*write.patient, write.subject.as_ref().unwrap().name.as_deref()), ("p1", Some("Ana Example")));
    }
}

#[test]
fn one_id_on_two_servers_is_two_patients() {
    let file = bundle(&[
        ("http://a/fhir/Patient/23", patient("23", "Example")),
        ("http://a/fhir/Observation/1", about("Patient/23")),
        ("http://b/fhir/Observation/1", about("Patient/23")),
        ("http://a/fhir/Observation/2", about("Group/23")),
    ]);
    let expected = ["23: Test 1 final", "http://b/fhir|23: Test 1 final", "skip: its subject is not a patient"];
    assert_eq!(shown(&read(file))[1..], expected);
}

#[test]
fn each_bundle_has_its_own_names_and_a_name_in_two_is_not_guessed() {
    let [one, other] =
        ["One", "Other"].map(|id| bundle(&[("urn:uuid:x", patient(id, id)), ("urn:uuid:o", about("urn:uuid:x"))]));
    let loose = about("urn:uuid:x").to_string();
    let found = shown(&read_with(&[one.as_bytes(), other.as_bytes(), loose.as_bytes()], &Options::default()));
    assert_eq!(found[2..4], ["One: Test 1 final", "Other: Test 1 final"]);
    assert!(found[4].contains("two different Patient resources"), "{found:?}");
}

#[test]
fn versions_share_a_record_and_differ_in_id() {
    let found = [1, 2].map(|value| read(observation(json!({"valueInteger": value})).to_string()));
    let [first, second] = [writes(&found[0])[0], writes(&found[1])[0]];
    assert_eq!((first.record.as_deref(), second.record.as_deref()), (Some("Observation/o1"), Some("Observation/o1")));
    assert_ne!(first.id, second.id);
}

#[test]
fn a_models_label_lowers_trust_on_a_resource_or_on_its_bundle() {
    let label = json!({"meta": {"security": [{"code": "AIAST"}]}});
    let labelled =
        merged(serde_json::from_str(&bundle(&[("urn:uuid:o", about("Patient/p1"))])).unwrap(), label.clone());
    for (json, origin) in
        [(about("Patient/p1"), None), (merged(about("Patient/p1"), label), Some("model")), (labelled, Some("model"))]
    {
        assert_eq!(writes(&read(json.to_string()))[0].origin.as_deref(), origin);
    }
}
