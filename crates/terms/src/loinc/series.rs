//! Assigns each LOINC term to a series: that of a listed test, or else one shared by the terms that differ only in
//! method.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use super::LoincTerm;
use super::axes::NO_UNIT;
use crate::forget::without_forgetting;
use crate::tables::{CODES, Loinc, Measure, TESTS, TestEntry};
use crate::{Name, Specimen, Test};

/// The key of an unlisted series is this prefix and its lowest code.
const KEY_START: &str = "loinc-";

/// Tests made from terms, by code. Each is made on first use and leaked, so that it is `'static` like the listed ones.
static MADE: RwLock<BTreeMap<u32, Test>> = RwLock::new(BTreeMap::new());

/// The test of a series that is not in the table, with no code.
pub fn by_key(key: &str) -> Option<Test> {
    Some(Test::new(LoincTerm::of(key.strip_prefix(KEY_START)?)?.test()?.entry, None))
}

impl LoincTerm {
    /// `None` for a panel.
    pub fn test(&self) -> Option<Test> {
        if self.is_panel() {
            return None;
        }
        let known = MADE.read().unwrap_or_else(PoisonError::into_inner).get(&self.number()).copied();
        Some(known.unwrap_or_else(|| {
            let mut made = MADE.write().unwrap_or_else(PoisonError::into_inner);
            *made.entry(self.number()).or_insert_with(|| {
                let loinc = Loinc { code: self.code().leak(), name: self.name().leak() };
                // The result is cached for good, so it must be made with the full vocabulary.
                without_forgetting(|| self.listed_test().unwrap_or_else(|| self.own_test())).with_code(Some(loinc))
            })
        }))
    }

    fn listed_test(&self) -> Option<Test> {
        if let Some(test) = Test::listed(&self.code()) {
            return Some(test);
        }
        // A maximum over a day, or what was excreted in two hours, is not the listed test.
        let is_collected =
            self.specimen() == Some(Specimen::Urine) && (self.property.ends_with("Rat") || self.property == "Vol");
        if self.time.contains('^') || (is_collected && self.time != "24H") {
            return None;
        }
        let in_blood = self.specimen().filter(|specimen| specimen.is_blood()).map(|_| Specimen::Blood);
        let is_alike = |other: &Self| other.system == self.system || same(other.specimen(), self.specimen());
        self.like_listed(is_alike)
            .or_else(|| self.named_like_listed())
            .or_else(|| self.like_listed(|other| same(other.specimen(), in_blood)))
    }

    /// The listed test that has another code for this analyte.
    fn like_listed(&self, has_specimen: impl Fn(&Self) -> bool) -> Option<Test> {
        let others = self.analyte.terms().filter(|other| other.variant() == self.variant() && has_specimen(other));
        let listed = others.filter_map(|other| {
            let test = self.measured_as(TESTS.get(usize::from(CODES.get(&other.code())?))?)?;
            Some(((other.property != self.property, other.method != self.method, !other.method.is_empty()), test))
        });
        listed.min_by_key(|(distance, _)| *distance).map(|(_, test)| test)
    }

    /// The listed test that the analyte's name would resolve to without a code.
    fn named_like_listed(&self) -> Option<Test> {
        let is_known = self.specimen().is_some() || self.system == "^Patient";
        let name = Name::parse(&self.analyte_name());
        if !is_known || !self.analyte.is_plain() || !self.variant().is_empty() || name.needs_unit() {
            return None;
        }
        let units = self.units().into_iter().map(|(unit, _)| Some(unit).filter(|&unit| unit != NO_UNIT));
        let mut named = units.filter_map(|unit| name.identify(unit, self.specimen()));
        named.find_map(|test| {
            self.measured_as(test.entry).filter(|test| test.specimen().is_some() == self.specimen().is_some())
        })
    }

