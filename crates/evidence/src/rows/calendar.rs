//! Which dates a document prints, what each is the date of, and in which order their parts come.

use jiff::civil::Date;

use super::draft::Draft;
use crate::date_order::Dates;
use crate::dates::PrintedDate;
use crate::geometry::overlap;
use crate::identity::labels_birth;
use crate::lexicon::{self, Sense, Senses, leading, mentioned};
use crate::tokens::{Kind, Token, bounds_of, text_of, wide_cells};
use crate::{DateOrder, ReportDates};

#[derive(Default)]
pub(crate) struct Calendar<'a> {
    /// The order, if only one is possible.
    pub order: Option<DateOrder>,
    pub orders: Vec<DateOrder>,
    /// In reading order.
    collected: Vec<DateStamp<'a>>,
    /// Dates with unknown labels above the results on later pages. Each may belong to another sample.
    unexplained: Vec<DateStamp<'a>>,
    received: Option<PrintedDate>,
    printed: Option<PrintedDate>,
    /// The latest date that titles a column or a row of results.
    latest_title: Option<Date>,
    /// Collection dates are printed after their results, and not before.
    trailing: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct DateStamp<'a> {
    pub token: Token<'a>,
    pub date: PrintedDate,
    place: Place,
}

/// A page, and a height on it.
pub(crate) type Place = (u32, f32);

impl<'a> Calendar<'a> {
    pub fn of(pages: &[(u32, Vec<Vec<Token<'a>>>)], answer: Option<DateOrder>, drafts: &[Draft<'a>]) -> Self {
        let mut calendar = Self::default();
        let mut dates = Dates::default();
        for (page, lines) in pages {
            for (row, line) in lines.iter().enumerate() {
                for (at, token) in line.iter().enumerate() {
                    let Some(date) = token.date() else { continue };
                    dates.all.push(date);
                    if at > 0 && labels_birth(text_of(&line[at.saturating_sub(4)..at])) {
                        dates.born.push(date);
                    }
                    let stamp = DateStamp { token: *token, date, place: (*page, token.baseline()) };
                    match label_before(&line[..at]).or_else(|| label_above(&line[..=at], &lines[..row])) {
                        // Several dates after one label head the columns of a cumulative sheet.
                        Some(Sense::Collected)
                            if label_before(&line[..at]).is_some()
                                && line[at + 1..]
                                    .iter()
                                    .find(|next| next.kind != Kind::Time)
                                    .is_some_and(|next| next.date().is_some() && next.follows_gap()) => {}
                        Some(Sense::Collected) => calendar.collected.push(stamp),
                        Some(Sense::OtherSample) if tests_recur(drafts, stamp.place) => calendar.collected.push(stamp),
                        Some(Sense::Received) => calendar.received = calendar.received.or(Some(date)),
                        Some(Sense::Printed) => calendar.printed = calendar.printed.or(Some(date)),
                        None if at > 0 && line[at - 1].text() == ":" => calendar.unexplained.push(stamp),
                        _ => {}
                    }
                }
            }
        }
        dates.collected = calendar.collected.first().map(|stamp| stamp.date);
        dates.later.extend(calendar.received.into_iter().chain(calendar.printed));
        let words = pages.iter().flat_map(|(_, lines)| lines).flatten().map(Token::text);
        calendar.orders = answer.map_or_else(|| dates.orders(words), |order| vec![order]);
        calendar.order = calendar.orders.first().copied().filter(|_| calendar.orders.len() == 1);
        let titles = drafts.iter().filter_map(|draft| draft.date.map(|(date, _)| date).or(draft.reading.column_date()));
        calendar.latest_title = titles.filter_map(|title| calendar.settled(&title.date()?)).max();
        let first_row = drafts.first().map(place_of);
        calendar.trailing = calendar.collected.first().zip(first_row).is_some_and(|(stamp, row)| row < stamp.place);
        let in_letterhead = |stamp: &&DateStamp<'a>| Some(stamp.place) < first_row;
        let known: Vec<&str> =
            calendar.unexplained.iter().filter(in_letterhead).map(|stamp| stamp.token.text()).collect();
        calendar.unexplained.retain(|stamp| {
            let above = drafts[..drafts.partition_point(|draft| place_of(draft) <= stamp.place)]
                .iter()
                .rfind(|draft| draft.unconfirmed.is_empty());
            above.is_some_and(|above| above.page < stamp.place.0) && !known.contains(&stamp.token.text())
        });
        calendar
    }

    pub fn readings(&self, date: &PrintedDate) -> Vec<Date> {
        date.readings_in(&self.orders)
    }

    pub fn settled(&self, date: &PrintedDate) -> Option<Date> {
        date.settled_in(&self.orders)
    }

    /// The collection date of a result at this place.
    pub fn collected_at(&self, place: Place) -> Option<DateStamp<'a>> {
        let after = self.collected.partition_point(|stamp| stamp.place <= place);
        let only = self.collected.first().filter(|first| {
            [self.collected.last(), self.collected.get(after), self.collected.get(after.wrapping_sub(1))]
                .into_iter()
                .flatten()
                .all(|other| self.readings(&other.date) == self.readings(&first.date))
        });
        let own = if self.trailing {
            self.collected.get(after).filter(|stamp| stamp.place.0 <= place.0 + 1)
        } else {
            self.collected[..after].last()
        };
        let doubts = |own: &DateStamp<'_>| {
            let nearest = self.unexplained[..self.unexplained.partition_point(|stamp| stamp.place <= place)].last();
            nearest.is_some_and(|other| {
                other.place.0 > own.place.0 && self.readings(&other.date) != self.readings(&own.date)
            })
        };
        own.or(only).copied().filter(|own| !doubts(own))
    }

    /// Whether this is the day on which the report was printed or the sample received.
    pub fn is_other_date(&self, date: &PrintedDate) -> bool {
        [self.printed, self.received].into_iter().flatten().any(|other| self.readings(&other) == self.readings(date))
    }

    /// The report's approximate date.
    pub fn day(&self) -> Option<Date> {
        let ReportDates { collected, received, printed } = self.dates(None);
        collected.or(received).or(printed).or(self.latest_title)
    }

    pub fn dates(&self, latest_row: Option<Date>) -> ReportDates {
        let settled = |date: Option<PrintedDate>| self.settled(&date?);
        ReportDates {
            collected: latest_row.or(settled(self.collected.first().map(|stamp| stamp.date))),
            received: settled(self.received),
            printed: settled(self.printed),
        }
    }
}

