//! A namespace is a tenant.

use std::sync::Arc;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use chartgate_core::Verdict::{Admit, Reject};
use chartgate_core::{Caller, Purpose, Role};
use chartgate_gateway::{Envelope, Error, Grant, Recall, SIGN_IN_LIFETIME};
use serde_json::json;

use crate::clinic::*;

fn grant(namespace: &str, source: &str, role: Role) -> Grant {
    Grant { namespace: Some(namespace.into()), ..Grant::new(source, role) }
}

fn member(clinic: &Clinic, namespace: &str, source: &str, role: Role) -> Arc<Caller> {
    sign_in(&clinic.gateway, &grant(namespace, source, role))
}

fn counts(clinic: &Clinic) -> [usize; 2] {
    ["north|ana", "south|ana"].map(|patient| clinic.views(patient, Purpose::Display).len())
}

fn lab() -> Recall {
    Recall::Source { name: "lab".into(), since: None }
}

#[track_caller]
fn assert_forbidden<T>(outcome: chartgate_gateway::Result<T>) {
    assert!(matches!(outcome, Err(Error::Forbidden(_))), "{:?}", outcome.err());
}

#[test]
fn a_tenants_admin_manages_their_own_and_nothing_of_the_whole_store() {
    let clinic = Clinic::new();
    let (gateway, admin) = (&clinic.gateway, member(&clinic, "north", "ops", Role::Admin));
    let [north, south] = ["north", "south"].map(|namespace| {
        let agent = sign_in(gateway, &grant(namespace, "agent", Role::Untrusted).bound_to("ben"));
        clinic.send(&agent, json!({"kind": "diagnosis", "condition": format!("{namespace}ern fever")}));
        member(&clinic, namespace, "lab", Role::Authoritative)
    });
    let lists =
        json!([gateway.credentials().list(&admin).unwrap(), gateway.writes().rejected(&admin, 1).unwrap()]).to_string();
    assert!(lists.contains("northern fever") && !lists.contains("south") && !lists.contains("desk"), "{lists}");
    let audit = gateway.ledger().audit(&admin, None, None, 1000).unwrap();
    assert!(!audit.is_empty() && audit.iter().all(|line| line.patient.as_deref() == Some("north|ben")));

    assert_eq!(gateway.issue(&admin, &Grant::new("nurse", Role::Admin)).unwrap().caller.namespace, admin.namespace);
    assert_forbidden(gateway.issue(&admin, &grant("south", "nurse", Role::Reviewer)));
    assert_forbidden(gateway.credentials().add_signing_key(
        &admin,
        &grant("south", "lab", Role::Authoritative),
        [1; 32],
    ));
    assert!(matches!(gateway.issue(&clinic.operator, &grant("north|a", "x", Role::Admin)), Err(Error::Invalid(_))));
    assert_forbidden(gateway.settings().load_policy(&admin, ""));
    assert_forbidden(gateway.agents().add_reference(&admin, "Title", "Text"));
    assert_forbidden(gateway.ledger().verify(&admin, None));
    assert_forbidden(gateway.outbox().status(&admin));
    for other in [&south, &clinic.feed] {
        assert!(matches!(gateway.credentials().revoke(&admin, other.credential.unwrap()), Err(Error::NotFound(_))));
    }
    gateway.credentials().revoke(&admin, north.credential.unwrap()).unwrap();
}

#[test]
fn a_tenants_recall_leaves_another_tenants_source_of_that_name_even_after_a_restore() {
    let clinic = Clinic::new();
    let [north, south] = ["north", "south"].map(|namespace| member(&clinic, namespace, "lab", Role::Authoritative));
    for source in [&north, &south] {
        clinic.send(source, sodium("139"));
    }
    let (backup, admin) = (clinic.back_up("backup"), member(&clinic, "north", "ops", Role::Admin));
    for commit in [false, true] {
        let recalled = clinic.gateway.removals().recall(&admin, &lab(), commit).unwrap();
        assert_eq!((recalled.counts.withdrawn, recalled.credentials), (1, 1));
    }
    for _ in 0..2 {
        assert_eq!(counts(&clinic), [0, 1]);
        let live = [&north, &south, &clinic.feed].map(|source| clinic.gateway.agents().action_rules(source).is_ok());
        assert_eq!(live, [false, true, true]);
        clinic.restore(&backup);
    }
    clinic.assert_verifies();
}

