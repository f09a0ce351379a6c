//! A header row: what each column holds, and so which way the table runs.

use chartgate_evidence::spreadsheet::{self, Heading};
use chartgate_terms::{Unit, fold, is_test_name};

use super::cell::{Cell, CellType};
use super::column::{Column, Role};
use super::people::{is_listed, words};
use super::{notation, other_columns};

pub(super) struct Header {
    pub columns: Vec<Column>,
    pub shape: Shape,
    /// The first column of each table, if several stand side by side.
    pub starts: Vec<usize>,
    roles: Vec<(Role, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    OneResultPerRow,
    DatesAcross,
    TestsAcross,
}

/// Headings that reports do not have, without case, spaces or punctuation.
const TITLES: &[(Role, &[&str])] = &[
    (Role::Patient, &["patient", "patientid", "patientidentifier", "patientnumber", "patientno", "mrn", "pid"]),
    (Role::Patient, &["medicalrecordnumber", "subject", "subjectid", "personid", "nhsnumber", "patientennummer"]),
    (Role::Patient, &["patientenid", "patientennr", "paciente", "idpaciente", "idpatient", "paziente", "pacjent"]),
    (Role::PatientName, &["patientname", "fullname", "person", "firstname", "lastname", "givenname", "familyname"]),
    (Role::PatientName, &["surname", "forename", "patientenname", "vorname", "nachname", "prenom", "apellidos"]),
    (Role::Born, &["dob", "dateofbirth", "birthdate", "born", "geburtsdatum", "datedenaissance", "fechadenacimiento"]),
    (Role::Name, &["name", "nom", "nombre", "nome", "naam"]),
    (Role::Time, &["time", "uhrzeit", "zeit", "heure", "hora", "ora", "tijd"]),
    (Role::Comparator, &["comparator", "operator", "qualifier", "sign"]),
    (Role::Loinc, &["loinc", "loinccode"]),
    (Role::Status, &["status", "resultstatus"]),
    (Role::Note, &["note", "notes", "comment", "comments", "remark", "remarks", "bemerkung", "kommentar"]),
    (Role::Report(Heading::Test), &["labname", "analytename", "componentname", "observationname"]),
    (Role::Report(Heading::Value), &["labresult", "labvalue", "numericvalue", "valuenum", "inrange", "outofrange"]),
    (Role::Report(Heading::Unit), &["resultunit", "resultunits", "valueunit", "valueuom"]),
    (Role::Report(Heading::Flag), &["abnormal"]),
    (Role::Report(Heading::Low), &["referencerangelow", "refrangelow", "refrangelower", "lowerreference"]),
    (Role::Report(Heading::High), &["referencerangehigh", "refrangehigh", "refrangeupper", "upperreference"]),
    (Role::Report(Heading::Date), &["timestamp", "observationdate", "effectivedate", "labdate", "day"]),
];

/// The fields of a write that have no heading in a report.
const FIELDS: [&str; 18] = [
    "kind",
    "drug",
    "dose",
    "route",
    "frequency",
    "duration",
    "start",
    "end",
    "condition",
    "onset",
    "procedure",
    "performed",
    "substance",
    "reaction",
    "episode",
    "accession",
    "origin",
    "exported_by",
];

impl Header {
    pub fn parse(cells: &[Cell]) -> Option<Self> {
        let respelled = as_fields(cells);
        let cells = respelled.as_deref().unwrap_or(cells);
        let has_kinds = cells.iter().any(|cell| cell.text == "kind");
        let is_export = cells.iter().any(|cell| cell.text == "exported_by");
        let mut columns: Vec<Column> = cells.iter().map(|cell| Column::parse(cell, has_kinds, is_export)).collect();
        let has = |columns: &[Column], role| columns.iter().any(|column| column.role == Some(role));
        // `Name, Ben Holt, DOB, 1971-02-03` is a caption.
        if columns.windows(2).any(|pair| pair[0].role == Some(Role::Born) && pair[1].role == Some(Role::Dated))
            && columns.iter().filter(|column| column.role == Some(Role::Dated)).count() == 1
        {
            return None;
        }
        let (test, value) = (Role::Report(Heading::Test), Role::Report(Heading::Value));
        let is_dated = [Heading::Collected, Heading::Date].iter().any(|date| has(&columns, Role::Report(*date)));
        let tests_across = is_dated && has(&columns, Role::Tested) && !has(&columns, value) && !has(&columns, test);
        let name = if has(&columns, test) || tests_across { Role::PatientName } else { test };
        columns.iter_mut().filter(|column| column.role == Some(Role::Name)).for_each(|column| column.role = Some(name));
        // With dates across, the corner above the tests is often left empty.
        if !has(&columns, test) && has(&columns, Role::Dated) && columns.first()?.title.text.is_empty() {
            let corner = columns.iter().take_while(|column| column.title.text.is_empty()).count() - 1;
            columns[corner].role = Some(test);
        }
        let shape = match (has(&columns, test), has(&columns, value), has(&columns, Role::Dated)) {
            (true, true, false) => Shape::OneResultPerRow,
            (true, _, true) => Shape::DatesAcross,
            _ if tests_across => Shape::TestsAcross,
            _ if has_kinds && columns.iter().filter(|column| column.role == Some(Role::Field)).count() > 1 => {
                Shape::OneResultPerRow
            }
            _ => return None,
        };
        let roles = columns.iter().enumerate().filter_map(|(at, column)| Some((column.role?, at))).collect();
        Some(Self { starts: table_starts(&columns), columns, shape, roles })
    }

