//! Asks one question for each heading or title that is not proved, and applies the replies to its rows.

use chartgate_reader::Rect;
use foldhash::HashMap;

use super::subject::{Heading, HeadingKind, SubjectDoubt, is_personal};
use crate::layout::codes::{BLOCK_UNPROVED, COLUMN_UNPROVED, VALUE_AMBIGUOUS};
use crate::rows::Draft;
use crate::{About, Question, Replies, Reply, Row};

pub(super) struct Questions<'r> {
    pub asked: Vec<Question>,
    places: HashMap<String, usize>,
    replies: &'r Replies,
}

impl<'r> Questions<'r> {
    pub fn new(replies: &'r Replies) -> Self {
        Self { asked: Vec::new(), places: HashMap::default(), replies }
    }

    /// The specimen that a person has given for a heading or a title over the row.
    pub fn specimen(&self, draft: &Draft<'_>, headings: &[Heading<'_>]) -> Option<&'r str> {
        let own = draft.headings.iter().rev().map(|at| about_heading(&headings[*at]));
        let mut over = own.chain(about_title(draft)).take_while(|_| !self.replies.is_empty());
        over.find_map(|question| match self.replies.get(&question.key())? {
            Reply::Results { specimen } => specimen.as_deref(),
            Reply::NotResults => None,
        })
    }

    /// Holds the row if it has an open question. Returns false if it is not a result and must be dropped.
    pub fn settle(
        &mut self,
        row: &mut Row,
        draft: &Draft<'_>,
        doubt: Option<SubjectDoubt>,
        headings: &[Heading<'_>],
    ) -> bool {
        let block = match doubt {
            Some(SubjectDoubt::Quoted | SubjectDoubt::Unread) => return false,
            Some(SubjectDoubt::Heading(at)) => Some(about_heading(&headings[at])),
            Some(SubjectDoubt::Repeated) => {
                row.findings
                    .push(VALUE_AMBIGUOUS.says(format!("the report gives {} another value above", row.analyte)));
                None
            }
            None => None,
        };
        // A reply's specimen may have removed the doubt. Keep its question anyway, so that the reply can be changed.
        let replies = self.replies;
        let over = draft.headings.iter().take_while(|_| !replies.is_empty()).map(|at| about_heading(&headings[*at]));
        let answered = over.filter(|it| matches!(replies.get(&it.key()), Some(Reply::Results { specimen: Some(_) })));
        about_title(draft).into_iter().chain(block).chain(answered).all(|question| self.ask(row, question))
    }

    fn ask(&mut self, row: &mut Row, question: Question) -> bool {
        let key = question.key();
        let reply = self.replies.get(&key).cloned();
        let at = *self.places.entry(key).or_insert(self.asked.len());
        if reply.is_none() && row.question.is_none() {
            let code = if question.about == About::Block { BLOCK_UNPROVED } else { COLUMN_UNPROVED };
            row.findings.push(
                code.says(format!(
                    "nothing shows that the rows under \"{}\" are this patient's results",
                    question.words
                )),
            );
            row.question = Some(at);
        }
        let is_result = reply != Some(Reply::NotResults);
        self.asked.extend((at == self.asked.len()).then_some(Question { reply, ..question }));
        is_result
    }
}

fn about_heading(heading: &Heading<'_>) -> Question {
    let about = if matches!(heading.says, HeadingKind::Title { .. }) { About::Column } else { About::Block };
    let own = question(about, heading.words, heading.page, heading.bounds);
    Question { one_off: own.one_off || (heading.says == HeadingKind::Other && heading.words.contains(':')), ..own }
}

fn about_title(draft: &Draft<'_>) -> Option<Question> {
    draft.unproved_title.as_ref().map(|title| question(About::Column, &title.title, draft.page, title.bounds))
}

fn question(about: About, words: &str, page: u32, bounds: Rect) -> Question {
    Question { about, words: words.replace('\t', " "), page, bounds, one_off: is_personal(words), reply: None }
}
