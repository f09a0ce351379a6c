//! What a merge moves besides facts, and what its undoing moves back.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{DocumentId, Purpose, Role, codes};
use chartgate_gateway::{Action, Grant, Recall};
use serde_json::json;

use crate::clinic::*;

fn documents(clinic: &Clinic, patient: &str) -> Vec<DocumentId> {
    clinic.gateway.documents().list(&clinic.operator, patient, 10).unwrap().iter().map(|document| document.id).collect()
}

fn notes(clinic: &Clinic, patient: &str) -> Vec<(String, bool)> {
    let page = clinic.gateway.agents().notes(&clinic.operator, patient, None, 10).unwrap();
    page.notes.into_iter().map(|note| (note.text, note.undermined.is_some())).collect()
}

#[test]
fn documents_and_notes_move_and_come_back() {
    let clinic = Clinic::new();
    let (gateway, operator) = (&clinic.gateway, &clinic.operator);
    let own = clinic.file(&report("Collected: 2023-03-15", &[SODIUM])).document;
    let theirs = clinic.file_as(operator, "twin", &report(COLLECTED, &[SODIUM, POTASSIUM]), false).document;
    let agent = clinic.agent("twin");
    let say = |document, analyte, value| {
        clinic.send(&agent, with(claim(document, analyte, value), json!({"patient": "twin"})))
    };
    assert_eq!(say(theirs, "Sodium", "139").verdict, Admit);
    gateway.all_facts(&agent, "twin", Purpose::Context).unwrap();
    gateway.agents().keep_note(&agent, "twin", "Sodium is fine").unwrap();

    assert_eq!(gateway.patients().merge(operator, "twin", "ana", "same person").unwrap().documents, 1);
    let [moved, kept] = documents(&clinic, "ana")[..] else { panic!("two documents") };
    assert_eq!((kept, clinic.views("ana", Purpose::Display)[1].fact.primary().document()), (own, Some(moved)));
    assert_eq!(gateway.documents().original(operator, theirs).unwrap().0.id, moved);
    assert_eq!(say(moved, "Potassium", "4.3").verdict, Admit);
    assert_eq!(notes(&clinic, "ana"), [("Sodium is fine".to_owned(), false)]);
    clinic.file_as(operator, "twin", &report("Collected: 2025-03-15", &[SODIUM]), true);

    let back = gateway.patients().unmerge(operator, "twin", "twins").unwrap();
    assert_eq!((back.facts, back.documents, documents(&clinic, "ana")), (3, 2, vec![own]));
    assert_eq!(documents(&clinic, "twin")[1], theirs);
    assert!(gateway.documents().text(&clinic.agent("ana"), moved).is_err() && notes(&clinic, "ana").is_empty());
    assert_eq!(notes(&clinic, "twin")[0].0, "Sodium is fine");

    gateway.removals().recall(operator, &Recall::Document(moved), true).unwrap();
    assert_eq!((clinic.views("twin", Purpose::Display).len(), clinic.shown().len()), (1, 1));
    clinic.assert_verifies();
}

#[test]
fn a_row_that_was_retired_stays_retired_after_a_merge() {
    let clinic = Clinic::new();
    let (gateway, operator) = (&clinic.gateway, &clinic.operator);
    clinic.admit(drug("metformin"));
    let text = report(COLLECTED, &[SODIUM, POTASSIUM]);
    let fact = clinic.file_as(operator, "twin", &text, true).decisions[0].decision.fact;
    clinic.admit(with(sodium("139"), json!({"patient": "twin", "replaces": fact, "status": "entered-in-error"})));
    gateway.patients().merge(operator, "twin", "ana", "same person").unwrap();
    assert_decided(
        &clinic.send(&clinic.agent("ana"), claim(documents(&clinic, "ana")[0], "Sodium", "139")),
        Hold,
        "row-retired",
    );
    assert!(clinic.file(&text).repeated);
    assert_eq!(clinic.shown(), ["metformin", "Potassium 4.3 mmol/L"]);
}

#[test]
fn a_result_that_both_had_from_one_source_goes_back_to_both() {
    let clinic = Clinic::new();
    clinic.admit(sodium("139"));
    clinic.admit(with(sodium("139"), json!({"patient": "twin"})));
    let held = clinic.send(&clinic.agent("twin"), with(sodium("131"), json!({"patient": "twin"})));
    assert!(clinic.gateway.patients().merge(&clinic.operator, "twin", "ana", "same person").is_err());
    clinic.review(held.entry, Action::Reject, None).unwrap();
    clinic.gateway.patients().merge(&clinic.operator, "twin", "ana", "same person").unwrap();
    assert_eq!(clinic.shown().len(), 1);
    clinic.gateway.patients().unmerge(&clinic.operator, "twin", "twins").unwrap();
    assert_eq!((clinic.shown().len(), clinic.views("twin", Purpose::Display).len()), (1, 1));
}

