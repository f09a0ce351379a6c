//! The built-in LOINC terms for laboratory tests and vital signs, and how each maps to a test.

pub mod axes;
mod packed;
mod search;
mod series;
pub mod wording;

pub use packed::{Analyte, LoincTerm, words_starting};
pub use search::{Query, search, search_among};
pub use series::by_key;
