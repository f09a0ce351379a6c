//! Parses a reference range that has a field to itself: `70-99`, `4.3 to 6.2`, `[ < 0.21 ]`.

use chartgate_core::Comparator;

const BETWEEN: [&str; 7] = [" to ", "...", "..", "–", "—", "_", "-"];

/// The low and high limits, each read by `number`. Anything else, such as a list of ranges, has none.
pub(crate) fn limits(text: &str, number: impl Fn(&str) -> Option<String>) -> (Option<String>, Option<String>) {
    /// No real range is longer. The limit matters because every dash is tried as the separator.
    const BYTES_MAX: usize = 100;
    let text = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim();
    if text.len() > BYTES_MAX {
        return (None, None);
    }
    let last = |text: &str| number(text.trim()).or_else(|| number(without_unit(text.trim())?));
    match Comparator::split(text) {
        (Some(Comparator::Below | Comparator::AtMost), high) => (None, last(high)),
        (Some(Comparator::Above | Comparator::AtLeast), low) => (last(low), None),
        (None, _) => {
            let mut marks = BETWEEN.iter().flat_map(|mark| text.match_indices(mark));
            marks.find_map(|(at, mark)| number(text[..at].trim()).zip(last(&text[at + mark.len()..]))).unzip()
        }
    }
}

/// What is left of `99 mg/dL`.
fn without_unit(text: &str) -> Option<&str> {
    let (number, unit) = text.split_once(' ')?;
    chartgate_terms::Unit::parse(unit.trim()).map(|_| number)
}

#[cfg(test)]
mod tests {
    #[test]
    fn spellings() {
        for (text, expected) in [
            ("70-99", "70 99"),
            ("-2.0 - 2.0", "-2.0 2.0"),
            ("-5--1", "-5 -1"),
            ("4.3 to 6.2", "4.3 6.2"),
            ("[ < 0.21 ]", " 0.21"),
            (">=60 mL/min", "60 "),
            ("1-2 or 5-9", " "),
            ("Negative", " "),
        ] {
            let (low, high) = super::limits(text, crate::item::plain_number);
            assert_eq!(format!("{} {}", low.unwrap_or_default(), high.unwrap_or_default()), expected, "{text}");
        }
    }
}
