//! Finds small drawings near numbers that may be signs, such as a drawn `<`. The table's own lines are left out.

use hayro::kurbo::Rect;

use super::drawing::{Drawing, Figure, Form, RULE_THICKNESS_MAX, from_page_rect, to_page_rect};
use super::grid::Grid;
use super::minus::{is_minus_shaped, is_number, place};
use super::visibility::View;
use super::words::Piece;
use crate::letters::is_blank;

/// In ems: the largest mark, and how far from a number it is still kept.
const SIZE_MAX: f64 = 2.5;
const REACH: f64 = 2.0;
/// More figures than this around one word are part of a large drawing, and are merged into one mark.
const AROUND_WORD_MAX: usize = 100;
/// In points. Edges this close meet.
const CONTACT: f64 = 0.35;

pub(super) fn find(words: &[Piece], rules: &[crate::Rect], drawing: &Drawing, view: &View) -> Vec<crate::Rect> {
    let dotted = in_dotted_lines(&drawing.figures);
    let figures = Grid::new(view.page, drawing.figures.iter().map(|figure| figure.bounds));
    let table = PageContent::new(words, rules, view.page);
    let textless = textless_glyphs(drawing);
    let (mut marks, mut near, mut judged) = (Vec::new(), Vec::new(), vec![false; drawing.figures.len()]);
    for piece in words.iter().filter(|piece| piece.word.text.contains(char::is_numeric)) {
        let size = f64::from(piece.word.size);
        let reach = from_page_rect(piece.word.bounds).inflate(REACH * size, REACH * size);
        marks.extend(textless.iter().filter(|ink| ink.overlaps(reach)));
        figures.touching(reach, &mut near);
        near.retain(|index| drawing.figures[*index].bounds.size().max_side() <= SIZE_MAX * size);
        // A leader's last dash cannot be told from a minus sign.
        let (unsure, near): (Vec<usize>, Vec<usize>) =
            near.iter().partition(|index| may_be_minus(drawing.figures[**index].bounds, piece));
        let unsure = unsure.iter().map(|index| &drawing.figures[*index]);
        marks.extend(unsure.filter(|figure| view.may_show(figure, drawing)).map(|figure| figure.bounds));
        let near: Vec<usize> = near.into_iter().filter(|index| !dotted[*index] && !judged[*index]).collect();
        if near.len() > AROUND_WORD_MAX {
            marks.extend(near.iter().map(|index| drawing.figures[*index].bounds).reduce(|a, b| a.union(b)));
            continue;
        }
        for index in near {
            let figure = &drawing.figures[index];
            judged[index] = true;
            if !table.explains(figure, size) && view.may_show(figure, drawing) {
                marks.push(figure.bounds);
            }
        }
    }
    joined(marks).into_iter().map(to_page_rect).collect()
}

fn may_be_minus(bar: Rect, piece: &Piece) -> bool {
    let (left, baseline, size) = place(&piece.word);
    is_minus_shaped(bar, baseline, size) && (-0.1..0.3).contains(&((left - bar.x1) / size)) && is_number(piece)
}

/// The ink of glyphs that are said to be spaces, and of Type 3 glyphs that have no text.
fn textless_glyphs(drawing: &Drawing) -> Vec<Rect> {
    let seen = drawing.glyphs.iter().filter(|glyph| glyph.hidden.is_none() && glyph.ink.is_some());
    seen.filter(|glyph| {
        let text = drawing.text_of(glyph);
        is_blank(text) || text == "\u{fffd}" && drawing.runs[glyph.run].font.is_none()
    })
    .filter_map(|glyph| glyph.ink)
    .collect()
}

/// The rules and words of a page, which account for most of its figures.
struct PageContent<'a> {
    words: &'a [Piece],
    word_grid: Grid,
    rules: &'a [crate::Rect],
    rule_grid: Grid,
}

impl<'a> PageContent<'a> {
    fn new(words: &'a [Piece], rules: &'a [crate::Rect], page: Rect) -> Self {
        let word_grid = Grid::new(page, words.iter().map(|piece| from_page_rect(piece.word.bounds)));
        Self { words, word_grid, rules, rule_grid: Grid::new(page, rules.iter().copied().map(from_page_rect)) }
    }

    fn explains(&self, figure: &Figure, size: f64) -> bool {
        let words = || self.word_grid.at(figure.bounds.inflate(0.0, 0.3 * size)).into_iter().map(|at| &self.words[at]);
        self.is_ruling(figure, size) || words().any(|word| surrounds(figure.bounds, word) || underlines(figure, word))
    }

