//! What an erasure reaches, what a restore keeps, and what a wrong clock cannot change.

use chartgate_core::{Purpose, Role, Verdict};
use chartgate_gateway::{Action, Config, Error, Grant, ProviderClaims, Recall};
use chartgate_store::{Append, Scope, Store};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::clinic::*;

/// Every entry of the store, decrypted.
pub fn stored_text(config: &Config) -> String {
    let entries = Store::open_existing(config).unwrap().read(|view| view.entries(0, usize::MAX, false)).unwrap();
    String::from_utf8_lossy(&entries.into_iter().filter_map(|entry| entry.body).collect::<Vec<_>>().concat()).into()
}

fn for_twin(fields: Value) -> Value {
    with(fields, json!({"patient": "twin"}))
}

impl Clinic {
    fn entry_count(&self) -> u64 {
        self.gateway.ledger().verify(&self.operator, None).unwrap().entries
    }

    #[track_caller]
    fn assert_nowhere(&self, traces: &[&str]) {
        let stored = stored_text(&self.scratch.config);
        for at in traces.iter().filter_map(|trace| stored.find(trace)) {
            let around = stored.floor_char_boundary(at.saturating_sub(900))..stored.floor_char_boundary(at + 80);
            assert_eq!(&stored[around], "", "something erased is still there");
        }
        self.assert_verifies();
    }

    /// Makes the log end so far ahead of the system's clock, and starts the gateway again.
    fn set_clock_back(mut self, hours: i64) -> Self {
        let store = self.scratch.open().unwrap();
        let body = store.read(|view| view.entry(self.feed.credential.unwrap())).unwrap().unwrap().body.unwrap();
        let at_micros = (Timestamp::now() + SignedDuration::from_hours(hours)).as_microsecond();
        let entry = Append { scope: Scope::SYSTEM, at_micros, action: 0, body: &body, add: &[], remove: &[] };
        store.write(|txn| txn.append(entry)).unwrap();
        self.gateway = self.second_gateway();
        self
    }
}

#[test]
fn erasing_a_patient_reaches_everything_that_a_merge_copied() {
    let clinic = Clinic::new();
    let (gateway, operator) = (&clinic.gateway, &clinic.operator);
    clinic.admit(drug("warfarin"));
    clinic.admit(sodium("139"));
    clinic.admit(for_twin(sodium("139")));
    clinic.admit(for_twin(drug("apixaban")));
    let text = report(COLLECTED, &[POTASSIUM]).replace("Ana Example", "Anita Maiden");
    clinic.file_as(operator, "twin", &text, true);
    gateway.agents().keep_note(&clinic.agent("twin"), "twin", "A secret note").unwrap();
    let resources = json!({"resourceType": "DiagnosticReport", "id": "1", "subject": {"reference": "Patient/twin"},
        "status": "final", "code": {"text": "Biopsy"}, "conclusion": "A secret conclusion"});
    clinic.import(&resources.to_string());
    gateway.patients().merge(operator, "twin", "ana", "twin is a duplicate").unwrap();

    let agent = clinic.agent("twin");
    let asthma = clinic.admit(for_twin(json!({"kind": "diagnosis", "condition": "Asthma"})));
    let held = clinic.send(&agent, for_twin(json!({"kind": "diagnosis", "condition": "Gout"})));
    clinic.review(held.entry, Action::Reject, Some("no Gout")).unwrap();
    let own_hold = clinic.send(&clinic.agent("ana"), drug("warfarin 5 mg"));
    assert_eq!(own_hold.verdict, Verdict::Hold);
    gateway.patients().unmerge(operator, "twin", "twin is her sister").unwrap();
    gateway.removals().erase_patient(operator, "twin").unwrap();

    clinic.assert_nowhere(&["twin", "pixaban", "Potassium", "Maiden", "secret", "Asthma", "Gout"]);
    assert_eq!(gateway.ledger().why(operator, asthma).unwrap().fact.fact.content().name(), "Erased");
    assert_eq!(clinic.facts(Purpose::Care), ["warfarin", "Sodium 139 mmol/L"]);
    assert_eq!(gateway.ledger().verify(operator, None).unwrap().blobs, 0);
    assert!(matches!(gateway.all_facts(&agent, "twin", Purpose::Context), Err(Error::Unauthenticated)));
    clinic.review(own_hold.entry, Action::Reject, None).unwrap();
    assert!(clinic.queue("ana").is_empty());
}

