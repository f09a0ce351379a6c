//! Detects pictures of text: a scanned page, or a scanned table on a typed page.

use std::sync::Arc;

use hayro::kurbo::{Affine, Point, Rect};

use super::drawing::{Drawing, Patch, Source};
use super::pixels::Picture;
use crate::{Concealment, Page, Word};

/// The typed words that a scan may have beside its fax header.
pub(super) const STAMP_WORDS_MAX: usize = 10;
/// As a share of the page's height. Letterheads and footers are often pictures of print.
const MARGIN: f64 = 0.12;
/// In points: three lines of small print, and a table of a name and a value.
const HEIGHT_MIN: f64 = 30.0;
const WIDTH_MIN: f64 = 150.0;
/// In points. Print is searched for in strips this narrow, so that skewed lines do not merge.
const STRIP: f64 = 50.0;
/// In points, the sampling step along a line of print. The next is the step across lines.
const ALONG: f64 = 0.5;
const ACROSS: f64 = 1.5;
/// The least difference in lightness between ink and paper. The next is for reduced images, where thin strokes blur.
const SWING_MIN: f32 = 0.25;
const REDUCED_SWING_MIN: f32 = 0.1;

/// Whether the page has only images, or letters drawn as curves. A typed fax header or stamp does not count as text.
pub(super) fn is_scan(drawing: &Drawing, page: &Page) -> bool {
    const IMAGE_SHARE_MIN: f64 = 0.15;
    const WHOLE_PAGE_SHARE: f64 = 0.7;
    const CURVES_MIN: usize = 2000;
    let body = 0.1 * page.height..0.9 * page.height;
    let image_area: f64 = images(drawing).map(|(_, patch)| patch.area.bounds.area()).sum();
    let segments = drawing.patches.iter().map(|patch| patch.area.segment_count());
    let has_picture = image_area >= IMAGE_SHARE_MIN * f64::from(page.width * page.height)
        || page.words.is_empty() && (image_area > 0.0 || segments.sum::<usize>() >= CURVES_MIN);
    // A scanner's own OCR leaves invisible text over the picture.
    let recognised = page.hidden.iter().filter(|word| word.cause == Concealment::NotDrawn).count();
    let typed = page.words.iter().filter(|word| body.contains(&word.baseline)).count();
    // Under a typed letterhead, pictures that leave room may be charts. They are searched for print instead.
    let has_letterhead = page.words.len() > 2 * STAMP_WORDS_MAX && recognised == 0;
    let may_be_charts = has_letterhead && image_area < WHOLE_PAGE_SHARE * f64::from(page.width * page.height);
    has_picture && !may_be_charts && typed <= STAMP_WORDS_MAX.max(recognised / 2)
}

/// Whether the typed words have a column of numbers, which OCR of the whole page would read less surely.
pub(super) fn has_typed_table(words: &[Word]) -> bool {
    let is_number = |word: &&Word| {
        word.text.contains(|character: char| character.is_ascii_digit())
            && word.text.chars().all(|character| character.is_ascii_digit() || ".,<>".contains(character))
    };
    let starts_cell = |word: &&Word| {
        let before = words.iter().filter(|other| {
            (other.baseline - word.baseline).abs() < 0.5 * word.size && other.bounds.left < word.bounds.left
        });
        before.map(|other| word.bounds.left - other.bounds.right).reduce(f32::min).is_some_and(|gap| gap > word.size)
    };
    words.iter().filter(is_number).filter(starts_cell).nth(2).is_some()
}

/// A stretch of the page's body that has an image and no typed text, and is large enough for a table.
pub(super) struct Panel {
    bounds: Rect,
    /// More than one where a scanner has cut its image into strips.
    pub patches: Vec<usize>,
}

pub(super) fn panels(drawing: &Drawing, page: Rect) -> Vec<Panel> {
    let mut whole: Vec<Panel> = Vec::new();
    for (index, patch) in images(drawing).filter(|(_, patch)| patch.area.bounds.width() >= WIDTH_MIN) {
        let bounds = patch.area.bounds;
        match whole.last_mut().filter(|last| last.bounds.inflate(0.0, 1.0).overlaps(bounds)) {
            Some(last) => {
                last.bounds = last.bounds.union(bounds);
                last.patches.push(index);
            }
            None => whole.push(Panel { bounds, patches: vec![index] }),
        }
    }
    let mut panels = Vec::new();
    for Panel { bounds, patches } in whole {
        let bounds = bounds.intersect(body(page));
        let typed = drawing.glyphs.iter().filter(|glyph| glyph.hidden.is_none()).filter_map(|glyph| glyph.ink);
        let mut taken: Vec<(f64, f64)> = typed.filter(|ink| ink.overlaps(bounds)).map(|ink| (ink.y0, ink.y1)).collect();
        taken.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut y0 = bounds.y0;
        for (y1, next) in taken.into_iter().chain([(bounds.y1, bounds.y1)]) {
            let free = Rect { y0, y1, ..bounds };
            if y0 < y1 && has_room_for_table(free, page) {
                panels.push(Panel { bounds: free, patches: patches.clone() });
            }
            y0 = y0.max(next);
        }
    }
    panels
}

pub(super) fn has_room_for_table(area: Rect, page: Rect) -> bool {
    let room = area.intersect(body(page));
    room.width() >= WIDTH_MIN && room.height() >= HEIGHT_MIN
}

