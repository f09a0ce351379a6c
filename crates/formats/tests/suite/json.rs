use std::io::Write as _;

use chartgate_formats::Options;

use crate::{read, read_with, shown, writes};

pub const WRITES: &str = r#"{"patient":"p1","kind":"lab","analyte":"Glucose","value":5.10,"unit":"mmol/L"}
{"patient":"p1","kind":"medication","drug":"Warfarin"}
"#;
const EXPECTED: [&str; 2] = ["p1: Glucose 5.10 mmol/L", "p1: Warfarin"];

#[test]
fn every_packaging_gives_the_same_writes() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(WRITES.as_bytes()).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{WRITES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [
        WRITES.into(),
        packer.finish().unwrap(),
        utf16,
        format!("\u{feff}{}", WRITES.replace('\n', "\r\n\r\n")).into(),
        WRITES.replace('\n', "\r").into(),
        format!("[\n{}]", WRITES.trim().replace('\n', ",\n")).into(),
        WRITES.replace(',', ",\n  ").into(),
    ] {
        assert_eq!(shown(&read(&file)), EXPECTED, "{}", file.escape_ascii());
    }
}

#[test]
fn a_damaged_line_costs_no_other() {
    let found = shown(&read(format!("{{\"patient\":\"p1\",\n{WRITES}{{\"kind\":\"lab\"}}\n")));
    assert!(found[0].starts_with("error at line 1: the JSON is cut short"), "{found:?}");
    assert_eq!(found[1..3], EXPECTED);
    assert!(found[3].starts_with("error at line 4"), "{found:?}");
}

#[test]
fn a_write_is_named_after_its_content_unless_it_has_a_name() {
    let id = |json: &str| {
        let options = Options { patient: Some("p1".into()), ..Options::default() };
        writes(&read_with(&[json.as_bytes()], &options))[0].id.clone().unwrap()
    };
    assert_eq!(id(r#"{"kind":"allergy","substance":"Latex"}"#), id(r#"{"substance":"Latex", "kind":"allergy"}"#));
    assert_ne!(id(r#"{"kind":"allergy","substance":"Latex"}"#), id(r#"{"kind":"allergy","substance":"Egg"}"#));
    assert_eq!(id(r#"{"id":"a1","kind":"allergy","substance":"Latex"}"#), "a1");
}

#[test]
fn what_cannot_be_imported_says_what_it_is() {
    for (file, cause) in [("", "empty"), ("%PDF-1.7", "ingest"), ("<Bundle/>", "XML"), ("Dear colleague", "no header")]
    {
        let found = shown(&read(file));
        assert!(found.len() == 1 && found[0].starts_with("error") && found[0].contains(cause), "{found:?}");
    }
}
