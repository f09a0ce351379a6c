//! A decoded image, whose colours are worked out only at the points that are looked at.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hayro::hayro_interpret::color::ColorSpace;
use hayro::kurbo::{Point, Rect};

use super::colour::{Rgb, from_cmyk};

/// The most that levels (0 to 255) may differ in a blank area. Paper and compression noise stay within it, and print
/// does not.
const FLAT_SPREAD_MAX: u8 = 20;

/// Points are in the image's unit square.
pub(super) struct Picture {
    pub colour: Plane,
    pub alpha: Option<Plane>,
    /// The PDF matte: the background colour that the pixels were blended with in advance.
    pub matte: Option<Rgb>,
}

#[derive(Clone)]
pub(super) struct Plane {
    pub data: Arc<Vec<u8>>,
    pub width: u32,
    pub height: u32,
    pub channels: usize,
    /// It has fewer pixels than the file's image.
    pub is_reduced: bool,
    /// Absent where the samples are levels of grey or of red, green and blue.
    pub conversion: Option<Arc<Conversion>>,
}

/// From a pixel's samples to its colour.
pub(super) struct Conversion {
    space: Option<ColorSpace>,
    /// For each channel, the components that the samples 0 and 255 stand for.
    ranges: Vec<(f32, f32)>,
    /// Nearby sample values have nearby colours, which is not true of a palette.
    is_smooth: bool,
    /// A cache of recently converted pixels, since applying a colour profile is slow.
    recent: Vec<AtomicU64>,
}

impl Picture {
    /// The colour and opacity.
    pub fn at(&self, point: Point) -> Option<(Rgb, f32)> {
        let alpha = self.alpha.as_ref().map_or(Some(1.0), |alpha| Some(alpha.at(point)?[0]))?;
        let colour = self.colour.at(point)?;
        let unmixed = |matte: Rgb| [0, 1, 2].map(|at| (matte[at] + (colour[at] - matte[at]) / alpha).clamp(0.0, 1.0));
        Some((self.matte.filter(|_| alpha > 0.0).map_or(colour, unmixed), alpha))
    }

    /// Whether `part` is all of nearly one colour and opacity.
    pub fn is_flat(&self, part: Rect) -> bool {
        self.planes().all(|plane| plane.is_flat(part))
    }

    pub fn is_reduced(&self) -> bool {
        self.planes().any(|plane| plane.is_reduced)
    }

    pub fn size_bytes(&self) -> usize {
        self.planes().map(|plane| plane.data.len()).sum()
    }

    fn planes(&self) -> impl Iterator<Item = &Plane> {
        std::iter::once(&self.colour).chain(&self.alpha)
    }
}

impl Plane {
    pub fn new(data: Vec<u8>, width: u32, height: u32, channels: usize) -> Self {
        Self { data: Arc::new(data), width, height, channels, is_reduced: false, conversion: None }
    }

    fn at(&self, point: Point) -> Option<Rgb> {
        let start = self.offset(cell(point.x, self.width), cell(point.y, self.height));
        let levels = match (self.data.get(start..start + self.channels)?, &self.conversion) {
            (pixel, Some(conversion)) => conversion.of(pixel),
            (&[red, green, blue], None) => [red, green, blue],
            (pixel, None) => [*pixel.first()?; 3],
        };
        Some(levels.map(|level| f32::from(level) / 255.0))
    }

    fn is_flat(&self, part: Rect) -> bool {
        let is_smooth = self.conversion.as_ref().is_none_or(|conversion| conversion.is_smooth);
        let spread_max = if is_smooth { FLAT_SPREAD_MAX } else { 0 };
        let (left, right) = (cell(part.x0, self.width), cell(part.x1, self.width) + 1);
        let row = |y| self.data.get(self.offset(left, y)..self.offset(right, y));
        let mut rows = cell(part.y0, self.height)..=cell(part.y1, self.height);
        let Some(corner) = row(*rows.start()).and_then(|row| row.get(..self.channels)) else { return false };
        let flat = corner.repeat(right - left);
        let spread = |row: &[u8]| row.iter().zip(&flat).map(|(a, b)| a.abs_diff(*b)).fold(0, u8::max);
        rows.all(|y| row(y).is_some_and(|row| row == flat || spread(row) <= spread_max))
    }

    fn offset(&self, x: usize, y: usize) -> usize {
        (y * self.width as usize + x) * self.channels
    }
}

impl Conversion {
    const RECENT_BITS: u32 = 10;

    /// Without a `space`, the components are the device's: grey, RGB or CMYK.
    pub fn new(space: Option<ColorSpace>, ranges: Vec<(f32, f32)>, is_smooth: bool) -> Self {
        let recent = (0..1 << Self::RECENT_BITS).map(|_| AtomicU64::new(0)).collect();
        Self { space, ranges, is_smooth, recent }
    }

    /// `pixel` has at most four samples.
    fn of(&self, pixel: &[u8]) -> [u8; 3] {
        let key = pixel.iter().fold(0, |key, sample| key << 8 | u32::from(*sample));
        let slot = &self.recent[(key.wrapping_mul(0x9e37_79b1) >> (32 - Self::RECENT_BITS)) as usize];
        let entry = slot.load(Ordering::Relaxed);
        if let [.., 1, red, green, blue] = entry.to_be_bytes()
            && entry >> 32 == u64::from(key)
        {
            return [red, green, blue];
        }
        let mut components = [0.0; 4];
        for ((component, sample), (first, last)) in components.iter_mut().zip(pixel).zip(&self.ranges) {
            *component = first + (last - first) * f32::from(*sample) / 255.0;
        }
        let colour = match (&self.space, pixel.len()) {
            (Some(space), count) => {
                let [red, green, blue, _] = space.to_rgba(&components[..count], 1.0).components();
                [red, green, blue]
            }
            (None, 4) => from_cmyk(components),
            (None, count) => [0, 1, 2].map(|channel| components[channel % count]),
        };
        let [red, green, blue] = colour.map(|level| (level * 255.0).round() as u8);
        slot.store(u64::from(key) << 32 | u64::from(u32::from_be_bytes([1, red, green, blue])), Ordering::Relaxed);
        [red, green, blue]
    }
}

fn cell(share: f64, count: u32) -> usize {
    ((share * f64::from(count)) as u32).min(count.saturating_sub(1)) as usize
}