    fn is_ruling(&self, figure: &Figure, size: f64) -> bool {
        let bounds = figure.bounds;
        let near = self.rule_grid.at(bounds.inflate(RULE_THICKNESS_MAX, RULE_THICKNESS_MAX));
        let long = near.iter().map(|at| from_page_rect(self.rules[*at]));
        let long = long.filter(|rule| rule.size().max_side() > SIZE_MAX * size);
        let (level, upright): (Vec<Rect>, Vec<Rect>) = long.partition(|rule| rule.width() > rule.height());
        // A corner lies just past the ends of its rules.
        let on_level = |part| level.iter().any(|rule| rule.inflate(RULE_THICKNESS_MAX, CONTACT).contains_rect(part));
        let on_upright =
            |part| upright.iter().any(|rule| rule.inflate(CONTACT, RULE_THICKNESS_MAX).contains_rect(part));
        let meets = |rules: &[Rect], part: Rect| rules.iter().any(|rule| rule.inflate(1.0, 1.0).overlaps(part));
        let Rect { x0, y0, x1, y1 } = bounds;
        let sides = [Rect { x1: x0, ..bounds }, Rect { x0: x1, ..bounds }];
        match (bounds.width() > RULE_THICKNESS_MAX, bounds.height() > RULE_THICKNESS_MAX) {
            _ if on_level(bounds) || on_upright(bounds) => true,
            _ if figure.form == Form::Free => false,
            (false, false) => false,
            // A divider taller than a letter, or the tick of a scale.
            (false, true) => bounds.height() > size || meets(&level, bounds),
            (true, false) => sides.iter().all(|side| meets(&upright, *side)),
            // A cell among others.
            (true, true) => {
                [y0, y1].iter().any(|y| on_level(Rect::new(x0, *y, x1, *y))) || sides.into_iter().any(on_upright)
            }
        }
    }
}

/// A background, a frame or a ring.
fn surrounds(figure: Rect, word: &Piece) -> bool {
    let (ink, slack) = (from_page_rect(word.ink), 0.1 * f64::from(word.word.size));
    figure.inflate(slack, slack).contains_rect(ink) && figure.height() > 7.0 * slack
}

/// Whether the figure underlines the word. Under a lone `<`, `>` or `+`, a line makes it `≤`, `≥` or `±` instead.
fn underlines(figure: &Figure, word: &Piece) -> bool {
    let (line, (_, baseline, size)) = (figure.bounds, place(&word.word));
    let shared = f64::from(to_page_rect(line).overlap(&word.word.bounds).0);
    figure.form != Form::Free
        && line.height() <= 0.2 * size
        && (0.0..0.4).contains(&((line.center().y - baseline) / size))
        && shared > 0.7 * f64::from(word.word.bounds.width())
        && word.word.text.contains(char::is_alphanumeric)
}

/// For each figure, whether it is one of a line of dots or dashes, level or upright.
fn in_dotted_lines(figures: &[Figure]) -> Vec<bool> {
    const PIECES_MIN: usize = 5;
    /// In points.
    const GAP_MAX: f64 = 6.0;
    let mut dotted = vec![false; figures.len()];
    for turn in [|bounds: Rect| bounds, |Rect { x0, y0, x1, y1 }: Rect| Rect { x0: y0, y0: x0, x1: y1, y1: x1 }] {
        let turned = figures.iter().map(|figure| turn(figure.bounds)).zip(0..);
        let thin = turned.filter(|(bounds, _)| bounds.height() <= RULE_THICKNESS_MAX);
        // Its two edges and its start, in eighths of a point.
        let mut pieces: Vec<([i32; 3], Rect, usize)> =
            thin.map(|(at, index)| ([at.y0, at.y1, at.x0].map(|edge| (edge * 8.0) as i32), at, index)).collect();
        pieces.sort_unstable_by_key(|(key, ..)| *key);
        for line in pieces.chunk_by(|(a, before, _), (b, after, _)| a[..2] == b[..2] && after.x0 - before.x1 <= GAP_MAX)
        {
            if line.len() >= PIECES_MIN && line.chunk_by(|a, b| b.1.x0 < a.1.center().x).count() >= PIECES_MIN {
                line.iter().for_each(|(.., index)| dotted[*index] = true);
            }
        }
    }
    dotted
}

/// The strokes of one sign, which are drawn one after another and touch, as one mark.
fn joined(mut marks: Vec<Rect>) -> Vec<Rect> {
    marks.dedup_by(|next, last| {
        let touches = last.inflate(CONTACT, CONTACT).overlaps(*next);
        let joins = touches && last.union(*next).size().max_side() <= 1.5 * next.size().max_side().max(8.0);
        if joins {
            *last = last.union(*next);
        }
        joins || last.contains_rect(*next)
    });
    marks.sort_by(|a, b| a.y0.total_cmp(&b.y0).then(a.x0.total_cmp(&b.x0)));
    marks.dedup();
    marks
}
