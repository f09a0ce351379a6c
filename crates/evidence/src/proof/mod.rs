//! The verifier. Anything may propose an entry; it becomes a row only through these proofs.
//!
//! | Module | Proves | Otherwise |
//! |---|---|---|
//! | `role` | The value stands as a result does, under a title that means one | No row, or a question |
//! | `binding` | This name, value, unit and date are the only pairing | Held |
//! | `whole` | Every mark in and beside the value and its range is explained | Held; a range is left out |
//! | `subject` | Each heading over the row is understood, or evidently harmless | A question |
//! | `specimen` | The name, unit, range and specimen fit one test | Recorded as printed |
//! | `coherence` | The flag, value, range and any second unit agree | Held |
//! | `coverage` | Every line that looks like a result is a row, or is explained | Listed as unread |
//!
//! A word that is known may strengthen a proof or refute it. A word that is not known proves nothing.
//!
//! [`draft`] applies the proofs that need only one block, and [`Drafted::verify`] those that need the whole document.

mod binding;
mod coherence;
mod coverage;
mod questions;
mod role;
mod specimen;
mod subject;
mod whole;

use chartgate_reader::Page;
use chartgate_terms::Specimen;
use foldhash::HashSet;

use self::questions::Questions;
use self::role::{Certainty, Grid};
use self::subject::remarks::Footnote;
use self::subject::{Heading, OtherLine, Outline, SubjectDoubt};
use crate::layout::{Block, Pairing};
use crate::rows::{self, Calendar, Draft};
use crate::tokens::{Token, TokenId};
use crate::{DecimalMark, Question, Replies, Row, Sex, UnreadLine};

/// A page, and all that was proposed for it.
pub(crate) struct PageLayout<'t, 'a> {
    pub page: &'a Page,
    pub lines: &'t [Vec<Token<'a>>],
    pub blocks: Vec<Block<'t, 'a>>,
}

/// What is left after the proofs that need only one block.
pub(crate) struct Drafted<'a> {
    pub drafts: Vec<Draft<'a>>,
    headings: Vec<Heading<'a>>,
    specimens: Vec<(u32, Specimen)>,
    unread: Vec<UnreadLine>,
}

pub(crate) struct Verified {
    pub rows: Vec<Row>,
    pub questions: Vec<Question>,
    pub unread: Vec<UnreadLine>,
}

/// Returns the values that are proved to be results, and those that are proved or possible. Other layouts may try the
/// rest.
pub(crate) fn values(blocks: &[Block<'_, '_>]) -> (HashSet<TokenId>, HashSet<TokenId>) {
    let (mut proved, mut kept, mut grid) = (HashSet::default(), HashSet::default(), Grid::default());
    for block in blocks {
        grid = Grid::of(block, &grid);
        for (entry, certainty) in role::classify(block, &grid, false) {
            let values = || entry.fields.readings.iter().map(|reading| reading.value.id());
            proved.extend(values().filter(|_| certainty == Certainty::Proved));
            kept.extend(values());
        }
    }
    (proved, kept)
}

/// Proves each entry's role, binding and wholeness, and notes the headings that it stands under.
pub(crate) fn draft<'a>(sheets: &[PageLayout<'_, 'a>]) -> Drafted<'a> {
    let has_titles = sheets.iter().flat_map(|sheet| &sheet.blocks).any(role::titles::has_titled_results);
    let mut walk = Verifier { has_titles, ..Verifier::default() };
    for sheet in sheets {
        let unpaired = binding::stacks::unpaired(sheet.lines, &sheet.blocks);
        sheet.blocks.iter().for_each(|block| walk.pass_block(sheet, block, &unpaired));
    }
    let Verifier { mut drafts, outline, specimens, footnotes, unread, .. } = walk;
    for draft in &mut drafts {
        draft.findings.extend(footnotes.iter().take(FOOTNOTES_MAX).find_map(|footnote| footnote.on(draft)));
    }
    Drafted { drafts, headings: outline.headings, specimens, unread }
}

/// There are only a few footnote marks, so any footnotes beyond this many are repeats from later pages.
const FOOTNOTES_MAX: usize = 20;

/// The state that is carried from block to block, in reading order.
#[derive(Default)]
struct Verifier<'t, 'a> {
    drafts: Vec<Draft<'a>>,
    unread: Vec<UnreadLine>,
    outline: Outline<'t, 'a>,
    footnotes: Vec<Footnote<'a>>,
    /// The specimens that lines other than rows name, with their pages.
    specimens: Vec<(u32, Specimen)>,
    grid: Grid,
    /// Some table of the report has a title over its results.
    has_titles: bool,
    /// This table has results of several dates.
    has_series: bool,
}

