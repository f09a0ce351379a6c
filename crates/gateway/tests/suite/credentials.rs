//! Tokens, minting, revocation and signed envelopes.

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_core::Role;
use chartgate_core::Verdict::{Admit, Reject};
use chartgate_gateway::{Envelope, Error, Grant};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::clinic::*;

#[test]
fn revocation_reaches_every_gateway_at_once_and_takes_minted_tokens_with_it() {
    let clinic = Clinic::new();
    let app = clinic.caller("app", Role::Filer);
    let minted =
        clinic.gateway.credentials().mint(&app, "scribe", "ana", Some(SignedDuration::from_hours(500))).unwrap();
    let agent = clinic.gateway.credentials().authenticate(&minted.token).unwrap();
    assert_eq!((agent.role, agent.source.as_str()), (Role::Untrusted, "app/scribe"));
    assert!(agent.expires.unwrap() <= Timestamp::now() + SignedDuration::from_hours(1));
    assert!(matches!(clinic.gateway.credentials().mint(&agent, "again", "ana", None), Err(Error::Forbidden(_))));
    clinic.send(&agent, sodium("139"));

    clinic.second_gateway().credentials().revoke(&clinic.operator, app.credential.unwrap()).unwrap();
    for caller in [&app, &agent] {
        assert!(matches!(clinic.gateway.submit_one(caller, &write(sodium("140"))), Err(Error::Unauthenticated)));
    }
    assert!(matches!(clinic.gateway.credentials().authenticate(&minted.token), Err(Error::Unauthenticated)));
    let live: Vec<_> =
        clinic.gateway.credentials().list(&clinic.operator).unwrap().into_iter().map(|info| info.live).collect();
    assert_eq!(live, [true, true, false, false]);
}

#[test]
fn a_token_expires_and_only_an_admin_issues_one() {
    let clinic = Clinic::new();
    let brief = Grant { lifetime: Some(SignedDuration::from_nanos(1)), ..Grant::new("brief", Role::Authoritative) };
    let token = clinic.gateway.issue(&clinic.operator, &brief).unwrap().token;
    assert!(matches!(clinic.gateway.credentials().authenticate(&token), Err(Error::Unauthenticated)));
    assert!(matches!(clinic.gateway.credentials().authenticate("cg_guess"), Err(Error::Unauthenticated)));
    assert!(matches!(clinic.gateway.issue(&clinic.reviewer, &brief), Err(Error::Forbidden(_))));
    assert!(matches!(
        clinic.gateway.issue(&clinic.operator, &Grant::new("loose", Role::Untrusted)),
        Err(Error::Invalid(_))
    ));
    assert!(matches!(
        clinic.gateway.credentials().revoke(&clinic.feed, clinic.reviewer.credential.unwrap()),
        Err(Error::NotFound(_))
    ));
}

#[test]
fn a_relay_can_carry_an_envelope_once_and_alter_nothing() {
    let clinic = Clinic::new();
    let (key, kid, good) = signer(&clinic);
    let now = good.iat;
    let raw = |fields| serde_json::value::to_raw_value(&fields).unwrap();
    let relay = clinic.agent("ana");
    let deliver = |jws: &str| clinic.gateway.writes().submit_envelopes(&relay, &[jws]).unwrap().remove(0).unwrap();
    let (signed, other) =
        (good.sign(kid, &key), Envelope { write: raw(sodium("150")), ..good.clone() }.sign(kid, &key));

    let altered = format!("{}.{}", other.rsplit_once('.').unwrap().0, signed.rsplit_once('.').unwrap().1);
    let stranger = good.sign(kid, &Ed25519KeyPair::from_seed_unchecked(&[8; 32]).unwrap());
    for jws in [
        altered,
        stranger,
        "nonsense".into(),
        good.sign(clinic.feed.credential.unwrap(), &key),
        Envelope { iat: now - 600, exp: now - 1, ..good.clone() }.sign(kid, &key),
        Envelope { exp: now + 86_400, ..good.clone() }.sign(kid, &key),
        Envelope { aud: "another".into(), ..good.clone() }.sign(kid, &key),
        Envelope { iss: "lab".into(), ..good.clone() }.sign(kid, &key),
    ] {
        assert_decided(&deliver(&jws), Reject, "bad-envelope");
    }
    for misaimed in [
        Envelope { sub: "ben".into(), ..good.clone() },
        Envelope { write: raw(with(sodium("139"), json!({"patient": "ben"}))), ..good.clone() },
    ] {
        assert_decided(&deliver(&misaimed.sign(kid, &key)), Reject, "wrong-patient");
    }
    assert!(clinic.shown().is_empty());

    assert_eq!(deliver(&signed).verdict, Admit);
    assert_decided(&deliver(&signed), Reject, "envelope-replayed");
    assert_eq!(clinic.views("ana", chartgate_core::Purpose::Display)[0].fact.primary().source, "ehr");
    clinic.gateway.credentials().revoke(&clinic.operator, kid).unwrap();
    assert_decided(&deliver(&Envelope { jti: "2".into(), ..good }.sign(kid, &key)), Reject, "bad-envelope");
}

