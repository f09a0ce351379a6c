//! One region's lines to drafts of results.

use chartgate_reader::Rect;
use chartgate_terms::{Name, Specimen, fold, is_test_name};
use foldhash::HashSet;

use super::codes::{COLUMN_UNCLEAR, VALUE_AMBIGUOUS};
use super::columns::{Columns, leading_numbers};
use super::draft::{Draft, Naming};
use super::entries::{Entry, Tie, entries};
use super::fields::{Fields, Reading, Table, same_unit, title};
use super::geometry::{Stacks, left_edge, overlap};
use super::header::{Column, Header, Role};
use super::names::{Parts, Verdict, field_label, is_method, judge, judge_printed, without_code};
use super::outline::Outline;
use super::regions::Region;
use super::tokens::{Kind, Token, bounds_of, text_of, wide_cells};
use super::vetting::{Body, Candidate, Standing, ranges_lead};
use super::wrapping::{is_latin, join, split_unit, without_unit};
use crate::Finding;
use crate::lexicon::{self, Sense, mentioned};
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
    let lines = within_table(region);
    let mut parts: Vec<Parts<'t, 'a>> = lines.iter().map(|line| divide(line, region.header.as_ref())).collect();
    drop_group_names(&mut parts, &lines);
    keep_to_name_column(&mut parts, &lines, region.header.as_ref());
    let rows: Vec<&[Token<'a>]> = parts.iter().filter(|parts| could_be_row(parts)).map(|parts| parts.fields).collect();
    let header = region.header.as_ref().and_then(|header| with_value_column(header, &rows));
    let columns = header.as_ref().and_then(|header| Columns::of(header, &rows, rules));
    let table = Table { header: header.as_ref(), columns: columns.as_ref() };

    let (entries, taken) = entries(&lines, &parts, table, rules);
    let mut candidates: Vec<Candidate<'t, 'a>> = entries.into_iter().map(|entry| candidate(entry, table)).collect();
    if columns.is_none() && ranges_lead(&candidates) {
        candidates.iter_mut().for_each(|candidate| candidate.entry.fields.put_range_first());
    }
    if columns.is_none() {
        spread_doubt(&mut candidates);
    }
    let body = Body::of(&candidates, region, flow.body.as_ref().filter(|_| region.carried));
    let outline = &mut flow.outline;
    outline.in_notes &= region.carried || region.header.is_none();
    let first_title = region
        .header
        .as_ref()
        .map(|header| &header.columns[0])
        .filter(|column| column.role == Role::Unknown && !region.carried);
    if let Some((column, line)) = first_title.zip(lines.first()).filter(|(column, _)| !column.title.is_empty()) {
        outline.start_section(&column.title, &line[0]);
    }
    let mut candidates = candidates.drain(..).peekable();
    let margin = lines.iter().map(|line| line[0].bounds.left).fold(f32::MAX, f32::min);
    let mut after_result = !region.carried;
    let mut last = Standing::Other;
    for (at, line) in lines.iter().enumerate() {
        let Some(candidate) = candidates.next_if(|candidate| candidate.entry.line == at) else {
            if !taken[at] {
                after_result = false;
                outline.pass(line, margin);
                let numbered =
                    parts[at].fields.iter().any(Token::is_plain_number) && parts[at].fields.iter().any(Token::is_unit);
                let labelled_below = lines
                    .get(at + 1)
                    .and_then(|next| field_label(next))
                    .is_some_and(|(_, role)| matches!(role, Role::Range | Role::Value));
                let lost_card = labelled_below
                    && !taken[at + 1]
                    && judge_printed(parts[at].name) == Verdict::Test
                    && candidates.peek().is_none_or(|next| next.entry.line > at + 1);
                found.unread.extend(lost_card.then_some(*line));
                found.unread.extend(
                    (numbered
                        && !outline.in_notes
                        && line.len() < 8
                        && field_label(line).is_none()
                        && (parts[at].name.is_empty() || is_test_name(text_of(parts[at].name))))
                    .then_some(*line),
                );
            }
            continue;
        };
        let name = candidate
            .name
            .identify(None, None)
            .map_or_else(|| fold(&candidate.entry.name), |test| test.key().to_owned());
        let unranged = candidate.entry.fields.readings.iter().all(|reading| reading.bands.is_empty());
        let standing = match candidate.entry.tie {
            Tie::Follows => last,
            // A comment that names a test already reported quotes it, or sets its goal.
            _ if outline.in_notes && unranged && flow.reported.contains(&name) => Standing::Other,
            _ => body.standing(&candidate, outline.in_notes, after_result),
        };
        last = standing;
        after_result = standing == Standing::Result || (after_result && candidate.entry.fields.missing);
        match standing {
            Standing::Other | Standing::Unread => {
                outline.pass(line, margin);
                found.unread.extend((standing == Standing::Unread).then_some(*line));
            }
            Standing::Result | Standing::Unconfirmed => {
                outline.in_notes &= standing != Standing::Result;
                outline.pass_row();
                flow.reported.insert(name);
                found.drafts.extend(drafts(candidate, page, outline, table, standing == Standing::Result));
            }
        }
    }
    flow.body = Some(body);
}

