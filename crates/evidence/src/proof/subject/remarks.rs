//! Finds remarks outside the headings that put a row in doubt: in a cell of its own, in its name, or in a footnote.

use super::headings::OtherLine;
use crate::Finding;
use crate::layout::Entry;
use crate::layout::codes::COLUMN_UNCLEAR;
use crate::lexicon::{Sense, mentioned};
use crate::rows::Draft;
use crate::tokens::{bounds_of, text_of, wide_cells, word_count};

/// A cell such as `Mother` or `Entered in error` beside the value, or a date in the name.
pub fn on_row(draft: &Draft<'_>, entry: &Entry<'_, '_>) -> Option<Finding> {
    let name = entry.name_lines[0];
    let beside =
        wide_cells(entry.own).filter(|cell| cell[0].bounds.left > bounds_of(name).right && word_count(cell) <= 4);
    // A remark on the current result does not apply to an earlier result on the same line.
    let disowning = beside.map(text_of).find(|text| !draft.reading.previous && names_other_subject(text));
    let date = name.iter().find(|token| token.date().is_some()).map(|date| date.text());
    Some(doubt(disowning.or(date)?, draft))
}

/// A footnote that gives the rows with its mark another date or another subject.
pub struct Footnote<'a> {
    mark: &'a str,
    words: &'a str,
}

impl<'a> Footnote<'a> {
    pub fn of(text: &OtherLine<'_, 'a>) -> Option<Self> {
        let words = text_of(text.tokens);
        let mark = &words[..words.find(|c| !matches!(c, '*' | '†' | '‡' | '§' | '#')).filter(|end| *end > 0)?];
        let says = |senses: &[Sense]| mentioned(words, senses).is_some();
        let is_dated = text.other_date().is_some()
            && says(&[Sense::ValueColumn, Sense::PreviousColumn, Sense::SpecimenColumn])
            && !says(&[Sense::RangeColumn, Sense::MethodColumn]);
        (is_dated || (word_count(text.tokens) <= 6 && names_other_subject(words))).then_some(Self { mark, words })
    }

    pub fn on(&self, draft: &Draft<'_>) -> Option<Finding> {
        draft.text.contains(self.mark).then(|| doubt(self.words, draft))
    }
}

/// Whether the words say that the row is not the patient's, as `Average` does. `Average risk` only grades it.
fn names_other_subject(text: &str) -> bool {
    mentioned(text, &[Sense::OtherSubject]).is_some() && mentioned(text, &[Sense::Band, Sense::RangeColumn]).is_none()
}

fn doubt(words: &str, draft: &Draft<'_>) -> Finding {
    let (words, name) = (words.replace('\t', " "), &draft.naming.analyte);
    COLUMN_UNCLEAR.says(format!("\"{words}\" may say that {name} is not a result of this sample"))
}
