//! Joins a header that has several lines.

use super::titles::{column, is_serial, titles};
use super::{Column, Role};
use crate::dates::{find_dates, time_of_day};
use crate::lexicon::{self, Senses};
use crate::tokens::{Kind, Token, cells, wide_cells};

/// Whether `line` belongs to the same header as `beside`. `seed` holds the titles by which that header was found.
pub(super) fn continues(line: &[Token<'_>], beside: &[Token<'_>], seed: &[Column<'_>]) -> bool {
    let step = (line[0].baseline() - beside[0].baseline()) / beside[0].em();
    let Some(found) = (step.abs() < 2.2).then(|| titles(line)).flatten() else { return false };
    // Titles of one and of two lines, centred on each other, are half a line apart.
    if step.abs() < 0.95 {
        return line[0].is_bold() == beside[0].is_bold() || found.iter().all(|title| title.role != Role::Unknown);
    }
    let (is_below, next_to) = (step > 0.0, titles(beside).unwrap_or_default());
    let completes = |title: &Column<'_>| {
        let mut others = seed.iter().chain(&next_to).filter(|other| other.is_over(&title.bounds));
        others.any(|other| if is_below { is_one_phrase(other, title) } else { is_one_phrase(title, other) })
    };
    let fits = |title: &&Column<'_>| {
        let sure = found.len() > 1 || lexicon::words(&title.title).count() < 3 || Senses::of(&title.title).is_known();
        let wordless = title.fragment.is_some() || title.is_only_unit();
        wordless || (title.role != Role::Unknown && sure) || completes(title)
    };
    let fitting = found.iter().filter(fits).count() + cells(line).filter(|cell| cell.iter().all(is_serial)).count();

    // A heading, a label or a first row starts at the margin, with words of its own.
    let margin = seed[0].bounds.left.min(beside[0].bounds.left) + beside[0].em();
    let first = &found[0];
    let own_words = first.bounds.left < margin && !first.is_wordless() && first.unit.is_none() && first.date.is_none();
    let apart = match first.role {
        Role::Unknown => is_below || found.len() < 3,
        Role::Name | Role::Value | Role::Range | Role::Previous => is_below && found.len() == 1,
        _ => found.len() <= 2,
    };
    let letterhead =
        found.iter().any(|title| title.role == Role::OtherDate) && found.iter().any(|title| title.date.is_some());
    fitting * 2 > found.len() && !letterhead && !(own_words && apart && !completes(first))
}

/// Merges the titles of several lines into columns, each upper title going in front of those below it.
pub(super) fn stacked<'a>(lines: impl DoubleEndedIterator<Item = Vec<Column<'a>>>) -> Vec<Column<'a>> {
    let mut columns: Vec<Column<'a>> = Vec::new();
    for line in lines.rev() {
        let mut added = Vec::new();
        for upper in line {
            let under: Vec<&mut Column<'a>> =
                columns.iter_mut().filter(|column| upper.is_over(&column.bounds)).collect();
            match under.len() {
                0 => added.push(upper),
                count => under.into_iter().for_each(|column| column.put_under(&upper, count > 1)),
            }
        }
        columns.append(&mut added);
    }
    columns.sort_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left));
    columns
}

/// A cumulative sheet may print its dates some lines above its titles, with times and numbers between.
pub(super) fn date_from_above<'a>(columns: &mut Vec<Column<'a>>, above: &[Vec<Token<'a>>]) {
    let undated = columns.iter().all(|column| column.date.is_none());
    let dates = above.iter().rev().filter(|_| undated).find_map(|line| dates_over(line, columns));
    for date in dates.unwrap_or_default() {
        match columns.iter_mut().find(|column| column.is_over(&date.bounds)) {
            Some(under) if under.role == Role::Previous => under.date = Some(date),
            Some(under) => (under.role, under.date) = (Role::Value, Some(date)),
            None => columns.push(column(&[date])),
        }
    }
    columns.sort_by(|a, b| a.bounds.left.total_cmp(&b.bounds.left));
}

/// The dates of a line such as `Collected  12/01/23  15/06/23`, if they stand where results can.
fn dates_over<'a>(line: &[Token<'a>], columns: &[Column<'a>]) -> Option<Vec<Token<'a>>> {
    let (label, rest) = line.split_at(line.iter().position(|token| token.date().is_some())?);
    let labelled = wide_cells(label).count() == 1 && matches!(column(label).role, Role::Collected | Role::Date);
    let dates: Vec<Token<'a>> = rest.iter().filter(|token| token.kind != Kind::Time).copied().collect();
    let is_free = |date: &Token<'a>| {
        let mut under = columns.iter().filter(|column| column.is_over(&date.bounds));
        date.date().is_some() && under.all(|column| column.role.holds_results() || column.role == Role::Unknown)
    };
    // One date titles the results only where nothing else does.
    let leaves_room = |column: &Column<'a>| match column.role {
        Role::Range | Role::Unit => column.bounds.left > rest[0].bounds.right,
        role => role != Role::Value,
    };
    let needed = dates.len() > 1 || (rest[0].follows_gap() && columns.iter().all(leaves_room));
    (labelled && needed && dates.iter().all(is_free)).then_some(dates)
}

fn is_one_phrase(upper: &Column<'_>, lower: &Column<'_>) -> bool {
    let joined = format!("{} {}", upper.title, lower.title);
    !upper.is_wordless() && !lower.is_wordless() && Role::of_phrase(&joined) != Role::Unknown
}

impl<'a> Column<'a> {
    /// Takes in the title above it, which is `shared` if it stands over other columns too.
    fn put_under(&mut self, upper: &Self, shared: bool) {
        let serial = self.title.bytes().filter(u8::is_ascii_digit).count() > 6;
        self.title = format!("{} {}", upper.title, if serial { "" } else { &self.title }).trim().to_owned();
        self.unit = self.unit.or(upper.unit);
        let time = self.fragment.filter(|own| own.kind == Kind::Time);
        self.date = self.date.or(upper.date).or_else(|| self.wrapped_date(upper.fragment?));
        if let Some((date, Kind::Date(printed))) = self.date.map(|date| (date, date.kind)) {
            let time = printed.time.or_else(|| time_of_day(time?.text()));
            self.date = Some(Token { kind: Kind::Date(printed.at(time)), ..date });
        }
        self.fragment = self.fragment.or(upper.fragment);
        self.role = match (upper.role, self.role, Role::of_title(&self.title, self.date.is_some())) {
            (Role::Previous, Role::Date | Role::Collected, _) if self.date.is_none() => Role::Date,
            (Role::Range, own @ (Role::Low | Role::High), _) => own,
            (Role::Value | Role::Previous, own @ (Role::Unit | Role::Flag | Role::Range), _) if shared => own,
            (role, Role::Unknown, Role::Unknown) | (_, role, Role::Unknown) | (_, _, role) => role,
        };
        if !shared {
            self.bounds = self.bounds.union(&upper.bounds);
        }
    }

    /// Parses a date that wrapped over the title's lines, and clears the title.
    fn wrapped_date(&mut self, first: Token<'a>) -> Option<Token<'a>> {
        let numeric = if self.title.contains('.') { "." } else { "/" };
        let mark = if self.title.contains(char::is_alphabetic) { " " } else { numeric };
        let (_, date) = find_dates(&lexicon::words(&self.title).collect::<Vec<_>>().join(mark)).pop()?;
        self.title.clear();
        Some(Token { kind: Kind::Date(date), ..first })
    }
}
