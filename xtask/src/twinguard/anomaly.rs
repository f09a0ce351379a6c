//! The paper's anomaly baseline: a Laplace-smoothed character Markov model of case-folded text.

use std::collections::{BTreeMap, HashMap, HashSet};

const ORDER: usize = 4;
const DEVIATIONS: f64 = 2.0;

pub struct Detector {
    /// Counts of contexts, and of contexts with the character after them.
    counts: HashMap<Vec<u8>, f64>,
    alphabet: f64,
    loss_max: f64,
}

impl Detector {
    pub fn fit<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut weights: BTreeMap<&str, f64> = BTreeMap::new();
        texts.for_each(|text| *weights.entry(text).or_default() += 1.0);
        let (mut counts, mut alphabet) = (HashMap::new(), HashSet::new());
        for (text, weight) in &weights {
            for gram in padded(text).windows(ORDER + 1) {
                *counts.entry(gram.to_vec()).or_default() += weight;
                *counts.entry(gram[..ORDER].to_vec()).or_default() += weight;
                alphabet.insert(gram[ORDER]);
            }
        }
        let model = Self { counts, alphabet: alphabet.len() as f64, loss_max: f64::INFINITY };
        let losses: Vec<_> = weights.iter().map(|(text, weight)| (model.loss(text), weight)).collect();
        let total: f64 = weights.values().sum();
        let mean = losses.iter().map(|&(loss, weight)| loss * weight).sum::<f64>() / total;
        let variance = losses.iter().map(|&(loss, weight)| (loss - mean).powi(2) * weight).sum::<f64>() / total;
        Self { loss_max: mean + DEVIATIONS * variance.sqrt(), ..model }
    }

    pub fn flags(&self, text: &str) -> bool {
        self.loss(text) > self.loss_max
    }

    fn loss(&self, text: &str) -> f64 {
        let count = |gram: &[u8]| self.counts.get(gram).copied().unwrap_or_default();
        let surprise = |gram: &[u8]| ((count(&gram[..ORDER]) + self.alphabet) / (count(gram) + 1.0)).ln();
        padded(text).windows(ORDER + 1).map(surprise).sum::<f64>() / text.len().max(1) as f64
    }
}

fn padded(text: &str) -> Vec<u8> {
    [0; ORDER].into_iter().chain(text.bytes().map(|byte| byte.to_ascii_lowercase())).collect()
}
