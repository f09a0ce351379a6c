//! Whether a line heads the rows below it or is only a remark, by the way that it is set.

use chartgate_terms::Specimen;

use super::headings::{Remark, Says, Text};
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
    pub text: &'l Text<'t, 'a>,
    pub words: &'a str,
    pub position: Position,
    /// It is set as part of the row above.
    pub leans_up: bool,
    /// Its type is larger or heavier than the next row's.
    pub stands_out: bool,
}

impl Line<'_, '_, '_> {
    /// It is a line of titles that parts a row from the date over its column.
    pub fn is_between_date_and(&self, row: &Entry<'_, '_>) -> bool {
        let (text, Position { on_row_page, attached, .. }) = (self.text, self.position);
        let is_dated = row.reading().is_some_and(|own| own.column_date().is_some());
        let is_close = text.below < 3.0 * text.tokens[0].em();
        on_row_page && attached && is_dated && is_close && !text.words().contains(char::is_numeric)
    }

    /// Above the first result, a line is the letterhead's unless it is known not to be, or heads the table.
    pub fn above_first_row(&self, says: Says) -> Option<Says> {
        let (words, attached, stands_out) = (self.words, self.position.attached, self.stands_out);
        match says {
            Says::Other if is_disowned(words) && !is_letterhead(words) && (attached || stands_out) => Some(says),
            Says::Other
                if attached && mentioned(words, &[Sense::PreviousColumn]).is_some() && !is_letterhead(words) =>
            {
                Some(says)
            }
            Says::Remark(Remark { goals: true, .. }) if attached => Some(says),
            Says::Unknown | Says::Other if attached && !is_letterhead(text_of(self.text.tokens)) => Some(Says::Unknown),
            Says::Unknown if stands_out && Specimen::parse(words).is_some() && !is_letterhead(words) => Some(says),
            _ => None,
        }
    }

    /// Between rows, every line counts, as a heading or as a remark. It may be `in_paragraph` with the one above.
    pub fn among_rows(&self, says: Says, in_paragraph: bool) -> Says {
        let Self { text, words, leans_up, stands_out, position: Position { attached, follows_heading, .. } } = *self;
        let remark = Says::Remark(Remark { leans_up, ..Remark::default() });
        let introduces = || stands_out || (text.leads_in() && !words.ends_with('.'));
        let is_short = || !words.contains([',', ':']) && lexicon::words(words).count() < 8;
        match says {
            Says::Remark(known) => Says::Remark(Remark { leans_up, ..known }),
            Says::Sentence if follows_heading && !text_of(text.tokens).ends_with(':') => remark,
            Says::Sentence if attached && !leans_up && introduces() => says,
            Says::Sentence if stands_out && !leans_up && is_short() => Says::Unknown,
            Says::Sentence => remark,
            Says::Other if stands_out && attached => says,
            Says::Unknown if stands_out && !(leans_up && text.above < 0.7 * text.below) => says,
            _ if attached && !leans_up && !in_paragraph => says,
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
pub fn is_disowned(words: &str) -> bool {
    mentioned(words, &[Sense::OtherSubject]).is_some()
}
