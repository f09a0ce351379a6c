//! Our servers under load, with checks that what was counted was admitted and kept.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use chartgate_store::testing::Scratch;

use super::CLIENT_CORE;
use super::load::{Aim, Load, Round, Sent, cpu_micros};
use super::served::{Program, Served};

/// Puts a second client's writes years after the first one's, and half of the patients apart.
const CLIENT_OFFSET: u64 = 200_005_000;

/// One store, and the gateways that serve it.
pub struct Gate<'a> {
    servers: Vec<Served>,
    scratch: Scratch,
    program: &'a Path,
    setup: Setup,
    feed: String,
    reviewer: String,
    /// The number of each client's next write.
    next: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub patients: u64,
    pub gateways: usize,
    /// Each is a `wrk` with its share of the connections, and writes to every patient.
    pub clients: u64,
    /// The gateways' core, if they and the clients are pinned.
    pub core: Option<usize>,
}

impl<'a> Gate<'a> {
    pub fn start(path: &'a Path, scratch: Scratch, setup: Setup) -> Result<Self> {
        let program = Program { path, store: &scratch.config };
        let (feed, reviewer) = (program.token("authoritative")?, program.token("reviewer")?);
        let servers = (0..setup.gateways).map(|_| program.serve(setup.core)).collect::<Result<_>>()?;
        let next = (0..setup.clients).map(|client| client * CLIENT_OFFSET).collect();
        Ok(Self { servers, scratch, program: path, setup, feed, reviewer, next })
    }

    pub fn fill(&mut self, facts: u64) -> Result<()> {
        while self.admitted()? < facts {
            self.measure(Load::bulk(1))?;
        }
        Ok(())
    }

    pub fn measure(&mut self, load: Load) -> Result<Round> {
        let (admitted, cpu) = (self.admitted()?, self.cpu_micros()?);
        let sent = self.send(load)?;
        self.next = sent.iter().map(|sent| sent.next).collect();
        // Unfinished requests and the Merkle tree count against this round, and not against the next one's peer.
        while self.metric("chartgate_connections")? > self.servers.len() as u64 {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        self.ledger_size()?;
        let (admitted, cpu) = (self.admitted()? - admitted, self.cpu_micros()? - cpu);
        let answered = sent.iter().map(|sent| sent.requests * load.lines).sum();
        ensure!(admitted >= answered, "some writes were answered but not admitted");
        Ok(load.round(&Vec::from_iter(&sent), &self.servers[0].process, cpu, admitted))
    }

    pub fn admitted(&self) -> Result<u64> {
        self.metric(r#"chartgate_writes_total{verdict="admit"}"#)
    }

    /// Every admitted write must have its entry in the store, and a patient's writes must each be a fact of its own.
    pub fn check_after_a_kill(mut self) -> Result<()> {
        let admitted = self.admitted()?;
        self.servers.clear();
        self.servers.push(Program { path: self.program, store: &self.scratch.config }.serve(self.setup.core)?);
        ensure!(self.ledger_size()? >= admitted + self.setup.patients, "admitted writes are missing from the ledger");
        let page: serde_json::Value =
            serde_json::from_str(&self.servers[0].get("/v1/patients/p1/facts", &self.reviewer)?)?;
        let facts = page["facts"].as_array().filter(|facts| !facts.is_empty()).context("a patient has no facts")?;
        ensure!(facts.iter().all(|fact| fact["supports"] == 1), "some writes only repeated others");
        Ok(())
    }

    fn send(&self, mut load: Load) -> Result<Vec<Sent>> {
        let Setup { patients, clients, core, .. } = self.setup;
        load.connections /= clients;
        let (token, core) = (self.feed.as_str(), core.map(|_| CLIENT_CORE));
        std::thread::scope(|threads| {
            let start = |(&first, server): (&u64, &Served)| {
                let url = format!("{}/v1/writes", server.url);
                threads.spawn(move || load.send(&Aim { url: &url, target: "gate", token, first, patients, core }))
            };
            let running = Vec::from_iter(self.next.iter().zip(self.servers.iter().cycle()).map(start));
            running.into_iter().map(|client| client.join().ok().context("a client panicked")?).collect()
        })
    }

    fn cpu_micros(&self) -> Result<f64> {
        self.servers.iter().map(|server| cpu_micros(&server.process)).sum()
    }

    fn ledger_size(&self) -> Result<u64> {
        let note = self.servers[0].get("/v1/ledger/checkpoint", &self.reviewer)?;
        Ok(note.lines().nth(1).context("the checkpoint has no size")?.parse()?)
    }

    /// Its sum over the gateways.
    fn metric(&self, name: &str) -> Result<u64> {
        let of = |server: &Served| -> Result<u64> {
            let metrics = server.get("/metrics", &self.reviewer)?;
            Ok(metrics
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .context("a metric is missing")?
                .trim()
                .parse()?)
        };
        self.servers.iter().map(of).sum()
    }
}
