//! A filed document, a summary of how it was read, and its rows as evidence for claims.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chartgate_evidence::claim::Checker;
use chartgate_evidence::{About, Answers, Claim, Finding, Identity, Reply, Report, ReportDates, ReportStatus, Row};
use chartgate_reader::{Format, Rect};
use chartgate_terms::{Specimen, fold};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{
    AnsweredRow, Caller, Citation, CitedRow, DateSource, DocumentId, RowKey, Status, StoredReply, codes, question_id,
};

/// A filed report. The file's bytes are stored separately.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Document {
    /// The id that claims cite.
    #[serde(rename = "document")]
    pub id: DocumentId,
    /// SHA-256 of the file, in hex.
    pub digest: String,
    /// The file's name, if the filer gave one.
    pub name: Option<String>,
    /// The file's size.
    pub bytes: u64,
    /// The kind of file.
    pub format: Format,
    /// Who filed it.
    pub filed_by: Caller,
    /// When it was filed.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub filed_at: Timestamp,
    /// The trusted filer or the reviewer who vouches for it.
    pub accepted_by: Option<String>,
    /// Why it is not known to be this patient's.
    pub identity_doubt: Option<Finding>,
    /// It was recalled, so it proves nothing for now.
    pub recalled: bool,
    /// Whether the built-in reader proposes its rows.
    pub extracted: bool,
    /// The date order and decimal mark, where a person has set them.
    pub answers: Answers,
    /// Replies to the reader's questions about blocks and columns, by question id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub replies: BTreeMap<String, StoredReply>,
    /// The date to use when the report prints no collection date.
    #[cfg_attr(feature = "schema", schemars(with = "Option<(chartgate_evidence::schema::Date, DateSource)>"))]
    pub supplied_date: Option<(Date, DateSource)>,
    /// What the reader found when it last read the file.
    pub reading: ReportSummary,
}

/// A summary of what one version of the reader found in a document.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportSummary {
    /// The reader's version.
    pub reader: String,
    /// A hash of the visible text, which is equal for two copies of one report.
    pub fingerprint: String,
    /// The laboratory on the letterhead.
    pub laboratory: Option<String>,
    /// The people whom it names as the patient.
    pub identity: Identity,
    /// The report's own dates.
    pub dates: ReportDates,
    /// The number of pages.
    pub pages: usize,
    /// The number of result rows.
    pub rows: usize,
    /// The number of lines that look like results but could not be read.
    pub unread: usize,
    /// Findings about the whole document.
    pub findings: Vec<Finding>,
    /// How many questions wait for a reply.
    #[serde(default)]
    pub open_questions: usize,
    /// The rows that people's replies apply to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answered: Vec<AnsweredRow>,
    /// Maps a row's present key to the key that the record uses, where an earlier reader drew its box differently.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_keys: BTreeMap<u64, RowKey>,
}

/// A document with its rows, ready for claims.
pub struct Evidence {
    document: Document,
    checker: Checker,
    printed_dates: Vec<bool>,
    rows_by_key: HashMap<RowKey, usize>,
}

/// Whether a row's test or specimen is not proved, so that it gets no code and is not for care. A block that is still
/// in question may be of any specimen.
pub fn is_as_printed(report: &Report, row: &Row) -> bool {
    let question = row.question.and_then(|at| report.questions.get(at));
    row.as_printed
        || match &row.specimen {
            Some(specimen) => Specimen::parse(specimen).is_none(),
            None => question.is_some_and(|question| question.about == About::Block),
        }
}

/// Whether two boxes on one page outline the same value. They must overlap by half, since boxes on neighbouring lines
/// may touch.
pub(crate) fn is_same_value(a: &Rect, b: &Rect) -> bool {
    let (across, down) = a.overlap(b);
    across > a.width().min(b.width()) / 2.0 && down > a.height().min(b.height()) / 2.0
}

impl Document {
    /// The reply that applies to the value in this box. If its block and its column both have one, "not results" wins.
    pub fn reply_at(&self, page: u32, value: &Rect) -> Option<&StoredReply> {
        let answered = self.reading.answered.iter();
        let covering = answered.filter(|answered| answered.row.page == page && is_same_value(&answered.value, value));
        covering.filter_map(|answered| self.replies.get(&answered.question)).max_by_key(|given| match &given.reply {
            Reply::Results { specimen } => u8::from(specimen.is_some()),
            Reply::NotResults => 2,
        })
    }

    /// The printed collection date, or the one that a person gave in its place.
    pub fn collected(&self) -> Option<Date> {
        self.reading.dates.collected.or(self.supplied_date.map(|(date, _)| date))
    }

    /// The findings that hold every result in the document: it is unaccepted, recalled, or may be another patient's.
    pub fn blocking_findings(&self) -> Vec<Finding> {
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

impl ReportSummary {
    /// Summarises `report`, as read by version `reader`.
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
            open_questions: BTreeSet::from_iter(
                report.questions.iter().filter(|question| question.reply.is_none()).map(question_id),
            )
            .len(),
            answered: Vec::new(),
            earlier_keys: BTreeMap::new(),
        }
    }

