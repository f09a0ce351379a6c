//! Minus signs and the dashes of ranges that are drawn as lines, turned into text.

use std::ops::RangeInclusive;

use hayro::kurbo::Rect;

use super::drawing::{Drawing, Figure, Form, Source, from_page_rect, to_page_rect};
use super::grid::Grid;
use super::visibility::View;
use super::words::Piece;
use crate::Word;

/// In ems, from a narrow face's hyphen to a wide one's minus. A range may have an em dash.
const LENGTHS: RangeInclusive<f64> = 0.2..=0.85;
const RANGE_LENGTH_MAX: f64 = 1.05;
const THICKNESS_MAX: f64 = 0.16;
/// In ems above the baseline.
const HEIGHTS: RangeInclusive<f64> = 0.18..=0.48;
/// In ems, the widest gap that counts as touching the number. The next is the widest that counts as one space.
const TOUCHING_MAX: f64 = 0.2;
const SPACED_MAX: f64 = 0.75;
/// In points.
const CONTACT: f64 = 0.3;

/// Whether a level bar has the size and the height of a minus sign in text of `size`.
pub(super) fn is_minus_shaped(bar: Rect, baseline: f64, size: f64) -> bool {
    is_dash_shaped(bar, baseline, size) && LENGTHS.contains(&(bar.width() / size))
}

pub(super) fn is_dash_shaped(bar: Rect, baseline: f64, size: f64) -> bool {
    (*LENGTHS.start()..=RANGE_LENGTH_MAX).contains(&(bar.width() / size))
        && bar.height() <= (THICKNESS_MAX * size).min(bar.width() / 1.8)
        && HEIGHTS.contains(&((baseline - bar.center().y) / size))
}

/// Inserts a `-` before each number that clearly has one drawn, and removes that line from the figures and rules.
pub(super) fn read(pieces: &mut Vec<Piece>, drawing: &mut Drawing, view: &View) {
    let is_bar = |figure: &&Figure| figure.form == Form::Solid && figure.bounds.width() > figure.bounds.height();
    let bars: Vec<&Figure> = drawing.figures.iter().filter(is_bar).collect();
    if bars.is_empty() {
        return;
    }
    let grid = Grid::new(view.page, bars.iter().map(|bar| bar.bounds));
    let (mut found, mut near) = (Vec::new(), Vec::new());
    for (index, number) in pieces.iter().enumerate().filter(|(_, piece)| is_number(piece)) {
        let (left, baseline, size) = place(&number.word);
        grid.touching(Rect::new(left - SPACED_MAX * size, baseline - 0.5 * size, left, baseline), &mut near);
        let bar = near.iter().map(|index| bars[*index]).find(|bar| is_dash_shaped(bar.bounds, baseline, size));
        if let Some(bar) = bar
            && let Some(sign) = sign(bar, number, pieces, drawing, view)
            && found.iter().all(|(_, taken, _)| *taken != bar.bounds)
        {
            found.push((index, bar.bounds, sign));
        }
    }
    for (index, bar, sign) in found.into_iter().rev() {
        pieces.insert(index, sign);
        drawing.figures.retain(|figure| !is_same_line(bar, figure.bounds));
        drawing.rules.retain(|rule| !is_same_line(bar, rule.bounds));
    }
}

pub(super) fn is_number(piece: &Piece) -> bool {
    let digits = piece.word.text.strip_prefix(['.', ',']).unwrap_or(&piece.word.text);
    piece.hidden.is_none() && digits.starts_with(|first: char| first.is_ascii_digit())
}

/// A word's left edge, baseline and size.
pub(super) fn place(word: &Word) -> (f64, f64, f64) {
    (word.bounds.left.into(), word.baseline.into(), word.size.into())
}