/// Leaves out a column of prose to the right of the table.
fn within_table<'t, 'a>(region: &Region<'t, 'a>) -> Vec<&'t [Token<'a>]> {
    let titled = region
        .header
        .as_ref()
        .filter(|header| !header.unspaced)
        .and_then(|header| header.columns.iter().rfind(|column| column.role != Role::Unknown));
    let Some(last) = titled else { return region.lines.clone() };
    let is_prose = |cell: &[Token<'_>]| {
        cell[0].bounds.left > last.bounds.right + cell[0].em()
            && cell.iter().filter(|token| token.is_word()).count() > 5
    };
    let starts = region.lines.iter().flat_map(|line| wide_cells(line)).filter(|cell| is_prose(cell));
    let stacks = Stacks::of(starts.map(|cell| left_edge(&cell[0].bounds, 2.0 * cell[0].em())));
    let edge = stacks.all().iter().find(|stack| stack.count >= 3).map_or(f32::MAX, |stack| stack.bounds.left);
    let inside = |line: &&'t [Token<'a>]| {
        &line[..line.iter().position(|token| token.opens && token.bounds.left >= edge).unwrap_or(line.len())]
    };
    region.lines.iter().map(inside).filter(|line| !line.is_empty()).collect()
}

fn divide<'t, 'a>(line: &'t [Token<'a>], header: Option<&Header<'a>>) -> Parts<'t, 'a> {
    match field_label(line) {
        Some(_) => Parts { lead: &[], name: &[], fields: line },
        None => Parts::of(line, header),
    }
}

