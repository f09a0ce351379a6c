//! Reads each glyph's text, width, ink box and weight from its font.

use foldhash::{HashMap, HashSet};
use hayro::hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph, StandardFont};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::kurbo::{Affine, BezPath, Line, ParamCurve, Rect, Shape as _};

use super::drawing::{Drawing, OwnName};
use super::mapping::{Encodings, OwnNames, Tally, by_standard_order, contradiction};
use super::symbol::{Family, is_private};
use crate::letters::is_invisible;

/// In thousandths of an em. Regular text faces have stems of 50 to 100, and bold ones 120 or more.
const BOLD_STEM_MIN: f64 = 108.0;

const USUAL_INK: Rect = Rect::new(50.0, 0.0, 450.0, 600.0);

/// The fonts met so far in one document.
#[derive(Default)]
pub(super) struct Fonts {
    pub encodings: Encodings,
    keys: HashMap<u128, usize>,
    programs: Vec<Program>,
    type3_ink: HashMap<u128, Option<Rect>>,
}

/// In thousandths of an em.
pub(super) struct Shape {
    pub advance: f32,
    pub ink: Option<Rect>,
    pub own_name: OwnName,
}

#[derive(Default)]
struct Program {
    named_bold: bool,
    family: Family,
    /// It stands in for a font that the file does not embed.
    is_substitute: bool,
    names: Option<OwnNames>,
    stems: Vec<f64>,
    outlines: HashMap<u32, Outline>,
    /// How much a substitute font's glyph is stretched to the stated width, by glyph id and the bits of that width.
    stretches: HashMap<(u32, u32), f32>,
}

struct Outline {
    ink: Option<Rect>,
    /// The characters that the font program says it stands for.
    own: Vec<char>,
}

impl Fonts {
    /// The interpreter widens a substitute's glyphs in their transform, and does not say by how much.
    pub fn add_stretches(&mut self, glyphs: impl Iterator<Item = (OutlineGlyph, f32)>) {
        for (glyph, stretch) in glyphs.filter(|(_, stretch)| *stretch > 0.0 && *stretch != 1.0) {
            let (font, width) = (self.open(&glyph), glyph.advance_width().unwrap_or(0.0));
            self.programs[font].stretches.insert((glyph.glyph_id().to_u32(), width.to_bits()), stretch);
        }
    }

    /// Returns the number of the glyph's font program.
    pub fn open(&mut self, glyph: &OutlineGlyph) -> usize {
        *self.keys.entry(glyph.identifier().font_key()).or_insert_with(|| {
            let program = glyph.font_data().map(|font| {
                let name = font.postscript_name.unwrap_or_default().to_ascii_lowercase();
                let (named_bold, family) = (name.contains("bold"), Family::of(&name));
                let is_substitute = is_standard((*font.data).as_ref());
                Program { named_bold, family, is_substitute, names: OwnNames::new(font.data), ..Program::default() }
            });
            self.programs.push(program.unwrap_or_default());
            self.programs.len() - 1
        })
    }

    pub fn ink(&mut self, glyph: &OutlineGlyph) -> Rect {
        let font = self.open(glyph);
        self.programs[font].outline(glyph, glyph.as_unicode().as_ref()).ink.unwrap_or_default()
    }

