use chartgate_drugs::{AllergyReading, Category, Coding, Formulary, Part};

use crate::{rxnorm, snomed, words};

fn read(text: &str) -> AllergyReading {
    Formulary::built_in().read_allergy(text, &[], &[])
}

fn meets(reading: &AllergyReading, drug: &str) -> bool {
    let formulary = Formulary::built_in();
    let ingredients = formulary.resolve(drug).ingredients;
    assert!(!ingredients.is_empty(), "{drug}");
    ingredients.iter().flat_map(|one| formulary.allergen_keys(one.name())).any(|key| reading.keys.contains(&key))
}

#[test]
fn a_drug_conflicts_by_ingredient_or_class() {
    for (allergy, drug, conflicts) in [
        ("PCN", "piperacillin", true),
        ("Penicillins (hives)", "amoxicillin", true),
        ("Augmentin", "ampicillin", true),
        ("sulfa drugs", "sulfamethoxazole", true),
        ("NSAIDs", "ketorolac", true),
        ("Lasix", "furosemide", true),
        ("codeine", "morphine", true),
        ("Tylenol 3", "codeine", true),
        ("opiates", "fentanyl", true),
        ("beta-lactams", "meropenem", true),
        ("procaine", "procaine penicillin", true),
        ("iron", "iron sucrose", true),
        ("dextrose", "D5W", true),
        ("procaine", "penicillin G", false),
        ("codeine", "fentanyl", false),
        ("penicillin", "meropenem", false),
        ("penicillamine", "amoxicillin", false),
        ("morphine sulfate", "sulfamethoxazole", false),
        ("atorvastatin calcium", "calcium", false),
        ("citalopram", "sertraline", false),
    ] {
        assert_eq!(meets(&read(allergy), drug), conflicts, "{allergy} and {drug}");
    }
}

#[test]
fn the_same_active_substance_conflicts_in_both_directions() {
    for pair in [
        ["acyclovir", "Valtrex"],
        ["fluorouracil", "capecitabine"],
        ["modafinil", "armodafinil"],
        ["venlafaxine", "desvenlafaxine"],
        ["azathioprine", "mercaptopurine"],
        ["hydroxyzine", "levocetirizine"],
        ["aprepitant", "fosaprepitant"],
        ["Adderall", "Vyvanse"],
        ["Benadryl", "Dramamine"],
    ] {
        assert!(meets(&read(pair[0]), pair[1]) && meets(&read(pair[1]), pair[0]), "{pair:?}");
    }
}

#[test]
fn a_denial_of_a_whole_kind_has_no_keys() {
    use Category::{All, Drugs, Environment, Foods};
    for (text, expected) in [
        ("NKDA", &[Drugs][..]),
        ("n.k.d.a.", &[Drugs]),
        ("No known drug allergies", &[Drugs]),
        ("Drug allergies: none", &[Drugs]),
        ("No known allergy (situation)", &[All]),
        ("No known drug or food allergies", &[All]),
        ("NKA", &[All]),
        ("None", &[All]),
        ("No known food allergies", &[Foods]),
        ("No known environmental allergy", &[Environment]),
        ("NKDA except penicillin", &[]),
        ("NKDA, food allergies", &[]),
        ("NKDA, rash with antibiotics", &[]),
        ("NKDA?", &[]),
        ("Allergies not known", &[]),
        ("Not known", &[]),
        ("Drug allergy, no reaction", &[]),
        ("drug allergy", &[]),
        ("unknown", &[]),
        ("", &[]),
    ] {
        let reading = read(text);
        assert_eq!(reading.denied_categories, expected, "{text}");
        assert!(expected.is_empty() || (reading.keys.is_empty() && reading.complete), "{text}");
    }
}

#[test]
fn only_a_clause_that_is_understood_word_for_word_excuses_a_drug() {
    for (text, conflicts) in [
        ("No known cefazolin allergy", false),
        ("Not allergic to cefazolin", false),
        ("Denies allergy to sulfa, cefazolin or codeine", false),
        ("Cefazolin allergy: none", false),
        ("Cefazolin allergy ruled out", false),
        ("PENICILLINS (hives); tolerates cefazolin", false),
        ("Penicillin - rash, but has tolerated cefazolin in the past", false),
        ("penicillin allergy tolerates cefazolin", false),
        ("Penicillin (cefazolin OK)", false),
        ("No cefazolin", true),
        ("No cefazolin - allergic", true),
        ("NKDA cefazolin", true),
        ("No known allergies except cefazolin", true),
        ("No known penicillin allergy, cefazolin", true),
        ("Does not tolerate cefazolin", true),
        ("Cefazolin not tolerated", true),
        ("Cefazolin poorly tolerated", true),
        ("Barely tolerates cefazolin", true),
        ("Tolerated cefazolin, then hives", true),
        ("Penicillin; tolerates cefazolin (zorbly)", true),
        ("Tolerates low dose cefazolin", true),
        ("Cefazolin (no reaction)", true),
        ("No cefazolin allergy?", true),
        ("Cefazolin; tolerates cefazolin", true),
    ] {
        assert_eq!(meets(&read(text), "cefazolin"), conflicts, "{text}");
    }
    assert!(meets(&read("PENICILLINS (hives); tolerates cefazolin"), "amoxicillin"));
}

#[test]
fn an_invented_word_anywhere_never_hides_an_allergen_and_is_reported() {
    for text in
        ["Penicillin (hives); tolerates cefazolin", "No known sulfa allergy. Allergic to penicillin", "NKDA but PCN"]
    {
        let words: Vec<_> = text.split(' ').collect();
        for at in 0..=words.len() {
            let changed = [&words[..at], &["zorbly"], &words[at..]].concat().join(" ");
            let reading = read(&changed);
            assert!(meets(&reading, "amoxicillin") && !reading.complete, "{changed}");
        }
    }
}

#[test]
fn what_may_be_an_unknown_drug_is_not_complete() {
    for (text, complete) in [
        ("Allergy to peanuts", true),
        ("Latex (substance)", true),
        ("Food allergy", true),
        ("Sulfa antibiotics - rash", true),
        ("Amoxicilin", false),
        ("Drug allergy", false),
        ("Antibiotics", false),
        ("Penicillin and other antibiotics", false),
        ("http://example.org/local|723", false),
    ] {
        assert_eq!(read(text).complete, complete, "{text}");
    }
}

#[test]
fn every_coding_and_reaction_counts() {
    let read = |name, codings: &[Coding], parts: &[Part]| Formulary::built_in().read_allergy(name, codings, parts);
    let reaction = [Part { codings: vec![words("Amoxicillin")], inactive: false }];
    for reading in [
        read("http://www.nlm.nih.gov/research/umls/rxnorm|723", &[], &[]),
        read("Antibiotic given in 2019", &[rxnorm("723")], &[]),
        read("Allergie", &[rxnorm("999999999"), snomed("91936005")], &[]),
        read("Drug allergy", &[], &reaction),
        read("Codeine", &[], &reaction),
        read("NKDA", &[rxnorm("723")], &[]),
        read("Penicillin", &[snomed("716186003")], &[]),
    ] {
        assert!(meets(&reading, "amoxicillin") && reading.complete && !reading.is_denial(), "{reading:?}");
    }
    assert!(!read("Zorbanex", &[snomed("716186003")], &[]).complete);
    assert!(!read("Codeine", &[], &[Part { codings: vec![rxnorm("999999999")], inactive: false }]).complete);
}
