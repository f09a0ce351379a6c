//! Checks the columns that are not part of a result, in case they name another person, void the row or give a specimen.

use chartgate_core::Write;
use chartgate_evidence::spreadsheet::Heading;
use chartgate_terms::{Flag, Specimen, fold, heading, word_result};

use super::cell::Cell;
use super::column::{Column, Role};
use super::notation;
use super::people::{NameKind, People, is_listed, words};
use crate::item::is_loinc_code;
use crate::specimen::StatedSpecimen;

/// A title with one of these words says whose result it is.
const PERSON: &str = "member client resident owner who whose child kid baby participant employee student athlete donor \
    individual relative relation relationship dependent dependant beneficiary insured user pet ssn nhs";
/// One of these with a word from `NUMBERS` does the same, as in `hospital number`.
const REGISTERS: &str = "hospital chart medical health national insurance card folder citizen social passport";
const NUMBERS: &str = "id no nr num number identifier";
const TRAITS: &str = "sex gender email";
const PANEL: &str = "panel profile battery category section department group order orderable testgroup";
/// These say who, where or how, or number something that is not a person.
const HARMLESS: &str = "id no nr num number code index row seq accession barcode lab laboratory provider physician doctor \
    clinician orderer ordering ordered requester requested performer performing by technician facility clinic hospital \
    location ward room institution organization organisation method instrument analyzer analyser device date time age \
    site fasting price cost url link file page confidence encounter visit change trend delta previous target \
    optimal priority insurance address phone";
/// One of these in a cell, or in the title over a `yes`, may void the row.
const VOIDING: &str = "cancelled canceled deleted void voided invalid rejected withdrawn retracted superseded error \
    erroneous wrong qc control calibrator dummy training demo exclude excluded ignore";

/// These may void the row even in a comment.
const RETRACTING: &str = "deleted void voided invalid withdrawn retracted erroneous wrong disregard";
/// A `no` under one of these titles may void the row.
const AFFIRMING: &str = "valid verified confirmed validated done performed include included";

/// The role of a title that names no part of a result.
pub(super) fn role(title: &str) -> Option<Role> {
    let folded = fold(title);
    let has = |list| words(&folded).any(|word| is_listed(list, word));
    let is_only =
        |list| words(&folded).all(|word| is_listed(list, word) || is_listed("name test lab description", word));
    if has(PERSON) || (has(REGISTERS) && has(NUMBERS)) || folded == "for" {
        Some(Role::Person)
    } else if has(TRAITS) && is_only(TRAITS) {
        Some(Role::PersonalDetail)
    } else if has(PANEL) && is_only(PANEL) {
        Some(Role::Panel)
    } else {
        (has(HARMLESS) && !has(VOIDING)).then_some(Role::Harmless)
    }
}

/// `None` if the column cannot hold people's names. Otherwise, whether its title says that it does.
pub(super) fn may_hold_people(column: &Column) -> Option<bool> {
    match column.role {
        Some(Role::Person | Role::PersonalDetail) => Some(true),
        None | Some(Role::Report(Heading::Other)) => Some(false),
        _ => None,
    }
}

/// Whether a cell is a number or a code, under a title that does not say of what.
pub(super) fn may_number_people(column: &Column, cell: &Cell) -> bool {
    let is_code = || {
        cell.text.len() > 3
            && cell.text.contains(|sign: char| sign.is_ascii_digit())
            && cell.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !notation::is_date(cell)
    };
    match column.role {
        None => is_code(),
        Some(Role::Harmless | Role::Report(Heading::Other)) => column.title.text.eq_ignore_ascii_case("id"),
        _ => false,
    }
}

/// Checks one cell of such a column. It may add a reason to hold the write, or return text to apply as a heading.
/// `is_identified` says that the row names its patient.
pub(super) fn judge(
    (column, cell): (&Column, &Cell),
    write: &mut Write,
    is_identified: bool,
    people: &mut People<'_>,
) -> Option<String> {
    let (title, text) = (column.title.text.as_str(), cell.text.as_str());
    let is_known = match column.role {
        None | Some(Role::Person) => false,
        Some(Role::Harmless | Role::PersonalDetail | Role::Note | Role::Report(Heading::Other | Heading::Specimen)) => {
            true
        }
        Some(_) => return None,
    };
    let mut hold = |why: &str| {
        if write.unclear.len() < 4 {
            write
                .unclear
                .push(format!("\"{text:.60}\" in the column \"{title:.60}\" {why}; if not, use --ignore-column"));
        }
        None
    };
    let mut is_other = || match column.role {
        Some(Role::PersonalDetail) => people.has_several(title),
        _ if may_number_people(column, cell) => people.is_other_number(title, text),
        _ => may_hold_people(column).is_some_and(|is_person| people.is_other(title, text, is_person)),
    };
    if !is_identified && is_other() {
        return hold("may be another person");
    }
    let folded = fold(text);
    let is_yes = is_listed("yes y true 1 x ja oui si", &folded);
    let is_void = |text: &str| words(text).any(|word| is_listed(VOIDING, word));
    let is_denied = is_listed("no n false 0 nein non", &folded) && is_listed(AFFIRMING, &fold(title));
    let is_retracted = column.role == Some(Role::Note)
        && (words(&folded).any(|word| is_listed(RETRACTING, word)) || folded.contains("in error"));
    if is_denied || is_retracted || (!is_known && is_void(&folded)) || (is_yes && is_void(&fold(title))) {
        return hold("may mean that the row is no result");
    }
    if is_loinc_code(text) {
        write.apply_other_code(text);
    }
    if !text.contains(char::is_alphabetic) || column.role == Some(Role::Person) {
        // SNOMED CT's are the only codes for specimens that are all digits.
        if let Some(StatedSpecimen::Words(words)) =
            StatedSpecimen::of(&[], &[text.to_owned()]).filter(|_| text.len() > 6)
        {
            write.apply_description(&words);
        }
        return None;
    }
    let understood = heading(text);
    if Specimen::parse(text).or(understood.and_then(|it| it.specimen)).is_some_and(|specimen| !specimen.is_blood()) {
        return Some(if column.role == Some(Role::Note) { format!("{title}: {text}") } else { text.to_owned() });
    }
    let is_code = !text.contains(' ') && text.contains(|sign: char| sign.is_ascii_digit());
    let is_harmless = is_known
        || understood.is_some()
        || is_code
        || is_listed("no n false none n/a na null", &folded)
        || notation::is_date(cell)
        || Flag::parse(text).is_some()
        || word_result(text).is_some()
        || people.kind(text) == NameKind::Patient;
    (!is_harmless).then(|| format!("{title}: {text}"))
}
