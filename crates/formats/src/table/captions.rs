//! Tracks what a sheet's name, the lines above its header and the titles between its rows say about the rows below.

use chartgate_evidence::spreadsheet::{self, Heading};
use chartgate_terms::{Specimen, heading};

use super::cell::{Cell, Row};
use super::column::Role;
use super::labels::{is_caption, parts};
use super::people::{NameKind, People, TITLES, without_everyday};
use super::remarks::Comments;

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
    /// A sheet name or page header that may be another person's name. It applies until the sheet says whose it is.
    pub owner: Option<String>,
    /// The comments that apply to the rest of the sheet. The next field has those of the current row.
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
    /// Records a caption's names during the first pass. Returns whether the row says who the patient is.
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
            if self.is_used && (is_person || people.kind(&text) == NameKind::Patient) {
                (self.name, self.identifier, self.born, self.stranger, self.is_used) = Default::default();
            }
            if is_person || people.kind(&text) == NameKind::Patient {
                self.owner = None;
            }
            let is_full_name = text.contains(' ') && !text.contains(|sign: char| sign.is_ascii_digit());
            match role {
                Some(_) if is_person && is_full_name => self.name = Some(text),
                Some(Role::PatientName | Role::Name) if people.kind(&text) != NameKind::Patient => {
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

    /// Starts a new table, which does not inherit the previous table's section.
    pub fn start_table(&mut self) {
        self.section.take_if(|_| self.is_used);
    }

    fn take_title(&mut self, text: String, position: Position, is_alone: bool, people: &mut People<'_>) {
        let kind = people.kind(&text);
        let telling = without_everyday(&text);
        let is_blood = Specimen::parse_whole(&telling) == Some(Specimen::Blood) && position != Position::BetweenRows;
        let names_specimen = !is_blood && Specimen::parse(&text).or_else(|| heading(&text)?.specimen).is_some();
        let is_no_result = spreadsheet::heading(&telling) == Some(Heading::Range);
        let is_heading = names_specimen || (is_alone && (kind == NameKind::Unknown || is_no_result));
        match position {
            _ if kind == NameKind::Patient => {}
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
    position == Position::BetweenRows && people.kind(text) == NameKind::Unknown && text.starts_with(char::is_lowercase)
}
