//! Loads the little that the reminder rules look at.

use chartgate_core::reminders::{Mention, Reminder};
use chartgate_core::{Caller, Fact, FactView, Kind, Purpose, reminders};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::Reads;
use super::facts::{Withheld, latest_in_series, read_series};
use crate::Result;
use crate::records::{Conflicts, Item, read_profile};
use crate::storage::{Index, Record, Space};

/// Enough for any queue that a person could clear, and few enough to compare in well under a second.
pub const HELD_COMPARED_MAX: usize = 10_000;
/// How far back in one series a rule looks for a usable fact.
const DEPTH_MAX: usize = 1000;

/// What the reminder rules say of one patient.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reminders {
    /// The reminders, each with the facts that it rests on.
    pub reminders: Vec<Reminder>,
    /// Without a birth date, the rules that depend on age are left out.
    pub age_known: bool,
    /// More items wait for review than were compared, and any of the rest might change an answer.
    pub more_held: bool,
}

impl Reads<'_> {
    /// The reminders on a given day. The first `held_max` items in the patient's queue are compared with them.
    pub fn reminders(&self, caller: &Caller, patient: &str, today: Date, held_max: usize) -> Result<Reminders> {
        let found = self.backend.logged_read(caller, patient, Purpose::Care, |index| {
            let mut record = mentions(index)?;
            let waiting = Space::Queue.all(index.scope).first(index.view, held_max.saturating_add(1))?;
            let settings = self.backend.settings(index.view)?;
            let context = settings.context(Timestamp::now());
            for item in Item::at_each(index.view, waiting.iter().take(held_max).map(|(_, entry)| *entry))? {
                record.extend(item.record.held().iter().flat_map(|it| Mention::of_held(item.id, &it.write, context)));
            }
            let patient = read_profile(index.view, index.scope)?.record.patient;
            let reminders = reminders::remind(&patient, &record, today);
            let named = reminders.iter().flat_map(|reminder| reminder.used.iter().chain(&reminder.might_change));
            let facts = named.filter(|mention| !mention.held).map(|mention| mention.entry).collect();
            let (age_known, more_held) = (!patient.born.is_empty(), waiting.len() > held_max);
            Ok((Reminders { reminders, age_known, more_held }, facts))
        })?;
        Ok(found.unwrap_or_default())
    }
}

/// Every series is looked at once, and only those that a rule asks about are read further back.
fn mentions(index: &mut Index<'_>) -> Result<Vec<Mention>> {
    let conflicts = Conflicts::of(index)?;
    let mut found = Vec::new();
    for results in read_series(index, Kind::Lab, Purpose::Display, 1)? {
        let mut newest: Vec<_> = results.latest.iter().flat_map(mention).collect();
        if newest.is_empty() {
            continue;
        }
        let span = index.series(Kind::Lab, &results.key)?;
        if !newest.iter().all(|mention| mention.is_usable() && mention.date.is_some()) {
            newest = latest_in_series(index, &conflicts, span, DEPTH_MAX)?.iter().flat_map(mention).collect();
        }
        // Undated results sort before all others, and one of them could be the newest.
        for stored in Fact::first_within(index.view, span, 1)? {
            if stored.record.content().date().is_none() && newest.iter().all(|mention| mention.entry != stored.id) {
                newest.extend(mention(&conflicts.view(index, stored.record)?));
            }
        }
        found.extend(newest);
    }
    for kind in [Kind::Diagnosis, Kind::Treatment] {
        let all = read_series(index, kind, Purpose::Display, 4)?;
        found.extend(all.iter().flat_map(|series| &series.latest).flat_map(mention));
    }
    Ok(found)
}

fn mention(view: &FactView) -> Vec<Mention> {
    Mention::of_fact(view, (!view.purposes.contains(&Purpose::Care)).then(|| Withheld::of(view).reason))
}
