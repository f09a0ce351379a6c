//! Works out whether a result is abnormal, from its flag or its reference range. With neither, it stays unknown.

use chartgate_terms::{Flag, Number, fold, word_is_normal};

use super::Claim;
use crate::Comparator;

impl Claim {
    /// Whether the result is low, normal, high or abnormal: by its flag or, if it has none, by its reference.
    pub fn interpretation(&self) -> Option<Flag> {
        match self.flag.as_deref().map(Flag::parse) {
            Some(Some(flag)) => Some(flag),
            // An unknown flag means something, so never call the result normal.
            Some(None) => self.against_reference().filter(|place| *place != Flag::Normal),
            None => self.against_reference(),
        }
    }

    fn against_reference(&self) -> Option<Flag> {
        let Some(value) = Number::parse(&self.value) else {
            return against_words(&self.value, self.ref_text.as_deref()?).filter(|_| self.comparator.is_none());
        };
        let [low, high] = [&self.ref_low, &self.ref_high].map(|limit| limit.as_deref().map(Number::parse));
        let place = against_range(self.comparator, value, (low.flatten(), high.flatten()))?;
        let is_unread = [low, high].contains(&Some(None));
        // A value on a one-sided limit is undecided, because `< 5` and `<= 5` are stored alike.
        let on_only_limit = self.comparator.is_none() && low.xor(high) == Some(Some(value));
        (place != Flag::Normal || !(is_unread || on_only_limit)).then_some(place)
    }
}

/// Whether a number is low, normal or high for a range, if that is certain.
pub fn against_range(
    comparator: Option<Comparator>,
    value: Number,
    (low, high): (Option<Number>, Option<Number>),
) -> Option<Flag> {
    low.or(high)?;
    let (under, over) = (low.is_some_and(|low| value < low), high.is_some_and(|high| value > high));
    match comparator {
        None if under => Some(Flag::Low),
        None if over => Some(Flag::High),
        None => Some(Flag::Normal),
        Some(Comparator::Below) if low == Some(value) => Some(Flag::Low),
        Some(Comparator::Above) if high == Some(value) => Some(Flag::High),
        Some(Comparator::Below | Comparator::AtMost) if under => Some(Flag::Low),
        Some(Comparator::Above | Comparator::AtLeast) if over => Some(Flag::High),
        Some(Comparator::Below | Comparator::AtMost) => {
            (!over && low.is_none_or(|low| low == Number::default())).then_some(Flag::Normal)
        }
        Some(Comparator::Above | Comparator::AtLeast) => (!under && high.is_none()).then_some(Flag::Normal),
    }
}

/// `Reactive` against `Non Reactive` is abnormal.
pub fn against_words(value: &str, reference: &str) -> Option<Flag> {
    let is_normal = word_is_normal(value, reference).or_else(|| (fold(value) == fold(reference)).then_some(true))?;
    Some(if is_normal { Flag::Normal } else { Flag::Abnormal })
}

/// Whether `one` says all that `other` does, as `HH` says `H` and `A`.
pub fn flag_implies(one: Flag, other: Flag) -> bool {
    match other {
        Flag::High => one.is_high(),
        Flag::Low => one.is_low(),
        Flag::Abnormal => one != Flag::Normal,
        _ => one == other,
    }
}
