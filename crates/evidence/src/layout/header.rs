//! A table's header, and what it says that each column holds.

use std::ops::Range;

use chartgate_reader::Rect;
use chartgate_terms::{Unit, is_test_name};

use super::geometry::overlap;
use super::names::field_label;
use super::tokens::{Kind, Token, bounds_of, cells, phrase, text_of, wide_cells};
use crate::dates::find_dates;
use crate::lexicon::{self, Meaning, Sense, leading};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Name,
    Code,
    Value,
    /// One of the pair `In range` and `Out of range`, until the other is found.
    Split,
    Previous,
    Unit,
    Range,
    Low,
    High,
    Flag,
    Collected,
    Date,
    /// The date of receipt or of the report.
    OtherDate,
    Specimen,
    Other,
    Unknown,
}

#[derive(Clone)]
pub(super) struct Column<'a> {
    pub role: Role,
    pub bounds: Rect,
    pub date: Option<Token<'a>>,
    pub unit: Option<Token<'a>>,
    pub title: String,
    /// The start of a date that goes on in the next line.
    pub opening: Option<Token<'a>>,
}

#[derive(Clone)]
pub(super) struct Header<'a> {
    /// From left to right.
    pub columns: Vec<Column<'a>>,
    /// Its titles have only single spaces between them, so their places say nothing.
    pub unspaced: bool,
}

impl Role {
    pub fn holds_results(self) -> bool {
        matches!(self, Self::Value | Self::Previous)
    }
}

impl<'a> Header<'a> {
    /// The header that includes line `at`, and the lines that it takes. None lie above `floor`.
    pub fn find(lines: &[Vec<Token<'a>>], at: usize, floor: usize) -> Option<(Range<usize>, Self)> {
        let is_weighty = |column: &Column<'_>| {
            column.role.holds_results() || matches!(column.role, Role::Range | Role::Split | Role::Unit)
        };
        let seed = titles(&lines[at]).filter(|seed| seed.iter().any(is_weighty))?;
        // A heading such as `Out of range` starts where the line below does.
        if seed.len() == 1
            && lines.get(at + 1).is_some_and(|next| {
                (next[0].bounds.left - seed[0].bounds.left).abs() < 3.0 * next[0].em()
                    && wide_cells(next).count() > 2
                    && titles(next).is_some_and(|below| below[0].role == Role::Name)
            })
        {
            return None;
        }
        let joins = |line: usize, beside: usize| continues(lines, line, beside, &seed);
        let above = (floor..at).rev().take(TITLE_LINES_MAX).take_while(|&line| joins(line, line + 1)).count();
        let below = (at + 1..lines.len()).take(TITLE_LINES_MAX).take_while(|&line| joins(line, line - 1)).count();
        let taken = at - above..at + below + 1;
        let mut columns = stacked(lines[taken.clone()].iter().filter_map(|line| titles(line)));
        let known = columns
            .iter()
            .filter(|column| column.role != Role::Unknown || (column.unit.is_some() && column.title.is_empty()))
            .count();
        let titled_result = matches!(&columns[..], [_, result] if Meaning::of(&result.title).is(Sense::ValueColumn));
        if (known < 2 && !titled_result) || (known * 2 < columns.len() && known < 4) {
            return None;
        }
        date_from_above(&mut columns, &lines[taken.start.saturating_sub(5)..taken.start]);
        settle(&mut columns);
        let margin =
            lines[taken.end..].iter().take(BODY_LINES_SEARCHED).map(|line| line[0].bounds.left).reduce(f32::min);
        let at_margin = margin.is_some_and(|margin| columns[0].bounds.left < margin + 3.0 * lines[at][0].em());
        // Whatever heads the first column, a section or a specimen, the names are under it.
        if at_margin
            && (matches!(columns[0].role, Role::Specimen | Role::Other)
                || (columns[0].date.is_none() && columns.get(1).is_some_and(|next| next.date.is_some())))
            && columns.iter().all(|column| column.role != Role::Name)
        {
            columns[0].role = Role::Unknown;
        }
        let header = Self { columns, unspaced: cells(&lines[at]).count() == 1 && seed.len() > 1 };
        (header.is_plausible(at_margin) && has_body(&lines[taken.end..])).then_some((taken, header))
    }

