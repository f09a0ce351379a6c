//! Streams of writes and of envelopes.

use std::io::{BufRead, BufReader, Write};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use chartgate_core::{Caller, Role};
use chartgate_gateway::{Envelope, Grant};
use serde_json::value::to_raw_value;

use crate::harness::{NDJSON, Site, glucose, rest};

#[test]
fn a_bad_line_gets_its_own_error_and_costs_no_other() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    let [first, second, third] = [1, 2, 3].map(|n| glucose("p1", n));
    let long = "x".repeat(3 << 20);
    let body = format!("\u{feff}{first}\r\n\r\n{{\n{long}\n{second}\n{{\"kind\": \"lab\"}}\n{third}");
    let answers = feed.send("POST", "/v1/writes", NDJSON, body).lines();
    let brief = |answer: &serde_json::Value| match answer["id"].as_str() {
        Some(id) => format!("{id} {}", answer["verdict"].as_str().unwrap()),
        None => format!("line {} {}", answer["line"], answer["status"]),
    };
    let wanted = ["w1 admit", "line 3 400", "line 4 413", "w2 admit", "line 6 422", "w3 admit"];
    assert_eq!(Vec::from_iter(answers.iter().map(brief)), wanted);
    assert_eq!(feed.facts("p1").len(), 3);
    assert!(feed.send("POST", "/v1/writes", NDJSON, "").lines().is_empty());
}

#[test]
fn many_batches_are_answered_in_order_and_read_back_by_page() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    let body: String = (0..2100).map(|n| format!("{}\n", glucose("p1", n))).collect();
    let answers = feed.send("POST", "/v1/writes", NDJSON, body).lines();
    let (mut facts, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(query) = cursor {
        let page = feed.get(&format!("/v1/patients/p1/facts{query}")).ok();
        facts.extend(page["facts"].as_array().unwrap().iter().map(|fact| fact["id"].clone()));
        cursor = page["next"].as_str().map(|next| format!("?cursor={next}"));
    }
    assert_eq!(facts, Vec::from_iter((0..2100).map(|n| format!("w{n}"))));
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| answer["id"].clone())), facts);
}

#[test]
fn a_client_that_reads_nothing_until_it_has_sent_everything_gets_every_answer() {
    const LINES: usize = 100_000;
    let site = Site::start();
    // Both directions carry more than the system's buffers hold.
    let line = format!("{{{}\n", " ".repeat(100));
    let mut stream = site.client("lab", Role::Authoritative).begin("/v1/writes", NDJSON, line.len() * LINES);
    stream.write_all(line.as_bytes()).unwrap();
    stream.peek(&mut [0]).unwrap();
    stream.write_all(line.repeat(LINES - 1).as_bytes()).unwrap();
    let text = rest(stream);
    let numbers = text.lines().filter_map(|line| line.strip_prefix(r#"{"line":"#)?.split(',').next()?.parse().ok());
    assert!(numbers.collect::<Vec<usize>>().into_iter().eq(1..=LINES));
}

#[test]
fn a_stream_is_answered_as_it_goes_and_ends_when_its_token_is_revoked() {
    let site = Site::start();
    let feed = site.client("lab", Role::Authoritative);
    let credential = feed.get("/v1/whoami").ok()["credential"].as_u64().unwrap();
    let mut stream = feed.begin("/v1/writes", NDJSON, 1 << 20);
    let mut answers =
        BufReader::new(stream.try_clone().unwrap()).lines().map(Result::unwrap).filter(|line| line.starts_with('{'));
    writeln!(stream, "{}", glucose("p1", 1)).unwrap();
    assert!(answers.next().unwrap().contains(r#""verdict":"admit""#));
    site.app.gateway().credentials().revoke(&Caller::operator(), credential).unwrap();
    writeln!(stream, "{}", glucose("p1", 2)).unwrap();
    assert!(answers.next().unwrap().contains(r#""status":401"#));
    assert_eq!(answers.next(), None);
}

#[test]
fn a_relay_carries_a_signed_write_once_and_cannot_alter_it() {
    let site = Site::start();
    let (key, relay) = (Ed25519KeyPair::generate().unwrap(), site.agent("p1"));
    let public = key.public_key().as_ref().try_into().unwrap();
    let signer = site.app.gateway().credentials().add_signing_key(
        &Caller::operator(),
        &Grant::new("lab", Role::Authoritative),
        public,
    );
    let (key_id, now) = (signer.unwrap().credential.unwrap(), jiff::Timestamp::now().as_second());
    let aud = relay.get("/v1/ledger/key").ok()["store"].as_str().unwrap().to_owned();
    let [first, second] = [1, 2].map(|n| {
        let (iss, sub, write) = ("lab".into(), "p1".into(), to_raw_value(&glucose("p1", n)).unwrap());
        Envelope { iss, sub, aud: aud.clone(), iat: now, exp: now + 120, jti: n.to_string(), write }.sign(key_id, &key)
    });
    let altered = format!("{}.{}", second.rsplit_once('.').unwrap().0, first.rsplit_once('.').unwrap().1);
    let answers = relay.send("POST", "/v1/writes", "application/jose", format!("{first}\n{altered}\n{first}")).lines();
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| &answer["verdict"])), ["admit", "reject", "reject"]);
    assert_eq!(site.client("doctor", Role::Reviewer).facts("p1")[0]["source"], "lab");
}
