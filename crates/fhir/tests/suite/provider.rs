//! Tokens from a mock identity provider.

use std::sync::{Arc, Mutex};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair, RSA_PKCS1_SHA256, RSA_PKCS1_SHA384, RsaKeyPair};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use serde_json::{Value, json};

use crate::harness::{SECRET, Site, changed, glucose, patient, reference};

fn policy(check: &str) -> String {
    format!(
        "[provider]\nissuer = 'urn:issuer'\naudience = 'urn:gate'\ncheck = {check}\n\
         clients.feed = {{ source = 'city-lab', role = 'authoritative' }}"
    )
}

fn claims(changes: Value) -> Value {
    let exp = jiff::Timestamp::now().as_second() + 600;
    let usual =
        json!({ "iss": "urn:issuer", "aud": ["urn:gate"], "exp": exp, "client_id": "feed", "scope": "system/*.*" });
    changed(&usual, changes)
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn unsigned(algorithm: &str, claims: &Value) -> String {
    [&json!({ "alg": algorithm, "kid": "one" }), claims].map(|part| BASE64_URL.encode(part.to_string())).join(".")
}

fn signed(seed: u8, changes: Value) -> String {
    let text = unsigned("EdDSA", &claims(changes));
    format!("{text}.{}", BASE64_URL.encode(key(seed).sign(text.as_bytes())))
}

fn with_keys() -> Site {
    let site = Site::start();
    let own = json!({ "kty": "OKP", "crv": "Ed25519", "kid": "one", "x": BASE64_URL.encode(key(1).public_key()) });
    publish(&site, json!([{ "kty": "unheard-of" }, { "kty": "oct", "kid": "one", "k": "c2hhcmVk" }, own]));
    site
}

fn publish(site: &Site, keys: Value) {
    let url = site.beside(Router::new().route("/keys", get(|| async move { Json(json!({ "keys": keys })) })));
    site.policy(&policy(&format!("{{ jwks = '{url}/keys' }}")));
}

#[test]
fn only_a_signed_and_current_token_for_this_server_is_taken() {
    let site = with_keys();
    site.holding(&signed(1, json!({}))).post(&glucose("ana", 1, 97)).is(201);
    let now = jiff::Timestamp::now().as_second();
    let shared = unsigned("HS256", &claims(json!({})));
    let mac =
        aws_lc_rs::hmac::sign(&aws_lc_rs::hmac::Key::new(aws_lc_rs::hmac::HMAC_SHA256, b"shared"), shared.as_bytes());
    let faults = [
        json!({ "iss": "urn:other" }),
        json!({ "iss": null }),
        json!({ "aud": "urn:other" }),
        json!({ "aud": null }),
        json!({ "exp": now - 1 }),
        json!({ "exp": null }),
        json!({ "nbf": now + 300 }),
        json!({ "client_id": null }),
        json!({ "patient": 7 }),
    ];
    let others = [
        signed(2, json!({})),
        unsigned("none", &claims(json!({}))) + ".",
        format!("{shared}.{}", BASE64_URL.encode(mac)),
    ];
    for token in faults.map(|fault| signed(1, fault)).iter().chain(&others) {
        site.holding(token).get("metadata").is(401);
    }
}

#[test]
fn an_rsa_key_works_only_with_the_algorithm_that_it_names() {
    let (site, key) = (Site::start(), RsaKeyPair::generate(KeySize::Rsa2048).unwrap());
    let public = key.public_key();
    let [n, e] =
        [public.modulus().big_endian_without_leading_zero(), public.exponent().big_endian_without_leading_zero()]
            .map(|part| BASE64_URL.encode(part));
    publish(&site, json!([{ "kty": "RSA", "kid": "one", "use": "sig", "alg": "RS256", "n": n, "e": e }]));
    for (algorithm, padding, status) in [("RS256", &RSA_PKCS1_SHA256, 200), ("RS384", &RSA_PKCS1_SHA384, 401)] {
        let (text, mut signature) = (unsigned(algorithm, &claims(json!({}))), [0; 256]);
        key.sign(padding, &SystemRandom::new(), text.as_bytes(), &mut signature).unwrap();
        site.holding(&format!("{text}.{}", BASE64_URL.encode(signature))).get("metadata").is(status);
    }
}

#[test]
fn scopes_limit_a_token_on_every_route() {
    let site = with_keys();
    let scoped = |scope: &str| site.holding(&signed(1, json!({ "scope": scope })));
    let write = json!({ "patient": "ana", "kind": "diagnosis", "condition": "Asthma" }).to_string();
    for scope in
        ["system/*.read", "system/Condition.*", "patient/*.*", "system/*.dc", "system/Observation.c?code=x", ""]
    {
        scoped(scope).post(&glucose("ana", 1, 97)).is(403);
        scoped(scope).send("POST", "/v1/writes", &write).is(403);
        scoped(scope).send("GET", "/v1/patients/ana/facts", "").is(403);
    }
    assert_eq!(site.facts("ana"), 0);

    let (creator, result) =
        (scoped("user/Observation.c"), changed(&glucose("ana", 1, 97), json!({ "identifier": [{ "value": "1" }] })));
    assert_eq!(creator.post(&result).is(201)["resourceType"], "OperationOutcome");
    creator.post(&changed(&result, glucose("ana", 1, 79))).is(403);
    creator.get("Observation?patient=ana").is(403);
    let found = scoped("system/Observation.s").found("Observation?patient=ana").remove(0);
    scoped("system/Observation.s").get(&reference(&found)).is(403);
    scoped("system/Observation.rs").get("Observation?patient=ana&_revinclude=Provenance:target").is(403);
    scoped("system/Observation.cr").put(&found).is(403);
    assert_eq!(scoped("system/*.cruds").send("POST", "/v1/writes", &write).is(200)["verdict"], "admit");
}

#[test]
fn an_unmapped_client_is_untrusted_and_needs_a_patient() {
    let site = with_keys();
    site.holding(&signed(1, json!({ "client_id": "app" }))).get("metadata").is(403);
    let created = site.lab().post(&patient("ana")).is(201);
    let id = created["id"].as_str().unwrap();
    site.lab().post(&glucose(id, 1, 97)).is(201);
    let app = site.holding(&signed(1, json!({ "client_id": "app", "scope": "patient/*.*", "patient": id })));
    assert_eq!(app.found(&format!("Observation?patient={id}")).len(), 1);
    assert!(site.review_item(&app.post(&glucose(id, 2, 97)).held()).to_string().contains("client:app"));
    app.post(&glucose("ben", 2, 97)).is(403);
    site.holding(&signed(1, json!({ "patient": id }))).post(&glucose("ben", 2, 97)).is(403);
}

#[test]
fn a_recalled_sources_tokens_stop_working() {
    let site = with_keys();
    site.holding(&signed(1, json!({}))).post(&glucose("ana", 1, 97)).is(201);
    site.recall("city-lab");
    for changes in [json!({}), json!({ "patient": "ben" })] {
        site.holding(&signed(1, changes)).post(&glucose("ben", 1, 97)).is(401);
    }
    assert_eq!(site.facts("ana") + site.facts("ben"), 0);
}

#[test]
fn introspection_is_asked_each_time_and_never_about_the_stores_own_tokens() {
    let (site, answer) = (Site::start(), Arc::new(Mutex::new(Some(claims(json!({ "active": true }))))));
    let current = Arc::clone(&answer);
    let introspect = |headers: HeaderMap, body: String| async move {
        let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("gate:{SECRET}")));
        let is_right = headers["authorization"] == expected && body == "token=opaque";
        current.lock().unwrap().clone().filter(|_| is_right).map(Json).ok_or(StatusCode::BAD_GATEWAY)
    };
    let url = site.beside(Router::new().route("/introspect", post(introspect)));
    site.policy(&policy(&format!("{{ introspection = {{ url = '{url}/introspect', client_id = 'gate' }} }}")));
    site.holding("opaque").post(&glucose("ana", 1, 97)).is(201);
    site.holding("cg_lapsed").get("metadata").is(401);
    for (said, status) in [
        (Some(claims(json!({ "active": false }))), 401),
        (Some(claims(json!({ "active": true, "aud": null }))), 401),
        (None, 503),
    ] {
        *answer.lock().unwrap() = said;
        site.holding("opaque").get("metadata").is(status);
    }
}
