//! Reports into the record: identity, duplicates, amendments and settling.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{Basis, Purpose, Role};
use chartgate_evidence::{DateOrder, DecimalMark};
use chartgate_gateway::{Action, IdentityChange, Settlement, SuppliedDate};
use serde_json::json;

use crate::clinic::*;

fn dates(clinic: &Clinic) -> Vec<String> {
    clinic.views("ana", Purpose::Trend).iter().map(|view| view.fact.content().date().unwrap().to_owned()).collect()
}

#[test]
fn a_true_claim_is_stored_as_the_page_has_it_and_the_other_rows_are_reported() {
    let clinic = Clinic::new();
    let app = clinic.caller("pipeline", Role::Filer);
    let document = clinic.file_as(&app, "ana", &report(COLLECTED, &[SODIUM, POTASSIUM]), false).document;
    assert_decided(&clinic.send(&app, claim(document, "Sodium", "135")), Hold, "value-differs");
    assert_eq!(clinic.queue("ana").len(), 1);
    let said = write(with(claim(document, "Natrium", "139.0"), json!({"unit": "mEq/L"})));
    let checked = clinic
        .gateway
        .documents()
        .decide_claims(&app, "ana", document, &[said.content.lab().unwrap().clone().into()], None)
        .unwrap();
    assert!(checked.omitted.len() == 1 && checked.omitted[0].message.contains("Potassium"));
    let fact = json!(clinic.views("ana", Purpose::Care)[0]);
    assert_eq!(
        [&fact["analyte"], &fact["value"], &fact["unit"], &fact["ref_low"], &fact["collected"], &fact["basis"]],
        ["Sodium", "139", "mmol/L", "135", "2024-03-15", "document"]
    );
    assert!(clinic.queue("ana").is_empty(), "a wrong claim about an admitted row needs nobody");
}

#[test]
fn a_write_that_cites_a_document_is_read_and_answered_as_a_claim() {
    let clinic = Clinic::new();
    let document = clinic.file_as(&clinic.operator, "ana", &report(COLLECTED, &[SODIUM]), false).document;
    let said = with(claim(document, "Sodium", "139"), json!({"id": "c1", "units": "mg/dL", "verified": true}));
    for _retry in 0..2 {
        let answer = json!(clinic.send(&clinic.agent("ana"), said.clone()));
        assert_eq!([&answer["verdict"], &answer["proved"]["unit"]], ["hold", "mmol/L"]);
        assert_eq!([&answer["unproved"], &answer["ignored"]], [&json!(["unit"]), &json!(["verified"])]);
    }
    let stranger = json!(clinic.send(&clinic.agent("mia"), said));
    assert!(stranger["verdict"] == "reject" && stranger.get("proved").is_none());
}

#[test]
fn a_claim_cannot_choose_what_it_supersedes_or_its_status() {
    let clinic = Clinic::new();
    let fact = clinic.admit(sodium("131"));
    let document = clinic.file_as(&clinic.operator, "ana", &report(COLLECTED, &[SODIUM]), false).document;
    let (agent, said) = (clinic.agent("ana"), claim(document, "Sodium", "139"));
    assert_decided(&clinic.send(&agent, with(said.clone(), json!({"replaces": fact}))), Hold, "claim-cannot-supersede");
    assert_eq!(clinic.send(&agent, with(said, json!({"status": "amended"}))).verdict, Admit);
    assert_eq!(clinic.shown(), ["Sodium 131 mmol/L", "Sodium 139 mmol/L"]);
}

#[test]
fn an_agents_own_document_proves_nothing_until_a_reviewer_accepts_it() {
    let clinic = Clinic::new();
    let agent = clinic.agent("ana");
    let filed = clinic.file_as(&agent, "ana", &report(COLLECTED, &[SODIUM]), true);
    assert_decided(&filed.decisions[0].decision, Hold, "document-unaccepted");
    assert_decided(&clinic.send(&agent, claim(filed.document, "Sodium", "139")), Hold, "document-unaccepted");
    assert!(
        clinic.shown().is_empty()
            && !clinic.gateway.patients().get(&clinic.operator, "ana").unwrap().unwrap().details.has_identity()
    );
    clinic
        .gateway
        .documents()
        .settle(&clinic.reviewer, filed.document, &Settlement { accept: true, ..Settlement::default() })
        .unwrap();
    assert_eq!((clinic.shown().len(), clinic.queue("ana").len()), (1, 0));
}

