//! A conflict lasts as long as its sides do, and a decision on it covers what the reviewer saw.

use chartgate_core::{Purpose, Role};
use chartgate_gateway::{Action, Error, Recall, Review};
use serde_json::json;

use crate::clinic::*;

impl Clinic {
    fn conflicts(&self) -> Vec<u64> {
        self.queue("ana").iter().filter(|item| item.conflict().is_some()).map(|item| item.entry).collect()
    }

    fn allergy(&self, substance: &str) -> u64 {
        self.admit(json!({"kind": "allergy", "substance": substance}))
    }

    fn decide_conflict(&self, action: Action) -> u64 {
        let item = self.conflicts()[0];
        self.review(item, action, Some("checked")).unwrap();
        item
    }
}

#[test]
fn rejecting_withdraws_the_present_version_of_the_fact_that_opened_it() {
    let clinic = Clinic::new();
    clinic.admit(drug("warfarin"));
    clinic.amend(clinic.admit(drug("apixaban")), &[("dose", "5 mg")]).unwrap();
    clinic.decide_conflict(Action::Reject);
    assert_eq!((clinic.facts(Purpose::Care), clinic.shown().len()), (vec!["warfarin".to_owned()], 1));
}

#[test]
fn it_stays_while_another_order_is_behind_it() {
    let clinic = Clinic::new();
    clinic.admit(drug("warfarin"));
    clinic.admit(drug("apixaban"));
    clinic.admit(with(drug("Eliquis"), json!({"start": "2024-04-01"})));
    let first = clinic.decide_conflict(Action::Reject);
    assert!(clinic.facts(Purpose::Care).is_empty() && clinic.conflicts().len() == 1);
    clinic.gateway.reviews().undo(&clinic.reviewer, first, None).unwrap();
    assert_eq!((clinic.conflicts(), clinic.shown().len()), (vec![first], 3));
    assert_eq!(clinic.gateway.reviews().item(&clinic.reviewer, first).unwrap().facts.len(), 3);
}

#[test]
fn it_ends_with_its_cause_and_returns_with_it() {
    let clinic = Clinic::new();
    let allergy = clinic.allergy("Penicillin");
    clinic.admit(drug("amoxicillin"));
    let item = clinic.conflicts()[0];
    clinic.withdraw(allergy);
    assert_eq!((clinic.conflicts().len(), clinic.facts(Purpose::Care).len()), (0, 1));
    assert!(matches!(clinic.review(item, Action::Reject, Some("late")), Err(Error::Stale(_))));
    clinic.gateway.reviews().undo_fact(&clinic.reviewer, allergy, None).unwrap();
    assert_eq!((clinic.conflicts().len(), clinic.facts(Purpose::Care).len()), (1, 0));

    let warfarin = clinic.admit(with(drug("warfarin"), json!({"start": "2024-01-01"})));
    clinic.admit(drug("apixaban"));
    let ended = clinic.amend(warfarin, &[("end", "2024-02-01")]).unwrap();
    assert_eq!(clinic.conflicts().len(), 1);
    clinic.gateway.reviews().undo_fact(&clinic.reviewer, ended, None).unwrap();
    assert_eq!(clinic.conflicts().len(), 2);
}

#[test]
fn keeping_both_covers_that_course_and_no_later_one() {
    let clinic = Clinic::new();
    clinic.allergy("Penicillin");
    let course = clinic.admit(drug("amoxicillin"));
    clinic.decide_conflict(Action::Approve);
    clinic.amend(course, &[("end", "2024-03-10"), ("status", "completed")]).unwrap();
    assert!(clinic.conflicts().is_empty());
    clinic.admit(with(drug("amoxicillin"), json!({"start": "2026-03-01"})));
    assert_eq!((clinic.conflicts().len(), clinic.facts(Purpose::Care).len()), (1, 1));
}

