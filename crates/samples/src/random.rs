//! Seeded choices.

use fastrand::Rng;

/// Draws a `u32`, as a `usize` would differ between platforms.
pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..) as usize % choices.len()]
}

pub(crate) fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}
