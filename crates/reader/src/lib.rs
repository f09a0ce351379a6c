//! PDF, text and scans to visible words with boxes.

mod bands;
mod error;
mod letters;
mod page;
mod pdf;
mod text;

pub use error::ReadError;
pub use page::{Concealment, Document, Doubt, Format, HiddenWord, Page, Rect, Script, Word};

/// The largest file that is read.
pub const FILE_BYTES_MAX: usize = 100 << 20;
/// The most pages that a file may have.
pub const PAGES_MAX: usize = 2000;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// Opens an encrypted PDF.
    pub password: Option<String>,
}

/// Reads a file with no limit on memory or time.
pub fn read_in_process(bytes: &[u8], options: &Options) -> Result<Document, ReadError> {
    if bytes.len() > FILE_BYTES_MAX {
        return Err(ReadError::TooLarge);
    }
    let (format, pages) = if bytes.windows(5).take(1024).any(|start| start == b"%PDF-") {
        (Format::Pdf, pdf::read(bytes, options)?)
    } else {
        (Format::Text, text::read(bytes)?)
    };
    Ok(Document { format, pages })
}
