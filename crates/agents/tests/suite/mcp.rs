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

/// A request of revision 2026-07-28, which has no handshake.
fn current(method: &str, params: &str) -> String {
    let meta = r#""_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}"#;
    format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {{{params} {meta}}}}}"#)
}

#[test]
fn the_protocol_version_is_negotiated_and_checked() {
    let site = Site::start(None);
    let token = agent(&site);
    for (version, status) in [("2025-06-18", 200), ("1999-01-01", 400)] {
        assert_eq!(site.post("/mcp", &token, &[("mcp-protocol-version", version)], PING).0, status);
    }
    for (asked, agreed) in [("2025-03-26", "2025-03-26"), ("2024-11-05", "2025-11-25")] {
        let params = json!({"protocolVersion": asked, "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
        assert_eq!(site.post("/mcp", &token, &[], &message.to_string()).1["result"]["protocolVersion"], agreed);
    }
    let discover = |version| {
        let headers = [("mcp-protocol-version", version), ("mcp-method", "server/discover")];
        site.post("/mcp", &token, &headers, &current("server/discover", ""))
    };
    let versions = json!(["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]);
    assert_eq!(discover("2026-07-28").1["result"]["supportedVersions"], versions);
    assert_eq!(discover("2025-11-25").0, 400);
}

#[test]
fn tools_are_described_by_flat_schemas_with_no_nullable_type() {
    let site = Site::start(None);
    let listed = site.post("/mcp", &agent(&site), &[], &PING.replace("ping", "tools/list")).1;
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(tools.len() >= 12);
    for tool in tools {
        assert!(tool["description"].as_str().unwrap().ends_with('.'), "{tool}");
        assert_eq!(tool["inputSchema"]["type"], "object", "{tool}");
        for argument in tool["inputSchema"]["properties"].as_object().unwrap().values() {
            assert!(argument["type"].is_string() && argument.get("format").is_none(), "{tool}");
        }
    }
}

#[test]
fn a_number_keeps_its_digits_through_the_relay() {
    let site = Site::start(None);
    let write = r#"{"kind": "lab", "analyte": "Potassium", "value": 4.30, "unit": "mmol/L"}"#;
    let message = current("tools/call", &format!(r#""name": "propose_write", "arguments": {write},"#));
    let mut output = Vec::new();
    Relay::new(&site.url, &agent(&site)).unwrap().run(message.as_bytes(), &mut output).unwrap();
    let answer: Value = serde_json::from_slice(&output).unwrap();
    let item = format!("/v1/reviews/{}", answer["result"]["structuredContent"]["entry"]);
    let held = site.get(&item, &site.token(&Grant::new("nurse", Role::Reviewer)));
    assert_eq!(held["subject"]["write"]["write"]["value"], "4.30", "{answer}");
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
