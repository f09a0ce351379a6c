//! Where a search's matches could be, from the index alone. Each lead is then read, and tried against the search.

use std::collections::BTreeSet;

use chartgate_core::{Fact, Interval, Kind, When};
use chartgate_formats::fhir::{CLINICAL_TYPES, Search};
use chartgate_store::{EntryId, Scope, Tag};

use super::kept::kept_span;
use super::lines::Line;
use super::shelf::Shelf;
use crate::Result;
use crate::storage::{Index, Record, Slot, Space, Span};

const DAY_SECONDS: i64 = 86_400;
/// No offset moves a moment this far from the day that it is written on.
const OFFSET_SECONDS_MAX: i64 = 2 * DAY_SECONDS;
/// The index keeps the order of days only this far from 1970.
const DAYS_INDEXED: u64 = 90_000;

/// The latest version of a fact, a document or a kept resource.
pub(super) struct Lead {
    pub entry: EntryId,
    /// The bounds of its resource's place in the search's order.
    pub order: Interval,
}

/// Whether the index leads to little more than the matches.
pub(super) fn is_narrow(search: &Search) -> bool {
    identifiers(search).is_some()
        || search.loinc_codes().is_some()
        || (search.of.name == "Observation" && search.has_dates())
}

impl Shelf<'_> {
    pub fn leads(&mut self, scope: Scope, search: &Search) -> Result<Vec<Lead>> {
        let (kind, mut leads) = (search.of.name, Vec::new());
        let mut entries = match kind {
            "DocumentReference" => Space::Documents.all(scope).entries(self.view)?,
            "DiagnosticReport" | "Observation" => kept_span(scope, kind).entries(self.view)?,
            _ => Vec::new(),
        };
        if let Some(named) = self.named(scope, search)? {
            entries.extend(named);
        } else if let Some(values) = identifiers(search) {
            entries.extend(keyed(&mut self.index(scope), Space::ResourceIdentifiers, &values)?);
        } else if kind == "Observation" {
            leads = results(&mut self.index(scope), search)?;
        } else {
            for kind in kinds_behind(kind) {
                entries.extend(Space::of(*kind).all(scope).entries(self.view)?);
            }
        }
        let order = search.order_within(Interval::ALWAYS);
        leads.extend(entries.into_iter().map(|entry| Lead { entry, order }));
        Ok(leads)
    }

    /// The facts of the resources that a search names by their ids, if it does.
    fn named(&mut self, scope: Scope, search: &Search) -> Result<Option<BTreeSet<EntryId>>> {
        let mut numbers = named_numbers(search).peekable();
        if numbers.peek().is_none() || kinds_behind(search.of.name).is_empty() {
            return Ok(None);
        }
        let (patient, mut entries) = (self.name(scope)?, BTreeSet::new());
        for number in numbers.flatten() {
            if Fact::get_in(self.view, scope, number)?.is_some() {
                let line = Line::of(&mut self.index(scope), number)?;
                for id in self.current(&line, &patient)?.facts {
                    entries.extend(Fact::get(self.view, id)?.map(|fact| fact.entry));
                }
            }
        }
        Ok(Some(entries))
    }
}

/// The ledger entry that each `_id` and `target` is named after.
pub(super) fn named_numbers(search: &Search) -> impl Iterator<Item = Option<EntryId>> {
    let names = search.tokens("_id").chain(search.tokens("target"));
    names.map(|(_, name)| name.rsplit(['/', '-']).next()?.parse().ok())
}

fn kinds_behind(resource_type: &str) -> &'static [Kind] {
    match resource_type {
        "Observation" => &[Kind::Lab],
        "MedicationRequest" | "MedicationStatement" => &[Kind::Medication],
        "Condition" => &[Kind::Diagnosis],
        "Procedure" | "Immunization" => &[Kind::Treatment],
        "AllergyIntolerance" => &[Kind::Allergy],
        "Provenance" => &[Kind::Lab, Kind::Medication, Kind::Diagnosis, Kind::Treatment, Kind::Allergy],
        _ => &[],
    }
}

fn identifiers(search: &Search) -> Option<Vec<&str>> {
    let values: Vec<_> = search.tokens("identifier").map(|(_, value)| value).collect();
    (CLINICAL_TYPES.contains(&search.of.name) && !values.is_empty() && !values.contains(&"")).then_some(values)
}

fn keyed(index: &mut Index<'_>, space: Space, keys: &[&str]) -> Result<BTreeSet<EntryId>> {
    let mut entries = BTreeSet::new();
    for key in keys {
        let tag = index.key(space, &[key.as_bytes()])?;
        entries.extend(index.view.tagged(tag)?);
    }
    Ok(entries)
}

/// The results whose series and day could meet the search. One fact of each series tells what its index rows mean.
fn results(index: &mut Index<'_>, search: &Search) -> Result<Vec<Lead>> {
    let (rows, codes) = (Space::Labs.all(index.scope).first(index.view, usize::MAX)?, search.loinc_codes());
    if codes.is_none() && !search.has_dates() && !search.is_sorted() {
        let order = search.order_within(Interval::ALWAYS);
        return Ok(rows.into_iter().map(|(_, entry)| Lead { entry, order }).collect());
    }
    let coded = keyed(index, Space::OtherCodes, codes.as_deref().unwrap_or_default())?;
    let lasting = BTreeSet::from_iter(Span::of(Space::LastingLabs.tag(index.scope, 0, 0)).entries(index.view)?);
    let series: Vec<_> = rows.chunk_by(|(one, _), (other, _)| one.group == other.group).collect();
    let samples = Fact::at_each(index.view, series.iter().map(|rows| rows[0].1))?;
    let mut leads = Vec::new();
    for (rows, sample) in series.into_iter().zip(samples) {
        let is_wanted = codes.as_ref().is_none_or(|codes| codes.iter().any(|code| is_series_of(&sample.record, code)));
        let epoch = Slot::of(index.slot_at(sample.record.primary(), When::parse("1970-01-01"))?).day;
        for &(tag, entry) in rows.iter().filter(|(_, entry)| is_wanted || coded.contains(entry)) {
            let start = around(tag, epoch);
            if lasting.contains(&entry) || start.map_or(!search.has_dates(), |start| search.could_be_within(start)) {
                leads.push(Lead { entry, order: search.order_within(start.unwrap_or(Interval::ALWAYS)) });
            }
        }
    }
    Ok(leads)
}

fn is_series_of(fact: &Fact, code: &str) -> bool {
    let meaning = fact.meaning();
    meaning.loinc.as_deref() == Some(code)
        || chartgate_terms::by_loinc(code).is_some_and(|test| meaning.series.split('|').next() == Some(test.key()))
        || meaning.series.split('|').next() == Some(code)
}

/// When the result in a slot starts, given its series' day for 1970-01-01. Nothing if it is undated.
fn around(tag: Tag, epoch: u64) -> Option<Interval> {
    let day = Some(Slot::of(tag).day).filter(|day| *day != 0)?;
    let midnight = (day.cast_signed() - epoch.cast_signed()) * DAY_SECONDS;
    let near = Interval { from: midnight - OFFSET_SECONDS_MAX, to: midnight + DAY_SECONDS + OFFSET_SECONDS_MAX };
    Some(if day.abs_diff(epoch) < DAYS_INDEXED { near } else { Interval::ALWAYS })
}
