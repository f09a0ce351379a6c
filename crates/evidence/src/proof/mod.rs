//! The verifier. Anything may propose an entry; it becomes a row only through these proofs.
//!
//! | File | Proves | Otherwise |
//! |---|---|---|
//! | `role` | The value stands as a result does, under a title that means one | No row, or a question |
//! | `binding` | This name and this value are the only pairing | Held |
//! | `whole` | Every mark in and beside the value and its range is explained | Held; a range is left out |
//! | `subject` | Each heading over the row is understood, or evidently harmless | A question |
//! | `test` | The name, unit, range and specimen fit one test | Recorded as printed |
//! | `coherence` | The flag, value, range and any second unit agree | Held |
//! | `coverage` | Every line that looks like a result is a row, or is explained | Listed as unread |
//!
//! `place`, `outline` and `timing` gather the evidence. A word that is known may strengthen a proof or refute it.
//! A word that is not known proves nothing.

mod binding;
mod coherence;
mod coverage;
mod headings;
mod outline;
mod place;
mod questions;
mod role;
mod stacks;
mod subject;
mod test;
mod timing;
mod whole;

use chartgate_reader::Page;
use foldhash::HashSet;

use self::headings::{Heading, Text};
use self::outline::Outline;
use self::place::Grid;
use self::questions::{Doubt, Questions};
use self::role::Standing;
use crate::layout::codes::LAYOUT_UNCLEAR;
use crate::layout::{Block, Entry, Reading, Tie};
use crate::rows::{self, Calendar, Draft};
use crate::tokens::{Token, TokenId};
use crate::{DecimalMark, Question, Replies, Row, Sex, UnreadLine};

/// A page, and all that was proposed for it.
pub(crate) struct Sheet<'t, 'a> {
    pub page: &'a Page,
    pub lines: &'t [Vec<Token<'a>>],
    pub blocks: Vec<Block<'t, 'a>>,
}

/// What is left after the proofs that need only one block.
pub(crate) struct Drafted<'a> {
    pub drafts: Vec<Draft<'a>>,
    headings: Vec<Heading<'a>>,
    unread: Vec<UnreadLine>,
}

pub(crate) struct Verified {
    pub rows: Vec<Row>,
    pub questions: Vec<Question>,
    pub unread: Vec<UnreadLine>,
}

/// The values that are proved to stand as results do, and those that may. The rest of a page can be read again.
pub(crate) fn values(blocks: &[Block<'_, '_>]) -> (HashSet<TokenId>, HashSet<TokenId>) {
    let (mut proved, mut kept, mut grid) = (HashSet::default(), HashSet::default(), Grid::default());
    for block in blocks {
        grid = Grid::of(block, &grid);
        for (entry, standing) in role::standings(block, &grid, false) {
            let values = || entry.fields.readings.iter().map(|reading| reading.value.id());
            proved.extend(values().filter(|_| standing == Standing::Proved));
            kept.extend(values());
        }
    }
    (proved, kept)
}

/// Proves each entry's role, binding and wholeness, and notes the headings that it stands under.
pub(crate) fn draft<'a>(sheets: &[Sheet<'_, 'a>]) -> Drafted<'a> {
    let (mut drafts, mut unread) = (Vec::new(), Vec::new());
    let (mut outline, mut grid, mut has_series) = (Outline::default(), Grid::default(), false);
    let has_titles = sheets.iter().flat_map(|sheet| &sheet.blocks).any(role::has_titled_results);
    for Sheet { page, lines, blocks } in sheets {
        let unpaired = stacks::unpaired(lines, blocks);
        for block in blocks {
            grid = Grid::of(block, &grid);
            let mut kept = role::standings(block, &grid, has_titles);
            kept.retain(|(entry, _)| !stacks::is_among(entry, &unpaired));
            let (owned, titles) = (coverage::owned_lines(block, &kept), role::unproved_titles(block, &kept));
            let (signs, contested) = (whole::Signs::of(page, &kept), binding::contested(block, &kept));
            if let Some(header) = block.header.as_ref().filter(|_| !block.carried) {
                outline.pass_header(page.number, header);
            }
            has_series = binding::is_series(&kept) || (has_series && block.carried);
            let mut kept = kept.into_iter().peekable();
            for (at, line) in block.lines.iter().enumerate() {
                if !owned[at] {
                    outline.pass_text(Text::of(page.number, line, lines));
                    let is_unpaired = line.iter().any(|token| unpaired.contains(&token.id()));
                    let is_unread = is_unpaired || coverage::is_unexplained(block, at, outline.is_in_notes());
                    unread.extend(is_unread.then(|| coverage::unread(page.number, line)));
                }
                while let Some((entry, standing)) = kept.next_if(|(entry, _)| entry.line == at) {
                    let scope = outline.pass_row(page.number, entry, standing == Standing::Proved);
                    let mut own = rows::drafts(entry, page, block.header.as_ref(), &scope);
                    for draft in &mut own {
                        binding::check_date(draft, entry, block);
                        draft.findings = binding::doubts(draft, entry, block, &contested);
                        draft.findings.extend(signs.unexplained(draft, entry, block));
                        draft.unconfirmed.extend(unconfirmed(draft, entry, standing));
                        draft.findings.extend(binding::unproved_date(draft, &grid.values, has_series));
                        draft.is_in_table = grid.place(entry, &draft.reading).is_in_table() || entry.tie == Tie::Loose;
                        draft.unproved_title = role::title_over(entry, &draft.reading, &titles);
                    }
                    outline.timing.apply(&mut own, entry, block);
                    drafts.append(&mut own);
                }
            }
        }
    }
    Drafted { drafts, headings: outline.headings, unread }
}

