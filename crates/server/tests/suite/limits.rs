//! Slow clients and large bodies.

use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use chartgate_core::Role;
use chartgate_server::limits::{BODY_BUDGET_BYTES, DOCUMENT_BYTES_MAX, HEADER_BYTES_MAX, UPLOADS_MAX};

use crate::harness::{Site, glucose, rest};

const DOCUMENTS: &str = "/v1/patients/p1/documents";

#[test]
fn a_stalled_client_is_cut_off() {
    let site = Site::with_timeout(Duration::from_secs(1));
    let silent = TcpStream::connect(site.address).unwrap();
    let stalled = site.client("lab", Role::Authoritative).begin("/v1/writes", "application/json", 100);
    assert!(rest(stalled).starts_with("HTTP/1.1 408"));
    assert_eq!(rest(silent), "");
}

#[test]
fn an_announced_excess_is_refused_before_it_is_sent() {
    let site = Site::start();
    let stream = site.client("app", Role::Filer).begin(DOCUMENTS, "application/pdf", DOCUMENT_BYTES_MAX + 1);
    assert!(rest(stream).starts_with("HTTP/1.1 413"));
    let stream = site.holding(&"x".repeat(HEADER_BYTES_MAX)).begin(DOCUMENTS, "application/pdf", 0);
    assert!(rest(stream).starts_with("HTTP/1.1 431"));
}

#[test]
fn stalled_uploads_hold_up_no_write() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    let _uploads: Vec<_> = (0..=UPLOADS_MAX).map(|_| feed.begin(DOCUMENTS, "application/pdf", 1 << 20)).collect();
    assert_eq!(feed.write(glucose("p1", 1))["verdict"], "admit");
    assert_eq!(feed.facts("p1").len(), 1);
}

#[test]
fn a_spent_budget_turns_large_bodies_away_and_lets_writes_through() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    let spent = site.app.budgeted(vec![0; BODY_BUDGET_BYTES]).unwrap();
    let padded = format!("{}{}", " ".repeat(100_000), glucose("p1", 1));
    let refused = feed.send("POST", "/v1/writes", "application/json", &padded);
    assert_eq!((refused.status, refused.headers["retry-after"].to_str().unwrap()), (429, "1"));
    assert_eq!(feed.write(glucose("p1", 2))["verdict"], "admit");
    drop(spent);
    assert_eq!(feed.send("POST", "/v1/writes", "application/json", &padded).ok()["verdict"], "admit");
}

#[test]
fn a_client_that_is_still_sending_sees_its_refusal() {
    let site = Site::start();
    let mut stream = site.holding("cg_unknown").begin(DOCUMENTS, "application/pdf", 20 << 20);
    stream.write_all(&vec![0; 20 << 20]).unwrap();
    assert!(rest(stream).starts_with("HTTP/1.1 401"));
}
