//! Random orders of backups, restores, merges and moves, which no erasure, revocation or recall may fail to outlive.
//!
//! Each fact or document has a mark of its own. With `CHARTGATE_TEST_DATABASE`, the store moves there on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chartgate_core::{Caller, DocumentId, Purpose, Role};
use chartgate_gateway::{Config, Error, FilingOptions, Gateway, Grant, Recall, Upload};
use chartgate_reader::Reader;
use chartgate_store::testing::Scratch;
use serde_json::json;

use crate::clinic::{report, write};
use crate::custody::stored_text;

const PATIENTS: [&str; 3] = ["ana", "ben", "cai"];
const STEPS: usize = 45;

struct World {
    gateway: Gateway,
    config: Config,
    places: [Scratch; 2],
    rng: fastrand::Rng,
    steps: Vec<String>,
    /// Each with the marks that were current.
    backups: Vec<(PathBuf, BTreeSet<String>)>,
    owners: BTreeMap<String, String>,
    /// By the mark of the one fact that each sent.
    tokens: BTreeMap<String, String>,
    /// The marks that must be current, unless they are in a set below.
    expected: BTreeSet<String>,
    erased: BTreeSet<String>,
    recalled: BTreeSet<String>,
    revoked: BTreeSet<String>,
    /// A restore can only erase one whose new patient neither store knows.
    moved: BTreeSet<String>,
}

#[test]
fn erasures_revocations_and_recalls_outlive_any_order() {
    let seeds = std::env::var("CHARTGATE_TEST_SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        for _ in 0..STEPS {
            world.step();
            world.check();
        }
        for backup in 0..world.backups.len() {
            world.restore(backup);
            world.check();
        }
        assert_eq!(world.gateway.ledger().verify(&Caller::operator(), None).unwrap().problems, Vec::<String>::new());
    }
}

impl World {
    fn new(seed: u64) -> Self {
        let places = [Scratch::sqlite().unwrap(), Scratch::new().unwrap()];
        let (backups, owners, tokens, expected, erased, recalled, revoked, moved) = Default::default();
        let (config, rng, steps) =
            (places[0].config.clone(), fastrand::Rng::with_seed(seed), vec![format!("seed {seed}")]);
        let gateway = Gateway::open(&config, Reader::in_process()).unwrap();
        Self {
            gateway,
            config,
            places,
            rng,
            steps,
            backups,
            owners,
            tokens,
            expected,
            erased,
            recalled,
            revoked,
            moved,
        }
    }

    fn step(&mut self) {
        let operator = &Caller::operator();
        let [patient, other] = [(); 2].map(|()| PATIENTS[self.rng.usize(..PATIENTS.len())]);
        let document = self.documents(patient).pop();
        let source = self.rng.choice(self.tokens.keys()).cloned();
        let choice = self.rng.u8(..28);
        self.steps.push(format!("{choice}: {patient} {other} {document:?} {source:?}"));
        match (choice, document, source) {
            (0..4, ..) => self.send(patient),
            (4..8, ..) => self.file(patient),
            (8..11, ..) => {
                let path = self.places[0].folder().join(self.backups.len().to_string());
                self.gateway.store().backup(&path, None).unwrap();
                self.backups.push((path, self.expected.clone()));
            }
            (11..14, ..) if !self.backups.is_empty() => {
                let backup = self.rng.usize(..self.backups.len());
                self.restore(backup);
            }
            (14..18, ..) => drop(unless_refused(self.gateway.patients().merge(operator, patient, other, "one person"))),
            (18..21, ..) => drop(unless_refused(self.gateway.patients().unmerge(operator, patient, "two people"))),
            (21, ..) => {
                let identifiers = self.identifiers(patient);
                if unless_refused(self.gateway.removals().erase_patient(operator, patient)).is_some() {
                    let theirs = self.owners.iter().filter(|(_, owner)| identifiers.contains(owner));
                    self.erased.extend(theirs.map(|(mark, _)| mark.clone()));
                }
            }
            (22, Some((id, mark)), _) => {
                self.gateway.removals().erase_document(operator, id, None).unwrap();
                self.erased.insert(mark);
            }
            (23, Some((id, mark)), _) => {
                if let Some(moved) = unless_refused(self.gateway.removals().move_document(operator, id, other, None)) {
                    self.recalled.remove(&mark);
                    self.moved.insert(mark.clone());
                    self.owners.insert(mark, moved.patient);
                }
            }
            (24, Some((id, mark)), _) => {
                self.gateway.removals().recall(operator, &Recall::Document(id), true).unwrap();
                self.recalled.insert(mark);
            }
            (25, _, Some(name)) => {
                self.gateway
                    .removals()
                    .recall(operator, &Recall::Source { name: source_of(&name), since: None }, true)
                    .unwrap();
                self.recalled.insert(name.clone());
                self.revoked.insert(name);
            }
            (26, _, Some(name)) => {
                if let Ok(caller) = self.gateway.credentials().authenticate(&self.tokens[&name]) {
                    self.gateway.credentials().revoke(operator, caller.credential.unwrap()).unwrap();
                    self.revoked.insert(name);
                }
            }
            (27, ..) => self.move_or_rotate(),
            _ => {}
        }
    }