/// A claim that agrees with the row supplies the pairing that the page alone does not prove.
fn unconfirmed(draft: &Draft<'_>, entry: &Entry<'_, '_>, standing: Standing) -> Option<crate::Finding> {
    let is_named = !entry.name_unclear || draft.naming.parsed.is_known() || entry.tie == Tie::Follows;
    // Past the row's range, a second figure with none of its own may be anything.
    let is_after = |first: &Reading<'_>| {
        first.bands.first().is_some_and(|band| {
            band.last.is_beside(&draft.reading.value)
                && band.last.start < draft.reading.value.start
                && first.value.start < band.first.start
        })
    };
    let is_stray = draft.reading.column.is_none()
        && !draft.reading.previous
        && draft.reading.bands.is_empty()
        && entry.reading().is_some_and(is_after)
        && !draft.naming.parsed.is_known();
    (standing != Standing::Proved || !is_named || is_stray).then(|| {
        LAYOUT_UNCLEAR.says(format!("\"{}\" stands outside the report's tables, or may be a remark in one", draft.text))
    })
}

impl<'a> Drafted<'a> {
    /// Writes out the rows, and proves what needs the whole document.
    pub fn verify(
        self,
        calendar: &Calendar<'a>,
        sex: Option<Sex>,
        answer: Option<DecimalMark>,
        replies: &Replies,
    ) -> Verified {
        let Drafted { mut drafts, headings, mut unread } = self;
        drafts.iter_mut().for_each(|draft| rows::sexes::narrow(draft, sex));
        let mut rows = rows::row::rows(&drafts, calendar, answer);
        let mut questions = Questions::new(replies);
        let (mut usual, mut replied) = (Vec::new(), Vec::new());
        for (row, draft) in rows.iter_mut().zip(&drafts) {
            whole::check_range(row, draft);
            let specimen = questions.specimen(draft, &headings);
            usual.push(test::prove(row, draft, &headings, specimen));
            replied.push(specimen.is_some());
        }
        test::check_lapses(&mut rows, &drafts, &headings, &usual);
        let doubts = subject::doubts(&headings, &drafts, &mut rows, &usual, &replied);
        let dropped = rows.iter().zip(&doubts).filter(|(_, doubt)| **doubt == Some(Doubt::Unread));
        unread.extend(dropped.map(|(row, _)| UnreadLine {
            page: row.page,
            text: row.text.clone(),
            bounds: row.boxes.row,
        }));
        let kept: Vec<bool> = (rows.iter_mut().zip(&drafts).zip(doubts))
            .map(|((row, draft), doubt)| questions.settle(row, draft, doubt, &headings))
            .collect();
        let (mut rows, drafts): (Vec<Row>, Vec<Draft<'_>>) =
            rows.into_iter().zip(drafts).zip(kept).filter_map(|(pair, kept)| kept.then_some(pair)).unzip();

        rows::repeats::relate(&mut rows, &drafts);
        coherence::check(&mut rows, &drafts);
        rows.iter_mut().for_each(crate::scanned::vet);
        Verified { rows, questions: questions.asked, unread }
    }
}
