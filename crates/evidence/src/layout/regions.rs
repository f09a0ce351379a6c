//! Divides a page's lines among the tables that they belong to.

use chartgate_terms::Name;

use super::gutters::{gutter_between, gutters};
use super::header::{Header, Role};
use crate::layout::parts::{self, Parts};
use crate::lexicon::Sense;
use crate::tokens::{Token, text_of};

/// The lines under one header, or above the first. Where tables are side by side, each has its own region.
pub(super) struct Region<'t, 'a> {
    pub header: Option<Header<'a>>,
    /// The header is on an earlier page, so the region may start with a letterhead.
    pub carried: bool,
    /// A header follows on this page.
    pub before_header: bool,
    pub lines: Vec<&'t [Token<'a>]>,
}

/// Splits lines into regions. `current` comes in as the header above them, and is set to the last one found.
pub(super) fn regions<'t, 'a>(lines: &'t [Vec<Token<'a>>], current: &mut Option<Header<'a>>) -> Vec<Region<'t, 'a>> {
    let (mut regions, mut title) = (Vec::new(), None);
    let (mut from, mut at, mut carried) = (0, 0, true);
    while at < lines.len() {
        match Header::find(lines, at, from) {
            // A table of bands in a comment does not end the table that the comment is in.
            Some((taken, header))
                if !heads_bands(&header, &lines[taken.end..])
                    && !current.as_ref().is_some_and(|table| table_continues(table, &header, &lines[taken.end..])) =>
            {
                let above = panes(&lines[from..taken.start], current.as_ref(), carried, title);
                regions.extend(above.into_iter().map(|region| Region { before_header: true, ..region }));
                // The history of one test has its name above its header.
                let dated = matches!(header.columns[0].role, Role::Date | Role::Collected) && !header.has(Role::Name);
                title = lines[from..taken.start].iter().rev().take(3).find(|line| {
                    dated && line[0].is_word() && Name::parse(text_of(&line[..parts::end_in(line, &[])])).is_known()
                });
                (from, at, carried, *current) = (taken.end, taken.end, false, Some(header));
            }
            _ => at += 1,
        }
    }
    regions.extend(panes(&lines[from..], current.as_ref(), carried, title));
    regions
}

/// Whether the current table continues past `found`, which may be a comment that uses a title's words. It does if its
/// own titles fit the rows `below` better.
fn table_continues(table: &Header<'_>, found: &Header<'_>, below: &[Vec<Token<'_>>]) -> bool {
    let explained = |header: &Header<'_>| {
        let titles = || header.columns.iter().filter(|column| column.role == Role::Value);
        let firsts =
            below.iter().take(6).filter_map(|line| line[1..].iter().find(|it| it.follows_gap() && it.is_number()));
        firsts.filter(|value| titles().any(|title| title.is_over(&value.bounds))).count()
    };
    let is_worded =
        found.columns.iter().any(|column| column.title.split(' ').count() > 5 || column.title.ends_with(':'));
    is_worded && !found.has(Role::Name) && explained(table) > explained(found)
}

fn heads_bands(header: &Header<'_>, below: &[Vec<Token<'_>>]) -> bool {
    if header.has(Role::Value) {
        // `Category  Result`, over `<30` and `30-299`.
        let first: Vec<&Token<'_>> = below.iter().take(3).map_while(|line| only_limit(line)).collect();
        let graded = first.iter().any(|limit| limit.is_range()) && first.iter().any(|limit| limit.is_bound());
        return graded && !header.has(Role::Range);
    }
    let mut numeric =
        below.iter().take(4).filter(|line| line.iter().any(|token| token.is_number() || token.is_range()));
    numeric.next().is_some_and(|line| !line.iter().any(|token| token.starts_cell && token.is_plain_number()))
        && !below.iter().take(6).any(|line| line.iter().any(|token| token.starts_cell && token.is_plain_number()))
}

fn only_limit<'t, 'a>(line: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
    let mut figures = line.iter().filter(|token| token.starts_cell && (token.is_number() || token.is_range()));
    figures.next().filter(|first| first.is_limit() && figures.next().is_none())
}

fn panes<'t, 'a>(
    lines: &'t [Vec<Token<'a>>],
    header: Option<&Header<'a>>,
    carried: bool,
    title: Option<&'t Vec<Token<'a>>>,
) -> Vec<Region<'t, 'a>> {
    let headers = header.map(Header::panes).unwrap_or_default();
    let gutters = if headers.len() > 1 {
        headers.windows(2).map(|pair| gutter_between(&pair[0], &pair[1], lines)).collect()
    } else if header.is_some_and(|header| header.has(Role::Value)) {
        Vec::new()
    } else {
        gutters(lines)
    };
    let mut regions: Vec<Region<'t, 'a>> = (0..=gutters.len())
        .map(|at| Region { header: headers.get(at).cloned(), carried, before_header: false, lines: Vec::new() })
        .collect();
    for line in title.into_iter().chain(lines) {
        let mut rest = line.as_slice();
        for (at, region) in regions.iter_mut().enumerate() {
            let gutter = gutters.get(at).filter(|gutter| (gutter.top..=gutter.bottom).contains(&line[0].baseline()));
            let end = gutter.and_then(|gutter| gutter.cut(rest));
            let (own, beyond) = rest.split_at(end.unwrap_or(rest.len()));
            region.lines.extend(listed(own));
            rest = beyond;
        }
    }
    regions
}

/// Splits a list such as `Na 139 mmol/L, K 4.1 mmol/L` into a line for each test. Any other line stays whole.
fn listed<'t, 'a>(line: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let is_result = |part: &[Token<'_>]| {
        let Parts { name, fields, .. } = Parts::of(part, None);
        fields.iter().any(Token::is_number) && Name::parse(text_of(name)).is_known()
    };
    let split = |marks: &[&str]| -> Vec<&'t [Token<'a>]> {
        let parts = line.split(|token| marks.contains(&token.text()) && !token.bracketed);
        // A list may start after words such as `Laboratory:`.
        let from_colon = |part: &'t [Token<'a>]| {
            let rest = part.iter().position(|token| token.text() == ":").map(|colon| &part[colon + 1..]);
            rest.filter(|rest| is_result(rest) && !is_result(part)).unwrap_or(part)
        };
        parts.filter(|part| !part.is_empty()).map(from_colon).collect()
    };
    if !line.iter().any(|token| matches!(token.text(), "," | ";")) {
        return [line].into_iter().filter(|line| !line.is_empty()).collect();
    }
    // A paragraph with semicolons may start and end its lines in the middle of a result.
    let (clauses, items) = (split(&[";"]), split(&[",", ";"]));
    let figured = clauses.iter().filter(|part| part.iter().any(|token| token.is_number() || token.is_range()));
    let has_previous = line.iter().any(|token| token.means(Sense::PreviousColumn));
    if has_previous {
        vec![line]
    } else if items.len() > 1 && items.iter().all(|part| is_result(part)) {
        items
    } else if figured.count() > 1
        && clauses.iter().any(|part| is_result(part))
        && line[1..].iter().all(|token| !token.follows_gap())
    {
        clauses
    } else {
        vec![line]
    }
}
