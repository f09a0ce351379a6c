use chartgate_terms::{Flag, Specimen, fold, word_result};

#[test]
fn folds_case_accents_width_and_spacing() {
    assert_eq!(fold("  Hämo\u{ad}globin\u{a0} Ａ１ｃ\n"), "hamoglobin a1c");
    assert_eq!(fold("Eiweiß – Białko"), "eiweiss - bialko");
    assert_ne!(fold("ガ"), fold("カ"));
}

#[test]
fn reads_flags() {
    for (flag, spellings) in [
        (Some(Flag::High), "H|High|+|↑|(hoch)|Élevé|H*|crescut|Haut, croissant"),
        (Some(Flag::Low), "L|-|↓|laag|bajo|niski"),
        (Some(Flag::CriticalHigh), "HH|++|H!|critical high"),
        (Some(Flag::CriticalLow), "LL|--|L**"),
        (Some(Flag::Abnormal), "*|**|!|A|abnormal"),
        (Some(Flag::Normal), "N|Normal|w normie"),
        (None, "|()|H/L|/L|Hb|5|---|not high"),
    ] {
        spellings.split('|').for_each(|text| assert_eq!(Flag::parse(text), flag, "{text}"));
    }
}

#[test]
fn reads_word_results() {
    for (meaning, spellings) in [
        (Some("negative"), "Negative|negativ|neg.|NÉGATIF|ujemny|-ve"),
        (Some("non-reactive"), "Non Reactive|não reagente"),
        (Some("not detected"), "Not detected|nicht nachweisbar"),
        (Some("2+"), "++|2+"),
        (None, "|not negative|positive ++|12"),
    ] {
        spellings.split('|').for_each(|text| assert_eq!(word_result(text), meaning, "{text}"));
    }
}

#[test]
fn finds_the_specimen_in_a_heading() {
    for (text, specimen) in [
        ("Urinstatus", Some("urine")),
        ("Badanie ogólne moczu", Some("urine")),
        ("Sample: venous blood", Some("venous blood")),
        ("Blood chemistry (serum)", Some("serum")),
        ("cerebrospinal fluid", Some("cerebrospinal fluid")),
        ("Serum and urine", None),
        ("Harnstoff", None),
        ("Blood pressure", None),
    ] {
        assert_eq!(Specimen::parse(text).map(Specimen::as_str), specimen, "{text}");
        assert_eq!(specimen.and_then(Specimen::parse), Specimen::parse(text));
    }
}
