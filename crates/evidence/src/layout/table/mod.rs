//! One region's lines to drafts of results.

mod asides;
mod candidates;
mod drafting;
mod name_column;
mod signs;
mod vetting;

use chartgate_terms::is_test_name;
use foldhash::HashSet;

use self::asides::Anchors;
use self::candidates::{Candidate, candidates};
use self::signs::{Body, Setting};
use self::vetting::Standing;
use super::columns::Columns;
use super::draft::Draft;
use super::entries::{Tie, entries};
use super::fields::Table;
use super::geometry::{Stacks, left_edge};
use super::header::Role;
use super::names::{Parts, field_label};
use super::outline::Outline;
use super::regions::Region;
use super::timing::Timing;
use super::tokens::{Token, text_of, wide_cells, word_count};
use super::verdict::{Verdict, judge_printed, mentions_band};
use crate::lines::Rules;

/// What a page's regions gave.
#[derive(Default)]
pub(super) struct Found<'t, 'a> {
    pub drafts: Vec<Draft<'a>>,
    /// Lines that look like results and gave none.
    pub unread: Vec<&'t [Token<'a>]>,
}

/// What one region leaves for the next.
#[derive(Default)]
pub(super) struct Flow<'a> {
    pub outline: Outline<'a>,
    body: Option<Body>,
    reported: HashSet<String>,
}

pub(super) fn read<'t, 'a>(
    region: &Region<'t, 'a>,
    page: u32,
    rules: &Rules,
    flow: &mut Flow<'a>,
    found: &mut Found<'t, 'a>,
) {
    let lines = without_side_prose(region);
    let parts = name_column::divide(&lines, region.header.as_ref());
    let rows: Vec<&[Token<'a>]> = parts.iter().filter(|parts| parts.could_be_row()).map(|parts| parts.fields).collect();
    let header =
        region.header.as_ref().and_then(|header| Some(header.with_value_column(&rows)?.with_range_column(&rows)));
    let columns = header.as_ref().and_then(|header| Columns::of(header, &rows, rules));
    let table = Table { header: header.as_ref(), columns: columns.as_ref() };
    let (entries, taken) = entries(&lines, &parts, table, rules);
    let candidates = candidates(entries, table);
    let body = Body::of(&candidates, region, flow.body.as_ref().filter(|_| region.carried));

    let outline = &mut flow.outline;
    if let Some((header, line)) = region.header.as_ref().filter(|_| !region.carried).zip(lines.first()) {
        outline.start_table(&header.columns[0], &line[0]);
    }
    let margin = lines.iter().map(|line| line[0].bounds.left).fold(f32::MAX, f32::min);
    let mut candidates = candidates.into_iter().peekable();
    let (mut after_result, mut standing) = (!region.carried, Standing::Other);
    let mut anchors = Anchors::default();
    let (mut after_ranges, mut under_grades) = (false, false);
    for (at, line) in lines.iter().enumerate() {
        under_grades |= titles_grades(line);
        let Some(candidate) = candidates.next_if(|candidate| candidate.entry.line == at) else {
            after_ranges |= is_grade(&parts[at]) || field_label(line).is_some_and(|(_, role)| role == Role::Range);
            if !taken[at] {
                after_result = false;
                outline.pass(line, margin);
                let free_below = lines.get(at + 1).filter(|_| !taken[at + 1]).copied();
                found.unread.extend((!outline.in_notes && looks_like_result(&parts[at], free_below)).then_some(*line));
            }
            continue;
        };
        let test = candidate.test_key();
        if candidate.entry.tie != Tie::Follows {
            let (in_notes, reported) = (outline.in_notes, flow.reported.contains(&test));
            let mut around = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|line| parts.get(line));
            anchors.follow(outline);
            let (anchor, namesake) = (anchors.last, anchors.by_test.get(&test).copied());
            let beside_grade = around.any(is_grade);
            let among_ranges = after_ranges || beside_grade;
            let setting = Setting {
                in_notes,
                after_result,
                reported,
                anchor,
                namesake,
                beside_grade,
                among_ranges,
                under_grades,
            };
            standing = body.signs(&candidate, setting).map_or(Standing::Other, |signs| signs.standing());
        }
        after_result = standing == Standing::Result || (after_result && candidate.entry.fields.missing);
        if matches!(standing, Standing::Result | Standing::Unconfirmed) {
            let vouched = standing == Standing::Result;
            if vouched && candidate.entry.tie != Tie::Follows {
                anchors.add(&test, &candidate);
                (after_ranges, under_grades) = (false, false);
            }
            outline.pass_row(vouched);
            flow.reported.insert(test);
            let gap = lines[..candidate.entry.top]
                .last()
                .map_or(f32::MAX, |above| lines[candidate.entry.top][0].baseline() - above[0].baseline());
            let (over, under) = timings_in_name(&candidate);
            let mut drafts = drafting::drafts(candidate, page, outline, table.header, vouched);
            outline.timing = over.or(outline.timing.take());
            outline.timing.take_if(|timing| !timing.qualify(&mut drafts, gap));
            outline.timing = under.or(outline.timing.take());
            found.drafts.extend(drafts);
        } else {
            outline.pass(line, margin);
            found.unread.extend((standing == Standing::Unread).then_some(*line));
        }
    }
    flow.body = Some(body);
}

