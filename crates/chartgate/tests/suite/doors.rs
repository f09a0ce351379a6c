//! The same awkward files and claims come to the same end through every door. Each door has a patient of its own.

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::{Caller, Person, Purpose};
use serde_json::{Value, json};

use crate::tenants::site::{Answer, Site};
use crate::terminal::report;

const LETTER: &str = "Dear neighbour, the hedge needs cutting.";
const DAMAGED: &str = "%PDF-1.7\nnothing follows";

#[derive(Clone, Copy, Debug)]
enum Filer {
    Ingest,
    Http,
    Pages,
    IngestPreserving,
    HttpPreserving,
    Fhir,
}

#[derive(Clone, Copy, Debug)]
enum Claimant {
    Ingest,
    Http,
    Mcp,
}

/// A patient's documents, facts and items that wait for review.
type Holdings = (usize, usize, u64);

fn own() -> String {
    report("Ana Example", "2024-03-15", "139")
}

fn strangers() -> String {
    report("Zed Stranger", "2024-04-15", "139")
}

/// One that the reports bear out, and one that they do not.
fn claims() -> [Value; 2] {
    ["139", "135"].map(|value| json!({ "kind": "lab", "analyte": "Sodium", "value": value, "unit": "mmol/L" }))
}

fn register(site: &Site, patient: &str) {
    let person = Person { name: Some("Ana Example".into()), ..Person::default() };
    site.gateway.patients().register(&Caller::operator(), patient, &person).unwrap();
}

fn holdings(site: &Site, patient: &str) -> Holdings {
    let (gateway, operator) = (&site.gateway, Caller::operator());
    (
        gateway.documents().list(&operator, patient, 99).unwrap().len(),
        gateway.all_facts(&operator, patient, Purpose::Display).unwrap().facts.len(),
        gateway.patients().get(&operator, patient).unwrap().unwrap().waiting,
    )
}

/// Whether the door took the file, and all that it said, in small letters.
fn file(site: &Site, door: Filer, patient: &str, file: &str) -> (bool, String) {
    let command = |options: &str| {
        site.terminal.save("file", file);
        let ran = site.terminal.run(&format!("ingest file --patient {patient}{options}"));
        (ran.status != 2, ran.out + &ran.err)
    };
    let answered = |answer: Answer| {
        assert!(answer.status < 500, "{}", answer.text);
        (answer.is_success(), answer.text)
    };
    let reviewer = site.client("reviewer", None, None);
    let post =
        |query: &str| answered(reviewer.request("POST", &format!("/v1/patients/{patient}/documents{query}"), file));
    let (is_taken, said) = match door {
        Filer::Ingest => command(""),
        Filer::IngestPreserving => command(" --preserve-only"),
        Filer::Http => post(""),
        Filer::HttpPreserving => post("?extract=none"),
        Filer::Pages => answered(site.client("session", None, None).upload(patient, file)),
        Filer::Fhir => {
            let resource = json!({
                "resourceType": "DocumentReference", "status": "current",
                "subject": { "reference": format!("Patient/{patient}") },
                "content": [{ "attachment": { "data": BASE64_STANDARD.encode(file) } }],
            });
            let prefer = [("prefer", "return=OperationOutcome")];
            answered(reviewer.request_with("POST", "/fhir/DocumentReference", &prefer, &resource.to_string()))
        }
    };
    (is_taken, said.to_lowercase())
}

/// Files in this order, each with whether it is taken, what must be said of it, and the holdings after it.
#[track_caller]
fn expect_of_each(doors: [Filer; 3], files: &[(&str, bool, &str, Holdings)]) {
    let site = Site::start();
    for door in doors {
        let patient = format!("{door:?}");
        register(&site, &patient);
        for &(text, is_taken, words, after) in files {
            let (taken, said) = file(&site, door, &patient, text);
            assert_eq!((taken, holdings(&site, &patient)), (is_taken, after), "{door:?}, {text:?}: {said}");
            assert!(said.contains(words), "{door:?}, {text:?}: {said}");
            assert_eq!(said.contains("no results"), words.contains("no results"), "{door:?}, {text:?}: {said}");
        }
    }
}

#[test]
fn every_door_that_reads_results_files_alike() {
    expect_of_each(
        [Filer::Ingest, Filer::Http, Filer::Pages],
        &[
            (&own(), true, "admit", (1, 1, 0)),
            (&own(), true, "", (1, 1, 0)),
            (LETTER, true, "no results were found", (2, 1, 0)),
            (LETTER, true, "no results were found", (2, 1, 0)),
            ("", false, "empty", (2, 1, 0)),
            (DAMAGED, false, "damaged", (2, 1, 0)),
            (&strangers(), true, "zed stranger", (3, 1, 1)),
        ],
    );
}

#[test]
fn every_door_that_only_preserves_files_alike() {
    expect_of_each(
        [Filer::IngestPreserving, Filer::HttpPreserving, Filer::Fhir],
        &[
            (&own(), true, "", (1, 0, 0)),
            (&own(), true, "", (1, 0, 0)),
            (LETTER, true, "", (2, 0, 0)),
            ("", false, "empty", (2, 0, 0)),
            (DAMAGED, false, "damaged", (2, 0, 0)),
            (&strangers(), true, "zed stranger", (3, 0, 0)),
        ],
    );
}

