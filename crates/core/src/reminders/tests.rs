use chartgate_terms::Test;
use jiff::civil::date;
use serde_json::{Value, json};

use super::subjects::SUBJECTS;
use super::*;
use crate::{Caller, Candidate, Context, Fact, FactView, Policy, Purpose, Role, Sex, State, Write};
use ReminderState::{Due, MightApply, NoRecord, UpToDate};

const TODAY: Date = date(2026, 6, 15);
const SNOMED: &str = "http://snomed.info/sct";
const ICD_10: &str = "http://hl7.org/fhir/sid/icd-10-cm";

fn born(on: Date) -> Patient {
    Patient { born: vec![on], sex: Some(Sex::Female), ..Patient::default() }
}

fn context() -> Context<'static> {
    let now = "2026-06-15T00:00Z".parse().unwrap();
    Context { policy: Policy::built_in(), release: None, mappings: &[], store_id: "", now }
}

fn write(fields: &Value) -> Write {
    Write::from_json_for(fields.to_string().as_bytes(), Some("ana")).unwrap()
}

fn fact(fields: Value) -> Vec<Mention> {
    let candidate = Candidate::sent(write(&fields), &Caller::new("feed", Role::Authoritative), None, context());
    let fact = Fact { id: 1, state: State::Current, supports: vec![candidate.support().clone()], replaces: None };
    let view = FactView::new(fact, Vec::new());
    Mention::of_fact(&view, (!view.purposes.contains(&Purpose::Care)).then_some("it is not for care"))
}

fn held(fields: Value) -> Vec<Mention> {
    Mention::of_held(1, &write(&fields), context())
}

fn diagnosis(name: &str) -> Value {
    json!({"kind": "diagnosis", "condition": name})
}

fn procedure(name: &str, day: &str) -> Value {
    json!({"kind": "treatment", "procedure": name, "performed": day})
}

fn result(name: &str, value: &str) -> Value {
    json!({"kind": "lab", "analyte": name, "value": value, "collected": "2026-01-10"})
}

fn hba1c(day: &str) -> Value {
    json!({"kind": "lab", "analyte": "HbA1c", "value": "6.1", "unit": "%", "collected": day})
}

fn with(mut fields: Value, name: &str, value: impl Into<Value>) -> Value {
    fields[name] = value.into();
    fields
}

fn coded(fields: Value, system: &str, code: &str) -> Value {
    with(fields, "codings", json!([{"system": system, "code": code}]))
}

fn of(rule: &str, patient: &Patient, record: &[Vec<Mention>]) -> Option<Reminder> {
    remind(patient, &record.concat(), TODAY).into_iter().find(|reminder| reminder.rule == rule)
}

fn state(rule: &str, record: &[Vec<Mention>]) -> Option<ReminderState> {
    of(rule, &born(date(1970, 1, 1)), record).map(|reminder| reminder.state)
}

#[test]
fn rules_name_only_known_tests_and_conditions() {
    for key in SUBJECTS.tests.values().flat_map(|test| &test.keys) {
        assert!(Test::all().any(|test| test.key() == key), "{key}");
    }
    for name in RULES.rule.iter().flat_map(|rule| &rule.met_by).flat_map(|way| &way.tests) {
        assert!(SUBJECTS.tests.contains_key(name), "{name}");
    }
    for name in RULES.rule.iter().flat_map(|rule| [&rule.needs, &rule.unless]).flatten() {
        assert!(SUBJECTS.conditions.contains_key(name), "{name}");
    }
}

#[test]
fn ages_count_from_the_birthday_and_need_one() {
    let applies = |patient: &Patient| of("colorectal-screening", patient, &[]).is_some();
    assert!(applies(&born(date(1981, 6, 15))) && applies(&born(date(1950, 6, 16))));
    assert!(!applies(&born(date(1981, 6, 16))) && !applies(&born(date(1950, 6, 15))));
    assert!(!applies(&Patient::default()));
    assert!(of("cervical-screening", &Patient { sex: Some(Sex::Male), ..born(date(1980, 1, 1)) }, &[]).is_none());
}

#[test]
fn a_test_counts_until_its_interval_ends() {
    let diabetes = fact(diagnosis("Type 2 diabetes mellitus"));
    let after = |day| state("diabetes-hba1c", &[diabetes.clone(), fact(hba1c(day))]);
    assert_eq!(after("2025-12-15"), Some(Due));
    assert_eq!(after("2025-12-16"), Some(UpToDate));
    assert_eq!(state("diabetes-screening", &[diabetes]), None);
}

#[test]
fn the_longest_cover_wins() {
    let record = [fact(procedure("Colonoscopy", "2020-03-01")), fact(result("Fecal occult blood", "Negative"))];
    let reminder = of("colorectal-screening", &born(date(1970, 1, 1)), &record).unwrap();
    assert_eq!((reminder.due, reminder.used[0].name.as_str()), (Some(date(2030, 3, 1)), "Colonoscopy"));
}

