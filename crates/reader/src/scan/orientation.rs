//! Finds a scan's orientation, skew and text size from its ink alone.

use super::ink::{Ink, quantile};
use super::{CAPITAL, Grey, clean};
use crate::Rect;

/// The steepest skew that is corrected: about 11 degrees.
const SLOPE_MAX: f32 = 0.2;
/// Fewer letters than this say nothing about the page.
const LETTERS_MIN: usize = 12;

/// The image upright and level, and the height of its capitals in pixels.
pub(super) fn straighten(mut image: Grey) -> (Grey, f32) {
    clean::even_out_light(&mut image);
    let (mut letters, sideways) = find_letters(&image);
    if letters.len() < LETTERS_MIN {
        return (image, CAPITAL);
    }
    if sideways {
        image = image.turned();
        letters = find_letters(&image).0;
    }
    let capital = quantile(letters.iter().map(Rect::height), 0.75).unwrap_or(CAPITAL);
    let alignment = |slope: f32, edge: fn(&Rect) -> f32| alignment(&letters, capital, slope, edge);
    let best_near = |centre: f32, step: f32| {
        let slopes = (-50..=50).map(|steps| centre + steps as f32 * step);
        let scored = slopes.map(|slope| (alignment(slope, |l| l.bottom) + alignment(slope, |l| l.top), slope));
        scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.abs().total_cmp(&a.1.abs()))).map_or(0.0, |best| best.1)
    };
    let slope = best_near(best_near(0.0, SLOPE_MAX / 50.0), SLOPE_MAX / 2000.0);
    // Letters share a baseline but differ in height. If their tops line up better, the page is upside down.
    if alignment(slope, |letter| letter.top) > 1.1 * alignment(slope, |letter| letter.bottom) {
        image.data.reverse();
    }
    if slope.abs() * image.width as f32 > 0.25 * capital {
        image = image.levelled(slope);
    }
    (image, capital)
}

/// The blots that have a letter's size and shape, and whether they follow each other down the page.
fn find_letters(image: &Grey) -> (Vec<Rect>, bool) {
    let ink = Ink::of(image);
    let longest = |bounds: &Rect| bounds.width().max(bounds.height());
    let mut letters: Vec<Rect> = ink.blots.iter().map(|blot| blot.bounds).collect();
    letters.retain(|bounds| longest(bounds) >= 6.0 && 3.0 * bounds.width().min(bounds.height()) >= longest(bounds));
    let usual = quantile(letters.iter().map(longest), 0.6).unwrap_or(0.0);
    letters.retain(|bounds| (0.5 * usual..2.5 * usual).contains(&longest(bounds)));
    let followed = |next: fn(&Rect, f32) -> (f32, f32)| {
        let meets_ink = |letter: &&Rect| {
            (1..(0.4 * usual) as u16 + 2).map(|gap| next(letter, gap.into())).any(|(x, y)| ink.at(x, y))
        };
        letters.iter().filter(meets_ink).count()
    };
    let across = followed(|letter, gap| (letter.right + gap, letter.top.midpoint(letter.bottom)));
    let down = followed(|letter, gap| (letter.left.midpoint(letter.right), letter.bottom + gap));
    (letters, 2 * down > 3 * across)
}

/// How well one edge of the letters lines up along lines of this slope. Higher is better.
fn alignment(letters: &[Rect], capital: f32, slope: f32, edge: fn(&Rect) -> f32) -> f32 {
    let mut counts: Vec<f32> = Vec::new();
    let reach = letters.iter().fold(0.0, |right: f32, letter| right.max(letter.right)) * slope.abs();
    for letter in letters {
        let place = (edge(letter) - slope * letter.left + reach) / (0.15 * capital);
        counts.resize(counts.len().max(place as usize + 2), 0.0);
        counts[place as usize] += 1.0 - place.fract();
        counts[place as usize + 1] += place.fract();
    }
    counts.iter().map(|count| count * count).sum()
}
