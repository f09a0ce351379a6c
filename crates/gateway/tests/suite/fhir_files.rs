//! FHIR files and JSON writes: what is not understood, and what a resource's neighbours say of it.

use chartgate_core::{Purpose, Verdict};
use serde_json::{Value, json};

use crate::clinic::{Clinic, assert_decided, drug, sodium, with};
use crate::feed::outline;

fn resource(kind: &str, more: Value) -> String {
    with(json!({"resourceType": kind, "id": "1", "subject": {"reference": "Patient/ana"}}), more).to_string() + "\n"
}

fn glucose(more: Value) -> String {
    let value = json!({"value": 40, "unit": "mg/dL"});
    let usual =
        json!({"code": {"text": "Glucose"}, "effectiveDateTime": "2024-03-14T08:00:00Z", "valueQuantity": value});
    resource("Observation", with(usual, more))
}

#[test]
fn the_specimen_comes_from_a_specimen_a_report_or_a_panel() {
    let of_specimen = glucose(json!({"specimen": {"reference": "Specimen/1"}}));
    let specimen = |kind: Value| resource("Specimen", json!({ "type": kind }));
    let member = json!([{"reference": "Observation/1"}]);
    let report = |more| resource("DiagnosticReport", with(json!({ "result": member }), more));
    let panel = resource("Observation", json!({"id": "2", "code": {"text": "Urinalysis"}, "hasMember": member}));
    let plain = glucose(json!({}));
    for (file, expected) in [
        (of_specimen.clone() + &specimen(json!({"coding": [{"code": "UR"}]})), "40 urine-glucose"),
        (of_specimen.clone() + &specimen(json!({"text": "Quorl"})), "40 Glucose (as printed)"),
        (of_specimen, "40 Glucose (under \"a specimen whose type was not sent\")"),
        (plain.clone() + &report(json!({"code": {"text": "Urinalysis"}})), "40 urine-glucose"),
        (plain.clone() + &report(json!({"code": {"text": "Chemistry"}})), "40 glucose"),
        (plain.clone() + &report(json!({"specimen": [{"display": "Urine"}]})), "40 urine-glucose"),
        (plain + &panel, "40 urine-glucose"),
        (glucose(json!({"focus": [{"display": "Donor unit"}]})), "40 Glucose (under \"About Donor unit\")"),
    ] {
        let (clinic, copy) = (Clinic::new(), Clinic::new());
        clinic.import(&file);
        assert_eq!(clinic.results("ana"), [expected], "{file}");
        let exporter = chartgate_formats::fhir::Exporter { store: "elsewhere", patient: "ana" };
        copy.import(&exporter.fact(&clinic.views("ana", Purpose::Export)[0]).to_string());
        assert_eq!(copy.results("ana"), [expected], "the export of {file}");
    }
}

#[test]
fn an_element_or_label_that_may_change_the_meaning_is_used_or_holds() {
    let clinic = Clinic::new();
    let order = |kind, more| resource(kind, with(json!({"medicationCodeableConcept": {"text": "Digoxin"}}), more));
    let label = |code| json!({"meta": {"security": [{"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": code}]}});
    let modified = json!([{"text": "1 mg", "timing": {"modifierExtension": [{"url": "urn:x"}]}}]);
    for (file, expected) in [
        (glucose(json!({"negated": true})), "hold:not-understood"),
        (glucose(json!({"implicitRules": "urn:x"})), "hold:not-understood"),
        (glucose(json!({"valueQuantity": {"value": 40, "unit": "mg/dL", "code": "mg/L"}})), "hold:not-understood"),
        (glucose(label("QUORL")), "hold:not-understood"),
        (glucose(label("TRAIN")), "skip"),
        (resource("Patient", with(json!({"id": "ana"}), label("HTEST"))) + &glucose(json!({})), "skip skip"),
        (order("MedicationStatement", json!({"taken": "n"})), "skip"),
        (order("MedicationStatement", json!({"taken": "unk"})), "hold:not-understood"),
        (order("MedicationRequest", json!({ "dosageInstruction": modified })), "hold:not-understood"),
        (resource("Immunization", json!({"vaccineCode": {"text": "MMR"}, "notGiven": true})), "skip"),
    ] {
        assert_eq!(outline(&clinic.import(&file)), expected, "{file}");
    }
    clinic.import(&resource("Condition", json!({"code": {"text": "Gout"}, "abatementString": "as a child"})));
    assert_eq!(clinic.results("ana"), ["inactive gout"]);
}

#[test]
fn a_unit_that_its_code_or_a_living_person_cannot_have_is_not_for_care() {
    for (code, value, unit, expected) in [
        ("15074-8", 6.1, "mg/dL", "admit:unit-against-code"),
        ("2345-7", 6.1, "mmol/L", "admit:unit-against-code"),
        ("59408-5", 0.97, "%", "admit:impossible-value"),
    ] {
        let clinic = Clinic::new();
        let coding = json!({"coding": [{"system": "http://loinc.org", "code": code}]});
        let file = glucose(json!({"code": coding, "valueQuantity": {"value": value, "unit": unit}}));
        assert_eq!(outline(&clinic.import(&file)), expected);
        assert!(clinic.facts(Purpose::Care).is_empty());
    }
}

#[test]
fn a_result_that_moves_leaves_its_first_patient() {
    let version = |patient: &str, more: Value| {
        glucose(with(json!({"subject": {"reference": format!("Patient/{patient}")}}), more))
    };
    let [first, second] =
        [("ana", "1"), ("ben", "2")].map(|(who, it)| version(who, json!({"meta": {"versionId": it}})));
    let clinic = Clinic::new();
    clinic.import(&first);
    assert_eq!(outline(&clinic.import(&second)), "admit:record-moved");
    assert_eq!(outline(&clinic.import(&first)), "skip");
    assert_eq!((clinic.results("ana").len(), clinic.results("ben").len()), (0, 1));
    clinic.assert_verifies();

    // Without versions it may be another system's `Observation/1`.
    let clinic = Clinic::new();
    clinic.import(&version("ana", json!({})));
    clinic.import(&version("ben", json!({"status": "corrected"})));
    assert_eq!((clinic.results("ana").len(), clinic.queue("ana").len()), (1, 1));

    let clinic = Clinic::new();
    clinic.import(&first);
    clinic.gateway.erase(&clinic.operator, "ana").unwrap();
    assert_eq!(outline(&clinic.import(&second)), "admit");
    clinic.assert_verifies();
}

#[test]
fn a_member_of_a_write_is_used_or_named() {
    let clinic = Clinic::new();
    let send = |fields| clinic.send(&clinic.feed, fields);
    assert!(send(with(sodium("139"), json!({"confidence": 0.9}))).findings.is_empty());
    let urine = json!({"specimen_type": "urine", "collected": "2024-02-01", "dose": "2 mg", "colour": "pale"});
    let noted = send(with(sodium("41"), urine));
    assert_decided(&noted, Verdict::Admit, "field-ignored");
    assert_eq!(noted.findings[0].message, "not recorded: `colour`, `dose`");
    send(with(sodium("42"), json!({"panel": "Urine chemistry", "collected": "2024-02-02"})));
    assert_eq!(clinic.results("ana"), ["139 sodium", "41 urine-sodium", "42 urine-sodium"]);
    assert_decided(&send(with(drug("Digoxin"), json!({"notTaken": true}))), Verdict::Hold, "not-understood");
}
