//! Plain text and Markdown, laid on a grid of character cells so that it has a PDF's geometry.

mod columns;
mod markup;
mod print;

use unicode_normalization::UnicodeNormalization;

use self::columns::Line;
use self::markup::Letter;
pub(crate) use self::print::print;
use crate::{Doubt, PAGES_MAX, Page, ReadError, Rect, Word};

/// The cells of 10-point Courier.
const FONT_SIZE: f32 = 10.0;
const CELL_WIDTH: f32 = 6.0;
const LINE_HEIGHT: f32 = 12.0;
const MARGIN: f32 = 24.0;
/// Longer text without a form feed starts a new page, so that each page can be drawn.
const PAGE_LINES_MAX: usize = 1000;

pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Page>, ReadError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(ReadError::Unsupported("binary data".into()));
    }
    if malformed {
        return Err(ReadError::Encoding);
    }
    let text = markup::without_comments(&text.replace("\r\n", "\n"));
    let mut pages = Vec::new();
    for sheet in text.trim_end().split('\x0c') {
        let lines: Vec<&str> = sheet.split(['\n', '\r']).collect();
        if pages.len() + lines.len().div_ceil(PAGE_LINES_MAX) > PAGES_MAX {
            return Err(ReadError::TooManyPages);
        }
        for lines in lines.chunks(PAGE_LINES_MAX) {
            pages.push(lay_out(&columns::align(lines), pages.len() as u32 + 1));
        }
    }
    Ok(pages)
}

fn lay_out(lines: &[Line], number: u32) -> Page {
    let mut page = Page { number, height: 2.0 * MARGIN + lines.len() as f32 * LINE_HEIGHT, ..Page::default() };
    for (row, line) in lines.iter().enumerate() {
        let top = MARGIN + row as f32 * LINE_HEIGHT;
        for (column, letters) in &line.cells {
            add_words(letters, *column, top, &mut page.words);
        }
        for &column in &line.bars {
            let x = left_of(column) + CELL_WIDTH / 2.0;
            page.rules.push(Rect { left: x, top, right: x, bottom: top + LINE_HEIGHT });
        }
        for span in &line.dashes {
            let y = top + LINE_HEIGHT / 2.0;
            page.rules.push(Rect { left: left_of(span.start), top: y, right: left_of(span.end), bottom: y });
        }
    }
    let edges = page.words.iter().map(|word| &word.bounds).chain(&page.rules);
    page.width = edges.fold(left_of(80), |right, bounds| right.max(bounds.right)) + MARGIN;
    page
}

fn add_words(letters: &[Letter], mut column: usize, top: f32, words: &mut Vec<Word>) {
    let mut joined = false;
    for run in letters.chunk_by(|a, b| a.is_space() == b.is_space() && a.style.script == b.style.script) {
        let start = column;
        column += markup::width(run);
        if !run[0].is_space() {
            let bounds =
                Rect { left: left_of(start), top: top + 1.0, right: left_of(column), bottom: top + 1.0 + FONT_SIZE };
            words.push(Word {
                text: run.iter().map(|letter| letter.character).nfc().collect(),
                bounds,
                baseline: bounds.top + 0.8 * FONT_SIZE,
                size: FONT_SIZE,
                bold: run[0].style.bold,
                script: run[0].style.script,
                joined,
                doubt: run.iter().any(|letter| letter.style.struck).then_some(Doubt::StruckThrough),
            });
        }
        joined = !run[0].is_space();
    }
}

fn left_of(column: usize) -> f32 {
    MARGIN + column as f32 * CELL_WIDTH
}
