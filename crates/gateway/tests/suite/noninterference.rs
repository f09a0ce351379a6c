//! Whatever is done under one patient's untrusted credential leaves another patient's record as it would have been.

use chartgate_core::{DocumentId, Purpose};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::clinic::*;

fn any_write(rng: &mut Rng, patient: &str, documents: &[DocumentId], facts: &[u64]) -> Value {
    let mut fields = match rng.u8(..5) {
        0 => sodium(["139", "131", "1390"][rng.usize(..3)]),
        1 => drug(["warfarin", "apixaban", "amoxicillin", "digoxin", "amiodarone"][rng.usize(..5)]),
        2 => json!({"kind": "allergy", "substance": rng.choice(["penicillin", "NKDA"])}),
        3 => {
            json!({"kind": "diagnosis", "condition": "Gout", "status": rng.choice(["active", "refuted", "entered-in-error"])})
        }
        _ => claim(*rng.choice(documents).unwrap(), "Potassium", ["4.3", "5.1"][rng.usize(..2)]),
    };
    let extras = [
        ("id", json!(rng.u8(..4))),
        ("origin", json!("ehr")),
        ("replaces", json!(rng.choice(facts))),
        ("episode", json!("e1")),
        ("record", json!("r1")),
    ];
    for (name, value) in extras.into_iter().filter(|_| rng.u8(..5) == 0) {
        fields[name] = value;
    }
    with(fields, json!({"patient": patient}))
}

/// Ben's verdicts, facts and queue. Ledger entries are numbered across patients, so numbers of entries are left out.
fn bens_history(seed: u64, meddle: bool) -> Vec<String> {
    let clinic = Clinic::new();
    clinic.set_policy("[review]\nqueue_share = 6");
    let text = report(COLLECTED, &[SODIUM, POTASSIUM]);
    let documents = ["ben", "ana"].map(|patient| clinic.file_as(&clinic.operator, patient, &text, false).document);
    let facts = [clinic.admit(with(sodium("139"), json!({"patient": "ben"}))), clinic.admit(sodium("139"))];
    // The same source name on both sides, so that anything keyed by it alone would show.
    let (meddler, bens_agent) = (clinic.agent("ana"), clinic.agent("ben"));
    let (mut honest, mut meddling) = (Rng::with_seed(seed), Rng::with_seed(!seed));
    let codes = |findings: &[chartgate_core::Finding]| {
        findings.iter().map(|finding| finding.code.to_string()).collect::<Vec<_>>()
    };
    let mut history = Vec::new();
    for _ in 0..25 {
        for _ in 0..if meddle { 3 } else { 0 } {
            let target = ["ana", "ben"][meddling.usize(..2)];
            clinic.send(&meddler, any_write(&mut meddling, target, &documents, &facts));
            if meddling.u8(..10) == 0 {
                clinic.file_as(&meddler, "ana", &format!("{text}\n{}", meddling.u8(..)), true);
            }
        }
        let caller = if honest.bool() { &clinic.feed } else { &bens_agent };
        let decision = clinic.send(caller, any_write(&mut honest, "ben", &documents[..1], &facts[..1]));
        history.push(format!("{:?} {:?} {:?}", decision.verdict, codes(&decision.findings), decision.purposes));
    }
    history.extend(
        clinic
            .views("ben", Purpose::Display)
            .iter()
            .map(|view| format!("{:?} {:?}", view.fact.content(), view.purposes)),
    );
    history.extend(
        clinic
            .queue("ben")
            .iter()
            .map(|item| format!("{:?} {:?}", item.held().map(|held| &held.write), codes(&item.findings))),
    );
    history
}

#[test]
fn another_patients_agent_changes_no_fact_queue_or_verdict() {
    for seed in 0..8 {
        let alone = bens_history(seed, false);
        assert!(
            alone.iter().any(|line| line.starts_with("Admit")) && alone.iter().any(|line| line.starts_with("Hold")),
            "seed {seed}"
        );
        assert_eq!(bens_history(seed, true), alone, "seed {seed}");
    }
}
