//! What the lines between results say about those below them: section, specimen, or the start of a comment.

use chartgate_terms::{Name, Specimen};

use super::header::{Column, Role};
use super::timing::Timing;
use super::tokens::{Kind, Token, cells, has_limits, phrase, text_of, wide_cells};
use super::verdict::{Verdict, judge};
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};

const HEADING_WORDS_MAX: usize = 8;

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub section: Option<String>,
    /// Under a comment's heading or among bands, where numbers are seldom results.
    pub in_notes: bool,
    /// Under a heading such as `Previous results`, with the date that it gives.
    pub earlier: Option<Option<Token<'a>>>,
    /// Under a heading such as `120 min`.
    pub timing: Option<Timing<'a>>,
    /// With the rank of the heading that named it.
    specimen: Option<(Specimen, Rank)>,
    rank: Rank,
    /// Results have come since the specimen was named, since the last heading, and at all.
    specimen_used: bool,
    section_used: bool,
    started: bool,
}

/// Size in half points, then capitals and weight: a heading ends what one of no higher rank began.
type Rank = (u32, bool, bool);

impl<'a> Outline<'a> {
    pub fn specimen(&self) -> Option<Specimen> {
        self.specimen.map(|(specimen, _)| specimen)
    }

    pub fn start_page(&mut self) {
        self.in_notes = false;
    }

    /// A header ends a comment, and its `first` title may name a section. `style` is the body's.
    pub fn start_table(&mut self, first: &Column<'_>, style: &Token<'_>) {
        self.in_notes = false;
        self.earlier = self.earlier.filter(|_| !self.section_used);
        if first.role == Role::Unknown && !first.title.is_empty() {
            self.start_section(&first.title, style);
        }
    }

    /// A row that the reader `vouches` for ends a comment.
    pub fn pass_row(&mut self, vouches: bool) {
        self.in_notes &= !vouches;
        (self.specimen_used, self.section_used, self.started) = (true, true, true);
    }

    /// Takes in a line that is part of no result. `margin` is where the table's lines start.
    pub fn pass(&mut self, line: &[Token<'a>], margin: f32) {
        let Some(cell) = cells(line).next() else { return };
        let text = text_of(cell).trim_matches([':', ' ', '*', '#', '-', '=']);
        // An indented `Last sample collected on` is a remark on the row above.
        let indent = || if mentioned(text_of(line), &[Sense::Collected]).is_some() { 0.5 } else { 3.0 };
        if self.started && heads_earlier(line) && line[0].bounds.left < margin + indent() * line[0].em() {
            self.earlier = Some(line.iter().find(|token| token.date().is_some()).copied());
            self.section_used = false;
        } else if let Some(timing) = Timing::of(line, self.in_notes) {
            self.timing = Some(timing);
        } else if let Some(specimen) = labelled_specimen(line) {
            self.specimen = Some((specimen, if self.specimen_used { Rank::default() } else { self.rank }));
            self.specimen_used = false;
        } else if self.starts_notes(line, text) {
            self.in_notes = true;
        } else if is_heading(line, text) {
            self.start_section(text, &line[0]);
        }
    }

    /// `Comment:`, `Treatment goals`, a band, or the header of a table of bands. `text` is the line's first cell.
    fn starts_notes(&self, line: &[Token<'a>], text: &str) -> bool {
        let words = lexicon::words(text);
        let is_title = |(length, _)| self.started || words.clone().count() <= length + 3;
        let is_worded =
            |token: &Token<'_>| !matches!(token.kind, Kind::Number(..) | Kind::Range(..) | Kind::Date(_) | Kind::Unit);
        let titles_bands = |cell: &[Token<'_>]| {
            Meaning::of(text_of(cell)).is(Sense::Band)
                || (cell.len() < 5 && mentioned(text_of(cell), &[Sense::Goals]).is_some())
        };
        let mut row = wide_cells(line);
        leading(words.clone(), &[Sense::Notes]).is_some_and(is_title)
            || (stands_alone(line) && mentioned(text, &[Sense::Goals]).is_some())
            || (self.started && row.clone().count() > 1 && line.iter().all(is_worded) && row.any(titles_bands))
            || (has_limits(line) && judge(text, &Name::parse(text)) == Verdict::Band)
    }

    fn start_section(&mut self, text: &str, style: &Token<'_>) {
        let capitals = !text.contains(char::is_lowercase);
        let rank = ((style.em() * 2.0).round() as u32, capitals, style.is_bold());
        let named = Specimen::parse(text).filter(|_| mentioned(text, &[Sense::Laboratory]).is_none());
        let ends = |own: Rank| self.specimen_used && rank >= own && !Meaning::of(text).is(Sense::Subsection);
        self.specimen = named.map(|specimen| (specimen, rank)).or(self.specimen.filter(|(_, own)| !ends(*own)));
        self.specimen_used &= named.is_none() && self.specimen.is_some();
        self.earlier = self.earlier.filter(|_| !self.section_used);
        self.timing = self.timing.take().and_then(Timing::under_heading);
        self.in_notes &= !capitals && !style.is_bold();
        (self.section, self.section_used, self.rank) = (Some(text.to_owned()), false, rank);
    }
}

/// `Previous results`, perhaps with a date, and nothing else.
pub(super) fn heads_earlier(line: &[Token<'_>]) -> bool {
    let Some((length, _)) = phrase(line, &[Sense::PreviousColumn]) else { return false };
    let fillers = [Sense::DateFiller, Sense::Link, Sense::Collected, Sense::SpecimenColumn];
    let is_filler = |token: &Token<'_>| {
        matches!(token.kind, Kind::Date(_) | Kind::Mark | Kind::Sign) || Meaning::of(token.text()).is_any(&fillers)
    };
    let dated = line.iter().any(|token| token.date().is_some());
    // `last time.` ends a sentence.
    let ends_sentence = text_of(line).starts_with(char::is_lowercase) && text_of(line).ends_with('.');
    line[length..].iter().all(is_filler) && (dated || (length > 1 && !text_of(line).ends_with(':') && !ends_sentence))
}

/// `Specimen: Urine`, anywhere on a line.
pub(super) fn labelled_specimen(line: &[Token<'_>]) -> Option<Specimen> {
    let cells: Vec<&[Token<'_>]> = cells(line).filter(|cell| text_of(cell) != ":").collect();
    let mut labelled = cells.windows(2).filter(|pair| Meaning::of(text_of(pair[0])).is(Sense::SpecimenColumn));
    labelled.find_map(|pair| Specimen::parse(text_of(pair[1])))
}

/// The first cell is all that the line says, but for a labelled date.
fn stands_alone(line: &[Token<'_>]) -> bool {
    let length = cells(line).next().map_or(0, <[_]>::len);
    let dated = || line[length..].iter().any(|token| token.date().is_some()) && !line.iter().any(Token::is_number);
    line.get(length).is_none_or(|next| next.follows_gap() && dated())
}

fn is_heading(line: &[Token<'_>], text: &str) -> bool {
    let titled = text.starts_with(char::is_uppercase) && !text.ends_with('.');
    let mut first_cell = cells(line).take(1).flatten();
    titled
        && lexicon::words(text).count() <= HEADING_WORDS_MAX
        && stands_alone(line)
        && !first_cell.any(|token| token.date().is_some() || token.is_range())
        && matches!(judge(text, &Name::parse(text)), Verdict::Test | Verdict::Unknown)
}
