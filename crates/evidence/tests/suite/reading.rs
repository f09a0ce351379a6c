//! What the reader says about a whole report, and how it meets odd input.

use chartgate_evidence::claim::Checker;
use chartgate_evidence::layout::codes;
use chartgate_evidence::{Answers, Claim, DateOrder, DecimalMark, ReportStatus, read};
use chartgate_reader::{Document, Doubt, Options, Script, Word, read_in_process};
use jiff::civil::date;

use crate::layouts::{cases, read_text};

const TABLE: &str = "Test       Result    Unit      Range\nSodium     139       mmol/L    135-145\n";

fn document(text: &str) -> Document {
    read_in_process(text.as_bytes(), &Options::default()).expect("text is readable")
}

fn word<'a>(document: &'a mut Document, text: &str) -> &'a mut Word {
    document.pages[0].words.iter_mut().find(|word| word.text == text).expect(text)
}

#[test]
fn answers_settle_what_the_report_does_not() {
    let text = "Collected: 03/04/2024\nFerritin     1.250    ng/mL\n";
    let open = read_text(text, &Answers::default());
    let messages: Vec<&str> = open.rows[0].findings.iter().map(|finding| finding.message.as_str()).collect();
    assert!(messages[0].contains("1.250") && messages[0].contains("1250"), "{messages:?}");
    assert!(messages[1].contains("2024-04-03 or 2024-03-04"), "{messages:?}");
    assert!(open.findings[0].is(&codes::DATE_ORDER_UNSETTLED));

    let answers = Answers { date_order: Some(DateOrder::MonthFirst), decimal_mark: Some(DecimalMark::Comma) };
    let row = &read_text(text, &answers).rows[0];
    assert_eq!((row.value.as_str(), row.collected, row.findings.len()), ("1250", Some(date(2024, 3, 4)), 0));
}

#[test]
fn a_name_that_a_scan_misread_does_not_pass_to_its_neighbour() {
    let admitted = |other_row: &str| {
        let mut scan =
            document(&format!("Test                 Result  Unit\nAlpha 1 globulines   5.0     %\n{other_row}"));
        scan.pages[0].scanned = true;
        let claim = Claim { analyte: "Alpha1".into(), value: "5.0".into(), unit: Some("%".into()), ..Claim::default() };
        Checker::new(read(&scan, &Answers::default())).check(&claim).admitted()
    };
    assert!(admitted("Albumine             45.0    g/L\n"));
    assert!(!admitted("Alphal               3.8     g/L\n"));
}

#[test]
fn the_header_and_the_collection_date_carry_over_to_the_next_page() {
    let first = "Born: 1980-01-02   Collected: 2024-03-02   Printed: 2024-03-05\n\n";
    let header = "Test       Previous    Result    Unit\nSodium     141         139       mmol/L\n";
    let report =
        read_text(&format!("{first}{header}\u{c}Urea       5.5         4.1       mmol/L\n"), &Answers::default());
    let last = report.rows.last().unwrap();
    assert_eq!((last.page, last.value.as_str(), last.collected), (2, "4.1", Some(date(2024, 3, 2))));
    assert_eq!(report.dates.printed, Some(date(2024, 3, 5)));
}

#[test]
fn the_letterhead_gives_laboratory_accession_and_status() {
    let head = "Example Pathology, 12 Mill Road\nAMENDED REPORT\nAccession no.: AB-123456    Age: 44\n\n";
    let report = read_text(&format!("{head}{TABLE}"), &Answers::default());
    assert_eq!(report.laboratory.as_deref(), Some("Example Pathology"));
    assert_eq!((report.accession.as_deref(), report.status), (Some("AB-123456"), Some(ReportStatus::Amended)));
}

#[test]
fn a_footnote_or_a_copyright_line_is_not_the_laboratory() {
    for foot in
        ["* Performed by a Partner Laboratory", "© 2024 Example Laboratory Systems", "Copyright Example Laboratory"]
    {
        assert_eq!(read_text(&format!("{TABLE}\n{foot}\n"), &Answers::default()).laboratory, None, "{foot}");
    }
    let report = read_text(&format!("{TABLE}\nExample Laboratory\n"), &Answers::default());
    assert_eq!(report.laboratory.as_deref(), Some("Example Laboratory"));
}

