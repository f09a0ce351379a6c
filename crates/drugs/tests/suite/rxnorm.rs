use std::fs;

use chartgate_drugs::{Formulary, RxNormError};
use tempfile::TempDir;

use crate::resolved;

/// RxCUI, source, term type, name and suppression. Concepts from 900000 up are invented.
const CONCEPTS: &[(u32, &str, &str, &str, &str)] = &[
    (3407, "RXNORM", "IN", "digoxin", "N"),
    (51428, "RXNORM", "IN", "insulin aspart, human", "N"),
    (900001, "RXNORM", "IN", "Examplomab", "N"),
    (900002, "RXNORM", "PIN", "examplomab pegol", "N"),
    (900003, "RXNORM", "BN", "Digexa", "N"),
    (900004, "RXNORM", "BN", "Fastulin", "N"),
    (900005, "RXNORM", "BN", "Lasix", "N"),
    (900006, "RXNORM", "BN", "Twin-Name", "N"),
    (900007, "RXNORM", "BN", "Twin Name", "N"),
    (900008, "RXNORM", "IN", "withdrawnol", "O"),
    (900009, "RXNORM", "BN", "Halfknown", "N"),
    (900011, "RXNORM", "IN", "dexexamplomab", "N"),
    (900010, "MTHSPL", "IN", "foreignol", "N"),
];
const RELATIONS: &[(u32, &str, u32)] = &[
    (900002, "form_of", 900001),
    (900003, "tradename_of", 900001),
    (900003, "tradename_of", 3407),
    (3407, "has_tradename", 900003),
    (900004, "tradename_of", 51428),
    (900005, "tradename_of", 900001),
    (900006, "tradename_of", 900001),
    (900007, "tradename_of", 3407),
    (900009, "tradename_of", 3407),
    (900009, "tradename_of", 900008),
];

fn release(line_end: &str) -> std::io::Result<TempDir> {
    let folder = TempDir::new()?;
    let concepts = CONCEPTS.iter().map(|(id, source, kind, name, suppress)| {
        format!("{id}|ENG||||||1|1|{id}||{source}|{kind}|{id}|{name}||{suppress}|4096|{line_end}")
    });
    let relations = RELATIONS.iter().map(|(second, relation, first)| {
        format!("{first}||CUI|RN|{second}||CUI|{relation}|1||RXNORM||||N||{line_end}")
    });
    fs::create_dir(folder.path().join("rrf"))?;
    fs::write(folder.path().join("rrf/RXNCONSO.RRF"), concepts.collect::<String>())?;
    fs::write(folder.path().join("rrf/RXNREL.RRF"), relations.collect::<String>())?;
    Ok(folder)
}

#[test]
fn a_release_adds_names_and_survives_saving() {
    let loaded = Formulary::with_rxnorm(release("\n").unwrap().path()).unwrap();
    let from_windows = Formulary::with_rxnorm(&release("\r\n").unwrap().path().join("rrf")).unwrap();
    let saved: Formulary = serde_json::from_slice(&serde_json::to_vec(&loaded).unwrap()).unwrap();
    for formulary in [loaded, from_windows, saved] {
        for (text, expected) in [
            ("examplomab pegol 10 mg", "examplomab"),
            ("DIGEXA", "digoxin + examplomab"),
            ("Fastulin", "insulin aspart"),
            ("Lasix", "furosemide"),
            ("Twin Name", "?"),
            ("withdrawnol", "?"),
            ("Halfknown", "?"),
            ("foreignol", "?"),
        ] {
            assert_eq!(resolved(&formulary, text), expected, "{text}");
        }
        assert_eq!(formulary.resolve("examplomab").ingredients[0].rxcui(), Some(900001));
        assert_eq!(formulary.rxnorm_ingredient_count(), 4);
        assert!(formulary.same_substance("dexexamplomab").eq(["examplomab"]));
        assert_eq!(crate::shown(&formulary.resolve_coded("Infusion", &[crate::rxnorm("900001")], &[])), "examplomab");
        assert_eq!(formulary.interactions("digoxin").len(), 1);
    }
}

#[test]
fn a_damaged_release_is_refused() {
    let folder = release("\n").unwrap();
    let load = || Formulary::with_rxnorm(folder.path()).unwrap_err();
    let relations = folder.path().join("rrf/RXNREL.RRF");
    fs::write(&relations, "\n3407||CUI|RN|9000").unwrap();
    assert!(matches!(load(), RxNormError::Malformed { line: 2, .. }));
    fs::remove_file(relations).unwrap();
    assert!(load().to_string().contains("RXNREL.RRF"));
    fs::write(folder.path().join("rrf/RXNCONSO.RRF"), "").unwrap();
    assert!(matches!(load(), RxNormError::Empty { .. }));
}
