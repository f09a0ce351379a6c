//! The device that the interpreter draws on. It keeps geometry and colour, and paints nothing.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use hayro::hayro_interpret::font::{Glyph as PdfGlyph, GlyphRun};
use hayro::hayro_interpret::pattern::{Pattern, TilingPattern};
use hayro::hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps, Paint as PdfPaint,
    SoftMask,
};
use hayro::kurbo::{Affine, BezPath, Cap, Rect, Shape, Vec2};

use super::colour;
use super::corrections::CodeCorrections;
use super::drawing::{Area, Clip, Drawing, Form, Glyph, Mask, Paint, Run, Source, Tiles};
use super::fonts::Fonts;
use super::gradient::Gradient;
use super::images::Images;

use super::pictures::has_room_for_table;
use super::probe::Probe;
use super::shapes::Brush;
use crate::Concealment;

/// The sine of the steepest slope at which text still counts as level: 2 degrees.
const SLOPE_MAX: f64 = 0.035;
/// An icon with no more pixels is decoded at once, to tell whether it is blank.
const ICON_PIXELS_MAX: u64 = 32 * 32;

pub(super) struct Recorder<'r, 'a> {
    pub drawing: Drawing,
    page: Rect,
    fonts: &'r mut Fonts,
    code_corrections: &'r CodeCorrections<'a>,
    images: &'r mut Images,
    probe: Probe<'r, 'a>,
    /// The patches whose images, masks and tiles are to be decoded. Within a mask or a tile, all are.
    decode: Option<&'r BTreeSet<usize>>,
    clip: Option<usize>,
    groups: Vec<Group<'a>>,
    masks: HashMap<u128, Option<Rc<Mask>>>,
    tiles: HashMap<u128, Option<Rc<Tiles>>>,
    has_text: bool,
}

/// What a transparency group, with those around it, does to everything inside it.
#[derive(Clone)]
struct Group<'a> {
    opacity: f32,
    multiplies: bool,
    masks: Vec<SoftMask<'a>>,
    unknown: bool,
}

impl<'r, 'a> Recorder<'r, 'a> {
    pub fn new(
        drawing: Drawing,
        page: Rect,
        fonts: &'r mut Fonts,
        code_corrections: &'r CodeCorrections<'a>,
        images: &'r mut Images,
        probe: Probe<'r, 'a>,
        decode: Option<&'r BTreeSet<usize>>,
    ) -> Self {
        let (groups, masks, tiles) = Default::default();
        Self {
            drawing,
            page,
            fonts,
            code_corrections,
            images,
            probe,
            decode,
            clip: None,
            groups,
            masks,
            tiles,
            has_text: false,
        }
    }

