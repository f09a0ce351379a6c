//! Actions under the policy's rules, and their permits.

use chartgate_core::{Caller, Finding, Purpose, Role};
use chartgate_gateway::{ActionState, Config, Error, Gateway, Recall, Redemption, RequestedAction};
use chartgate_reader::Reader;
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};

use crate::clinic::*;

const POLICY: &str = r#"
[[actions]]
name = "retest"
roles = ["untrusted"]
cites = [{ kind = "lab", name = "Na" }]
arguments = { weeks = { between = [1, 8] }, site = { one_of = ["north"] } }

[[actions]]
name = "refill"
roles = ["untrusted"]
cites = [{ kind = "medication", name = "Coumadin" }]
reviewer = true
"#;

fn clinic_with(policy: &str) -> Clinic {
    let clinic = Clinic::new();
    clinic.set_policy(policy);
    clinic
}

fn retest(fact: u64) -> Value {
    json!({"action": "retest", "arguments": {"weeks": 4, "site": "north"}, "cites": [fact]})
}

fn ask(clinic: &Clinic, caller: &Caller, request: Value) -> RequestedAction {
    clinic.gateway.agents().request_action(caller, "ana", &serde_json::from_value(request).unwrap()).unwrap()
}

fn exactly(action: &RequestedAction) -> Redemption {
    let request = action.request.clone();
    let permit = action.permit.clone().unwrap();
    Redemption { permit, patient: "ana".into(), action: request.action, arguments: request.arguments }
}

/// The codes that refuse it; none when it is redeemed.
fn redeem(clinic: &Clinic, redemption: &Redemption) -> Vec<String> {
    let outcome = clinic.gateway.agents().redeem(&clinic.reviewer, redemption).unwrap();
    assert_eq!(outcome.redeemed, outcome.findings.is_empty());
    codes(&outcome.findings)
}

fn codes(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| finding.code.to_string()).collect()
}

#[track_caller]
fn assert_denied(action: &RequestedAction, code: &str) {
    assert!(action.state == ActionState::Denied && action.permit.is_none(), "{action:#?}");
    assert!(codes(&action.findings).contains(&code.to_owned()), "{action:#?}");
}

#[test]
fn an_action_is_denied_unless_a_rule_allows_all_of_it() {
    let clinic = Clinic::new();
    let (agent, fact) = (clinic.agent("ana"), clinic.admit(sodium("139")));
    assert_denied(&ask(&clinic, &agent, retest(fact)), "action-not-allowed");
    clinic.set_policy(POLICY);
    let (bens, order) = (clinic.admit(with(sodium("139"), json!({"patient": "ben"}))), clinic.admit(drug("digoxin")));
    for (change, code) in [
        (json!({"action": "discharge"}), "action-not-allowed"),
        (json!({"arguments": {"weeks": 9, "site": "north"}}), "action-argument"),
        (json!({"arguments": {"weeks": "4", "site": "north"}}), "action-argument"),
        (json!({"arguments": {"weeks": 4, "site": "North"}}), "action-argument"),
        (json!({"arguments": {"weeks": 4}}), "action-argument"),
        (json!({"arguments": {"weeks": 4, "site": "north", "dose": 9}}), "action-argument"),
        (json!({"cites": []}), "action-unsupported"),
        (json!({"cites": [order]}), "action-unsupported"),
        (json!({"cites": [fact, bens]}), "fact-unknown"),
    ] {
        assert_denied(&ask(&clinic, &agent, with(retest(fact), change)), code);
    }
    assert_denied(&ask(&clinic, &clinic.feed, retest(fact)), "action-not-allowed");
    assert_eq!(ask(&clinic, &agent, retest(fact)).state, ActionState::Permitted);
    clinic.set_policy(&POLICY.replace("\"Na\"", "\"Na\", within_days = 30"));
    assert_denied(&ask(&clinic, &agent, retest(fact)), "action-unsupported");
    clinic.set_policy(&POLICY.replace("roles", "sources = [\"scheduler\"]\nroles"));
    assert_denied(&ask(&clinic, &agent, retest(fact)), "action-not-allowed");
}

