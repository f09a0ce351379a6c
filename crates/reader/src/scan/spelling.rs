//! Characters that Tesseract cannot tell apart, or does not know.

use unicode_normalization::UnicodeNormalization;

use super::ink::Ink;
use super::word_ink::WordInk;
use crate::Rect;

/// Misreadings inside units, with their corrections. When unsure between two letters, Tesseract outputs both.
const STROKES: [(&str, &str); 7] =
    [("UIl", "UI"), ("UlI", "UI"), ("Ul", "UI"), ("lU", "IU"), ("|U", "IU"), ("moI", "mol"), ("muU", "mU")];
/// What a per cent sign is read as.
pub(super) const PERCENTS: [&str; 4] = ["%o", "%e", "Yo", "So"];
/// What raised digits and letters are read as.
const RAISED_MARKS: [char; 8] = ['”', '“', '"', '’', '\'', '™', '®', '°'];
const VOLUMES: [&str; 4] = ["ul", "nl", "mm3", "cumm"];

/// Fixes common misreadings. In many fonts `l`, `I`, `1` and `|` look alike, but after a unit's slash only `l` is
/// possible.
pub(super) fn fix_misreadings(text: &str) -> String {
    let text = text.replace(['—', '–'], "-").replace('{', "(").replace('}', ")").replace("/db", "/dL");
    if let Some(stem @ ("Hb" | "")) = ["Aic", "Alc", "AIc", "Atc"].iter().find_map(|end| text.strip_suffix(end)) {
        return format!("{stem}A1c");
    }
    let Some((amount, per)) = text.rsplit_once('/') else { return text };
    let volume = per.trim_end_matches([')', ']', ',', '.']);
    let litre = volume.strip_suffix(['I', '1', '|', '!', 'i', 'l']).map(|prefix| (prefix, 'l'));
    let per = match litre.or(volume.strip_suffix('L').map(|prefix| (prefix, 'L'))) {
        _ if amount.ends_with(|last: char| !last.is_alphabetic()) => return text.replace("10°", "10^"),
        Some((prefix @ ("" | "d" | "m" | "u" | "n"), litre)) => format!("{prefix}{litre}{}", &per[volume.len()..]),
        Some(("me", 'L')) => per.replacen('e', "c", 1),
        _ => return text,
    };
    format!("{}/{per}", STROKES.iter().fold(amount.to_owned(), |amount, (read, meant)| amount.replace(read, meant)))
}

/// Takes a footnote mark off the end of a name, with its ink, if that stands clear above the line.
pub(super) fn drop_footnote_mark(text: &mut String, sample: &mut WordInk) {
    let name = text.trim_end_matches(RAISED_MARKS);
    let is_name = !name.contains('/') && name.chars().filter(|letter| letter.is_alphabetic()).count() >= 2;
    let on_line = sample.blots.iter().rposition(|blot| !sample.is_raised(blot)).map_or(0, |last| last + 1);
    if name.len() < text.len() && is_name && (1..sample.blots.len()).contains(&on_line) {
        text.truncate(name.len());
        sample.blots.truncate(on_line);
    }
}

/// Restores, from the ink, a per cent sign, a count's slash and the accents that Tesseract's English lacks.
pub(super) fn restore(text: &str, sample: &WordInk, ink: &Ink) -> String {
    let letters: Vec<&Rect> = sample.letters().collect();
    if let Some(volume) = text.strip_prefix(['J', 'f']).filter(|rest| VOLUMES.contains(&rest.to_lowercase().as_str()))
        && letters.first().is_some_and(|first| is_slash(first, ink))
    {
        return format!("/{volume}");
    }
    if let ("Gil" | "Til" | "Uil", [_, slash, _]) = (text, &letters[..])
        && is_slash(slash, ink)
    {
        return text.replace('i', "/");
    }
    // A per mille sign and two letters are wider.
    if PERCENTS.contains(&text) && sample.extent.width() < 1.2 * sample.extent.height() {
        return "%".into();
    }
    // A blurred accent runs into its letter and shows no slant, but on this word it can only be one.
    if text == "a" && sample.extent.height() > 1.35 * sample.extent.width() {
        return "à".into();
    }
    let spans = spans(text, &letters, &sample.extent);
    let accented = text.chars().zip(spans).flat_map(|(character, span)| {
        let base = character.nfd().next().filter(|base| "aeou".contains(*base));
        match base.and_then(|base| Some((base, accent(&span, sample, ink)?))) {
            Some((base, accent)) => [Some(base), Some(accent)],
            None => [Some(character), None],
        }
    });
    accented.flatten().nfc().collect()
}

/// Where each character stands: on its own blot or, where letters touch, by their usual widths.
fn spans(text: &str, letters: &[&Rect], extent: &Rect) -> Vec<Rect> {
    if letters.len() == text.chars().count() {
        return letters.iter().map(|letter| **letter).collect();
    }
    let width = |character: char| match character {
        'i' | 'l' | 'j' | 'I' | '.' | ',' | ':' | '\'' => 0.45,
        'f' | 'r' | 't' | '(' | ')' | '-' => 0.6,
        'm' | 'w' | 'M' | 'W' => 1.5,
        'A'..='Z' => 1.25,
        _ => 1.0,
    };
    let (unit, mut left) = (extent.width() / text.chars().map(width).sum::<f32>(), extent.left);
    let span = |character| {
        left += unit * width(character);
        Rect { left: left - unit * width(character), right: left, ..*extent }
    };
    text.chars().map(span).collect()
}

/// Halfway up, a slash is halfway across, where `J` is at the right and `f` at the left.
fn is_slash(blot: &Rect, ink: &Ink) -> bool {
    let at = |across: f32, down: f32| ink.at(blot.left + across * blot.width(), blot.top + down * blot.height());
    at(0.5, 0.5) && at(0.75, 0.15) && at(0.25, 0.85) && !at(0.9, 0.6) && !at(0.1, 0.35)
}

fn accent(letter: &Rect, sample: &WordInk, ink: &Ink) -> Option<char> {
    let is_over = |mark: &&Rect| {
        mark.bottom < sample.baseline - 0.7 * sample.capital && mark.overlap(letter).0 > 0.5 * mark.width()
    };
    // The dot of an `i` stands alone, and is no wider than its stem.
    match sample.blots.iter().filter(is_over).collect::<Vec<_>>()[..] {
        [_, _] => Some('\u{308}'),
        [mark] if mark.width() < 0.26 * sample.capital => None,
        [mark]
            if mark.width() > 1.8 * mark.height()
                && !ink.is_dark(mark.left.midpoint(mark.right), mark.top + 0.3 * mark.height()) =>
        {
            Some('\u{308}')
        }
        [mark] => {
            let high_at = |across: f32| {
                ink.in_column(mark.left + across * mark.width(), mark.top, mark.top + 0.3 * mark.height())
            };
            match (high_at(0.15), high_at(0.5), high_at(0.85)) {
                (true, _, false) => Some('\u{300}'),
                (false, _, true) => Some('\u{301}'),
                (false, true, false) if mark.width() > 0.65 * letter.width() => Some('\u{302}'),
                _ => None,
            }
        }
        _ => None,
    }
}