#[test]
fn a_doubtful_word_holds_its_row_only_where_it_matters() {
    for (doubted, holds) in [("139", true), ("Sodium", true), ("mmol/L", true), ("135-145", true), ("Thanks", false)] {
        let mut document = document(&format!("{TABLE}\nThanks\n"));
        word(&mut document, doubted).doubt = Some(Doubt::StruckThrough);
        let report = read(&document, &Answers::default());
        assert_eq!(report.rows[0].findings.iter().any(|finding| finding.is(&codes::TEXT_DOUBTFUL)), holds, "{doubted}");
    }
}

#[test]
fn a_raised_digit_is_a_power_in_a_unit_and_a_footnote_on_a_value() {
    let mut document = document("Leukocytes    4.4 2     10 9 /L     3.6-10.0\n");
    for raised in ["2", "9"] {
        let word = word(&mut document, raised);
        (word.script, word.joined, word.baseline) = (Some(Script::Raised), true, word.baseline - 4.0);
    }
    word(&mut document, "/L").joined = true;
    let row = &read(&document, &Answers::default()).rows[0];
    assert_eq!((row.value.as_str(), row.unit.as_deref()), ("4.4", Some("10^9/L")));
}

#[test]
fn numbered_call_outs_are_no_results() {
    let rows = "Urea    1  4.1       mmol/L    2.5-7.8\nFerritin   90     2  ng/mL     15-150\n";
    let mut document = document(&format!("{TABLE}{rows}Glucose    5.2    3  mmol/L    3.9-5.5\n"));
    for callout in ["1", "2", "3"] {
        word(&mut document, callout).size *= 1.2;
    }
    let report = read(&document, &Answers::default());
    let values: Vec<_> = report.rows.iter().map(|row| (row.value.as_str(), row.findings.len())).collect();
    assert_eq!(values, [("139", 0), ("4.1", 0), ("90", 0), ("5.2", 0)]);
}

#[test]
fn a_dash_that_ends_a_value_is_a_flag_only_if_the_value_is_low() {
    let rows = |line: &str| read_text(&format!("{TABLE}{line}\n"), &Answers::default()).rows.split_off(1);
    let low = &rows("Potassium  3.2-      mmol/L    3.5-5.1")[0];
    assert_eq!((low.value.as_str(), low.flag.as_deref(), low.findings.len()), ("3.2", Some("-"), 0));
    for line in ["BE         3.4-      mmol/L    -2.0-2.0", "Ferritin   9-   5    ng/mL     15-150"] {
        let rows = rows(line);
        assert!(!rows.is_empty() && rows.iter().all(|row| !row.findings.is_empty()), "{line}");
    }
}

#[test]
fn a_line_that_gave_no_row_is_listed() {
    let report = read_text(
        &format!("{TABLE}Urea       clotted!  mmol/L    2.5-7.8\n\n\n           4.1       mmol/L\n"),
        &Answers::default(),
    );
    assert_eq!(report.rows.len(), 1);
    assert!(report.unread.iter().any(|line| line.text == "4.1 mmol/L"), "{:?}", report.unread);
}

#[test]
fn damaged_text_and_boxes_never_panic_and_every_number_is_on_its_page() {
    const PIECES: [&str; 24] = [
        "-", " ", "  ", "\n", "(", ")", ":", "<", "≥", ",", ".", "1", "000", "é", "钠", "10^", "/", "–", "…", "|",
        " to ", "Result", "12/03/24", "\u{ad}",
    ];
    let reports: Vec<&str> = cases().map(|(_, report, _)| report).collect();
    for seed in 0..600 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut letters: Vec<String> = reports[random.usize(..reports.len())].chars().map(String::from).collect();
        for _ in 0..random.usize(1..60) {
            let at = random.usize(..letters.len());
            letters[at] = PIECES[random.usize(..PIECES.len())].to_owned();
        }
        let text = letters.concat();
        let Ok(mut document) = read_in_process(text.as_bytes(), &Options::default()) else { continue };
        for word in document.pages.iter_mut().flat_map(|page| &mut page.words).filter(|_| seed % 3 == 0) {
            match random.u8(..40) {
                0 => word.size = 0.0,
                1 => word.baseline += random.f32() * 9.0,
                2 => word.bounds.right = word.bounds.left - 5.0,
                3 => word.script = Some(Script::Raised),
                4 => word.bounds.left = f32::NAN,
                _ => {}
            }
        }
        let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
        for row in read(&document, &Answers::default()).rows.iter().filter(|_| seed % 3 != 0) {
            // A power of ten is written out.
            let is_power = row.text.contains(|c| "^⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c));
            let printed = if is_power { row.value.trim_end_matches('0') } else { &row.value };
            assert!(digits(&text).contains(digits(printed).trim_start_matches('0')), "seed {seed}: {row:?}");
        }
    }
}
