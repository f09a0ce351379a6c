//! The threads that do the reading.

use crate::ReadError;

/// Called as OCR of a page starts.
pub(crate) type OnScan<'a> = &'a (dyn Fn() + Sync);

/// A thread with the stack that nested PDF objects need, whatever the system's default.
pub(crate) fn builder() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(16 << 20)
}

pub(crate) fn crashed() -> ReadError {
    ReadError::Damaged("it stopped the reader".into())
}
