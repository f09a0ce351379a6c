use std::io::{Cursor, Write as _};

use chartgate_formats::{Answers, DateOrder, DecimalMark, Options};

use crate::{read_with, shown};

pub const CLEAN: &str =
    "test,value,unit,range,date\nGlucose,97.5,mg/dL,70-99,2024-03-14\nPlatelets,185000,/uL,,2024-04-02\n";
const EXPECTED: [&str; 2] = ["p1: Glucose 97.5 mg/dL [70..99] 2024-03-14", "p1: Platelets 185000 /uL 2024-04-02"];

fn table_with(file: impl AsRef<[u8]>, answers: Answers) -> Vec<String> {
    shown(&read_with(&[file.as_ref()], &Options { patient: Some("p1".into()), answers, ..Options::default() }))
}

fn table(file: impl AsRef<[u8]>) -> Vec<String> {
    table_with(file, Answers::default())
}

#[test]
fn tables_as_people_save_them() {
    for file in [
        CLEAN,
        &CLEAN.replace(',', "\t").replace('\n', "\r\n"),
        &CLEAN.replace(',', ", ").replace('\n', "\r"),
        &format!("\u{feff}My results\nExported, by me\n\n{CLEAN},,,,\n"),
        "sep=;\nAnalyse;Ergebnis;Einheit;Referenzbereich;Datum\nGlucose;97,5;mg/dL;70 - 99;14.03.2024\nPlatelets;185.000;/uL;;02.04.2024",
        "Collected,Result,Test Name,Low,High\n3/14/2024,97.5 mg/dL,Glucose,70,99\n4/2/2024,\"185,000 /uL\",Platelets,,",
        "Test,Units,Reference Range,14 Mar 2024,2 Apr 2024\nGlucose,mg/dL,70-99,97.5,\nPlatelets,/uL,,,1.85E+5",
    ] {
        assert_eq!(table(file), EXPECTED, "{file}");
    }
}

#[test]
fn tests_across_the_top_and_an_empty_corner() {
    let expected = ["p1: Glucose 97 mg/dL 2024-03-14", "p1: HbA1c 5.4 % 2024-03-14"];
    assert_eq!(table("Date,Glucose (mg/dL),HbA1c [%]\n2024-03-14,97,5.4"), expected);
    assert_eq!(table("Date,Glucose,HbA1c\n,mg/dL,%\n2024-03-14,97,5.4")[1..], expected);
    assert_eq!(table(",2024-03-14\nGlucose (mg/dL),97\nHbA1c (%),5.4"), expected);
}

#[test]
fn what_is_ambiguous_names_its_line_and_its_option() {
    let file = "test;value;date\nTSH;1.250;2024-03-14\nSodium;139;03/04/2024\nPotassium;4;2024-03-14";
    let found = table(file);
    assert!(found[0].starts_with("error at line 2") && found[0].contains("--decimal-mark"), "{found:?}");
    assert!(found[1].starts_with("error at line 3") && found[1].contains("--date-order"), "{found:?}");
    assert_eq!(found[2], "p1: Potassium 4 2024-03-14");
    let answers = Answers { date_order: Some(DateOrder::DayFirst), decimal_mark: Some(DecimalMark::Dot) };
    assert_eq!(table_with(file, answers)[..2], ["p1: TSH 1.250 2024-03-14", "p1: Sodium 139 2024-04-03"]);
}

#[test]
fn cells_that_are_no_plain_number() {
    for (cell, expected) in [
        ("<0.5", "p1: CRP <0.5"),
        ("\u{2212}3.4", "p1: CRP -3.4"),
        ("12 H", "p1: CRP 12 H"),
        ("2+", "p1: CRP 2+"),
        ("1:128", "p1: CRP 1:128"),
        ("\"not\ndetected\"", "p1: CRP not\ndetected"),
        ("pending", "skip: it has no result"),
        ("", "skip: it has no result"),
        ("#DIV/0!", "error at line 2: the result is a formula"),
        ("(3.4)", "error at line 2: (3.4) may or may not be negative"),
        ("5,9", "error at line 2: the row has more cells"),
        ("\"5", "error at the whole file: a quotation mark on line 2"),
    ] {
        let found = table(format!("test,value\nCRP,{cell}\n"));
        assert!(found[0] == expected || (expected.starts_with("error") && found[0].starts_with(expected)), "{found:?}");
    }
}

#[test]
fn a_section_names_the_specimen() {
    let options = Options { patient: Some("p1".into()), ..Options::default() };
    let found = read_with(&[b"test,value\nUrine,\nGlucose,5\nChemistry,\nGlucose,97"], &options);
    let specimens: Vec<_> =
        crate::writes(&found).iter().map(|write| write.content.lab().unwrap().specimen.clone()).collect();
    assert_eq!(specimens, [Some("urine".into()), None]);
}