    pub fn has(&self, role: Role) -> bool {
        self.columns.iter().any(|column| column.role == role)
    }

    /// One header for each table that stands beside another.
    pub fn panes(&self) -> Vec<Self> {
        let first = self.columns[0].role;
        let mut panes: Vec<Self> = Vec::new();
        for (at, column) in self.columns.iter().enumerate() {
            let restarts = column.role == first
                && matches!(first, Role::Name | Role::Code)
                && self.columns[at..].iter().any(|later| later.role == Role::Value);
            match panes.last_mut() {
                Some(pane) if !(restarts && pane.has(Role::Value)) => pane.columns.push(column.clone()),
                _ => panes.push(Self { columns: vec![column.clone()], unspaced: self.unspaced }),
            }
        }
        panes
    }

    /// `Level | Range | Comment` heads a table of bands, and a letterhead's labels and dates head nothing.
    fn is_plausible(&self, at_margin: bool) -> bool {
        let first = &self.columns[0];
        let dated = |column: &Column<'_>| column.role == Role::Value && column.date.is_some();
        let series = self.columns.windows(2).any(|pair| pair.iter().all(dated));
        let titled = self
            .columns
            .iter()
            .any(|column| column.role == Role::Value && !column.title.is_empty() && is_wholly_titled(column));
        let described =
            [Role::Range, Role::Unit, Role::Flag, Role::Previous, Role::Low].into_iter().any(|role| self.has(role));
        let letterhead = self.columns.windows(2).any(|pair| pair[0].role == Role::OtherDate && dated(&pair[1]));
        let menu = self.columns.windows(3).any(|three| {
            three.iter().all(|column| {
                column.title == three[0].title
                    && !column.title.is_empty()
                    && column.date.is_none()
                    && column.unit.is_none()
                    && column.role != Role::Previous
            })
        });
        let banded = leading(lexicon::words(&first.title), &[Sense::Band, Sense::Notes]).is_some();
        let starts_well = match first.role {
            Role::Value | Role::Range | Role::Previous | Role::Unit => !at_margin || self.has(Role::Name),
            Role::Unknown if self.columns.iter().all(|column| column.date.is_none()) && is_test_name(&first.title) => {
                titled
            }
            _ => self.has(Role::Value) || !banded,
        };
        let exact = self.columns.iter().any(|column| {
            column.role != Role::Unknown && (column.date.is_some() || Meaning::of(&column.title).is_known())
        });
        starts_well
            && exact
            && !letterhead
            && !menu
            && (series || titled || described || (first.role == Role::Name && self.columns.len() == 2))
    }
}

fn is_wholly_titled(column: &Column<'_>) -> bool {
    lexicon::mentioned(&column.title, &[Sense::ValueColumn, Sense::PartColumn, Sense::SplitValueColumn]).is_some()
}

/// Results follow soon, or else the page ends.
fn has_body(below: &[Vec<Token<'_>>]) -> bool {
    let is_result = |cell: &[Token<'_>]| {
        cell.iter().take(2).any(|token| token.is_number() || token.is_word_result() || token.is_missing())
    };
    let is_row = |line: &Vec<Token<'_>>| {
        let words_max = 4 + 3 * wide_cells(line).count();
        let words = line.iter().filter(|token| token.is_word()).count();
        words <= words_max
            && (cells(line).skip(1).any(is_result)
                || line.iter().any(Token::is_number) && line.iter().any(Token::is_unit))
    };
    below.len() < BODY_LINES_SEARCHED / 2 || below.iter().take(BODY_LINES_SEARCHED).any(is_row)
}

const BODY_LINES_SEARCHED: usize = 12;

const ROLES: [(Sense, Role); 19] = [
    (Sense::PreviousColumn, Role::Previous),
    (Sense::SplitValueColumn, Role::Split),
    (Sense::RangeColumn, Role::Range),
    (Sense::ValueColumn, Role::Value),
    (Sense::PartColumn, Role::Value),
    (Sense::NameColumn, Role::Name),
    (Sense::UnitColumn, Role::Unit),
    (Sense::FlagColumn, Role::Flag),
    (Sense::SpecimenColumn, Role::Specimen),
    (Sense::Collected, Role::Collected),
    (Sense::Received, Role::OtherDate),
    (Sense::Printed, Role::OtherDate),
    (Sense::OtherDate, Role::OtherDate),
    (Sense::DateColumn, Role::Date),
    (Sense::CodeColumn, Role::Code),
    (Sense::MethodColumn, Role::Other),
    (Sense::OtherColumn, Role::Other),
    (Sense::LowColumn, Role::Low),
    (Sense::HighColumn, Role::High),
];

