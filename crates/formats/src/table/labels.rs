//! Finds `Label: value` pairs, such as `Patient: Ana`, in the rows around a table.

use chartgate_evidence::spreadsheet::Heading;

use super::cell::Cell;
use super::column::Role;
use super::header::role_of_label;

/// Whether a row among results is a title or a label.
pub(super) fn is_caption(row: &[Cell]) -> bool {
    row.iter().filter(|cell| !cell.text.is_empty()).count() == 1 || is_labelled(row)
}

/// Whether a row among results starts with a label, such as `Patient`, and so is no result.
pub(super) fn is_labelled(row: &[Cell]) -> bool {
    let mut texts = row.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty());
    let Some(first) = texts.next().filter(|first| first.contains(':') || texts.count() == 1) else { return false };
    let label = first.split(':').next().filter(|label| !label.contains(|sign: char| sign.is_ascii_digit()));
    matches!(
        label.and_then(role_of_label),
        Some(Role::Patient | Role::PatientName | Role::Name | Role::Born | Role::Report(Heading::Specimen))
    )
}

/// Each `Label: value` of a row, whether in one cell or two, and each other text without a role.
pub(super) fn parts(row: &[Cell]) -> Vec<(Option<Role>, String)> {
    const PARTS_MAX: usize = 32;
    let texts = row.iter().flat_map(|cell| cell.text.split(['\n', '\t', ';', '|'])).flat_map(|text| text.split("  "));
    let mut texts = texts.map(str::trim).filter(|text| !text.is_empty()).take(PARTS_MAX).peekable();
    let mut parts = Vec::new();
    while let Some(text) = texts.next() {
        let (label, value) = text.split_once(':').map_or((text, ""), |(label, value)| (label.trim(), value.trim()));
        let is_value = |next: &&str| !next.contains(':') && role_of_label(next).is_none();
        let role = role_of_label(label);
        let value = if role.is_some() && value.is_empty() { texts.next_if(is_value) } else { Some(value) };
        match (role, value) {
            (Some(Role::Patient | Role::PatientName | Role::Name), Some(word))
                if word.chars().all(char::is_alphabetic) =>
            {
                // The comma of `Quill, Nora` has cut it in two.
                let rest = texts.next_if(|next| is_value(next) && !next.contains(|sign: char| sign.is_ascii_digit()));
                parts.push((role, rest.map_or_else(|| word.to_owned(), |rest| format!("{word}, {rest}"))));
            }
            (Some(_), Some(value)) => parts.push((role, value.to_owned())),
            _ => parts.push((None, text.to_owned())),
        }
    }
    parts
}