    /// Leaves out the columns with these titles.
    pub fn without(mut self, titles: &[String]) -> Self {
        for (at, column) in self.columns.iter_mut().enumerate() {
            if titles.iter().any(|title| title.eq_ignore_ascii_case(&column.title.text)) {
                column.role = Some(Role::Derived);
                self.roles.retain(|(_, place)| *place != at);
            }
        }
        self
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles.iter().any(|(known, _)| *known == role)
    }

    pub fn understood(&self) -> usize {
        self.roles.len()
    }

    /// The cells of a row that have this role and are not empty, with their columns.
    pub fn cells<'a>(&'a self, role: Role, row: &'a [Cell]) -> impl Iterator<Item = (&'a Column, &'a Cell)> {
        let places = self.roles.iter().filter(move |(known, _)| *known == role);
        places.filter_map(|(_, at)| Some((&self.columns[*at], row.get(*at).filter(|cell| !cell.text.is_empty())?)))
    }

    pub fn cell<'a>(&'a self, role: Role, row: &'a [Cell]) -> Option<&'a Cell> {
        self.cells(role, row).next().map(|(_, cell)| cell)
    }

    /// As [`Self::cell`]. If each result column has its own unit or range column, returns the one that goes with
    /// `value`.
    pub fn cell_for<'a>(&'a self, role: Role, row: &'a [Cell], value: &Column) -> Option<&'a Cell> {
        let places = |role| self.roles.iter().filter(move |(known, _)| *known == role).map(|(_, at)| *at);
        let values = || places(Role::Report(Heading::Value));
        let pair = values().zip(places(role)).find(|(at, _)| std::ptr::eq(&self.columns[*at], value));
        match pair.filter(|_| values().count() > 1 && values().count() == places(role).count()) {
            Some((_, at)) => row.get(at).filter(|cell| !cell.text.is_empty()),
            None => self.cell(role, row),
        }
    }

    /// Whether a decimal comma may have split a result across two cells. The sign is digits after a whole number, in a
    /// note, unit or flag column or in a row longer than the header.
    pub fn may_be_split(&self, row: &[Cell]) -> bool {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let is_out_of_place = |column: &Column, digits: &str| match column.role {
            Some(Role::Report(Heading::Unit | Heading::Flag)) => !matches!(digits, "0" | "1"),
            role => role == Some(Role::Note),
        };
        let is_long = row.len() > self.columns.len();
        self.columns.iter().zip(row.windows(2)).enumerate().any(|(at, (column, pair))| {
            matches!(column.role, Some(Role::Report(Heading::Value) | Role::Tested | Role::Dated))
                && pair.iter().all(|cell| cell.cell_type == CellType::Text)
                && is_digits(pair[0].text.trim_start_matches(['<', '>', '=', '-', ' ']))
                && is_digits(&pair[1].text)
                && (is_long || self.columns.get(at + 1).is_some_and(|next| is_out_of_place(next, &pair[1].text)))
        })
    }

    /// Whether it is certainly a header. A date beside a test's name could also be a row of results.
    pub fn is_plain(&self) -> bool {
        let is_titled =
            |column: &Column| column.role == Some(Role::Report(Heading::Test)) && !column.title.text.is_empty();
        !(self.has(Role::Dated) && self.has(Role::Tested))
            && (self.shape == Shape::TestsAcross || self.columns.iter().any(is_titled))
    }

    /// Takes a row that holds only the columns' units, and says whether it was one.
    pub fn take_units(&mut self, row: &[Cell]) -> bool {
        fn bare(cell: &Cell) -> &str {
            cell.text.trim_matches(['(', ')', '[', ']'])
        }
        let is_unit = |cell: &Cell| Unit::parse(bare(cell)).is_some() && !notation::is_numeric(&cell.text);
        let is_units = row.iter().all(|cell| cell.text.is_empty() || is_unit(cell));
        for (column, cell) in self.columns.iter_mut().zip(row).filter(|(_, cell)| is_units && !cell.text.is_empty()) {
            column.unit = Some(bare(cell).to_owned());
        }
        is_units
    }
}