    fn group(&self, opacity: f32, mask: Option<&SoftMask<'a>>, blend: BlendMode) -> Group<'a> {
        let outer = self.groups.last().cloned();
        let mut group = outer.unwrap_or(Group { opacity: 1.0, multiplies: false, masks: Vec::new(), unknown: false });
        let multiplies = matches!(blend, BlendMode::Multiply | BlendMode::Darken);
        group.opacity *= opacity;
        group.multiplies |= multiplies;
        group.masks.extend(mask.cloned());
        group.unknown |= !(multiplies || blend == BlendMode::Normal);
        group
    }

    /// Whether the next patch is to be decoded.
    fn is_asked_for(&self) -> bool {
        self.decode.is_none_or(|patches| patches.contains(&self.drawing.patches.len()))
    }

    fn paint(&mut self, props: &DrawProps<'a>, decode: bool) -> Paint {
        let (source, opacity) = match &props.paint {
            PdfPaint::Color(colour) => {
                let (colour, opacity) = colour::of(colour);
                (Some(Source::Colour(colour)), opacity)
            }
            PdfPaint::Pattern(pattern) => match &**pattern {
                Pattern::Shading(shading) => (Gradient::new(shading).map(Rc::new).map(Source::Gradient), 1.0),
                Pattern::Tiling(tiling) if decode => (self.tiles(tiling).map(Source::Tiles), tiling.opacity),
                Pattern::Tiling(tiling) => (Some(Source::Deferred), tiling.opacity),
            },
        };
        let group = self.group(opacity, props.soft_mask.as_ref(), props.blend_mode);
        self.paint_within(&group, source, decode)
    }

    fn paint_within(&mut self, group: &Group<'a>, source: Option<Source>, decode: bool) -> Paint {
        let masked = |source, mask| match decode {
            true => Some(Source::Masked(Rc::new((source, self.mask(mask)?)))),
            false => Some(Source::Deferred),
        };
        let source = source.filter(|_| !group.unknown).and_then(|source| group.masks.iter().try_fold(source, masked));
        Paint { source: source.unwrap_or(Source::Unknown), opacity: group.opacity, multiplies: group.multiplies }
    }

    fn mask(&mut self, mask: &SoftMask<'a>) -> Option<Rc<Mask>> {
        if let Some(known) = self.masks.get(&mask.cache_key()) {
            return known.clone();
        }
        let recorded = Mask::new(mask, || self.record_nested(|recorder| mask.interpret(recorder))).map(Rc::new);
        self.masks.entry(mask.cache_key()).or_insert(recorded).clone()
    }

    fn tiles(&mut self, pattern: &TilingPattern<'a>) -> Option<Rc<Tiles>> {
        if let Some(known) = self.tiles.get(&pattern.cache_key()) {
            return known.clone();
        }
        let record = || self.record_nested(|recorder| _ = pattern.interpret(recorder, pattern.matrix));
        let recorded = Tiles::new(pattern, record).map(Rc::new);
        self.tiles.entry(pattern.cache_key()).or_insert(recorded).clone()
    }

    /// The drawing of a mask or a tile, unless it has text, which is not among a drawing's patches.
    fn record_nested(&mut self, draw: impl FnOnce(&mut Recorder<'_, 'a>)) -> Option<Drawing> {
        let mut nested = Recorder::new(
            Drawing::default(),
            self.page,
            self.fonts,
            self.code_corrections,
            self.images,
            self.probe,
            None,
        );
        draw(&mut nested);
        (!nested.has_text).then_some(nested.drawing)
    }

    fn brush_for(&mut self, props: &DrawProps<'a>) -> Brush<'_> {
        let paint = self.paint(props, self.is_asked_for());
        self.brush(paint)
    }

    fn brush(&mut self, paint: Paint) -> Brush<'_> {
        Brush { drawing: &mut self.drawing, paint, clip: self.clip }
    }

    /// A glyph that is turned or mirrored is not read, but one alone may be a sign: a `V` on its side is a `<`.
    fn add_turned(&mut self, run: &GlyphRun<'_, '_>, props: &DrawProps<'a>) {
        if let [glyph] = run.glyphs()
            && let PdfGlyph::Outline(outline) = &**glyph
        {
            let ink = (props.transform * glyph.transform()).transform_rect_bbox(self.fonts.ink(outline));
            self.brush_for(props).add_figure(ink, Form::Free, 0);
        }
    }

    fn push_clip(&mut self, area: Area) {
        self.drawing.clips.push(Clip { area, outer: self.clip });
        self.clip = Some(self.drawing.clips.len() - 1);
    }
}

impl<'a> Device<'a> for Recorder<'_, 'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        self.has_text = true;
        let placed = props.transform * first.transform();
        let [a, b, _, d, ..] = placed.as_coeffs();
        let (direction, drawn) = (quarter_turns(Vec2::new(a, b)), !matches!(mode, DrawMode::Invisible));
        if let Some(direction) = direction.filter(|_| drawn) {
            self.drawing.directions[direction] += run.glyphs().len();
        }
        let font = match &**first {
            PdfGlyph::Outline(glyph) => Some(self.fonts.open(glyph)),
            PdfGlyph::Type3(_) => None,
        };
        // A Type 3 font may flip its glyphs back; in any other they are mirrored.
        if direction != Some(0) || (d > 0.0 && font.is_some()) {
            if drawn {
                self.add_turned(run, &props);
            }
            return;
        }
        let start = self.drawing.glyphs.len();
        let mut corrections = self.code_corrections.of(run).into_iter();
        for glyph in run.glyphs() {
            let placed = props.transform * glyph.transform();
            let [scale, .., left, baseline] = placed.as_coeffs();
            let text_start = self.drawing.text.len();
            let shape =
                self.fonts.describe(font, glyph, corrections.next().flatten(), &props.paint, &mut self.drawing.text);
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
        let paint = self.paint(&props, true);
        self.drawing.runs.push(Run {
            glyphs: start..self.drawing.glyphs.len(),
            font,
            bold: false,
            paint,
            clip: self.clip,
            patches_under: self.drawing.patches.len(),
        });
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            self.brush_for(&props).fill(props.transform * path, *rule);
        }
        if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
            let width = f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt();
            self.brush_for(&props).stroke(&(props.transform * path), width, stroke.line_cap != Cap::Butt);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        if matches!(mode, DrawMode::Fill(_)) && keeps_axes(props.transform) {
            self.brush_for(&props).fill_rect(props.transform.transform_rect_bbox(*rect));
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
        let is_icon = u64::from(image.width()) * u64::from(image.height()) <= ICON_PIXELS_MAX;
        let is_asked_for = self.is_asked_for();
        // Decode a large image now. It will be needed either way, and waiting would mean recording the page again.
        let is_due = !self.images.is_exact
            && (is_icon || has_room_for_table(area.bounds, self.page) || self.images.was_decoded(&image));
        let [a, b, c, d, ..] = to_page.as_coeffs();
        let size = match is_icon {
            true => (image.width(), image.height()),
            false => (a.hypot(b).max(1.0).ceil() as u32, c.hypot(d).max(1.0).ceil() as u32),
        };
        let source = match (is_asked_for || is_due).then(|| self.images.decode(&image, size, self.probe)).flatten() {
            Some(picture) => Source::Image(Some(Rc::new((picture, to_page.inverse())))),
            None if is_asked_for => Source::Unknown,
            None => Source::Image(None),
        };
        let group = self.group(1.0, props.soft_mask.as_ref(), props.blend_mode);
        let paint = self.paint_within(&group, Some(source), is_asked_for);
        self.brush(paint).place_image(area);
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
        self.groups.push(self.group(opacity, mask.as_ref(), blend));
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
