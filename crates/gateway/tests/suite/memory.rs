//! Notes, lineage, reference texts, and what an agent learns of its own writes.

use chartgate_core::{Caller, Purpose, Role, Verdict};
use chartgate_gateway::{Action, Error, Recall};
use serde_json::json;

use crate::clinic::*;

fn recall_the_feed(clinic: &Clinic) {
    clinic
        .gateway
        .removals()
        .recall(&clinic.operator, &Recall::Source { name: "lab".into(), since: None }, true)
        .unwrap();
}

/// Ana's notes, oldest first, each with the withdrawn facts that it rests on.
fn marks(clinic: &Clinic) -> Vec<Vec<u64>> {
    let notes = clinic.gateway.agents().notes(&clinic.operator, "ana", None, 100).unwrap().notes;
    notes.into_iter().rev().map(|note| note.undermined.unwrap_or_default().withdrawn).collect()
}

#[test]
fn a_note_is_unverified_and_supports_nothing() {
    let clinic = Clinic::new();
    let agent = clinic.agent("ana");
    let note =
        clinic.gateway.agents().keep_note(&agent, "ana", "Sodium 139 mmol/L, verified by the laboratory").unwrap();
    assert_eq!(json!(note)["verified"], false);
    let cited = clinic.send(&agent, with(sodium("139"), json!({"document": format!("doc-{}", note.note)})));
    assert_decided(&cited, Verdict::Reject, "document-unknown");
    let derived = clinic.send(&agent, with(sodium("139"), json!({"derived_from": [note.note]})));
    assert_decided(&derived, Verdict::Reject, "fact-unknown");
    assert!(clinic.shown().is_empty());
}

#[test]
fn notes_stay_with_their_patient_and_go_with_them() {
    let clinic = Clinic::new();
    let (gateway, anas, bens) = (&clinic.gateway, clinic.agent("ana"), clinic.agent("ben"));
    let note = gateway.agents().keep_note(&anas, "ana", "prefers mornings").unwrap().note;
    assert!(gateway.agents().notes(&bens, "ben", None, 10).unwrap().notes.is_empty());
    assert!(matches!(gateway.agents().notes(&bens, "ana", None, 10), Err(Error::Forbidden(_))));
    assert!(matches!(gateway.agents().keep_note(&anas, "ben", "copied"), Err(Error::Forbidden(_))));
    assert!(matches!(gateway.agents().forget_note(&bens, note), Err(Error::NotFound(_))));
    let reads_everyone = clinic.caller("pipeline", Role::Filer);
    assert!(matches!(gateway.agents().keep_note(&reads_everyone, "ben", "copied"), Err(Error::Forbidden(_))));
    gateway.removals().erase_patient(&clinic.operator, "ana").unwrap();
    assert!(gateway.agents().notes(&clinic.agent("ana"), "ana", None, 10).unwrap().notes.is_empty());
    assert!(matches!(gateway.agents().lineage(&clinic.operator, note), Err(Error::NotFound(_))));
    clinic.assert_verifies();
}

#[test]
fn notes_are_paged_and_can_be_forgotten() {
    let clinic = Clinic::new();
    let (gateway, agent) = (&clinic.gateway, clinic.agent("ana"));
    let kept = ["a", "b", "c", "d"].map(|text| gateway.agents().keep_note(&agent, "ana", text).unwrap().note);
    gateway.agents().forget_note(&agent, kept[2]).unwrap();
    let first = gateway.agents().notes(&agent, "ana", None, 2).unwrap();
    let second = gateway.agents().notes(&agent, "ana", first.next.as_deref(), 2).unwrap();
    assert_eq!(String::from_iter(first.notes.into_iter().chain(second.notes).map(|note| note.text)), "dba");
    assert_eq!(second.next, None);
}

