//! Units as laboratories print them.

mod atoms;
mod dimension;
mod grammar;

use std::cell::RefCell;
use std::collections::VecDeque;

pub use self::dimension::{Base, Dimension};
pub use self::grammar::Unit;
use crate::forget::is_forgotten;

const RECENT_MAX: usize = 16;

thread_local! {
    /// Cached, because checking one result parses its unit several times, and results share a few units.
    static RECENT: RefCell<VecDeque<(String, Unit)>> = const { RefCell::new(VecDeque::new()) };
}

/// Whether it is a word such as `million` or `lakhs`. A single letter is more often a mark.
pub fn is_multiplier(word: &str) -> bool {
    word.len() > 2 && !is_forgotten(word) && atoms::multiplier(crate::fold::fold(word).trim_end_matches('.')).is_some()
}

impl Unit {
    /// `None` unless the whole text is a unit. `G/L` is read as 10⁹/L; [`crate::Test::read_unit`] uses the test to tell
    /// that from grams.
    pub fn parse(printed: &str) -> Option<Self> {
        if is_forgotten(printed) {
            return None;
        }
        RECENT.with_borrow_mut(|recent| {
            if let Some((_, unit)) = recent.iter().find(|(text, _)| text == printed) {
                return Some(unit.clone());
            }
            let unit = grammar::parse(printed)?;
            recent.truncate(RECENT_MAX - 1);
            recent.push_front((printed.to_owned(), unit.clone()));
            Some(unit)
        })
    }

    /// As [`Self::parse`], for a text that is known to be a unit. Elsewhere `IV` and `Units` are words.
    pub fn parse_stated(printed: &str) -> Option<Self> {
        Self::parse(printed).or_else(|| {
            let is_annotation = printed.starts_with('{') && printed.find('}') == Some(printed.len() - 1);
            Self::parse(match printed.to_lowercase().trim_matches(['[', ']', '{', '}']) {
                "titer" | "dils" => "titer",
                "in_us" | "in" => "inch",
                "gpl" | "gpl u" | "gpl units" | "gpl-u" | "gpl'u" => "GPL/mL",
                "mpl" | "mpl u" | "mpl units" | "mpl-u" | "mpl'u" => "MPL/mL",
                // A signal over the assay's cut-off, or its own units, which convert to nothing.
                "indice" | "índice" | "ai" | "isr" | "iv" | "ev" | "index val" | "index_val" | "u" | "units" | "au"
                | "(calc)" | "calc" | "sgu" | "smu" | "sau" | "flu" | "cu" | "liv" | "arb'u" => "index",
                // In UCUM, words in braces are no unit at all.
                word if is_annotation || word == "ph" => "index",
                _ => return None,
            })
        })
    }

    pub fn ucum(&self) -> &str {
        &self.ucum
    }

    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// Its size in grams, moles, litres, seconds, metres, pascals and enzyme units.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// Whether both are spellings of one unit, as `/nl` and `10^9/L` are.
    pub fn same_as(&self, other: &Self) -> bool {
        self.dimension == other.dimension && (self.scale / other.scale - 1.0).abs() < 1e-9 && self.shares_basis(other)
    }

    /// What the amount is of, or per: `FEU`, `creat`.
    pub fn basis(&self) -> Option<&'static str> {
        self.basis
    }

    /// False for `FEU` against `DDU`, and for per gram of creatinine against per gram of haemoglobin.
    pub(crate) fn shares_basis(&self, other: &Self) -> bool {
        self.basis.zip(other.basis).is_none_or(|(ours, theirs)| ours == theirs)
    }
}
