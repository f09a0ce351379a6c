//! A misfiled document is moved or erased, and nothing of it is left under the first patient.

use chartgate_core::{DocumentId, Purpose, Role};
use chartgate_gateway::{Action, AuditAction, Error, Grant, IdentityChange, Item, Settlement};
use serde_json::json;

use crate::clinic::*;
use crate::identity::{hers, his};

impl Clinic {
    /// The stranger's report is admitted under Ana, and a feed's result conflicts with it.
    fn misfile(&self) -> (DocumentId, u64) {
        let filed = self.file(&his(15).replace("2024-03-15", "2024-03-15 08:00"));
        self.file(&hers(16));
        let potassium = json!({"analyte": "Potassium", "value": "5.9", "collected": "2024-03-15T08:00"});
        assert_decided(
            &self.send(&self.feed, with(sodium("0"), potassium)),
            chartgate_core::Verdict::Admit,
            "result-conflict",
        );
        (filed.document, filed.decisions[0].decision.fact.unwrap())
    }

    /// Every decrypted entry of the patient whose entry this is.
    fn stored_text(&self, entry: u64) -> String {
        let entries = self.scratch.open().unwrap().read(|view| view.entries(0, 100_000, false)).unwrap();
        let scope = entries.iter().find(|found| found.id == entry).unwrap().scope;
        let bodies = entries.into_iter().filter(|found| found.scope == scope).filter_map(|found| found.body);
        String::from_utf8_lossy(&bodies.collect::<Vec<_>>().concat()).into_owned()
    }

    #[track_caller]
    fn assert_no_trace(&self, document: DocumentId) {
        let stored = self.stored_text(document.0);
        for trace in ["Bruno", "1951-02-17", "4.3 mmol", "\"4.3\""] {
            assert!(stored.contains("Potassium") && !stored.contains(trace), "{trace} in {stored}");
        }
        assert!(matches!(self.gateway.documents().original(&self.operator, document), Err(Error::NotFound(_))));
        self.assert_verifies();
    }
}

#[test]
fn erasing_leaves_the_rest_of_the_record() {
    let clinic = Clinic::new();
    let (document, fact) = clinic.misfile();
    let confirm = IdentityChange { confirm: vec!["Ana Example".into()], ..IdentityChange::default() };
    clinic.gateway.patients().change_identity(&clinic.reviewer, "ana", &confirm).unwrap();
    clinic.gateway.removals().erase_document(&clinic.reviewer, document, None).unwrap();
    clinic.assert_no_trace(document);
    assert_eq!(clinic.facts(Purpose::Care), ["Potassium 5.9 mmol/L", "Sodium 139 mmol/L"]);
    assert_eq!(clinic.gateway.ledger().why(&clinic.operator, fact).unwrap().fact.fact.content().name(), "Erased");
    assert!(
        clinic.queue("ana").is_empty()
            && clinic.gateway.removals().erase_document(&clinic.reviewer, document, None).is_err()
    );
}

#[test]
fn a_fact_with_another_support_stays_and_so_does_a_copys_text() {
    let clinic = Clinic::new();
    let [first, copy] = ["", "\n"].map(|end| clinic.file(&(hers(15) + end)).document);
    clinic.gateway.removals().erase_document(&clinic.operator, first, None).unwrap();
    assert_eq!(clinic.views("ana", Purpose::Care)[0].fact.primary().document(), Some(copy));
    assert_eq!(clinic.gateway.documents().get(&clinic.operator, copy).unwrap().report.rows.len(), 1);
    clinic.gateway.removals().erase_document(&clinic.operator, copy, None).unwrap();
    assert!(!clinic.stored_text(first.0).contains("Sodium"));
    assert_eq!(clinic.gateway.ledger().verify(&clinic.operator, None).unwrap().blobs, 0);
    clinic.assert_verifies();
}

#[test]
fn moving_files_it_for_the_right_patient_with_what_reviewers_decided() {
    let clinic = Clinic::new();
    let (document, fact) = clinic.misfile();
    clinic.amend(fact, &[("value", "4.4")]).unwrap();
    clinic.recall_document(document);
    let moved = clinic.gateway.removals().move_document(&clinic.reviewer, document, "bruno", None).unwrap();
    clinic.assert_no_trace(document);
    assert_eq!(clinic.details("bruno").names, ["Bruno Stranger"]);
    let [offer] = &clinic.queue("bruno")[..] else { panic!("{moved:?}") };
    assert!(offer.describe() == "Potassium 4.4 mmol/L" && clinic.views("bruno", Purpose::Display).is_empty());
}

