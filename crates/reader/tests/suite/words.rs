//! Glyphs to words.

use chartgate_reader::{Doubt, Options, Reader, Script};

use crate::files::{File, at, pixels, stream, texts, to_unicode, word};

fn shown(operators: &str) -> File {
    File::new(&format!("BT /F 10 Tf 50 200 Td {operators} ET"))
}

#[test]
fn words_are_found_whatever_the_spacing() {
    for operators in [
        "(Sodium 139) Tj",
        "[(So) 30 (dium) -280 (13) -20 (9)] TJ",
        "-0.8 Tc (Sodium 139) Tj",
        "3 Tc (Sodium 139) Tj",
        "3 Tc [(Sodium) -300 (139)] TJ",
        "60 Tz (Sodium 139) Tj",
        "[(Sod ) 278 (ium 139)] TJ",
        "(Sodium) Tj 65.56 0 Td (39) Tj -5.56 0 Td (1) Tj",
    ] {
        assert_eq!(texts(&shown(operators).read()), ["Sodium", "139"], "{operators}");
    }
}

#[test]
fn digits_set_a_space_apart_stay_apart() {
    assert_eq!(texts(&shown("[(1) -278 (2) -278 (3)] TJ").read()), ["1", "2", "3"]);
    assert_eq!(texts(&shown("40 Tc (12) Tj").read()), ["1", "2"]);
}

#[test]
fn text_drawn_twice_is_one_bold_word() {
    let by_word = File::new(&(at(50.0, 200.0, "Hb 1.1") + &at(50.3, 200.0, "Hb 1.1")));
    for file in [by_word, shown("2 Tr (Hb 1.1) Tj"), shown("[(H) 700 (Hb 1.1) 540 (1)] TJ")] {
        let page = file.read();
        assert_eq!(texts(&page), ["Hb", "1.1"]);
        assert!(page.words[0].bold && page.words.iter().all(|word| word.doubt.is_none()));
    }
}

#[test]
fn bold_is_told_from_the_strokes() {
    let page = shown("(Sodium ) Tj /B 10 Tf (Potassium) Tj").read();
    assert_eq!((page.words[0].bold, page.words[1].bold), (false, true));
}

#[test]
fn every_word_of_a_footnote_mark_is_raised() {
    let page = File::new("BT /F 10 Tf 50 200 Td (LDL-P ) Tj /F 6 Tf 4 Ts (A, 02) Tj /F 10 Tf 0 Ts ( 950) Tj ET").read();
    let raised: Vec<_> = page.words.iter().filter(|word| word.script.is_some()).map(|word| &word.text).collect();
    assert_eq!(raised, ["A,", "02"]);
}

#[test]
fn raised_and_lowered_text_is_a_word_of_its_own() {
    let page = shown("(10) Tj /F 6 Tf 4 Ts (9) Tj /F 10 Tf 0 Ts (/L CO) Tj /F 6 Tf -2 Ts (2) Tj").read();
    let found: Vec<_> = page.words.iter().map(|word| (word.text.as_str(), word.script, word.joined)).collect();
    let (raised, lowered) = (Some(Script::Raised), Some(Script::Lowered));
    let expected =
        [("10", None, false), ("9", raised, true), ("/L", None, true), ("CO", None, false), ("2", lowered, true)];
    assert_eq!(found, expected);
}

#[test]
fn ligatures_accents_and_other_scripts_read_as_text() {
    assert_eq!(texts(&shown("[(H) -100 (\\264) 433 (emoglobine)] TJ").read()), ["Hémoglobine"]);
    let map = [("41", "FB01"), ("42", "05D0"), ("43", "05D1"), ("44", "94A0"), ("45", "00AD")];
    let file = shown("/X 10 Tf (Abrin BC DD E3)Tj").font("/Subtype/Type1/BaseFont/Courier/ToUnicode 10 0 R");
    assert_eq!(texts(&file.object(to_unicode(&map)).read()), ["fibrin", "\u{5d1}\u{5d0}", "钠钠", "-3"]);
}

#[test]
fn a_letter_that_the_substitute_font_lacks_is_kept() {
    let font = "/Subtype/Type1/BaseFont/Helvetica/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/abreve]>>";
    assert_eq!(texts(&shown("/X 10 Tf (Num\\001r) Tj").font(font).read()), ["Număr"]);
}

#[test]
fn a_type_3_font_takes_its_size_from_its_glyphs() {
    let font = "/Subtype/Type3/FontBBox[0 0 6 7]/FontMatrix[1 0 0 1 0 0]/FirstChar 49/LastChar 50/Widths[6 6]\
        /CharProcs<</one 10 0 R/two 10 0 R>>/Encoding<</Differences[49/one/two]>>";
    let page = shown("/X 1 Tf (12) Tj").font(font).object(stream("", b"6 0 0 0 6 7 d1 1 0 4 7 re f")).read();
    assert_eq!(texts(&page), ["12"]);
    assert!((page.words[0].size - 10.0).abs() < 0.5);
}

