use chartgate_evidence::claim::{Checker, ClaimsError, codes, parse_claims};
use chartgate_evidence::{Answers, Claim, Finding, Report};
use chartgate_reader::{Concealment, HiddenWord, Rect};
use chartgate_terms::Catalogue;
use serde::Deserialize;

const TWO_ROWS: &str =
    "Test       Result  Unit    Range\nSodium     139     mmol/L  135-145\nAlanine    350     umol/L  200-600\n";

#[derive(Deserialize)]
struct Case {
    name: String,
    report: String,
    claims: String,
}

fn report(text: &str) -> Report {
    crate::layouts::read_text(text, &Answers::default())
}

fn claim(json: &str) -> Claim {
    parse_claims(json.as_bytes()).expect(json).remove(0).claim.expect(json)
}

/// The codes of the claim check's own findings.
fn found(findings: &[Finding]) -> Vec<&str> {
    let is_own = |finding: &&Finding| codes::ALL.iter().any(|code| finding.is(code));
    findings.iter().filter(is_own).map(|finding| &*finding.code).collect()
}

#[test]
fn cases() {
    let file: toml::Table = toml::from_str(include_str!("../claims/cases.toml")).unwrap();
    let mut failures = Vec::new();
    for case in file["case"].clone().try_into::<Vec<Case>>().unwrap() {
        let checker = Checker::new(report(&case.report));
        for line in case.claims.lines() {
            let (wanted, json) = line.split_at(line.find(" {").unwrap());
            let (wanted, said) = wanted.split_once(" ~").unwrap_or((wanted, ""));
            let outcome = checker.check(&claim(json));
            let got =
                [vec![if outcome.admitted() { "admit" } else { "hold" }], found(&outcome.findings)].concat().join(" ");
            if got != wanted || !format!("{:?}", outcome.findings).contains(said) {
                failures.push(format!("{}: {line}\n    got {got}: {:?}", case.name, outcome.findings));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_claim_never_settles_a_number_with_two_readings() {
    let checker = Checker::new(report("Test      Result  Unit\nFerritin  1.250   ng/mL\nIron      85      ug/dL\n"));
    let admitted = |json| checker.check(&claim(json)).admitted();
    assert!(admitted(r#"{"analyte": "Iron", "value": 85}"#));
    assert!(!admitted(r#"{"analyte": "Ferritin", "value": 1.250}"#));
    assert!(!admitted(r#"{"analyte": "Ferritin", "value": 1250}"#));
}

#[test]
fn a_value_in_hidden_text_is_named_as_such() {
    let mut report = report(TWO_ROWS);
    report.pages[0].hidden.push(HiddenWord {
        text: "120,0".into(),
        bounds: Rect::default(),
        cause: Concealment::NoContrast,
    });
    let checker = Checker::new(report);
    let check = |json| checker.check(&claim(json));
    assert!(check(r#"{"analyte": "Sodium", "value": 139}"#).admitted());
    assert_eq!(found(&check(r#"{"analyte": "Sodium", "value": 120}"#).findings), ["value-differs", "value-hidden"]);
    assert_eq!(found(&check(r#"{"analyte": "Iron", "value": 120}"#).findings), ["test-absent", "value-hidden"]);
}

#[test]
fn a_claim_overcomes_doubts_of_the_reader_but_not_faults_of_the_row() {
    let mut report = report(TWO_ROWS);
    report.rows[0].unconfirmed.push(codes::ROWS_ALIKE.says("doubt"));
    report.rows[1].findings.push(codes::ROWS_ALIKE.says("fault"));
    let checker = Checker::new(report);
    let admitted = |row: usize| checker.check(&Claim::from_row(&checker.report().rows[row])).admitted();
    assert_eq!([admitted(0), admitted(1)], [true, false]);
    assert!([0, 1].into_iter().all(|row| checker.vouch(row).iter().any(Finding::blocks)));
}

#[test]
fn rows_without_a_claim_are_reported() {
    let checker = Checker::new(report(TWO_ROWS));
    let omitted = checker.omitted([0]);
    assert_eq!(found(&omitted), ["row-omitted"]);
    assert!(omitted[0].message.contains("Alanine 350"));
    assert_eq!(checker.omitted([0, 1]), []);
}

#[test]
fn the_loinc_release_checks_codes_outside_the_table() {
    let release = "LOINC_NUM,COMPONENT,PROPERTY,SYSTEM,LONG_COMMON_NAME\n\
        900001-1,Alanine,SCnc,Ser/Plas,Alanine [Moles/volume] in Serum or Plasma\n\
        900002-9,Arginine,SCnc,Ser/Plas,Arginine [Moles/volume] in Serum or Plasma\n\
        900003-7,Albumin,MCnc,CSF,Albumin [Mass/volume] in Cerebral spinal fluid\n";
    assert!(Catalogue::from_loinc_csv(release.as_bytes()).unwrap().install());
    let checker = Checker::new(report(TWO_ROWS));
    let loaded = [("900001-1", &[][..]), ("900002-9", &["code-dropped"]), ("900003-7", &["code-contradicts"])];
    let built_in = [("20636-7", &[][..]), ("20637-5", &["code-contradicts"]), ("1746-7", &["code-contradicts"])];
    for (code, wanted) in loaded.into_iter().chain(built_in) {
        let outcome = checker.check(&claim(&format!(r#"{{"analyte": "Alanine", "value": 350, "loinc": "{code}"}}"#)));
        assert_eq!(found(&outcome.findings), wanted, "{code}");
    }
}

/// Each claim as `id=value`, or `id!` if it is malformed.
fn parsed(text: &str) -> String {
    let claims = parse_claims(text.as_bytes()).expect(text).into_iter();
    let shown =
        claims.map(|one| one.claim.map_or(format!("{}!", one.id), |claim| format!("{}={}", one.id, claim.value)));
    shown.collect::<Vec<_>>().join(" ")
}

#[test]
fn files_are_read_as_models_write_them() {
    let (one, two) =
        (r#"{"id": 7, "analyte": "K", "value": 5.10}"#, r#"{"Analyte": "CRP", "value": "<0.5", "x": {"y": [1]}}"#);
    for text in [
        format!("{one}\n{two}"),
        format!("\u{feff}{one}\r\n\r\n{two}\r\n"),
        format!("[{one}, // the first\n{two},]"),
        format!(r#"{{"patient": {{"age": 3}}, "claims": [{one}, {two}]}}"#),
        format!(r#"{{"results": [{one}, {two}]}}"#),
        format!("Here they are:\n```json\n[\n{one},\n{two}\n]\n```\nAnything else?"),
    ] {
        assert_eq!(parsed(&text), "7=5.10 2=<0.5", "{text}");
    }
    assert_eq!(parsed("[ ]"), "");
}

#[test]
fn a_bad_claim_costs_no_other() {
    let good = r#"{"analyte": "K", "value": 4}"#;
    for bad in [
        r#"{"id": "b", "analyte": "K"}"#,
        r#"{"id": "b", "analyte": "K", "value": [4]}"#,
        r#"{"id": "b", "analyte": "K", "value": 4, "value": 5}"#,
        r#"{"id": "b", "analyte": "K", "value": 4, "page": "two"}"#,
        r#"{"id": "b", "analyte": "K", "value": 4, "comparator": "~"}"#,
        r#"{"id": "b", "analyte": "K", "value": NaN}"#,
        r#"{"id": "b", "analyte": "K", "value":"#,
        r#"{"id": "b", "analy"#,
    ] {
        for text in [format!("{good}\n{bad}\n{good}"), format!(r#"{{"claims": [{good}, {bad}, {good}]}}"#)] {
            assert_eq!(parsed(&text), "1=4 b! 3=4", "{text}");
        }
    }
    assert_eq!(parsed(&format!("{good}\n42\n{good}")), "1=4 2! 3=4");
}

#[test]
fn a_file_that_is_not_claims_is_refused() {
    assert_eq!(parse_claims(b""), Err(ClaimsError::NotJson));
    assert_eq!(parse_claims(b"analyte,value\nSodium,139\n"), Err(ClaimsError::NotJson));
    assert_eq!(parse_claims(r#"{"a":"#.repeat(10_000).as_bytes()), Err(ClaimsError::Unclosed));
}
