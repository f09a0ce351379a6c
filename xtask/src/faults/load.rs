//! Clients that send each write until it is acknowledged, and the audit of what they were told.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::site::Site;

const CLIENTS: usize = 8;
const LAB_PATIENTS: u64 = 20;
/// They interact, so whichever is decided second must open a conflict.
const DRUGS: [&str; 2] = ["warfarin", "apixaban"];
/// Every this many writes are sent once more at the end.
const REPEAT_EVERY: usize = 10;

pub struct Load<'a> {
    site: &'a Site,
    next: AtomicU64,
    stopped: AtomicBool,
    retried: AtomicU64,
    /// Each write with its decision.
    answers: Mutex<Vec<(Value, Value)>>,
}

impl<'a> Load<'a> {
    /// Keeps the gateways busy while `faults` runs, which must leave them up.
    pub fn run(site: &'a Site, faults: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        let (next, stopped, retried, answers) = Default::default();
        let load = Self { site, next, stopped, retried, answers };
        std::thread::scope(|threads| {
            let client = || load.client().inspect_err(|_| load.stopped.store(true, Relaxed));
            let clients = [(); CLIENTS].map(|()| threads.spawn(client));
            let outcome = faults(&load);
            load.stopped.store(true, Relaxed);
            let clients = clients.into_iter().try_for_each(joined);
            outcome
                .map_err(|error| clients.as_ref().err().map(|cause| anyhow!("{error}; {cause}")).unwrap_or(error))
                .and(clients)
        })?;
        Ok(load)
    }

    pub fn acknowledged(&self) -> usize {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// Every write was sent until acknowledged, so the record must hold each exactly once.
    pub fn audit(&self) -> Result<String> {
        let answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut patients = BTreeMap::<_, Vec<_>>::new();
        for answer in &answers {
            patients.entry(answer.0["patient"].as_str().context("no patient")?).or_default().push(answer);
        }
        let mut races = 0;
        for (patient, answers) in patients {
            let mut stored: Vec<_> = self.site.facts(patient, "display")?.iter().map(|fact| gist(fact, fact)).collect();
            let mut told: Vec<_> = answers.iter().map(|(write, decision)| gist(write, decision)).collect();
            stored.sort();
            told.sort();
            ensure!(stored == told, "{patient} has {stored:?}, but was acknowledged {told:?}");
            if answers[0].0["kind"] == "medication" {
                let warned =
                    answers.iter().filter(|(_, decision)| decision["findings"].to_string().contains("drug-conflict"));
                ensure!(warned.count() == 1, "the conflict of {patient} was not found exactly once: {answers:?}");
                // The conflict is an entry of its own: without it, the decision would be only half stored.
                ensure!(self.site.facts(patient, "care")?.is_empty(), "the conflict of {patient} is not open");
                races += 1;
            }
        }
        for (write, first) in answers.iter().step_by(REPEAT_EVERY) {
            let again = self.deliver(0, write)?;
            ensure!(again["entry"] == first["entry"], "{write} was answered {first}, and then {again}");
        }
        let (writes, retried, entries) = (answers.len(), self.retried.load(Relaxed), self.site.verify()?);
        ensure!(races > 0 && retried > 0, "the faults met no load");
        Ok(format!(
            "{writes} acknowledged writes ({retried} sent again) are stored once each, \
             {races} racing conflicts were found, and {entries} entries verify"
        ))
    }

    fn client(&self) -> Result<()> {
        while !self.has_stopped() {
            let serial = self.next.fetch_add(1, Relaxed);
            let result = lab(&format!("lab-{}", serial % LAB_PATIENTS), serial);
            let drug = |drug| json!({"id": drug, "patient": format!("race-{serial}"), "kind": "medication", "drug": drug, "start": "2024-01-02"});
            let writes = match serial % 8 {
                0 => DRUGS.map(drug).to_vec(),
                // The same write through both gateways at once.
                1 => vec![result.clone(), result],
                _ => vec![result],
            };
            let mut answers = std::thread::scope(|threads| {
                let send = |(at, write): (usize, Value)| threads.spawn(move || Ok((self.deliver(at, &write)?, write)));
                let sent: Vec<_> = (serial as usize / 8..).zip(writes).map(send).collect();
                sent.into_iter()
                    .map(|sent| joined(sent).map(|(decision, write)| (write, decision)))
                    .collect::<Result<Vec<_>>>()
            })?;
            answers.dedup_by(|a, b| a.0 == b.0 && a.1["entry"] == b.1["entry"]);
            self.answers.lock().unwrap_or_else(PoisonError::into_inner).extend(answers);
        }
        Ok(())
    }

    /// Tries the gateways in turn, from the one at `first`.
    fn deliver(&self, first: usize, write: &Value) -> Result<Value> {
        let started = Instant::now();
        for at in (first..).take_while(|_| started.elapsed() < super::PATIENCE) {
            match self.site.post(at % self.site.gateways(), write) {
                Some((200, decision)) if decision["verdict"] == "admit" => {
                    self.retried.fetch_add(u64::from(at > first), Relaxed);
                    return Ok(decision);
                }
                None | Some((503, _)) => std::thread::sleep(Duration::from_millis(5)),
                Some((status, body)) => bail!("{write} got {status} {body}; {}", self.site.last_logged()),
            }
        }
        bail!("{write} was never acknowledged")
    }
}

/// A result that no other serial number repeats or contradicts.
pub fn lab(patient: &str, serial: u64) -> Value {
    let collected = jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0) + jiff::SignedDuration::from_mins(serial as i64 * 7);
    json!({
        "id": serial.to_string(), "patient": patient, "kind": "lab", "analyte": "Sodium",
        "value": format!("140.{serial:07}"), "unit": "mmol/L", "collected": format!("{collected}Z"),
    })
}

/// A fact's id with what it says.
fn gist(content: &Value, identified: &Value) -> String {
    format!("{} {} {}", identified["fact"], content["value"], content["drug"])
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("a client panicked"))?
}
