use chartgate_terms::{Flag, Specimen, fold, word_is_normal, word_result};

#[test]
fn folds_case_accents_width_and_spacing() {
    assert_eq!(fold("  Hämo\u{ad}globin\u{a0} Ａ１ｃ\n"), "hamoglobin a1c");
    assert_eq!(fold("Eiweiß – Białko"), "eiweiss - bialko");
    assert_ne!(fold("ガ"), fold("カ"));
}

#[test]
fn reads_flags() {
    for (flag, spellings) in [
        (Some(Flag::High), "H|High|+|↑|H ↑|*↑|yüksek|偏高|(hoch)|Élevé|H*|crescut|Haut, croissant"),
        (Some(Flag::Low), "L|-|↓|laag|bajo|niski"),
        (Some(Flag::CriticalHigh), "HH|++|H!|critical high|↑↑|↑ ↑|↑↑↑|⇈|H↑↑|HH ↑|High, critical|⬆\u{fe0f}⬆\u{fe0f}"),
        (Some(Flag::CriticalLow), "LL|--|L**|−−|↓↓↓|L ↓↓|L--|(LL)|muy baja"),
        (Some(Flag::Abnormal), "*|**|!|A|abnormal"),
        (Some(Flag::Normal), "N|Normal|w normie"),
        (None, "|()|H/L|/L|Hb|5|---|not high|H↓|↑↓|N ↑|H?|→"),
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

#[test]
fn compares_a_worded_result_with_its_reference() {
    for (normal, pairs) in [
        (Some(true), "Negative=Absent|Negative=Nil|negativ=Not detected|Non-Reactive=Non Reactive|(-)=Negative"),
        (Some(true), "Yellow=Pale yellow / Yellow|Trace=Negative - Trace|Nil=Negative (<10 mg/dL)|Normal=normal"),
        (Some(false), "Reactive=Non Reactive|+++=Negative|2+=Negative|Trace=Negative|±=neg.|Positive (++)=Negative"),
        (Some(false), "2+=Negative/Trace|Red=Yellow|Turbid=Clear|Equivocal=Negative|Many=Few|Present +=Absent"),
        (None, "Zorbic=Negative|Negative=Zorbic|Positive=Negative / Zorbic|Negative=|=Negative|-=Negative|12=Negative"),
        (None, "Positive=Negative / Positive|Yellow=Pale yellow|1+=Negative to 2+|Absent=Few|Negative (++)=Negative"),
        (
            None,
            "Positive?=Negative|Yellow=Clear|1+=Normal|Positive=Negative/Trace|Negative=Negative (<1) Positive (>1)",
        ),
    ] {
        for (value, reference) in pairs.split('|').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(word_is_normal(value, reference), normal, "{value} against {reference}");
        }
    }
    assert_eq!(word_result("Red"), None);
}
