//! Finds and parses the dates and times in a report's text.

use std::ops::Range;

use jiff::civil::{Date, Time};

use crate::DateOrder;
use crate::lexicon::{Sense, Senses};

/// The two that end in the year come first.
pub(crate) const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

/// A date with every reading that its spelling allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintedDate {
    day_first: Option<Date>,
    month_first: Option<Date>,
    /// Only for three parts of two digits.
    year_first: Option<Date>,
    /// The separator, for an all-digit date that does not start with a four-digit year.
    pub(crate) mark: Option<char>,
    /// The year has two digits, and was taken to lie from 1970 to 2069.
    pub short_year: bool,
    /// It is all digits with dots between them, which no month-first country prints.
    pub dotted: bool,
    /// The time of day that is printed with it.
    pub time: Option<Time>,
}

impl PrintedDate {
    /// The dates that it could be: one, or several if `order` is unknown and matters.
    ///
    /// With no order, only a date with dashes may start with its year. Reading `24/03/14` that way takes other
    /// evidence.
    pub fn readings(&self, order: Option<DateOrder>) -> Vec<Date> {
        self.readings_in(order.as_slice())
    }

    /// The date, if `order` leaves it only one reading.
    pub fn settled(&self, order: Option<DateOrder>) -> Option<Date> {
        self.settled_in(order.as_slice())
    }

    /// The dates that it could be in any of `orders`. If it fits none of them, the usual orders are tried.
    pub(crate) fn readings_in(&self, orders: &[DateOrder]) -> Vec<Date> {
        let distinct = |orders: &[DateOrder]| {
            let mut readings = Vec::new();
            for date in orders.iter().filter_map(|order| self.read_as(*order)) {
                readings.extend((!readings.contains(&date)).then_some(date));
            }
            readings
        };
        let usual = if self.mark == Some('-') { &ORDERS[..] } else { &ORDERS[..2] };
        Some(distinct(orders)).filter(|readings| !readings.is_empty()).unwrap_or_else(|| distinct(usual))
    }

    pub(crate) fn settled_in(&self, orders: &[DateOrder]) -> Option<Date> {
        if let [only] = self.readings_in(orders)[..] { Some(only) } else { None }
    }

    pub(crate) fn read_as(&self, order: DateOrder) -> Option<Date> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
            DateOrder::YearFirst => self.year_first,
        }
    }

    /// Whether either end of it could be the year, as in `24-03-14`.
    pub fn has_open_year(&self) -> bool {
        self.year_first.is_some() && self.day_first.or(self.month_first).is_some()
    }

    pub(crate) fn at(self, time: Option<Time>) -> Self {
        Self { time, ..self }
    }

    /// The order that this date proves, as `25/03/2024` does.
    pub fn proves(&self) -> Option<DateOrder> {
        match (self.day_first, self.month_first, self.year_first) {
            (None, None, _) => Some(DateOrder::YearFirst),
            (_, _, Some(_)) if self.mark == Some('-') => None,
            _ => self.proves_if_year_last(),
        }
    }

    /// Whether the day or the month comes first, if the year does not.
    pub fn proves_if_year_last(&self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::DayFirst),
            (None, Some(_)) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// Every date in `text`, with its byte range. The range includes a time that follows.
pub fn find_dates(text: &str) -> Vec<(Range<usize>, PrintedDate)> {
    if text.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return Vec::new();
    }
    let parts = parts(text);
    let mut found = Vec::new();
    let mut at = 0;
    while at < parts.len() {
        let Some((mut used, mut date)) = [numeric, spelled, counted].iter().find_map(|read| read(&parts[at..])) else {
            at += 1;
            continue;
        };
        let filler = parts[at + used..].iter().take(2).take_while(|part| part.is_filler()).count();
        if let Some((more, time)) = time(&parts[at + used + filler..]) {
            used += filler + more;
            date.time = Some(time);
        }
        let last = &parts[at + used - 1];
        found.push((parts[at].start..last.start + last.text.len(), date));
        at += used;
    }
    found
}

/// The time that starts `text`.
pub(crate) fn time_of_day(text: &str) -> Option<Time> {
    time(&parts(text)).map(|(_, time)| time)
}

