use chartgate_drugs::Formulary;

use crate::resolved;

fn assert_resolved(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(resolved(Formulary::built_in(), text), *expected, "{text}");
    }
}

#[test]
fn brands_quantities_and_spellings_give_the_ingredient() {
    assert_resolved(&[
        ("2 ML - DIGOXIN 0.25 MG/ML", "digoxin"),
        ("Lanoxin", "digoxin"),
        ("\u{feff}hydrALAZINE\u{a0}25mg\r\n", "hydralazine"),
        ("Paracétamol 500 mg", "acetaminophen"),
        ("Ｗａｒｆａｒｉｎ", "warfarin"),
        ("Vitamin B-12 250 µg", "cyanocobalamin"),
        ("5-ASA", "mesalamine"),
        ("METOPROLOL TARTR", "metoprolol"),
        ("Take 1 tablet of Coumadin by mouth every evening", "warfarin"),
    ]);
}

#[test]
fn combinations_give_every_ingredient() {
    assert_resolved(&[
        ("Augmentin 875", "amoxicillin + clavulanate"),
        ("oxyCODONE/APAP 5-325", "acetaminophen + oxycodone"),
        ("Tylenol #3", "acetaminophen + codeine"),
        ("Tylenol 3 times daily", "acetaminophen"),
        ("Claritin-D", "loratadine + pseudoephedrine"),
        ("lidocaine 1% without epinephrine", "lidocaine"),
    ]);
}

#[test]
fn a_number_after_a_brand_is_a_known_product_a_quantity_or_unchecked() {
    assert_resolved(&[
        ("Tylenol 3", "acetaminophen + codeine"),
        ("TYLENOL No. 4 tablet", "acetaminophen + codeine"),
        ("Tylenol-3 1 tab q6h prn", "acetaminophen + codeine"),
        ("APAP #2", "acetaminophen + codeine"),
        ("Acetaminophen-Codeine #3", "acetaminophen + codeine"),
        ("Fiorinal 3", "aspirin + butalbital + caffeine + codeine"),
        ("Zantac 360", "famotidine"),
        ("Tylenol 1 g", "acetaminophen"),
        ("Tylenol 1-2 tablets", "acetaminophen"),
        ("Tylenol 2 tablets", "acetaminophen"),
        ("Tylenol 500 mg #30", "acetaminophen"),
        ("Voltaren 1% gel", "diclofenac"),
        ("Lasix 40", "furosemide"),
        ("warfarin 2", "warfarin"),
        ("Tylenol 3 tablets", "acetaminophen?"),
        ("Tylenol tablet #3", "acetaminophen?"),
        ("Tylenol #5", "acetaminophen?"),
        ("Tylenol 300/30", "acetaminophen?"),
        ("Bufferin 3", "aspirin?"),
        ("aspirin #3", "aspirin?"),
        ("Diovan 160/12.5 mg", "valsartan?"),
        ("Panadol Night", "acetaminophen?"),
    ]);
}

#[test]
fn salts_and_diluents_are_not_the_drug() {
    assert_resolved(&[
        ("losartan potassium", "losartan"),
        ("dexamethasone sodium phosphate", "dexamethasone"),
        ("sodium phosphate 15 mmol", "sodium phosphate"),
        ("calcium carbonate 1250 mg (500 mg calcium)", "calcium carbonate"),
        ("amiodarone 450 mg in dextrose 5% 250 mL", "amiodarone"),
        ("D5NS with KCl 20 mEq", "potassium chloride"),
        ("dextrose 10% in water", "glucose"),
        ("sterile water", "water"),
        ("digoxin immune fab", "digoxin immune fab"),
    ]);
}

#[test]
fn what_is_not_understood_is_unchecked() {
    assert_resolved(&[
        ("", "?"),
        ("10 mg tablet", "?"),
        ("digoxn", "?"),
        ("d\u{456}goxin", "?"),
        ("a statin", "?"),
        ("examplomab in sodium chloride 0.9%", "?"),
        ("warfarin and examplomab", "warfarin?"),
        ("lisinopril-hydrochlor", "lisinopril?"),
        ("Advil Cold", "ibuprofen?"),
    ]);
}

#[test]
fn only_a_plainly_local_form_is_not_systemic() {
    for (text, systemic) in [
        ("ciprofloxacin 0.3% eye drops", false),
        ("ketoconazole 2% cream", false),
        ("heparin lock flush 10 units/mL IV", false),
        ("ketoconazole", true),
        ("nitroglycerin 2% ointment", true),
        ("amiodarone, then flush with saline", true),
        ("ciprofloxacin tablet for the ear", true),
        ("digoxin with ice cream", true),
    ] {
        assert_eq!(Formulary::built_in().resolve(text).systemic, systemic, "{text}");
    }
}

#[test]
fn every_ingredient_resolves_to_itself() {
    let formulary = Formulary::built_in();
    for ingredient in formulary.ingredients() {
        assert_eq!(resolved(formulary, &format!("{} 10 MG", ingredient.name().to_uppercase())), ingredient.name());
    }
    assert_eq!(formulary.resolve("Lanoxin").ingredients[0].rxcui(), Some(3407));
}

#[test]
fn noise_around_a_drug_never_hides_it() {
    let alphabet: Vec<char> = "aZ9 .,#'/µİß½\u{301}\u{200b}漢\0".chars().collect();
    for seed in 0..500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut noise = || (0..rng.usize(..30)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect::<String>();
        let text = format!("{} warfarin {}", noise(), noise());
        assert!(resolved(Formulary::built_in(), &text).contains("warfarin"), "seed {seed}");
    }
}
