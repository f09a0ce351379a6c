//! Detects damage that the PDF library silently ignores.

use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::{Array, Dict, Name, Stream, String as PdfString};
use hayro::hayro_syntax::page::Page;

/// A whole file has a trailer after its last object.
pub(super) fn is_cut_short(bytes: &[u8]) -> bool {
    let last = |tag: &[u8], from: usize| bytes[from..].windows(tag.len()).rposition(|window| window == tag);
    let objects_end = last(b"endobj", 0).unwrap_or(0);
    [b"%%EOF".as_slice(), b"startxref", b"trailer"].iter().all(|tag| last(tag, objects_end).is_none())
}

/// Why part of what a viewer shows on the page may be missing or wrong.
pub(super) fn of_page(page: &Page<'_>) -> Option<&'static str> {
    let dictionary = page.raw();
    let intact = match (dictionary.get::<Stream>(b"Contents"), dictionary.get::<Array>(b"Contents")) {
        (Some(stream), _) => page.page_stream().is_some_and(|content| checksum_agrees(&stream, content)),
        (None, Some(parts)) => {
            let sound = |part: &Stream| part.decoded_data().is_ok_and(|content| checksum_agrees(part, &content));
            parts.filter_iter::<Stream>().filter(sound).count() == parts.raw_iter().count()
        }
        (None, None) => dictionary.get_ref(b"Contents").is_none(),
    };
    if !intact {
        return Some("a page's content is corrupt or missing");
    }
    super::annotations::of_page(page)
        .any(|field| is_filled_but_undrawn(&field))
        .then_some("a filled-in form field is not drawn")
}

/// A changed byte in a compressed stream can change a digit. Some writers leave the checksum out, or zero.
fn checksum_agrees(stream: &Stream<'_>, content: &[u8]) -> bool {
    if stream.filters().as_slice() != [Filter::FlateDecode] || stream.dict().contains_key(b"DecodeParms") {
        return true;
    }
    let raw = stream.raw_data();
    let mut checksum = simd_adler32::Adler32::new();
    checksum.write(content);
    let accepted = [checksum.finish().to_be_bytes(), [0; 4], [0, 0, 0xff, 0xff]];
    raw.len() < 8 || raw.windows(4).rev().take(32).any(|tail| accepted.iter().any(|sum| sum == tail))
}

fn is_filled_but_undrawn(field: &Dict<'_>) -> bool {
    let has_text = field.get::<PdfString>(b"V").is_some_and(|value| !value.as_bytes().is_empty());
    has_text
        && field.get::<Name>(b"Subtype").is_some_and(|kind| kind.as_str() == "Widget")
        && !field.contains_key(b"AP")
}
