//! Claims, times, worded results and nameless reports, from a file to each view of the record.

use serde_json::{Value, json};

use crate::terminal::{Terminal, report};

const SEROLOGY: &str = "Patient: Ana Example
Collected: 2024-03-14 06:40

Test         Result      Unit      Reference range
Sodium       131         mmol/L    135 - 145
HBsAg        Reactive              Non Reactive
";

fn nameless(details: &str, collected: &str, sodium: &str) -> String {
    report("", collected, sodium).replace("Patient: ", details)
}

#[test]
fn a_claim_with_the_date_of_printing_is_held_and_its_row_is_recorded_undated() {
    let terminal = Terminal::new();
    terminal.save("report.txt", report("Ana Example", "2024-03-16", "139").replace("Collected", "Printed"));
    terminal.save("claims.json", r#"{"test": "Sodium", "result": 139, "date": "2024-03-16", "note": "x"}"#);
    for _ in 0..2 {
        let [answer] = &terminal.json(1, "ingest report.txt --patient ana --claims claims.json")[..] else { panic!() };
        assert_eq!([&answer["verdict"], &answer["proved"]["value"]], ["hold", "139"]);
        assert_eq!([&answer["unproved"], &answer["ignored"]], [&json!(["collected"]), &json!(["note"])]);
    }
    let [fact] = &terminal.json(0, "facts --patient ana")[..] else { panic!() };
    assert_eq!([&fact["value"], &fact["collected"]], [&json!("139"), &Value::Null]);
    assert!(!terminal.run("review list --patient ana").out.contains("date-differs"));
    terminal.expect(0, &format!("document settle {} --date printed", fact["document"].as_str().unwrap()));
    assert_eq!(terminal.json(0, "facts --patient ana --purpose trend")[0]["collected"], "2024-03-16");
    terminal.expect(0, "verify");
}

#[test]
fn a_claim_about_someone_else_records_nothing() {
    let terminal = Terminal::new();
    terminal.save("report.txt", report("Ana Example", "2024-03-16", "139"));
    terminal.save("claims.json", r#"{"test": "Sodium", "result": 139, "subject": "Mia Example"}"#);
    for command in ["check report.txt claims.json", "ingest report.txt --patient ana --claims claims.json"] {
        assert_eq!(terminal.json(1, command)[0]["unproved"], json!(["subject"]));
    }
    assert!(terminal.values().is_empty());
}

#[test]
fn every_view_has_the_time_the_reference_and_what_is_abnormal() {
    let terminal = Terminal::new();
    terminal.save("evening.txt", report("Ana Example", "2024-03-14 22:10", "139"));
    terminal.save("morning.txt", SEROLOGY);
    assert_eq!(terminal.json(0, "read morning.txt")[0]["collected_time"], "06:40");
    terminal.expect(0, "ingest evening.txt morning.txt --patient ana");
    let shown = |fact: &Value| {
        ["value", "collected_time", "ref_text", "flag", "abnormal", "interpretation"].map(|field| fact[field].clone())
    };
    let facts = terminal.json(0, "facts --patient ana");
    let wanted = json!([
        ["139", "22:10", null, null, false, "N"],
        ["131", "06:40", null, null, true, "L"],
        ["Reactive", "06:40", "Non Reactive", null, true, "A"],
    ]);
    assert_eq!(json!(Vec::from_iter(facts.iter().map(shown))), wanted);
    assert!(facts.iter().all(|fact| fact["collected"] == "2024-03-14"));
    let trend = terminal.expect(0, "trend Sodium --patient ana").out;
    assert!(trend.find("06:40").unwrap() < trend.find("22:10").unwrap());

    for (format, file, part) in [
        ("csv", "ana.csv", "06:40,Non Reactive,true,A"),
        ("fhir", "ana.json", r#""referenceRange":[{"text":"Non Reactive"}]"#),
    ] {
        let export = terminal.expect(0, &format!("export --patient ana --format {format}")).out;
        assert!(export.contains(part), "{export}");
        let other = Terminal::new();
        other.save(file, export);
        other.expect(0, &format!("import {file}"));
        let facts = other.json(0, "facts --patient ana");
        assert_eq!(json!(Vec::from_iter(facts.iter().map(shown))), wanted, "{format}");
    }
}

#[test]
fn nameless_reports_must_agree_in_sex_and_age() {
    for (details, collected, status) in [
        ("Sex: M", "2024-03-18", 1),
        ("Age: 72", "2024-03-18", 1),
        ("Age: 43", "2014-03-18", 1),
        ("Patient: Mia Example    DOB: 2001-02-03", "2024-03-18", 1),
        ("Sex: F    Age: 44", "2024-03-18", 0),
        ("Sex: F    Age: 33", "2014-03-18", 0),
        ("Patient: Ana Example    DOB: 1980-05-17", "2024-03-18", 0),
    ] {
        let terminal = Terminal::new();
        terminal.save("1.txt", nameless("Sex: F    Age: 43", "2024-03-14", "141"));
        terminal.save("2.txt", nameless(details, collected, "128"));
        terminal.expect(status, "ingest 1.txt 2.txt --patient batch");
        terminal.expect(0, "ingest 1.txt --patient ana");
        terminal.expect(status, "ingest 2.txt --patient ana");
        assert_eq!(terminal.values().len(), if status == 0 { 2 } else { 1 }, "{details}");
    }
}

#[test]
fn a_report_with_another_sex_waits_until_that_is_confirmed() {
    let terminal = Terminal::new();
    terminal.save("1.txt", report("Ana Example    Sex: M", "2024-03-14", "141"));
    terminal.save("2.txt", report("Ana Example    Sex: F", "2024-04-14", "139"));
    terminal.expect(0, "ingest 1.txt --patient ana");
    assert!(terminal.expect(1, "ingest 2.txt --patient ana").out.contains("identity-mismatch"));
    terminal.expect(0, "patient confirm --patient ana --sex female");
    assert_eq!(terminal.values(), ["141", "139"]);
}

#[test]
fn a_table_with_an_open_year_is_read_as_a_person_says() {
    let terminal = Terminal::new();
    let table = |dates: &[&str]| {
        dates.iter().fold("test,value,unit,date\n".to_owned(), |table, date| table + "Sodium,139,mmol/L," + date + "\n")
    };
    terminal.save("one.csv", table(&["24-03-14"]));
    assert!(terminal.run("import one.csv --patient ana").err.contains("year-first"));
    terminal.expect(0, "import one.csv --patient ana --date-order year-first");
    assert_eq!(terminal.json(0, "facts --patient ana")[0]["collected"], "2024-03-14");
    terminal.save("series.csv", table(&["14-03-24", "02-06-24", "27-01-25"]));
    terminal.expect(0, "import series.csv --patient mia");
    assert_eq!(terminal.json(0, "facts --patient mia")[1]["collected"], "2024-06-02");
}
