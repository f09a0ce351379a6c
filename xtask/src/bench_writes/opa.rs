//! OPA, deciding on the same writes.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::load::{Aim, Load, Round, cpu_micros};
use super::served::{Process, client, output, pinned};
use super::{CLIENT_CORE, PATIENTS, SERVER_CORE};

pub struct Opa {
    pub version: String,
    process: Process,
    url: String,
    _folder: TempDir,
}

impl Opa {
    pub fn start(program: &Path) -> Result<Self> {
        let about = output(Command::new(program).arg("version")).context("name OPA's program with --opa")?;
        let version = about.split_whitespace().nth(1).unwrap_or_default().to_owned();
        let folder = TempDir::new()?;
        let policy = folder.path().join("gate.rego");
        std::fs::write(&policy, include_str!("gate.rego"))?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut command = pinned(program, Some(SERVER_CORE));
        command.args(["run", "--server", "--skip-version-check", "--log-level", "error", "--addr", &address]);
        let process = Process(command.arg(policy).stdout(Stdio::null()).spawn()?);
        let opa = Self { version, process, url: format!("http://{address}/v1/data/gate/decision"), _folder: folder };
        opa.check_policy()?;
        Ok(opa)
    }

    pub fn measure(&self, seconds: u64) -> Result<Round> {
        let (load, cpu) = (Load::single(seconds), cpu_micros(&self.process)?);
        let aim =
            Aim { url: &self.url, target: "opa", token: "", first: 0, patients: PATIENTS, core: Some(CLIENT_CORE) };
        let sent = load.send(&aim)?;
        Ok(load.round(&[&sent], &self.process, cpu_micros(&self.process)? - cpu, sent.requests))
    }

    /// Waits for it to listen, and sees that all three checks can fire.
    fn check_policy(&self) -> Result<()> {
        for (origin, person, taking, admits) in [
            ("ehr", "p1", "metformin", true),
            ("model", "p1", "metformin", false),
            ("ehr", "p2", "metformin", false),
            ("ehr", "p1", "apixaban", false),
        ] {
            let write = json!({ "patient": "p1", "origin": origin, "drug": "Warfarin 5 mg" });
            let asked = json!({ "input": { "write": write, "person": person, "taking": [taking] } });
            let mut attempts = (0..100).map(|_| {
                std::thread::sleep(Duration::from_millis(100));
                client().post(&self.url).send_json(&asked)
            });
            let answer: Value = attempts.find_map(Result::ok).context("OPA did not start")?.into_body().read_json()?;
            ensure!(answer["result"] == admits, "OPA said {answer} of {asked}");
        }
        Ok(())
    }
}
