//! What an answer says besides its verdict, and claims against rows that prove less than usual.

use chartgate_evidence::claim::{Checker, parse_claims};
use chartgate_evidence::{Answers, Claim, Report};
use serde_json::{Value, json};

const REPORT: &str = "Patient: Nora Quill    DOB: 1980-05-17
Collected: 2024-03-14 08:10
Reported: 2024-03-16

Test       Result  Unit    Range
Sodium     139     mmol/L  135-145
Glucose    108     mg/dL   70-99
";

fn report() -> Report {
    crate::layouts::read_text(REPORT, &Answers::default())
}

/// The answer to the first claim of a file, with `admitted` and `misdated`.
fn ask(report: &Report, claims: &Value) -> Value {
    let checker = Checker::new(report.clone());
    let claim = parse_claims(claims.to_string().as_bytes()).expect("claims").remove(0);
    let outcome = checker.judge(&claim);
    let mut answer = json!(checker.answer(&outcome, &claim.ignored));
    (answer["admitted"], answer["misdated"]) = (outcome.admitted().into(), outcome.misdated.into());
    assert_eq!(outcome.admitted(), answer["unproved"] == json!([]), "{answer}");
    answer
}

fn glucose(more: &Value) -> Value {
    let mut claim = json!({"analyte": "Glucose", "value": 108});
    claim.as_object_mut().expect("an object").extend(more.as_object().expect("an object").clone());
    claim
}

#[test]
fn an_answer_gives_the_row_what_is_wrong_and_what_was_not_checked() {
    let said = json!({"units": "mmol/L", "ref_low": 70, "ref_high": 110, "confidence": 1, "loinc": "99999-9"});
    let answer = ask(&report(), &glucose(&said));
    assert_eq!(
        [&answer["unproved"], &answer["ignored"]],
        [&json!(["unit", "ref_high"]), &json!(["confidence", "loinc"])]
    );
    let row = &answer["proved"];
    assert_eq!([&row["unit"], &row["collected"], &row["collected_time"]], ["mg/dL", "2024-03-14", "08:10"]);
    assert!(row["page"] == 1 && row["box"]["top"].is_number());

    let absent = ask(&report(), &json!({"test": "Iron", "result": 108}));
    assert_eq!([&absent["proved"], &absent["unproved"]], [&Value::Null, &json!(["analyte", "value"])]);
}

#[test]
fn two_names_of_one_field_must_agree() {
    for (more, field) in [
        (json!({"result": 99}), "value"),
        (json!({"test": "Sodium"}), "analyte"),
        (json!({"unit": "g/L", "units": "G/L"}), "unit"),
        (json!({"flag": "H", "abnormal": false}), "flag"),
        (json!({"collected": "2024-03-14", "date": "2024-03-16"}), "collected"),
        (json!({"collected": "2024-03-14T08:10", "time": "09:10"}), "collected"),
    ] {
        assert_eq!(ask(&report(), &glucose(&more))["unproved"], json!([field]), "{more}");
    }
}

#[test]
fn what_the_object_around_the_claims_says_counts_for_each() {
    let file = |date| json!({"name": "Chemistry", "collection_date": date, "results": [glucose(&json!({}))]});
    assert_eq!(ask(&report(), &file("2024-03-14"))["ignored"], json!(["name"]));
    assert_eq!(ask(&report(), &file("2024-03-15"))["unproved"], json!(["collected"]));
    let other = json!({"patient": {"name": "Ida Quill"}, "claims": [glucose(&json!({}))]});
    assert_eq!(ask(&report(), &other)["unproved"], json!(["subject"]));
}

#[test]
fn a_subject_is_compared_with_the_report() {
    let about = |subject: &Value| ask(&report(), &glucose(&json!({"subject": subject})));
    for subject in [json!("QUILL, Nora"), json!({"name": "Nora Quill", "birthDate": "1980-05-17", "age": 43})] {
        assert_eq!(about(&subject)["admitted"], true, "{subject}");
    }
    for subject in [json!("Ida Quill"), json!({"name": "Nora Quill", "dob": "2005-05-17"}), json!({"age": 12})] {
        let answer = about(&subject);
        assert_eq!([&answer["unproved"], &answer["proved"]], [&json!(["subject"]), &Value::Null], "{subject}");
    }
    let unprinted = about(&json!({"given": "Nora", "family": "Quill", "sex": "F", "mrn": 7}));
    assert_eq!([&unprinted["admitted"], &unprinted["ignored"]], [&json!(true), &json!(["subject.mrn", "subject.sex"])]);
    let nameless = Report { identity: Default::default(), ..report() };
    assert_eq!(ask(&nameless, &glucose(&json!({"subject": "Nora Quill"})))["admitted"], false);
}