impl Panel {
    /// A quick check on reduced or undecoded images. It errs towards finding print.
    pub fn may_show_print(&self, drawing: &Drawing) -> bool {
        let pictures: Option<Vec<&Picture>> = self.patches(drawing).map(|patch| Some(&*placed(patch)?.0)).collect();
        pictures.is_none_or(|pictures| {
            let is_reduced = pictures.iter().any(|picture| picture.is_reduced());
            self.has_print(drawing, if is_reduced { REDUCED_SWING_MIN } else { SWING_MIN })
        })
    }

    pub fn shows_print(&self, drawing: &Drawing) -> bool {
        self.has_print(drawing, SWING_MIN)
    }

    /// Whether its decoded images have lines of print, upright or on their side, one under another in several
    /// places. The labels of a chart and the words of a logo stand alone.
    fn has_print(&self, drawing: &Drawing, swing_min: f32) -> bool {
        const STRIPS_MIN: usize = 2;
        let Rect { x0, y0, x1, y1 } = self.bounds;
        let patches: Vec<&Patch> = self.patches(drawing).collect();
        let lightness = |point: Point| {
            let over = patches.iter().filter(|patch| patch.area.bounds.contains(point));
            over.filter_map(|patch| patch.paint.at(point))
                .fold(1.0, |under, (colour, opacity)| under + (colour.iter().sum::<f32>() / 3.0 - under) * opacity)
        };
        // Most of a background is blank, which is quicker to see in its pixels than through samples.
        let is_blank = |left: f64, top: f64| {
            let square = Rect::new(left, top, left + STRIP, top + STRIP).intersect(self.bounds);
            let mut over = patches.iter().filter(|patch| patch.area.bounds.overlaps(square));
            over.all(|patch| {
                placed(patch).is_some_and(|(picture, to_unit)| picture.is_flat(to_unit.transform_rect_bbox(square)))
            })
        };
        let blank: Vec<Vec<bool>> =
            steps([x0, x1], STRIP).map(|x| steps([y0, y1], STRIP).map(|y| is_blank(x, y)).collect()).collect();
        let is_in_blank = |point: Point| {
            let column = blank.get(((point.x - x0) / STRIP) as usize);
            column.and_then(|column| column.get(((point.y - y0) / STRIP) as usize)) == Some(&true)
        };
        let has_print = |along: [f64; 2], across: [f64; 2], point: fn(f64, f64) -> Point| {
            let is_printed = |start: &f64| {
                let line = |at| steps([*start, along[1].min(start + STRIP)], ALONG).map(move |on| point(on, at));
                let crosses =
                    |at| !is_in_blank(point(start + ALONG, at)) && crosses_letters(line(at).map(lightness), swing_min);
                let rows = |step| steps(across, step).map(crosses);
                // A quarter of the rows is enough to show that a strip has no print.
                rows(4.0 * ACROSS).any(|crosses| crosses) && has_stacked_lines(rows(ACROSS))
            };
            steps(along, STRIP).filter(is_printed).nth(STRIPS_MIN - 1).is_some()
        };
        has_print([x0, x1], [y0, y1], Point::new) || has_print([y0, y1], [x0, x1], |y, x| Point::new(x, y))
    }

    fn patches<'d>(&self, drawing: &'d Drawing) -> impl Iterator<Item = &'d Patch> {
        self.patches.iter().filter_map(|index| drawing.patches.get(*index))
    }
}

fn placed(patch: &Patch) -> Option<&(Arc<Picture>, Affine)> {
    if let Source::Image(placed) = &patch.paint.source { placed.as_deref() } else { None }
}

fn body(page: Rect) -> Rect {
    page.inflate(0.0, -MARGIN * page.height())
}

fn images(drawing: &Drawing) -> impl Iterator<Item = (usize, &Patch)> {
    drawing.patches.iter().enumerate().filter(|(_, patch)| matches!(patch.paint.source, Source::Image(_)))
}

fn steps([from, to]: [f64; 2], step: f64) -> impl Iterator<Item = f64> {
    (0..((to - from) / step).ceil() as u32).map(move |count| from + f64::from(count) * step)
}

/// Whether a line of samples alternates between ink and paper as often as it would through three letters.
fn crosses_letters(levels: impl Iterator<Item = f32>, swing_min: f32) -> bool {
    const STROKES_MIN: usize = 5;
    let (mut strokes, mut in_ink, mut extreme) = (0, false, 0.0_f32);
    for level in levels {
        let back = if in_ink { level - extreme } else { extreme - level };
        if back > swing_min {
            in_ink = !in_ink;
            strokes += usize::from(in_ink);
        }
        if !(0.0..=swing_min).contains(&back) {
            extreme = level;
        }
    }
    strokes >= STROKES_MIN
}

/// Whether three bands of a line's height follow each other closely.
fn has_stacked_lines(crosses_letters: impl Iterator<Item = bool>) -> bool {
    const LINE_HEIGHTS: std::ops::RangeInclusive<f64> = 3.0..=15.0;
    const GAP_MAX: f64 = 27.0;
    let rows: Vec<bool> = crosses_letters.collect();
    let mut lines = 0;
    rows.chunk_by(|a, b| a == b).any(|band| {
        let height = band.len() as f64 * ACROSS;
        match band[0] {
            true if LINE_HEIGHTS.contains(&height) => lines += 1,
            _ if height > GAP_MAX => lines = 0,
            _ => {}
        }
        lines == 3
    })
}
