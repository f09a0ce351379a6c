//! Why a file could not be read. No message carries text from the file.

use serde::{Deserialize, Serialize};

use crate::{FILE_BYTES_MAX, PAGES_MAX};

/// Each message names the cause and then the remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty or has no visible text; check that it was saved or downloaded completely")]
    Empty,
    #[error("the file is larger than {} MB; split it into smaller files", FILE_BYTES_MAX >> 20)]
    TooLarge,
    #[error("the file has more than {PAGES_MAX} pages; split it into smaller files")]
    TooManyPages,
    #[error("the image has more than 150 million pixels; scan it again at 300 dpi")]
    ImageTooLarge,
    #[error("the file is {0}, not a PDF, text, PNG or JPEG report; save or print the report as a PDF")]
    Unsupported(String),
    #[error("the text is not in UTF-8 or UTF-16; save it again as UTF-8")]
    Encoding,
    #[error("the file is damaged: {0}; download or export it again")]
    Damaged(String),
    #[error("the PDF needs a password; give the one that opens it")]
    PasswordNeeded,
    #[error("the password does not open the PDF; check it and try again")]
    WrongPassword,
    #[error("the PDF is encrypted in a way that is not supported; open it in a viewer and print it to a new PDF")]
    UnsupportedEncryption,
    #[error(
        "the file is a scan or a photo, and Tesseract is needed to read it; install it with \
         `apt install tesseract-ocr`, `brew install tesseract` or `winget install UB-Mannheim.TesseractOCR`"
    )]
    OcrMissing,
    #[error("Tesseract could not read the scan ({0}); check that `tesseract --list-langs` lists the language")]
    OcrFailed(String),
    #[error("the file has no page {0}; ask for a page that it has")]
    NoSuchPage(u32),
    #[error("reading the file needed more than {0} MB of memory and was stopped; print it to a new PDF")]
    OutOfMemory(u64),
    #[error("reading the file took more than {0} seconds and was stopped; print it to a new PDF")]
    TimedOut(u64),
    #[error("the reader's process could not be run ({0}); check that the program exists and may be started")]
    Process(String),
}
