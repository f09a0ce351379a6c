//! Results, trends and history show everything, or say what they leave out.

use chartgate_core::Role;
use chartgate_gateway::Grant;
use serde_json::json;

use crate::support::{Workspace, lab};

#[test]
fn results_are_grouped_by_panel_and_found_by_any_name() {
    let site = Workspace::start();
    let results = [("Zorbase", "3", "U/L"), ("ALT", "20", "U/L"), ("Platelets", "250", "10^9/L"), ("Hb", "14", "g/dL")];
    site.feed("p1", results.map(|(name, value, unit)| lab(name, value, unit, "2025-01-10")));
    site.feed("p1", [json!({"kind": "lab", "analyte": "Potassium", "value": "6.8", "unit": "mmol/L", "flag": "HH"})]);
    let browser = site.operator();
    let page = browser.get("/results?patient=p1");
    let order = ["is critical", "Blood count", "Hemoglobin", "Platelets", "Liver", "Alanine", "Other tests", "Zorbase"];
    let places = order.map(|text| page.shows(text).text.find(text));
    assert!(places.is_sorted(), "{places:?}");
    for search in ["SGPT", "liver", "ALANINE amino", "1742-6"] {
        browser
            .get(&format!("/results?patient=p1&search={}", search.replace(' ', "+")))
            .shows("Alanine")
            .lacks("Platelets");
    }
    browser.get("/results?patient=p1&flagged=1").shows("Electrolytes").lacks("Alanine");
    browser.get("/results?patient=p1&search=nothing").shows("No test matches");
}

#[test]
fn a_trend_names_what_it_leaves_out() {
    let site = Workspace::start();
    let mut strange = lab("Glucose", "7", "zorbs", "2024-05-01");
    strange["loinc"] = "2345-7".into();
    let undated = json!({"kind": "lab", "analyte": "Glucose", "value": "96", "unit": "mg/dL"});
    let dated = [lab("Glucose", "95", "mg/dL", "2024-01-01"), lab("Fasting glucose", "4.9", "mmol/L", "2024-03-01")];
    site.feed("p1", dated.into_iter().chain([strange, undated, lab("Sodium", "140", "mmol/L", "2024-01-01")]));
    let (browser, trend) = (site.operator(), "/trend?patient=p1&test=glucose");
    let page = browser.get(trend);
    page.shows("95 mg/dL, 1 Jan 2024").shows("does not convert (zorbs)").shows("because it has no date");
    page.shows("Glucose, fasting").shows("Show together").lacks("Join to").lacks("Sodium");
    browser.get(&format!("{trend}&with=glucose-fasting")).shows("mg/dL, 1 Mar 2024");
    browser.get(&format!("{trend}&points=1")).shows("Only the latest 1").shows("because it has no date");
}

#[test]
fn a_name_is_joined_to_its_test_and_parted_again() {
    let site = Workspace::start();
    site.feed("p1", [lab("TSH", "2.1", "mIU/L", "2024-01-01"), lab("TSH zorb", "2.2", "uIU/mL", "2024-02-01")]);
    let (browser, trend) = (site.operator(), "/trend?patient=p1&test=tsh");
    let form = browser.get(trend).lacks(", 1 Feb 2024\"").action("/trend/join");
    let bound = site.reviewer(&Grant::new("kim", Role::Reviewer).bound_to("p1"));
    bound.get(trend).shows("Show together").lacks("Join");
    assert_eq!(bound.post(&form, &[]).status, 403);
    browser.post(&form, &[("to", "Sodium")]).shows("does not fit Sodium");
    browser.post(&form, &[("to", "Zorbase")]).shows("neither a known name");

    let joined = browser.submit(&form, &[]);
    joined.shows("mIU/L").shows(", 1 Feb 2024\"").lacks("similar names");
    assert_eq!(browser.post(&form, &[]).status, 409);
    browser.submit(&joined.action("/trend/part"), &[]).shows("similar names").lacks(", 1 Feb 2024\"");
}

#[test]
fn history_and_the_summary_have_every_active_entry() {
    let site = Workspace::start();
    let drug = "Prednisone";
    let order =
        |dose, start, end| json!({"kind": "medication", "drug": drug, "dose": dose, "start": start, "end": end});
    site.feed("p1", [order("5 mg", "1990-01-01".to_owned(), None)]);
    site.feed("p1", (1991..2021).map(|year| order("40 mg", format!("{year}-01-01"), Some(format!("{year}-01-06")))));
    let allergy = |reaction| json!({"kind": "allergy", "substance": "Penicillin", "reaction": reaction});
    let gout = |onset, status| json!({"kind": "diagnosis", "condition": "Gout", "onset": onset, "status": status});
    site.feed(
        "p1",
        [allergy("Hives"), allergy("Anaphylaxis"), gout("2019-02-01", "active"), gout("2024-01-01", "resolved")],
    );
    let browser = site.operator();
    for page in ["history", "summary"] {
        let page = browser.get(&format!("/{page}?patient=p1"));
        page.shows("5 mg · from 1 Jan 1990").shows("Hives").shows("Anaphylaxis").shows("1 Feb 2019");
    }
}

#[test]
fn a_course_that_is_entered_with_only_an_end_has_ended() {
    let site = Workspace::start();
    site.file("p1", "Ana Example", true);
    let browser = site.operator();
    browser
        .get("/history?patient=p1")
        .shows("<select name=\"status\"><option value=\"\">")
        .lacks("selected>Active</option><option value=\"on-hold");
    browser.submit(
        "/history?patient=p1&kind=medication",
        &[("drug", "Omeprazole"), ("end", "2020-01-01"), ("status", "")],
    );
    browser.get("/export?patient=p1&format=csv").shows(",completed,").lacks(",active,");
}
