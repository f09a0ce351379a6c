//! Seeded sequences of all that people do to a record, compared after each step with a simple model.
//!
//! `CHARTGATE_TEST_SEEDS=0..10000` runs other sequences than the quick set.

mod checks;
mod deciding;
mod model;
mod said;
mod steps;
mod views;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use chartgate_core::{Caller, FactView, Role};
use chartgate_gateway::{Gateway, Item};
use chartgate_store::testing::Scratch;
use fastrand::Rng;

use crate::clinic::Clinic;
use model::Model;

const QUICK_SEEDS: &str = "0..60";
/// Each read and write is several round trips there.
const QUICK_SEEDS_ON_POSTGRES: &str = "60..80";
const STEPS: usize = 16;
const SEQUENCES_PER_STORE: usize = 10;
const FAILURES_SHOWN: usize = 10;

/// One sequence, with patients and sources of its own.
struct Run<'a> {
    gateway: &'a Gateway,
    operator: Caller,
    seed: u64,
    rng: Rng,
    model: Model,
    feeds: [Caller; 2],
    reviewers: [Caller; 2],
    /// The queue as each reviewer last loaded it.
    tabs: [Vec<Item>; 2],
    decisions: Vec<deciding::Decided>,
    /// Each record's facts and queue, as last read.
    facts: [Vec<FactView>; 3],
    queues: [Vec<Item>; 3],
    /// The records that the present step concerns.
    changed: BTreeSet<usize>,
    serial: usize,
    /// What was done. Each line starts with the name of its operation.
    story: Vec<String>,
}

impl<'a> Run<'a> {
    fn new(gateway: &'a Gateway, seed: u64) -> Self {
        let callers = |name: &str, role| [0, 1].map(|at| Caller::new(format!("{name}{at}-s{seed}"), role));
        Self {
            gateway,
            operator: Caller::operator(),
            seed,
            rng: Rng::with_seed(seed),
            model: Model::default(),
            feeds: callers("feed", Role::Authoritative),
            reviewers: callers("desk", Role::Reviewer),
            tabs: Default::default(),
            decisions: Vec::new(),
            facts: Default::default(),
            queues: Default::default(),
            changed: BTreeSet::new(),
            serial: 10,
            story: Vec::new(),
        }
    }

    fn play(&mut self) {
        self.register();
        // Most sequences dwell on documents or on orders, so that steps meet.
        let theme = self.rng.usize(..3);
        while self.story.len() < STEPS {
            self.any_step(theme);
            // The other views cost more than the steps do, so they take turns.
            let view = Self::VIEWS[(self.seed as usize + self.story.len()) % Self::VIEWS.len()];
            for record in std::mem::take(&mut self.changed) {
                self.check(record, &[view]);
            }
        }
        for record in 0..3 {
            self.check(record, &Self::VIEWS);
            self.check_privacy(record);
        }
    }

    fn patient(&self, home: usize) -> String {
        format!("p{home}-s{}", self.seed)
    }

    fn next_serial(&mut self) -> usize {
        self.serial += 1;
        self.serial
    }

    fn tell(&mut self, home: usize, line: String) {
        self.changed.insert(self.model.record(home));
        self.story.push(format!("{line} [p{home}]"));
    }
}

#[test]
fn the_record_follows_from_what_stands() {
    let quick = if Scratch::new().unwrap().config.database.is_some() { QUICK_SEEDS_ON_POSTGRES } else { QUICK_SEEDS };
    let seeds = std::env::var("CHARTGATE_TEST_SEEDS").unwrap_or_else(|_| quick.into());
    let (first, end) = seeds.split_once("..").expect("seeds look like 0..10000");
    let seeds = Vec::from_iter(first.parse::<u64>().unwrap()..end.parse().unwrap());
    let (mut failures, mut done) = (Vec::new(), BTreeMap::<String, usize>::new());
    for seeds in seeds.chunks(SEQUENCES_PER_STORE) {
        let clinic = Clinic::new();
        for &seed in seeds {
            let mut run = Run::new(&clinic.gateway, seed);
            if catch_unwind(AssertUnwindSafe(|| run.play())).is_err() {
                eprintln!("seed {seed} failed after:\n  {}", run.story.join("\n  "));
                failures.push(seed);
                assert!(failures.len() < FAILURES_SHOWN, "stopped after the seeds {failures:?} failed");
            }
            for operation in run.story.iter().filter_map(|line| line.split(' ').next()) {
                *done.entry(operation.to_owned()).or_default() += 1;
            }
        }
        clinic.assert_verifies();
    }
    println!("{} sequences: {done:?}", seeds.len());
    assert!(failures.is_empty(), "the seeds {failures:?} failed");
    let all = "file copy refile answer accept send resend derive propose stop correct withdraw approve reject keep \
               resolve stale undo recall-document recall-source recheck move merge unmerge erase-document erase-patient";
    let missing = Vec::from_iter(all.split_whitespace().filter(|operation| !done.contains_key(*operation)));
    assert!(seeds.len() < 60 || missing.is_empty(), "no sequence did {missing:?}");
}
