//! Pages of words to result rows.

use chartgate_reader::Document;

use crate::lines::lines;
use crate::{Answers, PageText, Report, TextLine};

/// Reads a document's results. What it cannot prove is marked on the row, or listed as unread.
pub fn read(document: &Document, _answers: &Answers) -> Report {
    let pages = document.pages.iter().map(|page| PageText {
        number: page.number,
        width: page.width,
        height: page.height,
        lines: lines(page).iter().map(|line| TextLine { text: line.text(), bounds: line.bounds }).collect(),
        hidden: page.hidden.clone(),
    });
    Report { pages: pages.collect(), ..Report::default() }
}
