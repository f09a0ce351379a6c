//! Reading a report under replies to its questions.

use std::collections::HashSet;

use chartgate_evidence::layout::codes::TEST_UNPROVED;
use chartgate_evidence::{Answers, Replies, Reply, Report, Row, read_with_replies};
use chartgate_reader::Document;
use chartgate_terms::Specimen;

use crate::{AnsweredRow, AskedRow, RowKey, question_id};

/// The report, and the rows that each reply covers.
pub fn read_under(pages: &Document, answers: &Answers, replies: &Replies) -> (Report, Vec<AnsweredRow>) {
    let (mut report, mut answered) = (read_with_replies(pages, answers, replies), Vec::new());
    for (key, reply) in replies {
        let covered = covered_rows(pages, answers, key, &report);
        if let Reply::Results { specimen: Some(specimen) } = reply {
            let keys = HashSet::<_>::from_iter(covered.iter().map(|it| RowKey::at(it.row.page, it.value)));
            let rows = report.rows.iter_mut().filter(|row| keys.contains(&RowKey::of(row)));
            rows.for_each(|row| take_specimen(row, specimen));
        }
        answered.extend(covered);
    }
    (report, answered)
}

/// A person's word settles a specimen that the page left open. One that is not understood stays as they wrote it, and
/// its row is recorded as printed: blood must not stand in for it.
fn take_specimen(row: &mut Row, specimen: &str) {
    match Specimen::parse_whole(specimen) {
        None => (row.specimen, row.as_printed) = (Some(specimen.to_owned()), true),
        Some(known) if row.specimen.is_none() => {
            (row.specimen, row.as_printed) = (Some(known.as_str().to_owned()), false);
            row.findings.retain(|finding| !finding.is(&TEST_UNPROVED));
        }
        Some(_) => {}
    }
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
