//! From a folder of reports to a history.

use crate::terminal::{Terminal, report};

#[test]
fn the_first_use_says_where_the_key_is_and_only_json_reaches_standard_output() {
    let terminal = Terminal::new();
    let sample = chartgate_samples::Builder::new(1).plain().format(chartgate_samples::Format::Pdf).build();
    terminal.save("report.pdf", &sample.bytes);
    let first = terminal.expect(0, "ingest report.pdf --patient ana --json");
    assert!(first.err.contains("key") && first.err.contains("losing it loses everything"));
    let admitted =
        first.out.lines().filter(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["verdict"] == "admit");
    assert!(admitted.count() >= sample.rows.len());
    let facts = terminal.values();
    assert!(sample.rows.iter().all(|row| facts.contains(&row.value)));
    let again = terminal.expect(0, "ingest report.pdf --patient ana");
    assert!(again.err.is_empty() && again.out.contains("0 admitted"));
    assert_eq!(terminal.values(), facts);
}

#[test]
fn a_bad_file_names_its_cause_stores_nothing_and_does_not_stop_the_rest() {
    let terminal = Terminal::new();
    terminal.save("in/a-damaged.pdf", "%PDF-1.7\nnothing follows");
    terminal.save("in/b-letter.txt", "Dear neighbour, the hedge needs cutting.");
    terminal.save("in/c-empty.txt", "");
    terminal.save("in/deeper/d.TXT", report("Ana Example", "2024-03-15", "139"));
    let ran = terminal.expect(2, "ingest in --patient ana");
    assert!(["damaged", "empty", "2 of 4 files"].iter().all(|cause| ran.err.contains(cause)), "{ran:#?}");
    assert_eq!((terminal.values(), terminal.json(0, "document list --patient ana").len()), (vec!["139".to_owned()], 2));
    // The letter can be read, so it is preserved, and the command says that it gave nothing.
    assert!(ran.out.contains("no-results: no results were found"), "{ran:#?}");
    terminal.expect(1, "ingest in/b-letter.txt --patient ana");
    terminal.expect(0, "ingest in/b-letter.txt --patient ana --preserve-only");
}

#[test]
fn a_folder_with_two_peoples_reports_waits_until_a_name_is_assigned() {
    let terminal = Terminal::new();
    terminal.save("in/1.txt", report("Mia Example", "2024-02-15", "137"));
    terminal.save("in/2.txt", report("Ana Example", "2024-03-15", "139"));
    terminal.save("in/3.txt", report("EXAMPLE, Ana", "2024-04-15", "141"));
    terminal.expect(1, "ingest in --patient ana");
    assert!(terminal.values().is_empty());
    assert!(terminal.expect(0, "review list").out.contains("chartgate patient confirm --patient ana"));
    terminal.run("patient confirm --patient ana --name Ana_Example");
    assert_eq!(terminal.values(), ["139", "141"]);
    assert_eq!(terminal.json(0, "trend Natrium --patient ana")[0]["points"].as_array().unwrap().len(), 2);
}

#[test]
fn a_held_claim_is_corrected_checked_again_and_explained() {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "03/04/2024", "139"));
    terminal
        .save("claims.json", r#"[{"id": "c1", "analyte": "Sodium", "value": 135, "verified": true}, {"id": "c2"}]"#);
    let decisions = terminal.json(1, "ingest r.txt --patient ana --claims claims.json --extractor small-model");
    assert_eq!(
        [&decisions[0]["id"], &decisions[0]["verdict"], &decisions[1]["id"], &decisions[1]["verdict"]],
        ["c1", "hold", "c2", "hold"]
    );
    let (item, document) = (&decisions[0]["entry"], decisions[0]["document"].as_str().unwrap());
    terminal.expect(2, &format!("review approve {item}"));
    terminal.expect(1, &format!("review correct {item} value=138"));
    terminal.expect(0, &format!("review correct {item} value=139"));
    assert!(terminal.json(0, "facts --patient ana --purpose trend").is_empty());
    terminal.expect(0, &format!("document settle {document} --date-order day-first"));
    let fact = terminal.json(0, "facts --patient ana --purpose trend").remove(0);
    assert_eq!([&fact["value"], &fact["collected"], &fact["basis"]], ["139", "2024-04-03", "review"]);
    let why = terminal.expect(0, &format!("why {}", fact["fact"])).out;
    assert!(
        ["r.txt", "page 1: Sodium 139", "small-model", "Policy", "It replaced"].iter().all(|part| why.contains(part)),
        "{why}"
    );
}

#[test]
fn a_terminal_never_obeys_a_reports_text() {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "2024-03-15", "139"));
    terminal.save("claims.json", r#"{"analyte": "\u001b[2JIron", "value": "5"}"#);
    for line in ["check r.txt claims.json", "ingest r.txt --patient ana --claims claims.json", "review list"] {
        let out = terminal.run(line).out;
        assert!(out.contains("Iron") && !out.contains('\u{1b}'), "{line}");
    }
}
