//! Each feature through each interface that offers it, at a usual size and at ten times that.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use chartgate_core::{Caller, Purpose, Role, Write};
use chartgate_gateway::{FilingOptions, Gateway, StoreError, Submission, Upload};
use chartgate_reader::Reader;
use chartgate_store::testing::Scratch;
use serde_json::{Value, json};

use super::inputs::{Inputs, claims};
use crate::bench_writes::served::{Program, client};
use crate::process;

const PATIENT: &str = "ana";
/// The usual size: a patient's facts, and a report's pages.
const FACTS: usize = 1000;
const PAGES: usize = 3;
const REPEATS: usize = 15;

/// A request's media type and bytes; nothing for a GET.
type Body = Option<(&'static str, Vec<u8>)>;

struct Timing {
    interface: &'static str,
    feature: &'static str,
    millis: f64,
    peak_mb: Option<f64>,
}

struct Run<'a> {
    program: Program<'a>,
    folder: &'a Path,
    inputs: Inputs,
    scale: usize,
    timings: Vec<Timing>,
}

pub fn compare(program: &Path, seed: u64, scratch: fn() -> Result<Scratch, StoreError>) -> Result<()> {
    let measure = |scale| {
        let store = scratch()?;
        let program = Program { path: program, store: &store.config };
        let mut run = Run { program, folder: store.folder(), inputs: Inputs::new(seed), scale, timings: Vec::new() };
        run.command_line()?;
        run.served()?;
        run.library()?;
        anyhow::Ok(run.timings)
    };
    let (usual, large) = (measure(1)?, measure(10)?);
    println!("Usual: {FACTS} facts, and reports of {PAGES} pages.\n");
    println!("| Interface | Feature | Usual, ms | Ten times, ms | Peak MB |\n|---|---|--:|--:|--:|");
    for (usual, large) in usual.iter().zip(&large) {
        let peak = large.peak_mb.map_or(String::new(), |peak| format!("{peak:.0}"));
        println!("| {} | {} | {:.2} | {:.2} | {peak} |", usual.interface, usual.feature, usual.millis, large.millis);
    }
    Ok(())
}

