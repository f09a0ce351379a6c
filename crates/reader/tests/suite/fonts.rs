//! Fonts whose text mapping does not match their glyphs.

use chartgate_reader::{Concealment, Doubt, Page};

use crate::files::{File, stream, texts, to_unicode};

fn doubts(page: &Page) -> Vec<(&str, Option<Doubt>)> {
    page.words.iter().map(|word| (word.text.as_str(), word.doubt.clone())).collect()
}

fn shows(shown: &str) -> Option<Doubt> {
    Some(Doubt::FontMapping { shown: shown.into() })
}

fn simple(encoding: &str, map: &[(&str, &str)], text: &str) -> Page {
    let font = format!("/Subtype/Type1/BaseFont/Helvetica{encoding}/ToUnicode 10 0 R");
    File::new(&format!("BT /X 10 Tf 50 200 Td ({text}) Tj ET")).font(&font).object(to_unicode(map)).read()
}

#[test]
fn a_mapping_that_contradicts_the_glyph_names_is_doubted() {
    let by_mapping = simple("", &[("31", "0039")], "105 50");
    assert_eq!(doubts(&by_mapping), [("905", shows("105")), ("50", None)]);
    let by_name = simple("/Encoding<</Differences[57/one]>>", &[("39", "0039"), ("30", "0030")], "905");
    assert_eq!(doubts(&by_name), [("905", shows("105"))]);
    let sign = simple("/Encoding/WinAnsiEncoding", &[("3C", "003E"), ("35", "0035"), ("30", "0030")], "<50");
    assert_eq!(doubts(&sign), [(">50", shows("<50"))]);
}

#[test]
fn one_glyph_cannot_stand_for_several_digits() {
    assert_eq!(simple("", &[("31", "00390031")], "105").words[0].doubt, Some(Doubt::Unmapped));
}

#[test]
fn a_mapping_that_contradicts_the_character_map_is_doubted() {
    let lying = [("0001", "0039"), ("0002", "0030"), ("0003", "0035")];
    assert_eq!(doubts(&true_type("105", Some(&lying), "000100020003")), [("905", shows("105"))]);
    assert_eq!(doubts(&true_type("905", Some(&lying), "000100020003")), [("905", None)]);
}

#[test]
fn a_subset_with_meaningless_codes_is_not_doubted() {
    let honest = [("0001", "0048"), ("0002", "0062"), ("0003", "0035")];
    assert_eq!(doubts(&true_type("123", Some(&honest), "000100020003")), [("Hb5", None)]);
    let renumbered = simple("/Encoding/MacRomanEncoding", &[("30", "0048"), ("31", "0062"), ("32", "0035")], "012");
    assert_eq!(doubts(&renumbered), [("Hb5", None)]);
}

#[test]
fn without_a_mapping_the_character_map_gives_the_text() {
    assert_eq!(doubts(&true_type("105", None, "000100020003")), [("105", None)]);
    assert_eq!(doubts(&true_type("1", None, "00010002")), [("1\u{fffd}", Some(Doubt::Unmapped))]);
}

#[test]
fn a_blank_glyph_is_not_text() {
    let page = true_type("1059", Some(&[("0001", "0031"), ("0004", "0039")]), "00040001");
    assert_eq!((texts(&page), page.hidden[0].cause), (vec!["1"], Concealment::NotDrawn));
}

#[test]
fn chinese_in_a_font_that_is_not_embedded_is_read() {
    let page = |encoding: &str, ordering: &str, codes: &str| {
        let font = format!(
            "/Subtype/Type0/BaseFont/STSong-Light/Encoding/{encoding}/DescendantFonts[<</Subtype/CIDFontType0\
             /BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})/Supplement 2>>>>]"
        );
        File::new(&format!("BT /X 10 Tf 50 200 Td <{codes}> Tj ET")).font(&font).read()
    };
    let mapped = page("UniGB-UCS2-H", "GB1", "88407cd600200035002e0034");
    assert_eq!((doubts(&mapped), mapped.hidden.len()), (vec![("血糖", None), ("5.4", None)], 0));
    assert_eq!(doubts(&page("Identity-H", "Identity", "0f001000")), [("\u{fffd}\u{fffd}", Some(Doubt::Unmapped))]);
}

fn shown(font: &str, codes: &str) -> File {
    File::new(&format!("BT /X 10 Tf 50 200 Td ({codes}) Tj ET")).font(font)
}

