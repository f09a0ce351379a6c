//! Creating, reading and updating one resource.

use chartgate_core::{Caller, Role};
use chartgate_gateway::{Action, Grant, Recall, Review};
use serde_json::{Value, json};

use crate::harness::{Client, MRN, Site, changed, document, glucose, patient, pressure, reference, resources};

#[test]
fn an_authoritative_resource_comes_back_as_it_was_sent() {
    let site = Site::start();
    let lab = site.lab();
    let sent = changed(&glucose("ana", 1, 97), json!({ "id": "theirs", "method": { "text": "Hexokinase" } }));
    let answer = lab.send("POST", "/fhir/Observation", &sent.to_string().replace("97", "97.10"));
    let created = answer.is(201);
    let location = format!("{}/fhir/{}/_history/1", site.url, reference(&created));
    assert_eq!(
        (&answer.headers["location"], &answer.headers["etag"]),
        (&location.parse().unwrap(), &"W/\"1\"".parse().unwrap())
    );
    let read = lab.get(&reference(&created));
    assert!(read.text.contains("97.10") && read.is(200)["method"] == sent["method"] && created["id"] != "theirs");

    let again = lab.send("POST", "/fhir/Observation", &sent.to_string().replace("97", "97.10")).is(200);
    assert_eq!((&again["id"], site.facts("ana")), (&created["id"], 1));
    assert!(lab.with("prefer", "return=minimal").post(&glucose("ana", 2, 90)).text.is_empty());
    let outcome = lab.with("prefer", "return=OperationOutcome").post(&glucose("ana", 3, 90)).is(201);
    assert_eq!(outcome["resourceType"], "OperationOutcome");
}

#[test]
fn an_update_keeps_the_id_and_the_history() {
    let site = Site::start();
    let lab = site.lab();
    for (first, next) in [(glucose("ana", 1, 97), glucose("ana", 1, 79)), (pressure("ana", 120), pressure("ana", 125))]
    {
        let created = lab.post(&first).is(201);
        assert_eq!(lab.put(&created).is(200)["meta"]["versionId"], "1");
        let next = changed(&created, next);
        lab.with("if-match", "W/\"2\"").put(&next).is(412);
        let updated = lab.with("if-match", "W/\"1\"").put(&next).is(200);
        assert_eq!((&updated["id"], &updated["meta"]["versionId"]), (&created["id"], &json!("2")));
        assert_eq!((&updated["component"], &updated["valueQuantity"]), (&next["component"], &next["valueQuantity"]));
        let path = reference(&created);
        assert_eq!(lab.found(&format!("{path}/_history")), [updated.clone(), created.clone()]);
        assert_eq!(lab.get(&format!("{path}/_history/1")).is(200), created);
        assert_eq!(lab.found("Observation?patient=ana"), std::slice::from_ref(&updated));

        lab.put(&changed(&updated, json!({ "subject": { "reference": "Patient/ben" } }))).is(422);
        lab.put(&changed(&updated, json!({ "status": "preliminary" }))).held();
        lab.put(&changed(&updated, json!({ "status": "entered-in-error" }))).is(200);
        assert_eq!(lab.get(&path).is(200)["status"], "entered-in-error");
        site.agent("ana").get(&path).is(404);
        assert_eq!((site.facts("ana"), lab.found("Observation?patient=ana").len()), (0, 0));
    }
    assert!(site.gateway.ledger().verify(&Caller::operator(), None).unwrap().is_sound());
}

#[test]
fn an_update_can_neither_drop_a_component_nor_adopt_anothers_values() {
    let site = Site::start();
    let created = site.lab().post(&pressure("ana", 120)).is(201);
    site.lab().put(&changed(&created, json!({ "component": [created["component"][0]] }))).is(422);
    let other = site.client(&Grant::new("portal", Role::Authoritative));
    other.put(&changed(&created, json!({ "note": [{ "text": "Seen" }] }))).held();
    site.agent("ana").put(&changed(&created, pressure("ana", 130))).held();
    site.recall("lab");
    assert_eq!(site.facts("ana"), 0);
}

