//! One test over time, in one unit, with the printed values kept.

use chartgate_core::{Caller, FactView, Kind, MappedField, Mapping, Purpose};
use chartgate_terms::{Name, Number, Unit, by_loinc, convert, fold};
use serde::Serialize;

use super::Reads;
use super::facts::{Withheld, latest_in_series, read_series};
use super::series::{display_name, measure};
use crate::Result;
use crate::records::Conflicts;
use crate::storage::{Index, Slot};

/// One test's results over time, in one unit.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trend {
    /// The key of its series.
    pub series: String,
    /// The vocabulary's name for the test, or the printed one.
    pub name: String,
    /// The unit of the latest result whose unit is understood, unless another was asked for.
    pub unit: Option<String>,
    /// Oldest first.
    pub points: Vec<Point>,
    /// Results of this test that are not admitted for trends, mostly for want of a date.
    pub left_out: usize,
    /// Which those are, and why.
    #[serde(skip)]
    pub withheld: Vec<Withheld>,
    /// There are older results than these.
    pub truncated: bool,
}

/// One result in a trend.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Point {
    /// In the trend's unit; nothing for words, or for a unit that does not convert.
    pub value: Option<String>,
    /// The lower limit of its reference range, in the trend's unit.
    pub ref_low: Option<String>,
    /// The upper limit.
    pub ref_high: Option<String>,
    /// The result as it was recorded.
    pub printed: FactView,
}

impl Reads<'_> {
    /// The trends that `test` names, by series key, LOINC code or any name. A name can have several, such as a
    /// percentage and a count. Each has its latest `limit` results.
    pub fn trends(
        &self,
        caller: &Caller,
        patient: &str,
        test: &str,
        unit: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Trend>> {
        let trends = self.backend.logged_read(caller, patient, Purpose::Trend, |index| {
            let conflicts = Conflicts::of(index)?;
            let mut trends = Vec::new();
            for key in series_named(index, test)? {
                let span = index.series(Kind::Lab, &key)?;
                let mut facts = latest_in_series(index, &conflicts, span, limit.saturating_add(1))?;
                let truncated = facts.len() > limit;
                facts.truncate(limit);
                // Undated results sort before all others, and any of them could be the newest.
                if let Some(oldest) = facts.last().filter(|it| truncated && it.fact.content().date().is_some()) {
                    let undated = Slot::day_of(index.slot_at(oldest.fact.primary(), None)?);
                    facts.extend(latest_in_series(index, &conflicts, undated, limit)?);
                }
                trends.extend(Trend::of(key, facts, unit).map(|trend| Trend { truncated, ..trend }));
            }
            let ids = trends.iter().flat_map(|trend| &trend.points).map(|point| point.printed.fact.id()).collect();
            Ok((trends, ids))
        })?;
        Ok(trends.unwrap_or_default())
    }
}

impl Trend {
    /// The results that are numbers, and that cannot be given in the trend's unit.
    pub fn unconverted(&self) -> impl Iterator<Item = &Point> {
        let is_number =
            |point: &Point| point.printed.fact.content().lab().is_some_and(|it| Number::parse(&it.value).is_some());
        self.points.iter().filter(move |point| point.value.is_none() && is_number(point))
    }

    /// Adds the results of another series in the same unit, to be seen beside its own.
    pub fn overlay(&mut self, other: Self) {
        self.points.extend(other.points);
        self.points.sort_by_key(|point| point.printed.fact.primary().when().map(|when| when.earliest()));
        self.withheld.extend(other.withheld);
        (self.left_out, self.truncated) = (self.withheld.len(), self.truncated || other.truncated);
    }

    /// `facts` are one series, newest first.
    pub fn of(series: String, facts: Vec<FactView>, unit: Option<&str>) -> Option<Self> {
        Self::admitted_for(Purpose::Trend, series, facts, unit)
    }

    pub(super) fn admitted_for(
        purpose: Purpose,
        series: String,
        facts: Vec<FactView>,
        unit: Option<&str>,
    ) -> Option<Self> {
        let name = display_name(facts.first()?.fact.primary());
        // One result in a strange unit must not take all the others off the chart.
        let understood = facts.iter().filter(|view| view.fact.meaning().recognised);
        let unit = unit.or_else(|| understood.chain(&facts).find_map(|view| measure(view.fact.primary()).1));
        let unit = unit.map(str::to_owned);
        let (shown, rest): (Vec<_>, Vec<_>) = facts.into_iter().partition(|view| view.purposes.contains(&purpose));
        let points = shown.into_iter().rev().filter_map(|view| Point::of(view, unit.as_deref())).collect();
        let withheld = rest.iter().map(Withheld::from_trend).collect();
        Some(Self { series, name, unit, left_out: rest.len(), withheld, points, truncated: false })
    }

    /// Whether a result is in it because of this mapping of a name.
    pub fn follows(&self, mapping: &Mapping) -> bool {
        self.points.iter().map(|point| point.printed.fact.primary()).any(|support| {
            support.comes_from(&mapping.source) && mapping.covers(MappedField::Name, Some(support.write.content.name()))
        })
    }
}

impl Point {
    fn of(printed: FactView, unit: Option<&str>) -> Option<Self> {
        let claim = printed.fact.content().lab()?;
        let (test, own_unit) = printed.fact.meaning().measure(claim);
        let read = |unit: &str| test.map_or_else(|| Unit::parse(unit), |test| test.read_unit(unit));
        let converted = |number: Option<&String>| {
            let number = Number::parse(number?)?;
            let same = own_unit == unit;
            if same { Some(number) } else { convert(number, &read(own_unit?)?, &read(unit?)?, test.as_ref()) }
                .map(|number| number.to_string())
        };
        let (value, ref_low, ref_high) =
            (converted(Some(&claim.value)), converted(claim.ref_low.as_ref()), converted(claim.ref_high.as_ref()));
        Some(Self { value, ref_low, ref_high, printed })
    }
}

fn series_named(index: &mut Index<'_>, test: &str) -> Result<Vec<String>> {
    if !index.series(Kind::Lab, test)?.first(index.view, 1)?.is_empty() && !Name::parse(test).is_known() {
        return Ok(vec![test.to_owned()]);
    }
    let known: Vec<_> =
        Name::parse(test).candidates(None, None).into_iter().chain(by_loinc(test)).map(|test| test.key()).collect();
    let printed = fold(test);
    let named = |view: &FactView| {
        let meaning = view.fact.meaning();
        meaning.series == test
            || meaning.series.split('|').next().is_some_and(|key| meaning.test.is_some() && known.contains(&key))
            || fold(view.fact.content().name()) == printed
            || meaning.test.as_deref().is_some_and(|name| fold(name) == printed)
    };
    let all = read_series(index, Kind::Lab, Purpose::Display, 1)?;
    Ok(all.into_iter().filter(|series| series.latest.iter().any(named)).map(|series| series.key).collect())
}
