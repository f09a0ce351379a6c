//! Reads a report with people's replies to its questions applied.

use chartgate_evidence::{Answers, Replies, Reply, Report, read_with_replies};
use chartgate_reader::Document;

use crate::{AnsweredRow, QuestionRow, question_id};

/// Reads a report with `replies` applied. Also returns the rows that each reply applies to.
pub fn read_with_answered_rows(pages: &Document, answers: &Answers, replies: &Replies) -> (Report, Vec<AnsweredRow>) {
    let report = read_with_replies(pages, answers, replies);
    let answered = replies.keys().flat_map(|key| covered_rows(pages, answers, key, &report)).collect();
    (report, answered)
}

/// Finds one question's rows, by reading the report with it unanswered and every other answered "results".
fn covered_rows(pages: &Document, answers: &Answers, key: &str, report: &Report) -> Vec<AnsweredRow> {
    let others = report.questions.iter().map(|question| question.key()).filter(|other| other != key);
    let open =
        read_with_replies(pages, answers, &others.map(|other| (other, Reply::Results { specimen: None })).collect());
    let Some((at, question)) = open.questions.iter().enumerate().find(|(_, question)| question.key() == key) else {
        return Vec::new();
    };
    let (id, rows) = (question_id(question), open.rows.iter().filter(|row| row.question == Some(at)));
    rows.map(|row| AnsweredRow { question: id.clone(), row: QuestionRow::of(row), value: row.boxes.value }).collect()
}