#[test]
fn a_move_to_another_wrong_patient_admits_nothing_and_can_be_moved_on() {
    let clinic = Clinic::new();
    let (gateway, document) = (&clinic.gateway, clinic.file_as(&clinic.operator, "mia", &his(15), true).document);
    clinic.file(&hers(16));
    let bound = sign_in(gateway, &Grant::new("mia", Role::Reviewer).bound_to("mia"));
    assert!(matches!(gateway.removals().erase_document(&bound, document, None), Err(Error::Forbidden(_))));
    assert!(matches!(
        gateway.removals().move_document(&clinic.reviewer, document, "ana", Some(1)),
        Err(Error::Stale(_))
    ));
    let moved = gateway.removals().move_document(&clinic.reviewer, document, "ana", None).unwrap();
    assert_eq!((&*moved.findings[0].code, clinic.shown().len()), ("identity-mismatch", 1));
    gateway.removals().move_document(&clinic.reviewer, moved.document, "bruno", None).unwrap();
    assert_eq!((clinic.views("bruno", Purpose::Care).len(), clinic.queue("ana").len()), (1, 0));
}

#[test]
fn an_erasure_reaches_the_copy_that_a_merge_left_and_outlives_a_restore() {
    let clinic = Clinic::new();
    clinic.admit(drug("metformin"));
    let document = clinic.file_as(&clinic.operator, "twin", &hers(15), true).document;
    let backup = clinic.back_up("before");
    clinic.gateway.patients().merge(&clinic.reviewer, "twin", "ana", "one person").unwrap();
    clinic.gateway.removals().erase_document(&clinic.operator, document, None).unwrap();
    assert!(clinic.shown() == ["metformin"] && !clinic.stored_text(document.0).contains("Sodium"));
    clinic.restore(&backup);
    assert!(!clinic.stored_text(document.0).contains("Sodium"));
    clinic.assert_verifies();
}

#[test]
fn accepting_a_recalled_report_brings_back_its_rows_and_corrections() {
    let clinic = Clinic::new();
    let filed = clinic.file(&report(COLLECTED, &[SODIUM, POTASSIUM]));
    clinic.amend(filed.decisions[1].decision.fact.unwrap(), &[("value", "4.8")]).unwrap();
    for _twice in 0..2 {
        clinic.recall_document(filed.document);
        clinic.review(clinic.queue("ana")[0].entry, Action::Reject, Some("not hers")).unwrap();
        let accept = Settlement { accept: true, ..Settlement::default() };
        clinic.gateway.documents().settle(&clinic.reviewer, filed.document, &accept).unwrap();
        assert_eq!(clinic.facts(Purpose::Care), ["Sodium 139 mmol/L", "Potassium 4.8 mmol/L"]);
        assert!(clinic.queue("ana").is_empty());
    }
}

#[test]
fn the_patient_reads_nothing_of_a_conflict_with_a_recalled_report() {
    let clinic = Clinic::new();
    let (document, _) = clinic.misfile();
    let conflict = clinic.queue("ana").iter().find(|item| item.conflict().is_some()).unwrap().entry;
    clinic.review(conflict, Action::Approve, None).unwrap();
    clinic.recall_document(document);
    let (gateway, ana) =
        (&clinic.gateway, sign_in(&clinic.gateway, &Grant::new("ana", Role::Reviewer).bound_to("ana")));
    let own = clinic.views("ana", Purpose::Display)[0].fact.id();
    let seen = json!([
        gateway.ledger().audit(&ana, None, None, 999).unwrap(),
        gateway.ledger().why(&ana, own).unwrap(),
        gateway.reviews().decided_conflicts(&ana, "ana", 9).unwrap(),
        gateway.reviews().item(&ana, conflict).ok()
    ]);
    assert!(seen.to_string().contains("5.9") && !seen.to_string().contains("4.3 mmol"), "{seen}");
}

#[test]
fn a_restore_follows_a_document_through_a_patient_who_was_erased() {
    let clinic = Clinic::new();
    let mut document = clinic.file(&his(15)).document;
    let backup = clinic.back_up("before");
    for patient in ["mia", "bruno"] {
        document = clinic.gateway.removals().move_document(&clinic.operator, document, patient, None).unwrap().document;
    }
    clinic.gateway.removals().erase_patient(&clinic.operator, "mia").unwrap();
    clinic.restore(&backup);
    assert_eq!((clinic.views("bruno", Purpose::Care).len(), clinic.shown().len()), (1, 0));
    clinic.assert_verifies();
}

#[test]
fn a_merge_forgets_a_name_that_only_an_erased_document_gave() {
    let clinic = Clinic::new();
    let own = clinic.admit(drug("metformin"));
    let document = clinic.file_as(&clinic.operator, "twin", &his(15), true).document;
    clinic.gateway.patients().merge(&clinic.operator, "twin", "ana", "one person").unwrap();
    clinic.gateway.removals().erase_document(&clinic.operator, document, None).unwrap();
    for stored in [own, document.0].map(|entry| clinic.stored_text(entry)) {
        assert!(!stored.contains("Bruno") && !stored.contains("1951-02-17"), "{stored}");
    }
    clinic.gateway.patients().unmerge(&clinic.operator, "twin", "twins").unwrap();
    clinic.assert_verifies();
}