#[test]
fn a_models_result_goes_in_only_as_its_report_prints_it() {
    let site = Site::start();
    let (lab, agent) = (site.lab(), site.agent("ana"));
    lab.put(&patient("ana")).is(201);
    let report = lab.post(&document("ana")).is(201);
    let cited = json!({ "derivedFrom": [{ "reference": reference(&report) }], "note": [{ "text": "Unchecked" }] });

    let entry = agent.post(&glucose("ana", 1, 97)).held();
    assert!(site.review_item(&entry).to_string().contains("unsupported"));
    agent.post(&changed(&glucose("ana", 1, 79), cited.clone())).held();
    lab.post(&changed(&glucose("ana", 2, 90), json!({ "meta": { "security": [{ "code": "AIAST" }] } }))).held();
    assert_eq!(site.facts("ana"), 0);

    let admitted = agent.post(&changed(&glucose("ana", 1, 97), cited)).is(201);
    assert_eq!((&admitted["meta"]["security"][0]["code"], &admitted["note"]), (&json!("AIAST"), &Value::Null));
    let provenance = lab.found(&format!("Provenance?target={}", reference(&admitted))).remove(0);
    assert_eq!(provenance["entity"][0]["what"]["reference"], reference(&report));
    assert_eq!(lab.get(&reference(&provenance)).is(200), provenance);

    let data = |read: Value| read["content"][0]["attachment"]["data"].clone();
    assert_eq!(data(lab.get(&reference(&report)).is(200)), data(document("ana")));
    assert!(data(agent.get(&reference(&report)).is(200)).is_null());
    assert!(!agent.get("Patient/ana").text.contains("Quill"));
}

#[test]
fn drugs_and_draws_under_one_order_number_all_stand() {
    let site = Site::start();
    let order = |drug: &str, status: &str| {
        json!({
            "resourceType": "MedicationRequest", "status": status, "subject": { "reference": "Patient/ana" },
            "identifier": [{ "system": "urn:orders", "value": "1" }], "medicationCodeableConcept": { "text": drug },
        })
    };
    let first = site.lab().post(&order("metformin", "active")).is(201);
    site.lab().post(&order("lisinopril", "active")).is(201);
    assert_eq!(site.lab().post(&order("metformin", "stopped")).is(200)["id"], first["id"]);
    for day in [1, 2] {
        site.lab().post(&changed(&glucose("ana", day, 97), json!({ "identifier": first["identifier"] }))).is(201);
    }
    assert_eq!(site.facts("ana"), 4);
}

