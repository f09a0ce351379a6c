//! Exact numbers, units and the laboratory test vocabulary. It knows no patients.

mod catalogue;
mod convert;
mod flag;
mod fold;
mod name;
mod number;
mod phrase;
mod qualitative;
mod specimen;
mod tables;
mod test;
mod unit;

pub use catalogue::{Catalogue, CatalogueError, Term};
pub use convert::{Conversion, convert};
pub use flag::Flag;
pub use fold::fold;
pub use name::{Name, changes_test, identify, is_test_name, neutral_name, unit_fits};
pub use number::Number;
pub use qualitative::word_result;
pub use specimen::Specimen;
pub use tables::Loinc;
pub use test::{Test, by_loinc};
pub use unit::{Base, Dimension, Unit, is_multiplier};
