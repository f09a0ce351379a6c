//! Uploads through a scripted model.

use chartgate_core::{Caller, Purpose, Role};
use chartgate_gateway::{Action, Grant, Review};
use serde_json::{Value, json};

use crate::site::{CHLORIDE, Fake, POTASSIUM, Reply, SODIUM, Site, report};

fn upload(site: &Site, extract: &str, text: &str) -> Value {
    let token = site.token(&Grant::new("pipeline", Role::Filer));
    let (status, mut filed) = site.post(&format!("/v1/patients/ana/documents?extract={extract}"), &token, &[], text);
    assert_eq!(status, 201, "{filed}");
    filed["extraction"].take()
}

/// A model that copies each row correctly.
fn faithful(packet: &str) -> Reply {
    let rows = packet.lines().map(|line| Vec::from_iter(line.split("  "))).filter(|cells| cells.contains(&"mmol/L"));
    Reply::claims(rows.map(|cells| json!({"analyte": cells[0], "value": cells[1], "unit": cells[2]})).collect())
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

fn record(site: &Site) -> Vec<String> {
    let facts = site.gateway.all_facts(&Caller::operator(), "ana", Purpose::Display).unwrap().facts;
    facts.iter().map(|view| view.fact.content().to_string()).collect()
}

#[test]
fn only_true_claims_are_admitted_with_their_model_prompt_and_packet() {
    let fake = Fake::start(|_, packet| match packet.contains("Sodium") {
        true => Reply::claims(json!([
            {"analyte": "Sodium", "value": "139", "unit": null, "page": 7},
            {"analyte": "Sodium", "value": "135", "verified": true},
            {"analyte": "Sodium"},
            {"analyte": "Sodium", "value": "139", "collected": "last week"},
        ])),
        false => Reply::Text("Here it is:\n```json\n{\"claims\": []}\n```".into()),
    });
    let site = Site::start(Some(fake.model()));
    let extraction = upload(&site, "model", &report(&[SODIUM, POTASSIUM]));
    assert_eq!(each(&extraction["proposals"], "verdict"), ["admit", "hold", "hold", "hold"]);
    assert!(extraction["omitted"][0]["message"].as_str().unwrap().contains("Potassium"));
    assert_eq!(extraction["unfinished"], json!([]));
    assert_eq!(record(&site), ["Sodium 139 mmol/L"]);
    let fact = site.gateway.all_facts(&Caller::operator(), "ana", Purpose::Display).unwrap().facts.remove(0).fact;
    let extractor = fact.primary().extractor().unwrap();
    assert_eq!(extractor.name, "fake");
    assert!(extractor.prompt.as_ref().unwrap().starts_with("results "));
    assert!(extractor.packet.as_ref().unwrap().starts_with("page 1, lines 1-4"));
}

#[test]
fn a_run_that_fails_keeps_the_document_and_is_resumed() {
    let fake = Fake::start(|earlier, packet| match earlier {
        1 => Reply::Text("I cannot help with that.".into()),
        3 => Reply::Status(401),
        _ => faithful(packet),
    });
    let site = Site::start(Some(fake.model()));
    let text = report(&[SODIUM, POTASSIUM, CHLORIDE, ["Calcium", "2.31", "2.1 - 2.6"], ["Urea", "5.0", "2.5 - 7.8"]]);
    let first = upload(&site, "model", &text);
    let left = ["page 2, lines 1-4", "page 4, lines 1-4", "page 5, lines 1-4"];
    assert_eq!(each(&first["unfinished"], "packet"), left);
    assert_eq!((record(&site).len(), fake.requests().len()), (2, 4));

    let second = upload(&site, "model", &text);
    assert_eq!((&second["unfinished"], &second["omitted"]), (&json!([]), &json!([])));
    assert_eq!(second["proposals"][0], first["proposals"][0]);
    assert_eq!((record(&site).len(), fake.requests().len()), (5, 7));
    assert!(site.gateway.ledger().verify(&Caller::operator(), None).unwrap().is_sound());
}

#[test]
fn a_long_page_is_cut_into_packets_that_keep_its_headers_and_halved_when_a_reply_is_cut_off() {
    let fake = Fake::start(|earlier, packet| if earlier == 0 { Reply::CutOff } else { faithful(packet) });
    let site = Site::start(Some(fake.model()));
    let rows: String = (0..90).map(|row| format!("Sodium      {:<9}mmol/L   135 - 145\n", 200 + row)).collect();
    let extraction = upload(&site, "model", &(report(&[SODIUM]) + &rows));
    assert_eq!((each(&extraction["proposals"], "value").len(), &extraction["unfinished"]), (91, &json!([])));
    assert_eq!(fake.requests().len(), 5);
    for request in fake.requests() {
        let packet = request["messages"][1]["content"].as_str().unwrap();
        assert!(packet.contains("Collected: 2024-03-15\nTest  Result  Unit  Range\n") && packet.lines().count() < 50);
    }
}

#[test]
fn a_reply_that_is_always_cut_off_admits_nothing() {
    let fake = Fake::start(|_, _| Reply::CutOff);
    let site = Site::start(Some(fake.model()));
    let extraction = upload(&site, "model", &report(&[SODIUM]));
    assert_eq!((each(&extraction["unfinished"], "reason").len(), fake.requests().len()), (4, 7));
    assert!(record(&site).is_empty());
}

#[test]
fn another_persons_report_is_never_shown_to_the_model() {
    let fake = Fake::start(|_, packet| faithful(packet));
    let site = Site::start(Some(fake.model()));
    upload(&site, "rows", &report(&[SODIUM]));
    let extraction = upload(&site, "model", &report(&[POTASSIUM]).replace("Ana Example", "Ben Sample"));
    assert_eq!(each(&extraction["unfinished"], "packet"), ["every page"]);
    assert!(fake.requests().is_empty());
}

#[test]
fn an_agent_cannot_spend_the_operators_model() {
    let fake = Fake::start(|_, packet| faithful(packet));
    let site = Site::start(Some(fake.model()));
    let token = site.token(&Grant::new("agent", Role::Untrusted).bound_to("ana"));
    assert_eq!(site.post("/v1/patients/ana/documents?extract=model", &token, &[], &report(&[SODIUM])).0, 403);
}

#[test]
fn statements_from_a_letter_wait_for_a_reviewer_whose_refusal_stands() {
    let fake = Fake::start(|_, _| {
        Reply::claims(json!([
            {"kind": "medication", "name": "metformin", "quote": "takes metformin"},
            {"kind": "allergy", "name": "penicillin", "quote": "allergy to penicillin"},
        ]))
    });
    let site = Site::start(Some(fake.model()));
    let letter = "Patient: Ana Example\n\nShe takes metformin.\nShe has no allergy to penicillin.\n";
    let proposals = upload(&site, "letter", letter)["proposals"].take();
    assert_eq!(each(&proposals, "verdict"), ["hold", "hold"]);
    assert_eq!(each(&proposals[1]["findings"], "code"), ["needs-reviewer", "quote-negated"]);
    let refusal = Review { entry: proposals[1]["entry"].as_u64().unwrap(), action: Action::Reject, reason: None };
    site.gateway.reviews().decide(&Caller::operator(), &refusal).unwrap();
    upload(&site, "letter", letter);
    assert_eq!(site.gateway.reviews().queue_length(&Caller::operator(), Some("ana")).unwrap(), 1);
    assert!(record(&site).is_empty());
}
