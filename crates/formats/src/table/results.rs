//! The rows under a header, as writes.

use chartgate_core::{Claim, Comparator, Content, Kind, Person, Status, Write};
use chartgate_evidence::spreadsheet::{self, Heading};
use chartgate_terms::{Flag, Specimen, is_test_name};

use super::header::{Column, Header, Role, Shape, name_and_unit};
use super::notation::{self, Notation};
use super::rows::{Cell, Stored};
use crate::item::{filled, is_loinc_code};
use crate::{Item, Notes};

pub(super) struct Table<'a> {
    header: Header,
    notation: Notation,
    patient: Option<&'a str>,
    /// The specimen that the last section's title named.
    section: Option<Specimen>,
}

impl<'a> Table<'a> {
    pub fn new(header: Header, notation: Notation, patient: Option<&'a str>) -> Self {
        Self { header, notation, patient, section: None }
    }

    /// At least one item.
    pub fn items(&mut self, row: &[Cell]) -> Vec<Item> {
        if self.header.take_units(row) {
            return vec![Item::skip("the row gives the columns' units")];
        }
        let mut texts = row.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty());
        let (first, is_alone) = (texts.next().unwrap_or_default(), texts.next().is_none());
        if is_alone && !is_test_name(first) {
            self.section = Specimen::parse(first);
            return vec![Item::skip("the row is a title or a note")];
        }
        if ["total", "totals", "grand total", "sum", "average"].iter().any(|word| first.eq_ignore_ascii_case(word)) {
            return vec![Item::skip("the row is a total")];
        }
        let is_number = |cell: &Cell| notation::is_numeric(&cell.text) && cell.text != "1";
        let overflows = row.iter().skip(self.header.columns.len()).any(|cell| !cell.text.is_empty());
        let is_shifted = row.len() > self.header.columns.len() && self.cell(Heading::Unit, row).is_some_and(is_number);
        if is_shifted || (overflows && row.iter().all(|cell| cell.stored == Stored::Text)) {
            return vec![Item::error("the row has more cells than the header; put a value that has a comma in quotes")];
        }
        if self.field("kind", row).is_some_and(|kind| Kind::parse(&kind) != Some(Kind::Lab)) {
            return vec![self.other_kind(row).unwrap_or_else(|item| item)];
        }
        let values: Vec<_> = match self.header.shape {
            Shape::OneResultPerRow => self.header.cells(Role::Report(Heading::Value), row).take(1).collect(),
            Shape::DatesAcross => {
                let current = self.header.cells(Role::Report(Heading::Value), row).take(1);
                current.chain(self.header.cells(Role::Dated, row)).collect()
            }
            Shape::TestsAcross => self.header.cells(Role::Tested, row).collect(),
        };
        let mut items: Vec<Item> =
            values.into_iter().map(|value| self.result(value, row).unwrap_or_else(|item| item)).collect();
        if self.header.shape != Shape::OneResultPerRow {
            let unknown =
                self.header.columns.iter().zip(row).filter(|(column, cell)| column.role.is_none() && is_number(cell));
            items.extend(unknown.map(|(column, _)| {
                Item::Skip(format!(
                    "the column \"{}\" is no date and no known test; a test needs its unit in brackets",
                    column.title.text
                ))
            }));
        }
        if items.is_empty() {
            items.push(Item::skip("it has no result"));
        }
        items
    }

    fn result(&self, (column, cell): (&Column, &Cell), row: &[Cell]) -> Result<Item, Item> {
        let text = |heading| self.cell(heading, row).map(|cell| cell.text.clone());
        // In a grid a dash marks a gap; in a list it may be a negative result.
        if cell.text == "-" && self.header.shape != Shape::OneResultPerRow {
            return Err(Item::skip("it has no result"));
        }
        let (status, status_flag) = self.status(row)?;
        let result = self.notation.result(cell)?;
        let (analyte, named_unit) = match column.role {
            Some(Role::Tested) => (column.title.text.clone(), None),
            _ => {
                let name = text(Heading::Test).ok_or_else(|| Item::error("the row has a result and names no test"))?;
                let (name, unit) =
                    if text(Heading::Unit).is_some() { (name.as_str(), None) } else { name_and_unit(&name) };
                (name.to_owned(), unit.map(str::to_owned))
            }
        };
        let date = match column.role {
            Some(Role::Dated) => Some(&column.title),
            _ => self.cell(Heading::Collected, row).or(self.cell(Heading::Date, row)),
        };
        let stated = self.header.cell(Role::Comparator, row).map(|sign| match Comparator::split(&sign.text) {
            (sign @ Some(_), "") | (sign @ None, "=") => Ok(sign),
            _ => Err(Item::error("the comparator is not <, <=, =, >= or >")),
        });
        let range = self.cell(Heading::Range, row).filter(|range| range.stored == Stored::Text);
        let (low, high) =
            crate::range::limits(range.map_or("", |range| &range.text), |limit| self.notation.number(limit).ok()?);
        let limit = |heading| self.notation.limit(self.cell(heading, row)?);
        let claim = Claim {
            analyte,
            comparator: result.comparator.or(stated.transpose()?.flatten()),
            unit: result.unit.or_else(|| text(Heading::Unit)).or(named_unit).or_else(|| column.unit.clone()),
            ref_low: limit(Heading::Low).or(low),
            ref_high: limit(Heading::High).or(high),
            ref_text: self.header.cell(Role::RefText, row).map(|cell| cell.text.clone()),
            // A row's one flag cannot be that of several values.
            flag: result
                .flag
                .or(text(Heading::Flag).or(status_flag).filter(|_| matches!(column.role, Some(Role::Report(_))))),
            collected: date.map(|date| self.notation.date(date, self.header.cell(Role::Time, row))).transpose()?,
            loinc: self.header.cell(Role::Loinc, row).map(|code| code.text.clone()).filter(|code| is_loinc_code(code)),
            specimen: self
                .field("as_printed", row)
                .map(|_| "not proved".to_owned())
                .or(self.specimen(row)),
            value: result.value,
            ..Claim::default()
        };
        self.finish(Write { status, ..Write::new("", Content::Lab(claim)) }, row)
    }

    /// A column titled `source` or `sample` as often holds a laboratory or a number as a kind of specimen.
    fn specimen(&self, row: &[Cell]) -> Option<String> {
        let stated = self.header.cells(Role::Report(Heading::Specimen), row).find(|(column, cell)| {
            column.title.text.eq_ignore_ascii_case("specimen") || Specimen::parse(&cell.text).is_some()
        });
        stated.map(|(_, cell)| cell.text.as_str()).or(self.section.map(Specimen::as_str)).map(str::to_owned)
    }

    /// A status column holds a result's status in some tables, and its flag in others.
    fn status(&self, row: &[Cell]) -> Result<(Option<Status>, Option<String>), Item> {
        let Some(Cell { text, .. }) = self.header.cell(Role::Status, row) else { return Ok((None, None)) };
        let is_void =
            ["deleted", "invalid", "void", "error", "withdrawn"].iter().any(|word| text.eq_ignore_ascii_case(word));
        if is_void || spreadsheet::is_no_result(text) {
            return Err(Item::skip("its status says that it is pending or void"));
        }
        Ok((Status::parse(Kind::Lab, text), Flag::parse(text).map(|_| text.clone())))
    }

    /// A row whose columns are named as a write's fields, as an export's are.
    fn other_kind(&self, row: &[Cell]) -> Result<Item, Item> {
        let cells = self.header.cells(Role::Field, row).chain(self.header.cells(Role::Status, row));
        let fields: serde_json::Map<_, _> =
            cells.map(|(column, cell)| (column.title.text.to_lowercase(), cell.text.as_str().into())).collect();
        let json = serde_json::Value::from(fields).to_string();
        self.finish(
            Write::from_json_for(json.as_bytes(), Some("unnamed")).map_err(|why| Item::error(why.to_string()))?,
            row,
        )
    }

    fn finish(&self, write: Write, row: &[Cell]) -> Result<Item, Item> {
        let mut names: Vec<&str> =
            self.header.cells(Role::PatientName, row).map(|(_, cell)| cell.text.as_str()).collect();
        let is_name = |text: &str| text.contains(' ') && !text.contains(|c: char| c.is_ascii_digit() || c == '|');
        let patient = match (self.header.cell(Role::Patient, row).map(|cell| cell.text.as_str()), self.patient) {
            (Some(name), Some(patient)) if name != patient && is_name(name) && names.is_empty() => {
                names.push(name);
                patient
            }
            (stated, given) => stated.or(given).ok_or_else(Item::no_patient)?,
        };
        let born = self.header.cell(Role::Born, row).map(|cell| self.notation.born(cell)).unwrap_or_default();
        let subject =
            filled(&names.join(" ")).map(|name| Box::new(Person { name: Some(name), born, ..Person::default() }));
        let notes = self.header.cells(Role::Note, row).map(|(_, cell)| cell.text.clone()).collect();
        let write = Write {
            patient: patient.to_owned(),
            subject,
            episode: self.field("episode", row),
            accession: self.field("accession", row),
            // Elsewhere a column of that name may be about anything, such as where a patient comes from.
            origin: self.field("origin", row).filter(|_| self.field("kind", row).is_some()),
            exported_by: self.field("exported_by", row),
            original: Notes { notes, ..Notes::default() }.to_original()?,
            ..write
        };
        Ok(Item::write(write))
    }

    fn cell<'r>(&'r self, heading: Heading, row: &'r [Cell]) -> Option<&'r Cell> {
        self.header.cell(Role::Report(heading), row)
    }

    fn field(&self, name: &str, row: &[Cell]) -> Option<String> {
        self.header
            .cells(Role::Field, row)
            .find(|(column, _)| column.title.text == name)
            .map(|(_, cell)| cell.text.clone())
    }
}
