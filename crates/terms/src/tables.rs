//! The tables that the build script makes from `data/`.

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
    pub molar_mass: Option<f64>,
    pub valence: Option<f64>,
    /// Of the substance in a ratio's denominator.
    pub per_molar_mass: Option<f64>,
}

/// One property of a test. The first code is the one given out; the rest differ only in method.
#[derive(Debug)]
pub struct Measure {
    pub unit: Option<&'static str>,
    pub dimension: Dimension,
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
        alike.map(|(_, entry)| entry).find(|entry| entry.0 == key).map(|entry| entry.1)
    }
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
