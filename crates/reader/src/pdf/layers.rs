//! Text in optional layers.

use std::sync::LazyLock;

use foldhash::HashSet;
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Dict, Rect as PdfRect};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::xref::XRef;
use hayro::kurbo::{Affine, Point};

use super::drawing::{Drawing, Glyph};
use crate::Concealment;

/// If the file has layers, returns a catalogue with none. Given that, the interpreter draws every layer.
pub(super) fn all_switched_on(page: &Page<'_>) -> Option<&'static XRef> {
    const BLANK: &[u8] = b"%PDF-1.7\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n\
        2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
        3 0 obj<</Type/Page/Parent 2 0 R>>endobj\ntrailer<</Root 1 0 R>>";
    static WITHOUT_LAYERS: LazyLock<Option<Pdf>> = LazyLock::new(|| Pdf::new(BLANK.to_vec()).ok());
    page.xref().get::<Dict>(page.xref().root_id()).filter(|catalog| catalog.contains_key(b"OCProperties"))?;
    WITHOUT_LAYERS.as_ref().map(Pdf::xref)
}

/// Leaves in `everything` only the glyphs that `shown` lacks, marked as not drawn.
pub(super) fn keep_switched_off(everything: &mut Drawing, shown: &Drawing) {
    let place = |glyph: &Glyph| (glyph.left.to_bits(), glyph.baseline.to_bits());
    let drawn: HashSet<_> = shown.glyphs.iter().map(|glyph| (place(glyph), shown.text_of(glyph))).collect();
    everything.glyphs.retain(|glyph| !drawn.contains(&(place(glyph), &everything.text[glyph.text.clone()])));
    everything.glyphs.iter_mut().for_each(|glyph| glyph.hidden = Some(Concealment::NotDrawn));
}

/// The interpreter draws an annotation whatever its layer, so the text of one in any layer counts as not drawn.
pub(super) fn hide_annotations(page: &Page<'_>, transform: Affine, annotation_glyphs: &mut [Glyph]) {
    for annotation in super::annotations::of_page(page).filter(|annotation| annotation.contains_key(b"OC")) {
        let Some(area) = annotation.get::<PdfRect>(b"Rect") else { continue };
        let area = transform.transform_rect_bbox(area.to_kurbo());
        for glyph in annotation_glyphs.iter_mut() {
            if area.contains(glyph.ink.map_or(Point::ZERO, |ink| ink.center())) {
                glyph.hidden = Some(Concealment::NotDrawn);
            }
        }
    }
}