pub fn workbook(mut change: impl FnMut(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let text = |at: &str, text: &str| format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let number = |at: &str, style: u8, value: &str| format!(r#"<c r="{at}" s="{style}"><v>{value}</v></c>"#);
    let rows = [
        text("A1", "Results"),
        text("B2", "Test") + &number("C2", 1, "45365"),
        text("B3", "TSH") + &number("C3", 0, "1.2549999999999999"),
        text("B4", "HbA1c") + &number("C4", 2, "0.054"),
    ];
    let sheet = rows.map(|cells| format!("<row>{cells}</row>")).concat();
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="Labs" sheetId="1" r:id="r1"/></sheets></workbook>"#.into(),
        ),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="10"/></cellXfs></styleSheet>"#
                .into(),
        ),
        ("xl/worksheets/sheet1.xml", format!("<worksheet><sheetData>{sheet}</sheetData></worksheet>")),
    ] {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(&change(xml.as_bytes())).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    assert_eq!(table(workbook(<[u8]>::to_vec)), ["p1: TSH 1.255 2024-03-14", "p1: HbA1c 5.4 % 2024-03-14"]);
}

/// The sample workbook with other rows, and `format` as style 2. Style 3 is struck through.
fn sheet(rows: &[&str], format: &str, after: &str) -> Vec<String> {
    let cell = |cell: &str| match (cell.split_once(':'), cell.starts_with("<r>")) {
        _ if cell.is_empty() => "<c/>".to_owned(),
        (Some((style, number)), _) => format!(r#"<c s="{style}"><v>{number}</v></c>"#),
        (_, true) => format!(r#"<c t="inlineStr"><is>{cell}</is></c>"#),
        _ => format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#),
    };
    let row = |row: &&str| {
        let hidden = u8::from(row.starts_with('~'));
        format!(
            r#"<row hidden="{hidden}">{}</row>"#,
            row.trim_start_matches('~').split(',').map(cell).collect::<String>()
        )
    };
    let format = format.replace('<', "&lt;").replace('"', "&quot;");
    table(workbook(|xml| {
        match xml {
        _ if xml.starts_with(b"<worksheet") => {
            format!("<worksheet><sheetData>{}</sheetData>{after}</worksheet>", rows.iter().map(row).collect::<String>()).into()
        }
        _ if xml.starts_with(b"<styleSheet") => format!(
            r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{format}"/></numFmts>
            <fonts><font><b/></font><font><strike/></font></fonts>
            <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="0" fontId="1"/></cellXfs></styleSheet>"#
        )
        .into(),
        _ => xml.to_vec(),
    }
    }))
}

#[test]
fn a_number_format_is_part_of_the_value() {
    for (format, number, expected) in [
        (r#""<"0.0"#, "0.5", "p1: CRP <0.5"),
        (r"\<\ General", "0.5", "p1: CRP <0.5"),
        (r#"[<1]"<1";0.0"#, "0.5", "p1: CRP <1"),
        (r#"[<1]"<1";0.0"#, "2.5", "p1: CRP 2.5"),
        (r#"0.000" mg/L""#, "1.125", "p1: CRP 1.125 mg/L"),
        ("#,##0.00_);[Red](#,##0.00)", "-2.5", "p1: CRP -2.5"),
        ("0.00E+00", "2500", "p1: CRP 2500"),
        ("0.0,", "2500", "error"),
        (";;;", "2.5", "skip"),
    ] {
        let found = sheet(&["Test,Result", &format!("CRP,2:{number}")], format, "");
        assert!(
            found[0] == expected || (!expected.contains(':') && found[0].starts_with(expected)),
            "{format}: {found:?}"
        );
    }
    assert_eq!(sheet(&["MRN,Test,Result", "2:123,CRP,0:5"], "000000", ""), ["000123: CRP 5"]);
}

#[test]
fn raised_struck_hidden_and_merged_cells() {
    let raised = r#"Colonies,<r><t>&gt;10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>5</t></r>"#;
    let corrected = "CRP,<r><rPr><strike/></rPr><t>50</t></r><r><t> 5</t></r>";
    let found = sheet(&["Test,Result", raised, corrected, "CRP,3:50", "~CRP,0:50"], "0", "");
    assert_eq!(found[..2], ["p1: Colonies >100000", "p1: CRP 5"]);
    assert!(found[2].contains("struck") && found[3].contains("hidden"), "{found:?}");
    let merged = r#"<mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#;
    let found = sheet(&["Date,Test,Result", "1:45365,CRP,0:5", ",ESR,0:9", ",TSH,0:2"], "0", merged);
    assert_eq!(found, ["p1: CRP 5 2024-03-14", "p1: ESR 9 2024-03-14", "p1: TSH 2"]);
}
