//! The generator's labels must be true of what it prints.

use std::collections::BTreeSet;

use chartgate_samples::{Builder, Format, Language, Sample, Sex, date, generate, test_names};

fn text(sample: &Sample) -> String {
    String::from_utf8_lossy(&sample.bytes).into_owned()
}

#[test]
fn a_seed_fixes_the_report() {
    let reports: BTreeSet<_> = (0..30).map(|seed| generate(seed).bytes).collect();
    assert_eq!(reports.len(), 30);
    assert!((0..30).all(|seed| reports.contains(&generate(seed).bytes)));
}

#[test]
fn every_label_is_printed_on_its_page() {
    let digits = |text: &str| text.replace([',', '.'], "");
    for (seed, language) in (0..180).zip(Language::ALL.into_iter().cycle()) {
        let sample = Builder::new(seed).language(language).format(Format::Text).pages(3).build();
        let text = text(&sample);
        let pages: Vec<_> = text.split('\u{c}').collect();
        assert_eq!(pages.len(), 3, "seed {seed}");
        assert!(!sample.rows.is_empty(), "seed {seed}");
        for row in &sample.rows {
            let page = pages[row.page - 1];
            let mut printed = row.analyte.split(' ').chain([&row.unit, &row.ref_text, &row.flag].map(String::as_str));
            assert!(printed.all(|part| page.contains(part)), "seed {seed}: {row:?}");
            assert!(digits(page).contains(&digits(&row.value)), "seed {seed}: {row:?}");
        }
    }
}

#[test]
fn a_pdf_has_the_pages_asked_for_and_no_missing_letter() {
    for (seed, language) in (0..45).zip(Language::ALL.into_iter().cycle()) {
        let sample = Builder::new(seed).language(language).format(Format::Pdf).pages(7).build();
        let text = text(&sample);
        assert!(text.contains("/Count 7"), "seed {seed}");
        assert_eq!(sample.rows.last().map(|row| row.page), Some(7), "seed {seed}");
        assert!(!text.contains('?'), "seed {seed}");
    }
}

#[test]
fn an_amended_report_differs_only_in_its_title_and_the_changed_value() {
    let original = Builder::new(3).plain().format(Format::Text).patient("Bo Example", date(1970, 1, 2), Sex::Male);
    let first = original.clone().results(&[("Glucose", 97.0), ("Sodium", 139.0)]).unwrap().build();
    let second = original.amended().results(&[("Glucose", 79.0), ("Sodium", 139.0)]).unwrap().build();
    let (before, after) = (text(&first), text(&second));
    let changed: Vec<_> = before.lines().zip(after.lines()).filter(|(old, new)| old != new).collect();
    assert!(before.contains("Bo Example"));
    assert!(matches!(changed[..], [(_, "Amended Report"), (_, line)] if line.contains("79")), "{changed:?}");
}

#[test]
fn every_listed_test_can_be_given_and_no_other() {
    let results: Vec<_> = test_names().map(|name| (name, 5.0)).collect();
    let sample = Builder::new(0).plain().results(&results).unwrap().build();
    assert!(sample.rows.iter().map(|row| row.analyte.as_str()).eq(test_names()));
    assert!(Builder::new(0).results(&[("Glucoze", 5.0)]).is_err());
}
