//! A throwaway store, and the gateway processes that serve it.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use chartgate_store::testing::Scratch;
use serde_json::Value;

pub struct Site {
    gateways: Vec<Mutex<Option<Gateway>>>,
    gate: PathBuf,
    scratch: Scratch,
    agent: ureq::Agent,
    bearer: String,
}

struct Gateway {
    process: Child,
    url: String,
}

impl Site {
    pub fn new(gate: &Path, gateways: usize) -> Result<Self> {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let mut site = Self {
            gateways: (0..gateways).map(|_| Mutex::default()).collect(),
            gate: gate.to_owned(),
            scratch: Scratch::new()?,
            agent: config.timeout_global(Some(super::PATIENCE)).max_idle_connections_per_host(10).build().into(),
            bearer: String::new(),
        };
        let token = site.run(&["token", "issue", "--source", "feed", "--role", "authoritative"])?;
        site.bearer = format!("Bearer {}", token.trim());
        site.checkpoint()?;
        (0..gateways).try_for_each(|at| site.start(at))?;
        Ok(site)
    }

    pub fn gateways(&self) -> usize {
        self.gateways.len()
    }

    pub fn start(&self, at: usize) -> Result<()> {
        let mut command = self.command(&["--json", "serve", "--listen", "127.0.0.1:0", "--quiet"]);
        let log = std::fs::File::options().create(true).append(true).open(self.log())?;
        let mut gateway = Gateway { process: command.stdout(Stdio::piped()).stderr(log).spawn()?, url: String::new() };
        let mut line = String::new();
        BufReader::new(gateway.process.stdout.as_mut().context("no output")?).read_line(&mut line)?;
        let started: Value =
            serde_json::from_str(&line).with_context(|| format!("no start: {}", self.last_logged()))?;
        gateway.url = started["url"].as_str().context("the gateway named no URL")?.to_owned();
        *self.gateway(at) = Some(gateway);
        Ok(())
    }

    /// Without warning, as a crash would.
    pub fn kill(&self, at: usize) -> Result<()> {
        let mut gateway = self.gateway(at).take().context("the gateway is not running")?;
        ensure!(gateway.process.try_wait()?.is_none(), "the gateway ended by itself: {}", self.last_logged());
        Ok(())
    }

    /// Such as `STOP` or `CONT`.
    pub fn signal(&self, at: usize, name: &str) -> Result<()> {
        let process = self.gateway(at).as_ref().context("the gateway is not running")?.process.id();
        ensure!(
            Command::new("kill").args(["-s", name, &process.to_string()]).status()?.success(),
            "cannot send {name}"
        );
        Ok(())
    }

    pub fn database(&self) -> Option<&str> {
        self.scratch.config.database.as_deref()
    }

    /// The status and body, unless the gateway is away.
    pub fn post(&self, at: usize, write: &Value) -> Option<(u16, Value)> {
        let request = self.agent.post(self.url(at, "/v1/writes")?).header("Authorization", &self.bearer);
        let mut response = request.send_json(write).ok()?;
        Some((response.status().as_u16(), response.body_mut().read_json().ok()?))
    }

    pub fn health(&self, at: usize) -> Option<u16> {
        Some(self.agent.get(self.url(at, "/healthz")?).call().ok()?.status().as_u16())
    }

    pub fn facts(&self, patient: &str, purpose: &str) -> Result<Vec<Value>> {
        let url = self.url(0, &format!("/v1/patients/{patient}/facts")).context("the gateway is not running")?;
        let (mut facts, mut cursor) = (Vec::new(), None);
        loop {
            let request = self.agent.get(&url).header("Authorization", &self.bearer).query("purpose", purpose);
            let page: Value =
                request.query_pairs(cursor.map(|cursor| ("cursor", cursor))).call()?.body_mut().read_json()?;
            facts.extend(page["facts"].as_array().with_context(|| format!("no facts in {page}"))?.iter().cloned());
            cursor = page["next"].as_str().map(str::to_owned);
            if cursor.is_none() {
                return Ok(facts);
            }
        }
    }

    /// Checks the store against the last checkpoint kept, keeps a new one, and returns the number of entries.
    pub fn verify(&self) -> Result<Value> {
        let report = self.run(&["--json", "verify", "--checkpoint", &self.kept().to_string_lossy()])?;
        self.checkpoint()?;
        Ok(serde_json::from_str::<Value>(&report)?["entries"].take())
    }

    fn checkpoint(&self) -> Result<()> {
        Ok(std::fs::write(self.kept(), self.run(&["ledger", "checkpoint"])?)?)
    }

    pub fn last_logged(&self) -> String {
        std::fs::read_to_string(self.log()).unwrap_or_default().lines().last().unwrap_or_default().to_owned()
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output().with_context(|| self.gate.display().to_string())?;
        let [out, error] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success(), "{arguments:?} failed: {out}{error}");
        Ok(out.into_owned())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let (mut command, config) = (Command::new(&self.gate), &self.scratch.config);
        command.args(arguments).env_remove("CHARTGATE_DATA").env_remove("CHARTGATE_DATABASE");
        command.envs(config.key_file.iter().map(|path| ("CHARTGATE_KEY_FILE", path)));
        match &config.database {
            Some(url) => command.env("CHARTGATE_DATABASE", url),
            None => command.env("CHARTGATE_DATA", &config.data_dir),
        };
        command
    }

    fn gateway(&self, at: usize) -> MutexGuard<'_, Option<Gateway>> {
        self.gateways[at].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn url(&self, at: usize, path: &str) -> Option<String> {
        self.gateway(at).as_ref().map(|gateway| format!("{}{path}", gateway.url))
    }

    fn log(&self) -> PathBuf {
        self.scratch.folder().join("log")
    }

    fn kept(&self) -> PathBuf {
        self.scratch.folder().join("checkpoint")
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