fn role_of(meaning: Meaning) -> Role {
    ROLES.iter().find(|(sense, _)| meaning.is(*sense)).map_or(Role::Unknown, |(_, role)| *role)
}

/// The titles on a line that holds no results, each with the role that its own words give.
fn titles<'a>(line: &[Token<'a>]) -> Option<Vec<Column<'a>>> {
    if is_row(line) {
        return None;
    }
    let mut columns: Vec<Column<'a>> = Vec::new();
    let alone = wide_cells(line).count() == 1;
    let mut labels = false;
    for cell in cells(line) {
        if cell.iter().all(|token| token.kind == Kind::Mark) {
            labels |= text_of(cell) == ":" && columns.last().is_some_and(|last| last.role != Role::Unknown);
            continue;
        }
        let found = run_together(cell, alone).unwrap_or_else(|| vec![column(cell)]);
        // What follows `Name:` or `Date:` is the letterhead's.
        let series = || line.iter().filter(|token| token.date().is_some() && token.follows_gap()).count() > 1;
        if labels && (found[0].role == Role::Unknown || (found[0].title.is_empty() && !series())) {
            return None;
        }
        labels = text_of(cell).ends_with(':') && found[0].role != Role::Unknown;
        columns.extend(found);
    }
    (!columns.is_empty() && columns.len() <= COLUMNS_MAX).then_some(columns)
}

/// A short cell with a number in it is a result or a range. A whole number may be a note's mark or a request's.
fn is_row(line: &[Token<'_>]) -> bool {
    cells(line).enumerate().any(|(at, cell)| {
        let first = cell.iter().find(|token| token.kind != Kind::Mark && token.kind != Kind::Sign).unwrap_or(&cell[0]);
        let mark = matches!(first.kind, Kind::Number(None, numeral) if numeral.is_whole() && (numeral.0.len() > 6 || at == 0 || at > 4 || cell.len() > 3));
        let labelled = field_label(cell).is_some_and(|(length, _)| cell.get(length).is_some_and(|next| next.is_number() && (next.text().len() > 1 || cell.get(length + 1).is_some_and(Token::is_unit))));
        labelled || (first.is_number() && !mark && !is_date_part(cell) && cell.len() < 6) || (cell.iter().any(Token::is_range) && cell.len() < 8)
    })
}

const TITLE_LINES_MAX: usize = 5;
const COLUMNS_MAX: usize = 64;
const TITLE_WORDS_MAX: usize = 7;

/// One line of a date that wrapped: `20 May`, `20/05` or `2023`.
fn is_date_part(cell: &[Token<'_>]) -> bool {
    let words: Vec<&str> = lexicon::words(text_of(cell)).collect();
    let digits = |word: &str, most| word.len() <= most && word.bytes().all(|byte| byte.is_ascii_digit());
    match words[..] {
        [year] => year.len() == 4 && year.starts_with("20") && digits(year, 4),
        [a, b] if digits(a, 2) && digits(b, 2) => text_of(cell).contains('/') || text_of(cell).ends_with('.'),
        [a, b] => {
            (digits(a, 2) && Meaning::of(b).is(Sense::Month)) || (digits(b, 2) && Meaning::of(a).is(Sense::Month))
        }
        _ => false,
    }
}

/// The date that the lines of a title spell together.
fn wrapped_date<'a>(title: &str, first: Token<'a>) -> Option<Token<'a>> {
    let words: Vec<&str> = lexicon::words(title).collect();
    let mark = if title.contains('.') { "." } else { "/" };
    let joined = words.join(if title.contains(char::is_alphabetic) { " " } else { mark });
    find_dates(&joined).first().map(|(_, date)| Token { kind: Kind::Date(*date), ..first })
}

