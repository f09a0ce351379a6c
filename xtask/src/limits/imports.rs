//! `chartgate import`: the pieces that it holds in memory, and what archives unpack to.

use std::io::{Cursor, Write};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::CompressionMethod::{Deflated, Stored};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::site::Site;
use super::{ADMITTED, Attempt, KIB, Limit, MIB, padded, sample};

const PIECE: usize = 64 * MIB;
const TOO_LARGE: [&str; 2] = [ADMITTED, "larger than 64 MiB"];
const ATTACHED: [&str; 2] = [r#""document":"#, TOO_LARGE[1]];
const HEADER: &str = "Test,Result,Unit,Date";
const ROW: &str = "Sodium,139,mmol/L,2024-03-15";
const SHEET: &str = "xl/worksheets/sheet1.xml";

pub(super) fn limits() -> Vec<Limit> {
    vec![
        Limit::new("An imported line, bytes", PIECE, ATTACHED, |site, size| import(site, lines(size))).memory_mb(700.0),
        Limit::new("A gzipped line, unpacked bytes", PIECE, ATTACHED, |site, size| {
            let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
            packed.write_all(lines(size).as_bytes())?;
            import(site, packed.finish()?)
        })
        .memory_mb(700.0)
        .slow(5),
        Limit::new("A bundle's entry, bytes", PIECE, ATTACHED, |site, size| {
            import(site, bundle(&format!(r#"{{"resource":{}}}"#, attachment(size - r#"{"resource":}"#.len()))))
        })
        .refused_at(PIECE + MIB)
        .memory_mb(1000.0)
        .slow(5),
        Limit::new("A clinical resource, bytes", 16 * MIB, [ADMITTED, "over 16 MiB"], |site, size| {
            import(site, padded(&format!(r#"{},"note":[{{"text":"a"#, sample::CONDITION), r#"z"}]}"#, size))
        }),
        Limit::new("Bundles within bundles", 4, [ADMITTED, "too deep"], |site, depth| {
            let wrap = |inner: String, _| bundle(&format!(r#"{{"resource":{inner}}}"#));
            import(site, (0..=depth).fold(format!("{}}}", sample::CONDITION), wrap))
        }),
        Limit::new("An imported HL7 message, bytes", PIECE, TOO_LARGE, |site, size| {
            let breaks = sample::HL7.matches('\r').count();
            import(site, padded(&format!("{}ZZZ|", sample::HL7), "|", size + breaks))
        })
        .memory_mb(500.0),
        Limit::new("A table's row, bytes", PIECE, TOO_LARGE, |site, size| {
            import(site, format!("{HEADER}\n{}\n", padded(ROW, "", size)))
        })
        .memory_mb(500.0),
        Limit::new("A table's columns", 16_384, [ADMITTED, "more than 16384 columns"], |site, columns| {
            let more = ",".repeat(columns - 4);
            import(site, format!("{HEADER}{more}\n{ROW}{more}\n"))
        }),
        Limit::new("The row of a table's header", 50, [ADMITTED, "header"], |site, row| {
            import(site, format!("{}{HEADER}\n{ROW}\n", "Notes\n".repeat(row - 1)))
        }),
        Limit::new("A workbook, bytes", PIECE, TOO_LARGE, |site, size| {
            import(site, workbook(SHEET, &[size - workbook(SHEET, &[0], Stored)?.len()], Stored)?)
        })
        .memory_mb(500.0),
        Limit::new("A workbook's other parts, unpacked MiB", 63, TOO_LARGE, |site, size| {
            import(site, workbook("xl/workbook.xml", &[size * MIB], Deflated)?)
        })
        .memory_mb(500.0),
        Limit::new("A workbook's row, unpacked MiB", 63, TOO_LARGE, |site, size| {
            import(site, workbook(SHEET, &[size * MIB], Deflated)?)
        })
        .refused_at(65)
        .memory_mb(500.0),
        Limit::new("A workbook's sheets, unpacked MiB", 1023, [ADMITTED, "larger than 1024 MiB"], |site, size| {
            import(site, workbook(SHEET, &vec![MIB; size], Deflated)?)
        })
        .slow(10),
        Limit::new("Standard input, bytes", 1024 * MIB, [ADMITTED, "larger than 1024 MiB"], |site, size| {
            let mut lines = format!("{0}}}\n{0}}}\n", sample::WRITE).into_bytes();
            let blank = padded("", "\n", MIB);
            (0..size / MIB).for_each(|_| lines.extend_from_slice(blank.as_bytes()));
            lines.truncate(size);
            site.command(&["import", "-"], lines)
        })
        .memory_mb(1300.0)
        .slow(15),
    ]
}

pub(super) fn bundle(entries: &str) -> String {
    format!(r#"{{"resourceType":"Bundle","type":"batch","entry":[{entries}]}}"#)
}

fn import(site: &Site, file: impl AsRef<[u8]>) -> Result<Attempt> {
    site.command(&["import", "--patient", "p1", "input"], file)
}

fn lines(size: usize) -> String {
    format!("{{\"resourceType\":\"Location\"}}\n{}\n", attachment(size))
}

/// A resource of `size` bytes, nearly all of them a report in Base64.
fn attachment(size: usize) -> String {
    let start = r#"{"resourceType":"DocumentReference","subject":{"reference":"Patient/p1"},"description":""#;
    let data = STANDARD.encode(super::documents::sized(size / 4 * 3 - KIB));
    padded(start, &format!(r#"","content":[{{"attachment":{{"data":"{data}"}}}}]}}"#), size)
}

/// One result, and before it in one part, a row of spaces of each of these lengths.
fn workbook(part: &str, spaces: &[usize], method: zip::CompressionMethod) -> Result<Vec<u8>> {
    let row = |cells: &str| {
        let cells = cells.split(',').map(|text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#));
        format!("<row>{}</row>", cells.collect::<String>())
    };
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>"#.into()),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml")),
        (SHEET, format!("<worksheet><sheetData>{}{}</sheetData></worksheet>", row(HEADER), row(ROW))),
    ] {
        let level = (method == Deflated).then_some(1);
        archive.start_file(name, SimpleFileOptions::default().compression_method(method).compression_level(level))?;
        let (start, end) = xml.split_at(xml.find('>').map_or(0, |at| at + 1));
        archive.write_all(start.as_bytes())?;
        for length in spaces.iter().filter(|_| name == part) {
            write!(archive, "<row>{}</row>", " ".repeat(*length))?;
        }
        archive.write_all(end.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
