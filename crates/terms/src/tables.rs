//! The tables that the build script makes from `data/`.

use crate::is_forgotten;
use crate::phrase::hash;
use crate::unit::{Base::*, Dimension};

/// A LOINC code, which is never shown without its unaltered name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loinc {
    pub code: &'static str,
    pub name: &'static str,
}

#[derive(Debug)]
pub struct Entry {
    pub key: &'static str,
    pub name: &'static str,
    pub specimen: &'static str,
    /// The usual one comes first.
    pub measures: &'static [Measure],
    pub limits: Option<(f64, f64)>,
    pub usual: &'static [Usual],
    /// Customary multiples of its measures' units, for a range that is printed without one.
    pub other_units: &'static [&'static str],
    pub molar_mass: Option<f64>,
    pub valence: Option<f64>,
    /// Of the substance in a ratio's denominator.
    pub per_molar_mass: Option<f64>,
    /// It is not a blood test, and its name or unit is enough to tell.
    pub specimen_implied: bool,
    /// It is a blood test, but its name alone is as often another specimen's: `pH`.
    pub needs_specimen: bool,
    /// The tests whose codes are true of it too, if less exact: fasting glucose is a glucose.
    pub kind_of: &'static [&'static str],
    /// The tests that laboratories call by its name, or code it as.
    pub near: &'static [&'static str],
    /// It is in the table, and was not made from a LOINC term.
    pub is_listed: bool,
}

impl Entry {
    pub const UNLISTED: Self = Self {
        key: "",
        name: "",
        specimen: "",
        measures: &[],
        limits: None,
        usual: &[],
        other_units: &[],
        molar_mass: None,
        valence: None,
        per_molar_mass: None,
        specimen_implied: false,
        needs_specimen: false,
        kind_of: &[],
        near: &[],
        is_listed: false,
    };
}

/// Between what figures laboratories put each end of a test's reference range.
#[derive(Debug)]
pub struct Usual {
    pub low: (f64, f64),
    pub high: (f64, f64),
    pub unit: Option<&'static str>,
}

/// One property of a test. Its codes differ only in method, and a claim may use any of them.
#[derive(Debug)]
pub struct Measure {
    pub unit: Option<&'static str>,
    pub dimension: Dimension,
    /// The first code is right whatever the method, and is the one given out.
    pub gives_code: bool,
    pub codes: &'static [Loinc],
}

pub struct Lookup<T: 'static> {
    hashes: &'static [u32],
    entries: &'static [(&'static str, T)],
}

impl<T: Copy> Lookup<T> {
    pub fn get(&self, key: &str) -> Option<T> {
        let wanted = hash(key);
        let first = self.hashes.partition_point(|&hash| hash < wanted);
        let alike = self.hashes.iter().zip(self.entries).skip(first).take_while(|(hash, _)| **hash == wanted);
        alike.map(|(_, entry)| entry).find(|entry| entry.0 == key && !is_forgotten(key)).map(|entry| entry.1)
    }
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
