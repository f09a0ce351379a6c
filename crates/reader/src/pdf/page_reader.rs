//! Reads one PDF page, turned so that most of its text is upright.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use hayro::hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, InterpreterWarning, RenderContent, TransformExt, interpret_page,
};
use hayro::hayro_syntax::page::Page as PdfPage;
use hayro::hayro_syntax::xref::XRef;
use hayro::kurbo::{Affine, Rect};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{self, Pixmap, RasterizerSettings, RenderContext, TargetInit};
use hayro::{RenderCache, RenderSettings};

use super::corrections::CodeCorrections;
use super::drawing::{Drawing, merged, to_page_rect};
use super::fonts::Fonts;
use super::images::Images;
use super::inventory::Inventory;
use super::probe::Probe;
use super::recorder::Recorder;
use super::visibility::View;
use super::{damage, layers, mapping, marks, minus, neighbours, pictures, visibility, words};
use crate::scan::{Grey, Scan};
use crate::{Concealment, Page, ReadError, png_file};

/// Pixels a point at which a decimal point still shows.
const PROOF_SCALE: f64 = 2.0;
const SCAN_SCALE: f64 = 300.0 / 72.0;
const PIXELS_MAX: f64 = 24e6;

/// What the pages of one document share.
#[derive(Default)]
pub(super) struct Resources<'a> {
    cache: InterpreterCache<'a>,
    fonts: Fonts,
    code_corrections: CodeCorrections<'a>,
    images: Images,
    inventory: Inventory,
}

impl<'a> Resources<'a> {
    pub fn new(images: Images) -> Self {
        Self { images, ..Self::default() }
    }

    fn add_page(&mut self, page: &PdfPage<'a>) {
        let probe = Probe { cache: &self.cache, xref: page.xref() };
        for listed in self.inventory.add_page(page) {
            let map = mapping::to_unicode(&listed.font);
            if let Some(map) = &map {
                self.fonts.encodings.add(&listed.font, map);
            }
            if listed.has_one_byte_outlines() {
                if !listed.is_embedded() && listed.font.contains_key(b"Widths") {
                    self.fonts.add_stretches(probe.stretched_glyphs(&listed.list, &listed.name));
                }
                self.code_corrections.add(listed, map.as_ref(), probe);
            }
        }
        self.images.has_transfer = self.inventory.has_transfer;
    }
}

pub(super) struct PageReader<'a> {
    page: &'a PdfPage<'a>,
    transform: Affine,
    bounds: Rect,
    warning: Arc<OnceLock<&'static str>>,
}

impl<'a> PageReader<'a> {
    pub fn new(page: &'a PdfPage<'a>) -> Self {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        Self { page, transform: page.initial_transform(true).to_kurbo(), bounds, warning: Arc::default() }
    }

    /// Reads the page's text. If it comes back as `scanned`, the caller must run OCR on [`Self::scan`].
    pub fn read(mut self, number: u32, resources: &mut Resources<'a>) -> (Self, Page) {
        resources.add_page(self.page);
        let mut drawing = self.record_upright(resources);
        let view = View::new(&drawing, self.bounds);
        let mut open = visibility::judge(&mut drawing, &view);
        if !open.images.is_empty() {
            drawing = self.record(resources, &open.images, self.page.xref());
            open = visibility::judge(&mut drawing, &view);
        }
        self.judge_by_rendering(&mut drawing, &open.glyphs);
        let mut pieces = words::build(&drawing);
        minus::read(&mut pieces, &mut drawing, &view);
        let rules = drawing.rules.iter().filter(|rule| rule.bounds.overlaps(self.bounds));
        let mut page = Page {
            number,
            width: self.bounds.width() as f32,
            height: self.bounds.height() as f32,
            rules: merged(rules.map(|rule| to_page_rect(rule.bounds.intersect(self.bounds))).collect()),
            damage: self.damage().map(String::from),
            ..Page::default()
        };
        let shown = neighbours::settle(pieces, &drawing, &mut page);
        page.marks = marks::find(&shown, &page.rules, &drawing, &view);
        page.words = shown.into_iter().map(|piece| piece.word).collect();
        page.scanned = pictures::is_scan(&drawing, &page);
        if !page.scanned && self.has_picture_of_print(&drawing, resources) {
            page.scanned = !pictures::has_typed_table(&page.words);
            let unread = "a picture on it has print that was not read; to read that, save the page as an image";
            page.damage = page.damage.or((!page.scanned).then(|| unread.into()));
        }
        if let Some(xref) = layers::all_switched_on(self.page) {
            let mut everything = self.record(resources, &BTreeSet::new(), xref);
            layers::keep_switched_off(&mut everything, &drawing);
            neighbours::settle(words::build(&everything), &everything, &mut page);
        }
        (self, page)
    }

    pub fn scan(&self) -> Scan {
        let (pixmap, _) = self.render(self.bounds, SCAN_SCALE);
        Scan::straighten(Grey::from_channels(pixmap.width().into(), pixmap.height().into(), pixmap.data_as_u8_slice()))
    }

    pub fn png(&self, scale: f64) -> Result<Vec<u8>, ReadError> {
        let (pixmap, _) = self.render(self.bounds, scale);
        png_file::encode(pixmap.width().into(), pixmap.height().into(), png::ColorType::Rgba, pixmap.data_as_u8_slice())
    }

