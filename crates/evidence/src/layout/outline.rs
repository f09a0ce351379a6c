//! What the lines between results say about those below them: section, specimen, or the start of a comment.

use chartgate_terms::{Name, Specimen};

use super::names::{Verdict, judge};
use super::tokens::{Token, cells, phrase, text_of, wide_cells};
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};

#[derive(Clone, Default)]
pub(super) struct Outline<'a> {
    /// Under a heading such as `Previous results`, with the date that it gives.
    pub earlier: Option<Option<Token<'a>>>,
    pub section: Option<String>,
    /// Under a comment's heading or among bands, where numbers are seldom results.
    pub in_notes: bool,
    /// With the rank of the heading that named it.
    specimen: Option<(Specimen, Rank)>,
    rank: Rank,
    /// Results have come since the specimen was named.
    has_rows: bool,
    /// The letterhead is behind.
    started: bool,
    earlier_rows: usize,
}

/// Size in half points, then capitals and weight: a heading ends what one of no higher rank began.
type Rank = (u32, bool, bool);

impl<'a> Outline<'a> {
    pub fn specimen(&self) -> Option<Specimen> {
        self.specimen.map(|(specimen, _)| specimen)
    }

    /// Takes in a line that is part of no result.
    pub fn pass(&mut self, line: &[Token<'a>], margin: f32) {
        if heads_earlier(line) && line[0].bounds.left < margin + 3.0 * line[0].em() {
            self.earlier = Some(line.iter().find(|token| token.date().is_some()).copied());
            return;
        }
        if let Some(specimen) = labelled_specimen(line) {
            self.specimen = Some((specimen, if self.has_rows { (0, false, false) } else { self.rank }));
            self.has_rows = false;
            return;
        }
        let Some(cell) = cells(line).next() else { return };
        let text = text_of(cell).trim_matches([':', ' ', '*', '#', '-', '=']);
        let words = lexicon::words(text).count();
        let dated = line[cell.len()..].iter().any(|token| token.date().is_some()) && !line.iter().any(Token::is_number);
        let alone =
            wide_cells(line).next().is_some_and(|wide| wide.len() == cell.len()) && (cell.len() == line.len() || dated);
        let notes = leading(lexicon::words(text), &[Sense::Notes])
            .is_some_and(|(length, _)| words <= length + 3 || self.started);
        // The header of a table of goals or bands.
        let worded = !line
            .iter()
            .any(|token| token.is_number() || token.is_range() || token.date().is_some() || token.is_unit());
        let heads_bands = worded
            && self.started
            && wide_cells(line).count() > 1
            && wide_cells(line).any(|cell| {
                Meaning::of(text_of(cell)).is_any(&[Sense::Goals, Sense::Band])
                    || cell.len() < 5 && mentioned(text_of(cell), &[Sense::Goals]).is_some()
            });
        if notes || heads_bands || (alone && mentioned(text, &[Sense::Goals]).is_some()) {
            self.in_notes = true;
            return;
        }
        let verdict = judge(text, &Name::parse(text));
        self.in_notes |= verdict == Verdict::Band
            && line.iter().any(|token| token.is_range() || (token.is_number() && !token.is_plain_number()));
        let titled =
            text.starts_with(char::is_uppercase) && !text.ends_with('.') && (1..=HEADING_WORDS_MAX).contains(&words);
        if !alone
            || !titled
            || !matches!(verdict, Verdict::Test | Verdict::Unknown)
            || cell.iter().any(|token| token.date().is_some() || token.is_range())
        {
            return;
        }
        self.start_section(text, &cell[0]);
    }

    pub fn start_section(&mut self, text: &str, first: &Token<'_>) {
        self.earlier = self.earlier.filter(|_| self.earlier_rows == 0);
        self.earlier_rows = 0;
        let bold = first.word().is_some_and(|word| word.bold);
        let rank = ((first.em() * 2.0).round() as u32, !text.contains(char::is_lowercase), bold);
        let named = Specimen::parse(text).filter(|_| mentioned(text, &[Sense::Laboratory]).is_none());
        let ends =
            |&(_, own): &(Specimen, Rank)| self.has_rows && rank >= own && !Meaning::of(text).is(Sense::Subsection);
        self.specimen = named.map(|specimen| (specimen, rank)).or(self.specimen.filter(|own| !ends(own)));
        self.in_notes &= !(rank.1 || bold);
        self.has_rows &= named.is_none() && self.specimen.is_some();
        (self.section, self.rank) = (Some(text.to_owned()), rank);
    }

    pub fn pass_row(&mut self) {
        (self.has_rows, self.started) = (true, true);
        self.earlier_rows += usize::from(self.earlier.is_some());
    }
}

/// `Previous results`, perhaps with a date, and nothing else.
pub(super) fn heads_earlier(line: &[Token<'_>]) -> bool {
    let Some((length, _)) = phrase(line, &[Sense::PreviousColumn]) else { return false };
    let dated = line.iter().any(|token| token.date().is_some());
    let bare = line[length..].iter().all(|token| {
        token.date().is_some()
            || !token.text().contains(char::is_alphanumeric)
            || Meaning::of(token.text()).is_any(&[
                Sense::DateFiller,
                Sense::Link,
                Sense::Collected,
                Sense::SpecimenColumn,
            ])
    });
    bare && (dated || (length > 1 && line[line.len() - 1].text() != ":"))
}

const HEADING_WORDS_MAX: usize = 8;

/// `Specimen: Urine`, anywhere on a line.
pub(super) fn labelled_specimen(line: &[Token<'_>]) -> Option<Specimen> {
    let cells: Vec<&[Token<'_>]> = cells(line).collect();
    cells.windows(2).find_map(|pair| {
        let (length, _) =
            phrase(pair[0], &[Sense::SpecimenColumn]).filter(|(length, _)| length + 1 >= pair[0].len())?;
        let value = if pair[1].len() == 1 && pair[1][0].text() == ":" {
            line.iter()
                .position(|token| token.start > pair[1][0].start)
                .and_then(|at| super::tokens::cells(&line[at..]).next())?
        } else {
            pair[1]
        };
        (length > 0).then(|| Specimen::parse(text_of(value)))?
    })
}
