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
        (glucose(json!({"code": {"text": "Glucose", "coding": [{"display": "Urine glucose"}]}})), "40 urine-glucose"),
        (glucose(json!({"category": [{"text": "Urinalysis"}]})), "40 urine-glucose"),
        (glucose(json!({"note": [{"text": "Sample: urine"}]})), "40 urine-glucose"),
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
    clinic.gateway.removals().erase_patient(&clinic.operator, "ana").unwrap();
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
    for member in [
        json!({"notTaken": true}),
        json!({"is_active": false}),
        json!({"state": "stopped"}),
        json!({"stop_date": "2024-04-01"}),
    ] {
        assert_decided(&send(with(drug("Digoxin"), member)), Verdict::Hold, "not-understood");
    }
}

#[test]
fn a_report_or_a_specimen_that_does_not_stand_holds_its_results() {
    let other = json!({"subject": {"reference": "Patient/ben"}});
    for more in [json!({"status": "entered-in-error"}), other, json!({"meta": {"security": [{"code": "HTEST"}]}})] {
        let report =
            resource("DiagnosticReport", with(json!({"result": [{"reference": "Observation/1"}]}), more.clone()));
        let specimen = resource("Specimen", with(json!({"type": {"text": "Serum"}}), more));
        for file in
            [glucose(json!({})) + &report, glucose(json!({"specimen": {"reference": "Specimen/1"}})) + &specimen]
        {
            assert!(outline(&Clinic::new().import(&file)).starts_with("hold:not-understood"), "{file}");
        }
    }
}

#[test]
fn a_version_that_gives_less_takes_back_the_rest_or_asks() {
    let part =
        |name: &str, value: u8| json!({"code": {"text": name}, "valueQuantity": {"value": value, "unit": "mm[Hg]"}});
    let empty = |more| glucose(with(json!({"valueQuantity": null}), more));
    let both = empty(json!({"component": [part("Systolic", 120), part("Diastolic", 80)]}));
    let version = |number: &str| json!({"meta": {"versionId": number}});
    let absent = |number| empty(with(version(number), json!({"dataAbsentReason": {"text": "error"}})));
    for (first, second, facts, queued) in [
        (glucose(version("2")), absent("3"), 0, 0),
        (glucose(version("2")), absent("1"), 1, 0),
        (glucose(json!({})), glucose(json!({"modifierExtension": [{"url": "urn:x"}]})), 1, 1),
        (both.clone(), empty(json!({"status": "entered-in-error"})), 0, 0),
        (both, empty(json!({"status": "amended", "component": [part("Systolic", 125)]})), 2, 1),
    ] {
        let clinic = Clinic::new();
        for file in [&first, &second, &second, &first] {
            clinic.import(file);
        }
        assert_eq!((clinic.results("ana").len(), clinic.queue("ana").len()), (facts, queued), "{second}");
        clinic.assert_verifies();
    }
}

#[test]
fn another_resource_that_says_a_running_drug_is_not_taken_is_queued_once() {
    let warfarin = |kind, more| resource(kind, with(json!({"medicationCodeableConcept": {"text": "Warfarin"}}), more));
    let course = |start| json!({"status": "stopped", "effectivePeriod": {"start": start, "end": "2024-01-01"}});
    for (statement, queued) in [
        (json!({"status": "stopped"}), 1),
        (json!({"status": "not-taken", "effectiveDateTime": "2024-01-01"}), 1),
        (json!({"status": "not-taken", "effectiveDateTime": "2015-01-01"}), 0),
        (course("2019-05-20"), 1),
        (course("2023-12-01"), 0),
    ] {
        let clinic = Clinic::new();
        clinic.import(&warfarin("MedicationRequest", json!({"status": "active", "authoredOn": "2019-05-20"})));
        for _ in 0..2 {
            clinic.import(&warfarin("MedicationStatement", statement.clone()));
            assert_eq!(clinic.queue("ana").len(), queued, "{statement}");
        }
    }
}

#[test]
fn an_ingredient_counts_however_it_is_given() {
    let substance = resource("Substance", json!({"code": {"text": "Amiodarone"}}));
    let order = resource("MedicationRequest", json!({"medicationReference": {"reference": "Medication/1"}}));
    for mixture in [
        json!({"ingredient": [{"itemReference": {"reference": "Substance/1"}}]}),
        json!({"ingredient": [{"item": {"concept": {"text": "Amiodarone"}}}]}),
        json!({"product": {"ingredient": [{"item": {"display": "Amiodarone"}}]}}),
    ] {
        let clinic = Clinic::new();
        clinic.admit(drug("Digoxin"));
        let mixture = resource("Medication", with(json!({"code": {"text": "Dextrose 5%"}}), mixture));
        assert!(
            outline(&clinic.import(&format!("{order}{mixture}{substance}"))).contains("drug-conflict"),
            "{mixture}"
        );
    }
}

