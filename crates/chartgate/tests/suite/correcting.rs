//! Moving and erasing a document, and deciding and undoing, at the command line.

use crate::terminal::{Terminal, report};

#[test]
fn a_misfiled_report_is_moved_and_then_erased() {
    let terminal = Terminal::new();
    terminal.save("hers.txt", report("Ana Example", "2024-03-15", "139"));
    terminal.save("his.txt", report("Bruno Stranger", "2024-03-16", "141"));
    terminal.expect(0, "ingest hers.txt --patient ana");
    terminal.expect(1, "ingest his.txt --patient ana");
    let newest = |patient| {
        terminal.json(0, &format!("document list --patient {patient}"))[0]["document"].as_str().unwrap().to_owned()
    };
    terminal.expect(0, &format!("document move {} --patient bruno", newest("ana")));
    assert_eq!(terminal.json(0, "facts --patient bruno")[0]["value"], "141");
    let audit = terminal.expect(0, "audit --patient ana --json").out;
    assert!(audit.contains("move-document") && !audit.contains("Bruno"), "{audit}");

    let erase = format!("erase --document {}", newest("bruno"));
    terminal.expect(2, &erase);
    terminal.expect(0, &format!("{erase} --yes"));
    terminal.expect(2, &format!("{erase} --yes"));
    assert_eq!((terminal.json(0, "facts --patient bruno").len(), terminal.values()), (0, vec!["139".to_owned()]));
    terminal.expect(0, "verify");
}

#[test]
fn a_decision_names_its_version_and_shows_in_why_and_audit() {
    let terminal = Terminal::new();
    let orders = ["warfarin", "apixaban"].map(|drug| format!(r#"{{"kind": "medication", "drug": "{drug}"}}"#));
    terminal.save("orders.jsonl", orders.join("\n"));
    let warfarin = terminal.json(0, "import orders.jsonl --patient ana")[0]["fact"].clone();
    let item = terminal.json(0, "review list").remove(0);
    let (entry, seen) = (&item["entry"], &item["version"]);
    terminal.expect(0, &format!("review withdraw {entry} {warfarin} --reason switched --seen {seen}"));
    let why = terminal.expect(0, &format!("why {warfarin}")).out;
    assert!(why.contains(&format!("operator withdrew fact {warfarin} (switched)")), "{why}");
    terminal.expect(0, &format!("review undo {entry}"));
    assert!(terminal.expect(2, &format!("review approve {entry} --seen {seen}")).err.contains("changed by operator"));
    terminal.expect(0, &format!("review approve {entry}"));
    let audit = terminal.expect(0, "audit --decisions").out;
    let lines = Vec::from_iter(audit.lines().skip(1));
    assert_eq!(lines.len(), 3, "{audit}");
    for (line, name) in lines.iter().zip(["Kept both", "Undone", "Withdrawn"]) {
        assert!(line.contains(name) && line.contains("warfarin"), "{audit}");
    }
}
