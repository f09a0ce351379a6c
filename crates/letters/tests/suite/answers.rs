//! What a claim's sender and a reviewer are told.

use chartgate_evidence::claim::parse_claims;
use serde_json::json;

use crate::{check, checker};

const LETTER: &str = "Date: 2024-03-20

History:
She denies chest pain or palpitations, but reports dyspnea. Her mother had breast cancer. Pneumonia was ruled out.
Her potassium was 5.9 mmol/L. We will start allopurinol 100 mg daily and stop ibuprofen.

Discharge medications:
1. Apixaban 5 mg p.o. b.i.d.
2. Metformin 500 mg 1-0-1

Immunizations:
Vaccine      Date given    CVX
Varicella    2020-04-23    21
MMR          2020-04-23    146
";

fn codes(claim: &str) -> Vec<String> {
    check(&checker(LETTER), claim).findings.into_iter().map(|finding| finding.code.into_owned()).collect()
}

#[test]
fn a_wrong_dose_an_invented_drug_and_a_true_claim_get_different_answers() {
    assert_eq!(codes("medication apixaban | dose 5 mg | quote Apixaban 5 mg"), [""; 0]);
    assert_eq!(codes("medication apixaban | dose 50 mg | quote Apixaban 5 mg"), ["field-differs"]);
    assert_eq!(codes("medication edoxaban | dose 5 mg | quote Apixaban 5 mg"), ["item-absent"]);
    assert_eq!(codes("medication apixaban | quote Metformin 500 mg"), ["quote-elsewhere"]);
    assert_eq!(codes("medication apixaban | quote Apixaban 50 mg"), ["quote-absent"]);
    assert_eq!(codes("medication apixaban | page 2"), ["page-differs"]);
}

#[test]
fn a_held_claim_is_shown_what_the_item_says() {
    let answer = check(&checker(LETTER), "medication apixaban | dose 50 mg | route oral | frequency daily | brand x");
    assert_eq!(
        (answer.unproved, answer.ignored),
        (vec!["dose".to_owned(), "frequency".into()], vec!["brand".to_owned()])
    );
    let proved = serde_json::to_value(answer.proved).unwrap();
    let shown = ["kind", "drug", "dose", "route", "times_per_day", "status", "page", "section"].map(|key| &proved[key]);
    assert_eq!(
        json!(shown),
        json!(["medication", "Apixaban", "5 mg", "oral", 2.0, "active", 1, "Discharge medications"])
    );
}

#[test]
fn a_sentence_is_located_compared_and_never_admitted() {
    let expected: [(&str, &[&str], &str); 6] = [
        ("medication allopurinol | dose 100 mg | frequency once daily | status active", &[], "We will start"),
        ("medication allopurinol | dose 300 mg | frequency once daily", &["dose"], "We will start"),
        ("medication ibuprofen | status active", &["status"], "We will start"),
        ("medication ibuprofen | status stopped", &[], "We will start"),
        ("lab potassium | value 5.9 | unit mmol/L", &[], "Her potassium"),
        ("lab potassium | value 4.9 | unit mmol/L", &["value"], "Her potassium"),
    ];
    for (claim, unproved, start) in expected {
        let answer = check(&checker(LETTER), claim);
        assert!(!answer.admitted && answer.passage.unwrap().text.starts_with(start), "{claim}");
        assert_eq!(answer.unproved, unproved, "{claim}");
    }
}

#[test]
fn a_denial_reaches_over_a_list_and_no_further() {
    let has = |claim, code: &str| codes(claim).contains(&code.to_owned());
    assert!(has("diagnosis palpitations", "quote-negated") && has("diagnosis pneumonia", "quote-negated"));
    assert!(has("diagnosis breast cancer", "quote-other-person"));
    assert_eq!(codes("diagnosis dyspnea"), ["only-in-prose"]);
}

#[test]
fn a_printed_cvx_code_counts_only_if_it_fits_the_name() {
    assert_eq!(codes("immunization varicella | cvx 21"), [""; 0]);
    assert_eq!(codes("immunization MMR | cvx 146"), ["field-differs"]);
}

#[test]
fn items_that_no_claim_covers_are_noted() {
    let claims = parse_claims(br#"{"kind": "medication", "drug": "apixaban"}"#).unwrap();
    let omitted = checker(LETTER).check_all(&claims).omitted;
    assert_eq!(omitted.len(), 3);
    assert_eq!(omitted[0].message, "Page 1 also has \"Metformin 500 mg 1-0-1\".");
    assert_eq!(checker(LETTER).letter().items().filter(|(_, item)| item.findings.is_empty()).count(), 4);
    assert_eq!(checker(LETTER).letter().date(), Some("2024-03-20"));
}

#[test]
fn a_laboratory_report_is_judged_by_its_rows_alone() {
    let report = checker(
        "Diagnosis: anemia\n\nResults\nTest      Result   Unit     Range\nSodium    139      mmol/L   135 - 145\n",
    );
    let answer = check(&report, "lab Sodium | value 135");
    assert_eq!((answer.findings[0].code.as_ref(), answer.passage), ("value-differs", None));
}

#[test]
fn odd_text_gives_answers_and_no_panic() {
    let pieces: Vec<&str> = LETTER
        .split(' ')
        .chain(["(", ")", ":", "\n", "\n\n", "  ", ",", "½", "µ", "-", "/", "1", ".", "and"])
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..150 {
        let middle: Vec<&str> =
            (0..30).map(|_| pieces[random.usize(..pieces.len()).max(random.usize(..pieces.len()))]).collect();
        let heading = ["Medications", "Allergies", "Problems", "Vital signs", "Vaccines"][random.usize(..5)];
        let checker = checker(&format!("{heading}:\n{}", middle.join(" ")));
        assert!(checker.letter().items().all(|(_, item)| item.excerpt.page == 1));
        assert!(!check(&checker, "medication apixaban | dose 7 mg | quote 5 mg").admitted);
        assert!(!check(&checker, "lab potassium | value 7").admitted);
    }
}
