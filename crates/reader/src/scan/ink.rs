//! Finds the connected components (blots) of an image's dark pixels.

use std::ops::Range;

use super::Grey;
use crate::Rect;

pub(super) struct Ink<'a> {
    pub image: &'a Grey,
    /// Anything darker is ink.
    pub threshold: u8,
    pub blots: Vec<Blot>,
}

/// Dark pixels that touch each other: usually a character.
#[derive(Clone, Copy)]
pub(super) struct Blot {
    pub bounds: Rect,
    pub pixels: usize,
}

impl<'a> Ink<'a> {
    pub fn of(image: &'a Grey) -> Self {
        Self::below(image, threshold(image))
    }

    pub fn below(image: &'a Grey, threshold: u8) -> Self {
        // Union-find: each run starts as its own blot, and points to the earlier blot that it joins.
        let (mut blots, mut joined): (Vec<Blot>, Vec<usize>) = Default::default();
        let mut above: Vec<(Range<usize>, usize)> = Vec::new();
        for (y, row) in image.rows().enumerate() {
            let mut here = Vec::new();
            for run in runs(row, threshold) {
                let mut own = blots.len();
                let bounds =
                    Rect { left: run.start as f32, top: y as f32, right: run.end as f32, bottom: y as f32 + 1.0 };
                blots.push(Blot { bounds, pixels: run.len() });
                joined.push(own);
                let from = above.partition_point(|(other, _)| other.end < run.start);
                for (_, other) in above[from..].iter().take_while(|(other, _)| other.start <= run.end) {
                    let other = root(&mut joined, *other);
                    let (first, second) = (own.min(other), own.max(other));
                    if first != second {
                        blots[first].bounds = blots[first].bounds.union(&blots[second].bounds);
                        blots[first].pixels += blots[second].pixels;
                        (joined[second], own) = (first, first);
                    }
                }
                here.push((run, own));
            }
            above = here;
        }
        let blots = blots.into_iter().enumerate().filter(|(index, _)| joined[*index] == *index);
        Self { image, threshold, blots: blots.map(|(_, blot)| blot).collect() }
    }

    pub fn at(&self, x: f32, y: f32) -> bool {
        let (column, row) = (x as usize, y as usize);
        column < self.image.width
            && self.image.data.get(row * self.image.width + column).is_some_and(|l| *l < self.threshold)
    }

    /// Whether a pixel is in the core of a stroke, not in the haze between two.
    pub fn is_dark(&self, x: f32, y: f32) -> bool {
        self.image.data.get(y as usize * self.image.width + x as usize).is_some_and(|level| *level < self.threshold / 2)
    }

    /// Whether a column has ink between two heights.
    pub fn in_column(&self, x: f32, top: f32, bottom: f32) -> bool {
        (top as usize..bottom as usize).any(|y| self.at(x, y as f32))
    }
}

/// The stretches of a row that are darker than `threshold`.
pub(super) fn runs(row: &[u8], threshold: u8) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + row[at..].iter().position(|level| *level < threshold)?;
        at = row[start..].iter().position(|level| *level >= threshold).map_or(row.len(), |length| start + length);
        Some(start..at)
    })
}

/// Otsu's threshold: the level that best parts the pixels into two classes.
pub(super) fn threshold(image: &Grey) -> u8 {
    let mut counts = [0.0; 256];
    image.data.iter().step_by(3).for_each(|level| counts[usize::from(*level)] += 1.0);
    let total: f64 = counts.iter().sum();
    let total_light: f64 = counts.iter().zip(0..).map(|(count, level)| count * f64::from(level)).sum();
    let (mut dark, mut dark_light, mut best) = (0.0, 0.0, (0.0, 128));
    for (level, count) in (0..u8::MAX).zip(counts) {
        dark += count;
        dark_light += count * f64::from(level);
        let apart = (total_light * dark - dark_light * total).powi(2) / (dark * (total - dark));
        if apart > best.0 {
            best = (apart, level + 1);
        }
    }
    best.1.clamp(128, 210)
}

/// The value that `share` of `values` lie below.
pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get((values.len() as f32 * share) as usize).copied()
}

fn root(joined: &mut [usize], mut index: usize) -> usize {
    while joined[index] != index {
        joined[index] = joined[joined[index]];
        index = joined[index];
    }
    index
}
