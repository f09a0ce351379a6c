//! Infers from a document whether its dates put the day, the month or the year first.

use chartgate_terms::fold;
use foldhash::HashSet;
use jiff::civil::Date;

use crate::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use crate::dates::{ORDERS, PrintedDate};
use crate::lexicon::{self, Senses};

/// The most days between a sample's collection and its receipt or report.
const TURNAROUND_MAX: i64 = 62;
/// In days. Dates that are closer together than this say nothing about their order.
const SPREAD_MIN: i64 = 5 * 365;

/// Starts of words that only Swedish, Hungarian or Lithuanian reports have, folded.
const SWEDISH: &str = "provtag provdatum provtyp provmaterial referensintervall referensvard referensomr fodelsedatum \
    personnummer utskrivet utskriftsdatum svarsdatum svarstid bestallare bestallning undersokning ankomsttid avvikelse";
const HUNGARIAN: &str =
    "vizsgalat eredmeny mintavetel mertekegyseg szulet tartomany megnevezes nyomtat validalva vervetel";
const LITHUANIAN: &str = "tyrim rezultatas meginy megini gimimo paemimo vienetai";

/// A document's dates, sorted by what their labels say they are.
#[derive(Default)]
pub(crate) struct Dates {
    /// Every date, labelled or not.
    pub all: Vec<PrintedDate>,
    pub born: Vec<PrintedDate>,
    /// The first collection date.
    pub collected: Option<PrintedDate>,
    /// When the sample was received, and when the report was printed.
    pub later: Vec<PrintedDate>,
}

/// How dates are usually written in the document's language.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Convention {
    /// Year first in dates with dashes and, if `dotted`, in dates with dots too.
    YearFirst {
        dotted: bool,
    },
    /// Some of its words are of a language that writes the year first.
    Mixed,
    DayFirst,
    /// English, or not known.
    Any,
}

impl Dates {
    /// The date orders that are possible, which is only one if the document settles it. `words` is the document's text.
    pub fn orders<'a>(&self, words: impl Iterator<Item = &'a str> + Clone) -> Vec<DateOrder> {
        let custom = std::cell::LazyCell::new(|| Convention::of(words.clone()));
        let is_open = |date: &&PrintedDate| date.has_open_year();
        let year_first = match self.events().find(is_open).or_else(|| self.all.iter().find(is_open)) {
            Some(open) => self.starts_with_year(open, *custom),
            None => Some(false),
        };
        if year_first == Some(true) {
            return vec![YearFirst];
        }
        // `24-03-14` says nothing about the day and month until its year is known.
        let dates: Vec<_> = self.all.iter().filter(|date| year_first.is_some() || !date.has_open_year()).collect();
        let day_or_month = day_or_month(&dates, || is_foreign(words));
        let mut orders = day_or_month.map_or(ORDERS[..2].to_vec(), |order| vec![order]);
        orders.extend(year_first.is_none().then_some(YearFirst));
        orders
    }

    fn events(&self) -> impl Iterator<Item = &PrintedDate> + Clone {
        self.collected.iter().chain(&self.later)
    }

    /// Whether dates in the format of `open` start with the year. Evidence from the dates outranks the language's
    /// convention.
    fn starts_with_year(&self, open: &PrintedDate, custom: Convention) -> Option<bool> {
        let alike = |date: &&PrintedDate| date.mark == open.mark;
        let labelled = || self.events().chain(&self.born).filter(alike);
        let shown = (self.by_birth_and_report().or_else(|| self.by_closeness()))
            .or_else(|| labelled().any(|date| date.proves() == Some(YearFirst)).then_some(true))
            .or_else(|| labelled().any(|date| date.read_as(YearFirst).is_none()).then_some(false));
        match (shown, custom, open.mark) {
            (Some(true), Convention::DayFirst, Some('.' | '/')) => None,
            (Some(shown), ..) => Some(shown),
            (None, Convention::YearFirst { dotted }, mark) => {
                (mark == Some('-') || dotted && open.dotted).then_some(true)
            }
            (None, Convention::Mixed, _) => None,
            (None, Convention::Any, Some('-')) => {
                let is_birth = |date: &&PrintedDate| self.born.contains(date);
                ends_in_year(self.all.iter().filter(alike).filter(|date| !is_birth(date))).then_some(false)
            }
            (None, Convention::DayFirst | Convention::Any, _) => Some(false),
        }
    }

    /// Rules out a reading that puts the collection before the birth, or long before the report.
    fn by_birth_and_report(&self) -> Option<bool> {
        let collected = self.collected?;
        only_fitting(|year_first| {
            let fits =
                |day: &Date| {
                    let mut births = self.born.iter().filter(|born| !born.short_year);
                    births.all(|born| read(born, year_first).iter().any(|born| born <= day))
                        && self.later.iter().filter(|later| !later.short_year).all(|later| {
                            read(later, year_first).iter().any(|later| days(*later, *day) <= TURNAROUND_MAX)
                        })
                };
            read(&collected, year_first).iter().any(fits)
        })
    }

    /// Prefers the reading that puts the collection, receipt and report close together.
    fn by_closeness(&self) -> Option<bool> {
        let events: Vec<_> = self.events().collect();
        let pairs = events.iter().enumerate().flat_map(|(at, one)| events[..at].iter().map(move |other| (one, other)));
        let mut votes = pairs.filter_map(|(one, other)| {
            only_fitting(|year_first| {
                let others = read(other, year_first);
                let is_close = |one: &Date| others.iter().any(|other| days(*one, *other).abs() <= TURNAROUND_MAX);
                read(one, year_first).iter().any(is_close)
            })
        });
        votes.next().filter(|first| votes.all(|other| other == *first))
    }
}

