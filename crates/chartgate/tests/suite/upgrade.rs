//! `recheck` on a store that the first release filled.

use serde_json::Value;

use crate::terminal::Terminal;

const PATIENTS: [&str; 10] =
    ["drain", "fluid", "control", "exponent", "range", "date", "serology", "header", "minus", "reviewed"];

/// The fixture is never made again. Each patient has one report that the first reader got wrong, except `reviewed`:
/// there a reviewer approved Sodium, overrode Potassium, rejected Chloride, and accepted a report under another name.
fn old_store() -> Terminal {
    let terminal = Terminal::new();
    terminal.save("old.bak", include_bytes!("../fixtures/first-reader.bak"));
    terminal.expect(0, "restore old.bak");
    terminal
}

fn facts(terminal: &Terminal, patient: &str) -> Vec<Value> {
    terminal.json(0, &format!("facts --patient {patient}"))
}

fn record(terminal: &Terminal) -> Vec<Vec<Value>> {
    PATIENTS.iter().map(|patient| facts(terminal, patient)).collect()
}

#[test]
fn a_preview_lists_what_applying_it_does_and_changes_nothing() {
    let terminal = old_store();
    let before = record(&terminal);
    let brief = |lines: Vec<Value>| Vec::from_iter(lines.iter().map(|it| format!("{} {}", it["now"], it["was"])));
    let preview = brief(terminal.json(1, "recheck"));
    assert_eq!(record(&terminal), before);
    assert_eq!(brief(terminal.json(1, "recheck --apply")), preview);
}

#[test]
fn what_the_first_reader_got_wrong_leaves_the_record() {
    let terminal = old_store();
    let before = record(&terminal).concat();
    let reported = terminal.json(1, "recheck --apply");
    let after = record(&terminal).concat();
    for fact in before.iter().filter(|old| after.iter().all(|fact| fact["fact"] != old["fact"])) {
        assert!(reported.iter().any(|line| line["was"][0] == fact["fact"]), "{fact} went unreported");
    }

    let has = |patient, test: &dyn Fn(&Value) -> bool| facts(&terminal, patient).iter().any(test);
    for patient in ["drain", "fluid"] {
        assert!(!has(patient, &|fact| fact["loinc"] == "2345-7" || fact["loinc"] == "2160-0"), "{patient}");
    }
    assert!(!has("control", &|fact| fact["value"] == "6.8") && has("control", &|fact| fact["value"] == "4.2"));
    assert!(!has("exponent", &|fact| fact["value"] == "10"));
    assert!(!has("range", &|fact| fact["ref_low"] == "5"));
    assert!(!has("date", &|fact| fact["collected"] == "2015-03-24"));
    assert!(!has("header", &|fact| fact["analyte"] == "Run"));
    assert!(!has("minus", &|fact| fact["value"] == "7.4"));
    assert!(has("serology", &|fact| fact["ref_text"] == "Non Reactive"));
    assert!(has("serology", &|fact| fact["analyte"] == "ABO Grouping"));
    terminal.expect(0, "verify");
}

#[test]
fn a_reviewers_decisions_stand_and_a_second_run_writes_nothing() {
    let terminal = old_store();
    let decided = facts(&terminal, "reviewed");
    terminal.expect(1, "recheck --apply");
    assert_eq!(facts(&terminal, "reviewed"), decided);
    assert!(terminal.json(0, "review list --patient reviewed").is_empty());

    let ledger = terminal.json(0, "audit --limit 1");
    assert!(terminal.json(0, "recheck --apply").is_empty());
    assert_eq!(terminal.json(0, "audit --limit 1"), ledger);
}
