//! The blots that belong to a word, and the line that it stands on.

use super::CAPITAL;
use super::ink::{Blot, Ink, quantile, runs};
use crate::{Rect, Word};

/// The ink of one word.
pub(super) struct WordInk {
    /// From left to right.
    pub blots: Vec<Rect>,
    pub extent: Rect,
    pub baseline: f32,
    pub capital: f32,
    /// Just beside it is a mark that no reading has.
    pub unread_beside: bool,
}

impl WordInk {
    /// Returns `None` for a word without ink, or whose ink is a dashed rule.
    pub fn of(word: &Word, mut around: Vec<Blot>, read: &[Rect]) -> Option<Self> {
        let holds = |outer: &Rect, blot: &Rect| {
            let (width, height) = outer.overlap(blot);
            width >= 0.5 * blot.width().min(outer.width()) && height >= 0.5 * blot.height()
        };
        around.retain(|blot| blot.pixels >= 6);
        let around: Vec<Rect> = around.iter().map(|blot| blot.bounds).collect();
        let mut blots: Vec<Rect> = around.iter().copied().filter(|blot| holds(&word.bounds, blot)).collect();
        let tallest = *blots.iter().max_by(|a, b| a.height().total_cmp(&b.height()))?;
        let middle = tallest.top.midpoint(tallest.bottom);
        // Tesseract's boxes sometimes reach into the next line.
        blots.retain(|blot| blot.overlap(&tallest).1 > -0.3 * CAPITAL);
        blots.sort_by(|a, b| a.left.total_cmp(&b.left));
        let extent = blots.iter().fold(tallest, |all, blot| all.union(blot));
        if tallest.height() < 0.3 * CAPITAL
            && (extent.width() > 2.0 * CAPITAL || word.text.contains(char::is_alphanumeric))
        {
            return None;
        }
        let letters = around.iter().filter(|blot| {
            blot.height() > 0.4 * CAPITAL
                && (blot.top..blot.bottom).contains(&middle)
                && blot.overlap(&extent).0 > -4.0 * CAPITAL
        });
        let baseline = quantile(letters.clone().map(|letter| letter.bottom), 0.35).unwrap_or(middle + 0.4 * CAPITAL);
        let capital = quantile(letters.map(|letter| baseline - letter.top), 0.75).unwrap_or(CAPITAL).max(0.7 * CAPITAL);
        let before = Rect {
            left: extent.left - 0.9 * capital,
            top: baseline - capital,
            right: extent.left,
            bottom: baseline + 2.0,
        };
        let is_mark = |blot: &Rect| {
            blot.width() > 0.22 * capital
                || blot.bottom > baseline - 0.15 * capital && blot.right > extent.left - 0.35 * capital
        };
        let after = Rect { left: extent.right, right: extent.right + 0.9 * capital, ..before };
        let is_beside = |blot: &Rect| {
            holds(&before, blot) && is_mark(blot)
                || holds(&after, blot) && blot.height() > 0.6 * capital && blot.width() > 0.22 * capital
        };
        let unread_beside = around.iter().any(|blot| is_beside(blot) && !read.iter().any(|word| holds(word, blot)));
        Some(Self { blots, extent, baseline, capital, unread_beside })
    }

    /// The usual width of its upright strokes, in pixels.
    pub fn stroke(&self, ink: &Ink) -> Option<f32> {
        let rows =
            [0.25, 0.4, 0.55].map(|height| ink.image.rows().nth((self.baseline - height * self.capital) as usize));
        let across = rows.into_iter().filter_map(|row| row?.get(self.extent.left as usize..self.extent.right as usize));
        quantile(across.flat_map(|row| runs(row, ink.threshold)).map(|run| run.len() as f32), 0.4)
    }

    pub fn is_raised(&self, blot: &Rect) -> bool {
        blot.bottom < self.baseline - 0.28 * self.capital
    }

    /// The blots that are too tall to be points, dashes or accents.
    pub fn letters(&self) -> impl Iterator<Item = &Rect> {
        self.blots.iter().filter(|blot| blot.height() > 0.55 * self.capital)
    }
}
