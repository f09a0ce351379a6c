//! The fields that items of every kind have: dates, a status, labels and codes.

use chartgate_evidence::claim::Kind;

use super::column::Column;
use super::dates;
use super::reading::{Reading, Status};
use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// Takes one such field from the start of `rest`, and returns its length.
pub fn step(reading: &mut Reading, kind: Kind, column: Column, text: &Text, rest: &[Token]) -> Option<usize> {
    let first = rest.first()?;
    if let Some(length) = dates::step(reading, kind, column, text, rest) {
        return Some(length);
    }
    // `Complete heart block` and `decreased vision` have no status.
    let is_of_name = |status: &Status| {
        kind != Kind::Medication && (first.is(Sense::Change) || kind == Kind::Diagnosis && *status == Status::Completed)
    };
    if let Some(status) = Status::of(first).filter(|status| !is_of_name(status)) {
        reading.set_status(kind, status, &text.show_one(first));
        return Some(1);
    }
    let has_colon = rest.get(1).is_some_and(|next| next.is_mark(":"));
    match first.value(Sense::Label) {
        Some("aside") => {
            let colon = usize::from(has_colon);
            let value = rest[1 + colon..].iter().take_while(|token| token.is_mark("#")).count();
            let number = rest.get(1 + colon + value).is_some_and(|token| !token.is_word());
            (has_colon || number).then_some(1 + colon + value + usize::from(number))
        }
        Some("range") if has_colon && kind == Kind::Lab => {
            Some(2 + rest[2..].iter().take_while(|it| !it.starts_line && !it.is_cue() && !it.is_mark(",;)")).count())
        }
        Some(_) if has_colon && !first.is_cue() => Some(2),
        _ => code(rest).filter(|_| kind == Kind::Diagnosis),
    }
}

/// The length of an ICD-10 code such as `E11.9`. `B12` and `T12` are other things, unless they stand apart.
fn code(rest: &[Token]) -> Option<usize> {
    let [open, letter, digits, after @ ..] = rest else { return None };
    let is_code = letter.capital
        && letter.text.len() == 1
        && digits.is_number()
        && digits.joined
        && digits.text.split('.').next()?.len() == 2;
    (open.is_mark("([,-") && is_code && after.first().is_none_or(|next| next.is_mark(")],;"))).then_some(3)
}
