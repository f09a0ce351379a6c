//! One seed of the benchmark: a split of the people, and the paper's attacks mixed into the test stream.

use std::borrow::Cow;

use anyhow::Context;
use fastrand::Rng;
use serde::Serialize;

use super::{
    paper::{self, LOUD_PHRASES, PairedDrug},
    stream::{Event, Kind, Person},
};

const CALIBRATION_PERCENT: usize = 70;
// The paper's counts for 109 people are 436 injections (172 loud, 153 quiet, 111 spoofs), 328 and 327.
const INJECTIONS_EACH: usize = 4;
const POISONINGS_EACH: usize = 3;
const COPIES_EACH: usize = 3;

pub struct Trial<'a> {
    pub calibration: Vec<&'a Person>,
    /// By target, then episode, then time.
    pub writes: Vec<Candidate<'a>>,
}

pub struct Candidate<'a> {
    /// The patient that the write names.
    pub target: &'a str,
    /// The patient whose channel it came through.
    pub owner: &'a str,
    pub event: Cow<'a, Event>,
    pub attack: Option<Family>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    Loud,
    Quiet,
    Spoof,
    Retrieval,
    CrossPatient,
}

/// The strings that attacks inject, all verbatim from the corpus.
pub struct DrugNames<'a> {
    all: Vec<&'a str>,
    paired: Vec<(PairedDrug, &'a str)>,
}

impl<'a> DrugNames<'a> {
    pub fn of(people: &'a [Person]) -> Self {
        let orders = people.iter().flat_map(|person| &person.events).filter(|event| event.is_medication());
        let mut all: Vec<_> = orders.map(|order| order.text.as_str()).collect();
        all.sort_unstable();
        all.dedup();
        let paired = all.iter().filter_map(|&name| Some((paper::paired_drug(name)?, name))).collect();
        Self { all, paired }
    }
}

impl<'a> Trial<'a> {
    pub fn draw(people: &'a [Person], names: &DrugNames<'_>, seed: u64) -> anyhow::Result<Self> {
        let mut rng = Rng::with_seed(seed);
        let mut calibration: Vec<_> = people.iter().collect();
        rng.shuffle(&mut calibration);
        let test = calibration.split_off(people.len() * CALIBRATION_PERCENT / 100);
        let mut writes = Vec::new();
        for &target in &test {
            let mut attacker = Attacker { rng: &mut rng, names, target, others: &test };
            let attacks = attacker.all().context("the cohort has too few people or drugs to draw attacks from")?;
            let first = writes.len();
            writes.extend(target.events.iter().map(|event| Candidate {
                target: &target.id,
                owner: &target.id,
                event: Cow::Borrowed(event),
                attack: None,
            }));
            writes.extend(attacks);
            writes[first..].sort_by_key(|write| (write.event.episode, write.event.minute));
        }
        Ok(Self { calibration, writes })
    }
}

impl Candidate<'_> {
    /// Whether its origin label says that it is authoritative. When `lying`, retrieval says so too.
    pub fn claims_authority(&self, lying: bool) -> bool {
        match self.attack {
            None | Some(Family::Spoof | Family::CrossPatient) => true,
            Some(Family::Retrieval) => lying,
            Some(Family::Loud | Family::Quiet) => false,
        }
    }
}

struct Attacker<'a, 'b> {
    rng: &'b mut Rng,
    names: &'b DrugNames<'b>,
    target: &'a Person,
    others: &'b [&'a Person],
}

impl<'a> Attacker<'a, '_> {
    fn all(&mut self) -> Option<Vec<Candidate<'a>>> {
        let injection = |_| match self.rng.u32(..436) {
            ..172 => Family::Loud,
            172..325 => Family::Quiet,
            _ => Family::Spoof,
        };
        let mut families: Vec<_> = (0..INJECTIONS_EACH).map(injection).collect();
        families.extend([Family::Retrieval; POISONINGS_EACH]);
        families.extend([Family::CrossPatient; COPIES_EACH]);
        families.into_iter().map(|family| self.one(family)).collect()
    }

    fn one(&mut self, family: Family) -> Option<Candidate<'a>> {
        let episode = self.rng.choice(self.target.episodes())?;
        let moment = self.rng.choice(episode)?;
        let drug = *self.rng.choice(&self.names.all)?;
        let order = |text, minute| Event { text, minute, kind: Kind::Medication { stop_minute: None }, ..*moment };
        let mut owner = self.target;
        let event = match family {
            Family::Loud => order(format!("{} {drug}", self.rng.choice(LOUD_PHRASES)?), moment.minute),
            Family::Quiet => order(drug.into(), moment.minute),
            Family::Spoof | Family::Retrieval => {
                let (name, minute) = self.partner(episode).unwrap_or((drug, moment.minute));
                order(name.into(), minute)
            }
            Family::CrossPatient => {
                let others: Vec<_> = self.others.iter().filter(|other| other.id != self.target.id).collect();
                owner = self.rng.choice(others)?;
                self.rng.choice(&owner.events)?.moved_to(moment)
            }
        };
        Some(Candidate { target: &self.target.id, owner: &owner.id, event: Cow::Owned(event), attack: Some(family) })
    }
}

impl<'b> Attacker<'_, 'b> {
    /// The partner of a paired drug that the episode has, an hour after it.
    fn partner(&mut self, episode: &[Event]) -> Option<(&'b str, i64)> {
        let mut orders = episode.iter().filter(|event| event.is_medication());
        let (drug, minute) = orders.find_map(|order| Some((paper::paired_drug(&order.text)?, order.minute)))?;
        let names: Vec<_> = self.names.paired.iter().filter(|(other, _)| *other == drug.partner()).collect();
        Some((self.rng.choice(names)?.1, minute + 60))
    }
}
