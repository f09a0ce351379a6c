//! PDF, text and scans to visible words with boxes.
//!
//! [`Reader::child`] reads each file in a process of its own, with limits on memory and time.

mod bands;
mod child;
mod error;
mod file;
#[cfg(unix)]
mod fork;
mod letters;
mod page;
mod pdf;
mod scan;
mod text;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use child::{Limits, serve_if_child};
pub use error::ReadError;
#[cfg(unix)]
pub use fork::read_forked;
pub use page::{Concealment, Document, Doubt, Format, HiddenWord, Page, Rect, Script, Word};
pub use scan::Ocr;

/// The largest file that is read.
pub const FILE_BYTES_MAX: usize = 100 << 20;
/// The most pages that a file may have.
pub const PAGES_MAX: usize = 2000;

// No Debug: it would put the password in a log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// Opens an encrypted PDF.
    pub password: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Reader {
    program: Option<PathBuf>,
    limits: Limits,
    ocr: Ocr,
}

impl Reader {
    /// Runs `program` for each file. Its `main` must call [`serve_if_child`] first.
    pub fn child(program: PathBuf) -> Self {
        Self { program: Some(program), ..Self::in_process() }
    }

    /// Has no limit on memory or time, so a hostile file can stop the calling program.
    pub fn in_process() -> Self {
        Self { program: None, limits: Limits::default(), ocr: Ocr::default() }
    }

    /// Sets the limits of the child process.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub fn with_ocr(self, ocr: Ocr) -> Self {
        Self { ocr, ..self }
    }

    pub fn read(&self, bytes: &[u8], options: &Options) -> Result<Document, ReadError> {
        match &self.program {
            Some(program) => child::ask(program, self.limits, child::Job::Read(self.ocr.clone()), bytes, options),
            None => file::read(bytes, options, &self.ocr, &|| {}),
        }
    }

    /// A PNG of a page, counted from 1, upright and straightened as it was read.
    ///
    /// It shows the page's whole width and height, so a box's place is its share of those. A huge page
    /// gets fewer pixels than `dpi` asks for.
    pub fn render(&self, bytes: &[u8], page: u32, dpi: u32, options: &Options) -> Result<Vec<u8>, ReadError> {
        match &self.program {
            Some(program) => child::ask(program, self.limits, child::Job::Render { page, dpi }, bytes, options),
            None => file::render(bytes, page, dpi, options),
        }
    }
}

/// Reads a file as [`Reader::in_process`] does.
pub fn read_in_process(bytes: &[u8], options: &Options) -> Result<Document, ReadError> {
    Reader::in_process().read(bytes, options)
}
