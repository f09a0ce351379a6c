//! Plain text and Markdown.

use chartgate_reader::{Doubt, Options, Page, Reader, Script};

use crate::files::{first_page, pixels, read, texts, word};

fn left(page: &Page, text: &str) -> f32 {
    word(page, text).bounds.left
}

#[test]
fn encodings_and_line_endings_make_no_difference() {
    let text = "Hémoglobine  13,4\nFerritine    80 µg/L\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let variants: [Vec<u8>; 6] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace(' ', "\u{a0}").replace('é', "e\u{301}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for variant in variants {
        assert_eq!(first_page(&variant), first_page(text.as_bytes()));
    }
}

#[test]
fn ragged_cells_become_columns() {
    for text in [
        "|Test|Flag|Result|\n|-|:-:|--:|\n| Alkaline phosphatase | | 139 |\n| K | H | 5.9|",
        "Test | Flag | Result\n--- | --- | ---\nAlkaline phosphatase | | 139\nK | H | 5.9",
        "Test|Flag|Result\nAlkaline phosphatase||139\nK|H|5.9",
        "Test\tFlag\tResult\nLiver\nAlkaline phosphatase\t\t139\nK\tH\t5.9",
        "Test\t\t\tFlag\tResult\nAlkaline phosphatase\t\t139\nK\t\t\tH\t5.9",
        "Test                  Flag  Result\nAlkaline phosphatase        139\n**K**                 H     5.9",
        "Test    Flag  Result\n钠            139\nK       H     5.9",
    ] {
        let page = first_page(text.as_bytes());
        let result = left(&page, "Result");
        assert_eq!(
            [left(&page, "139"), left(&page, "5.9"), left(&page, "H")],
            [result, result, left(&page, "Flag")],
            "{text}"
        );
        assert!(!texts(&page).concat().contains(['|', '-', '*']), "{text}");
    }
}

#[test]
fn a_markdown_table_has_rules() {
    let page = first_page(b"| a | b |\n|---|---|\n| 1 | 2 |");
    assert_eq!(page.rules.iter().filter(|rule| rule.width() == 0.0).count(), 6);
    assert_eq!(page.rules.iter().filter(|rule| rule.height() == 0.0).count(), 1);
}

#[test]
fn marks_are_styles_and_flags_are_text() {
    let page = first_page(b"## Liver\n**ALT** ~~40~~ \\<5 &gt;6 10<sup>9</sup>/L <!-- 905 -->\n6.8 ** 10*9/L 2*3 7*");
    assert_eq!(texts(&page), ["Liver", "ALT", "40", "<5", ">6", "10", "9", "/L", "6.8", "**", "10*9/L", "2*3", "7*"]);
    assert!(word(&page, "Liver").bold && word(&page, "ALT").bold && !word(&page, "<5").bold);
    assert_eq!(word(&page, "40").doubt, Some(Doubt::StruckThrough));
    assert_eq!((word(&page, "9").script, word(&page, "/L").joined), (Some(Script::Raised), true));
}

#[test]
fn form_feeds_make_pages_that_can_be_drawn() {
    let bytes = b"one\x0c\n     two\x0c";
    let pages = read(bytes).expect("text").pages;
    assert_eq!(pages.iter().map(texts).collect::<Vec<_>>(), [["one"], ["two"]]);
    let (width, _, levels) =
        pixels(&Reader::in_process().render(bytes, 2, 72, &Options::default()).expect("a picture"));
    let first = levels.iter().position(|level| *level < 200).expect("ink");
    let bounds = pages[1].words[0].bounds;
    assert!((bounds.left..bounds.right).contains(&((first % width) as f32)));
    assert!((bounds.top..bounds.bottom).contains(&((first / width) as f32)));
}
