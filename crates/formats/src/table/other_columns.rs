//! Columns that hold no part of a result. Each is known to be harmless, or its cells are looked at.

use chartgate_core::Write;
use chartgate_evidence::spreadsheet::Heading;
use chartgate_terms::{Flag, Specimen, fold, heading, word_result};

use super::header::{Column, Role};
use super::notation;
use super::people::{Kind, People, is_listed, words};
use super::rows::Cell;

/// A title with one of these words says whose result it is.
const PERSON: &str = "member client resident owner who whose child kid baby participant employee student athlete donor \
    individual relative relation relationship dependent dependant beneficiary insured user pet";
const PANEL: &str = "panel profile battery category section department group order orderable testgroup";
/// These say who, where or how, or number something that is not a person.
const HARMLESS: &str = "id no nr num number code index row seq accession barcode lab laboratory provider physician doctor \
    clinician orderer ordering ordered requester requested performer performing by technician facility clinic hospital \
    location ward room institution organization organisation method instrument analyzer analyser device date time age \
    sex gender fasting price cost url link file page confidence encounter visit change trend delta previous target \
    optimal priority insurance address phone email";
/// In a cell, or in the title over a `yes`, these may take the row back.
const VOIDING: &str = "cancelled canceled deleted void voided invalid rejected withdrawn retracted superseded error \
    erroneous wrong qc control calibrator dummy training demo exclude excluded ignore";

/// The role of a title that names no part of a result.
pub(super) fn role(title: &str) -> Option<Role> {
    let folded = fold(title);
    let has = |list| words(&folded).any(|word| is_listed(list, word));
    let is_only =
        |list| words(&folded).all(|word| is_listed(list, word) || is_listed("name test lab description", word));
    if has(PERSON) {
        Some(Role::Person)
    } else if has(PANEL) && is_only(PANEL) {
        Some(Role::Panel)
    } else {
        (has(HARMLESS) && !has(VOIDING)).then_some(Role::Harmless)
    }
}

/// Whether a column's cells may be people's names, and whether its title says that they are.
pub(super) fn may_hold_people(column: &Column) -> Option<bool> {
    match column.role {
        Some(Role::Person) => Some(true),
        None | Some(Role::Report(Heading::Other)) => Some(false),
        _ => None,
    }
}

/// Holds the write, or returns words that it stands under. `is_identified` says that its row names its patient.
pub(super) fn judge(
    (column, cell): (&Column, &Cell),
    write: &mut Write,
    is_identified: bool,
    people: &mut People<'_>,
) -> Option<String> {
    let (title, text) = (column.title.text.as_str(), cell.text.as_str());
    let is_known = match column.role {
        None | Some(Role::Person) => false,
        Some(Role::Harmless | Role::Note | Role::Report(Heading::Other | Heading::Specimen)) => true,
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
    if may_hold_people(column).is_some_and(|is_person| !is_identified && people.is_other(title, text, is_person)) {
        return hold("may be another person");
    }
    let folded = fold(text);
    let is_yes = is_listed("yes y true 1 x ja oui si", &folded);
    let is_void = |text: &str| words(text).any(|word| is_listed(VOIDING, word));
    if !is_known && (is_void(&folded) || (is_yes && is_void(&fold(title)))) {
        return hold("may mean that the row is no result");
    }
    if !text.contains(char::is_alphabetic) || column.role == Some(Role::Person) {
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
        || people.kind(text) == Kind::Patient;
    (!is_harmless).then(|| format!("{title}: {text}"))
}
