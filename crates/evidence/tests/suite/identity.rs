//! The patient that each style of header names.

use chartgate_evidence::{Answers, Person, Sex, read};
use chartgate_reader::{Options, read_in_process};

const RESULTS: &str = "
Collected: 2025-03-14

Test        Result    Unit      Reference
Potassium   4.1       mmol/L    3.5-5.1
";

fn describe(person: &Person) -> String {
    let born: Vec<String> = person.born.iter().map(ToString::to_string).collect();
    let age = person.age_years.map(|age| age.to_string()).unwrap_or_default();
    let sex = person.sex.map_or("", |sex| if sex == Sex::Female { "F" } else { "M" });
    format!("{}|{}|{age}|{sex}", person.name.as_deref().unwrap_or_default(), born.join(","))
}

#[test]
fn headers_name_their_patients_and_nobody_else() {
    let cases: Vec<&str> = include_str!("../headers.txt").split("\n=== ").skip(1).collect();
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for (expected, header) in cases.iter().filter_map(|case| case.split_once('\n')) {
        let text = format!("{header}{RESULTS}").replace("<page>", &format!("{RESULTS}\x0c"));
        let document = read_in_process(text.as_bytes(), &Options::default()).expect("text");
        let people = read(&document, &Answers::default()).identity.people;
        let found = people.iter().map(describe).reduce(|all, next| format!("{all};{next}"));
        if found.as_deref().unwrap_or("nobody") != expected.trim_end() {
            failures.push(format!("wanted {expected}, found {found:?}, in\n{header}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