#[test]
fn a_patient_who_was_parted_and_erased_stays_so_when_the_merged_record_is_restored() {
    for (erased, left) in [("twin", "ana"), ("ana", "twin")] {
        let clinic = Clinic::new();
        for patient in [erased, left] {
            clinic.admit(json!({"patient": patient, "kind": "diagnosis", "condition": format!("Fever of {patient}")}));
        }
        clinic.gateway.patients().merge(&clinic.operator, "twin", "ana", "same person").unwrap();
        let held = clinic.send(&clinic.agent("twin"), for_twin(sodium("131")));
        let backup = clinic.back_up("merged");
        clinic.review(held.entry, Action::Reject, None).unwrap();
        clinic.gateway.patients().unmerge(&clinic.operator, "twin", "two people").unwrap();
        clinic.gateway.removals().erase_patient(&clinic.operator, erased).unwrap();
        clinic.restore(&backup);
        clinic.assert_nowhere(&[&format!("Fever of {erased}")]);
        assert_eq!(clinic.views(left, Purpose::Display).len(), 1);
    }
}

#[test]
fn a_revocation_outlives_the_restore_of_a_backup_that_lacks_the_token_and_hits_no_other() {
    let clinic = Clinic::new();
    let issue = || clinic.gateway.issue(&clinic.operator, &Grant::new("app", Role::Filer)).unwrap();
    let (first, revoked, second) = (clinic.back_up("first"), issue(), clinic.back_up("second"));
    clinic.restore(&first);
    let (namesake, third) = (issue(), clinic.back_up("third"));
    clinic.restore(&second);
    clinic.gateway.credentials().revoke(&clinic.operator, revoked.caller.credential.unwrap()).unwrap();
    clinic.restore(&first);
    clinic.restore(&second);
    assert!(clinic.gateway.credentials().authenticate(&revoked.token).is_err());
    clinic.restore(&third);
    assert!(clinic.gateway.credentials().authenticate(&namesake.token).is_ok());
}

#[test]
fn a_providers_client_stays_revoked_in_a_backup_that_never_saw_it() {
    let clinic = Clinic::new();
    clinic.set_policy(
        r#"[provider]
        issuer = "https://login.example.org"
        audience = "https://gate.example.org/fhir"
        check = { jwks = "https://login.example.org/keys" }
        clients.feed = { source = "city-lab", role = "authoritative" }"#,
    );
    let expires = Timestamp::now() + SignedDuration::from_hours(1);
    let vouched = ProviderClaims { client: "feed".into(), patient: None, expires };
    let (backup, caller) =
        (clinic.back_up("before"), clinic.gateway.credentials().authenticate_provider(&vouched).unwrap());
    clinic.gateway.credentials().revoke(&clinic.operator, caller.credential.unwrap()).unwrap();
    for _ in 0..2 {
        clinic.restore(&backup);
        assert!(matches!(clinic.gateway.credentials().authenticate_provider(&vouched), Err(Error::Unauthenticated)));
    }
}

#[test]
fn a_document_that_was_moved_is_moved_again_by_each_restore() {
    let clinic = Clinic::new();
    let document = clinic.file(&report(COLLECTED, &[SODIUM])).document;
    let backup = clinic.back_up("misfiled");
    clinic.gateway.removals().move_document(&clinic.operator, document, "twin", None).unwrap();
    for _ in 0..2 {
        clinic.restore(&backup);
        assert_eq!((clinic.shown().len(), clinic.views("twin", Purpose::Display).len()), (0, 1));
    }
}

#[test]
fn with_the_clock_set_back_a_token_stays_expired_and_a_recall_misses_nothing() {
    let clinic = Clinic::new();
    let grant = Grant { lifetime: Some(SignedDuration::from_hours(1)), ..Grant::new("app", Role::Filer) };
    let token = clinic.gateway.issue(&clinic.operator, &grant).unwrap().token;
    clinic.admit(drug("metformin"));
    let clinic = clinic.set_clock_back(2);
    assert!(clinic.gateway.credentials().authenticate(&token).is_err());
    clinic.admit(sodium("139"));
    let since = Some(Timestamp::now() + SignedDuration::from_hours(3));
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Source { name: "lab".into(), since }, true).unwrap();
    assert_eq!(clinic.shown(), ["metformin"]);
}

#[test]
fn the_next_checkpoint_records_that_a_refused_token_had_expired() {
    let clinic = Clinic::new();
    let grant = Grant { lifetime: Some(SignedDuration::from_nanos(1)), ..Grant::new("app", Role::Filer) };
    let token = clinic.gateway.issue(&clinic.operator, &grant).unwrap().token;
    let before = clinic.entry_count();
    for _ in 0..2 {
        assert!(clinic.gateway.credentials().authenticate(&token).is_err());
        clinic.gateway.ledger().checkpoint().unwrap();
        assert_eq!(clinic.entry_count(), before + 1);
    }
}

#[test]
fn filing_a_report_again_adds_no_entry() {
    let clinic = Clinic::new();
    let text = report(COLLECTED, &[SODIUM, POTASSIUM, ["Glucose", "99", "mg/dL", "70 - 100"]]);
    let first = clinic.file(&text).decisions;
    clinic.withdraw(first[2].decision.fact.unwrap());
    let before = clinic.entry_count();
    let again = clinic.file(&text).decisions;
    assert_eq!((clinic.entry_count(), again[0].decision.entry), (before, first[0].decision.entry));
    assert!(again[2].is_settled());
}
