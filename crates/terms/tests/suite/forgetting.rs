//! Knowing less may lose an answer, and must never change one.

use std::collections::BTreeSet;

use chartgate_terms::{Flag, Name, Specimen, Test, Unit, by_loinc, forget, heading, identify, is_forgotten};
use chartgate_terms::{Stated, resolve, word_is_normal, word_result};

const WORDS: &str = include_str!("../../data/words.txt");
const SPECIMENS: &str = include_str!("../../data/specimens.txt");

/// Trials lose from 5% to 50% of the keys: a fault may need one entry gone and several others kept.
fn trials(count: u64, mut trial: impl FnMut()) {
    for seed in 0..count {
        forget(Some(seed), [0.05, 0.15, 0.3, 0.5][seed as usize % 4]);
        trial();
    }
    forget(None, 0.0);
}

fn spellings(dictionary: &'static str) -> impl Iterator<Item = &'static str> {
    let lines = dictionary.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| line.rsplit('=').take(1)).flat_map(|line| line.split(',')).map(str::trim)
}

/// Every name in the data, with each optional word and with none.
fn names() -> BTreeSet<String> {
    let files = std::fs::read_dir("data/tests")
        .expect("the data")
        .map(|file| std::fs::read_to_string(file.expect("the data").path()));
    let tests: String = files.map(Result::unwrap).collect();
    let synonyms = tests.lines().filter(|line| line.starts_with(' ')).flat_map(|line| line.split(';'));
    let bare = |name: &str| name.split(['[', ']']).step_by(2).collect::<String>();
    let synonyms = synonyms.flat_map(|name| [bare(name), name.replace(['[', ']'], "")]);
    let own = Test::all().flat_map(|test| [test.name(), test.loinc().map_or("", |loinc| loinc.name)]);
    let printed = crate::names::NAMES.split(['|', '\n']);
    let listed = own.chain(spellings(WORDS)).chain(printed).map(str::to_owned);
    synonyms.chain(listed).map(|name| name.trim_matches([' ', '?']).to_owned()).collect()
}

#[test]
fn forgets_its_share_on_one_thread_until_told_to_stop() {
    let lost = || (0..1000).filter(|key| is_forgotten(&key.to_string())).collect::<Vec<_>>();
    let answers = || {
        [
            identify("Sodium", Some("mmol/L"), None).is_some(),
            by_loinc("2951-2").is_some(),
            Unit::parse("mmol/L").is_some(),
            Flag::parse("H").is_some(),
            Flag::parse("++").is_some(),
            word_result("Negative").is_some(),
            Specimen::parse_whole("Serum").is_some(),
            heading("Haematology").is_some(),
        ]
    };
    assert_eq!((lost().len(), answers()), (0, [true; 8]));
    forget(Some(1), 0.2);
    let first = lost();
    assert!((150..250).contains(&first.len()) && first == lost());
    forget(Some(2), 0.2);
    assert_ne!(first, lost());
    forget(Some(1), 1.0);
    assert_eq!(answers(), [false; 8]);
    assert_eq!(std::thread::spawn(answers).join().unwrap(), [true; 8]);
    forget(None, 1.0);
    assert_eq!(answers(), [true; 8]);
}

#[test]
fn a_name_never_becomes_another_test() {
    let names = names();
    let mut changed = BTreeSet::new();
    let units: Vec<_> = Test::all().map(|test| (test.key(), test.unit(), test.specimen())).collect();
    let known: Vec<_> = names.iter().map(|text| (text, Name::parse(text))).collect();
    trials(24, || {
        // Names are read while forgetting, and compared afterwards with every unit known.
        let read: Vec<_> = known.iter().map(|(text, _)| Name::parse(text)).collect();
        forget(None, 0.0);
        for ((text, whole), less) in known.iter().zip(read) {
            if !less.is_known() || (less.keys().eq(whole.keys()) && less.specimen() == whole.specimen()) {
                continue;
            }
            for &(_, unit, specimen) in units.iter().filter(|test| less.keys().any(|key| key == test.0)) {
                for (unit, specimen) in [(unit, specimen), (unit, None), (None, specimen), (None, None)] {
                    let [before, after] =
                        [whole, &less].map(|name| name.identify(unit, specimen).map(|test| test.key()));
                    changed.extend(after.filter(|_| after != before).map(|after| (text.as_str(), after)));
                }
            }
        }
    });
    assert_eq!(changed, BTreeSet::new());
}