fn is_title(cell: &[Token<'_>]) -> bool {
    role_of(Meaning::of(text_of(cell))) != Role::Unknown
}

fn column<'a>(cell: &[Token<'a>]) -> Column<'a> {
    let date = cell.iter().find(|token| token.date().is_some()).copied();
    let unit = cell.iter().find(|token| token.is_unit() && !is_title(&[**token])).copied();
    let words = cell.iter().filter(|token| !matches!(token.kind, Kind::Date(_) | Kind::Time));
    let words = words.filter(|token| unit.is_none_or(|unit| unit.start != token.start));
    let title = words.map(Token::text).collect::<Vec<_>>().join(" ");
    Column {
        role: role(&title, date.is_some()),
        bounds: bounds_of(cell),
        date,
        unit,
        title,
        opening: is_date_part(cell).then(|| cell[0].through(&cell[cell.len() - 1], Kind::Word)),
    }
}

/// Titles that have only a space between them, as in `RESULTS UNITS`.
fn run_together<'a>(cell: &[Token<'a>], alone: bool) -> Option<Vec<Column<'a>>> {
    if cell.len() < 2 || cell.len() > 24 || is_title(cell) {
        return None;
    }
    let senses = ROLES.map(|(sense, _)| sense);
    let mut columns: Vec<Column<'a>> = Vec::new();
    let mut rest = cell;
    while let Some(first) = rest.first() {
        let names = alone && columns.is_empty() && Meaning::of(first.text()).is(Sense::NameColumn);
        let length = match phrase(rest, if names { &[Sense::NameColumn] } else { &senses }) {
            Some((length, _)) => length,
            None if first.date().is_some()
                && columns.last().is_none_or(|last| last.date.is_some() || !last.role.holds_results()) =>
            {
                1
            }
            None => return None,
        };
        columns.push(column(&rest[..length]));
        rest = &rest[length..];
    }
    let one_title = |pair: &[Column<'_>]| match (pair[0].role, pair[1].role) {
        (Role::Value, Role::Value) if pair[0].date.is_some() && pair[1].date.is_some() => false,
        (Role::Previous | Role::Range | Role::Split, Role::Value) | (Role::Value, Role::Previous) => true,
        (Role::Range | Role::Previous, Role::Low | Role::High | Role::Date) => !alone,
        (Role::Collected | Role::OtherDate | Role::Date | Role::Specimen | Role::Other | Role::Code, _) => !alone,
        (Role::Name, Role::Value) => !alone && columns.len() == 2 && pair[1].date.is_none(),
        (first, second) => first == second,
    };
    (columns.len() > 1 && !columns.windows(2).any(one_title)).then_some(columns)
}

/// What a title means: as a whole, or else by its weightiest phrase.
fn role(title: &str, dated: bool) -> Role {
    let words: Vec<&str> = lexicon::words(title).collect();
    let whole = role_of(Meaning::of(title));
    if dated
        && matches!(whole, Role::Unknown | Role::Date | Role::Collected | Role::Specimen | Role::Low)
        && words.len() <= 1
    {
        return Role::Value;
    }
    if whole != Role::Unknown || words.len() > TITLE_WORDS_MAX {
        return whole;
    }
    let senses = ROLES.map(|(sense, _)| sense);
    let mut roles = Vec::new();
    let (mut at, mut covered) = (0, 0);
    while at < words.len() {
        let found = leading(words[at..].iter().copied(), &senses);
        let linking = Meaning::of(words[at]).is(Sense::Link) && found.is_none_or(|(length, _)| length == 1);
        let length = found.map_or(1, |(length, _)| length);
        roles.extend(found.filter(|_| !linking).map(|(_, meaning)| role_of(meaning)));
        covered += if found.is_some() || linking { length } else { 0 };
        at += length;
    }
    let has = |role| roles.contains(&role);
    match () {
        () if (covered * 2 < words.len()
            && !(words.len() <= 3 && Meaning::of(words[words.len() - 1]).is(Sense::ValueColumn)))
            || is_test_name(title) =>
        {
            Role::Unknown
        }
        () if has(Role::Previous) && roles[0] == Role::Date => Role::Date,
        () if has(Role::Previous) && roles.last() == Some(&Role::Date) && words.len() == 2 => Role::Date,
        () if has(Role::Previous) => Role::Previous,
        () if has(Role::Low) != has(Role::High) && has(Role::Range) => {
            if has(Role::Low) {
                Role::Low
            } else {
                Role::High
            }
        }
        () if has(Role::Range) || (has(Role::Low) && has(Role::High)) => Role::Range,
        () if has(Role::Collected) && !dated => Role::Collected,
        () if has(Role::OtherDate) && !has(Role::Value) => Role::OtherDate,
        () if has(Role::Split) => Role::Split,
        () if has(Role::Value) && matches!(roles[0], Role::Name | Role::Collected) => Role::Value,
        () => roles.first().copied().unwrap_or(Role::Unknown),
    }
}

