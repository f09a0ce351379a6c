//! Recall, erasure, retention and restoring.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{Purpose, Role};
use chartgate_gateway::{Action, Error, Recall, RecallEffect};
use chartgate_store::testing::Scratch;
use serde_json::json;

use crate::clinic::*;

fn source(name: &str) -> Recall {
    Recall::Source { name: name.into(), since: None }
}

#[test]
fn a_recall_withdraws_what_rests_only_on_the_source_and_offers_what_that_had_replaced() {
    let clinic = Clinic::new();
    let bad = clinic.caller("bad", Role::Authoritative);
    let good = clinic.admit(sodium("139"));
    let wrong = clinic.send(&bad, with(sodium("151"), json!({"replaces": good}))).fact;
    clinic.admit(json!({"kind": "diagnosis", "condition": "Hypernatraemia", "derived_from": [wrong]}));
    clinic.send(&bad, drug("metformin"));
    clinic.admit(drug("metformin"));
    clinic.admit(drug("aspirin"));
    clinic.send(&bad, with(drug("aspirin"), json!({"status": "entered-in-error"})));

    let before = clinic.shown();
    let preview = clinic.gateway.removals().recall(&clinic.operator, &source("bad"), false).unwrap();
    assert_eq!((clinic.shown(), clinic.send(&bad, drug("metformin")).verdict), (before, Admit));
    let done = clinic.gateway.removals().recall(&clinic.operator, &source("bad"), true).unwrap();
    assert_eq!(json!(preview), json!(done));
    let effects: Vec<_> = done.facts.iter().map(|fact| fact.effect).collect();
    assert_eq!(effects, [RecallEffect::Withdrawn, RecallEffect::Stays, RecallEffect::Offered, RecallEffect::Derived]);
    assert_eq!(clinic.shown(), ["metformin"]);
    assert!(matches!(clinic.gateway.submit_one(&bad, &write(sodium("139"))), Err(Error::Unauthenticated)));

    let queue = clinic.queue("ana");
    assert_eq!(
        queue.iter().map(|item| &*item.findings[0].code).collect::<Vec<_>>(),
        ["recalled", "restore", "restore", "recalled"]
    );
    clinic.review(queue[1].entry, Action::Approve, None).unwrap();
    clinic.review(queue[2].entry, Action::Reject, None).unwrap();
    assert_eq!(clinic.shown(), ["metformin", "Sodium 139 mmol/L"]);
    assert!(clinic.gateway.removals().recall(&clinic.operator, &source("bad"), true).unwrap().facts.is_empty());
    assert_eq!(clinic.queue("ana").len(), 2);
    clinic.assert_verifies();
}

#[test]
fn a_recall_since_a_time_leaves_what_came_before() {
    let clinic = Clinic::new();
    clinic.admit(drug("metformin"));
    let since = Some(jiff::Timestamp::now());
    clinic.admit(drug("aspirin"));
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Source { name: "lab".into(), since }, true).unwrap();
    assert_eq!(clinic.shown(), ["metformin"]);
}

#[test]
fn recalling_a_misfiled_report_takes_its_facts_and_its_name_with_it() {
    let clinic = Clinic::new();
    let someone_else = report(COLLECTED, &[SODIUM]).replace("Ana Example", "Ben Sample");
    let document = clinic.file(&someone_else).document;
    clinic.gateway.removals().recall(&clinic.reviewer, &Recall::Document(document), true).unwrap();
    assert_decided(&clinic.send(&clinic.agent("ana"), claim(document, "Sodium", "139")), Hold, "document-recalled");
    assert_eq!(clinic.file(&someone_else).decisions[0].decision.verdict, Hold);
    clinic.file(&report(COLLECTED, &[POTASSIUM]));
    assert_eq!(clinic.shown(), ["Potassium 4.3 mmol/L"]);
    assert_eq!(clinic.file_as(&clinic.operator, "ben", &someone_else, true).decisions[0].decision.verdict, Admit);
}

#[test]
fn recalling_a_filer_or_an_extractor_reaches_the_facts_in_its_documents() {
    let clinic = Clinic::new();
    let document = clinic
        .file_as(&clinic.caller("app", Role::Filer), "ana", &report(COLLECTED, &[SODIUM, POTASSIUM]), false)
        .document;
    for (name, value, model) in [("Sodium", "139", "model-1"), ("Potassium", "4.3", "model-2")] {
        clinic.send(&clinic.agent("ana"), with(claim(document, name, value), json!({"extractor": {"name": model}})));
    }
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Extractor("model-1".into()), true).unwrap();
    assert_eq!(clinic.shown(), ["Potassium 4.3 mmol/L"]);
    clinic.gateway.removals().recall(&clinic.operator, &source("app"), true).unwrap();
    assert!(clinic.shown().is_empty());
}

