use chartgate_core::Role;
use chartgate_gateway::Grant;
use serde_json::json;

use crate::support::{Workspace, report};

#[test]
fn a_bound_reviewer_sees_and_changes_no_other_patient() {
    let site = Workspace::start();
    let own = site.file("mine", "Ana Example", true);
    let document = site.file("theirs", "Zed Stranger", true);
    let fact =
        site.send(Role::Authoritative, "theirs", json!({"kind": "diagnosis", "condition": "Zed syndrome"})).entry;
    let item = site.send(Role::Filer, "theirs", json!({"kind": "allergy", "substance": "Zed pollen"})).entry;
    let note = site.note("theirs", "Zed note");
    let browser = site.reviewer(&Grant::new("kim", Role::Reviewer).bound_to("mine"));

    assert_eq!(browser.get("/?search=Zed").header("location"), "/results?patient=mine");
    for path in ["/results?patient=mine", "/review", "/audit?show=everything", &format!("/document?id={own}")] {
        assert_eq!(browser.get(path).lacks("Zed").lacks("theirs").lacks("class=\"count\"").status, 200, "{path}");
    }
    // Each refusal is the same as for something that does not exist.
    let pages = [
        "results?",
        "history?",
        "reminders?",
        "documents?",
        "notes?",
        "identity?",
        "summary?",
        "review?",
        "audit?",
        "trend?test=glucose&",
        "export?format=csv&",
    ];
    let by_patient = pages.map(|page| (format!("/{page}patient="), "theirs".to_owned(), "nobody"));
    let by_document =
        ["/document?id=", "/document/misfiled?id=", "/document/original?id=", "/document/page?page=1&id="]
            .map(|path| (path.to_owned(), document.clone(), "doc-9999"));
    let by_entry = [("/fact?id=", fact), ("/review?item=", item), ("/review?decided=", item)]
        .map(|(path, id)| (path.to_owned(), id.to_string(), "9999"));
    for (path, real, unreal) in by_patient.into_iter().chain(by_document).chain(by_entry) {
        let (real, unreal) = (browser.get(&format!("{path}{real}")), browser.get(&format!("{path}{unreal}")));
        assert!([403, 404].contains(&real.status), "{path}");
        assert_eq!((real.status, real.text), (unreal.status, unreal.text), "{path}");
    }
    assert_eq!(browser.get("/audit/sources").status, 403);

    let fields = [
        ("patient", "theirs"),
        ("identifier", "theirs"),
        ("action", "approve"),
        ("accept", "1"),
        ("confirm", "Kim"),
        ("reason", "x"),
        ("withdraw", "1"),
        ("name", "a.txt"),
    ];
    let forms = [
        format!("/review?entry={item}"),
        format!("/review/undo?entry={item}"),
        format!("/document/settle?id={document}"),
        format!("/document/recall?id={document}"),
        format!("/document?id={document}&analyte=Urea&value=5"),
        format!("/document/move?id={document}&to=mine"),
        format!("/document/erase?id={document}&sure=1"),
        format!("/fact/undo?id={fact}"),
        "/trend/join?series=glucose&to=Sodium".into(),
        "/trend/part?test=glucose&source=feed&from=Glucose".into(),
        format!("/fact?id={fact}"),
        format!("/fact/confirm?id={fact}"),
        "/history?kind=allergy&substance=Nuts".into(),
        format!("/notes?note={note}"),
        "/identity".into(),
        "/patients".into(),
    ];
    for path in forms {
        assert!([403, 404].contains(&browser.post(&path, &fields).status), "{path}");
    }
    assert_eq!(browser.upload("/upload", &fields, &report("Zed Stranger", "2025-04-18")).status, 403);
    assert_eq!(site.queue().len(), 1);
}
