//! Logs, metrics, transport and shutdown.

use std::io::Write;

use chartgate_core::Role;
use chartgate_server::Transport;
use serde_json::Value;

use crate::harness::{NDJSON, Site, glucose, rest};

#[test]
fn logs_and_metrics_name_routes_and_never_patients() {
    let mut site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    feed.write(glucose("secret", 1));
    let id = feed.get("/v1/patients/secret/facts").headers["x-request-id"].to_str().unwrap().to_owned();
    feed.get("/v1/secret?secret=secret");
    feed.get("/v1/facts/secret");
    let metrics = site.client("monitor", Role::Admin).get("/metrics").text().to_owned();
    assert!(metrics.contains("chartgate_writes_total{verdict=\"admit\"} 1\n"), "{metrics}");
    assert!(metrics.contains("{route=\"/v1/facts/{fact}\",method=\"GET\",status=\"400\"} 1\n"), "{metrics}");

    let token = feed.token;
    let log = site.stop();
    let line: Value = serde_json::from_str(log.lines().find(|line| line.contains(&id)).unwrap()).unwrap();
    assert_eq!((&line["route"], &line["status"]), (&"/v1/patients/{patient}/facts".into(), &200.into()));
    for text in [log, metrics] {
        assert!(["secret", "Glucose", &token].iter().all(|word| !text.contains(word)), "{text}");
    }
}

#[test]
fn metrics_have_the_names_and_labels_in_the_manual() {
    let site = Site::start();
    site.client("lab", Role::Authoritative).write(glucose("p1", 1));
    let metrics = site.client("monitor", Role::Admin).get("/metrics").text().to_owned();
    for start in [
        r#"chartgate_http_requests_total{route="/v1/writes",method="POST",status="200"} 1"#,
        r#"chartgate_http_request_seconds_bucket{route="/v1/writes",le="0.0025"} "#,
        r#"chartgate_http_request_seconds_bucket{route="/v1/writes",le="30"} "#,
        r#"chartgate_http_request_seconds_count{route="/v1/writes"} 1"#,
        r#"chartgate_writes_total{verdict="reject"} 0"#,
        "chartgate_write_groups_total 1",
        "chartgate_connections ",
        "chartgate_checkpoint_timestamp_seconds ",
        "chartgate_log_lines_dropped_total ",
    ] {
        assert!(metrics.lines().any(|line| line.starts_with(start)), "{start} is not in {metrics}");
    }
}

#[test]
fn events_of_libraries_are_never_logged() {
    let mut site = Site::start();
    tracing::dispatcher::with_default(&site.log.subscriber(), || {
        tracing::error!(target: "rmcp::service", "a request's body");
        tracing::error!(target: "chartgate_fhir::forwarding", "a \"quoted\"\ncause");
    });
    let log = site.stop();
    assert!(log.contains(r#"Z","level":"error","message":"a \"quoted\"\ncause"}"#) && !log.contains("body"), "{log}");
}

#[test]
fn shutdown_lets_a_request_finish() {
    let mut site = Site::start();
    let [first, second] = [1, 2].map(|n| format!("{}\n", glucose("p1", n)));
    let mut stream = site.client("lab", Role::Authoritative).begin("/v1/writes", NDJSON, first.len() + second.len());
    stream.write_all(first.as_bytes()).unwrap();
    stream.peek(&mut [0]).unwrap();
    site.app.stop();
    stream.write_all(second.as_bytes()).unwrap();
    assert_eq!(rest(stream).matches(r#""verdict":"admit""#).count(), 2);
    assert!(site.stop().ends_with("\"message\":\"stopped\"}\n"));
}

#[test]
fn plain_http_is_for_loopback_or_behind_a_proxy() {
    let allowed = |transport: Transport, address: &str| transport.check(address.parse().unwrap()).is_ok();
    assert!(allowed(Transport::Plain, "127.0.0.1:1") && allowed(Transport::Plain, "[::1]:1"));
    assert!(!allowed(Transport::Plain, "0.0.0.0:1") && !allowed(Transport::Plain, "[::]:1"));
    assert!(allowed(Transport::BehindProxy, "0.0.0.0:1"));
}
