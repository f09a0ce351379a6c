//! The limits on every file, and the options for reading one.

use serde::{Deserialize, Serialize};

/// The largest file that is read.
pub const FILE_BYTES_MAX: usize = 100 << 20;

/// The most pages that a file may have.
pub const PAGES_MAX: usize = 2000;

/// How to read one file.
// No Debug: it would put the password in a log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// Opens an encrypted PDF.
    pub password: Option<String>,
}