/// Whether `line` is another line of the header that `beside` is in.
fn continues(lines: &[Vec<Token<'_>>], line: usize, beside: usize, seed: &[Column<'_>]) -> bool {
    let (own, other) = (&lines[line], &lines[beside]);
    let Some(found) = titles(own) else { return false };
    let step = (own[0].baseline() - other[0].baseline()).abs() / other[0].em();
    // Titles of one and of two lines, centred on each other, are half a line apart.
    if step < 0.95 || step > 2.2 {
        let bold = |line: &[Token<'_>]| line[0].word().map(|word| word.bold);
        return step < 0.95 && (bold(own) == bold(other) || found.iter().all(|title| title.role != Role::Unknown));
    }
    let next_to = titles(other).unwrap_or_default();
    let completes = |title: &Column<'_>| {
        let over = seed.iter().chain(&next_to).filter(|column| overlap(&column.bounds, &title.bounds) > 0.0);
        let mut joined = over
            .map(|column| if line < beside { [&title.title, &column.title] } else { [&column.title, &title.title] });
        joined
            .any(|[a, b]| !a.is_empty() && !b.is_empty() && role_of(Meaning::of(&format!("{a} {b}"))) != Role::Unknown)
    };
    let fits = |title: &&Column<'_>| {
        let whole = found.len() > 1 || lexicon::words(&title.title).count() < 3 || Meaning::of(&title.title).is_known();
        (title.unit.is_some() && lexicon::words(&title.title).count() == 0)
            || title.opening.is_some()
            || (title.role != Role::Unknown && whole)
            || completes(title)
    };
    let is_stamp = |token: &Token<'_>| {
        matches!(token.kind, Kind::Time | Kind::Mark)
            || (token.text().bytes().filter(u8::is_ascii_digit).count() > 6 && token.date().is_none())
    };
    let fitting = found.iter().filter(fits).count() + cells(own).filter(|cell| cell.iter().all(is_stamp)).count();
    // A heading, a label or a first row starts at the margin, with words of its own.
    let margin = seed[0].bounds.left.min(other[0].bounds.left) + other[0].em();
    let own_words = own[0].bounds.left < margin
        && !completes(&found[0])
        && found[0].unit.is_none()
        && found[0].date.is_none()
        && !is_stamp(&own[0]);
    let apart = match found[0].role {
        Role::Unknown => line > beside || found.len() < 3,
        Role::Name | Role::Value | Role::Range | Role::Previous => found.len() == 1 && line > beside,
        _ => found.len() <= 2,
    };
    let letterhead =
        found.iter().any(|title| title.role == Role::OtherDate) && found.iter().any(|title| title.date.is_some());
    fitting * 2 > found.len() && !(own_words && apart) && !letterhead
}

/// Puts each line's titles before those that they stand over.
fn stacked<'a>(lines: impl DoubleEndedIterator<Item = Vec<Column<'a>>>) -> Vec<Column<'a>> {
    let mut columns: Vec<Column<'a>> = Vec::new();
    for line in lines.rev() {
        let mut added = Vec::new();
        for upper in line {
            let under = columns.iter().filter(|column| overlap(&column.bounds, &upper.bounds) > 0.0).count();
            for column in columns.iter_mut().filter(|column| overlap(&column.bounds, &upper.bounds) > 0.0) {
                let own = column.role;
                column.title = format!("{} {}", upper.title, column.title);
                column.date = column.date.or(upper.date);
                if let Some(date) =
                    upper.opening.filter(|_| column.date.is_none()).and_then(|first| wrapped_date(&column.title, first))
                {
                    (column.date, column.title) = (Some(date), String::new());
                }
                column.unit = column.unit.or(upper.unit);
                column.role = match (upper.role, own, role(&column.title, column.date.is_some())) {
                    (Role::Previous, Role::Date | Role::Collected, _) if column.date.is_none() => Role::Date,
                    (Role::Range, Role::Low | Role::High, _) | (_, _, Role::Unknown) if own != Role::Unknown => own,
                    (Role::Value | Role::Previous, Role::Unit | Role::Flag | Role::Range, _) if under > 1 => own,
                    (_, _, Role::Unknown) => upper.role,
                    (_, _, both) => both,
                };
                if under == 1 {
                    column.bounds = column.bounds.union(&upper.bounds);
                }
            }
            added.extend((under == 0).then_some(upper));
        }
        columns.append(&mut added);
    }
    columns.sort_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left));
    columns
}

