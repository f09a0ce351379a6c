//! Loads the part of a patient's record that one decision needs, in a bounded number of steps.

use chartgate_core::{Candidate, Chart, Context, ExposureKey, Fact, Kind, RecordName, Support, When, Write};
use chartgate_store::{EntryId, Tag, View};

use crate::Result;
use crate::storage::{Index, Record, Slot, Space, Span};

/// How many of a day's index rows are looked through; past that, only the same minute and the same value are.
const DAY_ROWS_MAX: usize = 32;
/// One fact is enough to show a duplicate or a conflict; the rest allow for near misses.
const FACTS_MAX: usize = 8;
/// More than the draws of any tolerance test.
const FORMER_PLACES_MAX: usize = 16;
/// One order shows a duplicate; the other may be the one that the write replaces.
const DUPLICATES_MAX: usize = 2;
/// A stop matters only if it is among the last things said of its drug.
const STOPS_MAX: usize = 2;
const ORDER_ROWS_PER_SCAN: usize = 256;

pub(super) fn load_chart(
    index: &mut Index<'_>,
    candidate: &Candidate,
    any_zoned: bool,
    context: Context<'_>,
) -> Result<Chart> {
    let (support, scope) = (candidate.support(), index.scope);
    let mut chart = Chart::default();
    for id in support.write.replaces.iter().chain(&support.write.derived_from) {
        chart.cited.extend(Fact::get_in(index.view, scope, *id)?.map(|found| found.record));
    }
    let source = support.proposed_by.as_ref().unwrap_or(&support.source);
    if candidate.has_authority() {
        load_version(index, source, &support.write, &mut chart)?;
    }
    if let Some((document, row)) = support.document().zip(support.row()) {
        let entries = index.view.tagged(Space::Rows.tag(scope, document.0, row.key.0))?;
        chart.same_row = facts(index.view, entries)?.into_iter().max_by_key(|fact| (fact.is_current(), fact.id()));
        chart.row_rejected = !index.view.tagged(Space::RejectedRows.tag(scope, document.0, row.key.0))?.is_empty();
    }
    chart.neighbours = neighbours(index, support, any_zoned)?;
    if candidate.has_authority() {
        chart.find_renamed_version(source, &support.write);
    }
    chart.counterparts = counterparts(index, candidate, context)?;
    Ok(chart)
}

/// Finds the current fact that `source` has given under the write's `record`.
pub(crate) fn load_version(index: &mut Index<'_>, source: &str, write: &Write, chart: &mut Chart) -> Result<()> {
    let Some(record) = &write.record else { return Ok(()) };
    let own = index.record_key(source, record)?;
    let mut entries = index.view.tagged(own)?;
    let Some(name) = RecordName::of(write).filter(|_| write.result_id.is_some()) else {
        chart.same_record = facts(index.view, entries.pop())?.pop();
        return Ok(());
    };
    let tag = index.order_result(source, name)?;
    let mut listed = index.view.tagged(tag)?;
    if listed.len() > DAY_ROWS_MAX {
        // A monitor's order goes on for days. Only its latest results are compared, and those of the same minute.
        let recent = listed.split_off(listed.len() - FACTS_MAX);
        let mut minute = Vec::new();
        for fact in facts(index.view, recent.last().copied())? {
            let slot = index.slot_at(fact.primary(), write.content.when())?;
            minute.extend(Slot::minute_of(slot).last_entries(index.view, DAY_ROWS_MAX)?);
        }
        listed.retain(|entry| minute.contains(entry));
        listed.extend(recent);
    }
    // Format 1 knew a result only by its place in its message, which a correction does not keep.
    for count in (1..=FORMER_PLACES_MAX).filter(|_| write.is_correction()) {
        let tag = index.record_key(source, &RecordName { count, ..name }.to_string())?;
        entries.extend(index.view.tagged(tag)?);
    }
    entries.extend(listed);
    chart.find_version(write, distinct_facts(index.view, entries)?);
    Ok(())
}