#[test]
fn a_diagnosis_is_certain_only_by_its_code_or_by_words_that_are_all_understood() {
    let (certain, doubtful) = (Some(NoRecord), Some(MightApply));
    for (fields, expected) in [
        (diagnosis("Diabetes mellitus without mention of complication, not stated as uncontrolled"), certain),
        (diagnosis("Type 1 diabetes with no retinopathy"), certain),
        (diagnosis("Non-insulin-dependent diabetes, not at goal"), certain),
        (diagnosis("Microalbuminuria due to type 2 diabetes mellitus (disorder)"), certain),
        (diagnosis("T2DM"), certain),
        (diagnosis("Diabetic neuropathy"), certain),
        (coded(diagnosis("Zuckerkrankheit"), ICD_10, "E11.65"), certain),
        (diagnosis("http://snomed.info/sct|44054006"), certain),
        (diagnosis("Diabetes in her aunt"), doubtful),
        (diagnosis("Zorbish diabetes"), doubtful),
        (diagnosis("Diabetes with neuropathy, ruled out"), doubtful),
        (coded(diagnosis("Family history of diabetes"), SNOMED, "44054006"), doubtful),
        (coded(diagnosis("Diabetes"), ICD_10, "Z83.3"), doubtful),
        (coded(diagnosis("Headache"), "http://example.org/local", "E11"), None),
        (diagnosis("Prediabetes"), None),
        (diagnosis("Pre-diabetes"), None),
        (diagnosis("Diabetes insipidus"), None),
        (diagnosis("Mother with diabetes"), None),
        (diagnosis("Hypertension without diabetes"), None),
        (diagnosis("No diabetes"), None),
        (with(diagnosis("Diabetes"), "status", "refuted"), None),
    ] {
        assert_eq!(state("diabetes-hba1c", &[fact(fields.clone())]), expected, "{fields}");
    }
}

#[test]
fn screening_results_meet_their_rule_under_their_usual_names_and_codes() {
    for (rule, fields) in [
        ("cervical-screening", result("HPV DNA, high risk", "Not detected")),
        ("cervical-screening", result("Pap smear", "Negative for intraepithelial lesion or malignancy")),
        ("cervical-screening", with(result("Zytologie", "NILM"), "loinc", "10524-7")),
        ("colorectal-screening", result("FIT", "Negative")),
        ("colorectal-screening", with(result("Faecal immunochemical test", "<10"), "unit", "ug/g")),
        ("colorectal-screening", result("Cologuard", "Negative")),
        ("colorectal-screening", coded(procedure("Koloskopie", "2024-01-01"), SNOMED, "73761001")),
        ("hiv-screening", result("HIV-1/2 Ag/Ab, 4th generation, with reflex", "Non-reactive")),
        ("hepatitis-c-screening", result("Hep C Ab w/reflex to HCV RNA PCR", "Negative")),
        ("hepatitis-c-screening", procedure("Hepatitis C antibody test", "2020-01-01")),
    ] {
        assert_eq!(state(rule, &[fact(fields.clone())]), Some(UpToDate), "{fields}");
    }
}

#[test]
fn what_may_not_be_the_screening_test_meets_nothing() {
    for (rule, fields, is_named) in [
        ("cervical-screening", result("Pap smear", "Unsatisfactory for evaluation"), true),
        ("cervical-screening", with(result("HPV DNA", "Negative"), "specimen", "Anal swab"), true),
        ("cervical-screening", with(result("HPV DNA", "Negative"), "status", "preliminary"), true),
        ("cervical-screening", result("HPV low risk DNA", "Negative"), false),
        ("cervical-screening", procedure("HPV vaccine", "2026-01-01"), false),
        ("hiv-screening", result("HIV antibody", "Cancelled"), true),
        ("colorectal-screening", procedure("Colonoscopy zorbled", "2026-01-01"), true),
        ("colorectal-screening", procedure("Colonoscopy declined", "2026-01-01"), false),
        ("colorectal-screening", with(procedure("Colonoscopy", "2026-01-01"), "status", "cancelled"), false),
        ("colorectal-screening", with(result("Occult blood", "Negative"), "specimen", "Urine"), false),
    ] {
        let reminder = of(rule, &born(date(1970, 1, 1)), &[fact(fields.clone())]).unwrap();
        assert_eq!((reminder.state, !reminder.might_change.is_empty()), (NoRecord, is_named), "{fields}");
    }
}

#[test]
fn what_is_held_is_named_and_never_used() {
    let record = [fact(hba1c("2022-01-01")), held(hba1c("2026-01-01")), held(hba1c("2021-01-01"))];
    let reminder = of("diabetes-screening", &born(date(1970, 1, 1)), &record).unwrap();
    assert_eq!(reminder.state, Due);
    assert_eq!(reminder.might_change.iter().map(|held| held.date).collect::<Vec<_>>(), [Some(date(2026, 1, 1))]);
    let record = [held(diagnosis("Diabetes"))];
    assert_eq!(state("diabetes-hba1c", &record), Some(MightApply));
    assert_eq!(state("diabetes-screening", &record), Some(NoRecord));
}

#[test]
fn a_code_inside_a_name_counts_and_an_oncogene_is_no_low_risk_type() {
    for name in ["E11.9", "Zuckerkrankheit (E11.9)", "Diabète de type 2"] {
        assert_eq!(state("diabetes-hba1c", &[fact(diagnosis(name))]), Some(NoRecord), "{name}");
    }
    assert_eq!(state("diabetes-hba1c", &[fact(diagnosis("Z83.3 Diabetes"))]), Some(MightApply));
    assert_eq!(state("cervical-screening", &[fact(result("HPV E6/E7 mRNA", "Negative"))]), Some(UpToDate));
    assert_eq!(state("cervical-screening", &[fact(result("HPV 6/11 DNA", "Negative"))]), Some(NoRecord));
}
