//! HL7 v2's data types: the value of an OBX, a coded name, a time.

use chartgate_core::{Claim, When, units_differ};
use chartgate_terms::Unit;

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
        "SN" if field.repeats().all(is_structured) => listed(&structured),
        "SN" => return Err(Item::error("the structured number is not COMPARATOR^NUMBER^SEPARATOR^NUMBER")),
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

/// The zone at the end of a time, in ISO spelling.
pub(super) fn zone(field: Field<'_>) -> Option<String> {
    time(field).ok()??.get(CLOCK_BYTES..).and_then(filled)
}

/// An ISO time with `zone`, if it has a time of day and no zone of its own.
pub(super) fn zoned(time: String, zone: Option<&str>) -> String {
    if time.len() == CLOCK_BYTES { time + zone.unwrap_or_default() } else { time }
}

const CLOCK_BYTES: usize = "2024-03-14T08:30:00".len();

/// OBX-6 is a coded element, whose code may be a unit or a number in some vocabulary.
pub(super) fn unit(field: Field<'_>) -> Option<String> {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((text, code)) = field.at(2).and_then(|text| Some((text, field.at(1)?))) else {
        return [1, 2, 4, 5, 9].into_iter().find_map(|at| field.at(at));
    };
    // Senders forget to escape the sign in `10^9/L`, `kg/m^2` and `10^6/mm^3`.
    let mut whole = code.clone();
    for next in (2..).map_while(|at| field.at(at)) {
        if !is_exponent(&whole, &next) {
            break;
        }
        whole = format!("{whole}^{next}");
    }
    if whole != code {
        return Some(whole);
    }
    let is_unit = |text: &String| !is_number(text) && Unit::parse(text).is_some();
    let known = [Some(code.clone()), Some(text.clone()), field.at(4), field.at(5)].into_iter().flatten().find(is_unit);
    known.or(Some(if is_number(&code) { text } else { code }))
}

/// Whether `next` is an exponent that an unescaped `^` cut from `before`, and not the unit's display text.
fn is_exponent(before: &str, next: &str) -> bool {
    let digits = next.trim_start_matches('-');
    let rest = digits.trim_start_matches(|sign: char| sign.is_ascii_digit());
    // `m^2/s` goes on after its power, and `K/uL^1000/uL` is a unit and its text.
    let is_small = digits.starts_with(['2', '3']) || next.starts_with('-');
    let may_go_on = before.ends_with('m') && !rest.contains('*');
    match digits.len() - rest.len() {
        1 | 2 if before.ends_with("10") => true,
        1 => is_small && before.ends_with(char::is_alphabetic) && (rest.is_empty() || may_go_on),
        _ => false,
    }
}

pub(super) fn unclear_unit(field: Field<'_>, analyte: &str) -> Vec<String> {
    let differing = field.at(2).and_then(|text| {
        let code = field.at(1).filter(|code| Some(code) == unit(field).as_ref())?;
        units_differ(analyte, &code, &text).then(|| format!("its unit is given as both {code:.40} and {text:.40}"))
    });
    differing.into_iter().collect()
}

/// Whether an SN value is well formed. Without its separator, two numbers would run together.
fn is_structured(value: Field<'_>) -> bool {
    let has_digit = |at| value.at(at).is_some_and(|part| part.contains(|sign: char| sign.is_ascii_digit()));
    let runs_on = value.at(2).is_some() && (has_digit(1) || has_digit(3));
    let is_parted = value.at(3).is_some() || value.at(2).is_none();
    !runs_on && (is_parted || value.at(4).is_none()) && value.at(5).is_none()
}

/// Comparator, number, separator and second number: `<^0.5`, `^1^:^128`, `^2^+`.
fn structured(value: Field<'_>) -> Option<String> {
    let sign = value.at(1).filter(|sign| sign != "=");
    filled(&[sign, value.at(2), value.at(3), value.at(4)].into_iter().flatten().collect::<String>())
}
