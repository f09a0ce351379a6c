//! What a doctor reads first: what applies now, and the results of a period that stand out.

use std::collections::BTreeMap;

use chartgate_core::{Caller, Claim, Fact, FactView, Kind, Purpose, When};
use chartgate_store::EntryId;
use chartgate_terms::{Flag, Number, fold, word_result};
use jiff::civil::Date;

use super::Reads;
use super::facts::{Withheld, read_entries, read_series};
use super::series::{Series, by_panel};
use super::trend::{Point, Trend};
use crate::records::Conflicts;
use crate::storage::{Index, Record, Slot, Span};
use crate::{Entity, Error, Invalid, Result};

/// A period with more results than this is abridged, so that a page's cost has a bound. Ten years of forty tests, six
/// times a year, fit.
pub const SUMMARY_RESULTS_MAX: usize = 2500;
/// Of each test, in an abridged summary.
pub const ABRIDGED_RESULTS: usize = 8;
/// A change is at least this share of the earlier value, and either crosses a limit or is half of the range.
const CHANGE_MIN: f64 = 0.2;

/// Which results a summary covers.
#[derive(Clone, Copy, Debug, Default)]
pub struct SummaryQuery {
    /// The first day of collection. Problems, medications and allergies are today's, whatever the period.
    pub from: Option<Date>,
    /// The last day of collection.
    pub to: Option<Date>,
    /// It is never abridged.
    pub every_result: bool,
}

/// A patient's record, as a doctor reads it first.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Every kind but results.
    pub entries: BTreeMap<Kind, Vec<Series>>,
    /// The period's results, by panel and test.
    pub panels: Vec<(&'static str, Vec<TestSummary>)>,
    /// What is not admitted for `export`.
    pub withheld: Vec<Withheld>,
    /// How many tests have results only outside the period.
    pub tests_outside: usize,
    /// Only the latest [`ABRIDGED_RESULTS`] of each test were read.
    pub abridged: bool,
}

/// One test's results in the period. It has at least one, and undated ones come first.
#[derive(Clone, Debug)]
pub struct TestSummary(Trend);

impl Reads<'_> {
    /// What applies to a patient now, and their results in a period. It reads for `export`.
    pub fn summary(&self, caller: &Caller, patient: &str, query: &SummaryQuery) -> Result<Summary> {
        if query.from.zip(query.to).is_some_and(|(from, to)| to < from) {
            return Err(Invalid::Period.into());
        }
        let summary = self.backend.logged_read(caller, patient, Purpose::Export, |index| {
            let mut summary = Summary::default();
            for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::Lab) {
                let mut all = read_entries(index, kind, Purpose::Display)?;
                all.iter_mut().for_each(|series| summary.withhold(&mut series.latest));
                all.retain(|series| !series.latest.is_empty());
                summary.entries.insert(kind, all);
            }
            summary.add_results(index, query)?;
            let results = summary.panels.iter().flat_map(|(_, tests)| tests).flat_map(|test| &test.0.points);
            let others = summary.entries.values().flatten().flat_map(|series| &series.latest);
            let ids = results.map(|point| &point.printed).chain(others).map(|view| view.fact.id()).collect();
            Ok((summary, ids))
        })?;
        summary.ok_or(Error::NotFound(Entity::Patient))
    }
}

impl Summary {
    fn add_results(&mut self, index: &mut Index<'_>, query: &SummaryQuery) -> Result<()> {
        let all = read_series(index, Kind::Lab, Purpose::Display, 1)?;
        let mut left = if query.every_result { usize::MAX - 1 } else { SUMMARY_RESULTS_MAX };
        let mut found = Vec::new();
        for series in &all {
            let spans = spans(index, series, query)?;
            let mut parts: [Vec<EntryId>; 2] = Default::default();
            for (span, part) in spans.into_iter().zip(&mut parts) {
                *part = span.last_entries(index.view, left.max(ABRIDGED_RESULTS) + 1)?;
                self.abridged |= part.len() > left.max(ABRIDGED_RESULTS);
                left = left.saturating_sub(part.len());
            }
            found.push(parts);
        }
        let (conflicts, mut tests) = (Conflicts::of(index)?, Vec::new());
        let depth = if self.abridged { ABRIDGED_RESULTS } else { usize::MAX };
        for (series, parts) in all.into_iter().zip(found) {
            self.tests_outside += usize::from(parts.iter().all(Vec::is_empty));
            let facts = Fact::at_each(index.view, parts.into_iter().flat_map(|part| part.into_iter().take(depth)))?;
            let mut facts = facts.into_iter().map(|it| conflicts.view(index, it.record)).collect::<Result<Vec<_>>>()?;
            self.withhold(&mut facts);
            tests.extend(Trend::admitted_for(Purpose::Export, series.key, facts, None).map(TestSummary));
        }
        self.panels = by_panel(tests, |test| &test.latest().printed);
        Ok(())
    }

