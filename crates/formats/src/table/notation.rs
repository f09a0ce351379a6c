//! Numbers and dates as a table spells them. What the table leaves open is not guessed.

use chartgate_core::{Claim, Comparator, When};
use chartgate_evidence::{Answers, DateOrder, DecimalMark, spreadsheet};
use chartgate_terms::{Flag, Unit};
use jiff::civil::{Date, Time};

use super::cell::{Cell, CellType};
use crate::Item;
use crate::item::plain_number;

const OPEN_YEARS_MAX: usize = 256;

/// What a table's cells prove about its date order and decimal mark.
#[derive(Default)]
pub(super) struct NotationEvidence {
    orders: Vec<DateOrder>,
    /// The first few dates whose year could be at either end, such as `24-03-14`.
    open_years: Vec<spreadsheet::PrintedDate>,
    /// The separators of the dates that start with a four-digit year.
    year_first_marks: Vec<char>,
    /// The orders proved by dates that cannot start with the year.
    sure_orders: Vec<DateOrder>,
    /// What the title of a date column says, as in `Date (DD/MM/YY)`.
    titled_order: Option<DateOrder>,
    open_marks: Vec<char>,
    marks: Vec<DecimalMark>,
}

#[derive(Clone, Copy)]
pub(super) struct Notation {
    pub answers: Answers,
    pub by_commas: bool,
    /// Commas separate its cells.
    pub has_commas: bool,
    /// Some of its dates start with the year, and nothing shows whether those like `24/03/14` do.
    may_start_with_year: bool,
}

impl NotationEvidence {
    pub fn see_date(&mut self, cell: &Cell) {
        let mark = cell.text.char_indices().find(|(_, sign)| !sign.is_ascii_digit());
        if let Some((4, mark @ ('-' | '/' | '.'))) = mark.filter(|_| cell.cell_type == CellType::Text) {
            return add(&mut self.year_first_marks, Some(mark));
        }
        let Some(date) = iso(&cell.text).map_or_else(|| spreadsheet::date(&cell.text), |_| None) else { return };
        add(&mut self.orders, date.proves());
        match date.has_open_year() {
            true => add(&mut self.open_marks, mark.map(|(_, mark)| mark)),
            false => add(&mut self.sure_orders, date.proves()),
        }
        let is_new = |open: &[spreadsheet::PrintedDate]| open.iter().all(|it| it.readings(None) != date.readings(None));
        if date.has_open_year() && self.open_years.len() < OPEN_YEARS_MAX && is_new(&self.open_years) {
            self.open_years.push(date);
        }
    }

    pub fn see_date_title(&mut self, title: &str) {
        let upper = title.to_uppercase();
        let parts: Vec<_> = upper.split(|sign: char| !sign.is_alphabetic()).filter(|part| !part.is_empty()).collect();
        let is_year = |part: &str| matches!(part, "YY" | "YYYY" | "AA" | "AAAA" | "JJJJ");
        let order = parts.windows(3).find_map(|pattern| match pattern {
            ["MM", _, year] if is_year(year) => Some(DateOrder::MonthFirst),
            [year, "MM", _] if is_year(year) => Some(DateOrder::YearFirst),
            ["DD" | "TT" | "GG", "MM", _] | ["JJ", "MM", "AA" | "AAAA"] => Some(DateOrder::DayFirst),
            _ => None,
        });
        self.titled_order = self.titled_order.or(order);
    }

