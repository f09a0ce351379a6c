//! Finds a quote, whatever its white space and letter case.

use std::ops::Range;

use chartgate_terms::fold;

use crate::text::Text;

/// A quote that occurs more often tells nothing about its later places.
const PLACES_MAX: usize = 256;

/// The document's words in one order, without spaces.
#[derive(Debug)]
pub struct Quotable {
    letters: String,
    /// Where each word ends in `letters`, and its bytes in the text.
    words: Vec<(usize, Range<usize>)>,
}

impl Quotable {
    /// A table is quoted cell by cell, or `by_line` as its text is copied from the page.
    pub fn of(text: &Text, by_line: bool) -> Self {
        let (mut letters, mut words) = (String::new(), Vec::new());
        for (word, span) in text.printed_words(by_line) {
            letters.push_str(&squeezed(word));
            words.push((letters.len(), span));
        }
        Self { letters, words }
    }

    /// The bytes in the text of each word that the quote runs over, wherever it occurs.
    pub fn find(&self, quote: &str) -> Vec<Range<usize>> {
        let quote = squeezed(quote);
        let places = self.letters.match_indices(&quote).take(if quote.is_empty() { 0 } else { PLACES_MAX });
        let words = places.flat_map(|(start, _)| {
            let first = self.words.partition_point(|(end, _)| *end <= start);
            let last = self.words.partition_point(|(end, _)| *end < start + quote.len());
            self.words.iter().take(last + 1).skip(first)
        });
        words.map(|(_, span)| span.clone()).collect()
    }
}

fn squeezed(text: &str) -> String {
    let mut folded = fold(text);
    folded.retain(|letter| letter != ' ');
    folded
}