#[test]
fn standard_encodings_are_read_without_a_mapping() {
    for (font, codes, text) in [
        ("/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding", r"\2555\2261\265g\261\263", "-5–1µg±³"),
        ("/Subtype/TrueType/BaseFont/Verdana/Encoding/WinAnsiEncoding", r"\2555\2261\265g\351", "-5–1µgé"),
        ("/Subtype/TrueType/BaseFont/Arial/Encoding/MacRomanEncoding", r"5\3201\265g\216\261", "5–1µgé±"),
        ("/Subtype/Type1/BaseFont/Times-Roman/Encoding/StandardEncoding", r"-5\2611", "-5–1"),
        ("/Subtype/Type1/BaseFont/Courier", r"<5\2611", "<5–1"),
        (
            "/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/minus/lessequal/uni03BC/five]>>",
            r"\2\1\4\3g",
            "≤−5μg",
        ),
        ("/Subtype/Type1/BaseFont/Symbol", r"\243-5m\263\255", "≤-5µ≥↑"),
        ("/Subtype/TrueType/BaseFont/SymbolMT/Encoding/WinAnsiEncoding", r"\243-5m\263\255", "≤-5µ≥↑"),
        ("/Subtype/TrueType/BaseFont/Symbol,Bold", r"5m", "5µ"),
        ("/Subtype/TrueType/BaseFont/Wingdings", r"1l", "\u{f031}\u{f06c}"),
    ] {
        let widths = format!("/FirstChar 0/LastChar 255/Widths[{}]", "550 ".repeat(256));
        let widths = if font.contains("TrueType") { widths.as_str() } else { "" };
        assert_eq!(doubts(&shown(&format!("{font}{widths}"), codes).read()), [(text, None)], "{font}");
    }
}

#[test]
fn words_keep_their_width_in_a_font_that_is_narrower_or_wider_than_its_substitute() {
    for width in [350, 800] {
        let widths = format!("{width} ").repeat(95);
        let font =
            format!("/Subtype/TrueType/BaseFont/T/Encoding/WinAnsiEncoding/FirstChar 32/LastChar 126/Widths[{widths}]");
        let page = shown(&font, "Amyl 1.5 mmol/L").read();
        assert_eq!(doubts(&page), [("Amyl", None), ("1.5", None), ("mmol/L", None)], "{width}");
        assert!((page.words[0].bounds.width() - width as f32 / 25.0).abs() < 0.01, "{width}");
    }
}

#[test]
fn a_symbol_font_leaves_other_fonts_with_its_substitute_alone() {
    let font = "/Subtype/TrueType/BaseFont/SymbolMT/FirstChar 109/LastChar 109/Widths[576]";
    let page = File::new("BT /X 10 Tf 50 200 Td (m) Tj /F 10 Tf (g ) Tj (m) Tj (g) Tj ET").font(font).read();
    assert_eq!(doubts(&page), [("µg", None), ("mg", None)]);
}

#[test]
fn a_symbolic_font_is_read_only_if_its_glyphs_fit_their_codes() {
    let page = |name: &str, more: &str, codes: &str| {
        let font =
            format!("/Subtype/TrueType/BaseFont/ABCDEF+{name}{more}/FontDescriptor<</Flags 4/FontFile2 10 0 R>>");
        let program = program(&codes.bytes().map(|code| 0xf000 + u16::from(code)).zip(1..).collect::<Vec<_>>(), 0, &[]);
        shown(&font, codes).object(program).object(to_unicode(&[("2D", "0048"), ("2E", "0062")])).read()
    };
    let unknown = Some(Doubt::Unmapped);
    for encoding in ["", "/Encoding/WinAnsiEncoding", "/Encoding/MacRomanEncoding"] {
        assert_eq!(doubts(&page("T", encoding, "15m")), [("15m", None)]);
        assert_eq!(doubts(&page("SymbolMT", encoding, "15m")), [("15µ", None)]);
        // Each glyph is as tall as a capital.
        for codes in ["-.0", "!\"#"] {
            assert_eq!(doubts(&page("T", encoding, codes)), [("\u{fffd}\u{fffd}\u{fffd}", unknown.clone())]);
        }
    }
    assert_eq!(doubts(&page("T", "/ToUnicode 11 0 R", "-.0")), [("Hb\u{fffd}", unknown)]);
}

#[test]
fn a_glyph_that_only_some_viewers_find_is_not_dropped() {
    let page = |encoding: &str, program: Vec<u8>| {
        let widths = "500 ".repeat(256);
        let font = format!(
            "/Subtype/TrueType/BaseFont/T{encoding}/FirstChar 0/LastChar 255/Widths[{widths}]\
             /FontDescriptor<</Flags 32/FontFile2 10 0 R>>"
        );
        shown(&font, r"5\265g").object(program).read()
    };
    let symbol_map = program(&[(0xf035, 1), (0xf0b5, 2), (0xf067, 3)], 0, &[]);
    assert_eq!(doubts(&page("/Encoding/WinAnsiEncoding", symbol_map)), [("5µg", None)]);
    let unicode_map = program(&[(0x35, 1), (0xb5, 2), (0x67, 3)], 1, &[]);
    assert_eq!(doubts(&page("", unicode_map)), [("5\u{fffd}g", Some(Doubt::Unmapped))]);
}

