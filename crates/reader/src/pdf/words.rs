//! Groups glyphs, in drawing order, into words or parts of words.

use super::drawing::{Drawing, Glyph, OwnName, to_page_rect};
use crate::letters::{combining_accent, is_invisible, is_right_to_left, tidy};
use crate::{Concealment, Doubt, Rect, Word};

/// In ems, beyond the letter spacing. Kerning stays under this, and the narrowest spaces are 0.2.
pub(super) const WORD_GAP: f32 = 0.15;
/// In ems. No letter spacing is wider.
const PHRASE_GAP: f32 = 0.55;
/// In ems. Digits further apart may be separate numbers, set without space glyphs.
const DIGIT_SPACING_MAX: f32 = 0.21;
const ASCENT: f32 = 0.8;

/// A word, or the part of one that was drawn at one time.
pub(super) struct Piece {
    pub word: Word,
    pub ink: Rect,
    pub hidden: Option<Concealment>,
    /// The run that drew its first glyph.
    pub run: usize,
    pub space_before: bool,
}

struct Letter<'a> {
    glyph: &'a Glyph,
    text: &'a str,
    accent: Option<char>,
    space_before: bool,
    doubled: bool,
}

pub(super) fn build(drawing: &Drawing) -> Vec<Piece> {
    let mut letters = letters(drawing);
    let mut pieces = Vec::with_capacity(letters.len() / 4);
    for backwards in letters.chunk_by_mut(|a, b| a.is_right_to_left() && b.is_right_to_left() && continues(b, a)) {
        backwards.reverse();
    }
    let mut spacing = 0.0;
    for phrase in letters.chunk_by(continues) {
        spacing = letter_spacing(phrase, spacing);
        // A space glyph that takes no room separates nothing.
        let same_word = |a: &Letter, b: &Letter| gap(a, b) < spacing + if b.space_before { 0.04 } else { WORD_GAP };
        pieces.extend(phrase.chunk_by(same_word).map(|letters| piece(letters, drawing)));
    }
    pieces
}

/// Glyphs without spaces and doubles, and with each accent on its letter.
fn letters(drawing: &Drawing) -> Vec<Letter<'_>> {
    let mut letters: Vec<Letter> = Vec::with_capacity(drawing.glyphs.len());
    let mut space_before = false;
    for glyph in &drawing.glyphs {
        let text = drawing.text_of(glyph);
        if text.chars().all(|c| c.is_whitespace() || is_invisible(c) || c == '\u{ad}' && glyph.ink.is_none()) {
            space_before = true;
            continue;
        }
        let mut letter = Letter { glyph, text, accent: None, space_before, doubled: false };
        space_before = false;
        if let Some(last) = letters.last_mut().filter(|last| last.glyph.hidden == glyph.hidden) {
            if last.text == text && is_same_place(last.glyph, glyph) {
                last.doubled = true;
                continue;
            }
            if let Some(accent) = letter.accent_on(last) {
                last.accent = Some(accent);
                continue;
            }
            if let Some(accent) = last.accent_on(&letter) {
                (letter.accent, letter.space_before) = (Some(accent), last.space_before);
                letters.pop();
            }
        }
        letters.push(letter);
    }
    letters
}

fn is_same_place(a: &Glyph, b: &Glyph) -> bool {
    (a.left - b.left).abs() < 0.3 * (a.right - a.left) && (a.baseline - b.baseline).abs() < 0.1 * a.size
}

impl Letter<'_> {
    fn accent_on(&self, base: &Self) -> Option<char> {
        let accent =
            combining_accent(self.text.chars().next().filter(|first| *first >= '`' && !first.is_ascii_lowercase())?)?;
        let middle = self.glyph.ink?.center().x as f32;
        let over = (base.glyph.left..=base.glyph.right).contains(&middle)
            && (self.glyph.baseline - base.glyph.baseline).abs() < 0.5 * base.glyph.size;
        (over && base.text.starts_with(char::is_alphabetic)).then_some(accent)
    }

    fn is_right_to_left(&self) -> bool {
        self.text.starts_with(is_right_to_left)
    }
}

/// In ems.
fn gap(a: &Letter, b: &Letter) -> f32 {
    (b.glyph.left - a.glyph.right) / a.glyph.size
}

fn continues(a: &Letter, b: &Letter) -> bool {
    let (first, second) = (a.glyph, b.glyph);
    first.hidden == second.hidden
        && (first.baseline - second.baseline).abs() <= 0.1 * first.size
        && (first.size - second.size).abs() <= 0.08 * first.size
        && second.left >= first.left + 0.35 * (first.right - first.left)
        && gap(a, b) < PHRASE_GAP
}

/// The usual gap between a phrase's letters, in ems. `before` is that of the phrase before it.
fn letter_spacing(phrase: &[Letter], before: f32) -> f32 {
    let gaps = || phrase.windows(2).filter(|pair| !pair[1].space_before).map(|pair| gap(&pair[0], &pair[1]));
    if gaps().all(|gap| gap.abs() < 0.03) {
        return 0.0;
    }
    let mut gaps: Vec<f32> = gaps().collect();
    gaps.sort_by(f32::total_cmp);
    let usual = gaps[(gaps.len() - 1) / 3];
    let is_letter = |letter: &&Letter| letter.text.starts_with(char::is_alphabetic);
    let spelled_out = phrase.iter().filter(is_letter).count() >= 3 || (usual - before).abs() < 0.01;
    if usual > DIGIT_SPACING_MAX && !spelled_out || usual < 0.0 && gaps.len() < 3 { 0.0 } else { usual }
}

fn piece(letters: &[Letter], drawing: &Drawing) -> Piece {
    let (first, last) = (letters[0].glyph, letters[letters.len() - 1].glyph);
    let top = first.baseline - ASCENT * first.size;
    let bounds = Rect { left: first.left, top, right: last.right.max(first.left), bottom: top + first.size };
    let text = spell(letters, |_| None);
    let own_name = |glyph: &Glyph| if let OwnName::Differs(own) = glyph.own_name { Some(own) } else { None };
    let doubt = if letters.iter().any(|letter| own_name(letter.glyph).is_some()) {
        Some(Doubt::FontMapping { shown: spell(letters, own_name) })
    } else {
        text.contains(char::REPLACEMENT_CHARACTER).then_some(Doubt::Unmapped)
    };
    let ink = letters.iter().filter_map(|letter| letter.glyph.ink).reduce(|a, b| a.union(b));
    let bold = drawing.runs[first.run].bold || letters[0].doubled;
    Piece {
        word: Word { text, bounds, baseline: first.baseline, size: first.size, bold, doubt, ..Word::default() },
        ink: ink.map_or(bounds, to_page_rect),
        hidden: first.hidden,
        run: first.run,
        space_before: letters[0].space_before,
    }
}

/// The text in reading order: letters come left to right, so Hebrew and Arabic are turned round.
fn spell(letters: &[Letter], replacement: impl Fn(&Glyph) -> Option<char>) -> String {
    let mut text = String::with_capacity(letters.len());
    let mut push = |letter: &Letter| {
        match replacement(letter.glyph) {
            Some(character) => text.push(character),
            None if letter.text == "ı" && letter.accent.is_some() => text.push('i'),
            None => text.extend(letter.text.chars().filter(|character| !character.is_whitespace())),
        }
        text.extend(letter.accent);
    };
    if letters.iter().any(Letter::is_right_to_left) {
        letters.chunk_by(|a, b| !a.is_right_to_left() && !b.is_right_to_left()).rev().flatten().for_each(&mut push);
    } else {
        letters.iter().for_each(&mut push);
    }
    tidy(text)
}
