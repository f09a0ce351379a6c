//! Correcting results and answers, and what follows from it.

use chartgate_core::{DocumentId, PagePlace, Purpose, Verdict};
use chartgate_evidence::DecimalMark;
use chartgate_gateway::{Action, Error, Settlement};
use serde_json::{Value, json};

use crate::clinic::*;

const HIGH_GLUCOSE: [&str; 4] = ["Glucose", "104 H", "mg/dL", "70 - 99"];

impl Clinic {
    fn only_fact(&self) -> Value {
        let [fact] = &self.views("ana", Purpose::Display)[..] else { panic!("{:?}", self.shown()) };
        json!(fact)
    }

    fn give_date(&self, document: DocumentId, date: &str, version: Option<u64>) -> Result<(), Error> {
        let answer = Settlement { date: date.parse().ok(), version, ..Settlement::default() };
        self.gateway.settle(&self.reviewer, document, &answer).map(drop)
    }
}

#[test]
fn a_date_can_be_changed_but_not_to_an_impossible_one_nor_from_an_outdated_page() {
    let clinic = Clinic::new();
    let document = clinic.file(&report("", &[SODIUM])).document;
    let seen = Some(clinic.gateway.document(&clinic.reviewer, document).unwrap().version);
    clinic.give_date(document, "2015-03-15", seen).unwrap();
    assert!(matches!(clinic.give_date(document, "2020-03-15", seen), Err(Error::Stale(why)) if why.contains("desk")));
    clinic.give_date(document, "2025-03-15", None).unwrap();
    for impossible in ["2204-03-15", "1970-03-15"] {
        assert!(matches!(clinic.give_date(document, impossible, None), Err(Error::Invalid(_))));
    }
    assert_eq!(
        (&clinic.only_fact()["collected"], clinic.decisions()),
        (&json!("2025-03-15"), vec!["Answered".to_owned(); 2])
    );
}

#[test]
fn an_approved_row_follows_the_decimal_mark() {
    let clinic = Clinic::new();
    let filed = clinic.file(&report(COLLECTED, &[["Ferritin", "1.250", "ng/mL", ""]]));
    clinic.review(filed.decisions[0].decision.entry, Action::Approve, None).unwrap();
    for (mark, value) in [(DecimalMark::Comma, "1250"), (DecimalMark::Dot, "1.250"), (DecimalMark::Comma, "1250")] {
        let answer = Settlement { decimal_mark: Some(mark), ..Settlement::default() };
        clinic.gateway.settle(&clinic.reviewer, filed.document, &answer).unwrap();
        assert_eq!(clinic.only_fact()["value"], value);
    }
}

#[test]
fn a_missed_result_keeps_its_place_and_follows_its_documents_date() {
    let clinic = Clinic::new();
    let filed = clinic.file(&(report("", &[]) + "Potassium               4x3         mmol/L      3.5 - 5.1\n"));
    let (document, line) = (filed.document, &filed.unread[0]);
    let unread = || clinic.gateway.documents(&clinic.reviewer, "ana", 9).unwrap()[0].reading.unread;
    let enter = |place| {
        clinic.gateway.enter_at(
            &clinic.reviewer,
            &write(claim(document, "Potassium", "4.3")),
            Some(place),
            Some("typed"),
        )
    };
    assert!(matches!(enter(PagePlace { page: 9, bounds: line.bounds }), Err(Error::Invalid(_))));
    clinic.give_date(document, "2024-03-15", None).unwrap();
    for _twice in 0..2 {
        enter(PagePlace { page: line.page, bounds: line.bounds }).unwrap();
    }
    assert_eq!((&clinic.only_fact()["collected"], unread()), (&json!("2024-03-15"), 0));
    clinic.give_date(document, "2024-03-16", None).unwrap();
    let corrected = clinic.amend(clinic.only_fact()["fact"].as_u64().unwrap(), &[("value", "4.4")]).unwrap();
    assert_eq!((&clinic.only_fact()["collected"], unread()), (&json!("2024-03-16"), 0));
    clinic.withdraw(corrected);
    assert_eq!(unread(), 1);
}

