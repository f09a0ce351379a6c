//! A new store for one trial, and the ways to reach the program on it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use chartgate_store::testing::Scratch;
use serde_json::Value;

use super::watch::Watch;
use super::{Attempt, KIB};
use crate::bench_writes::served::Program;

pub const JSON: &str = "application/json";
pub const NDJSON: &str = "application/x-ndjson";

pub struct Site {
    pub watch: Watch,
    /// The server's, once it is started.
    pub address: Option<String>,
    gate: PathBuf,
    scratch: Scratch,
}

/// The head of a request, less its length.
#[derive(Clone)]
pub struct Route(pub String);

impl Site {
    pub fn new(gate: &Path, memory_mb: f64) -> Result<Self> {
        let site =
            Self { watch: Watch::new(memory_mb), address: None, gate: gate.canonicalize()?, scratch: Scratch::new()? };
        // Only a command that records something makes the store.
        site.program().run(&["token", "issue", "--source", "first", "--role", "authoritative"])?;
        Ok(site)
    }

    pub fn program(&self) -> Program<'_> {
        Program { path: &self.gate, store: &self.scratch.config }
    }

    /// The length of the ledger, which grows with anything that is stored.
    pub fn entries(&self) -> Result<u64> {
        let verified: Value = serde_json::from_str(&self.program().run(&["--json", "verify"])?)?;
        verified["entries"].as_u64().context("`verify` counted no entries")
    }

    pub fn command(&self, arguments: &[&str], file: impl AsRef<[u8]>) -> Result<Attempt> {
        let mut command = self.program().command(None);
        command.arg("--json").args(arguments);
        self.feed(command, file)
    }

    /// The command finds `file` under the name `input`, and on a pipe to its standard input.
    pub fn feed(&self, mut command: Command, file: impl AsRef<[u8]>) -> Result<Attempt> {
        let [input, output] = ["input", "output"].map(|name| self.scratch.folder().join(name));
        std::fs::write(&input, file)?;
        let said = File::create(&output)?;
        command.current_dir(self.scratch.folder());
        command.stdin(Stdio::piped()).stdout(said.try_clone()?).stderr(said);
        Ok(Box::new(move |site| {
            let mut process = command.spawn()?;
            let mut pipe = process.stdin.take().context("no pipe")?;
            site.watch.adopt(process);
            // It reads either the file or the pipe, and may refuse before the end.
            let _ = io::copy(&mut File::open(input)?, &mut pipe);
            drop(pipe);
            let status = site.watch.wait()?;
            ensure!(matches!(status.code(), Some(0..=2)), "it ended with {status}");
            Ok(abridged(File::open(output)?))
        }))
    }

    /// Starts the server unless it runs, and returns what it has said on standard error.
    pub fn serve(&mut self, options: &[&str]) -> Result<String> {
        let log = self.scratch.folder().join("log");
        if self.address.is_none() {
            let mut command = self.program().command(None);
            command.args(["--json", "serve", "--listen", "0", "--quiet"]).args(options);
            let mut process = command.stdout(Stdio::piped()).stderr(File::create(&log)?).spawn()?;
            let printed = process.stdout.take().context("no output")?;
            self.watch.adopt(process);
            let started: Value = serde_json::from_str(&BufReader::new(printed).lines().next().context("no start")??)?;
            self.address = started["url"].as_str().map(|url| url.replace("http://", ""));
        }
        Ok(std::fs::read_to_string(log)?)
    }

    /// For a source named after its role, unless `role` is `ROLE:SOURCE`. An untrusted one is bound to `p1`.
    pub fn token(&self, role: &str) -> Result<String> {
        let (role, source) = role.split_once(':').unwrap_or((role, role));
        let binding = if role == "untrusted" { &["--patient", "p1"][..] } else { &[] };
        let arguments = [&["token", "issue", "--source", source, "--role", role], binding].concat();
        Ok(self.program().run(&arguments)?.trim().to_owned())
    }

    pub fn route(&mut self, role: &str, path: &str, media_type: &str) -> Result<Route> {
        let token = self.token(role)?;
        self.serve(&[])?;
        let headers = format!("connection: close\r\nauthorization: Bearer {token}\r\ncontent-type: {media_type}");
        Ok(Route(format!("POST {path} HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n")))
    }

    pub fn connect(&self) -> Result<TcpStream> {
        Ok(TcpStream::connect(self.address.as_deref().context("the server is not started")?)?)
    }

    /// Sends all of it before it reads anything.
    pub fn exchange(&self, parts: &[&[u8]]) -> Result<String> {
        let mut stream = self.connect()?;
        // A server that has refused need not take the rest.
        let _ = parts.iter().try_for_each(|part| stream.write_all(part));
        Ok(abridged(stream))
    }

    pub fn check_alive(&self) -> Result<()> {
        if self.address.is_some() {
            let health = self.exchange(&[b"GET /healthz HTTP/1.0\r\n\r\n"])?;
            ensure!(health.contains(" 200 OK"), "afterwards the server said {health:?}");
        }
        Ok(())
    }
}

impl Route {
    pub fn head(&self, length: usize) -> String {
        format!("{}content-length: {length}\r\n\r\n", self.0)
    }

    pub fn send(&self, site: &Site, body: impl AsRef<[u8]>) -> Result<String> {
        site.exchange(&[self.head(body.as_ref().len()).as_bytes(), body.as_ref()])
    }

    pub fn attempt(self, body: impl AsRef<[u8]> + 'static) -> Result<Attempt> {
        Ok(Box::new(move |site| self.send(site, body)))
    }
}

/// The start and the end of all that can be read, up to an error, since an answer may be a gigabyte.
pub fn abridged(mut answer: impl Read) -> String {
    const KEPT: usize = KIB;
    let (mut text, mut buffer) = (Vec::new(), vec![0; 64 * KIB]);
    while let Ok(length @ 1..) = answer.read(&mut buffer) {
        text.extend(&buffer[..length]);
        if text.len() > 2 * KEPT {
            text.drain(KEPT..text.len() - KEPT);
        }
    }
    String::from_utf8_lossy(&text).into_owned()
}
