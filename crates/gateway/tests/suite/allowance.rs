//! What one credential can make the store keep.

use std::sync::Arc;

use chartgate_core::Verdict::{Admit, Hold, Reject};
use chartgate_core::{Caller, Role, Write};
use chartgate_gateway::{Error, Grant, Submission};
use serde_json::json;

use crate::clinic::*;

/// Some 120 kB.
fn large(patient: &str, number: usize) -> Write {
    padded(patient, number, 60_000)
}

fn padded(patient: &str, number: usize, letters: usize) -> Write {
    let text = format!("{number} {}", "x".repeat(letters));
    write(json!({"patient": patient, "kind": "diagnosis", "condition": text, "quote": text}))
}

/// How many writes it takes until the caller is refused.
fn exhaust(clinic: &Clinic, caller: &Caller, patient: &str) -> usize {
    let mut outcomes = (0..100).map(|number| clinic.gateway.submit_one(caller, &large(patient, number)));
    outcomes.position(|outcome| matches!(outcome, Err(Error::OverAllowance { .. }))).unwrap()
}

#[test]
fn an_agents_1500_large_writes_for_another_patient_are_all_rejected_and_few_are_kept() {
    let clinic = Clinic::new();
    let agent = clinic.agent("ana");
    for batch in 0..15_usize {
        let submission =
            |number: usize| Submission { caller: Arc::clone(&agent), write: padded("ben", 100 * batch + number, 5000) };
        let decisions = clinic.gateway.writes().submit(&Vec::from_iter((0..100).map(submission))).unwrap();
        assert!(decisions.iter().all(|decision| decision.as_ref().unwrap().verdict == Reject));
    }
    let rejected = clinic.gateway.writes().rejected(&clinic.operator, 2000).unwrap();
    assert_eq!((rejected.len(), rejected[0].patient.as_deref()), (1500, Some("ben")));
    assert!(rejected[0].write.is_none() && rejected[1499].write.is_some());
    assert!(std::fs::metadata(clinic.back_up("backup")).unwrap().len() < 8 << 20);
    assert!(clinic.gateway.submit_one(&agent, &padded("ben", 1499, 5000)).unwrap().repeated);

    // Erasure finds those that are kept without content too, and gives the source its room back.
    clinic.gateway.removals().erase_patient(&clinic.operator, "ben").unwrap();
    clinic.gateway.submit_one(&agent, &large("cai", 0)).unwrap();
    assert!(
        matches!(&clinic.gateway.writes().rejected(&clinic.operator, 2000).unwrap()[..], [only] if only.write.is_some())
    );
    clinic.assert_verifies();
}

#[test]
fn an_agent_that_has_had_its_allowance_adds_nothing_by_any_route_and_stops_nobody_else() {
    let clinic = Clinic::new();
    clinic.set_policy("[allowance]\nagent_mib = 1");
    let (gateway, app) = (&clinic.gateway, clinic.caller("app", Role::Filer));
    let mint = |patient| gateway.credentials().mint(&app, "scribe", patient, None).unwrap().caller;
    assert_eq!(exhaust(&clinic, &mint("ana"), "ana"), 9);
    let again = mint("ana");
    assert!(matches!(gateway.agents().keep_note(&again, "ana", "more"), Err(Error::OverAllowance { .. })));
    let prepared = gateway.prepare(chartgate_gateway::Upload { bytes: "text".into(), ..Default::default() }).unwrap();
    assert!(matches!(gateway.file(&again, "ana", &prepared, Default::default()), Err(Error::OverAllowance { .. })));

    let batch = [again.clone(), mint("ben"), (*clinic.feed).clone()].map(|caller| {
        let patient = caller.patient.clone().unwrap_or_else(|| "ana".into());
        Submission { caller: Arc::new(caller), write: write(with(drug("aspirin"), json!({"patient": patient}))) }
    });
    let verdicts =
        gateway.writes().submit(&batch).unwrap().into_iter().map(|outcome| outcome.ok().map(|it| it.verdict));
    assert_eq!(Vec::from_iter(verdicts), [None, Some(Hold), Some(Admit)]);
    clinic.set_policy("[allowance]\nagent_mib = 2");
    gateway.agents().keep_note(&again, "ana", "more").unwrap();
}

#[test]
fn one_batch_cannot_pass_the_allowance_and_nor_can_a_tenants_new_source() {
    let clinic = Clinic::new();
    clinic.set_policy("[allowance]\nsource_mib = 1");
    let member = |source: &str, role| {
        sign_in(&clinic.gateway, &Grant { namespace: Some("north".into()), ..Grant::new(source, role) })
    };
    let filer = member("app", Role::Filer);
    let batch = Vec::from_iter((0..30).map(|number| Submission { caller: filer.clone(), write: large("ana", number) }));
    assert_eq!(clinic.gateway.writes().submit(&batch).unwrap().iter().filter(|outcome| outcome.is_ok()).count(), 9);
    assert_eq!(exhaust(&clinic, &member("another", Role::Authoritative), "ben"), 0);
    clinic.admit(drug("aspirin"));
    clinic.gateway.removals().erase_patient(&member("ops", Role::Admin), "ana").unwrap();
}