#[test]
fn a_withdrawn_result_stays_out_of_another_copy_and_a_corrected_one_waits_for_nobody() {
    let clinic = Clinic::new();
    let text = report(COLLECTED, &[SODIUM, POTASSIUM]);
    let facts = Vec::from_iter(clinic.file(&text).decisions.iter().filter_map(|row| row.decision.fact));
    clinic.withdraw(facts[0]);
    clinic.file(&format!("{text}\n\n"));
    assert_eq!((clinic.shown(), clinic.queue("ana").len()), (vec!["Potassium 4.3 mmol/L".to_owned()], 0));
    clinic.amend(facts[1], &[("value", "4.8")]).unwrap();
    assert!(clinic.file(&text).decisions.iter().all(|row| row.is_settled()));
    assert_eq!((clinic.shown(), clinic.queue("ana").len()), (vec!["Potassium 4.8 mmol/L".to_owned()], 0));

    let another_report = clinic.file(&report(&format!("{COLLECTED}\nPrinted: 2024-03-20"), &[SODIUM]));
    assert_eq!((another_report.decisions[0].decision.verdict, clinic.queue("ana").len()), (Verdict::Hold, 1));
}

#[test]
fn overriding_a_claims_value_keeps_the_rest_of_its_row() {
    let clinic = Clinic::new();
    let document = clinic.file_as(&clinic.operator, "ana", &report(COLLECTED, &[SODIUM]), false).document;
    let held = clinic.send(&clinic.agent("ana"), claim(document, "Sodium", "138")).entry;
    clinic.review(held, Action::Approve, Some("the laboratory phoned")).unwrap();
    let fact = clinic.only_fact();
    assert_eq!(
        ["value", "unit", "collected", "ref_low"].map(|field| &fact[field]),
        ["138", "mmol/L", "2024-03-15", "135"]
    );
    assert_eq!(clinic.decisions(), ["Overridden"]);
}

#[test]
fn a_flag_goes_with_its_value_or_when_it_is_cleared() {
    for (change, flag) in [(("value", "94"), json!(null)), (("value", "140"), json!("H")), (("flag", ""), json!(null))]
    {
        let clinic = Clinic::new();
        let fact = clinic.file(&report(COLLECTED, &[HIGH_GLUCOSE])).decisions[0].decision.fact.unwrap();
        clinic.amend(fact, &[change]).unwrap();
        assert_eq!(clinic.only_fact()["flag"], flag, "{change:?}");
        assert!(matches!(clinic.amend(fact, &[change]), Err(Error::Stale(why)) if why.contains("desk")));
    }
}

#[test]
fn a_measured_test_takes_a_number_or_a_known_word() {
    let clinic = Clinic::new();
    let fact = clinic.admit(sodium("139"));
    for typed in ["13 9x", "abc"] {
        assert!(matches!(clinic.amend(fact, &[("value", typed)]), Err(Error::Invalid(_))), "{typed}");
    }
    clinic.amend(fact, &[("value", "<100")]).unwrap();
}

#[test]
fn what_was_derived_from_a_withdrawn_fact_waits_for_a_reviewer() {
    let clinic = Clinic::new();
    let premise = clinic.admit(sodium("129"));
    let diagnosis = clinic.admit(json!({"kind": "diagnosis", "condition": "Hyponatraemia", "derived_from": [premise]}));
    clinic.admit(with(drug("tolvaptan"), json!({"derived_from": [diagnosis]})));
    clinic.withdraw(premise);
    assert_eq!((clinic.shown().len(), clinic.queue("ana").len()), (0, 2));
}

#[test]
fn a_course_that_states_only_a_past_end_is_completed() {
    let clinic = Clinic::new();
    clinic.admit(json!({"kind": "medication", "drug": "prednisone", "end": "2020-01-01"}));
    assert_eq!(clinic.only_fact()["status"], "completed");
}
