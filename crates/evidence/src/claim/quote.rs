//! Finds a claim's quote in the report. Spaces and superscripts are ignored, because text extractors disagree about
//! them.

use std::ops::Range;

use chartgate_reader::Rect;
use chartgate_terms::fold;

use crate::{Report, Row};

/// A claim's quote, folded.
pub struct Quote {
    words: String,
    squeezed: String,
}

/// The report's visible text, ready to be searched.
#[derive(Debug)]
pub struct SearchableText {
    pages: Vec<Page>,
    rows: Vec<CompactText>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QuotePlace {
    /// It was not found as one run of text. It may still be a row's words with some left out.
    Nowhere,
    Once {
        page: usize,
        lines: Range<usize>,
    },
    Repeated,
}

#[derive(Debug, Default)]
struct Page {
    number: u32,
    text: CompactText,
    lines: Vec<Line>,
}

#[derive(Debug)]
struct Line {
    bytes: Range<usize>,
    bounds: Rect,
    has_result: bool,
}

/// Folded text without spaces, which remembers where its words were.
#[derive(Debug, Default)]
struct CompactText {
    text: String,
    /// For each byte, whether it continues the word or number before it.
    inside_word: Vec<bool>,
}

impl Quote {
    pub fn new(quote: &str) -> Self {
        let words = plain(quote);
        Self { squeezed: words.replace(' ', ""), words }
    }
}

impl SearchableText {
    pub fn new(report: &Report) -> Self {
        let page = |source: &crate::PageText| {
            let mut page = Page { number: source.number, ..Page::default() };
            let rows = &report.rows[report.rows.partition_point(|row| row.page < source.number)..];
            let rows = &rows[..rows.partition_point(|row| row.page == source.number)];
            for line in &source.lines {
                let has_result = rows.iter().any(|row| level(&line.bounds, &row.boxes.value));
                page.lines.push(Line { bytes: page.text.push(&line.text), bounds: line.bounds, has_result });
            }
            page
        };
        let row = |row: &Row| {
            let mut text = CompactText::default();
            text.push(&row.text);
            text
        };
        Self { pages: report.pages.iter().map(page).collect(), rows: report.rows.iter().map(row).collect() }
    }

    /// Looks on one page, or on all.
    pub fn locate(&self, quote: &Quote, page: Option<u32>) -> QuotePlace {
        let searched = page.map_or(0..self.pages.len(), |number| self.page_index(number).map_or(0..0, |at| at..at + 1));
        let mut places =
            searched.flat_map(|at| self.pages[at].text.find(&quote.squeezed, 0).map(move |bytes| (at, bytes)));
        match (places.next(), places.next()) {
            (None, _) => QuotePlace::Nowhere,
            (Some((page, bytes)), None) => {
                let lines = &self.pages[page].lines;
                let first = lines.partition_point(|line| line.bytes.end <= bytes.start);
                QuotePlace::Once { page, lines: first..lines.partition_point(|line| line.bytes.start < bytes.end) }
            }
            _ => QuotePlace::Repeated,
        }
    }

    /// Whether the quote, found at `place`, lies on this row and no other.
    pub fn is_on(&self, quote: &Quote, place: &QuotePlace, index: usize, row: &Row) -> bool {
        let own = &self.rows[index];
        let is_level = |line: &&Line| level(&line.bounds, &row.boxes.row);
        match place {
            QuotePlace::Repeated => false,
            QuotePlace::Once { page, lines } => {
                let page = &self.pages[*page];
                let lines = page.lines.get(lines.clone()).unwrap_or_default();
                page.number == row.page
                    && lines.iter().any(|line| is_level(&line))
                    && lines.iter().all(|line| is_level(&line) || !line.has_result)
                    && (own.text.contains(&quote.squeezed) || has_name_and_value(quote, row))
            }
            QuotePlace::Nowhere => {
                let among_lines = || {
                    let page = &self.pages[self.page_index(row.page)?];
                    let mut lines = page.lines.iter().filter(is_level).map(|line| &line.bytes);
                    let first = lines.next()?;
                    Some(page.text.has_in_order(quote, first.start..lines.next_back().unwrap_or(first).end))
                };
                (own.has_in_order(quote, 0..own.text.len()) || among_lines() == Some(true))
                    && has_name_and_value(quote, row)
            }
        }
    }

    fn page_index(&self, number: u32) -> Option<usize> {
        self.pages.binary_search_by_key(&number, |page| page.number).ok()
    }
}

impl CompactText {
    fn push(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        for word in plain(text).split(' ') {
            let bytes = word.as_bytes();
            let is = |at: usize, kind: fn(&u8) -> bool| bytes.get(at).is_some_and(kind);
            let is_mark = |at: usize| {
                is(at, |byte| b".,".contains(byte))
                    && is(at.wrapping_sub(1), u8::is_ascii_digit)
                    && is(at + 1, u8::is_ascii_digit)
            };
            let in_number = |at| is(at, u8::is_ascii_digit) || is_mark(at);
            let in_word = |at| is(at, u8::is_ascii_alphabetic);
            let carries_on =
                |at: usize| at > 0 && ((in_number(at - 1) && in_number(at)) || (in_word(at - 1) && in_word(at)));
            self.inside_word.extend((0..bytes.len()).map(carries_on));
            self.text.push_str(word);
        }
        start..self.text.len()
    }

    /// Every occurrence from `start` on that cuts no word or number, overlapping ones too.
    fn find(&self, wanted: &str, mut start: usize) -> impl Iterator<Item = Range<usize>> {
        let found = std::iter::from_fn(move || {
            let at = start + self.text.get(start..)?.find(wanted)?;
            start = at + wanted.chars().next()?.len_utf8();
            Some(at..at + wanted.len())
        });
        found.filter(|bytes| [bytes.start, bytes.end].iter().all(|&edge| self.inside_word.get(edge) != Some(&true)))
    }

    fn has_in_order(&self, quote: &Quote, within: Range<usize>) -> bool {
        let next = |start, word| self.find(word, start).next().map(|bytes| bytes.end).filter(|&end| end <= within.end);
        quote.words.split_whitespace().try_fold(within.start, next).is_some()
    }
}

/// Folded, without the caret of a raised digit, an icon font's glyphs or the bars of a Markdown table.
fn plain(text: &str) -> String {
    let mut plain = fold(text);
    plain.retain(|letter| !matches!(letter, '^' | '\u{e000}'..='\u{f8ff}'));
    if plain.contains('|') { plain.replace('|', " ") } else { plain }
}

/// Whether the quote has the row's name and value, which tells it from another row on the same line.
fn has_name_and_value(quote: &Quote, row: &Row) -> bool {
    let bare = |text: &str| text.replace(['.', ',', '\'', ' '], "");
    let name = plain(&row.analyte);
    name.split_whitespace().any(|word| quote.squeezed.contains(word))
        && bare(&quote.squeezed).contains(&bare(&plain(&row.value)))
}

/// Whether the middle of either is within the other's height.
fn level(one: &Rect, other: &Rect) -> bool {
    let holds = |outer: &Rect, inner: &Rect| (outer.top..=outer.bottom).contains(&inner.top.midpoint(inner.bottom));
    holds(one, other) || holds(other, one)
}
