//! Assigns each of a table's cells to a column. Titles and cells are often aligned differently, so whole stacks of
//! numbers are matched with the titles, from left to right.

use chartgate_reader::Rect;

use super::header::{Column, Header, Role};
use crate::geometry::{Stacks, middle, overlap};
use crate::lines::Rules;
use crate::tokens::{Kind, Token, bounds_of, leading_numbers, text_of};

pub(crate) struct Columns<'t, 'a> {
    header: &'t Header<'a>,
    rules: &'t Rules,
    stacks: Stacks,
    placed: Vec<Place>,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    column: usize,
    /// Another column of results would suit the number about as well.
    rival: Option<usize>,
}

impl<'t, 'a> Columns<'t, 'a> {
    /// Returns `None` if the lines are not aligned in columns. `lines` holds the fields of each line that has a name.
    pub fn of(header: &'t Header<'a>, lines: &[&[Token<'a>]], rules: &'t Rules) -> Option<Self> {
        let numbers = || lines.iter().flat_map(|line| leading_numbers(line));
        let stacks = Stacks::of(numbers().map(|token| token.bounds));
        if header.unspaced || stacks.all().len() > STACKS_MAX {
            return None;
        }
        let mut plain = vec![0; stacks.all().len()];
        for at in numbers()
            .filter(|token| token.is_plain_number() && !follows_dash(token))
            .filter_map(|token| stacks.position(&token.bounds))
        {
            plain[at] += 1;
        }
        let em = numbers().next().map_or(10.0, Token::em);
        let mut columns = Self { header, rules, stacks, placed: Vec::new() };
        columns.placed = columns.matched(&plain, em);
        (!columns.are_ragged(lines)).then_some(columns)
    }

    /// A cell's column, and another that would suit it about as well.
    pub fn of_cell(&self, cell: &[Token<'_>]) -> (&'t Column<'a>, Option<&'t Column<'a>>) {
        let start = cell.iter().find(|token| token.text() == ":" || !(token.is_flag() || token.kind == Kind::Mark));
        let place = match start.filter(|token| token.is_number()) {
            Some(number) => self.of_number(number),
            None => self.nearest(&bounds_of(cell), cell[0].em(), |role| cell_misfit(cell, role)),
        };
        (self.column(place.column), place.rival.map(|rival| self.column(rival)))
    }

    fn column(&self, at: usize) -> &'t Column<'a> {
        &self.header.columns[at]
    }

    fn of_number(&self, token: &Token<'_>) -> Place {
        let stacked = self.stacks.position(&token.bounds).map(|at| self.placed[at]);
        stacked.unwrap_or_else(|| self.nearest(&token.bounds, token.em(), |role| misfit(role, true)))
    }

    /// The column of a cell that does not start with a number. `misfit` is the cost of each role for it.
    fn nearest(&self, bounds: &Rect, em: f32, misfit: impl Fn(Role) -> f32) -> Place {
        let among_numbers = self.stacks.position(bounds).map(|at| self.placed[at].column);
        let cost = |at: usize| {
            let distance = self.distance(bounds, at, em);
            misfit(self.column(at).role) + if among_numbers == Some(at) { distance.min(0.2) } else { distance }
        };
        let costs = (0..self.header.columns.len()).map(|at| (at, cost(at)));
        Place { column: costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at), rival: None }
    }

    /// The cost of putting a box in column `at`. It is near zero under the title, grows with distance, and jumps past
    /// another title or a rule.
    fn distance(&self, bounds: &Rect, at: usize, em: f32) -> f32 {
        let title = &self.column(at).bounds;
        let shared = overlap(bounds, title);
        if shared > 0.0 {
            return 0.5 * (1.0 - shared / bounds.width().min(title.width()).max(1.0));
        }
        let gap = Rect { left: bounds.right.min(title.right), right: bounds.left.max(title.left), ..*title };
        let reach = Rect { left: gap.left.min(middle(bounds)), right: gap.right.max(middle(bounds)), ..gap };
        let others = self.header.columns.iter().enumerate().filter(|(other, _)| *other != at);
        let passed =
            others.filter(|(_, other)| other.role != Role::Name && overlap(&other.bounds, &reach) > 0.0).count();
        let ruled = self.rules.upright_between(gap.left, gap.right, (title.top + title.bottom) / 2.0).is_some();
        1.0 + (gap.width() / em * 0.1).min(2.0) + 4.0 * passed as f32 + if ruled { 8.0 } else { 0.0 }
    }

    /// The cheapest left-to-right matching of stacks to columns, by dynamic programming.
    fn matched(&self, plain: &[usize], em: f32) -> Vec<Place> {
        let stacks = self.stacks.all();
        let width = self.header.columns.len();
        let cost = |stack: usize, at: usize| {
            let role = self.column(at).role;
            let distance = self.distance(&stacks[stack].bounds, at, em);
            let unproven = if role == Role::Previous && distance >= 1.0 { 1.0 } else { 0.0 };
            (distance + unproven + misfit(role, plain[stack] > 0)) * weight(stacks[stack].count)
        };
        let mut best: Vec<Vec<(f32, usize)>> = Vec::new();
        for stack in 0..stacks.len() {
            let step = |at: usize| {
                let Some(before) = best.last() else { return (cost(stack, at), 0) };
                let crowded = 2.5 * weight(plain[stack].min(plain[stack - 1]));
                let totals = (0..=at).map(|from| (before[from].0 + if from == at { crowded } else { 0.0 }, from));
                let (total, from) = totals.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
                (total + cost(stack, at), from)
            };
            let totals = (0..width).map(step).collect();
            best.push(totals);
        }
        let mut chosen = vec![0; stacks.len()];
        let mut at =
            best.last().and_then(|last| (0..width).min_by(|a, b| last[*a].0.total_cmp(&last[*b].0))).unwrap_or(0);
        for stack in (0..stacks.len()).rev() {
            chosen[stack] = at;
            at = best[stack][at].1;
        }
        let place = |stack: usize| {
            let column = chosen[stack];
            let floats = self.distance(&stacks[stack].bounds, column, em) >= 1.0;
            let rival = [column.wrapping_sub(1), column + 1].into_iter().find(|&other| {
                floats
                    && other < width
                    && !chosen.contains(&other)
                    && self.differ_in_time(column, other)
                    && cost(stack, other) < cost(stack, column) + 0.15 * weight(stacks[stack].count)
            });
            Place { column, rival }
        };
        (0..stacks.len()).map(place).collect()
    }

    fn share_dated_column(&self, a: &Token<'_>, b: &Token<'_>) -> bool {
        let column = self.of_number(a).column;
        column == self.of_number(b).column && self.column(column).date.is_some() && a.end + 1 == b.start
    }

    fn differ_in_time(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.column(a), self.column(b));
        a.role.holds_results() && b.role.holds_results() && (a.role != b.role || a.date.is_some() || b.date.is_some())
    }

    /// Whether the lines ignore the columns: too many have two numbers in one stack, or a number where none belongs.
    fn are_ragged(&self, lines: &[&[Token<'a>]]) -> bool {
        let (mut rows, mut astray) = (0, 0);
        let is_row =
            |line: &&&[Token<'a>]| line[0].start > 0 && line.iter().any(|token| token.is_unit() || token.is_range());
        for line in lines.iter().filter(is_row) {
            let numbers: Vec<_> = leading_numbers(line).collect();
            let plain = numbers.iter().filter(|token| token.is_plain_number() && !follows_dash(token));
            let roles: Vec<Role> = plain.map(|token| self.column(self.of_number(token).column).role).collect();
            let stack = |token: &Token<'_>| self.stacks.position(&token.bounds);
            let collide =
                |pair: &[&Token<'a>]| stack(pair[0]) == stack(pair[1]) || self.share_dated_column(pair[0], pair[1]);
            let misplaced = roles.iter().any(|role| matches!(role, Role::Name | Role::Unit | Role::Range | Role::Flag));
            // Beside a result in words, a number is the cutoff.
            let misplaced = misplaced && !line.iter().any(Token::is_word_result);
            rows += usize::from(!roles.is_empty());
            astray += usize::from(
                numbers.windows(2).any(collide) || (misplaced && !roles.iter().any(|role| role.holds_results())),
            );
        }
        astray >= 2 && astray * 3 > rows
    }
}

/// More stacks than this are no table.
const STACKS_MAX: usize = 200;

/// `- 0.5` is an upper limit as often as a low result.
fn follows_dash(number: &Token<'_>) -> bool {
    number.flat.text[..number.start].strip_suffix(' ').is_some_and(|before| before.ends_with(['-', '–']))
}

fn weight(count: usize) -> f32 {
    count.min(4) as f32
}

/// How badly a number suits a column. One with a comparator is a range as often as a result.
fn misfit(role: Role, plain: bool) -> f32 {
    match role {
        Role::Value | Role::Previous => {
            if plain {
                0.0
            } else {
                0.4
            }
        }
        Role::Low | Role::High => 0.0,
        Role::Range => {
            if plain {
                2.5
            } else {
                0.0
            }
        }
        // A range may be printed under its test's name.
        Role::Name if !plain => 1.5,
        Role::Code | Role::Other | Role::Unknown => 1.5,
        _ => 4.5,
    }
}

/// How badly a cell that does not start with a number suits a column.
fn cell_misfit(cell: &[Token<'_>], role: Role) -> f32 {
    let first = cell.iter().find(|token| token.kind != Kind::Mark).unwrap_or(&cell[0]);
    let ranged = cell.iter().any(|token| token.is_range() || token.is_number());
    match (first.kind, role) {
        (Kind::Date(_), Role::Date | Role::Collected | Role::OtherDate | Role::Previous) => 0.0,
        (Kind::Date(_), _) => 2.0,
        (Kind::Unit, Role::Unit) => 0.0,
        (Kind::Unit, Role::Value | Role::Previous | Role::Name | Role::Unknown) => 1.0,
        (Kind::Unit, Role::Range) if !ranged => 3.0,
        (Kind::Unit, _) => 5.0,
        (_, Role::Range) if ranged => 0.0,
        (_, Role::Low | Role::High | Role::Value) if ranged => 1.0,
        _ if ranged => 2.0,
        (_, Role::Flag) if first.is_flag() => 0.0,
        (Kind::Sign, Role::Value | Role::Name | Role::Unknown) => 0.5,
        (Kind::Sign, Role::Unit | Role::Range | Role::Low | Role::High) if first.is_dash() => 0.2,
        (Kind::Sign, Role::Unit | Role::Range | Role::Low | Role::High) => 3.0,
        (_, Role::Unit) if first.is_flag() || first.is_word_result() => 2.0,
        (_, Role::Unit) if !text_of(cell).contains('/') => 1.6,
        _ => 0.3,
    }
}