#[test]
fn a_tenant_merges_parts_and_erases_its_own_patients_and_erases_no_shared_one() {
    let clinic = Clinic::new();
    let gateway = &clinic.gateway;
    let [admin, desk] = [Role::Admin, Role::Reviewer].map(|role| member(&clinic, "north", role.as_str(), role));
    for patient in ["north|ana", "north|ben", "north|cai", "south|ana"] {
        clinic.admit(json!({"patient": patient, "kind": "diagnosis", "condition": patient}));
    }
    gateway.patients().merge(&desk, "ben", "cai", "one person").unwrap();
    gateway.patients().unmerge(&desk, "ben", "twins").unwrap();
    gateway.patients().merge(&desk, "ben", "cai", "one person after all").unwrap();
    assert!(matches!(gateway.patients().merge(&desk, "south|ana", "cai", "no"), Err(Error::NotFound(_))));
    gateway.removals().erase_patient(&admin, "cai").unwrap();
    assert!(matches!(gateway.removals().erase_patient(&admin, "south|ana"), Err(Error::NotFound(_))));
    assert_eq!(gateway.patients().list(&clinic.operator, 0, 10).unwrap().len(), 2);

    gateway.patients().merge(&clinic.operator, "north|ana", "south|ana", "seen at both").unwrap();
    assert_eq!(gateway.patients().get(&desk, "ana").unwrap().unwrap().details.identifiers, ["north|ana"]);
    assert_forbidden(gateway.removals().erase_patient(&admin, "ana"));
    assert!(gateway.patients().unmerge(&desk, "south|ana", "no").is_err());
    assert_eq!(counts(&clinic), [2, 2]);
    clinic.assert_verifies();
}

#[test]
fn a_tenants_relay_carries_only_its_own_patients_envelopes() {
    let clinic = Clinic::new();
    let (key, now) = (Ed25519KeyPair::generate().unwrap(), jiff::Timestamp::now().as_second());
    let public = key.public_key().as_ref().try_into().unwrap();
    let signer =
        clinic.gateway.credentials().add_signing_key(&clinic.operator, &Grant::new("lab", Role::Authoritative), public);
    let (kid, relay) = (signer.unwrap().credential.unwrap(), member(&clinic, "north", "relay", Role::Filer));
    let verdicts = ["south|ana", "north|ana", "south|ana"].map(|patient| {
        let write = serde_json::value::to_raw_value(&sodium("139")).unwrap();
        let (iss, sub, aud, jti) = ("lab".into(), patient.into(), clinic.gateway.store().id(), patient.into());
        let envelope = Envelope { iss, sub, aud, iat: now, exp: now + 600, jti, write }.sign(kid, &key);
        clinic.gateway.writes().submit_envelopes(&relay, &[&envelope]).unwrap().remove(0).unwrap().verdict
    });
    assert_eq!((verdicts, counts(&clinic)), ([Reject, Admit, Reject], [1, 0]));
}

#[test]
fn only_an_admin_gets_a_sign_in_code_and_only_for_a_reviewer_of_their_tenant() {
    let clinic = Clinic::new();
    let (gateway, nurse) = (&clinic.gateway, Grant::new("nurse", Role::Admin));
    for patient in ["north|ana", "south|ben"] {
        clinic.admit(with(sodium("139"), json!({"patient": patient})));
    }
    let admin = member(&clinic, "north", "app", Role::Admin);
    let code = |grant: &Grant| gateway.credentials().sign_in_code(&admin, Some(grant), SIGN_IN_LIFETIME);
    let session = gateway.credentials().sign_in(&code(&nurse).unwrap().token).unwrap().caller;
    assert_eq!((session.role, session.namespace.as_deref()), (Role::Reviewer, Some("north")));
    assert_eq!(code(&nurse.clone().bound_to("ana")).unwrap().caller.patient.as_deref(), Some("north|ana"));
    assert!(matches!(code(&nurse.clone().bound_to("south|ben")), Err(Error::NotFound(_))));
    let south = grant("south", "nurse", Role::Reviewer);
    for grant in [south.clone(), south.clone().bound_to("ben"), south.bound_to("nobody")] {
        assert_forbidden(code(&grant));
    }
    for role in [Role::Authoritative, Role::Filer, Role::Reviewer] {
        assert_forbidden(gateway.credentials().sign_in_code(
            &member(&clinic, "north", "app", role),
            Some(&nurse),
            SIGN_IN_LIFETIME,
        ));
    }
}
