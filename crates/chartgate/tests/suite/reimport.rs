//! Files that the first release imported, sent again and then corrected.

use crate::terminal::Terminal;

const MESSAGE: &str = include_str!("../fixtures/first-imports/feed.hl7");

/// The store is never made again. The first release imported the four files beside it.
fn old_store() -> Terminal {
    let terminal = Terminal::new();
    terminal.save("old.bak", include_bytes!("../fixtures/first-imports/store.bak"));
    terminal.save("files/feed.hl7", MESSAGE);
    terminal.save("files/table.csv", include_bytes!("../fixtures/first-imports/table.csv"));
    terminal.save("files/writes.jsonl", include_bytes!("../fixtures/first-imports/writes.jsonl"));
    terminal.save("files/resources.ndjson", include_bytes!("../fixtures/first-imports/resources.ndjson"));
    terminal.expect(0, "restore old.bak");
    terminal
}

fn shown(terminal: &Terminal, patient: &str) -> Vec<String> {
    let brief = |fact: &serde_json::Value| {
        ["value", "loinc", "drug", "frequency"]
            .iter()
            .filter_map(|field| fact[field].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut facts: Vec<_> = terminal.json(0, &format!("facts --patient {patient}")).iter().map(brief).collect();
    facts.sort();
    facts
}

#[test]
fn a_fuller_reading_takes_the_place_of_the_first_and_doubles_nothing() {
    let terminal = old_store();
    assert_eq!(shown(&terminal, "ben"), ["140 2951-2", "250 2345-7"]);
    for _ in 0..2 {
        terminal.expect(0, "import files");
        assert_eq!(shown(&terminal, "ben"), ["140 2951-2", "250 2350-7"]);
        assert_eq!(shown(&terminal, "cy"), ["90", "Warfarin daily"]);
        for identifier in ["H|9", "SSA|55", "H|1"] {
            assert_eq!(shown(&terminal, identifier), ["150 2345-7", "180 2345-7", "90 2345-7"]);
        }
        assert_eq!(terminal.json(0, "patient list").len(), 4);
    }
    terminal.expect(0, "verify");
}

#[test]
fn later_versions_find_the_results_that_they_are_about() {
    let terminal = old_store();
    let head: String = MESSAGE.lines().take(3).map(|line| format!("{line}\n")).collect();
    for (value, status, hour) in [("91", "F", "08"), ("185", "F", "09"), ("155", "C", "10")] {
        terminal
            .save("next.hl7", format!("{head}OBX|1|NM|GLU^Glucose^L||{value}|mg/dL|||||{status}|||20240314{hour}00"));
        terminal.expect(0, "import next.hl7");
    }
    assert_eq!(shown(&terminal, "H|1"), ["155 2345-7", "185 2345-7", "91 2345-7"]);
    let void = r#"{"resourceType": "Observation", "id": "bp", "status": "entered-in-error",
        "subject": {"reference": "Patient/di"}, "code": {"text": "Blood pressure"}}"#;
    terminal.save("void.json", void);
    terminal.expect(0, "import void.json");
    assert!(shown(&terminal, "di").is_empty());
    terminal.expect(0, "verify");
}
