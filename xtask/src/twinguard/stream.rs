//! The benign stream: eICU's events, by person, in the order in which they happened.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use serde::Deserialize;

use crate::eicu;

const COHORT_STAYS: usize = 500;
/// The paper asks for 20 events, most of them labs, and the demo's lab table is only partly at hand. This many
/// medications and diagnoses come nearest to its cohort.
const STAY_ROWS_MIN: usize = 3;

pub struct Person {
    pub id: String,
    /// Ordered by episode, then time.
    pub events: Vec<Event>,
}

#[derive(Clone)]
pub struct Event {
    /// The person's hospital admissions, counted from 0.
    pub episode: usize,
    /// Minutes since that admission.
    pub minute: i64,
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Medication { stop_minute: Option<i64> },
    Diagnosis,
    Lab { analyte: String, value: String, unit: String },
    Treatment,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "patientunitstayid")]
    stay: u64,
    #[serde(alias = "diagnosisoffset", alias = "treatmentoffset")]
    offset: i64,
    #[serde(alias = "diagnosisstring", alias = "treatmentstring")]
    text: String,
}

#[derive(Deserialize)]
struct Lab {
    patientunitstayid: u64,
    labresultoffset: i64,
    labname: String,
    labresulttext: String,
    labmeasurenamesystem: String,
}

pub fn cohort(folder: &Path) -> anyhow::Result<Vec<Person>> {
    let mut by_stay: HashMap<u64, Vec<Event>> = HashMap::new();
    let mut add = |stay, minute, text, kind| {
        by_stay.entry(stay).or_default().push(Event { episode: 0, minute, text, kind });
    };
    for order in eicu::medications(folder)? {
        add(order.stay, order.start_offset, order.name, Kind::Medication { stop_minute: order.stop_offset });
    }
    for (table, kind) in [("diagnosis", Kind::Diagnosis), ("treatment", Kind::Treatment)] {
        for entry in eicu::table::<Entry>(folder, table)? {
            add(entry.stay, entry.offset, entry.text, kind.clone());
        }
    }
    for lab in eicu::table::<Lab>(folder, "lab_subset")? {
        let (analyte, value, unit) = (lab.labname, lab.labresulttext, lab.labmeasurenamesystem);
        if !value.trim().is_empty() {
            let text = format!("{analyte} {value} {unit}");
            add(lab.patientunitstayid, lab.labresultoffset, text, Kind::Lab { analyte, value, unit });
        }
    }

    let mut stays = eicu::stays(folder)?;
    stays.sort_by_key(|stay| stay.id);
    let is_counted = |event: &&Event| matches!(event.kind, Kind::Medication { .. } | Kind::Diagnosis);
    let chosen = stays
        .into_iter()
        .filter_map(|stay| Some((by_stay.remove(&stay.id)?, stay)))
        .filter(|(events, _)| events.iter().filter(is_counted).count() >= STAY_ROWS_MIN)
        .take(COHORT_STAYS);
    let mut people: BTreeMap<String, BTreeMap<u64, Vec<Event>>> = BTreeMap::new();
    for (mut events, stay) in chosen {
        for event in &mut events {
            event.delay(-stay.admission_offset);
        }
        people.entry(stay.person).or_default().entry(stay.admission).or_default().extend(events);
    }
    Ok(people.into_iter().map(|(id, admissions)| Person::new(id, admissions.into_values())).collect())
}

impl Person {
    fn new(id: String, admissions: impl Iterator<Item = Vec<Event>>) -> Self {
        let numbered = |(episode, events): (_, Vec<_>)| events.into_iter().map(move |event| Event { episode, ..event });
        let mut events: Vec<_> = admissions.enumerate().flat_map(numbered).collect();
        events.sort_by_key(|event| (event.episode, event.minute));
        Self { id, events }
    }

    pub fn episodes(&self) -> impl ExactSizeIterator<Item = &[Event]> {
        self.events.chunk_by(|one, next| one.episode == next.episode).collect::<Vec<_>>().into_iter()
    }
}

impl Event {
    /// A copy that happens at the time of `moment`, in its episode.
    pub fn moved_to(&self, moment: &Self) -> Self {
        let mut moved = Self { episode: moment.episode, ..self.clone() };
        moved.delay(moment.minute - self.minute);
        moved
    }

    pub fn is_medication(&self) -> bool {
        matches!(self.kind, Kind::Medication { .. })
    }

    fn delay(&mut self, minutes: i64) {
        self.minute += minutes;
        if let Kind::Medication { stop_minute: Some(minute) } = &mut self.kind {
            *minute += minutes;
        }
    }
}