#[test]
fn prose_is_always_held_for_a_reviewer() {
    let clinic = Clinic::new();
    let letter = "Patient: Ana Example\n\nShe takes metformin daily. She denies any asthma.\n";
    let (document, agent) = (clinic.file_as(&clinic.operator, "ana", letter, false).document, clinic.agent("ana"));
    let held =
        clinic.send(&agent, with(drug("metformin"), json!({"document": document, "quote": "takes metformin daily"})));
    assert_decided(&held, Hold, "needs-reviewer");
    assert_decided(
        &clinic.send(
            &agent,
            json!({"kind": "diagnosis", "condition": "asthma", "document": document, "quote": "any asthma"}),
        ),
        Hold,
        "quote-negated",
    );
    assert_eq!(clinic.review(held.entry, Action::Approve, None).unwrap().verdict, Admit);
}

#[test]
fn the_same_report_again_adds_no_fact_but_a_second_draw_does() {
    let clinic = Clinic::new();
    for heading in ["Collected: 2024-03-15 08:10", "Printed: 2024-03-20"] {
        let (text, before) = (report(heading, &[SODIUM]), clinic.shown().len());
        clinic.file(&text);
        assert!(clinic.file(&text).repeated);
        assert!(clinic.file(&text.replace('\n', "\r\n")).decisions[0].decision.repeated);
        assert_eq!(clinic.shown().len(), before + 1, "{heading}");
    }
    clinic.file(&report("Collected: 2024-03-15 16:40", &[SODIUM]));
    assert_eq!((clinic.shown().len(), clinic.queue("ana").len()), (3, 0));
}

#[test]
fn an_amended_report_supersedes_what_it_changes_and_the_old_row_then_supports_nothing() {
    let clinic = Clinic::new();
    let original = report(COLLECTED, &[SODIUM, POTASSIUM]);
    let old = clinic.file(&original).document;
    let amended = clinic
        .file(&report(&format!("{COLLECTED}\nAMENDED REPORT"), &[SODIUM, ["Potassium", "4.9", "mmol/L", "3.5 - 5.1"]]));
    assert_decided(&amended.decisions[1].decision, Admit, "supersedes");
    assert_decided(&clinic.send(&clinic.agent("ana"), claim(old, "Potassium", "4.3")), Hold, "row-retired");
    assert_eq!(clinic.file(&original).decisions[1].decision.verdict, Hold);
    assert_eq!(clinic.file(&format!("{original}\n")).decisions[1].decision.verdict, Hold);
    assert_eq!(clinic.shown(), ["Sodium 139 mmol/L", "Potassium 4.9 mmol/L"]);
    let why = clinic.gateway.ledger().why(&clinic.operator, amended.decisions[1].decision.fact.unwrap()).unwrap();
    assert_eq!(why.replaced[0].fact.content().detail(), "4.3 mmol/L");
}

#[test]
fn a_history_column_supports_the_original_and_never_supersedes_it() {
    let later = |sodium: &str| {
        let table = format!(
            "Test          Result    Unit      Reference range   Previous (2024-03-15)\nSodium        141       mmol/L    135 - 145         {sodium}\n"
        );
        format!("Patient: Ana Example\nCollected: 2025-03-14\n\n{table}")
    };
    for original_first in [true, false] {
        let clinic = Clinic::new();
        let mut texts = [report(COLLECTED, &[SODIUM]), later("139")];
        texts.rotate_left(usize::from(!original_first));
        texts.iter().for_each(|text| drop(clinic.file(text)));
        let first = clinic
            .views("ana", Purpose::Trend)
            .into_iter()
            .find(|view| view.fact.content().detail() == "139 mmol/L")
            .unwrap()
            .fact;
        assert_eq!((clinic.shown().len(), first.supports().len(), first.primary().is_earlier()), (2, 2, false));
        assert_decided(&clinic.file(&later("133")).decisions[1].decision, Hold, "result-conflict");
    }
}

