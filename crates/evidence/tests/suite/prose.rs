//! Quotes from a synthetic letter.

use chartgate_evidence::prose::{Located, locate};
use chartgate_evidence::{Answers, read};
use chartgate_reader::{Options, read_in_process};

const LETTER: &str = "Dear colleague,

She takes ramipril 2.5 mg daily for her blood pressure, and this week we have begun metfor-
min 500 mg with meals. She denies any chest pain or palpitations, and has never had an attack of
gout. She was treated for non-Hodgkin lymphoma. Her mother has coeliac disease. Warfarin
was stopped in May. Possible asthma. Sie hat keine Penicillinallergie. Z.n. Myokardinfarkt.

Family history:
- Breast cancer

Medication:
- Aspirin 75 mg
\x0c
Continue aspirin 75 mg.
<!-- She takes morphine. -->";

fn located(quote: &str, term: &str) -> Located {
    let document = read_in_process(LETTER.as_bytes(), &Options::default()).expect("text");
    locate(&read(&document, &Answers::default()), quote, term)
}

#[test]
fn a_quote_is_placed_across_a_hyphenated_line_break() {
    let found = located("we have begun Metformin 500mg", "metformin");
    let place = found.place.expect("a place");
    assert_eq!((place.page, place.boxes.len(), found.findings), (1, 2, vec![]));
    assert!(place.text.starts_with("She takes ramipril"));
}

#[test]
fn each_fault_and_cue_has_its_finding() {
    let cases: [(&str, &str, &[&str]); 16] = [
        ("ramipril 2.5 mg daily", "Ramipril", &[]),
        ("treated for non-Hodgkin lymphoma", "non-Hodgkin lymphoma", &[]),
        ("Continue aspirin", "aspirin", &[]),
        ("ramipril 25 mg", "ramipril", &["quote-absent"]),
        ("5 mg daily", "ramipril", &["quote-absent"]),
        ("takes morphine", "morphine", &["quote-absent"]),
        ("", "", &["quote-absent"]),
        ("Aspirin 75 mg", "aspirin", &["quote-repeated"]),
        ("ramipril 2.5 mg", "metformin", &["quote-lacks-term"]),
        ("gout", "gout", &["quote-negated"]),
        ("Penicillinallergie", "Penicillinallergie", &["quote-negated"]),
        ("coeliac disease", "coeliac disease", &["quote-other-person"]),
        ("Breast cancer", "breast cancer", &["quote-other-person"]),
        ("Warfarin", "warfarin", &["quote-past"]),
        ("Myokardinfarkt", "Myokardinfarkt", &["quote-past"]),
        ("asthma", "asthma", &["quote-uncertain"]),
    ];
    for (quote, term, expected) in cases {
        let codes: Vec<_> = located(quote, term).findings.into_iter().map(|finding| finding.code).collect();
        assert_eq!(codes, expected, "{quote}");
    }
}
