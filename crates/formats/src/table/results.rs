//! The rows under a header, as writes.

use std::cell::RefCell;

use chartgate_core::{Claim, Comparator, Content, Kind, Person, Status, Write, units_differ};
use chartgate_evidence::spreadsheet::{self, Heading};
use chartgate_terms::{Flag, Specimen, heading, is_test_name};

use super::captions::{Captions, Position};
use super::cell::{Cell, CellType, Mark};
use super::column::{Column, Role};
use super::header::{Header, Shape, name_and_unit};
use super::notation::{self, Notation};
use super::people::People;
use super::{groups, labels, other_columns};
use crate::item::{filled, is_loinc_code};
use crate::{Item, Notes};

const HIDDEN: &str = "it is hidden in the workbook; show it to import it";

pub(super) struct Table<'a> {
    header: Header,
    notation: Notation,
    patient: Option<&'a str>,
    /// The last row's patient, names and birth date, which a row that leaves them blank shares.
    above: Identity,
    /// An earlier row's specimen is not blood, so a blank specimen or panel may mean "the same".
    has_other_specimen: bool,
    /// The row lengths that are explained by a trailing separator alone.
    padded: &'a [usize],
    /// The last text in each column that was found to be harmless. Such columns repeat themselves.
    harmless: RefCell<Vec<String>>,
}

/// The captions above a row, and the people that the whole table names.
pub(super) struct RowContext<'r, 'p> {
    pub captions: &'r mut Captions,
    pub people: &'r mut People<'p>,
}

#[derive(Default)]
struct StatusCell {
    status: Option<Status>,
    flag: Option<String>,
    unclear: Vec<String>,
}

#[derive(Default)]
struct Identity {
    patient: Option<String>,
    names: Vec<String>,
    born: Option<Cell>,
}

impl<'a> Table<'a> {
    pub fn new(header: Header, notation: Notation, patient: Option<&'a str>, padded: &'a [usize]) -> Self {
        let harmless = RefCell::new(vec![String::new(); header.columns.len()]);
        Self { harmless, header, notation, patient, above: Identity::default(), has_other_specimen: false, padded }
    }

    /// At least one item.
    pub fn items(&mut self, row: &[Cell], context: &mut RowContext<'_, '_>) -> Vec<Item> {
        match groups::side_by_side(&self.header, row) {
            Some(parts) => parts.iter().flat_map(|part| self.items_of_one(part, context)).collect(),
            None => self.items_of_one(row, context),
        }
    }