#[test]
fn a_test_has_one_trend_under_any_name_and_unit_and_specimens_stay_apart() {
    let clinic = Clinic::new();
    clinic.file(&report(
        COLLECTED,
        &[
            ["ALT", "31", "U/L", "7 - 45"],
            ["Glucose", "90", "mg/dL", "70 - 99"],
            ["Glucose, urine", "12", "mg/dL", "0 - 15"],
        ],
    ));
    clinic.file(&report(
        "Collected: 2025-03-14",
        &[["SGPT", "35", "IU/L", "7 - 45"], ["Glucose", "5.4", "mmol/L", "3.9 - 5.5"]],
    ));
    let trend = |name| clinic.gateway.reads().trends(&clinic.operator, "ana", name, None, 100).unwrap().remove(0);
    assert_eq!(trend("ALAT").points.len(), 2);
    let glucose = trend("2345-7");
    let points: Vec<_> = glucose
        .points
        .iter()
        .map(|point| (point.value.clone().unwrap(), point.printed.fact.content().detail()))
        .collect();
    assert_eq!(points, [("5.00".into(), "90 mg/dL".into()), ("5.4".into(), "5.4 mmol/L".into())]);
}

#[test]
fn another_name_holds_the_document_until_it_is_confirmed_once() {
    let clinic = Clinic::new();
    assert!(
        clinic.file(&report(COLLECTED, &[SODIUM])).findings.iter().any(|finding| finding.code == "identity-adopted")
    );
    assert_eq!(
        clinic.file(&report(COLLECTED, &[POTASSIUM]).replace("Ana Example", "EXAMPLE, Ána")).decisions[0]
            .decision
            .verdict,
        Admit
    );
    let held = |date: &str, from, to| {
        let filed = clinic.file(&report(&format!("Collected: {date}"), &[SODIUM]).replace(from, to));
        (filed.document, filed.decisions[0].decision.clone())
    };
    for date in ["2024-04-15", "2024-05-15"] {
        assert_decided(&held(date, "Ana Example", "Ana Sample").1, Hold, "identity-mismatch");
    }
    let (child, decision) = held("2024-06-15", "1984-06-21", "2015-01-30");
    assert_decided(&decision, Hold, "identity-mismatch");
    assert_decided(
        &held("2024-07-15", "Patient: Ana Example\nDate of birth: 1984-06-21", "").1,
        Hold,
        "identity-unreadable",
    );
    assert_decided(&clinic.send(&clinic.agent("ana"), claim(child, "Sodium", "139")), Hold, "identity-mismatch");
    assert!(clinic.gateway.documents().text(&clinic.agent("ana"), child).is_err());

    let change = IdentityChange { confirm: vec!["Ana Sample".into()], ..IdentityChange::default() };
    assert_eq!(clinic.gateway.patients().change_identity(&clinic.reviewer, "ana", &change).unwrap().count(Admit), 2);
    assert_eq!(dates(&clinic), ["2024-03-15", "2024-03-15", "2024-04-15", "2024-05-15"]);
    assert_eq!(clinic.queue("ana").len(), 3);
}

