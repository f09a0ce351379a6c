//! A report's questions about its blocks and columns, with the replies that people have given.

use std::collections::{HashMap, HashSet};

use chartgate_evidence::{About, Question, Reply, Report};
use chartgate_reader::Rect;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Document;

/// A reply as it is stored with a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GivenReply {
    #[serde(flatten)]
    pub reply: Reply,
    pub by: String,
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// The laboratory's remembered reply that this is a copy of, and changes with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remembered: Option<u64>,
    /// It was given for another report, and nobody has looked at this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
}

/// A row that a reply covers. Under "not results" the report has no such row, so this is all that is left of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AnsweredRow {
    /// The question's id.
    pub question: String,
    #[serde(flatten)]
    pub row: AskedRow,
    pub value: Rect,
}

/// A question as people and programs see it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Question"))]
pub struct Asked {
    pub id: String,
    pub about: About,
    /// The heading or the column's title, as printed.
    pub words: String,
    pub text: String,
    pub page: u32,
    pub bounds: Rect,
    pub rows: Vec<AskedRow>,
    /// Whether a reply can serve the laboratory's other reports.
    pub can_be_remembered: bool,
    pub open: bool,
    /// Who answered, and how. A report that is not stored has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<GivenReply>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AskedRow {
    pub page: u32,
    pub text: String,
    pub bounds: Rect,
}

/// A question's short name. It has none of the report's words, so it is safe in a command, an address or a log.
pub fn question_id(question: &Question) -> String {
    let mut digest = crate::sha256_hex(question.key().as_bytes());
    digest.truncate(10);
    digest
}

/// A reply in a few words: `results (urine)`.
pub fn describe_reply(reply: &Reply) -> String {
    match reply {
        Reply::Results { specimen: Some(specimen) } => format!("results ({specimen})"),
        Reply::Results { specimen: None } => "results".into(),
        Reply::NotResults => "not results".into(),
    }
}

impl Asked {
    /// Each question once, however many pages repeat its words.
    pub fn all(report: &Report, document: Option<&Document>) -> Vec<Self> {
        let ids: Vec<String> = report.questions.iter().map(question_id).collect();
        let mut rows = HashMap::<&String, Vec<AskedRow>>::new();
        let held = report.rows.iter().filter_map(|row| Some((ids.get(row.question?)?, AskedRow::of(row))));
        let answered = document.iter().flat_map(|document| &document.reading.answered);
        for (id, row) in held.chain(answered.map(|answered| (&answered.question, answered.row.clone()))) {
            rows.entry(id).or_default().push(row);
        }
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for (question, id) in report.questions.iter().zip(&ids).filter(|(_, id)| seen.insert(*id)) {
            let mut rows = rows.remove(id).unwrap_or_default();
            // A second unit or an earlier result is on the same line.
            rows.dedup_by(|a, b| (a.page, &a.text) == (b.page, &b.text));
            all.push(Self {
                id: id.clone(),
                about: question.about,
                words: question.words.clone(),
                text: question.text(),
                page: question.page,
                bounds: question.bounds,
                rows,
                can_be_remembered: !question.one_off && report.issuer().is_some(),
                open: question.reply.is_none(),
                answer: document.and_then(|document| document.replies.get(id)).cloned(),
            });
        }
        all
    }
}

impl AskedRow {
    pub fn of(row: &chartgate_evidence::Row) -> Self {
        Self { page: row.page, text: row.text.clone(), bounds: row.boxes.row }
    }
}
