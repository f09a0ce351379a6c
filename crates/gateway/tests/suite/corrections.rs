//! Correcting results and answers, and what follows from it.

use chartgate_core::{DocumentId, PagePlace, Purpose, Verdict};
use chartgate_evidence::DecimalMark;
use chartgate_gateway::{Action, Error, Recall, Settlement};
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
        self.gateway.documents().settle(&self.reviewer, document, &answer).map(drop)
    }
}

#[test]
fn a_date_can_be_changed_but_not_to_an_impossible_one_nor_from_an_outdated_page() {
    let clinic = Clinic::new();
    let document = clinic.file(&report("", &[SODIUM])).document;
    let seen = Some(clinic.gateway.documents().get(&clinic.reviewer, document).unwrap().version);
    clinic.give_date(document, "2015-03-15", seen).unwrap();
    assert!(
        matches!(clinic.give_date(document, "2020-03-15", seen), Err(Error::Stale(why)) if why.to_string().contains("desk"))
    );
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
        clinic.gateway.documents().settle(&clinic.reviewer, filed.document, &answer).unwrap();
        assert_eq!(clinic.only_fact()["value"], value);
    }
}

#[test]
fn a_missed_result_keeps_its_place_and_follows_its_documents_date() {
    let clinic = Clinic::new();
    let filed = clinic.file(&(report("", &[]) + "Potassium               4x3         mmol/L      3.5 - 5.1\n"));
    let (document, line) = (filed.document, &filed.unread[0]);
    let unread = || clinic.gateway.documents().list(&clinic.reviewer, "ana", 9).unwrap()[0].reading.unread;
    let enter = |place| {
        clinic.gateway.reviews().enter(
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
        assert!(matches!(clinic.amend(fact, &[change]), Err(Error::Stale(why)) if why.to_string().contains("desk")));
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

#[test]
fn what_was_derived_from_a_result_falls_when_that_is_corrected_and_not_when_it_gains_a_date() {
    let clinic = Clinic::new();
    let filed = clinic.file(&report("", &[SODIUM]));
    clinic.admit(json!({"kind": "diagnosis", "condition": "Gout", "derived_from": [filed.decisions[0].decision.fact]}));
    clinic.give_date(filed.document, "2024-03-15", None).unwrap();
    assert_eq!(clinic.shown(), ["Gout", "Sodium 139 mmol/L"]);
    clinic.give_date(filed.document, "2021-03-15", None).unwrap();
    assert_eq!((clinic.shown(), clinic.queue("ana")[0].describe()), (vec!["Sodium 139 mmol/L".into()], "Gout".into()));
}

#[test]
fn a_corrected_value_follows_its_documents_date_unless_the_reviewer_chose_another() {
    for (change, date) in [(("value", "138"), "2025-03-15"), (("collected", "2020-01-01"), "2020-01-01")] {
        let clinic = Clinic::new();
        let document = clinic.file(&report("", &[SODIUM])).document;
        clinic.give_date(document, "2015-03-15", None).unwrap();
        clinic.amend(clinic.only_fact()["fact"].as_u64().unwrap(), &[change]).unwrap();
        clinic.give_date(document, "2025-03-15", None).unwrap();
        assert_eq!(clinic.only_fact()["collected"], date);
    }
}

#[test]
fn an_undone_approval_leaves_its_row_as_it_was() {
    let clinic = Clinic::new();
    let filed = clinic.file(&report(COLLECTED, &[["Ferritin", "1.250", "ng/mL", ""]]));
    clinic.review(filed.decisions[0].decision.entry, Action::Approve, None).unwrap();
    clinic.gateway.reviews().undo(&clinic.reviewer, filed.decisions[0].decision.entry, None).unwrap();
    let answer = Settlement { decimal_mark: Some(DecimalMark::Comma), ..Settlement::default() };
    clinic.gateway.documents().settle(&clinic.reviewer, filed.document, &answer).unwrap();
    assert_eq!([&clinic.only_fact()["value"], &clinic.only_fact()["basis"]], ["1250", "document"]);
}

#[test]
fn a_copy_brings_back_nothing_that_was_withdrawn_or_corrected_in_this_record_or_an_earlier_one() {
    for home in ["ana", "merged", "misfiled"] {
        let clinic = Clinic::new();
        clinic.admit(drug("metformin"));
        let text = report(COLLECTED, &[SODIUM, POTASSIUM]);
        let filed = clinic.file_as(&clinic.operator, home, &text, true);
        clinic.withdraw(filed.decisions[0].decision.fact.unwrap());
        clinic.amend(filed.decisions[1].decision.fact.unwrap(), &[("value", "4.8")]).unwrap();
        match home {
            "merged" => drop(clinic.gateway.patients().merge(&clinic.reviewer, home, "ana", "one person").unwrap()),
            "misfiled" => {
                drop(clinic.gateway.removals().move_document(&clinic.reviewer, filed.document, "ana", None).unwrap())
            }
            _ => {}
        }
        let before = (clinic.shown(), clinic.queue("ana").len());
        let rows = clinic.file(&format!("{text}\n")).decisions;
        assert!(rows.iter().all(|row| row.is_settled()), "{home}: {rows:?}");
        assert_eq!((clinic.shown(), clinic.queue("ana").len()), before, "{home}");
    }
}

#[test]
fn a_recalled_reviewers_answers_are_asked_again() {
    let clinic = Clinic::new();
    clinic.give_date(clinic.file(&report("", &[SODIUM])).document, "2024-03-15", None).unwrap();
    let accept = Settlement { accept: true, ..Settlement::default() };
    clinic
        .gateway
        .documents()
        .settle(&clinic.reviewer, clinic.file(&crate::identity::his(16)).document, &accept)
        .unwrap();
    assert_eq!(clinic.facts(Purpose::Care).len(), 2);
    clinic
        .gateway
        .removals()
        .recall(&clinic.operator, &Recall::Source { name: "desk".into(), since: None }, true)
        .unwrap();
    assert_eq!([&clinic.only_fact()["analyte"], &clinic.only_fact()["collected"]], [&json!("Sodium"), &Value::Null]);
    assert_eq!(clinic.queue("ana")[0].describe(), "Potassium 4.3 mmol/L");
}

#[test]
fn audit_names_each_decision_and_what_it_was_about() {
    let clinic = Clinic::new();
    let fact = clinic.amend(clinic.admit(sodium("139")), &[("value", "138")]).unwrap();
    clinic.withdraw(fact);
    clinic.gateway.reviews().undo_fact(&clinic.reviewer, fact, None).unwrap();
    let held = clinic.send(&clinic.agent("ana"), drug("metformin")).entry;
    clinic.review(held, Action::Approve, None).unwrap();
    clinic.gateway.reviews().undo(&clinic.reviewer, held, None).unwrap();
    clinic.review(held, Action::Reject, None).unwrap();
    let events =
        clinic.gateway.ledger().audit(&clinic.operator, None, None, 99).unwrap().into_iter().filter_map(|it| it.event);
    let decisions = events.rev().filter(|event| event.is_reviewers_decision());
    assert_eq!(
        Vec::from_iter(decisions.map(|event| format!("{}: {}", event.title(), event.subject.as_ref().unwrap()))),
        [
            "Corrected: Sodium 138 mmol/L",
            "Withdrawn: Sodium 138 mmol/L",
            "Undone: Sodium 138 mmol/L",
            "Approved: metformin",
            "Undone: metformin",
            "Rejected: metformin"
        ]
    );
}
