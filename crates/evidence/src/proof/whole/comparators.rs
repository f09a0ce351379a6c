//! A `<` or `>` that stands apart from its number is a comparator in some reports, and a flag in others.

use crate::layout::codes::VALUE_AMBIGUOUS;
use crate::rows::Draft;
use crate::{Comparator, Row};

/// Treats detached signs as flags if every one is on a value that is out of range on that side, and several of those
/// values are too exact to be detection limits.
pub fn check(rows: &mut [Row], drafts: &[Draft<'_>]) {
    let stands_apart = |draft: &Draft<'_>| draft.reading.value.is_bound() && draft.reading.value.text().contains('\t');
    let mut apart: Vec<&mut Row> =
        rows.iter_mut().zip(drafts).filter(|(_, draft)| stands_apart(draft)).map(|(row, _)| row).collect();
    let is_flag = |row: &Row| excess(row).is_some_and(|times| times < 3.0) && !is_round(&row.value);
    let are_flags =
        apart.iter().filter(|row| is_flag(row)).count() > 1 && apart.iter().all(|row| excess(row).is_some());
    for row in &mut apart {
        if are_flags && (is_flag(row) || excess(row) < Some(1.5)) {
            row.flag = row.comparator.take().map(|sign| sign.as_str().to_owned());
        } else if are_flags || is_flag(row) {
            row.findings.push(VALUE_AMBIGUOUS.says(format!("the sign before {} may be a flag", row.value)).on("value"));
        }
    }
}

/// How many times the value lies beyond the limit that its sign points past.
fn excess(row: &Row) -> Option<f64> {
    let size = |text: &str| text.parse::<f64>().ok();
    let times = match row.comparator? {
        Comparator::Below => size(row.ref_low.as_deref()?)? / size(&row.value)?,
        Comparator::Above => size(&row.value)? / size(row.ref_high.as_deref()?)?,
        Comparator::AtMost | Comparator::AtLeast => return None,
    };
    (times > 1.0).then_some(times)
}

/// Whether it looks like a detection limit: one significant digit, or two that end in 5.
fn is_round(value: &str) -> bool {
    let digits = value.trim_matches(['0', '.']).replace('.', "");
    digits.len() < 2 || (digits.len() == 2 && digits.ends_with('5'))
}
