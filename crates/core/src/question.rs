//! The reader's questions about a report, as they are shown to people and programs.

use std::collections::{HashMap, HashSet};

use chartgate_evidence::{About, Report};
use chartgate_reader::Rect;

use serde::Serialize;

use crate::{Document, QuestionRow, StoredReply, question_id};

/// A question as people and programs see it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Question"))]
pub struct QuestionView {
    /// Its [`question_id`].
    pub id: String,
    /// Whether it is about a block or a column.
    pub about: About,
    /// The heading or the column's title, as printed.
    pub words: String,
    /// The question as a sentence.
    pub text: String,
    /// The first page that has the heading or title.
    pub page: u32,
    /// The box around the heading or title.
    pub bounds: Rect,
    /// The rows that the reply decides.
    pub rows: Vec<QuestionRow>,
    /// Whether a reply can be reused for the laboratory's other reports.
    pub can_be_remembered: bool,
    /// It has no reply yet.
    pub open: bool,
    /// Who answered, and how. A report that is not stored has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<StoredReply>,
}

impl QuestionView {
    /// Each question once, however many pages repeat its words.
    pub fn all(report: &Report, document: Option<&Document>) -> Vec<Self> {
        let ids: Vec<String> = report.questions.iter().map(question_id).collect();
        let mut rows = HashMap::<&String, Vec<QuestionRow>>::new();
        let held = report.rows.iter().filter_map(|row| Some((ids.get(row.question?)?, QuestionRow::of(row))));
        let answered = document.iter().flat_map(|document| &document.reading.answered);
        for (id, row) in held.chain(answered.map(|answered| (&answered.question, answered.row.clone()))) {
            rows.entry(id).or_default().push(row);
        }
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for (question, id) in report.questions.iter().zip(&ids).filter(|(_, id)| seen.insert(*id)) {
            let mut rows = rows.remove(id).unwrap_or_default();
            // A line with a second unit or an earlier result gives several rows. Show it once.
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
