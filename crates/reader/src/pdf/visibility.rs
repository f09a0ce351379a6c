//! Whether a person can see each glyph.
//!
//! At a few points of a glyph, the page's colour is worked out with the glyph and without it. Where the two
//! are alike, the glyph shows nothing, whether for want of contrast or because something covers it.

use std::collections::BTreeSet;

use hayro::kurbo::{Point, Rect};

use super::colour::Rgb;
use super::drawing::{Drawing, Figure, Glyph, Paint, Source};
use super::grid::Grid;
use crate::Concealment;

/// In points. The smallest print on real reports is about 4.
const SIZE_MIN: f32 = 2.5;
/// The least difference in one colour channel that can be read: 10% grey on white.
pub(super) const CONTRAST_MIN: f32 = 0.1;
const PAPER: Rgb = [1.0; 3];
/// Where a glyph is probed, as shares of its width and height.
const PROBES: [f64; 3] = [0.2, 0.5, 0.8];

/// What could not be judged from the recorded drawing alone.
#[derive(Default)]
pub(super) struct Undecided {
    /// Patches that meet text, and whose images, masks or tiles are not decoded.
    pub images: BTreeSet<usize>,
    /// Glyphs that only rendering can judge.
    pub glyphs: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Seen,
    Unseen(Concealment),
    Unsure,
}

/// A drawing's patches by their place on the page.
pub(super) struct View {
    pub page: Rect,
    patches: Grid,
}

impl View {
    pub fn new(drawing: &Drawing, page: Rect) -> Self {
        Self { page, patches: Grid::new(page, drawing.patches.iter().map(|patch| patch.area.bounds)) }
    }

    pub fn shows_all_of(&self, figure: &Figure, drawing: &Drawing) -> bool {
        self.sights(figure, drawing).iter().all(|sight| *sight == Visibility::Seen)
    }

    pub fn may_show(&self, figure: &Figure, drawing: &Drawing) -> bool {
        self.sights(figure, drawing).iter().any(|sight| !matches!(sight, Visibility::Unseen(_)))
    }

    fn sights(&self, figure: &Figure, drawing: &Drawing) -> Vec<Visibility> {
        // A shape that is filled and then stroked, or drawn twice, does not hide itself.
        let is_own = |index: &usize| {
            let patch = &drawing.patches[*index];
            figure.patches.contains(index)
                || figure.bounds.inflate(1.5, 1.5).contains_rect(patch.area.bounds)
                    && matches!((&patch.paint.source, &figure.paint.source), (Source::Colour(a), Source::Colour(b)) if a == b)
        };
        let mut near = self.patches.at(figure.bounds);
        near.retain(|index| !is_own(index));
        // The probes may all miss the ink of a picture that is not of one colour.
        let paint = match &figure.paint.source {
            Source::Image(Some(placed)) if !placed.0.is_flat(Rect::new(0.0, 0.0, 1.0, 1.0)) => {
                &Paint { source: Source::Unknown, ..figure.paint }
            }
            _ => &figure.paint,
        };
        let (clip, patches_under) = (figure.clip, figure.patches.start);
        let scene = Scene { drawing, paint, clip, patches_under, near: &near, page: self.page };
        probes(figure.bounds).map(|point| scene.at(point, &mut BTreeSet::new())).collect()
    }
}

pub(super) fn judge(drawing: &mut Drawing, view: &View) -> Undecided {
    let (mut open, mut hidden, mut near) = (Undecided::default(), Vec::new(), Vec::new());
    for run in &drawing.runs {
        let glyphs = &drawing.glyphs[run.glyphs.clone()];
        let extent = glyphs.iter().filter_map(|glyph| glyph.ink).reduce(|a, b| a.union(b)).unwrap_or_default();
        view.patches.touching(extent, &mut near);
        let (paint, clip, patches_under) = (&run.paint, run.clip, run.patches_under);
        let scene = Scene { drawing, paint, clip, patches_under, near: &near, page: view.page };
        let all_seen = scene.is_plainly_seen(extent);
        for (index, glyph) in run.glyphs.clone().zip(glyphs).filter(|(_, glyph)| glyph.hidden.is_none()) {
            let sight = match glyph.ink {
                None if drawing.text_of(glyph).trim().is_empty() => continue,
                None => Visibility::Unseen(Concealment::NotDrawn),
                Some(ink) if is_too_small(glyph, ink, drawing.text_of(glyph)) => {
                    Visibility::Unseen(Concealment::TooSmall)
                }
                Some(ink) if all_seen || scene.is_plainly_seen(ink) => Visibility::Seen,
                Some(ink) => scene.over(ink, &mut open.images),
            };
            match sight {
                Visibility::Seen => {}
                Visibility::Unseen(cause) => hidden.push((index, cause)),
                Visibility::Unsure => open.glyphs.push(index),
            }
        }
    }
    for (index, cause) in hidden {
        drawing.glyphs[index].hidden = Some(cause);
    }
    open
}