/// The facts that could be the same thing, or a version or a rival of it.
fn neighbours(index: &mut Index<'_>, support: &Support, any_zoned: bool) -> Result<Vec<Fact>> {
    let mut entries = same_day(index, support)?;
    let timed_result = support.write.kind() == Kind::Lab && support.when().is_some_and(|when| when.time.is_some());
    let mut elsewhere = Vec::new();
    for (space, could_hold) in [(Space::Labs, support.is_zoned_result()), (Space::ZonedLabs, any_zoned)] {
        if timed_result && could_hold {
            elsewhere.push(Slot::minute_of(index.utc_slot(support, space)?));
        }
    }
    if let Some(probe) = support.stop_key() {
        let tag = index.exposure(&probe)?;
        entries.extend(overlapping_orders(index.view, tag)?);
        elsewhere.push(index.series(Kind::Medication, &support.meaning.series)?);
    }
    if support.may_be_reissue() || (support.row().is_some() && support.write.kind() == Kind::Lab) {
        entries.extend(other_issues(index, support)?);
        entries.sort_unstable();
        entries.dedup();
    }
    for span in elsewhere {
        entries.extend(span.last_entries(index.view, FACTS_MAX)?);
        entries.sort_unstable();
        entries.dedup();
    }
    let mut stops = Vec::new();
    if support.may_follow_its_stop() {
        let latest = index.series(Kind::Medication, &support.meaning.series)?.last_entries(index.view, STOPS_MAX)?;
        stops = facts(index.view, latest.into_iter().filter(|it| !entries.contains(it)))?;
        stops.retain(|stop| stop.primary().may_stop_earlier(support));
    }
    stops.splice(..0, facts(index.view, entries)?);
    Ok(stops)
}

/// The orders and allergies that could conflict with it.
fn counterparts(index: &mut Index<'_>, candidate: &Candidate, context: Context<'_>) -> Result<Vec<Fact>> {
    let mut entries = Vec::new();
    for probe in candidate.conflict_keys(context) {
        let tag = index.exposure(&probe)?;
        match probe {
            ExposureKey::Allergen(_) => entries.extend(Span::of(tag).last_entries(index.view, FACTS_MAX)?),
            ExposureKey::Drug(..) => entries.extend(overlapping_orders(index.view, tag)?),
        }
    }
    for probe in candidate.duplicate_therapy_keys(context) {
        let tag = index.exposure(&probe)?;
        entries.extend(latest_overlapping_orders(index.view, tag)?);
    }
    distinct_facts(index.view, entries)
}

/// Each once, oldest first.
fn distinct_facts(view: &mut View, mut entries: Vec<EntryId>) -> Result<Vec<Fact>> {
    entries.sort_unstable();
    entries.dedup();
    facts(view, entries)
}

fn facts(view: &mut View, entries: impl IntoIterator<Item = EntryId>) -> Result<Vec<Fact>> {
    Ok(Fact::at_each(view, entries)?.into_iter().map(|found| found.record).collect())
}

/// The neighbours in its own series and day.
fn same_day(index: &mut Index<'_>, support: &Support) -> Result<Vec<EntryId>> {
    let tag = index.slot(support)?;
    let mut rows = Slot::day_of(tag).last(index.view, DAY_ROWS_MAX)?;
    let ours = Slot::of(tag);
    let is_result = support.write.kind() == Kind::Lab;
    if rows.len() == DAY_ROWS_MAX {
        rows.extend(Slot::minute_of(tag).last(index.view, FACTS_MAX)?);
        rows.extend(Span::of(tag).last(index.view, FACTS_MAX)?);
    }
    let names_specimen = support.page.is_some() || support.write.accession.is_some();
    let mut wanted: Vec<_> = (rows.iter().map(|(tag, entry)| (Slot::of(*tag), *entry)))
        .filter(|(theirs, _)| ours.minute == theirs.minute || ours.minute == 0 || theirs.minute == 0)
        .filter(|(theirs, _)| {
            let same_minute = ours.minute != 0 && theirs.minute != 0;
            let could_clash =
                ours.unit != theirs.unit || same_minute || ours.versioned || theirs.versioned || names_specimen;
            ours.value == theirs.value || (is_result && could_clash)
        })
        .map(|(theirs, entry)| (ours.value != theirs.value, std::cmp::Reverse(entry)))
        .collect();
    wanted.sort_unstable();
    wanted.dedup();
    let mut entries: Vec<_> = wanted.into_iter().take(FACTS_MAX).map(|(_, entry)| entry.0).collect();
    if is_result && (names_specimen || !rows.is_empty()) {
        let mut past =
            Slot::day_of(Tag { space: Space::SupersededLabs as u8, ..tag }).last(index.view, DAY_ROWS_MAX)?;
        // One with another value may be a reviewer's correction of this row, on another copy.
        past.retain(|(tag, _)| Slot::of(*tag).value == ours.value || support.row().is_some());
        past.sort_by_key(|(tag, _)| Slot::of(*tag).value != ours.value);
        entries.extend(past.into_iter().map(|(_, entry)| entry).take(FACTS_MAX));
    }
    Ok(entries)
}