/// A panel's name may stand in a column of its own, before the first of its tests.
fn drop_group_names<'t, 'a>(parts: &mut [Parts<'t, 'a>], lines: &[&'t [Token<'a>]]) {
    let start = |name: &[Token<'a>]| left_edge(&name[0].bounds, 0.3);
    let named = || parts.iter().filter(|parts| !parts.name.is_empty());
    let valued =
        named().filter(|parts| leading_numbers(parts.fields).next().is_some() && !is_method(text_of(parts.name)));
    let starts = Stacks::of(valued.map(|parts| start(parts.name)));
    let tests = Stacks::of(named().filter(|parts| is_test_name(text_of(parts.name))).map(|parts| start(parts.name)));
    for (parts, line) in parts.iter_mut().zip(lines) {
        if parts.name.is_empty() || !parts.fields.first().is_some_and(|token| token.is_word() && token.follows_gap()) {
            continue;
        }
        let rest = Parts::of(parts.fields, None);
        if rest.name.is_empty() || rest.fields.is_empty() || is_test_name(text_of(parts.name)) {
            continue;
        }
        let (first, second) = (text_of(parts.name), text_of(rest.name));
        let in_line = starts.count_at(&start(rest.name)) > 0
            && tests.count_at(&start(rest.name)) >= tests.count_at(&start(parts.name));
        if in_line || (is_test_name(second) && !is_test_name(&join(first, second))) {
            *parts = Parts { lead: &line[..line.len() - parts.fields.len()], ..rest };
        }
    }
}

/// Where names have a column of their own, a number inside it is part of a name, and one before it is a code.
fn keep_to_name_column<'t, 'a>(parts: &mut [Parts<'t, 'a>], lines: &[&'t [Token<'a>]], header: Option<&Header<'a>>) {
    let method_column = header
        .and_then(|header| header.columns.iter().skip(1).find(|column| column.role == Role::Other))
        .map(|column| column.bounds);
    let rows: Vec<&Parts<'t, 'a>> =
        parts.iter().filter(|parts| could_be_row(parts) && parts.fields.len() > 1).collect();
    let median = |mut places: Vec<f32>| {
        places.sort_by(f32::total_cmp);
        places.get(places.len() / 2).copied()
    };
    let is_named = |parts: &&Parts<'t, 'a>| !parts.name.is_empty() && judge_printed(parts.name) == Verdict::Test;
    let start = |parts: &Parts<'t, 'a>| Some(parts.name.first()?.bounds.left);
    let known = median(parts.iter().filter(is_named).filter_map(start).collect());
    let Some(left) = known.or_else(|| median(rows.iter().copied().filter_map(start).collect())) else { return };
    let first_field = |parts: &&Parts<'t, 'a>| {
        parts.fields.iter().find(|token| token.bounds.left > left).map(|token| token.bounds.left)
    };
    let right = median(rows.iter().filter_map(first_field).collect()).filter(|_| rows.len() > 1).unwrap_or(f32::MIN);
    let in_column = |parts: &&Parts<'t, 'a>| start(parts).is_some_and(|start| start < left + 3.0 * parts.name[0].em());
    let asides = parts
        .iter()
        .filter(in_column)
        .filter_map(|parts| wide_cells(parts.fields).next())
        .filter(|cell| cell[0].is_word() && cell[0].follows_gap());
    let asides = Stacks::of(asides.map(bounds_of));
    for (parts, line) in parts.iter_mut().zip(lines) {
        let em = line[0].em();
        // The first words on a line between two lines of a name may be its method.
        let name = text_of(parts.name);
        if start(parts).is_some_and(|start| start > left + 4.0 * em)
            && (asides.count_at(&bounds_of(parts.name)) > 0
                || is_method(name)
                || method_column.is_some_and(|title| overlap(&title, &bounds_of(parts.name)) > 0.0))
            && !is_test_name(name)
        {
            *parts = Parts { lead: parts.lead, name: &[], fields: &line[parts.lead.len()..] };
            continue;
        }
        if parts.name.is_empty() {
            let codes = wide_cells(line).take_while(|cell| bounds_of(cell).right < left && cell.len() == 1).count();
            if codes > 0 && line.get(codes).is_none_or(|next| next.bounds.left > left + em) {
                (parts.lead, parts.fields) = line.split_at(codes);
            }
            // The last line of a name may look like a unit or a number: `(mg/dL)`, `Ratio`, `18`.
            let cell = wide_cells(&line[codes..])
                .next()
                .filter(|cell| (cell[0].bounds.left - left).abs() < 0.5 * em && field_label(cell).is_none());
            let is_tail = |cell: &&[Token<'a>]| match cell {
                [open, unit, _] if open.text() == "(" && unit.is_unit() => true,
                [number] if number.is_number() => {
                    number.text().bytes().all(|byte| byte.is_ascii_digit()) && number.bounds.right < right
                }
                _ => {
                    bounds_of(cell).right < right
                        && !cell.iter().any(|token| token.is_number() || token.is_range() || token.date().is_some())
                }
            };
            if let Some(cell) = cell.filter(is_tail) {
                *parts = Parts { lead: &line[..codes], name: cell, fields: &line[codes + cell.len()..] };
            }
        } else if let Some(rest) = wide_cells(parts.fields).next().filter(|rest| {
            !rest[0].opens
                && bounds_of(rest).right < right - 0.3 * em
                && !rest.iter().any(|token| !token.bracketed && (token.text().contains('/') || token.is_range()))
        }) {
            let (start, end) = (parts.lead.len(), line.len() - parts.fields.len() + rest.len());
            (parts.name, parts.fields) = (&line[start..end], &line[end..]);
        }
    }
}

