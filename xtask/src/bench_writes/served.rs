//! A `chartgate serve` process on a throwaway store.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use chartgate_store::Config;

/// Killed when dropped.
pub struct Process(pub Child);

pub struct Served {
    pub process: Process,
    pub url: String,
}

/// The program, and the store that it is to use.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub path: &'a Path,
    pub store: &'a Config,
}

impl Program<'_> {
    pub fn token(self, role: &str) -> Result<String> {
        Ok(self.run(&["token", "issue", "--source", role, "--role", role])?.trim().to_owned())
    }

    pub fn run(self, arguments: &[&str]) -> Result<String> {
        output(self.command(None).args(arguments))
    }

    /// The log of requests is written, and thrown away.
    pub fn serve(self, core: Option<usize>) -> Result<Served> {
        let mut command = self.command(core);
        command.args(["serve", "--listen", "0", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = Process(command.spawn().with_context(|| format!("cannot run {}", self.path.display()))?);
        let line = process.0.stdout.take().and_then(|out| BufReader::new(out).lines().next());
        let started: serde_json::Value = serde_json::from_str(&line.context("the server did not start")??)?;
        Ok(Served { process, url: started["url"].as_str().context("the server gave no address")?.to_owned() })
    }

    pub fn command(self, core: Option<usize>) -> Command {
        let mut command = pinned(self.path, core);
        command.env_remove("CHARTGATE_DATABASE").env("CHARTGATE_DATA", &self.store.data_dir);
        command.envs(self.store.key_file.iter().map(|key| ("CHARTGATE_KEY_FILE", key)));
        command.envs(self.store.database.iter().map(|url| ("CHARTGATE_DATABASE", url)));
        command
    }
}

impl Served {
    pub fn get(&self, path: &str, token: &str) -> Result<String> {
        let request = client().get(format!("{}{path}", self.url)).header("authorization", format!("Bearer {token}"));
        Ok(request.call()?.into_body().read_to_string()?)
    }
}

impl Process {
    pub fn kill(&mut self) {
        // It may have ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

pub fn pinned(program: impl AsRef<Path>, core: Option<usize>) -> Command {
    let Some(core) = core else { return Command::new(program.as_ref()) };
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", &core.to_string()]).arg(program.as_ref());
    command
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {name}; install or build it first"))?;
    let [printed, complaint] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "{name} failed: {printed}{complaint}");
    Ok(printed.into_owned())
}
