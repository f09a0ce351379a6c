//! Merges several OCR passes into one list of words, marking those on which they differ.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::CAPITAL;
use super::spelling::{PERCENTS, fix_misreadings};
use super::tesseract::OcrWord;
use crate::row_index::RowIndex;
use crate::{Doubt, Word};

/// A number is doubtful unless some pass has at least this confidence in it, even if all agree.
const CONFIDENCE_MIN: f32 = 60.0;
/// A pass with less confidence than this is a guess, which passes with at least `SURE_MIN` may outvote.
const GUESS_MAX: f32 = 50.0;
const SURE_MIN: f32 = 85.0;

pub(super) fn combine(readings: &[Vec<OcrWord>], page_height: f32) -> Vec<Word> {
    let all: Vec<(usize, &OcrWord)> = readings
        .iter()
        .enumerate()
        .flat_map(|(reading, words)| words.iter().map(move |word| (reading, word)))
        .collect();
    let mut words = Vec::new();
    for place in places(&all, page_height) {
        let version =
            |reading| Version::of(place.iter().map(|index| all[*index]).filter(|w| w.0 == reading).map(|w| w.1));
        settle(&(0..readings.len()).map(version).collect::<Vec<_>>(), &mut words);
    }
    words
}

/// The words of all readings, grouped by the ink that they share.
fn places(all: &[(usize, &OcrWord)], page_height: f32) -> Vec<Vec<usize>> {
    let bands = RowIndex::new(page_height, all.iter().map(|(_, word)| (word.bounds.top, word.bounds.bottom)));
    let (mut taken, mut near, mut places) = (vec![false; all.len()], Vec::new(), Vec::new());
    for first in 0..all.len() {
        let mut place = Vec::from_iter((!std::mem::replace(&mut taken[first], true)).then_some(first));
        let mut next = 0;
        while let Some((reading, word)) = place.get(next).map(|index| all[*index]) {
            bands.near(word.bounds.top, word.bounds.bottom, &mut near);
            near.retain(|other| !taken[*other] && all[*other].0 != reading && share_ink(word, all[*other].1));
            near.iter().for_each(|other| taken[*other] = true);
            place.extend(&near);
            next += 1;
        }
        place.sort();
        places.extend((!place.is_empty()).then_some(place));
    }
    places
}

fn share_ink(a: &OcrWord, b: &OcrWord) -> bool {
    let (a, b) = (a.bounds, b.bounds);
    let (width, height) = a.overlap(&b);
    width > 0.4 * a.width().min(b.width())
        && height > 0.5 * a.height().min(b.height())
        && (a.top + a.bottom - b.top - b.bottom).abs() < 1.4 * CAPITAL
}

/// What one reading found at a place.
struct Version<'a> {
    words: Vec<&'a OcrWord>,
    text: String,
    key: String,
    confidence: f32,
}

impl<'a> Version<'a> {
    fn of(words: impl Iterator<Item = &'a OcrWord>) -> Self {
        let words: Vec<&OcrWord> = words.collect();
        let text = words.iter().map(|word| fix_misreadings(&word.text)).collect::<Vec<_>>().join(" ");
        let confidence = words.iter().map(|word| word.confidence).reduce(f32::min).unwrap_or(0.0);
        Self { key: key(&text), words, text, confidence }
    }

    /// Whether it saw another comparator, or, unless it `is_guess`, other digits or another prefix of a unit.
    fn contradicts(&self, best: &Self, is_guess: bool) -> bool {
        let differs_in = |test: fn(&char) -> bool| {
            let mut own = self.key.chars().filter(test).peekable();
            own.peek().is_some() && !own.eq(best.key.chars().filter(test))
        };
        let amounts = self.key.split_once('/').zip(best.key.split_once('/')).map(|(own, other)| (own.0, other.0));
        let other_prefix = amounts.is_some_and(|(own, other)| {
            own != other
                && own.strip_prefix(['m', 'u', 'n', 'p']).is_some_and(|unit| other.ends_with(unit) && !unit.is_empty())
        });
        // It only missed part of a plain number. The ink check counts those characters anyway.
        let is_part =
            best.key.contains(&self.key) && best.key.chars().all(|c| c.is_ascii_digit() || ".,<>".contains(c));
        let other_comparator = differs_in(|c| matches!(c, '<' | '>'));
        let other_digits = !is_guess && differs_in(char::is_ascii_digit);
        let other_number = is_number(&best.text) && !is_part && (other_comparator || other_digits);
        other_number || (!is_guess && other_prefix)
    }
}