    fn measured_as(&self, entry: &'static TestEntry) -> Option<Test> {
        let is_result = matches!(self.scale, "Qn" | "SemiQn" | "OrdQn" | "Ord") || entry.measures[0].unit.is_none();
        let measure = self.units().into_iter().find_map(|(_, dimension)| entry.measure(dimension));
        // A score or an interpretation has no unit either, and is not the test's own result.
        let is_own = measure.is_some_and(|measure| measure.unit.is_some())
            || ["PrThr", "Prid", "Type", "Color", "Aper", "Cnc", "SpGrav", "Rto", "Ratio", "RelTime"]
                .iter()
                .any(|end| self.property.ends_with(end));
        let may_be_worded = self.is_presence() && entry.can_be_absent();
        (is_result && is_own && (measure.is_some() || may_be_worded)).then(|| Test::new(entry, measure))
    }

    fn own_test(&self) -> Test {
        let first = self.analyte.terms().find(|other| self.shares_series(other)).unwrap_or(*self);
        let specimen = self.specimen();
        let units = self.units();
        // Borrow from the serum test: its molar mass holds in any specimen, and its limits in any kind of blood.
        let serum_test = self.analyte.serum_test();
        let alike =
            serum_test.filter(|serum_test| self.property.ends_with("Cnc") && serum_test.measure(units[0].1).is_some());
        let limited = alike.filter(|_| specimen.is_some_and(Specimen::is_blood));
        let units = match alike {
            Some(serum_test) => serum_test.measures.iter().map(|measure| (measure.unit, measure.dimension)).collect(),
            None => {
                Vec::from_iter(units.iter().map(|&(unit, dimension)| ((unit != NO_UNIT).then_some(unit), dimension)))
            }
        };
        let measures =
            units.into_iter().map(|(unit, dimension)| Measure { unit, dimension, gives_code: false, codes: &[] });
        let entry: &'static TestEntry = Box::leak(Box::new(TestEntry {
            key: format!("{KEY_START}{}", first.code()).leak(),
            name: self.series_name(&first).leak(),
            specimen: specimen.map_or("", Specimen::mark),
            measures: measures.collect::<Vec<_>>().leak(),
            limits: limited.and_then(|serum_test| serum_test.limits),
            molar_mass: serum_test.and_then(|serum_test| serum_test.molar_mass),
            valence: serum_test.and_then(|serum_test| serum_test.valence),
            ..TestEntry::UNLISTED
        }));
        Test::new(entry, self.units().into_iter().find_map(|(_, dimension)| entry.measure(dimension)))
    }

    fn shares_series(&self, other: &Self) -> bool {
        let converts = |term: &Self| {
            matches!(term.property, "MCnc" | "SCnc")
                && self.analyte.serum_test().is_some_and(|serum_test| serum_test.molar_mass.is_some())
        };
        // A concentration or ratio is comparable however long the urine was collected for.
        let is_of_a_sample = |term: &Self| {
            matches!(term.time, "Pt" | "24H" | "XXX")
                && ["Cnc", "Rto", "Ratio"].iter().any(|end| term.property.ends_with(end))
        };
        let is_of_substance =
            ["Cnc", "Fr", "Rat", "Rto", "Cnt", "Naric"].iter().any(|end| self.property.ends_with(end));
        let by_like_method = if self.is_amount() && is_of_substance {
            other.is_amount() && self.variant() == other.variant()
        } else {
            // All immunoassays count as one method. A screen and a confirmation do not.
            let plain = |term: &Self| if term.method.starts_with("IA") { "" } else { term.method };
            self.scale == other.scale && plain(self) == plain(other)
        };
        let same_property = self.property == other.property || (converts(self) && converts(other));
        let same_timing = self.time == other.time || [self, other].into_iter().all(is_of_a_sample);
        let same_specimen = self.system == other.system
            || (same(self.specimen(), other.specimen()) && self.specimen() != Some(Specimen::Dialysate));
        same_property && same_timing && same_specimen && by_like_method
    }

    fn series_name(&self, first: &Self) -> String {
        match self.specimen().filter(|_| self.is_amount() && self.time == "Pt" && self.variant().is_empty()) {
            Some(Specimen::Blood) => first.analyte_name(),
            Some(specimen) => format!("{}, {}", first.analyte_name(), specimen.as_str()),
            None => self.name(),
        }
    }
}

fn same(ours: Option<Specimen>, theirs: Option<Specimen>) -> bool {
    ours.is_some() && ours == theirs
}
