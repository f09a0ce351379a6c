//! Tests for the antibody to one allergen.

use crate::Unit;
use crate::loinc::wording;

/// Rewrites an allergen test into the usual form: `Allergen, Food, Peanut` in kU/L and `F013-IgE Peanut` both become
/// `Peanut IgE`. `None` if the allergen's name is missing.
pub fn specific_antibody<'a>(printed: &[&'a str], unit: Option<&str>) -> Option<Vec<&'a str>> {
    let is_specific = printed.iter().any(|word| *word == "@allergen" || catalogue_letter(word).is_some());
    // Keep what the catalogue letter says: rye grass and walnut trees are different allergens from the foods.
    let mut words: Vec<&str> = Vec::from_iter(printed.iter().filter_map(|&word| match catalogue_letter(word) {
        Some('g') => Some("grass"),
        Some('t') => Some("tree"),
        Some(_) => None,
        None => Some(word),
    }));
    let is_of_ige =
        unit.and_then(Unit::parse).zip(Unit::parse("kU/L")).is_some_and(|(unit, usual)| unit.same_as(&usual));
    if is_of_ige && !words.iter().any(|word| word.starts_with("ig") && word.len() <= 4) {
        words.push("ige");
    }
    let names_allergen =
        wording::significant(&words).iter().any(|word| !matches!(*word, "ige" | "igg" | "antibody" | "total"));
    (names_allergen || !is_specific).then_some(words)
}

/// The letter of a number such as `f13`, which says what kind of allergen it is.
fn catalogue_letter(word: &str) -> Option<char> {
    let number = word.strip_prefix(['c', 'd', 'e', 'f', 'g', 'i', 'k', 'm', 't', 'w'])?;
    word.chars().next().filter(|_| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
}
