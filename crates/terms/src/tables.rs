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
pub struct TestEntry {
    pub key: &'static str,
    pub name: &'static str,
    pub specimen: &'static str,
    /// The usual one comes first.
    pub measures: &'static [Measure],
    pub limits: Option<(f64, f64)>,
    pub usual: &'static [UsualRange],
    /// Other customary units. They are tried for a range that is printed without a unit.
    pub other_units: &'static [&'static str],
    pub molar_mass: Option<f64>,
    pub valence: Option<f64>,
    /// The molar mass of the substance in a ratio's denominator.
    pub per_molar_mass: Option<f64>,
    /// It is not a blood test, but its name or unit identifies it without a stated specimen.
    pub specimen_implied: bool,
    /// It is a blood test whose name, like `pH`, is just as common for other specimens, so the specimen must be stated.
    pub needs_specimen: bool,
    /// The keys of more general tests whose codes also apply: fasting glucose is a kind of glucose.
    pub kind_of: &'static [&'static str],
    /// The keys of tests that laboratories confuse with it, in name or code.
    pub near: &'static [&'static str],
    /// It is in the table, and was not made from a LOINC term.
    pub is_listed: bool,
}

impl TestEntry {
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

/// The spans in which laboratories put the lower and upper limit of a test's reference range.
#[derive(Debug)]
pub struct UsualRange {
    pub low: (f64, f64),
    pub high: (f64, f64),
    pub unit: Option<&'static str>,
}

/// One property of a test. Its codes differ only in method, and a claim may use any of them.
#[derive(Debug)]
pub struct Measure {
    pub unit: Option<&'static str>,
    pub dimension: Dimension,
    /// Whether the first code is right for any method, so that it can be given to a result that has none.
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