impl<'t, 'a> Verifier<'t, 'a> {
    /// `unpaired` are the page's values whose name may belong to another number.
    fn pass_block(&mut self, sheet: &PageLayout<'t, 'a>, block: &Block<'t, 'a>, unpaired: &HashSet<TokenId>) {
        let (page, header) = (sheet.page, block.header.as_ref());
        self.grid = Grid::of(block, &self.grid);
        let mut kept = role::classify(block, &self.grid, self.has_titles);
        kept.retain(|(entry, _)| !binding::stacks::is_among(entry, unpaired));
        self.has_series = binding::dates::is_series(&kept) || (self.has_series && block.carried);
        if let Some(header) = header.filter(|_| !block.carried) {
            self.outline.pass_header(page.number, header);
        }

        let owned = coverage::owned_lines(block, &kept);
        let titles = role::titles::unproved(block, &kept);
        let signs = whole::UnreadMarks::of(page, &kept);
        let contested = binding::contested(block, &kept);
        let mut kept = kept.into_iter().peekable();
        for (at, line) in block.lines.iter().enumerate() {
            if !owned[at] {
                let text = OtherLine::of(page.number, line, sheet.lines);
                let in_notes = self.outline.pass_text(text);
                self.footnotes.extend(Footnote::of(&text));
                self.specimens.extend(specimen::named_on(line).map(|specimen| (page.number, specimen)));
                let is_unpaired = line.iter().any(|token| unpaired.contains(&token.id()));
                if is_unpaired || coverage::is_unexplained(block, at, in_notes) {
                    self.unread.push(coverage::unread(page.number, line));
                }
            }
            while let Some((entry, certainty)) = kept.next_if(|(entry, _)| entry.line == at) {
                let scope = self.outline.pass_row(page.number, entry, certainty == Certainty::Proved);
                let mut drafts = rows::drafts(entry, page, header, &scope);
                for draft in &mut drafts {
                    binding::dates::drop_if_shared(draft, entry, block);
                    draft.findings = binding::doubts(draft, entry, block, &contested);
                    draft.findings.extend(signs.unexplained(draft, entry, block));
                    draft.findings.extend(binding::dates::unproved(draft, &self.grid.values, self.has_series));
                    draft.findings.extend(subject::remarks::on_row(draft, entry));
                    draft.unconfirmed.extend(role::unconfirmed(draft, entry, certainty));
                    draft.is_in_table =
                        self.grid.place(entry, &draft.reading).is_in_table() || entry.pairing == Pairing::Loose;
                    draft.unproved_title = role::titles::over(entry, &draft.reading, &titles);
                }
                self.outline.timing.apply(&mut drafts, entry, block);
                self.drafts.append(&mut drafts);
            }
        }
    }
}

impl<'a> Drafted<'a> {
    /// Writes out the rows, and proves their test, their subject and their coherence.
    pub fn verify(
        self,
        calendar: &Calendar<'a>,
        sex: Option<Sex>,
        answer: Option<DecimalMark>,
        replies: &Replies,
    ) -> Verified {
        let Drafted { mut drafts, headings, specimens, mut unread } = self;
        drafts.iter_mut().for_each(|draft| rows::sexes::narrow(draft, sex));
        let mut rows = rows::row::rows(&drafts, calendar, answer);
        whole::comparators::check(&mut rows, &drafts);
        let mut questions = Questions::new(replies);

        // For each row: whether its range is its test's usual one, and whether a person gave its specimen.
        let (mut usual, mut replied) = (Vec::new(), Vec::new());
        for (row, draft) in rows.iter_mut().zip(&drafts) {
            whole::move_power(row);
            whole::check_unit(row, draft);
            whole::range::check(row, draft);
            let specimen = questions.specimen(draft, &headings);
            usual.push(specimen::prove(row, draft, &headings, specimen));
            replied.push(specimen.is_some());
        }
        specimen::check_after_other_specimen(&mut rows, &drafts, &headings, &usual);
        specimen::check_unassigned_specimens(&mut rows, &drafts, &specimens, &usual);

        let doubts = subject::doubts(&headings, &drafts, &mut rows, &usual, &replied);
        let mut results = Vec::with_capacity(rows.len());
        for ((mut row, draft), doubt) in rows.into_iter().zip(drafts).zip(doubts) {
            if doubt == Some(SubjectDoubt::Unread) {
                unread.push(UnreadLine { page: row.page, text: row.text, bounds: row.boxes.row });
            } else if questions.settle(&mut row, &draft, doubt, &headings) {
                results.push((row, draft));
            }
        }
        let (mut rows, drafts): (Vec<Row>, Vec<Draft<'_>>) = results.into_iter().unzip();

        rows::repeats::relate(&mut rows, &drafts);
        coherence::check(&mut rows, &drafts);
        rows.iter_mut().for_each(crate::scanned::check);
        Verified { rows, questions: questions.asked, unread }
    }
}
