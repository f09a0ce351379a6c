//! Contradictions and transitions.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{Purpose, Role};
use chartgate_gateway::Action;
use serde_json::{Value, json};

use crate::clinic::*;

fn allergy(substance: &str) -> Value {
    json!({"kind": "allergy", "substance": substance})
}

#[test]
fn authority_is_admitted_with_one_open_conflict_for_a_pair_until_a_reviewer_closes_it() {
    let clinic = Clinic::new();
    clinic.admit(drug("Cordarone"));
    clinic.admit(drug("metformin"));
    assert_decided(&clinic.send(&clinic.agent("ana"), drug("digoxin")), Hold, "drug-conflict");
    let orders = ["2 ML - DIGOXIN 0.25 MG/ML", "Lanoxin"].map(|name| clinic.send(&clinic.feed, drug(name)));
    orders.iter().for_each(|order| assert_decided(order, Admit, "drug-conflict"));
    assert!(!orders[1].purposes.as_ref().unwrap().contains(&Purpose::Care));
    assert_eq!(clinic.queue("ana").iter().filter(|item| item.held().is_none()).count(), 1);
    assert_eq!(clinic.facts(Purpose::Care), ["metformin"]);
    assert_eq!(
        clinic.views("ana", Purpose::Context).iter().map(|view| view.conflicts.len()).collect::<Vec<_>>(),
        [1, 0, 1, 1]
    );

    clinic.review(orders[0].entry, Action::Approve, Some("levels are monitored")).unwrap();
    clinic.admit(with(drug("digoxin"), json!({"start": "2024-04-01"})));
    assert_eq!(clinic.facts(Purpose::Care).len(), 5);
}

#[test]
fn drugs_conflict_only_while_both_are_taken() {
    let clinic = Clinic::new();
    let conflicts = |patient: &str, first: Value, second: Value| {
        clinic.admit(with(with(drug("warfarin"), first), json!({"patient": patient})));
        let decision = clinic.send(&clinic.feed, with(with(drug("apixaban"), second), json!({"patient": patient})));
        decision.findings.iter().any(|finding| finding.code == "drug-conflict")
    };
    assert!(!conflicts("a", json!({"end": "2024-03-09"}), json!({"start": "2024-03-10"})));
    assert!(conflicts("b", json!({"end": "2024-03-10"}), json!({"start": "2024-03-10"})));
    assert!(!conflicts("c", json!({"start": "2024-06-01"}), json!({"end": "2024-05-31"})));
    assert!(!conflicts("d", json!({"status": "cancelled"}), json!({})));
    assert!(conflicts("e", json!({"start": null}), json!({"start": null})));
    assert!(
        conflicts("f", json!({"end": "2024-02-01"}), json!({"start": "2024-05-01"})),
        "an end before the start is not trusted"
    );
    assert!(!conflicts("g", json!({"end": "2024-03-10T08:00:00Z"}), json!({"start": "2024-03-10T08:00:30Z"})));
}

#[test]
fn an_overlap_is_found_behind_a_long_history_of_orders() {
    let clinic = Clinic::new();
    let order = |day: i64| {
        let date = (jiff::civil::date(2020, 1, 1) + jiff::Span::new().days(2 * day)).to_string();
        chartgate_gateway::Submission {
            caller: clinic.feed.clone(),
            write: write(json!({"kind": "medication", "drug": "warfarin", "start": date, "end": date})),
        }
    };
    clinic.gateway.writes().submit(&(0..300).map(order).collect::<Vec<_>>()).unwrap();
    let on =
        |date| clinic.send(&clinic.feed, json!({"kind": "medication", "drug": "apixaban", "start": date, "end": date}));
    assert!(on("2020-01-02").findings.is_empty());
    assert_decided(&on("2020-01-03"), Admit, "drug-conflict");
}

#[test]
fn a_drug_meets_an_allergy_by_class_in_either_order() {
    let clinic = Clinic::new();
    clinic.admit(allergy("Penicillin"));
    assert_decided(&clinic.send(&clinic.feed, drug("Augmentin")), Admit, "allergy-conflict");
    assert!(clinic.send(&clinic.feed, drug("ibuprofen")).findings.is_empty());
    assert_decided(&clinic.send(&clinic.feed, allergy("NSAIDs")), Admit, "allergy-conflict");
    clinic.admit(with(drug("codeine"), json!({"end": "2024-03-05"})));
    assert!(clinic.send(&clinic.feed, allergy("codeine")).findings.is_empty());
}

