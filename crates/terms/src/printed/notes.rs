//! Strips what is printed with a test's name but is not part of it: a reflex note, the order's name, or the unit.

use super::words::is_analyte;
use crate::{Dimension, Unit, fold};

/// What follows these names a follow-up test, which is run only if this result calls for it.
const REFLEX_NOTES: [&str; 9] = [
    "rfx on",
    "rfx to",
    "rflx on",
    "rflx to",
    "reflex if",
    "reflex on",
    "reflex to",
    "with egfr",
    "with estimated gfr",
];
/// Names of orders that include an ordinary test, as in `IgA (celiac)`.
const ORDERS: [&str; 6] = ["(celiac)", "(coeliac)", "(drug screen)", "(for clearance)", "(ms panel)", "(serial)"];
const WITH: [&str; 4] = [" with ", " w/ ", " w/", " w "];
const REFLEX: [&str; 4] = ["reflex", "rflx", "rfx", "refl "];

/// Removes the notes from a folded name.
pub fn without_notes(mut text: String, unit: Option<&str>) -> String {
    let with_reflex = WITH.iter().filter_map(|with| {
        text.match_indices(with)
            .map(|(at, _)| at)
            .find(|at| REFLEX.iter().any(|word| text[at + with.len()..].starts_with(word)))
    });
    let note = REFLEX_NOTES.iter().filter_map(|note| text.find(note)).chain(with_reflex).min();
    text.truncate(note.unwrap_or(text.len()));
    // `Calcium for PTH` says which order the result belongs to.
    if let Some(at) = text.find(" for ").filter(|&at| is_analyte(&text[at + 5..]) && is_analyte(&text[..at])) {
        text.truncate(at);
    }
    if let Some(order) = ORDERS.iter().find(|order| text.ends_with(*order)) {
        text.truncate(text.len() - order.len());
    }
    // `(R)` marks a brand, or a random sample.
    without_unit(without_dots(&text.replace("(r)", " ")), unit)
}

/// `R.D.W.` as `RDW`.
fn without_dots(text: &str) -> String {
    let is_initials = |word: &str| {
        let mut letters = word.trim_matches(['(', ')', ',', '.']).split('.');
        letters.clone().count() > 2 && letters.all(|letter| matches!(letter.as_bytes(), [b'a'..=b'z']))
    };
    let words = text.split(' ').map(|word| if is_initials(word) { word.replace('.', "") } else { word.to_owned() });
    words.collect::<Vec<_>>().join(" ")
}

/// Takes the result's own unit out of its name: `HCV RNA (IU/mL)`, `RBC/HPF`.
fn without_unit(mut text: String, unit: Option<&str>) -> String {
    let Some(printed) = unit else { return text };
    let folded = fold(printed);
    // A percentage is part of the name, and one letter may be a specimen.
    if folded.len() > 1 {
        text = text.replace(&format!("({folded})"), " ");
        let bare = [" in ", ", "].iter().find_map(|mark| text.strip_suffix(&format!("{mark}{folded}")));
        text.truncate(bare.map_or(text.len(), str::len));
    }
    // `HIV RNA (log copies/mL)`, however the unit's own cell spells it.
    let is_own = |part: &str| Unit::parse(part).zip(Unit::parse(printed)).is_some_and(|(own, unit)| own.same_as(&unit));
    if let Some(at) = text.rfind("log").filter(|&at| is_own(text[at..].trim_end_matches(')'))) {
        text.truncate(at);
    }
    let Some(unit) = Unit::parse(printed) else {
        // Only at the end, since `IV` and `U` are also words.
        return text.strip_suffix(&format!(" {folded}")).map(str::to_owned).unwrap_or(text);
    };
    // `Hb%` is given in g%, and is no percentage.
    if printed.ends_with('%') && unit.dimension() != Dimension::FRACTION {
        text.retain(|letter| letter != '%');
    }
    let is_unit =
        |part: &&str| (part.contains('/') || part.len() > 3) && Unit::parse(part).is_some_and(|own| own.same_as(&unit));
    let words = || text.split([' ', ',', '(', ')', '[', ']']);
    let found = words().filter_map(|word| word.get(word.find('/')?..)).chain(words()).find(is_unit);
    if let Some(found) = found.map(str::to_owned) {
        text = text.replacen(&found, " ", 1);
    }
    text
}
