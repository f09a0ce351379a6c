//! Decides from font and spacing whether a line is a heading for the rows below, or only a remark.

use chartgate_terms::Specimen;

use super::headings::{HeadingKind, OtherLine, Remark};
use crate::layout::Entry;
use crate::lexicon::{self, Sense, mentioned};
use crate::tokens::text_of;

/// Where a line stands, seen from the next row.
#[derive(Clone, Copy)]
pub struct Position {
    pub on_row_page: bool,
    /// Nothing but titles and other headings stands between it and the row.
    pub attached: bool,
    /// It comes straight after a heading that has had no row yet.
    pub follows_heading: bool,
}

pub struct Line<'l, 't, 'a> {
    pub text: &'l OtherLine<'t, 'a>,
    pub words: &'a str,
    pub position: Position,
    /// Its spacing or font attaches it to the row above.
    pub belongs_above: bool,
    /// Its type is larger or heavier than the next row's.
    pub stands_out: bool,
}

impl Line<'_, '_, '_> {
    /// Whether this line of titles comes between a row and the date over its column.
    pub fn is_between_date_and(&self, row: &Entry<'_, '_>) -> bool {
        let (text, Position { on_row_page, attached, .. }) = (self.text, self.position);
        let is_dated = row.reading().is_some_and(|own| own.column_date().is_some());
        let is_close = text.below < 3.0 * text.tokens[0].em();
        on_row_page && attached && is_dated && is_close && !text.words().contains(char::is_numeric)
    }

    /// Classifies a line above the first result. It is taken for letterhead unless it clearly heads the table.
    pub fn above_first_row(&self, says: HeadingKind) -> Option<HeadingKind> {
        let (words, attached, stands_out) = (self.words, self.position.attached, self.stands_out);
        match says {
            HeadingKind::Other if is_other_subject(words) && !is_letterhead(words) && (attached || stands_out) => {
                Some(says)
            }
            HeadingKind::Other
                if attached && mentioned(words, &[Sense::PreviousColumn]).is_some() && !is_letterhead(words) =>
            {
                Some(says)
            }
            HeadingKind::Remark(Remark { goals: true, .. }) if attached => Some(says),
            HeadingKind::Unknown | HeadingKind::Other if attached && !is_letterhead(text_of(self.text.tokens)) => {
                Some(HeadingKind::Unknown)
            }
            HeadingKind::Unknown if stands_out && Specimen::parse(words).is_some() && !is_letterhead(words) => {
                Some(says)
            }
            _ => None,
        }
    }

    /// Classifies a line between rows, where every line is a heading or a remark. `in_paragraph` means that it
    /// continues the line above.
    pub fn among_rows(&self, says: HeadingKind, in_paragraph: bool) -> HeadingKind {
        let Self { text, words, belongs_above, stands_out, position: Position { attached, follows_heading, .. } } =
            *self;
        let remark = HeadingKind::Remark(Remark { belongs_above, ..Remark::default() });
        let introduces = || stands_out || (text.leads_in() && !words.ends_with('.'));
        let is_short = || !words.contains([',', ':']) && lexicon::words(words).count() < 8;
        match says {
            HeadingKind::Remark(known) => HeadingKind::Remark(Remark { belongs_above, ..known }),
            HeadingKind::Sentence if follows_heading && !text_of(text.tokens).ends_with(':') => remark,
            HeadingKind::Sentence if attached && !belongs_above && introduces() => says,
            HeadingKind::Sentence if stands_out && !belongs_above && is_short() => HeadingKind::Unknown,
            HeadingKind::Sentence => remark,
            HeadingKind::Other if stands_out && attached => says,
            HeadingKind::Unknown if stands_out && !(belongs_above && text.above < 0.7 * text.below) => says,
            _ if attached && !belongs_above && !in_paragraph => says,
            _ => remark,
        }
    }
}

fn is_letterhead(words: &str) -> bool {
    words.contains([':', '@'])
        || lexicon::words(words).any(|word| word.len() > 3 && word.parse::<u32>().is_ok())
        || mentioned(words, &[Sense::Laboratory]).is_some()
}

/// It names a control, a relative or another subject than the patient.
pub fn is_other_subject(words: &str) -> bool {
    mentioned(words, &[Sense::OtherSubject]).is_some()
}