/// Whether a line's numbers should shape the columns.
fn could_be_row(parts: &Parts<'_, '_>) -> bool {
    let name = text_of(parts.name);
    let worded = parts.fields.iter().filter(|token| token.is_word()).count();
    leading_numbers(parts.fields).next().is_some()
        && worded <= 8
        && parts.fields[0].follows_gap()
        && (name.is_empty() || matches!(judge(name, &Name::default()), Verdict::Unknown) || is_test_name(name))
}

/// Many headers leave the results untitled: they are the numbers before the first title.
fn with_value_column<'a>(header: &Header<'a>, rows: &[&[Token<'a>]]) -> Option<Header<'a>> {
    let mut header = header.clone();
    if header.has(Role::Value) {
        return Some(header);
    }
    let numbers = || rows.iter().flat_map(|row| leading_numbers(row)).filter(|token| token.is_plain_number());
    let is_over_numbers = |column: &&mut Column<'a>| {
        column.role == Role::Unknown
            && numbers().filter(|token| overlap(&token.bounds, &column.bounds) > 0.0).count() * 2 > rows.len()
    };
    let mut unknown = header.columns.iter_mut().skip(1).filter(is_over_numbers);
    match (unknown.next(), unknown.next()) {
        (Some(only), None) => only.role = Role::Value,
        (Some(_), Some(_)) => return None,
        (None, _) => {
            let at = header
                .columns
                .iter()
                .position(|column| !matches!(column.role, Role::Name | Role::Code | Role::Specimen | Role::Unknown))?;
            let title = header.columns[at].bounds;
            let before = numbers().map(|token| token.bounds).filter(|bounds| bounds.right < title.left);
            let bounds =
                Rect { top: title.top, bottom: title.bottom, ..before.reduce(|all, bounds| all.union(&bounds))? };
            header.columns.insert(
                at,
                Column { role: Role::Value, bounds, date: None, unit: None, title: String::new(), opening: None },
            );
        }
    }
    Some(header)
}

fn candidate<'t, 'a>(mut entry: Entry<'t, 'a>, table: Table<'_, 'a>) -> Candidate<'t, 'a> {
    let asides = std::mem::take(&mut entry.fields.asides);
    entry.fields.add_line(entry.lead, table, false);
    let codes = std::mem::take(&mut entry.fields.asides);
    entry
        .other_names
        .extend(codes.iter().map(|code| code.text().to_owned()).filter(|code| code.len() <= 12 || !is_latin(code)));
    entry.other_names.extend((without_code(&entry.name) != entry.name).then(|| entry.name.clone()));
    entry.name = without_code(&entry.name).trim_end_matches([':', '=', ' ']).trim_end_matches(" -").replace('\t', " ");
    for aside in asides.iter().filter(|aside| std::ptr::eq(aside.strip, entry.own[0].strip)) {
        let (text, joined) = (aside.text(), join(&entry.name, aside.text()));
        match Specimen::parse(text).filter(|_| lexicon::words(text).count() <= 2) {
            Some(specimen) => entry.fields.specimen = Some(specimen),
            None if mentioned(text, &[Sense::Method]).is_some() => entry.other_names.push(joined),
            None if is_latin(text) && !is_test_name(text) && is_test_name(&joined) => entry.name = joined,
            None if !is_latin(text) || is_test_name(text) => entry.other_names.extend([text.to_owned(), joined]),
            None => entry.other_names.push(joined),
        }
    }
    if table.columns.is_none() {
        by_order(&mut entry.fields, table.header);
    }
    if split_unit(&entry.name).is_some() && entry.tie != Tie::Follows {
        entry.fields.drop_stray_units();
    }
    entry.fields.finish(table.header);
    let bare = without_unit(&entry.name);
    let name = Name::parse(bare);
    Candidate { verdict: judge(bare, &name), name, entry }
}

/// Where rows have two columns of numbers that nothing tells apart, a row with only one number is no clearer.
fn spread_doubt(candidates: &mut [Candidate<'_, '_>]) {
    let doubtful = |one: &&Candidate<'_, '_>| {
        one.verdict == Verdict::Test
            && one.entry.fields.strays.first().is_some_and(Token::follows_gap)
            && one.entry.tie == Tie::Beside
    };
    let numbers = candidates.iter().filter(doubtful).flat_map(|one| {
        one.entry.fields.strays.iter().chain(one.entry.fields.readings.first().map(|reading| &reading.value))
    });
    let contested = Stacks::of(numbers.map(|token| token.bounds));
    for reading in candidates
        .iter_mut()
        .filter(|one| one.entry.fields.strays.is_empty())
        .flat_map(|one| &mut one.entry.fields.readings)
    {
        reading.contested = contested.count_at(&reading.value.bounds) > 1;
    }
}

/// Where cells do not keep to the columns, a row with a number for each column of results gives them in order.
fn by_order<'a>(fields: &mut Fields<'a>, header: Option<&Header<'a>>) {
    let numeric = |column: &&Column<'a>| column.role.holds_results() || matches!(column.role, Role::Low | Role::High);
    let columns: Vec<&Column<'a>> = header.iter().flat_map(|header| &header.columns).filter(numeric).collect();
    let [first] = &fields.readings[..] else { return };
    let first = first.clone();
    if columns.len() > 1 && columns.len() == fields.strays.len() + 1 {
        let values: Vec<Token<'a>> = std::iter::once(first.value).chain(fields.strays.drain(..)).collect();
        fields.readings.clear();
        for (value, column) in values.into_iter().zip(columns) {
            let flag = first.flag.filter(|_| value.start == first.value.start);
            let reading = Reading {
                value,
                column: Some(column.clone()),
                previous: column.role == Role::Previous,
                flag,
                ..first.clone()
            };
            match column.role {
                Role::Low | Role::High => fields.limits[usize::from(column.role == Role::High)] = Some(value),
                _ => fields.readings.push(reading),
            }
        }
    } else if let [one, other, ..] = columns[..]
        && (one.role != Role::Value || (other.date.is_some() && other.role == Role::Value))
    {
        fields.readings[0].column = Some(one.clone());
        fields.readings[0].rival = Some(title(other));
    }
}