#[test]
fn a_person_may_leave_out_an_identifiers_authority_and_a_feed_may_not() {
    let site = Site::start();
    for door in [Filer::Ingest, Filer::Http, Filer::Pages] {
        let (bare, full) = (format!("{door:?}"), format!("north|{door:?}"));
        register(&site, &full);
        assert!(file(&site, door, &bare, &own()).0);
        assert_eq!(holdings(&site, &full), (1, 1, 0), "{door:?}");
    }
    register(&site, "north|7");
    assert!(site.client("filer", None, None).request("POST", "/v1/patients/7/documents", &own()).is_success());
    assert_eq!([holdings(&site, "north|7"), holdings(&site, "7")], [(0, 0, 0), (1, 1, 0)]);
}

/// The verdict, the codes of the findings that block, and what the page bears out.
fn gist(answer: &Value) -> Value {
    let blocking = answer["findings"].as_array().unwrap().iter().filter(|finding| finding["effect"] != "note");
    let codes = Vec::from_iter(blocking.map(|finding| &finding["code"]));
    json!({ "verdict": answer["verdict"], "codes": codes, "proved": answer["proved"], "unproved": answer["unproved"] })
}

/// What `check` and `POST /v1/check` both answer, or `None` if both refuse the file.
fn check(site: &Site, file: &str) -> Option<Vec<Value>> {
    let claims = json!(claims()).to_string();
    site.terminal.save("file", file);
    site.terminal.save("claims.json", &claims);
    let ran = site.terminal.run("check file claims.json --json");
    let lines = Vec::from_iter(ran.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let part = |name, text| format!("--cut\r\ncontent-disposition: form-data; name=\"{name}\"\r\n\r\n{text}\r\n");
    let form = format!("{}{}--cut--\r\n", part("report", file), part("claims", &claims));
    let header = [("content-type", "multipart/form-data; boundary=cut")];
    let answer = site.client("filer", None, None).request_with("POST", "/v1/check", &header, &form);
    if ran.status == 2 {
        assert!(ran.err.contains(answer.json()["detail"].as_str().unwrap()), "{ran:?}: {}", answer.text);
        return None;
    }
    let over_http = answer.json();
    assert_eq!(over_http["claims"], json!(lines));
    let omitted = over_http["omitted"].as_array().unwrap();
    assert_eq!(ran.err.matches("omitted").count(), omitted.len(), "{ran:?}");
    Some(lines.iter().map(gist).collect())
}

/// Preserves the file, and sends the claims about it.
fn claim(site: &Site, door: Claimant, patient: &str, file: &str) -> Vec<Value> {
    if let Claimant::Ingest = door {
        site.terminal.save("file", file);
        site.terminal.save("claims.json", json!(claims()).to_string());
        return site
            .terminal
            .json(1, &format!("ingest file --patient {patient} --claims claims.json"))
            .iter()
            .map(gist)
            .collect();
    }
    let preserve = format!("/v1/patients/{patient}/documents?extract=none");
    let document = site.client("filer", None, None).request("POST", &preserve, file).json()["document"].take();
    let agent = site.client("untrusted", None, Some(patient));
    let send = |mut write: Value| {
        (write["patient"], write["document"]) = (patient.into(), document.clone());
        match door {
            Claimant::Mcp => {
                let call = json!({ "name": "propose_write", "arguments": write });
                gist(&agent.mcp("tools/call", &call.to_string()).json()["result"]["structuredContent"])
            }
            _ => gist(&agent.request("POST", "/v1/writes", &write.to_string()).json()),
        }
    };
    claims().map(send).into()
}

#[test]
fn every_door_answers_claims_alike() {
    let site = Site::start();
    assert_eq!([check(&site, ""), check(&site, DAMAGED)], [None, None]);
    let files = [(own(), "admit", (1, 1, 0)), (LETTER.into(), "hold", (1, 0, 2)), (strangers(), "hold", (1, 0, 2))];
    for (number, (file, first_verdict, after)) in files.into_iter().enumerate() {
        let [ingest, http, mcp] = [Claimant::Ingest, Claimant::Http, Claimant::Mcp].map(|door| {
            let patient = format!("{door:?}{number}");
            register(&site, &patient);
            let answers = claim(&site, door, &patient, &file);
            assert_eq!(holdings(&site, &patient), after, "{door:?}, {file:?}");
            answers
        });
        assert_eq!([&ingest[0]["verdict"], &ingest[1]["verdict"]], [first_verdict, "hold"], "{file:?}");
        assert_eq!([&http, &mcp], [&ingest; 2], "{file:?}");
        // With no store there is no patient, so nothing tells whose report it is.
        let checked = check(&site, &file).unwrap();
        assert_eq!(checked[0]["verdict"], if file == LETTER { "hold" } else { "admit" });
        assert!(file != own() || checked == ingest, "{checked:?}");
    }
}
