use chartgate_core::{Caller, Role};
use chartgate_gateway::Grant;
use jiff::civil::date;
use serde_json::{Value, json};

use crate::support::{Workspace, lab};

#[test]
fn a_trend_converts_units_draws_limits_and_leads_to_the_cell() {
    let site = Workspace::start();
    site.file("p1", "Ana Example", true);
    site.send(Role::Authoritative, "p1", lab("Glucose", "<2.0", "mmol/L", "2024-01-05"));
    let browser = site.operator();
    let trend = browser.get("/trend?patient=p1&test=glucose");
    trend.shows("<b>&lt; 36").shows("limit\"").shows("<rect class=\"range\"").lacks("NaN");
    browser.get("/trend?patient=p1&test=glucose&unit=mmol%2FL").shows("<b>5.");
    let cell = trend.between("class=\"amount\" href=\"", "\"").replace("&amp;", "&");
    browser.get(&cell).shows("cell chosen").shows("Why it is here");
    browser.get("/export?patient=p1&format=csv").shows("Glucose,<,2.0,mmol/L");
    browser.get("/export?patient=p1&format=fhir").shows(r#""resourceType":"Observation""#);
}

#[test]
fn a_fact_is_corrected_or_withdrawn_and_never_overwritten() {
    let site = Workspace::start();
    let fact = site.send(Role::Authoritative, "p1", lab("Sodium", "14", "mmol/L", "2024-01-05")).entry;
    let (browser, old) = (site.operator(), format!("/fact?id={fact}"));
    let new =
        format!("/fact?id={}", browser.submit(&old, &[("value", "141"), ("reason", "typo")]).between("· Fact ", "<"));
    browser.get(&old).shows("was superseded");
    browser.get("/results?patient=p1").shows("<b>141</b>");
    browser.submit(&new, &[("withdraw", "1"), ("reason", "wrong tube")]).shows("was withdrawn");
    browser.get("/results?patient=p1").lacks("Sodium");
    browser.post("/audit/ledger", &[]).shows("Sound: ");
}

#[test]
fn reminders_use_only_care_facts_and_name_what_is_held() {
    let site = Workspace::start();
    site.file("p1", "Ana Example", true);
    let browser = site.operator();
    browser.submit("/history?patient=p1&kind=diagnosis", &[("condition", "Type 2 diabetes"), ("status", "active")]);
    let used = site.send(Role::Authoritative, "p1", lab("HbA1c", "7.1", "%", "2025-01-10")).entry;
    let mut early = lab("HbA1c", "7.0", "%", "2025-11-01");
    early["status"] = "preliminary".into();
    let withheld = site.send(Role::Authoritative, "p1", early).entry;
    let held = site.send(Role::Filer, "p1", lab("Hemoglobin A1c", "6.5", "%", "2025-12-01")).entry;
    browser.get("/reminders?patient=p1").shows("since 10 Jul 2025").shows(&format!("/review?item={held}"));

    let ask = |grant: Grant| {
        let token = site.gateway.issue(&Caller::operator(), &grant).unwrap().token;
        site.stranger().with("authorization", &format!("Bearer {token}")).get("/v1/patients/p1/reminders?on=2026-01-01")
    };
    let answer: Value = serde_json::from_str(&ask(Grant::new("app", Role::Filer)).text).unwrap();
    let first = &answer["reminders"][0];
    assert_eq!(
        (&first["rule"], &first["state"], &first["used"][1]["entry"]),
        (&json!("diabetes-hba1c"), &json!("due"), &json!(used))
    );
    assert_eq!([&first["might_change"][0]["entry"], &first["might_change"][1]["entry"]], [withheld, held]);
    assert_eq!(ask(Grant::new("agent", Role::Untrusted).bound_to("p1")).status, 403);
    assert!(site.gateway.reads().reminders(&Caller::operator(), "p1", date(2026, 1, 1), 0).unwrap().more_held);
}

#[test]
fn a_reviewer_reads_what_agents_noted_and_takes_a_note_away() {
    let site = Workspace::start();
    site.file("p1", "Ana Example", true);
    let browser = site.reviewer(&Grant::new("kim", Role::Reviewer).bound_to("p1"));
    browser.get("/notes?patient=p1").shows("No notes");
    let [_, wrong] = ["Prefers mornings", "Stop all drugs"].map(|text| site.note("p1", text));
    browser.get("/notes?patient=p1").shows("Stop all drugs").shows("scribe on ").shows("Unverified");
    browser.submit(&format!("/notes?patient=p1&note={wrong}"), &[]).lacks("Stop all drugs").shows("Prefers mornings");
}

#[test]
fn the_roster_pages_and_searches() {
    let site = Workspace::start();
    let (browser, operator) = (site.operator(), Caller::operator());
    for (id, name) in [("a", "Zoë Müller"), ("b", "Ana Example"), ("c", "Ben Example")] {
        browser.submit("/patients", &[("identifier", id), ("name", name)]);
    }
    browser.get("/?search=muller+ZOE").shows("Zoë Müller").lacks("Example");
    let next = site.gateway.patients().search(&operator, "", None, 2).unwrap().next.unwrap();
    browser.get(&format!("/?from={next}")).shows("Zoë Müller").lacks("Example");
}
