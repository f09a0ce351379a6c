//! Single writes, tokens, and writes that race.

use std::sync::Barrier;

use chartgate_core::Role;
use chartgate_gateway::Submission;
use serde_json::{Value, json};

use crate::harness::{Client, NDJSON, Site, glucose, order};

fn race(client: &Client<'_>, writes: Vec<Value>) -> Vec<Value> {
    let start = Barrier::new(writes.len());
    let send = |write| {
        start.wait();
        client.write(write)
    };
    std::thread::scope(|scope| {
        let racers: Vec<_> = writes.into_iter().map(|write| scope.spawn(|| send(write))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

#[test]
fn every_verdict_is_a_200_and_only_an_admission_makes_a_fact() {
    let site = Site::start();
    let (feed, agent) = (site.client("lab", Role::Authoritative), site.agent("p1"));
    assert_eq!(feed.write(glucose("p1", 1))["verdict"], "admit");
    assert_eq!(agent.write(glucose("p1", 2))["verdict"], "hold");
    assert_eq!(agent.write(glucose("p2", 3))["verdict"], "reject");
    let facts = feed.facts("p1");
    assert_eq!((facts.len(), &facts[0]["value"], &facts[0]["basis"]), (1, &json!("97.0"), &json!("source")));
    let rejected = site.client("root", Role::Admin).get("/v1/rejected").ok();
    assert_eq!(rejected["rejected"][0]["write"]["patient"], "p2");
}

#[test]
fn each_fault_has_its_status() {
    let site = Site::start();
    let (feed, agent) = (site.client("lab", Role::Authoritative), site.agent("p1"));
    let post = |media_type, body: &str| feed.send("POST", "/v1/writes", media_type, body).status;
    assert_eq!(post("application/json", "{"), 400);
    assert_eq!(post("application/json", r#"{"patient": "p1", "kind": "lab"}"#), 422);
    assert_eq!(post("application/json", &" ".repeat(2 << 20)), 413);
    let unread = feed.send("POST", "/v1/writes", "text/csv", "a,b");
    assert_eq!((unread.status, unread.headers["connection"].to_str().unwrap()), (415, "close"));
    assert_eq!(post("Application/JSON; charset=utf-8", &format!("\u{feff}{}", glucose("p1", 1))), 200);
    assert_eq!(feed.get("/v1/nothing").status, 404);
    assert_eq!(feed.get("/v1/facts/999999").status, 404);
    assert_eq!(feed.get("/v1/facts/seven").status, 400);
    assert_eq!(feed.get("/v1/patients/p1/facts?purpose=fun").status, 400);
    let refused = feed.get("/v1/writes");
    assert_eq!((refused.status, refused.headers["allow"].to_str().unwrap()), (405, "POST"));
    assert_eq!(agent.get("/v1/patients/p1/facts").status, 403);
    assert_eq!(agent.get("/v1/patients/p1/facts?purpose=context").status, 200);
    assert_eq!(agent.get("/v1/patients/p2/facts?purpose=context").status, 403);
    for path in ["/v1/reviews", "/v1/tokens", "/v1/audit", "/v1/policy", "/v1/patients", "/metrics"] {
        assert_eq!(agent.get(path).status, 403, "{path}");
    }
}

#[test]
fn concurrent_duplicates_give_one_fact() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    let decisions = race(&feed, vec![glucose("p1", 1); 24]);
    assert!(decisions.iter().all(|decision| *decision == decisions[0] && decision["verdict"] == "admit"));
    assert_eq!(feed.facts("p1").len(), 1);
}

#[test]
fn concurrent_conflicts_are_found_and_each_client_gets_its_own_answer() {
    let site = Site::start();
    let mut writes = Vec::new();
    for patient in 0..12 {
        for drug in ["warfarin", "apixaban"] {
            writes.push(order(&format!("p{patient}"), drug));
            writes.last_mut().unwrap()["id"] = format!("{patient}-{drug}").into();
        }
    }
    let decisions = race(&site.client("ehr", Role::Authoritative), writes.clone());
    assert!(writes.iter().zip(&decisions).all(|(write, decision)| write["id"] == decision["id"]));
    for pair in decisions.chunks(2) {
        assert_eq!(pair.iter().filter(|decision| decision.to_string().contains("drug-conflict")).count(), 1);
    }
    assert_eq!(site.client("doctor", Role::Reviewer).get("/v1/reviews").ok()["items"].as_array().unwrap().len(), 12);
}

#[test]
fn a_new_policy_an_erasure_and_a_revocation_reach_every_patients_writes() {
    let site = Site::start();
    let (feed, admin) = (site.client("ehr", Role::Authoritative), site.client("root", Role::Admin));
    let patients: Vec<_> = (0..12).map(|n| format!("p{n}")).collect();
    let send_to_all = |write: &dyn Fn(&str) -> Value| -> Vec<_> {
        patients.iter().map(|patient| feed.post("/v1/writes", write(patient))).collect()
    };
    send_to_all(&|patient| order(patient, "metformin"));
    send_to_all(&|patient| glucose(patient, 1));

    admin.send("PUT", "/v1/policy", "", "[conflicts]\npairs = [[\"metformin\", \"lisinopril\"]]").ok();
    assert!(
        send_to_all(&|patient| order(patient, "lisinopril")).iter().all(|sent| sent.text().contains("drug-conflict"))
    );

    for patient in &patients[..4] {
        assert_eq!(admin.send("DELETE", &format!("/v1/patients/{patient}"), "", "").status, 204);
        assert_eq!(feed.write(glucose(patient, 2))["verdict"], "admit");
        assert_eq!(feed.facts(patient).len(), 1);
    }

    send_to_all(&|patient| glucose(patient, 3));
    admin.send("DELETE", &format!("/v1/tokens/{}", feed.get("/v1/whoami").ok()["credential"]), "", "");
    for patient in &patients {
        let submission = Submission {
            caller: site.app.gateway().credentials().cached_caller(&feed.token).unwrap(),
            write: serde_json::from_str(&glucose(patient, 4).to_string()).unwrap(),
        };
        assert_eq!(site.submit(submission).unwrap_err().status, 401);
    }
}

#[test]
fn revocation_is_immediate_and_takes_minted_tokens_with_it() {
    let site = Site::start();
    let admin = site.client("root", Role::Admin);
    let issued = admin.post("/v1/tokens", json!({ "source": "app", "role": "filer" })).ok();
    let application = site.holding(issued["token"].as_str().unwrap());
    let minting = json!({ "agent": "scribe", "patient": "p1", "seconds": 600 });
    let minted = application.post("/v1/tokens/mint", minting.clone()).ok();
    assert_eq!(minted["role"], "untrusted");
    let agent = site.holding(minted["token"].as_str().unwrap());
    assert_eq!(agent.post("/v1/tokens/mint", minting).status, 403);
    assert_eq!(application.post("/v1/tokens", json!({ "source": "x", "role": "admin" })).status, 403);
    assert_eq!(admin.post("/v1/tokens", json!({ "source": "x", "role": "filer", "pateint": "p1" })).status, 422);
    for client in [&application, &agent] {
        assert_eq!(client.write(glucose("p1", 1))["verdict"], "hold");
    }

    assert_eq!(admin.send("DELETE", &format!("/v1/tokens/{}", issued["credential"]), "", "").status, 204);
    for client in [&application, &agent] {
        assert_eq!(client.post("/v1/writes", glucose("p1", 2)).status, 401);
        assert_eq!(client.send("POST", "/v1/writes", NDJSON, glucose("p1", 2).to_string()).status, 401);
    }
    let listed = admin.get("/v1/tokens").ok();
    assert_eq!(listed["credentials"].as_array().unwrap().iter().filter(|found| found["live"] == false).count(), 2);
}
