//! Statements that a patient has no allergies.

use crate::words::Words;

/// How much an entry such as `NKDA` denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    /// Allergies to drugs.
    Drugs,
    /// Allergies to anything.
    All,
}

/// Whether the whole text denies allergies. One that names a substance, as `NKDA except penicillin` does, denies none.
pub fn denies_allergies(text: &str) -> Option<Denial> {
    let words = Words::new(text);
    // `N.K.D.A.` is `NKDA`.
    let is_spelt_out = words.as_str().split(' ').all(|word| word.len() == 1);
    let text = if is_spelt_out { words.as_str().replace(' ', "") } else { words.as_str().to_owned() };
    let (mut negated, mut drugs, mut foods) = (false, false, false);
    for word in text.split(' ') {
        match word {
            "nkda" | "nkma" | "nkdas" => (negated, drugs) = (true, true),
            "nkfda" | "nkdfa" => (negated, drugs, foods) = (true, true, true),
            "nka" | "no" | "none" | "nil" | "denies" | "denied" | "negative" | "without" => negated = true,
            "drug" | "drugs" | "medication" | "medications" | "medicine" | "medicines" | "med" | "meds" => drugs = true,
            "food" | "foods" | "environmental" | "latex" => foods = true,
            "known" | "allergy" | "allergies" | "allergic" | "allergens" | "intolerance" | "intolerances"
            | "adverse" | "reaction" | "reactions" | "history" | "hx" | "of" | "to" | "or" | "and" | "any" | "has"
            | "patient" | "pt" | "reports" | "reported" | "active" | "situation" => {}
            _ => return None,
        }
    }
    match (negated, drugs, foods) {
        (true, true, false) => Some(Denial::Drugs),
        (true, true, true) | (true, false, false) => Some(Denial::All),
        // `No known food allergies` says nothing of drugs.
        (true, false, true) | (false, ..) => None,
    }
}