const ROWS_SEARCHED: usize = 200;
const LABELS: [Sense; 4] = [Sense::OtherDate, Sense::Collected, Sense::Received, Sense::Printed];

/// The label that ends just before a date, with only fillers such as `on` and a weekday after it.
fn label_before(before: &[Token<'_>]) -> Option<Sense> {
    let from = before.iter().rposition(|token| token.date().is_some()).map_or(0, |at| at + 1);
    let before = &before[from.max(before.len().saturating_sub(14))..];
    let cell = wide_cells(before)
        .filter(|cell| cell.iter().any(|token| token.text().contains(char::is_alphabetic) && token.kind != Kind::Time))
        .last()?;
    let words: Vec<&str> = lexicon::words(text_of(cell)).collect();
    let labels = (0..words.len()).filter_map(|at| {
        leading(words[at..].iter().copied(), &LABELS).map(|(length, meaning)| (at, at + length, meaning))
    });
    let Some((start, end, meaning)) = labels.min_by_key(|(start, end, _)| (std::cmp::Reverse(*end), *start)) else {
        let bare = words.iter().filter(|word| !Senses::of(word).is(Sense::DateFiller)).copied().collect::<String>();
        return Senses::of(&bare).is(Sense::SpecimenColumn).then_some(Sense::Collected);
    };
    let others = words[end..].iter().filter(|word| {
        word.starts_with(char::is_alphabetic) && !Senses::of(word).is_any(&[Sense::DateFiller, Sense::Link])
    });
    let recalled = words[start.saturating_sub(4)..].iter().any(|word| Senses::of(word).is(Sense::PreviousColumn));
    let sense = LABELS.into_iter().find(|sense| meaning.is(*sense))?;
    let relabelled = text_of(cell).trim_end().matches(':').count() > 1 && others.clone().count() > 0;
    // `Next collection on`, `compared with the sample of`. Words before an earlier colon are another field's.
    let clause = text_of(cell).rsplit(':').find(|clause| mentioned(clause, &LABELS).is_some());
    let sense = narrowed(sense, clause.unwrap_or_default());
    Some(if others.count() <= 2 && !recalled && !relabelled { sense } else { Sense::OtherDate })
}

fn narrowed(sense: Sense, label: &str) -> Sense {
    let is_other = sense == Sense::Collected && mentioned(label, &[Sense::OtherSample]).is_some();
    if is_other { Sense::OtherSample } else { sense }
}

/// Whether the results below `place` repeat a test from above it. Only then does another sample's date start new
/// results, and is not just a remark.
fn tests_recur(drafts: &[Draft<'_>], place: Place) -> bool {
    let (above, below) = drafts.split_at(drafts.partition_point(|draft| place_of(draft) <= place));
    let mut recent = above.iter().rev().take(ROWS_SEARCHED);
    below.first().is_some_and(|next| recent.any(|draft| draft.naming.analyte == next.naming.analyte))
}

fn place_of(draft: &Draft<'_>) -> Place {
    (draft.page, draft.reading.value.baseline())
}

/// The title over a date in a table of samples.
fn label_above(line: &[Token<'_>], above: &[Vec<Token<'_>>]) -> Option<Sense> {
    let own = wide_cells(line).last()?;
    let (date, before) = own.split_last()?;
    let is_time = |token: &Token<'_>| token.kind == Kind::Time || token.text().len() <= 2;
    let starts_cell =
        before.len() <= 3 && before.iter().all(is_time) && before.first().is_none_or(|time| time.kind == Kind::Time);
    let date = Token { bounds: bounds_of(own), ..*date };
    let mut y = date.baseline();
    let mut title = String::new();
    for line in above.iter().rev().take(8).filter(|_| starts_cell) {
        let Some(cell) = wide_cells(line).find(|cell| overlap(&bounds_of(cell), &date.bounds) > 0.0) else { continue };
        if y - line[0].baseline() > if title.is_empty() { 3.6 } else { 1.6 } * date.em()
            || cell.iter().any(|token| token.date().is_some() || token.is_number())
        {
            break;
        }
        y = line[0].baseline();
        title = format!("{} {title}", text_of(cell));
    }
    let meaning = mentioned(&title, &LABELS)
        .filter(|_| lexicon::words(&title).count() <= 10 && mentioned(&title, &[Sense::PreviousColumn]).is_none())?;
    LABELS.into_iter().find(|sense| meaning.is(*sense)).map(|sense| narrowed(sense, &title))
}