#[test]
fn only_authority_or_review_takes_an_allergy_away() {
    let clinic = Clinic::new();
    let (fact, agent) = (clinic.admit(allergy("Penicillin")), clinic.agent("ana"));
    assert_decided(&clinic.send(&agent, allergy("No known drug allergies")), Hold, "allergy-conflict");
    let refuted = with(allergy("Penicillin"), json!({"status": "refuted", "replaces": fact}));
    assert_decided(&clinic.send(&agent, refuted.clone()), Hold, "claim-cannot-supersede");
    assert_decided(&clinic.send(&clinic.feed, refuted), Admit, "supersedes");
    assert!(clinic.send(&clinic.feed, drug("amoxicillin")).findings.is_empty());
}

#[test]
fn an_unknown_drug_is_unchecked_and_withheld_from_care() {
    let clinic = Clinic::new();
    assert_decided(&clinic.send(&clinic.feed, drug("Zorbanex 5 mg")), Admit, "drug-unchecked");
    assert!(clinic.facts(Purpose::Care).is_empty() && clinic.queue("ana").is_empty());
}

#[test]
fn one_specimen_has_one_result_but_a_second_draw_is_its_own_fact() {
    let clinic = Clinic::new();
    let at = |value, time: &str| {
        clinic.send(&clinic.feed, with(sodium(value), json!({"collected": format!("2024-03-15T{time}Z")})))
    };
    assert!([at("139", "08:00"), at("139", "14:00"), at("144", "20:00")].iter().all(|draw| draw.findings.is_empty()));
    assert_decided(&at("131", "08:00"), Admit, "result-conflict");
    assert_eq!(clinic.facts(Purpose::Care), ["Sodium 139 mmol/L", "Sodium 144 mmol/L"]);
}

#[test]
fn one_result_in_two_units_or_from_two_sources_is_one_fact() {
    let clinic = Clinic::new();
    let glucose = |value, unit| json!({"kind": "lab", "analyte": "Glucose", "value": value, "unit": unit, "collected": "2024-03-15"});
    let fact = clinic.admit(glucose("100", "mg/dL"));
    assert_eq!(clinic.send(&clinic.caller("ehr", Role::Authoritative), glucose("5.55", "mmol/L")).fact, Some(fact));
    assert_ne!(clinic.admit(glucose("6.1", "mmol/L")), fact);
    assert_eq!(clinic.views("ana", Purpose::Display)[0].fact.supports().len(), 2);
}

#[test]
fn impossible_values_and_dates_are_queued_and_kept_from_care() {
    let clinic = Clinic::new();
    assert_decided(&clinic.send(&clinic.feed, sodium("1390")), Admit, "impossible-value");
    assert_decided(
        &clinic.send(&clinic.feed, with(sodium("139"), json!({"collected": "2224-03-15"}))),
        Admit,
        "impossible-date",
    );
    let born = json!({"subject": {"name": "Ana Example", "born": ["1984-06-21"]}});
    clinic.admit(with(drug("metformin"), born));
    assert_decided(
        &clinic.send(&clinic.feed, with(sodium("139"), json!({"collected": "1970-03-15"}))),
        Admit,
        "impossible-date",
    );
    assert_eq!((clinic.queue("ana").len(), clinic.facts(Purpose::Care)), (3, vec!["metformin".to_owned()]));
    assert_eq!(clinic.facts(Purpose::Trend), ["Sodium 1390 mmol/L", "metformin"]);
}

#[test]
fn a_result_goes_preliminary_final_amended_and_never_back() {
    let clinic = Clinic::new();
    let send = |value, status| clinic.send(&clinic.feed, with(sodium(value), json!({"status": status})));
    send("137", "preliminary");
    assert_decided(&send("139", "final"), Admit, "supersedes");
    assert_decided(&send("136", "preliminary"), Hold, "illegal-transition");
    assert_eq!(clinic.shown(), ["Sodium 139 mmol/L"]);
    let amended = send("141", "corrected").fact.unwrap();
    assert_decided(&send("139", "final"), Hold, "illegal-transition");
    let history = clinic.gateway.ledger().why(&clinic.operator, amended).unwrap().replaced;
    assert_eq!(
        history.iter().map(|view| view.fact.content().detail()).collect::<Vec<_>>(),
        ["139 mmol/L", "137 mmol/L"]
    );
    assert_decided(&send("141", "entered-in-error"), Admit, "retracts");
    assert!(clinic.shown().is_empty());
    assert_decided(&send("141", "entered-in-error"), Hold, "nothing-to-retract");
}