/// Most readings must agree, and the rest must not contradict them.
fn settle(versions: &[Version], words: &mut Vec<Word>) {
    let votes = |version: &Version| versions.iter().filter(|other| other.key == version.key).count();
    // Of readings that differ only in their spaces, the surest is taken.
    let unspaced = |version: &Version| version.text.replace(' ', "");
    let spelled_alike =
        |version: &Version| versions.iter().filter(|other| unspaced(other) == unspaced(version)).count();
    let rank = |version: &&Version| {
        (!version.words.is_empty(), votes(version), spelled_alike(version), version.confidence as u32)
    };
    let Some(best) = versions.iter().max_by_key(rank) else { return };
    let surest =
        versions.iter().filter(|other| other.key == best.key).map(|other| other.confidence).fold(0.0, f32::max);
    let dissent = versions.iter().filter(|other| other.key != best.key).find(|other| {
        let is_guess = other.confidence < GUESS_MAX && surest >= SURE_MIN;
        2 * votes(best) <= versions.len() || other.contradicts(best, is_guess)
    });
    // A speck or a row of dashes that one reading took for letters.
    let is_noise = best.key.is_empty() && best.words.iter().any(|word| word.bounds.width() > 2.0 * CAPITAL)
        || votes(best) == 1
            && surest < CONFIDENCE_MIN
            && versions.iter().filter(|other| !other.words.is_empty()).count() == 1;
    let doubt = match dissent {
        Some(other) => Some(Doubt::ReadingsDiffer { other: other.text.clone() }),
        None => (surest < CONFIDENCE_MIN && is_number(&best.text)).then_some(Doubt::Unclear),
    };
    let kept = best.words.iter().filter(|_| !is_noise);
    words.extend(kept.map(|word| Word {
        text: fix_misreadings(&word.text),
        bounds: word.bounds,
        doubt: doubt.clone(),
        ..Word::default()
    }));
}

fn is_number(text: &str) -> bool {
    let count = |test: fn(&char) -> bool| text.chars().filter(test).count();
    count(char::is_ascii_digit) > 0 && count(char::is_ascii_digit) >= count(char::is_ascii_alphabetic)
}

/// Normalises text for comparing passes. Case matters only in a unit, and a comma differs from a dot only before three
/// digits.
fn key(text: &str) -> String {
    let text = if PERCENTS.contains(&text) { "%" } else { text };
    let characters: Vec<char> = text.nfd().filter(|character| !is_combining_mark(*character)).collect();
    let keeps_case = |at: usize| characters.get(at + 1) == Some(&'/') && matches!(characters[at], 'G' | 'M' | 'T');
    let digits_after = |at: usize| characters[at + 1..].iter().take_while(|next| next.is_ascii_digit()).count();
    let kept = characters.iter().enumerate().filter_map(|(at, &character)| match character {
        '.' | ',' => match digits_after(at) {
            0 => None,
            3 => Some(character),
            _ => Some('.'),
        },
        ' ' => (digits_after(at) > 0 && characters[..at].last().is_some_and(char::is_ascii_digit)).then_some(' '),
        'I' | 'i' | 'L' => Some('l'),
        '-' => (characters.len() == 1 || characters.iter().any(char::is_ascii_digit)).then_some('-'),
        '<' | '>' | '=' | '+' | '*' | '%' | '/' => Some(character),
        _ if keeps_case(at) => Some(character),
        _ => character.is_alphanumeric().then_some(character.to_ascii_lowercase()),
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    fn outcome(texts: [&str; 3]) -> (String, bool) {
        let bounds = Rect { left: 0.0, top: 0.0, right: 50.0, bottom: CAPITAL };
        let reading = |text: &str| {
            Vec::from_iter((!text.is_empty()).then(|| OcrWord { text: text.into(), bounds, confidence: 90.0 }))
        };
        let words = combine(&texts.map(reading), 100.0);
        (words[0].text.clone(), words[0].doubt.is_some())
    }

    #[test]
    fn a_sure_reading_of_another_digit_comparator_or_prefix_is_not_outvoted() {
        assert!(outcome(["13.4", "13.4", "18.4"]).1);
        assert!(outcome(["0.5", "<0.5", "0.5"]).1);
        assert!(outcome(["13.4", "", ""]).1);
        assert!(outcome(["g/dL", "ug/dL", "g/dL"]).1);
        assert!(outcome(["185,000", "185.000", "185000"]).1);
    }

    #[test]
    fn differences_that_do_not_matter_raise_no_doubt() {
        assert_eq!(outcome(["13.4", "13,4", "13.4"]), ("13.4".into(), false));
        assert_eq!(outcome(["g/1", "g/I", "g/l"]), ("g/l".into(), false));
        assert_eq!(outcome(["Protéines", "Proteines", "Protéines"]), ("Protéines".into(), false));
        assert_eq!(outcome(["1/1", "1/1", "1/1"]), ("1/1".into(), false));
    }
}
