//! Checks each word against its ink, since every reading can lose the same decimal point or sign.

use super::CAPITAL;
use super::ink::{Ink, quantile, runs};
use super::spelling::{PERCENTS, drop_footnote_mark, restore};
use super::word_ink::WordInk;
use crate::row_index::RowIndex;
use crate::{Doubt, Rect, Word};

/// A capital's height as a share of the font size.
const CAPITAL_SHARE: f32 = 0.72;
/// The usual distance from one digit to the next, in digit heights. It is used when the page has too few digits to
/// measure.
const USUAL_PITCH: f32 = 0.8;
/// Digits further apart than this many pitches have room for a point between them.
const PITCH_SLACK: f32 = 1.28;

/// Characters that digits are misread as. Next to one, the remaining digits would pass for the whole number.
const DIGIT_LOOKALIKES: &str = "lIi|!?OoSBZ$&§£¢€@";
const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
const PREFIXED: [&str; 7] = ["g", "mol", "l", "iu", "ui", "u", "kat"];

const BOLD_RATIO_MIN: f32 = 1.35;

/// Gives each word its baseline, size and weight, and a doubt where the ink has more or less than the word.
pub(super) fn place_and_check(words: &mut Vec<Word>, ink: &Ink) {
    let height = ink.image.height as f32;
    let blots = RowIndex::new(height, ink.blots.iter().map(|blot| (blot.bounds.top, blot.bounds.bottom)));
    let boxes: Vec<Rect> = words.iter().map(|word| word.bounds).collect();
    let others = RowIndex::new(height, boxes.iter().map(|bounds| (bounds.top, bounds.bottom)));
    let mut near = Vec::new();
    let mut samples = Vec::new();
    for word in words.iter() {
        others.near(word.bounds.top, word.bounds.bottom, &mut near);
        let read: Vec<Rect> = near.iter().map(|index| boxes[*index]).collect();
        blots.near(word.bounds.top - CAPITAL, word.bounds.bottom + CAPITAL, &mut near);
        samples.push(WordInk::of(word, near.iter().map(|index| ink.blots[*index]).collect(), &read));
    }
    let steps = words
        .iter()
        .zip(&samples)
        .filter_map(|(word, sample)| sample.as_ref()?.digit_steps(&word.text, ink, USUAL_PITCH));
    let pitch = quantile(steps.flatten(), 0.5).unwrap_or(USUAL_PITCH);
    let usual_stroke = quantile(samples.iter().flatten().filter_map(|sample| sample.stroke(ink)), 0.4).unwrap_or(1.0);
    let mut samples = samples.into_iter();
    words.retain_mut(|word| {
        let Some(mut sample) = samples.next().flatten() else { return false };
        drop_footnote_mark(&mut word.text, &mut sample);
        word.text = restore(&word.text, &sample, ink);
        if word.doubt.is_none() && !sample.confirms(&word.text, ink, pitch) {
            word.doubt = Some(Doubt::Unclear);
        }
        word.bold = sample.stroke(ink).is_some_and(|stroke| stroke > BOLD_RATIO_MIN * usual_stroke);
        // A word without capitals or tall letters only looks smaller.
        let capital = if sample.capital < 1.25 * CAPITAL { CAPITAL } else { sample.capital };
        (word.baseline, word.size) = (sample.baseline, capital / CAPITAL_SHARE);
        let (top, side) = (word.baseline - 0.8 * word.size, 0.04 * word.size);
        word.bounds =
            Rect { left: sample.extent.left - side, top, right: sample.extent.right + side, bottom: top + word.size };
        true
    });
    doubt_split_numbers(words, height);
}

/// `1,` just before `09` may be one number.
fn doubt_split_numbers(words: &mut [Word], page_height: f32) {
    let bands = RowIndex::new(page_height, words.iter().map(|word| (word.baseline, word.baseline)));
    let (is_digit, is_stroke) =
        (|c: char| c.is_ascii_digit(), |text: &str| matches!(text, "l" | "I" | "|" | "!" | "]"));
    let mut near = Vec::new();
    for first in 0..words.len() {
        bands.near(words[first].bounds.top, words[first].bounds.bottom, &mut near);
        for &second in &near {
            let Ok([left, right]) = words.get_disjoint_mut([first, second]) else { continue };
            let gap = (right.bounds.left - left.bounds.right) / left.size;
            let (before, after) = (left.text.trim_end_matches(['.', ',']), right.text.trim_start_matches(['.', ',']));
            // `2023, 16:05` is a year and a time.
            let is_year = before.bytes().rev().take_while(u8::is_ascii_digit).count() == 4;
            let has_point = before != left.text && !is_year || after != right.text;
            if (-0.3..if has_point { 0.5 } else { 0.15 }).contains(&gap)
                && (left.baseline - right.baseline).abs() < 0.3 * left.size
                && (before.ends_with(is_digit) || is_stroke(before))
                && (after.starts_with(is_digit) || is_stroke(after))
            {
                left.doubt.get_or_insert(Doubt::Unclear);
                right.doubt.get_or_insert(Doubt::Unclear);
            }
        }
    }
}

