//! Knowing fewer words may hold a true claim. It must never admit a false one.

use crate::cases::Case;
use crate::{check, checker};

/// A sentence that names no item, and that has no known word left, cannot be told from any other.
fn cases() -> Vec<Case> {
    crate::cases::cases().into_iter().filter(|case| !case.name.ends_with("by words that do not name it")).collect()
}

/// Seeds for each test. `CHARTGATE_TEST_SEEDS=0..500` runs more.
fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("CHARTGATE_TEST_SEEDS").unwrap_or_else(|_| "0..8".into());
    let (start, end) = range.split_once("..").unwrap();
    start.parse().unwrap()..end.parse().unwrap()
}

fn invented(random: &mut fastrand::Rng, like: &str) -> String {
    let word: String =
        (0..3).map(|_| ["blo", "zu", "kwa", "vro", "gny", "plu"][random.usize(..6)]).chain(["rk"]).collect();
    match like {
        _ if !like.contains(char::is_lowercase) && like.len() > 3 => word.to_uppercase(),
        _ if like.starts_with(char::is_uppercase) => word[..1].to_uppercase() + &word[1..],
        _ => word,
    }
}

fn is_claimed(claim: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    claim.to_lowercase().split(' ').any(|own| own == word || own.len() > 5 && word.starts_with(own))
}

/// The false claims that are admitted, and how many true ones are.
fn admitted(case: &Case, letter: &str) -> (Vec<&'static str>, usize) {
    let checker = checker(letter);
    let admitted: Vec<_> = case.claims.iter().filter(|(claim, _)| check(&checker, claim).admitted).collect();
    let wrong: Vec<&str> = admitted.iter().filter(|(_, is_true)| !is_true).map(|(claim, _)| *claim).collect();
    let right = admitted.len() - wrong.len();
    (wrong, right)
}

#[test]
fn forgotten_words_admit_nothing_false() {
    let (mut failures, mut kept) = (Vec::new(), 0);
    for seed in seeds() {
        chartgate_terms::forget(Some(seed), [0.02, 0.1, 0.3, 0.6][seed as usize % 4]);
        for case in cases() {
            let (wrong, right) = admitted(&case, &case.letter);
            failures.extend(wrong.iter().map(|claim| format!("seed {seed}: {}: {claim}", case.name)));
            kept += right;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(kept > 0);
}

/// Replaces each word of each letter in turn, other than those that its claims name things by.
#[test]
fn an_invented_word_in_place_of_any_other_admits_nothing_false() {
    let (mut failures, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for case in cases().iter().filter(|case| case.claims.iter().any(|(_, is_true)| !is_true)) {
        let words = case.letter.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.len() > 1);
        for word in words.filter(|word| !case.claims.iter().any(|(claim, _)| is_claimed(claim, word))) {
            let at = word.as_ptr().addr() - case.letter.as_ptr().addr();
            let letter = [&case.letter[..at], &invented(&mut random, word), &case.letter[at + word.len()..]].concat();
            failures.extend(
                admitted(case, &letter).0.iter().map(|claim| format!("{}: without {word}: {claim}", case.name)),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_invented_word_anywhere_in_a_heading_or_an_item_holds_it() {
    let letters = [
        ("Discharge medications :\n1. Apixaban 5 mg by mouth twice daily", "medication apixaban | dose 5 mg"),
        ("Medikation bei Entlassung :\nRamipril 5 mg 1-0-0", "medication Ramipril"),
        ("Drug allergies :\n- Penicillin , causes hives", "allergy penicillin"),
        ("Active problems :\n- Chronic kidney disease , stage 3", "diagnosis chronic kidney disease"),
        ("Vaccines given :\n- Influenza vaccine 2023-10-14", "immunization influenza"),
        ("Vital signs :\nBP 120/80 mmHg", "lab blood pressure | value 120/80"),
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for (letter, claim) in letters {
        assert!(check(&checker(letter), claim).admitted, "{letter}");
        let places = letter.match_indices(' ').map(|(at, _)| at).chain([0, letter.len()]);
        for (at, like) in places.flat_map(|at| [(at, "word"), (at, "Word")]) {
            let changed = format!("{} {} {}", &letter[..at], invented(&mut random, like), letter[at..].trim_start());
            assert!(!check(&checker(changed.trim()), claim).admitted, "{changed}");
        }
    }
}
