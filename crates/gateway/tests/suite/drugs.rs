//! Orders and allergies against each other: stops, duplicates, denials, and what could not be checked.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{Decision, Purpose};
use serde_json::{Value, json};

use crate::clinic::{Clinic, assert_decided, drug, with};

fn dosed(name: &str, dose: &str) -> Value {
    with(drug(name), json!({ "dose": dose }))
}

fn stop(name: &str, more: Value) -> Value {
    with(json!({"kind": "medication", "drug": name, "status": "stopped", "end": "2024-06-01"}), more)
}

fn allergy(substance: &str) -> Value {
    json!({"kind": "allergy", "substance": substance})
}

fn codes(decision: &Decision) -> Vec<&str> {
    decision.findings.iter().map(|finding| &*finding.code).collect()
}

fn lines(clinic: &Clinic) -> Vec<Value> {
    clinic.views("ana", Purpose::Display).iter().map(|view| json!(view)).collect()
}

#[test]
fn a_stop_in_other_words_ends_its_order_and_keeps_the_start_and_is_recorded_once() {
    let clinic = Clinic::new();
    clinic.admit(with(dosed("Coumadin 2.5 mg", "two tablets"), json!({"route": "PO", "end": "2025-01-01"})));
    // Later courses must not hide the one that still runs.
    for day in 10..20 {
        let day = format!("2024-04-{day}");
        clinic
            .admit(json!({"kind": "medication", "drug": "warfarin", "start": day, "end": day, "status": "completed"}));
    }
    let stop = stop("warfarin", json!({"dose": "5 mg daily", "route": "oral"}));
    assert_decided(&clinic.send(&clinic.feed, stop.clone()), Admit, "supersedes");
    assert_decided(&clinic.send(&clinic.feed, stop), Admit, "duplicate");
    let mut rest = lines(&clinic);
    rest.retain(|line| line["status"] != "completed");
    let [only] = &rest[..] else { panic!("{rest:?}") };
    assert_eq!([&only["status"], &only["start"], &only["end"]], ["stopped", "2024-03-01", "2024-06-01"]);
    clinic.assert_verifies();
}

#[test]
fn a_stop_picks_among_orders_by_amount_and_is_queued_when_none_agrees() {
    let clinic = Clinic::new();
    clinic.admit(dosed("furosemide", "20 mg every morning"));
    let larger = clinic.admit(dosed("furosemide", "40 mg at noon"));
    assert_decided(&clinic.send(&clinic.feed, stop("Lasix", json!({"dose": "20mg"}))), Admit, "supersedes");
    assert!(clinic.queue("ana").is_empty());

    assert_decided(&clinic.send(&clinic.feed, stop("Lasix", json!({"dose": "80 mg"}))), Admit, "stop-unclear");
    assert!(!clinic.facts(Purpose::Care).contains(&"furosemide 40 mg at noon".to_owned()));
    assert_eq!(clinic.queue("ana").len(), 1);
    clinic.admit(stop("furosemide", json!({ "replaces": larger })));
    assert!(clinic.queue("ana").is_empty());
}

#[test]
fn an_earlier_course_or_a_models_word_stops_nothing() {
    let clinic = Clinic::new();
    clinic.admit(drug("prednisone"));
    let earlier = stop("prednisone", json!({"start": "2023-01-01", "end": "2023-02-01"}));
    assert_eq!(codes(&clinic.send(&clinic.feed, earlier)), [""; 0]);
    assert_decided(&clinic.send(&clinic.agent("ana"), stop("prednisone", json!({}))), Hold, "claim-cannot-supersede");
    assert_eq!(lines(&clinic).iter().filter(|line| line["status"] == "active").count(), 1);
}

#[test]
fn two_running_orders_of_one_substance_or_class_are_noted_and_two_anticoagulants_queued() {
    let ended = with(drug("furosemide"), json!({"end": "2024-04-01"}));
    for (first, second, expected) in [
        (drug("Lasix"), "furosemide", &["duplicate-therapy"][..]),
        (drug("Percocet"), "Tylenol", &["duplicate-therapy"]),
        (drug("acyclovir"), "valacyclovir", &["duplicate-therapy"]),
        (drug("simvastatin"), "atorvastatin", &["duplicate-therapy"]),
        (drug("warfarin"), "heparin", &["duplicate-therapy"]),
        (drug("rivaroxaban"), "apixaban", &["drug-conflict"]),
        (drug("ciprofloxacin eye drops"), "ciprofloxacin", &[]),
        (drug("normal saline"), "sodium chloride 0.9%", &[]),
        (ended, "furosemide", &[]),
    ] {
        let clinic = Clinic::new();
        clinic.admit(first);
        let decision = clinic.send(&clinic.feed, with(drug(second), json!({"start": "2024-04-01"})));
        assert_eq!(codes(&decision), expected, "{second}");
        assert_eq!(clinic.queue("ana").len(), usize::from(expected == ["drug-conflict"]), "{second}");
    }
}