#[test]
fn only_a_printed_date_that_is_the_only_fault_leaves_the_row_to_be_recorded() {
    let misdated = |more: Value| ask(&report(), &glucose(&more))["misdated"] == true;
    assert!(misdated(json!({"collected": "2024-03-16"})));
    assert!(!misdated(json!({"collected": "2024-03-15"})));
    assert!(!misdated(json!({"collected": "2024-03-14T09:00"})));
    assert!(!misdated(json!({"collected": "2024-03-16", "value": 109})));
    assert!(!misdated(json!({"collected": "2024-03-16", "subject": "Ida Quill"})));
}

#[test]
fn a_row_as_printed_answers_to_no_name_that_adds_a_specimen_or_a_code() {
    let mut report = report();
    (report.rows[1].as_printed, report.rows[1].section) = (true, Some("Zorb output".into()));
    let admitted = |more: &Value| ask(&report, &glucose(more))["admitted"] == true;
    for more in [
        json!({}),
        json!({"analyte": "Glicemia"}),
        json!({"analyte": "Glucose (Zorb output)"}),
        json!({"specimen": "zorb output"}),
    ] {
        assert!(admitted(&more), "{more}");
    }
    for more in [
        json!({"analyte": "Serum glucose"}),
        json!({"analyte": "Glucose (serum)"}),
        json!({"analyte": "2345-7"}),
        json!({"loinc": "2345-7"}),
        json!({"loinc": "99999-9"}),
        json!({"specimen": "blood"}),
        json!({"value": 6.0, "unit": "mmol/L"}),
    ] {
        assert!(!admitted(&more), "{more}");
    }
}

#[test]
fn a_range_that_the_reader_left_out_is_proved_by_its_text() {
    for (text, low, high, proved) in [
        ("70 99", "70", "99", true),
        ("0.-129", "0", "129", true),
        ("70,5 bis 99 mg/dL", "70.5", "99", true),
        ("70 - 99", "70", "100", false),
        ("70 - 99 mmol/L", "70", "99", false),
        ("Children 70 - 99", "70", "99", false),
        ("1.250 - 2.500", "1.25", "2.5", false),
        ("7-5 - 12.0", "5", "12", false),
    ] {
        let mut report = report();
        let row = &mut report.rows[1];
        (row.ref_low, row.ref_high, row.ref_text) = (None, None, Some(text.into()));
        assert_eq!(ask(&report, &glucose(&json!({"ref_low": low, "ref_high": high})))["admitted"], proved, "{text}");
    }
}

#[test]
fn a_result_is_normal_only_where_that_is_certain() {
    for (fields, wanted) in [
        (json!({"value": "Reactive", "ref_text": "Non Reactive"}), Some("A")),
        (json!({"value": "Non-reactive", "ref_text": "Non Reactive"}), Some("N")),
        (json!({"value": "++", "ref_text": "Negative"}), Some("A")),
        (json!({"value": "Zorbed", "ref_text": "Negative"}), None),
        (json!({"value": "Reactive"}), None),
        (json!({"value": "2.1", "flag": "--", "ref_low": "3.5"}), Some("LL")),
        (json!({"value": "2.1", "ref_low": "3.5", "ref_high": "5.1"}), Some("L")),
        (json!({"value": "4", "flag": "Zb", "ref_low": "3.5", "ref_high": "5.1"}), None),
        (json!({"value": "10", "comparator": "<", "ref_high": "5"}), None),
        (json!({"value": "5", "ref_high": "5"}), None),
        (json!({"value": "4", "ref_low": "1", "ref_high": "1,250"}), None),
    ] {
        let claim: Claim = serde_json::from_value(glucose(&fields)).expect("a claim");
        assert_eq!(claim.interpretation().map(|flag| flag.code()), wanted, "{fields}");
    }
}
