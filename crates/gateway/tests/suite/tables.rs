//! Tables: whose rows they are, and of what.

use chartgate_core::{Caller, Role};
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
        ("MRN,HEAD\n1.23457E+11,Glucose,40,MG", "error"),
    ] {
        assert_eq!(imported(table, &for_ana()).1, expected, "{table}");
    }
}
