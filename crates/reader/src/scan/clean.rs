//! Takes shadows, shading, dark bands and rules off a scan.

use super::ink::{Ink, runs, threshold};
use super::{CAPITAL, Grey};
use crate::Rect;

/// Makes the paper white where a photo is lit unevenly.
pub(super) fn even_out_light(image: &mut Grey) {
    whiten(image, (image.width.min(image.height) / 12).max(32));
}

/// Leaves dark text on white, and returns the rules that it erased.
pub(super) fn leave_only_text(image: &mut Grey) -> Vec<Rect> {
    invert_bands(image);
    whiten(image, CAPITAL as usize);
    // A thin rule is fainter than text.
    let faint = threshold(image).saturating_add(30);
    let mut upright = image.transposed();
    let mut rules = erase_long_runs(image, faint, 4.0 * CAPITAL);
    let flip = |rule: Rect| Rect { left: rule.top, top: rule.left, right: rule.bottom, bottom: rule.right };
    rules.extend(erase_long_runs(&mut upright, faint, 2.5 * CAPITAL).into_iter().map(flip));
    image.data.iter_mut().zip(upright.transposed().data).for_each(|(level, other)| *level = other.max(*level));
    // Tesseract takes the grain of the paper for dots and dashes.
    let white = f32::from(faint).max(200.0);
    image.data.iter_mut().for_each(|level| *level = (f32::from(*level) * 255.0 / white) as u8);
    rules
}

/// Divides each pixel by the lightest level of the blocks around it.
fn whiten(image: &mut Grey, block: usize) {
    let (width, height) = (image.width.div_ceil(block), image.height.div_ceil(block));
    let mut paper = Grey { width, height, data: vec![96; width * height] };
    for (y, row) in image.rows().enumerate() {
        for (lightest, stretch) in paper.data[y / block * width..].iter_mut().zip(row.chunks(block)) {
            *lightest = stretch.iter().fold(*lightest, |lightest, level| lightest.max(*level));
        }
    }
    if paper.data.iter().all(|level| *level == u8::MAX) {
        return;
    }
    let paper = paper.scaled(block as f32, block as f32);
    for (row, paper) in image.data.chunks_exact_mut(image.width).zip(paper.rows()) {
        row.iter_mut()
            .zip(paper)
            .for_each(|(level, paper)| *level = (255.0 * f32::from(*level) / f32::from(*paper)) as u8);
    }
}

/// Light text on a dark band becomes dark on light.
fn invert_bands(image: &mut Grey) {
    let blots = Ink::below(image, 170).blots;
    for blot in blots.iter().filter(|blot| blot.bounds.height() > 1.2 * CAPITAL && blot.bounds.width() > 4.0 * CAPITAL)
    {
        let Rect { left, top, right, bottom } = blot.bounds;
        let (columns, width) = (left as usize..right as usize, image.width);
        // A dark band may touch the table's rules, so find it by its dark rows and not by its outline.
        let is_dark = |y: usize, share: f32| {
            let dark = image.data[y * width..][columns.clone()].iter().filter(|level| **level < 170).count();
            dark as f32 > share * columns.len() as f32
        };
        let rows: Vec<u8> = (top as usize..bottom as usize).map(|y| u8::from(!is_dark(y, 0.55))).collect();
        for band in runs(&rows, 1).filter(|band| band.len() as f32 > 1.2 * CAPITAL) {
            let rows = (top as usize + band.start).saturating_sub(2)..top as usize + band.end + 2;
            let inside = top as usize + band.start + 2..top as usize + band.end - 2;
            for (y, row) in image.data.chunks_exact_mut(width).enumerate().take(rows.end).skip(rows.start) {
                let row = &mut row[columns.clone()];
                let ground = u32::from(row.iter().copied().min().unwrap_or(0)).min(169) + 20;
                let last = row.len() - 4;
                for (x, level) in row.iter_mut().enumerate() {
                    let light = u32::from(*level).saturating_sub(ground) * 255 / (255 - ground);
                    *level = if inside.contains(&y) && (4..last).contains(&x) { 255 - light as u8 } else { 255 };
                }
            }
        }
    }
}

/// Erases level strokes, with their soft edges.
fn erase_long_runs(image: &mut Grey, threshold: u8, length_min: f32) -> Vec<Rect> {
    let mut strokes = Grey { data: vec![255; image.data.len()], ..*image };
    for (row, marks) in image.rows().zip(strokes.data.chunks_exact_mut(image.width)) {
        runs(row, threshold).filter(|run| run.len() as f32 >= length_min).for_each(|run| marks[run].fill(0));
    }
    let mut rules: Vec<Rect> = Ink::below(&strokes, 1).blots.iter().map(|blot| blot.bounds).collect();
    // The feet of blurred letters also run together. Keep only lines that have no letters standing on them.
    rules.retain(|rule| {
        let dark = |y: f32| {
            let row = image.rows().nth(y as usize).map_or(&[][..], |row| &row[rule.left as usize..rule.right as usize]);
            row.iter().filter(|level| **level < threshold).count() as f32 / rule.width()
        };
        rule.width() > 4.0 * length_min || dark(rule.top - 4.0).max(dark(rule.bottom + 3.0)) < 0.3
    });
    for rule in &rules {
        for y in rule.top as usize..rule.bottom as usize {
            for run in runs(&strokes.data[y * image.width..][..rule.right as usize], 1)
                .filter(|run| run.start >= rule.left as usize)
            {
                for row in image.data.chunks_exact_mut(image.width).take(y + 2).skip(y.saturating_sub(1)) {
                    row[run.clone()].fill(255);
                }
            }
        }
    }
    rules
}