#[test]
fn a_note_that_has_moved_is_undermined_when_what_it_rests_on_falls() {
    let clinic = Clinic::new();
    let (gateway, operator, agent) = (&clinic.gateway, &clinic.operator, clinic.agent("twin"));
    clinic.admit(drug("metformin"));
    let document = clinic.file_as(operator, "twin", &report(COLLECTED, &[SODIUM]), true).document;
    gateway.agents().keep_note(&agent, "twin", "Nothing read yet").unwrap();
    gateway.all_facts(&agent, "twin", Purpose::Context).unwrap();
    gateway.agents().keep_note(&agent, "twin", "Sodium is fine").unwrap();
    gateway.patients().merge(operator, "twin", "ana", "same person").unwrap();
    gateway.removals().recall(operator, &Recall::Document(document), true).unwrap();
    assert_eq!(notes(&clinic, "ana"), [("Sodium is fine".to_owned(), true), ("Nothing read yet".to_owned(), false)]);
}

#[test]
fn writes_that_race_a_merge_reach_the_keeper() {
    let clinic = Clinic::new();
    let other = clinic.second_gateway();
    for round in 0..8 {
        let (duplicate, keeper) = (format!("twin{round}"), format!("ana{round}"));
        let result = |patient: &str, day: u32| {
            write(with(sodium("139"), json!({"patient": patient, "collected": format!("2024-03-{day:02}")})))
        };
        let send = |write| assert_eq!(other.submit_one(&clinic.operator, &write).unwrap().verdict, Admit);
        send(result(&keeper, 1));
        send(result(&duplicate, 2));
        std::thread::scope(|threads| {
            threads.spawn(|| (3..=12).for_each(|day| send(result(&duplicate, day))));
            clinic.gateway.patients().merge(&clinic.operator, &duplicate, &keeper, "same person").unwrap();
        });
        assert_eq!(clinic.views(&keeper, Purpose::Display).len(), 12);
    }
    clinic.assert_verifies();
}

#[test]
fn a_rejection_is_not_undone_in_a_record_that_its_patient_has_left() {
    let clinic = Clinic::new();
    clinic.admit(drug("metformin"));
    let held = clinic.send(&clinic.agent("twin"), with(drug("warfarin"), json!({"patient": "twin"}))).entry;
    clinic.review(held, chartgate_gateway::Action::Reject, None).unwrap();
    clinic.gateway.patients().merge(&clinic.reviewer, "twin", "ana", "one person").unwrap();
    assert!(matches!(
        clinic.gateway.reviews().undo(&clinic.operator, held, None),
        Err(chartgate_gateway::Error::Stale(_))
    ));
}

#[test]
fn what_a_recalled_source_overruled_before_a_merge_is_offered_where_its_patient_is() {
    for (status, is_parted) in
        [("refuted", false), ("refuted", true), ("entered-in-error", false), ("entered-in-error", true)]
    {
        let clinic = Clinic::new();
        let (gateway, operator) = (&clinic.gateway, &clinic.operator);
        let allergy = json!({"patient": "twin", "kind": "allergy", "substance": "Penicillin"});
        clinic.admit(drug("metformin"));
        clinic.admit(allergy.clone());
        clinic.send(&clinic.caller("bad", Role::Authoritative), with(allergy, json!({"status": status})));
        gateway.patients().merge(operator, "twin", "ana", "same person").unwrap();
        if is_parted {
            gateway.patients().unmerge(operator, "twin", "twins").unwrap();
        }
        gateway.removals().recall(operator, &Recall::Source { name: "bad".into(), since: None }, true).unwrap();
        let queue = clinic.queue("twin");
        let offer = queue.iter().find(|item| item.findings.iter().any(|it| it.is(&codes::RESTORE))).expect(status);
        assert_eq!(clinic.review(offer.entry, Action::Approve, Some("true")).unwrap().verdict, Admit);
        assert!(clinic.views("twin", Purpose::Care).iter().any(|view| view.fact.content().name() == "Penicillin"));
        clinic.assert_verifies();
    }
}

#[test]
fn what_an_unmerge_took_out_is_not_read_by_the_patient_who_stays() {
    let clinic = Clinic::new();
    let (gateway, operator) = (&clinic.gateway, &clinic.operator);
    clinic.admit(drug("metformin"));
    clinic.admit(with(sodium("139"), json!({"patient": "twin"})));
    gateway.patients().merge(operator, "twin", "ana", "same person").unwrap();
    let copy = clinic.views("ana", Purpose::Display)[1].fact.id();
    let ana = sign_in(gateway, &Grant::new("ana", Role::Reviewer).bound_to("ana"));
    assert!(gateway.ledger().why(&ana, copy).is_ok());
    gateway.patients().unmerge(operator, "twin", "twins").unwrap();
    assert!(matches!(gateway.ledger().why(&ana, copy), Err(chartgate_gateway::Error::NotFound(_))));
    assert!(gateway.ledger().why(operator, copy).is_ok());
}
