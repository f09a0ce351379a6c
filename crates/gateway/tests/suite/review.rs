//! What reviewers can and cannot do.

use chartgate_core::Verdict::{Admit, Hold, Reject};
use chartgate_core::{Basis, MappedField, Mapping, Purpose, Role};
use chartgate_gateway::{Action, Error, Grant, Priority, Review};
use serde_json::json;

use crate::clinic::*;

#[test]
fn an_approval_admits_exactly_the_held_values_once_and_can_be_undone() {
    let clinic = Clinic::new();
    let held = clinic.send(&clinic.agent("ana"), drug("metformin")).entry;
    assert_eq!(clinic.review(held, Action::Approve, None).unwrap().verdict, Admit);
    let support = clinic.views("ana", Purpose::Display)[0].fact.primary().clone();
    assert_eq!(
        (support.basis, support.source.as_str(), support.proposed_by.as_deref(), support.by_model),
        (Basis::Review, "desk", Some("agent"), true)
    );
    assert!(matches!(clinic.review(held, Action::Reject, None), Err(Error::Stale(_))));
    clinic.gateway.reviews().undo(&clinic.reviewer, held, None).unwrap();
    assert_eq!((clinic.shown().len(), clinic.queue("ana").len()), (0, 1));
    assert_eq!(clinic.review(held, Action::Reject, None).unwrap().verdict, Reject);
    assert!(clinic.shown().is_empty() && clinic.queue("ana").is_empty());
    clinic.assert_verifies();
}

#[test]
fn neither_an_agent_nor_its_minter_nor_another_patients_reviewer_decides_its_write() {
    let clinic = Clinic::new();
    let agent = clinic.gateway.credentials().mint(&clinic.reviewer, "scribe", "ana", None).unwrap().caller;
    let approve = Review { entry: clinic.send(&agent, drug("metformin")).entry, action: Action::Approve, reason: None };
    for caller in [&agent, &clinic.reviewer, &clinic.feed] {
        assert!(matches!(clinic.gateway.reviews().decide(caller, &approve), Err(Error::Forbidden(_))));
    }
    let elsewhere = sign_in(&clinic.gateway, &Grant::new("ward", Role::Reviewer).bound_to("ben"));
    assert!(matches!(clinic.gateway.reviews().decide(&elsewhere, &approve), Err(Error::NotFound(_))));
    assert!(clinic.gateway.reviews().queue(&elsewhere, None, None, 10).unwrap().items.is_empty());
    assert_eq!(
        clinic.gateway.reviews().decide(&clinic.caller("colleague", Role::Reviewer), &approve).unwrap().verdict,
        Admit
    );
}

#[test]
fn one_person_can_do_everything_unless_the_policy_demands_a_second() {
    let clinic = Clinic::new();
    let approve_own = |name| {
        let entry = clinic.send(&clinic.operator, with(drug(name), json!({"origin": "model"}))).entry;
        clinic.gateway.reviews().decide(&clinic.operator, &Review { entry, action: Action::Approve, reason: None })
    };
    assert!(approve_own("metformin").is_ok());
    clinic.set_policy("[review]\nsecond_person = true");
    assert!(matches!(approve_own("aspirin"), Err(Error::Forbidden(_))));
}

#[test]
fn a_correction_is_checked_again_and_going_against_the_page_takes_a_reason() {
    let clinic = Clinic::new();
    let (document, agent) = (
        clinic.file_as(&clinic.operator, "ana", &report(COLLECTED, &[SODIUM, POTASSIUM]), false).document,
        clinic.agent("ana"),
    );
    let [first, second] = [("Sodium", "135"), ("Potassium", "5.1")]
        .map(|(name, value)| clinic.send(&agent, claim(document, name, value)).entry);
    let correct = |value| Action::Correct(Box::new(write(claim(document, "Sodium", value))));
    assert!(matches!(clinic.review(first, Action::Approve, None), Err(Error::Invalid(_))));
    assert_decided(&clinic.review(first, correct("138"), None).unwrap(), Hold, "value-differs");
    assert!(clinic.shown().is_empty());
    clinic.review(first, correct("138"), Some("the laboratory phoned")).unwrap();
    clinic.review(second, Action::TakePage, None).unwrap();
    let overrides: Vec<_> =
        clinic.views("ana", Purpose::Display).iter().map(|view| view.fact.primary().overridden.clone()).collect();
    assert_eq!(clinic.shown(), ["Sodium 138 mmol/L", "Potassium 4.3 mmol/L"]);
    assert_eq!(overrides, [Some("the laboratory phoned".into()), None]);
    assert_eq!(clinic.send(&agent, claim(document, "Sodium", "139")).verdict, Hold, "the row was overridden");
}

