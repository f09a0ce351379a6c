//! What a page draws, in paint order and in points from its top left corner.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hayro::hayro_interpret::FillRule;
use hayro::kurbo::{Affine, BezPath, ParamCurve, ParamCurveNearest, PathEl, PathSeg, Point, Rect, Shape, Size};

use super::colour::Rgb;
use super::gradient::Gradient;

use super::pixels::Picture;
use crate::Concealment;

/// In points. A thicker filled box is a cell, whose edges are the rules.
pub(super) const RULE_THICKNESS_MAX: f64 = 3.0;

#[derive(Default)]
pub(super) struct Drawing {
    pub glyphs: Vec<Glyph>,
    /// The text of all glyphs, end to end.
    pub text: String,
    pub runs: Vec<Run>,
    pub patches: Vec<Patch>,
    pub clips: Vec<Clip>,
    pub rules: Vec<Rule>,
    pub figures: Vec<Figure>,
    /// How many drawn glyphs run rightwards, downwards, leftwards and upwards.
    pub directions: [usize; 4],
}

/// An upright glyph.
pub(super) struct Glyph {
    pub text: Range<usize>,
    pub run: usize,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// The box around its outline; a space has none.
    pub ink: Option<Rect>,
    pub own_name: OwnName,
    pub hidden: Option<Concealment>,
}

/// Whether the font's own name for a glyph agrees with the text that the PDF maps it to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OwnName {
    Unknown,
    Agrees,
    /// The font program names another character, but its names may turn out to be meaningless.
    Suspected(char),
    Differs(char),
}

/// Glyphs drawn at once, in one font and colour.
pub(super) struct Run {
    pub glyphs: Range<usize>,
    /// Identifies the font program; Type 3 fonts have none.
    pub font: Option<usize>,
    pub bold: bool,
    pub paint: Paint,
    pub clip: Option<usize>,
    /// The patches before this index lie under it, and the rest over it.
    pub patches_under: usize,
}

/// Anything but text that puts colour on the page.
pub(super) struct Patch {
    pub area: Area,
    pub paint: Paint,
    pub clip: Option<usize>,
}

pub(super) struct Clip {
    pub area: Area,
    pub outer: Option<usize>,
}

pub(super) struct Rule {
    pub bounds: Rect,
    /// The patch that draws it, unless it is only the edge of a filled cell.
    pub patch: Option<usize>,
}

/// A shape or a picture that is small enough to be a sign.
pub(super) struct Figure {
    pub bounds: Rect,
    pub form: Form,
    pub paint: Paint,
    pub clip: Option<usize>,
    /// The patches that it was drawn with. Those before lie under it, and those after over it.
    pub patches: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// It fills its bounds, as a box or a level or upright line does.
    Solid,
    Free,
}

pub(super) struct Area {
    pub bounds: Rect,
    /// Absent where the area fills its bounds.
    pub outline: Option<Outline>,
}

pub(super) enum Outline {
    Filled(BezPath, FillRule),
    /// With half of the pen's width.
    Stroked(Vec<PathSeg>, f64),
}

#[derive(Clone)]
pub(super) struct Paint {
    pub source: Source,
    pub opacity: f32,
    /// It darkens what is under it, as a highlighter does.
    pub multiplies: bool,
}

#[derive(Clone)]
pub(super) enum Source {
    Colour(Rgb),
    /// Decoded only where it meets text or may hold some, with the transform from the page to its unit square.
    Image(Option<Rc<(Arc<Picture>, Affine)>>),
    Gradient(Rc<Gradient>),
    Tiles(Rc<Tiles>),
    Masked(Rc<(Source, Rc<Mask>)>),
    /// Tiles or a mask, which are recorded only where they meet text.
    Deferred,
    /// A mesh, a fine pattern or a rare blend: only rendering tells.
    Unknown,
}

impl Drawing {
    /// Preallocates from the size of the page's content. Unused capacity is free, while growing a list copies it.
    pub fn for_content_of(bytes: usize) -> Self {
        let room = (bytes / 8).min(1 << 16);
        Self {
            glyphs: Vec::with_capacity(room),
            runs: Vec::with_capacity(room),
            patches: Vec::with_capacity(room),
            rules: Vec::with_capacity(room),
            ..Self::default()
        }
    }

    pub fn text_of(&self, glyph: &Glyph) -> &str {
        &self.text[glyph.text.clone()]
    }

    /// Whether a patch is neither clipped away nor painted over at a point.
    pub fn shows(&self, patch: usize, point: Point) -> bool {
        let reaches = |patch: &Patch| patch.area.holds(point) && self.within(patch.clip, point);
        let covers = |later: &Patch| later.paint.opacity > 0.99 && later.area.bounds.height() > 3.0 && reaches(later);
        self.patches.get(patch).is_some_and(reaches) && !self.patches.iter().skip(patch + 1).any(covers)
    }

    pub fn within(&self, clip: Option<usize>, point: Point) -> bool {
        std::iter::successors(clip, |index| self.clips[*index].outer).all(|index| self.clips[index].area.holds(point))
    }
}

impl Area {
    pub fn of_rect(bounds: Rect) -> Self {
        Self { bounds, outline: None }
    }