/// Whether the glyph is too small to read, which includes a digit that is squeezed to a sliver or a speck.
fn is_too_small(glyph: &Glyph, ink: Rect, text: &str) -> bool {
    let is_digit = text.starts_with(|first: char| first.is_ascii_digit());
    glyph.size < SIZE_MIN || is_digit && (ink.height() < 1.0 || ink.width() < 0.25)
}

/// A run or a figure with the patches that touch it, in paint order.
struct Scene<'a> {
    drawing: &'a Drawing,
    paint: &'a Paint,
    clip: Option<usize>,
    patches_under: usize,
    near: &'a [usize],
    page: Rect,
}

impl Scene<'_> {
    /// A fast path for dark text on a light background with nothing over it, which is most text.
    fn is_plainly_seen(&self, extent: Rect) -> bool {
        let lightness = |paint: &Paint| match paint.source {
            Source::Colour(colour) if !paint.multiplies => Some(colour.iter().sum::<f32>() / 3.0),
            _ => None,
        };
        let Some(own) = lightness(self.paint).filter(|_| self.paint.opacity > 0.9) else { return false };
        let clips = &self.drawing.clips;
        let mut areas = std::iter::successors(self.clip, |at| clips[*at].outer).map(|at| &clips[at].area);
        let stands_out = |under: f32| under - own > 2.0 * CONTRAST_MIN;
        stands_out(1.0)
            && self.page.contains_rect(extent)
            && areas.all(|area| area.outline.is_none() && area.bounds.contains_rect(extent))
            && self.near.iter().all(|index| {
                let patch = &self.drawing.patches[*index];
                !patch.area.bounds.overlaps(extent)
                    || *index < self.patches_under && lightness(&patch.paint).is_some_and(stands_out)
            })
    }

    /// A glyph is seen when most of it is.
    fn over(&self, ink: Rect, images: &mut BTreeSet<usize>) -> Visibility {
        let most = PROBES.len().pow(2) / 2 + 1;
        let (mut seen, mut unseen) = (0, 0);
        for point in probes(ink) {
            let sight = self.at(point, images);
            seen += usize::from(sight == Visibility::Seen);
            unseen += usize::from(matches!(sight, Visibility::Unseen(_)));
            if seen == most || unseen == most {
                return sight;
            }
        }
        Visibility::Unsure
    }

    fn at(&self, point: Point, images: &mut BTreeSet<usize>) -> Visibility {
        if !self.page.contains(point) {
            return Visibility::Unseen(Concealment::OffPage);
        }
        if !self.drawing.within(self.clip, point) {
            return Visibility::Unseen(Concealment::Covered);
        }
        let (under, over) = self.near.split_at(self.near.partition_point(|index| *index < self.patches_under));
        let mut paint_over = |mut colours: [Option<Rgb>; 2], patches: &[usize]| {
            for &index in patches {
                let patch = &self.drawing.patches[index];
                if patch.area.holds(point) && self.drawing.within(patch.clip, point) {
                    if matches!(patch.paint.source, Source::Image(None) | Source::Deferred) {
                        images.insert(index);
                    }
                    let top = patch.paint.at(point);
                    colours = [blend(colours[0], top, &patch.paint), blend(colours[1], top, &patch.paint)];
                }
            }
            colours
        };
        let [backdrop, _] = paint_over([Some(PAPER); 2], under);
        let drawn = [backdrop, blend(backdrop, self.paint.at(point), self.paint)];
        match (contrast(drawn), contrast(paint_over(drawn, over))) {
            _ if self.paint.opacity < CONTRAST_MIN => Visibility::Unseen(Concealment::NoContrast),
            (Some(first), _) if first < CONTRAST_MIN => Visibility::Unseen(Concealment::NoContrast),
            (_, Some(last)) if last < CONTRAST_MIN => Visibility::Unseen(Concealment::Covered),
            (_, Some(_)) => Visibility::Seen,
            (_, None) => Visibility::Unsure,
        }
    }
}

fn probes(ink: Rect) -> impl Iterator<Item = Point> {
    PROBES
        .into_iter()
        .flat_map(move |x| PROBES.map(|y| Point::new(ink.x0 + x * ink.width(), ink.y0 + y * ink.height())))
}

fn blend(under: Option<Rgb>, top: Option<(Rgb, f32)>, paint: &Paint) -> Option<Rgb> {
    let (colour, opacity) = top?;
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
