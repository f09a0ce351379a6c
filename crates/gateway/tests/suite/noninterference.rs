//! Whatever is done under one patient's untrusted credential leaves another patient's record as it would have been.

use chartgate_core::{Caller, DocumentId, Purpose, Write};
use chartgate_gateway::{Error, Redemption};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::clinic::*;

const POLICY: &str = r#"
review = { queue_share = 6 }
actions = [
    { name = "retest", roles = ["untrusted"], cites = [{ kind = "lab" }], arguments = { weeks = { between = [1, 8] } } },
    { name = "refer", roles = ["untrusted"], cites = [{ kind = "lab" }], arguments = { weeks = { between = [1, 8] } }, reviewer = true },
]"#;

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

/// One use of memory or actions, and how it went. `entries` are the notes and actions that the agent knows of.
fn any_errand(
    clinic: &Clinic,
    rng: &mut Rng,
    agent: &Caller,
    patient: &str,
    facts: &[u64],
    entries: &mut Vec<u64>,
) -> String {
    let gateway = &clinic.gateway;
    let (fact, entry) = (*rng.choice(facts).unwrap(), rng.choice(&*entries).copied().unwrap_or(0));
    let outcome: Result<String, Error> = match rng.u8(..8) {
        0 => gateway.reads().fact(agent, fact, Purpose::Context).map(|view| view.fact.content().to_string()),
        1 | 2 => gateway.agents().keep_note(agent, patient, &format!("note {}", rng.u8(..))).map(|note| {
            entries.push(note.note);
            format!("{} {}", note.text, note.undermined.is_some())
        }),
        3 => gateway.agents().forget_note(agent, entry).map(|()| "forgotten".into()),
        4 => gateway.agents().action(agent, entry).map(|action| format!("{:?}", action.state)),
        _ => {
            let request = json!({"action": rng.choice(["retest", "refer"]), "arguments": {"weeks": rng.u8(..10)}, "cites": [fact]});
            gateway.agents().request_action(agent, patient, &serde_json::from_value(request).unwrap()).map(|action| {
                entries.push(action.entry);
                let (state, request) = (action.state, action.request);
                let redeemed = action.permit.filter(|_| rng.bool()).map(|permit| {
                    let (action, arguments) = (request.action, request.arguments);
                    let redemption = Redemption { permit, patient: patient.into(), action, arguments };
                    gateway.agents().redeem(&clinic.feed, &redemption).unwrap().redeemed
                });
                format!("{state:?} {} {redeemed:?}", action.findings.len())
            })
        }
    };
    outcome.unwrap_or_else(|error| error.to_string())
}

/// Ben's verdicts, facts, queue, notes and actions. Ledger entries are numbered across patients, so numbers of entries are left out.
fn bens_history(seed: u64, meddle: bool) -> Vec<String> {
    let clinic = Clinic::new();
    clinic.set_policy(POLICY);
    let text = report(COLLECTED, &[SODIUM, POTASSIUM]);
    let documents = ["ben", "ana"].map(|patient| clinic.file_as(&clinic.operator, patient, &text, false).document);
    let facts = [clinic.admit(with(sodium("139"), json!({"patient": "ben"}))), clinic.admit(sodium("139"))];
    // The same source name on both sides, so that anything keyed by it alone would show.
    let (meddler, bens_agent) = (clinic.agent("ana"), clinic.agent("ben"));
    let (mut honest, mut meddling) = (Rng::with_seed(seed), Rng::with_seed(!seed));
    let codes = |findings: &[chartgate_core::Finding]| {
        findings.iter().map(|finding| finding.code.to_string()).collect::<Vec<_>>()
    };
    let (mut history, mut bens_entries) = (Vec::new(), Vec::new());
    for _ in 0..25 {
        for _ in 0..if meddle { 3 } else { 0 } {
            let target = ["ana", "ben"][meddling.usize(..2)];
            clinic.send(&meddler, any_write(&mut meddling, target, &documents, &facts));
            any_errand(&clinic, &mut meddling, &meddler, target, &facts, &mut bens_entries.clone());
            if meddling.u8(..10) == 0 {
                clinic.file_as(&meddler, "ana", &format!("{text}\n{}", meddling.u8(..)), true);
            }
        }
        history.push(any_errand(&clinic, &mut honest, &bens_agent, "ben", &facts, &mut bens_entries));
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
    for item in clinic.queue("ben") {
        let write = item.held().map(|held| &held.write);
        let unnumbered = write.map(|write| Write { document: None, replaces: None, ..write.clone() });
        history.push(format!("{unnumbered:?} {:?}", codes(&item.findings)));
    }
    for note in clinic.gateway.agents().notes(&bens_agent, "ben", None, 100).unwrap().notes {
        let lineage = clinic.gateway.agents().lineage(&clinic.operator, note.note).unwrap();
        history.push(format!("Kept {} {} {}", note.text, lineage.facts.len(), note.undermined.is_some()));
    }
    let actions = clinic.gateway.agents().actions(&clinic.operator, Some("ben"), None, 100).unwrap().actions;
    history.extend(actions.iter().map(|action| format!("{:?} {:?}", action.state, codes(&action.findings))));
    history
}

#[test]
fn another_patients_agent_changes_no_fact_queue_verdict_note_or_action() {
    let mut seen = Vec::new();
    for seed in 0..8 {
        let alone = bens_history(seed, false);
        assert!(
            alone.iter().any(|line| line.starts_with("Admit")) && alone.iter().any(|line| line.starts_with("Hold")),
            "seed {seed}"
        );
        assert_eq!(bens_history(seed, true), alone, "seed {seed}");
        seen.extend(alone);
    }
    for outcome in ["Kept", "forgotten", "Denied", "Waiting", "Permitted", "Redeemed"] {
        assert!(seen.iter().any(|line| line.starts_with(outcome)), "no history has {outcome}");
    }
}
