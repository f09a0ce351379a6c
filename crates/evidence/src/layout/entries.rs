//! A region's lines gathered into entries: one name with everything that is printed for it.

use chartgate_terms::is_test_name;

use super::fields::{Fields, Table, same_unit};
use super::geometry::overlap;
use super::header::Role;
use super::names::{Parts, Verdict, field_label, is_method, judge_printed};
use super::outline::{heads_earlier, labelled_specimen};
use super::ranges;
use super::tokens::{Kind, Token, bounds_of, text_of, wide_cells};
use super::wrapping::{Pair, Wrap, is_latin, join, without_unit};
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};
use crate::lines::Rules;

pub(super) struct Entry<'t, 'a> {
    /// The place of its value's line among the region's lines.
    pub line: usize,
    pub name: String,
    pub other_names: Vec<String>,
    /// A shorter name that it may have instead.
    pub short_name: Option<String>,
    /// From the top.
    pub name_lines: Vec<&'t [Token<'a>]>,
    pub lead: &'t [Token<'a>],
    pub fields: Fields<'a>,
    pub tie: Tie,
    /// The tokens of the value's line.
    pub own: &'t [Token<'a>],
}

/// How the name and the value belong together.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Tie {
    /// On one line, or in one row of cells.
    Beside,
    /// A label such as `Result:` marks the value, under the name.
    Labelled,
    /// The value is under the name, with nothing to mark it.
    Under,
    /// A further unit or date of the entry before.
    Follows,
}

/// A region's entries, and which of its lines they took.
pub(super) fn entries<'t, 'a>(
    lines: &[&'t [Token<'a>]],
    parts: &[Parts<'t, 'a>],
    table: Table<'_, 'a>,
    rules: &Rules,
) -> (Vec<Entry<'t, 'a>>, Vec<bool>) {
    let mut sheet = Sheet { lines, parts, table, rules, taken: vec![false; lines.len()], valued: Vec::new() };
    let fields: Vec<Fields<'a>> = (0..lines.len()).map(|at| sheet.fields(at)).collect();
    sheet.valued =
        fields.iter().enumerate().map(|(at, fields)| has_value(fields, &parts[at], sheet.label(at), table)).collect();
    for at in 0..lines.len() {
        sheet.valued[at] &= !sheet.is_gauge_mark(at);
    }
    let mut entries: Vec<Entry<'t, 'a>> = Vec::new();
    let mut spans: Vec<(usize, usize)> = Vec::new();
    for (at, fields) in fields.into_iter().enumerate() {
        if sheet.valued[at]
            && let Some((entry, span)) = sheet.entry(at, fields, entries.last())
        {
            sheet.taken[at] = true;
            entries.push(entry);
            spans.push(span);
        }
    }
    for (entry, span) in entries.iter_mut().zip(&mut spans).filter(|(entry, _)| entry.tie == Tie::Beside) {
        sheet.complete_name(entry, span);
    }
    for at in 0..entries.len() {
        let floor = at.checked_sub(1).map(|before| spans[before].1);
        sheet.reach_up(&mut entries[at], spans[at].0, floor);
    }
    for at in 0..entries.len() {
        sheet.reach_down(&mut entries[at], spans[at].1);
        if let [.., before, entry] = &mut entries[..=at]
            && entry.tie == Tie::Follows
        {
            entry.name.clone_from(&before.name);
            entry.other_names.clone_from(&before.other_names);
        } else if let [.., before, entry] = &mut entries[..=at]
            && Meaning::of(&entry.name).is(Sense::PartColumn)
        {
            // `Absolute`, under `Lymphocytes`.
            entry.short_name = Some(entry.name.clone());
            entry.name = join(&before.name, &entry.name);
        }
    }
    // A block's heading also starts a section.
    for (entry, span) in entries.iter().zip(spans) {
        sheet.taken[span.0] &= entry.tie != Tie::Labelled;
    }
    (entries, sheet.taken)
}

/// How many lines of method, material and range may stand between a heading and its result.
const BLOCK_LINES_MAX: usize = 8;
const WRAPPED_LINES_MAX: usize = 6;

struct Sheet<'s, 't, 'a> {
    lines: &'s [&'t [Token<'a>]],
    parts: &'s [Parts<'t, 'a>],
    table: Table<'s, 'a>,
    rules: &'s Rules,
    valued: Vec<bool>,
    taken: Vec<bool>,
}

