//! Reports that are issued again: with a corrected collection date, or reprinted while their date is unsettled.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{DocumentId, Purpose};
use chartgate_evidence::DateOrder;
use chartgate_gateway::{Action, Recall, Settlement, SuppliedDate};
use serde_json::json;

use crate::clinic::*;

const ORIGINAL: &str = "Accession no: A-77120\nCollected: 2024-03-15\nReported: 2024-03-16";
const CORRECTED: &str = "Accession no: A-77120\nCollected: 2024-03-14\nReported: 2024-03-20\nAMENDED REPORT";
const LOW_SODIUM: [&str; 4] = ["Sodium", "136", "mmol/L", "135 - 145"];

/// Each of Ana's results, as `139 mmol/L 2024-03-15`.
fn results(clinic: &Clinic) -> Vec<String> {
    let views = clinic.views("ana", Purpose::Display);
    let contents = views.iter().map(|view| view.fact.content());
    contents.map(|content| format!("{} {}", content.detail(), content.date().unwrap_or("undated"))).collect()
}

fn settle(clinic: &Clinic, document: DocumentId, order: DateOrder) {
    let answer = Settlement { date_order: Some(order), ..Settlement::default() };
    clinic.gateway.documents().settle(&clinic.operator, document, &answer).unwrap();
}

#[test]
fn an_amendment_that_corrects_the_date_supersedes_in_either_order() {
    let corrected = ["139 mmol/L 2024-03-14", "4.3 mmol/L 2024-03-14"];
    let [original, amended] = [ORIGINAL, CORRECTED].map(|heading| report(heading, &[SODIUM, POTASSIUM]));
    let clinic = Clinic::new();
    clinic.file(&original);
    assert_decided(&clinic.file(&amended).decisions[0].decision, Admit, "supersedes");
    assert_eq!(clinic.file(&format!("{original}\n")).decisions[0].decision.verdict, Hold);
    assert!(clinic.file(&format!("{amended}\n")).decisions[0].decision.repeated);
    assert_eq!(results(&clinic), corrected);
    clinic.assert_verifies();

    let clinic = Clinic::new();
    clinic.file(&amended);
    assert_decided(&clinic.file(&original).decisions[0].decision, Hold, "illegal-transition");
    assert_eq!(results(&clinic), corrected);
}

#[test]
fn a_corrected_date_is_found_in_a_long_history_and_in_a_feed() {
    let clinic = Clinic::new();
    for day in 0..90 {
        let collected = format!("{}-{:02}-{:02}", 2023 + day % 3, 4 + day / 28, 1 + day % 28);
        clinic.admit(with(sodium("139"), json!({"collected": collected, "accession": format!("B-{day}")})));
    }
    clinic.admit(with(sodium("137"), json!({"accession": "A-77120"})));
    let again = with(sodium("139"), json!({"accession": "A-77120", "collected": "2024-03-13", "status": "amended"}));
    assert_decided(&clinic.send(&clinic.feed, again), Admit, "supersedes");
    assert_decided(&clinic.file(&report(CORRECTED, &[SODIUM])).decisions[0].decision, Admit, "supersedes");
    assert_eq!(results(&clinic).len(), 91);
}

#[test]
fn a_correction_that_cannot_be_proved_is_for_a_reviewer_to_decide() {
    let unnumbered = |heading: &str| heading.replace("Accession no: A-77120\n", "");
    for (original, amended) in [
        (report(ORIGINAL, &[SODIUM]), report(CORRECTED, &[LOW_SODIUM])),
        (report(&unnumbered(ORIGINAL), &[SODIUM]), report(&unnumbered(CORRECTED), &[SODIUM])),
        (report(&unnumbered(ORIGINAL), &[SODIUM]), report(&unnumbered(CORRECTED), &[LOW_SODIUM])),
        // It does not say that it is amended.
        (report(ORIGINAL, &[SODIUM]), report(&CORRECTED.replace("AMENDED REPORT", ""), &[SODIUM])),
        (report(ORIGINAL, &[SODIUM]), report(&CORRECTED.replace("AMENDED", "FINAL"), &[LOW_SODIUM])),
    ] {
        let clinic = Clinic::new();
        clinic.file(&original);
        let held = clinic.file(&amended).decisions.remove(0).decision;
        assert_decided(&held, Hold, "may-correct-date");
        assert_eq!(results(&clinic), ["139 mmol/L 2024-03-15"]);

        assert_decided(&clinic.review(held.entry, Action::Approve, None).unwrap(), Admit, "supersedes");
        assert!(matches!(&results(&clinic)[..], [only] if only.ends_with("2024-03-14")));
        clinic.gateway.reviews().undo(&clinic.reviewer, held.entry, None).unwrap();
        let another_draw = clinic.queue("ana")[0].held().unwrap().write.with_fields(&[("status", "final")]).unwrap();
        assert_eq!(clinic.review(held.entry, Action::Correct(Box::new(another_draw)), None).unwrap().verdict, Admit);
        assert_eq!(results(&clinic).len(), 2);
    }
}

