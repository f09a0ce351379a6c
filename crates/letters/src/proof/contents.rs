//! Everything that was read from a letter, which the proofs look things up in.

use std::ops::Range;
use std::sync::OnceLock;

use chartgate_evidence::Answers;
use chartgate_evidence::claim::Kind;
use chartgate_reader::Document;
use jiff::Timestamp;
use jiff::tz::Offset;

use crate::entries::{Entry, entries};
use crate::grammar::{Status, When, dates};
use crate::headings::Moment;
use crate::mentions::Mentions;
use crate::outline::{self, Form, Part};
use crate::text::Text;
use crate::tokens::{Shape, Token};

#[derive(Debug)]
pub struct Contents {
    pub text: Text,
    pub parts: Vec<Part>,
    pub entries: Vec<Entry>,
    pub words: Mentions,
    tests: OnceLock<Mentions>,
    /// The date that the document gives for itself.
    pub date: Option<When>,
    /// The latest date above its first section, which may be its own.
    pub first_date: Option<When>,
    /// The day on which it is read, in the time zone that is furthest ahead.
    pub today: When,
    /// Its dateline, if that is after today, as in a letter whose dates were shifted to hide who it is about.
    pub shifted_date: Option<When>,
    /// The kinds that it lists as they stand on discharge.
    pub final_lists: Vec<Kind>,
    /// A page that could not be read in full, and why.
    pub damage: Option<String>,
}

impl Contents {
    pub fn read(document: &Document, answers: &Answers) -> Self {
        let mut text = Text::default();
        let parts = outline::parts(&crate::layout::blocks(document), &mut text);
        text.settle_notation(answers);
        let entries = entries(&text, &parts);
        let dated = parts.iter().filter(|part| part.section.dates_document);
        let dates = dated.filter_map(|part| dates::date(&text, &text.tokens[part.tokens.clone()]));
        let top =
            &text.tokens[..parts.iter().find(|part| part.section.topic.is_some()).map_or(0, |part| part.tokens.start)];
        let at_top = top
            .iter()
            .filter(|it| matches!(it.shape, Shape::Date(_)))
            .filter_map(|it| dates::date(&text, std::slice::from_ref(it)));
        let today = When(Offset::constant(14).to_datetime(Timestamp::now()).date().to_string());
        let mut final_lists = Vec::new();
        for section in parts.iter().map(|part| part.section) {
            let is_final =
                section.moment == Some(Moment::Discharge) && section.status.is_none_or(|it| it == Status::Active);
            final_lists.extend(section.kind().filter(|kind| is_final && !final_lists.contains(kind)));
        }
        Self {
            date: dates.map(|(_, when)| when).filter(|when| !when.0.is_empty()).max_by(|a, b| a.0.cmp(&b.0)),
            first_date: at_top.map(|(_, when)| when).max_by(|a, b| a.0.cmp(&b.0)),
            damage: document
                .pages
                .iter()
                .find_map(|page| Some(format!("Page {}: {}", page.number, page.damage.as_ref()?))),
            words: Mentions::of_words(&text),
            shifted_date: dateline(&text, &parts).filter(|when| today.is_before(when)),
            today,
            tests: OnceLock::new(),
            final_lists,
            text,
            parts,
            entries,
        }
    }

    pub fn tests(&self) -> &Mentions {
        self.tests.get_or_init(|| Mentions::of_tests(&self.text))
    }

    pub fn tokens(&self, range: &Range<usize>) -> &[Token] {
        &self.text.tokens[range.clone()]
    }

    /// The part that has this token. A column title is in none.
    pub fn part_at(&self, token: usize) -> Option<usize> {
        let at = self.parts.partition_point(|part| part.tokens.end <= token);
        self.parts.get(at).filter(|part| part.tokens.contains(&token)).map(|_| at)
    }

    /// The entries that have this token, with their numbers.
    pub fn entries_at(&self, token: usize) -> impl Iterator<Item = (usize, &Entry)> {
        // An item's further sentences are parts of their own.
        let part = self.parts.partition_point(|part| part.tokens.end <= token);
        let end = self.entries.partition_point(|entry| entry.part <= part);
        let last = end.checked_sub(1).map_or(0, |last| self.entries[last].part);
        let start = self.entries.partition_point(|entry| entry.part < last);
        (start..end).map(|at| (at, &self.entries[at])).filter(move |(_, entry)| entry.tokens.contains(&token))
    }

    /// A part's tokens, with those of a line before or after it that may belong to the same sentence.
    pub fn sentence(&self, at: usize) -> Range<usize> {
        let runs_into = |at: usize| match self.parts.get(at..at + 2) {
            Some(
                [
                    one @ Part { form: Form::Sentence { .. }, .. },
                    next @ Part { form: Form::Sentence { style, .. }, .. },
                ],
            ) => {
                let is_open = |last: &Token| {
                    last.is_function_word() || last.is_cue() || last.is_separator() || Status::ends(last)
                };
                let runs_on = self.tokens(&next.tokens).first().is_some_and(|it| !it.capital)
                    || self.tokens(&one.tokens).last().is_some_and(is_open);
                runs_on
                    && !style.marked
                    && !style.apart
                    && one.section.kind().is_none()
                    && !self.tokens(&one.tokens).last().is_some_and(|it| it.ends_sentence)
            }
            _ => false,
        };
        let first = at.checked_sub(1).filter(|before| runs_into(*before)).unwrap_or(at);
        self.parts[first].tokens.start..self.parts[at + usize::from(runs_into(at))].tokens.end
    }

    pub fn heading(&self, part: usize) -> &[Token] {
        self.parts[part].heading.map_or(&[], |at| self.tokens(&self.parts[at].tokens))
    }

    /// `Page 2 has "..."`, cut to a length that can be read at a glance.
    pub fn cite(&self, range: &Range<usize>) -> String {
        const LETTERS_MAX: usize = 240;
        let excerpt = self.text.excerpt(self.tokens(range));
        let shown: String = excerpt.text.chars().take(LETTERS_MAX).collect();
        format!("Page {} has \"{shown}{}\"", excerpt.page, if shown.len() < excerpt.text.len() { "..." } else { "" })
    }
}

/// The date in a line such as `Graz, am 2.3.2021` above the first section.
fn dateline(text: &Text, parts: &[Part]) -> Option<When> {
    parts.iter().take_while(|part| part.section.topic.is_none()).find_map(|part| {
        let [place, comma, rest @ ..] = &text.tokens[part.tokens.clone()] else { return None };
        let day = rest.last().filter(|it| matches!(it.shape, Shape::Date(_)))?;
        let is_dateline = place.is_strange() && place.capital && comma.is_mark(",") && rest.len() <= 2;
        dates::date(text, std::slice::from_ref(day)).filter(|_| is_dateline).map(|(_, when)| when)
    })
}
