//! Tables: whose rows they are, and of what.

use chartgate_core::{Caller, Purpose, Role};
use chartgate_formats::Options;

use crate::clinic::Clinic;
use crate::feed::{message, outline};

pub fn for_ana() -> Options {
    Options { patient: Some("ana".into()), names: vec!["Ana Vale".into()], ..Options::default() }
}

/// Ana's results after the table is imported for her, and the answers.
fn imported(table: &str, options: &Options) -> (Vec<String>, String) {
    let clinic = Clinic::new();
    clinic.import(&message("", &[]));
    let table = table.replace("HEAD", "Test,Result,Unit,Date").replace("MG", "mg/dL,2024-03-14");
    let answers = clinic.import_as(Caller::new("import", Role::Authoritative), &table, options);
    (clinic.results("ana"), outline(&answers))
}

#[test]
fn another_persons_rows_stay_out() {
    for table in [
        "Patient name,HEAD\nAna Vale,Glucose,90,MG\nBen Holt,Urea,30,MG\n,Glucose,250,MG",
        "Client,HEAD\nAna Vale,Glucose,90,MG\nBen Holt,Glucose,250,MG",
        "Quorl,HEAD\nAna,Glucose,90,MG\nBen,Glucose,250,MG",
        "Name: Ana Vale\nHEAD\nGlucose,90,MG\nName:,Ben Holt\nGlucose,250,MG",
        "Results for Ben Holt\nHEAD\nGlucose,250,MG\nResults for Ana Vale\nHEAD\nGlucose,90,MG",
        "Patient: Holt, Ben\nHEAD\nGlucose,250,MG\nPatient: Vale, Ana\nGlucose,90,MG",
        "Ben's results\nHEAD\nGlucose,250,MG\nAna's results\nHEAD\nGlucose,90,MG",
        "Name,Ben Holt,DOB,1971-02-03\nHEAD\nGlucose,250,MG\nName: Ana Vale\nGlucose,90,MG",
        "Test,Unit,Date,Result (Ana),Result (Ben)\nGlucose,MG,90,250",
        ",Ana,Ben\nDate,Glucose (mg/dL),Glucose (mg/dL)\n2024-03-14,90,250",
        "DOB: 1971-02-03\nHEAD\nGlucose,250,MG\nPatient: Ana Vale\nGlucose,90,MG",
    ] {
        let (results, answers) = imported(table, &for_ana());
        assert_eq!(results, ["90 glucose"], "{table}: {answers}");
        assert!(answers.contains("hold"), "{table}: {answers}");
    }
}

#[test]
fn titles_and_columns_say_what_a_row_is() {
    for (table, expected) in [
        ("Mill Road Laboratory\nAnnual Checkup\nHEAD,Ordered by,Lab no\nGlucose,40,MG,Ben Holt,A12", "40 glucose"),
        ("Annual Blood Work\nHEAD\nGlucose,40,MG", "40 glucose"),
        ("Test,Result (previous),Unit,Range\nGlucose,40,mg/dL,70-99", "40 Glucose (under \"previous\")"),
        ("Specimen: urine\nHEAD\nGlucose,40,MG", "40 urine-glucose"),
        ("Urinalysis\nHEAD\nGlucose,40,MG", "40 urine-glucose"),
        ("Category,HEAD\nUrinalysis,Glucose,40,MG", "40 urine-glucose"),
        ("Quorl,HEAD\nurine,Glucose,40,MG", "40 urine-glucose"),
        ("Quorl,HEAD\nbrint,Glucose,40,MG", "40 Glucose (under \"Quorl: brint\")"),
        ("Quorl,HEAD,Range\nbrint,Glucose,40,MG,70-99", "40 glucose"),
        ("Specimen,HEAD\nUrine,Glucose,,MG\n,Glucose,40,MG", "40 Glucose (under \"a blank below another specimen\")"),
    ] {
        assert_eq!(imported(table, &for_ana()).0, [expected], "{table}");
    }
    let options = Options { ignored_columns: vec!["quorl".into()], ..for_ana() };
    assert_eq!(imported("Quorl,HEAD\nBen Holt,Glucose,40,MG", &options).0, ["40 glucose"]);
}

