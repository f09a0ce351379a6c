//! Reading a document into rows, under the answers and replies that it has.

use std::borrow::Cow;

use chartgate_core::{Document, GivenReply, Reading, question_id, read_under};
use chartgate_evidence::{Answers, Replies, Report};
use chartgate_reader::{Format, Options};
use chartgate_store::Scope;

use super::Filing;
use super::remembered::{Remembered, question_digest};
use crate::recall::Ordered;
use crate::storage::Record;
use crate::work::Work;
use crate::{Gateway, Result};

/// A file that has been parsed, outside any transaction.
pub(super) struct Parsed {
    pub format: Format,
    pub answers: Answers,
    /// As it reads with no replies.
    pub report: Report,
    /// Kept only if it asks questions, since replies are looked up inside the transaction.
    pages: Option<chartgate_reader::Document>,
}

impl Gateway {
    pub(super) fn parse(&self, bytes: &[u8], options: &Options, answers: Answers) -> Result<Parsed> {
        let pages = self.reader.read(bytes, options)?;
        let report = chartgate_evidence::read(&pages, &answers);
        Ok(Parsed { format: pages.format, answers, pages: (!report.questions.is_empty()).then_some(pages), report })
    }
}

impl Work<'_> {
    /// Makes this the filing's reading, under its own replies and its laboratory's. `earlier` is the one that it had.
    pub(super) fn take_reading(
        &mut self,
        scope: Scope,
        filing: &mut Filing,
        parsed: &Parsed,
        earlier: Option<&Report>,
    ) -> Result<()> {
        let document = &mut filing.document;
        let (mut report, mut answered, mut replies) = (Cow::Borrowed(&parsed.report), Vec::new(), Replies::new());
        self.update_copied_replies(scope, document)?;
        // A reply can uncover another question.
        while let Some(pages) = &parsed.pages
            && self.add_replies(document, &report, &mut replies)?
        {
            let (read, covered) = read_under(pages, &parsed.answers, &replies);
            (report, answered) = (Cow::Owned(read), covered);
        }
        let report = &*report;
        let asked: Vec<_> = report.questions.iter().map(question_id).collect();
        document.replies.retain(|id, given| !given.inherited || asked.contains(id));

        let mut reading = Reading::of(report, chartgate_evidence::VERSION);
        reading.answered = answered;
        if let Some(earlier) = earlier {
            reading.keep_keys(report, &document.reading, earlier);
        }
        (document.answers, document.reading) = (parsed.answers, reading);
        filing.open_questions.clear();
        for question in report.questions.iter().filter(|question| question.reply.is_none()) {
            filing.open_questions.extend(question_digest(self.txn, document, report, question)?);
        }
        filing.open_questions.sort_unstable();
        filing.open_questions.dedup();
        if earlier != Some(report) {
            filing.report = self.put_report(scope, report)?;
        }
        Ok(())
    }

    /// A copy of a remembered reply changes with it. Once that is forgotten, it stays only where it was first given.
    /// A recalled reviewer's replies go.
    fn update_copied_replies(&mut self, scope: Scope, document: &mut Document) -> Result<()> {
        let recalls = if document.replies.is_empty() { Vec::new() } else { Ordered::over(self.txn, scope)? };
        document.replies.retain(|_, given| !recalls.iter().any(|recall| recall.has_covered_reply(given)));
        for (id, given) in std::mem::take(&mut document.replies) {
            let original = given.remembered.map(|id| Remembered::get(self.txn, id)).transpose()?.flatten();
            let latest = match original.and_then(|original| original.copy()) {
                Some(copy) if (&copy.reply, copy.at) != (&given.reply, given.at) => Some(copy),
                Some(_) => Some(given),
                None => Some(GivenReply { remembered: None, ..given }).filter(|given| !given.inherited),
            };
            document.replies.extend(latest.map(|latest| (id, latest)));
        }
        Ok(())
    }

    /// True if any of the report's questions got a reply that it was not read with.
    fn add_replies(&mut self, document: &mut Document, report: &Report, replies: &mut Replies) -> Result<bool> {
        let before = replies.len();
        for question in &report.questions {
            let id = question_id(question);
            if !document.replies.contains_key(&id)
                && let Some(digest) = question_digest(self.txn, document, report, question)?
            {
                let copy = self.remembered(digest)?.and_then(|original| original.copy());
                document.replies.extend(copy.map(|copy| (id.clone(), copy)));
            }
            replies.extend(document.replies.get(&id).map(|given| (question.key(), given.reply.clone())));
        }
        Ok(replies.len() > before)
    }
}
