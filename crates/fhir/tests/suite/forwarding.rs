//! The outbox against a mock upstream server that fails on request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::routing::{any, post};
use axum::{Json, Router};
use chartgate_core::Caller;
use chartgate_fhir::{Forwarder, Secret};
use chartgate_gateway::{Action, Gateway, Review};
use chartgate_reader::Reader;
use serde_json::{Value, json};

use crate::harness::{MRN, SECRET, Site, changed, document, glucose, patient, pressure, reference};

#[derive(Clone, Default)]
struct Upstream(Arc<Mutex<Mock>>);

#[derive(Default)]
struct Mock {
    /// By type and condition.
    stored: BTreeMap<(String, String), Value>,
    updates: usize,
    made: usize,
    /// The status that it gives to a request, once carried out, whose body has this text.
    fault: Option<(&'static str, StatusCode)>,
}

async fn handle(
    State(upstream): State<Upstream>,
    (method, headers): (Method, HeaderMap),
    Path(kind): Path<String>,
    Query(query): Query<BTreeMap<String, String>>,
    body: String,
) -> (StatusCode, Json<Value>) {
    let mut mock = upstream.0.lock().unwrap();
    let fault = mock.fault.filter(|(text, _)| body.contains(text)).map(|(_, status)| status);
    let key = (kind, query.into_values().next().unwrap());
    let answer = if headers["authorization"] != "Bearer granted" {
        return (StatusCode::UNAUTHORIZED, Json(Value::Null));
    } else if fault.is_some_and(|status| status != StatusCode::GATEWAY_TIMEOUT) {
        json!({ "issue": [{ "diagnostics": "not to my taste" }] })
    } else if method == Method::GET && key.0 == "Provenance" {
        // One to a page.
        let found = mock.stored.values().find(|it| it["target"][0]["reference"] == key.1);
        json!({ "resourceType": "Bundle", "entry": found.map(|found| json!({ "resource": found })).as_slice() })
    } else if method == Method::GET {
        let entries = mock.stored.get(&key).map(|found| json!({ "resource": found }));
        json!({ "resourceType": "Bundle", "entry": entries.as_slice() })
    } else {
        mock.made += 1;
        let id = mock.stored.get(&key).map_or(json!(format!("up-{}", mock.made)), |old| old["id"].clone());
        let resource = changed(&serde_json::from_str(&body).unwrap(), json!({ "id": id }));
        mock.updates += 1;
        mock.stored.insert(key, resource.clone());
        resource
    };
    (fault.unwrap_or(StatusCode::OK), Json(answer))
}

/// Reads a resource, or deletes one that nothing refers to.
async fn handle_one(
    State(upstream): State<Upstream>,
    method: Method,
    Path((kind, id)): Path<(String, String)>,
) -> (StatusCode, Json<Value>) {
    let (mut mock, path) = (upstream.0.lock().unwrap(), format!("{kind}/{id}"));
    let found = mock.stored.values().find(|it| reference(it) == path).cloned();
    let status = match mock.fault {
        _ if method == Method::GET => StatusCode::OK,
        Some(("DELETE", status)) => status,
        _ if mock.stored.values().any(|it| it["target"][0]["reference"] == path) => StatusCode::CONFLICT,
        _ => {
            mock.stored.retain(|_, it| reference(it) != path);
            StatusCode::OK
        }
    };
    found.map_or((StatusCode::GONE, Json(Value::Null)), |found| (status, Json(found)))
}

impl Upstream {
    /// It knows Ana, and the site's policy forwards to it.
    fn beside(site: &Site) -> Self {
        let upstream = Self::default();
        upstream.enrol("ana");
        let token = post(|body: String| async move {
            Json(json!({ "access_token": if body == "grant_type=client_credentials" { "granted" } else { "" } }))
        });
        let routes = Router::new()
            .route("/token", token)
            .route("/r4/{kind}", any(handle))
            .route("/r4/{kind}/{id}", any(handle_one));
        let url = site.beside(routes.with_state(upstream.clone()));
        site.policy(&format!(
            "[forwarding]\nurl = '{url}/r4'\npatient_system = '{MRN}'\n\
             client_credentials = {{ token_url = '{url}/token', client_id = 'gate' }}"
        ));
        upstream
    }

    fn enrol(&self, id: &str) {
        let theirs = changed(&patient(id), json!({ "id": format!("their-{id}") }));
        self.0.lock().unwrap().stored.insert(("Patient".into(), format!("{MRN}|mrn-{id}")), theirs);
    }