#[test]
fn turned_and_cropped_pages_are_read_and_drawn_alike() {
    let sideways = File::new(&format!("0 1 -1 0 400 0 cm {}", at(50.0, 200.0, "Sodium 139")));
    let upside_down = File::new(&format!("-1 0 0 -1 400 300 cm {}", at(50.0, 200.0, "Sodium 139")));
    let upright = shown("(Sodium 139) Tj");
    let cases = [
        (upright.clone().page("/CropBox[20 100 400 280]"), (380.0, 30.0, 80.0)),
        (upright.page("/Rotate 90"), (400.0, 50.0, 100.0)),
        (sideways.clone().page("/Rotate 90"), (300.0, 50.0, 200.0)),
        (sideways, (300.0, 50.0, 200.0)),
        (upside_down, (400.0, 50.0, 100.0)),
    ];
    for (file, expected) in cases {
        let page = file.read();
        let sodium = word(&page, "Sodium");
        assert_eq!((page.width, sodium.bounds.left, sodium.baseline), expected);
        let png = Reader::in_process().render(&file.bytes(), 1, 72, &Options::default()).expect("a picture");
        let (width, _, levels) = pixels(&png);
        assert_eq!(width as f32, page.width);
        let row = &levels[(sodium.baseline as usize - 3) * width..][..width];
        let first_ink = row.iter().position(|level| *level < 200).expect("ink") as f32;
        assert!((sodium.bounds.left..sodium.bounds.right).contains(&first_ink));
    }
}

#[test]
fn watermarks_are_left_out_and_disturb_nothing() {
    let row = at(50.0, 200.0, "Sodium 139 mmol/L");
    for mark in ["0.7 0.7 -0.7 0.7 60 180 Tm", "0 1 -1 0 70 190 Tm", "0.85 g 1 0 0 1 40 40 Tm", "1 0 0 1 40 190 Tm"] {
        let page = File::new(&format!("{row} BT /F 60 Tf {mark} (COPY 2) Tj ET")).read();
        assert_eq!(texts(&page), ["Sodium", "139", "mmol/L"], "{mark}");
        assert!(page.words.iter().all(|word| word.doubt.is_none()));
    }
    let large_value = File::new(&format!("{row} BT /F 40 Tf 50 100 Td (5.4) Tj ET")).read();
    assert!(texts(&large_value).contains(&"5.4"));
}

#[test]
fn struck_and_overprinted_words_are_doubted_and_underlined_ones_are_not() {
    let doubt = |extra: &str| word(&File::new(&(at(50.0, 200.0, "139") + extra)).read(), "139").doubt.clone();
    assert_eq!(doubt("50 203 m 67 203 l S"), Some(Doubt::StruckThrough));
    assert_eq!(doubt(&at(51.0, 200.0, "145")), Some(Doubt::Overprinted));
    assert_eq!(doubt("50 198.5 m 67 198.5 l S"), None);
    assert_eq!(doubt(&at(45.0, 200.0, "______")), None);
}

#[test]
fn strokes_and_cell_edges_are_rules_and_a_dotted_line_is_one() {
    let dots: String = (0..50).map(|dot| format!("{} 20 3 0.5 re f ", 10 + 4 * dot)).collect();
    let page = File::new(&format!("{} 10 50 m 390 50 l S {dots} 0.9 g 10 100 80 20 re f", at(50.0, 200.0, "a"))).read();
    assert_eq!(page.rules.len(), 6);
    assert!(page.rules.iter().any(|rule| rule.width() == 380.0 && rule.top == 249.5));
}

#[test]
fn a_form_field_is_read_from_its_appearance() {
    let field = "/Annots[<</Subtype/Widget/FT/Tx/V(905)/Rect[100 195 150 210]";
    let look = stream("/Subtype/Form/BBox[0 0 50 15]/Resources 3 0 R", at(2.0, 5.0, "105").as_bytes());
    let file = shown("(Glucose) Tj").object(look);
    assert_eq!(texts(&file.clone().page(&format!("{field}/AP<</N 10 0 R>>>>]")).read()), ["Glucose", "105"]);
    assert_eq!(texts(&file.clone().page(&format!("{field}/F 2/AP<</N 10 0 R>>>>]")).read()), ["Glucose"]);
    assert!(file.page(&format!("{field}>>]")).read().damage.is_some_and(|why| why.contains("form field")));
}