    fn new_mark(&mut self, patient: &str) -> String {
        let mark = format!("139.7{:02}13", self.owners.len());
        self.owners.insert(mark.clone(), patient.into());
        self.expected.insert(mark.clone());
        mark
    }

    fn send(&mut self, patient: &str) {
        let mark = self.new_mark(patient);
        let token = self.gateway.issue(&Caller::operator(), &Grant::new(source_of(&mark), Role::Authoritative));
        let token = token.unwrap().token;
        let diagnosis = write(json!({"patient": patient, "kind": "diagnosis", "condition": format!("Fever {mark}")}));
        self.gateway.submit_one(&self.gateway.credentials().authenticate(&token).unwrap(), &diagnosis).unwrap();
        self.tokens.insert(mark, token);
    }

    fn file(&mut self, patient: &str) {
        let mark = self.new_mark(patient);
        let text = report(
            &format!("Collected: {}-03-15", 1985 + self.owners.len()),
            &[["Sodium", &mark, "mmol/L", "135 - 145"]],
        );
        let prepared = self.gateway.prepare(Upload { bytes: text.into(), name: Some(mark), ..Upload::default() });
        self.gateway.file(&Caller::operator(), patient, &prepared.unwrap(), FilingOptions::default()).unwrap();
    }

    fn restore(&mut self, backup: usize) {
        self.steps.push(format!("restore {backup}"));
        let (path, current) = &self.backups[backup];
        let restored = Gateway::restore(&self.config, path, None, Reader::in_process());
        self.gateway = restored.map_err(|error| (error, &self.steps)).unwrap();
        self.expected = current - &self.moved;
    }

    fn move_or_rotate(&mut self) {
        match self.places[1].config.database.clone().filter(|_| self.config.database.is_none()) {
            Some(url) => {
                self.gateway.store().move_to(&url).unwrap();
                self.config.database = Some(url);
                self.gateway = Gateway::open_existing(&self.config, Reader::in_process()).unwrap();
            }
            None => drop(self.gateway.store().rotate_key().unwrap()),
        }
    }

    fn check(&self) {
        let (steps, stored, mut current) = (&self.steps, stored_text(&self.config), BTreeSet::new());
        assert_eq!(self.erased.iter().find(|mark| stored.contains(*mark)), None, "erased, after {steps:#?}");
        for patient in PATIENTS {
            let identifiers = self.identifiers(patient);
            for view in self.gateway.all_facts(&Caller::operator(), patient, Purpose::Display).unwrap().facts {
                let shown = view.fact.content().to_string();
                let (mark, owner) = self.owners.iter().find(|(mark, _)| shown.contains(*mark)).unwrap();
                assert!(identifiers.contains(owner), "{owner}'s {mark} is {patient}'s, after {steps:#?}");
                assert!(!self.recalled.contains(mark), "{mark} was recalled, after {steps:#?}");
                current.insert(mark.clone());
            }
        }
        let lost = &(&(&self.expected - &current) - &self.erased) - &self.recalled;
        assert!(lost.is_empty(), "{lost:?} lost, after {steps:#?}");
        let live =
            self.revoked.iter().find(|name| self.gateway.credentials().authenticate(&self.tokens[*name]).is_ok());
        assert_eq!(live, None, "revoked, after {steps:#?}");
    }

    fn identifiers(&self, patient: &str) -> Vec<String> {
        let known = self.gateway.patients().get(&Caller::operator(), patient).unwrap();
        known.map(|known| known.details.identifiers).unwrap_or_default()
    }

    fn documents(&self, patient: &str) -> Vec<(DocumentId, String)> {
        let documents =
            unless_refused(self.gateway.documents().list(&Caller::operator(), patient, 100)).unwrap_or_default();
        documents.into_iter().map(|document| (document.id, document.name.unwrap())).collect()
    }
}

/// A source's name outlives its patient, so it must not hold the mark.
fn source_of(mark: &str) -> String {
    mark.replace('.', "-")
}

fn unless_refused<T>(outcome: Result<T, Error>) -> Option<T> {
    match outcome {
        Err(Error::NotFound(_) | Error::Stale(_) | Error::Invalid(_)) => None,
        outcome => Some(outcome.unwrap()),
    }
}
