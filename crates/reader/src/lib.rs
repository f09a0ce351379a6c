//! Reads a PDF, a text file or a scan into the words that a person can see, each with its box.
//!
//! [`Reader::child`] reads each file in a process of its own, with limits on memory and time.

#![deny(missing_docs)]

mod child;
mod error;
mod file;
#[cfg(unix)]
mod fork;
mod letters;
mod options;
mod page;
mod pdf;
mod png_file;
mod process;
mod row_index;
mod scan;
mod text;
mod worker;

use std::path::PathBuf;

pub use child::{Limits, serve_if_child};
pub use error::ReadError;
#[cfg(unix)]
pub use fork::read_forked;
pub use options::{FILE_BYTES_MAX, Options, PAGES_MAX};
pub use page::{Concealment, Document, Doubt, Format, HiddenWord, Page, Rect, Script, Word};
pub use scan::Ocr;

/// Reads files into [`Document`]s, in a child process or in this one.
#[derive(Clone, Debug)]
pub struct Reader {
    program: Option<PathBuf>,
    limits: Limits,
    ocr: Ocr,
}

impl Reader {
    /// A reader that runs `program` as a child process for each file. Its `main` must call [`serve_if_child`] first.
    pub fn child(program: PathBuf) -> Self {
        Self { program: Some(program), ..Self::in_process() }
    }

    /// A reader that works in the calling process. It has no limit on memory or time, so a hostile file can stop your
    /// program.
    pub fn in_process() -> Self {
        Self { program: None, limits: Limits::default(), ocr: Ocr::default() }
    }

    /// Sets the limits of the child process.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets how Tesseract is run for scans.
    pub fn with_ocr(self, ocr: Ocr) -> Self {
        Self { ocr, ..self }
    }

    /// Reads the visible words of a PDF, a text file, a PNG or a JPEG. The format is detected from the bytes.
    pub fn read(&self, bytes: &[u8], options: &Options) -> Result<Document, ReadError> {
        match &self.program {
            Some(program) => child::call(program, self.limits, child::Job::Read(self.ocr.clone()), bytes, options),
            None => file::read(bytes, options, &self.ocr, &|| {}),
        }
    }

    /// Renders a page, counted from 1, as a PNG. It is turned and straightened just as it was for reading.
    ///
    /// The image covers the whole page, so divide a box's coordinates by the page's size to place it. A huge page gets
    /// fewer pixels than `dpi` asks for.
    pub fn render(&self, bytes: &[u8], page: u32, dpi: u32, options: &Options) -> Result<Vec<u8>, ReadError> {
        match &self.program {
            Some(program) => child::call(program, self.limits, child::Job::Render { page, dpi }, bytes, options),
            None => file::render(bytes, page, dpi, options),
        }
    }
}

/// Reads a file as [`Reader::in_process`] does.
pub fn read_in_process(bytes: &[u8], options: &Options) -> Result<Document, ReadError> {
    Reader::in_process().read(bytes, options)
}
