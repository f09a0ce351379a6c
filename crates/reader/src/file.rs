//! Detects a file's format, and hands it to the reader for that format.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::scan::{self, Scan};
use crate::worker::{OnScan, crashed};
use crate::{Document, FILE_BYTES_MAX, Format, Ocr, Options, ReadError, pdf, text};

/// The signatures of formats that people often mistake for readable reports.
const UNSUPPORTED: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "a ZIP archive or an Office document"),
    (b"\xd0\xcf\x11\xe0", "an Office document"),
    (b"{\\rtf", "an RTF document"),
    (b"%!PS", "PostScript"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"II*\0", "a TIFF image"),
    (b"MM\0*", "a TIFF image"),
    (b"GIF8", "a GIF image"),
    (b"RIFF", "a WebP image or a recording"),
];

pub(crate) fn kind(bytes: &[u8]) -> Result<Format, ReadError> {
    let unsupported = |name: &str| Err(ReadError::Unsupported(name.into()));
    let starts = |tag: &[u8]| bytes.trim_ascii_start().get(..tag.len()).is_some_and(|s| s.eq_ignore_ascii_case(tag));
    if bytes.len() > FILE_BYTES_MAX {
        Err(ReadError::TooLarge)
    } else if let Some((_, name)) = UNSUPPORTED.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        unsupported(name)
    } else if bytes.starts_with(scan::PNG) || bytes.starts_with(scan::JPEG) {
        Ok(Format::Image)
    } else if bytes.windows(5).take(1024).any(|start| start == b"%PDF-") {
        Ok(Format::Pdf)
    } else if bytes.get(4..8) == Some(b"ftyp") {
        unsupported("a HEIC photo or a video")
    } else if starts(b"<!doctype html") || starts(b"<html") {
        unsupported("a web page")
    } else {
        Ok(Format::Text)
    }
}

pub(crate) fn read(bytes: &[u8], options: &Options, ocr: &Ocr, on_scan: OnScan) -> Result<Document, ReadError> {
    let format = kind(bytes)?;
    let pages = without_panics(|| match format {
        Format::Pdf => pdf::read(bytes, options, ocr, on_scan),
        Format::Text => text::read(bytes),
        Format::Image => {
            on_scan();
            Ok(vec![Scan::straighten(scan::decode(bytes)?).read(1, ocr)?])
        }
    })?;
    if pages.iter().all(|page| page.words.is_empty()) {
        let damage = pages.into_iter().find_map(|page| page.damage);
        return Err(damage.map_or(ReadError::Empty, ReadError::Damaged));
    }
    Ok(Document { format, pages })
}

pub(crate) fn render(bytes: &[u8], number: u32, dpi: u32, options: &Options) -> Result<Vec<u8>, ReadError> {
    let index = (number as usize).wrapping_sub(1);
    let scale = f64::from(dpi.max(1)) / 72.0;
    let missing = ReadError::NoSuchPage(number);
    without_panics(|| match kind(bytes)? {
        Format::Pdf => pdf::render(bytes, index, scale, options)?.ok_or(missing),
        Format::Text => {
            let printed = text::print(text::read(bytes)?.get(index).ok_or(missing.clone())?);
            pdf::render(&printed, 0, scale, options)?.ok_or(missing)
        }
        Format::Image if index == 0 => Scan::straighten(scan::decode(bytes)?).png(scale),
        Format::Image => Err(missing),
    })
}

fn without_panics<T>(work: impl FnOnce() -> Result<T, ReadError>) -> Result<T, ReadError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(crashed()))
}
