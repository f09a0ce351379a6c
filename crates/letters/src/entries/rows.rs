//! The items of one row of a table.

use std::ops::Range;

use chartgate_evidence::claim::Kind;

use super::entry::Entry;
use super::sentences::Sentence;
use crate::grammar::{Column, Reading, dates, results, starts_with_name};
use crate::headings::{Heading, split_camel_case};
use crate::text::Text;
use crate::tokens::{Shape, Token};
use crate::vocabulary::Sense;

pub struct Row<'a> {
    pub text: &'a Text,
    pub titles: &'a [(Column, Range<usize>)],
    pub cells: &'a [Range<usize>],
    pub range: Range<usize>,
    pub part: usize,
    pub section: Heading,
}

impl Row<'_> {
    /// A table outside a list's section has entries too, so that a claim can be shown its row. None is proved.
    pub fn entries(&self) -> Vec<Entry> {
        let titled = self.columns().find_map(|(_, column)| match column {
            Column::Name(kind) => kind,
            Column::Test | Column::Value => Some(Kind::Lab),
            _ => None,
        });
        let mut entries = match self.section.kind().or(titled) {
            None => Vec::new(),
            Some(Kind::Lab) => self.results(),
            Some(kind) => self.item(kind).map(|reading| self.entry(kind, reading)).into_iter().collect(),
        };
        entries.retain(|entry| !entry.reading.names.is_empty());
        entries
    }

    fn columns(&self) -> impl Iterator<Item = (usize, Column)> {
        self.titles.iter().map(|(column, _)| *column).enumerate()
    }

    fn find(&self, wanted: Column) -> Option<usize> {
        self.columns().find(|(_, column)| *column == wanted).map(|(at, _)| at)
    }

    fn cell(&self, at: usize) -> &[Token] {
        self.cells.get(at).map_or(&[], |cell| &self.text.tokens[cell.clone()])
    }

    fn entry(&self, kind: Kind, reading: Reading) -> Entry {
        let (tokens, part, section) = (self.range.clone(), self.part, self.section);
        Entry { kind, reading, tokens, part, section, beside: None, is_variant: false }
    }

    fn item(&self, kind: Kind) -> Option<Reading> {
        let drug =
            Some(Column::Name(Some(Kind::Medication))).filter(|_| matches!(kind, Kind::Allergy | Kind::Immunization));
        let candidates = [Some(Column::Name(Some(kind))), Some(Column::Name(None)), drug, Some(Column::OtherName)];
        let named =
            candidates.into_iter().flatten().flat_map(|wanted| self.columns().filter(move |(_, it)| *it == wanted));
        let (name, _) = named.into_iter().find(|(at, _)| !self.cell(*at).is_empty())?;
        // A row with nothing but unknown words in its first cell may be a subheading.
        let is_alone = self.cells.iter().filter(|cell| !cell.is_empty()).count() == 1;
        let has_dose = self.cell(name).iter().any(Token::is_number);
        if is_alone && !has_dose && !starts_with_name(kind, self.text, self.cell(name)) {
            return None;
        }
        let mut reading = Reading::of(kind, self.text, self.cell(name));
        if self.cell(name)[0].shape == Shape::Mark {
            reading.unexplained.push(self.text.show(self.cell(name)));
        }
        for (at, column) in self.columns().filter(|(at, column)| *at != name && !matches!(column, Column::Slot(_))) {
            let column = match column {
                Column::Name(Some(Kind::Diagnosis)) if kind != Kind::Diagnosis => Column::Reason,
                Column::Name(Some(other)) if other != kind && Some(column) != drug => Column::Unknown,
                Column::Name(_) => Column::OtherName,
                other => other,
            };
            reading.add(kind, column, self.text, self.cell(at));
        }
        self.add_schedule(&mut reading, kind);
        Some(reading)
    }

    /// Columns for the morning, noon, evening and night are a schedule such as `1-0-1-0`.
    fn add_schedule(&self, reading: &mut Reading, kind: Kind) {
        let slot = |time| self.find(Column::Slot(time)).map(|at| self.text.show(self.cell(at)));
        let slots = [0, 1, 2, 3].map(|time| slot(time).filter(|it| !matches!(it.as_str(), "" | "-")));
        if slots.iter().any(Option::is_some) {
            let schedule = Text::of(&slots.map(|it| it.unwrap_or_else(|| "0".into())).join(" - "));
            if kind != Kind::Medication
                || reading.regimen.step(&schedule, &schedule.tokens) != Some(schedule.tokens.len())
            {
                reading.unexplained.push(schedule.show(&schedule.tokens));
            }
        }
    }

    fn results(&self) -> Vec<Entry> {
        let name = self.find(Column::Name(None));
        let across: Vec<(usize, Column)> =
            self.columns().filter(|(_, it)| matches!(it, Column::Test | Column::Dated)).collect();
        if let Some(value) = self.find(Column::Value).filter(|_| across.is_empty()) {
            return match name.filter(|at| results::starts_with_test(self.text, self.cell(*at))) {
                Some(name) => vec![self.result(Reading::of(Kind::Lab, self.text, self.cell(name)), Some(name), value)],
                None => self.results_in_cell(value),
            };
        }
        let each = across.into_iter().filter(|(at, _)| !self.cell(*at).is_empty()).map(|(at, column)| {
            let title = &self.text.tokens[self.titles[at].1.clone()];
            if column == Column::Test {
                let title = Text::of(&split_camel_case(&self.text.show(title)));
                return self.result(Reading::of(Kind::Lab, &title, &title.tokens), None, at);
            }
            let name = name.unwrap_or(0);
            let start = dates::date(self.text, title).map(|(_, when)| when);
            self.result(Reading { start, ..Reading::of(Kind::Lab, self.text, self.cell(name)) }, Some(name), at)
        });
        each.collect()
    }

    /// Adds the value in one cell, and what the row says of all its values.
    fn result(&self, mut reading: Reading, name: Option<usize>, value: usize) -> Entry {
        reading.add(Kind::Lab, Column::Value, self.text, self.cell(value));
        let has_many = self.titles[value].0 != Column::Value;
        for (at, column) in self.columns().filter(|(at, _)| *at != value && Some(*at) != name) {
            let is_other_value =
                self.cell(at).first().is_some_and(Token::is_number) && !self.cell(at).iter().any(Token::is_cue);
            match column {
                Column::Test | Column::Dated => {}
                Column::Unknown if has_many && is_other_value => {}
                Column::Value | Column::Name(_) => reading.add(Kind::Lab, Column::Details, self.text, self.cell(at)),
                _ => reading.add(Kind::Lab, column, self.text, self.cell(at)),
            }
        }
        self.entry(Kind::Lab, reading)
    }

    /// A cell such as `Sodium 139 mmol/L`, beside one with the date.
    fn results_in_cell(&self, value: usize) -> Vec<Entry> {
        let (text, part, section) = (self.text, self.part, self.section);
        let sentence =
            Sentence { kind: Kind::Lab, text, range: self.cells[value].clone(), part, section, marked: false };
        let mut entries = sentence.entries();
        for entry in &mut entries {
            for (at, column) in self.columns().filter(|(at, _)| *at != value) {
                let is_panel =
                    results::is_panel(text, self.cell(at)) && !self.cell(at).iter().any(|it| it.is(Sense::Label));
                let column = if matches!(column, Column::Name(_)) { Column::Date } else { column };
                entry.reading.add(Kind::Lab, column, text, if is_panel { &[] } else { self.cell(at) });
            }
        }
        entries
    }
}