#[test]
fn a_row_that_may_be_no_result_or_is_damaged_is_not_admitted() {
    for (table, expected) in [
        ("HEAD,Status\nGlucose,40,MG,Brint", "hold:not-understood"),
        ("HEAD,Status\nGlucose,40,MG,Completed", "admit"),
        ("HEAD,Deleted\nGlucose,40,MG,yes", "hold:not-understood"),
        ("Date,Glucose (mmol/L),Note\n2024-03-14,5,9", "error"),
        ("Date,Glucose (mmol/L),Urea (mmol/L)\n2024-03-14,5,9,\n2024-03-15,5.1,6", "error admit admit"),
        ("Date,Glucose (mmol/L),Urea (mmol/L)\n2024-03-14,5,9,\n2024-03-15,5.1,6,", "admit admit admit admit"),
        ("HEAD,Valid\nGlucose,40,MG,no", "hold:not-understood"),
        ("HEAD,Comment\nGlucose,40,MG,wrong patient", "hold:not-understood"),
        ("Test,Result (mmol/L),Unit,Date\nGlucose,40,MG", "hold:not-understood"),
        ("Test,Unit,Date,Result,Result\nGlucose,MG,40,45", "admit skip"),
        ("Test,Date,Result,Unit\nGlucose,2024-03-14,5,9", "error"),
        ("MRN,HEAD\n1.23457E+11,Glucose,40,MG", "error"),
    ] {
        assert_eq!(imported(table, &for_ana()).1, expected, "{table}");
    }
}

#[test]
fn rows_that_are_shown_to_be_of_two_people_or_of_another_are_all_held() {
    for table in [
        "Hospital number,HEAD\n7001,Glucose,90,MG\n7002,Urea,30,MG",
        "Quorl,HEAD\n7001,Glucose,90,MG\n7002,Glucose,250,MG",
        "Sex,HEAD\nF,Glucose,90,MG\nM,Urea,30,MG",
        "HEAD\nGlucose,90,MG\nUrea,30,MG\nPatient: Ben Holt",
    ] {
        let (results, answers) = imported(table, &for_ana());
        assert!(results.is_empty() && answers.starts_with("hold"), "{table}: {answers}");
    }
    let numbered = "ID,Quorl,Sex,HEAD\n1,7001,F,Glucose,90,MG\n2,7002,F,Urea,30,MG\nPatient: Ana Vale";
    assert_eq!(imported(numbered, &for_ana()).1, "admit admit skip");
}

#[test]
fn each_column_of_results_is_read_under_its_own_title() {
    for table in [
        ",Blood,Urine\nDate,Glucose (mg/dL),Glucose (mg/dL)\n2024-03-14,90,40",
        "Test,Unit,Date,Result (serum),Result (urine)\nGlucose,MG,90,40",
        "HEAD,,HEAD\nGlucose,90,MG,,Urine glucose,40,MG",
        "Code,HEAD\n2345-7,Glucose,90,MG\n2350-7,Glucose,40,MG",
    ] {
        assert_eq!(imported(table, &for_ana()).0, ["40 urine-glucose", "90 glucose"], "{table}");
    }
}

#[test]
fn a_short_year_is_read_as_the_tables_other_dates_or_its_title_show() {
    for (title, dates, expected) in [
        ("Date", "2024-01-20 24-03-14", Some("2024-03-14")),
        ("Date", "2024/01/20 24/03/14", Some("2024-03-14")),
        ("Date", "2024.01.20 25.01.2014 24.03.14", Some("2014-03-24")),
        ("Date (YY/MM/DD)", "24/03/14", Some("2024-03-14")),
        ("Date", "2024-01-20 24/03/14", None),
    ] {
        let rows = dates.split(' ').map(|date| format!("\nSodium,{},mmol/L,{date}", 130 + date.len()));
        let clinic = Clinic::new();
        let table = format!("Test,Result,Unit,{title}{}", rows.collect::<String>());
        clinic.import_as(Caller::new("import", Role::Authoritative), &table, &for_ana());
        let views = clinic.views("ana", Purpose::Display);
        let short = views.iter().filter_map(|view| view.fact.content().lab()).find(|claim| claim.value == "138");
        assert_eq!(short.and_then(|claim| claim.collected.as_deref()), expected, "{table}");
    }
}

#[test]
fn a_result_in_two_units_takes_the_one_beside_it() {
    for (row, expected) in [("5.0,mmol/L,90,mg/dL", "Glucose 5.0 mmol/L"), (",mmol/L,90,mg/dL", "Glucose 90 mg/dL")] {
        let clinic = Clinic::new();
        let table = format!("Test,Result (SI),Unit,Result (conv),Unit\nGlucose,{row}");
        clinic.import_as(Caller::new("import", Role::Authoritative), &table, &for_ana());
        assert_eq!(clinic.shown(), [expected]);
    }
}