#[test]
fn a_permit_covers_exact_arguments_once_and_all_of_it_is_in_the_ledger() {
    let clinic = clinic_with(POLICY);
    let (agent, fact) = (clinic.agent("ana"), clinic.admit(sodium("139")));
    clinic.admit(with(sodium("139"), json!({"patient": "ben"})));
    let action = ask(&clinic, &agent, retest(fact));
    assert_eq!(ask(&clinic, &agent, retest(fact)).permit, action.permit);
    let exact = exactly(&action);
    let arguments = serde_json::from_value(json!({"weeks": 5, "site": "north"})).unwrap();
    assert_eq!(redeem(&clinic, &Redemption { arguments, ..exact.clone() }), ["permit-differs"]);
    assert_eq!(redeem(&clinic, &Redemption { patient: "ben".into(), ..exact.clone() }), ["permit-differs"]);
    assert!(matches!(clinic.gateway.agents().redeem(&agent, &exact), Err(Error::Forbidden(_))));

    let (second, feed) = (clinic.second_gateway(), &clinic.feed);
    let redeemed = std::thread::scope(|threads| {
        let race =
            [&clinic.gateway, &second].map(|gateway| threads.spawn(|| gateway.agents().redeem(feed, &exact).unwrap()));
        race.map(|thread| thread.join().unwrap().redeemed)
    });
    assert_ne!(redeemed[0], redeemed[1]);
    assert_eq!(clinic.gateway.agents().action(&agent, action.entry).unwrap().permit, None);
    let log = clinic.gateway.ledger().audit(&clinic.operator, Some("ana"), None, 5).unwrap();
    let log = Vec::from_iter(log.into_iter().rev().map(|line| line.event.unwrap().action.to_string()));
    assert_eq!(log, ["permit-action", "refuse-permit", "refuse-permit", "redeem-permit", "refuse-permit"]);
    clinic.assert_verifies();
}

#[test]
fn a_permit_that_is_altered_or_another_stores_is_no_permit() {
    let permit_of = |clinic: &Clinic| exactly(&ask(clinic, &clinic.agent("ana"), retest(clinic.admit(sodium("139")))));
    let (clinic, other) = (clinic_with(POLICY), clinic_with(POLICY));
    let (ours, theirs) = (permit_of(&clinic), permit_of(&other));
    let unsigned = format!("{}.", ours.permit.rsplit_once('.').unwrap().0);
    for permit in [theirs.permit, unsigned, ours.permit.replacen(".e", ".f", 1), String::new()] {
        let outcome = clinic.gateway.agents().redeem(&clinic.feed, &Redemption { permit, ..ours.clone() });
        assert!(matches!(outcome, Err(Error::Invalid(_))));
    }
}

#[test]
fn a_permit_fails_once_its_grounds_have_changed() {
    type Change = fn(&Clinic, u64, &Caller);
    let changes: [(Change, &str); 6] = [
        (
            |clinic, fact, _| _ = clinic.admit(with(sodium("131"), json!({"replaces": fact, "status": "amended"}))),
            "action-fact-unfit",
        ),
        (
            |clinic, _, _| {
                _ = clinic.gateway.removals().recall(
                    &clinic.operator,
                    &Recall::Source { name: "lab".into(), since: None },
                    true,
                )
            },
            "action-fact-unfit",
        ),
        (
            |clinic, _, _| _ = clinic.admit(with(sodium("131"), json!({"collected": "2024-04-01"}))),
            "action-fact-outdated",
        ),
        (|clinic, _, _| _ = clinic.admit(with(sodium("131"), json!({"collected": null}))), "action-fact-outdated"),
        (|clinic, _, _| clinic.set_policy(""), "action-not-allowed"),
        (
            |clinic, _, agent| {
                clinic.gateway.credentials().revoke(&clinic.operator, agent.credential.unwrap()).unwrap()
            },
            "action-not-allowed",
        ),
    ];
    for (change, code) in changes {
        let clinic = clinic_with(POLICY);
        let (agent, fact) = (clinic.agent("ana"), clinic.admit(sodium("139")));
        let permit = exactly(&ask(&clinic, &agent, retest(fact)));
        change(&clinic, fact, &agent);
        assert_eq!(redeem(&clinic, &permit), [code]);
    }
}

#[test]
fn a_permit_expires() {
    let clinic = clinic_with(&POLICY.replacen("roles", "permit_seconds = 2\nroles", 1));
    let agent = clinic.agent("ana");
    let action = ask(&clinic, &agent, retest(clinic.admit(sodium("139"))));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(redeem(&clinic, &exactly(&action)), ["permit-expired"]);
    assert_eq!(clinic.gateway.agents().action(&agent, action.entry).unwrap().state, ActionState::Expired);
}

