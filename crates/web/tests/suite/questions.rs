//! A question about a block, on its document's page and in the queue.

use crate::support::{Workspace, report};

fn file(workspace: &Workspace, patient: &str) -> chartgate_gateway::Filed {
    let block = "\nVorpal & more\nGlucose       31        mg/dL\nCreatinine    9.1       mg/dL\n";
    let bytes = (report("Ana Example", "2025-03-17") + block).into();
    let prepared =
        workspace.gateway.prepare(chartgate_gateway::Upload { bytes, ..Default::default() }).expect("a report");
    let operator = chartgate_core::Caller::operator();
    workspace.gateway.file(&operator, patient, &prepared, Default::default()).expect("a filing")
}

#[test]
fn one_question_stands_for_its_rows_and_its_reply_can_be_changed() {
    let workspace = Workspace::start();
    let (browser, filed) = (workspace.operator(), file(&workspace, "ana"));
    let (id, question) = (filed.document.to_string(), filed.questions[0].id.as_str());
    let page = browser.get(&format!("/document?id={id}"));
    page.shows("Are the rows under").shows("&amp; more").shows("1 open question").shows("class=\"crop\"");
    let queue = browser.get("/review");
    queue.shows("Yes, results").lacks("value=\"approve\"");
    assert_eq!(queue.between("<nav class=\"queue\"", "</nav>").matches("item=").count(), 1);

    let reply = |fields: &[(&str, &str)]| {
        browser.submit(
            "/document/reply",
            &[&[("id", id.as_str()), ("question", question), ("remember", "1")], fields].concat(),
        )
    };
    reply(&[("reply", "results"), ("specimen", "ichor")]).shows("2 results admitted").shows("results (ichor)");
    browser.get("/results?patient=ana").shows("As printed").shows("Creatinine (under &quot;Vorpal");
    assert!(workspace.queue().is_empty());
    reply(&[("reply", "not-results"), ("specimen", "ichor")]).shows("2 results withdrawn");
    browser.get("/results?patient=ana").lacks("Creatinine");
    assert_eq!(browser.post("/document/reply", &[("id", &id), ("question", question)]).status, 422);
}

#[test]
fn a_remembered_reply_is_shown_where_it_is_used_and_can_be_forgotten() {
    let workspace = Workspace::start();
    let (browser, filed) = (workspace.operator(), file(&workspace, "ana"));
    let (id, question) = (filed.document.to_string(), filed.questions[0].id.as_str());
    browser
        .submit("/document/reply", &[("id", &id), ("question", question), ("remember", "1"), ("reply", "not-results")]);
    let next = format!("/document?id={}", file(&workspace, "ben").document);
    browser.get(&next).shows("of another report from this laboratory").lacks("open question");

    let list = browser.get("/replies");
    list.shows("Example Laboratory").shows("2 reports");
    let remembered = list.between("action=\"/replies?id=", "\"");
    browser.submit("/replies", &[("id", remembered), ("forget", "1")]).shows("No reply is remembered");
    browser.get(&next).shows("1 open question");
}
