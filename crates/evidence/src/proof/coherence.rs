//! Coherence: the flag, the value, the range, the unit and any second unit agree.

use chartgate_terms::{Flag, Number, convert};

use super::whole::counts_units;
use crate::layout::codes::{FLAG_CONTRADICTS, UNIT_UNEXPECTED, VALUE_IMPLAUSIBLE};
use crate::rows::Draft;
use crate::tokens::ranges;
use crate::{DecimalMark, Finding, Row};

/// Adds a finding to each row whose parts contradict each other. `drafts` and `rows` correspond by index.
pub(super) fn check(rows: &mut [Row], drafts: &[Draft<'_>]) {
    for (at, draft) in drafts.iter().enumerate() {
        let row = &rows[at];
        let first = row.repeats.map(|first| &rows[first]).filter(|first| first.unit != row.unit);
        let doubts = [unit(row, draft), size(row, draft), first.and_then(|first| second_unit(row, first, draft))];
        let contradiction = flag(row);
        rows[at].unconfirmed.extend(doubts.into_iter().flatten());
        rows[at].findings.extend(contradiction);
    }
}

/// A value above its range that is flagged low, or the reverse: one of the three is misprinted or misread.
fn flag(row: &Row) -> Option<Finding> {
    let size = |text: &str| text.parse::<f64>().ok();
    let (printed, value) = (row.flag.as_deref()?, size(&row.value)?);
    let flag = Flag::parse(printed)?;
    let above = row.ref_high.as_deref().and_then(size).is_some_and(|high| value > high);
    let below = row.ref_low.as_deref().and_then(size).is_some_and(|low| value < low);
    // Rounding, or a limit for another age, may leave a normal result a little outside.
    let is_far = row.ref_high.as_deref().and_then(size).is_some_and(|high| high > 0.0 && value > 1.5 * high)
        || row.ref_low.as_deref().and_then(size).is_some_and(|low| low > 0.0 && value < low / 1.5);
    let side = if above { "above" } else { "below" };
    let is_opposite = (above && flag.is_low()) || (below && flag.is_high());
    let is_wrongly_normal = is_far && flag == Flag::Normal && row.comparator.is_none() && row.bands.is_empty();
    (is_opposite || is_wrongly_normal).then(|| {
        FLAG_CONTRADICTS.says(format!("{} is {side} its range, and is flagged {printed}", row.value)).on("flag")
    })
}

fn unit(row: &Row, draft: &Draft<'_>) -> Option<Finding> {
    let unit = row.unit.as_deref().filter(|_| Number::parse(&row.value).is_some())?;
    let message = || format!("the page has {} in {unit}", row.analyte);
    (draft.naming.parsed.fits(unit) == Some(false)).then(|| UNIT_UNEXPECTED.says(message()).on("unit"))
}

/// Flags an implausible value. One near its printed range always passes. If the vocabulary has no limits for the test,
/// it must be a thousand times off.
fn size(row: &Row, draft: &Draft<'_>) -> Option<Finding> {
    let number = Number::parse(&row.value).filter(|_| row.comparator.is_none())?;
    // A viral load may be a million times its limit of detection.
    let is_count = row.unit.as_deref().is_some_and(counts_units) && number.decimals() == 0;
    let band = ranges::own(&draft.reading.bands).filter(|band| band.low.is_some() || !is_count);
    let under = |mark| Some(band?.distance(number.to_f64(), mark));
    let distance = [DecimalMark::Dot, DecimalMark::Comma].into_iter().filter_map(under).reduce(f64::min);
    let possible =
        draft.test(row).filter(|_| !row.as_printed).and_then(|test| test.is_possible(number, row.unit.as_deref()));
    let implausible = match possible {
        Some(possible) => !possible && distance.is_none_or(|distance| distance > 1.0),
        // `-35` is also how some laboratories print an upper limit.
        None if distance.is_none() && row.earlier => number.to_f64() < 0.0,
        None => distance.is_some_and(|distance| distance > 3.0) && number.to_f64() != 0.0,
    };
    implausible.then(|| VALUE_IMPLAUSIBLE.says(format!("the page has {} {}", row.analyte, shown(row))).on("value"))
}

/// A second unit that does not convert from the first may belong to another test.
fn second_unit(row: &Row, first: &Row, draft: &Draft<'_>) -> Option<Finding> {
    let test = draft.test(row)?;
    let unit = |row: &Row| test.read_unit(row.unit.as_deref()?);
    let (value, other) = (Number::parse(&row.value)?, Number::parse(&first.value)?);
    let expected = convert(other, &unit(first)?, &unit(row)?, Some(&test))?.to_f64();
    let rounding = |number: Number| 0.1_f64.powi(number.decimals() as i32) / number.to_f64().abs();
    let apart = (expected / value.to_f64() - 1.0).abs() > 0.1 + rounding(value) + rounding(other);
    apart.then(|| VALUE_IMPLAUSIBLE.says(format!("the page has {} and {}, which differ", shown(first), shown(row))))
}

fn shown(row: &Row) -> String {
    format!("{} {}", row.value, row.unit.as_deref().unwrap_or_default()).trim().to_owned()
}