    fn items_of_one(&mut self, row: &[Cell], context: &mut RowContext<'_, '_>) -> Vec<Item> {
        if self.header.take_units(row) {
            return vec![Item::skip("the row gives the columns' units")];
        }
        let mut texts = row.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty());
        let (first, is_alone) = (texts.next().unwrap_or_default(), texts.next().is_none());
        self.follow(row);
        if labels::is_labelled(row) || (is_alone && !is_test_name(first)) {
            if self.header.cell(Role::Patient, row).or(self.header.cell(Role::PatientName, row)).is_none()
                || first.contains(':')
            {
                context.captions.read(row, Position::BetweenRows, context.people);
            }
            return vec![Item::skip("the row is a title or a note")];
        }
        context.captions.is_used = true;
        if ["total", "totals", "grand total", "sum", "average"].iter().any(|word| first.eq_ignore_ascii_case(word)) {
            return vec![Item::skip("the row is a total")];
        }
        let is_number = |cell: &Cell| notation::is_numeric(&cell.text) && cell.text != "1";
        let overflows = row.iter().skip(self.header.columns.len()).any(|cell| !cell.text.is_empty());
        let is_shifted = row.len() > self.header.columns.len() && self.cell(Heading::Unit, row).is_some_and(is_number);
        if is_shifted || (overflows && row.iter().all(|cell| cell.cell_type == CellType::Text)) {
            return vec![Item::error("the row has more cells than the header; put a value that has a comma in quotes")];
        }
        if self.notation.has_commas && self.header.may_be_split(row) && !self.padded.contains(&row.len()) {
            return vec![Item::error(
                "a decimal comma may have split a value in two; put a value that has a comma in quotes",
            )];
        }
        let is_part = |column: &Column| {
            !matches!(
                column.role,
                None | Some(Role::Tested | Role::Dated | Role::Note | Role::Harmless | Role::Derived)
            ) && !matches!(column.role, Some(Role::Report(Heading::Other | Heading::Range | Heading::Flag)))
        };
        let marks = || self.header.columns.iter().zip(row).filter(|(_, cell)| !cell.text.is_empty());
        if marks().any(|(column, cell)| cell.mark == Some(Mark::Struck) && is_part(column)) {
            return vec![Item::skip("the row is struck through")];
        }
        if marks().all(|(_, cell)| matches!(cell.mark, Some(Mark::Hidden | Mark::Merged))) {
            return vec![Item::skip(HIDDEN)];
        }
        if self.field("kind", row).is_some_and(|kind| kind == super::export::WITHHELD) {
            return vec![Item::skip("it stands for a fact that its export left out")];
        }
        if self.field("kind", row).is_some_and(|kind| Kind::parse(&kind) != Some(Kind::Lab)) {
            return vec![self.other_kind(row, context).unwrap_or_else(|item| item)];
        }
        // A second result column gives another result only if its group title differs.
        let (mut current, mut further) = (Vec::<(&Column, &Cell)>::new(), Vec::new());
        for (column, cell) in self.header.cells(Role::Report(Heading::Value), row) {
            match current.iter().find(|(other, _)| other.group == column.group) {
                Some((_, first)) => further.extend((first.text != cell.text).then_some(column)),
                None => current.push((column, cell)),
            }
        }
        let values: Vec<_> = match self.header.shape {
            Shape::OneResultPerRow => current,
            Shape::DatesAcross => current.into_iter().chain(self.header.cells(Role::Dated, row)).collect(),
            Shape::TestsAcross => self.header.cells(Role::Tested, row).collect(),
        };
        let mut items: Vec<Item> =
            values.into_iter().map(|value| self.result(value, row, context).unwrap_or_else(|item| item)).collect();
        items.extend(further.iter().map(|column| {
            Item::Skip(format!("the row has a second result under \"{}\"; give it a row of its own", column.title.text))
        }));
        if self.header.shape != Shape::OneResultPerRow {
            let unknown = self.header.columns.iter().zip(row).filter(|(column, cell)| {
                column.role.is_none() && (is_number(cell) || chartgate_terms::word_result(&cell.text).is_some())
            });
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

    /// Remembers the row's patient and specimen for later rows that leave them blank.
    fn follow(&mut self, row: &[Cell]) {
        let text = |role| self.header.cells(role, row).map(|(_, cell)| cell.text.clone());
        let own = Identity {
            patient: text(Role::Patient).next(),
            names: text(Role::PatientName).collect(),
            born: self.header.cell(Role::Born, row).cloned(),
        };
        if own.patient.is_some() || !own.names.is_empty() {
            self.above = own;
        } else {
            // With no patient named for the import, a row must name its own.
            self.above.patient.take_if(|_| self.patient.is_none());
            self.above.born = own.born.or(self.above.born.take());
        }
        if let Some(stated) = self.cell(Heading::Specimen, row).or(self.header.cell(Role::Panel, row)) {
            let named = heading(&stated.text).map(|heading| heading.specimen);
            self.has_other_specimen = stated.text.contains(char::is_alphabetic)
                && named.is_none_or(|specimen| specimen.is_some_and(|specimen| !specimen.is_blood()));
        }
    }

    fn result(
        &self,
        (column, cell): (&Column, &Cell),
        row: &[Cell],
        context: &mut RowContext<'_, '_>,
    ) -> Result<Item, Item> {
        match cell.mark.or(column.title.mark.filter(|mark| *mark == Mark::Struck)) {
            Some(Mark::Struck) => return Err(Item::skip("the result is struck through")),
            Some(Mark::Hidden) => return Err(Item::skip(HIDDEN)),
            Some(Mark::Merged) => return Err(Item::skip("its result is merged with that of the row above")),
            Some(Mark::Masked) => {
                return Err(Item::error("its number format shows another number than the cell holds"));
            }
            None => {}
        }
        let own = |heading| self.header.cell_for(Role::Report(heading), row, column);
        let text = |heading| own(heading).map(|cell| cell.text.clone());
        // In a grid a dash marks a gap; in a list it may be a negative result.
        if cell.text == "-" && self.header.shape != Shape::OneResultPerRow {
            return Err(Item::skip("it has no result"));
        }
        let StatusCell { status, flag: status_flag, mut unclear } = self.status(row)?;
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
        let range = own(Heading::Range).filter(|range| range.cell_type == CellType::Text);
        let (low, high) =
            crate::range::limits(range.map_or("", |range| &range.text), |limit| self.notation.number(limit).ok()?);
        let is_worded =
            low.is_none() && high.is_none() && range.is_some_and(|it| it.text.contains(char::is_alphanumeric));
        let cell_has_no_unit = result.unit.is_none();
        let limit = |heading| self.notation.limit(own(heading)?);
        let claim = Claim {
            analyte,
            comparator: result.comparator.or(stated.transpose()?.flatten()),
            unit: result.unit.or_else(|| text(Heading::Unit)).or(named_unit).or_else(|| column.unit.clone()),
            ref_text: (self.header.cell(Role::RefText, row).or(range.filter(|_| is_worded)))
                .map(|cell| cell.text.clone()),
            ref_low: limit(Heading::Low).or(low),
            ref_high: limit(Heading::High).or(high),
            // A row's one flag cannot be that of several values.
            flag: result
                .flag
                .or(text(Heading::Flag).or(status_flag).filter(|_| matches!(column.role, Some(Role::Report(_))))),
            collected: date.map(|date| self.notation.date(date, self.header.cell(Role::Time, row))).transpose()?,
            loinc: self.header.cell(Role::Loinc, row).map(|code| code.text.clone()).filter(|code| is_loinc_code(code)),
            specimen: self.specimen(row),
            value: result.value,
            ..Claim::default()
        };
        let as_printed = self.field("as_printed", row).is_some();
        let panel = self.field("section", row).filter(|_| as_printed);
        if let Some((own, titled)) = claim.unit.as_ref().zip(column.unit.as_ref()).filter(|_| cell_has_no_unit)
            && units_differ(&claim.analyte, own, titled)
        {
            unclear.push(format!("its unit is given as both {own:.40} and {titled:.40}"));
        }
        let mut write = Write { status, unclear, as_printed, panel, ..Write::new("", Content::Lab(claim)) };
        groups::apply(column, &mut write, context.people);
        self.finish(write, row, context)
    }

    /// A column titled `source` or `sample` as often holds a laboratory or a number as a kind of specimen.
    fn specimen(&self, row: &[Cell]) -> Option<String> {
        let stated = self.header.cells(Role::Report(Heading::Specimen), row).find(|(column, cell)| {
            let title = column.title.text.to_lowercase();
            let is_kind = !["source", "sample", "probe"].contains(&title.as_str())
                && !cell.text.contains(|c: char| c.is_ascii_digit());
            title == "specimen" || is_kind || Specimen::parse(&cell.text).is_some()
        });
        stated.map(|(_, cell)| cell.text.clone())
    }

    /// A status column holds a result's status in some tables, and its flag in others. Any other word holds the row.
    fn status(&self, row: &[Cell]) -> Result<StatusCell, Item> {
        let Some(Cell { text, .. }) = self.header.cell(Role::Status, row) else { return Ok(Default::default()) };
        let is_any = |words: &str| words.split(' ').any(|word| text.eq_ignore_ascii_case(word));
        if is_any("deleted invalid void error withdrawn") || spreadsheet::is_no_result(text) {
            return Err(Item::skip("its status says that it is pending or void"));
        }
        let status = Status::parse(Kind::Lab, text).or(is_any("p prelim partial").then_some(Status::Preliminary));
        let flag = Flag::parse(text).map(|_| text.clone());
        let is_known = status.is_some()
            || flag.is_some()
            || is_any(
                "f complete completed done resulted verified validated released reported reviewed ok optimal borderline",
            );
        let unclear = (!is_known).then(|| format!("its status, \"{text:.40}\", is not understood"));
        Ok(StatusCell { status, flag, unclear: unclear.into_iter().collect() })
    }

    /// A row whose columns are named as a write's fields, as an export's are.
    fn other_kind(&self, row: &[Cell], context: &mut RowContext<'_, '_>) -> Result<Item, Item> {
        let cells = self.header.cells(Role::Field, row).chain(self.header.cells(Role::Status, row));
        let fields: serde_json::Map<_, _> =
            cells.map(|(column, cell)| (column.title.text.to_lowercase(), cell.text.as_str().into())).collect();
        let json = serde_json::Value::from(fields).to_string();
        self.finish(
            Write::from_json_for(json.as_bytes(), Some("unnamed")).map_err(|why| Item::error(why.to_string()))?,
            row,
            context,
        )
    }

    fn finish(&self, mut write: Write, row: &[Cell], context: &mut RowContext<'_, '_>) -> Result<Item, Item> {
        let mut names: Vec<&str> = self.above.names.iter().map(String::as_str).collect();
        let is_name = |text: &str| text.contains(' ') && !text.contains(|c: char| c.is_ascii_digit() || c == '|');
        let is_identified = self.above.patient.is_some() || !names.is_empty();
        let captions = Some(&*context.captions).filter(|_| !is_identified);
        let patient = match (self.above.patient.as_deref(), self.patient) {
            (Some(name), Some(patient)) if name != patient && is_name(name) && names.is_empty() => {
                names.push(name);
                patient
            }
            (Some(stated), _) if is_rounded(stated) => {
                return Err(Item::error("a spreadsheet has rounded the patient's number; format its column as text"));
            }
            (stated, given) => {
                stated.or(given).or(captions.and_then(|it| it.identifier.as_deref())).ok_or_else(Item::no_patient)?
            }
        }
        .to_owned();
        names.extend(captions.and_then(|captions| captions.name.as_deref()));
        let born = self.above.born.as_ref().or(captions.and_then(|captions| captions.born.as_ref()));
        let born = born.map(|cell| self.notation.born(cell)).unwrap_or_default();
        let name = filled(&names.join(" "));
        let subject =
            (name.is_some() || !born.is_empty()).then(|| Box::new(Person { name, born, ..Person::default() }));
        let stranger =
            captions.and_then(|it| it.stranger.as_ref().or(it.owner.as_ref())).filter(|_| self.patient.is_some());
        write
            .unclear
            .extend(stranger.map(|text| format!("it stands under \"{text:.60}\", which may be another person")));
        self.place(&mut write, row, is_identified, context);
        let is_alone = self.header.shape == Shape::OneResultPerRow
            && self.header.cells(Role::Report(Heading::Value), row).nth(1).is_none();
        context.captions.row_comments.apply(&mut write, is_alone);
        context.captions.comments.apply(&mut write, false);
        let notes = self.header.cells(Role::Note, row).map(|(_, cell)| cell.text.clone()).collect();
        let write = Write {
            patient,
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

    /// Applies the row's panel, its other cells and its captions as headings, nearest first.
    fn place(&self, write: &mut Write, row: &[Cell], is_identified: bool, context: &mut RowContext<'_, '_>) {
        let mut panels: Vec<String> = self.header.cells(Role::Panel, row).map(|(_, cell)| cell.text.clone()).collect();
        if self.has_other_specimen && panels.is_empty() && self.cell(Heading::Specimen, row).is_none() {
            panels.push("a blank below another specimen".into());
        }
        let mut harmless = self.harmless.borrow_mut();
        for ((column, cell), harmless) in self.header.columns.iter().zip(row).zip(harmless.iter_mut()) {
            // Skip a cell that was harmless in the last row, unless it may be a code, which applies to each row.
            if cell.text.is_empty()
                || (cell.text == *harmless && !cell.text.starts_with(|sign: char| sign.is_ascii_digit()))
            {
                continue;
            }
            let before = panels.len();
            panels.extend(other_columns::judge((column, cell), write, is_identified, context.people));
            if before == panels.len() && write.unclear.is_empty() {
                harmless.clone_from(&cell.text);
            }
        }
        if self.field("exported_by", row).is_some() {
            return;
        }
        let Captions { specimen, section, sheet, .. } = &*context.captions;
        for panel in panels.iter().chain(specimen).chain(section).chain(sheet) {
            write.apply_heading(panel);
            if heading(panel).is_some_and(|heading| heading.specimen.is_some()) {
                break;
            }
        }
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

/// `1.23457E+11`, or more digits than a spreadsheet keeps and zeros for the rest.
fn is_rounded(number: &str) -> bool {
    let is_digits =
        |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    let has_exponent = number.to_ascii_uppercase().split_once("E+").is_some_and(|(a, b)| is_digits(a) && is_digits(b));
    has_exponent || (is_digits(number) && number.len() > 16 && number[15..].bytes().all(|byte| byte == b'0'))
}
