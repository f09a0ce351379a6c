//! Letters written for these tests, with claims about them.

#![allow(clippy::unwrap_used, clippy::panic)]

mod answers;
mod cases;
mod forgetting;

use chartgate_evidence::claim::parse_claims;
use chartgate_letters::{CheckedClaim, DocumentChecker};

fn checker(letter: &str) -> DocumentChecker {
    let document = chartgate_reader::read_in_process(letter.as_bytes(), &Default::default()).unwrap();
    DocumentChecker::new(document, Default::default())
}

/// A claim is written `medication apixaban | dose 5 mg | status active`.
fn check(checker: &DocumentChecker, claim: &str) -> CheckedClaim {
    let mut fields = claim.split(" | ").map(|field| field.split_once(' ').unwrap());
    let (kind, name) = fields.next().unwrap();
    let name_field = chartgate_evidence::claim::Kind::parse(kind).unwrap().name_field();
    let fields = fields.chain([("kind", kind), (name_field, name)]).map(|(key, value)| (key.to_owned(), value.into()));
    let json = serde_json::Value::Object(fields.collect()).to_string();
    checker.check_all(&parse_claims(json.as_bytes()).unwrap()).claims.remove(0)
}
