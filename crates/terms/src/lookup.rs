//! Finds a test by its LOINC code or its series key.

use crate::Test;
use crate::loinc::{self, LoincTerm};
use crate::tables::TESTS;

/// The test that a code stands for. `None` for a panel's code, and for one that is not built in.
pub fn by_loinc(code: &str) -> Option<Test> {
    Test::listed(code).or_else(|| LoincTerm::of(code)?.test())
}

/// The test that has this series key, with no code and no property.
pub fn by_key(key: &str) -> Option<Test> {
    let listed = || TESTS.iter().find(|entry| entry.key == key).map(|entry| Test::new(entry, None));
    loinc::by_key(key).or_else(listed)
}