#[test]
fn a_result_never_moves_to_another_series_or_code() {
    let printed = crate::printed::PRINTED.lines().chain(crate::names::NAMES.lines()).flat_map(|line| {
        let mut cells = line.split('|').skip(1);
        let unit = cells.next().filter(|unit| !unit.is_empty());
        cells.map(move |name| Stated { name, unit, ..Stated::default() })
    });
    let listed = Test::all().map(|test| Stated { name: test.name(), unit: test.unit(), ..Stated::default() });
    let coded = crate::codes::CODED.lines().map(|line| crate::codes::stated(line).0);
    let answer = |stated: &Stated<'_>| resolve(stated).ok().flatten().map(|test| (test.key(), test.loinc()));
    let known: Vec<_> = printed.chain(listed).chain(coded).map(|stated| (stated, answer(&stated))).collect();
    let mut changed = BTreeSet::new();
    trials(40, || {
        for (stated, whole) in &known {
            // A code whose name is not understood is taken at its word.
            let own = stated.loinc.and_then(by_loinc).map(|test| test.key());
            let is_less = |(key, code): &(&str, Option<_>)| {
                own == Some(key) || whole.is_some_and(|whole| whole.0 == *key && (code.is_none() || *code == whole.1))
            };
            changed.extend(answer(stated).filter(|less| !is_less(less)).map(|less| (stated.name, less.0)));
        }
    });
    assert_eq!(changed, BTreeSet::new());
}

#[test]
fn a_printed_name_never_joins_another_series() {
    let rows: Vec<_> = crate::printed::styled().collect();
    let mut changed = BTreeSet::new();
    trials(16, || {
        for (_, wanted, stated) in &rows {
            let found = resolve(stated).ok().flatten().map(|test| test.key());
            changed.extend(found.filter(|key| key != wanted).map(|key| (stated.name, key)));
        }
    });
    assert_eq!(changed, BTreeSet::new());
}

#[test]
fn a_specimen_never_becomes_another() {
    let pairs = ["cord blood", "seminal plasma", "arterial blood", "bone marrow blood", "serum and urine"];
    let texts: Vec<&str> = spellings(WORDS).chain(spellings(SPECIMENS)).chain(pairs).collect();
    let known: Vec<_> = texts.iter().map(|text| (*text, Specimen::parse_whole(text))).collect();
    let known: Vec<_> = known.iter().filter(|(text, whole)| whole.is_some() || pairs.contains(text)).collect();
    let mut changed = BTreeSet::new();
    trials(120, || {
        for &&(text, whole) in &known {
            let less = Specimen::parse_whole(text).filter(|&less| !whole.is_some_and(|whole| is_within(whole, less)));
            changed.extend(less.map(|less| (text, less.as_str())));
        }
    });
    assert_eq!(changed, BTreeSet::new());
}

/// Whether the second says the same as the first, or less.
fn is_within(whole: Specimen, less: Specimen) -> bool {
    whole.agrees_with(less) && whole.is_blood() == less.is_blood()
}

#[test]
fn a_heading_never_loses_its_specimen_or_becomes_understood() {
    let texts = crate::headings::HEADINGS.split(['|', '\n']).chain(spellings(include_str!("../../data/headings.txt")));
    let known: Vec<_> = texts.map(|text| (text, heading(text))).collect();
    let mut changed = BTreeSet::new();
    trials(24, || {
        for &(text, whole) in &known {
            let Some(less) = heading(text) else { continue };
            let [before, after] = [whole, Some(less)].map(|it| it.map(|it| it.specimen.unwrap_or(Specimen::Blood)));
            // Taking a heading for some unnamed fluid only withholds codes.
            if !before
                .zip(after)
                .is_some_and(|(before, after)| is_within(before, after) || after == Specimen::BodyFluid)
            {
                changed.insert((text, after.map(Specimen::as_str)));
            }
        }
    });
    assert_eq!(changed, BTreeSet::new());
}

#[test]
fn a_flag_or_a_worded_result_never_changes_its_meaning() {
    let flags: Vec<_> = spellings(include_str!("../../data/flags.txt")).map(|text| (text, Flag::parse(text))).collect();
    let results = spellings(include_str!("../../data/results.txt"));
    let pairs = results.flat_map(|text| [(text, "Negative"), ("Negative", text), ("2+", text)]);
    let pairs: Vec<_> = pairs.map(|(value, reference)| (value, reference, word_is_normal(value, reference))).collect();
    trials(12, || {
        for &(text, whole) in &flags {
            assert!(Flag::parse(text).is_none_or(|less| Some(less) == whole), "{text}");
        }
        for &(value, reference, whole) in &pairs {
            assert!(word_is_normal(value, reference).is_none_or(|less| Some(less) == whole), "{value}, {reference}");
        }
    });
}

#[test]
fn an_unknown_word_in_a_name_or_specimen_leaves_no_test() {
    for test in Test::all() {
        let specimen = test.specimen().map_or("blood", Specimen::as_str);
        for pattern in ["zorbic {}", "{} zorbic", "{} (zorbic)", "{}, zorbic", "{}/zorbic"] {
            let [name, stated] = [test.name(), specimen].map(|text| pattern.replace("{}", text));
            assert!(identify(&name, test.unit(), Some(specimen)).is_none(), "{name}");
            assert!(identify(test.name(), test.unit(), Some(&stated)).is_none(), "{} in {stated}", test.name());
        }
    }
}
