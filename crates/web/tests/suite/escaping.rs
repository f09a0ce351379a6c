use chartgate_core::Role;
use serde_json::json;

use crate::support::{Workspace, report};

const MARKUP: &str = r#""'><zz onx=1>"#;

#[test]
fn text_from_documents_writes_and_forms_stays_text() {
    let site = Workspace::start();
    let browser = site.operator();
    let id = format!("../{MARKUP}&x=#");
    let patient = format!("patient={}", form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>());
    browser.submit("/patients", &[("identifier", &id), ("name", MARKUP)]);
    let file = report("Ana Example", "2025-03-17") + &format!("{MARKUP} 5         mg/dL     1 - 9\n");
    let line = browser.upload("/upload", &[("patient", &id), ("name", &format!("{MARKUP}\r\nx: y.txt"))], &file);
    let document = line.lacks("<zz").between("/document?id=", "\"").to_owned();
    let lab = json!({"kind": "lab", "analyte": MARKUP, "value": "5", "unit": MARKUP, "collected": "2025-01-01"});
    let fact = site.send(Role::Authoritative, &id, lab).fact.unwrap();
    site.send(
        Role::Authoritative,
        &id,
        json!({"kind": "medication", "drug": MARKUP, "dose": MARKUP, "start": "2025-01-01"}),
    );
    let held = site
        .send(
            Role::Filer,
            &id,
            json!({"kind": "allergy", "substance": MARKUP, "quote": MARKUP, "extractor": {"name": MARKUP}}),
        )
        .entry;

    site.note(&id, MARKUP);

    let trend = format!(
        "/trend?{}",
        browser.get(&format!("/results?{patient}")).between("href=\"/trend?", "\"").replace("&amp;", "&")
    );
    let of_patient = ["results", "history", "reminders", "documents", "notes", "identity", "summary", "review"]
        .map(|page| format!("/{page}?{patient}"));
    let others = [
        "/".to_owned(),
        "/audit".to_owned(),
        "/audit/sources".to_owned(),
        "/sign-in?code=%22%3E%3Czz".to_owned(),
        "/?search=%22%3E%3Czz".to_owned(),
        format!("/document?id={document}"),
        format!("/fact?id={fact}"),
        format!("/review?item={held}"),
        format!("/review?item={held}&group=1"),
        trend,
    ];
    for path in of_patient.iter().chain(&others) {
        assert_eq!(browser.get(path).shows("&quot;").shows("&lt;zz").lacks("<zz").status, 200, "{path}");
    }
    let original = browser.get(&format!("/document/original?id={document}"));
    assert_eq!(original.text, file);
    assert_eq!(original.header("content-type"), "application/octet-stream");
    assert_eq!(original.header("content-disposition"), "attachment; filename*=UTF-8''____zz_onx_1___x__y.txt");
}
