//! Groups tests into panels for display. No check depends on this.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::{Specimen, Test};

/// A test's place among the panels. Places sort in the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PanelPlace {
    order: usize,
    pub panel: &'static str,
}

static LISTED: LazyLock<HashMap<&str, PanelPlace>> =
    LazyLock::new(|| listed().enumerate().map(|(order, (panel, key))| (key, PanelPlace { order, panel })).collect());

impl PanelPlace {
    /// A test that no panel lists goes by its specimen.
    pub fn of(test: Option<Test>) -> Self {
        let by_specimen = || {
            let (after, panel) = match test.and_then(|test| test.specimen()).filter(|specimen| !specimen.is_blood()) {
                Some(Specimen::Urine) => (0, "Urine"),
                Some(_) => (1, "Other specimens"),
                None => (2, "Other tests"),
            };
            Self { order: LISTED.len() + after, panel }
        };
        test.and_then(|test| LISTED.get(test.key()).copied()).unwrap_or_else(by_specimen)
    }
}

/// Each panel's name with each of its tests' keys.
fn listed() -> impl Iterator<Item = (&'static str, &'static str)> {
    let blocks = include_str!("../data/panels.txt").split("\n\n").skip(1).filter_map(|block| block.split_once('\n'));
    blocks.flat_map(|(panel, keys)| keys.split_whitespace().map(move |key| (panel, key)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::by_key;

    #[test]
    fn every_key_is_a_test_and_is_listed_once() {
        assert_eq!(Vec::from_iter(listed().filter(|(_, key)| by_key(key).is_none())), []);
        assert_eq!(listed().count(), LISTED.len());
    }

    #[test]
    fn an_unlisted_test_goes_by_its_specimen() {
        let places = ["hemoglobin", "ldl", "urine-ph", "csf-glucose", "none"].map(|key| PanelPlace::of(by_key(key)));
        assert_eq!(places.map(|it| it.panel), ["Blood count", "Lipids", "Urine", "Other specimens", "Other tests"]);
        assert!(places.is_sorted());
    }
}
