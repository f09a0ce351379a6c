//! Moving and erasing a document, and decisions that name their version.

use chartgate_core::Role;
use serde_json::{Value, json};

use crate::harness::{Site, order};

const REPORT: &str = "Patient: Bruno Stranger\nCollected: 2024-03-14\n\n\
    Test          Result    Unit      Reference range\n\
    Sodium        139       mmol/L    135 - 145\n";

#[test]
fn a_misfiled_report_is_moved_and_then_erased() {
    let site = Site::start();
    let (filer, reviewer) = (site.client("app", Role::Filer), site.client("desk", Role::Reviewer));
    let path = |answer: Value| format!("/v1/documents/{}", answer["document"].as_str().unwrap());
    let first = path(filer.send("POST", "/v1/patients/ana/documents", "text/plain", REPORT).ok());
    let (moving, version) = (format!("{first}/move"), reviewer.get(&first).ok()["version"].clone());
    assert_eq!(filer.post(&moving, json!({"patient": "bruno"})).status, 403);
    assert_eq!(reviewer.post(&moving, json!({"patient": "bruno", "version": 1})).status, 409);
    let second = path(reviewer.post(&moving, json!({"patient": "bruno", "version": version})).ok());
    assert_eq!((reviewer.facts("ana").len(), reviewer.facts("bruno").len(), reviewer.get(&first).status), (0, 1, 404));
    assert_eq!([0, 1].map(|_| reviewer.send("DELETE", &second, "", "").status), [204, 404]);
    assert!(reviewer.facts("bruno").is_empty());
}

#[test]
fn a_reviewer_with_an_outdated_version_is_told_who_changed_it() {
    let site = Site::start();
    let (feed, [desk, ward]) =
        (site.client("ehr", Role::Authoritative), ["desk", "ward"].map(|name| site.client(name, Role::Reviewer)));
    let [warfarin, _] = ["warfarin", "apixaban"].map(|drug| feed.write(order("ana", drug))["fact"].clone());
    let item = format!("/v1/reviews/{}", desk.get("/v1/reviews").ok()["items"][0]["entry"]);
    let version = || desk.get(&item).ok()["version"].clone();
    desk.post(&item, json!({"action": "reject", "fact": warfarin, "reason": "switched", "version": version()})).ok();
    assert_eq!(desk.facts("ana")[0]["drug"], "apixaban");
    let undo = format!("{item}/undo?version={}", version());
    assert_eq!(ward.send("POST", &undo, "", "").status, 204);
    ward.post(&item, json!({"action": "approve", "version": version()})).ok();
    let late = desk.send("POST", &undo, "", "");
    assert!(late.status == 409 && late.text().contains("ward"), "{}", late.text());
    assert_eq!(desk.facts("ana").len(), 2);
}
