//! What one request may hold: over HTTP, FHIR and MCP.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::imports::bundle;
use super::site::{JSON, NDJSON, Site};
use super::{ADMITTED, Attempt, KIB, Limit, MIB, padded, sample};

const CREATED: &str = "201 Created";
const OVER_A_MEBIBYTE: &str = "1048576 bytes";
const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping""#;
const PONG: &str = r#""result":{}"#;
const FHIR: &str = "application/fhir+json";
const NOTES: &str = "/v1/patients/p1/notes";

pub(super) fn limits() -> Vec<Limit> {
    [bodies, fields, agents, fhir].iter().flat_map(|of| of()).collect()
}

fn bodies() -> Vec<Limit> {
    vec![
        Limit::new("A JSON body, bytes", MIB, [ADMITTED, OVER_A_MEBIBYTE], |site, size| {
            site.route("authoritative", "/v1/writes", JSON)?.attempt(padded(sample::WRITE, "}", size))
        }),
        Limit::new("A body in chunks, bytes", MIB, [ADMITTED, OVER_A_MEBIBYTE], |site, size| {
            let head = site.route("authoritative", "/v1/writes", JSON)?.0;
            let body = padded(sample::WRITE, "}", size);
            let request = format!("{head}transfer-encoding: chunked\r\n\r\n{size:x}\r\n{body}\r\n0\r\n\r\n");
            Ok(Box::new(move |site| site.exchange(&[request.as_bytes()])))
        }),
        Limit::new("A line in bulk, bytes", MIB, [ADMITTED, OVER_A_MEBIBYTE], |site, size| {
            site.route("authoritative", "/v1/writes", NDJSON)?.attempt(padded(sample::WRITE, "}", size) + "\n")
        }),
        Limit::new("Request headers, bytes", 64 * KIB, [ADMITTED, " 431 "], |site, size| {
            let (mut route, body) = (site.route("authoritative", "/v1/writes", JSON)?, format!("{}}}", sample::WRITE));
            route.0 += &padded("x-filling: a", "z\r\n", size - route.head(body.len()).len());
            route.attempt(body)
        }),
        Limit::new("Unread answers, lines", 7_000_000, ["\r\n0\r\n\r\n", "broken off"], |site, lines| {
            let route = site.route("authoritative", "/v1/writes", NDJSON)?;
            Ok(Box::new(move |site| {
                let answer = route.send(site, "not JSON at all\n".repeat(lines))?;
                Ok(if answer.ends_with("\r\n0\r\n\r\n") { answer } else { "broken off".into() })
            }))
        })
        .refused_at(12_000_000)
        .slow(60),
        Limit::new("An HL7 request, bytes", 16 * MIB, ["MSA|AA", "16777216 bytes"], |site, size| {
            site.route("authoritative", "/v1/hl7", "text/plain")?.attempt(padded(sample::HL7, "", size))
        }),
        Limit::new("An HL7 request, messages", 10_000, ["MSA|AA", "more than 10000 messages"], |site, count| {
            site.route("authoritative", "/v1/hl7", "text/plain")?.attempt(sample::HL7.repeat(count))
        })
        .slow(5),
        Limit::new("Reviews in a request", 1000, [ADMITTED, " 413 "], |site, count| {
            let reviews = Value::from_iter(diagnoses(site, "filer", count)?.map(|entry| approval(Some(entry), 1)));
            site.route("reviewer", "/v1/reviews", JSON)?.attempt(json!({ "reviews": reviews }).to_string())
        }),
    ]
}

fn fields() -> Vec<Limit> {
    vec![
        Limit::new("A name in a write, bytes", 64 * KIB, [ADMITTED, "65536 bytes"], |site, size| {
            write(site, json!({"patient": "p1", "kind": "medication", "drug": words(size)}))
        }),
        Limit::new("A value in a write, bytes", 64 * KIB, [ADMITTED, "65536 bytes"], |site, size| {
            write(site, json!({"patient": "p1", "kind": "lab", "analyte": "Smear", "value": words(size)}))
        }),
        Limit::new("A short field, bytes", 512, [ADMITTED, "512 bytes"], |site, size| {
            write(site, json!({"patient": words(size), "kind": "diagnosis", "condition": "Asthma"}))
        }),
        Limit::new("Facts in derived_from", 256, [ADMITTED, "more than 256 facts"], |site, count| {
            let facts = Vec::from_iter(diagnoses(site, "authoritative", count)?);
            write(site, json!({"patient": "p1", "kind": "diagnosis", "condition": "Asthma", "derived_from": facts}))
        }),
        Limit::new("A reviewer's reason, bytes", 4 * KIB, [ADMITTED, "4096 bytes"], |site, size| {
            let path = format!("/v1/reviews/{}", diagnoses(site, "filer", 1)?.sum::<u64>());
            site.route("reviewer", &path, JSON)?.attempt(approval(None, size).to_string())
        }),
    ]
}