    /// Carries row keys over from an earlier reading, so that rows stay linked to their facts and to reviewers'
    /// decisions.
    pub fn keep_keys(&mut self, report: &Report, earlier: &Self, earlier_report: &Report) {
        self.earlier_keys.clone_from(&earlier.earlier_keys);
        let keys = |report: &Report| BTreeSet::from_iter(report.rows.iter().map(|row| RowKey::of(row).0));
        let (now, before) = (keys(report), keys(earlier_report));
        let mut moved: Vec<_> = earlier_report.rows.iter().filter(|row| !now.contains(&RowKey::of(row).0)).collect();
        let answered = self.answered.iter().map(|answered| (answered.row.page, answered.value));
        for (page, value) in report.rows.iter().map(|row| (row.page, row.boxes.value)).chain(answered) {
            let key = RowKey::at(page, value).0;
            let is_it = |old: &&Row| old.page == page && is_same_value(&old.boxes.value, &value);
            if !before.contains(&key)
                && let Some(at) = moved.iter().position(is_it)
            {
                let old = earlier.key_of(moved.swap_remove(at));
                if old.0 != key {
                    self.earlier_keys.insert(key, old);
                }
            }
        }
    }

    /// The key by which the record knows a row.
    pub fn key_of(&self, row: &Row) -> RowKey {
        let key = RowKey::of(row);
        self.earlier_keys.get(&key.0).copied().unwrap_or(key)
    }

    /// The day by which to judge a printed age.
    pub fn date(&self) -> Option<Date> {
        self.dates.collected.or(self.dates.received).or(self.dates.printed)
    }
}

impl Evidence {
    /// Pairs a document with its rows. Current rows that print no date get the document's supplied date.
    pub fn new(document: Document, mut report: Report) -> Self {
        let printed_dates = report.rows.iter().map(|row| row.collected.is_some()).collect();
        for row in report.rows.iter_mut().filter(|row| !row.earlier) {
            row.collected = row.collected.or(document.supplied_date.map(|(date, _)| date));
        }
        let keyed = report.rows.iter().enumerate().map(|(index, row)| (document.reading.key_of(row), index));
        let rows_by_key = keyed.rev().collect();
        Self { document, checker: Checker::new(report), printed_dates, rows_by_key }
    }

    /// The stored details of the document.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Checks claims against the rows.
    pub fn checker(&self) -> &Checker {
        &self.checker
    }

    /// The rows and pages.
    pub fn report(&self) -> &Report {
        self.checker.report()
    }

    /// The row at `index` as a claim. `collected` is always a date; the time of day goes in the citation.
    pub fn claim(&self, index: usize) -> Option<Claim> {
        let row = self.report().rows.get(index)?;
        Some(Claim { collected: row.collected.map(|date| date.to_string()), quote: None, ..Claim::from_row(row) })
    }

    /// The key of the row at `index`. A row that repeats another, in a second unit or a summary, has that row's key.
    pub fn key(&self, index: usize) -> Option<RowKey> {
        let rows = &self.report().rows;
        Some(self.document.reading.key_of(rows.get(rows.get(index)?.repeats.unwrap_or(index))?))
    }

    /// The index of the first row with this key.
    pub fn find(&self, key: RowKey) -> Option<usize> {
        self.rows_by_key.get(&key).copied()
    }

    /// The index of the row that a citation was made from. It may be a repeat of the keyed row in another unit.
    pub fn find_cited(&self, cited: &CitedRow) -> Option<usize> {
        let is_it = |row: &Row| row.page == cited.page && is_same_value(&row.boxes.value, &cited.boxes.value);
        self.find(RowKey::at(cited.page, cited.boxes.value)).or_else(|| self.report().rows.iter().position(is_it))
    }

    /// Whether the row at `index` is recorded as printed; see [`is_as_printed`].
    pub fn is_as_printed(&self, index: usize) -> bool {
        self.report().rows.get(index).is_some_and(|row| is_as_printed(self.report(), row))
    }

    /// Finds the row with the claim's name (and, of several, its value), and returns it only if it is recorded as
    /// printed.
    pub(crate) fn row_as_printed(&self, claim: &Claim) -> Option<usize> {
        let (name, rows) = (fold(&claim.analyte), self.report().rows.iter().enumerate());
        let named = rows.filter(|(_, row)| fold(&row.analyte) == name && claim.page.is_none_or(|it| it == row.page));
        // On a tie, prefer the "as printed" row, which assumes less.
        let nearest =
            named.max_by_key(|(at, row)| (row.value == claim.value, row.unit == claim.unit, self.is_as_printed(*at)));
        nearest.map(|(at, _)| at).filter(|at| self.is_as_printed(*at))
    }

    /// A citation of this document, and of the row at `index` if one is given.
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
                as_printed: is_as_printed(self.report(), row),
                question: row.question.and_then(|at| self.report().questions.get(at)).map(question_id),
                reply: self.document.reply_at(row.page, &row.boxes.value).cloned(),
                by_hand: false,
                follows_date: false,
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