/// Whether three or more short dates evidently end in the year: read that way they lie close together, and read year
/// first they are years apart.
pub fn ends_in_year<'a>(dates: impl IntoIterator<Item = &'a PrintedDate>) -> bool {
    let open = dates.into_iter().filter(|date| date.has_open_year());
    let readings: HashSet<(Date, Date)> = open
        .filter_map(|date| Some((date.read_as(DayFirst).or(date.read_as(MonthFirst))?, date.read_as(YearFirst)?)))
        .collect();
    let spread = |of: fn(&(Date, Date)) -> Date| {
        readings.iter().map(of).min().zip(readings.iter().map(of).max()).map_or(0, |(first, last)| days(first, last))
    };
    readings.len() >= 3 && spread(|both| both.1) >= SPREAD_MIN.max(3 * spread(|both| both.0))
}

/// Settles day or month first. The evidence is a day above twelve, dots as separators, a language other than English,
/// or the same date spelled out elsewhere.
pub fn day_or_month(dates: &[&PrintedDate], is_foreign: impl FnOnce() -> bool) -> Option<DateOrder> {
    let mut proofs = dates.iter().filter_map(|date| date.proves_if_year_last());
    if let Some(first) = proofs.next() {
        return proofs.all(|other| other == first).then_some(first);
    }
    let settled = |date: &PrintedDate| date.settled_in(&ORDERS[..2]);
    let open = dates.iter().filter(|date| settled(date).is_none());
    if open.clone().next().is_some() && (open.clone().all(|date| date.dotted) || is_foreign()) {
        return Some(DayFirst);
    }
    let certain: HashSet<Date> = dates.iter().filter_map(|date| settled(date)).collect();
    let echoed = |order| open.clone().any(|date| date.read_as(order).is_some_and(|date| certain.contains(&date)));
    only_fitting(|day_first| echoed(if day_first { DayFirst } else { MonthFirst }))
        .map(|day_first| if day_first { DayFirst } else { MonthFirst })
}

impl Convention {
    fn of<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Self {
        let is_foreign = is_foreign(words.clone());
        let words = words.flat_map(lexicon::words);
        let long: HashSet<String> = words.clone().filter(|word| word.len() > 5).map(fold).collect();
        let hits = |starts: &str| {
            starts.split_whitespace().filter(|start| long.iter().any(|word| word.starts_with(start))).count()
        };
        let [swedish, hungarian, lithuanian] = [SWEDISH, HUNGARIAN, LITHUANIAN].map(hits);
        let is_east_asian =
            |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}');
        let east_asian = words.filter(|word| word.contains(is_east_asian)).count();
        // Hong Kong and Singapore print Chinese beside English, and the day first.
        if hungarian >= 2 || (east_asian >= 3 && is_foreign) {
            Self::YearFirst { dotted: true }
        } else if swedish.max(lithuanian) >= 2 {
            Self::YearFirst { dotted: false }
        } else if swedish + hungarian + lithuanian + east_asian > 0 {
            Self::Mixed
        } else if is_foreign {
            Self::DayFirst
        } else {
            Self::Any
        }
    }
}

/// Whether the document is mostly not in English. English is the only supported language that puts the month first.
fn is_foreign<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    let (mut english, mut other) = (0, 0);
    let long = words.flat_map(lexicon::words).filter(|word| word.len() > 3);
    for is_english in long.filter_map(|word| Senses::of(word).is_english()) {
        *(if is_english { &mut english } else { &mut other }) += 1;
    }
    other >= 3 && other > 2 * english
}

/// A date's readings if short dates start with their year, or if they end in it.
fn read(date: &PrintedDate, year_first: bool) -> Vec<Date> {
    date.readings_in(if year_first { &ORDERS[2..] } else { &ORDERS[..2] })
}

/// Returns the argument for which `fits` holds, if it holds for exactly one of `true` and `false`.
fn only_fitting(fits: impl Fn(bool) -> bool) -> Option<bool> {
    let if_true = fits(true);
    (if_true != fits(false)).then_some(if_true)
}

fn days(from: Date, to: Date) -> i64 {
    to.duration_since(from).as_hours() / 24
}