#[test]
fn a_reviewer_decides_but_waives_no_rule() {
    let clinic = clinic_with(POLICY);
    let (gateway, order) = (&clinic.gateway, clinic.admit(drug("warfarin 5 mg")));
    let agent = gateway.credentials().mint(&clinic.reviewer, "refills", "ana", None).unwrap().caller;
    let (refill, second) = (json!({"action": "refill", "cites": [order]}), clinic.caller("second", Role::Reviewer));
    let waiting = || gateway.agents().actions(&second, None, None, 10).unwrap().actions.len();
    let asked = ask(&clinic, &agent, refill.clone());
    assert_eq!((asked.state, &asked.permit, waiting()), (ActionState::Waiting, &None, 1));
    for interested in [&agent, &clinic.reviewer] {
        assert!(matches!(
            gateway.agents().review_action(interested, asked.entry, true, None),
            Err(Error::Forbidden(_))
        ));
    }
    assert_eq!(gateway.agents().review_action(&second, asked.entry, true, None).unwrap().permit, None);
    assert!(matches!(gateway.agents().review_action(&second, asked.entry, false, None), Err(Error::Stale(_))));
    assert!(redeem(&clinic, &exactly(&gateway.agents().action(&agent, asked.entry).unwrap())).is_empty());

    let again = ask(&clinic, &agent, refill.clone()).entry;
    assert_denied(
        &gateway.agents().review_action(&second, again, false, Some("too soon")).unwrap(),
        "rejected-by-reviewer",
    );
    let third = ask(&clinic, &agent, refill).entry;
    clinic.admit(drug("apixaban"));
    assert_denied(&gateway.agents().review_action(&second, third, true, None).unwrap(), "action-fact-unfit");
    assert_eq!(waiting(), 0);
    clinic.assert_verifies();
}

#[test]
fn an_order_that_has_ended_supports_no_action() {
    let clinic = clinic_with(POLICY);
    let order = clinic.admit(with(drug("warfarin"), json!({"end": "2024-04-01"})));
    let asked = ask(&clinic, &clinic.agent("ana"), json!({"action": "refill", "cites": [order]}));
    assert_denied(&asked, "action-unsupported");
}

#[test]
fn an_action_is_marked_when_a_fact_that_was_only_read_is_recalled() {
    let clinic = clinic_with(POLICY);
    let (agent, pharmacy) = (clinic.agent("ana"), clinic.caller("pharmacy", Role::Authoritative));
    let (fact, read) = (clinic.admit(sodium("139")), clinic.send(&pharmacy, drug("furosemide")).fact.unwrap());
    clinic.gateway.all_facts(&agent, "ana", Purpose::Context).unwrap();
    let action = ask(&clinic, &agent, retest(fact));
    assert_eq!(action.undermined, None);
    clinic
        .gateway
        .removals()
        .recall(&clinic.operator, &Recall::Source { name: "pharmacy".into(), since: None }, true)
        .unwrap();
    assert_eq!(
        clinic.gateway.agents().redeem(&clinic.feed, &exactly(&action)).unwrap().undermined.unwrap().withdrawn,
        [read]
    );
}

#[test]
fn no_permit_outlives_a_restore_to_any_place() {
    let clinic = clinic_with(POLICY);
    let (agent, fact) = (clinic.agent("ana"), clinic.admit(sodium("139")));
    let without = clinic.back_up("without");
    let first = ask(&clinic, &agent, retest(fact));
    let (with, permit) = (clinic.back_up("with"), exactly(&first));
    assert!(redeem(&clinic, &permit).is_empty());

    clinic.restore(&with);
    assert_eq!(redeem(&clinic, &permit), ["permit-expired"]);
    let empty = Scratch::new().unwrap();
    let config = Config { key_file: clinic.scratch.config.key_file.clone(), ..empty.config.clone() };
    let elsewhere = Gateway::restore(&config, &with, None, Reader::in_process()).unwrap();
    assert!(!elsewhere.agents().redeem(&clinic.reviewer, &permit).unwrap().redeemed);

    clinic.restore(&without);
    let again = ask(&clinic, &agent, retest(fact));
    assert!(clinic.gateway.agents().redeem(&clinic.reviewer, &permit).is_err());
    assert!(redeem(&clinic, &exactly(&again)).is_empty());
    clinic.assert_verifies();
}