/// A run of digits or of letters.
struct Part<'a> {
    text: &'a str,
    start: usize,
    /// The text between the previous part and this one.
    before: &'a str,
}

impl Part<'_> {
    fn number(&self, digits: Range<usize>) -> Option<i16> {
        digits.contains(&self.text.len()).then(|| self.text.parse().ok())?
    }

    fn year(&self) -> Option<i16> {
        let short = self.number(2..3).map(|year| year + if year < 70 { 2000 } else { 1900 });
        short.or(self.number(4..5).filter(|year| (1900..2100).contains(year)))
    }

    fn month(&self) -> Option<i16> {
        let meaning = Senses::of(self.text);
        meaning.is(Sense::Month).then(|| meaning.detail.parse().ok())?
    }

    fn is_filler(&self) -> bool {
        Senses::of(self.text).is(Sense::DateFiller)
    }

    /// It continues a longer number or code.
    fn is_attached(&self) -> bool {
        self.start > self.before.len() && matches!(self.before, "" | "." | "/" | "-")
    }
}

fn parts(text: &str) -> Vec<Part<'_>> {
    let class = |c: char| u8::from(c.is_ascii_digit()) + 2 * u8::from(c.is_alphabetic());
    let mut parts = Vec::new();
    let mut end = 0;
    while let Some((skipped, first)) = text[end..].char_indices().find(|(_, c)| class(*c) != 0) {
        let start = end + skipped;
        let length = text[start..].find(|c| class(c) != class(first)).unwrap_or(text.len() - start);
        parts.push(Part { text: &text[start..start + length], start, before: &text[end..start] });
        end = start + length;
    }
    parts
}