impl Run<'_> {
    fn command_line(&mut self) -> Result<()> {
        let sample = self.inputs.report(PAGES * self.scale);
        let writes = self.inputs.lines(PATIENT, FACTS * self.scale);
        let [report, claims, writes] = [
            ("report.pdf", sample.bytes.clone()),
            ("claims.jsonl", claims(&sample).into()),
            ("writes.jsonl", writes.into()),
        ]
        .map(|(name, bytes)| {
            std::fs::write(self.folder.join(name), bytes).map(|()| self.folder.join(name).display().to_string())
        });
        let (report, claims, writes, backup) =
            (report?, claims?, writes?, self.folder.join("backup").display().to_string());
        // Making the store is not timed.
        self.program.run(&["token", "issue", "--source", "first", "--role", "authoritative"])?;
        let commands: [(&str, &[&str]); 14] = [
            ("read", &["read", &report]),
            ("check", &["check", &report, &claims]),
            ("ingest", &["ingest", &report, "--patient", PATIENT]),
            ("ingest with claims", &["ingest", &report, "--patient", PATIENT, "--claims", &claims]),
            ("import", &["import", &writes, "--source", "feed"]),
            ("facts", &["facts", "--patient", PATIENT]),
            ("trend", &["trend", "glucose", "--patient", PATIENT]),
            ("reminders", &["reminders", "--patient", PATIENT]),
            ("export as CSV", &["export", "--patient", PATIENT, "--format", "csv"]),
            ("export as FHIR", &["export", "--patient", PATIENT, "--format", "fhir"]),
            ("recheck", &["recheck"]),
            ("recall, previewed", &["recall", "--source", "feed"]),
            ("verify", &["verify"]),
            ("backup", &["backup", &backup]),
        ];
        for (feature, arguments) in commands {
            let started = Instant::now();
            let peak_mb = Some(process::run_for_peak_mb(self.program.command(None).args(arguments))?);
            self.timings.push(Timing {
                interface: "Command line",
                feature,
                millis: started.elapsed().as_secs_f64() * 1e3,
                peak_mb,
            });
        }
        Ok(())
    }

    fn served(&mut self) -> Result<()> {
        let (feed, reviewer) = (self.program.token("authoritative")?, self.program.token("reviewer")?);
        let agent =
            self.program.run(&["token", "issue", "--source", "agent", "--role", "untrusted", "--patient", PATIENT])?;
        let (server, client, scale) = (self.program.serve(None)?, client(), self.scale);
        let mut time = |interface, feature, token: &str, path: &str, body: &dyn Fn(&mut Inputs) -> Body| {
            let (url, bearer) = (format!("{}{path}", server.url), format!("Bearer {}", token.trim()));
            let millis = median_millis(&mut self.inputs, body, |body| {
                let answer = match body {
                    Some((kind, bytes)) => client
                        .post(&url)
                        .header("authorization", &bearer)
                        .header("accept", "application/json, text/event-stream")
                        .content_type(kind)
                        .send(bytes),
                    None => client.get(&url).header("authorization", &bearer).call(),
                };
                let text = answer.context(feature)?.into_body().with_config().read_to_string()?;
                ensure!(!text.contains("\"isError\":true") && !text.contains("\"error\":"), "{feature} failed: {text}");
                Ok(())
            })?;
            self.timings.push(Timing { interface, feature, millis, peak_mb: process::peak_mb(server.process.0.id()) });
            anyhow::Ok(())
        };
        let json = |value: Value| Some(("application/json", value.to_string().into_bytes()));
        let tool = |name, arguments: Value| {
            json(
                json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
            )
        };
        let patient = format!("/v1/patients/{PATIENT}");
        time("HTTP", "one write", &feed, "/v1/writes", &|inputs| json(inputs.write(PATIENT)))?;
        time("HTTP", "100 or 1,000 writes", &feed, "/v1/writes", &|inputs| {
            Some(("application/x-ndjson", inputs.lines("ben", 100 * scale).into()))
        })?;
        time("HTTP", "a page of 100 facts", &feed, &format!("{patient}/facts?limit=100"), &|_| None)?;
        time("HTTP", "trend", &feed, &format!("{patient}/trends?test=glucose"), &|_| None)?;
        time("HTTP", "reminders", &feed, &format!("{patient}/reminders"), &|_| None)?;
        time("HTTP", "upload", &feed, "/v1/patients/cleo/documents", &|inputs| {
            Some(("application/pdf", inputs.report(PAGES * scale).bytes))
        })?;
        time("FHIR", "create", &feed, "/fhir/Observation", &|inputs| {
            Some(("application/fhir+json", inputs.observation(PATIENT).to_string().into()))
        })?;
        time(
            "FHIR",
            "search by code",
            &feed,
            &format!("/fhir/Observation?patient={PATIENT}&code=2345-7&_count=50"),
            &|_| None,
        )?;
        time("MCP", "read facts", &agent, "/mcp", &|_| tool("list_facts", json!({})))?;
        time("MCP", "propose a write", &agent, "/mcp", &|inputs| tool("propose_write", inputs.write(PATIENT)))?;
        time("HTTP", "review queue", &reviewer, "/v1/reviews", &|_| None)?;
        time("HTTP", "receipt", &reviewer, "/v1/ledger/receipts/5", &|_| None)
    }

    fn library(&mut self) -> Result<()> {
        let (gateway, scale) = (Gateway::open(self.program.store, Reader::in_process())?, self.scale);
        let feed = Arc::new(Caller::new("library", Role::Authoritative));
        let batch = |inputs: &mut Inputs| -> Result<Vec<_>> {
            let submission =
                |line: &str| Ok(Submission { caller: Arc::clone(&feed), write: Write::from_json(line.as_bytes())? });
            inputs.lines("dara", 100 * scale).lines().map(submission).collect()
        };
        let file = |bytes| {
            let prepared = gateway.prepare(Upload { bytes, ..Upload::default() })?;
            Ok(gateway.file(&feed, "emil", &prepared, FilingOptions::default()).map(drop)?)
        };
        let inputs = &mut self.inputs;
        for (feature, millis) in [
            (
                "100 or 1,000 writes",
                median_millis(inputs, batch, |batch| Ok(gateway.writes().submit(&batch?).map(drop)?))?,
            ),
            ("read and file", median_millis(inputs, |inputs| inputs.report(PAGES * scale).bytes, file)?),
            (
                "all facts",
                median_millis(inputs, |_| (), |()| Ok(gateway.all_facts(&feed, PATIENT, Purpose::Display).map(drop)?))?,
            ),
        ] {
            self.timings.push(Timing { interface: "Library", feature, millis, peak_mb: None });
        }
        Ok(())
    }
}

/// Making each input is not timed.
fn median_millis<T>(
    inputs: &mut Inputs,
    make: impl Fn(&mut Inputs) -> T,
    work: impl Fn(T) -> Result<()>,
) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..REPEATS {
        let (input, started) = (make(inputs), Instant::now());
        work(input)?;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[REPEATS / 2])
}