#[test]
fn a_private_use_character_is_resolved_only_by_what_its_font_says() {
    let map = [("2D", "F02D"), ("35", "0035"), ("6D", "F06D"), ("A3", "F0A3")];
    let one_byte = |font: &str| {
        let file = shown(&format!("/Subtype/Type1/BaseFont/{font}/ToUnicode 10 0 R"), "-5m").object(to_unicode(&map));
        texts(&file.read()).concat()
    };
    assert_eq!(one_byte("Symbol"), "-5µ");
    assert_eq!(one_byte("Helvetica/Encoding<</Differences[45/minus]>>"), "−5\u{f06d}");
    assert_eq!(one_byte("Helvetica"), "\u{f02d}5\u{f06d}");

    let two_byte = |name: &str, program: Vec<u8>| {
        let map = [("0001", "F02D"), ("0002", "0035"), ("0003", "F06D")];
        texts(&composite(name, program, Some(&map), "000100020003")).concat()
    };
    assert_eq!(two_byte("ABCDEF+SymbolMT", program(&[], 10, &[])), "-5µ");
    assert_eq!(two_byte("T", program(&[], 10, &["minus", "five", "m"])), "−5\u{f06d}");
    assert_eq!(two_byte("T", program(&[(0x2212, 1), (0xf02d, 1), (0x41, 3)], 10, &[])), "−5\u{f06d}");
}

#[test]
fn a_sign_that_is_mapped_to_a_space_is_a_mark() {
    let page = composite("T", program(&[], 10, &[]), Some(&[("0001", "0020"), ("0002", "0035")]), "00010002");
    assert_eq!((texts(&page), page.marks.len()), (vec!["5"], 1));
}

/// Shows `glyphs` in a font that calls them `own`.
fn true_type(own: &str, map: Option<&[(&str, &str)]>, glyphs: &str) -> Page {
    composite("T", program(&own.bytes().map(u16::from).zip(1..).collect::<Vec<_>>(), 10, &[]), map, glyphs)
}

/// A TrueType font whose glyphs 1 to 3 are triangles and 4 is blank. `characters` pairs codes with glyphs, in
/// Windows' `encoding`: 0 for symbols, and 1 or 10 for Unicode.
fn program(characters: &[(u16, u16)], encoding: u16, names: &[&str]) -> Vec<u8> {
    let words = |values: &[u16]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<u8>>();
    let triangle = [words(&[1, 0, 0, 400, 700, 2, 0]), vec![1, 1, 1], words(&[0, 400, 0, 0, 0, 700]), vec![0]].concat();
    let mut characters = characters.to_vec();
    characters.sort_unstable();
    let groups: Vec<u16> = characters.iter().flat_map(|&(code, glyph)| [0, code, 0, code, 0, glyph]).collect();
    let count = characters.len() as u16;
    let name_indexes = (0..5).map(|glyph| if (1..=names.len() as u16).contains(&glyph) { 257 + glyph } else { 0 });
    let names = names.iter().flat_map(|name| [name.len() as u8].into_iter().chain(name.bytes())).collect();
    let tables = [
        (
            b"cmap",
            words(&[&[0, 1, 3, encoding, 0, 12, 12, 0, 0, 16 + 12 * count, 0, 0, 0, count], &groups[..]].concat()),
        ),
        (b"glyf", triangle.repeat(3)),
        (b"head", [words(&[1, 0, 0, 0, 0, 0, 0x5f0f, 0x3cf5, 0, 1000]), vec![0; 34]].concat()),
        (b"hhea", [words(&[1, 0]), vec![0; 30], words(&[5])].concat()),
        (b"hmtx", words(&[500, 0].repeat(5))),
        (b"loca", words(&[0, 0, 15, 30, 45, 45])),
        (b"maxp", [words(&[1, 0, 5, 3, 1]), vec![0; 22]].concat()),
        (b"post", [words(&[2]), vec![0; 30], words(&[5]), words(&Vec::from_iter(name_indexes)), names].concat()),
    ];
    let (mut program, mut body) = (words(&[1, 0, 8, 0, 0, 0]), Vec::new());
    for (tag, table) in tables {
        program.extend([tag.to_vec(), words(&[0, 0, 0, 140 + body.len() as u16, 0, table.len() as u16])].concat());
        body.extend(table);
    }
    stream("", &[program, body].concat())
}

fn composite(name: &str, program: Vec<u8>, map: Option<&[(&str, &str)]>, glyphs: &str) -> Page {
    let font = format!(
        "/Subtype/Type0/BaseFont/{name}/Encoding/Identity-H{}/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/T/DW 500\
         /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/FontDescriptor<</FontFile2 10 0 R>>>>]",
        if map.is_some() { "/ToUnicode 11 0 R" } else { "" },
    );
    let file = File::new(&format!("BT /X 10 Tf 50 200 Td <{glyphs}> Tj ET")).font(&font);
    file.object(program).object(map.map_or(b"null".into(), to_unicode)).read()
}