#[test]
fn a_stopped_order_does_not_restart_whoever_asks() {
    let clinic = Clinic::new();
    let active = clinic.admit(drug("metformin"));
    let stopped = clinic.admit(with(drug("metformin"), json!({"status": "stopped", "end": "2024-04-01"})));
    for (caller, replaces) in [
        (&clinic.feed, json!(stopped)),
        (&clinic.feed, json!(null)),
        (&clinic.reviewer, json!(stopped)),
        (&clinic.feed, json!(active)),
    ] {
        assert_decided(
            &clinic.send(caller, with(drug("metformin"), json!({"replaces": replaces}))),
            Hold,
            "illegal-transition",
        );
    }
    clinic.admit(with(drug("metformin"), json!({"start": "2024-05-01"})));
    assert_eq!(clinic.shown().len(), 2);
}

#[test]
fn a_sources_record_key_picks_the_version_that_it_replaces() {
    let clinic = Clinic::new();
    let first = clinic.admit(with(sodium("139"), json!({"record": "obs-1"})));
    assert_eq!(clinic.admit(with(sodium("139"), json!({"record": "obs-1"}))), first);
    clinic.admit(with(sodium("142"), json!({"record": "obs-1", "collected": "2024-03-16"})));
    assert_eq!(clinic.shown(), ["Sodium 142 mmol/L"]);
    clinic.send(&clinic.caller("other", Role::Authoritative), with(drug("metformin"), json!({"record": "obs-1"})));
    assert_eq!(clinic.shown().len(), 2);
}

#[test]
fn a_coarse_value_does_not_swallow_another_and_any_amendment_supersedes() {
    let clinic = Clinic::new();
    let creatinine = |value, unit| json!({"kind": "lab", "analyte": "Creatinine", "value": value, "unit": unit, "collected": "2024-03-15"});
    assert_ne!(clinic.admit(creatinine("1", "mg/dL")), clinic.admit(creatinine("130", "umol/L")));
    clinic.admit(sodium("146"));
    let flagged = with(sodium("146"), json!({"status": "amended", "flag": "H"}));
    assert_decided(&clinic.send(&clinic.feed, flagged.clone()), Admit, "supersedes");
    assert_decided(&clinic.send(&clinic.feed, flagged), Admit, "duplicate");
}

#[test]
fn one_moment_on_two_clocks_is_one_specimen() {
    let moments = ["2024-03-14T23:30:00-05:00", "2024-03-15T04:30:00Z", "2024-03-15T05:30:00+01:00"];
    let clinic = Clinic::new();
    for (first, second) in [(0, 1), (1, 0), (0, 2)] {
        let at = |value, moment: usize| {
            with(sodium(value), json!({"patient": format!("p{first}{second}"), "collected": moments[moment]}))
        };
        assert_eq!(clinic.admit(at("139", first)), clinic.admit(at("139", second)));
        assert_decided(
            &clinic.send(&clinic.feed, with(at("141", second), json!({"status": "amended"}))),
            Admit,
            "supersedes",
        );
    }
    clinic.assert_verifies();
}

#[test]
fn a_decimal_comma_is_a_number_unless_it_may_group_thousands() {
    let clinic = Clinic::new();
    assert_eq!(clinic.admit(sodium("139,5")), clinic.admit(sodium("139.5")));
    clinic.admit(sodium("1,250"));
    assert_eq!((clinic.shown().len(), clinic.facts(Purpose::Care)), (2, vec!["Sodium 139.5 mmol/L".to_owned()]));
}

#[test]
fn a_stop_finds_the_one_running_order_of_its_ingredient_and_never_guesses_between_two() {
    let clinic = Clinic::new();
    let stop = |name| {
        clinic.send(&clinic.feed, json!({"kind": "medication", "drug": name, "status": "stopped", "end": "2024-06-01"}))
    };
    clinic.admit(drug("Lanoxin"));
    assert_decided(&stop("digoxin"), Admit, "supersedes");
    clinic.admit(drug("metformin"));
    clinic.admit(with(drug("metformin"), json!({"start": "2024-04-01"})));
    assert_decided(&stop("metformin"), Admit, "stop-unclear");
}
