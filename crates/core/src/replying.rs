//! Reading a report under replies to its questions.

use std::collections::HashSet;

use chartgate_evidence::{Answers, Replies, Reply, Report, read_with_replies};
use chartgate_reader::Document;
use chartgate_terms::Specimen;

use crate::{AnsweredRow, AskedRow, RowKey, question_id};

/// The report, and the rows that each reply covers. A specimen that is not understood stays as the person wrote it, and
/// its rows are recorded as printed: blood must not stand in for it.
pub fn read_under(pages: &Document, answers: &Answers, replies: &Replies) -> (Report, Vec<AnsweredRow>) {
    let (mut report, mut answered) = (read_with_replies(pages, answers, replies), Vec::new());
    for (key, reply) in replies {
        let covered = covered_rows(pages, answers, key, &report);
        if let Reply::Results { specimen: Some(specimen) } = reply
            && Specimen::parse_whole(specimen).is_none()
        {
            let keys = HashSet::<_>::from_iter(covered.iter().map(|it| RowKey::at(it.row.page, it.value)));
            for row in report.rows.iter_mut().filter(|row| keys.contains(&RowKey::of(row))) {
                (row.specimen, row.as_printed) = (Some(specimen.clone()), true);
            }
        }
        answered.extend(covered);
    }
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
