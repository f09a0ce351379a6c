//! Detects call-outs: the numbers 1, 2, 3 that an annotated sample report uses to point at its notes.

use chartgate_reader::Word;

use crate::geometry::Stacks;
use crate::lines::Line;

/// The font size of a page's call-outs. In that size the only numbers are 1, 2, 3 and so on, and they are not in one
/// column.
pub(crate) fn size(lines: &[Line<'_>]) -> Option<f32> {
    let words = || lines.iter().flat_map(|line| line.words.iter().copied()).filter(|word| word.script.is_none());
    let counts_up = |size: &f32| {
        let figures = || words().filter(|word| has_size(word, *size) && word.text.contains(char::is_numeric));
        let Ok(mut numbers) = figures().map(|word| word.text.parse()).collect::<Result<Vec<usize>, _>>() else {
            return false;
        };
        numbers.sort_unstable();
        numbers.dedup();
        numbers.len() >= FEWEST
            && numbers.iter().copied().eq(1..=numbers.len())
            && Stacks::of(figures().map(|word| word.bounds)).all().len() > 1
    };
    words().filter(|word| word.text == "1").take(ONES_TRIED).map(|word| word.size).find(counts_up)
}

/// Whether a cell's words are a call-out, on a line that has figures of its own.
pub(crate) fn is_callout(cell: &[&Word], line: &Line<'_>, size: f32) -> bool {
    let is_figure = |word: &Word| word.text.starts_with(|c: char| c.is_ascii_digit());
    matches!(cell, [word] if has_size(word, size) && is_figure(word))
        && line.words.iter().any(|word| !has_size(word, size) && is_figure(word))
}

const FEWEST: usize = 3;
/// Keeps the work on a page in proportion to its words.
const ONES_TRIED: usize = 20;

fn has_size(word: &Word, size: f32) -> bool {
    (word.size - size).abs() < 0.03 * size
}
