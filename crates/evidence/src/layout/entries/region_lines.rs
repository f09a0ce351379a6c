//! The state of a region's lines while entries are built: which have a value, which are used, and how they are spaced.

use super::{Entry, Pairing};
use crate::geometry::overlap;
use crate::layout::fields::{Fields, Table};
use crate::layout::header::field_label;
use crate::layout::header::{Header, Role};
use crate::layout::parts::Parts;
use crate::lines::Rules;
use crate::names::{NameKind, kind_of_printed};
use crate::tokens::SMALLER;
use crate::tokens::ranges;
use crate::tokens::{Kind, Token, bounds_of, wide_cells};

/// Cells that are centred on each other have baselines less than this apart, in font sizes.
pub(super) const HALF_LINE: f32 = 0.92;
pub(super) const WRAPPED_LINES_MAX: usize = 6;
/// How many lines away to look for a similar card.
const CARD_LINES_MAX: usize = 12;

pub(super) struct RegionLines<'s, 't, 'a> {
    pub lines: &'s [&'t [Token<'a>]],
    pub parts: &'s [Parts<'t, 'a>],
    pub table: Table<'s, 'a>,
    pub rules: &'s Rules,
    pub taken: Vec<bool>,
    valued: Vec<bool>,
}

impl<'s, 't, 'a> RegionLines<'s, 't, 'a> {
    /// Also returns the place and the fields of each line that has a value.
    pub fn new(
        lines: &'s [&'t [Token<'a>]],
        parts: &'s [Parts<'t, 'a>],
        table: Table<'s, 'a>,
        rules: &'s Rules,
    ) -> (Self, Vec<(usize, Fields<'a>)>) {
        let none = vec![false; lines.len()];
        let mut sheet = Self { lines, parts, table, rules, taken: none.clone(), valued: none };
        let all = (0..lines.len()).map(|at| (at, sheet.with_whole_values(at)));
        let valued: Vec<_> = all.filter(|(at, fields)| sheet.has_value(*at, fields)).collect();
        valued.iter().for_each(|(at, _)| sheet.valued[*at] = true);
        (sheet, valued)
    }

    pub fn em(&self, at: usize) -> f32 {
        self.lines[at][0].em()
    }

    /// The distance between two lines' baselines.
    pub fn gap(&self, a: usize, b: usize) -> f32 {
        (self.lines[a][0].baseline() - self.lines[b][0].baseline()).abs()
    }

    pub fn is_nameless(&self, at: usize) -> bool {
        self.parts[at].name.is_empty()
    }

    /// Whether the line has no value and is not yet part of an entry.
    pub fn is_unused(&self, at: usize) -> bool {
        at < self.lines.len() && !self.valued[at] && !self.taken[at]
    }

    pub fn is_unused_name(&self, at: usize) -> bool {
        self.is_unused(at) && !self.is_nameless(at)
    }

    /// `Method: HPLC` and `Collected: 12/03/2024 08:15` may have numbers, and are still no results.
    pub fn is_label(&self, at: usize) -> bool {
        !self.is_nameless(at) && kind_of_printed(self.parts[at].name) == NameKind::Label
    }

    /// The label that starts a nameless line, or that ends the line above it.
    pub fn label(&self, at: usize) -> Option<Role> {
        let own = |at: usize| self.is_nameless(at).then(|| field_label(self.parts[at].fields))?;
        let bare_above = || {
            let above = at.checked_sub(1).filter(|_| self.is_nameless(at))?;
            let near = self.gap(at, above) < 2.6 * self.em(at).max(self.em(above));
            let last = wide_cells(self.lines[above]).last().filter(|_| self.is_nameless(above))?;
            let over = overlap(&bounds_of(last), &self.lines[at][0].bounds) > 0.0;
            field_label(last).filter(|(length, _)| near && over && *length == last.len())
        };
        own(at).or_else(bare_above).map(|(_, role)| role)
    }

    /// Gives a line's fields to an entry.
    pub fn take(&mut self, entry: &mut Entry<'t, 'a>, at: usize) {
        // Words alone may head what follows.
        let is_field = |token: &Token<'_>| !matches!(token.kind, Kind::Word | Kind::Mark);
        self.taken[at] = !self.is_nameless(at) || self.lines[at].iter().any(is_field);
        let table = if entry.pairing == Pairing::Labelled { Table::default() } else { self.table };
        entry.fields.add_line(self.parts[at].fields, table, false);
    }

    /// Whether a stroke divides two lines.
    pub fn is_ruled(&self, a: usize, b: usize) -> bool {
        let (upper, lower) = (&self.lines[a.min(b)][0], &self.lines[a.max(b)][0]);
        let x = upper.bounds.left.max(lower.bounds.left) + 1.0;
        self.rules.level_between(upper.baseline() + 0.15 * upper.em(), lower.baseline() - 0.5 * lower.em(), x)
    }

    /// Whether `line` belongs with `beside`, because a rule or a wider gap separates it from the next value in the
    /// other direction.
    pub fn is_close(&self, line: usize, beside: usize) -> bool {
        let (own, em, downward) = (self.gap(line, beside), self.em(line), line > beside);
        let mut at = line;
        for _ in 0..2 * WRAPPED_LINES_MAX {
            let next = if downward { at + 1 } else { at.wrapping_sub(1) };
            if next >= self.lines.len() {
                return downward && own < 1.35 * em;
            }
            let gap = self.gap(at, next);
            if self.is_ruled(at, next) || gap > 1.12 * own.max(em) {
                return true;
            }
            if self.valued[next] || (HALF_LINE * em..0.88 * own).contains(&gap) {
                return false;
            }
            at = next;
        }
        false
    }

    pub fn fields(&self, at: usize) -> Fields<'a> {
        let (fields, first) = (self.parts[at].fields, &self.lines[at][0]);
        // A gauge may print its two limits on the line of its value.
        if let [low, value, high] = fields
            && self.is_nameless(at)
            && self.is_limit_above(low, at)
            && self.is_limit_above(high, at)
        {
            return Fields::of(&[*value], Table::default());
        }
        // A value that wrapped to the start of the line under its name is in no column.
        let is_over = |above: &Parts<'_, '_>| {
            let in_line = |name: &Token<'_>| (name.bounds.left - first.bounds.left).abs() < first.em();
            above.fields.is_empty() && above.name.first().is_some_and(in_line)
        };
        let wrapped = self.is_nameless(at) && first.is_number() && self.parts[..at].last().is_some_and(is_over);
        if self.table.header.is_some_and(Header::has_values_first) && !self.is_nameless(at) {
            let mut all = Fields::of(self.parts[at].lead, self.table);
            all.add_line(fields, self.table, true);
            return all;
        }
        Fields::of(fields, if wrapped || self.label(at) == Some(Role::Value) { Table::default() } else { self.table })
    }

    /// A lone `< 200` with no name, or under a name that is a band's, is part of a range.
    fn has_value(&self, at: usize, fields: &Fields<'_>) -> bool {
        let Some(first) = fields.readings.first() else { return fields.missing };
        let (label, in_columns) = (self.label(at), self.table.columns.is_some());
        let named = !self.is_nameless(at) || label == Some(Role::Value);
        let is_band = || kind_of_printed(self.parts[at].name) == NameKind::Band;
        match first.value.kind {
            _ if label == Some(Role::Range) && (!in_columns || first.value.is_bound()) => false,
            _ if self.is_gauge_mark(at) || self.ends_unit(at) => false,
            _ if first.value.is_flag() && self.is_verdict_on_next(at, &first.value) => false,
            Kind::Number(None, _) => named || fields.current().is_some(),
            Kind::Word => named,
            Kind::Number(..) if fields.range.is_empty() && first.column.is_none() && is_band() => false,
            _ => {
                let precedes_range = || {
                    wide_cells(self.lines[at]).skip(1).any(|cell| field_label(cell) == Some((cell.len(), Role::Range)))
                };
                let is_result = || {
                    !fields.range.is_empty() || precedes_range() || self.stands_out(at) || self.is_like_other_cards(at)
                };
                named || (fields.current().is_some() && (in_columns || is_result()))
            }
        }
    }

    /// It is printed larger than the line above, as no range is.
    fn stands_out(&self, at: usize) -> bool {
        at > 0 && self.em(at - 1) < 0.8 * self.em(at)
    }

    /// It is the only figure under a test's name, and is printed as a nearby card's plain number is.
    fn is_like_other_cards(&self, at: usize) -> bool {
        let figure = |line: usize| {
            let above = self.parts[..line].last().filter(|above| above.fields.is_empty() && self.is_nameless(line))?;
            let pair = self.lines[line].windows(2).find(|pair| pair[0].is_number() && pair[1].is_unit())?;
            (kind_of_printed(above.name) == NameKind::Test).then_some(pair[0])
        };
        let Some(own) = figure(at) else { return false };
        let rest = self.parts[at + 1..].iter().take(WRAPPED_LINES_MAX);
        let mut rest = rest.take_while(|parts| kind_of_printed(parts.name) != NameKind::Test);
        let (start, near) = (&self.lines[at][0], at.saturating_sub(CARD_LINES_MAX)..self.lines.len());
        let is_alike = |line: usize| {
            figure(line).is_some_and(|other| other.is_plain_number() && other.has_font_of(&own))
                && self.lines[line][0].is_number() == start.is_number()
                && (self.gap(line, line - 1) - self.gap(at, at - 1)).abs() < 0.2 * own.em()
        };
        !rest.any(|parts| parts.fields.iter().any(Token::is_plain_number))
            && near.take(2 * CARD_LINES_MAX).any(is_alike)
    }

    /// Whether a word such as `Normal`, at the top of a card, describes a number that is printed a little lower in
    /// another column.
    fn is_verdict_on_next(&self, at: usize, word: &Token<'a>) -> bool {
        let lower = (at + 1..self.lines.len()).take(2).take_while(|&line| self.gap(line, at) < 1.4 * self.em(at));
        let is_lesser = |name: &Token<'_>| name.em() < SMALLER * self.em(at);
        let own = lower.take_while(|&line| self.parts[line].name.first().is_none_or(is_lesser));
        own.filter_map(|line| self.parts[line].fields.first())
            .any(|number| number.is_number() && number.bounds.right < word.bounds.left)
    }

    /// `1.73 m²` under `mL/min/`.
    fn ends_unit(&self, at: usize) -> bool {
        let mut above = self.lines[..at].last().copied().unwrap_or_default().iter();
        self.is_nameless(at)
            && self.lines[at].len() <= 2
            && above.any(|token| token.text().len() > 1 && token.text().ends_with('/'))
    }

    /// A line of nothing but a gauge's limits, where the value is on another.
    fn is_gauge_mark(&self, at: usize) -> bool {
        let is_value = |line: &&[Token<'_>]| match line {
            [_, second] if second.is_number() => false,
            _ => line.len() <= 3 && line[0].is_number(),
        };
        match self.lines[at] {
            [low, high] => self.is_limit_above(low, at) && self.is_limit_above(high, at),
            [limit] => self.is_limit_above(limit, at) && self.lines.get(at + 1).is_some_and(is_value),
            _ => false,
        }
    }

    /// Whether a number repeats a limit from a `Normal range` line a little above.
    fn is_limit_above(&self, number: &Token<'a>, at: usize) -> bool {
        let Kind::Number(None, numeral) = number.kind else { return false };
        let labelled = (at.saturating_sub(3)..at).filter(|&line| self.label(line) == Some(Role::Range));
        let mut bands = labelled.flat_map(|line| ranges::bands(self.lines[line]));
        bands.any(|band| band.limits().any(|limit| limit.sizes().eq(numeral.sizes())))
    }
}
