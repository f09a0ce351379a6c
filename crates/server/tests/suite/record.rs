//! Documents, reviews, administration and proofs.

use chartgate_core::Role;
use chartgate_ledger::{Consistency, Receipt, VerifierKey};
use chartgate_samples::{Builder, Sex, date};
use serde_json::{Value, json};

use crate::harness::{Site, glucose, order};

fn report(name: &str) -> Vec<u8> {
    let builder = Builder::new(1).plain().patient(name, date(1984, 6, 21), Sex::Female).collected(date(2024, 3, 17));
    builder.results(&[("Glucose", 97.0), ("HbA1c", 5.4)]).unwrap().build().bytes
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn a_filed_report_gives_facts_that_lead_back_to_it() {
    let site = Site::start();
    let (filer, reviewer) = (site.client("app", Role::Filer), site.client("doctor", Role::Reviewer));
    let bytes = report("Ana Example");
    let filed = filer.send("POST", "/v1/patients/p1/documents?name=march.pdf", "application/pdf", &bytes).ok();
    assert_eq!(Vec::from_iter(filed["decisions"].as_array().unwrap().iter().map(|row| &row["verdict"])), ["admit"; 2]);
    assert_eq!(filer.send("POST", "/v1/patients/p1/documents", "", &bytes).ok()["repeated"], true);
    let document = format!("/v1/documents/{}", filed["document"].as_str().unwrap());
    assert_eq!(reviewer.get("/v1/patients/p1/documents").ok()["documents"][0]["name"], "march.pdf");
    assert_eq!(length(&reviewer.get(&document).ok()["rows"]), 2);
    assert_eq!(reviewer.get(&format!("{document}/original")).body, bytes);
    assert!(reviewer.get(&format!("{document}/pages/1")).body.starts_with(b"\x89PNG"));
    assert_eq!(reviewer.get(&format!("{document}/pages/9")).status, 404);
    assert!(site.agent("p1").get(&format!("{document}/text")).ok()["pages"][0].as_str().unwrap().contains("97"));
    assert_eq!(site.agent("p2").get(&format!("{document}/text")).status, 404);

    let fact = format!("/v1/facts/{}", filed["decisions"][0]["fact"]);
    assert_eq!(reviewer.get(&fact).ok()["basis"], "document");
    assert_eq!(reviewer.get(&format!("{fact}/why")).ok()["supports"][0]["page"]["row"]["page"], 1);
    assert_eq!(reviewer.post(&format!("{fact}/confirm"), json!({})).status, 409);
    let trends = reviewer.get("/v1/patients/p1/trends?test=glucose&unit=mmol/L").ok();
    assert!(trends["trends"][0]["points"][0]["value"].as_str().unwrap().starts_with("5."));
}

#[test]
fn an_upload_is_refused_with_its_cause() {
    let site = Site::start();
    let (filer, path) = (site.client("app", Role::Filer), "/v1/patients/p1/documents");
    assert_eq!(filer.send("POST", path, "application/pdf", "").status, 422);
    assert_eq!(filer.send("POST", path, "multipart/form-data; boundary=x", "--x").status, 415);
    assert_eq!(filer.send("POST", &format!("{path}?extract=non"), "", report("Ana Example")).status, 400);
    assert_eq!(site.agent("p2").send("POST", path, "", "").status, 403);
}

#[test]
fn another_persons_report_waits_until_a_reviewer_settles_it() {
    let site = Site::start();
    let (filer, reviewer) = (site.client("app", Role::Filer), site.client("doctor", Role::Reviewer));
    for patient in ["p1", "p2"] {
        let (path, person) = (format!("/v1/patients/{patient}"), json!({ "name": "Bea Sample", "born": "1984-06-21" }));
        assert_eq!(filer.send("PUT", &path, "application/json", person.to_string()).status, 204);
        filer.send("POST", &format!("{path}/documents"), "", report("Ana Example")).ok();
        assert!(reviewer.facts(patient).is_empty());
    }
    reviewer.post("/v1/patients/p1/identity", json!({ "confirm": ["Ana Example"] })).ok();
    let document = reviewer.get("/v1/patients/p2/documents").ok()["documents"][0]["document"].clone();
    reviewer.post(&format!("/v1/documents/{}/settle", document.as_str().unwrap()), json!({ "accept": true })).ok();
    assert_eq!(["p1", "p2"].map(|patient| reviewer.facts(patient).len()), [2, 2]);
    assert_eq!(length(&reviewer.get("/v1/patients/p1").ok()["names"]), 2);
    assert_eq!(reviewer.get("/v1/patients?limit=1").ok()["next"], "1");
    assert_eq!(reviewer.get("/v1/patients?cursor=1").ok()["patients"][0]["patient"], "p2");
}

#[test]
fn a_reviewer_takes_the_page_in_place_of_a_false_claim() {
    let site = Site::start();
    let (filer, reviewer) = (site.client("app", Role::Filer), site.client("doctor", Role::Reviewer));
    let filed = filer.send("POST", "/v1/patients/p1/documents?extract=none", "", report("Ana Example")).ok();
    assert!(reviewer.facts("p1").is_empty());
    let claim =
        json!({ "patient": "p1", "kind": "lab", "analyte": "Glucose", "value": 79, "document": filed["document"] });
    let item = format!("/v1/reviews/{}", site.agent("p1").write(claim)["entry"]);
    assert_eq!(reviewer.get(&item).ok()["subject"]["write"]["page_says"]["value"], "97");
    assert_eq!(reviewer.post(&item, json!({ "action": "take-page" })).ok()["verdict"], "admit");
    assert_eq!(reviewer.facts("p1")[0]["value"], "97");
}

#[test]
fn a_reviewer_approves_corrects_rejects_and_undoes() {
    let site = Site::start();
    let (agent, reviewer) = (site.agent("p1"), site.client("doctor", Role::Reviewer));
    let [first, second, third] = [1, 2, 3].map(|n| agent.write(glucose("p1", n))["entry"].clone());
    let (item, approve) = (format!("/v1/reviews/{first}"), json!({ "action": "approve", "reason": "seen" }));
    assert_eq!(agent.post(&item, approve.clone()).status, 403);
    assert_eq!(reviewer.post(&item, json!({ "action": "shrug" })).status, 422);
    assert_eq!(reviewer.post(&item, approve.clone()).ok()["verdict"], "admit");
    assert_eq!(reviewer.post(&item, approve).status, 409);
    assert_eq!(reviewer.post(&format!("{item}/undo"), json!({})).status, 204);
    assert!(reviewer.facts("p1").is_empty());
    assert_eq!(length(&reviewer.get("/v1/reviews?patient=p1").ok()["items"]), 3);

    let mut corrected = glucose("p1", 2);
    corrected["value"] = "101".into();
    let reviews = json!({ "reviews": [
        { "entry": second, "action": "correct", "write": corrected, "reason": "a typing slip" },
        { "entry": 999_999, "action": "approve" },
        { "entry": third, "action": "reject" },
    ]});
    assert_eq!(agent.post("/v1/reviews", reviews.clone()).status, 403);
    let decisions = reviewer.post("/v1/reviews", reviews).ok()["decisions"].clone();
    assert_eq!([0, 1, 2].map(|n| decisions[n]["verdict"].clone()), ["admit", "error", "reject"]);
    reviewer.post("/v1/facts", json!({ "write": glucose("p1", 4) })).ok();
    assert_eq!(Vec::from_iter(reviewer.facts("p1").iter().map(|fact| &fact["value"])), ["101", "97.0"]);
}

#[test]
fn a_care_read_names_what_a_conflict_withholds() {
    let site = Site::start();
    let (feed, reviewer) = (site.client("ehr", Role::Authoritative), site.client("doctor", Role::Reviewer));
    feed.write(order("p1", "warfarin"));
    feed.write(order("p1", "apixaban"));
    assert_eq!(length(&reviewer.get("/v1/patients/p1/facts?purpose=care").ok()["withheld"]), 2);
    assert_eq!(length(&reviewer.facts("p1")[0]["conflicts"]), 1);
}

#[test]
fn a_mapping_is_made_and_taken_back() {
    let site = Site::start();
    let (mut write, reviewer) = (glucose("p1", 1), site.client("doctor", Role::Reviewer));
    write["analyte"] = "ZX-17".into();
    site.client("lab", Role::Authoritative).write(write);
    let mapping = json!({ "source": "lab", "field": "name", "from": "ZX-17", "to": "Glucose" });
    assert_eq!(reviewer.post("/v1/mappings", mapping.clone()).ok()["changed"], 1);
    assert_eq!(reviewer.get("/v1/mappings").ok()["mappings"], json!([mapping]));
    assert_eq!(reviewer.send("DELETE", "/v1/mappings?source=lab&field=name&from=ZX-17", "", "").ok()["changed"], 1);
}

#[test]
fn an_admin_loads_a_policy_recalls_and_erases() {
    let site = Site::start();
    let (admin, reviewer) = (site.client("root", Role::Admin), site.client("doctor", Role::Reviewer));
    let before = admin.get("/v1/policy").ok();
    let text = format!("{}\n# Ours.\n", before["text"].as_str().unwrap());
    assert_eq!(admin.send("PUT", "/v1/policy", "application/toml", "nonsense =").status, 422);
    assert_eq!(reviewer.send("PUT", "/v1/policy", "application/toml", &text).status, 403);
    assert_ne!(admin.send("PUT", "/v1/policy", "application/toml", &text).ok()["digest"], before["digest"]);

    let feed = site.client("lab", Role::Authoritative);
    feed.write(glucose("p1", 1));
    let preview = admin.post("/v1/recalls", json!({ "source": "lab" })).ok();
    assert_eq!((&preview["counts"]["withdrawn"], &preview["facts"]), (&json!(1), &json!([])));
    assert_eq!(reviewer.facts("p1").len(), 1);
    admin.post("/v1/recalls", json!({ "source": "lab", "apply": true })).ok();
    assert!(reviewer.facts("p1").is_empty());
    assert_eq!(feed.post("/v1/writes", glucose("p1", 2)).status, 401);

    assert_eq!(reviewer.send("DELETE", "/v1/patients/p1", "", "").status, 403);
    assert_eq!(admin.send("DELETE", "/v1/patients/p1", "", "").status, 204);
    assert_eq!(reviewer.get("/v1/patients/p1").status, 404);
}

#[test]
fn proofs_verify_with_the_public_key_alone() {
    let site = Site::start();
    let (feed, reviewer) = (site.client("lab", Role::Authoritative), site.client("doctor", Role::Reviewer));
    let key: VerifierKey = feed.get("/v1/ledger/key").ok()["key"].as_str().unwrap().parse().unwrap();
    let earlier = feed.get("/v1/ledger/checkpoint").text().to_owned();
    let entry = feed.write(glucose("p1", 1))["entry"].clone();
    for (client, query) in [(&feed, ""), (&reviewer, "?open=true")] {
        let receipt = client.get(&format!("/v1/ledger/receipts/{entry}{query}")).ok();
        assert_eq!(serde_json::from_value::<Receipt>(receipt).unwrap().verify(&key).unwrap().0.id, entry);
    }
    let size = key.checkpoint(&earlier).unwrap().size;
    let proof: Consistency =
        serde_json::from_value(feed.get(&format!("/v1/ledger/consistency?from={size}")).ok()).unwrap();
    assert!(proof.verify(&key, &earlier).unwrap().size > size);

    let newest = reviewer.get("/v1/audit?patient=p1&limit=1").ok();
    assert_eq!(newest["entries"][0]["action"], "read");
    let older = reviewer.get(&format!("/v1/audit?patient=p1&cursor={}", newest["next"].as_str().unwrap())).ok();
    assert_eq!(older["entries"][0]["entry"], entry);
}