    fn record_upright(&mut self, resources: &mut Resources<'a>) -> Drawing {
        let drawing = self.record(resources, &BTreeSet::new(), self.page.xref());
        let turns = (0..4).rev().max_by_key(|turns| drawing.directions[*turns]).unwrap_or(0);
        if turns == 0 {
            return drawing;
        }
        for _ in 0..turns {
            self.transform = Affine::new([0.0, -1.0, 1.0, 0.0, 0.0, self.bounds.width()]) * self.transform;
            self.bounds = Rect::new(0.0, 0.0, self.bounds.height(), self.bounds.width());
        }
        self.record(resources, &BTreeSet::new(), self.page.xref())
    }

    /// `layers` is the catalogue that says which layers are switched on.
    fn record(&self, resources: &mut Resources<'a>, decode: &BTreeSet<usize>, layers: &'a XRef) -> Drawing {
        let blank = Drawing::for_content_of(self.page.page_stream().map_or(0, <[u8]>::len));
        let probe = Probe { cache: &resources.cache, xref: self.page.xref() };
        let mut recorder = Recorder::new(
            blank,
            self.bounds,
            &mut resources.fonts,
            &resources.code_corrections,
            &mut resources.images,
            probe,
            Some(decode),
        );
        let mut draw = |render_content| {
            let settings = InterpreterSettings { render_content, ..self.settings() };
            let mut context = Context::new(self.transform, self.bounds, &resources.cache, layers, settings);
            interpret_page(self.page, &mut context, &mut recorder);
            recorder.drawing.glyphs.len()
        };
        let page_glyphs = draw(RenderContent::PAGE);
        if draw(RenderContent::ANNOTATIONS) > page_glyphs {
            layers::hide_annotations(self.page, self.transform, &mut recorder.drawing.glyphs[page_glyphs..]);
        }
        let mut drawing = recorder.drawing;
        resources.fonts.finish(&mut drawing);
        drawing
    }

    fn settings(&self) -> InterpreterSettings {
        let first = Arc::clone(&self.warning);
        let warning_sink = Arc::new(move |warning| {
            let damage = match warning {
                InterpreterWarning::UnsupportedFont => "a font cannot be loaded",
                InterpreterWarning::ImageDecodeFailure => "an image cannot be decoded",
                // An unticked box has no appearance, and hides nothing.
                _ => return,
            };
            first.get_or_init(|| damage);
        });
        InterpreterSettings { warning_sink, ..InterpreterSettings::default() }
    }

    fn damage(&self) -> Option<&'static str> {
        damage::of_page(self.page).or(self.warning.get().copied())
    }

    fn has_picture_of_print(&self, drawing: &Drawing, resources: &mut Resources<'a>) -> bool {
        let panels = pictures::panels(drawing, self.bounds);
        let suspected: Vec<_> = panels.iter().filter(|panel| panel.may_show_print(drawing)).collect();
        if suspected.is_empty() {
            return false;
        }
        let images: BTreeSet<usize> = suspected.iter().flat_map(|panel| panel.patches.iter().copied()).collect();
        resources.images.is_exact = true;
        let exact = self.record(resources, &images, self.page.xref());
        resources.images.is_exact = false;
        suspected.iter().any(|panel| panel.shows_print(&exact))
    }

    /// Renders the `unsure` glyphs, and hides each one whose box comes out as a single colour.
    fn judge_by_rendering(&self, drawing: &mut Drawing, unsure: &[usize]) {
        let inks = unsure.iter().filter_map(|index| drawing.glyphs[*index].ink);
        let Some(region) = inks.reduce(|a, b| a.union(b)) else { return };
        let (pixmap, to_pixels) = self.render(region.inflate(1.0, 1.0).intersect(self.bounds), PROOF_SCALE);
        let whole = Rect::new(0.0, 0.0, pixmap.width().into(), pixmap.height().into());
        for &index in unsure {
            let glyph = &mut drawing.glyphs[index];
            let ink = to_pixels.transform_rect_bbox(glyph.ink.unwrap_or_default()).inflate(1.0, 1.0).intersect(whole);
            let (mut least, mut most) = ([u8::MAX; 3], [0; 3]);
            for y in ink.y0 as u16..ink.y1 as u16 {
                for x in ink.x0 as u16..ink.x1 as u16 {
                    let pixel = pixmap.sample(x, y);
                    for (channel, level) in [pixel.r, pixel.g, pixel.b].into_iter().enumerate() {
                        least[channel] = least[channel].min(level);
                        most[channel] = most[channel].max(level);
                    }
                }
            }
            let spread = most.iter().zip(least).map(|(most, least)| most.saturating_sub(least)).max().unwrap_or(0);
            if f32::from(spread) < visibility::CONTRAST_MIN * 255.0 {
                glyph.hidden = Some(Concealment::NoContrast);
            }
        }
    }

    /// Also returns the transform from the page to the pixels, whose scale is less where the region is huge.
    fn render(&self, region: Rect, scale: f64) -> (Pixmap, Affine) {
        let longest = region.width().max(region.height());
        let scale = scale.min((PIXELS_MAX / region.area()).sqrt()).min(30_000.0 / longest);
        let to_pixels = Affine::scale(scale) * Affine::translate(-region.origin().to_vec2());
        let [width, height] = [region.width(), region.height()].map(|side| ((side * scale).round() as u16).max(1));
        let mut context = RenderContext::new(width, height);
        let (settings, transform) = (RenderSettings::default(), to_pixels * self.transform);
        hayro::render_into(self.page, &RenderCache::new(), &self.settings(), &settings, &mut context, transform);
        context.flush();
        let mut pixmap = Pixmap::new(width, height);
        let on_white = RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..RasterizerSettings::default() };
        context.render_with(&mut pixmap, &mut vello_cpu::Resources::default(), on_white);
        (pixmap, to_pixels)
    }
}