fn drafts<'a>(
    candidate: Candidate<'_, 'a>,
    page: u32,
    outline: &Outline<'a>,
    table: Table<'_, 'a>,
    vouched: bool,
) -> Vec<Draft<'a>> {
    let Candidate { mut entry, mut name, .. } = candidate;
    // `Direct` under `Bilirubin`.
    if let Some(section) =
        outline.section.as_ref().filter(|_| !name.is_known() && lexicon::words(&entry.name).count() <= 3)
    {
        let whole = join(section, &entry.name);
        match Name::parse(without_unit(&whole)) {
            parsed if parsed.is_known() => {
                (entry.short_name, name) = (Some(std::mem::replace(&mut entry.name, whole)), parsed)
            }
            _ => entry.other_names.push(whole),
        }
    }
    for reading in entry.fields.readings.iter_mut().filter(|_| outline.earlier.is_some()) {
        reading.previous = true;
        reading.date = reading.date.or(entry.fields.date.map(|(date, _)| date)).or(outline.earlier.flatten());
    }
    let (analyte, unit) =
        split_unit(&entry.name).map_or((entry.name.as_str(), None), |(name, unit)| (name, Some(unit.to_owned())));
    let mut other_names = entry.other_names.clone();
    other_names.extend(unit.is_some().then(|| entry.name.clone()));
    let naming = Naming {
        analyte: analyte.to_owned(),
        parsed: name,
        other_names,
        short_name: entry.short_name.clone().filter(|short| short != analyte),
        unit,
        lines: entry.name_lines.iter().map(|line| line[0].through(&line[line.len() - 1], Kind::Word)).collect(),
    };
    let (text, bounds) = printed(&entry);
    let dated = table.header.iter().flat_map(|header| &header.columns).filter(|column| column.role == Role::Value);
    let series: Vec<Token<'a>> = dated.filter_map(|column| column.date).collect();
    let fields = &entry.fields;
    let kept = fields.readings.iter().filter(|reading| {
        !reading.previous
            || reading.date.is_some()
            || reading.column.as_ref().is_some_and(|column| column.date.is_some())
    });
    let draft = |reading: &Reading<'a>| Draft {
        page,
        naming: naming.clone(),
        reading: reading.clone(),
        range: fields.range.clone(),
        date: fields.date,
        series: series.clone(),
        section: outline.section.clone(),
        specimen: naming.parsed.specimen().or(fields.specimen).or(outline.specimen()),
        text: text.clone(),
        bounds,
        findings: doubts(reading, fields),
        vouched,
    };
    kept.map(draft).collect()
}

