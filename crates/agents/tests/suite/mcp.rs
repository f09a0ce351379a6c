//! MCP's refusals and notices. The official client's round of every tool is a step of CI.

use chartgate_agents::mcp::Relay;
use chartgate_core::{Caller, Role, Write};
use chartgate_gateway::{Grant, Submission};
use serde_json::{Value, json};

use crate::site::{POTASSIUM, Site, report};

const PING: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;

fn agent(site: &Site) -> String {
    site.token(&Grant::new("agent", Role::Untrusted).bound_to("ana"))
}

fn call(site: &Site, token: &str, tool: &str, arguments: &str) -> Value {
    let params = format!(r#"{{"name": "{tool}", "arguments": {arguments}}}"#);
    let message = format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}"#);
    site.post("/mcp", token, &[], &message).1["result"].take()
}

#[test]
fn only_a_models_token_is_served() {
    let site = Site::start(None);
    let status = |token: &str, headers| site.post("/mcp", token, headers, PING).0;
    for role in [Role::Authoritative, Role::Reviewer, Role::Filer] {
        assert_eq!(status(&site.token(&Grant::new("staff", role).bound_to("ana")), &[]), 403);
    }
    assert_eq!(status("cg_unknown", &[]), 401);
    assert_eq!(status(&agent(&site), &[("origin", "https://elsewhere.example")]), 403);
    assert_eq!(status(&agent(&site), &[]), 200);
}

#[test]
fn a_refusal_says_what_would_fix_it() {
    let site = Site::start(None);
    let (token, filer) = (agent(&site), site.token(&Grant::new("clinic", Role::Filer)));
    let filed = site.post("/v1/patients/ana/documents?extract=none", &filer, &[], &report(&[POTASSIUM])).1;
    let propose = |more: &str| {
        let write = format!(r#"{{"kind": "lab", "analyte": "Potassium", "document": {}, {more}}}"#, filed["document"]);
        call(&site, &token, "propose_write", &write)["structuredContent"].take()
    };
    let held = propose(r#""value": 5.1"#);
    assert!(held["findings"][0]["message"].as_str().unwrap().contains("4.30"));
    assert!(held["remedies"]["value-differs"].is_string());
    assert!(propose(r#""value": 4.30, "patient": "ben""#)["remedies"]["wrong-patient"].is_string());
    assert_eq!(propose(r#""value": 4.30"#)["verdict"], "admit");
    for (tool, arguments, hint) in [
        ("propose_write", r#"{"kind": "medication"}"#.to_owned(), "needs `drug`"),
        ("list_facts", r#"{"name": "Sodium"}"#.to_owned(), "expected `kind` or `cursor`"),
        ("read_document", json!({"document": filed["document"], "page": 0}).to_string(), "from 1 to 1"),
    ] {
        let refusal = call(&site, &token, tool, &arguments);
        assert!(refusal["isError"] == true && refusal["content"].to_string().contains(hint), "{refusal}");
    }
}

#[test]
fn a_paged_or_filtered_list_says_so() {
    let site = Site::start(None);
    let token = agent(&site);
    let list = |arguments: Value| call(&site, &token, "list_facts", &arguments.to_string())["structuredContent"].take();
    assert_eq!(list(json!({}))["complete"], true);
    let diagnosis = |number| {
        let write = json!({"patient": "ana", "kind": "diagnosis", "condition": format!("Condition {number}")});
        Submission { caller: Caller::operator().into(), write: Write::from_json(write.to_string().as_bytes()).unwrap() }
    };
    site.gateway.writes().submit(&Vec::from_iter((0..101).map(diagnosis))).unwrap();
    let first = list(json!({}));
    let (last, filtered) = (list(json!({"cursor": first["next"]})), list(json!({"kind": "allergy"})));
    for (page, facts, words) in [(first, 100, "There are more"), (last, 1, "continues"), (filtered, 0, "kind allergy")]
    {
        assert_eq!((page["facts"].as_array().unwrap().len(), &page["complete"]), (facts, &json!(false)));
        assert!(page["notice"].as_str().unwrap().contains(words));
    }
}

#[test]
fn the_relay_answers_every_request_and_outlives_bad_ones() {
    let site = Site::start(None);
    let relayed = |token: &str, input: &str| {
        let mut output = Vec::new();
        Relay::new(&format!("{}/mcp/", site.url), token).unwrap().run(input.as_bytes(), &mut output).unwrap();
        Vec::from_iter(serde_json::Deserializer::from_slice(&output).into_iter::<Value>().map(Result::unwrap))
    };
    let notification = r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#;
    let input =
        ["not json", "", notification, &"x".repeat(2 << 20), &PING.replace("ping", "approve"), PING].join("\r\n");
    let answers = relayed(&agent(&site), &input);
    let codes = Vec::from_iter(answers.iter().map(|answer| answer["error"]["code"].as_i64()));
    assert_eq!(codes, [Some(-32700), Some(-32603), Some(-32601), None]);
    let refused = relayed("cg_unknown", PING).remove(0);
    assert!(refused["id"] == 1 && refused["error"]["message"].as_str().unwrap().contains("401"));
}