impl Column {
    fn parse(cell: &Cell, has_kinds: bool, is_export: bool) -> Self {
        let (text, unit) = name_and_unit(&cell.text);
        let listed = listed_role(text);
        let is_field = FIELDS.contains(&text) && (has_kinds || text != "procedure");
        let exported = match text {
            "collected_time" if is_export => Some(Role::Time),
            "ref_text" if is_export => Some(Role::RefText),
            "abnormal" | "interpretation" if is_export => Some(Role::Derived),
            "as_printed" | "section" if is_export => Some(Role::Field),
            _ => is_field.then_some(Role::Field),
        };
        let other = || other_columns::role(text).filter(|_| !text.ends_with([')', ']']));
        let of_result = bracketed(text).filter(|(title, _)| spreadsheet::heading(title) == Some(Heading::Value));
        let of_result = of_result.map(|(_, inside)| Cell::text(inside));
        if let Some(date) = of_result.clone().filter(notation::is_date) {
            return Self { title: date, unit: None, role: Some(Role::Dated), group: None };
        }
        let role = match (exported.or(listed), spreadsheet::heading(text)) {
            (Some(role), _) => Some(role),
            _ if of_result.is_some() => Some(Role::Report(Heading::Value)),
            _ if notation::is_date(cell) => Some(Role::Dated),
            (_, None | Some(Heading::Other)) if is_test_name(text) => Some(Role::Tested),
            (_, None | Some(Heading::Other)) if is_export => Some(Role::Derived),
            (_, None | Some(Heading::Other)) if unit.is_none() && other().is_some() => other(),
            (_, Some(heading)) => Some(Role::Report(heading)),
            (_, None) if unit.is_some() => Some(Role::Tested),
            _ => bracketed(text).and_then(|(title, _)| spreadsheet::heading(title)).map(Role::Report),
        };
        let group = of_result.map(|inside| inside.text).filter(|inside| !is_harmless_bracket(inside));
        Self { title: Cell { text: text.to_owned(), ..*cell }, unit: unit.map(str::to_owned), role, group }
    }
}

/// Respells the titles of an export or a table of writes as field names: `Exported By` as `exported_by`.
///
/// Returns `None` for any other table, where `Kind` or `Start` may mean anything.
fn as_fields(cells: &[Cell]) -> Option<Vec<Cell>> {
    let has = |title: &str| cells.iter().any(|cell| cell.text.eq_ignore_ascii_case(title));
    if !has("kind") || !["drug", "condition", "procedure", "substance", "fact"].into_iter().any(has) {
        return None;
    }
    let respelled = |cell: &Cell| {
        let key = cell.text.to_ascii_lowercase().replace([' ', '-'], "_");
        let is_field = super::export::COLUMNS.split(' ').chain(FIELDS).any(|field| field == key);
        if is_field { Cell { text: key, ..*cell } } else { cell.clone() }
    };
    Some(cells.iter().map(respelled).collect())
}

/// The role of the text after a label outside the header, such as `Patient:`.
pub(super) fn role_of_label(label: &str) -> Option<Role> {
    let is_specimen = || spreadsheet::heading(label) == Some(Heading::Specimen);
    match listed_role(label) {
        Some(role @ (Role::Patient | Role::PatientName | Role::Name | Role::Born)) => Some(role),
        _ if label.len() > LABEL_BYTES_MAX || label.split(' ').count() > 3 => None,
        _ if is_specimen() && chartgate_terms::Specimen::parse(label).is_none() => {
            Some(Role::Report(Heading::Specimen))
        }
        _ => other_columns::role(label),
    }
}

const LABEL_BYTES_MAX: usize = 40;

fn listed_role(title: &str) -> Option<Role> {
    let key: String = fold(title).chars().filter(|c| c.is_alphanumeric()).collect();
    TITLES.iter().find(|(_, titles)| titles.contains(&key.as_str())).map(|(role, _)| *role)
}

/// The parts of `Glucose (mg/dL)`.
pub(super) fn name_and_unit(text: &str) -> (&str, Option<&str>) {
    let split = bracketed(text).filter(|(name, unit)| !name.is_empty() && Unit::parse(unit).is_some());
    split.map_or((text, None), |(name, unit)| (name, Some(unit)))
}

fn bracketed(text: &str) -> Option<(&str, &str)> {
    let (before, inside) = text.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
    Some((before.trim(), inside.trim()))
}

/// Where each of several tables starts, if a header has a test and a result more than once.
fn table_starts(columns: &[Column]) -> Vec<usize> {
    let places = |role| (0..columns.len()).filter(move |at| columns[*at].role == role);
    let [tests, values] = [Heading::Test, Heading::Value].map(|it| places(Some(Role::Report(it))).collect::<Vec<_>>());
    let alternate = tests.len() == values.len()
        && values.iter().zip(&tests[tests.len().min(1)..]).all(|(value, next)| value < next);
    if tests.len() < 2 || !alternate {
        return Vec::new();
    }
    // Each starts with the first column that all of them have.
    let first = columns.iter().find(|column| column.role.is_some() && places(column.role).count() == tests.len());
    first.map(|first| places(first.role).collect()).unwrap_or_default()
}

/// Whether a title's brackets are harmless, as in `Result (SI)` and unlike `Result (urine)`.
fn is_harmless_bracket(inside: &str) -> bool {
    let idle = "final current latest si conv conventional us unit units numeric number text value";
    words(&fold(inside)).all(|word| is_listed(idle, word))
}