    fn fail(&self, fault: Option<(&'static str, StatusCode)>) {
        self.0.lock().unwrap().fault = fault;
    }

    fn all(&self, kind: &str) -> Vec<Value> {
        self.0.lock().unwrap().stored.values().filter(|it| it["resourceType"] == kind).cloned().collect()
    }
}

fn clinic() -> (Site, Forwarder) {
    let site = Site::start();
    site.lab().put(&patient("ana")).is(201);
    let forwarder = Forwarder::new(Arc::clone(&site.gateway), Secret::Given(SECRET.into()));
    (site, forwarder)
}

/// How many are waiting, and how many parked.
fn outbox(site: &Site) -> (u64, u64) {
    site.gateway.outbox().status(&Caller::operator()).map(|status| (status.waiting, status.parked)).unwrap()
}

#[test]
fn facts_from_before_and_after_go_once_and_their_changes_follow() {
    let (site, mut forwarder) = clinic();
    let lab = site.lab();
    let early =
        lab.post(&changed(&glucose("ana", 1, 97), json!({ "encounter": { "reference": "Encounter/1" } }))).is(201);
    assert_eq!((outbox(&site), forwarder.pass()), ((0, 0), Ok(0)));
    let upstream = Upstream::beside(&site);
    lab.post(&pressure("ana", 120)).is(201);
    site.agent("ana").post(&glucose("ana", 2, 88)).held();
    forwarder.pass().unwrap();
    assert_eq!((forwarder.pass(), upstream.0.lock().unwrap().updates, outbox(&site)), (Ok(0), 2 + 3, (0, 0)));
    let sent = upstream.all("Observation").into_iter().find(|it| it["component"].is_null()).unwrap();
    assert_eq!(
        (&sent["subject"]["reference"], &sent["encounter"]["reference"]),
        (&json!("Patient/their-ana"), &Value::Null)
    );
    assert!(upstream.all("Provenance").iter().any(|it| it["target"][0]["reference"] == reference(&sent)));

    lab.put(&changed(&early, glucose("ana", 1, 79))).is(200);
    forwarder.pass().unwrap();
    assert!(upstream.all("Observation").iter().any(|it| it["id"] == sent["id"] && it["valueQuantity"]["value"] == 79));

    lab.post(&glucose("ana", 3, 91)).is(201);
    site.recall("lab");
    forwarder.pass().unwrap();
    let statuses: Vec<_> = upstream.all("Observation").iter().map(|it| it["status"].clone()).collect();
    assert_eq!(statuses, ["entered-in-error"; 2]);
    assert!(site.gateway.ledger().verify(&Caller::operator(), None).unwrap().is_sound());
}

#[test]
fn an_outage_or_a_lost_answer_loses_nothing_and_doubles_nothing() {
    let (site, mut forwarder) = clinic();
    let upstream = Upstream::beside(&site);
    for day in 1..=3 {
        site.lab().post(&glucose("ana", day, 97)).is(201);
    }
    for fault in [
        ("", StatusCode::SERVICE_UNAVAILABLE),
        ("", StatusCode::UNAUTHORIZED),
        ("2024-03-02", StatusCode::GATEWAY_TIMEOUT),
    ] {
        upstream.fail(Some(fault));
        assert!(forwarder.pass().is_err());
    }
    assert_eq!((upstream.all("Observation").len(), outbox(&site).1), (2, 0));
    upstream.fail(None);
    let restarted = Arc::new(Gateway::open(&site.scratch.config, Reader::in_process()).unwrap());
    assert_eq!(Forwarder::new(restarted, Secret::Given(SECRET.into())).pass(), Ok(2));
    assert_eq!((upstream.all("Observation").len(), upstream.all("Provenance").len(), outbox(&site)), (3, 3, (0, 0)));
}

#[test]
fn a_refused_item_is_parked_and_blocks_no_other() {
    let (site, mut forwarder) = clinic();
    let (upstream, lab, operator) = (Upstream::beside(&site), site.lab(), Caller::operator());
    lab.put(&patient("ben")).is(201);
    for (patient, day) in [("ana", 1), ("ana", 2), ("ben", 3), ("unlisted", 4)] {
        lab.post(&glucose(patient, day, 97)).is(201);
    }
    upstream.fail(Some(("2024-03-01", StatusCode::UNPROCESSABLE_ENTITY)));
    forwarder.pass().unwrap();
    assert_eq!((upstream.all("Observation").len(), outbox(&site)), (1, (0, 3)));
    let parked = site.gateway.outbox().parked(&operator, 10).unwrap();
    assert!(parked[0].reason.contains("not to my taste") && parked[1].reason.contains("mrn-ben"));

    upstream.fail(Some(("2024-03-01", StatusCode::INTERNAL_SERVER_ERROR)));
    upstream.enrol("ben");
    assert_eq!(site.gateway.outbox().retry_parked(&operator, &[parked[0].fact, parked[1].fact]).unwrap(), 2);
    assert_eq!((0..5).filter(|_| forwarder.pass().is_err()).count(), 4);
    assert_eq!((upstream.all("Observation").len(), outbox(&site)), (2, (0, 2)));

    lab.post(&glucose("unlisted", 5, 97)).is(201);
    site.gateway.removals().erase_patient(&operator, "unlisted").unwrap();
    assert_eq!(outbox(&site), (0, 1));
}

#[test]
fn a_patient_whose_item_always_times_out_blocks_no_other() {
    let (site, mut forwarder) = clinic();
    let (upstream, lab) = (Upstream::beside(&site), site.lab());
    upstream.enrol("ben");
    lab.put(&patient("ben")).is(201);
    lab.post(&glucose("ana", 1, 97)).is(201);
    lab.post(&glucose("ben", 2, 97)).is(201);
    upstream.fail(Some(("2024-03-01", StatusCode::GATEWAY_TIMEOUT)));
    assert!(forwarder.pass().is_err());
    assert_eq!((forwarder.pass(), outbox(&site)), (Ok(1), (1, 0)));
}

#[test]
fn a_lease_keeps_a_second_gateway_away() {
    let (site, mut forwarder) = clinic();
    let upstream = Upstream::beside(&site);
    site.lab().post(&glucose("ana", 1, 97)).is(201);
    let other = Gateway::open(&site.scratch.config, Reader::in_process()).unwrap();
    let (waiting, policy) = (other.outbox().next_patient(None).unwrap().unwrap(), other.settings().policy().unwrap());
    let consignment = other.outbox().lease_batch(&waiting, policy.forwarding.as_ref().unwrap()).unwrap().unwrap();
    assert_eq!((forwarder.pass(), upstream.all("Observation").len()), (Ok(0), 0));
    other.outbox().finish_batch(&consignment, &BTreeMap::new()).unwrap();
    assert_eq!((forwarder.pass(), upstream.all("Observation").len()), (Ok(1), 1));
}

fn deletions(site: &Site) -> u64 {
    site.gateway.outbox().status(&Caller::operator()).unwrap().deletions
}

#[test]
fn an_erasure_deletes_what_was_sent_of_that_patient_and_nothing_else() {
    let (site, mut forwarder) = clinic();
    let (upstream, lab, operator) = (Upstream::beside(&site), site.lab(), Caller::operator());
    upstream.enrol("ben");
    lab.put(&patient("ben")).is(201);
    let first = lab.post(&glucose("ana", 1, 97)).is(201);
    lab.post(&pressure("ana", 120)).is(201);
    lab.post(&glucose("ben", 2, 88)).is(201);
    forwarder.pass().unwrap();
    lab.put(&changed(&first, glucose("ana", 1, 79))).is(200);
    forwarder.pass().unwrap();
    lab.post(&glucose("ana", 3, 91)).is(201);
    let backup = site.scratch.folder().join("backup");
    site.gateway.store().backup(&backup, None).unwrap();

    // It waits for forwarding to be on again, and outlives a restore and an outage.
    let policy = site.gateway.settings().policy().unwrap();
    site.policy("");
    site.gateway.removals().erase_patient(&operator, "ana").unwrap();
    assert_eq!((forwarder.pass(), deletions(&site)), (Ok(0), 4));
    Gateway::restore(&site.scratch.config, &backup, None, Reader::in_process()).unwrap();
    assert_eq!((site.gateway.settings().policy().unwrap().digest(), deletions(&site)), (policy.digest(), 4));
    upstream.fail(Some(("DELETE", StatusCode::SERVICE_UNAVAILABLE)));
    assert!(forwarder.pass().is_err());
    upstream.fail(None);
    forwarder.pass().unwrap();
    let left = upstream.all("Observation");
    assert_eq!(Vec::from_iter(left.iter().map(|it| &it["subject"]["reference"])), ["Patient/their-ben"]);
    assert_eq!((upstream.all("Provenance").len(), upstream.all("Patient").len(), deletions(&site)), (1, 2, 0));
    assert!(site.gateway.ledger().verify(&operator, None).unwrap().is_sound());
}

#[test]
fn a_deletion_that_is_refused_is_parked_and_can_be_tried_again() {
    for status in [StatusCode::METHOD_NOT_ALLOWED, StatusCode::CONFLICT] {
        let (site, mut forwarder) = clinic();
        let (upstream, operator) = (Upstream::beside(&site), Caller::operator());
        site.lab().post(&glucose("ana", 1, 97)).is(201);
        forwarder.pass().unwrap();
        site.gateway.removals().erase_patient(&operator, "ana").unwrap();
        upstream.fail(Some(("DELETE", status)));
        (0..5).for_each(|_| drop(forwarder.pass()));
        assert_eq!((outbox(&site), deletions(&site), forwarder.pass()), ((0, 1), 0, Ok(0)));
        assert!(site.gateway.outbox().parked(&operator, 10).unwrap()[0].reason.ends_with(status.as_str()));
        upstream.fail(None);
        assert_eq!((site.gateway.outbox().retry_parked(&operator, &[]).unwrap(), forwarder.pass()), (1, Ok(1)));
        assert!(upstream.all("Observation").is_empty());
    }
}

#[test]
fn a_deletion_waits_while_a_gateway_may_still_be_sending() {
    let (site, _) = clinic();
    Upstream::beside(&site);
    site.lab().post(&glucose("ana", 1, 97)).is(201);
    let (waiting, policy) =
        (site.gateway.outbox().next_patient(None).unwrap().unwrap(), site.gateway.settings().policy().unwrap());
    site.gateway.outbox().lease_batch(&waiting, policy.forwarding.as_ref().unwrap()).unwrap().unwrap();
    site.gateway.removals().erase_patient(&Caller::operator(), "ana").unwrap();
    assert_eq!((deletions(&site), site.gateway.outbox().next_deletion(0).unwrap()), (1, None));
}

#[test]
fn erasing_a_document_or_a_parted_patient_deletes_only_what_rested_on_them() {
    let (site, mut forwarder) = clinic();
    let (upstream, lab, operator) = (Upstream::beside(&site), site.lab(), Caller::operator());
    let report = lab.post(&document("ana")).is(201);
    let claim = changed(&glucose("ana", 1, 97), json!({ "derivedFrom": [{ "reference": reference(&report) }] }));
    site.agent("ana").post(&claim).is(201);
    lab.post(&glucose("ana", 2, 88)).is(201);
    lab.post(&glucose("twin", 3, 77)).is(201);
    site.gateway.patients().merge(&operator, "twin", "ana", "one person").unwrap();
    let mut values = || {
        forwarder.pass().unwrap();
        let mut values =
            Vec::from_iter(upstream.all("Observation").iter().map(|it| it["valueQuantity"]["value"].to_string()));
        values.sort();
        values
    };
    assert_eq!(values(), ["77", "88", "97"]);
    site.gateway.removals().erase_document(&operator, report["id"].as_str().unwrap().parse().unwrap(), None).unwrap();
    assert_eq!(values(), ["77", "88"]);
    site.gateway.patients().unmerge(&operator, "twin", "twins").unwrap();
    site.gateway.removals().erase_patient(&operator, "twin").unwrap();
    assert_eq!((values(), upstream.all("Provenance").len()), (vec!["88".to_owned()], 1));
}

#[test]
fn both_sides_of_a_conflict_carry_it_there_for_as_long_as_it_is_open() {
    let (site, mut forwarder) = clinic();
    let (upstream, operator) = (Upstream::beside(&site), Caller::operator());
    let mut marked = || {
        forwarder.pass().unwrap();
        upstream.all("MedicationStatement").iter().filter(|it| it.to_string().contains("open-conflict")).count()
    };
    for (drug, expected) in [("warfarin", 0), ("apixaban", 2)] {
        let order = json!({ "patient": "ana", "kind": "medication", "drug": drug, "start": "2024-01-01" });
        site.lab().send("POST", "/v1/writes", &order.to_string()).is(200);
        assert_eq!(marked(), expected);
    }
    let entry = site.gateway.reviews().queue(&operator, None, None, 1).unwrap().items[0].entry;
    site.gateway.reviews().decide(&operator, &Review { entry, action: Action::Approve, reason: None }).unwrap();
    assert_eq!(marked(), 0);
}

#[test]
fn facts_go_to_the_patient_who_survived_a_merge_there() {
    let (site, mut forwarder) = clinic();
    let upstream = Upstream::beside(&site);
    upstream.enrol("ben");
    let link = json!([{ "type": "replaced-by", "other": { "reference": "Patient/their-ben" } }]);
    upstream.0.lock().unwrap().stored.get_mut(&("Patient".into(), format!("{MRN}|mrn-ana"))).unwrap()["link"] = link;
    site.lab().post(&glucose("ana", 1, 97)).is(201);
    forwarder.pass().unwrap();
    assert_eq!(upstream.all("Observation")[0]["subject"]["reference"], "Patient/their-ben");
}
