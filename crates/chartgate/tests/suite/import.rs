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