#[test]
fn a_course_ends_with_its_duration_only_if_that_is_understood() {
    for (duration, expected) in [("7 days", &[][..]), ("8 weeks", &["drug-conflict"]), ("a while", &["drug-conflict"])]
    {
        let clinic = Clinic::new();
        clinic.admit(with(drug("clarithromycin"), json!({"frequency": "twice a day", "duration": duration})));
        let later = clinic.send(&clinic.feed, with(drug("simvastatin"), json!({"start": "2024-04-01"})));
        assert_eq!(codes(&later), expected, "{duration}");
        assert_eq!(clinic.shown()[0], format!("clarithromycin twice a day for {duration}"));
    }
}

#[test]
fn what_was_not_checked_says_so_when_it_is_written_and_when_it_is_read() {
    let clinic = Clinic::new();
    assert_eq!(codes(&clinic.send(&clinic.feed, allergy("Peanuts"))), [""; 0]);
    assert_eq!(codes(&clinic.send(&clinic.feed, drug("metformin"))), [""; 0]);
    assert_eq!(codes(&clinic.send(&clinic.feed, drug("Amoxicilline"))), ["drug-unchecked"]);
    assert_eq!(codes(&clinic.send(&clinic.feed, allergy("Amoxicilin"))), ["allergy-unchecked"]);
    assert_eq!(codes(&clinic.send(&clinic.feed, drug("amoxicillin"))), ["allergy-unchecked"]);
    let marked: Vec<_> = lines(&clinic).iter().map(|line| line["unchecked"].is_string()).collect();
    assert_eq!(marked, [false, false, true, true, false]);
}

#[test]
fn a_denial_contradicts_only_the_allergies_that_it_denies() {
    for (one, other, conflicts) in [
        ("No known penicillin allergy", "Amoxicillin", true),
        ("No known food allergy", "Peanuts", true),
        ("No known latex allergy", "Allergy to latex", true),
        ("No known penicillin allergy", "Codeine", false),
        ("No known food allergy", "Penicillin", false),
        ("No known food allergy", "No known allergy", false),
        ("NKDA", "Peanuts", false),
    ] {
        for [first, second] in [[one, other], [other, one]] {
            let clinic = Clinic::new();
            clinic.admit(allergy(first));
            let decision = clinic.send(&clinic.feed, allergy(second));
            assert_eq!(codes(&decision) == ["allergy-conflict"], conflicts, "{first}, then {second}");
        }
    }
}

#[test]
fn an_inactive_ingredient_meets_an_allergy_and_a_corrected_name_loses_the_old_codes() {
    let clinic = Clinic::new();
    clinic.admit(allergy("lidocaine"));
    let order =
        with(drug("ceftriaxone"), json!({"parts": [{"codings": [{"display": "Lidocaine"}], "inactive": true}]}));
    assert_decided(&clinic.send(&clinic.feed, order.clone()), Admit, "allergy-conflict");
    let parts_after =
        |change| crate::clinic::write(order.clone()).with_fields(&[change]).unwrap().content.parts().len();
    assert_eq!([("dose", "1 g"), ("drug", "ceftriaxone"), ("drug", "cefazolin")].map(parts_after), [1, 1, 0]);
}

#[test]
fn what_may_end_an_order_or_be_a_course_of_its_own_is_queued() {
    for (more, queued) in [
        (json!({"status": "completed", "end": null}), 1),
        (json!({"status": "cancelled", "end": null}), 1),
        (json!({"status": "on-hold", "end": null}), 1),
        (json!({"status": "completed", "start": "2024-03-01", "dose": "1 tablet"}), 1),
        (json!({"status": "completed", "start": "2024-03-01", "dose": "10 mg"}), 0),
        (json!({"status": "completed", "start": "2024-05-01"}), 0),
    ] {
        let clinic = Clinic::new();
        clinic.admit(dosed("warfarin", "5 mg"));
        clinic.admit(stop("warfarin", more.clone()));
        assert_eq!((lines(&clinic).len(), clinic.queue("ana").len()), (2, queued), "{more}");
    }
}

#[test]
fn a_drug_that_only_a_strength_a_dose_or_a_code_shows_is_not_passed_over() {
    let clinic = Clinic::new();
    let send = |fields| clinic.send(&clinic.feed, fields);
    assert_eq!(codes(&send(drug("Lisinopril 20/12.5 mg"))), ["drug-unchecked"]);
    assert!(codes(&send(drug("amoxicillin-clavulanate 875/125 mg"))).is_empty());
    clinic.admit(drug("digoxin"));
    assert_eq!(codes(&send(dosed("Dextrose 5%", "500 mL with amiodarone 900 mg"))), ["drug-conflict"]);
    let product = json!({"codings": [{"system": "http://www.nlm.nih.gov/research/umls/rxnorm", "code": "308182"}]});
    assert_eq!(codes(&send(with(allergy("NKDA"), product))), ["allergy-unchecked"]);
}
