//! Sign-in links and reminders.

use crate::terminal::{Terminal, report};

#[test]
fn a_link_is_for_a_known_patient_and_the_address_that_was_last_served() {
    let terminal = Terminal::new();
    terminal.save("a.txt", report("Ana Example", "2025-03-17", "140"));
    terminal.expect(0, "ingest a.txt --patient ana");
    assert!(terminal.expect(2, "sign-in --patient anna").err.contains("no such patient"));
    terminal.save("data/address", "http://127.0.0.1:9000");
    assert!(terminal.expect(0, "sign-in --patient ana").out.starts_with("http://127.0.0.1:9000/sign-in?code="));
    let holder = &terminal.json(0, "token list")[0];
    assert_eq!([&holder["role"], &holder["patient"]], ["reviewer", "ana"]);
    assert!(
        terminal.expect(0, "sign-in --public-url https://records.example").out.starts_with("https://records.example/")
    );
}

#[test]
fn a_link_can_be_for_one_tenants_reviewer() {
    let terminal = Terminal::new();
    terminal.save("a.txt", report("Ana Example", "2025-03-17", "140"));
    terminal.expect(0, "ingest a.txt --patient north|ana");
    assert!(terminal.expect(2, "sign-in --namespace south --patient ana").err.contains("no such patient"));
    terminal.expect(0, "sign-in --namespace north");
    let holder = &terminal.json(0, "token list")[0];
    assert_eq!([&holder["role"], &holder["namespace"]], ["reviewer", "north"]);
}

#[test]
fn reminders_cite_their_guideline_and_say_when_the_age_is_unknown() {
    let terminal = Terminal::new();
    terminal.save("a.txt", report("Ana Example", "2025-03-17", "140"));
    terminal.save("b.txt", report("Ben Example\nDate of birth: 21 June 2008", "2025-03-17", "140"));
    terminal.expect(0, "ingest a.txt --patient ana");
    terminal.expect(0, "ingest b.txt --patient ben");
    assert!(terminal.expect(0, "reminders --patient ana").err.contains("birth date is not known"));
    let said = terminal.expect(0, "reminders --patient ben --on 2025-06-01").out;
    assert!(said.starts_with("HIV screening: no record") && said.contains("[USPSTF 2019"), "{said}");
    assert_eq!(terminal.json(0, "reminders --patient ben --on 2026-06-21").len(), 2);
}
