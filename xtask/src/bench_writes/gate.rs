//! Our server under load, with checks that what was counted was admitted and kept.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use chartgate_store::testing::Scratch;

use super::CLIENT_CORE;
use super::load::{Aim, Load, Round, cpu_micros};
use super::served::{Program, Served};

pub struct Gate<'a> {
    served: Served,
    scratch: Scratch,
    program: &'a Path,
    core: Option<usize>,
    feed: String,
    reviewer: String,
    patients: u64,
    next: u64,
}

impl<'a> Gate<'a> {
    pub fn start(path: &'a Path, scratch: Scratch, patients: u64, core: Option<usize>) -> Result<Self> {
        let program = Program { path, store: &scratch.config };
        let (feed, reviewer) = (program.token("authoritative")?, program.token("reviewer")?);
        Ok(Self { served: program.serve(core)?, scratch, program: path, core, feed, reviewer, patients, next: 0 })
    }

    pub fn fill(&mut self, facts: u64) -> Result<()> {
        while self.admitted()? < facts {
            self.measure(Load::bulk(1))?;
        }
        Ok(())
    }

    pub fn measure(&mut self, load: Load) -> Result<Round> {
        let (admitted, cpu) = (self.admitted()?, cpu_micros(&self.served.process)?);
        let (url, core) = (format!("{}/v1/writes", self.served.url), self.core.map(|_| CLIENT_CORE));
        let aim = Aim { url: &url, target: "gate", token: &self.feed, first: self.next, patients: self.patients, core };
        let sent = load.send(&aim)?;
        self.next = sent.next;
        // Its unfinished requests and its Merkle tree count against this round, and not against the next one's peer.
        while self.metric("chartgate_connections")? > 1 {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        self.ledger_size()?;
        let (admitted, cpu) = (self.admitted()? - admitted, cpu_micros(&self.served.process)? - cpu);
        ensure!(admitted >= sent.requests * load.lines, "some writes were answered but not admitted");
        load.round(&sent, &self.served.process, cpu, admitted)
    }

    pub fn admitted(&self) -> Result<u64> {
        self.metric(r#"chartgate_writes_total{verdict="admit"}"#)
    }

    /// Every admitted write must have its entry in the store, and a patient's writes must each be a fact of its own.
    pub fn check_after_a_kill(mut self) -> Result<()> {
        let admitted = self.admitted()?;
        self.served.process.kill();
        self.served = Program { path: self.program, store: &self.scratch.config }.serve(self.core)?;
        ensure!(self.ledger_size()? >= admitted + self.patients, "admitted writes are missing from the ledger");
        let page: serde_json::Value = serde_json::from_str(&self.served.get("/v1/patients/p1/facts", &self.reviewer)?)?;
        let facts = page["facts"].as_array().filter(|facts| !facts.is_empty()).context("a patient has no facts")?;
        ensure!(facts.iter().all(|fact| fact["supports"] == 1), "some writes only repeated others");
        Ok(())
    }

    fn ledger_size(&self) -> Result<u64> {
        let note = self.served.get("/v1/ledger/checkpoint", &self.reviewer)?;
        Ok(note.lines().nth(1).context("the checkpoint has no size")?.parse()?)
    }

    fn metric(&self, name: &str) -> Result<u64> {
        let metrics = self.served.get("/metrics", &self.reviewer)?;
        Ok(metrics.lines().find_map(|line| line.strip_prefix(name)).context("a metric is missing")?.trim().parse()?)
    }
}