fn agents() -> Vec<Limit> {
    vec![
        Limit::new("An MCP request, bytes", MIB, [PONG, OVER_A_MEBIBYTE], |site, size| {
            site.route("untrusted", "/mcp", JSON)?.attempt(padded(PING, "}", size))
        }),
        Limit::new("An MCP request, depth", 127, [PONG, "recursion limit"], |site, depth| {
            let nested = format!("{}{}", "[".repeat(depth - 3), "]".repeat(depth - 3));
            site.route("untrusted", "/mcp", JSON)?.attempt(format!(r#"{PING},"params":{{"_meta":{{"a":{nested}}}}}}}"#))
        })
        .refused_at(500_000),
        Limit::new("An MCP line on standard input, bytes", MIB, [PONG, OVER_A_MEBIBYTE], |site, size| {
            let (token, server) = (site.token("untrusted")?, site.program().serve(None)?);
            let mut relay = site.program().command(None);
            relay.args(["mcp", "--server", &server.url]).env("CHARTGATE_TOKEN", token);
            let relay = site.feed(relay, padded(PING, "}\n", size))?;
            Ok(Box::new(move |site| relay(site).inspect(|_| drop(server))))
        }),
        Limit::new("A note, bytes", 16 * KIB, [CREATED, "16384 bytes"], |site, size| {
            site.route("untrusted", NOTES, JSON)?.attempt(json!({ "text": words(size) }).to_string())
        }),
        Limit::new("A source's notes on a patient", 10_000, [CREATED, "has 10000 notes"], |site, count| {
            last_of(site, "untrusted", NOTES, count, |n| json!({ "text": n.to_string() }))
        })
        .slow(5),
        Limit::new("A reference text, bytes", 16 * KIB, [CREATED, "16384 bytes"], |site, size| {
            site.route("admin", "/v1/references", JSON)?.attempt(json!({"title": "A", "text": words(size)}).to_string())
        }),
        Limit::new("Reference texts", 1000, [CREATED, "1000"], |site, count| {
            last_of(site, "admin", "/v1/references", count, |n| json!({"title": format!("{n:x}"), "text": "Guidance"}))
        })
        .slow(5),
    ]
}

fn fhir() -> Vec<Limit> {
    vec![
        Limit::new("A FHIR resource, bytes", MIB, [CREATED, OVER_A_MEBIBYTE], |site, size| {
            diagnoses(site, "authoritative", 1).map(drop)?;
            site.route("authoritative", "/fhir/Condition", FHIR)?.attempt(padded(sample::CONDITION, "}", size))
        }),
        // The nested element is not one of FHIR's, so a resource that parses is held.
        Limit::new("A FHIR resource, depth", 127, ["held for review", "recursion limit"], |site, depth| {
            diagnoses(site, "authoritative", 1).map(drop)?;
            let resource = format!(r#"{},"x":{}{}}}"#, sample::CONDITION, "[".repeat(depth - 1), "]".repeat(depth - 1));
            site.route("authoritative", "/fhir/Condition", FHIR)?.attempt(resource)
        }),
        Limit::new("A FHIR bundle, entries", 5000, [CREATED, "at most 5000 entries"], |site, count| {
            let request = r#""request":{"method":"POST","url":"Condition"}"#;
            batch(site, count, |n| {
                format!(r#"{{{request},"resource":{}}}}}"#, sample::CONDITION.replace("Asthma", &format!("Kind {n}")))
            })
        }),
        Limit::new("A FHIR bundle, reads", 100, ["searchset", "of which 100 read"], |site, count| {
            batch(site, count, |_| r#"{"request":{"method":"GET","url":"Condition?patient=p1"}}"#.into())
        }),
    ]
}

fn write(site: &mut Site, write: Value) -> Result<Attempt> {
    site.route("authoritative", "/v1/writes", JSON)?.attempt(write.to_string())
}

fn batch(site: &mut Site, count: usize, entry: impl Fn(usize) -> String) -> Result<Attempt> {
    diagnoses(site, "authoritative", 1).map(drop)?;
    site.route("authoritative", "/fhir", FHIR)?.attempt(bundle(&Vec::from_iter((0..count).map(entry)).join(",")))
}

/// Posts all but the last beforehand.
fn last_of(site: &mut Site, role: &str, path: &str, count: usize, body: fn(usize) -> Value) -> Result<Attempt> {
    let route = site.route(role, path, JSON)?;
    for n in 1..count {
        let answer = route.send(site, body(n).to_string())?;
        ensure!(answer.contains(CREATED), "number {n} got {answer:?}");
    }
    route.attempt(body(count).to_string())
}

/// The entries of new diagnoses of `p1`. A filer's are held.
fn diagnoses(site: &mut Site, role: &str, count: usize) -> Result<impl Iterator<Item = u64> + use<>> {
    let mut entries = Vec::new();
    // From several sources, since each has only a share of the queue.
    for (source, numbers) in Vec::from_iter(0..count).chunks(1000).enumerate() {
        let token = site.token(&format!("{role}:source-{source}"))?;
        site.serve(&[])?;
        let lines = numbers.iter().map(|n| sample::WRITE.replace("Asthma", &format!("Earlier {n}")) + "}\n");
        let request = crate::bench_writes::served::client()
            .post(format!("http://{}/v1/writes", site.address.as_deref().unwrap_or_default()))
            .header("authorization", format!("Bearer {token}"));
        for line in request.content_type(NDJSON).send(lines.collect::<String>())?.into_body().read_to_string()?.lines()
        {
            entries.extend(serde_json::from_str::<Value>(line)?["entry"].as_u64());
        }
    }
    ensure!(entries.len() == count, "only {} diagnoses were decided", entries.len());
    Ok(entries.into_iter())
}

fn approval(entry: Option<u64>, reason_bytes: usize) -> Value {
    let mut review = json!({"action": "approve", "reason": words(reason_bytes)});
    if let Some(entry) = entry {
        review["entry"] = entry.into();
    }
    review
}

/// Many short words, which cost more to match than one long one.
fn words(size: usize) -> String {
    "ab cd ".chars().cycle().take(size - 1).chain(['z']).collect()
}
