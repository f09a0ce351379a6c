//! The size that scans are scaled to.

/// The height of a capital or a digit, in points, once a scan is scaled so that its usual text is of 10 points.
pub(super) const CAPITAL_POINTS: f32 = 7.2;

/// The height of a capital in pixels, once a scan is scaled for examining its ink.
pub(super) const CAPITAL: f32 = 26.0;
