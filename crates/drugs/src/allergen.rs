//! The things that a patient can be allergic to.

use crate::Ingredient;

/// A kind of allergen that can be denied as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    All,
    Drugs,
    Foods,
    Environment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Substance {
    Ingredient(Ingredient),
    Class(&'static str),
    /// Something that is no drug.
    Other(&'static str, Category),
}
