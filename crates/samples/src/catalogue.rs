//! The tests that reports carry, and plausible values for them.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::language::records;

pub(crate) static TESTS: LazyLock<Vec<Test>> =
    LazyLock::new(|| records(include_str!("../data/tests.tsv")).iter().map(|record| Test::new(record)).collect());

pub(crate) const PANELS: [&str; 6] = ["blood", "chemistry", "liver", "lipids", "hormones", "other"];

/// Limits and values are held in the conventional unit.
pub(crate) struct Test {
    pub panel: &'static str,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub conventional: Scale,
    pub si: Scale,
    pub method: &'static str,
    pub names: Vec<&'static str>,
}

/// A unit, with its factor from the conventional one and the decimals printed in it.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub unit: &'static str,
    pub factor: f64,
    pub decimals: usize,
}

/// What the laboratory found for one test.
#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    Measured(f64),
    /// Under the limit of detection, which is given.
    Below(f64),
    Pending,
}

impl Test {
    fn new(record: &[&'static str]) -> Self {
        let decimals = |at: usize| record[at].parse().unwrap_or(0);
        Self {
            panel: record[0],
            low: record[2].parse().ok(),
            high: record[3].parse().ok(),
            conventional: Scale { unit: record[1], factor: 1.0, decimals: decimals(4) },
            si: Scale { unit: record[5], factor: record[6].parse().unwrap_or(1.0), decimals: decimals(7) },
            method: record[8],
            names: record[9..].to_vec(),
        }
    }

    /// The first English name, by which callers ask for the test.
    pub fn key(&self) -> &'static str {
        self.names[0].split('|').next().unwrap_or_default()
    }

    /// Mostly inside the range; about one value in five is a little outside.
    pub fn draw(&self, rng: &mut Rng) -> f64 {
        let low = self.low.or(self.high.map(|high| high * 0.45)).unwrap_or(1.0);
        let high = self.high.unwrap_or(low * 1.8);
        (low + (high - low) * (rng.f64() * 1.3 - 0.12)).max(low * 0.6)
    }
}
