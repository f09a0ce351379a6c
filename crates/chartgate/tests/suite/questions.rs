//! Questions about a block, and what is left unexplained, at the command line.

use crate::terminal::Terminal;

fn report(name: &str, heading: &str) -> String {
    format!(
        "Harbour Lane Laboratory\nPatient: {name}\nCollected: 2024-03-14\n\n\
         Test          Result    Unit      Reference range\n\
         Sodium        139       mmol/L    135 - 145\n\
         Glucose       92        mg/dL     70 - 99\n\n\
         {heading}\n\
         Glucose       31        mg/dL\n\
         Creatinine    9.1       mg/dL\n"
    )
}

/// The printed command that ends with this, without the program's name.
fn command<'a>(printed: &'a str, end: &str) -> &'a str {
    let mut commands = printed.lines().filter_map(|line| line.trim().strip_prefix("chartgate "));
    commands.find(|command| command.ends_with(end)).expect(printed)
}

#[test]
fn read_asks_once_and_its_own_command_answers() {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "Vorpal series"));
    let asked = terminal.expect(1, "read r.txt --date-order day-first").out;
    assert_eq!(asked.matches("this patient's results").count(), 1, "{asked}");
    assert!(
        asked.contains("2 admitted, 2 held, with 1 open question.") && asked.contains("| Creatinine 9.1"),
        "{asked}"
    );
    assert!(command(&asked, "=results").contains("--date-order day-first"));

    assert_eq!(terminal.json(0, command(&asked, "=not-results")).len(), 2);
    let rows = terminal.json(0, &format!("{}:urine", command(&asked, "=results")));
    assert_eq!((rows.len(), &rows[3]["specimen"]), (4, &"urine".into()));
    let rows = terminal.json(1, "read r.txt");
    assert!(rows[0]["question"].is_null() && rows[2]["loinc"].is_null());
    assert_eq!(rows[2]["question"]["words"], "Vorpal series");

    assert!(terminal.expect(2, "read r.txt --reply 0123456789=results").err.contains("no question"));
    terminal.expect(2, "read r.txt --reply 0123456789=perhaps");
}

#[test]
fn a_reply_is_remembered_shown_changed_and_forgotten() {
    let terminal = Terminal::new();
    terminal.save("a.txt", report("Mia Sample", "Vorpal series"));
    terminal.save("b.txt", report("Ana Example", "Vorpal series"));
    let asked = terminal.expect(1, "ingest a.txt --patient mia").out;
    assert!(asked.contains("2 of 4 results are in the record, with 1 open question."), "{asked}");
    assert!(terminal.expect(0, "review list").out.contains("chartgate document reply"));
    terminal.expect(2, &format!("{} --specimen urine", command(&asked, " not-results")));
    terminal.expect(0, &format!("{} --specimen urine", command(&asked, " results")));

    let next = terminal.expect(0, "ingest b.txt --patient ana").out;
    assert!(next.contains("4 of 4 results are in the record.") && next.contains("remembered reply"), "{next}");
    let listed = terminal.json(0, "replies list").remove(0);
    assert_eq!([&listed["words"], &listed["specimen"]], ["Vorpal series", "urine"]);

    let changed = terminal.expect(0, &format!("replies change {} not-results", listed["id"])).out;
    assert!(changed.contains("4 facts withdrawn"), "{changed}");
    assert_eq!(terminal.values(), ["139", "92"]);
    let forgotten = terminal.expect(1, &format!("replies forget {}", listed["id"])).out;
    assert!(forgotten.contains("2 open questions") && terminal.json(0, "replies list").is_empty(), "{forgotten}");
    terminal.expect(0, "verify");
}

#[test]
fn a_result_as_printed_keeps_its_heading_and_gets_no_code_anywhere() {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "Vorpal series"));
    let asked = terminal.expect(1, "ingest r.txt --patient ana").out;
    terminal.expect(0, &format!("{} --specimen ichor", command(&asked, " results")));
    let label = "Glucose (under \"Vorpal series\")";
    assert!(terminal.expect(0, "facts --patient ana").out.contains(label));
    let trends = terminal.json(0, "trend 2345-7 --patient ana");
    assert_eq!((trends.len(), trends[0]["points"].as_array().unwrap().len()), (1, 1));

    for (format, file) in [("fhir", "out.json"), ("csv", "out.csv")] {
        let (exported, other) =
            (terminal.expect(0, &format!("export --patient ana --format {format}")).out, Terminal::new());
        assert!(exported.contains("Vorpal series") && !exported.contains("2160-0"), "{exported}");
        other.save(file, exported);
        other.expect(0, &format!("import {file}"));
        let facts = other.json(0, "facts --patient ana");
        assert_eq!((facts.len(), facts.iter().filter(|fact| fact["loinc"].is_string()).count()), (4, 2), "{format}");
    }
}

#[test]
fn a_specimen_from_a_reply_or_a_correction_gives_a_result_its_code() {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "Vorpal series"));
    let asked = terminal.expect(1, "ingest r.txt --patient ana").out;
    let creatinine = || terminal.json(0, "facts --patient ana").into_iter().find(|it| it["value"] == "9.1").unwrap();
    terminal.expect(0, &format!("{} --specimen serum", command(&asked, " results")));
    assert_eq!(creatinine()["loinc"], "2160-0");
    terminal.expect(0, command(&asked, " results"));
    assert!(creatinine()["as_printed"] == true && creatinine()["loinc"].is_null());
    assert!(terminal.expect(0, "facts --patient ana --purpose care").err.contains("recorded as printed"));

    terminal.expect(0, &format!("review amend {} specimen=urine --reason asked_the_ward", creatinine()["fact"]));
    terminal.expect(0, "recheck --apply");
    assert!(creatinine()["loinc"] == "2161-8" && creatinine()["as_printed"].is_null());
}

#[test]
fn a_heading_is_never_part_of_a_command() {
    let terminal = Terminal::new();
    terminal.save("r.txt", report("Ana Example", "Vorpal $(touch x) series"));
    for line in ["read r.txt", "ingest r.txt --patient ana", "review list"] {
        let out = terminal.run(line).out;
        let commands: Vec<_> = out.lines().filter(|line| line.contains("chartgate ")).collect();
        assert!(!commands.is_empty() && commands.iter().all(|command| !command.contains("touch")), "{out}");
    }
}

#[test]
fn an_unread_line_is_counted_with_the_results_and_fails_the_command() {
    let terminal = Terminal::new();
    let unread = "Potassium  4x3      mmol/L   3.5 - 5.1\n";
    terminal.save("r.txt", crate::terminal::report("Ana Example", "2024-03-15", "139") + unread);
    assert!(terminal.expect(1, "read r.txt").out.contains("1 admitted, 0 held, with 1 unread line."));
    let ingested = terminal.expect(1, "ingest r.txt --patient ana").out;
    assert!(ingested.contains("1 of 1 results are in the record, with 1 unread line."), "{ingested}");
}