#[test]
fn an_unsettled_date_is_shown_but_in_no_trend_until_a_person_answers() {
    let clinic = Clinic::new();
    let document = clinic.file(&report("Collected: 03/04/2024", &[SODIUM, POTASSIUM])).document;
    clinic.file(&report("Collected: 05/06/2024", &[SODIUM]));
    assert_eq!((clinic.shown().len(), dates(&clinic).len()), (3, 0));
    let answer = Settlement { date_order: Some(DateOrder::DayFirst), whole_laboratory: true, ..Settlement::default() };
    clinic.gateway.documents().settle(&clinic.operator, document, &answer).unwrap();
    assert_eq!(
        (clinic.shown().len(), dates(&clinic)),
        (3, vec!["2024-04-03".to_owned(), "2024-04-03".into(), "2024-06-05".into()])
    );
    clinic
        .gateway
        .documents()
        .settle(
            &clinic.operator,
            document,
            &Settlement { date_order: Some(DateOrder::MonthFirst), ..Settlement::default() },
        )
        .unwrap();
    assert_eq!(dates(&clinic), ["2024-06-05", "2024-03-04", "2024-03-04"]);
    assert!(clinic.queue("ana").is_empty());
    clinic.assert_verifies();
}

#[test]
fn an_accepted_print_date_is_shown_as_such_and_joins_an_equal_result() {
    let clinic = Clinic::new();
    let fed = clinic.admit(sodium("139"));
    let document = clinic.file(&report("Printed: 2024-03-15", &[SODIUM, POTASSIUM])).document;
    assert_eq!(clinic.shown().len(), 3);
    clinic
        .gateway
        .documents()
        .settle(&clinic.operator, document, &Settlement { date: Some(SuppliedDate::Printed), ..Settlement::default() })
        .unwrap();
    let facts = clinic.views("ana", Purpose::Display);
    assert_eq!((facts.len(), facts[0].fact.id(), facts[0].fact.supports().len()), (2, fed, 2));
    assert_eq!(json!(facts[1])["dated_by"], "printed");
}

#[test]
fn an_ambiguous_number_waits_for_the_documents_format() {
    let clinic = Clinic::new();
    let filed = clinic.file(&report(COLLECTED, &[["Zyxin", "1.250", "U/L", ""]]));
    assert_decided(&filed.decisions[0].decision, Hold, "number-ambiguous");
    assert_eq!(clinic.send(&clinic.agent("ana"), claim(filed.document, "Zyxin", "1.250")).verdict, Hold);
    clinic
        .gateway
        .documents()
        .settle(
            &clinic.operator,
            filed.document,
            &Settlement { decimal_mark: Some(DecimalMark::Comma), ..Settlement::default() },
        )
        .unwrap();
    assert_eq!((clinic.shown(), clinic.queue("ana").len()), (vec!["Zyxin 1250 U/L".to_owned()], 0));
    assert_eq!(clinic.views("ana", Purpose::Display)[0].fact.primary().basis, Basis::Document);
}

#[test]
fn rechecking_an_unchanged_reader_finds_no_difference() {
    let clinic = Clinic::new();
    for seed in 0..6 {
        let upload = chartgate_gateway::Upload { bytes: chartgate_samples::generate(seed).bytes, ..Default::default() };
        let prepared = clinic.gateway.prepare(upload).unwrap();
        assert!(
            !clinic
                .gateway
                .file(&clinic.operator, &format!("p{seed}"), &prepared, Default::default())
                .unwrap()
                .decisions
                .is_empty()
        );
    }
    let (revisited, failures) = clinic.gateway.documents().recheck(&clinic.operator, None, true).unwrap();
    assert!(revisited.documents == 6 && failures.is_empty() && revisited.differences.is_empty(), "{revisited:#?}");
    clinic.assert_verifies();
}

#[test]
fn the_latest_amendment_stands_in_whatever_order_they_are_filed() {
    let clinic = Clinic::new();
    let amend = |printed, value| {
        let filed = clinic.file(&report(
            &format!("{COLLECTED}\nReported: {printed}\nAMENDED REPORT"),
            &[["Sodium", value, "mmol/L", "135 - 145"]],
        ));
        filed.decisions[0].decision.clone()
    };
    clinic.file(&report(COLLECTED, &[SODIUM]));
    amend("2024-03-22", "143");
    assert_decided(&amend("2024-03-20", "141"), Hold, "illegal-transition");
    assert_decided(&amend("2024-03-25", "139"), Admit, "supersedes");
    assert_eq!(clinic.shown(), ["Sodium 139 mmol/L"]);
}