    pub fn of_path(mut path: BezPath, rule: FillRule) -> Self {
        // Filling closes a path, but the winding count does not.
        if path.elements().last().is_some_and(|last| *last != PathEl::ClosePath) {
            path.close_path();
        }
        Self { bounds: path.control_box(), outline: Some(Outline::Filled(path, rule)) }
    }

    pub fn of_stroke(segments: &[PathSeg], half_width: f64) -> Self {
        let bounds = segments.iter().map(control_box).reduce(|a, b| a.union(b)).unwrap_or_default();
        let outline = Some(Outline::Stroked(segments.to_vec(), half_width));
        Self { bounds: bounds.inflate(half_width, half_width), outline }
    }

    pub fn segment_count(&self) -> usize {
        match &self.outline {
            Some(Outline::Filled(path, _)) => path.elements().len(),
            Some(Outline::Stroked(segments, _)) => segments.len(),
            None => 0,
        }
    }

    pub fn holds(&self, point: Point) -> bool {
        self.bounds.contains(point)
            && self.outline.as_ref().is_none_or(|outline| match outline {
                Outline::Filled(path, FillRule::NonZero) => winding(path, point) != 0,
                Outline::Filled(path, FillRule::EvenOdd) => winding(path, point) % 2 != 0,
                Outline::Stroked(segments, half) => segments.iter().any(|segment| {
                    control_box(segment).inflate(*half, *half).contains(point)
                        && segment.nearest(point, 0.1).distance_sq <= half * half
                }),
            })
    }
}

impl Paint {
    /// The colour and opacity at a point, where they are known.
    pub fn at(&self, point: Point) -> Option<(Rgb, f32)> {
        self.source.at(point).map(|(colour, alpha)| (colour, alpha * self.opacity))
    }
}

impl Source {
    fn at(&self, point: Point) -> Option<(Rgb, f32)> {
        match self {
            Self::Colour(colour) => Some((*colour, 1.0)),
            Self::Image(Some(placed)) => placed.0.at(placed.1 * point),
            Self::Gradient(gradient) => gradient.at(point),
            Self::Tiles(tiles) => tiles.at(point),
            Self::Masked(masked) => {
                let (colour, alpha) = masked.0.at(point)?;
                Some((colour, alpha * masked.1.at(point)?))
            }
            Self::Image(None) | Self::Deferred | Self::Unknown => None,
        }
    }
}

/// Only segments level with the point can count, and finding a curve's extremes is slow.
fn winding(path: &BezPath, point: Point) -> i32 {
    let level = path.segments().filter(|segment| {
        let bounds = control_box(segment);
        bounds.y0 <= point.y && point.y <= bounds.y1
    });
    level.map(|segment| [PathEl::MoveTo(segment.start()), segment.as_path_el()].winding(point)).sum()
}

fn control_box(segment: &PathSeg) -> Rect {
    match segment {
        PathSeg::Line(line) => Rect::from_points(line.p0, line.p1),
        PathSeg::Quad(curve) => Rect::from_points(curve.p0, curve.p2).union_pt(curve.p1),
        PathSeg::Cubic(curve) => Rect::from_points(curve.p0, curve.p3).union(Rect::from_points(curve.p1, curve.p2)),
    }
}

pub(super) fn from_page_rect(rect: crate::Rect) -> Rect {
    Rect::new(rect.left.into(), rect.top.into(), rect.right.into(), rect.bottom.into())
}

pub(super) fn to_page_rect(rect: Rect) -> crate::Rect {
    crate::Rect { left: rect.x0 as f32, top: rect.y0 as f32, right: rect.x1 as f32, bottom: rect.y1 as f32 }
}

/// Joins rules that continue each other, as the dashes of a line and the edges of neighbouring cells do.
pub(super) fn merged(mut rules: Vec<crate::Rect>) -> Vec<crate::Rect> {
    const GAP_MAX: f32 = 1.5;
    // Whether it is horizontal, its position across in half points, and its start and end.
    let line = |rule: &crate::Rect| match rule.width() > rule.height() {
        true => (true, (rule.top + rule.bottom).round() as i32, rule.left, rule.right),
        false => (false, (rule.left + rule.right).round() as i32, rule.top, rule.bottom),
    };
    rules.sort_by_cached_key(|rule| {
        let (level, across, start, _) = line(rule);
        (level, across, (start * 16.0) as i32)
    });
    rules.dedup_by(|next, last| {
        let (next_line, last_line) = (line(next), line(last));
        let continues =
            (next_line.0, next_line.1) == (last_line.0, last_line.1) && next_line.2 <= last_line.3 + GAP_MAX;
        if continues {
            *last = last.union(next);
        }
        continues
    });
    rules
}

/// A soft mask: a drawing that gives a patch its opacity.
pub(super) struct Mask {
    pub drawing: Drawing,
    /// The colour behind a mask whose lightness counts. Of any other, only the opacity does.
    pub backdrop: Option<Rgb>,
}

/// A tiled pattern: a drawing that gives a patch its colour.
pub(super) struct Tiles {
    /// The first tile, on the page.
    pub drawing: Drawing,
    pub to_page: Affine,
    pub corner: Point,
    pub step: Size,
}
