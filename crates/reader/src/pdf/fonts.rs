//! What fonts say about their glyphs: text, width, ink and weight.

use foldhash::HashMap;
use hayro::hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::kurbo::{Affine, BezPath, Line, ParamCurve, Rect, Shape as _};

use super::drawing::Drawing;

/// In thousandths of an em. Regular text faces have stems of 50 to 100, and bold ones 120 or more.
const BOLD_STEM_MIN: f64 = 108.0;

/// The fonts met so far in one document.
#[derive(Default)]
pub(super) struct Fonts {
    programs: HashMap<u128, Program>,
    type3_ink: HashMap<u128, Option<Rect>>,
}

/// In thousandths of an em.
pub(super) struct Shape {
    pub advance: f32,
    pub ink: Option<Rect>,
    pub own_name: Option<char>,
}

#[derive(Default)]
struct Program {
    named_bold: bool,
    is_symbol: bool,
    stems: Vec<f64>,
    ink: HashMap<u32, Option<Rect>>,
}

impl Fonts {
    /// Returns the key of the glyph's font program.
    pub fn open(&mut self, glyph: &OutlineGlyph) -> u128 {
        let key = glyph.identifier().font_key();
        self.programs.entry(key).or_insert_with(|| {
            let Some(font) = glyph.font_data() else { return Program::default() };
            let name = font.postscript_name.unwrap_or_default().to_ascii_lowercase();
            Program { named_bold: name.contains("bold"), is_symbol: name.starts_with("symbol"), ..Program::default() }
        });
        key
    }

    /// Appends the glyph's text to `text`.
    pub fn describe<'a>(
        &mut self,
        font: Option<u128>,
        glyph: &Glyph<'a>,
        paint: &Paint<'a>,
        text: &mut String,
    ) -> Shape {
        let mapped = glyph.as_unicode();
        let (shape, is_symbol) = match glyph {
            Glyph::Outline(glyph) => {
                let program = self.programs.entry(font.unwrap_or_default()).or_default();
                let ink = *program.ink.entry(glyph.glyph_id().to_u32()).or_insert_with(|| {
                    let outline = glyph.outline();
                    if matches!(mapped, Some(BfString::Char(letter)) if letter.is_ascii_alphanumeric()) {
                        program.stems.extend(stem(&outline));
                    }
                    Some(outline.control_box()).filter(|ink| ink.area() > 0.0)
                });
                (Shape { advance: glyph.advance_width().unwrap_or(0.0), ink, own_name: None }, program.is_symbol)
            }
            Glyph::Type3(glyph) => {
                let ink = *self.type3_ink.entry(glyph.cache_key()).or_insert_with(|| {
                    let mut extent = Extent(None);
                    glyph.interpret(&mut extent, Affine::IDENTITY, Affine::IDENTITY, paint);
                    extent.0
                });
                (Shape { advance: glyph.advance_width().unwrap_or(0.0), ink, own_name: None }, false)
            }
        };
        match mapped {
            Some(BfString::String(letters)) if !letters.contains(char::is_control) => text.push_str(&letters),
            Some(BfString::Char(letter)) if !letter.is_control() => {
                text.push(if is_symbol { from_symbol_font(letter) } else { letter });
            }
            _ if shape.ink.is_none() => text.push(' '),
            _ => text.push(shape.own_name.unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
        shape
    }

    pub fn mark_bold(&mut self, drawing: &mut Drawing) {
        for program in self.programs.values_mut() {
            program.stems.sort_by(f64::total_cmp);
        }
        for run in &mut drawing.runs {
            run.bold = run.font.and_then(|key| self.programs.get(&key)).is_some_and(|program| {
                // Bowls and diagonals are wider than stems, so take one of the thinner.
                program.named_bold
                    || program.stems.get(program.stems.len() / 3).is_some_and(|stem| *stem > BOLD_STEM_MIN)
            });
        }
    }
}

/// The narrowest stroke that a level line through the lower half of a letter crosses.
fn stem(outline: &BezPath) -> Option<f64> {
    const HEIGHT: f64 = 203.3;
    let level = Line::new((-1000.0, HEIGHT), (3000.0, HEIGHT));
    let mut crossings: Vec<f64> = outline
        .segments()
        .filter(|segment| (segment.start().y < HEIGHT) != (segment.end().y < HEIGHT))
        .filter_map(|segment| Some(level.eval(segment.intersect_line(level).first()?.line_t).x))
        .collect();
    crossings.sort_by(f64::total_cmp);
    crossings.as_chunks().0.iter().map(|[left, right]| right - left).min_by(f64::total_cmp)
}

/// Word processors map the Symbol font into the private use area, at U+F000 plus its own code.
fn from_symbol_font(character: char) -> char {
    match u32::from(character).checked_sub(0xf000).and_then(|code| u8::try_from(code).ok()) {
        Some(code @ (b' ' | b'%' | b'('..=b'?' | b'[' | b']')) => code.into(),
        Some(0x61) => 'α',
        Some(0x62) => 'β',
        Some(0x67) => 'γ',
        Some(0x6d) => 'µ',
        Some(0xa3) => '≤',
        Some(0xad) => '↑',
        Some(0xaf) => '↓',
        Some(0xb0) => '°',
        Some(0xb1) => '±',
        Some(0xb3) => '≥',
        Some(0xb4) => '×',
        Some(0xb7) => '•',
        _ => character,
    }
}

/// The box around all that a Type 3 glyph draws.
struct Extent(Option<Rect>);

impl Extent {
    fn add(&mut self, transform: Affine, bounds: Rect) {
        let bounds = transform.transform_rect_bbox(bounds);
        self.0 = Some(self.0.map_or(bounds, |known| known.union(bounds)));
    }
}

impl<'a> Device<'a> for Extent {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        if path.segments().next().is_some() {
            self.add(props.transform, path.bounding_box());
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.add(props.transform, Rect::new(0.0, 0.0, image.width().into(), image.height().into()));
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
