//! What a workbook says outside its cells: sheets' names, page headers and comments.

use std::io::{Cursor, Write};

use chartgate_formats::Options;

use crate::{read_with, writes};

/// What becomes of the first sheet's two results, when they are imported for Ana Vale.
fn outcome(names: &[&str], header: &str, comment: Option<(&str, &str)>) -> String {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |kind: &str, target: &str| {
        format!(r#"<Relationships><Relationship Id="r1" Type="{TYPES}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let cell = |text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let rows = ["Test,Result,Unit", "Glucose,90,mg/dL", "Sodium,139,mmol/L"]
        .map(|row| format!("<row>{}</row>", row.split(',').map(cell).collect::<String>()));
    let margins = format!("<headerFooter><oddHeader>{}</oddHeader></headerFooter>", header.replace('&', "&amp;"));
    let sheets: String = names.iter().map(|name| format!(r#"<sheet name="{name}" r:id="r1"/>"#)).collect();
    let comment =
        comment.map(|(at, text)| format!(r#"<comment ref="{at}"><text><r><t>{text}</t></r></text></comment>"#));
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", format!("<workbook><sheets>{sheets}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/a.xml")),
        ("xl/worksheets/a.xml", format!("<worksheet><sheetData>{}</sheetData>{margins}</worksheet>", rows.concat())),
        ("xl/worksheets/_rels/a.xml.rels", relation("comments", "../comments1.xml")),
        (
            "xl/comments1.xml",
            format!("<comments><commentList>{}</commentList></comments>", comment.unwrap_or_default()),
        ),
    ] {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    let options = Options { patient: Some("p1".into()), names: vec!["Ana Vale".into()], ..Options::default() };
    let found = read_with(&[&archive.finish().unwrap().into_inner()], &options);
    let one = |write: &&chartgate_core::Write| {
        let stated = write.subject.as_ref().and_then(|subject| subject.name.clone());
        let stated = stated.or_else(|| write.content.lab()?.specimen.clone());
        if write.unclear.is_empty() { stated.unwrap_or("plain".into()) } else { "held".into() }
    };
    writes(&found).iter().take(2).map(one).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_name_that_is_not_understood_holds_one_sheet_of_several() {
    for name in ["Tom", "tom", "Tom labs", "Quorl 2"] {
        assert_eq!(outcome(&[name, "Sheet2"], "", None), "held, held", "{name}");
    }
    for name in ["Ana", "Sheet1", "Results 2024", "Chemistry", "Feb 2024", "Glucose", "CBC"] {
        assert_eq!(outcome(&[name, "Sheet2"], "", None), "plain, plain", "{name}");
    }
    assert_eq!(outcome(&["Quorl"], "", None), "plain, plain");
    assert_eq!(outcome(&["Quorl", "Sheet2"], "&CPatient: Ana Vale", None), "Ana Vale, Ana Vale");
}

#[test]
fn a_page_header_is_a_caption() {
    for (header, expected) in [
        (r#"&L&"Arial,Bold"&12Patient: Ben Holt&RPage &P"#, "Ben Holt, Ben Holt"),
        ("&CResults for Ben Holt", "held, held"),
        ("&CTom", "held, held"),
        ("&C&KFF0000Specimen: urine", "urine, urine"),
        ("&CUrinalysis", "urine, urine"),
        ("&LConfidential&C&A&RPage &P of &N", "plain, plain"),
    ] {
        assert_eq!(outcome(&["Labs"], header, None), expected, "{header}");
    }
}

#[test]
fn a_comment_that_names_a_person_or_a_specimen_bears_on_its_rows() {
    for (at, comment, expected) in [
        ("B2", "This is Tom's result", "held, plain"),
        ("B2", "Patient: Ben Holt", "held, plain"),
        ("B3", "my husband's", "plain, held"),
        ("B2", "Kim Reed:\nurine", "urine, plain"),
        ("B2", "Kim Reed:\nafter breakfast", "plain, plain"),
        ("B1", "urine", "held, held"),
        ("A9", "Ben Holt", "held, held"),
    ] {
        assert_eq!(outcome(&["Labs"], "", Some((at, comment))), expected, "{comment}");
    }
}
