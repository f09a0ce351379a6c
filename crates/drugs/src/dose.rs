//! Compares two wordings of a dose or of a route.

use crate::words::Words;

/// Units with their kind, and their size within it.
const UNITS: [(&[&str], u8, f64); 7] = [
    (&["mg", "milligram", "milligrams"], 0, 1.0),
    (&["g", "gm", "gram", "grams"], 0, 1000.0),
    (&["mcg", "ug", "μg", "microgram", "micrograms"], 0, 0.001),
    (&["unit", "units", "unt", "u", "iu"], 1, 1.0),
    (&["ml", "cc"], 2, 1.0),
    (&["meq"], 3, 1.0),
    (&["mmol"], 4, 1.0),
];
const COUNTED: [&str; 5] = ["tab", "cap", "pill", "puff", "patch"];
const ROUTES: [&[&str]; 6] = [
    &["oral", "orally", "po", "mouth"],
    &["iv", "intravenous", "intravenously", "ivp", "ivpb"],
    &["im", "intramuscular", "intramuscularly"],
    &["sc", "sq", "subq", "subcut", "subcutaneous", "subcutaneously"],
    &["pr", "rectal", "rectally"],
    &["sl", "sublingual"],
];

/// Whether both state amounts of the same kind, and none of them match. `5 mg daily` and `2.5 mg, 2 tablets` do not
/// differ.
pub fn doses_differ(one: &str, other: &str) -> bool {
    let (ours, theirs) = (amounts(one), amounts(other));
    let mut pairs = ours.iter().flat_map(|a| theirs.iter().filter(|b| a.0 == b.0).map(|b| (a.1, b.1))).peekable();
    pairs.peek().is_some() && pairs.all(|(a, b)| (a - b).abs() > 1e-9 * a.abs())
}

/// Whether they are neither the same words nor names of one known route.
pub fn routes_differ(one: &str, other: &str) -> bool {
    let (ours, theirs) = (Words::new(one), Words::new(other));
    let route = |words: &Words| {
        let joined = words.as_str().replace(' ', "");
        ROUTES.iter().position(|names| words.as_str().split(' ').chain([&*joined]).any(|word| names.contains(&word)))
    };
    ours.as_str() != theirs.as_str() && route(&ours).is_none_or(|known| Some(known) != route(&theirs))
}

/// Each amount with its kind, alone and times the number of tablets.
fn amounts(text: &str) -> Vec<(u8, f64)> {
    let words = Words::new(text);
    let (mut amounts, mut count) = (Vec::new(), None);
    for (number, next) in (0..words.len()).filter_map(|at| Some((number(words.text(at)?)?, words.text(at + 1)?))) {
        match UNITS.iter().find(|(names, ..)| names.contains(&next)) {
            Some((_, kind, size)) => amounts.push((*kind, number * size)),
            None if next == "x" || COUNTED.iter().any(|form| next.starts_with(form)) => count = count.or(Some(number)),
            None => {}
        }
    }
    let totals: Vec<_> = amounts.iter().filter_map(|&(kind, amount)| Some((kind, amount * count?))).collect();
    [amounts, totals].concat()
}

fn number(word: &str) -> Option<f64> {
    let spelt = ["one", "two", "three", "four"].iter().zip(1..).find(|(name, _)| **name == word);
    let groups_thousands = word.rsplit_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0");
    let digits = || word.replace(',', if groups_thousands { "" } else { "." }).parse().ok();
    spelt.map(|(_, value)| f64::from(value)).or_else(|| digits().filter(|value: &f64| value.is_finite()))
}
