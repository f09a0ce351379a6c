//! Lays a sheet out on PDF pages.

use crate::Row;
use crate::canvas::{Canvas, Colour, PAGE_HEIGHT, PAGE_WIDTH, Pen, document};
use crate::font::Face;
use crate::sheet::{Cell, Line, Sheet, depth, page_label};
use crate::style::{Align, Rules, Style};

const MARGIN: f32 = 42.0;
const WIDTH: f32 = PAGE_WIDTH - 2.0 * MARGIN;
const BOTTOM: f32 = PAGE_HEIGHT - 75.0;
const INSET: f32 = 5.0;
const BLACK: Colour = [0.1; 3];
const GREY: Colour = [0.38; 3];
const RULE: Colour = [0.75; 3];
const TINT: Colour = [0.95, 0.96, 0.97];
const WHITE: Colour = [1.0; 3];
const RED: Colour = [0.7, 0.1, 0.1];

pub(crate) fn print(sheet: &Sheet, style: &Style) -> (Vec<u8>, Vec<Row>) {
    let mut printer = Printer::new(sheet, style);
    let mut rows = Vec::new();
    printer.start_page();
    for (index, section) in sheet.sections.iter().enumerate() {
        let opening = section.lines.first().map_or(0.0, |line| printer.height(line)) + 7.0 * printer.pen.size;
        if (index > 0 && sheet.section_per_page) || printer.y + opening > BOTTOM {
            printer.turn_page(!style.look.header_each_section);
        }
        printer.section_title(section.title);
        for (index, line) in section.lines.iter().enumerate() {
            if printer.y + printer.height(line) > BOTTOM {
                printer.turn_page(true);
            }
            printer.line(line, index % 2 == 1);
            rows.extend(line.rows_on(printer.done.len() + 1));
        }
    }
    (printer.finish(), rows)
}

struct Printer<'a> {
    sheet: &'a Sheet,
    style: &'a Style,
    pen: Pen,
    /// The left edge and width of each column's text.
    columns: Vec<(f32, f32)>,
    done: Vec<Canvas>,
    page: Canvas,
    y: f32,
}

impl<'a> Printer<'a> {
    fn new(sheet: &'a Sheet, style: &'a Style) -> Self {
        let family = style.look.family;
        let ems = sheet.widths(|text| family.width(Face::Bold, 1.0, text));
        let (text_ems, gaps) = (ems.iter().sum::<f32>(), ems.len() as f32 - 1.0);
        let room = WIDTH - 2.0 * INSET;
        // A wide table gets smaller type, so that columns stay at least 1.4 em apart.
        let size = style.look.size.min(room / (text_ems + 1.4 * gaps));
        let gap = (room - text_ems * size) / (gaps + 0.3);
        let mut left = MARGIN + INSET;
        let mut columns = Vec::new();
        for width in ems.iter().map(|ems| ems * size) {
            columns.push((left, width));
            left += width + gap.max(1.4 * size);
        }
        let pen = Pen { family, face: Face::Regular, size, colour: BLACK };
        Self { sheet, style, pen, columns, done: Vec::new(), page: Canvas::new(), y: 0.0 }
    }

    fn pen(&self, face: Face, size: f32, colour: Colour) -> Pen {
        Pen { face, size, colour, ..self.pen }
    }

    fn start_page(&mut self) {
        self.letterhead();
        self.patient_block();
        if !self.style.look.header_each_section {
            self.header();
        }
    }

    fn turn_page(&mut self, wants_header: bool) {
        self.done.push(std::mem::replace(&mut self.page, Canvas::new()));
        self.letterhead();
        let (label, name) = &self.sheet.fields[0];
        self.page.text(self.pen, MARGIN, self.y, &format!("{label}: {name}"));
        self.y += 14.0;
        if wants_header && self.style.look.header_each_page {
            self.header();
        }
    }

    fn letterhead(&mut self) {
        let look = &self.style.look;
        if look.watermark {
            self.page.diagonal(self.pen(Face::Bold, 84.0, [0.88; 3]), self.style.wording.phrase("watermark"));
        }
        let (top, height, ink) = if look.banner { (0.0, 84.0, WHITE) } else { (80.0, 1.2, look.accent) };
        self.page.fill(look.accent, 0.0, top, PAGE_WIDTH, height);
        self.page.text(self.pen(Face::Bold, 17.0, ink), MARGIN, 48.0, self.sheet.laboratory);
        self.page.text(self.pen(Face::Regular, 8.5, ink), MARGIN, 65.0, self.sheet.address);
        self.y = 112.0;
    }

    fn patient_block(&mut self) {
        let look = &self.style.look;
        self.page.text(self.pen(Face::Bold, 14.0, look.accent), MARGIN, self.y + 4.0, self.sheet.title);
        self.y += 24.0;
        let fields = &self.sheet.fields;
        let depth = fields.len().div_ceil(look.field_columns);
        let pitch = WIDTH / look.field_columns as f32;
        let bold = self.pen(Face::Bold, 1.0, BLACK);
        let label_ems = fields.iter().map(|(label, _)| bold.width(label)).fold(0.0, f32::max) + 1.2;
        let value_ems = fields.iter().map(|(_, value)| bold.width(value)).fold(0.0, f32::max) + 1.5;
        let size = look.size.min(pitch / (label_ems + value_ems));
        for (index, (label, value)) in fields.iter().enumerate() {
            let (x, y) = (MARGIN + (index / depth) as f32 * pitch, self.y + (index % depth) as f32 * size * 1.5);
            self.page.text(self.pen(Face::Regular, size, GREY), x, y, &format!("{label}:"));
            let face = if index == 0 { Face::Bold } else { Face::Regular };
            self.page.text(self.pen(face, size, BLACK), x + label_ems * size, y, value);
        }
        self.y += depth as f32 * size * 1.5 + 6.0;
    }

