//! The reader's entry point, which runs every stage from words to verified rows.

use chartgate_reader::{Document, Page};

use crate::layout::{self, Header, codes};
use crate::lines::{Line, lines};
use crate::proof::{self, PageLayout};
use crate::tokens::{FlatLine, Token, tokens};
use crate::{Answers, Finding, PageText, Replies, Report, Row, TextLine, identity, letterhead};

/// Reads a document's results. What it cannot prove is marked on the row, asked about, or listed as unread.
pub fn read(document: &Document, answers: &Answers) -> Report {
    read_with_replies(document, answers, &Replies::new())
}

/// Reads a document's results, following what a person has replied to its questions.
pub fn read_with_replies(document: &Document, answers: &Answers, replies: &Replies) -> Report {
    let lines: Vec<Vec<Line<'_>>> = document.pages.iter().map(lines).collect();
    let flat_lines: Vec<Vec<FlatLine<'_>>> = lines.iter().map(|page| FlatLine::all(page)).collect();
    let pages: Vec<(u32, Vec<Vec<Token<'_>>>)> = (document.pages.iter().zip(&flat_lines))
        .map(|(page, flat_lines)| {
            (page.number, flat_lines.iter().map(tokens).filter(|line| !line.is_empty()).collect())
        })
        .collect();
    let bodies: Vec<Vec<Vec<Token<'_>>>> = pages.iter().map(|(_, lines)| layout::without_insets(lines)).collect();
    let mut header = None;
    let sheets: Vec<PageLayout<'_, '_>> = (document.pages.iter().zip(&bodies))
        .map(|(page, lines)| {
            let mut blocks = layout::blocks(page, lines, &mut header);
            let (proved, kept) = proof::values(&blocks);
            layout::add_cards(lines, &mut blocks, &proved);
            blocks.iter_mut().for_each(|block| layout::add_loose(block, &kept));
            PageLayout { page, lines, blocks }
        })
        .collect();

    let drafted = proof::draft(&sheets);
    let calendar = crate::rows::Calendar::of(&pages, answers.date_order, &drafted.drafts);
    let identity = identity::read(&lines, calendar.order, calendar.day());
    let sex = identity.adult_sex(calendar.day());
    let proof::Verified { rows, questions, unread } = drafted.verify(&calendar, sex, answers.decimal_mark, replies);

    let first_page = lines.iter().find(|lines| !lines.is_empty()).map_or(&[][..], Vec::as_slice);
    Report {
        unread,
        questions,
        pages: document.pages.iter().zip(&lines).map(|(page, lines)| page_text(page, lines)).collect(),
        identity,
        dates: calendar.dates(rows.iter().filter(|row| !row.earlier).filter_map(|row| row.collected).max()),
        laboratory: letterhead::laboratory(first_page),
        form: sheets.iter().flat_map(|sheet| &sheet.blocks).find_map(|block| block.header.as_ref()).map(Header::form),
        accession: letterhead::accession(first_page),
        status: letterhead::status(first_page).or_else(|| letterhead::status(lines.last()?)),
        findings: findings(document, &rows),
        rows,
    }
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
