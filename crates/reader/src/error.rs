//! Why a file could not be read. No message carries text from the file.

use serde::{Deserialize, Serialize};

use crate::{FILE_BYTES_MAX, PAGES_MAX};

/// Why a file could not be read. Each message gives the cause and then the remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ReadError {
    /// The file has no visible text.
    #[error("the file is empty or has no visible text; check that it was saved or downloaded completely")]
    Empty,
    /// It is larger than [`FILE_BYTES_MAX`].
    #[error("the file is larger than {} MB; split it into smaller files", FILE_BYTES_MAX >> 20)]
    TooLarge,
    /// It has more than [`PAGES_MAX`] pages.
    #[error("the file has more than {PAGES_MAX} pages; split it into smaller files")]
    TooManyPages,
    /// An image has too many pixels to decode.
    #[error("the image has more than 150 million pixels; scan it again at 300 dpi")]
    ImageTooLarge,
    /// It is in a format that is not read, which the text describes.
    #[error("the file is {0}, not a PDF, text, PNG or JPEG report; save or print the report as a PDF")]
    Unsupported(String),
    /// A text file is not valid UTF-8 or UTF-16.
    #[error("the text is not in UTF-8 or UTF-16; save it again as UTF-8")]
    Encoding,
    /// It is corrupt or incomplete, in the way that the text describes.
    #[error("the file is damaged: {0}; download or export it again")]
    Damaged(String),
    /// The PDF is encrypted, and no password was given.
    #[error("the PDF needs a password; give the one that opens it")]
    PasswordNeeded,
    /// The given password does not open the PDF.
    #[error("the password does not open the PDF; check it and try again")]
    WrongPassword,
    /// The PDF's kind of encryption is not supported.
    #[error("the PDF is encrypted in a way that is not supported; open it in a viewer and print it to a new PDF")]
    UnsupportedEncryption,
    #[error(
        "the file is a scan or a photo, and Tesseract is needed to read it; install it with \
         `apt install tesseract-ocr`, `brew install tesseract` or `winget install UB-Mannheim.TesseractOCR`"
    )]
    /// It is a scan, and Tesseract was not found.
    OcrMissing,
    /// Tesseract ran and failed.
    #[error("Tesseract could not read the scan ({0}); check that `tesseract --list-langs` lists the language")]
    OcrFailed(String),
    /// A page was asked for that the file does not have.
    #[error("the file has no page {0}; ask for a page that it has")]
    NoSuchPage(u32),
    /// The child passed its memory limit, given in MiB.
    #[error("reading the file needed more than {0} MB of memory and was stopped; print it to a new PDF")]
    OutOfMemory(u64),
    /// The child passed its time limit, given in seconds.
    #[error("reading the file took more than {0} seconds and was stopped; print it to a new PDF")]
    TimedOut(u64),
    /// The child process or a thread could not be started, or gave no answer.
    #[error("the reader's process could not be run ({0}); check that the program exists and may be started")]
    Process(String),
}
