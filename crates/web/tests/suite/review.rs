use chartgate_core::{Caller, Role};
use chartgate_gateway::Grant;
use serde_json::json;

use crate::support::Workspace;

/// Holds a wrong claim about each row of a report, and gives their review addresses.
fn wrong_claims(site: &Workspace) -> [String; 2] {
    let document = site.file("p1", "Ana Example", false);
    [("Glucose", "99", "mg/dL"), ("Sodium", "145", "mmol/L")].map(|(analyte, value, unit)| {
        let claim = json!({"kind": "lab", "analyte": analyte, "value": value, "unit": unit, "document": document});
        format!("entry={}", site.send(Role::Filer, "p1", claim).entry)
    })
}

#[test]
fn a_correction_is_checked_again_and_an_override_needs_a_reason() {
    let site = Workspace::start();
    let ([glucose, sodium], browser) = (wrong_claims(&site), site.operator());
    browser.get("/review").shows("<mark>99</mark>").shows("<mark>97</mark>").shows("/document/page?id=");
    let correct = |value| [("action", "correct"), ("value", value)];
    assert_eq!(browser.post(&format!("/review?{glucose}"), &correct("98")).shows("needs a reason").status, 422);
    browser.submit(&format!("/review?{glucose}"), &correct("97")).shows("Corrected Glucose");
    assert_eq!(browser.post(&format!("/review?{sodium}"), &[("action", "approve")]).status, 422);
    browser
        .submit(&format!("/review?{sodium}"), &[("action", "approve"), ("reason", "phoned")])
        .shows("Nothing is waiting");
    browser.get("/results?patient=p1").shows("<b>97</b>").shows("<b>145</b>").shows("Override");

    let figures = site.gateway.reviews().source_statistics(&Caller::operator()).unwrap().remove(0);
    assert_eq!((figures.held, figures.waiting, figures.corrected, figures.overridden), (2, 0, 1, 1));
    assert_eq!((figures.source.as_str(), figures.median_minutes), ("filer", Some(0)));
    browser.get("/audit?show=reviews").shows("phoned").lacks(">Held</span>");
}

#[test]
fn a_group_is_decided_and_undone_at_once() {
    let site = Workspace::start();
    let (both, browser) = (wrong_claims(&site).join("&"), site.operator());
    browser.get("/review?group=1").shows("Value differs: 2 items");
    browser.submit(&format!("/review?{both}"), &[("action", "page")]).shows("Corrected 2 items");
    browser.get("/results?patient=p1").shows("<b>140</b>");
    browser.submit(&format!("/review/undo?{both}"), &[]).shows("All 2 like this");
    browser.get("/results?patient=p1").shows("No results yet");
    assert_eq!(site.gateway.reviews().source_statistics(&Caller::operator()).unwrap()[0].waiting, 2);
}

#[test]
fn the_second_reviewer_is_told_who_was_first() {
    let site = Workspace::start();
    let form = format!("/review?{}", wrong_claims(&site)[0]);
    site.reviewer(&Grant::new("kim", Role::Reviewer)).submit(&form, &[("action", "reject")]);
    site.operator().submit(&form, &[("action", "page")]).shows("was not applied").shows("kim rejected this");
    site.operator().get("/results?patient=p1").lacks("Glucose");
}

#[test]
fn a_conflict_shows_both_sides() {
    let site = Workspace::start();
    for drug in ["Simvastatin", "Clarithromycin"] {
        site.send(Role::Authoritative, "p1", json!({"kind": "medication", "drug": drug, "start": "2025-01-10"}));
    }
    let (browser, form) = (site.operator(), format!("/review?entry={}", site.queue()[0].entry));
    browser.get("/history?patient=p1").shows("course conflict");
    browser.get("/review").shows(">Simvastatin</a>").shows(">Clarithromycin</a>");
    browser.post(&form, &[("action", "reject")]).shows("needs a reason");
    browser.submit(&form, &[("action", "reject"), ("reason", "never dispensed")]);
    browser.get("/history?patient=p1").shows(">Simvastatin</a>").lacks(">Clarithromycin</a>");
}
