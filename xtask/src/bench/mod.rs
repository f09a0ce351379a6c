//! Every benchmark in one run: each feature through each interface, then each target beside its peer.

mod features;
mod inputs;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use chartgate_store::testing::Scratch;

#[derive(clap::Args)]
pub struct Args {
    /// Labelled reports, for `read`
    reports: PathBuf,
    /// A Python that has pdfplumber, langextract and fhir.resources
    #[arg(long)]
    python: PathBuf,
    #[arg(long, default_value = "target/release/chartgate")]
    program: PathBuf,
    /// Of the generated inputs [default: a fresh one]
    #[arg(long)]
    seed: Option<u64>,
    /// Leave out the comparisons with peers
    #[arg(long)]
    features_only: bool,
}

pub fn run(args: Args) -> Result<()> {
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    println!("## Features on SQLite, seed {seed}\n");
    features::compare(&args.program, seed, Scratch::sqlite)?;
    if std::env::var_os("CHARTGATE_TEST_DATABASE").is_some() {
        println!("\n## Features on PostgreSQL\n");
        features::compare(&args.program, seed, Scratch::new)?;
    }
    if args.features_only {
        return Ok(());
    }
    let [reports, python, program] = [&args.reports, &args.python, &args.program].map(|path| path.to_string_lossy());
    let tasks: [&[&str]; 6] = [
        &["bench-read", &reports, "--gate", &program, "--python", &python],
        &["bench-claims", "--python", &python, "--seed", &seed.to_string()],
        &["bench-writes", "--program", &program],
        &["import-speed", "--gate", &program, "--python", &python],
        &["bench-pages"],
        &["bench-store"],
    ];
    // Each in a process of its own, so that one's memory is not counted against the next.
    for task in tasks {
        println!("\n## {}\n", task[0]);
        let status = Command::new(std::env::current_exe()?).args(task).status().context("cannot run a benchmark")?;
        ensure!(status.success(), "{} failed", task[0]);
    }
    Ok(())
}
