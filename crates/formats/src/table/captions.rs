//! What a sheet's name, the lines above its header and the titles between its rows say of the rows that follow.

use chartgate_evidence::spreadsheet::{self, Heading};
use chartgate_terms::{Specimen, heading};

use super::header::{Role, role_of_label};
use super::people::{Kind, People, TITLES, without_everyday};
use super::remarks::Comments;
use super::rows::{Cell, Row};

/// The column under which [`People`] knows stated identifiers.
const IDENTIFIERS: &str = ":";

#[derive(Default)]
pub(super) struct Captions {
    pub name: Option<String>,
    pub identifier: Option<String>,
    pub born: Option<Cell>,
    pub specimen: Option<String>,
    /// Words that may name another person than the patient.
    pub stranger: Option<String>,
    /// A sheet's name or a page header that is not understood. It counts until the sheet says whose it is.
    pub owner: Option<String>,
    /// Those that bear on the rest of the sheet, and those of the current row.
    pub comments: Comments,
    pub row_comments: Comments,
    pub section: Option<String>,
    pub sheet: Option<String>,
    /// Results have followed since the last caption.
    pub is_used: bool,
}

/// Where a caption stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    SheetName,
    /// In a page's header or footer.
    Margin,
    AboveHeader,
    BetweenRows,
}

impl Captions {
    /// For the first reading of a table. Says whether the row states who the patient is.
    pub fn survey(row: &[Cell], people: &mut People<'_>) -> bool {
        let mut is_identity = false;
        for (role, text) in parts(row) {
            is_identity |= matches!(role, Some(Role::Patient | Role::PatientName | Role::Born));
            match role {
                None => people.see(TITLES, &text, false),
                Some(Role::Patient | Role::Person) => people.see(IDENTIFIERS, &text, true),
                Some(_) => {}
            }
        }
        is_identity
    }

    pub fn read(&mut self, row: &[Cell], position: Position, people: &mut People<'_>) {
        let parts = parts(row);
        let is_alone = parts.len() == 1;
        for (role, text) in parts {
            let is_person = matches!(role, Some(Role::Patient | Role::Person | Role::PatientName | Role::Name));
            if self.is_used && (is_person || people.kind(&text) == Kind::Patient) {
                (self.name, self.identifier, self.born, self.stranger, self.is_used) = Default::default();
            }
            if is_person || people.kind(&text) == Kind::Patient {
                self.owner = None;
            }
            let is_full_name = text.contains(' ') && !text.contains(|sign: char| sign.is_ascii_digit());
            match role {
                Some(_) if is_person && is_full_name => self.name = Some(text),
                Some(Role::PatientName | Role::Name) if people.kind(&text) != Kind::Patient => {
                    self.stranger = Some(text)
                }
                Some(role @ (Role::Patient | Role::Person)) => {
                    self.stranger =
                        people.is_other(IDENTIFIERS, &text, true).then(|| text.clone()).or(self.stranger.take());
                    self.identifier = Some(text).filter(|_| role == Role::Patient);
                }
                Some(Role::Born) => self.born = Some(Cell::text(&text)),
                Some(Role::Report(Heading::Specimen)) => self.specimen = Some(text),
                Some(Role::Panel) => self.section = Some(text),
                Some(_) => {}
                None if people.is_other_title(&text) && !is_section(&text, position, people) => {
                    self.stranger = Some(text)
                }
                None => self.take_title(text, position, is_alone, people),
            }
        }
    }

    /// Takes in a sheet's name and its page headers. `has_others` says that the workbook has several sheets.
    pub fn start_sheet(&mut self, name: Cell, margins: &[Cell], has_others: bool, people: &mut People<'_>) {
        let is_word = |text: &&String| !text.contains([' ', ':']);
        let titles =
            has_others.then_some(&name.text).into_iter().chain(margins.iter().map(|it| &it.text).filter(is_word));
        let owner = titles.into_iter().find(|text| people.may_name_someone(text)).cloned();
        self.read(&[name], Position::SheetName, people);
        self.owner = owner;
        for margin in margins {
            self.read(std::slice::from_ref(margin), Position::Margin, people);
        }
    }

    /// Call it for each row. A comment on anything but a row of results may be about all that follows.
    pub fn take_comments(&mut self, row: &Row, is_in_table: bool, people: &mut People<'_>) {
        let remarks = &row.remarks;
        let is_result = is_in_table && !remarks.comments.is_empty() && !is_caption(&row.cells);
        self.row_comments = Comments::default();
        remarks.loose.iter().for_each(|comment| self.comments.add(comment, people));
        let comments = if is_result { &mut self.row_comments } else { &mut self.comments };
        remarks.comments.iter().for_each(|comment| comments.add(comment, people));
    }

    /// A new table starts. The last one's section is not its own.
    pub fn start_table(&mut self) {
        self.section.take_if(|_| self.is_used);
    }

    fn take_title(&mut self, text: String, position: Position, is_alone: bool, people: &mut People<'_>) {
        let kind = people.kind(&text);
        let telling = without_everyday(&text);
        let is_blood = Specimen::parse_whole(&telling) == Some(Specimen::Blood) && position != Position::BetweenRows;
        let names_specimen = !is_blood && Specimen::parse(&text).or_else(|| heading(&text)?.specimen).is_some();
        let is_no_result = spreadsheet::heading(&telling) == Some(Heading::Range);
        let is_heading = names_specimen || (is_alone && (kind == Kind::Unknown || is_no_result));
        match position {
            _ if kind == Kind::Patient => {}
            Position::SheetName if is_heading => self.sheet = Some(text),
            Position::Margin if names_specimen => self.section = Some(text),
            Position::AboveHeader if is_heading => self.section = Some(text),
            Position::BetweenRows => {
                self.specimen.take_if(|_| self.is_used);
                (self.section, self.is_used) = (Some(text), false);
            }
            _ => {}
        }
    }
}

/// Between rows, one unknown word is more likely a section than a person.
fn is_section(text: &str, position: Position, people: &mut People<'_>) -> bool {
    position == Position::BetweenRows && people.kind(text) == Kind::Unknown && text.starts_with(char::is_lowercase)
}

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
