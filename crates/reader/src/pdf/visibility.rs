//! Whether a person can see each glyph.
//!
//! At a few points of a glyph, the page's colour is worked out with the glyph and without it. Where the two
//! are alike, the glyph shows nothing, whether for want of contrast or because something covers it.

use std::collections::BTreeSet;

use hayro::kurbo::{Point, Rect};

use super::drawing::{Drawing, Glyph, Paint, Rgb, Run, Source};
use crate::Concealment;
use crate::bands::Bands;

/// In points. The smallest print on real reports is about 4.
const SIZE_MIN: f32 = 2.5;
/// The least difference in one colour channel that can be read: 10% grey on white.
pub(super) const CONTRAST_MIN: f32 = 0.1;
const PAPER: Rgb = [1.0; 3];
/// Where a glyph is probed, as shares of its width and height.
const PROBES: [f64; 3] = [0.2, 0.5, 0.8];

/// What the drawing alone leaves open.
#[derive(Default)]
pub(super) struct Open {
    /// Patches whose images meet text and are not decoded.
    pub images: BTreeSet<usize>,
    /// Glyphs that only rendering can judge.
    pub glyphs: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sight {
    Seen,
    Unseen(Concealment),
    Unsure,
}

pub(super) fn judge(drawing: &mut Drawing, page: Rect) -> Open {
    let spans = drawing.patches.iter().map(|patch| (patch.area.bounds.y0 as f32, patch.area.bounds.y1 as f32));
    let bands = Bands::new(page.height() as f32, spans);
    let (mut open, mut hidden, mut near) = (Open::default(), Vec::new(), Vec::new());
    for run in &drawing.runs {
        let glyphs = &drawing.glyphs[run.glyphs.clone()];
        let extent = glyphs.iter().filter_map(|glyph| glyph.ink).reduce(|a, b| a.union(b)).unwrap_or_default();
        bands.near(extent.y0 as f32, extent.y1 as f32, &mut near);
        near.retain(|index| drawing.patches[*index].area.bounds.overlaps(extent));
        let scene = Scene { drawing, run, near: &near, page };
        let uniform = scene.is_uniform(extent).then(|| scene.at(extent.center(), &mut open.images));
        for (index, glyph) in run.glyphs.clone().zip(glyphs).filter(|(_, glyph)| glyph.hidden.is_none()) {
            let sight = match glyph.ink {
                None if drawing.text_of(glyph).trim().is_empty() => continue,
                None => Sight::Unseen(Concealment::NotDrawn),
                Some(ink) if is_too_small(glyph, ink, drawing.text_of(glyph)) => Sight::Unseen(Concealment::TooSmall),
                Some(ink) => uniform.unwrap_or_else(|| scene.over(ink, &mut open.images)),
            };
            match sight {
                Sight::Seen => {}
                Sight::Unseen(cause) => hidden.push((index, cause)),
                Sight::Unsure => open.glyphs.push(index),
            }
        }
    }
    for (index, cause) in hidden {
        drawing.glyphs[index].hidden = Some(cause);
    }
    open
}

/// Also a digit that is squeezed to a sliver, or whose outline is a speck.
fn is_too_small(glyph: &Glyph, ink: Rect, text: &str) -> bool {
    let is_digit = text.starts_with(|first: char| first.is_ascii_digit());
    glyph.size < SIZE_MIN || is_digit && (ink.height() < 1.0 || ink.width() < 0.25)
}

/// A run with the patches that touch it, in paint order.
struct Scene<'a> {
    drawing: &'a Drawing,
    run: &'a Run,
    near: &'a [usize],
    page: Rect,
}

impl Scene<'_> {
    /// Whether one point stands for all of `extent`.
    fn is_uniform(&self, extent: Rect) -> bool {
        let fills = |area: &super::drawing::Area| area.outline.is_none() && area.bounds.contains_rect(extent);
        let clips = &self.drawing.clips;
        let unclipped = |clip| std::iter::successors(clip, |i: &usize| clips[*i].outer).all(|i| fills(&clips[i].area));
        self.page.contains_rect(extent)
            && unclipped(self.run.clip)
            && self.near.iter().map(|index| &self.drawing.patches[*index]).all(|patch| {
                matches!(patch.paint.source, Source::Colour(_)) && fills(&patch.area) && unclipped(patch.clip)
            })
    }

    /// A glyph is seen when most of it is.
    fn over(&self, ink: Rect, images: &mut BTreeSet<usize>) -> Sight {
        let points = PROBES.map(|x| PROBES.map(|y| Point::new(ink.x0 + x * ink.width(), ink.y0 + y * ink.height())));
        let sights = points.map(|column| column.map(|point| self.at(point, images)));
        let sights = sights.as_flattened();
        let count = |wanted| sights.iter().filter(|sight| **sight == wanted).count();
        let (seen, unsure) = (count(Sight::Seen), count(Sight::Unsure));
        match sights.iter().find(|sight| matches!(sight, Sight::Unseen(_))) {
            Some(unseen) if 2 * (seen + unsure) < sights.len() => *unseen,
            _ if 2 * seen < sights.len() => Sight::Unsure,
            _ => Sight::Seen,
        }
    }

    fn at(&self, point: Point, images: &mut BTreeSet<usize>) -> Sight {
        if !self.page.contains(point) {
            return Sight::Unseen(Concealment::OffPage);
        }
        if !self.drawing.within(self.run.clip, point) {
            return Sight::Unseen(Concealment::Covered);
        }
        let (under, over) = self.near.split_at(self.near.partition_point(|index| *index < self.run.patches_under));
        let mut paint_over = |mut colours: [Option<Rgb>; 2], patches: &[usize]| {
            for &index in patches {
                let patch = &self.drawing.patches[index];
                if patch.area.holds(point) && self.drawing.within(patch.clip, point) {
                    if matches!(patch.paint.source, Source::Image(None)) {
                        images.insert(index);
                    }
                    colours = colours.map(|colour| blend(colour, &patch.paint, point));
                }
            }
            colours
        };
        let [backdrop, _] = paint_over([Some(PAPER); 2], under);
        let drawn = [backdrop, blend(backdrop, &self.run.paint, point)];
        match (contrast(drawn), contrast(paint_over(drawn, over))) {
            _ if self.run.paint.opacity < CONTRAST_MIN => Sight::Unseen(Concealment::NoContrast),
            (Some(first), _) if first < CONTRAST_MIN => Sight::Unseen(Concealment::NoContrast),
            (_, Some(last)) if last < CONTRAST_MIN => Sight::Unseen(Concealment::Covered),
            (_, Some(_)) => Sight::Seen,
            (_, None) => Sight::Unsure,
        }
    }
}

fn blend(under: Option<Rgb>, paint: &Paint, point: Point) -> Option<Rgb> {
    let (colour, opacity) = paint.at(point)?;
    if opacity > 0.99 && !paint.multiplies {
        return Some(colour);
    }
    let under = under?;
    Some(std::array::from_fn(|channel| {
        let top = if paint.multiplies { colour[channel] * under[channel] } else { colour[channel] };
        under[channel] + (top - under[channel]) * opacity
    }))
}

fn contrast([first, second]: [Option<Rgb>; 2]) -> Option<f32> {
    Some(first?.iter().zip(second?).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max))
}
