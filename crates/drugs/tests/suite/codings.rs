use chartgate_drugs::{Coding, Formulary, Part, doses_differ, routes_differ};

use crate::{rxnorm, shown, words};

fn active(coding: Coding) -> Part {
    Part { codings: vec![coding], inactive: false }
}

#[test]
fn an_order_has_the_ingredients_of_its_name_its_codings_and_its_parts() {
    let excipient = Part { codings: vec![words("zorbitol")], inactive: true };
    for (name, codings, parts, expected) in [
        ("http://www.nlm.nih.gov/research/umls/rxnorm|11289", vec![], vec![], "warfarin"),
        ("Blood thinner", vec![rxnorm("11289")], vec![], "warfarin"),
        ("Warfarin", vec![rxnorm("999999999"), words("WARF5T")], vec![], "warfarin"),
        ("Tylenol", vec![words("acetaminophen / codeine")], vec![], "acetaminophen + codeine"),
        ("Dextrose 5% infusion", vec![], vec![active(rxnorm("703")), excipient], "amiodarone"),
        ("Metformin", vec![rxnorm("11289")], vec![], "metformin + warfarin?"),
        ("Advil Cold", vec![rxnorm("5640")], vec![], "ibuprofen?"),
        ("Saline", vec![words("zorbanex in saline")], vec![], "?"),
        ("Dextrose 5% infusion", vec![], vec![active(words("zorbanex"))], "?"),
        ("Heparin", vec![], vec![Part::default()], "heparin?"),
        ("http://example.org/local|11289", vec![], vec![], "?"),
    ] {
        assert_eq!(shown(&Formulary::built_in().resolve_coded(name, &codings, &parts)), expected, "{name}");
    }
}

#[test]
fn doses_differ_only_by_their_amounts() {
    for (one, other, differ) in [
        ("5 mg daily", "5mg 1 tablet every evening", false),
        ("5 mg", "2.5 mg, two tablets", false),
        ("1 g", "1,000 mg", false),
        ("0,125 mg", "125 mcg", false),
        ("5 mg", "one tablet", false),
        ("5 mg", "2.5 mg daily", true),
        ("5 mg", "5 mcg", true),
    ] {
        assert_eq!(doses_differ(one, other), differ, "{one} and {other}");
    }
    assert!(!routes_differ("p.o.", "Oral route") && !routes_differ("Zorbal", "zorbal"));
    assert!(routes_differ("oral", "IV") && routes_differ("zorbal", "otic"));
}