#[test]
fn an_approval_is_checked_against_the_record_as_it_is_by_then() {
    let clinic = Clinic::new();
    let (fact, agent) = (clinic.admit(sodium("139")), clinic.agent("ana"));
    let [stale, order] = [with(sodium("141"), json!({"replaces": fact})), drug("digoxin")]
        .map(|fields| clinic.send(&agent, fields).entry);
    clinic.admit(with(sodium("137"), json!({"replaces": fact})));
    clinic.admit(drug("amiodarone"));
    assert_decided(&clinic.review(stale, Action::Approve, Some("yes")).unwrap(), Hold, "illegal-transition");
    assert_decided(&clinic.review(order, Action::Approve, None).unwrap(), Admit, "drug-conflict");
}

#[test]
fn a_rejected_row_supports_nothing() {
    let clinic = Clinic::new();
    let agent = clinic.agent("ana");
    let filed = clinic.file_as(&agent, "ana", &report(COLLECTED, &[SODIUM, POTASSIUM]), true);
    clinic.review(filed.decisions[0].decision.entry, Action::Reject, None).unwrap();
    clinic
        .gateway
        .documents()
        .settle(&clinic.reviewer, filed.document, &chartgate_gateway::Settlement { accept: true, ..Default::default() })
        .unwrap();
    assert_decided(&clinic.send(&agent, claim(filed.document, "Sodium", "139")), Hold, "row-retired");
    assert_eq!(clinic.shown(), ["Potassium 4.3 mmol/L"]);
}

#[test]
fn the_queue_puts_critical_results_then_conflicts_before_age_and_pages() {
    let clinic = Clinic::new();
    let agent = clinic.agent("ana");
    clinic.send(&agent, sodium("139"));
    clinic.admit(drug("warfarin"));
    clinic.admit(drug("apixaban"));
    clinic.send(&agent, with(sodium("118"), json!({"flag": "LL"})));
    let first = clinic.gateway.reviews().queue(&clinic.reviewer, None, None, 2).unwrap();
    let rest = clinic.gateway.reviews().queue(&clinic.reviewer, None, first.next.as_deref(), 2).unwrap();
    let order: Vec<_> = first.items.iter().chain(&rest.items).map(|item| item.priority).collect();
    assert_eq!((order, rest.next), (vec![Priority::Critical, Priority::Conflict, Priority::Routine], None));
}

#[test]
fn a_mapping_covers_one_sources_past_and_future_facts_and_can_be_taken_back() {
    let clinic = Clinic::new();
    let local = |date| with(sodium("139"), json!({"analyte": "XQ-17", "collected": date}));
    clinic.admit(local("2024-03-15"));
    clinic.send(&clinic.caller("other", Role::Authoritative), local("2024-03-16"));
    let mapping = Mapping { source: "lab".into(), field: MappedField::Name, from: "xq-17".into(), to: "Sodium".into() };
    assert_eq!(clinic.gateway.settings().map(&clinic.reviewer, &mapping).unwrap(), 1);
    clinic.admit(local("2024-03-17"));
    assert_eq!(clinic.gateway.reads().trends(&clinic.operator, "ana", "Sodium", None, 10).unwrap()[0].points.len(), 2);
    assert_eq!(clinic.facts(Purpose::Care), ["XQ-17 139 mmol/L"; 2]);
    assert_eq!(clinic.gateway.settings().unmap(&clinic.reviewer, &mapping).unwrap(), 2);
    assert!(clinic.facts(Purpose::Care).is_empty());
    assert!(matches!(
        clinic.gateway.settings().map(&clinic.reviewer, &Mapping { to: "Nothing known".into(), ..mapping }),
        Err(Error::Invalid(_))
    ));
}

#[test]
fn a_policy_reaches_every_gateway_and_every_decision_and_an_invalid_one_never_loads() {
    let clinic = Clinic::new();
    clinic.admit(drug("metformin"));
    let other = clinic.second_gateway();
    let digest = other
        .settings()
        .load_policy(&clinic.operator, "[conflicts]\npairs = [[\"metformin\", \"aspirin\"]]")
        .unwrap()
        .digest()
        .to_owned();
    assert!(matches!(other.settings().load_policy(&clinic.operator, "[conflicts]\npears = []"), Err(Error::Policy(_))));
    let decision = clinic.send(&clinic.feed, drug("aspirin"));
    assert_decided(&decision, Admit, "drug-conflict");
    assert_eq!(clinic.gateway.ledger().why(&clinic.operator, decision.entry).unwrap().supports[0].policy, Some(digest));
}
