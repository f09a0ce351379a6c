//! Kills the server at seeded moments under load, and checks that nothing acknowledged is lost or doubled.
//!
//! Under `.ci/with-postgres` there are two gateways, and the database is also stopped without warning.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};

use crate::served::{Program, Served, client, output};

/// Clients work in pairs: each pair sends the two sides of one conflict for one patient after another.
const PAIRS: usize = 4;
const DRUGS: [&str; 2] = ["warfarin", "apixaban"];
const RETRY_PAUSE: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "target/release/chartgate")]
    program: PathBuf,
    #[arg(long, default_value_t = 200)]
    kills: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Trial {
    urls: RwLock<Vec<String>>,
    token: String,
    done: AtomicBool,
    retries: AtomicU64,
}

/// A patient, and the decision that each drug's write was answered with.
type Acknowledged = (String, [Value; 2]);

pub fn run(args: Args) -> Result<()> {
    let scratch = Scratch::new()?;
    let program = Program { path: &args.program, store: &scratch.config };
    let token = program.token("authoritative")?;
    let count = if scratch.config.database.is_some() { 2 } else { 1 };
    let mut gateways = (0..count).map(|_| program.serve(None)).collect::<Result<Vec<_>>>()?;
    let urls = RwLock::new(gateways.iter().map(|gateway| gateway.url.clone()).collect());
    let trial = Trial { urls, token, done: AtomicBool::new(false), retries: AtomicU64::new(0) };
    let acknowledged = scope(|threads| {
        let trial = &trial;
        let pairs: Vec<_> = (0..PAIRS).map(|pair| threads.spawn(move || trial.race(pair))).collect();
        let disturbed = trial.disturb(&args, program, &mut gateways);
        trial.done.store(true, Relaxed);
        disturbed?;
        pairs.into_iter().map(|pair| pair.join().ok().context("a client panicked")?).collect::<Result<Vec<_>>>()
    })?
    .concat();
    ensure!(acknowledged.len() >= PAIRS, "the clients got nothing done");
    for (patient, decisions) in &acknowledged {
        check(&gateways[0], &trial.token, patient, decisions)
            .with_context(|| format!("seed {}, {patient}", args.seed))?;
    }
    program.run(&["verify"])?;
    println!(
        "{} kills of {count} gateway(s): {} writes acknowledged after {} retries; \
         none lost, none doubled, every conflict found, and the store verifies",
        args.kills,
        2 * acknowledged.len(),
        trial.retries.load(Relaxed)
    );
    Ok(())
}

impl Trial {
    fn disturb(&self, args: &Args, program: Program<'_>, gateways: &mut [Served]) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(args.seed);
        for kill in 0..args.kills {
            sleep(Duration::from_micros(random.u64(10_000..120_000)));
            let victim = random.usize(..gateways.len());
            gateways[victim].process.kill();
            gateways[victim] = program.serve(None)?;
            self.urls.write().ok().context("a client panicked")?[victim].clone_from(&gateways[victim].url);
            if kill == args.kills / 2 && program.store.database.is_some() {
                self.outage(gateways)?;
            }
        }
        Ok(())
    }

    fn outage(&self, gateways: &[Served]) -> Result<()> {
        let control = std::env::var("CHARTGATE_TEST_PG_CTL").context("run this under .ci/with-postgres")?;
        let status = |gateway: &Served, path| match gateway.get(path, &self.token).map_err(anyhow::Error::downcast) {
            Ok(_) => 200,
            Err(Ok(ureq::Error::StatusCode(status))) => status,
            Err(_) => 0,
        };
        output(Command::new(&control).args(["stop", "--mode", "immediate"]))?;
        for gateway in gateways {
            let statuses = ["/livez", "/healthz", "/v1/patients/p0-0/facts"].map(|path| status(gateway, path));
            ensure!(statuses == [200, 503, 503], "without its database, a gateway answered {statuses:?}");
        }
        ensure!(Command::new(&control).arg("start").status()?.success(), "the database did not start again");
        for gateway in gateways {
            until(|| Ok((status(gateway, "/healthz") == 200).then_some(()))).context("a gateway did not recover")?;
        }
        println!("The database was stopped: callers got 503, and both gateways recovered without a restart");
        Ok(())
    }

    fn race(&self, pair: usize) -> Result<Vec<Acknowledged>> {
        let (agents, mut acknowledged) = ([client(), client()], Vec::new());
        while !self.done.load(Relaxed) {
            let patient = format!("p{pair}-{}", acknowledged.len());
            let (first, second) = scope(|threads| {
                let second = threads.spawn(|| self.insist(&agents[1], &patient, 1));
                (self.insist(&agents[0], &patient, 0), second.join())
            });
            acknowledged.push((patient, [first?, second.ok().context("a client panicked")??]));
        }
        Ok(acknowledged)
    }

    /// Sends one write, to its side's gateway, until it is answered.
    fn insist(&self, agent: &ureq::Agent, patient: &str, side: usize) -> Result<Value> {
        let drug = DRUGS[side];
        let write =
            json!({ "id": drug, "patient": patient, "kind": "medication", "drug": drug, "start": "2024-03-01" });
        until(|| {
            let url = self.urls.read().ok().map(|urls| format!("{}/v1/writes", urls[side % urls.len()]));
            let request = agent.post(url.unwrap_or_default()).header("authorization", format!("Bearer {}", self.token));
            match request.send_json(&write).and_then(|answer| answer.into_body().read_json()) {
                Ok(decision) => return Ok(Some(decision)),
                Err(ureq::Error::StatusCode(status)) if status != 503 => bail!("a write got {status}"),
                Err(_) => self.retries.fetch_add(1, Relaxed),
            };
            Ok(None)
        })
    }
}

fn until<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match attempt()? {
            Some(result) => return Ok(result),
            None => sleep(RETRY_PAUSE),
        }
    }
    bail!("no answer came in {PATIENCE:?}")
}

fn check(gateway: &Served, token: &str, patient: &str, decisions: &[Value; 2]) -> Result<()> {
    let page: Value = serde_json::from_str(&gateway.get(&format!("/v1/patients/{patient}/facts"), token)?)?;
    let facts: HashMap<_, _> =
        page["facts"].as_array().into_iter().flatten().map(|fact| (&fact["fact"], fact)).collect();
    ensure!(facts.len() == 2, "two writes made {} facts", facts.len());
    for (decision, drug) in decisions.iter().zip(DRUGS) {
        let fact = facts.get(&decision["fact"]).filter(|fact| fact["drug"] == drug);
        let fact = fact.context("an acknowledged write was lost")?;
        ensure!(fact["supports"] == 1, "a retry was recorded twice");
        ensure!(fact["conflicts"].as_array().is_some_and(|open| open.len() == 1), "a conflict was missed or doubled");
    }
    Ok(())
}