impl WordInk {
    fn confirms(&self, text: &str, ink: &Ink, pitch: f32) -> bool {
        // `%o` is a misread `%` as often as it is `‰`.
        if text.contains("%o")
            || PERCENTS.contains(&text)
            || text.starts_with(['<', '>']) && !text.contains('=') && self.starts_underlined(ink)
        {
            return false;
        }
        if !text.contains(|character: char| character.is_ascii_digit()) {
            // A unit that loses its first letter is another unit.
            let letters = self.letters().count();
            let whole = !self.unread_beside && letters <= text.chars().count() + 2 * text.matches('%').count();
            return self.keeps_prefix(text, ink) && (whole || !text.contains('/'));
        }
        let is_plain = text.chars().all(|character| character.is_ascii_digit() || ".,-<>()".contains(character));
        !self.unread_beside
            && self.keeps_prefix(text, ink)
            && self.keeps_digits(text)
            && self.keeps_small_marks(text)
            && self.keeps_raised_marks(text)
            && (!is_plain
                || self
                    .digit_steps(text, ink, pitch)
                    .is_some_and(|steps| steps.iter().all(|step| *step < PITCH_SLACK * pitch)))
    }

    /// Whether the first sign may really be `≤` or `≥`, which Tesseract's English reads as `<` or `>`. They have a
    /// third stroke, usually horizontal.
    fn starts_underlined(&self, ink: &Ink) -> bool {
        let first = self.blots[0];
        let sign = self
            .blots
            .iter()
            .filter(|blot| blot.left < first.left.midpoint(first.right))
            .fold(first, |all, blot| all.union(blot));
        let columns = sign.left as usize..sign.right.min(sign.left + 0.8 * self.capital) as usize;
        let low = columns
            .clone()
            .filter(|x| ink.in_column(*x as f32, sign.bottom - 0.11 * self.capital, sign.bottom))
            .count();
        let strokes = |x: usize| {
            let blank: Vec<u8> =
                (sign.top as usize..sign.bottom as usize).map(|y| u8::from(!ink.at(x as f32, y as f32))).collect();
            runs(&blank, 1).count()
        };
        5 * low > 4 * columns.len() || columns.into_iter().any(|x| strokes(x) > 2)
    }

    /// Nothing in a number may be a digit that was read as something else. A real bracket hangs below the line.
    fn keeps_digits(&self, text: &str) -> bool {
        let is_lookalike = |character: char| DIGIT_LOOKALIKES.contains(character);
        let is_numeric = |character: char| character.is_ascii_digit() || ".,-<>=*+()[]".contains(character);
        // `B12` is a name.
        let text = text.strip_prefix(['B', 'O', 'S']).filter(|rest| !rest.contains(['.', ','])).unwrap_or(text);
        let hanging = self.letters().filter(|blot| blot.bottom > self.baseline + 0.06 * self.capital).count();
        !text.trim_end_matches('/').chars().all(|character| is_numeric(character) || is_lookalike(character))
            || !text.contains(is_lookalike) && !text.ends_with('/') && text.matches(BRACKETS).count() <= hanging
    }