/// A lone `< 200` with no name, or under a name that is a band's, is part of a range.
fn has_value(fields: &Fields<'_>, parts: &Parts<'_, '_>, label: Option<Role>, table: Table<'_, '_>) -> bool {
    let Some(first) = fields.readings.first() else { return fields.missing };
    let named = !parts.name.is_empty() || label == Some(Role::Value);
    match first.value.kind {
        _ if label == Some(Role::Range) && table.columns.is_none() => false,
        Kind::Number(None, _) => named || !first.previous || fields.current().is_some(),
        Kind::Word => named,
        Kind::Number(..)
            if fields.range.is_empty() && first.column.is_none() && judge_printed(parts.name) == Verdict::Band =>
        {
            false
        }
        _ => named || (fields.current().is_some() && (table.columns.is_some() || !fields.range.is_empty())),
    }
}

impl<'t, 'a> Sheet<'_, 't, 'a> {
    fn fields(&self, at: usize) -> Fields<'a> {
        let parts = &self.parts[at];
        // A gauge may print its two limits on the line of its value.
        if let [low, value, high] = parts.fields
            && parts.name.is_empty()
            && self.is_limit_above(low, at)
            && self.is_limit_above(high, at)
        {
            return Fields::of(&[*value], Table::default());
        }
        let labelled = self.label(at) == Some(Role::Value);
        // A value that wrapped to the start of the next line is in no column.
        let above = at
            .checked_sub(1)
            .map(|above| self.parts[above])
            .filter(|above| !above.name.is_empty() && above.fields.is_empty());
        let wrapped = parts.name.is_empty()
            && self.lines[at][0].is_number()
            && above
                .is_some_and(|above| (above.name[0].bounds.left - self.lines[at][0].bounds.left).abs() < self.em(at));
        Fields::of(parts.fields, if labelled || wrapped { Table::default() } else { self.table })
    }

    /// `Calculated osmolality` is a test, and `Enzymatic, Roche` is not.
    fn mentions_test(&self, name: &[Token<'a>]) -> bool {
        (1..name.len()).any(|from| is_test_name(text_of(&name[from..])))
    }

    /// The label that starts a nameless line, or that stands alone on the line above it.
    fn label(&self, at: usize) -> Option<Role> {
        let own = |at: usize| field_label(self.parts[at].fields).filter(|_| self.parts[at].name.is_empty());
        let above = at.checked_sub(1).filter(|&above| {
            let near = self.y(at) - self.y(above) < 2.6 * self.em(at).max(self.em(above));
            near && self.parts[at].name.is_empty()
                && overlap(&bounds_of(self.lines[above]), &self.lines[at][0].bounds) > 0.0
        });
        let bare = above.and_then(|above| own(above).filter(|(length, _)| *length == self.lines[above].len()));
        own(at).or(bare).map(|(_, role)| role)
    }

    /// Whether a number repeats a limit from a `Normal range` line a little above.
    fn is_limit_above(&self, number: &Token<'a>, at: usize) -> bool {
        let Kind::Number(None, numeral) = number.kind else { return false };
        let labelled = (at.saturating_sub(3)..at).filter(|&line| self.label(line) == Some(Role::Range));
        labelled
            .flat_map(|line| ranges::bands(self.lines[line]))
            .any(|band| band.limits().any(|limit| limit.sizes().eq(numeral.sizes())))
    }

    /// A line of nothing but a gauge's limits, where the value is on another.
    fn is_gauge_mark(&self, at: usize) -> bool {
        let marks = self.lines[at];
        let value_beside = marks.len() > 1
            || self.lines.get(at + 1).is_some_and(|next| {
                next.len() <= 3 && next[0].is_number() && !(next.len() == 2 && next[1].is_number())
            });
        marks.len() <= 2 && value_beside && marks.iter().all(|mark| self.is_limit_above(mark, at))
    }

    fn y(&self, at: usize) -> f32 {
        self.lines[at][0].baseline()
    }

    fn em(&self, at: usize) -> f32 {
        self.lines[at][0].em()
    }

    fn is_loose(&self, at: usize) -> bool {
        at < self.lines.len() && !self.valued[at] && !self.taken[at]
    }

    fn is_loose_name(&self, at: usize) -> bool {
        self.is_loose(at) && !self.parts[at].name.is_empty()
    }

    /// The entry for a line with a value, and the first and last lines that it has so far.
    fn entry(
        &mut self,
        at: usize,
        fields: Fields<'a>,
        before: Option<&Entry<'t, 'a>>,
    ) -> Option<(Entry<'t, 'a>, (usize, usize))> {
        let Parts { lead, name, .. } = self.parts[at];
        let mut entry = Entry {
            line: at,
            name: text_of(name).to_owned(),
            other_names: Vec::new(),
            short_name: None,
            name_lines: vec![name],
            lead,
            fields,
            tie: Tie::Beside,
            own: self.lines[at],
        };
        if let [_, unit, _] = name
            && unit.is_unit()
        {
            entry.fields.add_line(name, Table::default(), false);
        }
        let method = || {
            let worded =
                leading(lexicon::words(&entry.name), &[Sense::Method, Sense::MethodColumn, Sense::Restated]).is_some();
            is_method(&entry.name) || (worded && !is_test_name(&entry.name) && !self.mentions_test(name))
        };
        let follows = before.filter(|before| self.follows(&entry, before));
        // In a cell aligned to its foot, the value stands beside the method and the name is above.
        let under_name = at.checked_sub(1).filter(|&above| {
            !name.is_empty()
                && self.is_loose_name(above)
                && self.y(at) - self.y(above) < 1.6 * self.em(above)
                && !self.ruled(above, at)
                && (is_method(&entry.name)
                    || (name[0].em() < 0.92 * self.parts[above].name[0].em()
                        && entry.fields.readings.iter().any(|reading| name[0].em() < 0.92 * reading.value.em())))
        });
        if let Some(above) = under_name {
            let upper = self.parts[above].name;
            entry.other_names.push(join(text_of(upper), &entry.name));
            (entry.name, entry.name_lines) = (text_of(upper).to_owned(), vec![upper]);
            self.take(&mut entry, above);
            return Some((entry, (above, at)));
        }
        if !name.is_empty() && !(follows.is_some() && method()) {
            return Some((entry, (at, at)));
        }
        let half_line = |line: usize| {
            self.is_loose_name(line) && (self.y(line) - self.y(at)).abs() < 0.92 * self.em(at).max(self.em(line))
        };
        let above = (at.saturating_sub(3)..at).rev().find(|&line| half_line(line));
        let below = (at + 1..at + 4).find(|&line| half_line(line));
        let sources: Vec<usize> = match (above.or(below), follows) {
            (Some(_), _) if name.is_empty() => above.into_iter().chain(below).collect(),
            (_, Some(before)) => {
                (entry.name_lines, entry.tie) = (before.name_lines.clone(), Tie::Follows);
                return Some((entry, (at, at)));
            }
            _ => {
                let labelled = self.label(at) == Some(Role::Value);
                entry.tie = if labelled { Tie::Labelled } else { Tie::Under };
                let heading = self.heading(at, &entry)?;
                let in_columns = entry.fields.readings.iter().any(|reading| reading.column.is_some());
                if in_columns
                    && heading + 1 == at
                    && self.y(at) - self.y(heading) < 1.5 * self.em(at)
                    && entry.fields.date.is_none()
                {
                    entry.tie = Tie::Beside;
                }
                vec![heading]
            }
        };
        entry.name_lines.clear();
        for &line in &sources {
            let Parts { name, lead, .. } = self.parts[line];
            let text = text_of(name);
            let smaller = entry
                .name_lines
                .first()
                .is_some_and(|first| name[0].em() < 0.94 * first[0].em() || is_latin(text) != is_latin(&entry.name));
            match entry.name_lines.is_empty() {
                true => entry.name = text.to_owned(),
                false if smaller || (mentioned(text, &[Sense::Method]).is_some() && is_test_name(&entry.name)) => {
                    entry.other_names.push(join(&entry.name, text))
                }
                false => {
                    entry.short_name = text.starts_with('(').then(|| entry.name.clone());
                    entry.name = join(&entry.name, text);
                }
            }
            entry.name_lines.push(name);
            entry.lead = if entry.lead.is_empty() { lead } else { entry.lead };
        }
        let span = (sources[0].min(at), sources[sources.len() - 1].max(at));
        for line in (span.0..=span.1).filter(|&line| line != at) {
            if self.is_loose(line) && (sources.contains(&line) || self.parts[line].name.is_empty()) {
                self.take(&mut entry, line);
            }
        }
        Some((entry, span))
    }

    /// A nameless line straight under a result, in another unit or with another date.
    fn follows(&self, entry: &Entry<'t, 'a>, before: &Entry<'t, 'a>) -> bool {
        let (Some(own), Some(_)) = (entry.fields.readings.first(), before.fields.readings.first()) else {
            return false;
        };
        let between = before.line + 1..entry.line;
        let near = between.len() <= 1
            && self.y(entry.line) - self.y(before.line) < (2.4 + between.len() as f32) * self.em(entry.line);
        let renamed = between.into_iter().any(|line| !self.taken[line] && is_test_name(text_of(self.parts[line].name)));
        let other_unit =
            entry.fields.unit().zip(before.fields.unit()).is_some_and(|(own, theirs)| !same_unit(&own, &theirs));
        let dated = |entry: &Entry<'t, 'a>| {
            entry.fields.date.is_some() || entry.lead.iter().any(|token| token.date().is_some())
        };
        near && !renamed
            && !entry.fields.prose
            && own.value.is_number()
            && (other_unit || (dated(entry) && dated(before)))
    }

    /// The line that names a value printed under it.
    fn heading(&self, at: usize, entry: &Entry<'t, 'a>) -> Option<usize> {
        let value = entry.fields.readings.first()?;
        let block = (at.saturating_sub(BLOCK_LINES_MAX)..at)
            .rev()
            .take_while(|&line| self.is_loose(line) || self.is_label(line));
        let mut named = block.filter(|&line| self.is_loose_name(line)).filter_map(|line| {
            let text = text_of(self.parts[line].name);
            let verdict = judge_printed(self.parts[line].name);
            let method =
                verdict == Verdict::Unknown && (text.starts_with('(') || mentioned(text, &[Sense::Method]).is_some());
            (matches!(verdict, Verdict::Test | Verdict::Unknown) && !method).then_some((line, verdict))
        });
        let nearest = named.next()?;
        let (line, verdict) = match nearest {
            (line, Verdict::Unknown) if entry.tie == Tie::Labelled || entry.fields.date.is_some() => {
                let wrapped = |(above, _): &(usize, Verdict)| {
                    *above + 1 == line
                        && (self.em(*above) - self.em(line)).abs() < 0.1
                        && self.parts[*above].name[0].word().map(|word| word.bold)
                            == self.parts[line].name[0].word().map(|word| word.bold)
                };
                named.next().filter(|found| found.1 == Verdict::Test && !wrapped(found)).unwrap_or(nearest)
            }
            _ => nearest,
        };
        let name = bounds_of(self.parts[line].name);
        let em = self.em(line);
        let is_aside = |between: usize| {
            let nameless = self.parts[between].name.is_empty()
                && (self.label(between).is_some() || wide_cells(self.lines[between]).count() == 1);
            nameless || text_of(self.parts[between].name).starts_with('(') || self.is_label(between)
        };
        let only_fields_between = (line + 1..at).all(is_aside);
        let slack = if entry.fields.date.is_some() { 6.0 } else { 1.0 };
        let near = self.y(at) - self.y(line) < (slack + 2.2 * (at - line) as f32) * em.max(self.em(at));
        let card = (line + 1..at).any(|between| self.label(between) == Some(Role::Range));
        let placed = card
            || value.column.is_some()
            || (value.value.bounds.left - name.left).abs() < 3.0 * em
            || value.unit.is_some() && at == line + 1
            || entry.fields.date.is_some();
        let alone = entry.fields.strays.is_empty() && (verdict == Verdict::Test || at <= line + 2);
        (entry.tie == Tie::Labelled || (only_fields_between && near && placed && alone)).then_some(line)
    }

    /// `Method: HPLC` and `Collected: 12/03/2024 08:15` may have numbers, and are still no results.
    fn is_label(&self, line: usize) -> bool {
        !self.parts[line].name.is_empty() && judge_printed(self.parts[line].name) == Verdict::Label
    }

    fn take(&mut self, entry: &mut Entry<'t, 'a>, line: usize) {
        // Words alone may head what follows.
        self.taken[line] = !self.parts[line].name.is_empty()
            || self.lines[line].iter().any(|token| !matches!(token.kind, Kind::Word | Kind::Mark));
        let table = if entry.tie == Tie::Labelled { Table::default() } else { self.table };
        entry.fields.add_line(self.parts[line].fields, table, false);
    }

    fn ruled(&self, upper: usize, lower: usize) -> bool {
        let x = self.lines[upper][0].bounds.left.max(self.lines[lower][0].bounds.left) + 1.0;
        self.rules.level_between(self.y(upper) + 0.15 * self.em(upper), self.y(lower) - 0.5 * self.em(lower), x)
    }

    /// Whether `line` is bound to `beside` more than to its other neighbour, by spacing or by rules.
    fn is_close(&self, line: usize, beside: usize) -> bool {
        let step = |at: usize| {
            if line > beside { Some(at + 1).filter(|next| *next < self.lines.len()) } else { at.checked_sub(1) }
        };
        let gap = |a: usize, b: usize| (self.y(a) - self.y(b)).abs();
        let own = gap(line, beside);
        let mut at = line;
        for _ in 0..WRAPPED_LINES_MAX + 4 {
            let Some(next) = step(at) else { return own < 1.35 * self.em(line) && line > beside };
            if self.ruled(at.min(next), at.max(next)) || gap(at, next) > 1.12 * own.max(self.em(line)) {
                return true;
            }
            if self.valued[next] || gap(at, next) < 0.88 * own && gap(at, next) > 0.9 * self.em(line) {
                return false;
            }
            at = next;
        }
        false
    }

    /// Joins the fewest lines above and below an unknown name that make it a known one.
    fn complete_name(&mut self, entry: &mut Entry<'t, 'a>, span: &mut (usize, usize)) {
        let first = entry.name_lines[0][0];
        let style = |token: &Token<'_>| ((token.em() * 4.0).round(), token.word().map(|word| word.bold));
        let fits = |line: usize, beside: usize| {
            self.is_loose_name(line)
                && style(&self.parts[line].name[0]) == style(&first)
                && (self.y(line) - self.y(beside)).abs() < 1.7 * first.em()
                && !self.ruled(line.min(beside), line.max(beside))
        };
        let heads = |line: usize| self.parts[line].name[0].bounds.left < first.bounds.left - 0.6 * first.em();
        let above = (0..span.0).rev().take(3).take_while(|&line| fits(line, line + 1) && !heads(line)).count();
        let below = (span.1 + 1..).take(3).take_while(|&line| fits(line, line - 1)).count();
        if above + below == 0 || is_test_name(without_unit(&entry.name)) {
            return;
        }
        let text = |line: usize| text_of(self.parts[line].name);
        let joined = |(up, down): (usize, usize)| {
            let name = (span.0 - up..span.0).rev().fold(entry.name.clone(), |name, line| join(text(line), &name));
            (span.1 + 1..=span.1 + down).fold(name, |name, line| join(&name, text(line)))
        };
        let reaches = (0..=above).flat_map(|up| (0..=below).map(move |down| (up, down)));
        let is_known = |name: &str| is_test_name(without_unit(name));
        let Some((up, down)) =
            reaches.filter(|reach| is_known(&joined(*reach))).min_by_key(|(up, down)| (up + down, *up))
        else {
            return;
        };
        entry.name = joined((up, down));
        for line in (span.0 - up..span.0).rev().chain(span.1 + 1..=span.1 + down) {
            entry.name_lines.insert(if line < span.0 { 0 } else { entry.name_lines.len() }, self.parts[line].name);
            self.take(entry, line);
        }
        *span = (span.0 - up, span.1 + down);
    }

    /// Takes the lines above that are plainly this entry's: the top of a centred or bottom-aligned cell.
    fn reach_up(&mut self, entry: &mut Entry<'t, 'a>, top: usize, floor: Option<usize>) {
        let mut named = entry.tie != Tie::Follows;
        for line in (top.saturating_sub(WRAPPED_LINES_MAX)..top).rev() {
            let is_band =
                || !self.parts[line].fields.is_empty() && judge_printed(self.parts[line].name) == Verdict::Band;
            if !self.is_loose(line)
                || is_band()
                || self.ruled(line, line + 1)
                || self.y(line + 1) - self.y(line) > 1.7 * self.em(line)
            {
                break;
            }
            let close = self.is_close(line, line + 1);
            let name = self.parts[line].name;
            if name.is_empty() {
                let centred = self.y(line + 1) - self.y(line) < 0.92 * self.em(line);
                if !(centred || close && floor.is_some() || close && self.table.columns.is_some())
                    || field_label(self.parts[line].fields).is_some()
                {
                    break;
                }
            } else {
                // With even spacing, only its own words show that a name began on the line above.
                let unfinished =
                    entry.name.starts_with(|c: char| c.is_lowercase() || c == '(') || !is_test_name(&entry.name);
                // A heading is close to its first row too, but no closer than that row is to the next.
                let next = entry.line + 1;
                let set_apart = next >= self.lines.len()
                    || (self.is_loose(next) && next + 1 < self.lines.len() && self.is_close(next, entry.line))
                    || self.ruled(entry.line, next)
                    || self.y(next) - self.y(entry.line) > 1.12 * (self.y(line + 1) - self.y(line));
                named &= (close || unfinished)
                    && self.wrap(entry, name, close && set_apart && (floor.is_some() || unfinished));
                if !named {
                    break;
                }
            }
            self.take(entry, line);
        }
    }

    fn reach_down(&mut self, entry: &mut Entry<'t, 'a>, bottom: usize) {
        let block = matches!(entry.tie, Tie::Labelled | Tie::Under);
        let mut named = !block && entry.tie != Tie::Follows;
        let mut in_range = false;
        let has_limits = |tokens: &[Token<'_>]| {
            tokens.iter().any(|token| token.is_range() || (token.is_number() && !token.is_plain_number()))
        };
        for line in bottom + 1..self.lines.len().min(bottom + 1 + 2 * BLOCK_LINES_MAX) {
            let (label, name) = (self.label(line), self.parts[line].name);
            let gap = (self.y(line) - self.y(line - 1)) / self.em(line);
            let banded = in_range
                && gap < 1.6
                && mentioned(text_of(name), &[Sense::Notes]).is_none()
                && self.lines[line].len() < 14
                && !self.taken[line]
                && has_limits(self.lines[line])
                && label.is_none()
                && !self.lines[line].iter().any(|token| token.opens && token.is_plain_number())
                && !is_test_name(text_of(name));
            let reach = if block || label.is_some() { 3.2 } else { 1.8 };
            if !(self.is_loose(line) || banded)
                || (!block && self.ruled(line - 1, line))
                || gap > reach
                || (!block && heads_earlier(self.lines[line]))
            {
                break;
            }
            in_range |= label == Some(Role::Range) && !has_limits(&entry.fields.range);
            let unclosed = entry.name.matches('(').count() > entry.name.matches(')').count();
            if banded {
                self.taken[line] = true;
                entry.fields.range.extend(self.lines[line]);
            } else if named && unclosed && self.lines[line].len() <= 3 && self.wrap(entry, self.lines[line], true) {
                self.taken[line] = true;
            } else if name.is_empty() {
                if label == Some(Role::Range) && has_limits(&entry.fields.range) {
                    break;
                }
                self.take(entry, line);
            } else if named
                && !(has_limits(self.parts[line].fields) && judge_printed(name) == Verdict::Band)
                && self.wrap(entry, name, self.is_close(line, line - 1))
            {
                self.take(entry, line);
            } else if self.is_label(line) && mentioned(text_of(name), &[Sense::Notes]).is_none() {
                named = false;
                let set_under = block
                    || self.em(line) < 0.95 * self.em(entry.line)
                    || name[0].bounds.left > entry.own[0].bounds.left + 2.0;
                let specimen = labelled_specimen(self.lines[line]).filter(|_| set_under && gap < 1.8);
                entry.fields.specimen = entry.fields.specimen.or(specimen);
                if specimen.is_some() || (self.table.columns.is_some() && has_limits(self.parts[line].fields)) {
                    self.take(entry, line);
                }
            } else {
                break;
            }
        }
    }

    /// Joins `line` to the entry's name if it belongs there.
    fn wrap(&self, entry: &mut Entry<'t, 'a>, line: &'t [Token<'a>], close: bool) -> bool {
        let is_below = line[0].baseline() > entry.name_lines[0][0].baseline();
        let beside = entry.name_lines[if is_below { entry.name_lines.len() - 1 } else { 0 }];
        let first_field =
            self.parts[entry.line].fields.iter().find(|token| token.bounds.left > beside[0].bounds.left + token.em());
        let limit = first_field.map_or(f32::MAX, |token| token.bounds.left);
        let limit =
            self.rules.upright_between(bounds_of(beside).right, limit, beside[0].baseline() - 2.0).unwrap_or(limit);
        let wrap = Pair { name: &entry.name, beside, line, close, limit }.wrap();
        let text = text_of(line);
        let joined = if is_below { join(&entry.name, text) } else { join(text, &entry.name) };
        match wrap {
            _ if entry.name_lines.len() >= WRAPPED_LINES_MAX => return false,
            Wrap::No => return false,
            Wrap::Aside => entry.other_names.push(joined),
            Wrap::Likely => {
                entry.short_name = entry.short_name.take().or(Some(std::mem::replace(&mut entry.name, joined)))
            }
            Wrap::Certain => (entry.name, entry.short_name) = (joined, None),
        }
        entry.name_lines.insert(if is_below { entry.name_lines.len() } else { 0 }, line);
        true
    }
}
