//! Reading a report under replies to its questions.

use chartgate_evidence::{Answers, Replies, Reply, Report, read_with_replies};
use chartgate_reader::Document;

use crate::{AnsweredRow, AskedRow, question_id};

/// The report, and the rows that each reply covers.
pub fn read_under(pages: &Document, answers: &Answers, replies: &Replies) -> (Report, Vec<AnsweredRow>) {
    let report = read_with_replies(pages, answers, replies);
    let answered = replies.keys().flat_map(|key| covered_rows(pages, answers, key, &report)).collect();
    (report, answered)
}

/// The rows that a question would hold, were nothing else in their way.
fn covered_rows(pages: &Document, answers: &Answers, key: &str, report: &Report) -> Vec<AnsweredRow> {
    let others = report.questions.iter().map(|question| question.key()).filter(|other| other != key);
    let open =
        read_with_replies(pages, answers, &others.map(|other| (other, Reply::Results { specimen: None })).collect());
    let Some((at, question)) = open.questions.iter().enumerate().find(|(_, question)| question.key() == key) else {
        return Vec::new();
    };
    let (id, rows) = (question_id(question), open.rows.iter().filter(|row| row.question == Some(at)));
    rows.map(|row| AnsweredRow { question: id.clone(), row: AskedRow::of(row), value: row.boxes.value }).collect()
}