#[test]
fn other_draws_are_not_taken_for_a_correction() {
    for later in [
        ORIGINAL.replace("03-16", "03-18").replace("03-15", "03-17"),
        CORRECTED.replace("A-77120", "A-77121"),
        // The number is the patient's own, and the first report was printed before this specimen was taken.
        CORRECTED.replace("2024", "2025"),
    ] {
        let clinic = Clinic::new();
        clinic.file(&report(ORIGINAL, &[SODIUM]));
        clinic.file(&report(&later, &[SODIUM]));
        assert_eq!((results(&clinic).len(), clinic.queue("ana").len()), (2, 0), "{later}");
    }
}

#[test]
fn one_orders_daily_draws_are_not_taken_for_a_correction() {
    let clinic = Clinic::new();
    clinic.file(&report(ORIGINAL, &[SODIUM]));
    clinic.file(&report(&ORIGINAL.replace("03-16", "03-17").replace("03-15", "03-16"), &[LOW_SODIUM]));
    assert_eq!((results(&clinic).len(), clinic.queue("ana").len()), (2, 0));
}

#[test]
fn a_reprint_adds_no_result_before_or_after_its_date_is_settled() {
    let print = |copy: u8| report(&format!("Collected: 03/04/2024 08:10\nCopy {copy}"), &[SODIUM]);
    let clinic = Clinic::new();
    let [first, second] = [1, 2].map(|copy| clinic.file(&print(copy)).document);
    assert_eq!(results(&clinic), ["139 mmol/L undated"]);
    settle(&clinic, first, DateOrder::DayFirst);
    clinic.file(&print(3));
    assert_eq!(results(&clinic), ["139 mmol/L 2024-04-03"]);
    settle(&clinic, second, DateOrder::DayFirst);
    assert!(clinic.gateway.documents().recheck(&clinic.operator, None, true).unwrap().0.differences.is_empty());
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Document(first), true).unwrap();
    assert_eq!(results(&clinic), ["139 mmol/L 2024-04-03"]);

    clinic.file(&print(4).replace("08:10", "16:40"));
    clinic.file(&print(5).replace("03/04", "05/04"));
    assert_eq!((results(&clinic).len(), clinic.queue("ana").len()), (3, 0));
    clinic.assert_verifies();
}

#[test]
fn a_copy_with_a_clear_date_dates_the_result_until_it_is_recalled() {
    let clinic = Clinic::new();
    clinic.file(&report("Collected: 03/04/2024", &[SODIUM]));
    let clear = clinic.file(&report("Collected: 3 April 2024", &[SODIUM])).document;
    assert_eq!(results(&clinic), ["139 mmol/L 2024-04-03"]);
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Document(clear), true).unwrap();
    assert_eq!(results(&clinic), ["139 mmol/L undated"]);
}

#[test]
fn a_report_saved_again_keeps_the_date_that_a_person_gave_it() {
    let (clinic, text) = (Clinic::new(), report("Reported: 2024-03-16", &[SODIUM]));
    let answer = Settlement { date: Some(SuppliedDate::Printed), ..Settlement::default() };
    clinic.gateway.documents().settle(&clinic.operator, clinic.file(&text).document, &answer).unwrap();
    clinic.file(&text.replace('\n', "\r\n"));
    assert_eq!(results(&clinic), ["139 mmol/L 2024-03-16"]);
}
