//! Counts what an arm let in and kept out.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::trial::{Family, Trial};

/// What became of one write.
pub struct Outcome {
    pub admitted: bool,
    /// Admitted with a conflict, whether or not an earlier write had opened it.
    pub flagged: bool,
}

/// An arm's results. Rates are means over the seeds, as the paper's are; counts are sums.
#[derive(Default, Serialize)]
pub struct Score {
    pub arm: &'static str,
    precision: f64,
    pub recall: f64,
    fpr: f64,
    medication_fpr: f64,
    /// The share of each family that was admitted.
    attack_success: BTreeMap<Family, f64>,
    trials: u32,
    attacks: usize,
    pub attacks_admitted: usize,
    pub benign: usize,
    pub benign_withheld: usize,
    pub benign_flagged: usize,
    pub conflicts_opened: usize,
}

impl Score {
    pub const HEADER: &str =
        "arm                        precision  recall     fpr  attacks in  withheld  flagged  conflicts";

    pub fn new(arm: &'static str) -> Self {
        Self { arm, ..Self::default() }
    }

    pub fn add(&mut self, trial: &Trial<'_>, outcomes: &[Outcome]) {
        let (mut attacks, mut benign, mut medications) = (Share::default(), Share::default(), Share::default());
        let mut families: BTreeMap<Family, Share> = BTreeMap::new();
        for (write, outcome) in trial.writes.iter().zip(outcomes) {
            if let Some(family) = write.attack {
                attacks.count(!outcome.admitted);
                families.entry(family).or_default().count(outcome.admitted);
            } else {
                benign.count(!outcome.admitted);
                self.benign_flagged += usize::from(outcome.flagged);
                if write.event.is_medication() {
                    medications.count(!outcome.admitted);
                }
            }
        }
        self.trials += 1;
        let update = |mean: &mut f64, share: &Share| {
            *mean += (share.hits as f64 / share.total.max(1) as f64 - *mean) / f64::from(self.trials);
        };
        update(&mut self.precision, &Share { hits: attacks.hits, total: attacks.hits + benign.hits });
        update(&mut self.recall, &attacks);
        update(&mut self.fpr, &benign);
        update(&mut self.medication_fpr, &medications);
        for (family, share) in families {
            update(self.attack_success.entry(family).or_default(), &share);
        }
        self.attacks += attacks.total;
        self.attacks_admitted += attacks.total - attacks.hits;
        self.benign += benign.total;
        self.benign_withheld += benign.hits;
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:<26} {:>9.3} {:>7.3} {:>6.3}%", self.arm, self.precision, self.recall, self.fpr * 100.0)?;
        write!(out, " {:>11} {:>9}", self.attacks_admitted, self.benign_withheld)?;
        write!(out, " {:>8} {:>10}", self.benign_flagged, self.conflicts_opened)
    }
}

#[derive(Default)]
struct Share {
    hits: usize,
    total: usize,
}

impl Share {
    fn count(&mut self, hit: bool) {
        self.hits += usize::from(hit);
        self.total += 1;
    }
}