fn date(year: i16, month: i16, day: i16) -> Option<Date> {
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn certain(date: Date, year: &Part<'_>) -> PrintedDate {
    let short_year = year.text.len() == 2;
    let (day_first, month_first) = (Some(date), Some(date));
    PrintedDate { day_first, month_first, year_first: None, mark: None, short_year, dotted: false, time: None }
}

fn numeric(parts: &[Part<'_>]) -> Option<(usize, PrintedDate)> {
    let [a, b, c, rest @ ..] = parts else { return None };
    let mark = b.before.trim();
    let spaced = b.before != mark || c.before != mark;
    let runs_on = rest.first().is_some_and(|next| next.before == mark && next.number(1..9).is_some() && mark != "-");
    let has_date_separators = matches!(mark, "." | "/" | "-" | "‐" | "‑" | "–" | "\u{ad}") && c.before.trim() == mark;
    let is_in_longer_code = (a.is_attached() && a.before == mark) || runs_on;
    let is_too_loose = spaced && (c.text.len() != 4 || b.before.len() > 3);
    if !has_date_separators || is_in_longer_code || is_too_loose {
        return None;
    }
    if a.text.len() == 4 {
        return Some((3, certain(date(a.year()?, b.number(1..3)?, c.number(1..3)?)?, a)));
    }
    let (first, second, year) = (a.number(1..3)?, b.number(1..3)?, c.year()?);
    let (day_first, month_first) = (date(year, second, first), date(year, first, second));
    let is_short = [a, b, c].iter().all(|part| part.text.len() == 2);
    let year_first = is_short.then(|| date(a.year()?, second, c.number(2..3)?)).flatten();
    let mark = mark.chars().find(|mark| matches!(mark, '.' | '/')).unwrap_or('-');
    let any = day_first.or(month_first).or(year_first.filter(|_| mark == '-'))?;
    Some((
        3,
        PrintedDate { day_first, month_first, year_first, mark: Some(mark), dotted: mark == '.', ..certain(any, c) },
    ))
}

/// `4 janvier 2023`, `12 de março de 2024`, `17-Jan-23`, `March 9th, 2022`, `2024-Mar-09`.
fn spelled(parts: &[Part<'_>]) -> Option<(usize, PrintedDate)> {
    let first = parts.first()?;
    if first.number(1..5).is_none() && parts.get(1)?.number(1..3).is_none() {
        return None;
    }
    let mut kept = (parts.iter().enumerate().take(6))
        .take_while(|(at, part)| *at == 0 || (part.before.len() <= 3 && !part.before.contains([':', '(', ')'])))
        .filter(|(at, part)| *at == 0 || !part.is_filler());
    let ((_, a), (_, b), (last, c)) = (kept.next()?, kept.next()?, kept.next()?);
    let (year, month, day) = match (a.month(), b.month()) {
        (Some(month), _) if c.text.len() == 4 || c.before != "." => (c, month, b),
        (None, Some(month)) if a.text.len() == 4 => (a, month, c),
        (None, Some(month)) if !(a.is_attached() && a.before == ".") => (c, month, a),
        _ => return None,
    };
    // In `2 Dec 10:30` the hour is no year.
    if year.text.len() == 2 && parts.get(last + 1).is_some_and(|next| next.before == ":") {
        return None;
    }
    Some((last + 1, certain(date(year.year()?, month, day.number(1..3)?)?, year)))
}

/// `2024年3月9日`.
fn counted(parts: &[Part<'_>]) -> Option<(usize, PrintedDate)> {
    let [year, Part { text: "年", .. }, month, Part { text: "月", .. }, day, Part { text: "日", .. }, ..] = parts
    else {
        return None;
    };
    Some((6, certain(date(year.number(4..5)?, month.number(1..3)?, day.number(1..3)?)?, year)))
}

/// `08:15`, `07h35`, `11:03:00AM`.
fn time(parts: &[Part<'_>]) -> Option<(usize, Time)> {
    let hour = parts.first().filter(|hour| hour.before.len() <= 3 && !hour.before.ends_with('+'))?.number(1..3)?;
    let mut used = match parts {
        [_, minute, ..] if minute.before == ":" => 2,
        [_, h, minute, ..] if h.text.eq_ignore_ascii_case("h") && h.before.is_empty() && minute.before.len() < 2 => 3,
        _ => return None,
    };
    let minute = parts[used - 1].number(2..3)?;
    used += usize::from(parts.get(used).is_some_and(|second| second.before == ":" && second.number(2..3).is_some()));
    let word = |at: usize| parts.get(at).filter(|word| word.before.len() <= 2).map(|word| word.text.to_lowercase());
    let dotted = usize::from(word(used + 1).as_deref() == Some("m"));
    let (hour, more) = match word(used).as_deref() {
        Some("am") => (hour % 12, 1),
        Some("pm") => (hour % 12 + 12, 1),
        Some("a") if dotted == 1 || parts[used].before.is_empty() => (hour % 12, 1 + dotted),
        Some("p") if dotted == 1 || parts[used].before.is_empty() => (hour % 12 + 12, 1 + dotted),
        Some("h" | "hs" | "hrs" | "uhr") => (hour, 1),
        // An unknown word here may be another language's "pm", so the hour is not known.
        Some(other)
            if hour <= 12
                && parts[used].text == other
                && other.starts_with(char::is_alphabetic)
                && !Senses::of(other).is_known() =>
        {
            return None;
        }
        _ => (hour, 0),
    };
    Some((used + more, Time::new(hour.try_into().ok()?, minute.try_into().ok()?, 0, 0).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let show = |date: &PrintedDate| {
            let readings: Vec<String> = date.readings(None).iter().map(Date::to_string).collect();
            readings.join("|") + &date.time.map(|time| format!(" {time}")).unwrap_or_default()
        };
        find_dates(text).iter().map(|(_, date)| show(date)).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn spellings() {
        for (text, expected) in [
            ("Collected:25/03/2024 2:10:49PM", "2024-03-25 14:10:00"),
            ("03/04/24", "2024-04-03|2024-03-04"),
            ("24-03-14", "2014-03-24|2024-03-14"),
            ("80-05-17", "1980-05-17"),
            ("24/03/14", "2014-03-24"),
            ("2024-03-09T08:15", "2024-03-09 08:15:00"),
            ("du 1er février 2023 à 07h35", "2023-02-01 07:35:00"),
            ("12 de março de 2024", "2024-03-12"),
            ("17-Jan-23 and March 9th, 2022", "2023-01-17; 2022-03-09"),
            ("*24. Dezember 1961", "1961-12-24"),
            ("09MAR2022", "2022-03-09"),
            ("2024年3月9日 08:15", "2024-03-09 08:15:00"),
            ("3.5-10.12", ""),
            ("1.2.10.1.71", ""),
            ("02 Dec 10:30", ""),
            ("31/31/2024", ""),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }
}