/// Damage after signing must be rejected. Damage before it reaches the parsers behind the signature.
#[test]
fn a_damaged_envelope_never_panics_and_gives_no_fact_that_was_not_signed() {
    const SPLINTERS: [&str; 12] = ["\"", "\\", ".", "=", ",", "{", "[", "null", "é", "-", "9223372036854775807", "\0"];
    let clinic = Clinic::new();
    let (key, kid, good) = signer(&clinic);
    let (signed, header) = (good.sign(kid, &key), json!({"alg": "EdDSA", "kid": kid.to_string()}).to_string());
    let damage = |text: &str, random: &mut Rng| {
        let (mut bytes, at) = (text.as_bytes().to_vec(), random.usize(..text.len()));
        match random.u8(..3) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => drop(bytes.drain(at..(at + random.usize(1..8)).min(text.len()))),
            _ => drop(bytes.splice(at..at, SPLINTERS[random.usize(..SPLINTERS.len())].bytes())),
        }
        bytes
    };
    let deliver = |all: &[String]| {
        clinic
            .gateway
            .writes()
            .submit_envelopes(&clinic.feed, &Vec::from_iter(all.iter().map(String::as_str)))
            .unwrap()
            .into_iter()
    };
    let rounds = std::env::var("CHARTGATE_FUZZ_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let randoms = || (0..rounds).map(Rng::with_seed);

    let altered =
        Vec::from_iter(randoms().map(|mut random| String::from_utf8_lossy(&damage(&signed, &mut random)).into()));
    for (seed, outcome) in deliver(&altered).enumerate() {
        assert_eq!(outcome.unwrap().findings[0].code, "bad-envelope", "seed {seed}");
    }
    assert!(clinic.shown().is_empty());

    let malformed = Vec::from_iter(randoms().map(|mut random| {
        let payload = serde_json::to_string(&Envelope { jti: random.u64(..).to_string(), ..good.clone() }).unwrap();
        let parts = match random.u8(..4) {
            0 => [damage(&header, &mut random), payload.into()],
            _ => [header.clone().into(), damage(&payload, &mut random)],
        };
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes())))
    }));
    let mut decided = 0;
    for (seed, outcome) in deliver(&malformed).enumerate() {
        let Some(decision) = outcome.ok().filter(|decision| decision.verdict != Reject) else { continue };
        let payload = URL_SAFE_NO_PAD.decode(malformed[seed].split('.').nth(1).unwrap()).unwrap();
        let said: Envelope = serde_json::from_slice(&payload).unwrap();
        let is_current = said.exp > good.iat && said.exp - said.iat <= 3600;
        assert!(is_current && (&said.iss, &said.aud) == (&good.iss, &good.aud), "seed {seed}: {decision:?}");
        decided += 1;
    }
    assert!(decided > rounds / 100);
    clinic.assert_verifies();
}

/// A trusted key, its id, and an envelope for it to sign.
fn signer(clinic: &Clinic) -> (Ed25519KeyPair, u64, Envelope) {
    let key = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
    let public = key.public_key().as_ref().try_into().unwrap();
    let trusted =
        clinic.gateway.credentials().add_signing_key(&clinic.operator, &Grant::new("ehr", Role::Authoritative), public);
    let now = Timestamp::now().as_second();
    let envelope = Envelope {
        iss: "ehr".into(),
        sub: "ana".into(),
        aud: clinic.gateway.store().id(),
        iat: now,
        exp: now + 300,
        jti: "1".into(),
        write: serde_json::value::to_raw_value(&sodium("139")).unwrap(),
    };
    (key, trusted.unwrap().credential.unwrap(), envelope)
}