    pub fn see_numbers(&mut self, cell: &Cell) {
        let numbers = cell.text.split(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ','));
        for number in numbers.filter(|_| cell.cell_type == CellType::Text) {
            let proved = match readings(number) {
                [Some(_), None] => Some(DecimalMark::Dot),
                [None, Some(_)] => Some(DecimalMark::Comma),
                _ => None,
            };
            self.marks.extend(proved.filter(|mark| !self.marks.contains(mark)));
        }
    }

    /// Settles the notation. A person's answers come first, and contradictory evidence settles nothing.
    pub fn notation(&self, answers: Answers, by_commas: bool) -> Notation {
        fn only<T: Copy>(proved: &[T]) -> Option<T> {
            proved.first().copied().filter(|_| proved.len() == 1)
        }
        let mut orders = self.orders.clone();
        if spreadsheet::ends_in_year(&self.open_years) {
            for order in self.open_years.iter().filter_map(|date| date.proves_if_year_last()) {
                orders.extend((!orders.contains(&order)).then_some(order));
            }
        }
        // Beside `2024/01/20`, the first number of `24/03/14` is no day.
        let has_years_first = !self.year_first_marks.is_empty() && !self.open_marks.is_empty();
        let proved = match has_years_first {
            true if !self.sure_orders.is_empty() => only(&self.sure_orders),
            true => self.open_marks.iter().all(|it| self.year_first_marks.contains(it)).then_some(DateOrder::YearFirst),
            false => only(&orders),
        };
        let date_order = answers.date_order.or(self.titled_order).or(proved);
        let decimal_mark = answers.decimal_mark.or(only(&self.marks));
        Notation {
            answers: Answers { date_order, decimal_mark },
            by_commas: by_commas && self.marks.is_empty(),
            has_commas: by_commas,
            may_start_with_year: has_years_first && date_order.is_none(),
        }
    }
}

impl Notation {
    /// The number as a dot decimal, `None` if the text is not a number, or an error if it is ambiguous.
    pub fn number(self, text: &str) -> Result<Option<String>, Item> {
        match (readings(text), self.answers.decimal_mark) {
            ([Some(dot), Some(comma)], None) if dot != comma && !(self.by_commas && text.contains('.')) => {
                Err(Item::Error(format!(
                    "{text} may be {dot} or {comma}; say which with --decimal-mark dot or --decimal-mark comma"
                )))
            }
            ([dot, comma], Some(DecimalMark::Comma)) => Ok(comma.or(dot)),
            ([dot, comma], _) => Ok(dot.or(comma)),
        }
    }

    /// A result, with the comparator, unit or flag that shares its cell.
    pub fn result(self, cell: &Cell) -> Result<Claim, Item> {
        let text = cell.text.as_str();
        let plain =
            |unit: Option<&str>| Claim { value: text.to_owned(), unit: unit.map(str::to_owned), ..Claim::default() };
        match cell.cell_type {
            CellType::Number => return Ok(plain(None)),
            CellType::Percentage => return Ok(plain(Some("%"))),
            CellType::Date => {
                return Err(Item::error("the spreadsheet has turned the result into a date; enter it as text"));
            }
            // Whatever the table's notation, this number's decimal mark is a dot.
            CellType::Formatted => {
                let answers = Answers { decimal_mark: Some(DecimalMark::Dot), ..self.answers };
                return Self { answers, ..self }.result(&Cell::text(text));
            }
            CellType::Text => {}
        }
        let is_failure = matches!(text.to_ascii_lowercase().trim_start_matches('-'), "nan" | "inf" | "infinity");
        if is_failure || text.starts_with(['#', '=']) {
            return Err(Item::error("the result is a formula or an error, not a value"));
        }
        if spreadsheet::is_no_result(text) || matches!(text, "–" | "—" | "." | "?" | "NULL" | "null") {
            return Err(Item::skip("it has no result"));
        }
        let (comparator, rest) = Comparator::split(text);
        let (number, tail) = rest.split_at(rest.find(|c: char| !is_numeral(c)).unwrap_or(rest.len()));
        if let Some(value) = self.number(rest)?.or_else(|| power_of_ten(rest)) {
            return Ok(Claim { comparator, value, ..Claim::default() });
        }
        // `2+` is a grade, and `3.4-` an accountant's negative number.
        let is_apart = number.ends_with(' ') || tail.starts_with(|c: char| c.is_alphabetic() || c == '%');
        let unit = (is_apart && Unit::parse(tail).is_some()).then(|| tail.to_owned());
        let flag = (is_apart && unit.is_none() && Flag::parse(tail).is_some()).then(|| tail.to_owned());
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        if bracketed.or(text.strip_suffix('-')).is_some_and(is_numeric) {
            return Err(Item::Error(format!("{text} may or may not be negative; put a minus sign first, or none")));
        }
        match unit.is_some() || flag.is_some() {
            true => Ok(self
                .number(number.trim_end())?
                .map_or_else(|| plain(None), |value| Claim { comparator, value, unit, flag, ..Claim::default() })),
            false => Ok(plain(None)),
        }
    }