#[test]
fn either_side_can_be_withdrawn_and_the_decision_is_shown_and_undone() {
    let clinic = Clinic::new();
    let (order, other) = (clinic.admit(drug("amoxicillin")), clinic.admit(drug("metformin")));
    clinic.allergy("Penicillin");
    assert!(matches!(
        clinic.review(clinic.conflicts()[0], Action::Withdraw(other), Some("slip")),
        Err(Error::Invalid(_))
    ));
    let item = clinic.decide_conflict(Action::Withdraw(order));
    assert_eq!(clinic.facts(Purpose::Care), ["metformin", "Penicillin"]);
    clinic.gateway.reviews().undo(&clinic.reviewer, item, None).unwrap();
    assert_eq!((clinic.conflicts(), clinic.shown().len()), (vec![item], 3));
    clinic.decide_conflict(Action::Approve);
    assert_eq!(clinic.gateway.ledger().why(&clinic.reviewer, order).unwrap().decided[0].entry, item);
    assert_eq!(clinic.gateway.reviews().decided_conflicts(&clinic.reviewer, "ana", 9).unwrap().len(), 1);
    assert_eq!(clinic.decisions(), ["Withdrawn", "Undone", "Kept both"]);
    clinic.assert_verifies();
}

#[test]
fn an_undo_does_not_bring_back_what_was_recalled_or_sent_again() {
    for recalls in [true, false] {
        let clinic = Clinic::new();
        clinic.send(&clinic.caller("ehr", Role::Authoritative), drug("warfarin"));
        clinic.admit(drug("apixaban"));
        let item = clinic.decide_conflict(Action::Reject);
        if recalls {
            clinic
                .gateway
                .removals()
                .recall(&clinic.operator, &Recall::Source { name: "lab".into(), since: None }, true)
                .unwrap();
        } else {
            clinic.admit(drug("apixaban"));
        }
        let before = clinic.shown();
        assert!(matches!(clinic.gateway.reviews().undo(&clinic.reviewer, item, None), Err(Error::Stale(_))));
        assert_eq!(clinic.shown(), before);
    }
}

#[test]
fn two_results_conflict_until_they_no_longer_differ() {
    let clinic = Clinic::new();
    let at_eight = |value| clinic.admit(with(sodium(value), json!({"collected": "2024-03-15T08:00Z"})));
    let (first, second) = (at_eight("139"), at_eight("131"));
    clinic.amend(second, &[("value", "132")]).unwrap();
    assert_eq!((clinic.conflicts().len(), clinic.facts(Purpose::Care).len()), (1, 0));
    clinic.decide_conflict(Action::Withdraw(first));
    assert_eq!(clinic.facts(Purpose::Care), ["Sodium 132 mmol/L"]);
}

#[test]
fn a_decision_on_an_outdated_version_does_nothing_and_says_who_changed_it() {
    let clinic = Clinic::new();
    let (gateway, other) = (&clinic.gateway, clinic.caller("ward", Role::Reviewer));
    let entry = clinic.send(&clinic.agent("ana"), drug("metformin")).entry;
    let version = || gateway.reviews().item(&other, entry).unwrap().item.version;
    let first_seen = version();
    clinic.review(entry, Action::Reject, None).unwrap();
    let rejected = version();
    gateway.reviews().undo(&other, entry, rejected).unwrap();
    let approve = Review { entry, action: Action::Approve, reason: None };
    let late = gateway.reviews().decide_all(&clinic.reviewer, &[(approve.clone(), first_seen)]).unwrap().remove(0);
    gateway.reviews().decide_all(&other, &[(approve, version())]).unwrap().remove(0).unwrap();
    for refusal in [late.map(drop), gateway.reviews().undo(&clinic.reviewer, entry, rejected)] {
        assert!(matches!(refusal, Err(Error::Stale(why)) if why.to_string().contains("ward")));
    }
    assert_eq!(clinic.shown(), ["metformin"]);
}

#[test]
fn keeping_two_results_says_nothing_of_a_third() {
    let clinic = Clinic::new();
    for value in ["139", "131", "135"] {
        clinic.admit(with(sodium(value), json!({"collected": "2024-03-15T08:00Z"})));
    }
    for left in [2, 1, 0] {
        clinic.decide_conflict(Action::Approve);
        assert_eq!(clinic.conflicts().len(), left);
    }
}

#[test]
fn what_a_recalled_reviewer_kept_is_open_again() {
    let clinic = Clinic::new();
    clinic.admit(drug("warfarin"));
    clinic.admit(drug("apixaban"));
    let item = clinic.decide_conflict(Action::Approve);
    clinic
        .gateway
        .removals()
        .recall(&clinic.operator, &Recall::Source { name: "desk".into(), since: None }, true)
        .unwrap();
    assert_eq!((clinic.conflicts(), clinic.facts(Purpose::Care).len()), (vec![item], 0));
}