    /// Appends the glyph's text to `text`. `corrected` overrides the interpreter's reading of it.
    pub fn describe<'a>(
        &mut self,
        font: Option<usize>,
        glyph: &Glyph<'a>,
        corrected: Option<char>,
        paint: &Paint<'a>,
        text: &mut String,
    ) -> Shape {
        let mut mapped = corrected.map(BfString::Char).or_else(|| glyph.as_unicode());
        let (advance, ink, own) = match glyph {
            Glyph::Outline(glyph) => {
                let (program, id) = (&mut self.programs[font.unwrap_or_default()], glyph.glyph_id().to_u32());
                if let Some(BfString::Char(letter)) = &mut mapped {
                    *letter = program.meaning(id, *letter);
                }
                if mapped.is_none() {
                    mapped = by_standard_order(glyph.char_code(), id).map(BfString::Char);
                }
                let is_substitute = program.is_substitute;
                let unstretched = |width: f32| width / program.stretches.get(&(id, width.to_bits())).unwrap_or(&1.0);
                let advance = glyph.advance_width().map(unstretched);
                let found =
                    if id == 0 && corrected.is_none() { program.find_missing(glyph, &mut mapped) } else { None };
                let outline = program.outline(glyph, mapped.as_ref());
                let ink = match mapped {
                    _ if found.is_some() => found,
                    // Subset fonts often lack a space, and draw the "missing glyph" box for it. That is not ink.
                    Some(BfString::Char(letter)) if letter.is_whitespace() => outline.ink.filter(|_| id != 0),
                    // Our substitute font lacks this letter, but a viewer would find it in another font.
                    Some(BfString::Char(letter)) => {
                        let lacking = (is_substitute || id == 0) && (letter > '\u{ff}' || corrected.is_some());
                        outline.ink.or((lacking && !is_invisible(letter)).then_some(USUAL_INK))
                    }
                    Some(BfString::String(_)) | None => outline.ink.or(is_substitute.then_some(USUAL_INK)),
                };
                (advance, ink, outline.own.as_slice())
            }
            Glyph::Type3(glyph) => {
                let ink = *self.type3_ink.entry(glyph.cache_key()).or_insert_with(|| {
                    let mut extent = Extent(None);
                    glyph.interpret(&mut extent, Affine::IDENTITY, Affine::IDENTITY, paint);
                    extent.0
                });
                (glyph.advance_width(), ink, &[][..])
            }
        };
        let mut own_name = OwnName::Unknown;
        match mapped {
            // Some PDF writers map unknown characters to a space.
            Some(BfString::Char(' ')) if ink.is_some() && own.first().is_some_and(char::is_ascii_graphic) => {
                text.push(own[0])
            }
            Some(BfString::Char(letter)) if !letter.is_control() => {
                text.push(letter);
                own_name = match self.encodings.own_name(glyph.char_code(), letter) {
                    Some(own) => OwnName::Differs(own),
                    None if own.contains(&letter) => OwnName::Agrees,
                    None => contradiction(letter, own).map_or(OwnName::Unknown, OwnName::Suspected),
                };
            }
            // No ligature has a digit.
            Some(BfString::String(letters))
                if letters.len() > 1 && letters.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') =>
            {
                text.push(char::REPLACEMENT_CHARACTER);
            }
            Some(BfString::String(letters)) if !letters.is_empty() && !letters.contains(char::is_control) => {
                text.push_str(&letters)
            }
            _ if ink.is_none() => text.push(' '),
            _ => text.push(own.first().copied().unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
        Shape { advance: advance.unwrap_or(0.0), ink, own_name }
    }

    /// Finishes what needs all of a page's glyphs: which fonts are bold, and whose glyph names are meaningful.
    pub fn finish(&mut self, drawing: &mut Drawing) {
        let bold: Vec<bool> = self.programs.iter_mut().map(Program::is_bold).collect();
        for run in &mut drawing.runs {
            run.bold = run.font.is_some_and(|font| bold[font]);
        }
        rescale_type3(drawing);
        if !drawing.glyphs.iter().any(|glyph| matches!(glyph.own_name, OwnName::Suspected(_))) {
            return;
        }
        let (mut tallies, mut counted) = (HashMap::<_, Tally>::default(), HashSet::default());
        for glyph in drawing.glyphs.iter().filter(|glyph| glyph.own_name != OwnName::Unknown) {
            let own = if let OwnName::Suspected(own) = glyph.own_name { Some(own) } else { None };
            let (font, mapped) = (drawing.runs[glyph.run].font, drawing.text_of(glyph).chars().next().unwrap_or(' '));
            if counted.insert((font, mapped, own)) {
                tallies.entry(font).or_default().add(mapped, own);
            }
        }
        for glyph in &mut drawing.glyphs {
            if let OwnName::Suspected(own) = glyph.own_name
                && tallies.get(&drawing.runs[glyph.run].font).is_some_and(Tally::is_meaningful)
            {
                glyph.own_name = OwnName::Differs(own);
            }
        }
    }
}

impl Program {
    /// The ink that a viewer may draw for a code that the interpreter has no glyph for. Viewers fall back on a symbol
    /// character map, or on an encoding of their own choice.
    fn find_missing(&self, glyph: &OutlineGlyph, mapped: &mut Option<BfString>) -> Option<Rect> {
        let code = u8::try_from(glyph.char_code()).ok().filter(|code| *code > b' ' && !matches!(code, 0x7f | 0xa0))?;
        let ink = self.names.as_ref().and_then(|names| names.symbol_ink(code));
        let is_standard = |letter: char| {
            let encodings = [encoding_rs::WINDOWS_1252, encoding_rs::MACINTOSH];
            encodings.iter().any(|encoding| encoding.decode_without_bom_handling(&[code]).0.starts_with(letter))
        };
        match mapped {
            Some(BfString::Char(letter)) if ink.is_none() || is_standard(*letter) => ink,
            Some(BfString::String(_)) if ink.is_none() => None,
            None if ink.is_none() && glyph.advance_width().is_none_or(|width| width <= 0.0) => None,
            _ => {
                *mapped = Some(BfString::Char(char::REPLACEMENT_CHARACTER));
                ink.or(Some(USUAL_INK))
            }
        }
    }

    fn meaning(&self, glyph: u32, mapped: char) -> char {
        let letter = self.family.correct(mapped);
        let names = self.names.as_ref().filter(|_| is_private(letter) && self.family != Family::Pictures && glyph != 0);
        names.and_then(|names| names.explain(glyph, letter)).unwrap_or(letter)
    }

    fn outline(&mut self, glyph: &OutlineGlyph, mapped: Option<&BfString>) -> &Outline {
        let id = glyph.glyph_id().to_u32();
        self.outlines.entry(id).or_insert_with(|| {
            let path = glyph.outline();
            if matches!(mapped, Some(BfString::Char(letter)) if letter.is_ascii_alphanumeric()) {
                self.stems.extend(stem(&path));
            }
            let own = self.names.as_ref().filter(|_| id != 0).map(|names| names.of(id)).unwrap_or_default();
            Outline { ink: Some(path.control_box()).filter(|ink| ink.area() > 0.0), own }
        })
    }

    fn is_bold(&mut self) -> bool {
        self.stems.sort_by(f64::total_cmp);
        // Curves and diagonals measure wider than stems, so take a low percentile.
        self.named_bold || self.stems.get(self.stems.len() / 3).is_some_and(|stem| *stem > BOLD_STEM_MIN)
    }
}

fn is_standard(program: &[u8]) -> bool {
    use StandardFont::*;
    let faces = [
        [Helvetica, HelveticaBold, HelveticaOblique, HelveticaBoldOblique],
        [Courier, CourierBold, CourierOblique, CourierBoldOblique],
        [TimesRoman, TimesBold, TimesItalic, TimesBoldItalic],
    ];
    faces.as_flattened().iter().any(|face| std::ptr::eq((*face.get_font_data().0).as_ref(), program))
}

/// Corrects the size of Type 3 glyphs from their actual height, since such a font may use any scale.
fn rescale_type3(drawing: &mut Drawing) {
    const CAPITAL_SHARE: f32 = 0.7;
    let mut heights = HashMap::<u32, Vec<f32>>::default();
    for glyph in drawing.glyphs.iter().filter(|glyph| drawing.runs[glyph.run].font.is_none()) {
        heights.entry(glyph.size.to_bits()).or_default().extend(glyph.ink.map(|ink| ink.height() as f32));
    }
    heights.values_mut().for_each(|heights| heights.sort_by(f32::total_cmp));
    for glyph in drawing.glyphs.iter_mut().filter(|glyph| drawing.runs[glyph.run].font.is_none()) {
        let tall = heights.get(&glyph.size.to_bits()).and_then(|heights| heights.get(heights.len() * 3 / 4));
        if let Some(size) =
            tall.map(|tall| tall / CAPITAL_SHARE).filter(|size| !(0.5..2.0).contains(&(size / glyph.size)))
        {
            glyph.size = size;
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