/// The row's own words, line by line, and the box around them.
fn printed(entry: &Entry<'_, '_>) -> (String, Rect) {
    let mut lines: Vec<&[Token<'_>]> =
        entry.name_lines.iter().copied().filter(|line| !std::ptr::eq(line[0].strip, entry.own[0].strip)).collect();
    lines.push(entry.own);
    lines.sort_by(|a, b| a[0].baseline().total_cmp(&b[0].baseline()));
    let text = lines
        .iter()
        .map(|line| line[0].strip.printed(line[0].bounds.left, bounds_of(line).right))
        .collect::<Vec<_>>()
        .join(" ");
    (text, lines.iter().fold(bounds_of(entry.own), |all, line| all.union(&bounds_of(line))))
}

/// Why the row's layout leaves a value in doubt.
fn doubts<'a>(reading: &Reading<'a>, fields: &Fields<'a>) -> Vec<Finding> {
    let value = reading.value.text();
    let mut findings = Vec::new();
    if let Some((column, rival)) = reading.column.as_ref().zip(reading.rival.as_ref()) {
        findings
            .push(COLUMN_UNCLEAR.says(format!("{value} could be under \"{}\" or under \"{rival}\"", title(column))));
    }
    if reading.contested {
        findings.push(
            COLUMN_UNCLEAR.says(format!(
                "{value} is in one of several columns of numbers, and nothing shows which has the results"
            )),
        );
    }
    let date = |reading: &Reading<'a>| reading.column.as_ref().and_then(|column| column.date).map(|date| date.text());
    let twin = fields.readings.iter().find(|other| {
        let units_differ = other
            .unit
            .zip(reading.unit)
            .map_or(other.unit.is_some() != reading.unit.is_some(), |(a, b)| !same_unit(&a, &b));
        let same_column =
            other.column.as_ref().map(|column| column.bounds) == reading.column.as_ref().map(|column| column.bounds);
        other.value.start != reading.value.start
            && !other.previous
            && !reading.previous
            && !units_differ
            && date(other) == date(reading)
            && (same_column || date(other).is_none())
    });
    if let Some(other) = twin.map(|twin| &twin.value).or(fields.strays.first()) {
        findings.push(
            VALUE_AMBIGUOUS
                .says(format!("the row has {value} and {}, and nothing shows which is the result", other.text())),
        );
    }
    findings
}