    /// A range's limit, or `None` unless the cell is unambiguously one number.
    pub fn limit(self, cell: &Cell) -> Option<String> {
        match cell.cell_type {
            CellType::Text => self.number(Comparator::split(&cell.text).1).ok()?,
            CellType::Date => None,
            CellType::Formatted => plain_number(Comparator::split(&cell.text).1.split(' ').next()?),
            CellType::Number | CellType::Percentage => Some(cell.text.clone()),
        }
    }

    /// In ISO spelling.
    pub fn date(self, cell: &Cell, time: Option<&Cell>) -> Result<String, Item> {
        let text = &cell.text;
        let stamp = match iso(text) {
            Some(stamp) => stamp,
            None => {
                let printed = spreadsheet::date(text).ok_or_else(|| not_a_date(text))?;
                let order = self.answers.date_order.or(printed.dotted.then_some(DateOrder::DayFirst));
                let is_open = self.may_start_with_year && printed.has_open_year();
                let day = printed.settled(order).filter(|_| !is_open).ok_or_else(|| {
                    Item::Error(format!(
                        "{text} has several readings; say which with --date-order day-first, month-first or year-first"
                    ))
                })?;
                printed.time.map_or_else(|| day.to_string(), |time| day.to_datetime(time).to_string())
            }
        };
        let clock = time
            .filter(|_| stamp.len() == 10)
            .and_then(|time| spreadsheet::date(&format!("{stamp} {}", time.text))?.time);
        Ok(clock.map(|clock: Time| format!("{stamp}T{clock}")).unwrap_or(stamp))
    }

    /// Every reading of a birth date whose year is written in full.
    pub fn born(self, cell: &Cell) -> Vec<Date> {
        let printed = spreadsheet::date(&cell.text).filter(|date| !date.short_year);
        printed.map(|date| date.readings(self.answers.date_order)).unwrap_or_default()
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, found: Option<T>) {
    list.extend(found.filter(|found| !list.contains(found)));
}

pub(super) fn is_date(cell: &Cell) -> bool {
    cell.cell_type == CellType::Date
        || (cell.text.len() > 4 && iso(&cell.text).is_some())
        || spreadsheet::date(&cell.text).is_some()
}

pub(super) fn is_numeric(text: &str) -> bool {
    readings(text).iter().any(Option::is_some)
}

/// `10^5`, written out.
fn power_of_ten(text: &str) -> Option<String> {
    plain_number(&format!("1e{}", text.strip_prefix("10^")?))
}

fn iso(text: &str) -> Option<String> {
    let when = When::parse(text)?;
    Some(match when.day() {
        Some(day) if when.time.is_none() => day.to_string(),
        _ => text.replacen(' ', "T", 1),
    })
}

fn not_a_date(text: &str) -> Item {
    if is_numeric(text) {
        Item::Error(format!("the date {text} is a bare number; format its column as dates and save it again"))
    } else {
        let shown: String = text.chars().take(40).collect();
        Item::Error(format!("{shown} is not a date; write it as 2024-03-14"))
    }
}

fn is_numeral(character: char) -> bool {
    character.is_ascii_digit() || matches!(character, '.' | ',' | ' ' | '\u{a0}' | '\u{202f}' | '-' | '\u{2212}')
}

/// What the text is if the decimal mark is a dot, and if it is a comma.
fn readings(text: &str) -> [Option<String>; 2] {
    let text: String = text
        .chars()
        .map(|character| match character {
            '\u{2212}' => '-',
            '\u{a0}' | '\u{202f}' | '\u{2009}' => ' ',
            '！'..='～' => char::from((u32::from(character) - 0xfee0) as u8),
            other => other,
        })
        .collect();
    let (digits, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    match spreadsheet::number(digits) {
        // A program may write more digits than any report prints.
        [None, None] => [plain_number(&text), None],
        readings => readings.map(|reading| plain_number(&(reading? + exponent))),
    }
}
