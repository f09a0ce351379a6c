//! Compares neighbouring words to find doubled text, watermarks, overprints, split words and superscripts.

use foldhash::HashSet;

use super::drawing::{Drawing, Source, to_page_rect};
use super::words::{Piece, WORD_GAP};
use crate::row_index::RowIndex;
use crate::{Concealment, Doubt, HiddenWord, Page, Script, Word};

/// Text larger than both this size in points and the next multiple of the usual size is a watermark, if it is pale or
/// crosses other text.
const WATERMARK_SIZE_MIN: f32 = 24.0;
const WATERMARK_RATIO_MIN: f32 = 2.5;
/// Raised and lowered text is at most this share of its neighbour's size, unless it is moved a long way.
const SCRIPT_RATIO_MAX: f32 = 0.9;

/// Returns the words that are seen, and adds the others to the page's hidden words.
pub(super) fn settle(mut pieces: Vec<Piece>, drawing: &Drawing, page: &mut Page) -> Vec<Piece> {
    let pairs = close_pairs(&pieces, page.height);
    let mut kept = vec![true; pieces.len()];
    drop_watermarks(&pieces, &pairs, drawing, &mut kept);
    for &(left, right) in &pairs {
        let (earlier, later) = (left.min(right), left.max(right));
        if kept[earlier] && kept[later] && is_double(&pieces[earlier], &pieces[later]) {
            let (keep, drop) = if pieces[earlier].hidden.is_none() { (earlier, later) } else { (later, earlier) };
            pieces[keep].word.bold |= pieces[drop].hidden.is_none();
            pieces[keep].word.doubt = pieces[keep].word.doubt.take().or(pieces[drop].word.doubt.take());
            kept[drop] = false;
        }
    }
    // Each piece that was joined to the one on its left points to the word that now holds it.
    let mut owner: Vec<usize> = (0..pieces.len()).collect();
    for &(left, right) in pairs.iter().filter(|(left, right)| kept[*left] && kept[*right]) {
        if let Ok([a, b]) = pieces.get_disjoint_mut([owner[left], owner[right]])
            && relate(a, b, drawing)
        {
            owner[right] = owner[left];
        }
    }
    strike_through(&mut pieces, drawing, page.height);
    let mut shown = Vec::with_capacity(pieces.len());
    for (index, piece) in pieces.into_iter().enumerate() {
        match piece.hidden {
            _ if !kept[index] || owner[index] != index || piece.word.text.is_empty() => {}
            Some(cause) => page.hidden.push(HiddenWord { text: piece.word.text, bounds: piece.word.bounds, cause }),
            None => shown.push(piece),
        }
    }
    shown
}

/// Pieces that touch or overlap, as (left, right), from left to right.
fn close_pairs(pieces: &[Piece], page_height: f32) -> Vec<(usize, usize)> {
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.retain(|index| !matches!(pieces[*index].hidden, Some(Concealment::OffPage | Concealment::TooSmall)));
    order.sort_by(|a, b| pieces[*a].word.bounds.left.total_cmp(&pieces[*b].word.bounds.left));
    let word = |place: usize| &pieces[order[place]].word;
    let bands =
        RowIndex::new(page_height, (0..order.len()).map(|place| (word(place).bounds.top, word(place).bounds.bottom)));
    let (mut pairs, mut near) = (Vec::new(), Vec::new());
    for place in 0..order.len() {
        let Word { bounds, size, .. } = word(place);
        bands.near(bounds.top, bounds.bottom, &mut near);
        let onward = near.iter().skip_while(|other| **other <= place);
        let within_reach = onward.take_while(|other| word(**other).bounds.left < bounds.right + 0.5 * size);
        let level = within_reach.filter(|other| word(**other).bounds.overlap(bounds).1 > 0.0);
        pairs.extend(level.map(|other| (order[place], order[*other])));
    }
    pairs
}

fn drop_watermarks(pieces: &[Piece], pairs: &[(usize, usize)], drawing: &Drawing, kept: &mut [bool]) {
    let mut sizes: Vec<f32> = pieces.iter().map(|piece| piece.word.size).collect();
    sizes.sort_by(f32::total_cmp);
    let Some(usual) = sizes.get(sizes.len() / 2) else { return };
    let oversized = |index: usize| pieces[index].word.size > WATERMARK_SIZE_MIN.max(WATERMARK_RATIO_MIN * usual);
    let both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    let across = both_ways.filter(|&(a, b)| oversized(a) && !oversized(b) && inks_collide(&pieces[a], &pieces[b]));
    let crossing: HashSet<usize> = across.map(|(large, _)| pieces[large].run).collect();
    for (index, piece) in pieces.iter().enumerate().filter(|(index, _)| oversized(*index)) {
        let paint = &drawing.runs[piece.run].paint;
        let pale =
            matches!(paint.source, Source::Colour(colour) if colour.iter().all(|part| (0.6..0.99).contains(part)));
        kept[index] = !pale && paint.opacity > 0.6 && !crossing.contains(&piece.run);
    }
}

fn is_double(a: &Piece, b: &Piece) -> bool {
    let (a, b) = (&a.word, &b.word);
    let slack = (0.15 * a.size).min(0.4 * a.bounds.width());
    a.text == b.text && (a.bounds.left - b.bounds.left).abs() < slack && (a.baseline - b.baseline).abs() < 0.15 * a.size
}

