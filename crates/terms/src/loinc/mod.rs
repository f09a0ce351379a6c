//! LOINC's laboratory and vital-sign terms, each understood as a test by its axes.

pub mod axes;
mod packed;
mod search;
mod series;
pub mod wording;

pub use packed::{Packed, Subject, words_starting};
pub use search::{Query, search, search_among};
pub use series::by_key;
