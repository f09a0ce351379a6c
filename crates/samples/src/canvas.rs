//! Drawing on A4 pages, with `y` running down from the top, and writing them as a PDF.

use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};

use crate::font::{Face, Family, GLYPHS, glyphs};

pub(crate) const PAGE_WIDTH: f32 = 595.0;
pub(crate) const PAGE_HEIGHT: f32 = 842.0;

pub(crate) type Colour = [f32; 3];

#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub family: Family,
    pub face: Face,
    pub size: f32,
    pub colour: Colour,
}

pub(crate) struct Canvas(Content);

impl Pen {
    pub fn width(self, text: &str) -> f32 {
        self.family.width(self.face, self.size, text)
    }
}

impl Canvas {
    pub fn new() -> Self {
        Self(Content::new())
    }

    /// Returns where the text ends.
    pub fn text(&mut self, pen: Pen, x: f32, baseline: f32, text: &str) -> f32 {
        self.show(pen, [1.0, 0.0, 0.0, 1.0, x, PAGE_HEIGHT - baseline], text);
        x + pen.width(text)
    }

    pub fn superscript(&mut self, pen: Pen, x: f32, baseline: f32, text: &str) -> f32 {
        self.text(Pen { size: pen.size * 0.65, ..pen }, x, baseline - pen.size * 0.35, text)
    }

    /// Runs up the page at 45 degrees, through its middle.
    pub fn diagonal(&mut self, pen: Pen, text: &str) {
        let turn = std::f32::consts::FRAC_1_SQRT_2;
        let back = pen.width(text) / 2.0 * turn;
        self.show(pen, [turn, turn, -turn, turn, PAGE_WIDTH / 2.0 - back, PAGE_HEIGHT / 2.0 - back], text);
    }

    pub fn fill(&mut self, [red, green, blue]: Colour, x: f32, top: f32, width: f32, height: f32) {
        self.0.set_fill_rgb(red, green, blue).rect(x, PAGE_HEIGHT - top - height, width, height).fill_nonzero();
    }

    fn show(&mut self, pen: Pen, matrix: [f32; 6], text: &str) {
        if text.is_empty() {
            return;
        }
        let codes: Vec<u8> = glyphs(text).map(|glyph| glyph.code).collect();
        let [red, green, blue] = pen.colour;
        self.0.set_fill_rgb(red, green, blue).begin_text().set_font(Name(pen.face.resource()), pen.size);
        self.0.set_text_matrix(matrix).show(Str(&codes)).end_text();
    }
}

pub(crate) fn document(pages: Vec<Canvas>, family: Family) -> Vec<u8> {
    let mut pdf = Pdf::new();
    let mut next = Ref::new(1);
    let (catalog, tree) = (next.bump(), next.bump());
    let fonts = Face::ALL.map(|face| (face, next.bump()));
    let mut kids = Vec::new();
    for canvas in pages {
        let (id, contents) = (next.bump(), next.bump());
        pdf.stream(contents, &canvas.0.finish());
        let mut page = pdf.page(id);
        page.parent(tree).media_box(Rect::new(0.0, 0.0, PAGE_WIDTH, PAGE_HEIGHT)).contents(contents);
        page.resources().fonts().pairs(fonts.map(|(face, font)| (Name(face.resource()), font)));
        kids.push(id);
    }
    for (face, id) in fonts {
        write_font(&mut pdf, id, family, face);
    }
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).count(kids.len() as i32).kids(kids);
    pdf.finish()
}

fn write_font(pdf: &mut Pdf, id: Ref, family: Family, face: Face) {
    let mut widths = [0.0; 256];
    for glyph in GLYPHS.values() {
        widths[usize::from(glyph.code)] = family.advance(face, glyph);
    }
    let mut font = pdf.type1_font(id);
    font.base_font(Name(family.font_name(face).as_bytes())).first_char(32).last_char(255);
    font.widths(widths[32..].iter().copied());
    let mut encoding = font.encoding_custom();
    let mut differences = encoding.base_encoding(Name(b"WinAnsiEncoding")).differences();
    for (_, glyph) in GLYPHS.range('\u{100}'..) {
        differences.consecutive(glyph.code, [Name(glyph.name.as_bytes())]);
    }
}