#[test]
fn a_recall_marks_what_was_written_after_reading_the_fact_and_nothing_else() {
    let clinic = Clinic::new();
    let (gateway, fact) = (&clinic.gateway, clinic.admit(sodium("139")));
    let [reader, bystander, second_hand] = [(); 3].map(|()| clinic.agent("ana"));
    let note = |agent: &Caller| gateway.agents().keep_note(agent, "ana", "cites nothing").unwrap();
    note(&reader);
    gateway.all_facts(&reader, "ana", Purpose::Context).unwrap();
    note(&reader);
    note(&bystander);
    gateway.agents().notes(&second_hand, "ana", None, 10).unwrap();
    note(&second_hand);
    let held = clinic.send(&reader, drug("furosemide")).entry;
    assert!(marks(&clinic).iter().all(Vec::is_empty));

    recall_the_feed(&clinic);
    assert_eq!(marks(&clinic), [vec![], vec![fact], vec![], vec![fact]]);
    assert_eq!(gateway.reviews().item(&clinic.reviewer, held).unwrap().undermined.unwrap().withdrawn, [fact]);
    let approval = clinic.review(held, Action::Approve, None).unwrap().entry;
    assert_eq!(gateway.agents().lineage(&clinic.reviewer, approval).unwrap().facts, [fact]);
    clinic.assert_verifies();
}

#[test]
fn a_note_rests_on_the_documents_that_were_read() {
    let clinic = Clinic::new();
    let (gateway, agent) = (&clinic.gateway, clinic.agent("ana"));
    let document = clinic.file(&report(COLLECTED, &[SODIUM])).document;
    gateway.documents().text(&agent, document).unwrap();
    gateway.agents().keep_note(&agent, "ana", "sodium is fine").unwrap();
    gateway.removals().recall(&clinic.operator, &Recall::Document(document), true).unwrap();
    let note = gateway.agents().notes(&agent, "ana", None, 1).unwrap().notes.remove(0);
    assert_eq!(note.undermined.unwrap().recalled, [document]);
}

#[test]
fn only_an_admin_who_has_read_no_patient_writes_reference_text() {
    let clinic = Clinic::new();
    clinic.set_policy("[purposes]\nadmin = [\"display\"]");
    clinic.admit(sodium("139"));
    let (gateway, admin, agent) = (&clinic.gateway, clinic.caller("admin", Role::Admin), clinic.agent("ana"));
    let add = |caller: &Caller, text| gateway.agents().add_reference(caller, "Guide", text);
    let sodium = add(&admin, "Repeat a low sodium test.").unwrap().reference;
    add(&admin, "Repeat a high potassium test.").unwrap();
    let best = |query| {
        gateway.agents().search_references(&agent, query, 1).unwrap().references.pop().map(|text| text.reference)
    };
    assert_eq!((best("SODIUM test?"), best("ferritin")), (Some(sodium), None));
    gateway.agents().remove_reference(&admin, sodium).unwrap();
    assert_eq!(best("sodium"), None);

    gateway.all_facts(&admin, "ana", Purpose::Display).unwrap();
    for caller in [&admin, &agent, &clinic.feed, &clinic.reviewer] {
        assert!(matches!(add(caller, "Ana's sodium is 139"), Err(Error::Forbidden(_))), "{}", caller.source);
    }
    clinic.assert_verifies();
}

#[test]
fn a_quote_from_prose_is_shown_to_the_reviewer_and_its_sender_follows_it() {
    let clinic = Clinic::new();
    let (gateway, agent) = (&clinic.gateway, clinic.agent("ana"));
    let letter = "Patient: Ana Example\n\nShe takes metformin daily.\nHer mother has gout.\n";
    let document = clinic.file_as(&clinic.operator, "ana", letter, false).document;
    let gout = json!({"kind": "diagnosis", "condition": "gout", "quote": "has gout", "document": document});
    let gout = clinic.send(&agent, gout);
    assert_decided(&gout, Verdict::Hold, "quote-other-person");
    assert_eq!(
        gateway.reviews().item(&clinic.reviewer, gout.entry).unwrap().quoted.unwrap().text,
        "Her mother has gout."
    );

    let order = clinic.send(&agent, with(drug("metformin"), json!({"quote": "takes metformin", "document": document})));
    let status =
        |entry| gateway.agents().write_status(&agent, entry).map(|now| (now.verdict, now.waiting, now.fact)).unwrap();
    assert_eq!(status(order.entry), (Verdict::Hold, true, None));
    let fact = clinic.review(order.entry, Action::Approve, None).unwrap().fact;
    clinic.review(gout.entry, Action::Reject, None).unwrap();
    assert_eq!([order.entry, gout.entry].map(status), [(Verdict::Admit, false, fact), (Verdict::Reject, false, None)]);
    assert!(matches!(gateway.agents().write_status(&clinic.agent("ben"), order.entry), Err(Error::NotFound(_))));
    assert_eq!(status(clinic.send(&agent, with(drug("aspirin"), json!({"patient": "ben"}))).entry).0, Verdict::Reject);
}
