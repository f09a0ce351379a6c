//! Questions about a block, and remembered replies.

use chartgate_core::Role;
use serde_json::{Value, json};

use crate::harness::Site;

const REPORT: &str = "Harbour Lane Laboratory\nPatient: Ana Example\nCollected: 2024-03-14\n\n\
    Test          Result    Unit      Reference range\n\
    Sodium        139       mmol/L    135 - 145\n\
    Glucose       92        mg/dL     70 - 99\n\n\
    Vorpal series\n\
    Glucose       31        mg/dL\n";

#[test]
fn a_reviewer_answers_for_a_document_and_then_for_its_laboratory() {
    let site = Site::start();
    let (filer, reviewer) = (site.client("app", Role::Filer), site.client("desk", Role::Reviewer));
    let file = |patient| filer.send("POST", &format!("/v1/patients/{patient}/documents"), "text/plain", REPORT).ok();
    let put = |path: &str, body: Value| reviewer.send("PUT", path, "application/json", body.to_string());
    let filed = file("ana");
    let (document, id) =
        (format!("/v1/documents/{}", filed["document"].as_str().unwrap()), &filed["questions"][0]["id"]);
    assert_eq!([&filed["decisions"][2]["question"], &reviewer.get(&document).ok()["rows"][2]["question"]], [id, id]);
    assert_eq!(reviewer.get(&format!("{document}/questions")).ok()["questions"], filed["questions"]);

    let question = format!("{document}/questions/{}", id.as_str().unwrap());
    assert_eq!(filer.send("PUT", &question, "application/json", r#"{"reply": "results"}"#).status, 403);
    assert_eq!(put(&format!("{document}/questions/none"), json!({"reply": "results"})).status, 404);
    for body in [json!({"reply": "results", "specimem": "urine"}), json!({"reply": "not-results", "specimen": "urine"})]
    {
        assert_eq!(put(&question, body).status, 422);
    }
    let replied = put(&question, json!({"reply": "results", "specimen": "ichor"})).ok();
    let fact = &replied["differences"][0]["fact"];
    assert_eq!(reviewer.get(&format!("/v1/facts/{fact}/why")).ok()["fact"]["as_printed"], true);
    assert_eq!(file("ben")["questions"][0]["answer"]["inherited"], true);

    let remembered = format!("/v1/replies/{}", reviewer.get("/v1/replies").ok()["replies"][0]["id"]);
    assert_eq!(put(&remembered, json!({"reply": "not-results"})).ok()["differences"][1]["withdrawn"], true);
    assert_eq!(reviewer.facts("ben").len(), 2);
    assert_eq!(reviewer.send("DELETE", &remembered, "", "").ok()["questions"][0]["id"], *id);
}
