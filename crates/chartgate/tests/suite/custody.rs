//! Proving, protecting and taking back the record.

use crate::terminal::{Terminal, report};

fn with_one_report() -> Terminal {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "2024-03-15", "139"));
    terminal.expect(0, "ingest r.txt --patient ana");
    terminal
}

#[test]
fn a_receipt_verifies_with_only_the_public_key_and_a_changed_one_does_not() {
    let (terminal, auditor) = (with_one_report(), Terminal::new());
    let (key, entry) =
        (terminal.expect(0, "ledger key").out, terminal.json(0, "facts --patient ana")[0]["entry"].clone());
    let mut receipt = terminal.json(0, &format!("ledger receipt {entry} --open")).remove(0);
    auditor.save("receipt.json", receipt.to_string());
    let check = format!("ledger check receipt.json --key {}", key.trim());
    assert!(auditor.expect(0, &check).out.contains("Sodium"));
    receipt["place"] = (receipt["place"].as_u64().unwrap() ^ 1).into();
    auditor.save("receipt.json", receipt.to_string());
    auditor.expect(1, &check);
    assert!(!auditor.path("data").exists());
}

#[test]
fn verify_finds_a_rollback_and_a_changed_row() {
    let terminal = with_one_report();
    terminal.expect(0, "backup old.bak");
    terminal.save("later.txt", report("Ana Example", "2024-04-15", "141"));
    terminal.expect(0, "ingest later.txt --patient ana");
    terminal.save("checkpoint", terminal.expect(0, "ledger checkpoint").out);
    terminal.expect(0, "verify --checkpoint checkpoint");
    terminal.expect(0, "restore old.bak");
    terminal.expect(0, "verify");
    terminal.expect(1, "verify --checkpoint checkpoint");

    let file = std::fs::read_dir(terminal.path("data"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .find(|path| path.extension().is_some_and(|kind| kind == "db" || kind == "sqlite"));
    assert_eq!(
        rusqlite::Connection::open(file.unwrap()).unwrap().execute("DELETE FROM entries WHERE id = 2", []),
        Ok(1)
    );
    assert_eq!(terminal.json(1, "verify")[0]["verified"], false);
}

#[test]
fn a_backup_with_its_key_opens_elsewhere_and_a_lost_key_is_never_replaced() {
    let (terminal, elsewhere) = (with_one_report(), Terminal::new());
    terminal.expect(0, "rotate-key");
    terminal.expect(0, "backup all.bak --with-key");
    elsewhere.save("all.bak", std::fs::read(terminal.path("all.bak")).unwrap());
    elsewhere.expect(0, "restore all.bak");
    assert_eq!(elsewhere.values(), ["139"]);
    std::fs::remove_file(terminal.path("key")).unwrap();
    assert!(terminal.expect(2, "facts --patient ana").err.contains("key"));
    assert!(!terminal.path("key").exists());
}

#[test]
fn recall_and_erase_do_nothing_without_a_yes() {
    let terminal = with_one_report();
    assert_eq!(terminal.json(0, "recall --source operator")[0]["effect"], "withdrawn");
    terminal.expect(2, "erase --patient ana");
    assert_eq!(terminal.values(), ["139"]);
    terminal.expect(0, "recall --source operator --yes");
    assert_eq!((terminal.values().len(), terminal.json(0, "review list").len()), (0, 1));
    terminal.expect(0, "erase --patient ana --yes");
    assert!(terminal.json(0, "review list").is_empty());
    terminal.expect(0, "verify");
}

#[test]
fn a_policys_error_has_its_line_and_a_token_stands_alone_on_its_own() {
    let terminal = Terminal::new();
    terminal.save(
        "policy.toml",
        terminal.expect(0, "policy show").out.replace("second_person = false", "second_person = 3"),
    );
    let line = std::fs::read_to_string(terminal.path("policy.toml"))
        .unwrap()
        .lines()
        .position(|line| line.starts_with("second"))
        .unwrap()
        + 1;
    assert!(terminal.expect(1, "policy check policy.toml").err.starts_with(&format!("policy.toml:{line}:")));
    terminal.expect(2, "policy load policy.toml");
    let token = terminal.expect(0, "token issue --source lab --role authoritative --expires-in 90d").out;
    assert!(token.starts_with("cg_") && token.split_whitespace().count() == 1);
    terminal.expect(2, "token issue --source bot --role untrusted");
}

/// The fixture is never made again: every later release must open it, and go on from it.
#[test]
fn a_store_of_the_first_format_opens_whole() {
    let terminal = Terminal::new();
    terminal.save("old.bak", include_bytes!("../fixtures/format-1.bak"));
    terminal.save("checkpoint", include_bytes!("../fixtures/format-1.checkpoint"));
    terminal.expect(0, "restore old.bak");
    let facts = terminal.json(0, "facts --patient ana");
    let shown: Vec<_> = facts.iter().map(|fact| fact["value"].as_str().or(fact["drug"].as_str()).unwrap()).collect();
    assert_eq!(shown, ["139", "warfarin", "apixaban", "4.30"]);
    assert!(terminal.expect(0, &format!("why {}", facts[3]["fact"])).out.contains("Potassium 4.1"));
    assert!(terminal.expect(0, "policy show").out.contains("queue_share = 7"));
    assert_eq!(["token list", "map list"].map(|line| terminal.json(0, line).len()), [1, 1]);

    terminal.expect(0, &format!("document save {} r.txt", facts[0]["document"].as_str().unwrap()));
    assert_eq!(terminal.json(0, "ingest r.txt --patient ana")[0]["fact"], facts[0]["fact"]);
    for item in terminal.json(0, "review list") {
        terminal.expect(0, &format!("review approve {}", item["entry"]));
    }
    assert_eq!(terminal.json(0, "facts --patient ana --purpose care").len(), 5);
    terminal.expect(0, "verify --checkpoint checkpoint");
}

#[test]
fn only_commands_that_record_something_make_a_store() {
    let terminal = Terminal::new();
    let lines = ["verify", "backup b.bak", "facts --patient ana", "token list", "rotate-key", "ledger checkpoint"];
    for line in lines.into_iter().chain(["erase --patient ana --yes", "recall --source lab --yes", "review list"]) {
        assert!(terminal.expect(2, line).err.contains("there is no store in data"), "{line}");
    }
    terminal.expect(0, "policy show");
    assert!(["data", "key", "b.bak"].iter().all(|name| !terminal.path(name).exists()));
}

#[test]
fn an_unknown_patient_a_cut_backup_and_a_cut_database_are_errors_with_their_cause() {
    let terminal = with_one_report();
    assert!(terminal.expect(2, "facts --patient anna").err.contains("there is no patient"));
    terminal.expect(0, "backup whole.bak");
    terminal.save("cut.bak", &std::fs::read(terminal.path("whole.bak")).unwrap()[..20_000]);
    assert!(terminal.expect(2, "restore cut.bak").err.contains("cut.bak is damaged or incomplete"));
    terminal.save("data/chartgate.db", "");
    for line in ["verify", "backup other.bak", "ingest r.txt --patient ana"] {
        assert!(terminal.expect(2, line).err.contains("chartgate.db is empty"), "{line}");
    }
    terminal.expect(0, "restore whole.bak");
    assert_eq!(terminal.values(), ["139"]);
}

/// The first release merged B, who had gout, into A, undid that, and erased B.
#[test]
fn upgrading_erases_what_a_merge_had_copied_of_an_erased_patient() {
    let terminal = Terminal::new();
    terminal.save("old.bak", include_bytes!("../fixtures/format-1-erased.bak"));
    terminal.expect(0, "restore old.bak");
    assert!(terminal.expect(0, "why 10").out.starts_with("Fact 10: Erased"));
    assert_eq!(terminal.json(0, "facts --patient A")[0]["condition"], "Asthma");
    terminal.expect(0, "verify");
}
