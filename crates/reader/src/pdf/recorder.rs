//! The device that the interpreter draws on. It keeps geometry and colour, and paints nothing.

use std::collections::BTreeSet;

use hayro::hayro_interpret::font::{Glyph as PdfGlyph, GlyphRun};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps, Paint as PdfPaint, SoftMask,
};
use hayro::kurbo::{self, Affine, BezPath, PathSeg, Rect, Shape, Vec2};

use super::drawing::{Area, Clip, Drawing, Glyph, Paint, Patch, Rule, Run, Source};
use super::fonts::Fonts;
use super::images::Images;
use super::pictures::has_room_for_table;
use crate::Concealment;

/// The sine of the steepest slope at which text still counts as level: 2 degrees.
const SLOPE_MAX: f64 = 0.035;
/// In points. A thicker filled box is a cell, whose edges are the rules.
const RULE_THICKNESS_MAX: f64 = 3.0;
const RULE_LENGTH_MIN: f64 = 3.0;
/// In points. A thinner curve cannot hide a character.
const COVERING_STROKE_MIN: f64 = 1.5;
/// A larger image is likely to be a scan, which is rendered instead.
const EARLY_PIXELS_MAX: u64 = 2_500_000;

pub(super) struct Recorder<'r> {
    pub drawing: Drawing,
    page: Rect,
    fonts: &'r mut Fonts,
    images: &'r mut Images,
    /// The patches whose images are to be decoded.
    decode: &'r BTreeSet<usize>,
    clip: Option<usize>,
    groups: Vec<Group>,
}

/// What the enclosing transparency groups do to everything inside them.
#[derive(Clone, Copy)]
struct Group {
    opacity: f32,
    multiplies: bool,
    unknown: bool,
}

impl<'r> Recorder<'r> {
    pub fn new(
        drawing: Drawing,
        page: Rect,
        fonts: &'r mut Fonts,
        images: &'r mut Images,
        decode: &'r BTreeSet<usize>,
    ) -> Self {
        Self { drawing, page, fonts, images, decode, clip: None, groups: Vec::new() }
    }

    fn group(&self, opacity: f32, masked: bool, blend: BlendMode) -> Group {
        let outer = self.groups.last().copied().unwrap_or(Group { opacity: 1.0, multiplies: false, unknown: false });
        let multiplies = matches!(blend, BlendMode::Multiply | BlendMode::Darken);
        Group {
            opacity: outer.opacity * opacity,
            multiplies: outer.multiplies || multiplies,
            unknown: outer.unknown || masked || !(multiplies || blend == BlendMode::Normal),
        }
    }

    fn paint(&self, props: &DrawProps<'_>) -> Paint {
        let (source, opacity) = match &props.paint {
            PdfPaint::Color(colour) => {
                let [red, green, blue, alpha] = colour.to_rgba().components();
                (Source::Colour([red, green, blue]), alpha)
            }
            PdfPaint::Pattern(_) => (Source::Unknown, 1.0),
        };
        self.group(opacity, props.soft_mask.is_some(), props.blend_mode).paint(source)
    }

    fn add_patch(&mut self, area: Area, paint: Paint) {
        self.drawing.patches.push(Patch { area, paint, clip: self.clip });
    }

    fn add_rules(&mut self, bounds: Rect) {
        let Rect { x0, y0, x1, y1 } = bounds;
        if bounds.width().min(bounds.height()) > RULE_THICKNESS_MAX {
            let edges = [(x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)];
            let edges = edges.map(|(x0, y0, x1, y1)| Rule { bounds: Rect { x0, y0, x1, y1 }, patch: None });
            self.drawing.rules.extend(edges);
        } else if bounds.width().max(bounds.height()) >= RULE_LENGTH_MIN {
            self.drawing.rules.push(Rule { bounds, patch: Some(self.drawing.patches.len()) });
        }
    }

    fn fill(&mut self, path: BezPath, rule: FillRule, paint: Paint) {
        if paint.marks_paper() {
            for piece in path.elements().chunk_by(|_, next| !matches!(next, kurbo::PathEl::MoveTo(_))) {
                // Rounded corners take little of a cell's area.
                if piece.len() <= 12
                    && let bounds = piece.bounding_box()
                    && piece.area().abs() >= 0.9 * bounds.area()
                {
                    self.add_rules(bounds);
                }
            }
        }
        self.add_patch(Area::of_path(path, rule), paint);
    }

    fn stroke(&mut self, path: &BezPath, width: f64, props: &DrawProps<'_>) {
        let half = width.max(0.2) / 2.0;
        let mut curves = BezPath::new();
        for segment in path.segments() {
            if let PathSeg::Line(line) = segment
                && let bounds = line.bounding_box()
                && bounds.width().min(bounds.height()) < 0.5
            {
                let bounds = if bounds.width() > bounds.height() {
                    bounds.inflate(0.0, half)
                } else {
                    bounds.inflate(half, 0.0)
                };
                self.fill_rect(bounds, self.paint(props));
            } else if width >= COVERING_STROKE_MIN {
                curves.extend(segment.path_elements(0.1));
            }
        }
        if !curves.is_empty() {
            let outline = kurbo::stroke(curves, &kurbo::Stroke::new(width), &kurbo::StrokeOpts::default(), 0.5);
            self.add_patch(Area::of_path(outline, FillRule::NonZero), self.paint(props));
        }
    }

