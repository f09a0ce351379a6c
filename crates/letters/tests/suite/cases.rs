//! The files in `tests/cases`. A case is `== name`, a letter, and lines `> admit CLAIM` or `> hold CLAIM`.

use crate::{check, checker};

pub struct Case {
    pub name: &'static str,
    pub letter: String,
    /// Each claim, and whether it is admitted.
    pub claims: Vec<(&'static str, bool)>,
}

pub fn cases() -> Vec<Case> {
    let files = [
        include_str!("../cases/medications.txt"),
        include_str!("../cases/others.txt"),
        include_str!("../cases/remarks.txt"),
    ];
    let case = |text: &'static str| {
        let (name, body) = text.split_once('\n').unwrap();
        let (claims, letter): (Vec<&str>, Vec<&str>) = body.lines().partition(|line| line.starts_with("> "));
        let claims = claims.iter().map(|line| match line[2..].split_once(' ').unwrap() {
            ("admit", claim) => (claim, true),
            ("hold", claim) => (claim, false),
            _ => panic!("{line}"),
        });
        Case { name, letter: letter.join("\n"), claims: claims.collect() }
    };
    files.iter().flat_map(|file| file.split("== ").skip(1)).map(case).collect()
}

#[test]
fn each_claim_gets_its_verdict() {
    let mut failures = Vec::new();
    for Case { name, letter, claims } in cases() {
        assert!(!claims.is_empty(), "{name}");
        let checker = checker(&letter);
        for (claim, is_true) in claims {
            let answer = check(&checker, claim);
            if answer.admitted != is_true {
                let messages: Vec<&str> = answer.findings.iter().map(|finding| finding.message.as_str()).collect();
                failures
                    .push(format!("{name}: {claim}: {}", if is_true { messages.join(" ") } else { "ADMITTED".into() }));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