    fn withhold(&mut self, facts: &mut Vec<FactView>) {
        let withheld = facts.extract_if(.., |view| !view.purposes.contains(&Purpose::Export));
        self.withheld.extend(withheld.map(|view| Withheld::of(&view)));
    }
}

impl TestSummary {
    /// All of its results.
    pub fn trend(&self) -> &Trend {
        &self.0
    }

    /// Its newest result.
    pub fn latest(&self) -> &Point {
        &self.0.points[self.0.points.len() - 1]
    }

    /// The result before the newest.
    pub fn previous(&self) -> Option<&Point> {
        self.earlier().last()
    }

    /// Every result but the latest, oldest first.
    pub fn earlier(&self) -> &[Point] {
        &self.0.points[..self.0.points.len() - 1]
    }

    /// The one result before the previous that says most: an alarming one, or else the first of the period.
    pub fn further_back(&self) -> Option<&Point> {
        let (_, before) = self.earlier().split_last()?;
        before.iter().rfind(|point| point.is_alarming()).or_else(|| before.iter().find(|point| point.is_dated()))
    }

    /// It is or was last abnormal, is in conflict, was ever alarming, or has changed.
    pub fn stands_out(&self) -> bool {
        let latest = self.latest();
        latest.is_abnormal()
            || !latest.printed.conflicts.is_empty()
            || self.previous().is_some_and(Point::is_abnormal)
            || self.earlier().iter().any(Point::is_alarming)
            || self.previous().into_iter().chain(self.further_back()).any(|earlier| latest.differs_from(earlier))
    }
}

impl Point {
    /// Whether its flag, or else its reference range, says that it is not normal.
    pub fn is_abnormal(&self) -> bool {
        self.flag().is_some_and(|flag| flag != Flag::Normal)
    }

    /// It is critical, or it is abnormal and could be the newest for all that is known.
    fn is_alarming(&self) -> bool {
        matches!(self.flag(), Some(Flag::Critical | Flag::CriticalHigh | Flag::CriticalLow))
            || (self.is_abnormal() && !self.is_dated())
    }

    fn is_dated(&self) -> bool {
        self.printed.fact.content().date().is_some()
    }

    fn flag(&self) -> Option<Flag> {
        self.printed.fact.content().lab().and_then(Claim::interpretation)
    }

    /// Results that cannot be compared count as different, so that a person looks.
    fn differs_from(&self, earlier: &Self) -> bool {
        let number = |text: &Option<String>| text.as_deref().and_then(Number::parse).map(Number::to_f64);
        let Some((now, before)) = number(&self.value).zip(number(&earlier.value)) else {
            let words = |point: &Self| {
                let value = &point.printed.fact.content().lab()?.value;
                Some(word_result(value).map_or_else(|| fold(value), str::to_owned))
            };
            return words(self) != words(earlier);
        };
        let half_range = match (number(&self.ref_low), number(&self.ref_high)) {
            _ if earlier.is_abnormal() != self.is_abnormal() => 0.0,
            (Some(low), Some(high)) => (high - low) / 2.0,
            // Most healthy values lie within two thirds of a single limit.
            (Some(limit), None) | (None, Some(limit)) => limit.abs() / 3.0,
            (None, None) => 0.0,
        };
        (now - before).abs() > half_range.max(CHANGE_MIN * before.abs())
    }
}

/// A test's results in the period, and its undated ones, which may be of any period.
fn spans(index: &mut Index<'_>, series: &Series, query: &SummaryQuery) -> Result<[Span; 2]> {
    let support = series.latest[0].fact.primary();
    let mut day = |date: Option<Date>| {
        let when = date.and_then(|date| When::parse(&date.to_string()));
        index.slot_at(support, when).map(Slot::day_of)
    };
    let (undated, from, to) = (day(None)?, day(query.from)?, day(query.to)?);
    let dated = index.series(Kind::Lab, &series.key)?.after(undated.to);
    let period = Span { from: query.from.map_or(dated.from, |_| from.from), to: query.to.map_or(dated.to, |_| to.to) };
    Ok([period, undated])
}
