//! Tries each stated limit on the real program, from both sides, under a cap on memory and time. It needs Linux.

mod clients;
mod documents;
mod imports;
mod requests;
mod site;
mod watch;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use site::Site;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const ADMITTED: &str = r#""verdict":"admit""#;

#[derive(clap::Args)]
pub struct Args {
    /// Only the limits whose name has this in it
    only: Option<String>,
    /// Leave out those that take more than a second or two
    #[arg(long)]
    quick: bool,
    #[arg(long, default_value = "target/release/chartgate")]
    gate: PathBuf,
}

/// The step that is timed. It gives the start and the end of what the program said.
type Attempt = Box<dyn FnOnce(&Site) -> Result<String>>;

struct Limit {
    name: &'static str,
    /// Sets a new store up for an input of a size.
    prepare: fn(&mut Site, usize) -> Result<Attempt>,
    /// The size that must work, and the one that must be refused.
    sizes: [usize; 2],
    /// What the program says of each, and not of the other.
    answers: [&'static str; 2],
    memory_mb: f64,
    refusal_seconds: u64,
    is_quick: bool,
}

pub fn run(args: Args) -> Result<()> {
    let mut limits = Vec::from_iter(
        [documents::limits, imports::limits, requests::limits, clients::limits].iter().flat_map(|of| of()),
    );
    limits.retain(|limit| {
        limit.name.contains(args.only.as_deref().unwrap_or_default()) && (limit.is_quick || !args.quick)
    });
    ensure!(!limits.is_empty(), "no limit has that name");
    println!("| Limit | Works | Refused |\n|---|---|---|");
    let mut failures = 0;
    for limit in &limits {
        let [within, past] = [false, true].map(|is_past| {
            limit.trial(&args.gate, is_past).unwrap_or_else(|failure| {
                failures += 1;
                format!("FAILED: {failure:#}")
            })
        });
        println!("| {} | {within} | {past} |", limit.name);
    }
    ensure!(failures == 0, "{failures} trials failed");
    println!("All {} limits hold.", limits.len());
    Ok(())
}

impl Limit {
    /// Exactly `most` must work, and one more must not.
    fn new(
        name: &'static str,
        most: usize,
        answers: [&'static str; 2],
        prepare: fn(&mut Site, usize) -> Result<Attempt>,
    ) -> Self {
        Self { name, prepare, sizes: [most, most + 1], answers, memory_mb: 300.0, refusal_seconds: 5, is_quick: true }
    }

    /// For a limit that an input cannot meet exactly.
    fn refused_at(self, size: usize) -> Self {
        Self { sizes: [self.sizes[0], size], ..self }
    }

    fn memory_mb(self, memory_mb: f64) -> Self {
        Self { memory_mb, ..self }
    }

    fn slow(self, refusal_seconds: u64) -> Self {
        Self { refusal_seconds, is_quick: false, ..self }
    }

    fn trial(&self, gate: &Path, is_past: bool) -> Result<String> {
        const WORK_SECONDS: u64 = 120;
        let side = usize::from(is_past);
        let mut site = Site::new(gate, self.memory_mb)?;
        let attempt = (self.prepare)(&mut site, self.sizes[side])?;
        let (entries, started) = (site.entries()?, Instant::now());
        site.watch.allow(Duration::from_secs(if is_past { self.refusal_seconds } else { WORK_SECONDS }));
        let said = attempt(&site);
        let (seconds, peak_mb) = (started.elapsed().as_secs_f64(), site.watch.finish()?);
        let (said, wanted, unwanted) = (said?, self.answers[side], self.answers[1 - side]);
        ensure!(said.contains(wanted) && !said.contains(unwanted), "wanted {wanted:?}, and got {said:?}");
        ensure!(!is_past || site.entries()? == entries, "something was stored");
        site.check_alive()?;
        Ok(format!("{}: {seconds:.2} s, {peak_mb:.0} MB", self.sizes[side]))
    }
}

/// `start` and `end`, with enough spaces between them to make `size` bytes.
fn padded(start: &str, end: &str, size: usize) -> String {
    [start, &" ".repeat(size - start.len() - end.len()), end].concat()
}

/// Samples that several doors take. Each is about the synthetic patient `p1`, and JSON lacks its closing brace.
mod sample {
    pub const WRITE: &str = r#"{"patient":"p1","kind":"diagnosis","condition":"Asthma""#;
    pub const CONDITION: &str =
        r#"{"resourceType":"Condition","subject":{"reference":"Patient/p1"},"code":{"text":"Asthma"}"#;
    pub const HL7: &str = "MSH|^~\\&|LIS|LAB|||20240314||ORU^R01|1|P|2.5\rPID|1||p1\rOBR|1||A1|||20240314|20240314\r\
                           OBX|1|NM|2951-2^Sodium^LN||139|mmol/L|||||F\r";
    pub const REPORT: [&str; 3] =
        ["Collected: 2024-03-15", "Test      Result   Unit     Range", "Sodium    139      mmol/L   135-145"];
}
