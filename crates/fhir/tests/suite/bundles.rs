//! Batches and transactions.

use serde_json::{Value, json};

use crate::harness::{MRN, Site, changed, document, glucose, patient, reference, resources};

fn bundle(kind: &str, entries: &[Value]) -> Value {
    json!({ "resourceType": "Bundle", "type": kind, "entry": entries })
}

fn create(name: &str, resource: &Value) -> Value {
    let request = json!({ "method": "POST", "url": resource["resourceType"] });
    json!({ "fullUrl": format!("urn:uuid:{name}"), "resource": resource, "request": request })
}

fn about(target: &str, resource: &Value) -> Value {
    changed(resource, json!({ "subject": { "reference": target } }))
}

fn statuses(response: &Value) -> Vec<&str> {
    let entries = response["entry"].as_array().unwrap().iter();
    entries.map(|entry| entry["response"]["status"].as_str().unwrap().split(' ').next().unwrap()).collect()
}

#[test]
fn a_transaction_resolves_references_in_any_order_and_is_safe_to_send_twice() {
    let site = Site::start();
    let lab = site.lab();
    let report =
        json!({ "resourceType": "DiagnosticReport", "status": "final", "result": [{ "reference": "urn:uuid:g" }] });
    let claim = changed(&glucose("ana", 1, 97), json!({ "derivedFrom": [{ "reference": "urn:uuid:d" }] }));
    let transaction = bundle(
        "transaction",
        &[
            json!({ "request": { "method": "GET", "url": format!("Patient?identifier={MRN}|mrn-ana") } }),
            create("r", &about("urn:uuid:p", &report)),
            create("g", &claim),
            create("d", &about(&format!("Patient?identifier={MRN}|mrn-ana"), &document("ana"))),
            create("p", &patient("ana")),
        ],
    );
    let response = lab.post(&transaction).is(200);
    assert_eq!(statuses(&response), ["200", "201", "201", "201", "201"]);
    let made = resources(&response);
    assert_eq!(made[0]["total"], 1);
    assert_eq!(made[1]["result"][0]["reference"], reference(&made[2]));
    assert_eq!(made[2]["subject"]["reference"], reference(&made[4]));
    assert_eq!(statuses(&lab.post(&transaction).is(200)), ["200"; 5]);
    assert_eq!((site.facts(&format!("{MRN}|mrn-ana")), site.facts("ana")), (1, 0));
}

#[test]
fn a_refused_transaction_leaves_no_fact_and_its_holds_can_be_found() {
    let site = Site::start();
    let lab = site.lab();
    let good = create("a", &glucose("ana", 1, 97));
    let by_model = changed(&glucose("ana", 2, 88), json!({ "meta": { "security": [{ "code": "AIAST" }] } }));
    let answer = lab.post(&bundle("transaction", &[good.clone(), create("b", &by_model)]));
    assert_eq!(answer.is(422)["issue"][0]["expression"][0], "Bundle.entry[1]");
    assert!(site.review_item(&answer.held()).to_string().contains("\"88\""));

    for (bad, status) in [
        (create("b", &changed(&glucose("ana", 2, 88), json!({ "status": "bogus" }))), 400),
        (create("b", &json!({ "resourceType": "observation" })), 404),
        (create("b", &about("Patient?identifier=urn:t|nobody", &glucose("ana", 2, 88))), 412),
        (json!({ "request": { "method": "GET", "url": "Observation/0" } }), 404),
        (json!({ "resource": glucose("ana", 2, 88) }), 400),
    ] {
        let outcome = lab.post(&bundle("transaction", &[good.clone(), bad])).is(status);
        assert_eq!(outcome["issue"][0]["expression"][0], "Bundle.entry[1]");
    }
    lab.post(&changed(&bundle("transaction", &[good]), json!({ "meta": by_model["meta"] }))).held();
    assert_eq!(site.facts("ana"), 0);
}

#[test]
fn a_write_that_fails_only_beside_another_is_not_admitted_alone() {
    let site = Site::start();
    let identified = changed(&glucose("ana", 1, 97), json!({ "identifier": [{ "system": "urn:t", "value": "1" }] }));
    let earlier = changed(&identified, json!({ "status": "preliminary" }));
    let outcome = site.lab().post(&bundle("transaction", &[create("a", &identified), create("b", &earlier)])).is(422);
    assert_eq!((outcome["issue"][0]["details"]["coding"].as_array().unwrap().len(), site.facts("ana")), (1, 0));
}

#[test]
fn a_conditional_create_counts_its_matches() {
    let site = Site::start();
    let lab = site.lab();
    let unless = |name: &str, day| {
        let mut entry = create(name, &glucose("ana", day, 97));
        entry["request"]["ifNoneExist"] = "code=2345-7".into();
        entry
    };
    let response = lab.post(&bundle("transaction", &[unless("a", 1), unless("b", 2), unless("c", 3)])).is(200);
    assert_eq!(statuses(&response), ["201", "200", "200"]);
    lab.post(&glucose("ana", 4, 97)).is(201);
    lab.with("if-none-exist", "code=2345-7").post(&glucose("ana", 5, 97)).is(412);
    assert_eq!(site.facts("ana"), 2);
}

#[test]
fn the_entries_of_a_batch_stand_alone() {
    let site = Site::start();
    let retraction = changed(&glucose("ana", 2, 88), json!({ "status": "entered-in-error" }));
    let entries =
        [create("a", &glucose("ana", 1, 97)), create("b", &retraction), json!(7), create("c", &glucose("ben", 1, 97))];
    let response = site.lab().post(&bundle("batch", &entries)).is(200);
    assert_eq!(statuses(&response), ["201", "422", "400", "201"]);
    assert_eq!(response["entry"][1]["response"]["outcome"]["resourceType"], "OperationOutcome");
    assert_eq!((site.facts("ana"), site.facts("ben")), (1, 1));
}

