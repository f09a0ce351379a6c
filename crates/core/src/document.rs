//! A preserved document, and how far it can serve as evidence.

use std::collections::HashMap;

use chartgate_evidence::claim::Checker;
use chartgate_evidence::{Answers, Claim, Finding, Identity, Report, ReportDates, ReportStatus};
use chartgate_reader::Format;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Caller, Citation, CitedRow, DateSource, RowKey, Status, codes};

/// The ledger entry that filed the document, written `doc-17`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct DocumentId(pub u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Document {
    #[serde(rename = "document")]
    pub id: DocumentId,
    /// SHA-256 of the file, in hex.
    pub digest: String,
    pub name: Option<String>,
    pub bytes: u64,
    pub format: Format,
    pub filed_by: Caller,
    pub filed_at: Timestamp,
    /// The trusted filer or the reviewer who vouches for it.
    pub accepted_by: Option<String>,
    /// Why it is not known to be this patient's.
    pub identity_doubt: Option<Finding>,
    pub recalled: bool,
    /// Whether the built-in reader proposes its rows.
    pub extracted: bool,
    pub answers: Answers,
    /// Stands in for a collection date that is not printed.
    pub supplied_date: Option<(Date, DateSource)>,
    pub reading: Reading,
}

/// What one version of the reader made of a document, in brief.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub reader: String,
    pub fingerprint: String,
    pub laboratory: Option<String>,
    pub identity: Identity,
    pub dates: ReportDates,
    pub pages: usize,
    pub rows: usize,
    pub unread: usize,
    pub findings: Vec<Finding>,
}

/// A document with its rows, ready for claims.
pub struct Evidence {
    document: Document,
    checker: Checker,
    printed_dates: Vec<bool>,
    rows_by_key: HashMap<RowKey, usize>,
}

impl Document {
    /// Why nothing in it can be admitted for now.
    pub fn obstacles(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.identity_doubt.iter().cloned().collect();
        if self.accepted_by.is_none() {
            let filer = &self.filed_by.source;
            findings
                .push(codes::DOCUMENT_UNACCEPTED.says(format!("{filer} filed it, and no reviewer has accepted it")));
        }
        if self.recalled {
            findings.push(codes::DOCUMENT_RECALLED.says(format!("{} was recalled", self.id)));
        }
        findings
    }
}

impl Reading {
    pub fn of(report: &Report, reader: &str) -> Self {
        let lines = report.pages.iter().flat_map(|page| &page.lines);
        let text: String = lines.flat_map(|line| line.text.split_whitespace()).collect();
        Self {
            reader: reader.to_owned(),
            fingerprint: crate::sha256_hex(text.as_bytes()).split_off(48),
            laboratory: report.laboratory.clone(),
            identity: report.identity.clone(),
            dates: report.dates,
            pages: report.pages.len(),
            rows: report.rows.len(),
            unread: report.unread.len(),
            findings: report.findings.clone(),
        }
    }

    /// The day by which to judge a printed age.
    pub fn date(&self) -> Option<Date> {
        self.dates.collected.or(self.dates.received).or(self.dates.printed)
    }
}

impl Evidence {
    pub fn new(document: Document, mut report: Report) -> Self {
        let printed_dates = report.rows.iter().map(|row| row.collected.is_some()).collect();
        for row in report.rows.iter_mut().filter(|row| !row.earlier) {
            row.collected = row.collected.or(document.supplied_date.map(|(date, _)| date));
        }
        let rows_by_key = report.rows.iter().enumerate().map(|(index, row)| (RowKey::of(row), index)).rev().collect();
        Self { document, checker: Checker::new(report), printed_dates, rows_by_key }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn checker(&self) -> &Checker {
        &self.checker
    }

    pub fn report(&self) -> &Report {
        self.checker.report()
    }

    /// What a row says. Its time stays in the citation, so that `collected` is always a day.
    pub fn claim(&self, index: usize) -> Option<Claim> {
        let row = self.report().rows.get(index)?;
        Some(Claim { collected: row.collected.map(|date| date.to_string()), quote: None, ..Claim::from_row(row) })
    }

    /// A row that repeats another, in a second unit or a summary, shares its key.
    pub fn key(&self, index: usize) -> Option<RowKey> {
        let rows = &self.report().rows;
        Some(RowKey::of(rows.get(rows.get(index)?.repeats.unwrap_or(index))?))
    }

    pub fn find(&self, key: RowKey) -> Option<usize> {
        self.rows_by_key.get(&key).copied()
    }

    pub fn cite(&self, index: Option<usize>) -> Citation {
        let row = index.and_then(|index| Some((self.report().rows.get(index)?, self.key(index)?)));
        let supplied = index.is_some_and(|index| self.printed_dates.get(index) == Some(&false));
        Citation {
            document: self.document.id,
            filed_by: self.document.filed_by.source.clone(),
            laboratory: self.document.reading.laboratory.clone(),
            issued: self.document.reading.dates.printed,
            fingerprint: self.document.reading.fingerprint.clone(),
            reader: self.document.reading.reader.clone(),
            dated_by: self.document.supplied_date.filter(|_| supplied).map(|(_, source)| source),
            row: row.map(|(row, key)| CitedRow {
                key,
                page: row.page,
                boxes: row.boxes,
                text: row.text.clone(),
                section: row.section.clone(),
                possible_dates: row.possible_dates.clone(),
                time: row.collected_time.or(row.possible_time),
                earlier: row.earlier,
                scanned: row.scanned,
            }),
        }
    }

    pub(crate) fn status(&self) -> Option<Status> {
        self.report().status.map(|status| match status {
            ReportStatus::Preliminary => Status::Preliminary,
            ReportStatus::Final => Status::Final,
            ReportStatus::Amended => Status::Amended,
        })
    }
}

impl std::fmt::Display for DocumentId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "doc-{}", self.0)
    }
}

impl std::str::FromStr for DocumentId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_prefix("doc-").unwrap_or(text).parse().map(Self).map_err(|_| "a document id looks like doc-17")
    }
}

impl From<DocumentId> for String {
    fn from(id: DocumentId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for DocumentId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
