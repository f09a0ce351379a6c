//! Each case in `tests/layouts` is a title, a synthetic report, and every row, question and unread line that it must give.

use std::fmt::Write;

use chartgate_evidence::{Answers, Report, Row, read};
use chartgate_reader::{Options, read_in_process};

const FILES: [&str; 8] = [
    include_str!("../layouts/tables.txt"),
    include_str!("../layouts/series.txt"),
    include_str!("../layouts/lists.txt"),
    include_str!("../layouts/cards.txt"),
    include_str!("../layouts/spellings.txt"),
    include_str!("../layouts/traps.txt"),
    include_str!("../layouts/proofs.txt"),
    include_str!("../layouts/doubts.txt"),
];

/// Title, report and expected rows.
pub fn cases() -> impl Iterator<Item = (&'static str, &'static str, Vec<&'static str>)> {
    FILES.into_iter().flat_map(|file| file.split("### ").skip(1)).filter_map(|case| {
        let (title, body) = case.split_once('\n')?;
        let (report, rows) = body.split_at(body.find("\n=> ").map_or(body.len(), |at| at + 1));
        Some((title.trim(), report, rows.lines().filter_map(|line| line.strip_prefix("=> ")).collect()))
    })
}

pub fn read_text(text: &str, answers: &Answers) -> Report {
    read(&read_in_process(text.as_bytes(), &Options::default()).expect("text is readable"), answers)
}

#[test]
fn every_layout_gives_exactly_its_rows() {
    let mut failures = String::new();
    for (title, report, expected) in cases() {
        let report = read_text(report, &Answers::default());
        let questions = report.questions.iter().map(|question| format!("? {}", question.key()));
        let unread = report.unread.iter().map(|line| format!("unread: {}", line.text));
        let found: Vec<String> = report.rows.iter().map(spelled).chain(questions).chain(unread).collect();
        if found != expected {
            let marked = |rows: &[&str], others: &[&str], mark| -> String {
                rows.iter().filter(|row| !others.contains(row)).map(|row| format!("{mark} {row}\n")).collect()
            };
            let found: Vec<&str> = found.iter().map(String::as_str).collect();
            write!(failures, "### {title}\n{}{}", marked(&expected, &found, '-'), marked(&found, &expected, '+'))
                .unwrap();
        }
    }
    assert!(cases().count() > 30);
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn a_time_is_kept_only_where_it_is_the_samples() {
    let times = |collected: &str, between: &str, after: &str| {
        let text = format!(
            "Collected: 2024-03-14 {collected}\n\nTest       Result   Unit     Range     Time\nSodium     139      mmol/L   135-145\n\n{between}\nChloride   101      mmol/L   98-107    {after}\n"
        );
        let rows = read_text(&text, &Answers::default()).rows;
        Vec::from_iter(
            rows.iter().map(|row| row.collected_time.map_or("none".into(), |time| time.to_string()[..5].to_owned())),
        )
        .join(" ")
    };
    for late in ["10:10 p.m.", "10:10 p. m.", "10:10p", "10:10 (PM)", "10:10    PM"] {
        assert_eq!(times(late, "", ""), "22:10 22:10", "{late}");
    }
    assert_eq!(times("10:10 nachm.", "", ""), "none none");
    assert_eq!(times("+01:00", "", ""), "none none");
    assert_eq!(times("08:10", "Collected 14:30", ""), "08:10 14:30");
    assert_eq!(times("08:10", "", "14:30"), "08:10 none");
}

#[test]
fn a_lone_bar_joins_a_title_and_its_date() {
    let text = "TEST NAME        RESULTS @ 03/18/24      09/14/23     RANGE
Estradiol        80                      25           13-330 pg/mL
Testosterone               31            45           16-55 pg/mL";
    // In a text file a bar is a rule, and in a PDF a word.
    let mut document = read_in_process(text.as_bytes(), &Options::default()).expect("text is readable");
    document.pages[0].words.iter_mut().filter(|word| word.text == "@").for_each(|word| word.text = "|".into());
    let rows = read(&document, &Answers::default()).rows;
    let current: Vec<String> = rows.iter().filter(|row| !row.earlier).map(spelled).collect();
    assert_eq!(current, ["Estradiol = 80 pg/mL [13..330] 2024-03-18", "Testosterone = 31 pg/mL [16..55] 2024-03-18"]);
}

#[test]
fn a_bound_on_a_gauge_is_a_result_only_in_the_type_of_results() {
    let card = |name, value| format!("{name}\nIt is measured to assess your general health.\n{value:>40}\n\n\n");
    let text = [card("Ferritin", "85 ug/L"), card("CRP", "<3 mg/L"), card("Sodium", "140 mmol/L")].concat();
    let has_bound = |large: &[&str]| {
        let mut document = read_in_process(text.as_bytes(), &Options::default()).expect("text is readable");
        let words = document.pages[0].words.iter_mut();
        words.filter(|word| large.contains(&word.text.as_str())).for_each(|word| word.size *= 1.15);
        read(&document, &Answers::default()).rows.iter().any(|row| spelled(row) == "CRP = <3 mg/L")
    };
    assert!(has_bound(&["85", "<3", "140"]));
    assert!(!has_bound(&["85", "140"]));
    assert!(!has_bound(&[]));
}

fn spelled(row: &Row) -> String {
    let or_empty = |text: &Option<String>| text.clone().unwrap_or_default();
    let ranged = row.ref_low.is_some() || row.ref_high.is_some();
    let parts = [
        Some(format!("{} = {}{}", row.analyte, row.comparator.map_or("", |sign| sign.as_str()), row.value)),
        row.unit.clone(),
        ranged.then(|| format!("[{}..{}]", or_empty(&row.ref_low), or_empty(&row.ref_high))),
        (!row.bands.is_empty()).then(|| format!("{} bands", row.bands.len())),
        row.flag.as_ref().map(|flag| format!("flag {flag}")),
        row.collected.map(|date| date.to_string()),
        row.specimen.clone(),
        row.as_printed.then(|| "as printed".to_owned()),
        row.earlier.then(|| "earlier".to_owned()),
        row.repeats.map(|_| "repeat".to_owned()),
    ];
    let findings = row.findings.iter().chain(&row.unconfirmed).filter(|finding| finding.code != "test-unproved");
    let findings = findings.map(|finding| format!("!{}", finding.code));
    parts.into_iter().flatten().chain(findings).collect::<Vec<_>>().join(" ")
}