#[test]
fn a_transaction_stores_its_clinical_entries_and_says_which_others_it_did_not() {
    let site = Site::start();
    let lab = site.lab();
    let visit = create("e", &json!({ "resourceType": "Encounter", "subject": { "reference": "urn:uuid:p" } }));
    let result = changed(&glucose("ana", 1, 97), json!({ "encounter": { "reference": "urn:uuid:e" } }));
    let order = json!({ "resourceType": "MedicationRequest", "status": "active", "intent": "order",
        "medicationReference": { "reference": "urn:uuid:m" } });
    let mut entries = vec![
        visit.clone(),
        create("p", &patient("ana")),
        create("m", &json!({ "resourceType": "Medication", "code": { "text": "Warfarin" } })),
        create("o", &about("urn:uuid:p", &order)),
        create("v", &json!({ "resourceType": "Provenance", "target": [{ "reference": "urn:uuid:g" }] })),
        create("g", &about("urn:uuid:p", &result)),
        create("h", &changed(&glucose("ben", 2, 88), json!({ "meta": { "security": [{ "code": "AIAST" }] } }))),
    ];
    let patient = format!("{MRN}|mrn-ana");
    assert_eq!(lab.post(&bundle("transaction", &entries)).is(422)["issue"][0]["expression"][0], "Bundle.entry[6]");
    entries.pop();
    lab.with("prefer", "handling=strict").post(&bundle("transaction", &entries)).is(404);
    lab.post(&bundle("transaction", &[visit])).is(404);
    assert_eq!(site.facts(&patient), 0);

    let response = lab.post(&bundle("transaction", &entries)).is(200);
    assert_eq!(statuses(&response), ["405", "201", "405", "201", "405", "201"]);
    let passed_over = &response["entry"][0]["response"];
    assert!(passed_over["location"].is_null() && passed_over["outcome"].to_string().contains("not stored"));
    assert_eq!(resources(&response)[3]["contained"][0]["code"]["text"], "Warfarin");
    assert_eq!(site.facts(&patient), 2);
}

#[test]
fn an_observation_with_no_value_is_kept_from_a_source_and_gives_no_fact() {
    let site = Site::start();
    let lab = site.lab();
    let empty = |name: &str, more: Value| {
        let subject = json!({ "reference": "Patient/ana" });
        changed(
            &json!({ "resourceType": "Observation", "status": "final", "code": { "text": name }, "subject": subject }),
            more,
        )
    };
    let absent = empty("Potassium", json!({ "status": "cancelled", "dataAbsentReason": { "text": "Haemolysed" } }));
    let panel = empty("Panel", json!({ "hasMember": [{ "reference": "urn:uuid:g" }, { "reference": "urn:uuid:a" }] }));
    let transaction =
        bundle("transaction", &[create("p", &panel), create("g", &glucose("ana", 1, 97)), create("a", &absent)]);
    let made = resources(&lab.post(&transaction).is(200));
    assert_eq!(statuses(&lab.post(&transaction).is(200)), ["200"; 3]);
    assert_eq!(
        made[0]["hasMember"],
        json!([{ "reference": reference(&made[1]) }, { "reference": reference(&made[2]) }])
    );
    assert_eq!(lab.get(&reference(&made[2])).is(200)["dataAbsentReason"], absent["dataAbsentReason"]);
    assert_eq!(lab.found("Observation?patient=ana&status=cancelled"), made[2..]);
    assert_eq!((lab.found("Observation?patient=ana").len(), site.facts("ana")), (3, 1));
    assert!(lab.found("DiagnosticReport?patient=ana").is_empty());

    assert_eq!(lab.put(&changed(&made[0], json!({ "status": "amended" }))).is(200)["meta"]["versionId"], "2");
    lab.put(&changed(&made[0], json!({ "valueString": "Normal" }))).is(422);
    lab.post(&changed(&absent, json!({ "status": "bogus" }))).is(400);
    let agent = site.agent("ana");
    agent.post(&changed(&absent, json!({ "status": "final" }))).is(422);
    agent.put(&made[2]).is(403);
    assert_eq!(agent.found("Observation").len(), 1);
}

#[test]
fn a_merge_moves_a_report_with_its_results_and_its_file_and_back() {
    let site = Site::start();
    let (lab, operator) = (site.lab(), chartgate_core::Caller::operator());
    let report = json!({ "resourceType": "DiagnosticReport", "status": "final", "result": [{ "reference": "urn:uuid:g" }],
        "presentedForm": [document("twin")["content"][0]["attachment"]] });
    let entries = [create("r", &about("Patient/twin", &report)), create("g", &glucose("twin", 1, 97))];
    let first = resources(&lab.post(&bundle("transaction", &entries)).is(200)).remove(0);
    lab.post(&glucose("ana", 2, 88)).is(201);
    let is_whole_in = |patient: &str| {
        let [found] = &lab.found(&format!("DiagnosticReport?patient={patient}"))[..] else { panic!("one report") };
        let result = lab.get(found["result"][0]["reference"].as_str().unwrap()).is(200);
        assert_eq!((&result["status"], &result["subject"]), (&json!("final"), &found["subject"]));
        assert_eq!(lab.get(&reference(found)).is(200)["presentedForm"], report["presentedForm"]);
    };
    site.gateway.patients().merge(&operator, "twin", "ana", "same person").unwrap();
    is_whole_in("ana");
    lab.get(&reference(&first)).is(404);
    site.gateway.patients().unmerge(&operator, "twin", "twins").unwrap();
    is_whole_in("twin");
    assert!(lab.found("DiagnosticReport?patient=ana").is_empty());
}
