//! Tokens, minting, revocation and signed envelopes.

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use chartgate_core::Role;
use chartgate_core::Verdict::{Admit, Reject};
use chartgate_gateway::{Envelope, Error, Grant};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::clinic::*;

#[test]
fn revocation_reaches_every_gateway_at_once_and_takes_minted_tokens_with_it() {
    let clinic = Clinic::new();
    let app = clinic.caller("app", Role::Filer);
    let minted = clinic.gateway.mint(&app, "scribe", "ana", Some(SignedDuration::from_hours(500))).unwrap();
    let agent = clinic.gateway.authenticate(&minted.token).unwrap();
    assert_eq!((agent.role, agent.source.as_str()), (Role::Untrusted, "app/scribe"));
    assert!(agent.expires.unwrap() <= Timestamp::now() + SignedDuration::from_hours(1));
    assert!(matches!(clinic.gateway.mint(&agent, "again", "ana", None), Err(Error::Forbidden(_))));
    clinic.send(&agent, sodium("139"));

    clinic.second_gateway().revoke(&clinic.operator, app.credential.unwrap()).unwrap();
    for caller in [&app, &agent] {
        assert!(matches!(clinic.gateway.submit_one(caller, &write(sodium("140"))), Err(Error::Unauthenticated)));
    }
    assert!(matches!(clinic.gateway.authenticate(&minted.token), Err(Error::Unauthenticated)));
    let live: Vec<_> =
        clinic.gateway.credentials(&clinic.operator).unwrap().into_iter().map(|info| info.live).collect();
    assert_eq!(live, [true, true, false, false]);
}

#[test]
fn a_token_expires_and_only_an_admin_issues_one() {
    let clinic = Clinic::new();
    let brief = Grant { lifetime: Some(SignedDuration::from_nanos(1)), ..Grant::new("brief", Role::Authoritative) };
    let token = clinic.gateway.issue(&clinic.operator, &brief).unwrap().token;
    assert!(matches!(clinic.gateway.authenticate(&token), Err(Error::Unauthenticated)));
    assert!(matches!(clinic.gateway.authenticate("cg_guess"), Err(Error::Unauthenticated)));
    assert!(matches!(clinic.gateway.issue(&clinic.reviewer, &brief), Err(Error::Forbidden(_))));
    assert!(matches!(
        clinic.gateway.issue(&clinic.operator, &Grant::new("loose", Role::Untrusted)),
        Err(Error::Invalid(_))
    ));
    assert!(matches!(
        clinic.gateway.revoke(&clinic.feed, clinic.reviewer.credential.unwrap()),
        Err(Error::NotFound(_))
    ));
}

#[test]
fn a_relay_can_carry_an_envelope_once_and_alter_nothing() {
    let clinic = Clinic::new();
    let key = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
    let public = key.public_key().as_ref().try_into().unwrap();
    let kid = clinic
        .gateway
        .add_signing_key(&clinic.operator, &Grant::new("ehr", Role::Authoritative), public)
        .unwrap()
        .credential
        .unwrap();
    let now = Timestamp::now().as_second();
    let raw = |fields| serde_json::value::to_raw_value(&fields).unwrap();
    let good = Envelope {
        iss: "ehr".into(),
        sub: "ana".into(),
        aud: clinic.gateway.id(),
        iat: now,
        exp: now + 300,
        jti: "1".into(),
        write: raw(sodium("139")),
    };
    let relay = clinic.agent("ana");
    let deliver = |jws: &str| clinic.gateway.deliver(&relay, &[jws]).unwrap().remove(0).unwrap();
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
    clinic.gateway.revoke(&clinic.operator, kid).unwrap();
    assert_decided(&deliver(&Envelope { jti: "2".into(), ..good }.sign(kid, &key)), Reject, "bad-envelope");
}