    fn header(&mut self) {
        if !self.style.table.header {
            return;
        }
        let (look, titles) = (&self.style.look, self.sheet.titles());
        let height = self.cells_height(&titles);
        let (top, band, ink) = if look.banner { (0.0, height, WHITE) } else { (height - 0.8, 0.8, BLACK) };
        self.page.fill(look.accent, MARGIN, self.y + top, WIDTH, band);
        self.cells(&titles, 0.0, |_| ink);
        self.y += height + 1.0;
    }

    fn section_title(&mut self, title: &str) {
        let size = self.pen.size;
        self.y += size * 2.1;
        self.page.text(self.pen(Face::Bold, size + 1.0, self.style.look.accent), MARGIN + INSET, self.y, title);
        self.y += size * 0.6;
        if self.style.look.header_each_section {
            self.header();
        }
    }

    fn line(&mut self, line: &Line, odd: bool) {
        let (look, height, size) = (&self.style.look, self.height(line), self.pen.size);
        match look.rules {
            Rules::Stripes if !odd => self.page.fill(TINT, MARGIN, self.y, WIDTH, height),
            Rules::Lines => self.page.fill(RULE, MARGIN, self.y + height, WIDTH, 0.4),
            Rules::Grid => self.grid(self.cells_height(&line.cells)),
            _ => {}
        }
        self.cells(&line.cells, look.vertical, |cell| if cell.bold && look.banner { RED } else { BLACK });
        let mut baseline = self.y + self.cells_height(&line.cells) + size * 0.75;
        let indent = self.columns[usize::from(self.style.table.codes)].0 + size;
        for remark in &line.remarks {
            self.page.text(self.pen(Face::Italic, size * 0.8, GREY), indent, baseline, remark);
            baseline += size * 1.15;
        }
        self.y += height;
    }

    fn grid(&mut self, height: f32) {
        for top in [self.y, self.y + height] {
            self.page.fill(RULE, MARGIN, top, WIDTH, 0.4);
        }
        for left in self.columns.iter().map(|(left, _)| left - INSET).chain([MARGIN + WIDTH]) {
            self.page.fill(RULE, left, self.y, 0.4, height);
        }
    }

    fn cells(&mut self, cells: &[Cell], vertical: f32, ink: impl Fn(&Cell) -> Colour) {
        let size = self.pen.size;
        let first = self.y + size * (self.style.look.leading / 2.0 + 0.33);
        for (at, cell) in cells.iter().enumerate() {
            let pen = self.pen(if cell.bold { Face::Bold } else { Face::Regular }, size, ink(cell));
            let drop = (depth(cells) - cell.lines.len()) as f32 * vertical;
            let (left, width) = self.columns[at];
            for (index, text) in cell.lines.iter().enumerate() {
                let slack = width - pen.width(text);
                let x = match self.sheet.columns[at].align {
                    Align::Left => left,
                    Align::Centre => left + slack / 2.0,
                    Align::Right => left + slack,
                };
                let baseline = first + (index as f32 + drop) * size * 1.15;
                let end = self.with_powers(pen, x, baseline, text);
                if cell.marked && index == 0 {
                    self.page.superscript(pen, end, baseline, "1)");
                }
            }
        }
    }

    /// Raises the digits after `^`, if the style has superscripts.
    fn with_powers(&mut self, pen: Pen, x: f32, baseline: f32, text: &str) -> f32 {
        let Some((base, rest)) = text.split_once('^').filter(|_| self.style.look.superscripts) else {
            return self.page.text(pen, x, baseline, text);
        };
        let (power, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let x = self.page.text(pen, x, baseline, base);
        let x = self.page.superscript(pen, x, baseline, power);
        self.page.text(pen, x, baseline, rest)
    }

    fn cells_height(&self, cells: &[Cell]) -> f32 {
        self.pen.size * (self.style.look.leading + (depth(cells) as f32 - 1.0) * 1.15)
    }

    fn height(&self, line: &Line) -> f32 {
        self.cells_height(&line.cells) + line.remarks.len() as f32 * self.pen.size * 1.15
    }

    fn finish(mut self) -> Vec<u8> {
        let (small, wording) = (self.pen(Face::Regular, 7.5, GREY), self.style.wording);
        if let Some(footnote) = self.sheet.footnote {
            self.page.text(small, MARGIN, self.y + 16.0, &format!("1) {footnote}"));
        }
        let mut pages = self.done;
        pages.push(self.page);
        let count = pages.len();
        for (index, page) in pages.iter_mut().enumerate() {
            let label = page_label(wording.phrase("page"), index + 1, count);
            page.fill(RULE, MARGIN, PAGE_HEIGHT - 50.0, WIDTH, 0.5);
            page.text(small, MARGIN, PAGE_HEIGHT - 38.0, wording.phrase("synthetic"));
            page.text(small, MARGIN + WIDTH - small.width(&label), PAGE_HEIGHT - 38.0, &label);
        }
        document(pages, self.pen.family)
    }
}
