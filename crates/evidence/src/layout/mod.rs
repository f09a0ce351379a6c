//! Pages of words to result rows.
//!
//! Lines become typed `tokens`; a page's lines are divided into `regions`, each under its `header`; `columns` and
//! `fields` give each token its role; `entries` gathers wrapped lines; `table` tells results from other numbers;
//! and `rows` applies the document's number format and dates.

mod calendar;
mod callouts;
mod captions;
mod cards;
pub mod codes;
mod columns;
mod dating;
mod draft;
mod entries;
mod fields;
mod geometry;
mod gutters;
mod header;
mod histories;
mod letterhead;
mod names;
pub(crate) mod numerals;
mod outline;
mod ranges;
mod recalls;
mod regions;
mod repeats;
mod rows;
mod scan;
mod sexes;
mod strip;
mod table;
mod timing;
mod tokens;
mod transposed;
mod verdict;
mod wrapping;

use std::borrow::Cow;

use chartgate_reader::{Document, Page};

use self::calendar::Calendar;
use self::draft::Draft;
use self::header::Header;
pub(crate) use self::header::Role;
use self::strip::Strip;
use self::table::{Flow, Found};
use self::tokens::{Token, bounds_of, printed, tokens};
use crate::lines::{Line, Rules, lines};
use crate::{Answers, Finding, PageText, Replies, Report, Row, TextLine, UnreadLine};

/// Reads a document's results. What it cannot prove is marked on the row, or listed as unread.
pub fn read(document: &Document, answers: &Answers) -> Report {
    read_with_replies(document, answers, &Replies::new())
}

/// Reads a document's results, following what a person has replied to its questions.
pub fn read_with_replies(document: &Document, answers: &Answers, _replies: &Replies) -> Report {
    let lines: Vec<Vec<Line<'_>>> = document.pages.iter().map(lines).collect();
    let strips: Vec<Vec<Strip<'_>>> = lines.iter().map(|page| Strip::all(page)).collect();
    let pages: Vec<(u32, Vec<Vec<Token<'_>>>)> = (document.pages.iter().zip(&strips))
        .map(|(page, strips)| (page.number, strips.iter().map(tokens).filter(|line| !line.is_empty()).collect()))
        .collect();

    let mut reader = Reader::default();
    for (page, (_, lines)) in document.pages.iter().zip(&pages) {
        reader.read_page(page, &without_insets(lines));
    }
    let Reader { mut drafts, unread, .. } = reader;
    let calendar = Calendar::of(&pages, answers.date_order, &drafts);
    let identity = crate::identity::read(&lines, calendar.order, calendar.day());
    let sex = identity.adult_sex(calendar.day());
    drafts.iter_mut().for_each(|draft| sexes::narrow(draft, sex));
    let (mark, dashes_flag) = (rows::decimal_mark(&drafts), rows::dashes_flag(&drafts));
    let scanned: foldhash::HashSet<u32> =
        document.pages.iter().filter(|page| page.scanned).map(|page| page.number).collect();
    let row = |draft: &Draft<'_>| Row {
        scanned: scanned.contains(&draft.page),
        ..rows::row(draft, &calendar, answers.decimal_mark, mark, dashes_flag)
    };
    let mut rows: Vec<Row> = drafts.iter().map(row).collect();
    repeats::relate(&mut rows, &drafts);
    rows.iter_mut().for_each(crate::scanned::vet);

    let first_page = lines.iter().find(|lines| !lines.is_empty()).map_or(&[][..], Vec::as_slice);
    let dates = calendar.dates(rows.iter().filter(|row| !row.earlier).filter_map(|row| row.collected).max());
    Report {
        unread,
        questions: Vec::new(),
        pages: document.pages.iter().zip(&lines).map(|(page, lines)| page_text(page, lines)).collect(),
        identity,
        dates,
        laboratory: letterhead::laboratory(first_page),
        accession: letterhead::accession(first_page),
        status: letterhead::status(first_page).or_else(|| letterhead::status(lines.last()?)),
        findings: findings(document, &rows),
        rows,
    }
}

/// What carries over from one page to the next.
#[derive(Default)]
struct Reader<'a> {
    header: Option<Header<'a>>,
    flow: Flow<'a>,
    drafts: Vec<Draft<'a>>,
    unread: Vec<UnreadLine>,
}

impl<'a> Reader<'a> {
    fn read_page(&mut self, page: &Page, lines: &[Vec<Token<'a>>]) {
        let rules = Rules::of(page);
        let mut found = Found::default();
        let (mut from, mut at) = (0, 0);
        self.flow.outline.start_page();
        while at <= lines.len() {
            let sheet = (at < lines.len()).then(|| transposed::read(lines, at, from, page.number, &rules));
            let Some((taken, drafts)) = sheet.unwrap_or(Some((at..at + 1, Vec::new()))) else {
                at += 1;
                continue;
            };
            for region in regions::regions(&lines[from..taken.start], &mut self.header) {
                table::read(&region, page.number, &rules, &mut self.flow, &mut found);
            }
            found.drafts.extend(drafts);
            (from, at) = (taken.end, taken.end);
        }
        let cards = cards::read(lines, &found.drafts, page.number);
        found.unread.retain(|line| !cards.iter().any(|card| card.reading.value.is_beside(&line[0])));
        found.drafts.extend(cards);
        found.unread.extend(captions::unpair(lines, &mut found.drafts));
        self.drafts.extend(found.drafts);
        self.unread.extend(found.unread.into_iter().map(|line| UnreadLine {
            page: page.number,
            text: printed(line),
            bounds: bounds_of(line),
        }));
    }
}

/// A page's lines without the histories and the tables of limits that stand among its results.
fn without_insets<'t, 'a>(lines: &'t [Vec<Token<'a>>]) -> Cow<'t, [Vec<Token<'a>>]> {
    let inset = |at| histories::history(lines, at).or_else(|| header::legend(lines, at));
    let found: foldhash::HashSet<usize> = (1..lines.len()).filter_map(inset).flatten().collect();
    if found.is_empty() {
        return Cow::Borrowed(lines);
    }
    lines.iter().enumerate().filter(|(at, _)| !found.contains(at)).map(|(_, line)| line.clone()).collect()
}

fn page_text(page: &Page, lines: &[Line<'_>]) -> PageText {
    PageText {
        number: page.number,
        width: page.width,
        height: page.height,
        lines: lines.iter().map(|line| TextLine { text: line.text(), bounds: line.bounds }).collect(),
        hidden: page.hidden.clone(),
    }
}

fn findings(document: &Document, rows: &[Row]) -> Vec<Finding> {
    let damaged = document
        .pages
        .iter()
        .filter_map(|page| Some(codes::PAGE_DAMAGED.says(format!("page {}: {}", page.number, page.damage.as_ref()?))));
    let unsettled = rows.iter().flat_map(|row| &row.findings).find(|finding| finding.is(&codes::DATE_ORDER_UNSETTLED));
    damaged.chain(unsettled.cloned()).collect()
}