/// Results of other days that could be an issue of the same one: the nearest with its value, and with another.
fn other_issues(index: &mut Index<'_>, support: &Support) -> Result<Vec<EntryId>> {
    // Only an accession number links two dated final results, so one with none looks only among the rest.
    let space =
        if support.may_be_reissue() || support.write.accession.is_some() { Space::Labs } else { Space::ReissuedLabs };
    let mut days: Vec<_> = support.possible_dates().iter().map(|day| When::parse(&day.to_string())).collect();
    days.extend(days.is_empty().then(|| support.when()));
    let mut found = Vec::new();
    for day in days {
        let own = Tag { space: space as u8, ..index.slot_at(support, day)? };
        let (ours, series) = (Slot::of(own), space.group(index.scope, own.group));
        let mut rows = series.last(index.view, DAY_ROWS_MAX)?;
        if rows.len() == DAY_ROWS_MAX {
            rows.extend(series.before((own, 0)).last(index.view, DAY_ROWS_MAX)?);
            rows.extend(series.after((own, 0)).first(index.view, DAY_ROWS_MAX)?);
            rows.extend(series.first(index.view, FACTS_MAX)?);
        }
        let distance = |theirs: Slot| if theirs.day == 0 { 0 } else { theirs.day.abs_diff(ours.day) };
        let rows = rows.into_iter().map(|(tag, entry)| (Slot::of(tag), entry));
        found.extend(rows.map(|(theirs, entry)| (theirs.value != ours.value, distance(theirs), entry)));
    }
    found.sort_unstable();
    found.dedup();
    let (equal, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|(differs, ..)| !differs);
    Ok([equal, others].into_iter().flat_map(|rows| rows.into_iter().take(FACTS_MAX / 2)).map(|row| row.2).collect())
}

/// The few of [`overlapping_orders`] that end last. Every running order asks for these, so they must cost little.
fn latest_overlapping_orders(view: &mut View, probe: Tag) -> Result<Vec<EntryId>> {
    let (start, end) = (|tag: Tag| tag.item % (1 << 32), probe.item >> 32);
    let span = Span::between(Tag { item: start(probe) << 32, ..probe }, Tag { item: u64::MAX, ..probe });
    let rows = span.last(view, DUPLICATES_MAX)?;
    if rows.len() < DUPLICATES_MAX || rows.iter().all(|(tag, _)| start(*tag) <= end) {
        return Ok(rows.into_iter().filter(|(tag, _)| start(*tag) <= end).map(|(_, entry)| entry).collect());
    }
    Ok(overlapping_orders(view, probe)?.into_iter().rev().take(DUPLICATES_MAX).collect())
}

/// Orders under the probe's key that end after it starts and start before it ends.
fn overlapping_orders(view: &mut View, probe: Tag) -> Result<Vec<EntryId>> {
    let (start, end) = (|tag: Tag| tag.item % (1 << 32), probe.item >> 32);
    let mut span = Span::between(Tag { item: start(probe) << 32, ..probe }, Tag { item: u64::MAX, ..probe });
    let mut entries = Vec::new();
    loop {
        let rows = span.first(view, ORDER_ROWS_PER_SCAN)?;
        entries.extend(rows.iter().filter(|(tag, _)| start(*tag) <= end).map(|(_, entry)| *entry));
        match rows.last() {
            Some(last) if rows.len() == ORDER_ROWS_PER_SCAN && entries.len() < FACTS_MAX => span = span.after(*last),
            _ => break,
        }
    }
    // Both ends, so that the conflict covers as much of the overlap as is known.
    if entries.len() > 2 * FACTS_MAX {
        entries.drain(FACTS_MAX..entries.len() - FACTS_MAX);
    }
    Ok(entries)
}
