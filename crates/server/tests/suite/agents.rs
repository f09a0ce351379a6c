//! Checking without storing, and the routes of agents.

use chartgate_core::{Caller, Role};
use serde_json::{Value, json};

use crate::harness::{Site, glucose, order};

const REPORT: &str = "Patient: Ana Example\n\nTest      Result   Unit     Range\nSodium    139      mmol/L   135 - 145\n\
    Chloride  101      mmol/L   98 - 107\n";
const FORM: &str = "multipart/form-data; boundary=edge";

fn form(parts: &[(&str, &str)]) -> String {
    let part = |(name, body): &(&str, &str)| {
        format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{body}\r\n")
    };
    parts.iter().map(part).collect::<String>() + "--edge--\r\n"
}

#[test]
fn claims_are_checked_and_text_is_given_without_storing_anything() {
    let site = Site::start();
    let client = site.client("pipeline", Role::Filer);
    let entries = || site.app.gateway().ledger().audit(&Caller::operator(), None, None, 100).unwrap().len();
    let before = entries();
    let claims = r#"[{"analyte": "Sodium", "value": 139}, {"analyte": "Sodium", "value": 135}, {"value": 1}]"#;
    let checked = client.send("POST", "/v1/check", FORM, form(&[("claims", claims), ("report", REPORT)])).ok();
    let verdicts = Vec::from_iter(checked["claims"].as_array().unwrap().iter().map(|claim| &claim["verdict"]));
    assert_eq!(verdicts, ["admit", "hold", "hold"]);
    assert!(checked["omitted"][0]["message"].as_str().unwrap().contains("Chloride"));
    let letter = "Medications:\n1. Apixaban 5 mg b.i.d.\n";
    let doses = json!(["5 mg", "50 mg"].map(|dose| json!({"kind": "medication", "drug": "apixaban", "dose": dose})))
        .to_string();
    let checked = client.send("POST", "/v1/check", FORM, form(&[("claims", &doses), ("report", letter)])).ok();
    assert_eq!([&checked["claims"][0]["verdict"], &checked["claims"][1]["verdict"]], ["admit", "hold"]);
    assert_eq!(checked["claims"][1]["proved"]["dose"], "5 mg");
    assert!(client.send("POST", "/v1/text", "", REPORT).ok()["pages"][0].as_str().unwrap().contains("Sodium  139"));
    assert_eq!(client.get("/v1/schemas/claims").ok()["required"], json!(["claims"]));
    assert_eq!(entries(), before);

    assert_eq!(client.send("POST", "/v1/check", FORM, form(&[("report", REPORT)])).status, 422);
    assert_eq!(client.send("POST", "/v1/check", FORM, "--edge\r\nbroken").status, 400);
    assert_eq!(client.post("/v1/check", json!({})).status, 415);
    assert_eq!(client.send("POST", "/v1/patients/ana/documents?extract=model", "", REPORT).status, 422);
}

#[test]
fn an_agent_remembers_looks_up_and_acts() {
    let site = Site::start();
    let policy =
        r#"actions = [{ name = "retest", roles = ["untrusted"], cites = [{ kind = "lab" }], reviewer = true }]"#;
    site.app.gateway().settings().load_policy(&Caller::operator(), policy).unwrap();
    let (agent, feed) = (site.agent("ana"), site.client("lab", Role::Authoritative));
    let (reviewer, admin) = (site.client("desk", Role::Reviewer), site.client("admin", Role::Admin));
    let fact = feed.write(glucose("ana", 1))["fact"].clone();
    agent.get("/v1/patients/ana/facts?purpose=context").ok();

    let note = agent.post("/v1/patients/ana/notes", json!({"text": "fasting"})).ok()["note"].clone();
    assert_eq!(agent.get("/v1/patients/ana/notes").ok()["notes"][0]["verified"], false);
    assert_eq!(reviewer.get(&format!("/v1/lineage/{note}")).ok()["facts"], json!([fact]));
    assert_eq!(agent.send("DELETE", &format!("/v1/notes/{note}"), "", "").status, 204);
    let held = agent.write(order("ana", "metformin"))["entry"].clone();
    assert_eq!(agent.get(&format!("/v1/writes/{held}")).ok()["waiting"], true);

    let text = admin.post("/v1/references", json!({"title": "Glucose", "text": "Repeat it fasting."})).ok();
    assert_eq!(agent.get("/v1/references?query=fasting").ok()["references"][0], text);
    assert_eq!(admin.send("DELETE", &format!("/v1/references/{}", text["reference"]), "", "").status, 204);

    assert_eq!(agent.get("/v1/action-rules").ok()["actions"][0]["name"], "retest");
    let asked = agent.post("/v1/patients/ana/actions", json!({"action": "retest", "cites": [fact]})).ok();
    assert_eq!(reviewer.get("/v1/actions").ok()["actions"][0], asked);
    let path = format!("/v1/actions/{}", asked["entry"]);
    assert_eq!(agent.post(&path, json!({"action": "approve"})).status, 403);
    assert_eq!(reviewer.post(&path, json!({"action": "approve"})).ok()["state"], "permitted");
    let redemption = json!({"permit": agent.get(&path).ok()["permit"], "patient": "ana", "action": "retest"});
    let redeem = || -> Value { feed.post("/v1/permits/redeem", redemption.clone()).ok()["redeemed"].take() };
    assert_eq!([redeem(), redeem()], [true, false]);
    assert_eq!(feed.get("/v1/permits/key").ok()["crv"], "Ed25519");
}
