use serde_json::Value;

use crate::terminal::Terminal;

const SODIUM: &str = r#"{"patient":"ana","kind":"lab","analyte":"Sodium","value":139,"unit":"mmol/L"}"#;

fn field(lines: &[Value], name: &str) -> Vec<String> {
    lines.iter().map(|line| line[name].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_folder_is_imported_once_and_every_line_is_answered() {
    let terminal = Terminal::new();
    terminal.save("in/a.jsonl", format!("{SODIUM}\n{{\"kind\":\n"));
    terminal.save("in/b.CSV", "patient;test;value\nana;Potassium;4,1\nana;Urea;pending\n");
    let lines = terminal.json(1, "import in");
    assert_eq!(field(&lines, "verdict"), ["admit", "skip", "admit", "skip"]);
    assert_eq!(field(&lines, "place"), ["line 1", "line 2", "line 2", "line 3"]);
    let again = terminal.expect(1, "import in");
    assert!(
        again.out.starts_with("0 admitted, 2 already recorded, 0 held, 0 rejected, 1 skipped, 1 unreadable."),
        "{again:?}"
    );
    assert!(again.err.contains("a.jsonl, line 2"), "{again:?}");
    assert_eq!(terminal.values(), ["139", "4.1"]);
}

#[test]
fn what_cannot_be_done_says_which_option_it_needs() {
    let terminal = Terminal::new();
    terminal.save("t.csv", b"test,value\nH\xe9moglobine,13.4\n");
    assert!(terminal.expect(2, "import t.csv").err.contains("--encoding"));
    assert!(terminal.expect(2, "import t.csv --encoding windows-1252").err.contains("--patient"));
    terminal.expect(0, "import t.csv --encoding windows-1252 --patient ana");
    assert!(terminal.expect(0, "export --patient ana --format csv").out.contains(",Hémoglobine,,13.4,"));
    terminal.expect(2, "export --patient nobody --format fhir");
}

#[test]
fn untrusted_files_are_held_and_another_patients_writes_are_rejected() {
    let terminal = Terminal::new();
    terminal.save("a.jsonl", SODIUM);
    assert_eq!(field(&terminal.json(1, "import a.jsonl --untrusted"), "verdict"), ["hold"]);
    assert_eq!(field(&terminal.json(1, "import a.jsonl --patient ben"), "verdict"), ["reject"]);
    assert!(terminal.values().is_empty());
}

#[test]
fn a_namespace_keeps_two_systems_apart_until_they_are_merged() {
    let terminal = Terminal::new();
    terminal.save("a.jsonl", SODIUM);
    terminal.save("b.jsonl", SODIUM.replace("139", "141"));
    terminal.expect(0, "import a.jsonl");
    terminal.expect(0, "import b.jsonl --namespace south");
    assert_eq!(terminal.values(), ["139"]);
    terminal.expect(0, "merge south|ana --into ana --reason same");
    assert_eq!(terminal.values(), ["139", "141"]);
    terminal.expect(0, "unmerge south|ana --reason twins");
    assert_eq!(terminal.values(), ["139"]);
    terminal.expect(0, "verify");
}

#[test]
fn resources_that_cite_one_unknown_patient_are_the_named_ones() {
    let terminal = Terminal::new();
    let cite = |id: &str| {
        let subject = format!(r#""subject":{{"reference":"Patient/{id}"}}"#);
        format!(r#"{{"resourceType":"Observation",{subject},"code":{{"text":"Sodium"}},"valueInteger":139}}"#) + "\n"
    };
    terminal.save("two.ndjson", cite("1") + &cite("2"));
    assert_eq!(field(&terminal.json(1, "import two.ndjson --patient ana"), "verdict"), ["reject", "reject"]);
    terminal.save("one.ndjson", cite("1"));
    terminal.expect(0, "import one.ndjson --patient ana");
    assert_eq!(terminal.values(), ["139"]);
    terminal.save("ben.ndjson", cite("ben"));
    assert_eq!(field(&terminal.json(1, "import ben.ndjson --patient ana"), "verdict"), ["reject"]);
    for (name, status) in [("Ana Vale", 0), ("Ben Holt", 1)] {
        // A name is learnt only with a new fact.
        terminal.save("named.ndjson", cite(&format!(r#"1","display":"{name}"#)).replace("139", "140"));
        terminal.expect(status, "import named.ndjson --patient ana");
    }
}

#[test]
fn an_export_imports_whole_however_its_titles_are_capitalised() {
    let first = Terminal::new();
    first.save("a.jsonl", format!("{SODIUM}\n{}", r#"{"patient":"ana","kind":"diagnosis","condition":"Gout"}"#));
    first.expect(0, "import a.jsonl");
    let export = first.expect(0, "export --patient ana --format csv").out;
    let (titles, rows) = export.split_once('\n').unwrap();
    assert!(titles.starts_with('\u{feff}'));
    for titles in [titles.to_owned(), titles.to_uppercase(), titles.replace('_', " ").replace(",c", ",C")] {
        let second = Terminal::new();
        second.save("a.csv", format!("{titles}\n{rows},ana,withheld\n"));
        let lines = second.json(0, "import a.csv");
        assert_eq!(field(&lines, "verdict"), ["admit", "admit", "skip"], "{titles}");
        assert_eq!(field(&lines[2..], "reason"), ["it stands for a fact that its export left out"]);
        let facts = second.json(0, "facts --patient ana");
        assert!(facts.iter().any(|it| it["condition"] == "Gout") && facts.iter().any(|it| it["loinc"] == "2951-2"));
    }
}

#[test]
fn a_test_message_is_skipped_with_the_name_of_the_flag_that_records_it() {
    let terminal = Terminal::new();
    terminal.save("t.hl7", "MSH|^~\\&|||||||ORU^R01|1|T|2.5\rPID|1||ana\rOBX|1|NM|NA^Sodium||139|mmol/L\r");
    assert!(terminal.expect(0, "import t.hl7").out.contains("--test-data"));
    terminal.expect(0, "import t.hl7 --test-data");
    assert_eq!(terminal.values(), ["139"]);
}

#[test]
fn twins_under_one_number_are_not_both_the_named_patient() {
    let terminal = Terminal::new();
    let twin = |sex| format!("MSH|^~\\&|||||||ORU^R01|1|P|2.5\rPID|1||7||Vale|||{sex}\rOBX|1|NM|NA^Sodium||139\r");
    terminal.save("twins.hl7", twin('F') + &twin('M'));
    let lines = terminal.json(1, "import twins.hl7 --patient ana");
    assert_eq!(field(&lines, "verdict"), ["skip", "reject", "skip", "reject"]);
}
