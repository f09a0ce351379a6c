//! Records soft masks and tiled patterns, and samples their opacity and colour.

use hayro::hayro_interpret::pattern::TilingPattern;
use hayro::hayro_interpret::{MaskType, SoftMask};
use hayro::kurbo::{Point, Size};

use super::colour::{self, Rgb};
use super::drawing::{Drawing, Mask, Tiles};

/// A larger drawing is quicker to render than to probe.
const PATCHES_MAX: usize = 256;
/// In points. A finer pattern is seen as an even tint, which probes would take for its black and white dots.
const TILE_MIN: f64 = 20.0;

impl Mask {
    /// `record` draws the mask.
    pub fn new(mask: &SoftMask<'_>, record: impl FnOnce() -> Option<Drawing>) -> Option<Self> {
        let backdrop = (mask.mask_type() == MaskType::Luminosity).then(|| colour::of(&mask.background_color()).0);
        let drawing = mask.transfer_function().is_none().then(record)?.filter(is_small)?;
        Some(Self { drawing, backdrop })
    }

    /// The share of the paint that it lets through.
    pub fn at(&self, point: Point) -> Option<f32> {
        let (colour, opacity) = painted(&self.drawing, point)?;
        let lightness = |[red, green, blue]: Rgb| 0.3 * red + 0.59 * green + 0.11 * blue;
        Some(
            self.backdrop
                .map_or(opacity, |backdrop| lightness(colour) * opacity + lightness(backdrop) * (1.0 - opacity)),
        )
    }
}

impl Tiles {
    /// `record` draws one tile through the pattern's matrix.
    pub fn new(pattern: &TilingPattern<'_>, record: impl FnOnce() -> Option<Drawing>) -> Option<Self> {
        let (cell, step) = (pattern.bbox.abs(), Size::new(pattern.x_step.abs().into(), pattern.y_step.abs().into()));
        let [a, b, c, d, ..] = pattern.matrix.as_coeffs();
        let is_coarse = (a.hypot(b) * step.width).min(c.hypot(d) * step.height) >= TILE_MIN;
        let overlaps = cell.width() > 1.001 * step.width || cell.height() > 1.001 * step.height;
        let drawing = (is_coarse && !overlaps).then(record)?.filter(is_small)?;
        Some(Self { drawing, to_page: pattern.matrix, corner: cell.origin(), step })
    }

    /// The colour and opacity at a point of the page.
    pub fn at(&self, point: Point) -> Option<(Rgb, f32)> {
        let offset = self.to_page.inverse() * point - self.corner;
        let in_first = self.corner + (offset.x.rem_euclid(self.step.width), offset.y.rem_euclid(self.step.height));
        painted(&self.drawing, self.to_page * in_first)
    }
}

fn is_small(drawing: &Drawing) -> bool {
    drawing.patches.len() <= PATCHES_MAX
}

/// The colour and opacity that a drawing's patches leave on clear film.
fn painted(drawing: &Drawing, point: Point) -> Option<(Rgb, f32)> {
    let (mut sum, mut clear) = ([0.0; 3], 1.0);
    for patch in
        drawing.patches.iter().rev().filter(|patch| patch.area.holds(point) && drawing.within(patch.clip, point))
    {
        let (colour, opacity) = patch.paint.at(point).filter(|_| !patch.paint.multiplies)?;
        sum = [0, 1, 2].map(|channel| sum[channel] + colour[channel] * opacity * clear);
        clear *= 1.0 - opacity;
    }
    Some((sum.map(|part| part / (1.0_f32 - clear).max(1e-6)), 1.0 - clear))
}
