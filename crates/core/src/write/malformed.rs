//! The error for input that is not a valid write, and the size limit that most fields share.

/// The longest value, quote or name. Narrative results run to a few thousand bytes.
pub const TEXT_BYTES_MAX: usize = 64 * 1024;

/// Why something is not a write. It names fields and never repeats their values, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);
