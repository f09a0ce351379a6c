//! Asks the interpreter about a colour space or a font by drawing with it, since it has no other way to ask.

use hayro::hayro_interpret::color::ColorSpace;
use hayro::hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, Paint, SoftMask, interpret,
};
use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Resources;
use hayro::hayro_syntax::xref::XRef;
use hayro::kurbo::{Affine, BezPath, Rect};

/// It shares the pages' cache, so nothing is loaded twice.
#[derive(Clone, Copy)]
pub(super) struct Probe<'p, 'a> {
    pub cache: &'p InterpreterCache<'a>,
    pub xref: &'a XRef,
}

impl<'a> Probe<'_, 'a> {
    pub fn colour_space(self, image: &Dict<'a>) -> Option<ColorSpace> {
        let resources = Resources { color_spaces: image.clone(), ..Resources::new(Dict::default()) };
        self.draw(b"/ColorSpace cs 0 0 1 1 re f", &resources).space
    }

    /// The glyph for each code of the one-byte font that `fonts` has under `name`.
    pub fn glyphs(self, fonts: &Dict<'a>, name: &[u8]) -> Vec<OutlineGlyph> {
        self.draw_font(fonts, name).glyphs
    }

    /// The same glyphs, each with the factor by which it is widened to fill the width that the font states.
    pub fn stretched_glyphs(self, fonts: &Dict<'a>, name: &[u8]) -> impl Iterator<Item = (OutlineGlyph, f32)> {
        let drawn = self.draw_font(fonts, name);
        drawn.glyphs.into_iter().zip(drawn.stretches)
    }

    fn draw_font(self, fonts: &Dict<'a>, name: &[u8]) -> Drawn {
        let (mut content, codes) = (pdf_writer::Content::new(), Vec::from_iter(0..=u8::MAX));
        content.begin_text().set_font(pdf_writer::Name(name), 1.0).show(pdf_writer::Str(&codes)).end_text();
        self.draw(&content.finish(), &Resources { fonts: fonts.clone(), ..Resources::new(Dict::default()) })
    }

    fn draw(self, content: &[u8], resources: &Resources<'a>) -> Drawn {
        let (mut drawn, bounds) = (Drawn::default(), Rect::new(0.0, 0.0, 1000.0, 1000.0));
        let mut context = Context::new(Affine::IDENTITY, bounds, self.cache, self.xref, InterpreterSettings::default());
        interpret(TypedIter::new(content), resources, &mut context, &mut drawn);
        drawn
    }
}

#[derive(Default)]
struct Drawn {
    space: Option<ColorSpace>,
    glyphs: Vec<OutlineGlyph>,
    stretches: Vec<f32>,
}

impl<'a> Device<'a> for Drawn {
    fn draw_path(&mut self, _: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        if let Paint::Color(colour) = props.paint {
            self.space = Some(colour.color_space().clone());
        }
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let [across, _, _, down, ..] = glyph.transform().as_coeffs();
            if let Glyph::Outline(glyph) = &**glyph {
                self.stretches.push((across / down) as f32);
                self.glyphs.push(glyph.clone());
            }
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
