//! A thing in a list, before it is proved.

use std::ops::Range;

use chartgate_evidence::claim::Kind;

use crate::grammar::Reading;
use crate::headings::Heading;

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    pub reading: Reading,
    pub tokens: Range<usize>,
    /// The sentence or row that it is in.
    pub part: usize,
    pub section: Heading,
    /// Words outside it that may apply to it too.
    pub beside: Option<Range<usize>>,
    /// It is another reading of the same words, such as the systolic half of a blood pressure.
    pub is_variant: bool,
}

impl Entry {
    /// Whether every word in and beside it is explained.
    pub fn is_explained(&self) -> bool {
        self.reading.unexplained.is_empty() && self.beside.is_none()
    }

    pub fn name(&self) -> &str {
        self.reading.names.first().map_or("", |name| &name.printed)
    }

    pub fn doubt(&mut self, words: &Range<usize>) {
        self.beside.get_or_insert_with(|| words.clone());
    }
}