/// The first and the last line of a name, if they give a time and may head the next rows instead.
fn timings_in_name<'a>(candidate: &Candidate<'_, 'a>) -> (Option<Timing<'a>>, Option<Timing<'a>>) {
    let entry = &candidate.entry;
    let [first, .., last] = entry.name_lines[..] else { return (None, None) };
    let over = Timing::of(first, true).filter(|_| !first[0].is_beside(&entry.own[0]));
    (over, Timing::of(last, true).filter(|_| entry.name_unclear))
}

/// Words, and then one limit or several that start with a range.
fn is_grade(line: &Parts<'_, '_>) -> bool {
    let figures: Vec<_> =
        line.fields.iter().filter(|token| token.is_limit() || (token.opens && token.is_number())).collect();
    match figures[..] {
        _ if line.name.is_empty() && line.fields.first().is_none_or(Token::is_limit) => false,
        [only] => only.is_limit() && only.follows_gap(),
        [first, ..] => first.is_range() && figures.iter().all(|figure| figure.is_limit()),
        [] => false,
    }
}

/// `Desirable  Borderline  High`, over the limits of each.
fn titles_grades(line: &[Token<'_>]) -> bool {
    let grades = || wide_cells(line).filter(|cell| cell.len() <= 3 && mentions_band(text_of(cell)));
    !line.iter().any(|token| token.is_number() || token.is_range()) && grades().count() >= 3
}

/// A number with a unit, or a test's name over a label such as `Normal range`.
fn looks_like_result(parts: &Parts<'_, '_>, below: Option<&[Token<'_>]>) -> bool {
    let Parts { name, fields, .. } = *parts;
    let measured = fields.len() < 8 && fields.iter().any(Token::is_plain_number) && fields.iter().any(Token::is_unit);
    let labelled = below.and_then(field_label).is_some_and(|(_, role)| matches!(role, Role::Range | Role::Value));
    (measured && field_label(fields).is_none() && (name.is_empty() || is_test_name(text_of(name))))
        || (labelled && judge_printed(name) == Verdict::Test)
}

/// Leaves out a column of prose to the right of the table.
fn without_side_prose<'t, 'a>(region: &Region<'t, 'a>) -> Vec<&'t [Token<'a>]> {
    let columns = region.header.iter().filter(|header| !header.unspaced).flat_map(|header| &header.columns);
    let right = columns.rev().find(|column| column.role != Role::Unknown).map_or(f32::MAX, |last| last.bounds.right);
    let cells = region.lines.iter().flat_map(|line| wide_cells(line));
    let prose = cells.filter(|cell| cell[0].bounds.left - cell[0].em() > right && word_count(cell) > 5);
    let starts = Stacks::of(prose.map(|cell| left_edge(&cell[0].bounds, 2.0 * cell[0].em())));
    let edge = starts.all().iter().find(|stack| stack.count >= 3).map_or(f32::MAX, |stack| stack.bounds.left);
    let inside = |line: &&'t [Token<'a>]| line.split(|token| token.opens && token.bounds.left >= edge).next();
    region.lines.iter().filter_map(inside).filter(|line| !line.is_empty()).collect()
}
