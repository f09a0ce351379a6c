//! PDF, text and scans to visible words with boxes.

mod page;

pub use page::{Concealment, Document, Doubt, Format, HiddenWord, Page, Rect, Script, Word};