/// The bar as a `-` word, unless anything suggests that it is something else.
fn sign(figure: &Figure, number: &Piece, pieces: &[Piece], drawing: &Drawing, view: &View) -> Option<Piece> {
    let (bar, (left, baseline, size)) = (figure.bounds, place(&number.word));
    // Ignore watermarks, which are much larger.
    let line = pieces.iter().filter(|piece| {
        let bounds = from_page_rect(piece.word.bounds);
        piece.hidden.is_none() && piece.word.size < 2.5 * number.word.size && bounds.y0 < bar.y1 && bar.y0 < bounds.y1
    });
    if line.clone().any(|piece| from_page_rect(piece.ink).inflate(-0.05 * size, 0.0).overlaps(bar)) {
        return None;
    }
    let before = line.filter(|piece| f64::from(piece.word.bounds.left) < bar.x0);
    let before = before.max_by(|a, b| a.word.bounds.right.total_cmp(&b.word.bounds.right));
    let before_end = before.map_or(f64::MIN, |piece| piece.word.bounds.right.into());
    let (mut gap_before, mut gap_after) = ((bar.x0 - before_end) / size, (left - bar.x1) / size);
    let in_range = gap_before <= SPACED_MAX
        && before.is_some_and(|piece| piece.word.text.ends_with(|last: char| last.is_ascii_digit()));
    // A dash in the middle of two numbers must not become the sign of the second.
    if in_range && (gap_before - gap_after).abs() < TOUCHING_MAX {
        gap_before = gap_before.midpoint(gap_after);
        gap_after = gap_before;
    }
    let is_sure = (in_range || is_minus_shaped(bar, baseline, size))
        && gap_after > -0.1
        && has_same_colour(&figure.paint.source, &drawing.runs[number.run].paint.source)
        && stands_alone(bar, before_end.max(bar.x0 - 1.5 * size), size, drawing)
        && view.shows_all_of(figure, drawing);
    let mut bounds = number.word.bounds;
    bounds.left = if gap_before <= TOUCHING_MAX { before_end } else { bar.x0 } as f32;
    bounds.right = if gap_after <= TOUCHING_MAX { left } else { bar.x1 } as f32;
    let word = Word { text: "-".into(), bounds, doubt: None, ..number.word.clone() };
    is_sure.then(|| Piece { word, ink: to_page_rect(bar), hidden: None, run: number.run, space_before: false })
}

/// A legend's key or a gauge has a colour of its own.
fn has_same_colour(bar: &Source, text: &Source) -> bool {
    matches!((bar, text), (Source::Colour(a), Source::Colour(b)) if a.iter().zip(b).all(|(a, b)| (a - b).abs() < 0.25))
}

/// Whether it is neither a stroke of a larger sign, as in `+`, `=` and `→`, nor one of a line of dashes.
fn stands_alone(bar: Rect, clear_from: f64, size: f64, drawing: &Drawing) -> bool {
    let letter = bar.inflate(CONTACT, 0.4 * size);
    let line = Rect { x0: clear_from + CONTACT, x1: bar.x1 + 0.5 * size, ..bar.inflate(0.0, 0.1 * size) };
    let continues = |other: Rect| other.height() < 0.5 * size && other.overlaps(line);
    let is_background = |other: Rect| other.contains_rect(bar.inflate(0.0, 0.3 * size)) && other.x1 > line.x1;
    let figures = drawing.figures.iter().map(|figure| figure.bounds).filter(|other| !is_background(*other));
    let mut rules = drawing.rules.iter().map(|rule| rule.bounds).filter(|other| !is_same_line(bar, *other));
    !figures.filter(|other| !is_same_line(bar, *other)).any(|other| other.overlaps(letter) || continues(other))
        && !rules.any(|other| other.overlaps(bar.inflate(CONTACT, CONTACT)) || continues(other))
}

/// A line may be both filled and stroked, or drawn twice to look bold.
fn is_same_line(bar: Rect, other: Rect) -> bool {
    bar.inflate(0.6, 0.6).contains_rect(other) && bar.overlaps(other)
}
