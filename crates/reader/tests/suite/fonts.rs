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

/// Shows `glyphs` in a font whose glyphs 1 to 3 are triangles and 4 is blank, and which calls them `own`.
fn true_type(own: &str, map: Option<&[(&str, &str)]>, glyphs: &str) -> Page {
    let words = |values: &[u16]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<u8>>();
    let triangle = [words(&[1, 0, 0, 400, 700, 2, 0]), vec![1, 1, 1], words(&[0, 400, 0, 0, 0, 700]), vec![0]].concat();
    let mut characters: Vec<(u16, u16)> = own.bytes().map(u16::from).zip(1..).collect();
    characters.sort_unstable();
    let groups: Vec<u16> = characters.iter().flat_map(|&(code, glyph)| [0, code, 0, code, 0, glyph]).collect();
    let count = characters.len() as u16;
    let tables = [
        (b"cmap", [words(&[0, 1, 3, 10, 0, 12, 12, 0, 0, 16 + 12 * count, 0, 0, 0, count]), words(&groups)].concat()),
        (b"glyf", triangle.repeat(3)),
        (b"head", [words(&[1, 0, 0, 0, 0, 0, 0x5f0f, 0x3cf5, 0, 1000]), vec![0; 34]].concat()),
        (b"hhea", [words(&[1, 0]), vec![0; 30], words(&[5])].concat()),
        (b"hmtx", words(&[500, 0].repeat(5))),
        (b"loca", words(&[0, 0, 15, 30, 45, 45])),
        (b"maxp", [words(&[1, 0, 5, 3, 1]), vec![0; 22]].concat()),
    ];
    let (mut program, mut body) = (words(&[1, 0, 7, 0, 0, 0]), Vec::new());
    for (tag, table) in tables {
        program.extend([tag.to_vec(), words(&[0, 0, 0, 124 + body.len() as u16, 0, table.len() as u16])].concat());
        body.extend(table);
    }
    let font = format!(
        "/Subtype/Type0/BaseFont/T/Encoding/Identity-H{}/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/T/DW 500\
         /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/FontDescriptor<</FontFile2 10 0 R>>>>]",
        if map.is_some() { "/ToUnicode 11 0 R" } else { "" },
    );
    let file = File::new(&format!("BT /X 10 Tf 50 200 Td <{glyphs}> Tj ET")).font(&font);
    file.object(stream("", &[program, body].concat())).object(map.map_or(b"null".into(), to_unicode)).read()
}
