//! Exact numbers, units and the laboratory test vocabulary. It knows no patients.

mod agreement;
mod catalogue;
mod convert;
mod flag;
mod fold;
mod forget;
mod heading;
mod loinc;
mod name;
mod number;
mod phrase;
mod printed;
mod qualitative;
mod resolve;
mod specimen;
mod tables;
mod test;
mod unit;
mod usual;
mod whole;

pub use agreement::Disagreement;
pub use catalogue::{Catalogue, CatalogueError, Term};
pub use convert::{Conversion, convert};
pub use flag::Flag;
pub use fold::fold;
pub use forget::{forget, is_forgotten};
pub use heading::{Heading, heading};
pub use name::{Name, changes_test, is_test_name, neutral_name, unit_fits};
pub use number::Number;
pub use qualitative::{word_is_normal, word_result};
pub use resolve::{Resolved, Stated, identify, identify_listed, resolve, specimen_of_code};
pub use specimen::Specimen;
pub use tables::Loinc;
pub use test::{Test, by_key, by_loinc};
pub use unit::{Base, Dimension, Unit, is_multiplier};
