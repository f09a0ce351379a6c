//! Changing one's mind, and forms from a tab that is out of date.

use chartgate_core::Role;
use chartgate_gateway::Grant;
use serde_json::json;

use crate::support::{Workspace, report};

#[test]
fn an_answer_is_changed_but_not_by_someone_who_has_not_seen_it() {
    let site = Workspace::start();
    let (first, second) = (site.operator(), site.reviewer(&Grant::new("kim", Role::Reviewer)));
    first.submit("/patients", &[("identifier", "p1")]);
    let document = first.file(&report("Ana Example", "").replace("Collected: \n", ""));
    let form = first.get(&document).action("/document/settle");
    first.post(&form, &[("date", "2204-03-01")]).shows("in the future");
    first.submit(&form, &[("date", "2015-03-01")]).shows("Collected on 1 Mar 2015: change");
    assert_eq!(second.post(&form, &[("date", "2025-03-01")]).shows("changed by operator").status, 409);
    second.submit(&second.get(&document).action("/document/settle"), &[("date", "2025-03-01")]);
    first.get("/results?patient=p1").shows("1 Mar 2025").lacks("2015");

    let identity = first.get("/identity?patient=p1").action("/identity");
    first.submit(&identity, &[("sex", "female")]);
    assert_eq!(second.post(&identity, &[("sex", "male")]).status, 409);
}

#[test]
fn either_side_of_a_conflict_is_withdrawn_and_only_the_decision_that_was_seen_is_undone() {
    let site = Workspace::start();
    let drug = site.send(Role::Authoritative, "p1", json!({"kind": "medication", "drug": "Amoxicillin"})).entry;
    site.feed("p1", [json!({"kind": "allergy", "substance": "Penicillin"})]);
    let (first, second) = (site.operator(), site.reviewer(&Grant::new("kim", Role::Reviewer)));
    let form = first.get("/review").shows("Withdraw Amoxicillin").shows("Withdraw the allergy").action("/review?");
    let withdraw = [("withdraw", &*drug.to_string()), ("reason", "never taken")];
    let undo = first.submit(&form, &withdraw).shows("Withdrew Amoxicillin").action("/review/undo");
    first.get(&format!("/fact?id={drug}")).shows("operator withdrew Amoxicillin");

    let history = second.get("/history?patient=p1");
    let reopened = second.submit(&history.shows("never taken").action("/review/undo"), &[]);
    assert_eq!(first.post(&form, &withdraw).shows("changed by kim").status, 409);
    second.submit(&reopened.action("/review?"), &[("action", "approve")]);
    assert_eq!(first.post(&undo, &[]).shows("changed by kim").status, 409);
    first.get("/history?patient=p1").shows("kim kept both");

    let audit = first.get("/audit?show=reviews");
    for title in [">Withdrawn<", ">Undone<", ">Kept both<"] {
        assert_eq!(audit.text.matches(title).count(), 1, "{title}");
    }
}