#[test]
fn a_waiting_report_keeps_a_third_person_from_naming_the_patient() {
    for how in ["move", "erase", "recall"] {
        let clinic = Clinic::new();
        let [first, waiting] = [his(15), hers(16)].map(|text| clinic.file(&text).document);
        match how {
            "move" => drop(clinic.gateway.removals().move_document(&clinic.reviewer, first, "bruno", None).unwrap()),
            "erase" => clinic.gateway.removals().erase_document(&clinic.reviewer, first, None).unwrap(),
            _ => clinic.recall_document(first),
        }
        let doubt = clinic.gateway.documents().get(&clinic.operator, waiting).unwrap().document.identity_doubt.unwrap();
        assert_eq!(doubt.message, "it names Ana Example, and nothing now says who this patient is");
        clinic.file(&his(17).replace("Bruno Stranger", "Carl Other"));
        assert!(clinic.shown().is_empty() && clinic.details("ana").names.is_empty());
        let confirm = IdentityChange { confirm: vec!["Ana Example".into()], ..IdentityChange::default() };
        clinic.gateway.patients().change_identity(&clinic.reviewer, "ana", &confirm).unwrap();
        assert_eq!(clinic.shown(), ["Sodium 139 mmol/L"]);
    }
}

#[test]
fn a_reviewers_status_stands_on_a_result_that_cites_its_page() {
    for (status, left) in [("entered-in-error", vec![]), ("amended", vec!["amended"])] {
        let clinic = Clinic::new();
        let fact = clinic.file(&hers(15)).decisions[0].decision.fact.unwrap();
        clinic.amend(fact, &[("status", status)]).unwrap();
        let views = clinic.views("ana", Purpose::Display);
        assert_eq!(Vec::from_iter(views.iter().map(|view| view.fact.write().status().as_str())), left);
    }
}

#[test]
fn a_waiting_correction_travels_with_its_document() {
    let clinic = Clinic::new();
    let filed = clinic.file(&his(15));
    clinic.amend(filed.decisions[0].decision.fact.unwrap(), &[("value", "4.4")]).unwrap();
    let mut document = filed.document;
    for patient in ["mia", "ana", "bruno"] {
        document = clinic.gateway.removals().move_document(&clinic.reviewer, document, patient, None).unwrap().document;
        assert_eq!(Vec::from_iter(clinic.queue(patient).iter().map(Item::describe)), ["Potassium 4.4 mmol/L"]);
        assert!(clinic.views(patient, Purpose::Display).is_empty());
    }
}

#[test]
fn a_note_goes_with_the_document_that_its_author_had_read() {
    let clinic = Clinic::new();
    let (document, _) = clinic.misfile();
    let (gateway, agent) = (&clinic.gateway, clinic.agent("ana"));
    gateway.agents().keep_note(&agent, "ana", "prefers mornings").unwrap();
    gateway.documents().text(&agent, document).unwrap();
    let [_, forgotten] =
        [(); 2].map(|()| gateway.agents().keep_note(&agent, "ana", "Bruno has 4.3 mmol/L").unwrap().note);
    gateway.agents().forget_note(&agent, forgotten).unwrap();
    gateway.removals().erase_document(&clinic.reviewer, document, None).unwrap();
    let notes = gateway.agents().notes(&agent, "ana", None, 9).unwrap().notes;
    assert_eq!(Vec::from_iter(notes.into_iter().map(|note| note.text)), ["prefers mornings"]);
    assert!(!clinic.stored_text(document.0).contains("Bruno has"));
    clinic.assert_verifies();
}

#[test]
fn why_says_that_a_fact_lost_one_support_to_an_erasure() {
    let clinic = Clinic::new();
    let [first, _] = ["", "\n"].map(|end| clinic.file(&(hers(15) + end)).document);
    clinic.gateway.removals().erase_document(&clinic.operator, first, None).unwrap();
    let why = clinic.gateway.ledger().why(&clinic.operator, clinic.views("ana", Purpose::Care)[0].fact.id()).unwrap();
    let last =
        why.events.iter().filter_map(|line| line.event.as_ref()).find(|it| it.action == AuditAction::Withdraw).unwrap();
    assert_eq!((&*last.title(), last.reason.clone()), ("Lost one support", Some(format!("{first} was erased"))));
}

#[test]
fn a_view_shows_the_patient_nothing_of_a_recalled_document() {
    let clinic = Clinic::new();
    let (document, fact) = clinic.misfile();
    let ana = sign_in(&clinic.gateway, &Grant::new("ana", Role::Reviewer).bound_to("ana"));
    let shown = |caller: &chartgate_core::Caller| {
        let read = clinic.gateway.views().read(caller, |mut record| {
            let versions =
                record.fact_group(fact, chartgate_formats::fhir::Exporter { store: "", patient: "ana" }, 9)?;
            let shown = [
                versions.iter().any(|group| group.version.content.is_some()),
                record.fact(fact)?.content.is_some(),
                record.document(document, 1)?.item.content.is_some(),
                record.file(document)?.is_some(),
            ];
            Ok::<_, chartgate_gateway::Error>((shown, Vec::new()))
        });
        read.unwrap()
    };
    assert_eq!(shown(&ana), [true; 4]);
    clinic.recall_document(document);
    assert_eq!((shown(&ana), shown(&clinic.reviewer)), ([false; 4], [true; 4]));
}