#[test]
fn an_approved_update_is_the_next_version() {
    let site = Site::start();
    let created = site.lab().post(&glucose("ana", 1, 97)).is(201);
    let entry = site.agent("ana").put(&changed(&created, glucose("ana", 1, 79))).held();
    let nurse = site.client(&Grant::new("nurse", Role::Reviewer));
    nurse.send("POST", &format!("/v1/reviews/{entry}"), r#"{"action": "approve"}"#).is(200);
    let read = nurse.get(&reference(&created)).is(200);
    assert_eq!([&read["meta"]["versionId"], &read["meta"]["security"][0]["code"]], ["2", "AIAST"]);
}

#[test]
fn a_bound_token_reaches_no_other_patient() {
    let site = Site::start();
    let theirs = site.lab().post(&glucose("ben", 1, 97)).is(201);
    let agent = site.agent("ana");
    agent.post(&glucose("ben", 2, 97)).is(403);
    agent.post(&document("ben")).is(403);
    agent.put(&patient("ana")).is(403);
    for patient in ["ben", "nobody"] {
        agent.get(&format!("Patient/{patient}")).is(403);
        agent.get(&format!("Observation?patient={patient}")).is(403);
    }
    agent.get(&reference(&theirs)).is(404);
    agent.put(&theirs).is(405);
    assert!(agent.found(&format!("Observation?_id={}", theirs["id"].as_str().unwrap())).is_empty());

    let north = site.client(&Grant { namespace: Some("north".into()), ..Grant::new("north", Role::Authoritative) });
    assert_eq!(north.post(&glucose("ben", 3, 97)).is(201)["subject"]["reference"], "Patient/ben");
    assert_eq!((north.found("Observation?patient=ben").len(), site.facts("north|ben"), site.facts("ben")), (1, 1, 1));
}

#[test]
fn a_patient_is_matched_by_identifier_and_checked_by_name() {
    let site = Site::start();
    let lab = site.lab();
    let created = lab.post(&patient("ana")).is(201);
    assert_eq!(
        (&created["telecom"], &created["identifier"]),
        (&patient("ana")["telecom"], &patient("ana")["identifier"])
    );
    assert_eq!(lab.send("POST", "/fhir/Patient", &format!("{:#}", patient("ana"))).is(200), created);
    assert_eq!(lab.found(&format!("Patient?identifier={MRN}|mrn-ana")), std::slice::from_ref(&created));
    lab.post(&changed(&patient("ana"), json!({ "name": [{ "text": "Ben Okoro" }], "birthDate": "1955-01-02" }))).held();

    let id = created["id"].as_str().unwrap();
    lab.post(&glucose(id, 1, 97)).is(201);
    assert_eq!(site.facts(&format!("{MRN}|mrn-ana")), 1);
    let unnamed = json!({ "resourceType": "Patient", "identifier": [{ "value": "1" }] });
    assert_ne!(lab.post(&unnamed).is(201)["id"], lab.post(&unnamed).is(201)["id"]);

    site.gateway.removals().erase_patient(&Caller::operator(), &format!("{MRN}|mrn-ana")).unwrap();
    lab.get(&reference(&created)).is(404);
}

#[test]
fn a_report_is_kept_from_an_authoritative_source_until_its_recall() {
    let site = Site::start();
    let report = json!({
        "resourceType": "DiagnosticReport", "status": "final", "code": { "text": "Panel" }, "conclusion": "Normal",
        "subject": { "reference": "Patient/ana" }, "presentedForm": [document("ana")["content"][0]["attachment"]],
        "contained": [changed(&glucose("ana", 1, 97), json!({ "id": "g" }))],
    });
    site.agent("ana").post(&report).is(403);
    let path = reference(&site.lab().post(&report).is(201));
    site.lab().post(&report).is(200);
    assert_eq!((&site.lab().get(&path).is(200)["presentedForm"], site.facts("ana")), (&report["presentedForm"], 1));
    site.agent("ana").get(&path).is(404);
    site.recall("lab");
    site.client(&Grant::new("nurse", Role::Reviewer)).get(&path).is(404);
}

#[test]
fn a_report_in_error_withdraws_the_results_that_it_contains_and_queues_those_that_it_lists() {
    let site = Site::start();
    let lab = site.lab();
    let listed = lab.post(&glucose("ana", 2, 88)).is(201);
    let report = json!({
        "resourceType": "DiagnosticReport", "status": "final", "code": { "text": "Panel" },
        "subject": { "reference": "Patient/ana" }, "contained": [changed(&glucose("ana", 1, 97), json!({ "id": "g" }))],
        "result": [{ "reference": "#g" }, { "reference": reference(&listed) }],
    });
    let void = changed(&lab.post(&report).is(201), json!({ "status": "entered-in-error" }));
    assert_eq!(site.facts("ana"), 2);
    for _ in 0..2 {
        lab.put(&void).is(200);
    }
    let queue = site.gateway.reviews().queue(&Caller::operator(), None, None, 10).unwrap().items;
    assert_eq!((site.facts("ana"), queue.len()), (1, 1));
    let review = Review { entry: queue[0].entry, action: Action::Approve, reason: None };
    site.gateway.reviews().decide(&Caller::operator(), &review).unwrap();
    assert_eq!(site.facts("ana"), 0);
}

#[test]
fn facts_from_other_doors_are_resources_too() {
    let site = Site::start();
    let lab = site.lab();
    let write = json!({ "patient": "ana", "kind": "medication", "drug": "metformin", "start": "2024-01-01" });
    let fact = lab.send("POST", "/v1/writes", &write.to_string()).is(200)["fact"].clone();
    let stopped = changed(&write, json!({ "status": "stopped", "replaces": fact }));
    lab.send("POST", "/v1/writes", &stopped.to_string()).is(200);
    let history = resources(&lab.get(&format!("MedicationStatement/{fact}/_history")).is(200));
    assert_eq!([&history[0]["status"], &history[1]["status"]], ["stopped", "active"]);
    lab.get(&format!("Observation/{fact}")).is(404);
}

#[test]
fn bad_requests_get_an_outcome_and_leave_nothing() {
    let site = Site::start();
    let (lab, good) = (site.lab(), glucose("ana", 1, 97));
    let with = |changes| changed(&good, changes).to_string();
    for (method, path, body, status) in [
        ("POST", "Observation", "{".to_owned(), 400),
        ("POST", "Observation", "[".repeat(10_000), 400),
        ("POST", "Condition", good.to_string(), 400),
        ("POST", "Observation", with(json!({ "status": "bogus" })), 400),
        ("POST", "Observation", good.to_string().replacen('{', "{\"status\":\"amended\",", 1), 400),
        ("POST", "Observation", with(json!({ "valueQuantity": null })), 422),
        ("POST", "Observation", with(json!({ "subject": null })), 422),
        ("POST", "Observation", with(json!({ "subject": { "reference": "https://other.example/Patient/ana" } })), 422),
        ("POST", "Observation", with(json!({ "modifierExtension": [{ "url": "urn:x" }] })), 422),
        ("POST", "Observation", with(json!({ "note": [{ "text": "x".repeat(2 << 20) }] })), 413),
        ("POST", "Encounter", "{}".to_owned(), 404),
        ("POST", "Provenance", "{}".to_owned(), 405),
        ("PUT", "Observation/7", with(json!({ "id": "8" })), 400),
        ("PUT", "Observation/7", with(json!({ "id": "7" })), 405),
        ("DELETE", "Observation/7", String::new(), 405),
        ("GET", "Observation/1", String::new(), 404),
        ("GET", "metadata?_format=xml", String::new(), 406),
    ] {
        let outcome = lab.send(method, &format!("/fhir/{path}"), &body).is(status);
        assert_eq!(outcome["resourceType"], "OperationOutcome");
    }
    lab.with("content-type", "application/fhir+xml").post(&good).is(415);
    assert_eq!(site.holding("nothing").get("metadata").is(401)["issue"][0]["code"], "login");
    assert_eq!(site.facts("ana"), 0);
}

#[test]
fn a_patient_with_another_persons_name_is_a_review_item() {
    let site = Site::start();
    let lab = site.lab();
    lab.put(&patient("ana")).is(201);
    let other = changed(&patient("ana"), json!({ "name": [{ "family": "Stone", "given": ["Ben"] }] }));
    let entry = lab.put(&other).held();
    assert_eq!(site.review_item(&entry)["subject"]["identity"]["names"][0]["name"], "Ben Stone");
    assert_eq!(lab.put(&other).held(), entry);
}

#[test]
fn the_patient_reads_no_version_of_a_recalled_document_or_of_its_results() {
    let site = Site::start();
    let filed = site.lab().post(&document("ana")).is(201);
    let claim = changed(&glucose("ana", 1, 97), json!({ "derivedFrom": [{ "reference": reference(&filed) }] }));
    let result = site.agent("ana").post(&claim).is(201);
    let ana = site.client(&Grant::new("ana", Role::Reviewer).bound_to("ana"));
    let nurse = site.client(&Grant::new("nurse", Role::Reviewer));
    let statuses = |client: &Client| {
        let read =
            |resource| ["", "/_history/1", "/_history"].map(|rest| client.get(&(reference(resource) + rest)).status);
        [&filed, &result].map(read)
    };
    assert_eq!(statuses(&ana), [[200; 3]; 2]);
    let recall = Recall::Document(filed["id"].as_str().unwrap().parse().unwrap());
    site.gateway.removals().recall(&Caller::operator(), &recall, true).unwrap();
    assert_eq!([statuses(&ana), statuses(&nurse)], [[[404; 3]; 2], [[200; 3]; 2]]);
    assert!(ana.found("DocumentReference").is_empty());
}
