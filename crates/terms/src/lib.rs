//! Exact numbers, units and the vocabulary of laboratory tests. Nothing here knows about patients.
//!
//! Tests come from two places. A *listed* test is in the project's own table (`data/tests`), with its synonyms, limits
//! and usual ranges. Any other test is made on demand from the built-in LOINC terms. [`resolve`] is the main entry
//! point: it says which test a result is.

mod agreement;
mod catalogue;
mod convert;
mod flag;
mod fold;
mod forget;
mod full_match;
mod heading;
mod lab_test;
mod loinc;
mod lookup;
mod name;
mod number;
mod panel;
mod phrase;
mod printed;
mod qualitative;
mod resolve;
mod specimen;
mod tables;
mod unit;
mod usual_range;

pub use agreement::Disagreement;
pub use catalogue::{Catalogue, CatalogueError, Term};
pub use convert::{Conversion, convert};
pub use flag::Flag;
pub use fold::fold;
pub use forget::{forget, is_forgotten};
pub use heading::{Heading, heading};
pub use lab_test::Test;
pub use lookup::{by_key, by_loinc};
pub use name::{Name, changes_test, is_test_name, neutral_name, unit_fits};
pub use number::Number;
pub use panel::PanelPlace;
pub use qualitative::{word_is_normal, word_result};
pub use resolve::{Resolved, Stated, identify, identify_listed, resolve, specimen_of_code};
pub use specimen::Specimen;
pub use tables::Loinc;
pub use unit::{Base, Dimension, Unit, is_multiplier};