#[test]
fn erasure_leaves_nothing_of_the_patient_in_any_queue_or_list() {
    let clinic = Clinic::new();
    let (agent, neighbour) = (clinic.agent("ana"), clinic.agent("ben"));
    let filed = clinic.file(&report(COLLECTED, &[SODIUM]));
    clinic.send(&agent, drug("metformin"));
    clinic.send(&agent, with(drug("digoxin"), json!({"patient": "ben"})));
    clinic.send(&neighbour, drug("digoxin"));
    clinic.send(&neighbour, with(drug("aspirin"), json!({"patient": "ben"})));
    let fact = filed.decisions[0].decision.fact.unwrap();
    let receipt = clinic.gateway.ledger().receipt(&clinic.operator, fact, false).unwrap();

    clinic.second_gateway().removals().erase_patient(&clinic.operator, "ana").unwrap();
    let (gateway, operator) = (&clinic.gateway, &clinic.operator);
    let everything = json!([
        gateway.reviews().queue(operator, None, None, 100).unwrap(),
        gateway.writes().rejected(operator, 100).unwrap(),
        gateway.credentials().list(operator).unwrap(),
        gateway.patients().list(operator, 0, 100).unwrap(),
        gateway.ledger().audit(operator, None, None, 1000).unwrap(),
    ]);
    let everything = everything.to_string();
    assert!(
        everything.contains("aspirin")
            && ["\"ana\"", "Example", "Sodium", "metformin", "digoxin"].iter().all(|text| !everything.contains(text))
    );
    assert!(
        gateway.ledger().why(operator, fact).is_err()
            && gateway.documents().original(operator, filed.document).is_err()
    );
    assert!(matches!(gateway.submit_one(&agent, &write(sodium("139"))), Err(Error::Unauthenticated)));
    assert!(receipt.verify(&gateway.ledger().verifier_key().parse().unwrap()).is_ok());
    clinic.assert_verifies();
    clinic.admit(drug("aspirin"));
    assert_eq!(clinic.shown(), ["aspirin"]);
}

#[test]
fn rejected_writes_are_kept_as_long_as_the_policy_says() {
    let clinic = Clinic::new();
    clinic.send(&clinic.agent("ben"), drug("digoxin"));
    assert_eq!(clinic.gateway.writes().expire_rejected().unwrap(), 0);
    clinic.set_policy("[retention]\nrejected_days = 0");
    assert_eq!(clinic.gateway.writes().expire_rejected().unwrap(), 1);
    assert!(clinic.gateway.writes().rejected(&clinic.operator, 10).unwrap().is_empty());
    clinic.assert_verifies();
}

#[test]
fn restoring_over_a_store_keeps_its_erasures_and_revocations() {
    let clinic = Clinic::new();
    clinic.admit(sodium("139"));
    clinic.admit(with(sodium("141"), json!({"patient": "ben"})));
    let backup = clinic.back_up("backup");
    clinic.admit(drug("metformin"));
    clinic.gateway.removals().erase_patient(&clinic.operator, "ben").unwrap();
    clinic.gateway.credentials().revoke(&clinic.operator, clinic.feed.credential.unwrap()).unwrap();

    clinic.restore(&backup);
    assert_eq!((clinic.shown().len(), clinic.views("ben", Purpose::Display).len()), (1, 0));
    assert!(matches!(clinic.gateway.submit_one(&clinic.feed, &write(sodium("140"))), Err(Error::Unauthenticated)));
    clinic.assert_verifies();
}

#[test]
fn restoring_over_a_store_repeats_the_recalls_that_the_backup_lacks_and_no_others() {
    let clinic = Clinic::new();
    clinic.send(&clinic.caller("bad", Role::Authoritative), drug("digoxin"));
    let misfiled = clinic.file(&report(COLLECTED, &[SODIUM])).document;
    clinic.file(&report("Collected: 2024-04-15", &[POTASSIUM]));
    let before = clinic.back_up("before");
    for recall in [source("bad"), Recall::Document(misfiled)] {
        clinic.gateway.removals().recall(&clinic.operator, &recall, true).unwrap();
    }
    clinic.send(&clinic.caller("bad", Role::Authoritative), drug("aspirin"));
    let after = clinic.back_up("after");

    for _ in 0..2 {
        clinic.restore(&before);
        assert_eq!((clinic.shown(), clinic.queue("ana").len()), (vec!["Potassium 4.3 mmol/L".to_owned()], 2));
    }
    clinic.restore(&after);
    assert_eq!((clinic.shown().len(), clinic.queue("ana").len()), (2, 2));
    clinic.assert_verifies();
}

#[test]
fn a_restore_repeats_the_recall_of_a_document_that_a_later_merge_moved() {
    let clinic = Clinic::new();
    clinic.admit(drug("metformin"));
    let misfiled = clinic.file_as(&clinic.operator, "twin", &report(COLLECTED, &[SODIUM]), true).document;
    let backup = clinic.back_up("backup");
    clinic.gateway.patients().merge(&clinic.operator, "twin", "ana", "same person").unwrap();
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Document(misfiled), true).unwrap();
    clinic.restore(&backup);
    assert_eq!((clinic.views("twin", Purpose::Display).len(), clinic.queue("twin").len()), (0, 1));
}

#[test]
fn no_name_test_or_value_is_in_the_data_folders_bytes() {
    let clinic = Clinic::on(Scratch::sqlite().unwrap());
    let text = report(COLLECTED, &[["Ferritin", "287.41", "ng/mL", "15 - 300"]]);
    clinic.file_as(&clinic.operator, "patient-4711", &text, true);
    clinic.send(&clinic.agent("patient-4711"), with(drug("metformin"), json!({"patient": "patient-4711"})));
    clinic.send(&clinic.agent("patient-4711"), with(drug("digoxin"), json!({"patient": "patient-4712"})));
    let files = std::fs::read_dir(&clinic.scratch.config.data_dir).unwrap();
    let bytes: Vec<u8> = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    let bytes = String::from_utf8_lossy(&bytes).to_lowercase();
    assert!(bytes.contains("sqlite format"));
    for secret in ["example", "1984-06", "ferritin", "287.41", "2024-03", "patient-471", "metformin", "digoxin"] {
        assert!(!bytes.contains(secret), "{secret}");
    }
}