#[test]
fn a_later_stop_with_no_end_is_queued_whichever_comes_first() {
    let order = |id, status, day| {
        let drug = json!({"text": "Warfarin"});
        resource(
            "MedicationRequest",
            json!({"id": id, "status": status, "authoredOn": day, "medicationCodeableConcept": drug}),
        )
    };
    for (status, day, queued) in [
        ("stopped", "2024-01-01", 1),
        ("cancelled", "2024-01-01", 1),
        ("on-hold", "2024-01-01", 1),
        ("cancelled", "2019-05-20", 0),
        ("stopped", "2015-01-01", 0),
    ] {
        let (running, stop) = (order("1", "active", "2019-05-20"), order("2", status, day));
        for file in [format!("{running}{stop}"), format!("{stop}{running}")] {
            let clinic = Clinic::new();
            for _ in 0..2 {
                clinic.import(&file);
                assert_eq!(clinic.queue("ana").len(), queued, "{file}");
            }
        }
    }
}

#[test]
fn a_resource_that_is_sent_again_for_another_patient_is_queued_without_a_version() {
    let other = json!({"code": {"text": "Urea"}, "valueQuantity": {"value": 31, "unit": "mg/dL"}});
    for (more, queued) in [(json!({}), 1), (other, 0)] {
        let clinic = Clinic::new();
        let file = glucose(json!({})) + &glucose(with(json!({"subject": {"reference": "Patient/ben"}}), more));
        for _ in 0..2 {
            clinic.import(&file);
            assert_eq!((clinic.queue("ana").len(), clinic.queue("ben").len()), (queued, 0));
        }
    }
}

#[test]
fn an_unknown_member_inside_an_element_or_a_modified_patient_holds() {
    const HELD: &str = "hold:not-understood";
    let patient = |more| resource("Patient", with(json!({"id": "ana", "subject": null}), more)) + &glucose(json!({}));
    let order =
        |more| resource("MedicationRequest", with(json!({"medicationReference": {"reference": "Medication/1"}}), more));
    let digoxin = |code| resource("Medication", json!({"code": with(json!({"text": "Digoxin"}), code)}));
    let skipped = json!({"dosageInstruction": [{"timing": {"repeat": {"except": "mon"}}}]});
    for (file, expected) in [
        (glucose(json!({"valueQuantity": {"value": 40, "unit": "mg/dL", "scale": 10}})), HELD),
        (glucose(json!({"code": {"coding": [{"display": "Glucose", "negated": true}]}})), HELD),
        (
            glucose(json!({"code": {"text": "Glucose", "id": "a", "_text": {}, "extension": [{"url": "urn:x"}]}})),
            "admit",
        ),
        (glucose(json!({"performer": [{"quorl": 1}]})), "admit"),
        (order(skipped) + &digoxin(json!({})), HELD),
        (order(json!({})) + &digoxin(json!({"placebo": true})), HELD),
        (patient(json!({"modifierExtension": [{"url": "urn:x"}]})), HELD),
        (patient(json!({"name": [{"text": "Ana Vale", "ofMother": true}]})), HELD),
    ] {
        let answers = outline(&Clinic::new().import(&file));
        assert_eq!(answers.rsplit(' ').next(), Some(expected), "{file}");
    }
}

#[test]
fn twins_with_one_number_keep_their_own_results() {
    for has_ids in [true, false] {
        let twin = |name: &str, gender: &str, value: u8| {
            let (url, number) = (format!("urn:uuid:{name}"), json!([{"system": "urn:h", "value": "7"}]));
            let patient = json!({"resourceType": "Patient", "id": has_ids.then_some(name), "identifier": number,
                "name": [{"family": "Vale"}], "birthDate": "2024-03-01", "gender": gender});
            let result = glucose(
                json!({"id": name, "subject": {"reference": url}, "valueQuantity": {"value": value, "unit": "mg/dL"}}),
            );
            [
                json!({"fullUrl": url, "resource": patient}),
                json!({"resource": serde_json::from_str::<Value>(&result).unwrap()}),
            ]
        };
        let entries = [twin("a", "female", 90), twin("b", "male", 40)].concat();
        let clinic = Clinic::new();
        for _ in 0..2 {
            clinic.import(&json!({"resourceType": "Bundle", "entry": entries}).to_string());
            assert_eq!([clinic.results("a"), clinic.results("b")], [["90 glucose"], ["40 glucose"]]);
        }
    }
}
