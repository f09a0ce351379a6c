//! An active ingredient of a drug.

use std::sync::Arc;

/// An active ingredient, without its salt. Cheap to clone, and ordered by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ingredient {
    name: Arc<str>,
    rxcui: Option<u32>,
}

impl Ingredient {
    pub(crate) fn new(name: &str, rxcui: Option<u32>) -> Self {
        Self { name: name.into(), rxcui }
    }

    /// A stable lower-case name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The RxNorm concept, where the table has one.
    pub fn rxcui(&self) -> Option<u32> {
        self.rxcui
    }
}
