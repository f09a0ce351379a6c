//! A document's lines, without the page numbers and running heads that would interrupt a list.

use std::ops::Range;
use std::rc::Rc;

use chartgate_evidence::lines::{Line, Rules, lines};
use chartgate_reader::{Document, Page, Word};
use foldhash::HashSet;

use crate::text::Placed;
use crate::tokens::tokens;
use crate::vocabulary::Sense;

/// In ems. Cells of a tight table are further apart than this, and words in a proportional font are not.
const CELL_GAP_MIN: f32 = 0.42;
/// The share of a page's height, at its top and at its bottom, in which a running head stands.
const MARGIN_SHARE: f32 = 0.07;

pub struct TextLine<'a> {
    pub words: Vec<Placed<'a>>,
    pub page: u32,
    pub baseline: f32,
    pub size: f32,
    pub bold: bool,
    /// Where the page's longest line ends.
    pub margin: f32,
    /// The first and the last place of its words in the order of drawing.
    pub drawn: Range<usize>,
    pub rules: Rc<Rules>,
}

impl<'a> TextLine<'a> {
    pub fn left(&self) -> f32 {
        self.words.first().map_or(0.0, |first| first.word.bounds.left)
    }

    pub fn cells(&self) -> impl Iterator<Item = &[Placed<'a>]> {
        self.words.chunk_by(|_, next| !next.starts_cell)
    }

    /// In ems from that line's baseline, if it is on the same page.
    pub fn pitch_from(&self, above: &Self) -> Option<f32> {
        (self.page == above.page).then(|| (self.baseline - above.baseline) / self.size.max(1.0))
    }

    pub fn is_ruled_from(&self, above: &Self, x: f32) -> bool {
        self.page == above.page && self.rules.level_between(above.baseline, self.baseline - 0.5 * self.size, x)
    }
}

pub fn of(document: &Document) -> Vec<TextLine<'_>> {
    let (mut all, mut in_margins) = (Vec::new(), HashSet::default());
    for page in &document.pages {
        let (lines, rules) = (lines(page), Rc::new(Rules::of(page)));
        let margin = lines.iter().fold(0.0, |right: f32, line| right.max(line.bounds.right));
        for (at, line) in lines.iter().enumerate() {
            let is_outermost = at == 0 || at + 1 == lines.len();
            let in_margin =
                line.bounds.bottom < MARGIN_SHARE * page.height || line.bounds.top > (1.0 - MARGIN_SHARE) * page.height;
            // A repeated heading or row of column titles is wanted, and has no digits.
            let may_run = is_outermost && in_margin && line.text().contains(|c: char| c.is_ascii_digit());
            let is_repeated = may_run && !in_margins.insert((at == 0, line.text())) && at == 0;
            if !(is_repeated || is_outermost && is_page_number(line)) {
                all.push(text_line(line, all.len(), page, margin, &rules));
            }
        }
    }
    all
}

fn is_page_number(line: &Line<'_>) -> bool {
    let tokens = tokens(&line.text(), 0);
    let says_page = tokens.windows(2).any(|pair| pair[0].is(Sense::Page) && pair[1].is_number());
    says_page && tokens.iter().filter(|token| token.is_word()).count() <= 2
}

fn text_line<'a>(line: &Line<'a>, number: usize, page: &'a Page, margin: f32, rules: &Rc<Rules>) -> TextLine<'a> {
    let order = |word: &Word| page.words.element_offset(word).unwrap_or_default();
    let mut words: Vec<Placed<'a>> = Vec::with_capacity(line.words.len());
    for cell in &line.cells {
        for at in cell.words.clone() {
            let word = line.words[at];
            let starts_cell = at == cell.words.start || is_cell_gap(line.words[at - 1], word, order);
            words.push(Placed { word, page, line: number, starts_line: at == 0, starts_cell });
        }
    }
    let places = line.words.iter().map(|word| order(word));
    TextLine {
        page: page.number,
        baseline: line.baseline,
        size: line.words.iter().fold(0.0, |size, word| word.size.max(size)),
        bold: line.words.iter().all(|word| word.bold || !word.text.contains(char::is_alphanumeric)),
        margin,
        drawn: places.clone().min().unwrap_or_default()..places.max().unwrap_or_default(),
        rules: rules.clone(),
        words,
    }
}

fn is_cell_gap(before: &Word, word: &Word, order: impl Fn(&Word) -> usize) -> bool {
    let gap = word.bounds.left - before.bounds.right;
    let is_fixed_width = (word.bounds.width() / word.text.chars().count() as f32 - gap).abs() < 0.04 * gap;
    // Other words were drawn in between, which are the further lines of the cell before.
    !word.joined && (gap > CELL_GAP_MIN * word.size && !is_fixed_width || order(word) > order(before) + 1)
}
