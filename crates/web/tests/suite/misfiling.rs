use chartgate_core::Role;
use chartgate_gateway::Grant;

use crate::support::{Browser, Workspace, report};

/// Ana's record with Zed's report in it, and the address of the page that takes that out.
fn misfiled() -> (Workspace, Browser, String) {
    let site = Workspace::start();
    site.file("p1", "Ana Example", true);
    let browser = site.operator();
    let document = browser.file(&report("Zed Stranger", "2025-05-17"));
    (site, browser, document.replace('?', "/misfiled?"))
}

#[test]
fn a_report_moves_to_the_patient_whom_it_names() {
    let (_site, browser, page) = misfiled();
    browser.submit("/patients", &[("identifier", "zed"), ("name", "Zed Stranger")]);
    let form = browser.get(&page).shows("name=\"to\" value=\"zed\"").action("/document/move");
    browser.post(&form, &[("to", "zde")]).shows("No patient has this identifier");
    browser.submit(&form, &[("to", "zed")]).shows("2 results admitted").shows("<h1>Zed Stranger");
    assert_eq!(browser.post(&form, &[("to", "zed")]).status, 404);
    browser.get("/audit?patient=p1&show=everything").shows("Document moved").lacks("Zed");
    browser.post("/audit/ledger", &[]).shows("Sound: ");
}

#[test]
fn erasing_needs_a_tick_and_an_unbound_reviewer() {
    let (site, browser, page) = misfiled();
    let (form, bound) =
        (browser.get(&page).action("/document/erase"), Grant::new("kim", Role::Reviewer).bound_to("p1"));
    assert_eq!(browser.post(&form, &[]).status, 422);
    let bound = site.reviewer(&bound);
    assert_eq!(bound.post(&form, &[("sure", "1")]).status, 403);
    let recall = bound.get(&page).lacks("Erase it").lacks("Move it").action("/document/recall");
    bound.submit(&recall, &[("reject", "1")]).shows("The document is recalled");
    assert!(site.queue().is_empty());

    assert_eq!(browser.post(&form, &[("sure", "1")]).shows("changed by kim").status, 409);
    browser.submit(&browser.get(&page).action("/document/erase"), &[("sure", "1")]).shows("is erased");
    assert_eq!(browser.get(&page).status, 404);
    browser.get("/results?patient=p1").shows("<b>97</b>");
}

#[test]
fn a_recalled_report_looks_recalled_and_can_be_restored() {
    let site = Workspace::start();
    let document = site.file("p1", "Ana Example", true);
    let browser = site.operator();
    let recalled = browser.submit(&format!("/document/recall?id={document}"), &[("reject", "1")]);
    recalled.shows("This document was recalled").lacks("belong to").lacks("Not recorded");
    browser.get("/results?patient=p1").lacks("Glucose");
    browser.submit(&recalled.action("/document/settle"), &[("accept", "1")]).lacks("was recalled");
    browser.get("/results?patient=p1").shows("Glucose");
}
