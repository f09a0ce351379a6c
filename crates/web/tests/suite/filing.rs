use chartgate_core::Role;
use serde_json::{Value, json};

use crate::support::{Answer, Browser, Workspace, report};

fn with_patient() -> (Workspace, Browser) {
    let site = Workspace::start();
    let browser = site.operator();
    browser.submit("/patients", &[("identifier", "p1")]);
    (site, browser)
}

fn upload(browser: &Browser, file: &str, several: &str) -> Answer {
    browser.upload("/upload", &[("patient", "p1"), ("name", "report.txt"), ("several", several)], file)
}

fn id(line: &Answer) -> String {
    format!("?id={}", line.between("/document?id=", "\""))
}

#[test]
fn a_batch_that_names_several_people_gives_the_patient_no_name() {
    let (site, browser) = with_patient();
    let files = [
        report("Ana Example", "2025-03-17"),
        report("Ana Example", "2025-04-17"),
        report("Zed Stranger", "2025-05-17"),
    ];
    let mut seen = "{}".to_owned();
    let several = files.each_ref().map(|file| {
        let answer: Value =
            serde_json::from_str(&browser.upload("/upload/survey", &[("seen", &seen)], file).text).unwrap();
        seen = answer["seen"].to_string();
        answer["several"] == true
    });
    assert_eq!(several, [false, false, true]);
    let documents = files.map(|file| id(upload(&browser, &file, "1").shows("2 held")));
    browser.get("/results?patient=p1").shows("<h1>p1</h1>");
    assert_eq!(browser.get("/review").lacks("Glucose").text.matches("Whose report is it?").count(), 3);

    browser
        .submit(&format!("/document/settle{}", documents[0]), &[("confirm", "Ana Example")])
        .shows("4 results admitted");
    browser.submit(&format!("/document/recall{}", documents[2]), &[("reject", "1")]).shows("was recalled");
    assert!(site.queue().is_empty());
}

#[test]
fn one_answer_dates_all_of_a_laboratorys_reports() {
    let (_site, browser) = with_patient();
    let document = id(upload(&browser, &report("Ana Example", "03/04/2025"), "").shows("2 without a date"));
    upload(&browser, &report("Ana Example", "05/06/2025"), "");
    browser.get("/results?patient=p1").shows("Settle the date");
    browser.get(&format!("/document{document}")).shows("Day, month or year first?");
    browser
        .submit(&format!("/document/settle{document}"), &[("order", "day"), ("laboratory", "1")])
        .shows("The day comes first in a date: change");
    browser.get("/trend?patient=p1&test=sodium").shows("3 Apr 2025").shows("5 Jun 2025");
}

#[test]
fn a_missed_row_is_an_override_and_a_recall_takes_the_rest_back() {
    let (_site, browser) = with_patient();
    let document = id(&upload(&browser, &report("Ana Example", "2025-03-17"), ""));
    upload(&browser, &report("Ana Example", "2025-03-17"), "").shows("2 already known");
    let row = [("patient", "p1"), ("analyte", "CRP"), ("value", "<0.5"), ("unit", "mg/L"), ("reason", "in the margin")];
    assert_eq!(browser.post(&format!("/document{document}"), &row[..4]).status, 422);
    browser.submit(&format!("/document{document}"), &row).shows("<dt>Override</dt><dd>in the margin");
    browser.submit(&format!("/document/recall{document}"), &[]).shows("was recalled");
    browser.get("/results?patient=p1").lacks("Glucose");
}

#[test]
fn a_missed_result_stands_at_its_line_and_on_no_other_page() {
    let (_site, browser) = with_patient();
    let first = report("Ana Example", "2025-03-17");
    let second =
        first.replace("Glucose       97 ", "Potassium     4x3").replace("mg/dL     70 - 99", "mmol/L    3.5 - 5.1");
    let document = browser.file(&format!("{first}\u{c}{second}"));
    let page = format!("{document}&page=2");
    let line = browser.get(&page).shows("Not read").between("&amp;box=", "\"").to_owned();
    let form = browser.get(&format!("{page}&box={line}")).shows("value=\"Potassium\"").action("/document?");
    let typed = [("analyte", "Potassium"), ("value", "4.3"), ("unit", "mmol/L"), ("reason", "typed")];
    for _twice in 0..2 {
        let shown = browser.submit(&form, &typed);
        assert_eq!(shown.shows("cell chosen").lacks("Not read").text.matches("Entered by a reviewer").count(), 1);
    }
    browser.get(&document).lacks(">Potassium");
    let why = browser.get(&page).between("<small><a href=\"", "\"").to_owned();
    browser.submit(&browser.get(&why).shows("17 Mar 2025").action("/fact/undo"), &[]);
    browser.get(&page).shows("Not read");
    for bad in ["1,2,3", "5,5,1,1", "0,0,NaN,9"] {
        assert_eq!(browser.get(&format!("{page}&box={bad}")).status, 422);
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let (_site, browser) = with_patient();
    assert_eq!(upload(&browser, "", "").shows("is empty").status, 422);
    assert_eq!(browser.post("/patients", &[("identifier", "p1"), ("name", "Zed")]).shows("already has").status, 422);
    assert_eq!(browser.post("/identity?patient=p1", &[("born", "1/2/1990")]).shows("born").status, 422);
    assert_eq!(browser.get("/trend?patient=p1&test=glucose").status, 404);
}

#[test]
fn one_answer_settles_the_decimal_mark_from_the_queue() {
    let (_site, browser) = with_patient();
    let document =
        id(upload(&browser, &report("Ana Example", "2025-03-17").replace("97   ", "1,050"), "").shows("1 held"));
    browser.get("/review").shows("Which is the decimal mark?");
    browser.submit(&format!("/document/settle{document}&review=1"), &[("mark", "dot")]).shows("Nothing is waiting");
    browser.get("/results?patient=p1").shows("<b>1050</b>");
}

#[test]
fn a_quote_from_a_letter_is_shown_in_its_place() {
    let (site, browser) = with_patient();
    let line = upload(&browser, &(report("Ana Example", "2025-03-17") + "\nShe takes metformin daily.\n"), "");
    let document = line.between("/document?id=", "\"");
    let write = json!({"kind": "medication", "drug": "metformin", "quote": "takes metformin", "document": document});
    let item = site.send(Role::Filer, "p1", write).entry;
    browser.get(&format!("/review?item={item}")).shows("class=\"band\"").shows("<q>takes metformin</q>");
}
