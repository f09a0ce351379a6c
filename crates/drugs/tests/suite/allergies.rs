use chartgate_drugs::{Denial, Formulary, denies_allergies};

#[test]
fn a_drug_conflicts_by_ingredient_or_class() {
    let formulary = Formulary::built_in();
    for (allergy, ingredient, conflicts) in [
        ("PCN", "piperacillin", true),
        ("Penicillins (hives)", "amoxicillin", true),
        ("Augmentin", "ampicillin", true),
        ("sulfa drugs", "sulfamethoxazole", true),
        ("NSAIDs", "ketorolac", true),
        ("Lasix", "furosemide", true),
        ("codeine", "morphine", true),
        ("opiates", "fentanyl", true),
        ("beta-lactams", "meropenem", true),
        ("codeine", "fentanyl", false),
        ("penicillin", "meropenem", false),
        ("penicillamine", "amoxicillin", false),
        ("morphine sulfate", "sulfamethoxazole", false),
        ("atorvastatin calcium", "calcium", false),
    ] {
        let keys = formulary.allergen_keys(ingredient);
        let meet = formulary.allergens(allergy).iter().any(|key| keys.contains(key));
        assert_eq!(meet, conflicts, "{allergy} and {ingredient}");
    }
}

#[test]
fn foods_and_denials_have_no_keys() {
    for substance in ["peanuts", "shellfish", "latex", "NKDA", ""] {
        assert!(Formulary::built_in().allergens(substance).is_empty(), "{substance}");
    }
}

#[test]
fn denials_are_told_from_allergies() {
    for (text, expected) in [
        ("NKDA", Some(Denial::Drugs)),
        ("n.k.d.a.", Some(Denial::Drugs)),
        ("No known drug allergies", Some(Denial::Drugs)),
        ("No known allergy (situation)", Some(Denial::All)),
        ("NKA", Some(Denial::All)),
        ("None", Some(Denial::All)),
        ("No known food allergies", None),
        ("NKDA except penicillin", None),
        ("drug allergy", None),
        ("unknown", None),
        ("", None),
    ] {
        assert_eq!(denies_allergies(text), expected, "{text}");
    }
}