fn inks_collide(a: &Piece, b: &Piece) -> bool {
    let (width, height) = a.ink.overlap(&b.ink);
    let size = a.word.size.min(b.word.size);
    width > 0.25 * size && height > 0.4 * size
}

/// Joins two nearby pieces, or marks one as overprinted, raised or partly hidden. Returns whether `right` was joined to
/// `left`.
fn relate(left: &mut Piece, right: &mut Piece, drawing: &Drawing) -> bool {
    if inks_collide(left, right) {
        overprint(left, right, drawing);
        overprint(right, left, drawing);
        return false;
    }
    let size = left.word.size.max(right.word.size);
    let gap = (right.word.bounds.left - left.word.bounds.right) / size;
    let rise = (left.word.baseline - right.word.baseline) / size;
    let spaced = right.space_before && gap > 0.04 && right.run.abs_diff(left.run) <= 1;
    let touching = (-0.3..WORD_GAP).contains(&gap) && !spaced;
    let level = rise.abs() <= 0.1;
    match (left.hidden, right.hidden) {
        (None, None) if gap < -0.3 || rise.abs() > 0.7 => {}
        (None, None) if touching && level && is_one_word(&left.word, &right.word) => {
            absorb(left, right);
            return true;
        }
        (None, None) => {
            // A footnote mark may have several words.
            if level && left.word.script == Some(Script::Raised) && is_same_size(&left.word, &right.word) {
                right.word.script = left.word.script;
            }
            // A sign is raised against its number, even at the same size: the number is not lowered.
            let is_sign = matches!(left.word.text.as_str(), "-" | "–" | "−" | "+");
            if !is_sign || rise > 0.0 {
                mark_script(&mut right.word, &left.word, touching);
            }
            if is_sign && rise < 0.0 || touching && left.word.size < right.word.size {
                mark_script(&mut left.word, &right.word, touching);
            }
            right.word.joined |= touching;
        }
        (None, Some(_)) if touching && level => doubt(left, Doubt::PartlyHidden),
        (Some(_), None) if touching && level => doubt(right, Doubt::PartlyHidden),
        _ => {}
    }
    false
}

/// Small capitals change size within a word. A smaller digit stays apart, since it may be a footnote mark.
fn is_one_word(left: &Word, right: &Word) -> bool {
    is_same_size(left, right) || left.text.ends_with(char::is_alphabetic) && right.text.starts_with(char::is_alphabetic)
}

fn is_same_size(left: &Word, right: &Word) -> bool {
    (left.size - right.size).abs() <= 0.08 * left.size
}

fn absorb(left: &mut Piece, right: &mut Piece) {
    left.word.text.push_str(&right.word.text);
    left.word.bounds = left.word.bounds.union(&right.word.bounds);
    left.word.doubt = left.word.doubt.take().or(right.word.doubt.take());
    left.ink = left.ink.union(&right.ink);
}

fn mark_script(word: &mut Word, base: &Word, touching: bool) {
    let rise = (base.baseline - word.baseline) / base.size;
    let smaller = word.size <= SCRIPT_RATIO_MAX * base.size;
    let moved = touching && base.script.is_none() && word.size <= 1.02 * base.size && rise.abs() > 0.2;
    if smaller && touching || moved || smaller && word.text.chars().count() <= 3 {
        match rise {
            0.15..0.7 => word.script = Some(Script::Raised),
            -0.45..-0.08 if touching => word.script = Some(Script::Lowered),
            _ => {}
        }
    }
}

/// Text in the colour of the paper still erases what it is drawn over.
fn overprint(piece: &mut Piece, other: &Piece, drawing: &Drawing) {
    let erases = other.hidden == Some(Concealment::NoContrast)
        && other.run > piece.run
        && drawing.runs[other.run].paint.opacity > 0.5;
    if other.hidden.is_none() || erases {
        doubt(piece, Doubt::Overprinted);
    }
}

fn strike_through(pieces: &mut [Piece], drawing: &Drawing, page_height: f32) {
    let drawn = drawing.rules.iter().filter_map(|rule| Some((to_page_rect(rule.bounds), rule.patch?)));
    let lines: Vec<_> = drawn.filter(|(line, _)| line.width() > line.height()).collect();
    let bands = RowIndex::new(page_height, lines.iter().map(|(line, _)| (line.top, line.bottom)));
    let mut near = Vec::new();
    for piece in pieces {
        let Word { baseline, size, bounds, .. } = piece.word;
        let (top, bottom) = (baseline - 0.48 * size, baseline - 0.18 * size);
        bands.near(top, bottom, &mut near);
        let struck = near.iter().map(|index| &lines[*index]).any(|(line, patch)| {
            let point =
                (f64::from(bounds.left.midpoint(bounds.right)), f64::from(line.top.midpoint(line.bottom))).into();
            (top..bottom).contains(&line.top.midpoint(line.bottom))
                && line.overlap(&bounds).0 > 0.7 * bounds.width()
                && drawing.shows(*patch, point)
        });
        if struck {
            doubt(piece, Doubt::StruckThrough);
        }
    }
}

fn doubt(piece: &mut Piece, doubt: Doubt) {
    piece.word.doubt.get_or_insert(doubt);
}
