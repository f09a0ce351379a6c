//! HL7 v2's data types: the value of an OBX, a coded name, a time.

use chartgate_core::{Claim, When};

use super::message::{Field, Segment};
use crate::Item;
use crate::item::{filled, result_of};

/// The value of OBX-5. Repeats, and the segments after the first, are joined.
pub(super) fn read(segments: &[Segment<'_>]) -> Result<Option<Claim>, Item> {
    let (kind, field) = (segments[0].field(2).raw, segments[0].field(5));
    let listed =
        |each: &dyn Fn(Field<'_>) -> Option<String>| field.repeats().filter_map(each).collect::<Vec<_>>().join("; ");
    let value = match kind {
        "RP" => return Err(Item::skip("it points to a file elsewhere, which is not fetched")),
        "NA" | "MA" | "CD" => return Err(Item::skip("a waveform is not a single result")),
        "CE" | "CWE" | "CNE" | "CF" => listed(&name),
        "SN" => listed(&structured),
        "DT" | "TS" | "DTM" => time(field)?.unwrap_or_default(),
        "TX" | "FT" => {
            let lines: Vec<_> = segments.iter().map(|obx| lines(obx.field(5)).unwrap_or_default()).collect();
            lines.join("\n")
        }
        _ => listed(&|repeat| repeat.text()),
    };
    Ok(filled(&value).map(|value| result_of(&value)))
}

/// A text whose repeats are its lines.
pub(super) fn lines(field: Field<'_>) -> Option<String> {
    filled(&field.repeats().map(|line| line.text().unwrap_or_default()).collect::<Vec<_>>().join("\n"))
}

/// The words of a coded element, or else its code.
pub(super) fn name(coded: Field<'_>) -> Option<String> {
    // Some senders leave the text out and put the coding system in its place.
    let words = [2, 5, 9].into_iter().filter_map(|at| coded.at(at)).find(|words| words != "LN");
    words.or_else(|| coded.at(1)).or_else(|| coded.at(4))
}

/// `YYYY[MM[DD[HH[MM[SS[.S]]]]]][+ZZZZ]` in ISO spelling.
pub(super) fn time(field: Field<'_>) -> Result<Option<String>, Item> {
    let Some(text) = field.at(1) else { return Ok(None) };
    let (local, zone) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let digits = local.split_once('.').map_or(local, |(whole, _)| whole);
    let is_sound = text.is_ascii() && matches!(digits.len(), 4 | 6 | 8 | 10 | 12 | 14) && matches!(zone.len(), 0 | 5);
    let iso = is_sound.then(|| {
        let has_clock = digits.len() > 8;
        let digits = if has_clock { format!("{digits:0<14}") } else { digits.to_owned() };
        let mut iso = digits[..4].to_owned();
        for (mark, at) in "--T::".chars().zip((4..digits.len()).step_by(2)) {
            iso.push(mark);
            iso.push_str(&digits[at..at + 2]);
        }
        if has_clock && !zone.is_empty() { format!("{iso}{}:{}", &zone[..3], &zone[3..]) } else { iso }
    });
    let valid = iso.filter(|iso| When::parse(iso).is_some());
    valid.map(Some).ok_or_else(|| Item::error("a date is not in HL7's form, YYYYMMDD[HHMM[SS]][+ZZZZ]"))
}

/// Comparator, number, separator and second number: `<^0.5`, `^1^:^128`, `^2^+`.
fn structured(value: Field<'_>) -> Option<String> {
    let sign = value.at(1).filter(|sign| sign != "=");
    filled(&[sign, value.at(2), value.at(3), value.at(4)].into_iter().flatten().collect::<String>())
}