    fn fill_rect(&mut self, bounds: Rect, paint: Paint) {
        if paint.marks_paper() {
            self.add_rules(bounds);
        }
        self.add_patch(Area::of_rect(bounds), paint);
    }

    fn push_clip(&mut self, area: Area) {
        self.drawing.clips.push(Clip { area, outer: self.clip });
        self.clip = Some(self.drawing.clips.len() - 1);
    }
}

impl Group {
    fn paint(self, source: Source) -> Paint {
        let source = if self.unknown { Source::Unknown } else { source };
        Paint { source, opacity: self.opacity, multiplies: self.multiplies }
    }
}

impl Paint {
    fn marks_paper(&self) -> bool {
        self.opacity > 0.0 && !matches!(self.source, Source::Colour(colour) if colour.iter().all(|part| *part > 0.99))
    }
}

impl<'a> Device<'a> for Recorder<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        let placed = props.transform * first.transform();
        let [a, b, _, d, ..] = placed.as_coeffs();
        let Some(direction) = quarter_turns(Vec2::new(a, b)) else { return };
        let drawn = !matches!(mode, DrawMode::Invisible);
        self.drawing.directions[direction] += if drawn { run.glyphs().len() } else { 0 };
        let font = match &**first {
            PdfGlyph::Outline(glyph) => Some(self.fonts.open(glyph)),
            PdfGlyph::Type3(_) => None,
        };
        // A Type 3 font may flip its glyphs back; in any other they are mirrored.
        if direction != 0 || (d > 0.0 && font.is_some()) {
            return;
        }
        let start = self.drawing.glyphs.len();
        for glyph in run.glyphs() {
            let placed = props.transform * glyph.transform();
            let [scale, .., left, baseline] = placed.as_coeffs();
            let text_start = self.drawing.text.len();
            let shape = self.fonts.describe(font, glyph, &props.paint, &mut self.drawing.text);
            self.drawing.glyphs.push(Glyph {
                text: text_start..self.drawing.text.len(),
                run: self.drawing.runs.len(),
                left: left as f32,
                right: (left + scale * f64::from(shape.advance)) as f32,
                baseline: baseline as f32,
                size: (d.abs() * 1000.0) as f32,
                ink: shape.ink.map(|ink| placed.transform_rect_bbox(ink)),
                own_name: shape.own_name,
                hidden: (!drawn).then_some(Concealment::NotDrawn),
            });
        }
        self.drawing.runs.push(Run {
            glyphs: start..self.drawing.glyphs.len(),
            font,
            bold: false,
            paint: self.paint(&props),
            clip: self.clip,
            patches_under: self.drawing.patches.len(),
        });
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            self.fill(props.transform * path, *rule, self.paint(&props));
        }
        if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
            let width = f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt();
            self.stroke(&(props.transform * path), width, &props);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        if matches!(mode, DrawMode::Fill(_)) && keeps_axes(props.transform) {
            self.fill_rect(props.transform.transform_rect_bbox(*rect), self.paint(&props));
        } else {
            self.draw_path(&rect.to_path(0.1), props, mode);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let to_page = props.transform * Affine::scale_non_uniform(image.width().into(), image.height().into());
        let unit = Rect::new(0.0, 0.0, 1.0, 1.0);
        let area = if keeps_axes(to_page) {
            Area::of_rect(to_page.transform_rect_bbox(unit))
        } else {
            Area::of_path(to_page * unit.to_path(0.1), FillRule::NonZero)
        };
        let placed = |picture| Source::Image(Some(Box::new((picture, to_page.inverse()))));
        let source = match self.images.known(&image) {
            Some(picture) => placed(picture),
            None if self.decode.contains(&self.drawing.patches.len()) => {
                self.images.decode(&image, area.bounds).map_or(Source::Unknown, placed)
            }
            // It either meets text or may hold some, so waiting would only mean recording the page again.
            None if has_room_for_table(area.bounds, self.page)
                && u64::from(image.width()) * u64::from(image.height()) <= EARLY_PIXELS_MAX =>
            {
                self.images.decode(&image, area.bounds).map_or(Source::Image(None), placed)
            }
            None => Source::Image(None),
        };
        self.add_patch(area, self.group(1.0, props.soft_mask.is_some(), props.blend_mode).paint(source));
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.push_clip(Area::of_path(clip.path.clone(), clip.fill));
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.push_clip(Area::of_rect(rect.abs()));
    }

    fn pop_clip(&mut self) {
        self.clip = self.clip.and_then(|index| self.drawing.clips[index].outer);
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.groups.push(self.group(opacity, mask.is_some(), blend));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }
}

fn quarter_turns(along: Vec2) -> Option<usize> {
    let slack = SLOPE_MAX * along.length();
    if along.y.abs() < slack {
        Some(if along.x > 0.0 { 0 } else { 2 })
    } else {
        (along.x.abs() < slack).then_some(if along.y > 0.0 { 1 } else { 3 })
    }
}

fn keeps_axes(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs();
    b.abs() + c.abs() < 1e-6 || a.abs() + d.abs() < 1e-6
}
