//! Groups a page's words into lines, and each line into cells.

use std::ops::Range;

use chartgate_reader::{Page, Rect, Word};

/// Words on one baseline, from left to right, with their raised and lowered marks.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    /// From left to right.
    pub words: Vec<&'a Word>,
    /// The same words, grouped at wide gaps and rules.
    pub cells: Vec<Cell>,
    /// The box around it.
    pub bounds: Rect,
    /// In points from the top of the page.
    pub baseline: f32,
}

/// Words with no more than a space between them.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Its words, with single spaces.
    pub text: String,
    /// The box around it.
    pub bounds: Rect,
    /// The indexes of its words in the line.
    pub words: Range<usize>,
}

impl Line<'_> {
    /// Words have one space between them, and cells two.
    pub fn text(&self) -> String {
        self.cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join("  ")
    }
}

/// A page's lines, from the top.
pub fn lines(page: &Page) -> Vec<Line<'_>> {
    let mut placed: Vec<(f32, &Word)> = (page.words.iter().enumerate())
        .filter(|(_, word)| word.text.chars().any(is_legible))
        .map(|(at, word)| (host(&page.words, at).unwrap_or(word).baseline, word))
        .collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));

    let rules = Rules::of(page);
    let mut lines = Vec::new();
    let mut rest = placed.as_slice();
    while let Some(&(baseline, first)) = rest.first() {
        let shares = |(other, word): &&(f32, &Word)| other - baseline <= BASELINE_SLACK * first.size.min(word.size);
        let (line, below) = rest.split_at(rest.iter().take_while(shares).count().max(1));
        let mut words: Vec<&Word> = line.iter().map(|(_, word)| *word).collect();
        words.sort_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left));
        let cells = cells(&words, &rules);
        let bounds = cells.iter().fold(first.bounds, |all, cell| all.union(&cell.bounds));
        lines.push(Line { words, cells, bounds, baseline: line[line.len() / 2].0 });
        rest = below;
    }
    lines
}

/// The lines drawn on a page, sorted for binary search.
pub struct Rules {
    upright: Vec<Rect>,
    level: Vec<Rect>,
}

impl Rules {
    /// Sorts a page's rules.
    pub fn of(page: &Page) -> Self {
        let (mut upright, mut level): (Vec<Rect>, Vec<Rect>) =
            page.rules.iter().partition(|rule| rule.height() > rule.width());
        upright.sort_by(|a, b| a.left.total_cmp(&b.left).then(a.top.total_cmp(&b.top)));
        level.sort_by(|a, b| a.top.total_cmp(&b.top));
        Self { upright, level }
    }

    /// The x position of a vertical rule that crosses height `y` between `left` and `right`.
    pub fn upright_between(&self, left: f32, right: f32, y: f32) -> Option<f32> {
        let from = self.upright.partition_point(|rule| rule.left < left);
        (self.upright[from..].iter().take(RULES_SEARCHED).take_while(|rule| rule.left <= right))
            .find(|rule| rule.top <= y && y <= rule.bottom)
            .map(|rule| rule.left)
    }

    /// Whether a horizontal rule passes `x` between `top` and `bottom`.
    pub fn level_between(&self, top: f32, bottom: f32, x: f32) -> bool {
        let from = self.level.partition_point(|rule| rule.top < top);
        (self.level[from..].iter().take(RULES_SEARCHED).take_while(|rule| rule.top <= bottom))
            .any(|rule| rule.left <= x && x <= rule.right)
    }
}

/// How far baselines of one line may differ, in font sizes. Centred cells are half a line apart.
const BASELINE_SLACK: f32 = 0.36;
/// More strokes than this in one gap are a drawing, not a table.
const RULES_SEARCHED: usize = 400;

/// Icon fonts put their pictures in the private use area.
fn is_legible(c: char) -> bool {
    !c.is_whitespace() && !c.is_control() && !matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{200b}')
}

/// The full-size word that a raised or lowered one stands beside.
fn host(words: &[Word], at: usize) -> Option<&Word> {
    let mark = &words[at];
    mark.script?;
    let distance = |word: &Word| (word.bounds.left - mark.bounds.right).max(mark.bounds.left - word.bounds.right);
    words[at.saturating_sub(4)..words.len().min(at + 5)]
        .iter()
        .filter(|word| word.script.is_none() && (word.baseline - mark.baseline).abs() < 0.7 * word.size)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn cells(words: &[&Word], rules: &Rules) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    for (at, word) in words.iter().enumerate() {
        match cells.last_mut() {
            Some(cell) if !apart(words[at - 1], word, rules) => {
                if !word.joined {
                    cell.text.push(' ');
                }
                cell.text.push_str(&word.text);
                cell.bounds = cell.bounds.union(&word.bounds);
                cell.words.end = at + 1;
            }
            _ => cells.push(Cell { text: word.text.clone(), bounds: word.bounds, words: at..at + 1 }),
        }
    }
    cells
}

fn apart(before: &Word, after: &Word, rules: &Rules) -> bool {
    let gap = after.bounds.left - before.bounds.right;
    let size = before.size.max(after.size);
    // In a fixed-width font a space is as wide as a letter.
    let one_letter = |word: &Word| (word.bounds.width() / word.text.chars().count() as f32 - gap).abs() < 0.04 * gap;
    gap > 0.75 * size
        || (gap > 0.52 * size && !one_letter(before) && !one_letter(after))
        || (gap > 0.1 * size
            && rules.upright_between(before.bounds.right, after.bounds.left, after.baseline - 0.3 * size).is_some())
}
