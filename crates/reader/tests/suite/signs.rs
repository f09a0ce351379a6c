//! Signs that are drawn, raised or given no ordinary character.

use chartgate_reader::{Page, Script};

use crate::files::{File, at, stream, texts, word};

/// `Excess`, and `7.4` at (200, 200), with `before` and `after` drawn around them.
fn page(before: &str, after: &str) -> Page {
    let image = |more: &str, level: u8| {
        stream(&format!("/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8{more}"), &[level])
    };
    let file = File::new(&format!("{before} {} {} {after}", at(50.0, 200.0, "Excess"), at(200.0, 200.0, "7.4")));
    let file = file.object(image("", 0)).object(image("/SMask 10 0 R", 0));
    file.resources("/XObject<</Black 10 0 R/Clear 11 0 R>>").read()
}

fn scripts(page: &Page) -> Vec<(&str, Option<Script>, bool)> {
    page.words.iter().map(|word| (word.text.as_str(), word.script, word.joined)).collect()
}

#[test]
fn a_minus_drawn_as_a_line_is_part_of_its_number() {
    for (before, after) in [
        ("0.8 w 194.5 203 m 199 203 l S", ""),
        ("", "0.8 w 1 J 195 203 m 199 203 l S"),
        ("", "194.5 202.6 4.5 0.8 re f"),
        ("", "0.3 w 194.5 202.6 4.5 0.6 re B"),
        ("", "194.5 202.6 m 199 202.6 l 199 203.4 l 194.5 203.4 l f"),
        ("", "196.5 202.6 2.5 0.8 re f 40 196 m 300 196 l S"),
        ("0.9 g 190 196 30 14 re f 0 g", "194.5 203 m 199 203 l S"),
        ("0.6 0 0 rg 40 196 300 14 re f 1 g", "194.5 202.6 4.5 0.8 re f"),
    ] {
        let page = page(before, after);
        assert_eq!((texts(&page), &page.marks), (vec!["Excess", "-7.4"], &vec![]), "{before} / {after}");
        assert_eq!(word(&page, "-7.4").doubt, None, "{before} / {after}");
    }
}

#[test]
fn a_drawn_dash_between_numbers_makes_a_range() {
    let range = |x, line| texts(&page(&at(x, 200.0, "3.5"), line)).join(" ");
    assert_eq!(range(180.0, "194.5 203 m 199.4 203 l S"), "3.5-7.4 Excess");
    assert_eq!(range(175.0, "192 203 m 197 203 l S"), "3.5 Excess - 7.4");
}

#[test]
fn rules_underlines_and_hidden_lines_are_neither_signs_nor_marks() {
    for drawn in [
        "100 203 m 199 203 l S",
        "[3 2] 0 d 100 203 m 199 203 l S",
        "200 198.5 m 214 198.5 l S",
        "198 150 m 198 250 l S 40 196 m 300 196 l S",
        "197 197 20 12 re S",
        "1 G 194.5 203 m 199 203 l S",
        "194.5 203 m 199 203 l S 1 g 150 195 49.5 15 re f",
        "0 0 10 10 re W n 194.5 203 m 199 203 l S",
        "6 0 0 6 192 200 cm /Clear Do",
    ] {
        let page = page("", drawn);
        assert_eq!((texts(&page), &page.marks), (vec!["Excess", "7.4"], &vec![]), "{drawn}");
    }
    let dots: String = (0..30).map(|dot| format!("{} 200 1 1 re f ", 110 + 3 * dot)).collect();
    assert_eq!(page("", &dots).marks, []);
}

#[test]
fn a_drawing_that_may_be_a_sign_is_a_mark() {
    let leader: String = (0..12).map(|dash| format!("{} 202.6 4 0.8 re f ", 129 + 6 * dash)).collect();
    for drawn in [
        "199 206 m 194 203.5 l 199 201 l S",
        "199 206 m 194 203.5 l S 194 203.5 m 199 201 l S",
        "194 203 m 199 203 l 196.5 200.5 m 196.5 205.5 l S",
        "194 202 m 199 202 l 194 204 m 199 204 l S",
        "218 200 m 224 200 l 221 207 l f",
        "1 0 0 RG 194.5 203 m 199 203 l S",
        "1 J 198 200.5 m 198 200.5 l S",
        "6 0 0 6 192 200 cm /Black Do",
        "BT /F 10 Tf 0 -1 1 0 192 207 Tm (V) Tj ET",
        &leader,
    ] {
        let page = page("", drawn);
        assert_eq!(texts(&page), ["Excess", "7.4"], "{drawn}");
        let is_beside = |mark: &chartgate_reader::Rect| mark.left > 190.0 && mark.right < 226.0 && mark.top > 90.0;
        assert!(!page.marks.is_empty() && page.marks.iter().all(is_beside), "{drawn}: {:?}", page.marks);
    }
}

#[test]
fn raised_signs_and_powers_are_words_of_their_own() {
    let shown = |operators: &str| File::new(&format!("BT /F 10 Tf 50 200 Td {operators} ET")).read();
    let raised = Some(Script::Raised);
    for size in [6, 9, 10] {
        let sign = shown(&format!("/F {size} Tf 3 Ts (-) Tj /F 10 Tf 0 Ts (7.4) Tj"));
        assert_eq!(scripts(&sign), [("-", raised, false), ("7.4", None, true)], "{size}");
        for power in ["5", "-3", "12"] {
            let page = shown(&format!("(>10) Tj /F {size} Tf 4 Ts ({power}) Tj /F 10 Tf 0 Ts ( U) Tj"));
            assert_eq!(scripts(&page), [(">10", None, false), (power, raised, true), ("U", None, false)], "{size}");
        }
    }
    let drawn = File::new("BT /F 10 Tf 50 200 Td (10) Tj /F 6 Tf 15 4 Td (3) Tj ET 61.6 205.6 3 0.5 re f").read();
    assert_eq!(scripts(&drawn), [("10", None, false), ("-3", raised, true)]);
}