    /// The ink has no point or dash that the text lacks, and where it matters, a comma hangs below the line.
    fn keeps_small_marks(&self, text: &str) -> bool {
        let small = self.blots.iter().filter(|blot| blot.height() < 0.48 * self.capital);
        let is_point =
            |blot: &&Rect| blot.top > self.baseline - 0.35 * self.capital && blot.width() < 0.4 * self.capital;
        let points: Vec<&Rect> = small.clone().filter(is_point).collect();
        let dashes = small.filter(|blot| !is_point(blot) && blot.width() > 1.5 * blot.height()).count();
        let written: Vec<(usize, &str)> = text.match_indices(['.', ',', ':', ';']).collect();
        let mistaken = points.iter().zip(&written).any(|(point, (at, mark))| {
            let could_group = text[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3;
            let depth = (point.bottom - self.baseline) / self.capital;
            could_group
                && if *mark == "," { depth < 0.05 && point.height() < 1.3 * point.width() } else { depth > 0.11 }
        });
        points.len() <= written.len()
            && dashes <= text.matches(['-', '~', '_', '^']).count() + 2 * text.matches('=').count()
            && !(mistaken && points.len() == written.len())
    }

    /// A raised digit or a caret, as in a power of ten or a footnote mark, must not be read as a digit on the line.
    fn keeps_raised_marks(&self, text: &str) -> bool {
        self.blots.iter().filter(|blot| self.is_raised(blot) && blot.height() > 0.38 * self.capital).count()
            <= text.matches(|c: char| "^*°%'’\"”<>+?".contains(c)).count()
    }

    /// The distances between adjacent digits, in digit heights. `None` if the ink and the text have different numbers
    /// of characters. Only the upper part is examined, above any decimal point.
    fn digit_steps(&self, text: &str, ink: &Ink, pitch: f32) -> Option<Vec<f32>> {
        let (top, bottom) = (self.baseline - self.capital, self.baseline - 0.27 * self.capital);
        let columns = self.extent.left as usize..self.extent.right as usize;
        let blank: Vec<u8> = columns.map(|x| u8::from(!ink.in_column(x as f32, top, bottom))).collect();
        let mut centres = Vec::new();
        for run in runs(&blank, 1).filter(|run| run.len() > 1) {
            let touching = (run.len() as f32 / (pitch * self.capital) + 0.05).round().max(1.0);
            let centre = |index: usize| run.start as f32 + (index as f32 + 0.5) * run.len() as f32 / touching;
            centres.extend((0..touching as usize).map(centre));
        }
        let tall: Vec<(usize, char)> =
            text.char_indices().filter(|(_, character)| !matches!(character, '.' | ',')).collect();
        let adjacent =
            |pair: &[(usize, char)]| pair[0].0 + 1 == pair[1].0 && pair.iter().all(|(_, c)| c.is_ascii_digit());
        let steps = tall.windows(2).zip(centres.windows(2)).filter(|(pair, _)| adjacent(pair));
        (centres.len() == tall.len())
            .then(|| steps.map(|(_, centres)| (centres[1] - centres[0]) / self.capital).collect())
    }

    /// Whether a unit's `p` is really a `p`. Tesseract's English reads `µ` as `p`, a million times smaller. A real `p`
    /// is closed at the top.
    fn keeps_prefix(&self, text: &str, ink: &Ink) -> bool {
        let starts_unit = |at: &usize| {
            let rest = text[at + 1..].split(|next: char| !next.is_alphabetic()).next().unwrap_or_default();
            !text[..*at].ends_with(char::is_alphabetic) && PREFIXED.iter().any(|unit| unit.eq_ignore_ascii_case(rest))
        };
        let Some(at) = text.match_indices('p').map(|(at, _)| at).find(starts_unit) else { return true };
        let before = text[..at].chars().filter(|character| !matches!(character, '.' | ',' | '-')).count();
        self.letters().nth(before).is_some_and(|letter| {
            let across = (letter.left + 0.15 * self.capital) as usize..(letter.left + 0.5 * self.capital) as usize;
            across.into_iter().all(|x| ink.in_column(x as f32, letter.top, letter.top + 0.3 * self.capital))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::{Grey, decode};
    use crate::{Options, Reader};

    /// Whether the ink of `printed` bears out `read`, whose box leaves out the first `skipped` characters.
    fn is_borne_out(printed: &str, read: &str, skipped: usize) -> bool {
        checked(printed, read, skipped).doubt.is_none()
    }

    fn checked(printed: &str, read: &str, skipped: usize) -> Word {
        let text = format!("{printed}\n\n1234567890");
        let page = Reader::in_process().read(text.as_bytes(), &Options::default()).unwrap().pages.remove(0);
        let image: Grey =
            decode(&Reader::in_process().render(text.as_bytes(), 1, 288, &Options::default()).unwrap()).unwrap();
        let mut words = page.words;
        words[0].text = read.into();
        words[0].bounds.left += 6.0 * skipped as f32;
        words.iter_mut().for_each(|word| word.bounds = crate::scan::scaled(word.bounds, 4.0, 4.0));
        place_and_check(&mut words, &Ink::below(&image, crate::scan::FAINT));
        words.swap_remove(0)
    }

    #[test]
    fn the_ink_mends_a_spelling_only_where_it_shows_how() {
        for (printed, read, mended) in [
            ("Urea²", "Urea”", "Urea"),
            ("Alpha1", "Alpha’", "Alpha’"),
            ("kg/m²", "kg/m”", "kg/m”"),
            ("%", "Yo", "%"),
            ("Yo", "Yo", "Yo"),
            ("G/l", "Gil", "G/l"),
            ("Gil", "Gil", "Gil"),
            ("a", "a", "a"),
        ] {
            assert_eq!(checked(printed, read, 0).text, mended, "{printed}");
        }
    }

    #[test]
    fn the_ink_refutes_what_every_reading_could_get_wrong() {
        for (printed, misread, skipped) in [
            ("13.4", "134", 0),
            (".5", "5", 0),
            ("-3.4", "3.4", 0),
            ("-3.4", "3.4", 1),
            ("<0.5", "0.5", 1),
            ("111", "11", 0),
            ("<41", "<4]", 0),
            ("41", "4|", 0),
            ("40", "4O", 0),
            ("7.7", "7./", 0),
            ("10^3/L", "1043/L", 0),
            ("13.4¹", "13.41", 0),
            ("185,000", "185.000", 0),
            ("5.0mg", "50mg", 0),
            ("µg/dL", "g/dL", 0),
            ("µg/dL", "g/dL", 1),
            ("µmol/L", "pmol/L", 0),
        ] {
            assert!(is_borne_out(printed, &printed.replace('¹', "'"), 0), "{printed}");
            assert!(!is_borne_out(printed, misread, skipped), "{printed} as {misread}");
        }
        for printed in ["pmol/L", "[3.5-5.1]", "(41)", "B12"] {
            assert!(is_borne_out(printed, printed, 0), "{printed}");
        }
    }
}