/// A cumulative sheet may print its dates some lines above its titles, with times and numbers between.
fn date_from_above<'a>(columns: &mut Vec<Column<'a>>, above: &[Vec<Token<'a>>]) {
    if columns.iter().any(|column| column.date.is_some()) {
        return;
    }
    let free = |date: &Token<'_>, columns: &[Column<'_>]| {
        let mut under = columns.iter().filter(|column| overlap(&column.bounds, &date.bounds) > 0.0);
        under.all(|column| column.role.holds_results() || column.role == Role::Unknown)
    };
    let dated = above.iter().rev().find_map(|line| {
        let label = line.iter().position(|token| token.date().is_some())?;
        let only_dates = line[label..].iter().all(|token| matches!(token.kind, Kind::Date(_) | Kind::Time));
        let titled = wide_cells(&line[..label]).count() == 1
            && matches!(column(&line[..label]).role, Role::Collected | Role::Date);
        let before_titles = columns.iter().all(|column| {
            !matches!(column.role, Role::Range | Role::Unit) || column.bounds.left > line[label].bounds.right
        });
        let several = line[label + 1..].iter().any(|token| token.date().is_some())
            || (before_titles && line[label].follows_gap() && columns.iter().all(|column| column.role != Role::Value));
        (only_dates && titled && several && line[label..].iter().all(|date| free(date, columns)))
            .then(|| &line[label..])
    });
    for date in dated.unwrap_or_default().iter().filter(|token| token.date().is_some()) {
        match columns.iter_mut().find(|column| overlap(&column.bounds, &date.bounds) > 0.0) {
            Some(under) if under.role == Role::Previous => under.date = Some(*date),
            Some(under) => (under.role, under.date) = (Role::Value, Some(*date)),
            None => columns.push(column(&[*date])),
        }
    }
    columns.sort_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left));
}

/// Decides the roles that depend on the other columns.
fn settle(columns: &mut [Column<'_>]) {
    let count = |columns: &[Column<'_>], role| columns.iter().filter(|column| column.role == role).count();
    let mut split = columns.iter().filter(|column| column.role == Role::Split).map(|column| &column.title);
    let paired = split.next().zip(split.next()).is_some_and(|(a, b)| a != b) && count(columns, Role::Value) == 0;
    let limits = count(columns, Role::Low) > 0 && count(columns, Role::High) > 0;
    let undated =
        columns.iter().any(|column| column.role == Role::Value && column.date.is_none() && is_wholly_titled(column));
    let valued = count(columns, Role::Value) > 0;
    let ranged = count(columns, Role::Range) > 0 || limits;
    let first_result = columns.iter().position(|column| column.role.holds_results() || column.role == Role::Split);
    let names = columns[..first_result.unwrap_or(0)].iter().rposition(|column| column.role == Role::Name);
    for (at, column) in columns.iter_mut().enumerate() {
        let normal = Meaning::of(&column.title).is(Sense::NormalBand);
        column.role = match column.role {
            // Beside a column called `Result`, one that has only a date holds earlier results.
            Role::Value if undated && column.date.is_some() && column.title.trim().is_empty() => Role::Previous,
            Role::Split if paired => Role::Value,
            Role::Split if normal && !ranged && valued => Role::Range,
            Role::Split if !valued => Role::Unknown,
            Role::Split => Role::Flag,
            Role::Low | Role::High if !limits => Role::Other,
            Role::Name if names.is_some_and(|name| at < name) => Role::Code,
            // `%` and `/mm3` alone head the two halves of a differential count.
            Role::Unknown
                if at > 0
                    && column.unit.is_some_and(|unit| Unit::parse(unit.text()).is_some())
                    && lexicon::words(&column.title).count() == 0 =>
            {
                Role::Value
            }
            role => role,
        };
    }
}
