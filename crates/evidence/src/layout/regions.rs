//! A page's lines, divided among the tables that they belong to.

use chartgate_terms::Name;

use super::geometry::{Stack, Stacks, left_edge};
use super::header::{Header, Role};
use super::names::{self, Parts};
use super::tokens::{Kind, Token, cells, phrase, text_of};
use crate::lexicon::Sense;

/// The lines under one header, or before any; of tables side by side, one table's part of them.
pub(super) struct Region<'t, 'a> {
    pub header: Option<Header<'a>>,
    /// The header is on an earlier page, so the region may start with a letterhead.
    pub carried: bool,
    /// A header follows on this page.
    pub before_header: bool,
    pub lines: Vec<&'t [Token<'a>]>,
}

/// `current` is the header in force at the top of the page, and is left as the one at its foot.
pub(super) fn regions<'t, 'a>(lines: &'t [Vec<Token<'a>>], current: &mut Option<Header<'a>>) -> Vec<Region<'t, 'a>> {
    let (mut regions, mut title) = (Vec::new(), None);
    let (mut from, mut at, mut carried) = (0, 0, true);
    while at < lines.len() {
        match Header::find(lines, at, from) {
            // A table of bands in a comment does not end the table that the comment is in.
            Some((taken, header)) if header.has(Role::Value) || !heads_bands(&lines[taken.end..]) => {
                let above = panes(&lines[from..taken.start], current.as_ref(), carried, title);
                regions.extend(above.into_iter().map(|region| Region { before_header: true, ..region }));
                // The history of one test has its name above its header.
                let dated = matches!(header.columns[0].role, Role::Date | Role::Collected) && !header.has(Role::Name);
                title = lines[from..taken.start].iter().rev().take(3).find(|line| {
                    dated && line[0].is_word() && Name::parse(text_of(&line[..names::end_in(line, &[])])).is_known()
                });
                (from, at, carried, *current) = (taken.end, taken.end, false, Some(header));
            }
            _ => at += 1,
        }
    }
    regions.extend(panes(&lines[from..], current.as_ref(), carried, title));
    regions
}

fn heads_bands(below: &[Vec<Token<'_>>]) -> bool {
    let mut numeric =
        below.iter().take(4).filter(|line| line.iter().any(|token| token.is_number() || token.is_range()));
    numeric.next().is_some_and(|line| !line.iter().any(|token| token.opens && token.is_plain_number()))
        && !below.iter().take(6).any(|line| line.iter().any(|token| token.opens && token.is_plain_number()))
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
            let end = gutter.and_then(|gutter| gutter.cut(rest, headers.len() > 1));
            let (own, beyond) = rest.split_at(end.unwrap_or(rest.len()));
            region.lines.extend(listed(own));
            rest = beyond;
        }
    }
    regions
}

/// `Na 139 mmol/L, K 4.1 mmol/L` is a line for each test. Any other line stays whole.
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

/// The white strip between two tables.
struct Gutter {
    x: f32,
    top: f32,
    bottom: f32,
}

impl Gutter {
    /// Where a line passes to the next table. Unless a header shows two tables, a name keeps its far-off value.
    fn cut(&self, line: &[Token<'_>], headed: bool) -> Option<usize> {
        let at = line.iter().position(|token| token.opens && token.bounds.left >= self.x)?;
        let is_figure = |token: &Token<'_>| token.opens && (token.is_number() || token.is_word_result());
        let awaits_value = at > 0 && !line[..at].iter().any(is_figure) && !line[at].is_word();
        (headed || !awaits_value || line[at].bounds.left < self.x + 4.0 * line[at].em()).then_some(at)
    }
}

/// The second table starts at its first title, or at its names where the title is centred over them.
fn gutter_between(left: &Header<'_>, right: &Header<'_>, lines: &[Vec<Token<'_>>]) -> Gutter {
    let (from, after) = left.columns.last().map_or((0.0, 0.0), |column| (column.bounds.left, column.bounds.right));
    let title = right.columns[0].bounds;
    let starts = lines.iter().flat_map(|line| cells(line)).filter(|cell| {
        (from..title.left).contains(&cell[0].bounds.left) && cell[0].is_word() && Name::parse(text_of(cell)).is_known()
    });
    let x = starts.map(|cell| cell[0].bounds.left).fold(title.left, f32::min);
    Gutter { x: (x - title.height()).max((after + x) / 2.0).min(x - 0.5), top: f32::MIN, bottom: f32::MAX }
}

/// With no header to say so, a second table shows where lines start a second test, at one place.
fn gutters(lines: &[Vec<Token<'_>>]) -> Vec<Gutter> {
    let starts: Vec<&Token<'_>> = lines.iter().flat_map(|line| second_starts(line)).collect();
    let stacks = Stacks::of(starts.iter().map(|token| left_edge(&token.bounds, token.em())));
    let em = starts.first().map_or(10.0, |token| token.em());
    let gutter = |stack: &Stack| {
        // One line with two tests says nothing about the lines around it.
        let reach = if stack.count > 1 { em } else { 0.0 };
        Gutter { x: stack.bounds.left, top: stack.bounds.top - 2.0 * reach, bottom: stack.bounds.bottom + 8.0 * reach }
    };
    stacks.all().iter().take(PANES_MAX).map(gutter).collect()
}

const PANES_MAX: usize = 8;

fn second_starts<'t, 'a>(line: &'t [Token<'a>]) -> Vec<&'t Token<'a>> {
    let cells: Vec<&[Token<'a>]> = cells(line).collect();
    if cells.len() < 2 {
        return Vec::new();
    }
    let is_value = |token: &Token<'_>| token.is_number() || token.is_word_result();
    let labelled = |cell: &[Token<'_>]| phrase(cell, &[Sense::RangeColumn, Sense::ValueColumn]).is_some();
    let first_label = labelled(cells[0]).then(|| cells[0][0].text());
    let mut valued = false;
    let mut starts = Vec::new();
    for (at, cell) in cells.iter().enumerate() {
        let value_follows = cell.iter().chain(cells[at + 1..].iter().take(2).copied().flatten()).any(is_value);
        let named = || cell[0].kind == Kind::Word && Name::parse(text_of(&cell[..names::end_in(cell, &[])])).is_known();
        // One letter is a test's symbol only where a unit follows.
        let is_initial = text_of(cell).len() == 1 && !cells[at + 1..].iter().copied().flatten().any(Token::is_unit);
        let other_label = !labelled(cell) || first_label == Some(cell[0].text());
        if valued && other_label && (labelled(cell) || (value_follows && !is_initial && named())) {
            starts.push(&cell[0]);
            valued = false;
        }
        // The `moderate` of `Risk: moderate` is no value.
        let is_own = |token: &Token<'_>| token.is_number() || token.is_range() || (token.opens && is_value(token));
        valued |= cell.iter().any(is_own) && (at > 0 || cell.len() > 1);
    }
    starts
}
